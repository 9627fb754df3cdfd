// Package ec2 translates the network kinds to the EC2 API.
//
// EC2 names all of them, and its reads lag. So a create is one call that carries
// the mark, and later updates set whatever that call has no room for.
package ec2

import (
	"cmp"
	"context"
	"iter"
	"strings"

	awssdk "github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// operation is a method of the SDK's client.
type operation[In, Out any] func(context.Context, *In, ...func(*sdk.Options)) (*Out, error)

// send makes a call whose answer holds nothing of use.
func (o operation[In, Out]) send(ctx context.Context, in *In) error {
	_, err := o(ctx, in)
	return err
}

// api holds the operations that the kinds call. The SDK's client stays inside these
// functions: once it is reachable from an interface value, as it is in the SDK's
// paginators, the linker keeps every one of its several hundred operations.
type api struct {
	vpcs       describer[types.Vpc]
	subnets    describer[types.Subnet]
	gateways   describer[types.InternetGateway]
	tables     describer[types.RouteTable]
	groups     describer[types.SecurityGroup]
	rules      describer[types.SecurityGroupRule]
	interfaces describer[types.NetworkInterface]

	createTags operation[sdk.CreateTagsInput, sdk.CreateTagsOutput]
	deleteTags operation[sdk.DeleteTagsInput, sdk.DeleteTagsOutput]

	createVPC     operation[sdk.CreateVpcInput, sdk.CreateVpcOutput]
	vpcAttribute  operation[sdk.DescribeVpcAttributeInput, sdk.DescribeVpcAttributeOutput]
	modifyVPC     operation[sdk.ModifyVpcAttributeInput, sdk.ModifyVpcAttributeOutput]
	modifyTenancy operation[sdk.ModifyVpcTenancyInput, sdk.ModifyVpcTenancyOutput]
	deleteVPC     operation[sdk.DeleteVpcInput, sdk.DeleteVpcOutput]

	createSubnet operation[sdk.CreateSubnetInput, sdk.CreateSubnetOutput]
	modifySubnet operation[sdk.ModifySubnetAttributeInput, sdk.ModifySubnetAttributeOutput]
	deleteSubnet operation[sdk.DeleteSubnetInput, sdk.DeleteSubnetOutput]

	createGateway operation[sdk.CreateInternetGatewayInput, sdk.CreateInternetGatewayOutput]
	attachGateway operation[sdk.AttachInternetGatewayInput, sdk.AttachInternetGatewayOutput]
	detachGateway operation[sdk.DetachInternetGatewayInput, sdk.DetachInternetGatewayOutput]
	deleteGateway operation[sdk.DeleteInternetGatewayInput, sdk.DeleteInternetGatewayOutput]

	createTable  operation[sdk.CreateRouteTableInput, sdk.CreateRouteTableOutput]
	createRoute  operation[sdk.CreateRouteInput, sdk.CreateRouteOutput]
	replaceRoute operation[sdk.ReplaceRouteInput, sdk.ReplaceRouteOutput]
	deleteRoute  operation[sdk.DeleteRouteInput, sdk.DeleteRouteOutput]
	associate    operation[sdk.AssociateRouteTableInput, sdk.AssociateRouteTableOutput]
	disassociate operation[sdk.DisassociateRouteTableInput, sdk.DisassociateRouteTableOutput]
	deleteTable  operation[sdk.DeleteRouteTableInput, sdk.DeleteRouteTableOutput]

	createGroup      operation[sdk.CreateSecurityGroupInput, sdk.CreateSecurityGroupOutput]
	authorizeIngress operation[sdk.AuthorizeSecurityGroupIngressInput, sdk.AuthorizeSecurityGroupIngressOutput]
	authorizeEgress  operation[sdk.AuthorizeSecurityGroupEgressInput, sdk.AuthorizeSecurityGroupEgressOutput]
	modifyRules      operation[sdk.ModifySecurityGroupRulesInput, sdk.ModifySecurityGroupRulesOutput]
	revokeIngress    operation[sdk.RevokeSecurityGroupIngressInput, sdk.RevokeSecurityGroupIngressOutput]
	revokeEgress     operation[sdk.RevokeSecurityGroupEgressInput, sdk.RevokeSecurityGroupEgressOutput]
	deleteGroup      operation[sdk.DeleteSecurityGroupInput, sdk.DeleteSecurityGroupOutput]
}

func newAPI(cfg awssdk.Config, options ...func(*sdk.Options)) *api {
	c := sdk.NewFromConfig(cfg, options...)
	a := &api{
		createTags: c.CreateTags, deleteTags: c.DeleteTags,
		createVPC: c.CreateVpc, vpcAttribute: c.DescribeVpcAttribute, modifyVPC: c.ModifyVpcAttribute, modifyTenancy: c.ModifyVpcTenancy, deleteVPC: c.DeleteVpc,
		createSubnet: c.CreateSubnet, modifySubnet: c.ModifySubnetAttribute, deleteSubnet: c.DeleteSubnet,
		createGateway: c.CreateInternetGateway, attachGateway: c.AttachInternetGateway, detachGateway: c.DetachInternetGateway, deleteGateway: c.DeleteInternetGateway,
		createTable: c.CreateRouteTable, createRoute: c.CreateRoute, replaceRoute: c.ReplaceRoute, deleteRoute: c.DeleteRoute,
		associate: c.AssociateRouteTable, disassociate: c.DisassociateRouteTable, deleteTable: c.DeleteRouteTable,
		createGroup: c.CreateSecurityGroup, authorizeIngress: c.AuthorizeSecurityGroupIngress, authorizeEgress: c.AuthorizeSecurityGroupEgress,
		modifyRules: c.ModifySecurityGroupRules, revokeIngress: c.RevokeSecurityGroupIngress, revokeEgress: c.RevokeSecurityGroupEgress, deleteGroup: c.DeleteSecurityGroup,
	}
	a.vpcs = func(ctx context.Context, q query) ([]types.Vpc, *string, error) {
		out, err := c.DescribeVpcs(ctx, &sdk.DescribeVpcsInput{VpcIds: q.ids, Filters: q.filters, MaxResults: q.size(maxPage), NextToken: q.token})
		return value(out).Vpcs, value(out).NextToken, err
	}
	a.subnets = func(ctx context.Context, q query) ([]types.Subnet, *string, error) {
		out, err := c.DescribeSubnets(ctx, &sdk.DescribeSubnetsInput{SubnetIds: q.ids, Filters: q.filters, MaxResults: q.size(maxPage), NextToken: q.token})
		return value(out).Subnets, value(out).NextToken, err
	}
	a.gateways = func(ctx context.Context, q query) ([]types.InternetGateway, *string, error) {
		out, err := c.DescribeInternetGateways(ctx, &sdk.DescribeInternetGatewaysInput{InternetGatewayIds: q.ids, Filters: q.filters, MaxResults: q.size(maxPage), NextToken: q.token})
		return value(out).InternetGateways, value(out).NextToken, err
	}
	a.tables = func(ctx context.Context, q query) ([]types.RouteTable, *string, error) {
		out, err := c.DescribeRouteTables(ctx, &sdk.DescribeRouteTablesInput{RouteTableIds: q.ids, Filters: q.filters, MaxResults: q.size(maxTablePage), NextToken: q.token})
		return value(out).RouteTables, value(out).NextToken, err
	}
	a.groups = func(ctx context.Context, q query) ([]types.SecurityGroup, *string, error) {
		out, err := c.DescribeSecurityGroups(ctx, &sdk.DescribeSecurityGroupsInput{GroupIds: q.ids, Filters: q.filters, MaxResults: q.size(maxPage), NextToken: q.token})
		return value(out).SecurityGroups, value(out).NextToken, err
	}
	a.rules = func(ctx context.Context, q query) ([]types.SecurityGroupRule, *string, error) {
		out, err := c.DescribeSecurityGroupRules(ctx, &sdk.DescribeSecurityGroupRulesInput{SecurityGroupRuleIds: q.ids, Filters: q.filters, MaxResults: q.size(maxPage), NextToken: q.token})
		return value(out).SecurityGroupRules, value(out).NextToken, err
	}
	a.interfaces = func(ctx context.Context, q query) ([]types.NetworkInterface, *string, error) {
		out, err := c.DescribeNetworkInterfaces(ctx, &sdk.DescribeNetworkInterfacesInput{Filters: q.filters, MaxResults: q.size(maxPage), NextToken: q.token})
		return value(out).NetworkInterfaces, value(out).NextToken, err
	}
	return a
}

// The largest pages that EC2 gives.
const (
	maxPage      = 1000
	maxTablePage = 100
)

// query is what every Describe call takes.
type query struct {
	ids     []string
	filters []types.Filter
	token   *string
}

// size is nil for a read by id, with which EC2 refuses a page size.
func (q query) size(most int32) *int32 {
	if q.ids != nil {
		return nil
	}
	return &most
}

// describer reads one page, and returns the token of the next.
type describer[Row any] func(context.Context, query) ([]Row, *string, error)

// rows yields the rows of every page, and ends with the first error. An empty page does not end it.
func (d describer[Row]) rows(ctx context.Context, q query) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for {
			page, next, err := d(ctx, q)
			if err != nil {
				yield(*new(Row), err)
				return
			}
			for _, row := range page {
				if !yield(row, nil) {
					return
				}
			}
			if q.token = next; value(next) == "" {
				return
			}
		}
	}
}

// where returns all rows that pass the filters, or none and the first error.
func (d describer[Row]) where(ctx context.Context, filters ...types.Filter) (all []Row, err error) {
	for row, err := range d.rows(ctx, query{filters: filters}) {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

// literal keeps EC2 from reading a filter's value as a pattern.
var literal = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`)

func filter(name, text string) types.Filter {
	return types.Filter{Name: &name, Values: []string{literal.Replace(text)}}
}

func value[T any](p *T) T { return *cmp.Or(p, new(T)) }

// nonEmpty returns nil for empty text.
func nonEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
