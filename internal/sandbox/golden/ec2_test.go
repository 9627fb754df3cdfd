package golden

import (
	"fmt"
	"regexp"

	ruleapi "github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1alpha1"
	ec2api "github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/ec2"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

var issuedByEC2 = regexp.MustCompile(`\b([a-z]+)-05a4d[0-9a-f]{12}\b`)

// numberIDs replaces each of EC2's random ids with a number, in the order in which they first appear.
func numberIDs(log string) string {
	numbered, counts := map[string]string{}, map[string]int{}
	return issuedByEC2.ReplaceAllStringFunc(log, func(id string) string {
		if prefix := issuedByEC2.FindStringSubmatch(id)[1]; numbered[id] == "" {
			counts[prefix]++
			numbered[id] = fmt.Sprintf("%s-(%d)", prefix, counts[prefix])
		}
		return numbered[id]
	})
}

func newVPC(r *recorder, want ec2api.VPCParameters) *resource[ec2api.VPCParameters, ec2api.VPCObservation] {
	want.Region = new(region)
	return newResource(r, ec2.VPC(), ec2.NewVPCClient(r.aws(sandbox.DefaultAccount)), "", want)
}

func someVPC(r *recorder) *string {
	return &newVPC(r, ec2api.VPCParameters{CIDRBlock: "10.0.0.0/16", IPv6Pool: new("ipv6pool-ec2-1"), IPv6CIDRBlock: new("2001:db8::/56")}).provision().request.ID
}

func newSubnet(r *recorder, want ec2api.SubnetParameters) *resource[ec2api.SubnetParameters, ec2api.SubnetObservation] {
	return newResource(r, ec2.Subnet(), ec2.NewSubnetClient(r.aws(sandbox.DefaultAccount)), "", want)
}

func someSubnet(r *recorder, vpcID *string, block string) *string {
	return &newSubnet(r, ec2api.SubnetParameters{VPCID: vpcID, CIDRBlock: block}).provision().request.ID
}

func newGateway(r *recorder, want ec2api.InternetGatewayParameters) *resource[ec2api.InternetGatewayParameters, ec2api.InternetGatewayObservation] {
	return newResource(r, ec2.Gateway(), ec2.NewGatewayClient(r.aws(sandbox.DefaultAccount)), "", want)
}

func newGroup(r *recorder, want ec2api.SecurityGroupParameters) *resource[ec2api.SecurityGroupParameters, ec2api.SecurityGroupObservation] {
	want.Description = "for " + want.GroupName
	return newResource(r, ec2.Group(), ec2.NewGroupClient(r.aws(sandbox.DefaultAccount)), "", want)
}

// seek logs a look-up, which has to find the resource.
func (s *resource[P, O]) seek(want P) {
	s.record("look up", func() {
		found, err := s.client.(kind.Seeker[P, O]).Seek(s.Context(), want)
		if s.ok(err); len(found) != 1 || found[0].ID != s.request.ID {
			s.Fatalf("the look-up finds %v", found)
		}
	})
}

// deleteHeld logs a deletion that something holds up.
func (s *resource[P, O]) deleteHeld() {
	have := s.get()
	s.record("delete while it is held", func() {
		if _, err := s.client.Delete(s.Context(), s.next(), have); kind.ClassOf(err) != kind.Blocked {
			s.Fatalf("the deletion gives %v", err)
		}
	})
}

// occupy puts a public network interface into a subnet, and returns what removes it.
func (r *recorder) occupy(subnetID *string, groupIDs ...string) func() {
	_, vacate, err := r.cloud.EC2.Occupy(sim.NetworkInterface{SubnetID: *subnetID, GroupIDs: groupIDs, Public: true})
	r.ok(err)
	return func() { r.ok(vacate()) }
}

func vpcStory(r *recorder) {
	s := newVPC(r, ec2api.VPCParameters{
		CIDRBlock: "10.0.0.0/16", AmazonProvidedIPv6CIDRBlock: new(true), InstanceTenancy: new("dedicated"), EnableDNSSupport: new(true), Tags: tagsBefore,
	}).start()
	s.edit("update", func(p *ec2api.VPCParameters) {
		p.EnableDNSHostNames, p.EnableNetworkAddressUsageMetrics, p.InstanceTenancy, p.Tags = new(true), new(true), new("default"), tagsAfter
	})
	s.edit("switch DNS off, and name it", func(p *ec2api.VPCParameters) {
		p.EnableDNSSupport, p.Tags = new(false), append([]common.Tag{{Key: "Name", Value: "shop*"}}, tagsAfter...)
	})
	s.seek(ec2api.VPCParameters{Lookup: &common.Lookup{Name: "shop*"}})
	s.delete("delete")

	own := newVPC(r, ec2api.VPCParameters{CIDRBlock: "10.1.0.0/16", IPv6Pool: new("ipv6pool-ec2-1"), IPv6CIDRBlock: new("2001:db8::/56")})
	own.create("create with a range of one's own")
	someSubnet(r, &own.request.ID, "10.1.0.0/24")
	own.deleteHeld()
}

func subnetStory(r *recorder) {
	vpcID := someVPC(r)
	s := newSubnet(r, ec2api.SubnetParameters{
		VPCID: vpcID, CIDRBlock: "10.0.1.0/24", IPv6CIDRBlock: new("2001:db8:0:1::/64"), AvailabilityZone: new(region + "b"), Tags: tagsBefore,
	}).start()
	s.edit("update", func(p *ec2api.SubnetParameters) {
		p.MapPublicIPOnLaunch, p.AssignIPv6AddressOnCreation, p.Tags = new(true), new(true), tagsAfter
	})
	s.seek(ec2api.SubnetParameters{VPCID: vpcID, Lookup: &common.Lookup{Tags: map[string]string{tagsAfter[0].Key: tagsAfter[0].Value}}})
	vacate := r.occupy(&s.request.ID)
	s.deleteHeld()
	vacate()
	s.delete("delete")
	newSubnet(r, ec2api.SubnetParameters{VPCID: vpcID, CIDRBlock: "10.0.2.0/24", AvailabilityZoneID: new("use1-az3")}).create("create in a zone given by id")
}

func gatewayStory(r *recorder) {
	first, second := someVPC(r), someVPC(r)
	s := newGateway(r, ec2api.InternetGatewayParameters{VPCID: first, Tags: tagsBefore}).start()
	s.edit("attach", func(*ec2api.InternetGatewayParameters) {})
	s.edit("move", func(p *ec2api.InternetGatewayParameters) { p.VPCID, p.Tags = second, tagsAfter })
	vacate := r.occupy(someSubnet(r, second, "10.0.1.0/24"))
	s.deleteHeld()
	vacate()
	s.delete("delete")
}

func routeTableStory(r *recorder) {
	vpcID := someVPC(r)
	a, b := someSubnet(r, vpcID, "10.0.1.0/24"), someSubnet(r, vpcID, "10.0.2.0/24")
	gateway := newGateway(r, ec2api.InternetGatewayParameters{VPCID: vpcID}).provision()
	_, err := gateway.client.Update(r.Context(), gateway.next(), gateway.get(), kind.Delta[ec2api.InternetGatewayParameters]{Set: gateway.request.Want})
	r.ok(err)

	s := newResource(r, ec2.RouteTable(), ec2.NewRouteTableClient(r.aws(sandbox.DefaultAccount)), "", ec2api.RouteTableParameters{VPCID: vpcID, Tags: tagsBefore}).start()
	s.edit("add routes and a subnet", func(p *ec2api.RouteTableParameters) {
		p.Associations = []ec2api.Association{{SubnetID: a}}
		p.Routes = []ec2api.Route{
			{DestinationCIDRBlock: new("0.0.0.0/0"), GatewayID: &gateway.request.ID},
			{DestinationIPv6CIDRBlock: new("::/0"), EgressOnlyInternetGatewayID: new("eigw-1")},
			{DestinationCIDRBlock: new("10.1.0.0/16"), InstanceID: new("i-1")},
			{DestinationCIDRBlock: new("10.2.0.0/16"), TransitGatewayID: new("tgw-1")},
			{DestinationCIDRBlock: new("10.3.0.0/16"), GatewayID: new("vpce-1")},
		}
	})
	s.edit("change them", func(p *ec2api.RouteTableParameters) {
		p.Associations, p.Tags = []ec2api.Association{{SubnetID: b}}, tagsAfter
		p.Routes = []ec2api.Route{
			{DestinationCIDRBlock: new("0.0.0.0/0"), NATGatewayID: new("nat-1")},
			{DestinationCIDRBlock: new("10.1.0.0/16"), NetworkInterfaceID: new("eni-2")},
			{DestinationCIDRBlock: new("10.2.0.0/16"), VPCPeeringConnectionID: new("pcx-1")},
			{DestinationCIDRBlock: new("10.4.0.0/16"), LocalGatewayID: new("lgw-1")},
		}
	})
	s.delete("delete")
}

func groupStory(r *recorder) {
	vpcID := someVPC(r)
	postgres := func(p ec2api.IPPermission) ec2api.IPPermission {
		p.IPProtocol, p.FromPort, p.ToPort = "tcp", new(int32(5432)), new(int32(5433))
		return p
	}
	s := newGroup(r, ec2api.SecurityGroupParameters{GroupName: "db", VPCID: vpcID, Tags: tagsBefore}).start()
	s.edit("add rules", func(p *ec2api.SecurityGroupParameters) {
		p.Ingress = []ec2api.IPPermission{
			postgres(ec2api.IPPermission{IPRanges: []ec2api.IPRange{{CIDRIP: "10.0.0.0/16", Description: new("apps")}}}),
			postgres(ec2api.IPPermission{IPv6Ranges: []ec2api.IPv6Range{{CIDRIPv6: "2001:db8::/56"}}}),
			postgres(ec2api.IPPermission{UserIDGroupPairs: []ec2api.UserIDGroupPair{{GroupID: new("sg-1"), UserID: new(receiver), VPCID: new("vpc-1"), VPCPeeringConnectionID: new("pcx-1")}}}),
		}
	})
	s.edit("change them", func(p *ec2api.SecurityGroupParameters) {
		p.Ingress = []ec2api.IPPermission{
			postgres(ec2api.IPPermission{IPRanges: []ec2api.IPRange{{CIDRIP: "10.0.0.0/16", Description: new("all apps")}}}),
			postgres(ec2api.IPPermission{IPv6Ranges: []ec2api.IPv6Range{{CIDRIPv6: "2001:db8::/56"}}}),
			{IPProtocol: "-1", UserIDGroupPairs: []ec2api.UserIDGroupPair{{GroupID: &s.request.ID}}},
		}
		p.Egress, p.Tags = []ec2api.IPPermission{postgres(ec2api.IPPermission{PrefixListIDs: []ec2api.PrefixListID{{PrefixListID: "pl-1"}}})}, tagsAfter
	})
	s.seek(ec2api.SecurityGroupParameters{VPCID: vpcID, Lookup: &common.Lookup{Name: "db"}})
	vacate := r.occupy(someSubnet(r, vpcID, "10.0.1.0/24"), s.request.ID)
	s.deleteHeld()
	vacate()
	s.delete("delete")
}

func groupRuleStory(r *recorder) {
	type spec = ruleapi.SecurityGroupRuleParameters
	groupID := &newGroup(r, ec2api.SecurityGroupParameters{GroupName: "db", VPCID: someVPC(r)}).provision().request.ID
	newRule := func(want spec) *resource[spec, ruleapi.SecurityGroupRuleObservation] {
		want.SecurityGroupID, want.FromPort, want.ToPort = groupID, new(int32(5432)), new(int32(5433))
		return newResource(r, ec2.GroupRule(), ec2.NewGroupRuleClient(r.aws(sandbox.DefaultAccount)), "", want)
	}
	s := newRule(spec{Type: "ingress", Protocol: "tcp", CIDRBlock: new("10.0.0.0/16"), Description: new("apps")}).start()
	s.edit("update, and keep the description", func(p *spec) { p.Protocol, p.CIDRBlock, p.Description = "udp", new("10.1.0.0/16"), nil })
	s.record("forget the set", func() {
		s.finish(s.client.(kind.Marker[spec, ruleapi.SecurityGroupRuleObservation]).SetMark(r.Context(), s.get(), kind.Mark{Owner: s.request.Mark.Owner}))
	})
	s.delete("delete")

	outbound := newRule(spec{Type: "egress", Protocol: "tcp", SourceSecurityGroupID: groupID})
	outbound.create("create an outbound rule for a group")
	outbound.edit("name another group", func(p *spec) { p.SourceSecurityGroupID = new("sg-1") })
	outbound.delete("delete an outbound rule")
}
