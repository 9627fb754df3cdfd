package translate

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"
)

var (
	routeTable = shortKind{"ec2.aws", "RouteTable"}
	groupRule  = shortKind{"ec2.aws", "SecurityGroupRule"}
)

func ec2Kinds() map[shortKind]*mapping {
	kinds := map[shortKind]*mapping{
		{"ec2.aws", "VPC"}:             {id: chosen("vpc-"), parameters: vpc},
		{"ec2.aws", "Subnet"}:          {id: chosen("subnet-"), parameters: subnet},
		{"ec2.aws", "InternetGateway"}: {id: chosen("igw-"), parameters: inVPC},
		{"ec2.aws", "SecurityGroup"}:   {id: chosen("sg-"), parameters: securityGroup},
		routeTable:                     {id: chosen("rtb-"), parameters: inVPC, check: checkRoutes},

		{"ec2.aws", "Route"}: {to: routeTable, host: &host{kind: routeTable, field: "routeTableId", list: "routes"}, parameters: route},
		{"ec2.aws", "RouteTableAssociation"}: {
			to: routeTable, host: &host{kind: routeTable, field: "routeTableId", list: "associations"},
			parameters: func(f fields) { f.ref("subnetId", "subnetId") },
		},

		groupRule:                               {id: ruleID, nameless: true, parameters: ruleOfPeers},
		{"ec2.aws", "SecurityGroupIngressRule"}: {to: groupRule, id: ruleID, nameless: true, parameters: rule("ingress")},
		{"ec2.aws", "SecurityGroupEgressRule"}:  {to: groupRule, id: ruleID, nameless: true, parameters: rule("egress")},
	}
	for kind, m := range kinds {
		m.to = cmp.Or(m.to, kind)
	}
	return kinds
}

func vpc(f fields) {
	f.keep("region", "cidrBlock", "enableDnsSupport", "enableNetworkAddressUsageMetrics", "instanceTenancy")
	f.rename("enableDnsHostnames", "enableDnsHostNames")
	if isTrue(member(f.from, "assignGeneratedIpv6CidrBlock")) {
		f.drop("ipv6CidrBlock") // AWS chose it.
	}
	f.rename("assignGeneratedIpv6CidrBlock", "amazonProvidedIpv6CidrBlock")
	f.keep("ipv6CidrBlock")
	f.usual("ipv6CidrBlockNetworkBorderGroup", f.region)
	f.tags()
}

func inVPC(f fields) {
	f.keep("region")
	f.ref("vpcId", "vpcId")
	f.tags()
}

func subnet(f fields) {
	if f.has("availabilityZone") {
		f.drop("availabilityZoneId") // Late initialisation adds the other name of the same zone.
	}
	f.keep("region", "cidrBlock", "availabilityZone", "availabilityZoneId", "assignIpv6AddressOnCreation")
	f.rename("ipv6CidrBlock", "ipv6CIDRBlock")
	f.rename("mapPublicIpOnLaunch", "mapPublicIPOnLaunch")
	f.usual("privateDnsHostnameTypeOnLaunch", "ip-name")
	inVPC(f)
}

func route(f fields) {
	f.keep("destinationCidrBlock", "destinationIpv6CidrBlock", "localGatewayId")
	f.ref("gatewayId", "gatewayId")
	f.value("vpcEndpointId", "gatewayId", shortKind{})
	f.value("egressOnlyGatewayId", "egressOnlyInternetGatewayId", shortKind{})
	// EC2 reports both for a route to an instance, and takes one.
	if f.has("networkInterfaceId") {
		f.drop("instanceId", "instanceIdRef", "instanceIdSelector")
	}
	for _, name := range []string{"natGatewayId", "networkInterfaceId", "instanceId", "transitGatewayId", "vpcPeeringConnectionId"} {
		f.value(name, name, shortKind{})
	}
	for _, name := range []string{"destinationPrefixListId", "destinationPrefixListIdRef", "destinationPrefixListIdSelector"} {
		f.refuse(name, "Trimtab leaves routes to prefix lists alone: keep this Route with its provider")
	}
}

// checkRoutes refuses a list of routes that lacks one which the table is known to have.
func checkRoutes(o *object) {
	o.noteExact("associations")
	declared, observed := items(member(o.translated, "routes")), member(o.status, "route")
	if observed == nil {
		o.noteExact("routes")
	}
	if len(declared) == 0 || !o.may("Update") {
		return
	}
	for _, have := range items(observed) {
		destination := cmp.Or(text(member(have, "cidrBlock")), text(member(have, "ipv6CidrBlock")))
		if destination != "" && text(member(have, "gatewayId")) != "local" && !slices.ContainsFunc(declared, func(want *yaml.Node) bool {
			return destination == cmp.Or(text(member(want, "destinationCidrBlock")), text(member(want, "destinationIpv6CidrBlock")))
		}) {
			o.fail(have, "status.atProvider.route", "the route to %s has no Route that converts, and would be deleted: add one, or leave out all Routes of this table", destination)
		}
	}
}

// securityGroup declares no rules for a group that exists, so none is revoked.
func securityGroup(f fields) {
	f.keep("region")
	f.rename("name", "groupName")
	if f.keep("description"); f.fresh {
		f.fallBack("groupName", newText(f.key.name))
		description(f)
		set(f.to, "egress", newList()) // Terraform revokes the rule that EC2 gives a new group.
	}
	f.refuse("revokeRulesOnDelete", "Trimtab itself revokes the rules that would keep groups from being deleted together: remove the field")
	inVPC(f)
}

func ruleID(o *object) string {
	if !o.fresh && o.key.kind == groupRule && countPeers(o.parameters) > 1 {
		o.fail(o.parameters, "spec.forProvider", "EC2 holds one rule for each of these peers, and their ids are unknown: leave the object out, "+
			"which keeps the rules, or split it into one for each peer, with the rule's sgr- id as its external name")
		return ""
	}
	return o.requireID("id", "sgr-", o.annotated, o.observed("securityGroupRuleId"), o.observed("id"))
}

// anyRule moves all but the direction and the peer.
func anyRule(f fields, protocolField string) {
	f.keep("region")
	f.ref("securityGroupId", "securityGroupId")
	if protocol := f.text(protocolField); protocol == "-1" || protocol == "all" {
		f.usual("fromPort", "0", "-1")
		f.usual("toPort", "0", "-1")
	}
	f.rename(protocolField, "protocol")
	f.keep("fromPort", "toPort", "description")
}

func rule(direction string) func(fields) {
	return func(f fields) {
		set(f.to, "type", newText(direction))
		anyRule(f, "ipProtocol")
		f.rename("cidrIpv4", "cidrBlock")
		f.rename("cidrIpv6", "ipv6cidrBlock")
		f.value("prefixListId", "prefixListId", shortKind{})
		f.ref("referencedSecurityGroupId", "sourceSecurityGroupId")
		f.dropProviderTags()
	}
}

var peerLists = []struct{ name, stem, ours string }{
	{"cidrBlocks", "cidrBlocks", "cidrBlock"}, {"ipv6CidrBlocks", "ipv6CidrBlocks", "ipv6cidrBlock"}, {"prefixListIds", "prefixListId", "prefixListId"},
}

func countPeers(parameters *yaml.Node) (n int) {
	for _, list := range peerLists {
		n += len(items(member(parameters, list.name)))
	}
	if isTrue(member(parameters, "self")) || !isZero(member(parameters, "sourceSecurityGroupId")) {
		n++
	}
	return n
}

// ruleOfPeers makes an object of each peer, as EC2 makes a rule of each.
func ruleOfPeers(f fields) {
	f.keep("type")
	anyRule(f, "protocol")
	var peers []*yaml.Node
	for _, list := range peerLists {
		if f.has(list.name) {
			f.drop(list.stem+"Refs", list.stem+"Selector")
		}
		for _, pointer := range []string{list.stem + "Refs", list.stem + "Selector"} {
			f.refuse(pointer, "Trimtab has no reference here: give %s itself", list.name)
		}
		for _, value := range f.list(list.name) {
			peers = append(peers, newMapping())
			set(peers[len(peers)-1], list.ours, value)
		}
	}
	group := fields{f.object, f.from, newMapping(), f.path}
	group.ref("sourceSecurityGroupId", "sourceSecurityGroupId")
	if isTrue(take(f.from, "self")) {
		for _, suffix := range []string{"", "Ref", "Selector"} {
			set(group.to, "sourceSecurityGroupId"+suffix, clone(member(f.to, "securityGroupId"+suffix)))
		}
	}
	if len(group.to.Content) > 0 {
		peers = append(peers, group.to)
	}
	if len(peers) == 0 {
		return
	}
	for _, peer := range peers[1:] {
		parameters := clone(f.to)
		parameters.Content = append(parameters.Content, peer.Content...)
		f.split(groupRule.name, f.key.name+"-peer", "", parameters)
	}
	f.to.Content = append(f.to.Content, peers[0].Content...)
}
