package cli_test

import (
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

const replicaCluster = `---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: copy}
spec:
  forProvider:
    region: eu-west-1
    engine: aurora-postgresql
    skipFinalSnapshot: true
    replicationSourceIdentifier: arn:aws:rds:us-east-1:` + sandbox.DefaultAccount + `:cluster:orders
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBInstance
metadata: {name: copy-a}
spec:
  forProvider: {region: eu-west-1, engine: aurora-postgresql, dbClusterIdentifierRef: {name: copy}, dbInstanceClass: db.r6g.large}
`

func TestOneDeleteRemovesAReplicaAndItsSourceAndAPartOfThemIsBlocked(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	source, replica := u.Write("source.yaml", cluster("orders")+ordersMember("orders-a")), u.Write("replica.yaml", replicaCluster)
	u.OK("apply", "-f", source)
	u.OK("apply", "-f", replica)
	cloud.ResetCalls()

	u.Run("delete", "dbinstance", "copy-a", "--yes").Exits(1).Prints("nothing was deleted", "trimtab promote dbcluster copy")
	u.Run("delete", "dbinstance", "orders-a", "--yes").Exits(1).Prints("nothing was deleted", "first delete or promote")
	if n := cloud.Writes(); n != 0 {
		t.Errorf("got %d cloud writes, want none", n)
	}

	u.OK("delete", "-f", source, "-f", replica, "--yes").Prints("is promoted first")
	checkClusters(t, cloud)
	if n := cloud.Calls("PromoteReadReplicaDBCluster"); n != 1 {
		t.Errorf("got %d promotions, want one", n)
	}
}
