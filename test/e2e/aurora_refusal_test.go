package e2e

import (
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

func TestAuroraSchemaRefusesIllegalSpecs(t *testing.T) {
	e := newEnv(t)
	cluster := func(fields string) string { return rdsObject("DBCluster", "orders", "engine: aurora-mysql, "+fields) }
	pointInTime := func(fields string) string {
		return cluster("restoreFrom: {source: PointInTime, pointInTime: {" + fields + "}}")
	}
	for manifest, message := range map[string]string{
		cluster("manageMasterUserPassword: true, autogeneratePassword: true"):                     "keep one source of the password",
		cluster("masterUserSecretKMSKeyID: key"):                                                  "needs manageMasterUserPassword",
		cluster(`preferredBackupWindow: "02:00-02:29"`):                                           "at least 30 minutes",
		cluster(`preferredBackupWindow: "24:00-01:00"`):                                           "hh:mm-hh:mm",
		cluster(`preferredBackupWindow: "23:45-00:15"`):                                           "",
		cluster(`preferredMaintenanceWindow: "sun:23:50-mon:00:10"`):                              "at least 30 minutes",
		cluster(`preferredMaintenanceWindow: "05:00-06:00"`):                                      "ddd:hh:mm",
		cluster(`preferredMaintenanceWindow: "Sun:23:50-Mon:0:20"`):                               "",
		cluster("finalDBSnapshotIdentifier: last--one"):                                           "single hyphens",
		cluster("masterUsername: 1st"):                                                            "letter first",
		cluster("backupRetentionPeriod: 36"):                                                      "35",
		cluster("optionGroupName: mine"):                                                          "optionGroupName is not supported",
		cluster("serverlessV2ScalingConfiguration: {minCapacity: 0.7, maxCapacity: 2}"):           "half capacity units",
		cluster("serverlessV2ScalingConfiguration: {minCapacity: 4, maxCapacity: 2}"):             "must not exceed",
		cluster("serverlessV2ScalingConfiguration: {minCapacity: 1, secondsUntilAutoPause: 300}"): "needs minCapacity: 0",
		cluster("restoreFrom: {source: S3, snapshot: {snapshotIdentifier: s}}"):                   "that source names",
		pointInTime("sourceDBClusterIdentifier: a"):                                               "either restoreTime",
		pointInTime("useLatestRestorableTime: true"):                                              "one of sourceDBClusterIdentifier",
		pointInTime(`sourceDBClusterIdentifier: a, restoreTime: "2026-01-31T12:00:00Z"`):          "",
		rdsObject("DBInstance", "alone", "engine: postgres, dbInstanceClass: db.t3.micro"):        "stand-alone DBInstance is not supported",
		rdsObject("DBInstance", "member", memberOfOrders+", maxAllocatedStorage: 100"):            "maxAllocatedStorage is for stand-alone",
		rdsObject("DBInstance", "member", memberOfOrders+", autogeneratePassword: true"):          "set it on the DBCluster",
		rdsObject("DBParameterGroup", "tuned", "description: x"):                                  "give dbParameterGroupFamily",
		rdsObject("DBClusterParameterGroup", "tuned", "description: x"):                           "give dbParameterGroupFamily",
	} {
		if err := e.TryApply(manifest); (err == nil) != (message == "") || (err != nil && !strings.Contains(err.Error(), message)) {
			t.Errorf("got %v, want %q, for\n%s", err, message, manifest)
		}
	}
}

func TestAuroraRefusesTheRestBeforeAnyWrite(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Apply(masterSecret("with/slash"))
	for name, c := range map[string]struct{ fields, message string }{
		"dotted.name":  {postgresFields, "cannot name a DB cluster"},
		"bad-password": {ownPasswordFields, "masterUserPasswordSecretRef: RDS takes a password"},
		"no-password":  {"engine: aurora-mysql, masterUsername: app", "needs a password"},
		"overlap":      {postgresFields + `, preferredBackupWindow: "05:00-06:00", preferredMaintenanceWindow: "sun:05:30-sun:06:30"`, "overlaps"},
		"sized":        {postgresFields + ", allocatedStorage: 100", "allocatedStorage is for Multi-AZ"},
	} {
		e.Says(e.Apply(rdsObject("DBCluster", name, c.fields))[0], common.OutlookStuck, c.message)
	}
	if writes := e.CloudWrites(); len(writes) > 0 {
		t.Errorf("wrote %v", writes)
	}
}
