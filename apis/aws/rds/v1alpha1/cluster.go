package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// DBClusterParameters describe an Aurora cluster: its storage, endpoints and
// master user. It serves queries once it has a DBInstance.
//
// +trimtab:kind:plural=dbclusters
// +trimtab:column:name=STATUS,path=.status.atProvider.status
// +trimtab:column:name=VERSION,path=.status.atProvider.engineVersion
// +trimtab:column:name=WRITER,path=.status.atProvider.dbClusterMembers[?(@.isClusterWriter==true)].dbInstanceIdentifier
// +trimtab:column:name=QUEUED,path=.status.atProvider.pendingModifiedValues.engineVersion
// +trimtab:publishesConfig
// +kubebuilder:validation:XValidation:rule="!self.?manageMasterUserPassword.orValue(false) || (!has(self.masterUserPasswordSecretRef) && !self.?autogeneratePassword.orValue(false))",message="manageMasterUserPassword excludes masterUserPasswordSecretRef and autogeneratePassword: keep one source of the password"
// +kubebuilder:validation:XValidation:rule="!has(self.masterUserSecretKMSKeyID) || self.?manageMasterUserPassword.orValue(false)",message="masterUserSecretKMSKeyID needs manageMasterUserPassword: true"
// +kubebuilder:validation:XValidation:rule="!has(self.scalingConfiguration) || !has(self.serverlessV2ScalingConfiguration)",message="scalingConfiguration (Serverless v1) excludes serverlessV2ScalingConfiguration: keep one"
// +kubebuilder:validation:XValidation:rule="!has(self.restoreFrom) || !has(self.replicationSourceIdentifier)",message="restoreFrom excludes replicationSourceIdentifier: keep one source of the data"
// +kubebuilder:validation:XValidation:rule="!has(self.destinationRegion) || self.destinationRegion == self.region",message="destinationRegion must equal region: a replica is made in its own region"
// +kubebuilder:validation:XValidation:rule="!self.engine.lowerAscii().startsWith('aurora') || (self.?allocatedStorage.orValue(1) <= 1 && !has(self.dbClusterInstanceClass) && self.?iops.orValue(0) == 0 && !self.?publiclyAccessible.orValue(false))",message="allocatedStorage, iops, dbClusterInstanceClass and publiclyAccessible are for Multi-AZ clusters: Aurora's storage grows by itself, and each DBInstance sets its own class and access"
// +kubebuilder:validation:XValidation:rule="!has(self.preferredBackupWindow) || !has(self.preferredMaintenanceWindow) || !self.preferredBackupWindow.matches('^[0-9]+:[0-9]+-[0-9]+:[0-9]+$') || !self.preferredMaintenanceWindow.matches('^[A-Za-z]+:[0-9]+:[0-9]+-[A-Za-z]+:[0-9]+:[0-9]+$') || [self.preferredBackupWindow.replace('-', ':').split(':')].all(b, [self.preferredMaintenanceWindow.lowerAscii().replace('-', ':').split(':')].all(m, [(int(b[0]) - int(m[1])) * 60 + int(b[1]) - int(m[2])].all(lead, (1440 - lead) % 1440 >= ((int(b[2]) - int(b[0])) * 60 + int(b[3]) - int(b[1]) + 1440) % 1440 && (1440 + lead) % 1440 >= (('montuewedthufrisatsun'.indexOf(m[3]) - 'montuewedthufrisatsun'.indexOf(m[0])) / 3 * 1440 + (int(m[4]) - int(m[1])) * 60 + int(m[5]) - int(m[2]) + 10080) % 10080)))",message="preferredBackupWindow overlaps preferredMaintenanceWindow: move one of them"
type DBClusterParameters struct {
	// Region holds the cluster.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Region string `json:"region" field:"region"`

	// Engine is aurora-postgresql or aurora-mysql; postgres or mysql makes a Multi-AZ cluster.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Engine string `json:"engine" field:"immutable,fold"`

	// EngineVersion is the lowest version to run, or a prefix such as "15". A later release of
	// the same major version counts as a match, so nothing is ever downgraded.
	// +optional
	// +kubebuilder:validation:MinLength=1
	EngineVersion *string `json:"engineVersion,omitempty" field:"mutable,deferrable,outage"`

	// AllowMajorVersionUpgrade lets engineVersion move to a later major version. A snapshot is taken first.
	// +optional
	AllowMajorVersionUpgrade *bool `json:"allowMajorVersionUpgrade,omitempty" field:"writeOnly"`

	// AutoMinorVersionUpgrade lets RDS upgrade the cluster in its maintenance window.
	// +optional
	AutoMinorVersionUpgrade *bool `json:"autoMinorVersionUpgrade,omitempty" field:"mutable" import:"default=true"`

	// EngineLifecycleSupport says whether the cluster may enter paid extended support.
	// +optional
	// +kubebuilder:validation:Enum=open-source-rds-extended-support;open-source-rds-extended-support-disabled
	EngineLifecycleSupport *string `json:"engineLifecycleSupport,omitempty" field:"mutable"`

	// EngineMode is provisioned by default, also for Serverless v2. It can only change from
	// serverless to provisioned.
	// +optional
	// +kubebuilder:validation:MinLength=1
	EngineMode *string `json:"engineMode,omitempty" field:"mutable,outage" import:"default=provisioned"`

	// ApplyImmediately makes deferrable changes at once, not in the maintenance window. Such a
	// change also releases every change that was queued before it.
	// +optional
	ApplyImmediately *bool `json:"applyImmediately,omitempty" field:"writeOnly"`

	// MasterUsername names the master user. A restored cluster or a replica has its source's.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z][A-Za-z0-9_]*$')",message="use letters, digits and '_', with a letter first"
	MasterUsername *string `json:"masterUsername,omitempty" field:"immutable"`

	// MasterUserPasswordSecretRef holds the master password. Editing the Secret changes the
	// password.
	// +optional
	MasterUserPasswordSecretRef *common.SecretKeySelector `json:"masterUserPasswordSecretRef,omitempty" field:"local"`

	// AutogeneratePassword generates the password, unless masterUserPasswordSecretRef holds
	// one.
	// +optional
	AutogeneratePassword *bool `json:"autogeneratePassword,omitempty" field:"local"`

	// ManageMasterUserPassword has RDS keep and rotate the password in Secrets Manager. The
	// connection details then hold the secret's ARN and no password.
	// +optional
	ManageMasterUserPassword *bool `json:"manageMasterUserPassword,omitempty" field:"mutable"`

	// MasterUserSecretKMSKeyID encrypts that secret. It is fixed while RDS manages the
	// password.
	// +optional
	// +kubebuilder:validation:MinLength=1
	MasterUserSecretKMSKeyID *string `json:"masterUserSecretKMSKeyID,omitempty" field:"mutable"`

	// EnableIAMDatabaseAuthentication lets IAM principals log in.
	// +optional
	EnableIAMDatabaseAuthentication *bool `json:"enableIAMDatabaseAuthentication,omitempty" field:"mutable,deferrable"`

	// DatabaseName names a database to make in a new cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self.matches('^[A-Za-z_][A-Za-z0-9_]*$')",message="use letters, digits and '_', with no digit first"
	DatabaseName *string `json:"databaseName,omitempty" field:"immutable"`

	// CharacterSetName is the cluster's character set.
	// +optional
	// +kubebuilder:validation:MinLength=1
	CharacterSetName *string `json:"characterSetName,omitempty" field:"immutable"`

	// DBClusterParameterGroupName names the cluster's parameter group. Members take up a new
	// one when they reboot.
	// +optional
	// +kubebuilder:validation:MinLength=1
	DBClusterParameterGroupName *string `json:"dbClusterParameterGroupName,omitempty" field:"mutable,fold" ref:"DBClusterParameterGroup.rds.aws.crossplane.io" import:"default=default.*"`

	// DBClusterParameterGroupNameRef names the DBClusterParameterGroup that gives
	// dbClusterParameterGroupName.
	// +optional
	DBClusterParameterGroupNameRef *xpv2.Reference `json:"dbClusterParameterGroupNameRef,omitempty" field:"local"`

	// DBClusterParameterGroupNameSelector selects that object by label.
	// +optional
	DBClusterParameterGroupNameSelector *xpv2.Selector `json:"dbClusterParameterGroupNameSelector,omitempty" field:"local"`

	// DBInstanceParameterGroupName is the parameter group that all members move to in a major
	// upgrade. It is sent with such an upgrade only.
	// +optional
	// +kubebuilder:validation:MinLength=1
	DBInstanceParameterGroupName *string `json:"dbInstanceParameterGroupName,omitempty" field:"writeOnly" ref:"DBParameterGroup.rds.aws.crossplane.io"`

	// DBInstanceParameterGroupNameRef names the DBParameterGroup that gives
	// dbInstanceParameterGroupName.
	// +optional
	DBInstanceParameterGroupNameRef *xpv2.Reference `json:"dbInstanceParameterGroupNameRef,omitempty" field:"local"`

	// DBInstanceParameterGroupNameSelector selects that object by label.
	// +optional
	DBInstanceParameterGroupNameSelector *xpv2.Selector `json:"dbInstanceParameterGroupNameSelector,omitempty" field:"local"`

	// Port is 5432 for PostgreSQL and 3306 for MySQL by default. A change reboots every member
	// at once.
	// +optional
	// +kubebuilder:validation:Minimum=1150
	// +kubebuilder:validation:Maximum=65535
	Port *int32 `json:"port,omitempty" field:"mutable,outage"`

	// DBSubnetGroupName names the subnet group, and so the VPC.
	// +optional
	// +kubebuilder:validation:MinLength=1
	DBSubnetGroupName *string `json:"dbSubnetGroupName,omitempty" field:"immutable,fold" ref:"DBSubnetGroup.database.aws.crossplane.io"`

	// DBSubnetGroupNameRef names the DBSubnetGroup that gives dbSubnetGroupName.
	// +optional
	DBSubnetGroupNameRef *xpv2.Reference `json:"dbSubnetGroupNameRef,omitempty" field:"local"`

	// DBSubnetGroupNameSelector selects that object by label.
	// +optional
	DBSubnetGroupNameSelector *xpv2.Selector `json:"dbSubnetGroupNameSelector,omitempty" field:"local"`

	// VPCSecurityGroupIDs are the cluster's security groups; by default, the VPC's default
	// group.
	// +optional
	VPCSecurityGroupIDs []string `json:"vpcSecurityGroupIDs,omitzero" field:"mutable,set" ref:"SecurityGroup.ec2.aws.crossplane.io"`

	// VPCSecurityGroupIDRefs names the SecurityGroup objects that give vpcSecurityGroupIDs.
	// +optional
	VPCSecurityGroupIDRefs []xpv2.Reference `json:"vpcSecurityGroupIDRefs,omitzero" field:"local"`

	// VPCSecurityGroupIDSelector selects those objects by label.
	// +optional
	VPCSecurityGroupIDSelector *xpv2.Selector `json:"vpcSecurityGroupIDSelector,omitempty" field:"local"`

	// AvailabilityZones are zones that hold the storage. RDS fills the list up to three.
	// +optional
	// +kubebuilder:validation:MaxItems=3
	AvailabilityZones []string `json:"availabilityZones,omitzero" field:"immutable,subset"`

	// NetworkType is IPV4, the default, or DUAL.
	// +optional
	// +kubebuilder:validation:Enum=IPV4;DUAL
	NetworkType *string `json:"networkType,omitempty" field:"mutable" import:"default=IPV4"`

	// EnableHTTPEndpoint switches the Data API on.
	// +optional
	EnableHTTPEndpoint *bool `json:"enableHTTPEndpoint,omitempty" field:"mutable"`

	// Domain is the id of an Active Directory for Kerberos logins, or "none" to leave it.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Domain *string `json:"domain,omitempty" field:"mutable"`

	// DomainIAMRoleName names the role with which RDS calls that directory.
	// +optional
	// +kubebuilder:validation:MinLength=1
	DomainIAMRoleName *string `json:"domainIAMRoleName,omitempty" field:"mutable" ref:"Role.iam.aws.crossplane.io"`

	// DomainIAMRoleNameRef names the Role that gives domainIAMRoleName.
	// +optional
	DomainIAMRoleNameRef *xpv2.Reference `json:"domainIAMRoleNameRef,omitempty" field:"local"`

	// DomainIAMRoleNameSelector selects that object by label.
	// +optional
	DomainIAMRoleNameSelector *xpv2.Selector `json:"domainIAMRoleNameSelector,omitempty" field:"local"`

	// AssociatedRoles are IAM roles with which the database calls other services. Roles that
	// others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	AssociatedRoles []AssociatedRole `json:"associatedRoles,omitzero" field:"mutable,keyed"`

	// ServerlessV2ScalingConfiguration bounds the members of class db.serverless.
	// +optional
	ServerlessV2ScalingConfiguration *ServerlessV2Scaling `json:"serverlessV2ScalingConfiguration,omitempty" field:"mutable"`

	// ScalingConfiguration bounds a cluster whose engineMode is serverless.
	// +optional
	ScalingConfiguration *ServerlessV1Scaling `json:"scalingConfiguration,omitempty" field:"mutable"`

	// StorageType is aurora, the default, or aurora-iopt1. A Multi-AZ cluster takes io1, io2
	// or gp3.
	// +optional
	// +kubebuilder:validation:MinLength=1
	StorageType *string `json:"storageType,omitempty" field:"mutable,deferrable" import:"default=aurora"`

	// StorageEncrypted encrypts the storage.
	// +optional
	StorageEncrypted *bool `json:"storageEncrypted,omitempty" field:"immutable"`

	// KMSKeyID is the id, alias or ARN of the key that encrypts it.
	// +optional
	// +kubebuilder:validation:MinLength=1
	KMSKeyID *string `json:"kmsKeyID,omitempty" field:"immutable" ref:"Key.kms.aws.crossplane.io"`

	// KMSKeyIDRef names the Key that gives kmsKeyID.
	// +optional
	KMSKeyIDRef *xpv2.Reference `json:"kmsKeyIDRef,omitempty" field:"local"`

	// KMSKeyIDSelector selects that object by label.
	// +optional
	KMSKeyIDSelector *xpv2.Selector `json:"kmsKeyIDSelector,omitempty" field:"local"`

	// BackupRetentionPeriod is how many days automated backups are kept; 1 by default.
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=35
	BackupRetentionPeriod *int32 `json:"backupRetentionPeriod,omitempty" field:"mutable,deferrable"`

	// PreferredBackupWindow is the daily time for backups, such as 02:00-03:00 (UTC).
	// +optional
	PreferredBackupWindow *BackupWindow `json:"preferredBackupWindow,omitempty" field:"mutable"`

	// PreferredMaintenanceWindow is the weekly time for deferred changes, such as
	// sun:05:00-sun:06:00 (UTC). It must not overlap the backup window.
	// +optional
	PreferredMaintenanceWindow *MaintenanceWindow `json:"preferredMaintenanceWindow,omitempty" field:"mutable"`

	// BacktrackWindow is how many seconds an Aurora MySQL cluster can be wound back; 0 for
	// none.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=259200
	BacktrackWindow *int64 `json:"backtrackWindow,omitempty" field:"mutable"`

	// CopyTagsToSnapshot puts the cluster's tags on its snapshots, and with them its owner's mark.
	// It is true on a new cluster unless you set it.
	// +optional
	CopyTagsToSnapshot *bool `json:"copyTagsToSnapshot,omitempty" field:"mutable"`

	// RestoreFrom fills a new cluster with existing data.
	// +optional
	RestoreFrom *RestoreFrom `json:"restoreFrom,omitempty" field:"createOnly"`

	// DeletionProtection blocks deletion until it is set to false.
	// +optional
	DeletionProtection *bool `json:"deletionProtection,omitempty" field:"mutable"`

	// SkipFinalSnapshot destroys the data with the cluster. It wins over
	// finalDBSnapshotIdentifier.
	// +optional
	SkipFinalSnapshot *bool `json:"skipFinalSnapshot,omitempty" field:"local"`

	// FinalDBSnapshotIdentifier names the snapshot that a deletion leaves. By default the name
	// is unique to this cluster.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	// +kubebuilder:validation:XValidation:rule="self == '' || self.matches('^[A-Za-z](-?[A-Za-z0-9])*$')",message="use letters, digits and single hyphens, with a letter first and no hyphen last"
	FinalDBSnapshotIdentifier *string `json:"finalDBSnapshotIdentifier,omitempty" field:"local"`

	// DeleteAutomatedBackups is true by default; false keeps them after a deletion until they
	// expire.
	// +optional
	DeleteAutomatedBackups *bool `json:"deleteAutomatedBackups,omitempty" field:"writeOnly"`

	// EnableCloudwatchLogsExports are the logs to send to CloudWatch, such as postgresql or
	// audit.
	// +optional
	EnableCloudwatchLogsExports []string `json:"enableCloudwatchLogsExports,omitzero" field:"mutable,set,deferrable"`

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

	// DatabaseInsightsMode is standard or advanced, which needs 465 days of Performance
	// Insights.
	// +optional
	// +kubebuilder:validation:Enum=standard;advanced
	DatabaseInsightsMode string `json:"databaseInsightsMode,omitempty" field:"mutable" import:"default=standard"`

	// GlobalClusterIdentifier names a global database to join: as its primary if it has none, and otherwise as a
	// secondary. Without masterUsername the cluster waits for the primary.
	// +optional
	// +kubebuilder:validation:MinLength=1
	GlobalClusterIdentifier *string `json:"globalClusterIdentifier,omitempty" field:"immutable,fold" ref:"GlobalCluster.rds.aws.crossplane.io"`

	// GlobalClusterIdentifierRef names the GlobalCluster that gives globalClusterIdentifier.
	// +optional
	GlobalClusterIdentifierRef *xpv2.Reference `json:"globalClusterIdentifierRef,omitempty" field:"local"`

	// GlobalClusterIdentifierSelector selects that object by label.
	// +optional
	GlobalClusterIdentifierSelector *xpv2.Selector `json:"globalClusterIdentifierSelector,omitempty" field:"local"`

	// EnableGlobalWriteForwarding lets a secondary cluster pass writes to the primary.
	// +optional
	EnableGlobalWriteForwarding *bool `json:"enableGlobalWriteForwarding,omitempty" field:"mutable"`

	// EnableLocalWriteForwarding lets readers pass writes to the writer.
	// +optional
	EnableLocalWriteForwarding *bool `json:"enableLocalWriteForwarding,omitempty" field:"mutable"`

	// ReplicationSourceIdentifier is the ARN of a cluster or instance to replicate.
	// +optional
	// +kubebuilder:validation:MinLength=1
	ReplicationSourceIdentifier *string `json:"replicationSourceIdentifier,omitempty" field:"immutable"`

	// SourceRegion holds that source, if it is encrypted and in another region.
	// +optional
	SourceRegion *string `json:"sourceRegion,omitempty" field:"createOnly"`

	// PreSignedURL is a signed create request for the source's region. Giving sourceRegion
	// makes one.
	// +optional
	PreSignedURL *string `json:"preSignedURL,omitempty" field:"writeOnly,secret"`

	// DestinationRegion can only repeat region.
	// +optional
	DestinationRegion *string `json:"destinationRegion,omitempty" field:"local"`

	// DBClusterInstanceClass is the size of a Multi-AZ cluster's instances.
	// +optional
	// +kubebuilder:validation:MinLength=1
	DBClusterInstanceClass *string `json:"dbClusterInstanceClass,omitempty" field:"mutable,outage"`

	// AllocatedStorage is a Multi-AZ cluster's storage in GiB. Aurora's grows by itself and
	// reads as 1.
	// +optional
	AllocatedStorage *int32 `json:"allocatedStorage,omitempty" field:"mutable,deferrable" import:"default=1"`

	// IOPS is a Multi-AZ cluster's provisioned I/O rate.
	// +optional
	IOPS *int32 `json:"iops,omitempty" field:"mutable,deferrable"`

	// PubliclyAccessible gives a Multi-AZ cluster public addresses. For Aurora, set it on each
	// DBInstance.
	// +optional
	PubliclyAccessible *bool `json:"publiclyAccessible,omitempty" field:"immutable"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`

	// OptionGroupName is refused: a cluster's option group cannot be chosen.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="optionGroupName is not supported: a cluster's option group cannot be chosen"
	OptionGroupName *string `json:"optionGroupName,omitempty" field:"refused"`

	// DBSystemID is refused: it is for RDS Custom.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="dbSystemID is not supported: it is for RDS Custom"
	DBSystemID *string `json:"dbSystemID,omitempty" field:"refused"`

	// RDSCustomClusterConfiguration is refused: it is for RDS Custom.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="rdsCustomClusterConfiguration is not supported: it is for RDS Custom"
	RDSCustomClusterConfiguration *CustomClusterConfiguration `json:"rdsCustomClusterConfiguration,omitempty" field:"refused"`
}
