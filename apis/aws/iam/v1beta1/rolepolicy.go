package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime"
)

// RolePolicyParameters describe an inline policy, which is part of one role. The external name is the
// policy's name, and defaults to the object's. It may also be the role's name, a colon and the policy's.
//
// +trimtab:kind:plural=rolepolicies
// +kubebuilder:validation:XValidation:rule="has(self.roleName) || has(self.roleNameRef) || has(self.roleNameSelector)",message="set roleName, roleNameRef or roleNameSelector"
type RolePolicyParameters struct {
	// Document is the policy, as YAML or JSON and not as a string. It is compared by meaning.
	// +kubebuilder:pruning:PreserveUnknownFields
	Document runtime.RawExtension `json:"document" field:"mutable"`

	// RoleName is the role that gets the rights.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[\w+=,.@-]*$`
	RoleName string `json:"roleName,omitempty" field:"immutable,fold" ref:"Role.iam.aws.crossplane.io"`

	// RoleNameRef takes roleName from a Role.
	// +optional
	RoleNameRef *xpv2.Reference `json:"roleNameRef,omitempty" field:"local"`

	// RoleNameSelector takes roleName from a Role with these labels.
	// +optional
	RoleNameSelector *xpv2.Selector `json:"roleNameSelector,omitempty" field:"local"`
}

// RolePolicyObservation is what IAM reports of an inline policy.
type RolePolicyObservation struct {
	// PolicyName is the policy's name within the role.
	PolicyName string `json:"policyName,omitempty"`
	// RoleName is the role that holds it.
	RoleName string `json:"roleName,omitempty"`
}
