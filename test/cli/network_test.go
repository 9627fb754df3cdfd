package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

func networkObject(kind, name, policies, fields string) string {
	return fmt.Sprintf("---\n{apiVersion: ec2.aws.crossplane.io/v1beta1, kind: %s, metadata: {name: %s}, spec: {managementPolicies: [%s], forProvider: {region: us-east-1, %s}}}\n",
		kind, name, policies, fields)
}

const allPolicies = `"*"`

func mainVPC() string { return networkObject("VPC", "main", allPolicies, "cidrBlock: 10.0.0.0/16") }

func TestGroupsThatReferToEachOtherTakeOneCommand(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	group := func(name string) string {
		return networkObject("SecurityGroup", name, allPolicies, "vpcIdRef: {name: main}, description: d, groupName: "+name+
			", ingress: [{ipProtocol: tcp, fromPort: 443, toPort: 443, userIdGroupPairs: [{groupIdRef: {name: a}}, {groupIdRef: {name: b}}]}]")
	}
	u = u.With("TRIMTAB_INSTALLATION=prod")
	file := u.Write("net.yaml", mainVPC()+group("a")+group("b"))
	u.OK("apply", "-f", file)
	made, err := cloud.EC2.Inventory()
	if must(t, err); len(made["security-group"]) != 2 {
		t.Fatalf("got %v", made)
	}
	for _, g := range made["security-group"] {
		if rules, err := cloud.EC2.Rules(g.ID); err != nil || strings.Count(strings.Join(rules, " "), "in tcp 443 443 sg-") != 2 {
			t.Errorf("%s has the rules %q (%v)", g.ID, rules, err)
		}
	}

	// A job with no state knows neither id, and has to find both before it compares either.
	cloud.ResetCalls()
	u.OK("plan", "-f", file, "--detailed-exitcode", "--state", "job")
	if u.OK("apply", "-f", file, "--state", "job"); cloud.Writes() > 0 {
		t.Errorf("it called %v", cloud.Stats().Operations)
	}
	u.OK("delete", "-f", file, "--yes")
	if left, err := cloud.EC2.Inventory(); err != nil || len(left["vpc"]) > 0 {
		t.Errorf("got %v, %v", left, err)
	}
}

func TestSubnetGroupFollowsALookUp(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	network := mainVPC()
	addSubnet := func(zone rune) {
		network += networkObject("Subnet", string(zone), allPolicies,
			fmt.Sprintf("vpcIdRef: {name: main}, availabilityZone: us-east-1%c, cidrBlock: 10.0.%d.0/24, tags: [{key: tier, value: data}]", zone, zone))
	}
	file := u.Write("db.yaml", networkObject("Subnet", "data", "Observe", "lookup: {tags: {tier: data}}")+`---
{apiVersion: database.aws.crossplane.io/v1beta1, kind: DBSubnetGroup, metadata: {name: data},
  spec: {forProvider: {region: us-east-1, description: d, subnetIdRefs: [{name: data}]}}}`)
	u.Run("plan", "-f", file).Exits(1).Prints("lookup finds nothing", "it needs Subnet/data")

	addSubnet('a')
	for i, zone := range "bc" {
		addSubnet(zone)
		u.OK("apply", "-f", u.Write("net.yaml", network), "--state", "platform")
		cloud.ResetCalls()
		u.OK("apply", "-f", file)
		sent := 0
		for _, call := range cloud.Log() {
			if call.Write && call.Params.Has(fmt.Sprint("SubnetIds.SubnetIdentifier.", i+2)) {
				sent++
			}
		}
		if sent != 1 {
			t.Fatalf("%d calls named %d subnets: %v", sent, i+2, cloud.Stats().Operations)
		}
	}
}

func TestANewResourceUsesTheMatchThatThePlanShowed(t *testing.T) {
	t.Parallel()
	u, cloud := withCloud(t)
	named := func(first, second string) string {
		return networkObject("VPC", "a", allPolicies, "cidrBlock: 10.1.0.0/16, tags: [{key: Name, value: "+first+"}]") +
			networkObject("VPC", "b", allPolicies, "cidrBlock: 10.2.0.0/16, tags: [{key: Name, value: "+second+"}]")
	}
	lookup := networkObject("VPC", "found", "Observe", "lookup: {name: prod}")
	u.OK("apply", "-f", u.Write("net.yaml", named("prod", "next")), "--state", "platform")
	u.OK("apply", "-f", u.Write("app.yaml", lookup))
	u.OK("apply", "-f", u.Write("net.yaml", named("old", "prod")), "--state", "platform")
	u.OK("apply", "-f", u.Write("app.yaml", lookup+networkObject("Subnet", "app", allPolicies, "vpcIdRef: {name: found}, cidrBlock: 10.2.1.0/24")))
	if n := cloud.Calls("CreateSubnet"); n != 1 {
		t.Errorf("got %d creates", n)
	}
	u.Run("apply", "-f", u.Write("net.yaml", networkObject("VPC", "a", "Observe", "lookup: {name: prod}")), "--state", "platform").Exits(1).Prints("this object stands for vpc-")
}
