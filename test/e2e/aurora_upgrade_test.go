package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

const (
	ordersMember    = "DBInstance/orders-a"
	postgres15Group = "description: settings, dbParameterGroupFamily: aurora-postgresql15"
)

func TestAuroraUpgradesOnlyToALaterVersion(t *testing.T) {
	const mysql = "8.0.mysql_aurora.3."
	for _, c := range []struct{ engine, prefix, first, automatic, wanted, earlier string }{
		{"aurora-postgresql", "15", "15.4", "15.5", "15.10", "14.9"},
		{"aurora-mysql", "8.0", mysql + "05.2", mysql + "06.0", mysql + "10.0", "5.7"},
	} {
		t.Run(c.engine, func(t *testing.T) {
			e := newEnv(t, withKinds("DBCluster", "DBInstance"))
			manifests := rdsObject("DBCluster", "orders", postgresFields+`, applyImmediately: true, engineVersion: "`+c.first+`"`) + rdsObject("DBInstance", "orders-a", memberOfOrders)
			e.Settled(e.Apply(strings.ReplaceAll(manifests, "aurora-postgresql", c.engine))...)
			must(t, e.Cloud.RDS.AutoUpgrade("orders", c.automatic))
			e.Refresh(ordersCluster)
			for _, version := range []string{c.prefix, c.wanted} {
				e.checkSent("ModifyDBCluster")
				e.Edit(ordersCluster, `engineVersion: "`+version+`"`)
				e.Settled(ordersCluster)
			}
			e.Edit(ordersCluster, `engineVersion: "`+c.earlier+`"`)
			e.Says(ordersCluster, common.OutlookStuck, "cannot go back", c.wanted, c.earlier)
			e.checkSent("ModifyDBCluster", "ApplyImmediately EngineVersion")
		})
	}
}

func TestAuroraDeferredMajorUpgradeAnnouncesItsOutageAndCanBeWithdrawn(t *testing.T) {
	e := newEnv(t, withAurora)
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields+`, engineVersion: "15"`) + rdsObject("DBInstance", "orders-a", memberOfOrders) +
		rdsObject("DBClusterParameterGroup", "next", postgres16Group))...)
	e.Edit(ordersCluster, `engineVersion: "16", allowMajorVersionUpgrade: true, dbClusterParameterGroupName: next`)
	e.Says(ordersCluster, common.OutlookSettled, "maintenance window", "engineVersion (an outage)", "reboot of orders-a")
	e.Quiet(5, ordersCluster)
	e.checkSent("ModifyDBCluster", "AllowMajorVersionUpgrade DBClusterParameterGroupName EngineVersion")

	e.Edit(ordersCluster, `engineVersion: "15", dbClusterParameterGroupName: default.aurora-postgresql15`)
	e.Settled(ordersCluster)
	e.Cloud.RDS.RunMaintenance()
	if version := *e.dbCluster("orders").EngineVersion; version != "15.4" {
		t.Errorf("after the withdrawal the cluster runs %s", version)
	}
}

func TestAuroraMemberGroupFollowsTheClustersVersion(t *testing.T) {
	e := newEnv(t, withAurora)
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields+`, engineVersion: "15", applyImmediately: true`) +
		rdsObject("DBParameterGroup", "old", postgres15Group) + rdsObject("DBParameterGroup", "next", postgres16Group) +
		rdsObject("DBInstance", "orders-a", memberOfOrders+", applyImmediately: true"))...)

	// The upgrade may need the new class, so that does not wait with the group.
	e.Edit(ordersMember, "dbInstanceClass: db.r7g.large, dbParameterGroupName: next")
	e.Says(ordersMember, common.OutlookWaiting, "aurora-postgresql16", "waits for the cluster's upgrade")
	e.Edit(ordersCluster, `engineVersion: "16", allowMajorVersionUpgrade: true, dbInstanceParameterGroupName: next`)
	e.Settled(ordersCluster, ordersMember)

	e.Edit(ordersMember, "dbParameterGroupName: old")
	e.Says(ordersMember, common.OutlookStuck, "aurora-postgresql15", "the cluster runs 16.4")
	e.checkSent("ModifyDBInstance", "ApplyImmediately DBInstanceClass")
}

// The upgrade needs a writer, which waits for the clone to be Ready, which takes its password.
func TestAuroraCloneOnALaterVersionGetsItsPasswordFirst(t *testing.T) {
	e := newEnv(t, withAurora)
	e.outsideCluster("source", "password-A")
	e.Apply(rdsObject("DBCluster", "orders", postgresFields+`, engineVersion: "16.6", applyImmediately: true,
  restoreFrom: {source: PointInTime, pointInTime: {sourceDBClusterIdentifier: source, restoreType: copy-on-write}}`))
	e.Says(ordersCluster, common.OutlookWaiting, "waits for a DBInstance")
	e.awaitPassword("orders", "password-A")

	e.Apply(rdsObject("DBInstance", "orders-a", "engine: aurora-postgresql, dbClusterIdentifierRef: {name: orders}, dbInstanceClass: db.r6g.large"))
	e.Settled(ordersMember, ordersCluster)
	e.Eventually("the upgrade", func() bool { return *e.dbCluster("orders").EngineVersion == "16.6" }, ordersCluster)
}

// Otherwise apply would end in success just before the outage.
func TestAuroraImmediateChangeIsNotSettledWhileStillPending(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBInstance"), func(e *env) { e.Options.Lag = time.Hour })
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields+", applyImmediately: true") +
		rdsObject("DBInstance", "orders-a", memberOfOrders+", applyImmediately: true"))...)
	e.Cloud.RDS.SetStatusLag(time.Hour)
	e.Edit(ordersMember, "dbInstanceClass: db.r6g.xlarge")
	e.Edit(ordersCluster, "storageType: aurora-iopt1")
	for _, ref := range []string{ordersMember, ordersCluster} {
		e.Says(ref, common.OutlookProgressing, "to begin the change")
	}
	e.Cloud.Advance(2 * time.Hour)
	e.Settled(ordersMember, ordersCluster)
	e.checkSent("ModifyDBInstance", "ApplyImmediately DBInstanceClass")
	e.checkSent("ModifyDBCluster", "ApplyImmediately StorageType")
}
