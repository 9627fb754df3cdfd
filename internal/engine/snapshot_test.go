package engine_test

import (
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

// opens checks that a Secret holds the password of the cluster of its name.
func (e *estate) opens(name string) { e.Helper(); e.holdsPasswordOf(name, name) }

func (e *estate) holdsPasswordOf(secret, cluster string) {
	e.Helper()
	if published := e.detail(secret, "password"); published == "" || published != e.cloud.RDS.Password(cluster) {
		e.Fatalf("the Secret %s does not hold the password of %s", secret, cluster)
	}
}

func TestSnapshotKeepsItsPasswordThroughARotationACopyAndARestore(t *testing.T) {
	e := newEstate(t)
	db := e.declare("DBCluster", "db", clusterFields)
	e.settle()
	taken := e.declare("DBClusterSnapshot", "monday", "dbClusterIdentifier: db")
	e.settle()
	first := e.cloud.RDS.Password("db")
	e.annotate(db, common.AnnotationPasswordRevision, "2")
	e.settle()
	e.declare("DBClusterSnapshot", "abroad", `region: eu-west-1, kmsKeyID: alias/aws/rds,
  sourceDBClusterSnapshotIdentifier: "arn:aws:rds:us-east-1:`+sandbox.DefaultAccount+`:cluster-snapshot:monday"`)
	e.settle()
	e.delete(db, taken)
	e.settle()
	if len(e.cloud.RDS.Snapshots()) != 2 {
		t.Fatal("a snapshot went with its object")
	}
	for name, from := range map[string]string{"near": "monday}}", "far": "abroad}}, region: eu-west-1"} {
		e.declare("DBCluster", name, "engine: aurora-postgresql, restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: "+from)
		e.settle()
		if e.opens(name); e.detail(name, "password") != first {
			t.Errorf("%s has not the snapshot's password", name)
		}
	}
}

func TestSnapshotIsSharedWithNamedAccountsOnlyAndDeletedOnlyIfAsked(t *testing.T) {
	e := newEstate(t)
	e.add("DBCluster", "db", clusterFields+", storageEncrypted: false")
	e.settle()
	taken := e.add("DBClusterSnapshot", "monday", `dbClusterIdentifier: db, sharedAccounts: ["222222222222"]`)
	e.settle()
	e.takeWrites()
	e.edit(taken, "sharedAccounts: [all]")
	e.rest()
	e.expect(taken, common.OutlookStuck, "public")
	e.wrote(writes{})

	e.edit(taken, "sharedAccounts: null")
	e.settle()
	if calls := e.cloud.Log("ModifyDBClusterSnapshotAttribute"); len(calls) != 1 || !strings.Contains(calls[0].Params.Encode(), "ValuesToRemove.AttributeValue.1=222222222222") {
		t.Errorf("got %v", calls)
	}
	e.edit(taken, "deleteSnapshot: true")
	e.settle()
	e.delete(taken)
	if e.settle(); len(e.cloud.RDS.Snapshots()) > 0 {
		t.Error("the snapshot is still there")
	}
}

func TestPlanSaysWhereAMinimalRestoreLands(t *testing.T) {
	e := newEstate(t)
	e.add("DBCluster", "db", clusterFields)
	e.settle()
	e.add("DBClusterSnapshot", "monday", "dbClusterIdentifier: db")
	e.settle()
	found := e.preview(e.add("DBCluster", "copy", copyFields+", restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: monday}}"))
	if notes := strings.Join(found.Notices, "\n"); !strings.Contains(notes, "subnet group") || !strings.Contains(notes, "security group") {
		t.Errorf("got %q", notes)
	}
}

func TestScaledReadersAreNoDriftAndGoBeforeTheDeclaredMembers(t *testing.T) {
	e := newEstate(t)
	db, writer := e.database("")
	scaler := e.add("DBClusterAutoscaler", "readers", "dbClusterIdentifier: db, minReaders: 1, maxReaders: 4, targets: [{metric: CPUUtilization, value: 60}]")
	e.settle()
	e.wrote(writes{"RegisterScalableTarget": 1, "PutScalingPolicy": 1})
	e.must(e.cloud.Scaling.ScaleOut("db", 2))
	e.quiet()

	e.delete(db, writer, scaler)
	e.settle()
	var order []string
	for _, call := range e.cloud.Log("DeleteDBInstance") {
		order = append(order, call.Params.Get("DBInstanceIdentifier"))
	}
	if len(order) != 3 || order[2] != "writer" || len(e.cloud.RDS.Clusters())+e.cloud.Scaling.Targets() > 0 {
		t.Errorf("deleted %q", order)
	}
}
