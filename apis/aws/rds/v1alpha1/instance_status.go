package v1alpha1

import "github.com/trimtab-cloud/trimtab/apis/common"

// DBInstanceObservation is what RDS reports of an instance. Times are in RFC 3339.
type DBInstanceObservation struct {
	// DBInstanceStatus is RDS's word for the instance's state.
	DBInstanceStatus string `json:"dbInstanceStatus,omitempty"`
	// StatusInfos say more about it.
	StatusInfos []StatusInfo `json:"statusInfos,omitempty"`
	// DBInstanceARN is the instance's ARN.
	DBInstanceARN string `json:"dbInstanceARN,omitempty"`
	// DBInstanceIdentifier is its name.
	DBInstanceIdentifier string `json:"dbInstanceIdentifier,omitempty"`
	// DbiResourceID tells it from earlier instances of that name.
	DbiResourceID string `json:"dbiResourceID,omitempty"`
	// DBClusterIdentifier is its cluster.
	DBClusterIdentifier string `json:"dbClusterIdentifier,omitempty"`
	// InstanceCreateTime is when it was made.
	InstanceCreateTime string `json:"instanceCreateTime,omitempty"`
	// DBInstanceClass is the size that runs now.
	DBInstanceClass string `json:"dbInstanceClass,omitempty"`
	// EngineVersion is the version that runs now.
	EngineVersion string `json:"engineVersion,omitempty"`
	// AllocatedStorage is the present size in GiB.
	AllocatedStorage *int32 `json:"allocatedStorage,omitempty"`
	// StorageType is the present type of storage.
	StorageType string `json:"storageType,omitempty"`
	// BackupRetentionPeriod is how many days automated backups are kept now.
	BackupRetentionPeriod *int32 `json:"backupRetentionPeriod,omitempty"`
	// PendingModifiedValues are changes that RDS has accepted and not yet made.
	PendingModifiedValues *InstancePendingValues `json:"pendingModifiedValues,omitempty"`
	// PercentProgress is how far a long operation has come.
	PercentProgress string `json:"percentProgress,omitempty" field:"volatile"`
	// AutomaticRestartTime is when a stopped instance starts by itself.
	AutomaticRestartTime string `json:"automaticRestartTime,omitempty"`

	// Endpoint reaches this one instance.
	Endpoint *Endpoint `json:"endpoint,omitempty"`
	// DBSubnetGroup is the subnet group in use.
	DBSubnetGroup *InstanceSubnetGroup `json:"dbSubnetGroup,omitempty"`
	// VPCSecurityGroups are the security groups in use.
	VPCSecurityGroups []SecurityGroupMembership `json:"vpcSecurityGroups,omitempty"`
	// CertificateDetails describe the server's certificate.
	CertificateDetails *CertificateDetails `json:"certificateDetails,omitempty"`
	// DBParameterGroups say whether parameters wait for a reboot.
	DBParameterGroups []InstanceParameterGroup `json:"dbParameterGroups,omitempty"`
	// OptionGroupMemberships are the option groups in use.
	OptionGroupMemberships []InstanceOptionGroup `json:"optionGroupMemberships,omitempty"`
	// IAMDatabaseAuthenticationEnabled says that IAM principals can log in.
	IAMDatabaseAuthenticationEnabled *bool `json:"iamDatabaseAuthenticationEnabled,omitempty"`
	// DomainMemberships are the directories that it has joined.
	DomainMemberships []DomainMembership `json:"domainMemberships,omitempty"`
	// KMSKeyID is the key that encrypts the storage.
	KMSKeyID string `json:"kmsKeyID,omitempty"`
	// StorageEncryptionType is none, sse-kms for a KMS key of the account, or sse-rds for a key
	// that AWS owns. With sse-rds the data is encrypted although storageEncrypted is false.
	StorageEncryptionType string `json:"storageEncryptionType,omitempty"`
	// EnabledCloudwatchLogsExports are the logs that go to CloudWatch.
	EnabledCloudwatchLogsExports []string `json:"enabledCloudwatchLogsExports,omitempty"`
	// EnhancedMonitoringResourceARN is the log stream of Enhanced Monitoring.
	EnhancedMonitoringResourceARN string `json:"enhancedMonitoringResourceARN,omitempty"`
	// PerformanceInsightsEnabled says that Performance Insights is on.
	PerformanceInsightsEnabled *bool `json:"performanceInsightsEnabled,omitempty"`
	// TagList holds all tags, Trimtab's own too.
	TagList []common.ObservedTag `json:"tagList,omitempty"`
	// LatestRestorableTime is the last moment that can be restored.
	LatestRestorableTime string `json:"latestRestorableTime,omitempty" field:"volatile"`

	ActivityStream   `json:",inline"`
	StandAloneStatus `json:",inline"`
}

// StandAloneStatus holds the fields that RDS fills mostly for instances outside a cluster.
type StandAloneStatus struct {
	ActivityStreamEngineNativeAuditFieldsIncluded *bool                  `json:"activityStreamEngineNativeAuditFieldsIncluded,omitempty"`
	ActivityStreamPolicyStatus                    string                 `json:"activityStreamPolicyStatus,omitempty"`
	AssociatedRoles                               []RoleAssociation      `json:"associatedRoles,omitempty"`
	AutomationMode                                string                 `json:"automationMode,omitempty"`
	AWSBackupRecoveryPointARN                     string                 `json:"awsBackupRecoveryPointARN,omitempty"`
	CustomerOwnedIPEnabled                        *bool                  `json:"customerOwnedIPEnabled,omitempty"`
	DatabaseRole                                  string                 `json:"databaseRole,omitempty"`
	DBInstanceAutomatedBackupsReplications        []BackupReplication    `json:"dbInstanceAutomatedBackupsReplications,omitempty"`
	DBInstancePort                                *int32                 `json:"dbInstancePort,omitempty"`
	DBSecurityGroups                              []ClassicSecurityGroup `json:"dbSecurityGroups,omitempty"`
	IsStorageConfigUpgradeAvailable               *bool                  `json:"isStorageConfigUpgradeAvailable,omitempty"`
	ListenerEndpoint                              *Endpoint              `json:"listenerEndpoint,omitempty"`
	MasterUserSecret                              *MasterUserSecret      `json:"masterUserSecret,omitempty"`
	ReadReplicaDBClusterIdentifiers               []string               `json:"readReplicaDBClusterIdentifiers,omitempty"`
	ReadReplicaDBInstanceIdentifiers              []string               `json:"readReplicaDBInstanceIdentifiers,omitempty"`
	ReadReplicaSourceDBClusterIdentifier          string                 `json:"readReplicaSourceDBClusterIdentifier,omitempty"`
	ReadReplicaSourceDBInstanceIdentifier         string                 `json:"readReplicaSourceDBInstanceIdentifier,omitempty"`
	ReplicaMode                                   string                 `json:"replicaMode,omitempty"`
	ResumeFullAutomationModeTime                  string                 `json:"resumeFullAutomationModeTime,omitempty"`
	SecondaryAvailabilityZone                     string                 `json:"secondaryAvailabilityZone,omitempty"`
}

// InstancePendingValues are an instance's changes that RDS has yet to make.
type InstancePendingValues struct {
	AllocatedStorage                 *int32 `json:"allocatedStorage,omitempty"`
	AutomationMode                   string `json:"automationMode,omitempty"`
	BackupRetentionPeriod            *int32 `json:"backupRetentionPeriod,omitempty"`
	CACertificateIdentifier          string `json:"caCertificateIdentifier,omitempty"`
	DBInstanceClass                  string `json:"dbInstanceClass,omitempty"`
	DBInstanceIdentifier             string `json:"dbInstanceIdentifier,omitempty"`
	DBSubnetGroupName                string `json:"dbSubnetGroupName,omitempty"`
	DedicatedLogVolume               *bool  `json:"dedicatedLogVolume,omitempty"`
	Engine                           string `json:"engine,omitempty"`
	EngineVersion                    string `json:"engineVersion,omitempty"`
	IAMDatabaseAuthenticationEnabled *bool  `json:"iamDatabaseAuthenticationEnabled,omitempty"`
	IOPS                             *int32 `json:"iops,omitempty"`
	LicenseModel                     string `json:"licenseModel,omitempty"`
	// MasterUserPassword reads **** while a new password is being set.
	MasterUserPassword           string             `json:"masterUserPassword,omitempty"`
	MultiAZ                      *bool              `json:"multiAZ,omitempty"`
	MultiTenant                  *bool              `json:"multiTenant,omitempty"`
	PendingCloudwatchLogsExports *PendingLogExports `json:"pendingCloudwatchLogsExports,omitempty"`
	Port                         *int32             `json:"port,omitempty"`
	ProcessorFeatures            []ProcessorFeature `json:"processorFeatures,omitempty"`
	ResumeFullAutomationModeTime string             `json:"resumeFullAutomationModeTime,omitempty"`
	StorageThroughput            *int32             `json:"storageThroughput,omitempty"`
	StorageType                  string             `json:"storageType,omitempty"`
}

// Endpoint is where an instance listens.
type Endpoint struct {
	Address      string `json:"address,omitempty"`
	Port         *int32 `json:"port,omitempty"`
	HostedZoneID string `json:"hostedZoneID,omitempty"`
}

// StatusInfo is a detail of an instance's state.
type StatusInfo struct {
	StatusType string `json:"statusType,omitempty"`
	Status     string `json:"status,omitempty"`
	Normal     *bool  `json:"normal,omitempty"`
	Message    string `json:"message,omitempty"`
}

// CertificateDetails describe a server certificate.
type CertificateDetails struct {
	CAIdentifier string `json:"cAIdentifier,omitempty"`
	ValidTill    string `json:"validTill,omitempty"`
}

// InstanceParameterGroup is an instance's parameter group.
type InstanceParameterGroup struct {
	DBParameterGroupName string `json:"dbParameterGroupName,omitempty"`
	ParameterApplyStatus string `json:"parameterApplyStatus,omitempty"`
}

// InstanceOptionGroup is an instance's option group.
type InstanceOptionGroup struct {
	OptionGroupName string `json:"optionGroupName,omitempty"`
	Status          string `json:"status,omitempty"`
}

// InstanceSubnetGroup is an instance's subnet group.
type InstanceSubnetGroup struct {
	DBSubnetGroupName        string   `json:"dbSubnetGroupName,omitempty"`
	DBSubnetGroupARN         string   `json:"dbSubnetGroupARN,omitempty"`
	DBSubnetGroupDescription string   `json:"dbSubnetGroupDescription,omitempty"`
	SubnetGroupStatus        string   `json:"subnetGroupStatus,omitempty"`
	Subnets                  []Subnet `json:"subnets,omitempty"`
	SupportedNetworkTypes    []string `json:"supportedNetworkTypes,omitempty"`
	VPCID                    string   `json:"vpcID,omitempty"`
}

// Subnet is a member of a subnet group.
type Subnet struct {
	SubnetIdentifier       string   `json:"subnetIdentifier,omitempty"`
	SubnetStatus           string   `json:"subnetStatus,omitempty"`
	SubnetAvailabilityZone *Zone    `json:"subnetAvailabilityZone,omitempty"`
	SubnetOutpost          *Outpost `json:"subnetOutpost,omitempty"`
}

// Zone is an availability zone.
type Zone struct {
	Name string `json:"name,omitempty"`
}

// Outpost is an AWS Outpost.
type Outpost struct {
	ARN string `json:"arn,omitempty"`
}

// BackupReplication is a copy of an instance's backups in another region.
type BackupReplication struct {
	DBInstanceAutomatedBackupsARN string `json:"dbInstanceAutomatedBackupsARN,omitempty"`
}

// ClassicSecurityGroup is a security group outside any VPC.
type ClassicSecurityGroup struct {
	DBSecurityGroupName string `json:"dbSecurityGroupName,omitempty"`
	Status              string `json:"status,omitempty"`
}
