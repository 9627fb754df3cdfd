package v1beta1

import rds "github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"

// RDSInstanceObservation is what RDS reports of an instance. Times are in RFC 3339.
type RDSInstanceObservation struct {
	// DBInstanceStatus is RDS's word for the instance's state.
	DBInstanceStatus string `json:"dbInstanceStatus,omitempty"`
	// StatusInfos say more about it, such as how replication is going.
	StatusInfos []rds.StatusInfo `json:"statusInfos,omitempty"`
	// DBInstanceARN is the instance's ARN.
	DBInstanceARN string `json:"dbInstanceArn,omitempty"`
	// DBResourceID tells it from earlier instances of that name.
	DBResourceID string `json:"dbResourceId,omitempty"`
	// DBClusterIdentifier is set if the instance turns out to be a member of a cluster.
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
	// KMSKeyID is the key that encrypts the storage.
	KMSKeyID string `json:"kmsKeyID,omitempty"`
	// BackupRetentionPeriod is how many days automated backups are kept now.
	BackupRetentionPeriod *int32 `json:"backupRetentionPeriod,omitempty"`
	// LatestRestorableTime is the last moment that can be restored.
	LatestRestorableTime string `json:"latestRestorableTime,omitempty" field:"volatile"`
	// AWSBackupRecoveryPointARN is its recovery point in AWS Backup.
	AWSBackupRecoveryPointARN string `json:"awsBackupRecoveryPointARN,omitempty"`
	// PendingModifiedValues are changes that RDS has accepted and not yet made.
	PendingModifiedValues *rds.InstancePendingValues `json:"pendingModifiedValues,omitempty"`

	// Endpoint is where it listens.
	Endpoint *Endpoint `json:"endpoint,omitempty"`
	// DBInstancePort is 0: the port is in endpoint.
	DBInstancePort *int32 `json:"dbInstancePort,omitempty"`
	// SecondaryAvailabilityZone holds the standby.
	SecondaryAvailabilityZone string `json:"secondaryAvailabilityZone,omitempty"`
	// DBSubnetGroup is the subnet group in use.
	DBSubnetGroup *InstanceSubnetGroup `json:"dbSubnetGroup,omitempty"`
	// VPCSecurityGroups are the security groups in use.
	VPCSecurityGroups []SecurityGroupMembership `json:"vpcSecurityGroups,omitempty"`
	// DBSecurityGroups are those outside any VPC.
	DBSecurityGroups []rds.ClassicSecurityGroup `json:"dbSecurityGroups,omitempty"`
	// CertificateDetails describe the server's certificate.
	CertificateDetails *rds.CertificateDetails `json:"certificateDetails,omitempty"`
	// MasterUserSecret is where RDS keeps the password, if it manages that.
	MasterUserSecret *rds.MasterUserSecret `json:"masterUserSecret,omitempty"`
	// DomainMemberships are the directories that it has joined.
	DomainMemberships []DomainMembership `json:"domainMemberships,omitempty"`
	// DBParameterGroups say whether parameters wait for a reboot.
	DBParameterGroups []rds.InstanceParameterGroup `json:"dbParameterGroups,omitempty"`
	// OptionGroupMemberships are the option groups in use.
	OptionGroupMemberships []rds.InstanceOptionGroup `json:"optionGroupMemberships,omitempty"`

	// EnabledCloudwatchLogsExports are the logs that go to CloudWatch.
	EnabledCloudwatchLogsExports []string `json:"enabledCloudwatchLogsExports,omitempty"`
	// EnhancedMonitoringResourceARN is the log stream of Enhanced Monitoring.
	EnhancedMonitoringResourceARN string `json:"enhancedMonitoringResourceArn,omitempty"`
	// PerformanceInsightsEnabled says that Performance Insights is on.
	PerformanceInsightsEnabled *bool `json:"performanceInsightsEnabled,omitempty"`

	// ReadReplicaDBInstanceIdentifiers are the instances that replicate it.
	ReadReplicaDBInstanceIdentifiers []string `json:"readReplicaDBInstanceIdentifiers,omitempty"`
	// ReadReplicaDBClusterIdentifiers are the Aurora clusters that replicate it.
	ReadReplicaDBClusterIdentifiers []string `json:"readReplicaDBClusterIdentifiers,omitempty"`
	// ReadReplicaSourceDBInstanceIdentifier is the instance that it replicates.
	ReadReplicaSourceDBInstanceIdentifier string `json:"readReplicaSourceDBInstanceIdentifier,omitempty"`
	// ReadReplicaSourceDBClusterIdentifier is the Multi-AZ cluster that it replicates.
	ReadReplicaSourceDBClusterIdentifier string `json:"readReplicaSourceDBClusterIdentifier,omitempty"`
}

// Endpoint is where an instance listens.
type Endpoint struct {
	Address      string `json:"address,omitempty"`
	Port         *int32 `json:"port,omitempty"`
	HostedZoneID string `json:"hostedZoneId,omitempty"`
}

// InstanceSubnetGroup is an instance's subnet group.
type InstanceSubnetGroup struct {
	DBSubnetGroupName        string       `json:"dbSubnetGroupName,omitempty"`
	DBSubnetGroupARN         string       `json:"dbSubnetGroupArn,omitempty"`
	DBSubnetGroupDescription string       `json:"dbSubnetGroupDescription,omitempty"`
	SubnetGroupStatus        string       `json:"subnetGroupStatus,omitempty"`
	Subnets                  []rds.Subnet `json:"subnets,omitempty"`
	VPCID                    string       `json:"vpcId,omitempty"`
}

// SecurityGroupMembership is a security group of an instance.
type SecurityGroupMembership struct {
	VPCSecurityGroupID string `json:"vpcSecurityGroupId,omitempty"`
	Status             string `json:"status,omitempty"`
}

// DomainMembership is a directory that an instance has joined.
type DomainMembership struct {
	Domain      string `json:"domain,omitempty"`
	FQDN        string `json:"fqdn,omitempty"`
	IAMRoleName string `json:"iamRoleName,omitempty"`
	Status      string `json:"status,omitempty"`
}
