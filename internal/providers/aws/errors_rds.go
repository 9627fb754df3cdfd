package aws

import (
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// rdsOperation is how long a cluster or an instance may be busy with one change.
	rdsOperation = 2 * time.Hour
	// rdsStorageRest is how long RDS may refuse a change of storage after the last one.
	rdsStorageRest = 24 * time.Hour
	// rdsGroupBusy is how long a group may still count as changing, or as used by something that has gone.
	rdsGroupBusy = 3 * time.Minute
	// rdsSwitch is how long a refusal may outlast a cause that reads no longer show.
	rdsSwitch = 2 * time.Minute

	sourceCloudFormation = "AWS's CloudFormation providers for RDS"
)

func rdsErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "RDS", Rows: []kind.ErrorRow{
		{
			Codes: []string{"InvalidParameterValue"}, Message: "IAM role ARN value is invalid",
			Class: kind.NotYet, Patience: Spread, Source: sourceTerraform,
			Cure: "a new role takes some minutes to reach RDS, and an older one needs a trust policy that admits RDS, and the feature's permissions",
		},
		{
			// A deletion is sent only after a read found the protection off.
			Codes: []string{"InvalidParameterCombination"}, Operations: []string{"DeleteDBCluster", "DeleteDBInstance"}, Message: "disable deletion protection",
			Class: kind.NotYet, Patience: rdsSwitch, Source: sourceTerraform,
		},
		{
			Codes: []string{"InvalidParameterCombination"}, Operations: []string{"ModifyDBInstance"}, Message: "can't currently modify the storage",
			Class: kind.NotYet, Patience: rdsStorageRest, Source: "Unconfirmed",
		},
		{
			// The cluster was read as a member just before.
			Codes: []string{"InvalidParameterValue"}, Operations: []string{"RemoveFromGlobalCluster"}, Message: "is not found in global cluster",
			Class: kind.NotYet, Patience: rdsSwitch, Source: sourceTerraform,
		},
		{
			Codes: []string{"InvalidParameterCombination"}, Operations: []string{"CreateDBCluster"}, Message: "password for cross region replication cluster",
			Class: kind.NotYet, Patience: rdsSwitch, Source: "provider-aws, issue 2072",
		},
		{
			Codes: []string{"InvalidDBClusterStateFault"}, Operations: []string{"DeleteDBInstance"}, Message: "Cannot delete the last instance",
			Class: kind.Blocked, Patience: rdsSwitch, Source: sourceTerraform,
		},
		{
			Codes: []string{"InvalidDBClusterStateFault", "InvalidDBInstanceState", "InvalidDBClusterSnapshotStateFault", "InvalidDBSnapshotState",
				"InvalidGlobalClusterStateFault", "InvalidResourceStateFault", "DBInstanceNotReady", "InvalidDBClusterEndpointStateFault"},
			Class: kind.NotYet, Patience: rdsOperation, Source: sourceSDK,
		},
		{
			Codes: []string{"InvalidDBParameterGroupState", "InvalidDBSubnetGroupStateFault", "InvalidOptionGroupStateFault", "InvalidDBSecurityGroupState"},
			Class: kind.Blocked, Patience: rdsGroupBusy, Source: sourceTerraform,
		},
		{
			Codes: []string{"InvalidVPCNetworkStateFault", "InvalidDBSubnetStateFault"},
			Class: kind.Invalid, Cure: "check the subnets of the subnet group, and their VPC", Source: sourceSDK,
		},
		{
			Codes: []string{"DefaultVpcDoesNotExist"},
			Class: kind.Invalid, Cure: "name a subnet group, since this region has no default VPC", Source: sourceCloudFormation,
		},
		{
			Codes: []string{"InvalidS3BucketFault"}, Operations: []string{"RestoreDBClusterFromS3"},
			Class: kind.NotYet, Patience: Spread, Source: sourceSDK,
			Cure: "a new role or policy takes some minutes to reach S3; otherwise check the bucket, the prefix and the role's permissions",
		},
		{
			Codes: []string{"AuthorizationNotFound"},
			Class: kind.Invalid, Cure: "check that RDS may act for this account in IAM", Source: sourceSDK,
		},
		{
			Codes: []string{"KMSKeyNotAccessibleFault"},
			Class: kind.Invalid, Cure: "check that the key is enabled, is in this region, and has a policy that admits this identity", Source: sourceSDK,
		},
		{
			Codes: []string{"DBClusterNotFoundFault", "DBInstanceNotFound", "DBSubnetGroupNotFoundFault", "DBParameterGroupNotFound",
				"DBClusterParameterGroupNotFound", "DBClusterSnapshotNotFoundFault", "DBSnapshotNotFound", "GlobalClusterNotFoundFault",
				"OptionGroupNotFoundFault", "DBClusterRoleNotFound", "DomainNotFoundFault", "CertificateNotFound", "ResourceNotFoundFault",
				"DBClusterAutomatedBackupNotFoundFault", "DBSecurityGroupNotFound", "BackupPolicyNotFoundFault", "DBInstanceAutomatedBackupNotFound"},
			Class: kind.Blocked, Source: sourceSDK,
		},
		{
			Codes: []string{"DBClusterAlreadyExistsFault", "DBInstanceAlreadyExists", "DBSubnetGroupAlreadyExists", "DBParameterGroupAlreadyExists",
				"DBClusterSnapshotAlreadyExistsFault", "DBSnapshotAlreadyExists", "DBClusterRoleAlreadyExists", "SubnetAlreadyInUse", "GlobalClusterAlreadyExistsFault"},
			Class: kind.Blocked, Source: sourceSDK,
		},
		{
			Codes: []string{"InsufficientDBInstanceCapacity", "InsufficientDBClusterCapacityFault", "InsufficientStorageClusterCapacity",
				"InsufficientAvailableIPsInSubnetFault"},
			Class: kind.Blocked, Cure: "try later, or choose another class, zone or subnet", Source: sourceSDK,
		},
		{
			Codes: []string{"DBClusterQuotaExceededFault", "InstanceQuotaExceeded", "StorageQuotaExceeded", "SnapshotQuotaExceeded",
				"DBParameterGroupQuotaExceeded", "DBSubnetGroupQuotaExceeded", "DBSubnetQuotaExceededFault", "DBClusterRoleQuotaExceeded",
				"DBClusterAutomatedBackupQuotaExceededFault", "DBInstanceAutomatedBackupQuotaExceeded", "TenantDatabaseQuotaExceeded",
				"GlobalClusterQuotaExceededFault", "SharedSnapshotQuotaExceeded"},
			Class: kind.Invalid, Cure: cureQuota, Source: sourceSDK,
		},
		{
			Codes: []string{"DBSubnetGroupDoesNotCoverEnoughAZs", "InvalidSubnet", "InvalidRestoreFault", "StorageTypeNotSupported",
				"StorageTypeNotAvailableFault", "NetworkTypeNotSupported", "DBUpgradeDependencyFailure", "InvalidDBSubnetGroupFault",
				"ProvisionedIopsNotAvailableInAZFault", "VpcEncryptionControlViolationException", "PointInTimeRestoreNotEnabled",
				"DBSubnetGroupNotAllowedFault"},
			Class: kind.Invalid, Source: sourceSDK,
		},
	}}
}

func scalingErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "Application Auto Scaling", Rows: []kind.ErrorRow{
		{Codes: []string{"ValidationException"}, Message: "already exists", Class: kind.Blocked, Source: sourceSDK},
		{Codes: []string{"ConcurrentUpdateException"}, Class: kind.NotYet, Patience: rdsSwitch, Source: sourceSDK},
		// Both come while a new target, or the role that AWS makes with the first one, is spreading.
		{Codes: []string{"ObjectNotFoundException", "ResourceNotFoundException", "FailedResourceAccessException"}, Class: kind.NotYet, Patience: Spread, Source: sourceTerraform},
		{Codes: []string{"LimitExceededException", "TooManyTagsException"}, Class: kind.Invalid, Cure: cureQuota, Source: sourceSDK},
		{Codes: []string{"InternalServiceException"}, Class: kind.Passing, Patience: serverFault, Source: sourceSDK},
	}}
}
