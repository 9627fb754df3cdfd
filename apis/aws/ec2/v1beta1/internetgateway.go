package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// InternetGatewayParameters describe a VPC's way to the internet. Its external name is the id that EC2 chooses.
//
// +trimtab:kind:plural=internetgateways
// +trimtab:column:name=VPC,path=.status.atProvider.attachments[0].vpcId
type InternetGatewayParameters struct {
	// Region holds the gateway. It defaults to the region of the credentials.
	// +optional
	Region *string `json:"region,omitempty" field:"region"`

	// VPCID is the VPC to attach it to. A VPC has at most one gateway. Moving it to another is an outage.
	// +optional
	VPCID *string `json:"vpcId,omitempty" field:"mutable" ref:"VPC.ec2.aws.crossplane.io"`

	// VPCIDRef names the VPC object that gives vpcId.
	// +optional
	VPCIDRef *xpv2.Reference `json:"vpcIdRef,omitempty" field:"local"`

	// VPCIDSelector selects that object by label.
	// +optional
	VPCIDSelector *xpv2.Selector `json:"vpcIdSelector,omitempty" field:"local"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// InternetGatewayObservation is what EC2 reports of an internet gateway.
type InternetGatewayObservation struct {
	// InternetGatewayID is the gateway's id.
	InternetGatewayID string `json:"internetGatewayId,omitempty"`
	// OwnerID is the account that owns it.
	OwnerID string `json:"ownerID,omitempty"`
	// Attachments holds its VPC, if it has one.
	Attachments []InternetGatewayAttachment `json:"attachments,omitempty"`
}

// InternetGatewayAttachment joins a gateway to a VPC.
type InternetGatewayAttachment struct {
	// VPCID is the VPC.
	VPCID string `json:"vpcId"`
	// AttachmentStatus is available once the gateway is attached.
	AttachmentStatus string `json:"attachmentStatus"`
}
