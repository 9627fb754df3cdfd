package cli_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestPlanShowsTheRepairOfAStoresEntry(t *testing.T) {
	t.Parallel()
	const id = "shop/orders"
	store := func(s *site) *secretsmanager.Client {
		return secretsmanager.New(secretsmanager.Options{Region: "us-east-1", BaseEndpoint: new(endpoint(s.User)), Credentials: outsiderKeys()})
	}
	read := func(s *site) string {
		out, err := store(s).GetSecretValue(s.t.Context(), &secretsmanager.GetSecretValueInput{SecretId: new(id)})
		must(s.t, err)
		return *out.SecretString
	}
	put := func(s *site, text string) {
		_, err := store(s).PutSecretValue(s.t.Context(), &secretsmanager.PutSecretValueInput{SecretId: new(id), SecretString: &text})
		must(s.t, err)
	}
	for name, c := range map[string]struct {
		modes  []mode
		damage func(*site)
	}{
		"deleted": {[]mode{withState}, func(s *site) {
			_, err := store(s).DeleteSecret(s.t.Context(), &secretsmanager.DeleteSecretInput{SecretId: new(id), ForceDeleteWithoutRecovery: new(true)})
			must(s.t, err)
		}},
		"emptied": {[]mode{withState}, func(s *site) { put(s, "{}") }},
		"with a wrong endpoint": {[]mode{withState, stateless, underUp}, func(s *site) {
			put(s, strings.ReplaceAll(read(s), *s.liveCluster("orders").Endpoint, "wrong.invalid"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inModes(t, c.modes, func(t *testing.T, s *site) {
				s.given(storedCluster("orders"))
				c.damage(s)
				s.cloud.ResetCalls()

				s.Run("plan", "-f", "db.yaml", "--detailed-exitcode").Exits(2).Prints("~ DBCluster/orders", "writes ").Omits("No changes")
				s.expectNoWrites()

				s.OK("apply", "-f", "db.yaml")
				var entry struct{ Endpoint, Password string }
				must(t, json.Unmarshal([]byte(read(s)), &entry))
				if entry.Endpoint != *s.liveCluster("orders").Endpoint || entry.Password != s.cloud.RDS.Password("orders") {
					t.Error("the entry does not hold the cluster's endpoint and password")
				}
				s.expectCalls("ModifyDBCluster", 0)
				s.OK("plan", "-f", "db.yaml", "--detailed-exitcode")
			})
		})
	}
}

func TestApplyThatAnotherOvertakesFails(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{underUp, inCluster}, func(t *testing.T, s *site) {
		s.given(cluster("orders", "backupRetentionPeriod: 7"))
		s.cloud.Inject(sim.Fault{
			Operation: "ModifyDBCluster", Code: "InvalidDBClusterStateFault",
			Match: func(c sim.Call) bool { return c.Params.Get("BackupRetentionPeriod") == "30" },
		})
		first := s.Start("apply", "-f", s.Write("first.yaml", cluster("orders", "backupRetentionPeriod: 30")))
		binary.Eventually(t, "the first change is tried", func() bool { return s.cloud.Calls("ModifyDBCluster") > 0 })

		s.OK("apply", "-f", s.Write("second.yaml", cluster("orders", "backupRetentionPeriod: 1")))
		first.Wait().Exits(1).Prints("DBCluster/orders").Omits("Ready and Synced.")
		expectValue(t, "the retention", s.liveCluster("orders").BackupRetentionPeriod, 1)
	})
}

func TestPortChangeWaitsForMembersOutsideTheFiles(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, underUp}, func(t *testing.T, s *site) {
		s.given(cluster("orders", "port: 5432") + ordersMember("orders-a"))
		setStatus := func(status string) {
			if err := s.cloud.RDS.SetInstanceStatus("orders-a", status); err != nil {
				t.Error(err)
			}
		}
		// The cluster is available at once. Its member reboots until it has been seen to do so twice.
		s.cloud.Inject(sim.Fault{Operation: "ModifyDBCluster", Times: 1, After: func(sim.Call) {
			setStatus("rebooting")
			s.cloud.Inject(sim.Fault{Operation: "DescribeDBInstances", Skip: 2, Times: 1, Before: func(sim.Call) { setStatus("available") }})
		}})

		s.OK("apply", "-f", s.Write("db.yaml", cluster("orders", "port: 5433")))
		expectValue(t, "the port", s.liveCluster("orders").Port, 5433)
		expectValue(t, "the member's status", s.liveMember("orders-a").DBInstanceStatus, "available")
	})
}

func TestTimeoutEndsEachCommandOnACloudThatHangsAndSaysWhy(t *testing.T) {
	t.Parallel()
	var users strings.Builder
	for i := range 48 {
		users.WriteString(iamObject("User", fmt.Sprint("user-", i), ""))
	}
	// The cause is the cloud's silence, or the call that was waiting for it.
	cause := regexp.MustCompile(`answer|get user|GetCallerIdentity`)
	for name, c := range map[string]struct {
		hangs   string
		applied bool
		args    []string
	}{
		"plan":               {hangs: "GetUser", args: []string{"plan", "-f", "users.yaml"}},
		"plan at sign-in":    {hangs: "GetCallerIdentity", args: []string{"plan", "-f", "users.yaml"}},
		"apply":              {hangs: "GetUser", args: []string{"apply", "-f", "users.yaml"}},
		"apply at its write": {hangs: "CreateUser", args: []string{"apply", "-f", "db.yaml"}},
		"delete":             {hangs: "GetUser", applied: true, args: []string{"delete", "-f", "db.yaml", "--yes"}},
		"import":             {hangs: "GetUser", args: []string{"import", "user", "deployer"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withState)
			s.Write("users.yaml", users.String())
			s.Write("db.yaml", iamObject("User", "deployer", ""))
			if c.applied {
				s.OK("apply", "-f", "db.yaml")
			}
			reached := hang(s.cloud, c.hangs)
			result, timeout := timedOut(s.Run, func(r binary.Result) bool { return reached() && cause.MatchString(r.Stderr) }, c.args...)
			if result.Prints("timed out after " + timeout.String()).Omits("the controller"); !reached() || !cause.MatchString(result.Stderr) {
				t.Errorf("the error does not say that the cloud hangs:\n%s", result.Stderr)
			}
		})
	}
}

func TestApplyWithNothingToDoLeavesTheStateDirectoryAsItWas(t *testing.T) {
	t.Parallel()
	for name, manifests := range map[string]string{
		"a cluster":               cluster("orders", "backupRetentionPeriod: 7"),
		"a cluster with a member": cluster("orders") + ordersMember("orders-a"),
		"a cluster with a store":  storedCluster("orders"),
		"a supplied password":     clusterWithPassword("swordfish"),
		"a user":                  iamObject("User", "deployer", ""),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, withState)
			s.given(manifests, "--set", "prod")
			state := filepath.Join(s.Dir, ".trimtab")
			before := filesUnder(t, state)

			s.OK("apply", "-f", "db.yaml", "--set", "prod").Omits("brings the state up to date")
			s.OK("apply", "-f", "db.yaml", "--set", "prod", "--prune")
			s.expectNoWrites()
			if s.cloud.Calls("DescribeDBClusters")+s.cloud.Calls("GetUser") == 0 {
				t.Error("apply did not look at the cloud")
			}
			expectSameFiles(t, before, filesUnder(t, state))
		})
	}
}

// expectSameFiles compares two results of filesUnder, without printing their content.
func expectSameFiles(t *testing.T, before, after map[string]string) {
	t.Helper()
	for path, content := range after {
		if before[path] != content {
			t.Errorf("%s was written", path)
		}
	}
	for path := range before {
		if _, exists := after[path]; !exists {
			t.Errorf("%s was removed", path)
		}
	}
}
