package e2e

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

func (e *env) checkOrders(of xpv2.ConditionType, want corev1.ConditionStatus) {
	e.t.Helper()
	if c := e.Get(ordersCluster).GetCondition(of); c.Status != want {
		e.t.Fatalf("%s has %s=%s (%s), want %s", ordersCluster, of, c.Status, c.Message, want)
	}
}

func TestAuroraDeferredChangeIsSentOnce(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields))...)
	e.Edit(ordersCluster, "enableIAMDatabaseAuthentication: true")
	e.Says(ordersCluster, common.OutlookSettled, "maintenance window", "enableIAMDatabaseAuthentication")
	e.Quiet(20, ordersCluster)
	e.checkSent("ModifyDBCluster", "EnableIAMDatabaseAuthentication")
	if pending, _, _ := unstructured.NestedBool(e.Object(ordersCluster).Object, "status", "atProvider", "pendingModifiedValues", "iamDatabaseAuthenticationEnabled"); !pending {
		t.Errorf("the pending value is not in the status:\n%s", e.dump([]string{ordersCluster}))
	}

	e.Cloud.RDS.RunMaintenance()
	e.Eventually("the notice to go", func() bool { return e.Get(ordersCluster).GetStatus().Trimtab.Notices == nil }, ordersCluster)
	e.checkSent("ModifyDBCluster", "EnableIAMDatabaseAuthentication")
}

func TestAuroraSpellingIsNotDrift(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields+`, preferredMaintenanceWindow: "Sun:05:00-Sun:06:00", storageType: aurora,
  vpcSecurityGroupIDs: [sg-2, sg-1, sg-3], storageEncrypted: true, kmsKeyID: 1234abcd-12ab-34cd-56ef-1234567890ab, availabilityZones: [us-east-1b]`))...)
	e.Quiet(50, ordersCluster)
	if writes := e.CloudWrites(); !slices.Equal(writes, []string{"CreateDBCluster"}) {
		t.Errorf("wrote %v, want the create alone", writes)
	}
}

func TestAuroraMemberIsResizedAloneAndMadeAgain(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBInstance"))
	// As provider-aws leaves a member: with its cluster's values, and RDS's placeholders, copied in.
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields+", databaseName: shop") + rdsObject("DBInstance", "orders-a", memberOfOrders+`,
  port: 5432, masterUsername: app, dbName: shop, engineVersion: "16.4", dbSubnetGroupName: default, allocatedStorage: 1, storageType: aurora,
  backupRetentionPeriod: 1, storageEncrypted: true, multiAZ: false, storageThroughput: 0, backupTarget: region, networkType: IPV4,
  licenseModel: postgresql-license, deletionProtection: false, dedicatedLogVolume: false, autogeneratePassword: false, skipFinalSnapshot: true`))...)

	e.Edit(ordersMember, "dbInstanceClass: db.r6g.xlarge")
	e.Says(ordersMember, common.OutlookSettled, "maintenance window", "dbInstanceClass (an outage)")
	e.checkSent("ModifyDBInstance", "DBInstanceClass")

	must(t, e.Cloud.RDS.RemoveInstance("orders-a"))
	e.Refresh(ordersMember)
	if again, exists := e.Cloud.RDS.Instance("orders-a"); !exists || *again.DBInstanceClass != "db.r6g.xlarge" {
		t.Fatal("the member was not made again in its new class")
	}

	e.Edit(ordersMember, "port: 5433")
	e.Says(ordersMember, common.OutlookStuck, "port is 5432, not 5433", "parent")
	e.checkSent("ModifyDBInstance", "DBInstanceClass")
}

func TestAuroraEditWaitsForABusyOrStoppedCluster(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields))...)

	must(t, e.Cloud.RDS.SetClusterStatus("orders", "modifying"))
	e.Edit(ordersCluster, "copyTagsToSnapshot: false")
	e.Says(ordersCluster, common.OutlookProgressing, "modifying", "copyTagsToSnapshot")
	e.checkOrders(xpv2.TypeReady, corev1.ConditionUnknown)
	e.checkOrders(xpv2.TypeSynced, corev1.ConditionUnknown)

	must(t, e.Cloud.RDS.SetClusterStatus("orders", "stopped"))
	e.Says(ordersCluster, common.OutlookStuck, "stopped", "left alone")
	e.checkOrders(xpv2.TypeReady, corev1.ConditionFalse)
	e.checkSent("ModifyDBCluster")

	must(t, e.Cloud.RDS.SetClusterStatus("orders", "available"))
	e.Refresh(ordersCluster)
	e.checkSent("ModifyDBCluster", "CopyTagsToSnapshot")
}

// RDS reads as available for a while after a modify, and refuses the next one all the same.
func TestAuroraChangesSurviveALaggingStatus(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Settled(e.Apply(masterSecret("password-A") + rdsObject("DBCluster", "orders", ownPasswordFields))...)
	e.Cloud.RDS.SetStatusLag(300 * time.Millisecond)
	e.Edit(ordersCluster, "copyTagsToSnapshot: false")
	e.Eventually("the first modify", func() bool { return e.Cloud.Calls("ModifyDBCluster") > 0 }, ordersCluster)
	e.Apply(masterSecret("password-B"))
	e.awaitPublished("password-B", "password-A")

	e.Delete(ordersCluster)
	e.Gone(ordersCluster)
}

func TestAuroraFixedFieldsAreRefusedWithBothValues(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	manifest := rdsObject("DBCluster", "orders", postgresFields+", storageEncrypted: false")
	e.Settled(e.Apply(manifest)...)
	for fields, message := range map[string]string{
		"engine: aurora-mysql":   `engine cannot change from "aurora-postgresql" to "aurora-mysql"`,
		"storageEncrypted: true": "storageEncrypted cannot change from false to true",
		"region: eu-west-1":      `region cannot change from "us-east-1" to "eu-west-1"`,
	} {
		e.Edit(ordersCluster, fields)
		e.Says(ordersCluster, common.OutlookStuck, message)
		e.Settled(e.Apply(manifest)...)
	}
	if writes := e.CloudWrites(); !slices.Equal(writes, []string{"CreateDBCluster"}) {
		t.Errorf("wrote %v, want the create alone", writes)
	}
}

func TestAuroraChangeThatIsNeverMadeIsReported(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields+", applyImmediately: true"))...)
	e.Cloud.RDS.IgnoreOnModify("EnableIAMDatabaseAuthentication")
	e.Edit(ordersCluster, "enableIAMDatabaseAuthentication: true")
	e.Says(ordersCluster, common.OutlookStuck, "did not make it", "enableIAMDatabaseAuthentication")
	e.checkOrders(xpv2.TypeSynced, corev1.ConditionFalse)
	e.checkSent("ModifyDBCluster", "ApplyImmediately EnableIAMDatabaseAuthentication")
}

func TestAuroraKeepsOthersTagsAndRoles(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields+`, tags: [{key: ours}], associatedRoles: [{roleARN: "`+rdsRole+`ours"}]`))...)
	must(t, e.Cloud.RDS.EditCluster("orders", func(db *types.DBCluster) {
		db.TagList = append(slices.Clone(db.TagList), types.Tag{Key: new("theirs"), Value: new("")})
		db.AssociatedRoles = append(slices.Clone(db.AssociatedRoles), types.DBClusterRole{RoleArn: new(rdsRole + "theirs")})
	}))
	e.Edit(ordersCluster, "tags: null, associatedRoles: null")
	e.Settled(ordersCluster)
	db := e.dbCluster("orders")
	tags := slices.DeleteFunc(slices.Clone(db.TagList), func(tag types.Tag) bool { return strings.HasPrefix(*tag.Key, "trimtab.io/") })
	if len(tags) != 1 || *tags[0].Key != "theirs" || len(db.AssociatedRoles) != 1 || *db.AssociatedRoles[0].RoleArn != rdsRole+"theirs" {
		t.Errorf("left %d tags and %d roles, want only theirs", len(tags), len(db.AssociatedRoles))
	}
}
