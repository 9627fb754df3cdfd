package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

const (
	copyFields    = "engine: aurora-postgresql, autogeneratePassword: true, skipFinalSnapshot: true"
	clusterFields = copyFields + `, masterUsername: app, engineVersion: "15"`
	memberFields  = "engine: aurora-postgresql, dbInstanceClass: db.r6g.large, applyImmediately: true, dbClusterIdentifier: "
	mysqlGroup    = "description: settings, dbParameterGroupFamily: aurora-mysql8.0"
	roleARN       = "arn:aws:iam::" + sandbox.DefaultAccount + ":role/"

	failedUpgrade = "Database cluster is in a state that cannot be upgraded: the cluster has a logical replication slot."
)

type writes = map[string]int

// database settles the cluster db with its member, writer.
func (e *estate) database(fields string) (db, writer *tenant) {
	e.Helper()
	db = e.add("DBCluster", "db", clusterFields+", "+fields)
	e.settle()
	writer = e.add("DBInstance", "writer", memberFields+"db")
	e.settle()
	e.takeWrites()
	return db, writer
}

func (e *estate) runs(id, version string) {
	e.Helper()
	if db, _ := e.cloud.RDS.Cluster(id); *db.EngineVersion != version || *db.Status != "available" {
		e.Fatalf("%s is %s and runs %s, want %s", id, *db.Status, *db.EngineVersion, version)
	}
}

func parameters(pairs ...string) string {
	var list []string
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		list = append(list, fmt.Sprintf("{parameterName: %s, parameterValue: %q, applyMethod: pending-reboot}", name, value))
	}
	return "parameters: [" + strings.Join(list, ", ") + "]"
}

func TestDatabaseLivesOnAnAwkwardCloudWithOneWriteForEachChange(t *testing.T) {
	e := newEstate(t)
	subnets := e.add("DBSubnetGroup", "private", "description: subnets, subnetIds: [subnet-b, subnet-a]")
	group := e.add("DBClusterParameterGroup", "tuned", "description: settings, dbParameterGroupFamily: aurora-postgresql15, "+parameters("work_mem=8192"))
	e.settle()
	// RDS may leave out each of these values.
	db := e.add("DBCluster", "db", clusterFields+`, dbSubnetGroupName: Private, dbClusterParameterGroupName: tuned, applyImmediately: true,
  engineMode: provisioned, autoMinorVersionUpgrade: true, databaseInsightsMode: standard, engineLifecycleSupport: open-source-rds-extended-support,
  networkType: IPV4, deletionProtection: false, availabilityZones: [us-east-1b, us-east-1a], preferredMaintenanceWindow: "Sun:5:00-Sun:6:00"`)
	e.settle()
	member := e.add("DBInstance", "writer", memberFields+"db, availabilityZone: us-east-1b, promotionTier: 1")
	e.settle()
	e.wrote(writes{"CreateDBSubnetGroup": 1, "CreateDBClusterParameterGroup": 1, "ModifyDBClusterParameterGroup": 1, "CreateDBCluster": 1, "CreateDBInstance": 1})

	e.edit(subnets, "subnetIds: [subnet-c, subnet-a]")
	e.edit(member, "promotionTier: 2")
	e.edit(db, `backupRetentionPeriod: 7, enableCloudwatchLogsExports: [postgresql, instance], enableHTTPEndpoint: true, tags: [{key: team, value: shop}],
  associatedRoles: [{roleARN: "`+roleARN+`import", featureName: s3Import}]`)
	e.settle()
	e.wrote(writes{"ModifyDBSubnetGroup": 1, "ModifyDBInstance": 1, "ModifyDBCluster": 1, "EnableHttpEndpoint": 1, "AddRoleToDBCluster": 1})
	if live, _ := e.cloud.RDS.Cluster("db"); *live.BackupRetentionPeriod != 7 || *live.AssociatedRoles[0].Status != "ACTIVE" {
		t.Fatalf("settled with the retention %d and the role %s", *live.BackupRetentionPeriod, *live.AssociatedRoles[0].Status)
	}

	// The removed role stays listed.
	e.edit(db, "associatedRoles: []")
	e.settle()
	e.edit(db, `associatedRoles: [{roleARN: "`+roleARN+`import", featureName: s3Import}]`)
	e.settle()
	for range 3 {
		e.later(time.Hour)
	}
	e.wrote(writes{"RemoveRoleFromDBCluster": 1, "AddRoleToDBCluster": 1})

	for _, o := range []*tenant{member, db} {
		e.delete(o)
		e.settle()
	}
	e.wrote(writes{"DeleteDBInstance": 1, "DeleteDBCluster": 1})
	// RDS counts the groups as used for a while yet.
	e.delete(subnets, group)
	if e.rest(); len(e.objects) > 0 || e.takeWrites()["refused DeleteDBClusterParameterGroup"] == 0 {
		t.Errorf("%d groups are left, or none had to wait", len(e.objects))
	}
}

func TestRoleThatRDSCannotSeeYetIsWaitedFor(t *testing.T) {
	const monitored = `monitoringInterval: 15, monitoringRoleARN: "` + roleARN + `new"`
	for operation, use := range map[string]func(e *estate, db, writer *tenant){
		"CreateDBCluster":    func(e *estate, _, _ *tenant) { e.add("DBCluster", "other", clusterFields+", "+monitored) },
		"CreateDBInstance":   func(e *estate, _, _ *tenant) { e.add("DBInstance", "reader", memberFields+"db, "+monitored) },
		"ModifyDBCluster":    func(e *estate, db, _ *tenant) { e.edit(db, monitored) },
		"ModifyDBInstance":   func(e *estate, _, writer *tenant) { e.edit(writer, monitored) },
		"AddRoleToDBCluster": func(e *estate, db, _ *tenant) { e.edit(db, `associatedRoles: [{roleARN: "`+roleARN+`new"}]`) },
	} {
		t.Run(operation, func(t *testing.T) {
			e := newEstate(t)
			db, writer := e.database("")
			e.add("Role", "new", `assumeRolePolicyDocument: '{"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "rds.amazonaws.com"}}]}'`)
			e.settle()
			use(e, db, writer)
			e.rest()
			if got := e.takeWrites(); got[operation] != 1 || got["refused "+operation] == 0 || got["refused "+operation] > 15 {
				t.Errorf("wrote %v, want a few refusals and one success", got)
			}
		})
	}
}

func TestParametersConvergeInAnySpellingAndThroughABusyGroup(t *testing.T) {
	for _, kindName := range []string{"DBClusterParameterGroup", "DBParameterGroup"} {
		t.Run(kindName, func(t *testing.T) {
			e := newEstate(t)
			group := e.add(kindName, "tuned", mysqlGroup+", "+parameters("slow_query_log=ON", "general_log=false", "performance_schema=Off", "time_zone=UTC"))
			e.settle()
			e.wrote(writes{"Create" + kindName: 1, "Modify" + kindName: 1})

			e.edit(group, "tags: [{key: team}], "+parameters("slow_query_log=OFF", "general_log=0", "performance_schema=Off"))
			e.rest()
			e.expect(group, common.OutlookSettled)
			if got := e.takeWrites(); got["Modify"+kindName] != 1 || got["Reset"+kindName] != 1 || got["refused Reset"+kindName] == 0 {
				t.Errorf("wrote %v, want one modify, and one reset that had to wait", got)
			}
		})
	}
}

func TestImmediateChangeIsNotSettledWhileRDSHasYetToBeginIt(t *testing.T) {
	e := newEstate(t)
	db, writer := e.database("applyImmediately: true")
	e.edit(db, `engineVersion: "15.10"`)
	e.settle()
	e.runs("db", "15.10")
	e.edit(writer, "dbInstanceClass: db.r6g.xlarge")
	e.settle()
	if live, _ := e.cloud.RDS.Instance("writer"); *live.DBInstanceClass != "db.r6g.xlarge" {
		t.Errorf("settled as a %s", *live.DBInstanceClass)
	}
	e.wrote(writes{"ModifyDBCluster": 1, "ModifyDBInstance": 1})
}

func TestEditThatIsTakenBackIsNotSettledByAReadFromBeforeIt(t *testing.T) {
	e := newEstate(t)
	db := e.add("DBCluster", "db", clusterFields+", deletionProtection: true")
	e.settle()
	e.edit(db, "deletionProtection: false")
	for e.cloud.Calls("ModifyDBCluster") == 0 {
		e.step()
	}
	e.edit(db, "deletionProtection: true")
	e.settle()
	if live, _ := e.cloud.RDS.Cluster("db"); !*live.DeletionProtection {
		t.Error("settled without protection")
	}
}

func TestUpgradeThatRDSGivesUpIsExplainedAndNotSentAgainUntilAnEdit(t *testing.T) {
	for _, immediately := range []bool{true, false} {
		t.Run(fmt.Sprint("immediately ", immediately), func(t *testing.T) {
			e := newEstate(t)
			db, _ := e.database(fmt.Sprint("applyImmediately: ", immediately))
			e.must(e.cloud.RDS.FailUpgrades("db", failedUpgrade))
			e.edit(db, `engineVersion: "16.4", allowMajorVersionUpgrade: true`)
			e.rest()
			for range 3 {
				e.later(8 * 24 * time.Hour)
				e.expect(db, common.OutlookStuck, "16.4", "logical replication slot")
			}
			e.wrote(writes{"CreateDBClusterSnapshot": 1, "ModifyDBCluster": 1})

			e.must(e.cloud.RDS.FailUpgrades("db", ""))
			e.edit(db, "applyImmediately: true")
			e.settle()
			e.runs("db", "16.4")
		})
	}
}

func TestResizeThatRDSGivesUpIsExplained(t *testing.T) {
	e := newEstate(t)
	_, writer := e.database("")
	e.must(e.cloud.RDS.FailResizes("writer", "Unable to modify the DB instance class due to insufficient capacity."))
	e.edit(writer, "dbInstanceClass: db.r6g.xlarge")
	e.rest()
	e.later(24 * time.Hour)
	e.expect(writer, common.OutlookStuck, "db.r6g.xlarge", "insufficient capacity")
	e.wrote(writes{"ModifyDBInstance": 1})
}

func TestUpgradeNamesTheQueuedResizeThatHoldsItUp(t *testing.T) {
	e := newEstate(t)
	db, writer := e.database("applyImmediately: true")
	e.edit(writer, "dbInstanceClass: db.r6g.xlarge, applyImmediately: false")
	e.settle()
	e.edit(db, `engineVersion: "15.10"`)
	e.rest()
	e.expect(db, common.OutlookWaiting, "writer", "db.r6g.xlarge", "maintenance window")
}

func TestRestoredClusterGetsItsVersionMonitoringAndPasswordAtOnce(t *testing.T) {
	const monitored = `, enablePerformanceInsights: true, monitoringInterval: 15, monitoringRoleARN: "` + roleARN + `monitor"`
	e := newEstate(t)
	source := e.add("DBCluster", "source", clusterFields)
	e.edit(source, `engineVersion: "15.10", skipFinalSnapshot: false, finalDBSnapshotIdentifier: last`)
	e.settle()
	e.add("DBCluster", "clone", copyFields+monitored+", restoreFrom: {source: PointInTime, pointInTime: {sourceDBClusterIdentifier: source}}")
	e.settle()
	e.delete(source)
	e.settle()
	e.takeWrites()

	copies := []struct{ id, fields, runs string }{
		{"silent", monitored, "15.10"},
		{"major", `, engineVersion: "15", enablePerformanceInsights: false`, "15.10"},
		{"floor", `, engineVersion: "15.6"`, "15.10"},
		{"later", `, engineVersion: "15.12"`, "15.12"},
		{"next", `, engineVersion: "16"`, "16.4"},
	}
	for _, c := range copies {
		e.add("DBCluster", c.id, copyFields+c.fields+", restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: last}}")
	}
	e.settle()
	e.wrote(writes{"RestoreDBClusterFromSnapshot": len(copies), "ModifyDBCluster": len(copies)})
	for _, c := range copies {
		if e.runs(c.id, c.runs); e.cloud.RDS.Password(c.id) == e.cloud.RDS.SnapshotPassword("last") {
			t.Errorf("%s has the snapshot's password", c.id)
		}
	}
}

func TestSnapshotOfARetiredVersionIsRestoredWithinItsMajorVersion(t *testing.T) {
	e := newEstate(t)
	source := e.add("DBCluster", "source", clusterFields)
	e.edit(source, "skipFinalSnapshot: false, finalDBSnapshotIdentifier: last")
	e.settle()
	e.must(e.cloud.RDS.AutoUpgrade("source", "15.3"))
	e.delete(source)
	e.settle()
	e.add("DBCluster", "copy", copyFields+", restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: last}}")
	e.settle()
	e.runs("copy", "15.5")
}

func TestFinalSnapshotOfTheLongestNameIsTaken(t *testing.T) {
	e := newEstate(t)
	db := e.add("DBCluster", strings.Repeat("a", 63), clusterFields)
	e.edit(db, "skipFinalSnapshot: false")
	e.settle()
	e.delete(db)
	if e.settle(); len(e.cloud.RDS.Snapshots()) != 1 {
		t.Error("no snapshot was left")
	}
}

func TestStatusSaysThatAWSsOwnKeyEncryptsACluster(t *testing.T) {
	e := newEstate(t)
	db, writer := e.database("storageEncrypted: false")
	got := []string{
		db.Managed.(*v1alpha1.DBCluster).Status.AtProvider.StorageEncryptionType,
		writer.Managed.(*v1alpha1.DBInstance).Status.AtProvider.StorageEncryptionType,
	}
	if got[0] != "sse-rds" || got[1] != "sse-rds" {
		t.Errorf("got %q", got)
	}
}

// replicated adds to the database a replica in another region, with one member.
func (e *estate) replicated() (db, writer, replica, member *tenant) {
	db, writer = e.database("")
	replica = e.add("DBCluster", "replica", `region: eu-west-1, engine: aurora-postgresql, skipFinalSnapshot: true,
  replicationSourceIdentifier: "arn:aws:rds:us-east-1:`+sandbox.DefaultAccount+`:cluster:db"`)
	e.settle()
	member = e.add("DBInstance", "far", memberFields+"replica, region: eu-west-1")
	e.settle()
	e.takeWrites()
	return db, writer, replica, member
}

func TestReplicaIsPromotedOnlyWhenItGoesWithItsLastMember(t *testing.T) {
	e := newEstate(t)
	_, _, replica, member := e.replicated()
	e.delete(member)
	e.rest()
	e.expect(member, common.OutlookWaiting, "trimtab promote")
	e.wrote(writes{})

	e.delete(replica)
	e.settle()
	e.wrote(writes{"PromoteReadReplicaDBCluster": 1, "DeleteDBInstance": 1, "DeleteDBCluster": 1})
}

func TestSourceKeepsItsLastMemberUntilItsReplicaHasGone(t *testing.T) {
	e := newEstate(t)
	db, writer, replica, member := e.replicated()
	e.delete(writer, db)
	e.rest()
	e.expect(writer, common.OutlookWaiting, "cluster:replica", "delete or promote")
	e.wrote(writes{})

	e.delete(replica, member)
	e.settle()
	e.wrote(writes{"PromoteReadReplicaDBCluster": 1, "DeleteDBInstance": 2, "DeleteDBCluster": 2})
}
