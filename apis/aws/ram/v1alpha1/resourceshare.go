package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// ResourceShareParameters describe a share, which gives other accounts the use
// of resources. Its external name is the ARN that AWS chooses.
//
// +trimtab:kind:plural=resourceshares
// +trimtab:column:name=STATUS,path=.status.atProvider.resourceShare.status
type ResourceShareParameters struct {
	// Region holds the share and its resources. Global resources are shared in us-east-1.
	Region string `json:"region" field:"region"`

	// Name is what the receivers see. It can change.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=256
	Name string `json:"name" field:"mutable" import:"name=*"`

	// AllowExternalPrincipals lets the share reach accounts outside the owner's
	// organization. A share that is created without it gets false, and
	// removing it closes the share again.
	// +optional
	AllowExternalPrincipals *bool `json:"allowExternalPrincipals,omitempty" field:"mutable,opens" import:"always"`

	// Principals receive the share: account ids (quoted), ARNs of an
	// organization, unit, role or user, or service principals. The list is
	// exact: whoever is not in it loses access.
	// +optional
	// +kubebuilder:validation:MaxItems=5000
	Principals []string `json:"principals,omitzero" field:"mutable,exact"`

	// ResourceARNs are the resources to share. Together with resourceRefs the
	// list is exact: any other resource is withdrawn.
	// +optional
	// +kubebuilder:validation:MaxItems=5000
	ResourceARNs []string `json:"resourceARNs,omitzero" field:"mutable,exact" ref:"*,via=Resource,id=ARN,prefix=arn:"`

	// ResourceRefs name objects whose resources to share, such as a DBCluster.
	// +optional
	// +kubebuilder:validation:MaxItems=500
	ResourceRefs []common.ObjectReference `json:"resourceRefs,omitzero" field:"local"`

	// Sources limit on whose behalf a service principal may use the share:
	// account ids, ARNs, organization ids or organization paths. The list is exact.
	// +optional
	// +kubebuilder:validation:MaxItems=5000
	Sources []string `json:"sources,omitzero" field:"mutable,exact"`

	// PermissionARNs say what receivers may do, with at most one permission for
	// each type of resource. A type that has none here gets AWS's default.
	// +optional
	// +kubebuilder:validation:MaxItems=100
	PermissionARNs []string `json:"permissionARNs,omitzero" field:"mutable,exact"`

	// Tags are set on the share. Tags that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`

	// ClientToken is the idempotency token of the create. It is not needed:
	// Trimtab makes its own when this is unset or has been used up.
	// +optional
	// +kubebuilder:validation:MaxLength=64
	ClientToken *string `json:"clientToken,omitempty" field:"writeOnly"`
}

// ResourceShareObservation is what AWS reports of a share.
type ResourceShareObservation struct {
	// ResourceShare is the share itself.
	ResourceShare *Share `json:"resourceShare,omitempty"`

	// Principals have the state of each principal.
	Principals []Association `json:"principals,omitempty"`

	// Resources have the state of each resource.
	Resources []Association `json:"resources,omitempty"`

	// Sources have the state of each source.
	Sources []Association `json:"sources,omitempty"`

	// PermissionARNs are the permissions in force, AWS's defaults included.
	PermissionARNs []string `json:"permissionARNs,omitempty"`
}

// Share is AWS's record of a share.
type Share struct {
	// ResourceShareARN identifies the share.
	ResourceShareARN string `json:"resourceShareARN,omitempty"`
	// Name is what the receivers see.
	Name string `json:"name,omitempty"`
	// OwningAccountID is the account that shares.
	OwningAccountID string `json:"owningAccountID,omitempty"`
	// AllowExternalPrincipals says whether the share may leave the organization.
	AllowExternalPrincipals *bool `json:"allowExternalPrincipals,omitempty"`
	// Status is PENDING, ACTIVE, FAILED or DELETING.
	Status string `json:"status,omitempty"`
	// StatusMessage is AWS's explanation of the status.
	StatusMessage string `json:"statusMessage,omitempty"`
	// FeatureSet is STANDARD, or CREATED_FROM_POLICY for a share that cannot be changed.
	FeatureSet string `json:"featureSet,omitempty"`
	// CreationTime is when the share was made.
	CreationTime *metav1.Time `json:"creationTime,omitempty"`
	// LastUpdatedTime is when the share last changed.
	LastUpdatedTime *metav1.Time `json:"lastUpdatedTime,omitempty"`
	// Tags are the share's tags, without Trimtab's mark. Only the owner sees them.
	Tags []common.ObservedTag `json:"tags,omitempty"`
}

// Association is the state of one principal, resource or source of a share.
type Association struct {
	// ID is the principal, the resource's ARN or the source.
	ID string `json:"id"`
	// Status is ASSOCIATING, ASSOCIATED, FAILED, DISASSOCIATING, SUSPENDING, SUSPENDED or RESTORING.
	Status string `json:"status,omitempty"`
	// Message is AWS's explanation of the status.
	Message string `json:"message,omitempty"`
	// External is set for a principal outside the owner's organization.
	External bool `json:"external,omitempty"`
	// InvitationPending is set for a principal that has yet to accept.
	InvitationPending bool `json:"invitationPending,omitempty"`
}
