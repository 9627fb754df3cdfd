package ec2

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type (
	subnetSpec   = v1beta1.SubnetParameters
	subnetStatus = v1beta1.SubnetObservation
	subnet       = kind.Remote[subnetSpec, subnetStatus]
)

// Subnet defines the Subnet kind.
func Subnet() kind.Definition[subnetSpec, subnetStatus] {
	return kind.Definition[subnetSpec, subnetStatus]{
		TakesTies:    true,
		Lookup:       func(want subnetSpec) *common.Lookup { return want.Lookup },
		FindsSeveral: true,
		Validate: func(id string, want subnetSpec) error {
			return cmp.Or(subnetClass.checkID(id), checkName(want.Lookup), vpcClass.checkField("vpcId", want.VPCID),
				checkBlock(want.CIDRBlock), ipv6.check("ipv6CIDRBlock", value(want.IPv6CIDRBlock)))
		},
		Alias: func(id string, want subnetSpec) string {
			if id != "" || want.VPCID == nil {
				return ""
			}
			return canonicalRange(want.CIDRBlock) + " in " + *want.VPCID
		},
		Imply: func(want subnetSpec) subnetSpec {
			want.CIDRBlock, want.IPv6CIDRBlock = canonicalRange(want.CIDRBlock), canonicalOrNil(want.IPv6CIDRBlock)
			return want
		},
		CheckCreate: func(want subnetSpec) error {
			if value(want.AssignIPv6AddressOnCreation) && want.IPv6CIDRBlock == nil {
				return errors.New("assignIpv6AddressOnCreation needs an ipv6CIDRBlock")
			}
			return cmp.Or(required("cidrBlock", want.CIDRBlock), needed("vpcId", want.VPCID))
		},
		Steps: stepsOf(subnetCalls),
		Ties: func(want subnetSpec, have *subnet, _ kind.Delta[subnetSpec]) []kind.Tie {
			if have != nil {
				return nil
			}
			return vpcClass.addsTo("vpcId", want.VPCID)
		},
		Permissions: subnetPermissions(),
	}
}

type subnetClient struct {
	resources[types.Subnet, subnetSpec, subnetStatus]
}

// NewSubnetClient reaches the subnets of a session's account and region.
func NewSubnetClient(s *aws.Session) kind.Client[subnetSpec, subnetStatus] {
	var c subnetClient
	c.api, c.class, c.translate = aws.Client(s, newAPI), subnetClass, translateSubnet
	c.describe = c.subnets
	c.listed = func(row types.Subnet) bool { return !value(row.DefaultForAz) && value(row.OwnerId) == s.Account }
	return c
}

func translateSubnet(row types.Subnet) subnet {
	n := subnet{ID: value(row.SubnetId), Have: subnetSpec{
		VPCID: row.VpcId, CIDRBlock: value(row.CidrBlock), AvailabilityZone: row.AvailabilityZone, AvailabilityZoneID: row.AvailabilityZoneId,
		MapPublicIPOnLaunch: new(value(row.MapPublicIpOnLaunch)), AssignIPv6AddressOnCreation: new(value(row.AssignIpv6AddressOnCreation)),
	}}
	n.Have.Tags, n.Mark = tagType.Split(row.Tags)
	for _, a := range row.Ipv6CidrBlockAssociationSet {
		if inEffect(string(value(a.Ipv6CidrBlockState).State)) {
			n.Have.IPv6CIDRBlock = a.Ipv6CidrBlock
		}
	}
	n.Status = subnetStatus{
		SubnetID: n.ID, SubnetState: string(row.State), VPCID: value(row.VpcId), AvailabilityZone: value(row.AvailabilityZone), CIDRBlock: n.Have.CIDRBlock,
		DefaultForAZ: value(row.DefaultForAz), AvailableIPAddressCount: value(row.AvailableIpAddressCount),
	}
	switch row.State {
	case types.SubnetStateAvailable:
		n.Phase = kind.Available
		return n
	case types.SubnetStatePending:
		n.Phase = kind.Creating
	case types.SubnetStateFailed, types.SubnetStateFailedInsufficientCapacity:
		n.Phase = kind.Failed
	default:
		n.Phase = kind.Interrupted
	}
	n.Message = "the subnet is " + n.Status.SubnetState
	return n
}

// Find takes for a clash the same range in the same VPC.
func (c subnetClient) Find(ctx context.Context, r kind.Request[subnetSpec]) (subnet, error) {
	return c.find(ctx, r, func(other subnet) bool {
		return other.Status.VPCID == value(r.Want.VPCID) && other.Have.CIDRBlock == canonicalRange(r.Want.CIDRBlock)
	}, vpcClass.within("vpc-id", r.Want.VPCID)...)
}

func (c subnetClient) Seek(ctx context.Context, want subnetSpec) ([]subnet, error) {
	return c.seek(ctx, want, withNameTag(want.Lookup), func(row types.Subnet) []types.Tag { return row.Tags }, narrowedTo(want.VPCID)...)
}

func (c subnetClient) Create(ctx context.Context, r kind.Request[subnetSpec]) (kind.Result, error) {
	in := &sdk.CreateSubnetInput{
		VpcId: r.Want.VPCID, CidrBlock: &r.Want.CIDRBlock, Ipv6CidrBlock: r.Want.IPv6CIDRBlock, AvailabilityZone: r.Want.AvailabilityZone,
		TagSpecifications: subnetClass.marked(r.Want.Tags, r.Mark),
	}
	// EC2 takes only one of the two. The first read compares the other.
	if in.AvailabilityZone == nil {
		in.AvailabilityZoneId = r.Want.AvailabilityZoneID
	}
	out, err := c.createSubnet(ctx, in)
	return subnetClass.created(value(value(out).Subnet).SubnetId, err)
}

// subnetCalls has a call for each switch, since EC2 sets one at a time.
func subnetCalls(a *api, _ subnetSpec, have subnet, delta kind.Delta[subnetSpec]) (calls []aws.Call) {
	set := func(path string, on bool, in *sdk.ModifySubnetAttributeInput) {
		in.SubnetId = &have.ID
		calls = append(calls, step(fmt.Sprintf("set %s to %t", path, on), func(ctx context.Context) error { return a.modifySubnet.send(ctx, in) }))
	}
	if on := delta.Set.MapPublicIPOnLaunch; on != nil {
		set("mapPublicIPOnLaunch", *on, &sdk.ModifySubnetAttributeInput{MapPublicIpOnLaunch: &types.AttributeBooleanValue{Value: on}})
	}
	if on := delta.Set.AssignIPv6AddressOnCreation; on != nil {
		set("assignIpv6AddressOnCreation", *on, &sdk.ModifySubnetAttributeInput{AssignIpv6AddressOnCreation: &types.AttributeBooleanValue{Value: on}})
	}
	return append(calls, a.tagger(have.ID).Calls(delta.Set.Tags, delta.Remove.Tags)...)
}

func (c subnetClient) Update(ctx context.Context, r kind.Request[subnetSpec], have subnet, delta kind.Delta[subnetSpec]) (kind.Result, error) {
	return kind.Result{}, aws.SendAll(ctx, subnetCalls(c.api, r.Want, have, delta))
}

func (c subnetClient) Delete(ctx context.Context, _ kind.Request[subnetSpec], have subnet) (kind.Result, error) {
	err := c.deleteSubnet.send(ctx, &sdk.DeleteSubnetInput{SubnetId: &have.ID})
	if aws.HasCode(err, codeHeld) {
		users, _ := c.interfacesWith(ctx, filter("subnet-id", have.ID), nil) // Without them the refusal stands.
		err = users.explain(err)
	}
	return subnetClass.Deleted(have.ID, err)
}
