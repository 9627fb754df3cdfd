package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// DBInstanceParameters describe a member of an Aurora cluster. The first member
// to be made is the writer, and the others are readers.
//
// +trimtab:kind:plural=dbinstances
// +trimtab:column:name=STATUS,path=.status.atProvider.dbInstanceStatus
// +trimtab:column:name=CLASS,path=.spec.forProvider.dbInstanceClass
// +kubebuilder:validation:XValidation:rule="has(self.dbClusterIdentifier) || has(self.dbClusterIdentifierRef) || has(self.dbClusterIdentifierSelector)",message="a stand-alone DBInstance is not supported: name its Aurora cluster in dbClusterIdentifier, dbClusterIdentifierRef or dbClusterIdentifierSelector"
type DBInstanceParameters struct {
	// Region holds the cluster.
	// +kubebuilder:validation:MinLength=1
	Region string `json:"region" field:"region"`

	// DBClusterIdentifier names the cluster.
	// +optional
	// +kubebuilder:validation:MinLength=1
	DBClusterIdentifier *string `json:"dbClusterIdentifier,omitempty" field:"immutable,fold" ref:"DBCluster.rds.aws.crossplane.io"`

	// DBClusterIdentifierRef names the DBCluster that gives dbClusterIdentifier.
	// +optional
	DBClusterIdentifierRef *xpv2.Reference `json:"dbClusterIdentifierRef,omitempty" field:"local"`

	// DBClusterIdentifierSelector selects that object by label.
	// +optional
	DBClusterIdentifierSelector *xpv2.Selector `json:"dbClusterIdentifierSelector,omitempty" field:"local"`

	// Engine is the cluster's engine.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.lowerAscii().startsWith('aurora')",message="this engine makes a stand-alone instance, which is not supported: a DBInstance is a member of an Aurora cluster, so use aurora-postgresql or aurora-mysql"
	Engine string `json:"engine" field:"immutable,fold"`

	// DBInstanceClass is the size, such as db.r6g.large, or db.serverless.
	// +kubebuilder:validation:MinLength=1
	DBInstanceClass string `json:"dbInstanceClass" field:"mutable,deferrable,outage"`

	// ApplyImmediately makes deferrable changes at once, not in the maintenance window. Such a
	// change also releases every change that was queued before it.
	// +optional
	ApplyImmediately *bool `json:"applyImmediately,omitempty" field:"writeOnly"`

	// AvailabilityZone holds the instance. RDS chooses one by default.
	// +optional
	// +kubebuilder:validation:MinLength=1
	AvailabilityZone *string `json:"availabilityZone,omitempty" field:"immutable"`

	// PromotionTier orders readers for a failover, lowest first; 1 by default.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=15
	PromotionTier *int32 `json:"promotionTier,omitempty" field:"mutable" import:"default=1"`

	// PubliclyAccessible gives the instance a public address. A new instance has none
	// without it, and removing it closes the instance again.
	// +optional
	PubliclyAccessible *bool `json:"publiclyAccessible,omitempty" field:"mutable,opens"`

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

	// CACertificateIdentifier names the authority that signs the server's certificate.
	// +optional
	// +kubebuilder:validation:MinLength=1
	CACertificateIdentifier *string `json:"caCertificateIdentifier,omitempty" field:"mutable,deferrable,outage"`

	// AutoMinorVersionUpgrade lets RDS upgrade the cluster. One member with false stops that
	// for all.
	// +optional
	AutoMinorVersionUpgrade *bool `json:"autoMinorVersionUpgrade,omitempty" field:"mutable" import:"default=true"`

	// PreferredMaintenanceWindow is the weekly time for deferred changes, such as
	// sun:05:00-sun:06:00 (UTC).
	// +optional
	PreferredMaintenanceWindow *MaintenanceWindow `json:"preferredMaintenanceWindow,omitempty" field:"mutable"`

	// MonitoringInterval is the seconds between Enhanced Monitoring samples; 0 for none.
	// +optional
	// +kubebuilder:validation:Enum=0;1;5;10;15;30;60
	MonitoringInterval *int32 `json:"monitoringInterval,omitempty" field:"mutable"`

	// MonitoringRoleARN is the role with which RDS sends those samples.
	// +optional
	// +kubebuilder:validation:MinLength=1
	MonitoringRoleARN *string `json:"monitoringRoleARN,omitempty" field:"mutable" ref:"Role.iam.aws.crossplane.io,from=status.atProvider.arn"`

	// MonitoringRoleARNRef names the Role that gives monitoringRoleARN.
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
	PerformanceInsightsKMSKeyID *string `json:"performanceInsightsKMSKeyID,omitempty" field:"mutable"`

	// PerformanceInsightsRetentionPeriod is how many days that data is kept: 7, 731 or a
	// multiple of 31.
	// +optional
	// +kubebuilder:validation:XValidation:rule="self == 7 || self == 731 || (self % 31 == 0 && self >= 31 && self <= 713)",message="use 7, 731, or a multiple of 31 up to 713"
	PerformanceInsightsRetentionPeriod *int32 `json:"performanceInsightsRetentionPeriod,omitempty" field:"mutable"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`

	// DBSubnetGroupName can only repeat the cluster's value.
	// +optional
	DBSubnetGroupName *string `json:"dbSubnetGroupName,omitempty" field:"inherited,fold" ref:"DBSubnetGroup.database.aws.crossplane.io"`

	// DBSubnetGroupNameRef names the DBSubnetGroup that gives dbSubnetGroupName.
	// +optional
	DBSubnetGroupNameRef *xpv2.Reference `json:"dbSubnetGroupNameRef,omitempty" field:"local"`

	// DBSubnetGroupNameSelector selects that object by label.
	// +optional
	DBSubnetGroupNameSelector *xpv2.Selector `json:"dbSubnetGroupNameSelector,omitempty" field:"local"`

	// VPCSecurityGroupIDs can only repeat the cluster's value.
	// +optional
	VPCSecurityGroupIDs []string `json:"vpcSecurityGroupIDs,omitzero" field:"inherited,set" ref:"SecurityGroup.ec2.aws.crossplane.io"`

	// VPCSecurityGroupIDRefs names the SecurityGroup objects that give vpcSecurityGroupIDs.
	// +optional
	VPCSecurityGroupIDRefs []xpv2.Reference `json:"vpcSecurityGroupIDRefs,omitzero" field:"local"`

	// VPCSecurityGroupIDSelector selects those objects by label.
	// +optional
	VPCSecurityGroupIDSelector *xpv2.Selector `json:"vpcSecurityGroupIDSelector,omitempty" field:"local"`

	// KMSKeyID can only repeat the cluster's value.
	// +optional
	KMSKeyID *string `json:"kmsKeyID,omitempty" field:"inherited" ref:"Key.kms.aws.crossplane.io"`

	// KMSKeyIDRef names the Key that gives kmsKeyID.
	// +optional
	KMSKeyIDRef *xpv2.Reference `json:"kmsKeyIDRef,omitempty" field:"local"`

	// KMSKeyIDSelector selects that object by label.
	// +optional
	KMSKeyIDSelector *xpv2.Selector `json:"kmsKeyIDSelector,omitempty" field:"local"`

	// DomainIAMRoleName can only repeat the cluster's value.
	// +optional
	DomainIAMRoleName *string `json:"domainIAMRoleName,omitempty" field:"inherited" ref:"Role.iam.aws.crossplane.io"`

	// DomainIAMRoleNameRef names the Role that gives domainIAMRoleName.
	// +optional
	DomainIAMRoleNameRef *xpv2.Reference `json:"domainIAMRoleNameRef,omitempty" field:"local"`

	// DomainIAMRoleNameSelector selects that object by label.
	// +optional
	DomainIAMRoleNameSelector *xpv2.Selector `json:"domainIAMRoleNameSelector,omitempty" field:"local"`

	// BackupRetentionPeriod can only repeat the cluster's value.
	// +optional
	BackupRetentionPeriod *int32 `json:"backupRetentionPeriod,omitempty" field:"inherited"`

	// CharacterSetName can only repeat the cluster's value.
	// +optional
	CharacterSetName *string `json:"characterSetName,omitempty" field:"inherited"`

	// CopyTagsToSnapshot can only repeat what Aurora reports: snapshots follow the cluster's
	// setting.
	// +optional
	CopyTagsToSnapshot *bool `json:"copyTagsToSnapshot,omitempty" field:"inherited"`

	// DBName can only repeat the cluster's value.
	// +optional
	DBName *string `json:"dbName,omitempty" field:"inherited"`

	// Domain can only repeat the cluster's value.
	// +optional
	Domain *string `json:"domain,omitempty" field:"inherited"`

	// EnableCloudwatchLogsExports can only repeat the cluster's value.
	// +optional
	EnableCloudwatchLogsExports []string `json:"enableCloudwatchLogsExports,omitzero" field:"inherited,set"`

	// EnableIAMDatabaseAuthentication can only repeat the cluster's value.
	// +optional
	EnableIAMDatabaseAuthentication *bool `json:"enableIAMDatabaseAuthentication,omitempty" field:"inherited"`

	// EngineVersion can only repeat the cluster's value.
	// +optional
	EngineVersion *string `json:"engineVersion,omitempty" field:"inherited"`

	// MasterUsername can only repeat the cluster's value.
	// +optional
	MasterUsername *string `json:"masterUsername,omitempty" field:"inherited"`

	// NetworkType can only repeat the cluster's value.
	// +optional
	NetworkType *string `json:"networkType,omitempty" field:"inherited"`

	// Port can only repeat the cluster's value.
	// +optional
	Port *int32 `json:"port,omitempty" field:"inherited"`

	// PreferredBackupWindow can only repeat the cluster's value.
	// +optional
	PreferredBackupWindow *BackupWindow `json:"preferredBackupWindow,omitempty" field:"inherited"`

	// StorageEncrypted can only repeat the cluster's value.
	// +optional
	StorageEncrypted *bool `json:"storageEncrypted,omitempty" field:"inherited"`

	// StorageType can only repeat the cluster's value.
	// +optional
	StorageType *string `json:"storageType,omitempty" field:"inherited"`

	// AllocatedStorage can only repeat what Aurora reports.
	// +optional
	AllocatedStorage *int32 `json:"allocatedStorage,omitempty" field:"inherited"`

	// BackupTarget can only repeat what Aurora reports.
	// +optional
	BackupTarget *string `json:"backupTarget,omitempty" field:"inherited"`

	// DedicatedLogVolume can only repeat what Aurora reports.
	// +optional
	DedicatedLogVolume *bool `json:"dedicatedLogVolume,omitempty" field:"inherited"`

	// DeletionProtection can only repeat what Aurora reports.
	// +optional
	DeletionProtection *bool `json:"deletionProtection,omitempty" field:"inherited"`

	// EnableCustomerOwnedIP can only repeat what Aurora reports.
	// +optional
	EnableCustomerOwnedIP *bool `json:"enableCustomerOwnedIP,omitempty" field:"inherited"`

	// IOPS can only repeat what Aurora reports.
	// +optional
	IOPS *int32 `json:"iops,omitempty" field:"inherited"`

	// LicenseModel can only repeat what Aurora reports.
	// +optional
	LicenseModel *string `json:"licenseModel,omitempty" field:"inherited"`

	// MultiAZ can only repeat what Aurora reports.
	// +optional
	MultiAZ *bool `json:"multiAZ,omitempty" field:"inherited"`

	// MultiTenant can only repeat what Aurora reports.
	// +optional
	MultiTenant *bool `json:"multiTenant,omitempty" field:"inherited"`

	// OptionGroupName can only repeat what Aurora reports.
	// +optional
	OptionGroupName *string `json:"optionGroupName,omitempty" field:"inherited"`

	// StorageThroughput can only repeat what Aurora reports.
	// +optional
	StorageThroughput *int32 `json:"storageThroughput,omitempty" field:"inherited"`

	// AllowMajorVersionUpgrade draws a warning if true: the cluster's setting decides.
	// +optional
	AllowMajorVersionUpgrade *bool `json:"allowMajorVersionUpgrade,omitempty" field:"local"`

	// SkipFinalSnapshot draws a warning if false: a member holds no data to snapshot.
	// +optional
	SkipFinalSnapshot *bool `json:"skipFinalSnapshot,omitempty" field:"local"`

	// DeleteAutomatedBackups draws a warning: the backups are the cluster's.
	// +optional
	DeleteAutomatedBackups *bool `json:"deleteAutomatedBackups,omitempty" field:"local"`

	// AutogeneratePassword can only be false: the password is the cluster's.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!self",message="autogeneratePassword belongs to the cluster: set it on the DBCluster"
	AutogeneratePassword *bool `json:"autogeneratePassword,omitempty" field:"local"`

	// ManageMasterUserPassword can only be false: the password is the cluster's.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!self",message="manageMasterUserPassword belongs to the cluster: set it on the DBCluster"
	ManageMasterUserPassword *bool `json:"manageMasterUserPassword,omitempty" field:"local"`

	// MasterUserPasswordSecretRef is refused: it belongs to the cluster.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="masterUserPasswordSecretRef belongs to the cluster: set it on the DBCluster"
	MasterUserPasswordSecretRef *common.SecretKeySelector `json:"masterUserPasswordSecretRef,omitempty" field:"refused"`

	// MasterUserSecretKMSKeyID is refused: it belongs to the cluster.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="masterUserSecretKMSKeyID belongs to the cluster: set it on the DBCluster"
	MasterUserSecretKMSKeyID *string `json:"masterUserSecretKMSKeyID,omitempty" field:"refused"`

	// FinalDBSnapshotIdentifier is refused: it belongs to the cluster.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="finalDBSnapshotIdentifier belongs to the cluster: set it on the DBCluster"
	FinalDBSnapshotIdentifier *string `json:"finalDBSnapshotIdentifier,omitempty" field:"refused"`

	// RestoreFrom is refused: it belongs to the cluster.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="restoreFrom belongs to the cluster: set it on the DBCluster"
	RestoreFrom *InstanceRestoreFrom `json:"restoreFrom,omitempty" field:"refused"`

	// CustomIAMInstanceProfile is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="customIAMInstanceProfile is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	CustomIAMInstanceProfile *string `json:"customIAMInstanceProfile,omitempty" field:"refused"`

	// DBSecurityGroups is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="dbSecurityGroups is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	DBSecurityGroups []string `json:"dbSecurityGroups,omitzero" field:"refused"`

	// DBSystemID is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="dbSystemID is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	DBSystemID *string `json:"dbSystemID,omitempty" field:"refused"`

	// DomainAuthSecretARN is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="domainAuthSecretARN is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	DomainAuthSecretARN *string `json:"domainAuthSecretARN,omitempty" field:"refused"`

	// DomainDNSIPs is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="domainDNSIPs is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	DomainDNSIPs []string `json:"domainDNSIPs,omitzero" field:"refused"`

	// DomainFqdn is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="domainFqdn is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	DomainFqdn *string `json:"domainFqdn,omitempty" field:"refused"`

	// DomainOu is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="domainOu is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	DomainOu *string `json:"domainOu,omitempty" field:"refused"`

	// MaxAllocatedStorage is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="maxAllocatedStorage is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	MaxAllocatedStorage *int32 `json:"maxAllocatedStorage,omitempty" field:"refused"`

	// NcharCharacterSetName is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="ncharCharacterSetName is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	NcharCharacterSetName *string `json:"ncharCharacterSetName,omitempty" field:"refused"`

	// ProcessorFeatures is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="processorFeatures is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	ProcessorFeatures []ProcessorFeature `json:"processorFeatures,omitzero" field:"refused"`

	// SourceDBClusterID is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBClusterID is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	SourceDBClusterID *string `json:"sourceDBClusterID,omitempty" field:"refused"`

	// SourceDBClusterIDRef is refused, like sourceDBClusterID.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBClusterID is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	SourceDBClusterIDRef *xpv2.Reference `json:"sourceDBClusterIDRef,omitempty" field:"refused"`

	// SourceDBClusterIDSelector is refused, like sourceDBClusterID.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBClusterID is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	SourceDBClusterIDSelector *xpv2.Selector `json:"sourceDBClusterIDSelector,omitempty" field:"refused"`

	// SourceDBInstanceID is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBInstanceID is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	SourceDBInstanceID *string `json:"sourceDBInstanceID,omitempty" field:"refused"`

	// SourceDBInstanceIDRef is refused, like sourceDBInstanceID.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBInstanceID is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	SourceDBInstanceIDRef *xpv2.Reference `json:"sourceDBInstanceIDRef,omitempty" field:"refused"`

	// SourceDBInstanceIDSelector is refused, like sourceDBInstanceID.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBInstanceID is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	SourceDBInstanceIDSelector *xpv2.Selector `json:"sourceDBInstanceIDSelector,omitempty" field:"refused"`

	// TDECredentialARN is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="tdeCredentialARN is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	TDECredentialARN *string `json:"tdeCredentialARN,omitempty" field:"refused"`

	// TDECredentialPassword is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="tdeCredentialPassword is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	TDECredentialPassword *string `json:"tdeCredentialPassword,omitempty" field:"refused,secret"`

	// Timezone is refused: it is for stand-alone instances.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="timezone is for stand-alone instances, and a DBInstance is a member of an Aurora cluster: remove it"
	Timezone *string `json:"timezone,omitempty" field:"refused"`
}
