package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// AliasParameters give a KMS key a name. The external name is that name without
// the alias/ in front, and defaults to the object's.
//
// +trimtab:kind:plural=aliases
// +trimtab:column:name=KEY,path=.status.atProvider.targetKeyId
type AliasParameters struct {
	// Region that holds the alias and its key.
	// +kubebuilder:validation:MinLength=1
	Region string `json:"region" field:"region"`

	// TargetKeyID is the id or the ARN of the key. After a change, what the old key has encrypted still needs the old key.
	// +optional
	TargetKeyID string `json:"targetKeyId,omitempty" field:"mutable" ref:"Key.kms.aws.crossplane.io"`

	// TargetKeyIDRef takes targetKeyId from a Key.
	// +optional
	TargetKeyIDRef *xpv2.Reference `json:"targetKeyIdRef,omitempty" field:"local"`

	// TargetKeyIDSelector takes targetKeyId from a Key with these labels.
	// +optional
	TargetKeyIDSelector *xpv2.Selector `json:"targetKeyIdSelector,omitempty" field:"local"`
}

// AliasObservation is what KMS reports of an alias.
type AliasObservation struct {
	// ARN of the alias.
	ARN string `json:"arn,omitempty"`
	// AliasName is the whole name, such as alias/orders.
	AliasName string `json:"aliasName,omitempty"`
	// TargetKeyID is the id of the key that it names.
	TargetKeyID string `json:"targetKeyId,omitempty"`
}
