package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// SecurityGroupParameters describe a firewall for network interfaces, such as a
// database's. Its external name is the id that EC2 chooses.
//
// +trimtab:kind:plural=securitygroups
// +trimtab:column:name=VPC,path=.status.atProvider.vpcId
type SecurityGroupParameters struct {
	// Region holds the group. It defaults to the region of the credentials.
	// +optional
	Region *string `json:"region,omitempty" field:"region"`

	// Lookup finds an existing group by its tags or its own name, within vpcId if that is given.
	// It needs managementPolicies: [Observe].
	// +optional
	Lookup *common.Lookup `json:"lookup,omitempty" field:"local"`

	// GroupName is unique in the VPC, in any letter case. A new group needs it.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	GroupName string `json:"groupName,omitempty" field:"immutable,fold" import:"name=*"`

	// Description says what the group is for. A new group needs it.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description string `json:"description,omitempty" field:"immutable"`

	// VPCID is the VPC that holds the group. It defaults to the region's default VPC.
	// +optional
	VPCID *string `json:"vpcId,omitempty" field:"immutable" ref:"VPC.ec2.aws.crossplane.io"`

	// VPCIDRef names the VPC object that gives vpcId.
	// +optional
	VPCIDRef *xpv2.Reference `json:"vpcIdRef,omitempty" field:"local"`

	// VPCIDSelector selects that object by label.
	// +optional
	VPCIDSelector *xpv2.Selector `json:"vpcIdSelector,omitempty" field:"local"`

	// Ingress says who may connect. It is exact once it is given: every other
	// inbound rule is revoked, except those of SecurityGroupRule objects.
	// +optional
	// +kubebuilder:validation:MaxItems=1000
	Ingress []IPPermission `json:"ingress,omitzero" field:"mutable,exact"`

	// Egress says where connections may go, and is exact as ingress is. Without it,
	// a new group keeps EC2's rule that allows all outbound traffic.
	// +optional
	// +kubebuilder:validation:MaxItems=1000
	Egress []IPPermission `json:"egress,omitzero" field:"mutable,exact" import:"always"`

	// IgnoreIngress leaves the inbound rules as they are, whatever ingress says.
	// +optional
	IgnoreIngress *bool `json:"ignoreIngress,omitempty" field:"local"`

	// IgnoreEgress leaves the outbound rules as they are, whatever egress says.
	// +optional
	IgnoreEgress *bool `json:"ignoreEgress,omitempty" field:"local"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// IPPermission allows one protocol and range of ports for some peers. Each peer makes one rule.
// +kubebuilder:validation:XValidation:rule="has(self.ipRanges) || has(self.ipv6Ranges) || has(self.prefixListIds) || has(self.userIdGroupPairs)",message="give ipRanges, ipv6Ranges, prefixListIds or userIdGroupPairs"
type IPPermission struct {
	// IPProtocol is tcp, udp, icmp, icmpv6, a protocol's number, or "-1" for all.
	IPProtocol string `json:"ipProtocol"`

	// FromPort is the first port, or the ICMP type. tcp and udp need it.
	// +optional
	FromPort *int32 `json:"fromPort,omitempty"`

	// ToPort is the last port, or the ICMP code. tcp and udp need it.
	// +optional
	ToPort *int32 `json:"toPort,omitempty"`

	// IPRanges are peers by IPv4 address.
	// +optional
	IPRanges []IPRange `json:"ipRanges,omitzero"`

	// IPv6Ranges are peers by IPv6 address.
	// +optional
	IPv6Ranges []IPv6Range `json:"ipv6Ranges,omitzero"`

	// PrefixListIDs are peers by prefix list.
	// +optional
	PrefixListIDs []PrefixListID `json:"prefixListIds,omitzero"`

	// UserIDGroupPairs are peers by security group.
	// +optional
	UserIDGroupPairs []UserIDGroupPair `json:"userIdGroupPairs,omitzero"`
}

// IPRange is a range of IPv4 addresses.
type IPRange struct {
	// CIDRIP is the range, such as 10.0.0.0/16.
	CIDRIP string `json:"cidrIp"`

	// Description is a note on the rule.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description *string `json:"description,omitempty"`
}

// IPv6Range is a range of IPv6 addresses.
type IPv6Range struct {
	// CIDRIPv6 is the range, such as 2001:db8::/56.
	CIDRIPv6 string `json:"cidrIPv6"`

	// Description is a note on the rule.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description *string `json:"description,omitempty"`
}

// PrefixListID is a named list of ranges.
type PrefixListID struct {
	// PrefixListID is the list's id.
	PrefixListID string `json:"prefixListId"`

	// Description is a note on the rule.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description *string `json:"description,omitempty"`
}

// UserIDGroupPair stands for the network interfaces that have a security group.
type UserIDGroupPair struct {
	// GroupID is that group. It may be this one, or one that refers back to this one.
	// +optional
	GroupID *string `json:"groupId,omitempty" ref:"SecurityGroup.ec2.aws.crossplane.io,later"`

	// GroupIDRef names the SecurityGroup object that gives groupId.
	// +optional
	GroupIDRef *xpv2.Reference `json:"groupIdRef,omitempty" field:"local"`

	// GroupIDSelector selects that object by label.
	// +optional
	GroupIDSelector *xpv2.Selector `json:"groupIdSelector,omitempty" field:"local"`

	// GroupName is refused, because EC2 reports rules by id. Give groupId, or refer to a group that has a lookup.
	// +optional
	GroupName *string `json:"groupName,omitempty" field:"refused"`

	// UserID is the account of a group that belongs to another.
	// +optional
	UserID *string `json:"userId,omitempty" field:"writeOnly"`

	// VPCID is the VPC of a group that lies in another.
	// +optional
	VPCID *string `json:"vpcId,omitempty" field:"writeOnly" ref:"VPC.ec2.aws.crossplane.io"`

	// VPCIDRef names the VPC object that gives vpcId.
	// +optional
	VPCIDRef *xpv2.Reference `json:"vpcIdRef,omitempty" field:"local"`

	// VPCIDSelector selects that object by label.
	// +optional
	VPCIDSelector *xpv2.Selector `json:"vpcIdSelector,omitempty" field:"local"`

	// VPCPeeringConnectionID is the peering connection that leads there.
	// +optional
	VPCPeeringConnectionID *string `json:"vpcPeeringConnectionId,omitempty" field:"writeOnly"`

	// Description is a note on the rule.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description *string `json:"description,omitempty"`
}

// SecurityGroupObservation is what EC2 reports of a security group.
type SecurityGroupObservation struct {
	// SecurityGroupID is the group's id.
	SecurityGroupID string `json:"securityGroupID,omitempty"`
	// OwnerID is the account that owns it.
	OwnerID string `json:"ownerId,omitempty"`
	// VPCID is the VPC that holds it.
	VPCID string `json:"vpcId,omitempty"`
	// IngressRules are all its inbound rules.
	IngressRules []RuleState `json:"ingressRules,omitempty"`
	// EgressRules are all its outbound rules.
	EgressRules []RuleState `json:"egressRules,omitempty"`

	// Unused says that a read, made because the rules differ from the spec, found
	// no network interface with this group. It is not stored.
	Unused bool `json:"-"`
}

// RuleState is a rule as EC2 reports it.
type RuleState struct {
	// ID is the rule's id.
	ID string `json:"id,omitempty"`
	// IPProtocol is its protocol.
	IPProtocol string `json:"ipProtocol,omitempty"`
	// FromPort is its first port, or its ICMP type.
	FromPort *int32 `json:"fromPort,omitempty"`
	// ToPort is its last port, or its ICMP code.
	ToPort *int32 `json:"toPort,omitempty"`
	// CIDRIPv4 is its peer, if that is an IPv4 range.
	CIDRIPv4 string `json:"cidrIpv4,omitempty"`
	// CIDRIPv6 is its peer, if that is an IPv6 range.
	CIDRIPv6 string `json:"cidrIpv6,omitempty"`
	// PrefixListID is its peer, if that is a prefix list.
	PrefixListID string `json:"prefixListId,omitempty"`
	// ReferencedGroupInfo is its peer, if that is a group.
	ReferencedGroupInfo *ReferencedGroup `json:"referencedGroupInfo,omitempty"`
	// Description is the note on it.
	Description string `json:"description,omitempty"`
	// ManagedBy names the SecurityGroupRule object whose mark it bears.
	ManagedBy string `json:"managedBy,omitempty"`
}

// ReferencedGroup is a group that a rule names.
type ReferencedGroup struct {
	// GroupID is its id.
	GroupID string `json:"groupId,omitempty"`
	// UserID is its account.
	UserID string `json:"userId,omitempty"`
	// VPCID is its VPC.
	VPCID string `json:"vpcId,omitempty"`
	// VPCPeeringConnectionID is the peering connection that leads there.
	VPCPeeringConnectionID string `json:"vpcPeeringConnectionId,omitempty"`
	// PeeringStatus is the state of that connection.
	PeeringStatus string `json:"peeringStatus,omitempty"`
}
