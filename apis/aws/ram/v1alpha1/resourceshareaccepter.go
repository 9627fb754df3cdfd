package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// ResourceShareAccepterParameters accept a share, with the ProviderConfig of
// the account that receives it. Deleting the object leaves the share, where AWS
// allows that.
//
// +trimtab:kind:plural=resourceshareaccepters
// +trimtab:column:name=OWNER,path=.status.atProvider.resourceShare.owningAccountID
// +kubebuilder:validation:XValidation:rule="has(self.resourceShareARN) || has(self.resourceShareARNRef) || has(self.resourceShareARNSelector)",message="name the share with resourceShareARN, resourceShareARNRef or resourceShareARNSelector"
type ResourceShareAccepterParameters struct {
	// Region is the share's.
	Region string `json:"region" field:"region"`

	// ResourceShareARN is the share to accept. It cannot change.
	// +optional
	ResourceShareARN *string `json:"resourceShareARN,omitempty" field:"immutable" ref:"ResourceShare.ram.aws.crossplane.io"`

	// ResourceShareARNRef names the ResourceShare to accept.
	// +optional
	ResourceShareARNRef *xpv2.Reference `json:"resourceShareARNRef,omitempty" field:"local"`

	// ResourceShareARNSelector picks the ResourceShare to accept by its labels.
	// +optional
	ResourceShareARNSelector *xpv2.Selector `json:"resourceShareARNSelector,omitempty" field:"local"`
}

// ResourceShareAccepterObservation is what the receiver sees of a share.
type ResourceShareAccepterObservation struct {
	// ResourceShare is the share itself.
	ResourceShare *Share `json:"resourceShare,omitempty"`

	// ResourceARNs are the resources that the share gives the use of.
	ResourceARNs []string `json:"resourceARNs,omitempty"`
}
