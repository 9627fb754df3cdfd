package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The types in this file shape fields that a DBInstance refuses. They are in the
// schema so that the refusal can say why, where a plain unknown field could not.

// InstanceRestoreFrom is the source of a stand-alone instance's data.
type InstanceRestoreFrom struct {
	// +kubebuilder:validation:Enum=S3;Snapshot;PointInTime
	Source      string               `json:"source"`
	Snapshot    *SnapshotSource      `json:"snapshot,omitempty"`
	PointInTime *InstancePointInTime `json:"pointInTime,omitempty"`
	S3          *S3Source            `json:"s3,omitempty"`
}

// InstancePointInTime is a stand-alone instance to copy.
type InstancePointInTime struct {
	RestoreTime                         *metav1.Time `json:"restoreTime,omitempty"`
	UseLatestRestorableTime             *bool        `json:"useLatestRestorableTime,omitempty"`
	SourceDBInstanceIdentifier          string       `json:"sourceDBInstanceIdentifier,omitempty"`
	SourceDBInstanceAutomatedBackupsARN string       `json:"sourceDBInstanceAutomatedBackupsArn,omitempty"`
	SourceDbiResourceID                 string       `json:"sourceDbiResourceId,omitempty"`
}

// ProcessorFeature is a stand-alone instance's count of cores or threads.
type ProcessorFeature struct {
	Name  string `json:"name,omitempty"`
	Value string `json:"value,omitempty"`
}
