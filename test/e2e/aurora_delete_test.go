package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestAuroraDeletionWaitsForProtectionAndAFreeSnapshotName(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields+", deletionProtection: true"))...)
	_, err := e.rdsAPI().CreateDBClusterSnapshot(e.ctx, &rds.CreateDBClusterSnapshotInput{DBClusterIdentifier: new("orders"), DBClusterSnapshotIdentifier: new("taken")})
	must(t, err)

	e.Delete(ordersCluster)
	e.Says(ordersCluster, common.OutlookStuck, "deletionProtection: false")
	e.checkSent("DeleteDBCluster")

	e.Edit(ordersCluster, "deletionProtection: false, backupRetentionPeriod: 9, skipFinalSnapshot: false, finalDBSnapshotIdentifier: taken")
	e.Says(ordersCluster, common.OutlookStuck, "a deletion never lifts")
	must(t, e.Cloud.RDS.EditCluster("orders", func(c *types.DBCluster) { c.DeletionProtection = new(false) }))
	e.Says(ordersCluster, common.OutlookStuck, `"taken" exists already`)
	e.checkSent("ModifyDBCluster")

	// With both options set, skipping wins.
	e.Cloud.ResetCalls()
	e.Edit(ordersCluster, "skipFinalSnapshot: true")
	e.Gone(ordersCluster)
	e.checkSent("DeleteDBCluster", "SkipFinalSnapshot")
}

// stackByName names its parts by their ids, so that only RDS knows what uses what.
func stackByName() string {
	return rdsObject("DBSubnetGroup", "private", "description: private, subnetIds: [subnet-a, subnet-b]") +
		rdsObject("DBCluster", "orders", postgresFields+", dbSubnetGroupName: private") +
		rdsObject("DBInstance", "orders-a", memberOfOrders) + rdsObject("DBInstance", "orders-b", memberOfOrders)
}

func (e *env) writerAndReader() (writer, reader string) {
	members := e.dbCluster("orders").DBClusterMembers
	if !*members[0].IsClusterWriter {
		slices.Reverse(members)
	}
	return "DBInstance/" + *members[0].DBInstanceIdentifier, "DBInstance/" + *members[1].DBInstanceIdentifier
}

func TestAuroraStackIsDeletedInEveryOrder(t *testing.T) {
	e := newEnv(t, withAurora)
	for _, order := range []string{"gcm", "gmc", "cgm", "cmg", "mgc", "mcg"} {
		all := e.Apply(stackByName())
		e.Settled(all...)
		writer, reader := e.writerAndReader()
		e.Cloud.ResetCalls()
		for _, part := range order {
			if part == 'm' {
				e.Stop() // The controller knows only of the deletions that it has seen.
			}
			e.Delete(map[rune][]string{'g': {"DBSubnetGroup/private"}, 'c': {ordersCluster}, 'm': {writer, reader}}[part]...)
			e.Start()
		}
		e.Gone(all...)
		if len(e.Cloud.RDS.Clusters())+len(e.Cloud.RDS.Instances())+e.Cloud.RDS.SubnetGroups() > 0 {
			t.Fatalf("order %s left something in the cloud: %v", order, e.CloudWrites())
		}
		if first := e.Cloud.Log("DeleteDBInstance")[0].Params.Get("DBInstanceIdentifier"); !strings.HasSuffix(reader, first) {
			t.Errorf("order %s deleted the writer before its reader", order)
		}
	}
}

func TestAuroraDeletionNamesWhatItWaitsFor(t *testing.T) {
	const group = "DBSubnetGroup/private"
	e := newEnv(t, withAurora)
	e.Settled(e.Apply(stackByName())...)
	writer, reader := e.writerAndReader()
	_, readerID, _ := strings.Cut(reader, "/")

	e.Delete(group, ordersCluster)
	e.Says(group, common.OutlookWaiting, "DB cluster that uses it", "orders")
	e.Says(ordersCluster, common.OutlookWaiting, "members", "orders-a, orders-b")

	must(t, e.Cloud.RDS.SetInstanceStatus(readerID, "backing-up"))
	e.Delete(reader, writer)
	e.Says(reader, common.OutlookProgressing, "backing-up")
	e.Says(writer, common.OutlookWaiting, "spare a failover", readerID)

	must(t, e.Cloud.RDS.SetInstanceStatus(readerID, "available"))
	e.Gone(reader, writer, ordersCluster, group)
}

func TestAuroraWriterDeletedAloneDoesNotWaitForItsReader(t *testing.T) {
	e := newEnv(t, withAurora)
	e.Settled(e.Apply(stackByName())...)
	writer, reader := e.writerAndReader()
	e.Delete(writer)
	e.Gone(writer)
	e.Refresh(reader, ordersCluster)
	if left := e.Cloud.RDS.Instances(); len(left) != 1 {
		t.Errorf("%d members are left, want the reader", len(left))
	}
}

func TestAuroraDeletionNamesAStateThatWillNotPass(t *testing.T) {
	e := newEnv(t, withAurora)
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields) + rdsObject("DBInstance", "orders-a", memberOfOrders))...)
	_, err := e.rdsAPI().StopDBCluster(e.ctx, &rds.StopDBClusterInput{DBClusterIdentifier: new("orders")})
	must(t, err)
	e.Edit(ordersCluster, "skipFinalSnapshot: false")
	e.Delete(ordersMember, ordersCluster)
	e.Says(ordersMember, common.OutlookWaiting, "stopped")
	e.Says(ordersCluster, common.OutlookStuck, "stopped", "start it")

	e.Cloud.Inject(sim.Fault{Operation: "DeleteDBCluster", Code: "InvalidDBClusterStateFault", Match: func(c sim.Call) bool {
		return c.Params.Has("FinalDBSnapshotIdentifier")
	}})
	must(t, e.Cloud.RDS.RemoveInstance("orders-a"))
	must(t, e.Cloud.RDS.SetClusterStatus("orders", "inaccessible-encryption-credentials"))
	e.Says(ordersCluster, common.OutlookStuck, "inaccessible-encryption-credentials", "skipFinalSnapshot: true")
	e.Edit(ordersCluster, "skipFinalSnapshot: true")
	e.Gone(ordersMember, ordersCluster)
}
