package cli_test

import (
	"io"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

const config = `---
apiVersion: v1
kind: Secret
metadata: {name: aws, namespace: shop}
stringData:
  credentials: |
    [default]
    aws_access_key_id = testing
    aws_secret_access_key = testing
---
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec:
  credentials:
    source: Secret
    secretRef: {namespace: shop, name: aws, key: credentials}
  endpoint:
    url: {type: Static, static: "URL"}
`

func TestBlockedDeleteNamesTheCauseAndKeepsTheCredentials(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	credentials := u.Write("config.yaml", strings.Replace(config, "URL", endpoint(u), 1))
	db := u.Write("db.yaml", cluster("orders"))
	u.OK("apply", "-f", db, "-f", credentials)
	stopRefusing := cloud.Inject(sim.Fault{Operation: "DeleteDBCluster", Code: "InvalidParameterCombination"})

	u.Run("delete", "-f", credentials, "-f", db, "--yes").Exits(1).Prints("1 of 1 not deleted", "InvalidParameterCombination")
	u.OK("describe", "dbcluster", "orders").Prints("Deletion asked", "ProviderConfig/default", "Secret/shop/aws")
	u.OK("get", "providerconfig,secret", "-A", "-o", "yaml").Prints("name: aws", "kind: ProviderConfig").Omits("deletionTimestamp")

	stopRefusing()
	u.OK("delete", "-f", db, "--yes")
	u.OK("delete", "-f", credentials, "-f", db, "--yes").Prints("DBCluster/orders is already gone", "2 objects deleted")
	if n := len(cloud.RDS.Clusters()); n != 0 {
		t.Errorf("got %d clusters, want none", n)
	}
}

func TestNamespaceIsNotDeletedWithAResourceInIt(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	namespaced := strings.NewReplacer(
		"rds.aws.", "rds.aws.m.", "metadata:", "metadata:\n  namespace: shop", "namespace: shop, ", "",
		"  forProvider:", "  managementPolicies: [Observe, Create, Update]\n  forProvider:",
	).Replace(cluster("orders"))
	file := u.Write("db.yaml", namespaced+"---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n")
	u.OK("apply", "-f", file)

	u.Run("delete", "dbcluster", "orders", "--yes").Exits(1).Prints("add -n shop")
	u.Run("delete", "namespace", "shop", "--yes").Exits(1).Prints("the namespace stays", "DBCluster/shop/orders")
	u.OK("delete", "-f", file, "--yes").Prints("nothing is deleted in the cloud", "2 objects deleted")
	u.Run("delete", "namespace", "crossplane-system", "--yes").Exits(1).Prints("the namespace stays", "trimtab.dbcluster.orders")
	if _, ok := cloud.RDS.Cluster("orders"); !ok {
		t.Error("the orphaned cluster is gone")
	}
}

func TestDeleteOnATerminalAsksAndRedrawsItsProgress(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	u.OK("apply", "-f", u.Write("db.yaml", cluster("orders")))
	answer := func(line string) *binary.Process {
		p, keyboard := u.StartOnTerminal("delete", "dbcluster", "orders")
		p.Await("Delete 1 object? [y/N]")
		_, err := io.WriteString(keyboard, line)
		must(t, err)
		return p
	}

	answer("\n").Await("nothing was deleted").Wait().Exits(1)
	if n := cloud.Calls("DeleteDBCluster"); n != 0 {
		t.Fatalf("got %d deletes without a yes", n)
	}
	const cursorUpAndErase = "A\x1b[J"
	answer("y\n").Await("DBCluster/orders: Deleted").Wait().Exits(0).Prints(cursorUpAndErase, "0 of 1 deleted", "1 object deleted.")
}
