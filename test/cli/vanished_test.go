package cli_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const recreate = "trimtab.io/recreate"

var recreateToken = regexp.MustCompile(recreate + `=([\w-]+)`)

// refusedAsEmpty applies a file whose database has existed, and returns the token that the refusal offers.
func (s *site) refusedAsEmpty(file string, flags ...string) string {
	s.t.Helper()
	s.cloud.ResetCalls()
	r := s.Run(append([]string{"apply", "-f", file}, flags...)...).Exits(1).Prints("DBCluster/orders", "existed")
	s.expectCalls("CreateDBCluster", 0)
	token := recreateToken.FindStringSubmatch(r.Stdout + r.Stderr)
	if token == nil {
		s.t.Fatalf("the refusal offers no token:\n%s%s", r.Stdout, r.Stderr)
	}
	return token[1]
}

func (s *site) loseOrders() {
	s.t.Helper()
	must(s.t, s.cloud.RDS.RemoveCluster("orders"))
}

// eraseEntries deletes the store's entries that have a prefix, as a third party.
func (s *site) eraseEntries(prefix string) {
	s.t.Helper()
	api := secretsmanager.New(secretsmanager.Options{Region: "us-east-1", BaseEndpoint: new(endpoint(s.User)), Credentials: outsiderKeys()})
	doomed := s.entries().Under(prefix).Names()
	if len(doomed) == 0 {
		s.t.Fatalf("the store has nothing named %s...: %v", prefix, s.entries().Names())
	}
	for _, rest := range doomed {
		_, err := api.DeleteSecret(s.t.Context(), &secretsmanager.DeleteSecretInput{SecretId: new("shop/" + prefix + rest), ForceDeleteWithoutRecovery: new(true)})
		must(s.t, err)
	}
}

func TestVanishedDatabaseIsMadeAnewOnlyWithItsTokenAndOnlyOnce(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp}, func(t *testing.T, s *site) {
		manifest := cluster("orders")
		if s.mode == stateless {
			manifest = storedCluster("orders")
		}
		s.given(manifest)
		s.loseOrders()

		s.Run("plan", "-f", "db.yaml").Exits(1).Prints("! DBCluster/orders", "existed", recreate+"=")
		token := s.refusedAsEmpty("db.yaml")
		s.refusedAsEmpty(s.Write("db.yaml", annotated(manifest, recreate, "true")))

		s.given(annotated(manifest, recreate, token))
		if s.mode == stateless {
			s.expectInEntry("orders")
		} else {
			s.expectInSecret(".trimtab")
		}
		s.loseOrders()
		if s.refusedAsEmpty("db.yaml") == token {
			t.Error("a second loss has the token of the first")
		}
	})
}

func TestEachSortOfEvidenceKeepsAnEmptyDatabaseFromBeingMade(t *testing.T) {
	t.Parallel()
	// RDS's own password leaves no record, and so only the evidence that the case is about.
	byRDS := strings.Replace(cluster("orders"), "autogeneratePassword", "manageMasterUserPassword", 1)
	for name, c := range map[string]struct {
		mode     mode
		manifest string
		then     func(*site)
	}{
		"the state": {withState, byRDS, func(s *site) {
			s.loseOrders()
			s.refusedAsEmpty("db.yaml")
		}},
		"a backup": {withState, byRDS, func(s *site) {
			backup := s.Write("backup.yaml", s.OK("export").Stdout)
			s.loseOrders()
			s.refusedAsEmpty(backup, "--state", "restored")
		}},
		"a record": {stateless, storedCluster("orders"), func(s *site) {
			s.loseOrders()
			s.eraseEntries("orders")
			s.refusedAsEmpty("db.yaml")
		}},
		"an entry": {stateless, storedCluster("orders"), func(s *site) {
			s.loseOrders()
			s.eraseEntries("trimtab.")
			s.refusedAsEmpty("db.yaml")
		}},
		"the mark under another name": {stateless, byRDS, func(s *site) {
			s.refusedAsEmpty(s.Write("db.yaml", annotated(byRDS, "crossplane.io/external-name", "odrers")))
		}},
		"the mark in another region": {stateless, byRDS, func(s *site) {
			s.refusedAsEmpty(s.Write("db.yaml", strings.Replace(byRDS, "us-east-1", "us-east-2", 1)))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, c.mode)
			s.given(c.manifest)
			c.then(s)
		})
	}
}

func TestVanishedDatabaseCanBeRestored(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"))
	_, err := s.outsideRDS().DeleteDBCluster(t.Context(), &rds.DeleteDBClusterInput{DBClusterIdentifier: new("orders"), FinalDBSnapshotIdentifier: new("rescue")})
	must(t, err)

	s.given(cluster("orders", restoredFrom("rescue")))
	s.expectInSecret(".trimtab")

	// The same restoreFrom would now drop all that was written since.
	s.loseOrders()
	s.refusedAsEmpty("db.yaml")
	checkClusters(t, s.cloud)
}

func TestUnconfirmedCreateOrOwnDeletionIsNoEvidenceOfADatabase(t *testing.T) {
	t.Parallel()
	apply, remove := []string{"apply", "-f", "db.yaml", "--set", "prod"}, []string{"delete", "-f", "db.yaml", "--yes"}
	for name, c := range map[string]struct {
		modes  []mode
		before func(*site)
	}{
		"a refused create": {[]mode{stateless}, func(s *site) {
			defer s.cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Code: "InvalidParameterValue"})()
			s.Run(apply...).Exits(1)
		}},
		"a killed create": {[]mode{withState, stateless}, func(s *site) { s.killBefore("CreateDBCluster", apply...) }},
		"a killed deletion": {[]mode{withState, stateless}, func(s *site) {
			s.OK(apply...)
			s.killAfter("DeleteDBCluster", remove...)
		}},
		"a prune": {[]mode{stateless}, func(s *site) {
			s.OK(apply...)
			s.OK("apply", "-f", s.Write("rest.yaml", iamObject("User", "app", "")), "--set", "prod", "--prune", "--prune-region", "us-east-1", "--yes")
		}},
		"deleting the object of a vanished database": {[]mode{withState, stateless}, func(s *site) {
			s.OK(apply...)
			s.loseOrders()
			s.OK(remove...)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inModes(t, c.modes, func(t *testing.T, s *site) {
				s.Write("db.yaml", storedCluster("orders"))
				c.before(s)
				checkClusters(t, s.cloud)
				s.OK(apply...)
				s.expectInEntry("orders")
			})
		})
	}
}
