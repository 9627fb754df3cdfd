package cli_test

import "testing"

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
	u.Run("delete", "-f", file, "--yes").Exits(1).Prints("nothing was deleted", "DBCluster/orders has deletion protection")
	if member, exists := cloud.RDS.Instance("orders-a"); !exists || *member.DBInstanceStatus != "available" {
		t.Error("the member no longer serves")
	}
}
