package aws

import (
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// rdsOperation is how long a cluster or an instance may be busy with one change.
	rdsOperation = 2 * time.Hour
	// rdsGroupBusy is how long a group may still count as changing, or as used by something that has gone.
	rdsGroupBusy = 3 * time.Minute
)

func rdsErrors() kind.ErrorTable {
	return kind.ErrorTable{Service: "RDS", Rows: []kind.ErrorRow{
		{
			Codes: []string{"InvalidParameterValue"}, Message: "IAM role ARN value is invalid",
			Class: kind.NotYet, Patience: Spread, Source: sourceTerraform,
			Cure: "a new role takes some minutes to reach RDS, and an older one needs a trust policy that admits RDS, and the feature's permissions",
		},
		{
			Codes: []string{"InvalidDBClusterStateFault", "InvalidDBInstanceState", "InvalidDBClusterSnapshotStateFault",
				"InvalidGlobalClusterStateFault", "InvalidResourceStateFault", "DBInstanceNotReady"},
			Class: kind.NotYet, Patience: rdsOperation, Source: sourceSDK,
		},
		{
			Codes: []string{"InvalidDBParameterGroupState", "InvalidDBSubnetGroupStateFault", "InvalidOptionGroupStateFault"},
			Class: kind.Blocked, Patience: rdsGroupBusy, Source: sourceTerraform,
		},
		{
			Codes: []string{"InvalidVPCNetworkStateFault", "InvalidDBSubnetStateFault"},
			Class: kind.Invalid, Cure: "check the subnets of the subnet group, and their VPC", Source: sourceSDK,
		},
		{
			Codes: []string{"KMSKeyNotAccessibleFault"},
			Class: kind.Invalid, Cure: "check that the key is enabled, is in this region, and has a policy that admits this identity", Source: sourceSDK,
		},
		{
			Codes: []string{"DBClusterNotFoundFault", "DBInstanceNotFound", "DBSubnetGroupNotFoundFault", "DBParameterGroupNotFound",
				"DBClusterParameterGroupNotFound", "DBClusterSnapshotNotFoundFault", "DBSnapshotNotFound", "GlobalClusterNotFoundFault",
				"OptionGroupNotFoundFault", "DBClusterRoleNotFound", "DomainNotFoundFault", "CertificateNotFound", "ResourceNotFoundFault"},
			Class: kind.Blocked, Source: sourceSDK,
		},
		{
			Codes: []string{"DBClusterAlreadyExistsFault", "DBInstanceAlreadyExists", "DBSubnetGroupAlreadyExists", "DBParameterGroupAlreadyExists",
				"DBClusterSnapshotAlreadyExistsFault", "DBClusterRoleAlreadyExists", "SubnetAlreadyInUse"},
			Class: kind.Blocked, Source: sourceSDK,
		},
		{
			Codes: []string{"InsufficientDBInstanceCapacity", "InsufficientDBClusterCapacityFault", "InsufficientStorageClusterCapacity",
				"InsufficientAvailableIPsInSubnetFault"},
			Class: kind.Blocked, Cure: "try later, or choose another class, zone or subnet", Source: sourceSDK,
		},
		{
			Codes: []string{"DBClusterQuotaExceededFault", "InstanceQuotaExceeded", "StorageQuotaExceeded", "SnapshotQuotaExceeded",
				"DBParameterGroupQuotaExceeded", "DBSubnetGroupQuotaExceeded", "DBSubnetQuotaExceededFault", "DBClusterRoleQuotaExceeded"},
			Class: kind.Invalid, Cure: cureQuota, Source: sourceSDK,
		},
		{
			Codes: []string{"DBSubnetGroupDoesNotCoverEnoughAZs", "InvalidSubnet", "InvalidRestoreFault", "StorageTypeNotSupported",
				"StorageTypeNotAvailableFault", "NetworkTypeNotSupported", "DBUpgradeDependencyFailure"},
			Class: kind.Invalid, Source: sourceSDK,
		},
	}}
}
