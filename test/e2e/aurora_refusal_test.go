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
	windows := func(backup, maintenance string) string {
		return cluster(`preferredBackupWindow: "` + backup + `", preferredMaintenanceWindow: "` + maintenance + `"`)
	}
	for manifest, message := range map[string]string{
		cluster("manageMasterUserPassword: true, autogeneratePassword: true"):                                        "keep one source of the password",
		cluster("masterUserSecretKMSKeyID: key"):                                                                     "needs manageMasterUserPassword",
		cluster(`preferredBackupWindow: "02:00-02:29"`):                                                              "at least 30 minutes",
		cluster(`preferredBackupWindow: "24:00-01:00"`):                                                              "hh:mm-hh:mm",
		cluster(`preferredBackupWindow: "23:45-00:15"`):                                                              "",
		cluster(`preferredMaintenanceWindow: "sun:23:50-mon:00:10"`):                                                 "at least 30 minutes",
		cluster(`preferredMaintenanceWindow: "05:00-06:00"`):                                                         "ddd:hh:mm",
		cluster(`preferredMaintenanceWindow: "Sun:23:50-Mon:0:20"`):                                                  "",
		windows("02:00-03:00", "sun:03:00-sun:04:00"):                                                                "",
		windows("7:00-8:00", "Sat:8:00-Sat:11:00"):                                                                   "",
		windows("23:00-23:30", "sun:23:30-mon:00:30"):                                                                "",
		windows("02:00-03:00", "sun:02:59-sun:04:00"):                                                                "overlaps",
		windows("23:45-00:15", "wed:00:00-wed:01:00"):                                                                "overlaps",
		windows("00:00-01:00", "sun:23:30-mon:00:30"):                                                                "overlaps",
		windows("12:00-13:00", "mon:14:00-wed:01:00"):                                                                "overlaps",
		windows("05:00-06:00", "sun:05:00-sun:06:00"):                                                                "overlaps",
		windows("noon", "sun:03:00-sun:04:00"):                                                                       "hh:mm-hh:mm",
		cluster("allocatedStorage: 100"):                                                                             "for Multi-AZ clusters",
		cluster("allocatedStorage: 1, publiclyAccessible: false"):                                                    "",
		cluster(`replicationSourceIdentifier: ""`):                                                                   "replicationSourceIdentifier",
		cluster("finalDBSnapshotIdentifier: last--one"):                                                              "single hyphens",
		cluster("masterUsername: 1st"):                                                                               "letter first",
		cluster("backupRetentionPeriod: 36"):                                                                         "35",
		cluster("optionGroupName: mine"):                                                                             "optionGroupName is not supported",
		cluster("serverlessV2ScalingConfiguration: {minCapacity: 0.7, maxCapacity: 2}"):                              "half capacity units",
		cluster("serverlessV2ScalingConfiguration: {minCapacity: 4, maxCapacity: 2}"):                                "must not exceed",
		cluster("serverlessV2ScalingConfiguration: {minCapacity: 1, secondsUntilAutoPause: 300}"):                    "needs minCapacity: 0",
		cluster("restoreFrom: {source: S3, snapshot: {snapshotIdentifier: s}}"):                                      "that source names",
		pointInTime("sourceDBClusterIdentifier: a"):                                                                  "either restoreTime",
		pointInTime("useLatestRestorableTime: true"):                                                                 "one of sourceDBClusterIdentifier",
		pointInTime(`sourceDBClusterIdentifier: a, restoreTime: "2026-01-31T12:00:00Z"`):                             "",
		rdsObject("DBInstance", "alone", "engine: aurora-mysql, dbInstanceClass: db.t3.medium"):                      "name that in dbClusterIdentifier",
		rdsObject("DBInstance", "alone", "engine: mysql, dbInstanceClass: db.t3.micro, dbClusterIdentifier: orders"): "makes a stand-alone instance",
		rdsObject("DBInstance", "member", memberOfOrders+", maxAllocatedStorage: 100"):                               "maxAllocatedStorage is for stand-alone",
		rdsObject("DBInstance", "member", memberOfOrders+", autogeneratePassword: true"):                             "set it on the DBCluster",
		rdsObject("DBParameterGroup", "tuned", "description: x"):                                                     "give dbParameterGroupFamily",
		rdsObject("DBClusterParameterGroup", "tuned", "description: x"):                                              "give dbParameterGroupFamily",
	} {
		if err := e.TryApply(manifest); (err == nil) != (message == "") || (err != nil && !strings.Contains(err.Error(), message)) {
			t.Errorf("got %v, want %q, for\n%s", err, message, manifest)
		}
	}
}

// A CRD's rule cannot see the annotation that may give the id.
func TestAuroraRefusesIllegalNamesBeforeAnyCall(t *testing.T) {
	e := newEnv(t, withAurora)
	for _, ref := range e.Apply(rdsObject("DBCluster", "dotted.name", postgresFields) + rdsObject("DBInstance", "two--hyphens", memberOfOrders) +
		rdsObject("DBParameterGroup", "postgres-16.4", postgres16Group) + rdsObject("DBClusterParameterGroup", "16th", postgres16Group) +
		rdsObject("DBSubnetGroup", "1st", "description: x, subnetIds: [subnet-a, subnet-b]")) {
		e.Says(ref, common.OutlookStuck, "cannot name a DB", "external-name")
	}
	if calls := e.Cloud.Log(); len(calls) > 0 {
		t.Errorf("called %s", calls[0].Operation)
	}
}

// These specs may describe a cluster that exists, so it takes a read to refuse them.
func TestAuroraRefusesWhatCannotMakeAClusterBeforeAnyWrite(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Apply(masterSecret("with/slash"))
	e.Says(e.Apply(rdsObject("DBCluster", "bad-password", ownPasswordFields))[0], common.OutlookStuck, "masterUserPasswordSecretRef: RDS takes a password")
	if n := e.Cloud.Calls("DescribeDBClusters"); n > 0 {
		t.Errorf("an illegal password cost %d reads", n)
	}
	for name, c := range map[string]struct{ fields, message string }{
		"no-password": {"engine: aurora-mysql, masterUsername: app", "needs a password"},
		"no-user":     {"engine: aurora-mysql, autogeneratePassword: true", "needs masterUsername"},
		"unencrypted": {postgresFields + ", kmsKeyID: alias/db, storageEncrypted: false", "needs storageEncrypted"},
		"unmonitored": {postgresFields + ", monitoringInterval: 15", "needs monitoringRoleARN"},
		"secondary":   {"engine: aurora-mysql, globalClusterIdentifier: world, manageMasterUserPassword: true", "remove manageMasterUserPassword"},
	} {
		e.Says(e.Apply(rdsObject("DBCluster", name, c.fields))[0], common.OutlookStuck, c.message)
	}
	if writes := e.CloudWrites(); len(writes) > 0 {
		t.Errorf("wrote %v", writes)
	}
}
