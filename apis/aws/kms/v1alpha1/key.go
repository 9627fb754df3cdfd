package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// KeyParameters describe a KMS key. Its external name is the id that KMS gives it.
// Deleting the object schedules the key's deletion, unless a database or a backup needs the key.
//
// +trimtab:kind:plural=keys
// +trimtab:column:name=STATE,path=.status.atProvider.keyState
// +kubebuilder:validation:XValidation:rule="!has(self.keySpec) || !has(self.customerMasterKeySpec) || self.keySpec == self.customerMasterKeySpec",message="customerMasterKeySpec is the old name of keySpec: give only keySpec"
type KeyParameters struct {
	// Region that holds the key.
	// +kubebuilder:validation:MinLength=1
	Region string `json:"region" field:"region"`

	// Lookup finds a key that exists, by its tags or by the name of an alias, such as
	// alias/orders. It needs managementPolicies: [Observe].
	// +optional
	Lookup *common.Lookup `json:"lookup,omitempty" field:"local"`

	// Description says what the key is for.
	// +optional
	// +kubebuilder:validation:MaxLength=8192
	Description *string `json:"description,omitempty" field:"mutable" import:"name=*"`

	// Enabled defaults to true, also for a key that exists. Nothing can read what a disabled
	// key encrypts, so switching it off is an outage.
	// +optional
	Enabled *bool `json:"enabled,omitempty" field:"mutable" import:"default=true"`

	// EnableKeyRotation has KMS replace the key material every year. What the key has
	// encrypted stays readable. It is for symmetric keys whose origin is AWS_KMS.
	// +optional
	EnableKeyRotation *bool `json:"enableKeyRotation,omitempty" field:"mutable"`

	// Policy is the key policy, in JSON. It is compared by meaning, not as text. Without it, a new key
	// leaves access to the account's IAM policies. One that would lock Trimtab's identity out is refused.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32768
	Policy *string `json:"policy,omitempty" field:"mutable" import:"json"`

	// BypassPolicyLockoutSafetyCheck can only be false: a key that is locked takes AWS Support to recover.
	// +optional
	BypassPolicyLockoutSafetyCheck *bool `json:"bypassPolicyLockoutSafetyCheck,omitempty" field:"local"`

	// PendingWindowInDays is how long a deletion can still be called off. The default is 30.
	// +optional
	// +kubebuilder:validation:Minimum=7
	// +kubebuilder:validation:Maximum=30
	PendingWindowInDays *int32 `json:"pendingWindowInDays,omitempty" field:"writeOnly"`

	// KeySpec is the type of the key, such as RSA_4096. The default, SYMMETRIC_DEFAULT, is the only one that RDS takes.
	// +optional
	KeySpec *string `json:"keySpec,omitempty" field:"immutable" import:"default=SYMMETRIC_DEFAULT"`

	// CustomerMasterKeySpec is the old name of keySpec.
	// +optional
	CustomerMasterKeySpec *string `json:"customerMasterKeySpec,omitempty" field:"immutable"`

	// KeyUsage is what the key does, such as SIGN_VERIFY. The default is ENCRYPT_DECRYPT.
	// +optional
	KeyUsage *string `json:"keyUsage,omitempty" field:"immutable" import:"default=ENCRYPT_DECRYPT"`

	// MultiRegion makes a primary key, which can be replicated to other regions.
	// +optional
	MultiRegion *bool `json:"multiRegion,omitempty" field:"immutable"`

	// Origin is where the key material comes from. The default is AWS_KMS. An EXTERNAL key
	// is not Ready until you import its material.
	// +optional
	// +kubebuilder:validation:Enum=AWS_KMS;EXTERNAL;AWS_CLOUDHSM;EXTERNAL_KEY_STORE
	Origin *string `json:"origin,omitempty" field:"immutable" import:"default=AWS_KMS"`

	// CustomKeyStoreID names the key store, for the origins AWS_CLOUDHSM and EXTERNAL_KEY_STORE.
	// +optional
	CustomKeyStoreID *string `json:"customKeyStoreID,omitempty" field:"immutable"`

	// XksKeyID names the key in an external key store.
	// +optional
	XksKeyID *string `json:"xksKeyID,omitempty" field:"immutable"`

	// Tags are set one by one; those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags=tagKey,tagValue"`
}

// Tag is an AWS tag, as KMS spells it.
type Tag struct {
	// Key names the tag. The prefixes aws:, rds: and trimtab.io/ are reserved.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('aws:') && !self.startsWith('rds:') && !self.startsWith('trimtab.io/')",message="the tag prefixes aws:, rds: and trimtab.io/ are reserved: choose another key"
	Key string `json:"tagKey" field:"key"`

	// Value may be empty.
	// +optional
	// +kubebuilder:validation:MaxLength=256
	Value string `json:"tagValue,omitempty"`
}

// KeyObservation is what KMS reports of a key.
type KeyObservation struct {
	// ARN of the key.
	ARN string `json:"arn,omitempty"`
	// AWSAccountID is the account that owns it.
	AWSAccountID string `json:"awsAccountID,omitempty"`
	// CloudHsmClusterID is the cluster that holds its material, for the origin AWS_CLOUDHSM.
	CloudHsmClusterID string `json:"cloudHsmClusterID,omitempty"`
	// CreationDate is when it was made.
	CreationDate *metav1.Time `json:"creationDate,omitempty"`
	// DeletionDate is when KMS will delete it, if that is scheduled.
	DeletionDate *metav1.Time `json:"deletionDate,omitempty"`
	// Enabled says whether it can be used.
	Enabled *bool `json:"enabled,omitempty"`
	// EncryptionAlgorithms are those that it supports.
	EncryptionAlgorithms []string `json:"encryptionAlgorithms,omitempty"`
	// ExpirationModel says whether imported material expires.
	ExpirationModel string `json:"expirationModel,omitempty"`
	// KeyID is its id.
	KeyID string `json:"keyID,omitempty"`
	// KeyManager is CUSTOMER, or AWS for a service's default key.
	KeyManager string `json:"keyManager,omitempty"`
	// KeyState is such as Enabled, Disabled or PendingDeletion.
	KeyState string `json:"keyState,omitempty"`
	// MacAlgorithms are those that it supports.
	MacAlgorithms []string `json:"macAlgorithms,omitempty"`
	// MultiRegionConfiguration lists the related keys of a multi-Region key.
	MultiRegionConfiguration *MultiRegionConfiguration `json:"multiRegionConfiguration,omitempty"`
	// PendingDeletionWindowInDays is the wait that begins once a primary key's last replica is deleted.
	PendingDeletionWindowInDays *int32 `json:"pendingDeletionWindowInDays,omitempty"`
	// SigningAlgorithms are those that it supports.
	SigningAlgorithms []string `json:"signingAlgorithms,omitempty"`
	// ValidTo is when imported material expires.
	ValidTo *metav1.Time `json:"validTo,omitempty"`
	// XksKeyConfiguration names the key in an external key store.
	XksKeyConfiguration *XksKeyConfiguration `json:"xksKeyConfiguration,omitempty"`
}

// MultiRegionConfiguration is a primary key and its replicas.
type MultiRegionConfiguration struct {
	// MultiRegionKeyType is PRIMARY or REPLICA.
	MultiRegionKeyType string `json:"multiRegionKeyType,omitempty"`
	// PrimaryKey is the key that the others copy.
	PrimaryKey *MultiRegionKey `json:"primaryKey,omitempty"`
	// ReplicaKeys are its copies.
	ReplicaKeys []MultiRegionKey `json:"replicaKeys,omitempty"`
}

// MultiRegionKey is one of a set of related keys.
type MultiRegionKey struct {
	// ARN of the key.
	ARN string `json:"arn,omitempty"`
	// Region that holds it.
	Region string `json:"region,omitempty"`
}

// XksKeyConfiguration is a key in an external key store.
type XksKeyConfiguration struct {
	// ID is the store's name for it.
	ID string `json:"id,omitempty"`
}
