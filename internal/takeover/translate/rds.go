package translate

import (
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

var (
	rdsCluster = shortKind{"rds.aws", "Cluster"}
	dbCluster  = shortKind{"rds.aws", "DBCluster"}
	dbInstance = shortKind{"rds.aws", "DBInstance"}
)

func rdsKinds() map[shortKind]*mapping {
	group := []string{"family", "description"}
	return map[shortKind]*mapping{
		rdsCluster: {
			to: dbCluster, id: byName, needs: []string{"engine"}, parameters: cluster, password: "masterPasswordSecretRef",
			keys: "master_username becomes username, attribute.master_password becomes password, and reader_endpoint becomes readerEndpoint",
		},
		{"rds.aws", "ClusterInstance"}: {to: dbInstance, id: byName, needs: []string{"engine", "instanceClass", "clusterIdentifier"}, parameters: clusterInstance},
		{"rds.aws", "Instance"}: {
			to: dbInstance, id: instanceID, needs: []string{"engine", "instanceClass", "identifier"}, parameters: instance, password: "passwordSecretRef",
			keys: "endpoint loses its :PORT, address and host become endpoint, and attribute.password becomes password",
		},
		{"rds.aws", "SubnetGroup"}:           {to: shortKind{"database.aws", "DBSubnetGroup"}, id: byName, needs: []string{"description"}, parameters: subnetGroup},
		{"rds.aws", "ClusterParameterGroup"}: {to: shortKind{"rds.aws", "DBClusterParameterGroup"}, id: byName, needs: group, parameters: parameterGroup},
		{"rds.aws", "ParameterGroup"}:        {to: shortKind{"rds.aws", "DBParameterGroup"}, id: byName, needs: group, parameters: parameterGroup},
		{"rds.aws", "GlobalCluster"}:         {to: shortKind{"rds.aws", "GlobalCluster"}, id: byName, parameters: globalCluster},
		{"rds.aws", "ClusterSnapshot"}: {
			to: shortKind{"rds.aws", "DBClusterSnapshot"}, id: snapshotID,
			needs: []string{"dbClusterIdentifier", "dbClusterSnapshotIdentifier"}, parameters: clusterSnapshot,
		},
		{"rds.aws", "ClusterRoleAssociation"}: {
			to: dbCluster, host: &host{kind: rdsCluster, field: "dbClusterIdentifier", list: "associatedRoles"},
			parameters: func(f fields) {
				f.ref("roleArn", "roleARN")
				if f.text("featureName") != "" {
					f.keep("featureName")
				}
			},
		},
	}
}

// anyDatabase moves what clusters, members and stand-alone instances have in common.
func anyDatabase(f fields) {
	f.keep("region", "engine", "engineVersion", "applyImmediately", "autoMinorVersionUpgrade", "copyTagsToSnapshot",
		"monitoringInterval", "performanceInsightsRetentionPeriod")
	f.ref("dbSubnetGroupName", "dbSubnetGroupName")
	f.refAs("monitoringRoleArn", "monitoringRoleARN", "monitoringRoleArn", "monitoringRoleArn")
	f.rename("performanceInsightsEnabled", "enablePerformanceInsights")
	f.value("performanceInsightsKmsKeyId", "performanceInsightsKMSKeyID", kmsKey)
}

// withStorage moves what clusters and stand-alone instances have in common.
func withStorage(f fields, passwordField string) {
	f.keep("allocatedStorage", "allowMajorVersionUpgrade", "backupRetentionPeriod", "deleteAutomatedBackups", "deletionProtection", "domain",
		"iops", "manageMasterUserPassword", "networkType", "port", "skipFinalSnapshot", "storageEncrypted", "storageType")
	f.rename("domainIamRoleName", "domainIAMRoleName")
	f.rename("enabledCloudwatchLogsExports", "enableCloudwatchLogsExports")
	f.rename("finalSnapshotIdentifier", "finalDBSnapshotIdentifier")
	f.rename("iamDatabaseAuthenticationEnabled", "enableIAMDatabaseAuthentication")
	f.ref("kmsKeyId", "kmsKeyID")
	f.value("masterUserSecretKmsKeyId", "masterUserSecretKMSKeyID", kmsKey)
	f.refAs("vpcSecurityGroupIds", "vpcSecurityGroupIDs", "vpcSecurityGroupId", "vpcSecurityGroupID")
	password(f, passwordField)

	if f.has("snapshotIdentifier") {
		put(f.to, "restoreFrom.source", newText("Snapshot"))
		f.rename("snapshotIdentifier", "restoreFrom.snapshot.snapshotIdentifier")
	}
}

func password(f fields, field string) {
	secret := member(f.from, field+"SecretRef")
	f.rename(field+"SecretRef", "masterUserPasswordSecretRef")
	f.refuse(field+"WoSecretRef", "Trimtab sends a password whenever its Secret changes: name the Secret in %sSecretRef, if it holds today's password", field)
	f.refuse(field+"WoVersion", "goes with %sWoSecretRef: remove it", field)
	if f.fresh {
		f.rename("autoGeneratePassword", "autogeneratePassword")
		return
	}
	// The password was generated long ago, and another must not take its place.
	if generated := take(f.from, "autoGeneratePassword"); isTrue(generated) && secret != nil {
		f.note(generated, f.path+".autoGeneratePassword", "left out, since the password is in the Secret %s. If upjet made that Secret, "+
			"it goes with the old object: delete that with --cascade=orphan", text(member(secret, "name")))
	}
}

func restore(f fields, name, source, ours string, move func(fields)) {
	if !isZero(member(f.from, name)) {
		if other := member(f.to, "restoreFrom", "source"); other != nil {
			f.refuse(name, "a database is restored from one source, and this one also names a %s: remove one", other.Value)
			return
		}
		put(f.to, "restoreFrom.source", newText(source))
		f.block(name, "restoreFrom."+ours, move)
	}
}

func cluster(f fields) {
	anyDatabase(f)
	f.keep("engineMode", "masterUsername", "databaseName", "availabilityZones", "backtrackWindow", "databaseInsightsMode", "dbClusterInstanceClass",
		"enableGlobalWriteForwarding", "enableLocalWriteForwarding", "engineLifecycleSupport", "globalClusterIdentifier",
		"preferredBackupWindow", "preferredMaintenanceWindow", "replicationSourceIdentifier", "sourceRegion")
	withStorage(f, "masterPassword")
	f.ref("dbClusterParameterGroupName", "dbClusterParameterGroupName")
	f.ref("dbInstanceParameterGroupName", "dbInstanceParameterGroupName")
	f.rename("enableHttpEndpoint", "enableHTTPEndpoint")
	f.drop("clusterMembers") // Each member names its cluster.
	clusterRoles(f)
	f.usual("clusterScalabilityType", "standard")
	f.block("scalingConfiguration", "scalingConfiguration", func(f fields) {
		f.keep("autoPause", "minCapacity", "maxCapacity", "secondsBeforeTimeout", "secondsUntilAutoPause", "timeoutAction")
	})
	f.block("serverlessv2ScalingConfiguration", "serverlessV2ScalingConfiguration", func(f fields) {
		f.keep("minCapacity", "maxCapacity", "secondsUntilAutoPause")
	})
	restore(f, "restoreToPointInTime", "PointInTime", "pointInTime", func(f fields) {
		f.value("sourceClusterIdentifier", "sourceDBClusterIdentifier", rdsCluster)
		f.rename("sourceClusterResourceId", "sourceDBClusterResourceId")
		f.rename("restoreToTime", "restoreTime")
		f.keep("restoreType", "useLatestRestorableTime")
	})
	restore(f, "s3Import", "S3", "s3", func(f fields) {
		f.value("bucketName", "bucketName", shortKind{})
		f.rename("bucketPrefix", "prefix")
		f.rename("ingestionRole", "ingestionRoleARN")
		f.keep("sourceEngine", "sourceEngineVersion")
	})
	f.tags()
}

// clusterRoles drops the roles that the cluster has already, which late initialisation copies into the spec.
func clusterRoles(f fields) {
	const advice = "Trimtab needs each role's feature: remove this, and give each role a ClusterRoleAssociation"
	lacking := func(role *yaml.Node) bool {
		return !slices.ContainsFunc(items(member(f.status, "iamRoles")), func(has *yaml.Node) bool { return has.Value == role.Value })
	}
	if roles := member(f.from, "iamRoles"); len(items(roles)) > 0 && !slices.ContainsFunc(items(roles), lacking) {
		f.note(roles, f.path+".iamRoles", "left out: the cluster keeps these roles, and Trimtab manages those that have a ClusterRoleAssociation")
		f.drop("iamRoles", "iamRoleRefs", "iamRoleSelector")
	}
	for _, name := range []string{"iamRoles", "iamRoleRefs", "iamRoleSelector"} {
		f.refuse(name, advice)
	}
}

func anyInstance(f fields) {
	anyDatabase(f)
	f.rename("instanceClass", "dbInstanceClass")
	f.keep("availabilityZone", "publiclyAccessible")
	f.rename("caCertIdentifier", "caCertificateIdentifier")
}

func clusterInstance(f fields) {
	anyInstance(f)
	f.ref("clusterIdentifier", "dbClusterIdentifier")
	f.ref("dbParameterGroupName", "dbParameterGroupName")
	f.keep("promotionTier", "preferredBackupWindow", "preferredMaintenanceWindow")
	f.tags()
}

// resourceID is what upjet has as an instance's external name, from v1beta2 on.
var resourceID = regexp.MustCompile(`^db-[A-Z0-9]{20,}$`)

func instanceID(o *object) string {
	annotated := o.annotated
	if resourceID.MatchString(annotated) {
		annotated = ""
	}
	// The status outranks a spec whose rename has not been made.
	return o.requireID("identifier", "", o.observed("identifier"), text(member(o.parameters, "identifier")), annotated)
}

func instance(f fields) {
	anyInstance(f)
	f.rename("username", "masterUsername")
	f.rename("name", "dbName") // v1beta1
	f.keep("dbName", "backupTarget", "characterSetName", "dedicatedLogVolume", "licenseModel", "maxAllocatedStorage", "optionGroupName", "storageThroughput")
	withStorage(f, "password")
	f.rename("backupWindow", "preferredBackupWindow")
	f.rename("maintenanceWindow", "preferredMaintenanceWindow")
	f.rename("customerOwnedIpEnabled", "enableCustomerOwnedIP")
	f.rename("multiAz", "multiAZ")
	f.ref("parameterGroupName", "dbParameterGroupName")
	f.ref("replicateSourceDb", "sourceDBInstanceID")
	f.usual("databaseInsightsMode", "standard")
	f.usual("engineLifecycleSupport", "open-source-rds-extended-support")
	if f.drop("identifier"); f.id == "" {
		f.refuse("identifierPrefix", "Trimtab makes up no names: give identifier instead")
	}
	f.drop("identifierPrefix")
	restore(f, "restoreToPointInTime", "PointInTime", "pointInTime", func(f fields) {
		f.rename("sourceDbInstanceIdentifier", "sourceDBInstanceIdentifier")
		f.keep("sourceDbiResourceId", "restoreTime", "useLatestRestorableTime")
	})
	f.tags()
}

// description moves a field that Trimtab needs, and that Terraform has a default for.
func description(f fields) {
	f.keep("description")
	f.fallBack("description", newText("Managed by Terraform"))
}

func subnetGroup(f fields) {
	f.keep("region")
	description(f)
	f.refAs("subnetIds", "subnetIds", "subnetId", "subnetId")
	f.tags()
}

func parameterGroup(f fields) {
	f.keep("region")
	f.rename("family", "dbParameterGroupFamily")
	description(f)
	f.each("parameter", "parameters", func(f fields) {
		f.rename("name", "parameterName")
		f.rename("value", "parameterValue")
		f.keep("applyMethod")
		f.fallBack("applyMethod", newText("immediate"))
	})
	if isTrue(take(f.from, "skipDestroy")) {
		f.orphan()
	}
	f.tags()
}

func globalCluster(f fields) {
	f.keep("region", "engine", "engineVersion", "databaseName", "deletionProtection", "storageEncrypted")
	f.ref("sourceDbClusterIdentifier", "sourceDBClusterIdentifier")
	f.usual("engineLifecycleSupport", "open-source-rds-extended-support")
	f.refuse("forceDestroy", "Trimtab deletes a global database only once its clusters have left it: remove the field")
	f.tags()
}

func snapshotID(o *object) string {
	return o.requireID("identifier", "", o.annotated, text(member(o.parameters, "dbClusterSnapshotIdentifier")))
}

func clusterSnapshot(f fields) {
	f.keep("region", "sharedAccounts")
	f.ref("dbClusterIdentifier", "dbClusterIdentifier")
	if f.drop("dbClusterSnapshotIdentifier"); f.may("Delete") {
		f.note(nil, "", "the snapshot now outlives its object: set deleteSnapshot: true to have it deleted as before")
	}
	f.tags()
}
