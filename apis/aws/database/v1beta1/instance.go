package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	rds "github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
)

// RDSInstanceParameters describe a stand-alone PostgreSQL, MySQL or MariaDB
// instance. It is a stand-alone DBInstance under provider-aws's older field names.
//
// +trimtab:kind:plural=rdsinstances
// +trimtab:column:name=STATUS,path=.status.atProvider.dbInstanceStatus
// +trimtab:column:name=VERSION,path=.status.atProvider.engineVersion
// +trimtab:column:name=CLASS,path=.status.atProvider.dbInstanceClass
// +trimtab:column:name=QUEUED,path=.status.atProvider.pendingModifiedValues.dbInstanceClass
// +trimtab:publishesConfig
type RDSInstanceParameters struct {
	// Region holds the instance. It defaults to the region of the credentials.
	// +optional
	Region *string `json:"region,omitempty" field:"region"`

	// Engine is postgres, mysql or mariadb.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Engine string `json:"engine" field:"immutable,fold"`

	// EngineVersion is the lowest version to run, or a prefix such as "16". A later release of the
	// same major version counts as a match, so nothing is ever downgraded.
	// +optional
	EngineVersion *string `json:"engineVersion,omitempty" field:"mutable,deferrable,outage"`

	// AllowMajorVersionUpgrade lets the engineVersion move to a later major version.
	// +optional
	AllowMajorVersionUpgrade *bool `json:"allowMajorVersionUpgrade,omitempty" field:"writeOnly"`

	// AutoMinorVersionUpgrade lets RDS upgrade the instance in its maintenance window.
	// +optional
	AutoMinorVersionUpgrade *bool `json:"autoMinorVersionUpgrade,omitempty" field:"mutable" import:"default=true"`

	// DBInstanceClass is the size, such as db.m6g.large.
	// +kubebuilder:validation:MinLength=1
	DBInstanceClass string `json:"dbInstanceClass" field:"mutable,deferrable,outage"`

	// ApplyModificationsImmediately makes deferrable changes at once, not in the maintenance window. Such a
	// change also releases every change that was queued before it.
	// +optional
	ApplyModificationsImmediately *bool `json:"applyModificationsImmediately,omitempty" field:"writeOnly"`

	// MultiAZ keeps a standby in another zone.
	// +optional
	MultiAZ *bool `json:"multiAZ,omitempty" field:"mutable,deferrable"`

	// AvailabilityZone holds the instance. RDS chooses one by default, and always with multiAZ.
	// +optional
	// +kubebuilder:validation:MinLength=1
	AvailabilityZone *string `json:"availabilityZone,omitempty" field:"immutable"`

	// MasterUsername names the master user. A restored instance or a replica has its source's.
	// +optional
	MasterUsername *string `json:"masterUsername,omitempty" field:"immutable"`

	// MasterPasswordSecretRef holds the password. Editing the Secret changes the password.
	// Without it one is generated, unless RDS manages it.
	// +optional
	MasterPasswordSecretRef *common.SecretKeySelector `json:"masterPasswordSecretRef,omitempty" field:"local"`

	// ManageMasterUserPassword has RDS keep and rotate the password in Secrets Manager. The
	// connection details then hold the secret's ARN and no password.
	// +optional
	ManageMasterUserPassword *bool `json:"manageMasterUserPassword,omitempty" field:"mutable"`

	// MasterUserSecretKMSKeyID encrypts the secret that RDS keeps. It is fixed while RDS manages
	// the password.
	// +optional
	// +kubebuilder:validation:MinLength=1
	MasterUserSecretKMSKeyID *string `json:"masterUserSecretKMSKeyId,omitempty" field:"mutable"`

	// EnableIAMDatabaseAuthentication lets IAM principals log in.
	// +optional
	EnableIAMDatabaseAuthentication *bool `json:"enableIAMDatabaseAuthentication,omitempty" field:"mutable,deferrable"`

	// DBName names a database to make in a new instance.
	// +optional
	DBName *string `json:"dbName,omitempty" field:"immutable"`

	// AllocatedStorage is the least storage to have, in GiB. Storage never shrinks, so a larger
	// disk counts as a match. RDS rounds a growth up to a tenth.
	// +optional
	AllocatedStorage *int32 `json:"allocatedStorage,omitempty" field:"mutable,deferrable"`

	// MaxAllocatedStorage is how far the storage may grow by itself, in GiB; 0 for not at all.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxAllocatedStorage *int32 `json:"maxAllocatedStorage,omitempty" field:"mutable"`

	// StorageType is gp3, gp2, io1, io2 or standard. A change from or to standard is an outage.
	// +optional
	StorageType *string `json:"storageType,omitempty" field:"mutable,deferrable"`

	// IOPS is the I/O rate of io1 and io2, and of gp3 from 400 GiB.
	// +optional
	IOPS *int32 `json:"iops,omitempty" field:"mutable,deferrable"`

	// StorageThroughput is the MiB per second of gp3 from 400 GiB.
	// +optional
	StorageThroughput *int32 `json:"storageThroughput,omitempty" field:"mutable,deferrable"`

	// StorageEncrypted encrypts the storage. It is true on a new instance unless you set it, and a
	// restore or a replica follows its source.
	// +optional
	StorageEncrypted *bool `json:"storageEncrypted,omitempty" field:"immutable"`

	// KMSKeyID is the id, alias or ARN of the key that encrypts the storage.
	// +optional
	KMSKeyID *string `json:"kmsKeyId,omitempty" field:"immutable" ref:"Key.kms.aws.crossplane.io"`

	// KMSKeyIDRef names the Key that gives kmsKeyId.
	// +optional
	KMSKeyIDRef *xpv2.Reference `json:"kmsKeyIdRef,omitempty" field:"local"`

	// KMSKeyIDSelector selects that object by label.
	// +optional
	KMSKeyIDSelector *xpv2.Selector `json:"kmsKeyIdSelector,omitempty" field:"local"`

	// DBSubnetGroupName names the subnet group, and so the VPC.
	// +optional
	DBSubnetGroupName *string `json:"dbSubnetGroupName,omitempty" field:"immutable,fold" ref:"DBSubnetGroup.database.aws.crossplane.io"`

	// DBSubnetGroupNameRef names the DBSubnetGroup that gives dbSubnetGroupName.
	// +optional
	DBSubnetGroupNameRef *xpv2.Reference `json:"dbSubnetGroupNameRef,omitempty" field:"local"`

	// DBSubnetGroupNameSelector selects that object by label.
	// +optional
	DBSubnetGroupNameSelector *xpv2.Selector `json:"dbSubnetGroupNameSelector,omitempty" field:"local"`

	// VPCSecurityGroupIDs are the security groups; by default, the VPC's default group.
	// +optional
	VPCSecurityGroupIDs []string `json:"vpcSecurityGroupIds,omitzero" field:"mutable,set" ref:"SecurityGroup.ec2.aws.crossplane.io"`

	// VPCSecurityGroupIDRefs names the SecurityGroup objects that give vpcSecurityGroupIds.
	// +optional
	VPCSecurityGroupIDRefs []xpv2.Reference `json:"vpcSecurityGroupIDRefs,omitzero" field:"local"`

	// VPCSecurityGroupIDSelector selects those objects by label.
	// +optional
	VPCSecurityGroupIDSelector *xpv2.Selector `json:"vpcSecurityGroupIDSelector,omitempty" field:"local"`

	// PubliclyAccessible gives the instance a public address. A new instance has none without it,
	// and removing it closes the instance again.
	// +optional
	PubliclyAccessible *bool `json:"publiclyAccessible,omitempty" field:"mutable,opens"`

	// Port is 5432 for PostgreSQL and 3306 for MySQL and MariaDB by default. A change restarts the
	// instance at once.
	// +optional
	Port *int32 `json:"port,omitempty" field:"mutable,outage"`

	// CACertificateIdentifier names the authority that signs the server's certificate.
	// +optional
	// +kubebuilder:validation:MinLength=1
	CACertificateIdentifier *string `json:"caCertificateIdentifier,omitempty" field:"mutable,deferrable,outage"`

	// Domain is the id of an Active Directory for Kerberos logins, or "none" to leave it.
	// +optional
	Domain *string `json:"domain,omitempty" field:"mutable"`

	// DomainIAMRoleName names the role with which RDS calls the directory in domain.
	// +optional
	DomainIAMRoleName *string `json:"domainIAMRoleName,omitempty" field:"mutable" ref:"Role.iam.aws.crossplane.io"`

	// DomainIAMRoleNameRef names the Role that gives domainIAMRoleName.
	// +optional
	DomainIAMRoleNameRef *xpv2.Reference `json:"domainIAMRoleNameRef,omitempty" field:"local"`

	// DomainIAMRoleNameSelector selects that object by label.
	// +optional
	DomainIAMRoleNameSelector *xpv2.Selector `json:"domainIAMRoleNameSelector,omitempty" field:"local"`

	// DBParameterGroupName names the instance's parameter group. A new one takes effect at the
	// next reboot.
	// +optional
	// +kubebuilder:validation:MinLength=1
	DBParameterGroupName *string `json:"dbParameterGroupName,omitempty" field:"mutable,fold" ref:"DBParameterGroup.rds.aws.crossplane.io" import:"default=default.*"`

	// DBParameterGroupNameRef names the DBParameterGroup that gives dbParameterGroupName.
	// +optional
	DBParameterGroupNameRef *xpv2.Reference `json:"dbParameterGroupNameRef,omitempty" field:"local"`

	// DBParameterGroupNameSelector selects that object by label.
	// +optional
	DBParameterGroupNameSelector *xpv2.Selector `json:"dbParameterGroupNameSelector,omitempty" field:"local"`

	// OptionGroupName names an existing option group.
	// +optional
	OptionGroupName *string `json:"optionGroupName,omitempty" field:"mutable,deferrable,fold" import:"default=default:*"`

	// BackupRetentionPeriod is how many days automated backups are kept: 1 by default, 35 at most,
	// and 0 for none. A change from or to 0 is an outage.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=35
	BackupRetentionPeriod *int32 `json:"backupRetentionPeriod,omitempty" field:"mutable,deferrable"`

	// PreferredBackupWindow is the daily time for backups, such as 02:00-03:00 (UTC). It must not
	// overlap the maintenance window.
	// +optional
	PreferredBackupWindow *rds.BackupWindow `json:"preferredBackupWindow,omitempty" field:"mutable"`

	// PreferredMaintenanceWindow is the weekly time for deferred changes, such as
	// sun:05:00-sun:06:00 (UTC).
	// +optional
	PreferredMaintenanceWindow *rds.MaintenanceWindow `json:"preferredMaintenanceWindow,omitempty" field:"mutable"`

	// CopyTagsToSnapshot puts the instance's tags on its snapshots, and with them its owner's
	// mark. It is true on a new instance unless you set it.
	// +optional
	CopyTagsToSnapshot *bool `json:"copyTagsToSnapshot,omitempty" field:"mutable"`

	// RestoreFrom fills a new instance with existing data.
	// +optional
	RestoreFrom *RestoreFrom `json:"restoreFrom,omitempty" field:"createOnly"`

	// SourceDBInstanceID makes a read replica of the instance with this name or, in another
	// region, this ARN.
	// +optional
	// +kubebuilder:validation:MinLength=1
	SourceDBInstanceID *string `json:"sourceDBInstanceID,omitempty" field:"immutable,fold" ref:"RDSInstance.database.aws.crossplane.io"`

	// SourceDBInstanceIDRef names the RDSInstance that gives sourceDBInstanceID.
	// +optional
	SourceDBInstanceIDRef *xpv2.Reference `json:"sourceDBInstanceIDRef,omitempty" field:"local"`

	// SourceDBInstanceIDSelector selects that object by label.
	// +optional
	SourceDBInstanceIDSelector *xpv2.Selector `json:"sourceDBInstanceIDSelector,omitempty" field:"local"`

	// DeletionProtection blocks the deletion of the instance until it is set to false.
	// +optional
	DeletionProtection *bool `json:"deletionProtection,omitempty" field:"mutable"`

	// SkipFinalSnapshotBeforeDeletion destroys the data with the instance. It wins over
	// finalDBSnapshotIdentifier.
	// +optional
	SkipFinalSnapshotBeforeDeletion *bool `json:"skipFinalSnapshotBeforeDeletion,omitempty" field:"local"`

	// FinalDBSnapshotIdentifier names the snapshot that the deletion of the instance leaves. By
	// default the name is unique to this instance.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	FinalDBSnapshotIdentifier *string `json:"finalDBSnapshotIdentifier,omitempty" field:"local"`

	// DeleteAutomatedBackups removes the automated backups with the instance; true by default.
	// +optional
	DeleteAutomatedBackups *bool `json:"deleteAutomatedBackups,omitempty" field:"writeOnly"`

	// EnableCloudwatchLogsExports are the logs to send to CloudWatch, such as postgresql or
	// slowquery.
	// +optional
	EnableCloudwatchLogsExports []string `json:"enableCloudwatchLogsExports,omitzero" field:"mutable,set"`

	// MonitoringInterval is the seconds between Enhanced Monitoring samples; 0 for none.
	// +optional
	// +kubebuilder:validation:Enum=0;1;5;10;15;30;60
	MonitoringInterval *int32 `json:"monitoringInterval,omitempty" field:"mutable"`

	// MonitoringRoleARN is the role with which RDS sends those samples.
	// +optional
	// +kubebuilder:validation:MinLength=1
	MonitoringRoleARN *string `json:"monitoringRoleArn,omitempty" field:"mutable" ref:"Role.iam.aws.crossplane.io,from=status.atProvider.arn"`

	// MonitoringRoleARNRef names the Role that gives monitoringRoleArn.
	// +optional
	MonitoringRoleARNRef *xpv2.Reference `json:"monitoringRoleArnRef,omitempty" field:"local"`

	// MonitoringRoleARNSelector selects that object by label.
	// +optional
	MonitoringRoleARNSelector *xpv2.Selector `json:"monitoringRoleArnSelector,omitempty" field:"local"`

	// EnablePerformanceInsights switches Performance Insights on.
	// +optional
	EnablePerformanceInsights *bool `json:"enablePerformanceInsights,omitempty" field:"mutable"`

	// PerformanceInsightsKMSKeyID encrypts its data. RDS fixes the key once it is set.
	// +optional
	// +kubebuilder:validation:MinLength=1
	PerformanceInsightsKMSKeyID *string `json:"performanceInsightsKMSKeyId,omitempty" field:"mutable"`

	// PerformanceInsightsRetentionPeriod is how many days that data is kept: 7, 731 or a multiple
	// of 31.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == 7 || self == 731 || (self % 31 == 0 && self >= 31 && self <= 713)",message="use 7, 731, or a multiple of 31 up to 713"
	PerformanceInsightsRetentionPeriod *int32 `json:"performanceInsightsRetentionPeriod,omitempty" field:"mutable"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`

	// LicenseModel can only repeat the engine's: postgresql-license or general-public-license.
	// +optional
	LicenseModel *string `json:"licenseModel,omitempty" field:"immutable"`

	// CharacterSetName can only repeat what RDS reports of an Oracle instance.
	// +optional
	CharacterSetName *string `json:"characterSetName,omitempty" field:"immutable"`

	// PromotionTier can only be 0 or 1, as RDS may report it: it counts only in a cluster.
	// +optional
	PromotionTier *int32 `json:"promotionTier,omitempty" field:"local" import:"default=1"`

	RefusedInstanceFields `json:",inline"`
}
