package rds

import (
	"cmp"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

var aloneSchema = schema.For[instanceSpec]()

// standAlone defines an instance that is in no cluster. DBInstance and RDSInstance share it.
func standAlone() kind.Definition[instanceSpec, instanceStatus] {
	return kind.Definition[instanceSpec, instanceStatus]{
		Validate:       validateAlone,
		Warnings:       aloneWarnings,
		Imply:          implyAlonePassword,
		Respell:        respellAlone,
		Defaults:       aloneDefaults,
		Steps:          aloneSteps,
		Withdrawn:      aloneWithdrawn,
		Ties:           aloneTies,
		TakesTies:      true,
		Database:       instanceDatabase,
		Facts:          instanceFacts,
		CheckOrder:     checkAloneOrder,
		CheckCreate:    checkAloneCreate,
		CheckUpdate:    checkAloneUpdate,
		CheckDelete:    checkAloneDelete,
		MemberOf:       func(want instanceSpec) string { return instanceName(value(want.SourceDBInstanceID)) },
		Protects:       func(want instanceSpec) bool { return value(want.DeletionProtection) },
		Deferred:       func(want instanceSpec) bool { return !value(want.ApplyImmediately) },
		Password:       alonePassword,
		FinalSnapshot:  aloneFinalSnapshot,
		RetainsBackups: func(want instanceSpec) bool { return switchedOff(want.DeleteAutomatedBackups) },
		Awaits:         instanceAwaits,
		SnapshotKind:   "dbsnapshot",
		Seed:           aloneSeed,
		CheckMark: func(want instanceSpec, have instance, m kind.Mark) error {
			return aws.CheckRoom(m, have.Have.Tags, want.Tags)
		},
		Permissions: alonePermissions(),
	}
}

// isOpenSource reports whether an engine is one that Trimtab makes and upgrades.
func isOpenSource(engine string) bool {
	return slices.Contains([]string{"postgres", "mysql", "mariadb"}, strings.ToLower(engine))
}

// isLicensed reports whether an engine is one whose existing instances Trimtab manages, and no more.
func isLicensed(engine string) bool {
	vendor, _, _ := strings.Cut(strings.ToLower(engine), "-")
	return slices.Contains([]string{"oracle", "sqlserver", "db2"}, vendor)
}

func instanceName(nameOrARN string) string {
	return aws.ToDBInstance.Tie("", kind.AddsTo, nameOrARN).ID
}

func replicates(want instanceSpec) bool {
	return want.SourceDBInstanceID != nil || want.SourceDBInstanceIDRef != nil || want.SourceDBInstanceIDSelector != nil
}

// isCopy reports whether the instance starts with the data, users and encryption of another.
func isCopy(want instanceSpec) bool { return want.RestoreFrom != nil || replicates(want) }

func validateAlone(id string, want instanceSpec) error {
	managed, limit := value(want.ManageMasterUserPassword), value(want.MaxAllocatedStorage)
	switch snapshot := value(want.FinalDBSnapshotIdentifier); {
	case isAurora(want.Engine):
		return kind.Invalid.Errorf("engine %q is for the members of a cluster: use a DBInstance with dbClusterIdentifier", want.Engine)
	case !isOpenSource(want.Engine) && !isLicensed(want.Engine):
		return kind.Invalid.Errorf("engine %q is not supported: use postgres, mysql or mariadb", want.Engine)
	case managed && (want.MasterUserPasswordSecretRef != nil || value(want.AutogeneratePassword)):
		return kind.Invalid.Errorf("manageMasterUserPassword excludes masterUserPasswordSecretRef and a generated password: keep one source of the password")
	case want.MasterUserSecretKMSKeyID != nil && !managed:
		return kind.Invalid.Errorf("masterUserSecretKMSKeyID needs manageMasterUserPassword: true")
	case want.RestoreFrom != nil && replicates(want):
		return kind.Invalid.Errorf("restoreFrom excludes sourceDBInstanceID: keep one source of the data")
	case value(want.PromotionTier) > 1:
		// RDS may report 0 or 1, which provider-aws then copied into the spec.
		return kind.Invalid.Errorf("promotionTier is for the members of a cluster: remove it")
	case limit > 0 && limit < value(want.AllocatedStorage):
		return kind.Invalid.Errorf("maxAllocatedStorage is %d, which is less than allocatedStorage: raise it, or set it to 0 for storage that does not grow by itself", limit)
	case snapshot != "" && !value(want.SkipFinalSnapshot) && !identifier.MatchString(snapshot):
		return kind.Invalid.Errorf("finalDBSnapshotIdentifier: %q cannot name a snapshot: use letters, digits and single hyphens, with a letter first and no hyphen last", snapshot)
	case windowsOverlap(value(want.PreferredBackupWindow), value(want.PreferredMaintenanceWindow)):
		return kind.Invalid.Errorf("preferredBackupWindow overlaps preferredMaintenanceWindow: move one of them")
	}
	from := value(want.RestoreFrom)
	return cmp.Or(
		checkInstanceIDs(id, want),
		checkKey("masterUserSecretKMSKeyID", want.MasterUserSecretKMSKeyID),
		aws.CheckExpanded("engineVersion", value(want.EngineVersion)),
		aws.CheckExpanded("dbSubnetGroupName", value(want.DBSubnetGroupName)),
		aws.CheckExpanded("optionGroupName", value(want.OptionGroupName)),
		aws.CheckExpanded("vpcSecurityGroupIDs", want.VPCSecurityGroupIDs...),
		aws.CheckExpanded("domain", value(want.Domain)),
		aws.CheckExpanded("domainIAMRoleName", value(want.DomainIAMRoleName)),
		aws.CheckExpanded("sourceDBInstanceID", value(want.SourceDBInstanceID)),
		aws.CheckExpanded("restoreFrom", value(from.Snapshot).SnapshotIdentifier,
			value(from.PointInTime).SourceDBInstanceIdentifier, value(from.PointInTime).SourceDbiResourceID),
	)
}

func aloneWarnings(want instanceSpec) (warnings []string) {
	if value(want.SkipFinalSnapshot) && value(want.FinalDBSnapshotIdentifier) != "" {
		warnings = append(warnings, "skipFinalSnapshot wins over finalDBSnapshotIdentifier: deleting this instance leaves no snapshot")
	}
	if replicates(want) && (want.MasterUserPasswordSecretRef != nil || value(want.AutogeneratePassword)) {
		warnings = append(warnings, "a replica has its source's password: none is sent or published")
	}
	if want.VPCSecurityGroupIDs != nil && len(want.VPCSecurityGroupIDs)+len(want.VPCSecurityGroupIDRefs) == 0 && want.VPCSecurityGroupIDSelector == nil {
		warnings = append(warnings, "an instance cannot be without a security group: an empty vpcSecurityGroupIDs leaves them as they are")
	}
	return warnings
}

func aloneSeed(want instanceSpec) kind.Seed {
	switch {
	case replicates(want):
		return kind.Replica
	case want.RestoreFrom != nil:
		return kind.Backup
	default:
		return kind.Empty
	}
}

func alonePassword(want instanceSpec) kind.PasswordSource {
	if replicates(want) {
		return kind.PasswordSource{}
	}
	return passwordSource(want.Engine, want.MasterUserPasswordSecretRef, want.AutogeneratePassword, want.ManageMasterUserPassword, want.RestoreFrom != nil)
}

// implyAlonePassword is implyOwnPassword for an instance.
func implyAlonePassword(want instanceSpec) instanceSpec {
	if want.ManageMasterUserPassword == nil && alonePassword(want).Managed() {
		want.ManageMasterUserPassword = new(false)
	}
	return want
}

func respellAlone(want, have instanceSpec) instanceSpec {
	have = respellInstance(want, have)
	agree(&have.MasterUserSecretKMSKeyID, want.MasterUserSecretKMSKeyID, sameKey)
	// The spec may give the ARN of a source in the same region.
	agree(&have.SourceDBInstanceID, want.SourceDBInstanceID, func(want, have string) bool { return strings.EqualFold(instanceName(want), have) })
	if have.Domain == nil && value(want.Domain) == noDomain {
		have.Domain, have.DomainIAMRoleName = want.Domain, want.DomainIAMRoleName
	}
	return respellStorage(want, have)
}

// aloneDefaults makes a new instance encrypted and private, and its snapshots bear its mark.
func aloneDefaults(want instanceSpec) instanceSpec {
	if want.StorageEncrypted == nil && !isCopy(want) {
		want.StorageEncrypted = new(true)
	}
	want.CopyTagsToSnapshot = cmp.Or(want.CopyTagsToSnapshot, new(true))
	return instanceDefaults(want)
}

func checkAloneCreate(want instanceSpec) error {
	switch {
	case !isOpenSource(want.Engine):
		return kind.Invalid.Errorf("engine %q is not supported for a new instance: use postgres, mysql or mariadb, or import one that exists", want.Engine)
	case want.CharacterSetName != nil, value(want.MultiTenant):
		return kind.Invalid.Errorf("characterSetName and multiTenant are for Oracle: remove them, and set a character set in the parameter group")
	case value(want.EnableCustomerOwnedIP), cmp.Or(value(want.BackupTarget), "region") != "region":
		return kind.Invalid.Errorf("enableCustomerOwnedIP and backupTarget are for Outposts, which are not supported: remove them")
	case value(want.MultiAZ) && want.AvailabilityZone != nil:
		return kind.Invalid.Errorf("RDS chooses the zones of a Multi-AZ instance: remove availabilityZone")
	case replicates(want) && value(want.ManageMasterUserPassword):
		return kind.Invalid.Errorf("a replica has its source's password: remove manageMasterUserPassword")
	case isCopy(want):
		return checkInstanceCreate(want)
	case want.KMSKeyID != nil && !value(want.StorageEncrypted):
		return kind.Invalid.Errorf("kmsKeyID needs storageEncrypted: true")
	case want.MasterUsername == nil:
		return kind.Invalid.Errorf("a new stand-alone instance needs masterUsername")
	case want.AllocatedStorage == nil:
		return kind.Invalid.Errorf("a new stand-alone instance needs allocatedStorage, in GiB")
	case !alonePassword(want).Managed() && !value(want.ManageMasterUserPassword):
		return kind.Invalid.Errorf("a new stand-alone instance needs a password: set masterUserPasswordSecretRef, autogeneratePassword or manageMasterUserPassword")
	}
	return cmp.Or(checkInstanceCreate(want), volumeOf(want, instanceSpec{}).check())
}

// checkStandsAlone guards an adopted instance that turns out to be a cluster's.
func checkStandsAlone(have instance) error {
	if cluster := have.Status.DBClusterIdentifier; cluster != "" {
		return kind.Invalid.Errorf("%q is a member of the cluster %q, and this object describes a stand-alone instance: give it a policy that orphans, and delete it", have.ID, cluster)
	}
	return nil
}

func checkAloneUpdate(want instanceSpec, have instance, delta kind.Delta[instanceSpec]) error {
	set := delta.Set
	if err := checkStandsAlone(have); err != nil {
		return err
	}
	switch {
	case set.MasterUserSecretKMSKeyID != nil && have.PasswordByCloud:
		return errSecretKeyFixed(value(have.Have.MasterUserSecretKMSKeyID), *set.MasterUserSecretKMSKeyID)
	case switchedOff(set.ManageMasterUserPassword) && !alonePassword(want).Managed():
		return errNoOwnPassword
	case value(set.MonitoringInterval) > 0 && want.MonitoringRoleARN == nil && have.Have.MonitoringRoleARN == nil:
		return errNoMonitoringRole
	case set.EngineVersion != nil && !isOpenSource(want.Engine):
		return kind.Invalid.Errorf("engineVersion: an upgrade of %s is not supported: make it in RDS, and give the version that runs", want.Engine)
	case set.EngineVersion != nil:
		if err := checkVersionChange(want.Engine, have.Status.EngineVersion, *set.EngineVersion, value(want.AllowMajorVersionUpgrade), "instance"); err != nil {
			return err
		}
	}
	if !changesStorage(set) {
		return nil
	}
	return volumeOf(want, have.Have).check()
}

func checkAloneDelete(_ instanceSpec, have instance) error {
	if value(have.Have.DeletionProtection) {
		return cmp.Or(checkStandsAlone(have), errProtected("instance"))
	}
	return checkStandsAlone(have)
}

// aloneFinalSnapshot goes by the instance where there is one. RDS takes no snapshot of a
// replica, but one that has been promoted holds data of its own, whatever its spec still says.
func aloneFinalSnapshot(want instanceSpec, have instance) string {
	replica := have.Status.ReadReplicaSourceDBInstanceIdentifier != "" || have.Status.ReadReplicaSourceDBClusterIdentifier != ""
	if value(want.SkipFinalSnapshot) || replica || (have.ID == "" && replicates(want)) {
		return ""
	}
	return snapshotName(want.FinalDBSnapshotIdentifier, have.ID, have.UID, have.Status.InstanceCreateTime)
}
