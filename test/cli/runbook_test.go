package cli_test

import (
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func threeMembers() string {
	return ordersMember("orders-a", "promotionTier: 0") + ordersMember("orders-b", "promotionTier: 1") + ordersMember("orders-c", "promotionTier: 2")
}

func rdsObject(kind, name, region, fields string) string {
	return "---\napiVersion: rds.aws.crossplane.io/v1alpha1\nkind: " + kind + "\nmetadata:\n  name: " + name +
		"\nspec:\n  writeConnectionSecretToRef: {namespace: shop, name: " + name + "}\n  forProvider: {region: " + region + ", " + fields + "}\n"
}

// expectRoll checks the members that orders has had down, in their order, with > for a failover.
func (s *site) expectRoll(want string) {
	s.t.Helper()
	var got []string
	for _, spell := range s.cloud.RDS.Availability("orders").Spells {
		if spell.Failover {
			spell.Member = ">"
		}
		got = append(got, strings.TrimPrefix(spell.Member, "orders-"))
	}
	if strings.Join(got, " ") != want {
		s.t.Errorf("the cluster went through %q, want %q", got, want)
	}
}

func TestResizeRollsAsPlannedAndResumesAfterAKill(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders") + threeMembers())
	s.OK("describe", "dbcluster", "orders").Prints("Writer:", "orders-a, promotion tier 0", "Version:", "Reader endpoint:")
	s.Write("db.yaml", strings.ReplaceAll(cluster("orders")+threeMembers(), "r6g.large", "r6g.xlarge"))
	s.Run("plan", "-f", "db.yaml").Prints("in this order: wait for orders-b, then orders-c; fail over to orders-b")
	s.killAfter("FailoverDBCluster", "apply", "-f", "db.yaml")
	s.OK("apply", "-f", "db.yaml")
	s.expectRoll("b c > a")
	s.OK("get", "dbcluster").Prints("orders-b")
}

func TestQueuedResizeOfAnOnlyMemberIsAnOutageAndShowsAsQueued(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders") + ordersMember("orders-a"))
	s.Write("db.yaml", cluster("orders")+inWindow(strings.ReplaceAll(ordersMember("orders-a"), "r6g.large", "r6g.xlarge")))
	s.Run("plan", "-f", "db.yaml").Prints("outage: ", "has one member, so the whole database is down")
	s.OK("apply", "-f", "db.yaml")
	s.OK("get", "dbinstance").Prints("QUEUED", "db.r6g.large ", "db.r6g.xlarge")
}

func TestRequestsShowTheirPlanAndHappenOnce(t *testing.T) {
	t.Parallel()
	inModes(t, []mode{withState, stateless, inCluster}, func(_ *testing.T, s *site) {
		s.given(storedCluster("orders") + threeMembers())
		on := func(verb string, flags ...string) []string {
			if s.mode == stateless {
				flags = append(flags, "-f", "db.yaml")
			}
			return append([]string{verb, "dbcluster", "orders"}, flags...)
		}
		s.Run(on("failover", "--to", "orders-x")...).Exits(1).Prints("orders-a, orders-b, orders-c")
		if planned := s.OK(on("restart", "--dry-run")...); s.mode != inCluster {
			planned.Prints("restart orders-b; restart orders-c; fail over to orders-b; restart orders-a")
		}
		s.expectRoll("")
		s.OK(on("restart")...)
		s.OK(on("failover", "--to", "orders-a")...)
		s.OK(on("snapshot", "--label", "monday")...)
		s.OK("apply", "-f", "db.yaml")
		s.expectRoll("b c > a >")
		s.expectCalls("CreateDBClusterSnapshot", 1)
	})
}

func TestRequestLeavesOtherChangesAndAnAnnotationIsPlanned(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	manifest := cluster("orders", "deletionProtection: false")
	s.given(manifest + threeMembers())
	s.editOrders(protect)
	s.OK("failover", "dbcluster", "orders").Prints("leaves as it is: deletionProtection")
	s.expectCalls("ModifyDBCluster", 0)

	s.Write("db.yaml", annotated(manifest, "trimtab.io/failover", "ticket-7 to=orders-c")+threeMembers())
	s.Run("apply", "-f", "db.yaml", "--no-outage").Exits(1).Prints("fail over to orders-c")
	s.OK("apply", "-f", "db.yaml")
	s.OK("plan", "-f", "db.yaml").Prints("No changes")
	s.expectRoll("> >")
}

func TestRequestThatACommandGivesUpOnIsNeitherPlannedNorCarriedOut(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders") + threeMembers())
	allow := s.cloud.Inject(sim.Fault{Operation: "FailoverDBCluster", Code: "InvalidParameterCombination"})
	s.Run("failover", "dbcluster", "orders").Exits(1).Omits("could not be withdrawn")
	allow()
	s.OK("get", "dbcluster", "orders", "-o", "yaml").Omits(`"order"`)
	s.killBefore("AddTagsToResource", "restart", "dbcluster", "orders")
	s.OK("plan", "-f", "db.yaml", "--detailed-exitcode")
	s.OK("apply", "-f", "db.yaml", "--no-outage")
	s.expectRoll("")
}

func TestGetListsFinalSnapshotsAndACopyOfOneHasItsPassword(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(leavingSnapshot(cluster("orders")))
	s.OK("delete", "-f", "db.yaml", "--yes")
	final := *s.cloud.RDS.Snapshots()[0].DBClusterSnapshotIdentifier
	s.OK("get", "dbclustersnapshots").Prints("with no object", final, "cluster orders")

	s.given(rdsObject("DBClusterSnapshot", "abroad", "eu-west-1", "kmsKeyID: alias/aws/rds, sourceDBClusterSnapshotIdentifier: '"+*s.cloud.RDS.Snapshots()[0].DBClusterSnapshotArn+"'") +
		rdsObject("DBCluster", "copy", "eu-west-1", "engine: aurora-postgresql, restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifierRef: {name: abroad}}}"))
	expectValue(t, "the password", new(details(t, s.User, "dbcluster", "copy")["password"]), s.cloud.RDS.Password("copy"))
}

func TestGlobalDatabaseThroughARotationADisasterAndItsDeletion(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	const joins = "engine: aurora-postgresql, skipFinalSnapshot: true, globalClusterIdentifierRef: {name: world}"
	s.given(rdsObject("GlobalCluster", "world", "us-east-1", "engine: aurora-postgresql") + ordersMember("orders-a") +
		rdsObject("DBCluster", "orders", "us-east-1", joins+", masterUsername: app, autogeneratePassword: true") + rdsObject("DBCluster", "west", "eu-west-1", joins) +
		rdsObject("DBInstance", "west-a", "eu-west-1", "engine: aurora-postgresql, dbInstanceClass: db.r6g.large, dbClusterIdentifierRef: {name: west}"))
	expectPasswords := func() {
		t.Helper()
		for _, object := range []string{"globalcluster/world", "dbcluster/orders", "dbcluster/west"} {
			expectValue(t, "the password of "+object, new(details(t, s.User, object)["password"]), s.cloud.RDS.Password("west"))
		}
	}
	expectPasswords()
	s.OK("rotate", "dbcluster", "orders")
	expectPasswords()

	returns := s.cloud.Inject(sim.Fault{Match: func(c sim.Call) bool { return c.Region == "us-east-1" }, Failure: sim.HTML})
	failover := []string{"failover", "globalcluster", "world", "--to", "eu-west-1", "--allow-data-loss"}
	s.Run(failover...).Exits(1).Prints("ARE LOST", "--yes")
	s.OK(append(failover, "--yes")...)
	expectPasswords()
	returns()
	s.cloud.ResetCalls()
	s.OK("apply", "-f", "db.yaml")
	s.expectNoWrites()
	s.OK("describe", "globalcluster", "world").Prints("Primary:", "west in eu-west-1")

	s.Run("delete", "globalcluster", "world", "--yes").Exits(1)
	if s.OK("delete", "-f", "db.yaml", "--yes"); len(s.cloud.RDS.Globals())+len(s.cloud.RDS.Clusters()) > 0 {
		t.Error("something is left")
	}
}

func TestAddedReadersGoWithTheirAutoscalerOnly(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders") + ordersMember("orders-a") + rdsObject("DBClusterAutoscaler", "readers", "us-east-1", "dbClusterIdentifierRef: {name: orders}, minReaders: 1, maxReaders: 3, "+
		"targets: [{metric: CPUUtilization, value: 60}]"))
	must(t, s.cloud.Scaling.ScaleOut("orders", 2))
	s.OK("plan", "-f", "db.yaml").Prints("No changes")
	s.Run("delete", "dbinstance", "orders-a", "--yes").Exits(1).Prints("delete the autoscaler first")
	if s.OK("delete", "-f", "db.yaml", "--yes"); len(s.cloud.RDS.Instances())+len(s.cloud.RDS.Clusters()) > 0 {
		t.Error("something is left")
	}
}
