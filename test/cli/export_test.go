package cli_test

import (
	"maps"
	"path/filepath"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestExportRestoresWithNoCloudWrite(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	files := []string{
		"-f", filepath.Join(quickstart(), "database.yaml"), "-f", filepath.Join(quickstart(), "share.yaml"),
		"-f", binary.Root("examples", "team-account"), "-f", u.Write("secret.yaml", secret),
	}
	u.OK(append([]string{"apply", "--set", "prod"}, files...)...)
	backup := u.Write("backup.yaml", u.OK("export").Prints("not encrypted").Omits("resourceVersion", "status:").Stdout)

	cloud.ResetCalls()
	u.Env = append(u.Env, "TRIMTAB_STATE=restored")
	u.Start("up").Await("KUBECONFIG")
	u.OK("apply", "-f", backup).Prints("7 resources Ready and Synced").Omits("unverified", "no copy")
	// The original files take over again, and nothing of the backup looks like theirs to prune.
	u.OK(append([]string{"plan", "--set", "prod", "--prune", "--detailed-exitcode"}, files...)...)
	u.OK(append([]string{"apply", "--set", "prod"}, files...)...)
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
