package v1beta1

import "github.com/trimtab-cloud/trimtab/apis/common"

// VPCParameters describe a private network. Its external name is the id that EC2 chooses.
//
// +trimtab:kind:plural=vpcs
// +trimtab:column:name=CIDR,path=.status.atProvider.cidrBlock
type VPCParameters struct {
	// Region holds the VPC. It defaults to the region of the credentials.
	// +optional
	Region *string `json:"region,omitempty" field:"region"`

	// Lookup finds an existing VPC by its tags, or by the tag Name. It needs managementPolicies: [Observe].
	// +optional
	Lookup *common.Lookup `json:"lookup,omitempty" field:"local"`

	// CIDRBlock is the primary IPv4 range, from /16 to /28. A new VPC needs it.
	// +optional
	CIDRBlock string `json:"cidrBlock,omitempty" field:"immutable"`

	// AmazonProvidedIPv6CIDRBlock asks AWS for an IPv6 range of size /56.
	// +optional
	AmazonProvidedIPv6CIDRBlock *bool `json:"amazonProvidedIpv6CidrBlock,omitempty" field:"immutable"`

	// IPv6Pool is a pool of your own IPv6 addresses, from which the VPC takes a range.
	// +optional
	IPv6Pool *string `json:"ipv6Pool,omitempty" field:"immutable" import:"default=Amazon"`

	// IPv6CIDRBlock is the range to take from ipv6Pool.
	// +optional
	IPv6CIDRBlock *string `json:"ipv6CidrBlock,omitempty" field:"immutable"`

	// EnableDNSSupport lets the VPC use AWS's resolver. It is on in a new VPC.
	// +optional
	EnableDNSSupport *bool `json:"enableDnsSupport,omitempty" field:"mutable" import:"default=true"`

	// EnableDNSHostNames gives public addresses DNS names. A publicly accessible database needs it.
	// +optional
	EnableDNSHostNames *bool `json:"enableDnsHostNames,omitempty" field:"mutable"`

	// EnableNetworkAddressUsageMetrics reports the VPC's use of addresses to CloudWatch.
	// +optional
	EnableNetworkAddressUsageMetrics *bool `json:"enableNetworkAddressUsageMetrics,omitempty" field:"mutable"`

	// InstanceTenancy says whether instances share hardware. It can change only from dedicated to default.
	// +optional
	// +kubebuilder:validation:Enum=default;dedicated
	InstanceTenancy *string `json:"instanceTenancy,omitempty" field:"mutable" import:"default=default"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// VPCObservation is what EC2 reports of a VPC.
type VPCObservation struct {
	// VPCID is the VPC's id.
	VPCID string `json:"vpcId,omitempty"`
	// VPCState is pending or available.
	VPCState string `json:"vpcState,omitempty"`
	// OwnerID is the account that owns it.
	OwnerID string `json:"ownerId,omitempty"`
	// IsDefault marks the region's default VPC.
	IsDefault bool `json:"isDefault,omitempty"`
	// DHCPOptionsID names its set of DHCP options.
	DHCPOptionsID string `json:"dhcpOptionsId,omitempty"`
	// CIDRBlock is its primary IPv4 range.
	CIDRBlock string `json:"cidrBlock,omitempty"`
	// CIDRBlockAssociationSet holds all its IPv4 ranges.
	CIDRBlockAssociationSet []CIDRBlockAssociation `json:"cidrBlockAssociationSet,omitempty"`
	// IPv6CIDRBlockAssociationSet holds its IPv6 ranges.
	IPv6CIDRBlockAssociationSet []IPv6CIDRBlockAssociation `json:"ipv6CidrBlockAssociationSet,omitempty"`
}

// CIDRBlockAssociation is an IPv4 range of a VPC.
type CIDRBlockAssociation struct {
	// AssociationID names the association.
	AssociationID string `json:"associationId,omitempty"`
	// CIDRBlock is the range.
	CIDRBlock string `json:"cidrBlock,omitempty"`
	// CIDRBlockState says whether it can be used.
	CIDRBlockState CIDRBlockState `json:"cidrBlockState,omitzero"`
}

// IPv6CIDRBlockAssociation is an IPv6 range of a VPC.
type IPv6CIDRBlockAssociation struct {
	// AssociationID names the association.
	AssociationID string `json:"associationId,omitempty"`
	// IPv6CIDRBlock is the range.
	IPv6CIDRBlock string `json:"ipv6CidrBlock,omitempty"`
	// IPv6CIDRBlockState says whether it can be used.
	IPv6CIDRBlockState CIDRBlockState `json:"ipv6CidrBlockState,omitzero"`
	// IPv6Pool is where it came from.
	IPv6Pool string `json:"ipv6Pool,omitempty"`
	// NetworkBorderGroup is where AWS advertises it.
	NetworkBorderGroup string `json:"networkBorderGroup,omitempty"`
}

// CIDRBlockState is the state of a range.
type CIDRBlockState struct {
	// State is associated for a range that can be used.
	State string `json:"state,omitempty"`
	// StatusMessage explains any other state.
	StatusMessage string `json:"statusMessage,omitempty"`
}
