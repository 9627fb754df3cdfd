package v1beta1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// RoleParameters describe a role. Its external name is the role's name. Its
// connection details hold arn.
//
// +trimtab:kind:plural=roles
// +trimtab:column:name=ARN,path=.status.atProvider.arn
// +trimtab:publishesConfig
type RoleParameters struct {
	// AssumeRolePolicyDocument is the trust policy, in JSON: who may assume the
	// role. It is compared by meaning, not as text.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=131072
	AssumeRolePolicyDocument string `json:"assumeRolePolicyDocument" field:"mutable" import:"json"`

	// Description says what the role is for.
	// +optional
	// +kubebuilder:validation:MaxLength=1000
	Description *string `json:"description,omitempty" field:"mutable"`

	// MaxSessionDuration is the longest session, in seconds. It defaults to 3600.
	// +optional
	// +kubebuilder:validation:Minimum=3600
	// +kubebuilder:validation:Maximum=43200
	MaxSessionDuration *int32 `json:"maxSessionDuration,omitempty" field:"mutable" import:"default=3600"`

	// Path groups the role with others, as in /team/. It defaults to /.
	// +optional
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^/([!-~]+/)?$`
	Path *string `json:"path,omitempty" field:"immutable" import:"default=/"`

	// PermissionsBoundary is the ARN of the policy that caps what the role may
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

// RoleObservation is what IAM reports of a role.
type RoleObservation struct {
	// ARN of the role.
	ARN string `json:"arn,omitempty"`
	// RoleID tells this role from an earlier one of the same name.
	RoleID string `json:"roleID,omitempty"`
	// CreateDate is when the role was made.
	CreateDate *metav1.Time `json:"createDate,omitempty"`
	// RoleLastUsed is brought up to date only when something else changes.
	RoleLastUsed *RoleLastUsed `json:"roleLastUsed,omitempty" field:"volatile"`
}

// RoleLastUsed is a role's latest use.
type RoleLastUsed struct {
	// LastUsedDate is when that was.
	LastUsedDate *metav1.Time `json:"lastUsedDate,omitempty"`
	// Region is where that was.
	Region string `json:"region,omitempty"`
}
