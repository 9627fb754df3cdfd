package cli_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func checkClusters(t *testing.T, cloud *sandbox.Cloud, want ...string) {
	t.Helper()
	var got []string
	for _, c := range cloud.RDS.Clusters() {
		got = append(got, *c.DBClusterIdentifier)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Fatalf("the cloud holds %v, want %v", got, want)
	}
}

func TestPruneDeletesOnlyItsOwnSetAndOnlyWhenTold(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	u.Start("up").Await("KUBECONFIG")
	u.OK("apply", "--set", "prod", "-f", u.Write("prod.yaml", cluster("kept")+cluster("dropped")+secret))
	u.OK("apply", "--set", "test", "-f", u.Write("test.yaml", cluster("theirs")))
	prune := []string{"apply", "--set", "prod", "--prune", "-f", u.Write("prod.yaml", cluster("kept"))}

	must(t, os.Mkdir(filepath.Join(u.Dir, "empty"), 0o700))
	for _, path := range []string{"empty", "prdo.yaml", "-", "", u.Write("blank.yaml", "# moved\n---\n")} {
		u.Run(append(prune, "--yes", "-f", path)...).Exits(1).Prints("nothing was done")
	}
	u.Run("apply", "--prune", "--yes", "-f", "prod.yaml").Exits(1).Prints("--prune needs --set")
	u.Run(prune...).Exits(1).Prints("- DBCluster/dropped  [DESTROYS DATA", "- Secret/shop/token", "pass --yes").Omits("theirs")
	checkClusters(t, cloud, "dropped", "kept", "theirs")

	// The same plan, from outside, as for any cluster.
	config := u.Write("config.yaml", "{apiVersion: aws.crossplane.io/v1beta1, kind: ProviderConfig, metadata: {name: default}, spec: {credentials: {source: InjectedIdentity}}}")
	u.OK("plan", "--kubeconfig", ".trimtab/kubeconfig", "--set", "prod", "--prune", "-f", "prod.yaml", "-f", config).
		Prints("- DBCluster/dropped", "Plan: 1 to create, 0 to update, 2 to delete.")

	apply, keyboard := u.StartOnTerminal(prune...)
	apply.Await("[y/N]")
	_, err := io.WriteString(keyboard, "y\n")
	must(t, err)
	apply.Wait().Exits(0).Prints("2 objects deleted")
	checkClusters(t, cloud, "kept", "theirs")
}

func TestJobsWithNoStateFindTheirResourcesByTheirMarks(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	jobs := 0
	job := func(args ...string) binary.Result {
		jobs++
		return u.OK(append(args, "--state", fmt.Sprint("job", jobs), "--installation", "ci", "--set", "prod", "--prune")...)
	}
	database, share := filepath.Join(quickstart(), "database.yaml"), filepath.Join(quickstart(), "share.yaml")
	stored := u.Write("stored.yaml", `
apiVersion: aws.crossplane.io/v1alpha1
kind: StoreConfig
metadata: {name: default}
spec: {type: SecretsManager, defaultScope: shop, secretsManager: {region: us-east-1}}
`+cluster("stored")+"  publishConnectionDetailsTo: {name: stored}\n")
	all := []string{"-f", database, "-f", share, "-f", stored}
	job(append([]string{"apply"}, all...)...).Prints("DBCluster/orders: its generated secret is in no outside store").Omits("DBCluster/stored: its generated")

	cloud.ResetCalls()
	job(append([]string{"plan", "--detailed-exitcode"}, all...)...).Prints("No changes", "another state set the password")
	job(append([]string{"apply"}, all...)...).Prints("4 resources Ready and Synced", "DBCluster/orders: another state set the password")
	if cloud.Writes() > 0 {
		t.Errorf("fresh jobs made %d writes: %v", cloud.Writes(), cloud.Stats().Operations)
	}
	if got := details(t, u, "dbcluster", "stored", "--state", "job3")["password"]; got != cloud.RDS.Password("stored") {
		t.Error("the password in the store was not found again")
	}

	job("apply", "--yes", "-f", stored).Prints("- ResourceShare/orders-for-analytics", "DBCluster/orders left the final snapshot",
		"Key/orders", "it stays in the cloud, since it is needed by the final snapshot", "3 objects deleted")
	checkClusters(t, cloud, "stored")
	if shares, err := cloud.RAM.Shares(); err != nil || len(shares) > 0 {
		t.Errorf("left the shares %v: %v", shares, err)
	}
}
