package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestBucketFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	stored := binary.Root("test", "cli", "testdata", "bucket1")
	manifest := filepath.Join(stored, "db.yaml")
	tm := newTeam(t, "s3")
	u := tm.machine("later")
	unpack(t, u, filepath.Join(stored, "stored.tar.gz"))
	for name, data := range onDisk(t, filepath.Join(u.Dir, "bucket")) {
		must(t, tm.bucket.Set("acme", "prod/"+name, data))
	}
	cloud, url := serve(t, sandbox.Options{Dir: filepath.Join(u.Dir, "state", "sandbox")})
	u = u.With("AWS_ENDPOINT_URL="+url, "TRIMTAB_STATE_IDENTITY=", "TRIMTAB_STATE_PASSPHRASE=bucket format 1")

	u.OK("state", "log").Prints("Version 4", "fixture  state rekey, succeeded", "create DBCluster/orders")
	u.OK("state", "show", "1").Prints("backupRetentionPeriod: 7")
	u.OK("get", "secrets", "-A").Prints("orders").Omits("padding")
	u.OK("apply", "-f", "backup.yaml", "--state", "restored")
	for _, place := range []string{tm.url, "directory", "restored"} {
		u.OK("plan", "-f", manifest, "--detailed-exitcode", "--state", place)
		if got, want := details(t, u, "dbcluster", "orders", "--state", place)["password"], cloud.RDS.Password("orders"); got == "" || got != want {
			t.Errorf("%s has the password %q, want %q", place, got, want)
		}
	}
	if cloud.Writes() > 0 {
		t.Errorf("it wrote to the cloud: %v", cloud.Stats().Operations)
	}
	u.OK("rotate", "dbcluster", "orders")
	u.OK("state", "log").Prints("Version 5", "later  rotate, succeeded")
}
