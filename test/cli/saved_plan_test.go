package cli_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
)

const savedPlan = "saved.plan"

// save plans manifests as db.yaml into savedPlan, and returns that file's content.
func (s *site) save(manifests string, flags ...string) string {
	s.t.Helper()
	s.OK(append([]string{"plan", "-f", s.Write("db.yaml", manifests), "--out", savedPlan}, flags...)...)
	content, err := os.ReadFile(filepath.Join(s.Dir, savedPlan))
	must(s.t, err)
	return string(content)
}

// clusterWithPassword returns the cluster orders, and a Secret that supplies its password.
func clusterWithPassword(password string) string {
	return strings.Replace(cluster("orders"), "autogeneratePassword: true", "masterUserPasswordSecretRef: {namespace: shop, name: token, key: value}", 1) +
		strings.Replace(secret, "swordfish", password, 1)
}

func TestSavedPlanIsAppliedOnceAndAsksNothing(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp}, func(t *testing.T, s *site) {
		s.given(cluster("orders", "port: 5432"))
		s.save(cluster("orders", "port: 5433") + cluster("other"))

		s.Run("apply", "--plan", savedPlan, "--no-outage").Exits(1).Prints("DBCluster/orders", "--no-outage")
		s.Run("apply", "--plan", savedPlan, "-f", "db.yaml").Exits(1).Prints("--plan")
		s.expectNoWrites()

		apply, _ := s.StartOnTerminal(s.withFlags([]string{"apply", "--plan", savedPlan})...)
		apply.Wait().Exits(0).Omits("[y/N]")
		checkClusters(t, s.cloud, "orders", "other")
		expectValue(t, "the port", s.liveCluster("orders").Port, 5433)

		s.cloud.ResetCalls()
		s.Run("apply", "--plan", savedPlan).Exits(1).Prints("has changed")
		s.expectNoWrites()
	})
}

func TestSavedPlanWithNoStateIsApplied(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, inCluster}, func(t *testing.T, s *site) {
		manifests := cluster("orders") + ordersMember("orders-a") + secret
		if s.mode == inCluster { // A plan has to read the cloud, and has no ambient credentials there.
			manifests += strings.Replace(config, "URL", endpoint(s.User), 1) + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n"
		}
		s.save(manifests)
		s.expectNoWrites()
		s.OK("apply", "--plan", savedPlan)
		checkClusters(t, s.cloud, "orders")
		s.liveMember("orders-a")
	})
}

func TestStaleSavedPlanDoesNothingAndSaysWhatChanged(t *testing.T) {
	t.Parallel()
	applied, planned := cluster("orders", "backupRetentionPeriod: 7"), cluster("orders", "backupRetentionPeriod: 14")+cluster("other")
	for name, c := range map[string]struct {
		change func(*site)
		says   []string
	}{
		"a field in the files": {
			func(s *site) { s.Write("db.yaml", strings.Replace(planned, "Period: 14", "Period: 21", 1)) },
			[]string{"DBCluster/orders has changed in the files", "backupRetentionPeriod"},
		},
		"an object more in the files": {
			func(s *site) { s.Write("db.yaml", planned+cluster("third")) },
			[]string{"DBCluster/third is not in the saved plan"},
		},
		"an object less in the files": {
			func(s *site) { s.Write("db.yaml", cluster("other")) },
			[]string{"DBCluster/orders", "no longer in the files"},
		},
		"the state": {
			func(s *site) {
				s.OK("apply", "-f", s.Write("between.yaml", strings.Replace(applied, "skipFinalSnapshot: true", "skipFinalSnapshot: false", 1)))
			},
			[]string{"DBCluster/orders has changed in the state or the cloud", "skipFinalSnapshot"},
		},
		"the cloud": {
			func(s *site) { s.editOrders(func(c *types.DBCluster) { c.BackupRetentionPeriod = new(int32(30)) }) },
			[]string{"DBCluster/orders has changed in the state or the cloud", "7 -> 14", "30 -> 14"},
		},
		"a resource that has gone": {
			func(s *site) { must(s.t, s.cloud.RDS.RemoveCluster("orders")) },
			[]string{"DBCluster/orders has changed in the state or the cloud"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withState)
			s.given(applied)
			s.save(planned)
			c.change(s)
			s.cloud.ResetCalls()
			before := filesUnder(t, s.Dir)

			s.Run("apply", "--plan", savedPlan).Exits(1).Prints(c.says...)
			s.expectNoWrites()
			expectSameFiles(t, before, filesUnder(t, s.Dir))
		})
	}
}

func TestSavedPlanOutlivesChangesThatDoNotMatterToIt(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders", "backupRetentionPeriod: 7"))
	planned := cluster("orders", "backupRetentionPeriod: 14")
	s.save(planned)

	s.Write("db.yaml", "# Approved.\n"+planned)
	s.OK("apply", "-f", s.Write("other.yaml", cluster("other")))
	s.editOrders(func(c *types.DBCluster) { c.CopyTagsToSnapshot = new(false) })

	s.OK("apply", "--plan", savedPlan)
	expectValue(t, "the retention", s.liveCluster("orders").BackupRetentionPeriod, 14)
}

func TestSavedPlanHoldsNothingOfASecretAndApplyReadsItAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	// The first round plans a create, and the second a change of password.
	for _, round := range []string{"first", "second"} {
		current, planned, applied := s.cloud.RDS.Password("orders"), round+"-planned", round+"-password-at-apply"
		// With no state and no name, each plan would choose an installation at random.
		file := s.save(clusterWithPassword(planned), "--installation", "ci")
		if other := s.save(clusterWithPassword(round+"-of-another-length"), "--installation", "ci"); other != file {
			t.Errorf("the file depends on the Secret's value:\n%s\n%s", file, other)
		}
		for _, password := range []string{current, planned} {
			sum := sha256.Sum256([]byte(password))
			for _, form := range []string{password, base64.RawStdEncoding.EncodeToString([]byte(password)), hex.EncodeToString(sum[:4]), base64.StdEncoding.EncodeToString(sum[:6])} {
				if password != "" && strings.Contains(file, form) {
					t.Errorf("the file holds %q, a form of the password %q", form, password)
				}
			}
		}

		s.Write("db.yaml", clusterWithPassword(applied))
		s.OK("apply", "--plan", savedPlan).Omits(applied)
		if got := s.cloud.RDS.Password("orders"); got != applied {
			t.Errorf("the password is %q, want %q", got, applied)
		}
	}
}

func TestSavedPlanPrunesWhatItListedAndNoMore(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless}, func(t *testing.T, s *site) {
		s.given(cluster("kept")+cluster("dropped"), "--set", "prod")
		s.save(cluster("kept"), "--set", "prod", "--prune")
		s.OK("apply", "-f", s.Write("late.yaml", cluster("late")), "--set", "prod")
		s.cloud.ResetCalls()
		s.Run("apply", "--plan", savedPlan).Exits(1).Prints("DBCluster/late is not in the saved plan")
		s.expectNoWrites()

		s.save(cluster("kept")+cluster("late"), "--set", "prod", "--prune")
		s.OK("apply", "--plan", savedPlan)
		checkClusters(t, s.cloud, "kept", "late")
	})
}

func TestBlockedPlanIsNotSaved(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.Run("plan", "-f", s.Write("db.yaml", cluster("orders", `engineVersion: "15.99"`)+cluster("other")), "--out", savedPlan).Exits(1).Prints("blocked")
	if _, err := os.Stat(filepath.Join(s.Dir, savedPlan)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("want no file, got the error %v", err)
	}
}
