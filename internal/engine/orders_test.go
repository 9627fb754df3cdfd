package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestRequestHappensOnceEvenFromAStaleCopy(t *testing.T) {
	e := newEstate(t)
	db, _ := e.trio()
	e.ask(db, kind.FailOver, "one")
	e.settle()
	e.writes("b")
	e.ask(db, kind.FailOver, "two to=c")
	e.settle()
	e.writes("c")
	e.wrote(writes{"FailoverDBCluster": 2})

	db.GetStatus().Trimtab.Fulfilled = nil
	e.ask(db, kind.FailOver, "one")
	e.quiet()
}

func TestFailoverWhoseAnswerIsLostIsNotSentAgain(t *testing.T) {
	e := newEstate(t)
	db, _ := e.trio()
	e.cloud.Inject(sim.Fault{Operation: "FailoverDBCluster", Failure: sim.LoseResponse, Times: 1})
	e.ask(db, kind.FailOver, "one")
	e.settle()
	if calls := e.cloud.Calls("FailoverDBCluster"); calls != 1 {
		t.Errorf("it was sent %d times", calls)
	}
}

func TestRequestInDoubtIsReportedUntilItIsMadeAnew(t *testing.T) {
	e := newEstate(t)
	db, _ := e.trio()
	e.killAt(1, true)
	e.ask(db, kind.FailOver, "one")
	e.rest()
	e.later(24 * time.Hour)
	e.expect(db, common.OutlookStuck, "may have been sent", "a is still the writer")
	e.ask(db, kind.FailOver, "two")
	e.settle()
	if got := e.cloud.RDS.Availability("db").Failovers; got != 1 {
		t.Errorf("got %d failovers", got)
	}
}

func TestMistypedRequestDoesNothingAndCanBeTakenBack(t *testing.T) {
	e := newEstate(t)
	db, members := e.trio()
	for text, says := range map[string]string{"true": "new each time", "x to=nobody": "a, b, c", "x too=b": "unknown option", "x allow-data-loss": "loses no data"} {
		e.ask(db, kind.FailOver, text)
		e.rest()
		e.expect(db, common.OutlookStuck, says)
	}
	e.ask(members[0], kind.Restart, "x")
	e.rest()
	e.expect(members[0], common.OutlookStuck, "give it to its DBCluster")
	e.ask(db, kind.FailOver, "")
	e.ask(members[0], kind.Restart, "")
	e.quiet()
}

func TestRestartClearsPendingParameters(t *testing.T) {
	e := newEstate(t)
	db, _ := e.trio()
	e.add("DBClusterParameterGroup", "tuned", "description: settings, dbParameterGroupFamily: aurora-postgresql15, "+parameters("shared_preload_libraries=pgaudit"))
	e.settle()
	e.edit(db, "dbClusterParameterGroupName: tuned")
	e.settle()
	e.notices(db, "trimtab restart")
	e.ask(db, kind.Restart, "one")
	e.settle()
	if notices := db.GetStatus().Trimtab.Notices; len(notices) > 0 {
		t.Errorf("got %q", notices)
	}
	e.rolled("b c > a")
}

func TestSecondRestartAlsoRestartsThoseThatTheFirstHadDone(t *testing.T) {
	e := newEstate(t)
	db, _ := e.trio()
	group := e.add("DBClusterParameterGroup", "tuned", "description: settings, dbParameterGroupFamily: aurora-postgresql15, "+parameters("shared_preload_libraries=pgaudit"))
	e.settle()
	e.edit(db, "dbClusterParameterGroupName: tuned")
	for e.ask(db, kind.Restart, "one"); e.cloud.RDS.Availability("db").Failovers == 0; {
		e.step()
	}
	e.edit(group, parameters("shared_preload_libraries=pg_cron"))
	e.step()
	e.ask(db, kind.Restart, "two")
	e.settle()
	e.later(time.Hour)
	if notices := db.GetStatus().Trimtab.Notices; len(notices) > 0 || e.cloud.RDS.Availability("db").MostDown != 1 {
		t.Errorf("got %q", notices)
	}
}

func TestRestartThroughAnAddedReaderEndsOnTheDeclaredWriter(t *testing.T) {
	e := newEstate(t)
	db, _ := e.database("")
	e.add("DBClusterAutoscaler", "readers", "dbClusterIdentifier: db, minReaders: 1, maxReaders: 4")
	e.settle()
	e.ask(db, kind.Restart, "one")
	e.settle()
	if e.writes("writer"); e.cloud.RDS.Availability("db").Failovers != 2 {
		t.Errorf("got %+v", e.cloud.RDS.Availability("db"))
	}
}

func TestReplicaSaysThatItStillIsOneUntilItIsPromoted(t *testing.T) {
	e := newEstate(t)
	_, _, replica, _ := e.replicated()
	e.edit(replica, "replicationSourceIdentifier: null")
	e.settle()
	e.notices(replica, "still replicates", "trimtab promote dbcluster replica")
	e.ask(replica, kind.Promote, "one")
	e.settle()
	e.wrote(writes{"PromoteReadReplicaDBCluster": 1})
	e.quiet()
}

func TestStandAloneInstanceTakesEachRequest(t *testing.T) {
	e := newEstate(t)
	db := e.standAlone(", multiAZ: true, backupRetentionPeriod: 1")
	replica := e.declare("DBInstance", "replica", replicaOfDB)
	e.settle()
	e.takeWrites()
	e.edit(replica, "sourceDBInstanceID: null")
	e.ask(replica, kind.Promote, "one")
	for _, verb := range []kind.Verb{kind.TakeSnapshot, kind.Restart, kind.FailOver} {
		e.ask(db, verb, "one")
	}
	e.settle()
	e.wrote(writes{"PromoteReadReplica": 1, "CreateDBSnapshot": 1, "RebootDBInstance": 2})
	if !e.recordsHold("trimtab.dbsnapshot.db-one", e.cloud.RDS.InstanceSnapshotPassword("db-one")) {
		t.Error("the snapshot's password is not kept")
	}
	e.quiet()
}

func TestMajorUpgradeTakesASnapshotFirst(t *testing.T) {
	e := newEstate(t)
	db, _ := e.database("applyImmediately: true")
	e.edit(db, `engineVersion: "16.4", allowMajorVersionUpgrade: true`)
	if steps := e.preview(db).Steps; len(steps) != 2 || !strings.Contains(steps[0], "db-before-16-") {
		t.Errorf("the plan has the steps %q", steps)
	}
	allow := e.cloud.Inject(sim.Fault{Operation: "CreateDBClusterSnapshot", Code: "SnapshotQuotaExceeded"})
	e.rest()
	e.runs("db", *e.cloud.RDS.Instances()[0].EngineVersion)
	if allow(); e.takeWrites()["ModifyDBCluster"] > 0 {
		t.Fatal("it upgraded with no snapshot")
	}
	e.edit(db, "")
	e.settle()
	e.runs("db", "16.4")
	e.wrote(writes{"CreateDBClusterSnapshot": 1, "ModifyDBCluster": 1})
	if version := *e.cloud.RDS.Snapshots()[0].EngineVersion; !strings.HasPrefix(version, "15.") {
		t.Errorf("the snapshot is of version %s", version)
	}
}

func TestVanishedDatabaseNamesItsLatestSnapshot(t *testing.T) {
	e := newEstate(t)
	db := e.declare("DBCluster", "db", clusterFields)
	for _, label := range []string{"older", "newer"} {
		e.settle()
		e.ask(db, kind.TakeSnapshot, label)
	}
	e.settle()
	e.must(e.cloud.RDS.RemoveCluster("db"))
	e.later(time.Hour)
	e.rest()
	const line = `restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: "db-newer"}}`
	e.expect(db, common.OutlookStuck, line)
	e.edit(db, line)
	e.settle()
	e.opens("db")
}
