package v1alpha1

import xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

// SecurityGroupRuleParameters describe one rule of a security group, which the group's
// own lists then leave alone. Its external name is the id that EC2 chooses.
//
// +trimtab:kind:plural=securitygrouprules
// +trimtab:column:name=TYPE,path=.spec.forProvider.type
type SecurityGroupRuleParameters struct {
	// Region holds the group. It defaults to the region of the credentials.
	// +optional
	Region *string `json:"region,omitempty" field:"region"`

	// SecurityGroupID is the group that has the rule.
	// +optional
	SecurityGroupID *string `json:"securityGroupId,omitempty" field:"immutable" ref:"SecurityGroup.ec2.aws.crossplane.io"`

	// SecurityGroupIDRef names the SecurityGroup object that gives securityGroupId.
	// +optional
	SecurityGroupIDRef *xpv2.Reference `json:"securityGroupIdRef,omitempty" field:"local"`

	// SecurityGroupIDSelector selects that object by label.
	// +optional
	SecurityGroupIDSelector *xpv2.Selector `json:"securityGroupIdSelector,omitempty" field:"local"`

	// Type is the rule's direction.
	// +kubebuilder:validation:Enum=ingress;egress
	Type string `json:"type" field:"immutable"`

	// Protocol is tcp, udp, icmp, icmpv6, a protocol's number, or "-1" for all.
	// +kubebuilder:validation:MinLength=1
	Protocol string `json:"protocol" field:"mutable"`

	// FromPort is the first port, or the ICMP type. tcp and udp need it.
	// +optional
	FromPort *int32 `json:"fromPort,omitempty" field:"mutable" import:"always"`

	// ToPort is the last port, or the ICMP code. tcp and udp need it.
	// +optional
	ToPort *int32 `json:"toPort,omitempty" field:"mutable" import:"always"`

	// CIDRBlock is the peer, as an IPv4 range. A rule has one peer, which can change only to another of its sort.
	// +optional
	CIDRBlock *string `json:"cidrBlock,omitempty" field:"mutable"`

	// IPv6CIDRBlock is the peer, as an IPv6 range.
	// +optional
	IPv6CIDRBlock *string `json:"ipv6cidrBlock,omitempty" field:"mutable"`

	// PrefixListID is the peer, as a prefix list.
	// +optional
	PrefixListID *string `json:"prefixListId,omitempty" field:"mutable"`

	// SourceSecurityGroupID is the peer, as a security group, in either direction.
	// +optional
	SourceSecurityGroupID *string `json:"sourceSecurityGroupId,omitempty" field:"mutable" ref:"SecurityGroup.ec2.aws.crossplane.io"`

	// SourceSecurityGroupIDRef names the SecurityGroup object that gives sourceSecurityGroupId.
	// +optional
	SourceSecurityGroupIDRef *xpv2.Reference `json:"sourceSecurityGroupIdRef,omitempty" field:"local"`

	// SourceSecurityGroupIDSelector selects that object by label.
	// +optional
	SourceSecurityGroupIDSelector *xpv2.Selector `json:"sourceSecurityGroupIdSelector,omitempty" field:"local"`

	// Description is a note on the rule.
	// +optional
	// +kubebuilder:validation:MaxLength=255
	Description *string `json:"description,omitempty" field:"mutable"`
}

// SecurityGroupRuleObservation is what EC2 reports of a rule.
type SecurityGroupRuleObservation struct {
	// SecurityGroupRuleID is the rule's id.
	SecurityGroupRuleID string `json:"SecurityGroupRuleId,omitempty"`
}
