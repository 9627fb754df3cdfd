package cli_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func labelledGroup(name string) string {
	return `---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBClusterParameterGroup
metadata: {name: ` + name + `, labels: {use: me}}
spec:
  forProvider: {region: us-east-1, description: settings, dbParameterGroupFamily: aurora-postgresql16}
`
}

func TestExportRestoresWithNoCloudWrite(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	files := []string{
		"-f", filepath.Join(quickstart(), "database.yaml"), "-f", filepath.Join(quickstart(), "share.yaml"),
		"-f", binary.Root("examples", "team-account"), "-f", u.Write("secret.yaml", secret),
	}
	// The selector chooses "second" while that is the only match, and stays with it.
	files = append(files, "-f", u.Write("selector.yaml", cluster("tuned", "dbClusterParameterGroupNameSelector: {matchLabels: {use: me}}")+labelledGroup("second")))
	u.OK(append([]string{"apply", "--set", "prod"}, files...)...)
	u.OK("apply", "-f", u.Write("first.yaml", labelledGroup("first")))
	backup := u.Write("backup.yaml", u.OK("export").Prints("not encrypted").Omits("resourceVersion", "status:").Stdout)

	cloud.ResetCalls()
	u.Env = append(u.Env, "TRIMTAB_STATE=restored")
	u.Start("up").Await("KUBECONFIG")
	u.OK("apply", "-f", backup).Prints("11 resources Ready and Synced").Omits("unverified", "no copy")
	// The original files take over again, and nothing of the backup looks like theirs to prune.
	u.OK(append([]string{"apply", "--set", "prod", "--prune"}, files...)...)
	u.OK(append([]string{"plan", "--set", "prod", "--prune", "--detailed-exitcode"}, files...)...)
	if cloud.Writes() > 0 {
		t.Errorf("the restore made %d writes: %v", cloud.Writes(), cloud.Stats().Operations)
	}
	for _, name := range []string{"orders", "payments"} {
		if details(t, u, "dbcluster", name)["password"] != cloud.RDS.Password(name) {
			t.Errorf("the password of %s is not the cloud's", name)
		}
	}
	key := details(t, u, "accesskey", "payments-deployer")
	if key["password"] == "" || !maps.Equal(key, details(t, u, "accesskey", "payments-deployer", "--state", ".trimtab")) {
		t.Error("the access key was not restored")
	}
}

func TestBackupIsPrivateAndHoldsWhatTheCloudHasNotBegunToDelete(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"))
	allow := s.cloud.Inject(sim.Fault{Operation: "DeleteDBCluster", Code: "InvalidParameterCombination"})
	s.Run("delete", "dbcluster", "orders", "--yes").Exits(1)
	allow()
	s.cloud.ResetCalls()

	backup, err := os.Create(filepath.Join(s.Dir, "backup.yaml"))
	must(t, err)
	t.Cleanup(func() { must(t, backup.Close()) })
	must(t, backup.Chmod(0o644))
	export := exec.CommandContext(t.Context(), binary.Path(t), "export")
	export.Dir, export.Env, export.Stdout = s.Dir, s.Env, backup
	must(t, export.Run())
	if info, err := backup.Stat(); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the backup is %v (%v), want it private", info, err)
	}

	s.OK("apply", "--state", "restored", "-f", "backup.yaml").Prints("1 resource Ready and Synced")
	s.expectNoWrites()
	if details(t, s.User, "dbcluster", "orders", "--state", "restored")["password"] != s.cloud.RDS.Password("orders") {
		t.Error("the password was not restored")
	}
}
