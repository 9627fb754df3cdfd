package rds

import (
	"cmp"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

const passwordPath = "masterUserPassword"

var clusterNoun = aws.Noun{Name: "DB cluster", NotFound: []string{clusterNotFound}}

var clusterSchema = schema.For[clusterSpec]()

var errNoMonitoringRole = kind.Invalid.Errorf("monitoringInterval needs monitoringRoleARN, or a reference to its Role")

type (
	clusterSpec   = v1alpha1.DBClusterParameters
	clusterStatus = v1alpha1.DBClusterObservation
	cluster       = kind.Remote[clusterSpec, clusterStatus]
)

// Cluster defines DBCluster.
func Cluster() kind.Definition[clusterSpec, clusterStatus] {
	return kind.Definition[clusterSpec, clusterStatus]{
		UngroupedMark:  true,
		Validate:       validateCluster,
		Warnings:       clusterWarnings,
		Imply:          implyOwnPassword,
		Respell:        respellCluster,
		Defaults:       clusterDefaults,
		Steps:          clusterSteps,
		Withdrawn:      clusterWithdrawn,
		Ties:           clusterTies,
		TakesTies:      true,
		Database:       clusterDatabase,
		Facts:          clusterFacts,
		CheckOrder:     checkDatabaseOrder,
		MemberOf:       func(want clusterSpec) string { return value(want.GlobalClusterIdentifier) },
		CheckCreate:    func(want clusterSpec) error { return cmp.Or(checkSnapshotLength(want), checkClusterCreate(want)) },
		CheckUpdate:    checkClusterUpdate,
		CheckDelete:    checkClusterDelete,
		Protects:       func(want clusterSpec) bool { return value(want.DeletionProtection) },
		Deferred:       func(want clusterSpec) bool { return !value(want.ApplyImmediately) },
		Password:       clusterPassword,
		FinalSnapshot:  finalSnapshot,
		Seed:           clusterSeed,
		Awaits:         clusterAwaits,
		RetainsBackups: func(want clusterSpec) bool { return switchedOff(want.DeleteAutomatedBackups) },
		CheckMark: func(want clusterSpec, have cluster, m kind.Mark) error {
			return aws.CheckRoom(m, have.Have.Tags, want.Tags)
		},
		Permissions: clusterPermissions(),
	}
}

func validateCluster(id string, want clusterSpec) error {
	// Our CRD refuses these too, but an object may have been stored under provider-aws's CRD.
	if isAurora(want.Engine) {
		var field string
		switch {
		case value(want.AllocatedStorage) > 1:
			field = "allocatedStorage"
		case want.DBClusterInstanceClass != nil:
			field = "dbClusterInstanceClass"
		case value(want.IOPS) != 0:
			field = "iops"
		case value(want.PubliclyAccessible):
			field = "publiclyAccessible"
		}
		if field != "" {
			return kind.Invalid.Errorf("%s is for Multi-AZ clusters: Aurora's storage grows by itself, and each DBInstance sets its own class and access", field)
		}
	}
	if name := value(want.FinalDBSnapshotIdentifier); name != "" && !value(want.SkipFinalSnapshot) && !identifier.MatchString(name) {
		return kind.Invalid.Errorf("finalDBSnapshotIdentifier: %q cannot name a snapshot: use letters, digits and single hyphens, with a letter first and no hyphen last", name)
	}
	return cmp.Or(checkIdentifier(clusterNoun, id, maxIdentifier), checkClusterIDs(want), checkRoles(want.AssociatedRoles))
}

// checkRoles refuses one role under two ARNs, and two roles for one feature.
func checkRoles(roles []v1alpha1.AssociatedRole) error {
	features := map[string]bool{}
	for _, role := range roles {
		feature := strings.ToLower(value(role.FeatureName))
		if feature != "" && features[feature] {
			return kind.Invalid.Errorf("associatedRoles holds the feature %q twice, and RDS takes one role for each: keep one", *role.FeatureName)
		}
		features[feature] = true
	}
	return aws.CheckDistinct("associatedRoles", roles, func(r v1alpha1.AssociatedRole) string { return r.RoleARN }, aws.SameEntity)
}

// checkSnapshotLength refuses a name with which the cluster might be made and never deleted.
func checkSnapshotLength(want clusterSpec) error {
	if name := value(want.FinalDBSnapshotIdentifier); len(name) > maxIdentifier && !value(want.SkipFinalSnapshot) {
		return kind.Invalid.Errorf("finalDBSnapshotIdentifier has %d characters, and a snapshot's name takes %d: shorten it, or remove it for a unique name", len(name), maxIdentifier)
	}
	return nil
}

// checkClusterIDs refuses what can name no other resource.
func checkClusterIDs(want clusterSpec) error {
	from := value(want.RestoreFrom)
	var roles []string
	for _, role := range want.AssociatedRoles {
		roles = append(roles, role.RoleARN)
	}
	return cmp.Or(
		checkKey("kmsKeyID", want.KMSKeyID),
		checkKey("masterUserSecretKMSKeyID", want.MasterUserSecretKMSKeyID),
		checkKey("performanceInsightsKMSKeyID", want.PerformanceInsightsKMSKeyID),
		aws.CheckExpanded("engineVersion", value(want.EngineVersion)),
		aws.CheckExpanded("dbSubnetGroupName", value(want.DBSubnetGroupName)),
		aws.CheckExpanded("dbClusterParameterGroupName", value(want.DBClusterParameterGroupName)),
		aws.CheckExpanded("dbInstanceParameterGroupName", value(want.DBInstanceParameterGroupName)),
		aws.CheckExpanded("vpcSecurityGroupIDs", want.VPCSecurityGroupIDs...),
		aws.CheckExpanded("availabilityZones", want.AvailabilityZones...),
		aws.CheckExpanded("monitoringRoleARN", value(want.MonitoringRoleARN)),
		aws.CheckExpanded("associatedRoles", roles...),
		aws.CheckExpanded("domain", value(want.Domain)),
		aws.CheckExpanded("domainIAMRoleName", value(want.DomainIAMRoleName)),
		aws.CheckExpanded("globalClusterIdentifier", value(want.GlobalClusterIdentifier)),
		aws.CheckExpanded("replicationSourceIdentifier", value(want.ReplicationSourceIdentifier)),
		aws.CheckExpanded("restoreFrom", value(from.Snapshot).SnapshotIdentifier, value(from.S3).BucketName, value(from.S3).IngestionRoleARN,
			value(value(from.PointInTime).SourceDBClusterIdentifier), value(value(from.PointInTime).SourceDBClusterResourceID)),
	)
}

func clusterWarnings(want clusterSpec) []string {
	var warnings []string
	if value(want.SkipFinalSnapshot) && value(want.FinalDBSnapshotIdentifier) != "" {
		warnings = append(warnings, "skipFinalSnapshot wins over finalDBSnapshotIdentifier: deleting this cluster leaves no snapshot")
	}
	if err := checkSnapshotLength(want); err != nil {
		warnings = append(warnings, err.Error())
	}
	if isReplica(want) && want.MasterUserPasswordSecretRef != nil {
		warnings = append(warnings, "a replica or secondary cluster has its source's password, so masterUserPasswordSecretRef is not used")
	}
	if (want.SourceRegion != nil || want.PreSignedURL != nil) && !joinsAnother(want) {
		warnings = append(warnings, "sourceRegion and preSignedURL have an effect only on a replica or secondary cluster")
	}
	if emptySecurityGroups(want) && len(want.VPCSecurityGroupIDRefs) == 0 && want.VPCSecurityGroupIDSelector == nil {
		warnings = append(warnings, "a cluster cannot be without a security group: an empty vpcSecurityGroupIDs leaves them as they are")
	}
	return warnings
}

func emptySecurityGroups(want clusterSpec) bool {
	return want.VPCSecurityGroupIDs != nil && len(want.VPCSecurityGroupIDs) == 0
}

// isReplica reports whether the cluster copies another one, its users included.
func isReplica(want clusterSpec) bool {
	return want.ReplicationSourceIdentifier != nil || (namesGlobal(want) && want.MasterUsername == nil)
}

func namesGlobal(want clusterSpec) bool {
	return want.GlobalClusterIdentifier != nil || want.GlobalClusterIdentifierRef != nil || want.GlobalClusterIdentifierSelector != nil
}

// joinsAnother reports whether the cluster is a replica or part of a global
// database, which then decides its version and encryption.
func joinsAnother(want clusterSpec) bool {
	return want.ReplicationSourceIdentifier != nil || namesGlobal(want)
}

// restoresUsers reports whether the cluster starts with the users of what it is restored from.
func restoresUsers(want clusterSpec) bool {
	return want.RestoreFrom != nil && want.RestoreFrom.Source != v1alpha1.SourceS3
}

func clusterSeed(want clusterSpec) kind.Seed {
	switch {
	case isReplica(want):
		return kind.Replica
	case want.RestoreFrom != nil:
		return kind.Backup
	default:
		return kind.Empty
	}
}

func clusterPassword(want clusterSpec) kind.PasswordSource {
	source := passwordSource(want.Engine, want.MasterUserPasswordSecretRef, want.AutogeneratePassword, want.ManageMasterUserPassword, restoresUsers(want))
	source.Inherits = joinsAnother(want) || value(want.RestoreFrom).Snapshot != nil
	if isReplica(want) {
		// provider-aws demanded a Secret here. Its password must not replace the working one once this cluster takes writes.
		source.Secret, source.AfterCreate = nil, true
	}
	return source
}

// implyOwnPassword sets manageMasterUserPassword to false where the spec supplies the
// password, so that handing the password to RDS from outside shows as drift.
func implyOwnPassword(want clusterSpec) clusterSpec {
	if want.ManageMasterUserPassword == nil && clusterPassword(want).Managed() {
		want.ManageMasterUserPassword = new(false)
	}
	return want
}

func respellCluster(want, have clusterSpec) clusterSpec {
	agree(&have.EngineVersion, want.EngineVersion, sameVersion(have.Engine))
	agree(&have.PreferredBackupWindow, want.PreferredBackupWindow, sameWindow)
	agree(&have.PreferredMaintenanceWindow, want.PreferredMaintenanceWindow, sameWindow)
	agree(&have.KMSKeyID, want.KMSKeyID, sameKey)
	agree(&have.MasterUserSecretKMSKeyID, want.MasterUserSecretKMSKeyID, sameKey)
	agree(&have.PerformanceInsightsKMSKeyID, want.PerformanceInsightsKMSKeyID, sameKey)
	if have.GlobalClusterIdentifier != nil {
		have.ReplicationSourceIdentifier = want.ReplicationSourceIdentifier // A switchover changes it, and is no drift.
	}
	if switchedOff(want.EnablePerformanceInsights) {
		have.PerformanceInsightsKMSKeyID, have.PerformanceInsightsRetentionPeriod = want.PerformanceInsightsKMSKeyID, want.PerformanceInsightsRetentionPeriod
	}
	if switchedOff(want.MonitoringInterval) {
		have.MonitoringRoleARN = want.MonitoringRoleARN
	}
	if have.Domain == nil && value(want.Domain) == noDomain {
		have.Domain, have.DomainIAMRoleName = want.Domain, want.DomainIAMRoleName
	}
	assume(&have.EngineMode, want.EngineMode, "provisioned")
	assume(&have.AutoMinorVersionUpgrade, want.AutoMinorVersionUpgrade, true)
	assume(&have.EngineLifecycleSupport, want.EngineLifecycleSupport, "open-source-rds-extended-support")
	if want.DatabaseInsightsMode == "standard" {
		have.DatabaseInsightsMode = cmp.Or(have.DatabaseInsightsMode, want.DatabaseInsightsMode)
	}
	// RDS reports the port only with the endpoint.
	have.Port = cmp.Or(have.Port, want.Port)
	if emptySecurityGroups(want) {
		have.VPCSecurityGroupIDs = want.VPCSecurityGroupIDs
	}
	if isAurora(have.Engine) {
		// validateCluster lets through only the placeholders that Aurora reports.
		have.AllocatedStorage, have.IOPS, have.PubliclyAccessible = want.AllocatedStorage, want.IOPS, want.PubliclyAccessible
	}
	return have
}

// clusterDefaults makes a new cluster encrypted and private.
func clusterDefaults(want clusterSpec) clusterSpec {
	// A replica has its source's encryption, and a global database's cluster that
	// database's. A key in the spec shows that to be on. A backup in S3 has none to inherit.
	if want.StorageEncrypted == nil && !restoresUsers(want) && (!joinsAnother(want) || want.KMSKeyID != nil) {
		want.StorageEncrypted = new(true)
	}
	if !isAurora(want.Engine) {
		want.PubliclyAccessible = orZero(want.PubliclyAccessible)
	}
	// A snapshot outlives its cluster, and then only its copy of the mark says whose data it holds.
	if want.CopyTagsToSnapshot == nil {
		want.CopyTagsToSnapshot = new(true)
	}
	return want
}

func clusterDatabase(want clusterSpec, s clusterStatus) kind.Database {
	return kind.Database{
		Protocol: protocol(want.Engine), Name: value(want.DatabaseName), Host: s.Endpoint, CloudSecret: value(s.MasterUserSecret).SecretARN,
		NoWriter: isAurora(want.Engine) && value(want.EngineMode) != "serverless" && writerOf(cluster{Status: s}) == "",
	}
}

func checkClusterCreate(want clusterSpec) error {
	switch {
	case want.RestoreFrom != nil && want.GlobalClusterIdentifier != nil:
		return kind.Invalid.Errorf("a restore cannot join a global database: remove globalClusterIdentifier, and make the global database from the restored cluster")
	case value(want.RestoreFrom).PointInTime != nil && len(want.AvailabilityZones) > 0:
		return kind.Invalid.Errorf("RDS chooses the zones of a point-in-time copy or a clone: remove availabilityZones, and give each member its availabilityZone")
	case isReplica(want) && value(want.ManageMasterUserPassword):
		return kind.Invalid.Errorf("a replica or secondary cluster has its source's password: remove manageMasterUserPassword")
	case namesGlobal(want) && value(want.ManageMasterUserPassword):
		return kind.Invalid.Errorf("RDS manages no password for a global database: use autogeneratePassword or masterUserPasswordSecretRef")
	case value(want.MonitoringInterval) > 0 && want.MonitoringRoleARN == nil:
		return errNoMonitoringRole
	case isReplica(want) || restoresUsers(want):
		return nil
	case want.KMSKeyID != nil && !value(want.StorageEncrypted):
		return kind.Invalid.Errorf("kmsKeyID needs storageEncrypted: true")
	case want.MasterUsername == nil:
		return kind.Invalid.Errorf("a new cluster needs masterUsername")
	case !clusterPassword(want).Managed() && !value(want.ManageMasterUserPassword):
		return kind.Invalid.Errorf("a new cluster needs a password: set masterUserPasswordSecretRef, autogeneratePassword or manageMasterUserPassword")
	}
	return nil
}

func checkClusterUpdate(want clusterSpec, have cluster, delta kind.Delta[clusterSpec]) error {
	set := delta.Set
	switch {
	case set.EngineMode != nil && (value(have.Have.EngineMode) != "serverless" || *set.EngineMode != "provisioned"):
		return kind.Invalid.Errorf("engineMode cannot change from %q to %q: restore the old value or create a new cluster", value(have.Have.EngineMode), *set.EngineMode)
	case set.MasterUserSecretKMSKeyID != nil && have.PasswordByCloud:
		return errSecretKeyFixed(value(have.Have.MasterUserSecretKMSKeyID), *set.MasterUserSecretKMSKeyID)
	case switchedOff(set.ManageMasterUserPassword) && !clusterPassword(want).Managed():
		return errNoOwnPassword
	case set.EngineVersion == nil:
		return nil
	}
	return checkVersionChange(have.Have.Engine, have.Status.EngineVersion, *set.EngineVersion, value(want.AllowMajorVersionUpgrade), "cluster")
}

func majorStep(c cluster, from, to string) int {
	return parseVersion(c.Have.Engine, from).majorStep(parseVersion(c.Have.Engine, to))
}

func checkClusterDelete(_ clusterSpec, have cluster) error {
	switch {
	case value(have.Have.DeletionProtection):
		return errProtected("cluster")
	case have.Status.Status == "stopped":
		return kind.Invalid.Errorf("RDS does not delete a stopped cluster: start it, or set deletionPolicy: Orphan to keep it")
	}
	return nil
}

func finalSnapshot(want clusterSpec, have cluster) string {
	if value(want.SkipFinalSnapshot) {
		return ""
	}
	return snapshotName(want.FinalDBSnapshotIdentifier, have.ID, have.UID, have.Status.ClusterCreateTime)
}
