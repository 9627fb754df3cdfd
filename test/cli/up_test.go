package cli_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/gofrs/flock"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestUpServesOtherCommandsAndRepairsDrift(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	up := u.Start("up", "--poll", "1s").Await("KUBECONFIG")
	kubeconfig := filepath.Join(u.Dir, ".trimtab", "kubeconfig")

	u.OK("apply", "-f", u.Write("db.yaml", cluster("orders", "backupRetentionPeriod: 7"))).Omits("Waiting")
	u.Run("up").Exits(1).Prints("already running")
	// To --kubeconfig it is a cluster like any other.
	u.OK("apply", "-f", "db.yaml", "--kubeconfig", kubeconfig, "--state", "unused").Prints("unchanged", "Ready and Synced")

	must(t, cloud.RDS.EditCluster("orders", func(c *types.DBCluster) { c.BackupRetentionPeriod = new(int32(1)) }))
	up.Await("backupRetentionPeriod")
	binary.Eventually(t, "the drift is repaired", func() bool {
		got, _ := cloud.RDS.Cluster("orders")
		return *got.BackupRetentionPeriod == 7
	})

	up.Stop(syscall.SIGTERM).Exits(0).Omits("level=")
	if _, err := os.Stat(kubeconfig); err == nil {
		t.Error("the kubeconfig outlived up")
	}
}

func TestCommandWaitsForTheLockAndSaysSo(t *testing.T) {
	t.Parallel()
	u := binary.NewUser(t, "TRIMTAB_SANDBOX=true")
	// Killed, it leaves a kubeconfig that leads nowhere.
	u.Start("up").Await("KUBECONFIG").Stop(os.Kill)
	lock := flock.New(filepath.Join(u.Dir, ".trimtab", "trimtab.lock"))
	must(t, lock.Lock())

	// A fault in the files does not wait.
	u.Run("apply", "-f", u.Write("faulty.yaml", cluster("orders", "colour: green"))).Exits(1).Prints("faulty.yaml", "colour")

	apply := u.Start("apply", "-f", u.Write("secret.yaml", secret)).Await("Waiting for another trimtab command")
	must(t, lock.Unlock())
	apply.Wait().Exits(0).Prints("Secret/shop/token created")
}
