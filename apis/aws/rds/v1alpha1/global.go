package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// GlobalClusterParameters describe an Aurora global database: one primary cluster, and
// secondary clusters in other regions. Which one is the primary is not part of the spec.
//
// +trimtab:kind:plural=globalclusters
// +trimtab:column:name=STATUS,path=.status.atProvider.status
// +trimtab:column:name=VERSION,path=.status.atProvider.engineVersion
// +trimtab:column:name=PRIMARY,path=.status.atProvider.primaryRegion
type GlobalClusterParameters struct {
	// Region is where RDS is asked. While it does not answer, the regions of the clusters are.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Region string `json:"region" field:"region"`

	// Engine is aurora-postgresql or aurora-mysql.
	// +optional
	// +kubebuilder:validation:MinLength=1
	Engine *string `json:"engine,omitempty" field:"immutable,fold"`

	// EngineVersion is the lowest version to run, or a prefix such as "16". A change upgrades
	// every cluster, and does not wait for a maintenance window.
	// +optional
	// +kubebuilder:validation:MinLength=1
	EngineVersion *string `json:"engineVersion,omitempty" field:"mutable,outage"`

	// AllowMajorVersionUpgrade lets engineVersion move to a later major version.
	// +optional
	AllowMajorVersionUpgrade *bool `json:"allowMajorVersionUpgrade,omitempty" field:"writeOnly"`

	// DatabaseName names a database to make in the first cluster.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	DatabaseName *string `json:"databaseName,omitempty" field:"immutable"`

	// StorageEncrypted says whether the clusters are encrypted. It is true on a new global
	// database unless you set it, or give a source.
	// +optional
	StorageEncrypted *bool `json:"storageEncrypted,omitempty" field:"immutable"`

	// SourceDBClusterIdentifier is the ARN of an existing cluster that becomes the first primary.
	// The engine, version, database and encryption are then that cluster's.
	// +optional
	// +kubebuilder:validation:MinLength=1
	SourceDBClusterIdentifier *string `json:"sourceDBClusterIdentifier,omitempty" field:"createOnly" ref:"DBCluster.rds.aws.crossplane.io,from=status.atProvider.dbClusterARN,origin"`

	// SourceDBClusterIdentifierRef names the DBCluster that gives sourceDBClusterIdentifier.
	// +optional
	SourceDBClusterIdentifierRef *xpv2.Reference `json:"sourceDBClusterIdentifierRef,omitempty" field:"local"`

	// SourceDBClusterIdentifierSelector selects that object by label.
	// +optional
	SourceDBClusterIdentifierSelector *xpv2.Selector `json:"sourceDBClusterIdentifierSelector,omitempty" field:"local"`

	// DeletionProtection blocks deletion until it is set to false. It does not protect the clusters.
	// +optional
	DeletionProtection *bool `json:"deletionProtection,omitempty" field:"mutable"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// GlobalClusterObservation is what RDS reports of a global database.
type GlobalClusterObservation struct {
	// Status is RDS's word for its state.
	Status string `json:"status,omitempty"`
	// GlobalClusterARN is its ARN.
	GlobalClusterARN string `json:"globalClusterARN,omitempty"`
	// GlobalClusterIdentifier is its name.
	GlobalClusterIdentifier string `json:"globalClusterIdentifier,omitempty"`
	// GlobalClusterResourceID tells it from earlier ones of that name.
	GlobalClusterResourceID string `json:"globalClusterResourceID,omitempty"`
	// Engine is that of its clusters.
	Engine string `json:"engine,omitempty"`
	// EngineVersion is the version that runs now.
	EngineVersion string `json:"engineVersion,omitempty"`
	// Endpoint is a host name that always leads to the primary's writer.
	Endpoint string `json:"endpoint,omitempty"`
	// PrimaryRegion holds the primary cluster.
	PrimaryRegion string `json:"primaryRegion,omitempty"`
	// GlobalClusterMembers are its clusters.
	GlobalClusterMembers []GlobalMember `json:"globalClusterMembers,omitempty"`
	// FailoverState is set while the primary changes.
	FailoverState *FailoverState `json:"failoverState,omitempty"`
}

// GlobalMember is a cluster of a global database.
type GlobalMember struct {
	DBClusterARN                string   `json:"dbClusterARN,omitempty"`
	IsWriter                    *bool    `json:"isWriter,omitempty"`
	Readers                     []string `json:"readers,omitempty"`
	SynchronizationStatus       string   `json:"synchronizationStatus,omitempty"`
	GlobalWriteForwardingStatus string   `json:"globalWriteForwardingStatus,omitempty"`
}

// FailoverState is a switchover or a failover that is under way.
type FailoverState struct {
	Status            string `json:"status,omitempty"`
	FromDBClusterARN  string `json:"fromDBClusterARN,omitempty"`
	ToDBClusterARN    string `json:"toDBClusterARN,omitempty"`
	IsDataLossAllowed *bool  `json:"isDataLossAllowed,omitempty"`
}
