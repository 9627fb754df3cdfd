package ec2

import (
	"cmp"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	describeVPCs       = "ec2:DescribeVpcs"
	describeSubnets    = "ec2:DescribeSubnets"
	describeGateways   = "ec2:DescribeInternetGateways"
	describeTables     = "ec2:DescribeRouteTables"
	describeGroups     = "ec2:DescribeSecurityGroups"
	describeRules      = "ec2:DescribeSecurityGroupRules"
	describeInterfaces = "ec2:DescribeNetworkInterfaces"

	toRead = kind.ToPlan | kind.ToList
	// toShape is for what a create leaves to the update that follows it.
	toShape = kind.ToCreate | kind.ToUpdate

	whenTied = "To find out who owns what it adds to"
	whenHeld = "To name what holds up a deletion"
)

// on returns the resource with an id, or every one of the class if that is not known.
func (c class) on(at kind.Location, id string) []kind.Resource {
	return aws.Resources(aws.ARN(at, "ec2", string(c.resourceType)+"/"+cmp.Or(id, kind.AnyText)))
}

func own[P any](c class) func(kind.Subject[P]) []kind.Resource {
	return func(s kind.Subject[P]) []kind.Resource { return c.on(s.At, s.ID) }
}

// created is for a create, which EC2 checks against the id "*" and against the parent, if there is one.
func created[P any](c class, parent func(kind.Subject[P]) []kind.Resource) func(kind.Subject[P]) []kind.Resource {
	return func(s kind.Subject[P]) []kind.Resource {
		if parent == nil {
			return c.on(s.At, "")
		}
		return append(c.on(s.At, ""), parent(s)...)
	}
}

// reads cannot be limited to a resource: EC2 does not support that for its Describe calls.
func reads[P any](purpose kind.Purpose, when string, actions ...string) kind.Rule[P] {
	return kind.Rule[P]{For: purpose, Actions: actions, When: when, On: kind.Everything[P]}
}

// withCommonRules adds those of every kind. The mark is a tag, so even a create or a deletion writes tags.
func withCommonRules[P any](c class, creates []string, rules ...kind.Rule[P]) kind.Permissions[P] {
	return kind.Permissions[P]{Rules: append(rules,
		kind.Rule[P]{For: kind.ToWrite, Actions: []string{"ec2:CreateTags", "ec2:DeleteTags"}, On: own[P](c)},
		kind.Rule[P]{For: kind.ToCreate, Actions: []string{"ec2:CreateTags"}, When: "To mark it in the call that creates it", On: func(s kind.Subject[P]) (all []kind.Resource) {
			if s.ID == kind.AnyText {
				return nil // The rule above covers it.
			}
			for _, action := range creates {
				r := c.on(s.At, "")[0]
				r.Only = kind.Condition{Operator: "StringEquals", Key: "ec2:CreateAction", Value: action}
				all = append(all, r)
			}
			return all
		}},
		reads[P](kind.ToList, "", "rds:DescribeSourceRegions"),
	)}
}

func vpcPermissions() kind.Permissions[vpcSpec] {
	type rule = kind.Rule[vpcSpec]
	itself := own[vpcSpec](vpcClass)
	return withCommonRules(vpcClass, []string{"CreateVpc"},
		reads[vpcSpec](toRead, "", describeVPCs),
		rule{For: toRead, Actions: []string{"ec2:DescribeVpcAttribute"}, On: itself},
		rule{For: kind.ToCreate, Actions: []string{"ec2:CreateVpc"}, On: created(vpcClass, func(s kind.Subject[vpcSpec]) []kind.Resource {
			if s.Want.IPv6Pool == nil {
				return nil
			}
			return aws.Resources(aws.ARN(s.At, "ec2", "ipv6pool-ec2/"+*s.Want.IPv6Pool))
		})},
		rule{For: toShape, Actions: []string{"ec2:ModifyVpcAttribute"}, On: itself},
		rule{
			For: kind.ToUpdate, Actions: []string{"ec2:ModifyVpcTenancy"}, When: "With instanceTenancy",
			On: kind.If(func(want vpcSpec) bool { return want.InstanceTenancy != nil }, itself),
		},
		rule{For: kind.ToDelete, Actions: []string{"ec2:DeleteVpc"}, On: itself},
		reads[vpcSpec](kind.ToDelete, whenHeld, describeInterfaces, describeSubnets, describeGateways, describeTables, describeGroups),
	)
}

func subnetPermissions() kind.Permissions[subnetSpec] {
	type rule = kind.Rule[subnetSpec]
	itself := own[subnetSpec](subnetClass)
	inVPC := func(s kind.Subject[subnetSpec]) []kind.Resource { return vpcClass.on(s.At, value(s.Want.VPCID)) }
	return withCommonRules(subnetClass, []string{"CreateSubnet"},
		reads[subnetSpec](toRead, "", describeSubnets),
		reads[subnetSpec](kind.ToPlan, whenTied, describeVPCs),
		rule{For: kind.ToCreate, Actions: []string{"ec2:CreateSubnet"}, On: created(subnetClass, inVPC)},
		rule{For: toShape, Actions: []string{"ec2:ModifySubnetAttribute"}, On: itself},
		rule{For: kind.ToDelete, Actions: []string{"ec2:DeleteSubnet"}, On: itself},
		reads[subnetSpec](kind.ToDelete, whenHeld, describeInterfaces),
	)
}

func gatewayPermissions() kind.Permissions[gatewaySpec] {
	type rule = kind.Rule[gatewaySpec]
	itself := own[gatewaySpec](gatewayClass)
	return withCommonRules(gatewayClass, []string{"CreateInternetGateway"},
		reads[gatewaySpec](toRead, "", describeGateways),
		reads[gatewaySpec](kind.ToPlan, whenTied, describeVPCs),
		rule{For: kind.ToCreate, Actions: []string{"ec2:CreateInternetGateway"}, On: created[gatewaySpec](gatewayClass, nil)},
		rule{For: toShape, Actions: []string{"ec2:AttachInternetGateway"}, On: func(s kind.Subject[gatewaySpec]) []kind.Resource {
			return append(itself(s), vpcClass.on(s.At, value(s.Want.VPCID))...)
		}},
		// The files do not tell which VPC it leaves.
		rule{For: kind.ToUpdate | kind.ToDelete, Actions: []string{"ec2:DetachInternetGateway"}, On: func(s kind.Subject[gatewaySpec]) []kind.Resource {
			return append(itself(s), vpcClass.on(s.At, "")...)
		}},
		rule{For: kind.ToDelete, Actions: []string{"ec2:DeleteInternetGateway"}, On: itself},
		reads[gatewaySpec](kind.ToUpdate|kind.ToDelete, whenHeld, describeInterfaces),
	)
}

func tablePermissions() kind.Permissions[tableSpec] {
	type rule = kind.Rule[tableSpec]
	itself := own[tableSpec](tableClass)
	inVPC := func(s kind.Subject[tableSpec]) []kind.Resource { return vpcClass.on(s.At, value(s.Want.VPCID)) }
	return withCommonRules(tableClass, []string{"CreateRouteTable"},
		reads[tableSpec](toRead, "", describeTables),
		reads[tableSpec](kind.ToPlan, whenTied, describeVPCs, describeSubnets),
		rule{For: kind.ToCreate, Actions: []string{"ec2:CreateRouteTable"}, On: created(tableClass, inVPC)},
		rule{For: toShape, Actions: []string{"ec2:CreateRoute", "ec2:ReplaceRoute", "ec2:DeleteRoute"}, On: itself},
		rule{For: toShape, Actions: []string{"ec2:AssociateRouteTable"}, On: func(s kind.Subject[tableSpec]) []kind.Resource {
			all := itself(s)
			for _, a := range s.Want.Associations {
				all = append(all, subnetClass.on(s.At, value(a.SubnetID))...)
			}
			return all
		}},
		// The files do not tell which subnets leave.
		rule{For: kind.ToUpdate | kind.ToDelete, Actions: []string{"ec2:DisassociateRouteTable"}, On: func(s kind.Subject[tableSpec]) []kind.Resource {
			return append(itself(s), subnetClass.on(s.At, "")...)
		}},
		rule{For: kind.ToDelete, Actions: []string{"ec2:DeleteRouteTable"}, On: itself},
	)
}

var (
	authorizeActions = []string{"ec2:AuthorizeSecurityGroupIngress", "ec2:AuthorizeSecurityGroupEgress"}
	revokeActions    = []string{"ec2:RevokeSecurityGroupIngress", "ec2:RevokeSecurityGroupEgress"}
)

func groupPermissions() kind.Permissions[groupSpec] {
	type rule = kind.Rule[groupSpec]
	itself := own[groupSpec](groupClass)
	withRules := func(s kind.Subject[groupSpec]) []kind.Resource { return append(itself(s), ruleClass.on(s.At, "")...) }
	return withCommonRules(groupClass, []string{"CreateSecurityGroup"},
		reads[groupSpec](toRead, "", describeGroups, describeRules),
		reads[groupSpec](kind.ToPlan, "To see whether a change can cut connections, and to name what holds up a deletion", describeInterfaces),
		rule{For: kind.ToCreate, Actions: []string{"ec2:CreateSecurityGroup"}, On: created(groupClass, func(s kind.Subject[groupSpec]) []kind.Resource {
			// Another account may share the VPC.
			return vpcClass.on(kind.Location{Account: kind.AnyText, Region: s.At.Region}, value(s.Want.VPCID))
		})},
		rule{For: toShape, Actions: authorizeActions, On: withRules},
		rule{For: kind.ToUpdate, Actions: []string{"ec2:ModifySecurityGroupRules"}, On: withRules},
		rule{For: kind.ToWrite, Actions: revokeActions, On: itself},
		rule{For: kind.ToDelete, Actions: []string{"ec2:DeleteSecurityGroup"}, On: itself},
	)
}

func rulePermissions() kind.Permissions[ruleSpec] {
	type rule = kind.Rule[ruleSpec]
	inGroup := func(s kind.Subject[ruleSpec]) []kind.Resource {
		return groupClass.on(s.At, value(s.Want.SecurityGroupID))
	}
	rules := []rule{
		reads[ruleSpec](toRead, "", describeRules),
		reads[ruleSpec](kind.ToPlan, whenTied, describeGroups),
		{For: kind.ToUpdate, Actions: []string{"ec2:ModifySecurityGroupRules"}, On: func(s kind.Subject[ruleSpec]) []kind.Resource {
			return append(ruleClass.on(s.At, s.ID), inGroup(s)...)
		}},
	}
	for i, d := range directions {
		when, has := "With type: "+string(d), func(want ruleSpec) bool { return want.Type == string(d) }
		rules = append(rules,
			rule{For: kind.ToCreate, Actions: authorizeActions[i : i+1], When: when, On: kind.If(has, created(ruleClass, inGroup))},
			rule{For: kind.ToDelete, Actions: revokeActions[i : i+1], When: when, On: kind.If(has, inGroup)})
	}
	return withCommonRules(ruleClass, []string{"AuthorizeSecurityGroupIngress", "AuthorizeSecurityGroupEgress"}, rules...)
}
