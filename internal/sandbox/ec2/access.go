package ec2

import (
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// createdTypes gives the type of resource that a call makes, which is checked under the id "*".
var createdTypes = map[string]string{
	"CreateVpc": "vpc", "CreateSubnet": "subnet", "CreateInternetGateway": "internet-gateway", "CreateRouteTable": "route-table",
	"CreateSecurityGroup": "security-group", "AuthorizeSecurityGroupIngress": "security-group-rule", "AuthorizeSecurityGroupEgress": "security-group-rule",
}

// Checks is EC2's sim.Guard function. A call is checked against what it makes and what it
// names, but not against the targets of routes and rules. A list can only be allowed on "*".
func (s *Service) Checks(call sim.Call) []sim.Check {
	p, action := params(call.Params), "ec2:"+call.Operation
	if strings.HasPrefix(call.Operation, "Describe") && call.Operation != "DescribeVpcAttribute" {
		return sim.Checks(action, "*")
	}
	ids := append(p.list("ResourceId"), p.get("VpcId"), p.get("SubnetId"), p.get("InternetGatewayId"), p.get("RouteTableId"), p.get("GroupId"))
	ids = append(ids, each(p.members("SecurityGroupRule"), func(update params) string { return update.get("SecurityGroupRuleId") })...)
	if a, exists := s.associationOf(call.Scope(), byAssociation, p.get("AssociationId")); exists {
		ids = append(ids, a.TableID, a.SubnetID)
	}
	var checks []sim.Check
	for _, id := range ids {
		if c, known := s.collectionOf(id); known {
			checks = append(checks, sim.Checks(action, call.RegionalARN("ec2", c.typeName()+"/"+id))...)
		}
	}
	if p.has("Ipv6Pool") {
		checks = append(checks, sim.Checks(action, call.RegionalARN("ec2", "ipv6pool-ec2/"+p.get("Ipv6Pool")))...)
	}
	if resourceType, creates := createdTypes[call.Operation]; creates {
		made := call.RegionalARN("ec2", resourceType+"/*")
		if checks = append(checks, sim.Checks(action, made)...); p.members("TagSpecification") != nil {
			checks = append(checks, sim.Check{Action: "ec2:CreateTags", Resource: made, Context: map[string]string{"ec2:createaction": call.Operation}})
		}
	}
	return checks
}
