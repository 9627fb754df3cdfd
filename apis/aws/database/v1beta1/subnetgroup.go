package v1beta1

import (
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// DBSubnetGroupParameters describe the subnets in which database instances may run.
//
// +trimtab:kind:plural=dbsubnetgroups
// +trimtab:optionalParameters
// +trimtab:column:name=VPC,path=.status.atProvider.vpcId
type DBSubnetGroupParameters struct {
	// Region holds the group. It defaults to the region of the credentials.
	// +optional
	Region *string `json:"region,omitempty" field:"region"`

	// Description says what the group is for.
	// +kubebuilder:validation:MinLength=1
	Description string `json:"description" field:"mutable"`

	// SubnetIDs are subnets of one VPC, in at least two availability zones.
	// +optional
	SubnetIDs []string `json:"subnetIds,omitzero" field:"mutable,set" ref:"Subnet.ec2.aws.crossplane.io"`

	// SubnetIDRefs names the Subnet objects that give subnetIds.
	// +optional
	SubnetIDRefs []xpv2.Reference `json:"subnetIdRefs,omitzero" field:"local"`

	// SubnetIDSelector selects those objects by label.
	// +optional
	SubnetIDSelector *xpv2.Selector `json:"subnetIdSelector,omitempty" field:"local"`

	// Tags are set one by one: those that others added stay.
	// +optional
	// +kubebuilder:validation:MaxItems=50
	Tags []common.Tag `json:"tags,omitzero" field:"mutable,keyed" import:"tags"`
}

// DBSubnetGroupObservation is what RDS reports of a subnet group.
type DBSubnetGroupObservation struct {
	// ARN is the group's ARN.
	ARN string `json:"arn,omitempty"`
	// State is Complete for a usable group.
	State string `json:"state,omitempty"`
	// Subnets are its members.
	Subnets []Subnet `json:"subnets,omitempty"`
	// VPCID is the VPC that holds them.
	VPCID string `json:"vpcId,omitempty"`
}

// Subnet is a member of a subnet group.
type Subnet struct {
	// SubnetID is the subnet's id.
	SubnetID string `json:"subnetID"`
	// SubnetStatus is Active for a usable subnet.
	SubnetStatus string `json:"subnetStatus"`
}
