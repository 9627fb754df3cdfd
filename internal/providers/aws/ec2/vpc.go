package ec2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

type (
	vpcSpec   = v1beta1.VPCParameters
	vpcStatus = v1beta1.VPCObservation
	vpc       = kind.Remote[vpcSpec, vpcStatus]
)

// amazonPool is the pool of the IPv6 ranges that AWS provides.
const amazonPool = "Amazon"

// VPC defines the VPC kind.
func VPC() kind.Definition[vpcSpec, vpcStatus] {
	return kind.Definition[vpcSpec, vpcStatus]{
		TakesTies: true,
		Lookup:    func(want vpcSpec) *common.Lookup { return want.Lookup },
		Validate: func(id string, want vpcSpec) error {
			return cmp.Or(vpcClass.checkID(id), checkName(want.Lookup), checkBlock(want.CIDRBlock), ipv6.check("ipv6CidrBlock", value(want.IPv6CIDRBlock)))
		},
		Imply: func(want vpcSpec) vpcSpec {
			want.CIDRBlock, want.IPv6CIDRBlock = canonicalRange(want.CIDRBlock), canonicalOrNil(want.IPv6CIDRBlock)
			return want
		},
		CheckCreate: checkNewVPC,
		CheckUpdate: func(_ vpcSpec, _ vpc, delta kind.Delta[vpcSpec]) error {
			if value(delta.Set.InstanceTenancy) == string(types.TenancyDedicated) {
				return errors.New("instanceTenancy cannot change from default to dedicated: restore the old value or create a new object")
			}
			return nil
		},
		Steps:       stepsOf(vpcCalls),
		Permissions: vpcPermissions(),
	}
}

func checkNewVPC(want vpcSpec) error {
	switch {
	case value(want.AmazonProvidedIPv6CIDRBlock) && (want.IPv6CIDRBlock != nil || want.IPv6Pool != nil):
		return errors.New("AWS chooses the range for amazonProvidedIpv6CidrBlock: remove ipv6CidrBlock and ipv6Pool")
	case want.IPv6CIDRBlock != nil && want.IPv6Pool == nil:
		return errors.New("ipv6CidrBlock needs the ipv6Pool that it comes from")
	}
	return required("cidrBlock", want.CIDRBlock)
}

// vpcAttribute is a switch that takes one call to read and another to set.
type vpcAttribute struct {
	name types.VpcAttributeName
	path string
	spec func(*vpcSpec) **bool
	out  func(*sdk.DescribeVpcAttributeOutput) *types.AttributeBooleanValue
	in   func(*sdk.ModifyVpcAttributeInput) **types.AttributeBooleanValue
}

// vpcAttributes has DNS support before the host names, which need it.
var vpcAttributes = []vpcAttribute{
	{
		types.VpcAttributeNameEnableDnsSupport, "enableDnsSupport", func(p *vpcSpec) **bool { return &p.EnableDNSSupport },
		func(out *sdk.DescribeVpcAttributeOutput) *types.AttributeBooleanValue { return out.EnableDnsSupport },
		func(in *sdk.ModifyVpcAttributeInput) **types.AttributeBooleanValue { return &in.EnableDnsSupport },
	}, {
		types.VpcAttributeNameEnableDnsHostnames, "enableDnsHostNames", func(p *vpcSpec) **bool { return &p.EnableDNSHostNames },
		func(out *sdk.DescribeVpcAttributeOutput) *types.AttributeBooleanValue { return out.EnableDnsHostnames },
		func(in *sdk.ModifyVpcAttributeInput) **types.AttributeBooleanValue { return &in.EnableDnsHostnames },
	}, {
		types.VpcAttributeNameEnableNetworkAddressUsageMetrics, "enableNetworkAddressUsageMetrics", func(p *vpcSpec) **bool { return &p.EnableNetworkAddressUsageMetrics },
		func(out *sdk.DescribeVpcAttributeOutput) *types.AttributeBooleanValue {
			return out.EnableNetworkAddressUsageMetrics
		},
		func(in *sdk.ModifyVpcAttributeInput) **types.AttributeBooleanValue {
			return &in.EnableNetworkAddressUsageMetrics
		},
	},
}

var vpcSchema = sync.OnceValue(schema.For[vpcSpec])

// attributesFor returns those that a spec gives, or gave before, so that a plan can say what stays.
// An import, whose spec holds only the region, gets all.
func attributesFor(want vpcSpec, mark kind.Mark) []vpcAttribute {
	importing := want.Region != nil && want.CIDRBlock == "" && want.Lookup == nil
	return slices.DeleteFunc(slices.Clone(vpcAttributes), func(a vpcAttribute) bool {
		var alone vpcSpec
		*a.spec(&alone) = new(true)
		return !importing && *a.spec(&want) == nil && !slices.Contains(mark.Declared, vpcSchema().Declared(alone)[0])
	})
}

type vpcClient struct {
	resources[types.Vpc, vpcSpec, vpcStatus]
}

// NewVPCClient reaches the VPCs of a session's account and region.
func NewVPCClient(s *aws.Session) kind.Client[vpcSpec, vpcStatus] {
	var c vpcClient
	c.api, c.class, c.translate = aws.Client(s, newAPI), vpcClass, translateVPC
	c.describe, c.complete = c.vpcs, c.readAttributes
	c.listed = func(row types.Vpc) bool { return !value(row.IsDefault) && value(row.OwnerId) == s.Account }
	return c
}

func translateVPC(row types.Vpc) vpc {
	v := vpc{
		ID: value(row.VpcId), Phase: kind.Available,
		Have: vpcSpec{CIDRBlock: value(row.CidrBlock), InstanceTenancy: nonEmpty(string(row.InstanceTenancy)), AmazonProvidedIPv6CIDRBlock: new(false)},
	}
	v.Have.Tags, v.Mark = tagType.Split(row.Tags)
	v.Covers = func(want vpcSpec) bool { return len(attributesFor(want, v.Mark)) == 0 }
	v.Status = vpcStatus{
		VPCID: v.ID, VPCState: string(row.State), OwnerID: value(row.OwnerId), IsDefault: value(row.IsDefault),
		DHCPOptionsID: value(row.DhcpOptionsId), CIDRBlock: v.Have.CIDRBlock,
	}
	if row.State != types.VpcStateAvailable {
		v.Phase, v.Message = kind.Creating, "the VPC is "+v.Status.VPCState
	}
	for _, a := range sortedBy(row.CidrBlockAssociationSet, func(a types.VpcCidrBlockAssociation) string { return value(a.AssociationId) }) {
		v.Status.CIDRBlockAssociationSet = append(v.Status.CIDRBlockAssociationSet, v1beta1.CIDRBlockAssociation{
			AssociationID: value(a.AssociationId), CIDRBlock: value(a.CidrBlock), CIDRBlockState: blockState(a.CidrBlockState),
		})
	}
	for _, a := range sortedBy(row.Ipv6CidrBlockAssociationSet, func(a types.VpcIpv6CidrBlockAssociation) string { return value(a.AssociationId) }) {
		block := v1beta1.IPv6CIDRBlockAssociation{
			AssociationID: value(a.AssociationId), IPv6CIDRBlock: value(a.Ipv6CidrBlock), IPv6CIDRBlockState: blockState(a.Ipv6CidrBlockState),
			IPv6Pool: cmp.Or(value(a.Ipv6Pool), amazonPool), NetworkBorderGroup: value(a.NetworkBorderGroup),
		}
		v.Status.IPv6CIDRBlockAssociationSet = append(v.Status.IPv6CIDRBlockAssociationSet, block)
		if !inEffect(block.IPv6CIDRBlockState.State) {
			continue
		}
		if block.IPv6Pool == amazonPool {
			v.Have.AmazonProvidedIPv6CIDRBlock = new(true)
		}
		// A spec can name one range, and one of the user's own pool is the likelier.
		if v.Have.IPv6Pool == nil || *v.Have.IPv6Pool == amazonPool {
			v.Have.IPv6Pool, v.Have.IPv6CIDRBlock = &block.IPv6Pool, nonEmpty(block.IPv6CIDRBlock)
		}
	}
	return v
}

func blockState(s *types.VpcCidrBlockState) v1beta1.CIDRBlockState {
	return v1beta1.CIDRBlockState{State: string(value(s).State), StatusMessage: value(value(s).StatusMessage)}
}

// inEffect reports whether an association in some state holds, or is about to. EC2 lists ended ones for a while.
func inEffect(state string) bool {
	return state == "" || state == "associated" || state == "associating"
}

func sortedBy[T any](list []T, key func(T) string) []T {
	return slices.SortedFunc(slices.Values(list), func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}

func (a *api) readAttributes(ctx context.Context, _ types.Vpc, have *vpc, want vpcSpec) error {
	for _, attribute := range attributesFor(want, have.Mark) {
		out, err := a.vpcAttribute(ctx, &sdk.DescribeVpcAttributeInput{VpcId: &have.ID, Attribute: attribute.name})
		if err != nil {
			return err
		}
		*attribute.spec(&have.Have) = new(value(value(attribute.out(out)).Value))
	}
	return nil
}

// Glance implements kind.Glancer. No list shows the attributes.
func (c vpcClient) Glance(ctx context.Context, id string, want vpcSpec, last *vpc) (vpc, bool, error) {
	have, listed, err := observe.Row(ctx, "VPCs", id, c.List, func(v vpc) string { return v.ID })
	if have.Covers = nil; !listed {
		return have, false, err
	}
	if last == nil {
		err = c.readAttributes(ctx, types.Vpc{}, &have, want)
		return have, true, err
	}
	for _, attribute := range vpcAttributes {
		*attribute.spec(&have.Have) = *attribute.spec(&last.Have)
	}
	return have, true, nil
}

// Find takes for a clash the same range under the same object's name in another installation.
func (c vpcClient) Find(ctx context.Context, r kind.Request[vpcSpec]) (vpc, error) {
	return c.find(ctx, r, func(other vpc) bool {
		return other.Mark.Object == r.Mark.Object && other.Have.CIDRBlock == canonicalRange(r.Want.CIDRBlock)
	})
}

func (c vpcClient) Seek(ctx context.Context, want vpcSpec) ([]vpc, error) {
	return c.seek(ctx, want, withNameTag(want.Lookup), func(row types.Vpc) []types.Tag { return row.Tags })
}

func (c vpcClient) Create(ctx context.Context, r kind.Request[vpcSpec]) (kind.Result, error) {
	out, err := c.createVPC(ctx, &sdk.CreateVpcInput{
		CidrBlock: &r.Want.CIDRBlock, InstanceTenancy: types.Tenancy(value(r.Want.InstanceTenancy)),
		AmazonProvidedIpv6CidrBlock: r.Want.AmazonProvidedIPv6CIDRBlock, Ipv6Pool: r.Want.IPv6Pool, Ipv6CidrBlock: r.Want.IPv6CIDRBlock,
		TagSpecifications: vpcClass.marked(r.Want.Tags, r.Mark),
	})
	return vpcClass.created(value(value(out).Vpc).VpcId, err)
}

func vpcCalls(a *api, _ vpcSpec, have vpc, delta kind.Delta[vpcSpec]) (calls []aws.Call) {
	for _, attribute := range vpcAttributes {
		on := *attribute.spec(&delta.Set)
		if on == nil {
			continue
		}
		in := &sdk.ModifyVpcAttributeInput{VpcId: &have.ID}
		*attribute.in(in) = &types.AttributeBooleanValue{Value: on}
		call := step(fmt.Sprintf("set %s to %t", attribute.path, *on), func(ctx context.Context) error { return a.modifyVPC.send(ctx, in) })
		if !*on && attribute.name == types.VpcAttributeNameEnableDnsSupport {
			call.Outages = []kind.Outage{{Key: attribute.path, Why: "names stop resolving in the VPC"}}
		}
		calls = append(calls, call)
	}
	if tenancy := delta.Set.InstanceTenancy; tenancy != nil {
		calls = append(calls, step("set instanceTenancy to "+*tenancy, func(ctx context.Context) error {
			return a.modifyTenancy.send(ctx, &sdk.ModifyVpcTenancyInput{VpcId: &have.ID, InstanceTenancy: types.VpcTenancy(*tenancy)})
		}))
	}
	return append(calls, a.tagger(have.ID).Calls(delta.Set.Tags, delta.Remove.Tags)...)
}

func (c vpcClient) Update(ctx context.Context, r kind.Request[vpcSpec], have vpc, delta kind.Delta[vpcSpec]) (kind.Result, error) {
	return kind.Result{}, aws.SendAll(ctx, vpcCalls(c.api, r.Want, have, delta))
}

func (c vpcClient) Delete(ctx context.Context, _ kind.Request[vpcSpec], have vpc) (kind.Result, error) {
	err := c.deleteVPC.send(ctx, &sdk.DeleteVpcInput{VpcId: &have.ID})
	if aws.HasCode(err, codeHeld) {
		err = c.inVPC(ctx, have.ID).explain(err)
	}
	return vpcClass.Deleted(have.ID, err)
}
