package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// RouteTableParameters describe where the traffic of some subnets goes. Its external name is the id that EC2 chooses.
//
// +trimtab:kind:plural=routetables
// +trimtab:column:name=VPC,path=.status.atProvider.vpcId
type RouteTableParameters struct {
	// Region holds the table. It defaults to the region of the credentials.
	// +optional
	Region *string `json:"region,omitempty" field:"region"`

	// VPCID is the VPC that holds the table. A new table needs it.
	// +optional
	VPCID *string `json:"vpcId,omitempty" field:"immutable" ref:"VPC.ec2.aws.crossplane.io"`

	// VPCIDRef names the VPC object that gives vpcId.
	// +optional
	VPCIDRef *xpv2.Reference `json:"vpcIdRef,omitempty" field:"local"`

	// VPCIDSelector selects that object by label.
	// +optional
	VPCIDSelector *xpv2.Selector `json:"vpcIdSelector,omitempty" field:"local"`

	// Routes is exact once it is given: other routes are deleted. The local route,
	// propagated routes and routes to prefix lists always stay.
	// +optional
	// +kubebuilder:validation:MaxItems=1000
	Routes []Route `json:"routes,omitzero" field:"mutable,exact"`

	// IgnoreRoutes leaves the routes as they are, whatever routes says.
	// +optional
	IgnoreRoutes *bool `json:"ignoreRoutes,omitempty" field:"local"`

	// Associations are the subnets that use the table. The list is exact once it is given.
	// +optional
	// +kubebuilder:validation:MaxItems=1000
	Associations []Association `json:"associations,omitzero" field:"mutable,exact"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// Route has one destination and one target.
type Route struct {
	// DestinationCIDRBlock is an IPv4 range.
	// +optional
	DestinationCIDRBlock *string `json:"destinationCidrBlock,omitempty" field:"key"`

	// DestinationIPv6CIDRBlock is an IPv6 range.
	// +optional
	DestinationIPv6CIDRBlock *string `json:"destinationIpv6CidrBlock,omitempty" field:"key"`

	// GatewayID is an internet gateway, a virtual private gateway or a VPC endpoint.
	// +optional
	GatewayID *string `json:"gatewayId,omitempty" ref:"InternetGateway.ec2.aws.crossplane.io"`

	// GatewayIDRef names the InternetGateway object that gives gatewayId.
	// +optional
	GatewayIDRef *xpv2.Reference `json:"gatewayIdRef,omitempty" field:"local"`

	// GatewayIDSelector selects that object by label.
	// +optional
	GatewayIDSelector *xpv2.Selector `json:"gatewayIdSelector,omitempty" field:"local"`

	// NATGatewayID is a NAT gateway.
	// +optional
	NATGatewayID *string `json:"natGatewayId,omitempty" ref:"NATGateway.ec2.aws.crossplane.io"`

	// NATGatewayIDRef names the NATGateway object that gives natGatewayId. Another provider has to serve that kind.
	// +optional
	NATGatewayIDRef *xpv2.Reference `json:"natGatewayIdRef,omitempty" field:"local"`

	// NATGatewayIDSelector selects that object by label.
	// +optional
	NATGatewayIDSelector *xpv2.Selector `json:"natGatewayIdSelector,omitempty" field:"local"`

	// EgressOnlyInternetGatewayID is a gateway for outgoing IPv6 traffic.
	// +optional
	EgressOnlyInternetGatewayID *string `json:"egressOnlyInternetGatewayId,omitempty"`

	// InstanceID is a NAT instance with one network interface.
	// +optional
	InstanceID *string `json:"instanceId,omitempty"`

	// LocalGatewayID is an Outpost's gateway.
	// +optional
	LocalGatewayID *string `json:"localGatewayId,omitempty"`

	// NetworkInterfaceID is a network interface.
	// +optional
	NetworkInterfaceID *string `json:"networkInterfaceId,omitempty"`

	// TransitGatewayID is a transit gateway.
	// +optional
	TransitGatewayID *string `json:"transitGatewayId,omitempty"`

	// VPCPeeringConnectionID is a peering connection.
	// +optional
	VPCPeeringConnectionID *string `json:"vpcPeeringConnectionId,omitempty"`
}

// Association makes one subnet use a route table.
type Association struct {
	// SubnetID is a subnet of the table's VPC.
	// +optional
	SubnetID *string `json:"subnetId,omitempty" field:"key" ref:"Subnet.ec2.aws.crossplane.io"`

	// SubnetIDRef names the Subnet object that gives subnetId.
	// +optional
	SubnetIDRef *xpv2.Reference `json:"subnetIdRef,omitempty" field:"local"`

	// SubnetIDSelector selects that object by label. It selects one subnet, however many match.
	// +optional
	SubnetIDSelector *xpv2.Selector `json:"subnetIdSelector,omitempty" field:"local"`
}

// RouteTableObservation is what EC2 reports of a route table.
type RouteTableObservation struct {
	// RouteTableID is the table's id.
	RouteTableID string `json:"routeTableId,omitempty"`
	// OwnerID is the account that owns it.
	OwnerID string `json:"ownerId,omitempty"`
	// VPCID is the VPC that holds it.
	VPCID string `json:"vpcId,omitempty"`
	// Routes are all its routes.
	Routes []RouteState `json:"routes,omitempty"`
	// Associations are what uses it.
	Associations []AssociationState `json:"associations,omitempty"`
}

// RouteState is a route as EC2 reports it.
type RouteState struct {
	// State is active, or blackhole if the target has gone.
	State string `json:"state,omitempty"`
	// DestinationCIDRBlock is an IPv4 range.
	DestinationCIDRBlock string `json:"destinationCidrBlock,omitempty"`
	// DestinationIPv6CIDRBlock is an IPv6 range.
	DestinationIPv6CIDRBlock string `json:"destinationIpv6CidrBlock,omitempty"`
	// DestinationPrefixListID is a prefix list.
	DestinationPrefixListID string `json:"destinationPrefixListId,omitempty"`
	// GatewayID is a gateway, or local.
	GatewayID string `json:"gatewayId,omitempty"`
	// NATGatewayID is a NAT gateway.
	NATGatewayID string `json:"natGatewayId,omitempty"`
	// EgressOnlyInternetGatewayID is a gateway for outgoing IPv6 traffic.
	EgressOnlyInternetGatewayID string `json:"egressOnlyInternetGatewayId,omitempty"`
	// InstanceID is a NAT instance.
	InstanceID string `json:"instanceId,omitempty"`
	// LocalGatewayID is an Outpost's gateway.
	LocalGatewayID string `json:"localGatewayId,omitempty"`
	// NetworkInterfaceID is a network interface.
	NetworkInterfaceID string `json:"networkInterfaceId,omitempty"`
	// TransitGatewayID is a transit gateway.
	TransitGatewayID string `json:"transitGatewayId,omitempty"`
	// VPCPeeringConnectionID is a peering connection.
	VPCPeeringConnectionID string `json:"vpcPeeringConnectionId,omitempty"`
}

// AssociationState is an association as EC2 reports it.
type AssociationState struct {
	// AssociationID names the association.
	AssociationID string `json:"associationId,omitempty"`
	// Main says that the table serves every subnet of its VPC that has no other.
	Main bool `json:"main"`
	// State is associated once it is in effect.
	State string `json:"state,omitempty"`
	// SubnetID is the subnet, for a subnet's association.
	SubnetID string `json:"subnetId,omitempty"`
	// GatewayID is the gateway, for a gateway's association.
	GatewayID string `json:"gatewayId,omitempty"`
}
