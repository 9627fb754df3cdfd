package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// SubnetParameters describe a range of a VPC in one availability zone. Its external name is the id that EC2 chooses.
//
// +trimtab:kind:plural=subnets
// +trimtab:column:name=ZONE,path=.status.atProvider.availabilityZone
// +trimtab:column:name=CIDR,path=.status.atProvider.cidrBlock
type SubnetParameters struct {
	// Region holds the subnet. It defaults to the region of the credentials.
	// +optional
	Region *string `json:"region,omitempty" field:"region"`

	// Lookup finds existing subnets by their tags, or by the tag Name, within vpcId if that is given.
	// It needs managementPolicies: [Observe]. A list of references takes all that match.
	// +optional
	Lookup *common.Lookup `json:"lookup,omitempty" field:"local"`

	// VPCID is the VPC that holds the subnet. A new subnet needs it.
	// +optional
	VPCID *string `json:"vpcId,omitempty" field:"immutable" ref:"VPC.ec2.aws.crossplane.io"`

	// VPCIDRef names the VPC object that gives vpcId.
	// +optional
	VPCIDRef *xpv2.Reference `json:"vpcIdRef,omitempty" field:"local"`

	// VPCIDSelector selects that object by label.
	// +optional
	VPCIDSelector *xpv2.Selector `json:"vpcIdSelector,omitempty" field:"local"`

	// CIDRBlock is a part of the VPC's IPv4 range, from /16 to /28. A new subnet needs it.
	// +optional
	CIDRBlock string `json:"cidrBlock,omitempty" field:"immutable"`

	// IPv6CIDRBlock is a part of the VPC's IPv6 range.
	// +optional
	IPv6CIDRBlock *string `json:"ipv6CIDRBlock,omitempty" field:"immutable"`

	// AvailabilityZone is a name such as us-east-1a. With no zone, EC2 chooses one.
	// +optional
	AvailabilityZone *string `json:"availabilityZone,omitempty" field:"immutable"`

	// AvailabilityZoneID is an id such as use1-az1, which means the same zone in every account.
	// +optional
	AvailabilityZoneID *string `json:"availabilityZoneId,omitempty" field:"immutable" import:"default=*"`

	// MapPublicIPOnLaunch gives new instances a public address. Removing it switches that off again.
	// +optional
	MapPublicIPOnLaunch *bool `json:"mapPublicIPOnLaunch,omitempty" field:"mutable,opens" import:"always"`

	// AssignIPv6AddressOnCreation gives new network interfaces an IPv6 address.
	// +optional
	AssignIPv6AddressOnCreation *bool `json:"assignIpv6AddressOnCreation,omitempty" field:"mutable"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// SubnetObservation is what EC2 reports of a subnet.
type SubnetObservation struct {
	// SubnetID is the subnet's id.
	SubnetID string `json:"subnetId,omitempty"`
	// SubnetState is available for a subnet that can be used.
	SubnetState string `json:"subnetState,omitempty"`
	// VPCID is the VPC that holds it.
	VPCID string `json:"vpcId,omitempty"`
	// AvailabilityZone is the name of its zone.
	AvailabilityZone string `json:"availabilityZone,omitempty"`
	// CIDRBlock is its IPv4 range.
	CIDRBlock string `json:"cidrBlock,omitempty"`
	// DefaultForAZ marks the zone's default subnet.
	DefaultForAZ bool `json:"defaultForAz,omitempty"`
	// AvailableIPAddressCount is how many IPv4 addresses were free when the status last changed.
	AvailableIPAddressCount int32 `json:"availableIpAddressCount,omitempty" field:"volatile"`
}
