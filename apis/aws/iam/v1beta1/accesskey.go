package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// AccessKeyParameters describe a user's access key. Its external name is the
// key's id. Its connection details hold username (the id), password (the secret
// key) and credentials (both, as an AWS credentials file).
//
// +trimtab:kind:plural=accesskeys
// +trimtab:column:name=STATUS,path=.status.atProvider.status
// +trimtab:publishesConfig
// +kubebuilder:validation:XValidation:rule="has(self.userName) || has(self.userNameRef) || has(self.userNameSelector)",message="set userName, userNameRef or userNameSelector"
type AccessKeyParameters struct {
	// UserName is the user that the key acts as. A user can have two keys.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[\w+=,.@-]*$`
	UserName string `json:"userName,omitempty" field:"immutable,fold" ref:"User.iam.aws.crossplane.io" import:"name=*-key"`

	// UserNameRef takes userName from a User.
	// +optional
	UserNameRef *xpv2.Reference `json:"userNameRef,omitempty" field:"local"`

	// UserNameSelector takes userName from a User with these labels.
	// +optional
	UserNameSelector *xpv2.Selector `json:"userNameSelector,omitempty" field:"local"`

	// Status switches the key on and off. A new key is Active.
	// +optional
	// +kubebuilder:validation:Enum=Active;Inactive
	Status string `json:"accessKeyStatus,omitempty" field:"mutable"`
}

// AccessKeyObservation is what IAM reports of an access key.
type AccessKeyObservation struct {
	// AccessKeyID is the key's id.
	AccessKeyID string `json:"accessKeyID,omitempty"`
	// UserName is the user that the key acts as.
	UserName string `json:"userName,omitempty"`
	// Status is Active or Inactive.
	Status string `json:"status,omitempty"`
	// CreateDate is when the key was made.
	CreateDate *metav1.Time `json:"createDate,omitempty"`
}
