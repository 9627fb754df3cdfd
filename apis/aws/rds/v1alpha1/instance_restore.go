package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// InstanceRestoreFrom says where a new stand-alone instance's data comes from.
//
// +kubebuilder:validation:XValidation:rule="self.source != 'S3'",message="a restore from S3 is not supported: restore a Snapshot or a PointInTime"
// +kubebuilder:validation:XValidation:rule="has(self.snapshot) == (self.source == 'Snapshot') && has(self.pointInTime) == (self.source == 'PointInTime')",message="give the one of snapshot and pointInTime that source names, and no other"
type InstanceRestoreFrom struct {
	// Source is the kind of restore. S3 is refused.
	// +kubebuilder:validation:Enum=S3;Snapshot;PointInTime
	Source string `json:"source"`

	// Snapshot restores a snapshot.
	// +optional
	Snapshot *SnapshotSource `json:"snapshot,omitempty"`

	// PointInTime restores another instance as it was at some time.
	// +optional
	PointInTime *InstancePointInTime `json:"pointInTime,omitempty"`

	// S3 is refused.
	// +optional
	S3 *S3Source `json:"s3,omitempty" field:"refused"`
}

// InstancePointInTime is a stand-alone instance to copy.
//
// +kubebuilder:validation:XValidation:rule="has(self.sourceDBInstanceAutomatedBackupsArn) || has(self.sourceDBInstanceIdentifier) != has(self.sourceDbiResourceId)",message="give one of sourceDBInstanceIdentifier and sourceDbiResourceId"
// +kubebuilder:validation:XValidation:rule="has(self.restoreTime) != self.?useLatestRestorableTime.orValue(false)",message="give either restoreTime or useLatestRestorableTime: true"
type InstancePointInTime struct {
	// SourceDBInstanceIdentifier is the instance's name.
	// +optional
	// +kubebuilder:validation:MinLength=1
	SourceDBInstanceIdentifier string `json:"sourceDBInstanceIdentifier,omitempty"`

	// SourceDbiResourceID is its resource id, which also finds the backups that a deleted instance left.
	// +optional
	// +kubebuilder:validation:MinLength=1
	SourceDbiResourceID string `json:"sourceDbiResourceId,omitempty"`

	// RestoreTime is the moment to restore, in RFC 3339.
	// +optional
	RestoreTime *metav1.Time `json:"restoreTime,omitempty"`

	// UseLatestRestorableTime restores the last moment that RDS has.
	// +optional
	UseLatestRestorableTime *bool `json:"useLatestRestorableTime,omitempty"`

	// SourceDBInstanceAutomatedBackupsARN is refused.
	// +optional
	// +kubebuilder:validation:XValidation:rule="false",message="sourceDBInstanceAutomatedBackupsArn is not supported: give sourceDBInstanceIdentifier or sourceDbiResourceId"
	SourceDBInstanceAutomatedBackupsARN string `json:"sourceDBInstanceAutomatedBackupsArn,omitempty" field:"refused"`
}
