package cli_test

import (
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestDeleteLeavesAProtectedClusterItsMembers(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	file := u.Write("db.yaml", cluster("orders", "deletionProtection: true")+`
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBInstance
metadata: {name: orders-a}
spec:
  forProvider: {region: us-east-1, engine: aurora-postgresql, dbClusterIdentifier: orders, dbInstanceClass: db.r6g.large}
`)
	u.OK("apply", "-f", file)
	u.Run("delete", "-f", file, "--yes").Exits(1).Prints("nothing was deleted", "DBCluster/orders: the cluster has deletion protection")
	if member, exists := cloud.RDS.Instance("orders-a"); !exists || *member.DBInstanceStatus != "available" {
		t.Error("the member no longer serves")
	}

	// A deletion left pending would go ahead on the day that the protection is lifted.
	u.Run("delete", "dbcluster", "orders", "--yes").Exits(1).Prints("nothing was deleted")
	u.OK("get", "dbcluster", "orders", "-o", "yaml").Omits("deletionTimestamp")
}

func TestDeleteRefusesAFileWhoseSafeguardWasNeverApplied(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	applied := cluster("orders")
	u.OK("apply", "-f", u.Write("db.yaml", applied))
	cloud.ResetCalls()
	for safeguard, edited := range map[string]string{
		"leaves the cloud resource": strings.Replace(applied, "spec:", "spec:\n  deletionPolicy: Orphan", 1),
		"takes a final snapshot":    strings.Replace(applied, "skipFinalSnapshot: true", "", 1),
		"has deletion protection":   cluster("orders", "deletionProtection: true"),
	} {
		u.Run("delete", "-f", u.Write("db.yaml", edited), "--yes").Exits(1).Prints("db.yaml:2: DBCluster/orders "+safeguard, "apply the file first")
	}
	if n := cloud.Writes(); n != 0 {
		t.Errorf("got %d cloud writes, want none", n)
	}
}

func TestDeleteRefusesAPausedResource(t *testing.T) {
	t.Parallel()
	u, _ := withCloud(t)
	u.OK("apply", "-f", u.Write("db.yaml", cluster("orders")))
	paused := u.Write("db.yaml", strings.Replace(cluster("orders"), "spec:", "spec:\n  managementPolicies: []", 1))
	u.Run("apply", "-f", paused).Exits(1).Prints("paused: fill in or remove the empty managementPolicies")
	u.Run("delete", "-f", paused, "--yes").Exits(1).Prints("nothing was deleted", "DBCluster/orders: it is paused")
}

func TestPausedManifestCallsOffADeletionToo(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	u.OK("apply", "-f", u.Write("db.yaml", cluster("orders")))
	stopRefusing := cloud.Inject(sim.Fault{Operation: "DeleteDBCluster", Code: "InvalidParameterCombination"})
	u.Run("delete", "-f", "db.yaml", "--yes").Exits(1)
	stopRefusing()
	with := func(policies string) string {
		return u.Write("policies.yaml", strings.Replace(cluster("orders"), "spec:", "spec:\n  managementPolicies: "+policies, 1))
	}
	u.Run("apply", "-f", with("[]")).Exits(1).Prints("paused")

	u.OK("apply", "-f", "db.yaml")
	if n := cloud.Calls("CreateDBCluster"); n != 1 || details(t, u, "dbcluster", "orders")["password"] != cloud.RDS.Password("orders") {
		t.Errorf("got %d creates, want the first cluster with its password", n)
	}
}

func TestDeleteNamesAnotherProgramsFinalizer(t *testing.T) {
	t.Parallel()
	u, _ := withCloud(t)
	held := strings.NewReplacer("metadata:", "metadata:\n  finalizers: [example.com/backup]", "spec:", "spec:\n  deletionPolicy: Orphan").Replace(cluster("orders"))
	u.OK("apply", "-f", u.Write("db.yaml", held))
	u.Run("delete", "-f", "db.yaml", "--yes").Exits(1).Prints("no more progress", "held by example.com/backup")
}
