package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

var withAurora = withKinds("DBCluster", "DBInstance", "DBSubnetGroup", "DBClusterParameterGroup", "DBParameterGroup")

func (e *env) dbCluster(id string) types.DBCluster {
	e.t.Helper()
	db, exists := e.Cloud.RDS.Cluster(id)
	if !exists {
		e.t.Fatalf("the cloud has no cluster %s", id)
	}
	return db
}

// awaitPassword waits until a Secret holds the password that opens the cluster orders, and returns it.
func (e *env) awaitPassword(secret, not string) string {
	e.t.Helper()
	const id = "orders"
	e.Eventually("the password of "+id+" to be published", func() bool {
		published := e.Secret("default", secret)["password"]
		return published != not && published == e.Cloud.RDS.Password(id)
	}, "DBCluster/"+id)
	return e.Cloud.RDS.Password(id)
}

// checkSent compares each call of an operation with a sorted, space-separated
// list of its parameters, less those that all calls have.
func (e *env) checkSent(operation string, want ...string) {
	e.t.Helper()
	calls := e.Cloud.Log(operation)
	var got []string
	for _, call := range calls {
		var names []string
		for name := range call.Params {
			if !slices.Contains([]string{"Action", "Version", "DBClusterIdentifier", "DBInstanceIdentifier"}, name) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		got = append(got, strings.Join(names, " "))
	}
	if !slices.Equal(got, want) {
		e.t.Fatalf("%s was sent %q, want %q", operation, got, want)
	}
}

func auroraExample(t *testing.T, files ...string) (manifests string) {
	for _, name := range files {
		text, err := os.ReadFile(filepath.Join("..", "..", "examples", "aurora", name))
		must(t, err)
		manifests += "\n---\n" + string(text)
	}
	return manifests
}

func TestAuroraStory(t *testing.T) {
	e := newEnv(t, withAurora)
	members := []string{"DBInstance/orders-a", "DBInstance/orders-b"}
	secrets := map[string]string{"orders": "orders-db"}
	var all []string
	atRest := func(step string) {
		t.Helper()
		t.Log(step)
		e.Settled(all...)
		for id, secret := range secrets {
			if got := e.Secret("default", secret)["password"]; got == "" || got != e.Cloud.RDS.Password(id) {
				t.Fatalf("the published password does not open %s", id)
			}
		}
		e.Quiet(20, all...)
	}

	all = e.Apply(auroraExample(t, "members.yaml"))
	e.Says(members[0], common.OutlookWaiting, "orders")
	all = append(all, e.Apply(auroraExample(t, "cluster.yaml", "groups.yaml"))...)
	atRest("created, dependants first")
	if db, s := e.dbCluster("orders"), e.Secret("default", "orders-db"); s["endpoint"] != *db.Endpoint || len(db.DBClusterMembers) != 2 {
		t.Fatalf("published the endpoint %q for %s, with %d members", s["endpoint"], *db.Endpoint, len(db.DBClusterMembers))
	}

	first := e.Cloud.RDS.Password("orders")
	e.Annotate(ordersCluster, common.AnnotationPasswordRevision, "2")
	e.awaitPassword("orders-db", first)
	atRest("rotated")
	e.checkSent("ModifyDBCluster", "MasterUserPassword")

	e.Edit(ordersCluster, "serverlessV2ScalingConfiguration: {maxCapacity: 16}")
	e.Edit(members[1], "dbInstanceClass: db.r6g.large")
	atRest("scaled")
	if b, _ := e.Cloud.RDS.Instance("orders-b"); *b.DBInstanceClass != "db.r6g.large" || *e.dbCluster("orders").ServerlessV2ScalingConfiguration.MaxCapacity != 16 {
		t.Fatal("the cloud was not scaled")
	}

	e.Cloud.ResetCalls()
	all = append(all, e.Apply(rdsObject("DBClusterParameterGroup", "orders-cluster-16", postgres16Group)+rdsObject("DBParameterGroup", "orders-member-16", postgres16Group))...)
	e.Edit(ordersCluster, `engineVersion: "16.4", dbClusterParameterGroupNameRef: {name: orders-cluster-16}, dbInstanceParameterGroupNameRef: {name: orders-member-16}`)
	for _, member := range members {
		e.Edit(member, "dbParameterGroupNameRef: {name: orders-member-16}")
	}
	e.Says(ordersCluster, common.OutlookStuck, `"15.4" to "16.4"`, "allowMajorVersionUpgrade")
	e.Says(members[0], common.OutlookWaiting, "waits for the cluster's upgrade")
	e.Edit(ordersCluster, "allowMajorVersionUpgrade: true")
	atRest("upgraded")
	e.checkSent("ModifyDBCluster", "AllowMajorVersionUpgrade ApplyImmediately DBClusterParameterGroupName DBInstanceParameterGroupName EngineVersion")
	if version := *e.dbCluster("orders").EngineVersion; version != "16.4" {
		t.Fatalf("the cluster runs %s", version)
	}

	all = append(all, e.Apply(rdsObject("DBCluster", "copy", postgresFields+`, dbSubnetGroupNameRef: {name: orders},
  restoreFrom: {source: PointInTime, pointInTime: {sourceDBClusterIdentifier: orders, restoreType: copy-on-write}}`))...)
	secrets["copy"] = "copy"
	atRest("cloned")
	if e.dbCluster("copy").CloneGroupId == nil || e.Cloud.RDS.Password("copy") == e.Cloud.RDS.Password("orders") {
		t.Fatal("the copy is no clone with a password of its own")
	}

	password := e.Cloud.RDS.Password("orders")
	e.Delete(all...)
	e.Gone(all...)
	snapshots := e.Cloud.RDS.Snapshots()
	if len(snapshots) == 0 || !strings.HasPrefix(*snapshots[0].DBClusterSnapshotIdentifier, "orders-before-16-") {
		t.Fatalf("the upgrade left no snapshot among %d", len(snapshots))
	}
	if snapshots = snapshots[1:]; len(e.Cloud.RDS.Clusters()) > 0 || len(snapshots) != 1 || !strings.HasPrefix(*snapshots[0].DBClusterSnapshotIdentifier, "orders-final-") {
		t.Fatalf("retirement left %d clusters and the snapshots %v", len(e.Cloud.RDS.Clusters()), snapshots)
	}
	if groups := e.Cloud.RDS.SubnetGroups() + e.Cloud.RDS.ClusterParameterGroups() + e.Cloud.RDS.ParameterGroups(); groups > 0 {
		t.Errorf("retirement left %d groups", groups)
	}
	if events := e.Events(ordersCluster); !strings.Contains(strings.Join(events, "\n"), *snapshots[0].DBClusterSnapshotIdentifier) {
		t.Errorf("no event names the final snapshot: %q", events)
	}
	if kept := e.Kept(); len(kept) != 2 || string(kept[0].Data["password"]) != password || string(kept[1].Data["password"]) != password {
		t.Errorf("%d passwords are kept, want those of the two snapshots alone", len(kept))
	}
}
