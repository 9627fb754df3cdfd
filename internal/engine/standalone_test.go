package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

const (
	plainCopy    = "engine: postgres, dbInstanceClass: db.m6g.large"
	plainFields  = plainCopy + `, masterUsername: app, allocatedStorage: 20, engineVersion: "15.4"`
	ownPassword  = ", autogeneratePassword: true"
	immediately  = ", applyImmediately: true"
	replicaOfDB  = plainCopy + ", sourceDBInstanceID: db"
	failedToMove = "Database instance is in a state that cannot be upgraded: the instance has a logical replication slot."
)

// declare adds an instance that publishes to the Secret of its name.
func (e *estate) declare(kindName, name, fields string) *tenant {
	e.Helper()
	o := e.add(kindName, name, fields)
	e.must(yaml.Unmarshal([]byte("spec: {writeConnectionSecretToRef: {namespace: system, name: "+name+"}}"), o.Managed))
	return o
}

// standAlone settles the DBInstance db, which has a generated password.
func (e *estate) standAlone(fields string) *tenant {
	e.Helper()
	db := e.declare("DBInstance", "db", plainFields+ownPassword+fields)
	e.settle()
	e.takeWrites()
	return db
}

func (e *estate) instance(id string) types.DBInstance {
	e.Helper()
	db, exists := e.cloud.RDS.Instance(id)
	if !exists {
		e.Fatalf("there is no instance %s", id)
	}
	return db
}

func (e *estate) detail(name, key string) string {
	e.Helper()
	var secret corev1.Secret
	e.must(e.env.Reader.Get(e.Context(), client.ObjectKey{Namespace: "system", Name: name}, &secret))
	return string(secret.Data[key])
}

// signsIn returns the published password, which has to be the instance's.
func (e *estate) signsIn(id string) string {
	e.Helper()
	published := e.detail(id, "password")
	if published == "" || published != e.cloud.RDS.InstancePassword(id) {
		e.Fatalf("the published password of %s is not the one that RDS has", id)
	}
	return published
}

// recordsHold reports whether a record whose name starts with lead holds a password.
func (e *estate) recordsHold(lead, password string) bool {
	var secrets corev1.SecretList
	e.must(e.env.Reader.List(e.Context(), &secrets))
	for _, s := range secrets.Items {
		for _, value := range s.Data {
			if strings.HasPrefix(s.Name, lead) && strings.Contains(string(value), password) {
				return true
			}
		}
	}
	return false
}

func (e *estate) quiet() {
	e.Helper()
	for range 3 {
		e.later(time.Hour)
	}
	e.settle()
	e.wrote(writes{})
}

func TestStandAloneInstanceIsPrivateAndEncryptedAndLeavesItsDataAndPassword(t *testing.T) {
	for kindName, fields := range map[string]string{"DBInstance": plainFields + ownPassword, "RDSInstance": plainFields} {
		t.Run(kindName, func(t *testing.T) {
			e := newEstate(t)
			db := e.declare(kindName, "db", fields)
			e.settle()
			e.wrote(writes{"CreateDBInstance": 1})
			made, first := e.instance("db"), e.signsIn("db")
			if *made.PubliclyAccessible || !*made.StorageEncrypted || e.detail("db", "endpoint") != *made.Endpoint.Address ||
				e.detail("db", "port") != "5432" || e.detail("db", "username") != "app" {
				t.Fatalf("made %+v", made)
			}
			e.quiet()

			meta.AddAnnotations(db, map[string]string{common.AnnotationPasswordRevision: "2"})
			e.edit(db, "")
			e.settle()
			e.wrote(writes{"ModifyDBInstance": 1})
			second := e.signsIn("db")
			if second == first {
				t.Fatal("the password was not rotated")
			}

			e.delete(db)
			e.settle()
			snapshots := e.cloud.RDS.InstanceSnapshots()
			if len(snapshots) != 1 || len(e.cloud.RDS.Instances()) != 0 || !e.recordsHold("trimtab.dbsnapshot."+*snapshots[0].DBSnapshotIdentifier, second) {
				t.Fatalf("want one snapshot with its password on record, and no instance: %v", snapshots)
			}
		})
	}
}

func TestVanishedStandAloneInstanceIsNotReplacedAndAMemberIs(t *testing.T) {
	e := newEstate(t)
	_, writer := e.database("")
	alone, older := e.declare("DBInstance", "alone", plainFields+ownPassword), e.declare("RDSInstance", "older", plainFields)
	e.settle()
	e.takeWrites()
	for _, id := range []string{"writer", "alone", "older"} {
		e.must(e.cloud.RDS.RemoveInstance(id))
	}
	e.later(time.Hour)
	e.rest()
	e.expect(writer, common.OutlookSettled)
	e.expect(alone, common.OutlookStuck, "it existed", common.AnnotationRecreate)
	e.expect(older, common.OutlookStuck, "it existed", common.AnnotationRecreate)
	e.wrote(writes{"CreateDBInstance": 1})

	meta.AddAnnotations(alone, map[string]string{common.AnnotationRecreate: alone.GetStatus().Trimtab.ResourceID})
	e.edit(alone, "")
	e.rest()
	e.signsIn("alone")
}

func TestStorageGrowsByItselfAndNeverShrinks(t *testing.T) {
	e := newEstate(t)
	// The speed is that of a small gp3, as provider-aws left it in specs.
	db := e.standAlone(immediately + ", maxAllocatedStorage: 1000, storageType: gp3, iops: 3000, storageThroughput: 125")
	e.must(e.cloud.RDS.GrowStorage("db", 500))
	e.quiet()
	e.edit(db, "allocatedStorage: 100")
	e.quiet()

	e.edit(db, "allocatedStorage: 510")
	e.settle()
	e.wrote(writes{"ModifyDBInstance": 1})
	e.quiet()
	e.edit(db, "maxAllocatedStorage: 0, iops: 15000")
	e.settle()
	e.wrote(writes{"ModifyDBInstance": 1})
	e.quiet()
	if got := e.instance("db"); *got.AllocatedStorage != 550 || got.MaxAllocatedStorage != nil || *got.Iops != 15000 {
		t.Errorf("got %d GiB with %d IOPS that grow to %d, want 550 with 15000 that do not grow", *got.AllocatedStorage, *got.Iops, aws.ToInt32(got.MaxAllocatedStorage))
	}
	e.edit(db, "iops: 5000")
	e.rest()
	e.expect(db, common.OutlookStuck, "at least 12000")
}

func TestStorageWaitsForItsOptimizationAndTheRestDoesNot(t *testing.T) {
	e := newEstate(t)
	db := e.standAlone(immediately)
	e.must(e.cloud.RDS.SetInstanceStatus("db", "storage-optimization"))
	e.edit(db, "allocatedStorage: 50, deletionProtection: true")
	for e.cloud.Calls("ModifyDBInstance") == 0 {
		e.step()
	}
	e.must(e.cloud.RDS.SetInstanceStatus("db", "storage-optimization"))
	e.later(time.Hour)
	e.later(time.Hour)
	e.expect(db, common.OutlookProgressing, "optimizing")
	if got := e.instance("db"); !*got.DeletionProtection || *got.AllocatedStorage != 20 {
		t.Fatalf("got %+v", got)
	}
	e.must(e.cloud.RDS.SetInstanceStatus("db", "available"))
	e.later(time.Hour)
	e.settle()
	e.wrote(writes{"ModifyDBInstance": 2})
}

func TestQueuedChangesOfAnInstanceAreSentOnceAndCanBeWithdrawn(t *testing.T) {
	e := newEstate(t)
	db := e.standAlone(", availabilityZone: us-east-1a")
	e.edit(db, `multiAZ: true, engineVersion: "15.6", storageType: gp2, optionGroupName: audit`)
	e.settle()
	e.wrote(writes{"ModifyDBInstance": 1})
	e.quiet()
	if notices := strings.Join(db.GetStatus().Trimtab.Notices, "\n"); !strings.Contains(notices, "engineVersion (an outage)") || *e.instance("db").MultiAZ {
		t.Fatalf("the changes are not queued: %s", notices)
	}
	e.edit(db, `engineVersion: "15.4"`)
	e.settle()
	e.wrote(writes{"ModifyDBInstance": 1})

	e.cloud.RDS.RunMaintenance()
	// A failover moves it.
	e.must(e.cloud.RDS.EditInstance("db", func(db *types.DBInstance) { db.AvailabilityZone = new("us-east-1b") }))
	e.quiet()
	if got := e.instance("db"); !*got.MultiAZ || *got.EngineVersion != "15.4" || *got.StorageType != "gp2" {
		t.Errorf("got %+v", got)
	}
}

func TestInstanceUpgradesOnlyForwardAndToAnotherMajorOnlyIfAllowed(t *testing.T) {
	e := newEstate(t)
	e.add("DBParameterGroup", "old", "description: settings, dbParameterGroupFamily: postgres15")
	e.add("DBParameterGroup", "next", "description: settings, dbParameterGroupFamily: postgres16")
	e.settle()
	db := e.standAlone(immediately + ", dbParameterGroupName: old")
	e.must(e.cloud.RDS.EditInstance("db", func(db *types.DBInstance) { db.EngineVersion = new("15.7") }))
	e.quiet()
	for fields, refusal := range map[string]string{`engineVersion: "14"`: "cannot go back", `engineVersion: "16"`: "allowMajorVersionUpgrade"} {
		e.edit(db, fields)
		e.rest()
		e.expect(db, common.OutlookStuck, refusal)
	}

	e.must(e.cloud.RDS.FailInstanceUpgrades("db", failedToMove))
	e.edit(db, `engineVersion: "15.9"`)
	e.rest()
	e.later(time.Hour)
	e.expect(db, common.OutlookStuck, failedToMove)
	e.wrote(writes{"ModifyDBInstance": 1})

	e.must(e.cloud.RDS.FailInstanceUpgrades("db", ""))
	e.edit(db, `engineVersion: "16", allowMajorVersionUpgrade: true, dbParameterGroupName: next`)
	e.settle()
	e.wrote(writes{"CreateDBSnapshot": 1, "ModifyDBInstance": 1})
	if got := e.instance("db"); *got.EngineVersion != "16.4" || *got.DBParameterGroups[0].DBParameterGroupName != "next" {
		t.Errorf("got %+v", got)
	}
}

func TestReplicaIsMadeAgainAndGoesBeforeItsSource(t *testing.T) {
	e := newEstate(t)
	db := e.standAlone("")
	replica := e.declare("RDSInstance", "reader", replicaOfDB+", backupRetentionPeriod: 2, applyModificationsImmediately: true")
	e.settle()
	e.wrote(writes{"CreateDBInstanceReadReplica": 1, "ModifyDBInstance": 1})
	if got := e.instance("reader"); *got.PubliclyAccessible || !*got.StorageEncrypted || e.detail("reader", "password") != "" {
		t.Fatalf("made %+v", got)
	}
	e.must(e.cloud.RDS.RemoveInstance("reader"))
	e.later(time.Hour)
	e.settle()
	e.wrote(writes{"CreateDBInstanceReadReplica": 1, "ModifyDBInstance": 1})

	e.delete(db)
	e.rest()
	e.expect(db, common.OutlookWaiting, "replicas", "reader")
	e.delete(replica)
	e.settle()
	e.wrote(writes{"DeleteDBInstance": 2})
	if snapshots := e.cloud.RDS.InstanceSnapshots(); len(snapshots) != 1 || *snapshots[0].DBInstanceIdentifier != "db" {
		t.Errorf("want the source's snapshot alone: %v", snapshots)
	}
}

func TestPromotedReplicaGetsAFinalSnapshot(t *testing.T) {
	e := newEstate(t)
	db := e.standAlone("")
	replica := e.declare("DBInstance", "reader", replicaOfDB)
	e.settle()
	e.must(e.cloud.RDS.RemoveInstance("db"))
	e.later(time.Hour)
	e.expect(replica, common.OutlookStuck, "sourceDBInstanceID")
	e.delete(db, replica)
	e.settle()
	if snapshots := e.cloud.RDS.InstanceSnapshots(); len(snapshots) != 1 || *snapshots[0].DBInstanceIdentifier != "reader" {
		t.Errorf("want a snapshot of what was the replica: %v", snapshots)
	}
}

func TestRestoredInstanceGetsItsOwnPasswordVersionAndSize(t *testing.T) {
	e := newEstate(t)
	db := e.standAlone(", finalDBSnapshotIdentifier: last, maxAllocatedStorage: 100")
	e.must(e.cloud.RDS.GrowStorage("db", 50))
	const wanted = plainCopy + ownPassword + immediately + `, allocatedStorage: 20, engineVersion: "15.6", restoreFrom: `
	e.declare("DBInstance", "recent", wanted+"{source: PointInTime, pointInTime: {sourceDBInstanceIdentifier: db, useLatestRestorableTime: true}}")
	e.settle()
	e.wrote(writes{"RestoreDBInstanceToPointInTime": 1, "ModifyDBInstance": 1})
	e.delete(db)
	e.settle()
	e.declare("DBInstance", "copy", wanted+"{source: Snapshot, snapshot: {snapshotIdentifier: last}}")
	e.settle()
	e.wrote(writes{"DeleteDBInstance": 1, "RestoreDBInstanceFromDBSnapshot": 1, "ModifyDBInstance": 1})
	for _, id := range []string{"recent", "copy"} {
		if got := e.instance(id); e.signsIn(id) == e.cloud.RDS.InstanceSnapshotPassword("last") || *got.EngineVersion != "15.6" || *got.AllocatedStorage != 50 {
			t.Errorf("restored %+v", got)
		}
	}
	other := e.declare("DBInstance", "other", wanted+"{source: Snapshot, snapshot: {snapshotIdentifier: last}}, masterUsername: root")
	e.rest()
	e.expect(other, common.OutlookStuck, `has the user "app"`)
	e.wrote(writes{})
}

func TestInstancePasswordGoesToRDSAndComesBack(t *testing.T) {
	e := newEstate(t)
	db := e.declare("RDSInstance", "db", plainFields)
	e.settle()
	e.edit(db, "manageMasterUserPassword: true")
	e.settle()
	if e.detail("db", "password") != "" || e.detail("db", "masterUserSecretARN") == "" {
		t.Fatal("want the secret's ARN in place of a password")
	}
	e.takeWrites()
	// An RDSInstance generates a password unasked, which is no reason to take it from RDS.
	e.edit(db, "manageMasterUserPassword: null")
	e.quiet()

	e.must(e.env.Reader.(client.Client).Create(e.Context(), &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "system", Name: "mine"}, Data: map[string][]byte{"password": []byte("swordfish")}}))
	e.edit(db, "masterPasswordSecretRef: {namespace: system, name: mine, key: password}")
	e.settle()
	if e.signsIn("db") != "swordfish" {
		t.Error("RDS does not have the supplied password")
	}
}

func TestProtectedInstanceAndOneWhoseSnapshotNameIsTakenAreNotDeleted(t *testing.T) {
	e := newEstate(t)
	e.delete(e.standAlone(", finalDBSnapshotIdentifier: last"))
	e.settle()
	taken := e.declare("RDSInstance", "taken", plainFields+", finalDBSnapshotIdentifier: last")
	protected := e.declare("RDSInstance", "protected", plainFields+", deletionProtection: true")
	e.settle()
	e.delete(taken, protected)
	e.rest()
	e.expect(taken, common.OutlookStuck, `"last" exists already`)
	e.expect(protected, common.OutlookStuck, "deletion protection")
	if left := e.cloud.RDS.Instances(); len(left) != 2 || !e.recordsHold("trimtab.dbsnapshot.last", e.cloud.RDS.InstanceSnapshotPassword("last")) {
		t.Errorf("%d instances are left, or the first snapshot's password is lost", len(left))
	}
}
