package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// DBInstanceParameters describe a stand-alone PostgreSQL, MySQL or MariaDB
// instance, or a member of an Aurora cluster. A member can only repeat the settings
// that belong to its cluster. Of those made together, one with the best promotionTier is the writer.
//
// +trimtab:kind:plural=dbinstances
// +trimtab:column:name=STATUS,path=.status.atProvider.dbInstanceStatus
// +trimtab:column:name=CLASS,path=.status.atProvider.dbInstanceClass
// +trimtab:column:name=QUEUED,path=.status.atProvider.pendingModifiedValues.dbInstanceClass
// +trimtab:publishesConfig
// +kubebuilder:validation:XValidation:rule="!self.engine.lowerAscii().startsWith('aurora') || (has(self.dbClusterIdentifier) || has(self.dbClusterIdentifierRef) || has(self.dbClusterIdentifierSelector))",message="an Aurora instance is a member of a cluster: name that in dbClusterIdentifier, dbClusterIdentifierRef or dbClusterIdentifierSelector"
// +kubebuilder:validation:XValidation:rule="self.engine.lowerAscii().startsWith('aurora') || !(has(self.dbClusterIdentifier) || has(self.dbClusterIdentifierRef) || has(self.dbClusterIdentifierSelector))",message="this engine makes a stand-alone instance, which is in no cluster: remove dbClusterIdentifier, or use aurora-postgresql or aurora-mysql"
// +kubebuilder:validation:XValidation:rule="!self.engine.lowerAscii().startsWith('aurora') || !self.?autogeneratePassword.orValue(false)",message="autogeneratePassword belongs to the cluster: set it on the DBCluster"
// +kubebuilder:validation:XValidation:rule="!self.engine.lowerAscii().startsWith('aurora') || !self.?manageMasterUserPassword.orValue(false)",message="manageMasterUserPassword belongs to the cluster: set it on the DBCluster"
// +kubebuilder:validation:XValidation:rule="!self.engine.lowerAscii().startsWith('aurora') || !has(self.masterUserPasswordSecretRef)",message="masterUserPasswordSecretRef belongs to the cluster: set it on the DBCluster"
// +kubebuilder:validation:XValidation:rule="!self.engine.lowerAscii().startsWith('aurora') || !has(self.masterUserSecretKMSKeyID)",message="masterUserSecretKMSKeyID belongs to the cluster: set it on the DBCluster"
// +kubebuilder:validation:XValidation:rule="!self.engine.lowerAscii().startsWith('aurora') || !has(self.finalDBSnapshotIdentifier)",message="finalDBSnapshotIdentifier belongs to the cluster: set it on the DBCluster"
// +kubebuilder:validation:XValidation:rule="!self.engine.lowerAscii().startsWith('aurora') || !has(self.restoreFrom)",message="restoreFrom belongs to the cluster: set it on the DBCluster"
// +kubebuilder:validation:XValidation:rule="!self.engine.lowerAscii().startsWith('aurora') || !has(self.maxAllocatedStorage)",message="maxAllocatedStorage is for stand-alone instances, and this is a member of an Aurora cluster: remove it"
// +kubebuilder:validation:XValidation:rule="!self.engine.lowerAscii().startsWith('aurora') || !(has(self.sourceDBInstanceID) || has(self.sourceDBInstanceIDRef) || has(self.sourceDBInstanceIDSelector))",message="sourceDBInstanceID is for stand-alone instances, and this is a member of an Aurora cluster: remove it"
type DBInstanceParameters struct {
	// Region holds the instance.
	// +kubebuilder:validation:MinLength=1
	Region string `json:"region" field:"region"`

	// DBClusterIdentifier names the cluster of a member. Without one, the instance stands alone.
	// +optional
	// +kubebuilder:validation:MinLength=1
	DBClusterIdentifier *string `json:"dbClusterIdentifier,omitempty" field:"immutable,fold" ref:"DBCluster.rds.aws.crossplane.io"`

	// DBClusterIdentifierRef names the DBCluster that gives dbClusterIdentifier.
	// +optional
	DBClusterIdentifierRef *xpv2.Reference `json:"dbClusterIdentifierRef,omitempty" field:"local"`

	// DBClusterIdentifierSelector selects that object by label.
	// +optional
	DBClusterIdentifierSelector *xpv2.Selector `json:"dbClusterIdentifierSelector,omitempty" field:"local"`

	// Engine is postgres, mysql or mariadb, or for a member its cluster's engine.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Engine string `json:"engine" field:"immutable,fold"`

	// DBInstanceClass is the size, such as db.r6g.large, or db.serverless.
	// +kubebuilder:validation:MinLength=1
	DBInstanceClass string `json:"dbInstanceClass" field:"mutable,deferrable,outage"`

	// ApplyImmediately makes deferrable changes at once, not in the maintenance window. Such a
	// change also releases every change that was queued before it.
	// +optional
	ApplyImmediately *bool `json:"applyImmediately,omitempty" field:"writeOnly"`

	// AvailabilityZone holds the instance. RDS chooses one by default, and always with multiAZ.
	// +optional
	// +kubebuilder:validation:MinLength=1
	AvailabilityZone *string `json:"availabilityZone,omitempty" field:"immutable"`

	// PromotionTier orders a cluster's readers for a failover, lowest first; 1 by default. A
	// stand-alone instance has none.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=15
	PromotionTier *int32 `json:"promotionTier,omitempty" field:"local" member:"mutable" import:"default=1"`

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

	// AutoMinorVersionUpgrade lets RDS upgrade the instance in its maintenance window. One member
	// with false stops that for its whole cluster.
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

	// DBSubnetGroupName names the subnet group, and so the VPC.
	// +optional
	DBSubnetGroupName *string `json:"dbSubnetGroupName,omitempty" field:"immutable,fold" member:"inherited,fold" ref:"DBSubnetGroup.database.aws.crossplane.io"`

	// DBSubnetGroupNameRef names the DBSubnetGroup that gives dbSubnetGroupName.
	// +optional
	DBSubnetGroupNameRef *xpv2.Reference `json:"dbSubnetGroupNameRef,omitempty" field:"local"`

	// DBSubnetGroupNameSelector selects that object by label.
	// +optional
	DBSubnetGroupNameSelector *xpv2.Selector `json:"dbSubnetGroupNameSelector,omitempty" field:"local"`

	// VPCSecurityGroupIDs are the security groups; by default, the VPC's default group.
	// +optional
	VPCSecurityGroupIDs []string `json:"vpcSecurityGroupIDs,omitzero" field:"mutable,set" member:"inherited,set" ref:"SecurityGroup.ec2.aws.crossplane.io"`

	// VPCSecurityGroupIDRefs names the SecurityGroup objects that give vpcSecurityGroupIDs.
	// +optional
	VPCSecurityGroupIDRefs []xpv2.Reference `json:"vpcSecurityGroupIDRefs,omitzero" field:"local"`

	// VPCSecurityGroupIDSelector selects those objects by label.
	// +optional
	VPCSecurityGroupIDSelector *xpv2.Selector `json:"vpcSecurityGroupIDSelector,omitempty" field:"local"`

	// KMSKeyID is the id, alias or ARN of the key that encrypts the storage.
	// +optional
	KMSKeyID *string `json:"kmsKeyID,omitempty" field:"immutable" member:"inherited" ref:"Key.kms.aws.crossplane.io"`

	// KMSKeyIDRef names the Key that gives kmsKeyID.
	// +optional
	KMSKeyIDRef *xpv2.Reference `json:"kmsKeyIDRef,omitempty" field:"local"`

	// KMSKeyIDSelector selects that object by label.
	// +optional
	KMSKeyIDSelector *xpv2.Selector `json:"kmsKeyIDSelector,omitempty" field:"local"`

	// DomainIAMRoleName names the role with which RDS calls the directory in domain.
	// +optional
	DomainIAMRoleName *string `json:"domainIAMRoleName,omitempty" field:"mutable" member:"inherited" ref:"Role.iam.aws.crossplane.io"`

	// DomainIAMRoleNameRef names the Role that gives domainIAMRoleName.
	// +optional
	DomainIAMRoleNameRef *xpv2.Reference `json:"domainIAMRoleNameRef,omitempty" field:"local"`

	// DomainIAMRoleNameSelector selects that object by label.
	// +optional
	DomainIAMRoleNameSelector *xpv2.Selector `json:"domainIAMRoleNameSelector,omitempty" field:"local"`

	// BackupRetentionPeriod is how many days automated backups are kept: 1 by default, 35 at most,
	// and 0 for none. A change from or to 0 is an outage.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=35
	BackupRetentionPeriod *int32 `json:"backupRetentionPeriod,omitempty" field:"mutable,deferrable" member:"inherited"`

	// CharacterSetName can only repeat what RDS reports of an Oracle instance.
	// +optional
	CharacterSetName *string `json:"characterSetName,omitempty" field:"immutable" member:"inherited"`

	// CopyTagsToSnapshot puts the instance's tags on its snapshots, and with them its owner's
	// mark. It is true on a new stand-alone instance unless you set it.
	// +optional
	CopyTagsToSnapshot *bool `json:"copyTagsToSnapshot,omitempty" field:"mutable" member:"inherited"`

	// DBName names a database to make in a new instance.
	// +optional
	DBName *string `json:"dbName,omitempty" field:"immutable" member:"inherited"`

	// Domain is the id of an Active Directory for Kerberos logins, or "none" to leave it.
	// +optional
	Domain *string `json:"domain,omitempty" field:"mutable" member:"inherited"`

	// EnableCloudwatchLogsExports are the logs to send to CloudWatch, such as postgresql or
	// slowquery.
	// +optional
	EnableCloudwatchLogsExports []string `json:"enableCloudwatchLogsExports,omitzero" field:"mutable,set" member:"inherited,set"`

	// EnableIAMDatabaseAuthentication lets IAM principals log in.
	// +optional
	EnableIAMDatabaseAuthentication *bool `json:"enableIAMDatabaseAuthentication,omitempty" field:"mutable,deferrable" member:"inherited"`

	// EngineVersion is the lowest version to run, or a prefix such as "16". A later release of the
	// same major version counts as a match, so nothing is ever downgraded.
	// +optional
	EngineVersion *string `json:"engineVersion,omitempty" field:"mutable,deferrable,outage" member:"inherited"`

	// MasterUsername names the master user. A restored instance or a replica has its source's.
	// +optional
	MasterUsername *string `json:"masterUsername,omitempty" field:"immutable" member:"inherited"`

	// NetworkType is IPV4, the default, or DUAL.
	// +optional
	NetworkType *string `json:"networkType,omitempty" field:"mutable,outage" member:"inherited" import:"default=IPV4"`

	// Port is 5432 for PostgreSQL and 3306 for MySQL and MariaDB by default. A change restarts the
	// instance at once.
	// +optional
	Port *int32 `json:"port,omitempty" field:"mutable,outage" member:"inherited"`

	// PreferredBackupWindow is the daily time for backups, such as 02:00-03:00 (UTC). It must not
	// overlap the maintenance window.
	// +optional
	PreferredBackupWindow *BackupWindow `json:"preferredBackupWindow,omitempty" field:"mutable" member:"inherited"`

	// StorageEncrypted encrypts the storage. It is true on a new instance unless you set it, and a
	// restore or a replica follows its source.
	// +optional
	StorageEncrypted *bool `json:"storageEncrypted,omitempty" field:"immutable" member:"inherited"`

	// StorageType is gp3, gp2, io1, io2 or standard. A change from or to standard is an outage.
	// +optional
	StorageType *string `json:"storageType,omitempty" field:"mutable,deferrable" member:"inherited"`

	// AllocatedStorage is the least storage to have, in GiB. Storage never shrinks, so a larger
	// disk counts as a match. RDS rounds a growth up to a tenth.
	// +optional
	AllocatedStorage *int32 `json:"allocatedStorage,omitempty" field:"mutable,deferrable" member:"inherited"`

	// BackupTarget can only be region: Outposts are not supported.
	// +optional
	BackupTarget *string `json:"backupTarget,omitempty" field:"immutable" member:"inherited" import:"default=region"`

	// DedicatedLogVolume moves the transaction log to a volume of its own. It needs io1 or io2.
	// +optional
	DedicatedLogVolume *bool `json:"dedicatedLogVolume,omitempty" field:"mutable,deferrable,outage" member:"inherited"`

	// DeletionProtection blocks the deletion of a stand-alone instance until it is set to false.
	// +optional
	DeletionProtection *bool `json:"deletionProtection,omitempty" field:"mutable" member:"inherited"`

	// EnableCustomerOwnedIP can only be false: Outposts are not supported.
	// +optional
	EnableCustomerOwnedIP *bool `json:"enableCustomerOwnedIP,omitempty" field:"immutable" member:"inherited"`

	// IOPS is the I/O rate of io1 and io2, and of gp3 from 400 GiB.
	// +optional
	IOPS *int32 `json:"iops,omitempty" field:"mutable,deferrable" member:"inherited"`

	// LicenseModel can only repeat the engine's: postgresql-license or general-public-license.
	// +optional
	LicenseModel *string `json:"licenseModel,omitempty" field:"immutable" member:"inherited"`

	// MultiAZ keeps a standby in another zone.
	// +optional
	MultiAZ *bool `json:"multiAZ,omitempty" field:"mutable,deferrable" member:"inherited"`

	// MultiTenant can only repeat what RDS reports of an Oracle instance.
	// +optional
	MultiTenant *bool `json:"multiTenant,omitempty" field:"immutable" member:"inherited"`

	// OptionGroupName names an existing option group.
	// +optional
	OptionGroupName *string `json:"optionGroupName,omitempty" field:"mutable,deferrable,fold" member:"inherited" import:"default=default:*"`

	// StorageThroughput is the MiB per second of gp3 from 400 GiB.
	// +optional
	StorageThroughput *int32 `json:"storageThroughput,omitempty" field:"mutable,deferrable" member:"inherited"`

	// AllowMajorVersionUpgrade lets a stand-alone instance's engineVersion move to a later major
	// version.
	// +optional
	AllowMajorVersionUpgrade *bool `json:"allowMajorVersionUpgrade,omitempty" field:"writeOnly" member:"local"`

	// SkipFinalSnapshot destroys a stand-alone instance's data with it. It wins over
	// finalDBSnapshotIdentifier.
	// +optional
	SkipFinalSnapshot *bool `json:"skipFinalSnapshot,omitempty" field:"local"`

	// DeleteAutomatedBackups removes a stand-alone instance's automated backups with it; true by
	// default.
	// +optional
	DeleteAutomatedBackups *bool `json:"deleteAutomatedBackups,omitempty" field:"writeOnly" member:"local"`

	// AutogeneratePassword generates a stand-alone instance's password, unless
	// masterUserPasswordSecretRef holds one.
	// +optional
	AutogeneratePassword *bool `json:"autogeneratePassword,omitempty" field:"local"`

	// ManageMasterUserPassword has RDS keep and rotate a stand-alone instance's password in
	// Secrets Manager. The connection details then hold the secret's ARN and no password.
	// +optional
	ManageMasterUserPassword *bool `json:"manageMasterUserPassword,omitempty" field:"mutable" member:"local"`

	// MasterUserPasswordSecretRef holds a stand-alone instance's password. Editing the Secret
	// changes the password.
	// +optional
	MasterUserPasswordSecretRef *common.SecretKeySelector `json:"masterUserPasswordSecretRef,omitempty" field:"local" member:"refused"`

	// MasterUserSecretKMSKeyID encrypts the secret that RDS keeps. It is fixed while RDS manages
	// the password.
	// +optional
	// +kubebuilder:validation:MinLength=1
	MasterUserSecretKMSKeyID *string `json:"masterUserSecretKMSKeyID,omitempty" field:"mutable" member:"refused"`

	// FinalDBSnapshotIdentifier names the snapshot that the deletion of a stand-alone instance
	// leaves. By default the name is unique to this instance.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	FinalDBSnapshotIdentifier *string `json:"finalDBSnapshotIdentifier,omitempty" field:"local" member:"refused"`

	// RestoreFrom fills a new stand-alone instance with existing data.
	// +optional
	RestoreFrom *InstanceRestoreFrom `json:"restoreFrom,omitempty" field:"createOnly" member:"refused"`

	// MaxAllocatedStorage is how far a stand-alone instance's storage may grow by itself, in GiB;
	// 0 for not at all.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MaxAllocatedStorage *int32 `json:"maxAllocatedStorage,omitempty" field:"mutable" member:"refused"`

	// SourceDBInstanceID makes a read replica of the stand-alone instance with this name or, in
	// another region, this ARN.
	// +optional
	// +kubebuilder:validation:MinLength=1
	SourceDBInstanceID *string `json:"sourceDBInstanceID,omitempty" field:"immutable,fold" member:"refused" ref:"DBInstance.rds.aws.crossplane.io"`

	// SourceDBInstanceIDRef names the DBInstance that gives sourceDBInstanceID.
	// +optional
	SourceDBInstanceIDRef *xpv2.Reference `json:"sourceDBInstanceIDRef,omitempty" field:"local" member:"refused"`

	// SourceDBInstanceIDSelector selects that object by label.
	// +optional
	SourceDBInstanceIDSelector *xpv2.Selector `json:"sourceDBInstanceIDSelector,omitempty" field:"local" member:"refused"`

	RefusedInstanceFields `json:",inline"`
}
