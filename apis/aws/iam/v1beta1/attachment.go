package v1beta1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// RolePolicyAttachmentParameters give a role the rights of a managed policy. The
// external name is the role's name, a slash and the policy's ARN.
//
// +trimtab:kind:plural=rolepolicyattachments
// +kubebuilder:validation:XValidation:rule="has(self.roleName) || has(self.roleNameRef) || has(self.roleNameSelector)",message="set roleName, roleNameRef or roleNameSelector"
// +kubebuilder:validation:XValidation:rule="has(self.policyArn) || has(self.policyArnRef) || has(self.policyArnSelector)",message="set policyArn, policyArnRef or policyArnSelector"
type RolePolicyAttachmentParameters struct {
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

	// PolicyARN names one of the account's policies, or one that AWS manages.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(arn:[^:]+:iam::[^:]+:policy/.+)?$`
	PolicyARN string `json:"policyArn,omitempty" field:"immutable,fold" ref:"Policy.iam.aws.crossplane.io"`

	// PolicyARNRef takes policyArn from a Policy.
	// +optional
	PolicyARNRef *xpv2.Reference `json:"policyArnRef,omitempty" field:"local"`

	// PolicyARNSelector takes policyArn from a Policy with these labels.
	// +optional
	PolicyARNSelector *xpv2.Selector `json:"policyArnSelector,omitempty" field:"local"`
}

// RolePolicyAttachmentObservation is what IAM reports of an attachment.
type RolePolicyAttachmentObservation struct {
	// AttachedPolicyARN is the policy that is attached.
	AttachedPolicyARN string `json:"attachedPolicyArn,omitempty"`
}

// UserPolicyAttachmentParameters give a user the rights of a managed policy. The
// external name is the user's name, a slash and the policy's ARN.
//
// +trimtab:kind:plural=userpolicyattachments
// +kubebuilder:validation:XValidation:rule="has(self.userName) || has(self.userNameRef) || has(self.userNameSelector)",message="set userName, userNameRef or userNameSelector"
// +kubebuilder:validation:XValidation:rule="has(self.policyArn) || has(self.policyArnRef) || has(self.policyArnSelector)",message="set policyArn, policyArnRef or policyArnSelector"
type UserPolicyAttachmentParameters struct {
	// UserName is the user that gets the rights.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[\w+=,.@-]*$`
	UserName string `json:"userName,omitempty" field:"immutable,fold" ref:"User.iam.aws.crossplane.io"`

	// UserNameRef takes userName from a User.
	// +optional
	UserNameRef *xpv2.Reference `json:"userNameRef,omitempty" field:"local"`

	// UserNameSelector takes userName from a User with these labels.
	// +optional
	UserNameSelector *xpv2.Selector `json:"userNameSelector,omitempty" field:"local"`

	// PolicyARN names one of the account's policies, or one that AWS manages.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(arn:[^:]+:iam::[^:]+:policy/.+)?$`
	PolicyARN string `json:"policyArn,omitempty" field:"immutable,fold" ref:"Policy.iam.aws.crossplane.io"`

	// PolicyARNRef takes policyArn from a Policy.
	// +optional
	PolicyARNRef *xpv2.Reference `json:"policyArnRef,omitempty" field:"local"`

	// PolicyARNSelector takes policyArn from a Policy with these labels.
	// +optional
	PolicyARNSelector *xpv2.Selector `json:"policyArnSelector,omitempty" field:"local"`
}

// UserPolicyAttachmentObservation is what IAM reports of an attachment.
type UserPolicyAttachmentObservation struct {
	// AttachedPolicyARN is the policy that is attached.
	AttachedPolicyARN string `json:"attachedPolicyArn,omitempty"`
}
