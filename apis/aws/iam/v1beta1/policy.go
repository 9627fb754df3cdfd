package v1beta1

import "github.com/trimtab-cloud/trimtab/apis/common"

// PolicyParameters describe a customer managed policy. Its external name is the
// policy's ARN. Its connection details hold arn.
//
// +trimtab:kind:plural=policies
// +trimtab:column:name=VERSION,path=.status.atProvider.defaultVersionId
type PolicyParameters struct {
	// Name of the policy, unique in the account whatever the letter case.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[\w+=,.@-]+$`
	Name string `json:"name" field:"immutable,fold" import:"name=*"`

	// Document is the policy, in JSON. It is compared by meaning, not as text. An
	// edit becomes the new default version; once there are five, the oldest goes.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=131072
	Document string `json:"document" field:"mutable" import:"json"`

	// Description says what the policy is for.
	// +optional
	// +kubebuilder:validation:MaxLength=1000
	Description *string `json:"description,omitempty" field:"immutable"`

	// Path groups the policy with others, as in /team/. It defaults to /.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^/([!-~]+/)?$`
	Path *string `json:"path,omitempty" field:"immutable" import:"default=/"`

	// Tags are set one by one; those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// PolicyObservation is what IAM reports of a policy.
type PolicyObservation struct {
	// ARN of the policy.
	ARN string `json:"arn,omitempty"`
	// AttachmentCount is how many users, groups and roles have it attached.
	AttachmentCount int32 `json:"attachmentCount,omitempty"`
	// DefaultVersionID names the version that is in force.
	DefaultVersionID string `json:"defaultVersionId,omitempty"`
	// IsAttachable says whether it can be attached.
	IsAttachable bool `json:"isAttachable,omitempty"`
	// PermissionsBoundaryUsageCount is how many users and roles have it as their boundary.
	PermissionsBoundaryUsageCount int32 `json:"permissionsBoundaryUsageCount,omitempty"`
	// PolicyID tells this policy from an earlier one of the same name.
	PolicyID string `json:"policyId,omitempty"`
}
