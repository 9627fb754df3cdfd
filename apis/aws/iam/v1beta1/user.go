package v1beta1

import "github.com/trimtab-cloud/trimtab/apis/common"

// UserParameters describe a user. Its external name is the user's name. Its
// connection details hold arn.
//
// +trimtab:kind:plural=users
// +trimtab:column:name=ARN,path=.status.atProvider.arn
type UserParameters struct {
	// Path groups the user with others, as in /team/. It defaults to /, and is part of the ARN.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^/([!-~]+/)?$`
	Path *string `json:"path,omitempty" field:"mutable" import:"default=/"`

	// PermissionsBoundary is the ARN of the policy that caps what the user may
	// do. An empty string removes the boundary.
	// +optional
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^(arn:[^:]+:iam::[^:]+:policy/.+)?$`
	PermissionsBoundary *string `json:"permissionsBoundary,omitempty" field:"mutable"`

	// Tags are set one by one; those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// UserObservation is what IAM reports of a user.
type UserObservation struct {
	// ARN of the user.
	ARN string `json:"arn,omitempty"`
	// UserID tells this user from an earlier one of the same name.
	UserID string `json:"userId,omitempty"`
}
