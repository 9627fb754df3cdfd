package e2e

import "strings"

// standAloneFixtures edit the same settings under each kind's names.
func standAloneFixtures() []fixture {
	const (
		first = `engine: postgres, engineVersion: "16.2", dbInstanceClass: db.m6g.large, masterUsername: app, skipFinalSnapshot: true, applyImmediately: true,
  allocatedStorage: 400, maxAllocatedStorage: 1000, storageType: io2, iops: 12000, multiAZ: false, port: 5432,
  vpcSecurityGroupIDs: [sg-1], domain: none, domainIAMRoleName: ad, backupRetentionPeriod: 7, preferredBackupWindow: "02:00-03:00",
  copyTagsToSnapshot: false, enableIAMDatabaseAuthentication: false, enableCloudwatchLogsExports: [upgrade], deletionProtection: false,
  optionGroupName: first, publiclyAccessible: false, autoMinorVersionUpgrade: true, caCertificateIdentifier: rds-ca-rsa2048-g1,
  dbParameterGroupName: default.postgres16, preferredMaintenanceWindow: "sun:05:00-sun:06:00", monitoringInterval: 0, enablePerformanceInsights: false, ` + rdsTagsBefore
		settings = `dbInstanceClass: db.m6g.xlarge, maxAllocatedStorage: 2000, iops: 15000, multiAZ: true, port: 5433,
  vpcSecurityGroupIDs: [sg-3, sg-2], domain: d-1, domainIAMRoleName: kerberos, backupRetentionPeriod: 14, preferredBackupWindow: "3:00-4:00",
  copyTagsToSnapshot: true, enableIAMDatabaseAuthentication: true, enableCloudwatchLogsExports: [postgresql], deletionProtection: true,
  optionGroupName: second, publiclyAccessible: true, autoMinorVersionUpgrade: false, caCertificateIdentifier: rds-ca-ecc384-g1,
  dbParameterGroupName: tuned, preferredMaintenanceWindow: "Sat:5:00-Sat:6:00", monitoringInterval: 15, monitoringRoleARN: "` + rdsRole + `monitor",
  enablePerformanceInsights: true, performanceInsightsKMSKeyID: insights, performanceInsightsRetentionPeriod: 31, ` + rdsTagsAfter
		growth = `engineVersion: "16.3", allocatedStorage: 500, storageType: gp3, storageThroughput: 600, deletionProtection: false, ` +
			`manageMasterUserPassword: true, masterUserSecretKMSKeyID: secrets`
	)
	older := strings.NewReplacer("applyImmediately", "applyModificationsImmediately", "skipFinalSnapshot", "skipFinalSnapshotBeforeDeletion",
		"GroupIDs", "GroupIds", "KeyID", "KeyId", "RoleARN", "RoleArn").Replace
	fixtures := []fixture{{
		Kind:     "DBInstance",
		Manifest: rdsObject("DBInstance", "orders", first+", autogeneratePassword: true, networkType: IPV4, dedicatedLogVolume: false"),
		Edits:    []edit{{To: settings + ", networkType: DUAL, dedicatedLogVolume: true"}, {To: growth + ", autogeneratePassword: null, dedicatedLogVolume: false", OneWay: true}},
	}, {
		Kind:     "RDSInstance",
		Manifest: rdsObject("RDSInstance", "orders", older(first)),
		Edits:    []edit{{To: older(settings)}, {To: older(growth), OneWay: true}},
	}}
	for i := range fixtures {
		f := &fixtures[i]
		f.Needs, f.Fixed = rdsObject("DBParameterGroup", "tuned", "description: settings, dbParameterGroupFamily: postgres16"), "masterUsername: root"
		f.Variant, f.CreateCall, f.Count = "StandAlone", "CreateDBInstance", func(e *env) int { return len(e.Cloud.RDS.Instances()) }
	}
	return fixtures
}
