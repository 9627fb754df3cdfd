package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// DBClusterAutoscalerParameters describe how Application Auto Scaling adds readers to an
// Aurora cluster and removes them. Deleting it deletes the readers that it has added.
//
// +trimtab:kind:plural=dbclusterautoscalers
// +trimtab:column:name=ADDED,path=.status.atProvider.addedReaders
// +kubebuilder:validation:XValidation:rule="has(self.dbClusterIdentifier) || has(self.dbClusterIdentifierRef) || has(self.dbClusterIdentifierSelector)",message="set dbClusterIdentifier, dbClusterIdentifierRef or dbClusterIdentifierSelector"
// +kubebuilder:validation:XValidation:rule="self.minReaders <= self.maxReaders",message="minReaders must not exceed maxReaders"
type DBClusterAutoscalerParameters struct {
	// Region holds the cluster.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Region string `json:"region" field:"region"`

	// DBClusterIdentifier names the cluster. A cluster can have one autoscaler.
	// +optional
	// +kubebuilder:validation:MinLength=1
	DBClusterIdentifier *string `json:"dbClusterIdentifier,omitempty" field:"immutable,fold" ref:"DBCluster.rds.aws.crossplane.io"`

	// DBClusterIdentifierRef names the DBCluster that gives dbClusterIdentifier.
	// +optional
	DBClusterIdentifierRef *xpv2.Reference `json:"dbClusterIdentifierRef,omitempty" field:"local"`

	// DBClusterIdentifierSelector selects that object by label.
	// +optional
	DBClusterIdentifierSelector *xpv2.Selector `json:"dbClusterIdentifierSelector,omitempty" field:"local"`

	// MinReaders is the fewest readers that the cluster keeps, the declared ones included.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=15
	MinReaders *int32 `json:"minReaders" field:"mutable"`

	// MaxReaders is the most that it gets.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=15
	MaxReaders *int32 `json:"maxReaders" field:"mutable"`

	// Targets are the loads to keep the readers at. Readers are added when any is exceeded, and
	// removed when all allow it. A target tracking policy for another of these metrics is removed.
	// +optional
	// +kubebuilder:validation:MaxItems=2
	Targets []ScalingTarget `json:"targets,omitzero" field:"mutable,exact"`

	// Suspended keeps the number of readers as it is. Left out, it is false.
	// +optional
	Suspended *bool `json:"suspended,omitempty" field:"mutable"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// ScalingTarget is an average load of a cluster's readers.
type ScalingTarget struct {
	// Metric is CPUUtilization, in percent, or DatabaseConnections.
	// +kubebuilder:validation:Enum=CPUUtilization;DatabaseConnections
	Metric string `json:"metric" field:"key"`

	// Value is the average to keep.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:ExclusiveMinimum=true
	Value float64 `json:"value"`

	// ScaleOutCooldown is how many seconds pass before another reader is added; 300 by default.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ScaleOutCooldown *int32 `json:"scaleOutCooldown,omitempty"`

	// ScaleInCooldown is the same for removing one.
	// +optional
	// +kubebuilder:validation:Minimum=0
	ScaleInCooldown *int32 `json:"scaleInCooldown,omitempty"`

	// DisableScaleIn keeps this target from removing readers.
	// +optional
	DisableScaleIn *bool `json:"disableScaleIn,omitempty"`
}

// DBClusterAutoscalerObservation is what AWS reports of a cluster's autoscaling.
type DBClusterAutoscalerObservation struct {
	// ARN is that of the scalable target.
	ARN string `json:"arn,omitempty"`
	// AddedReaders name the members that it has added, less those that are being deleted.
	AddedReaders []string `json:"addedReaders,omitempty"`
}
