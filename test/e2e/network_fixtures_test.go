package e2e

import "fmt"

const inMain = "vpcIdRef: {name: main}"

// ec2Object is a manifest with one line of YAML for its spec.forProvider.
func ec2Object(kind, name, fields string) string {
	version := "v1beta1"
	if kind == "SecurityGroupRule" {
		version = "v1alpha1"
	}
	return fmt.Sprintf("---\napiVersion: ec2.aws.crossplane.io/%s\nkind: %s\nmetadata: {name: %s}\nspec: {forProvider: {region: us-east-1, %s}}\n", version, kind, name, fields)
}

func countOf(resourceType string) func(*env) int {
	return func(e *env) int {
		all, err := e.Cloud.EC2.Inventory()
		must(e.t, err)
		return len(all[resourceType])
	}
}

func networkFixtures() []fixture {
	vpc := ec2Object("VPC", "main", `cidrBlock: 10.0.0.0/16, ipv6Pool: ipv6pool-ec2-1, ipv6CidrBlock: "2001:db8::/56"`)
	return append([]fixture{{
		Kind: "VPC", CreateCall: "CreateVpc", Count: countOf("vpc"),
		Manifest: ec2Object("VPC", "main", "cidrBlock: 10.0.0.0/16, amazonProvidedIpv6CidrBlock: true, instanceTenancy: dedicated, "+
			"enableDnsSupport: false, enableDnsHostNames: false, enableNetworkAddressUsageMetrics: false, "+rdsTagsBefore),
		Edits: []edit{
			{To: "enableDnsSupport: true, enableDnsHostNames: true, enableNetworkAddressUsageMetrics: true, " + rdsTagsAfter},
			{To: "instanceTenancy: default", OneWay: true},
		},
		Fixed: "cidrBlock: 10.1.0.0/16",
	}, {
		Kind: "Subnet", CreateCall: "CreateSubnet", Count: countOf("subnet"), Needs: vpc,
		Manifest: ec2Object("Subnet", "a", inMain+`, cidrBlock: 10.0.1.0/24, ipv6CIDRBlock: "2001:db8:0:1::/64", availabilityZone: us-east-1b, `+
			"mapPublicIPOnLaunch: true, assignIpv6AddressOnCreation: false, "+rdsTagsBefore),
		Edits: []edit{{To: "mapPublicIPOnLaunch: false, assignIpv6AddressOnCreation: true, " + rdsTagsAfter}},
		Fixed: "availabilityZone: us-east-1c",
	}, {
		Kind: "InternetGateway", CreateCall: "CreateInternetGateway", Count: countOf("internet-gateway"),
		Needs:    vpc + ec2Object("VPC", "other", "cidrBlock: 10.1.0.0/16"),
		Manifest: ec2Object("InternetGateway", "main", inMain+", "+rdsTagsBefore),
		Edits:    []edit{{To: "vpcId: null, vpcIdRef: {name: other}, " + rdsTagsAfter}},
		Fixed:    "region: eu-west-1",
	}, {
		Kind: "RouteTable", CreateCall: "CreateRouteTable", Count: countOf("route-table"),
		Needs: vpc + ec2Object("InternetGateway", "main", inMain) +
			ec2Object("Subnet", "a", inMain+", cidrBlock: 10.0.1.0/24") + ec2Object("Subnet", "b", inMain+", cidrBlock: 10.0.2.0/24"),
		Manifest: ec2Object("RouteTable", "public", inMain+", associations: [{subnetIdRef: {name: a}}], "+rdsTagsBefore+
			", routes: [{destinationCidrBlock: 0.0.0.0/0, gatewayIdRef: {name: main}}, {destinationCidrBlock: 10.9.0.0/16, instanceId: i-1}]"),
		Edits: []edit{{To: `associations: [{subnetIdRef: {name: b}}], ` + rdsTagsAfter +
			`, routes: [{destinationCidrBlock: 0.0.0.0/0, natGatewayId: nat-1}, {destinationIpv6CidrBlock: "::0/0", gatewayIdRef: {name: main}}]`}},
		Fixed: "region: eu-west-1",
	}, {
		Kind: "SecurityGroup", CreateCall: "CreateSecurityGroup", Count: countOf("security-group"), Needs: vpc,
		Manifest: ec2Object("SecurityGroup", "db", inMain+", groupName: db, description: the database, egress: [], "+rdsTagsBefore+`, ingress: [
  {ipProtocol: "6", fromPort: 5432, toPort: 5432, ipRanges: [{cidrIp: 10.0.1.7/24}, {cidrIp: 10.0.2.0/24, description: old}], userIdGroupPairs: [{groupIdRef: {name: db}}]}]`),
		Edits: []edit{{To: `ingress: [{ipProtocol: TCP, fromPort: 5432, toPort: 5432, ipRanges: [{cidrIp: 10.0.2.0/24, description: new}], ipv6Ranges: [{cidrIPv6: "2001:DB8::/56"}]}], ` +
			`egress: [{ipProtocol: "-1", fromPort: 0, toPort: 0, prefixListIds: [{prefixListId: pl-1}], userIdGroupPairs: [{groupIdRef: {name: db}}]}], ` + rdsTagsAfter}},
		Fixed: "description: another",
	}},
		ruleFixture("", "fromPort: 0, cidrBlock: 10.0.1.0/24, description: old", "protocol: udp, fromPort: 53, toPort: 54, cidrBlock: 10.0.2.0/24, description: new"),
		ruleFixture("IPv6", `fromPort: 5432, ipv6cidrBlock: "2001:DB8::/56"`, `ipv6cidrBlock: "2001:db8:1::/56"`),
		ruleFixture("PrefixList", "fromPort: 5432, prefixListId: pl-1", "prefixListId: pl-2"),
		ruleFixture("Group", "fromPort: 5432, sourceSecurityGroupIdRef: {name: db}", "sourceSecurityGroupId: null, sourceSecurityGroupIdRef: {name: app}", "app"))
}

// ruleFixture is for one sort of peer, since a rule cannot change to another.
func ruleFixture(variant, fields, edited string, peers ...string) fixture {
	f := fixture{
		Kind: "SecurityGroupRule", Variant: variant, CreateCall: "AuthorizeSecurityGroupIngress", Count: countOf("security-group-rule"),
		Manifest: ec2Object("SecurityGroupRule", "apps", "securityGroupIdRef: {name: db}, type: ingress, protocol: tcp, toPort: 5432, "+fields),
		Edits:    []edit{{To: edited}},
		Fixed:    "type: egress",
	}
	for _, name := range append(peers, "db") {
		f.Needs += ec2Object("SecurityGroup", name, "description: a group, groupName: "+name)
	}
	return f
}
