package e2e

import (
	"fmt"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/rds"
)

const (
	rdsRole         = "arn:aws:iam::111111111111:role/"
	postgresFields  = "engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, skipFinalSnapshot: true"
	memberOfOrders  = "engine: aurora-postgresql, dbClusterIdentifier: orders, dbInstanceClass: db.r6g.large"
	ordersCluster   = "DBCluster/orders"
	rdsTagsBefore   = "tags: [{key: team, value: shop}, {key: old, value: x}]"
	rdsTagsAfter    = "tags: [{key: team, value: billing}, {key: new}]"
	postgres16Group = "description: settings, dbParameterGroupFamily: aurora-postgresql16"
)

// rdsObject is a manifest with one line of YAML for its spec.forProvider. A
// cluster publishes to the Secret of its name.
func rdsObject(kind, name, fields string) string {
	apiVersion, publish := "rds.aws.crossplane.io/v1alpha1", ""
	switch kind {
	case "DBSubnetGroup":
		apiVersion = "database.aws.crossplane.io/v1beta1"
	case "RDSInstance":
		apiVersion = "database.aws.crossplane.io/v1beta1"
		fallthrough
	case "DBCluster":
		publish = ", writeConnectionSecretToRef: {namespace: default, name: " + name + "}"
	}
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: %s}\nspec: {forProvider: {region: us-east-1, %s}%s}\n", apiVersion, kind, name, fields, publish)
}

// rdsAPI is a third party's client.
func (e *env) rdsAPI() *rds.Client {
	return rds.NewFromConfig(aws.Config{Region: "us-east-1", BaseEndpoint: &e.URL, Credentials: credentials.NewStaticCredentialsProvider("outsider", "secret", "")})
}

func auroraFixtures() []fixture {
	return append(append(clusterFixtures(), standAloneFixtures()...), memberFixture(), subnetGroupFixture(), snapshotFixture(), globalFixture(), autoscalerFixture(),
		parameterGroupFixture("DBClusterParameterGroup", func(e *env) int { return e.Cloud.RDS.ClusterParameterGroups() }),
		parameterGroupFixture("DBParameterGroup", func(e *env) int { return e.Cloud.RDS.ParameterGroups() }))
}

func clusterFixtures() []fixture {
	fixtures := []fixture{{
		Needs: rdsObject("DBClusterParameterGroup", "tuned", postgres16Group),
		Manifest: rdsObject("DBCluster", "orders", postgresFields+`, applyImmediately: true, `+rdsTagsBefore+`,
  port: 5432, vpcSecurityGroupIDs: [sg-1], networkType: IPV4, enableHTTPEndpoint: false, domain: none, domainIAMRoleName: ad,
  backupRetentionPeriod: 7, preferredBackupWindow: "02:00-03:00", preferredMaintenanceWindow: "sun:05:00-sun:06:00",
  copyTagsToSnapshot: false, storageType: aurora, autoMinorVersionUpgrade: true, enableIAMDatabaseAuthentication: false,
  dbClusterParameterGroupName: default.aurora-postgresql16, engineLifecycleSupport: open-source-rds-extended-support,
  enableCloudwatchLogsExports: [instance], monitoringInterval: 0, enablePerformanceInsights: false, databaseInsightsMode: standard,
  enableLocalWriteForwarding: false, serverlessV2ScalingConfiguration: {minCapacity: 0.5, maxCapacity: 2}, deletionProtection: false,
  associatedRoles: [{roleARN: "`+rdsRole+`s3", featureName: s3Import}]`),
		Edits: []edit{
			{To: `port: 5433, vpcSecurityGroupIDs: [sg-3, sg-2], networkType: DUAL, enableHTTPEndpoint: true, domain: d-1, domainIAMRoleName: kerberos, ` +
				`backupRetentionPeriod: 14, preferredBackupWindow: "3:00-4:00", preferredMaintenanceWindow: "Sat:05:00-Sat:06:00", ` +
				`copyTagsToSnapshot: true, storageType: aurora-iopt1, autoMinorVersionUpgrade: false, enableIAMDatabaseAuthentication: true, ` +
				`deletionProtection: true, dbClusterParameterGroupName: tuned, engineLifecycleSupport: open-source-rds-extended-support-disabled, ` + rdsTagsAfter},
			{To: `enableCloudwatchLogsExports: [postgresql], monitoringInterval: 15, monitoringRoleARN: "` + rdsRole + `monitor", ` +
				`enablePerformanceInsights: true, performanceInsightsKMSKeyID: insights, performanceInsightsRetentionPeriod: 465, ` +
				`databaseInsightsMode: advanced, enableLocalWriteForwarding: true, deletionProtection: false, ` +
				`serverlessV2ScalingConfiguration: {minCapacity: 0, maxCapacity: 8, secondsUntilAutoPause: 600}, ` +
				`associatedRoles: [{roleARN: "` + rdsRole + `s3", featureName: s3Export}]`},
		},
		Fixed: "engine: aurora-mysql",
	}, {
		Variant: "ServerlessV1",
		Manifest: rdsObject("DBCluster", "orders", `engine: aurora-mysql, engineMode: serverless, masterUsername: app, autogeneratePassword: true,
  skipFinalSnapshot: true, applyImmediately: true, storageEncrypted: true,
  backtrackWindow: 3600, enableHTTPEndpoint: false, scalingConfiguration: {minCapacity: 1, maxCapacity: 2}`),
		Edits: []edit{
			{To: "scalingConfiguration: {maxCapacity: 8, autoPause: true}, backtrackWindow: 0, enableHTTPEndpoint: true"},
			{To: "engineMode: provisioned", OneWay: true},
		},
		Fixed: "storageEncrypted: false",
	}, {
		Variant: "Secondary",
		Needs:   globalWithPrimary(),
		Manifest: rdsObject("DBCluster", "orders", "engine: aurora-postgresql, skipFinalSnapshot: true, applyImmediately: true, "+
			"globalClusterIdentifier: world, enableGlobalWriteForwarding: false"),
		Edits: []edit{{To: "enableGlobalWriteForwarding: true"}},
		Fixed: "engine: aurora-mysql",
	}, {
		Variant: "MultiAZ",
		Manifest: rdsObject("DBCluster", "orders", `engine: postgres, engineVersion: "16.2", masterUsername: app, autogeneratePassword: true,
  skipFinalSnapshot: true, applyImmediately: true, dbClusterInstanceClass: db.m6gd.large, storageType: io2, allocatedStorage: 100, iops: 1000`),
		Edits: []edit{
			{To: "dbClusterInstanceClass: db.m6gd.xlarge, iops: 3000"},
			{To: `engineVersion: "16.3", allocatedStorage: 200`, OneWay: true},
			{To: "autogeneratePassword: null, manageMasterUserPassword: true, masterUserSecretKMSKeyID: secrets"},
		},
		Fixed: "region: eu-west-1",
	}}
	for i := range fixtures {
		f := &fixtures[i]
		f.Kind, f.CreateCall, f.Count = "DBCluster", "CreateDBCluster", func(e *env) int { return len(e.Cloud.RDS.Clusters()) }
	}
	return fixtures
}

func memberFixture() fixture {
	return fixture{
		Kind: "DBInstance", CreateCall: "CreateDBInstance", Count: func(e *env) int { return len(e.Cloud.RDS.Instances()) },
		Needs: rdsObject("DBCluster", "orders", postgresFields) + rdsObject("DBParameterGroup", "tuned", postgres16Group),
		Manifest: rdsObject("DBInstance", "orders-a", memberOfOrders+`, applyImmediately: true, availabilityZone: us-east-1a, `+rdsTagsBefore+`,
  promotionTier: 1, publiclyAccessible: false, autoMinorVersionUpgrade: true, caCertificateIdentifier: rds-ca-rsa2048-g1,
  dbParameterGroupName: default.aurora-postgresql16, preferredMaintenanceWindow: "sun:05:00-sun:06:00",
  monitoringInterval: 0, enablePerformanceInsights: false`),
		Edits: []edit{
			{To: `dbInstanceClass: db.r6g.xlarge, promotionTier: 0, publiclyAccessible: true, autoMinorVersionUpgrade: false, ` +
				`caCertificateIdentifier: rds-ca-ecc384-g1, dbParameterGroupName: tuned, preferredMaintenanceWindow: "Sat:5:00-Sat:6:00", ` +
				`monitoringInterval: 15, monitoringRoleARN: "` + rdsRole + `monitor", enablePerformanceInsights: true, ` +
				`performanceInsightsKMSKeyID: insights, performanceInsightsRetentionPeriod: 31, ` + rdsTagsAfter},
		},
		Fixed: "availabilityZone: us-east-1b",
	}
}

// globalWithPrimary is the global database world, with a cluster in another region.
func globalWithPrimary() string {
	return rdsObject("GlobalCluster", "world", "engine: aurora-postgresql") +
		strings.Replace(rdsObject("DBCluster", "far", postgresFields+", globalClusterIdentifierRef: {name: world}"), "us-east-1", "eu-west-1", 1)
}

func snapshotFixture() fixture {
	return fixture{
		Kind: "DBClusterSnapshot", CreateCall: "CreateDBClusterSnapshot", Count: func(e *env) int { return len(e.Cloud.RDS.Snapshots()) },
		Needs:    rdsObject("DBCluster", "orders", postgresFields+", storageEncrypted: false"),
		Manifest: rdsObject("DBClusterSnapshot", "monday", `dbClusterIdentifier: orders, deleteSnapshot: true, sharedAccounts: ["222222222222"], `+rdsTagsBefore),
		Edits:    []edit{{To: `sharedAccounts: ["333333333333"], ` + rdsTagsAfter}},
		Fixed:    "dbClusterIdentifier: other",
	}
}

func globalFixture() fixture {
	return fixture{
		Kind: "GlobalCluster", CreateCall: "CreateGlobalCluster", Count: func(e *env) int { return len(e.Cloud.RDS.Globals()) },
		Manifest: rdsObject("GlobalCluster", "world", `engine: aurora-postgresql, engineVersion: "15.6", deletionProtection: false, `+rdsTagsBefore),
		Edits: []edit{
			{To: "deletionProtection: true, " + rdsTagsAfter},
			{To: `deletionProtection: false, engineVersion: "16.4", allowMajorVersionUpgrade: true`, OneWay: true},
		},
		Fixed: "engine: aurora-mysql",
	}
}

func autoscalerFixture() fixture {
	return fixture{
		Kind: "DBClusterAutoscaler", CreateCall: "RegisterScalableTarget", UpdatesByCreate: true, Count: func(e *env) int { return e.Cloud.Scaling.Targets() },
		Needs:    rdsObject("DBCluster", "orders", postgresFields) + rdsObject("DBInstance", "orders-a", memberOfOrders),
		Manifest: rdsObject("DBClusterAutoscaler", "readers", "dbClusterIdentifier: orders, minReaders: 0, maxReaders: 2, targets: [{metric: CPUUtilization, value: 60}], "+rdsTagsBefore),
		Edits:    []edit{{To: "minReaders: 1, maxReaders: 4, suspended: true, targets: [{metric: DatabaseConnections, value: 500}], " + rdsTagsAfter}},
		Fixed:    "region: eu-west-1",
	}
}

func subnetGroupFixture() fixture {
	return fixture{
		Kind: "DBSubnetGroup", CreateCall: "CreateDBSubnetGroup",
		Manifest: rdsObject("DBSubnetGroup", "private", "description: old, subnetIds: [subnet-b, subnet-a], "+rdsTagsBefore),
		Edits:    []edit{{To: "description: new"}, {To: "subnetIds: [subnet-c, subnet-a], " + rdsTagsAfter}},
		Fixed:    "region: eu-west-1",
		Count:    func(e *env) int { return e.Cloud.RDS.SubnetGroups() },
	}
}

func parameterGroupFixture(kind string, count func(*env) int) fixture {
	return fixture{
		Kind: kind, CreateCall: "Create" + kind, Count: count,
		Manifest: rdsObject(kind, "tuned", postgres16Group+", "+rdsTagsBefore+`, parameters: [
  {parameterName: rds.force_ssl, parameterValue: "1", applyMethod: immediate},
  {parameterName: shared_preload_libraries, parameterValue: pg_cron, applyMethod: pending-reboot}]`),
		// The new value is the engine's default, which RDS does not count as the user's.
		Edits: []edit{{To: `parameters: [{parameterName: rds.force_ssl, parameterValue: "0", applyMethod: immediate}], ` + rdsTagsAfter}},
		Fixed: "dbParameterGroupFamily: aurora-postgresql17",
	}
}
