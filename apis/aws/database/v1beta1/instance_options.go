package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	rds "github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
)

// RestoreFrom says where a new instance's data comes from.
//
// +kubebuilder:validation:XValidation:rule="self.source != 'S3'",message="a restore from S3 is not supported: restore a Snapshot or a PointInTime"
// +kubebuilder:validation:XValidation:rule="has(self.snapshot) == (self.source == 'Snapshot') && has(self.pointInTime) == (self.source == 'PointInTime')",message="give the one of snapshot and pointInTime that source names, and no other"
type RestoreFrom struct {
	// Source is the kind of restore. S3 is refused.
	// +kubebuilder:validation:Enum=S3;Snapshot;PointInTime
	Source string `json:"source"`

	// Snapshot restores a snapshot.
	// +optional
	Snapshot *rds.SnapshotSource `json:"snapshot,omitempty"`

	// PointInTime restores another instance as it was at some time.
	// +optional
	PointInTime *rds.InstancePointInTime `json:"pointInTime,omitempty"`

	// S3 is refused.
	// +optional
	S3 *S3Source `json:"s3,omitempty" field:"refused"`
}

// RefusedInstanceFields are in the schema so that the refusal can say why, where
// a plain unknown field could not.
type RefusedInstanceFields struct {
	// DBClusterIdentifier is refused: a member of a cluster is a DBInstance.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="dbClusterIdentifier is not supported: a member of a cluster is a DBInstance"
	DBClusterIdentifier *string `json:"dbClusterIdentifier,omitempty" field:"refused"`

	// ScalingConfiguration is refused: it belongs to a DBCluster.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="scalingConfiguration is not supported: it belongs to a DBCluster"
	ScalingConfiguration *ScalingConfiguration `json:"scalingConfiguration,omitempty" field:"refused"`

	// CloudwatchLogsExportConfiguration is refused: use enableCloudwatchLogsExports.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="cloudwatchLogsExportConfiguration is not supported: use enableCloudwatchLogsExports"
	CloudwatchLogsExportConfiguration *LogsExportConfiguration `json:"cloudwatchLogsExportConfiguration,omitempty" field:"refused"`

	// UseDefaultProcessorFeatures is refused: it is for Oracle and SQL Server.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="useDefaultProcessorFeatures is not supported: it is for Oracle and SQL Server"
	UseDefaultProcessorFeatures *bool `json:"useDefaultProcessorFeatures,omitempty" field:"refused"`

	// ProcessorFeatures is refused: it is for Oracle and SQL Server.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="processorFeatures is not supported: it is for Oracle and SQL Server"
	ProcessorFeatures []rds.ProcessorFeature `json:"processorFeatures,omitzero" field:"refused"`

	// DBSecurityGroups is refused: it is for instances outside a VPC.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="dbSecurityGroups is not supported: it is for instances outside a VPC"
	DBSecurityGroups []string `json:"dbSecurityGroups,omitzero" field:"refused"`

	// Timezone is refused: it is for SQL Server and Db2.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="timezone is not supported: it is for SQL Server and Db2"
	Timezone *string `json:"timezone,omitempty" field:"refused"`
}

// S3Source is a backup in a bucket.
type S3Source struct {
	BucketName               *string         `json:"bucketName,omitempty"`
	BucketNameRef            *xpv2.Reference `json:"bucketNameRef,omitempty"`
	BucketNameSelector       *xpv2.Selector  `json:"bucketNameSelector,omitempty"`
	IngestionRoleARN         *string         `json:"ingestionRoleARN,omitempty"`
	IngestionRoleARNRef      *xpv2.Reference `json:"ingestionRoleARNRef,omitempty"`
	IngestionRoleARNSelector *xpv2.Selector  `json:"ingestionRoleARNSelector,omitempty"`
	Prefix                   *string         `json:"prefix,omitempty"`
	SourceEngine             string          `json:"sourceEngine"`
	SourceEngineVersion      string          `json:"sourceEngineVersion"`
}

// ScalingConfiguration bounds a serverless cluster.
type ScalingConfiguration struct {
	AutoPause             *bool  `json:"autoPause,omitempty"`
	MaxCapacity           *int32 `json:"maxCapacity,omitempty"`
	MinCapacity           *int32 `json:"minCapacity,omitempty"`
	SecondsUntilAutoPause *int32 `json:"secondsUntilAutoPause,omitempty"`
}

// LogsExportConfiguration is a change of the logs that go to CloudWatch.
type LogsExportConfiguration struct {
	DisableLogTypes []string `json:"disableLogTypes,omitempty"`
	EnableLogTypes  []string `json:"enableLogTypes,omitempty"`
}
