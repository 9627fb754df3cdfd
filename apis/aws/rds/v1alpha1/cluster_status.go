package v1alpha1

import "github.com/trimtab-cloud/trimtab/apis/common"

// DBClusterObservation is what RDS reports of a cluster. Times are in RFC 3339.
type DBClusterObservation struct {
	// Status is RDS's word for the cluster's state.
	Status string `json:"status,omitempty"`
	// DBClusterARN is the cluster's ARN.
	DBClusterARN string `json:"dbClusterARN,omitempty"`
	// DBClusterIdentifier is its name.
	DBClusterIdentifier string `json:"dbClusterIdentifier,omitempty"`
	// DBClusterResourceID tells it from earlier clusters of that name.
	DBClusterResourceID string `json:"dbClusterResourceID,omitempty"`
	// ClusterCreateTime is when it was made.
	ClusterCreateTime string `json:"clusterCreateTime,omitempty"`
	// EngineVersion is the version that runs now.
	EngineVersion string `json:"engineVersion,omitempty"`
	// PendingModifiedValues are changes that RDS has accepted and not yet made.
	PendingModifiedValues *ClusterPendingValues `json:"pendingModifiedValues,omitempty"`
	// PercentProgress is how far a long operation has come.
	PercentProgress string `json:"percentProgress,omitempty" field:"volatile"`
	// AutomaticRestartTime is when a stopped cluster starts by itself.
	AutomaticRestartTime string `json:"automaticRestartTime,omitempty"`
	// DeletionProtection says whether RDS refuses to delete the cluster.
	DeletionProtection *bool `json:"deletionProtection,omitempty"`

	// Endpoint is the writer's host name.
	Endpoint string `json:"endpoint,omitempty"`
	// ReaderEndpoint is a host name that spreads over the readers.
	ReaderEndpoint string `json:"readerEndpoint,omitempty"`
	// CustomEndpoints are further host names.
	CustomEndpoints []string `json:"customEndpoints,omitempty"`
	// Port is the port of all of them.
	Port *int32 `json:"port,omitempty"`
	// HostedZoneID is their Route 53 zone.
	HostedZoneID string `json:"hostedZoneID,omitempty"`
	// HTTPEndpointEnabled says that the Data API is on.
	HTTPEndpointEnabled *bool `json:"httpEndpointEnabled,omitempty"`
	// DBSubnetGroup is the subnet group in use.
	DBSubnetGroup string `json:"dbSubnetGroup,omitempty"`
	// VPCSecurityGroups are the security groups in use.
	VPCSecurityGroups []SecurityGroupMembership `json:"vpcSecurityGroups,omitempty"`

	// DBClusterMembers are the cluster's instances.
	DBClusterMembers []ClusterMember `json:"dbClusterMembers,omitempty"`
	// MultiAZ says that they span zones.
	MultiAZ *bool `json:"multiAZ,omitempty"`
	// DBClusterParameterGroup is the parameter group in use.
	DBClusterParameterGroup string `json:"dbClusterParameterGroup,omitempty"`
	// DBClusterOptionGroupMemberships are the option groups in use.
	DBClusterOptionGroupMemberships []ClusterOptionGroup `json:"dbClusterOptionGroupMemberships,omitempty"`
	// Capacity is a Serverless v1 cluster's present size.
	Capacity *int32 `json:"capacity,omitempty" field:"volatile"`
	// ScalingConfigurationInfo is its range.
	ScalingConfigurationInfo *ServerlessV1Scaling `json:"scalingConfigurationInfo,omitempty"`

	// MasterUserSecret is where RDS keeps a password that it manages.
	MasterUserSecret *MasterUserSecret `json:"masterUserSecret,omitempty"`
	// IAMDatabaseAuthenticationEnabled says that IAM principals can log in now.
	IAMDatabaseAuthenticationEnabled *bool `json:"iamDatabaseAuthenticationEnabled,omitempty"`
	// AssociatedRoles are the roles that the database may use.
	AssociatedRoles []RoleAssociation `json:"associatedRoles,omitempty"`
	// DomainMemberships are the directories that it has joined.
	DomainMemberships []DomainMembership `json:"domainMemberships,omitempty"`
	// KMSKeyID is the key that encrypts the storage.
	KMSKeyID string `json:"kmsKeyID,omitempty"`
	// StorageEncryptionType is none, sse-kms for a KMS key of the account, or sse-rds for a key
	// that AWS owns. With sse-rds the data is encrypted although storageEncrypted is false.
	StorageEncryptionType string `json:"storageEncryptionType,omitempty"`
	// IOOptimizedNextAllowedModificationTime is when storageType can next become aurora-iopt1.
	IOOptimizedNextAllowedModificationTime string `json:"iOOptimizedNextAllowedModificationTime,omitempty"`

	// EarliestRestorableTime is the first moment that can be restored.
	EarliestRestorableTime string `json:"earliestRestorableTime,omitempty" field:"volatile"`
	// LatestRestorableTime is the last.
	LatestRestorableTime string `json:"latestRestorableTime,omitempty" field:"volatile"`
	// EarliestBacktrackTime is how far the cluster can be wound back.
	EarliestBacktrackTime string `json:"earliestBacktrackTime,omitempty" field:"volatile"`
	// BacktrackConsumedChangeRecords counts the records kept for that.
	BacktrackConsumedChangeRecords *int64 `json:"backtrackConsumedChangeRecords,omitempty" field:"volatile"`
	// AWSBackupRecoveryPointARN is its recovery point in AWS Backup.
	AWSBackupRecoveryPointARN string `json:"awsBackupRecoveryPointARN,omitempty"`
	// CloneGroupID is shared by a cluster and its clones.
	CloneGroupID string `json:"cloneGroupID,omitempty"`
	// CrossAccountClone says that it is a clone of another account's cluster.
	CrossAccountClone *bool `json:"crossAccountClone,omitempty"`
	// GlobalClusterIdentifier names the global database that it is in.
	GlobalClusterIdentifier string `json:"globalClusterIdentifier,omitempty"`
	// ReplicationSourceIdentifier is what it replicates. For a secondary cluster that is the primary.
	ReplicationSourceIdentifier string `json:"replicationSourceIdentifier,omitempty"`
	// ReadReplicaIdentifiers are its replicas.
	ReadReplicaIdentifiers []string `json:"readReplicaIdentifiers,omitempty"`
	// GlobalWriteForwardingRequested says that global write forwarding was asked for.
	GlobalWriteForwardingRequested *bool `json:"globalWriteForwardingRequested,omitempty"`
	// GlobalWriteForwardingStatus is the state of that.
	GlobalWriteForwardingStatus string `json:"globalWriteForwardingStatus,omitempty"`
	// LocalWriteForwardingStatus is the state of forwarding from readers.
	LocalWriteForwardingStatus string `json:"localWriteForwardingStatus,omitempty"`

	// EnabledCloudwatchLogsExports are the logs that go to CloudWatch now.
	EnabledCloudwatchLogsExports []string `json:"enabledCloudwatchLogsExports,omitempty"`
	// PerformanceInsightsEnabled says that Performance Insights is on.
	PerformanceInsightsEnabled *bool `json:"performanceInsightsEnabled,omitempty"`
	ActivityStream             `json:",inline"`

	// TagList holds all tags, Trimtab's own too.
	TagList []common.ObservedTag `json:"tagList,omitempty"`
}

// ClusterPendingValues are a cluster's changes that RDS has yet to make.
type ClusterPendingValues struct {
	DBClusterIdentifier              string             `json:"dbClusterIdentifier,omitempty"`
	EngineVersion                    string             `json:"engineVersion,omitempty"`
	IAMDatabaseAuthenticationEnabled *bool              `json:"iamDatabaseAuthenticationEnabled,omitempty"`
	BackupRetentionPeriod            *int32             `json:"backupRetentionPeriod,omitempty"`
	StorageType                      string             `json:"storageType,omitempty"`
	AllocatedStorage                 *int32             `json:"allocatedStorage,omitempty"`
	IOPS                             *int32             `json:"iops,omitempty"`
	PendingCloudwatchLogsExports     *PendingLogExports `json:"pendingCloudwatchLogsExports,omitempty"`
}

// PendingLogExports are the logs whose export is about to start or stop.
type PendingLogExports struct {
	LogTypesToEnable  []string `json:"logTypesToEnable,omitempty"`
	LogTypesToDisable []string `json:"logTypesToDisable,omitempty"`
}

// ClusterMember is an instance of a cluster.
type ClusterMember struct {
	DBInstanceIdentifier          string `json:"dbInstanceIdentifier,omitempty"`
	IsClusterWriter               *bool  `json:"isClusterWriter,omitempty"`
	PromotionTier                 *int32 `json:"promotionTier,omitempty"`
	DBClusterParameterGroupStatus string `json:"dbClusterParameterGroupStatus,omitempty"`
}

// ClusterOptionGroup is an option group of a cluster.
type ClusterOptionGroup struct {
	DBClusterOptionGroupName string `json:"dbClusterOptionGroupName,omitempty"`
	Status                   string `json:"status,omitempty"`
}

// SecurityGroupMembership is a VPC security group in use.
type SecurityGroupMembership struct {
	VPCSecurityGroupID string `json:"vpcSecurityGroupID,omitempty"`
	Status             string `json:"status,omitempty"`
}

// RoleAssociation is an IAM role that a database may use.
type RoleAssociation struct {
	RoleARN     string `json:"roleARN,omitempty"`
	FeatureName string `json:"featureName,omitempty"`
	Status      string `json:"status,omitempty"`
}

// MasterUserSecret is the Secrets Manager secret of a password that RDS manages.
type MasterUserSecret struct {
	SecretARN    string `json:"secretARN,omitempty"`
	SecretStatus string `json:"secretStatus,omitempty"`
	KMSKeyID     string `json:"kmsKeyID,omitempty"`
}

// DomainMembership is an Active Directory that a database has joined.
type DomainMembership struct {
	Domain        string   `json:"domain,omitempty"`
	Status        string   `json:"status,omitempty"`
	FQDN          string   `json:"fQDN,omitempty"`
	OU            string   `json:"oU,omitempty"`
	IAMRoleName   string   `json:"iamRoleName,omitempty"`
	AuthSecretARN string   `json:"authSecretARN,omitempty"`
	DNSIPs        []string `json:"dnsIPs,omitempty"`
}

// ActivityStream is a database's audit stream.
type ActivityStream struct {
	// ActivityStreamStatus is the state of the audit stream.
	ActivityStreamStatus string `json:"activityStreamStatus,omitempty"`
	// ActivityStreamMode is sync or async.
	ActivityStreamMode string `json:"activityStreamMode,omitempty"`
	// ActivityStreamKinesisStreamName receives the stream.
	ActivityStreamKinesisStreamName string `json:"activityStreamKinesisStreamName,omitempty"`
	// ActivityStreamKMSKeyID encrypts it.
	ActivityStreamKMSKeyID string `json:"activityStreamKMSKeyID,omitempty"`
}
