package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestProductionExampleStaysQuietAndLeavesOnlyItsSnapshotAndKey(t *testing.T) {
	e := newEnv(t, withKinds("VPC", "Subnet", "RouteTable", "SecurityGroup", "Key", "Alias", "DBSubnetGroup", "DBClusterParameterGroup", "DBCluster", "DBInstance"))
	files, err := filepath.Glob(filepath.Join("..", "..", "examples", "production", "*.yaml"))
	must(t, err)
	var all []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		all = append(all, e.Apply(string(text))...)
	}
	e.Settled(all...)
	e.Quiet(20, all...)
	keys, err := e.Cloud.KMS.Inventory()
	must(t, err)
	if db := e.dbCluster("orders"); len(keys.Keys) != 1 || filepath.Base(*db.KmsKeyId) != filepath.Base(keys.Keys[0]) || len(db.DBClusterMembers) != 2 {
		t.Fatalf("the cluster has the key %s, of %v, and %d members", *db.KmsKeyId, keys, len(db.DBClusterMembers))
	}

	e.Delete(all...)
	e.Gone(all...)
	network, err := e.Cloud.EC2.Inventory()
	must(t, err)
	for sort, left := range network {
		if len(left) > 0 {
			t.Errorf("the deletion left the %s %s", sort, left[0].ID)
		}
	}
	if keys, err = e.Cloud.KMS.Inventory(); err != nil || len(keys.Keys) != 1 || len(keys.Aliases) > 0 || len(e.Cloud.RDS.Snapshots()) != 1 || len(e.Cloud.RDS.Clusters()) > 0 {
		t.Errorf("got %+v (%v) and %d snapshots, want one snapshot and its key", keys, err, len(e.Cloud.RDS.Snapshots()))
	}
}
