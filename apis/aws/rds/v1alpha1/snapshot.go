package v1alpha1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// DBClusterSnapshotParameters describe a manual snapshot of a cluster, or a copy of
// one. It is taken once, and outlives its object unless deleteSnapshot is set.
//
// +trimtab:kind:plural=dbclustersnapshots
// +trimtab:column:name=STATUS,path=.status.atProvider.status
// +trimtab:column:name=CLUSTER,path=.status.atProvider.dbClusterIdentifier
// +trimtab:column:name=TAKEN,path=.status.atProvider.snapshotCreateTime
// +kubebuilder:validation:XValidation:rule="!(has(self.dbClusterIdentifier) || has(self.dbClusterIdentifierRef) || has(self.dbClusterIdentifierSelector)) || !(has(self.sourceDBClusterSnapshotIdentifier) || has(self.sourceDBClusterSnapshotIdentifierRef) || has(self.sourceDBClusterSnapshotIdentifierSelector))",message="dbClusterIdentifier takes a snapshot and sourceDBClusterSnapshotIdentifier copies one: keep one of them"
type DBClusterSnapshotParameters struct {
	// Region holds the snapshot.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Region string `json:"region" field:"region"`

	// DBClusterIdentifier names the cluster to take a snapshot of.
	// +optional
	// +kubebuilder:validation:MinLength=1
	DBClusterIdentifier *string `json:"dbClusterIdentifier,omitempty" field:"immutable,fold" ref:"DBCluster.rds.aws.crossplane.io,origin"`

	// DBClusterIdentifierRef names the DBCluster that gives dbClusterIdentifier.
	// +optional
	DBClusterIdentifierRef *xpv2.Reference `json:"dbClusterIdentifierRef,omitempty" field:"local"`

	// DBClusterIdentifierSelector selects that object by label.
	// +optional
	DBClusterIdentifierSelector *xpv2.Selector `json:"dbClusterIdentifierSelector,omitempty" field:"local"`

	// SourceDBClusterSnapshotIdentifier names a snapshot to copy. One in another region or
	// account is named by its ARN.
	// +optional
	// +kubebuilder:validation:MinLength=1
	SourceDBClusterSnapshotIdentifier *string `json:"sourceDBClusterSnapshotIdentifier,omitempty" field:"createOnly" ref:"DBClusterSnapshot.rds.aws.crossplane.io,from=status.atProvider.dbClusterSnapshotARN,origin"`

	// SourceDBClusterSnapshotIdentifierRef names the DBClusterSnapshot that gives
	// sourceDBClusterSnapshotIdentifier.
	// +optional
	SourceDBClusterSnapshotIdentifierRef *xpv2.Reference `json:"sourceDBClusterSnapshotIdentifierRef,omitempty" field:"local"`

	// SourceDBClusterSnapshotIdentifierSelector selects that object by label.
	// +optional
	SourceDBClusterSnapshotIdentifierSelector *xpv2.Selector `json:"sourceDBClusterSnapshotIdentifierSelector,omitempty" field:"local"`

	// KMSKeyID is the id, alias or ARN of the key that encrypts a copy. The copy of an encrypted
	// snapshot from another region or account needs one.
	// +optional
	// +kubebuilder:validation:MinLength=1
	KMSKeyID *string `json:"kmsKeyID,omitempty" field:"immutable" ref:"Key.kms.aws.crossplane.io"`

	// KMSKeyIDRef names the Key that gives kmsKeyID.
	// +optional
	KMSKeyIDRef *xpv2.Reference `json:"kmsKeyIDRef,omitempty" field:"local"`

	// KMSKeyIDSelector selects that object by label.
	// +optional
	KMSKeyIDSelector *xpv2.Selector `json:"kmsKeyIDSelector,omitempty" field:"local"`

	// SharedAccounts are the ids of the accounts that may copy and restore the snapshot. Any other
	// access is taken away, public access too. Removing the field takes away what it gave.
	// +optional
	// +kubebuilder:validation:MaxItems=20
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:XValidation:rule="self.matches('^[0-9]{12}$')",message="give an account's 12-digit id, in quotes: Trimtab never makes a snapshot public"
	SharedAccounts []string `json:"sharedAccounts,omitzero" field:"mutable,exact"`

	// DeleteSnapshot makes deleting the object delete the snapshot and its password too.
	// +optional
	DeleteSnapshot *bool `json:"deleteSnapshot,omitempty" field:"local"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// OutlivesObject implements common.Keepsake.
func (p *DBClusterSnapshotParameters) OutlivesObject() bool {
	return p.DeleteSnapshot == nil || !*p.DeleteSnapshot
}

// DBClusterSnapshotObservation is what RDS reports of a snapshot. Times are in RFC 3339.
type DBClusterSnapshotObservation struct {
	// Status is RDS's word for the snapshot's state.
	Status string `json:"status,omitempty"`
	// DBClusterSnapshotARN is the snapshot's ARN.
	DBClusterSnapshotARN string `json:"dbClusterSnapshotARN,omitempty"`
	// SnapshotType is manual, or automated for one of RDS's own.
	SnapshotType string `json:"snapshotType,omitempty"`
	// SnapshotCreateTime is when it was taken or copied.
	SnapshotCreateTime string `json:"snapshotCreateTime,omitempty"`
	// DBClusterIdentifier names the cluster whose data it holds.
	DBClusterIdentifier string `json:"dbClusterIdentifier,omitempty"`
	// SourceDBClusterSnapshotARN is the snapshot that it is a copy of.
	SourceDBClusterSnapshotARN string `json:"sourceDBClusterSnapshotARN,omitempty"`
	// Engine is the cluster's engine.
	Engine string `json:"engine,omitempty"`
	// EngineVersion is the version that the cluster ran.
	EngineVersion string `json:"engineVersion,omitempty"`
	// MasterUsername names its master user.
	MasterUsername string `json:"masterUsername,omitempty"`
	// StorageEncrypted says that a KMS key encrypts it.
	StorageEncrypted *bool `json:"storageEncrypted,omitempty"`
	// KMSKeyID is that key.
	KMSKeyID string `json:"kmsKeyID,omitempty"`
}
