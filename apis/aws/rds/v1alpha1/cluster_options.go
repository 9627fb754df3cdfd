package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AssociatedRole is an IAM role that the database may use.
//
// +kubebuilder:validation:XValidation:rule="has(self.roleARN) || has(self.roleARNRef) || has(self.roleARNSelector)",message="set roleARN, roleARNRef or roleARNSelector"
type AssociatedRole struct {
	// RoleARN is the role.
	// +optional
	// +kubebuilder:validation:MinLength=1
	RoleARN string `json:"roleARN,omitempty" field:"key" ref:"Role.iam.aws.crossplane.io,from=status.atProvider.arn"`

	// RoleARNRef names the Role that gives roleARN.
	// +optional
	RoleARNRef *xpv2.Reference `json:"roleARNRef,omitempty" field:"local"`

	// RoleARNSelector selects that object by label.
	// +optional
	RoleARNSelector *xpv2.Selector `json:"roleARNSelector,omitempty" field:"local"`

	// FeatureName is what it is used for, such as s3Import or Lambda. PostgreSQL needs it.
	// +optional
	FeatureName *string `json:"featureName,omitempty"`
}

// ServerlessV2Scaling is a range of Aurora capacity units (ACUs).
//
// +kubebuilder:validation:XValidation:rule="!has(self.minCapacity) || !has(self.maxCapacity) || self.minCapacity <= self.maxCapacity",message="minCapacity must not exceed maxCapacity"
// +kubebuilder:validation:XValidation:rule="!has(self.secondsUntilAutoPause) || (has(self.minCapacity) && self.minCapacity == 0.0)",message="secondsUntilAutoPause needs minCapacity: 0"
type ServerlessV2Scaling struct {
	// MinCapacity is in ACUs, in halves. With 0, an idle member pauses.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=256
	// +kubebuilder:validation:XValidation:rule="double(int(self * 2.0)) == self * 2.0",message="use whole or half capacity units"
	MinCapacity *float64 `json:"minCapacity,omitempty"`

	// MaxCapacity is in ACUs, in halves.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=256
	// +kubebuilder:validation:XValidation:rule="double(int(self * 2.0)) == self * 2.0",message="use whole or half capacity units"
	MaxCapacity *float64 `json:"maxCapacity,omitempty"`

	// SecondsUntilAutoPause is how long a member idles before it pauses; 300 by default.
	// +optional
	// +kubebuilder:validation:Minimum=300
	// +kubebuilder:validation:Maximum=86400
	SecondsUntilAutoPause *int32 `json:"secondsUntilAutoPause,omitempty"`
}

// ServerlessV1Scaling steers a cluster whose engineMode is serverless.
type ServerlessV1Scaling struct {
	// MinCapacity is in ACUs.
	// +optional
	MinCapacity *int32 `json:"minCapacity,omitempty"`

	// MaxCapacity is in ACUs.
	// +optional
	MaxCapacity *int32 `json:"maxCapacity,omitempty"`

	// AutoPause pauses an idle cluster.
	// +optional
	AutoPause *bool `json:"autoPause,omitempty"`

	// SecondsUntilAutoPause is how long it idles first.
	// +optional
	SecondsUntilAutoPause *int32 `json:"secondsUntilAutoPause,omitempty"`

	// SecondsBeforeTimeout is how long RDS looks for a quiet moment to scale in.
	// +optional
	SecondsBeforeTimeout *int32 `json:"secondsBeforeTimeout,omitempty"`

	// TimeoutAction is ForceApplyCapacityChange or RollbackCapacityChange, for when it finds
	// none.
	// +optional
	TimeoutAction *string `json:"timeoutAction,omitempty"`
}

// CustomClusterConfiguration is for RDS Custom, which Trimtab does not manage.
type CustomClusterConfiguration struct {
	// InterconnectSubnetID is refused.
	// +optional
	InterconnectSubnetID *string `json:"interconnectSubnetID,omitempty"`

	// TransitGatewayMulticastDomainID is refused.
	// +optional
	TransitGatewayMulticastDomainID *string `json:"transitGatewayMulticastDomainID,omitempty"`
}

// The values of RestoreFrom.Source.
const (
	SourceSnapshot    = "Snapshot"
	SourcePointInTime = "PointInTime"
	SourceS3          = "S3"
)

// RestoreFrom says where a new cluster's data comes from.
//
// +kubebuilder:validation:XValidation:rule="has(self.snapshot) == (self.source == 'Snapshot') && has(self.pointInTime) == (self.source == 'PointInTime') && has(self.s3) == (self.source == 'S3')",message="give the one of snapshot, pointInTime and s3 that source names, and no other"
type RestoreFrom struct {
	// Source is the kind of restore.
	// +kubebuilder:validation:Enum=S3;Snapshot;PointInTime
	Source string `json:"source"`

	// Snapshot restores a snapshot.
	// +optional
	Snapshot *ClusterSnapshotSource `json:"snapshot,omitempty"`

	// PointInTime restores another cluster as it was at some time, or clones it.
	// +optional
	PointInTime *PointInTimeSource `json:"pointInTime,omitempty"`

	// S3 restores a MySQL backup from a bucket.
	// +optional
	S3 *S3Source `json:"s3,omitempty"`
}

// ClusterSnapshotSource is a snapshot to restore as a cluster.
//
// +kubebuilder:validation:XValidation:rule="has(self.snapshotIdentifier) || has(self.snapshotIdentifierRef) || has(self.snapshotIdentifierSelector)",message="set snapshotIdentifier, snapshotIdentifierRef or snapshotIdentifierSelector"
type ClusterSnapshotSource struct {
	// SnapshotIdentifier is its name or ARN.
	// +optional
	// +kubebuilder:validation:MinLength=1
	SnapshotIdentifier string `json:"snapshotIdentifier,omitempty" ref:"DBClusterSnapshot.rds.aws.crossplane.io,origin"`

	// SnapshotIdentifierRef names the DBClusterSnapshot that gives snapshotIdentifier.
	// +optional
	SnapshotIdentifierRef *xpv2.Reference `json:"snapshotIdentifierRef,omitempty" field:"local"`

	// SnapshotIdentifierSelector selects that object by label.
	// +optional
	SnapshotIdentifierSelector *xpv2.Selector `json:"snapshotIdentifierSelector,omitempty" field:"local"`
}

// SnapshotSource is a snapshot to restore.
type SnapshotSource struct {
	// SnapshotIdentifier is its name or ARN.
	// +kubebuilder:validation:MinLength=1
	SnapshotIdentifier string `json:"snapshotIdentifier"`
}

// PointInTimeSource is a cluster to copy.
//
// +kubebuilder:validation:XValidation:rule="has(self.sourceDBClusterIdentifier) != has(self.sourceDBClusterResourceId)",message="give one of sourceDBClusterIdentifier and sourceDBClusterResourceId"
// +kubebuilder:validation:XValidation:rule="self.?restoreType.orValue('full-copy') == 'copy-on-write' ? !has(self.restoreTime) : has(self.restoreTime) != self.?useLatestRestorableTime.orValue(false)",message="give either restoreTime or useLatestRestorableTime: true; a clone (copy-on-write) takes no restoreTime"
type PointInTimeSource struct {
	// SourceDBClusterIdentifier is the cluster's name or ARN.
	// +optional
	SourceDBClusterIdentifier *string `json:"sourceDBClusterIdentifier,omitempty"`

	// SourceDBClusterResourceID is its resource id, which also finds a deleted cluster's
	// retained backups.
	// +optional
	SourceDBClusterResourceID *string `json:"sourceDBClusterResourceId,omitempty"`

	// RestoreTime is the moment to restore, such as 2026-01-31T12:00:00Z.
	// +optional
	RestoreTime *metav1.Time `json:"restoreTime,omitempty"`

	// UseLatestRestorableTime restores the latest moment there is.
	// +optional
	UseLatestRestorableTime *bool `json:"useLatestRestorableTime,omitempty"`

	// RestoreType is full-copy, the default, or copy-on-write for a clone.
	// +optional
	// +kubebuilder:validation:Enum=full-copy;copy-on-write
	RestoreType *string `json:"restoreType,omitempty"`

	// SourceDBInstanceAutomatedBackupsARN is refused: it restores an instance.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBInstanceAutomatedBackupsArn restores an instance, not a cluster: use sourceDBClusterResourceId"
	SourceDBInstanceAutomatedBackupsARN *string `json:"sourceDBInstanceAutomatedBackupsArn,omitempty"`

	// SourceDbiResourceID is refused: it restores an instance.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDbiResourceId restores an instance, not a cluster: use sourceDBClusterResourceId"
	SourceDbiResourceID *string `json:"sourceDbiResourceId,omitempty"`
}

// S3Source is a Percona XtraBackup of a MySQL database.
type S3Source struct {
	// BucketName holds the backup.
	BucketName string `json:"bucketName"`

	// Prefix starts the names of its files.
	// +optional
	Prefix *string `json:"prefix,omitempty"`

	// IngestionRoleARN is the role with which RDS reads them.
	IngestionRoleARN string `json:"ingestionRoleARN"`

	// SourceEngine is mysql.
	SourceEngine string `json:"sourceEngine"`

	// SourceEngineVersion is the version that made the backup.
	SourceEngineVersion string `json:"sourceEngineVersion"`
}
