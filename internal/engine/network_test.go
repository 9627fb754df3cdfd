package engine_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// network is an awkward cloud with a VPC and one subnet.
type network struct {
	awkwardCloud
	vpc, subnet *actor
}

func newNetwork(t *testing.T) network {
	n := network{awkwardCloud: newAwkwardCloud(t)}
	n.vpc = n.declare("VPC", "main", "region: us-east-1, cidrBlock: 10.0.0.0/16").settles()
	n.subnet = n.inVPC("Subnet", "a", "cidrBlock: 10.0.1.0/24, availabilityZone: us-east-1a").settles()
	return n
}

func idOf(a *actor) string { return meta.GetExternalName(a) }

func (n network) inVPC(kindName, name, fields string) *actor {
	return n.declare(kindName, name, "region: us-east-1, vpcId: "+idOf(n.vpc)+", "+fields)
}

func (n network) group(name, fields string) *actor {
	return n.inVPC("SecurityGroup", name, "groupName: "+name+", description: a group, "+fields)
}

func (n network) rule(name string, group *actor, fields string) *actor {
	return n.declare("SecurityGroupRule", name, "region: us-east-1, type: ingress, protocol: tcp, fromPort: 5432, toPort: 5432, securityGroupId: "+idOf(group)+", "+fields)
}

// postgresFrom is an ingress list that admits some ranges.
func postgresFrom(ranges ...string) string {
	return "ingress: [{ipProtocol: tcp, fromPort: 5432, toPort: 5432, ipRanges: [{cidrIp: " + strings.Join(ranges, "}, {cidrIp: ") + "}]}]"
}

// replace is set for a list, whose old entries would otherwise show through the new ones.
func (a *actor) replace(fields string) *actor {
	name, _, _ := strings.Cut(fields, ":")
	return a.set(name + ": null").set(fields)
}

// byHand makes a call as a third party, and waits until reads show it.
func (n network) byHand(call string) string {
	n.Helper()
	request, answer := httptest.NewRequestWithContext(n.Context(), http.MethodPost, "/", strings.NewReader("Action="+call)), httptest.NewRecorder()
	request.Header.Set("Authorization", "AWS4-HMAC-SHA256 Credential=stranger/20300101/us-east-1/ec2/aws4_request, SignedHeaders=host, Signature=0")
	if n.cloud.ServeHTTP(answer, request); answer.Code != http.StatusOK {
		n.Fatal(answer.Body)
	}
	n.wait(time.Minute)
	return answer.Body.String()
}

func (n network) openByHand(group *actor, direction, block string) (ruleID string) {
	answer := n.byHand("AuthorizeSecurityGroup" + direction + "&GroupId=" + idOf(group) +
		"&IpPermissions.1.IpProtocol=6&IpPermissions.1.FromPort=5432&IpPermissions.1.ToPort=5432&IpPermissions.1.IpRanges.1.CidrIp=" + block)
	_, ruleID, _ = strings.Cut(answer, "<securityGroupRuleId>")
	ruleID, _, _ = strings.Cut(ruleID, "<")
	return ruleID
}

func (n network) occupy(use sim.NetworkInterface) (id string, vacate func()) {
	use.SubnetID = idOf(n.subnet)
	id, remove, err := n.cloud.EC2.Occupy(use)
	n.must(err)
	return id, func() { n.must(remove()) }
}

const allOutbound = "out -1 -1 -1 0.0.0.0/0"

func (n network) hasRules(group *actor, want ...string) {
	n.Helper()
	got, err := n.cloud.EC2.Rules(idOf(group))
	if n.must(err); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		n.Errorf("%s has the rules %q, want %q", group.GetName(), got, want)
	}
}

func (n network) holds(resourceType string, want int) {
	n.Helper()
	all, err := n.cloud.EC2.Inventory()
	if n.must(err); len(all[resourceType]) != want {
		n.Errorf("the cloud holds %v, want %d of type %s", all[resourceType], want, resourceType)
	}
}

// staysQuiet polls, and checks that nothing is written.
func (n network) staysQuiet(actors ...*actor) {
	n.Helper()
	before := n.cloud.Writes()
	for range 3 {
		n.wait(time.Minute)
		for _, a := range actors {
			a.settles()
		}
	}
	if n.cloud.Writes() != before {
		n.Errorf("polls wrote: %v", n.cloud.Stats().Operations)
	}
}

// plans checks the steps of the next update, and the reasons of its outages.
func (a *actor) plans(steps []string, outages ...string) {
	a.Helper()
	found := a.of.Examine(a.Context(), a.env, engine.Copy(a.Managed))
	var why []string
	for _, o := range found.Outages {
		why = append(why, o.Why)
	}
	if !slices.Equal(found.Steps, steps) || !slices.Equal(why, outages) {
		a.Errorf("got the steps %q with the outages %q (%v), want %q with %q", found.Steps, why, found.Cause, steps, outages)
	}
}

func (a *actor) leaves() *actor {
	a.SetDeletionTimestamp(new(metav1.NewTime(a.clock.Now())))
	a.SetGeneration(a.GetGeneration() + 1)
	return a
}

// isHeld checks that a deletion comes to wait, and what it says.
func (a *actor) isHeld(says ...string) {
	a.Helper()
	if a.ends(common.OutlookWaiting, says...); a.letGone {
		a.Fatalf("%s has gone", a.GetName())
	}
}

func (a *actor) thenGoes() {
	a.Helper()
	a.wait(time.Hour)
	a.step()
	a.ends("gone")
}

func TestLostAnswerOfEC2LeavesNoTwinThoughSearchesMiss(t *testing.T) {
	n := newNetwork(t)
	db := n.group("db", "").settles()
	for _, c := range []struct {
		resourceType, operation string
		object                  *actor
		others                  int
	}{
		{"vpc", "CreateVpc", n.declare("VPC", "second", "region: us-east-1, cidrBlock: 10.0.0.0/16"), 1},
		{"subnet", "CreateSubnet", n.inVPC("Subnet", "b", "cidrBlock: 10.0.2.0/24"), 1},
		{"internet-gateway", "CreateInternetGateway", n.inVPC("InternetGateway", "main", ""), 0},
		{"route-table", "CreateRouteTable", n.inVPC("RouteTable", "main", ""), 0},
		{"security-group", "CreateSecurityGroup", n.group("app", ""), 1},
		{"security-group-rule", "AuthorizeSecurityGroupIngress", n.rule("apps", db, "cidrBlock: 10.0.0.0/16"), 0},
	} {
		n.cloud.ResetCalls()
		n.cloud.Inject(sim.Fault{Operation: c.operation, Failure: sim.LoseResponse, Times: 1})
		n.cloud.Inject(sim.Fault{Failure: sim.TruncateList, Match: func(call sim.Call) bool { return call.Mentions("tag:") }})
		n.cloud.Inject(sim.Fault{Failure: sim.EmptyFirstPage})
		c.object.settles()
		n.cloud.ClearFaults()
		n.called(c.operation, 1)
		n.holds(c.resourceType, c.others+1)
	}
}

func TestRulesCompareByMeaning(t *testing.T) {
	n := newNetwork(t)
	db := n.group("db", `ingress: [
		{ipProtocol: tcp, fromPort: 5432, toPort: 5432, ipRanges: [{cidrIp: 10.0.1.0/24}, {cidrIp: 10.0.2.0/24}], ipv6Ranges: [{cidrIPv6: "2001:db8::/56"}]},
		{ipProtocol: icmp, fromPort: -1, toPort: -1, ipRanges: [{cidrIp: 10.0.0.0/16}]}, {ipProtocol: "50", prefixListIds: [{prefixListId: pl-1}]}],
		egress: [{ipProtocol: "-1", ipRanges: [{cidrIp: 0.0.0.0/0}]}]`).settles()
	db.replace(`ingress: [
		{ipProtocol: "1", ipRanges: [{cidrIp: 10.0.0.0/16, description: ""}]}, {ipProtocol: "50", fromPort: 0, toPort: 65535, prefixListIds: [{prefixListId: pl-1}]},
		{ipProtocol: "6", fromPort: 5432, toPort: 5432, ipRanges: [{cidrIp: 10.0.2.9/24}], ipv6Ranges: [{cidrIPv6: "2001:0DB8:0::1/56"}]},
		{ipProtocol: TCP, fromPort: 5432, toPort: 5432, ipRanges: [{cidrIp: 10.0.1.0/24}]}]`)
	db.replace("egress: [{ipProtocol: all, fromPort: 0, toPort: 0, ipRanges: [{cidrIp: 0.0.0.0/0}]}]")
	rule := n.declare("SecurityGroupRule", "all", "region: us-east-1, type: ingress, protocol: all, fromPort: 0, toPort: 0, cidrBlock: 10.9.9.9/16, securityGroupId: "+idOf(db))
	n.staysQuiet(db, rule.settles())
	n.called("AuthorizeSecurityGroupIngress", 2)
	n.called("AuthorizeSecurityGroupEgress", 0)
}

func TestDeclaredDirectionIsExactAndTheRestIsLeftAlone(t *testing.T) {
	n := newNetwork(t)
	db := n.group("db", postgresFrom("10.0.1.0/24")).settles()
	own := n.rule("own", db, "cidrBlock: 10.0.2.0/24").settles()
	adopted := n.rule("adopted", db, "cidrBlock: 10.0.3.0/24")
	meta.SetExternalName(adopted, n.openByHand(db, "Ingress", "10.0.3.0/24"))
	adopted.settles()
	n.openByHand(db, "Ingress", "0.0.0.0/0")
	n.openByHand(db, "Egress", "10.8.0.0/16")

	db.settles()
	kept := []string{allOutbound, "out tcp 5432 5432 10.8.0.0/16", "in tcp 5432 5432 10.0.2.0/24", "in tcp 5432 5432 10.0.3.0/24"}
	n.hasRules(db, append(kept, "in tcp 5432 5432 10.0.1.0/24")...)
	n.staysQuiet(db, own, adopted)

	// The group would count on a rule that goes with the other object.
	db.replace(postgresFrom("10.0.1.0/24", "10.0.2.0/24")).ends(common.OutlookStuck, "belongs to SecurityGroupRule", "/own")
	db.set("ingress: null").settles()
	n.hasRules(db, kept...)
	own.leaves().plans(nil, "tcp 5432 from 10.0.2.0/24 is no longer allowed")
}

func TestIgnoredDirectionsAndRoutesStayAsTheyAre(t *testing.T) {
	n := newNetwork(t)
	db := n.group("db", postgresFrom("10.0.1.0/24")+", egress: [], ignoreEgress: true").settles()
	db.replace("ingress: [], ignoreIngress: true").settles()
	n.openByHand(db, "Ingress", "0.0.0.0/0")
	table := n.inVPC("RouteTable", "main", "routes: [{destinationCidrBlock: 0.0.0.0/0, natGatewayId: nat-1}]").settles()
	table.replace("routes: [], ignoreRoutes: true").settles()
	n.staysQuiet(db, table)
	n.hasRules(db, allOutbound, "in tcp 5432 5432 10.0.1.0/24", "in tcp 5432 5432 0.0.0.0/0")
	n.called("DeleteRoute", 0)
}

func TestRuleChangeAddsBeforeItRevokes(t *testing.T) {
	n := newNetwork(t)
	db := n.group("db", postgresFrom("10.0.1.0/24", "10.1.1.0/24", "10.2.0.0/16")).settles()
	db.replace(postgresFrom("10.0.0.0/16", "10.2.0.0/16, description: apps"))
	steps := []string{"allow tcp 5432 from 10.0.0.0/16", "revoke tcp 5432 from 10.0.1.0/24, tcp 5432 from 10.1.1.0/24", "change the description of tcp 5432 from 10.2.0.0/16"}
	db.plans(steps)
	n.occupy(sim.NetworkInterface{GroupIDs: []string{idOf(db)}})
	db.plans(steps, "tcp 5432 from 10.1.1.0/24 is no longer allowed")

	restore := n.cloud.Inject(sim.Fault{Operation: "AuthorizeSecurityGroupIngress", Code: "RulesPerSecurityGroupLimitExceeded"})
	db.ends(common.OutlookStuck, "added before old ones are revoked")
	n.called("RevokeSecurityGroupIngress", 0)
	restore()
	db.set("").settles()
	n.hasRules(db, allOutbound, "in tcp 5432 5432 10.0.0.0/16", "in tcp 5432 5432 10.2.0.0/16 apps")

	rule := n.rule("one", db, "cidrBlock: 10.5.0.0/24").settles()
	inPlace := []string{"change the rule in place"}
	rule.set("cidrBlock: 10.5.0.0/16").plans(inPlace)
	rule.set("cidrBlock: 10.6.0.0/16").plans(inPlace, "tcp 5432 from 10.5.0.0/24 is no longer allowed")
	rule.set("cidrBlock: null, prefixListId: pl-1").ends(common.OutlookStuck, "cannot change from an IPv4 range to a prefix list")
}

func TestGroupIsNotReadyBeforeItHasItsRules(t *testing.T) {
	n := newNetwork(t)
	n.cloud.Inject(sim.Fault{Operation: "RevokeSecurityGroupEgress", Failure: sim.Deny})
	for _, a := range []*actor{n.group("db", "egress: []"), n.inVPC("InternetGateway", "main", "")} {
		n.cloud.Inject(sim.Fault{Operation: "AttachInternetGateway", Failure: sim.Deny})
		a.ends(common.OutlookStuck, "UnauthorizedOperation")
		if found := a.of.Examine(t.Context(), n.env, engine.Copy(a.Managed)); !found.Exists || found.Ready {
			t.Errorf("%s: exists %t, ready %t", a.GetName(), found.Exists, found.Ready)
		}
	}
}

func TestShortListOfRulesDoesNotPassForAClosedGroup(t *testing.T) {
	n := newNetwork(t)
	db := n.group("db", "ingress: [], egress: []").settles()
	n.env.NoBatch, n.env.AlwaysBatch = false, true
	n.openByHand(db, "Ingress", "0.0.0.0/0")
	n.cloud.Inject(sim.Fault{Operation: "DescribeSecurityGroupRules", Failure: sim.TruncateList})
	n.hasRules(db.settles())
}

func TestGroupsThatNameEachOtherGoTogetherButNotWhileInUse(t *testing.T) {
	n := newNetwork(t)
	from := func(groups ...*actor) string {
		return "ingress: [{ipProtocol: '-1', userIdGroupPairs: [{groupId: " + idOf(groups[0]) + "}, {groupId: " + idOf(groups[1]) + "}]}]"
	}
	a, b := n.group("a", "").settles(), n.group("b", "").settles()
	a.set(from(a, b)).settles()
	b.set(from(a, b)).settles()
	eni, vacate := n.occupy(sim.NetworkInterface{Description: "web server", GroupIDs: []string{idOf(a)}})

	// One list that misses the interface is no reason to revoke.
	n.cloud.Inject(sim.Fault{Operation: "DescribeNetworkInterfaces", Failure: sim.TruncateList, Times: 1})
	a.leaves().isHeld(eni, "web server")
	b.leaves().isHeld("security group " + idOf(a))
	n.hasRules(a, allOutbound, "in -1 -1 -1 "+idOf(a), "in -1 -1 -1 "+idOf(b))

	vacate()
	a.thenGoes()
	b.thenGoes()
	n.holds("security-group", 0)
}

func TestDeletionNamesWhatHoldsTheNetwork(t *testing.T) {
	n := newNetwork(t)
	gateway, db := n.inVPC("InternetGateway", "main", "").settles(), n.group("db", "").settles()
	table := n.inVPC("RouteTable", "public", "").settles()
	n.byHand("AssociateRouteTable&RouteTableId=" + idOf(table) + "&SubnetId=" + idOf(n.subnet))
	eni, vacate := n.occupy(sim.NetworkInterface{Public: true})

	n.vpc.leaves().isHeld(eni, "subnet "+idOf(n.subnet)+` ("a")`, idOf(gateway), idOf(table), idOf(db))
	n.subnet.leaves().isHeld(eni)
	gateway.leaves().isHeld(eni)
	table.leaves().isHeld("the association of subnet " + idOf(n.subnet))

	vacate()
	for _, a := range []*actor{db.leaves(), gateway, n.subnet, table, n.vpc} {
		a.thenGoes()
	}
	n.holds("vpc", 0)
}

func TestDatabaseHoldsItsSubnetsAndGroups(t *testing.T) {
	n := newNetwork(t)
	twin := n.inVPC("Subnet", "twin", "cidrBlock: 10.0.2.0/24, availabilityZone: us-east-1a").settles()
	other := n.inVPC("Subnet", "b", "cidrBlock: 10.0.3.0/24, availabilityZone: us-east-1b").settles()
	subnets := n.declare("DBSubnetGroup", "private", "region: us-east-1, description: x, subnetIds: ["+idOf(n.subnet)+", "+idOf(twin)+"]")
	subnets.ends(common.OutlookStuck, "DBSubnetGroupDoesNotCoverEnoughAZs")
	subnets.set("subnetIds: [" + idOf(n.subnet) + ", " + idOf(other) + "]").settles()
	if status, _ := yaml.Marshal(subnets.Managed); !strings.Contains(string(status), idOf(n.vpc)) {
		t.Errorf("the subnet group is in another VPC:\n%s", status)
	}

	elsewhere := n.declare("SecurityGroup", "elsewhere", "region: us-east-1, groupName: elsewhere, description: in the default VPC").settles()
	cluster := n.declare("DBCluster", "orders", "region: us-east-1, engine: aurora-postgresql, masterUsername: app, manageMasterUserPassword: true, "+
		"skipFinalSnapshot: true, dbSubnetGroupName: private, vpcSecurityGroupIDs: ["+idOf(elsewhere)+"]")
	cluster.ends(common.OutlookStuck, "different VPCs")
	db := n.group("db", "").settles()
	cluster.set("vpcSecurityGroupIDs: [" + idOf(db) + "]").settles()
	member := n.declare("DBInstance", "writer", "region: us-east-1, engine: aurora-postgresql, dbInstanceClass: db.r6g.large, dbClusterIdentifier: orders, availabilityZone: us-east-1b").settles()

	db.leaves().isHeld("RDSNetworkInterface")
	other.leaves().isHeld("RDSNetworkInterface")
	member.goes()
	cluster.goes()
	db.thenGoes()
	other.thenGoes()
}

func TestRouteTableChangesInASafeOrder(t *testing.T) {
	n := newNetwork(t)
	a, b := idOf(n.subnet), idOf(n.inVPC("Subnet", "b", "cidrBlock: 10.0.2.0/24").settles())
	table := n.inVPC("RouteTable", "private", "associations: [{subnetId: "+a+"}], routes: [{destinationCidrBlock: 10.0.0.0/16, gatewayId: local}, "+
		"{destinationCidrBlock: 0.0.0.0/0, natGatewayId: nat-1}, {destinationCidrBlock: 10.1.2.3/16, instanceId: i-1}]").settles()
	n.byHand("CreateRoute&RouteTableId=" + idOf(table) + "&DestinationPrefixListId=pl-1&VpcEndpointId=vpce-1")
	n.staysQuiet(table)
	n.inVPC("RouteTable", "rival", "associations: [{subnetId: "+a+"}]").ends(common.OutlookWaiting, "uses the route table "+idOf(table))

	table.replace("routes: [{destinationCidrBlock: 0.0.0.0/0, natGatewayId: nat-2}, {destinationCidrBlock: 10.2.0.0/16, transitGatewayId: tgw-1}]")
	table.replace("associations: [{subnetId: "+b+"}]").plans(
		[]string{"send the route to 0.0.0.0/0 through nat-2", "add the route to 10.2.0.0/16 through tgw-1", "associate " + b, "disassociate " + a, "delete the route to 10.1.0.0/16"},
		"the route to 0.0.0.0/0 gets another target", a+" loses this table's routes", "the route to 10.1.0.0/16 is deleted")
	table.settles().goes()
	n.called("DeleteRoute", 1)
}

func TestGatewayStaysWhereItIsIfTheOtherVPCHasOne(t *testing.T) {
	n := newNetwork(t)
	other := idOf(n.declare("VPC", "other", "region: us-east-1, cidrBlock: 10.1.0.0/16").settles())
	rival := n.declare("InternetGateway", "other", "region: us-east-1, vpcId: "+other).settles()
	n.inVPC("InternetGateway", "main", "").settles().set("vpcId: "+other).ends(common.OutlookWaiting, "already has the gateway "+idOf(rival))
	n.called("DetachInternetGateway", 0)
}

func TestNetworkLookups(t *testing.T) {
	n := newNetwork(t)
	private := func(name string) string {
		return "tags: [{key: tier, value: private}, {key: Name, value: '" + name + "'}]"
	}
	n.vpc.set(private("main")).settles()
	a := idOf(n.subnet.set(private("db-*")).settles())
	b := idOf(n.inVPC("Subnet", "b", "cidrBlock: 10.0.2.0/24, "+private("db-b")).settles())
	other := idOf(n.declare("VPC", "other", "region: us-east-1, cidrBlock: 10.1.0.0/16, "+private("other")).settles())
	n.declare("Subnet", "c", "region: us-east-1, cidrBlock: 10.1.0.0/24, vpcId: "+other+", "+private("db-c")).settles()
	db := idOf(n.group("db", "").settles())

	look := func(kindName, fields string) *actor {
		found := n.declare(kindName, "found", "region: us-east-1, "+fields)
		n.must(yaml.Unmarshal([]byte("spec: {managementPolicies: [Observe]}"), found.Managed))
		return found
	}
	within := ", vpcId: " + idOf(n.vpc)
	for _, c := range []struct {
		kindName, fields string
		want             []string
	}{
		{"VPC", "lookup: {name: other}", []string{other}},
		{"Subnet", "lookup: {tags: {tier: private}}" + within, []string{a, b}},
		{"Subnet", "lookup: {name: 'db-*'}", []string{a}},
		{"SecurityGroup", "lookup: {name: db}" + within, []string{db}},
	} {
		if got := look(c.kindName, c.fields).settles().GetStatus().Trimtab.Matches; !slices.Equal(got, slices.Sorted(slices.Values(c.want))) {
			t.Errorf("%s finds %q, want %q", c.fields, got, c.want)
		}
	}
	look("SecurityGroup", "lookup: {name: default}"+within).settles()
	look("SecurityGroup", "lookup: {name: default}").ends(common.OutlookWaiting, "finds 2 resources")
	look("VPC", "lookup: {tags: {tier: private}}").ends(common.OutlookWaiting, "finds 2 resources")
	look("SecurityGroup", "lookup: {name: 'd?'}").ends(common.OutlookWaiting, "finds nothing")
}

func TestNetworkOfAnotherSetIsNotAddedTo(t *testing.T) {
	n := newNetwork(t)
	inSet := func(set string, a *actor) *actor {
		a.SetLabels(map[string]string{common.LabelSet: set})
		return a.set("")
	}
	db := n.group("db", "")
	for _, a := range []*actor{n.vpc, n.subnet, db} {
		inSet("platform", a).settles()
	}
	table := inSet("shop", n.inVPC("RouteTable", "own", ""))
	for _, a := range []*actor{n.inVPC("Subnet", "b", "cidrBlock: 10.0.2.0/24"), n.inVPC("InternetGateway", "main", ""), table, n.rule("apps", db, "cidrBlock: 0.0.0.0/0")} {
		inSet("shop", a).ends(common.OutlookStuck, `set "platform"`, common.AnnotationAddsToSets)
	}
	meta.AddAnnotations(table, map[string]string{common.AnnotationAddsToSets: "platform"})
	table.set("").settles()
	meta.RemoveAnnotations(table, common.AnnotationAddsToSets)
	table.set("associations: [{subnetId: "+idOf(n.subnet)+"}]").ends(common.OutlookStuck, "associations", `set "platform"`)

	// A group of one's own takes nothing from the VPC, or from a group that it names.
	inSet("shop", n.group("app", "ingress: [{ipProtocol: '-1', userIdGroupPairs: [{groupId: "+idOf(db)+"}]}]")).settles()
}

func TestImpossibleNetworksAreRefusedBeforeAnyWrite(t *testing.T) {
	c := newAwkwardCloud(t)
	const group, rule = "groupName: db, description: x, ", "securityGroupId: sg-1, type: ingress, protocol: '-1', "
	for _, bad := range []struct{ kindName, fields, says string }{
		{"VPC", "", "cidrBlock is needed"},
		{"VPC", "cidrBlock: 10.0.0.0/8", "/16 to /28"},
		{"VPC", "cidrBlock: 10.0.0.0/16, ipv6CidrBlock: '2001:db8::/56'", "needs the ipv6Pool"},
		{"Subnet", "cidrBlock: 10.0.0.0, vpcId: vpc-1", "not an IPv4 range"},
		{"Subnet", "cidrBlock: 10.0.0.0/24, vpcId: main", `"main" is not the id of any VPC`},
		{"RouteTable", "vpcId: vpc-1, routes: [{gatewayId: igw-1}]", "needs either destinationCidrBlock"},
		{"RouteTable", "vpcId: vpc-1, routes: [{destinationCidrBlock: 0.0.0.0/0, gatewayId: igw-1, natGatewayId: nat-1}]", "keep one"},
		{"SecurityGroup", "groupName: Default, description: x", "choose another"},
		{"SecurityGroup", `groupName: db, description: "it's"`, "EC2 refuses"},
		{"SecurityGroup", group + postgresFrom("10.0.0.0/16", "10.0.0.1/16, description: again"), "twice"},
		{"SecurityGroup", group + postgresFrom("$(VPC_CIDR)"), "expands no variables"},
		{"SecurityGroup", group + "ingress: [{ipProtocol: tcp, ipRanges: [{cidrIp: 10.0.0.0/16}]}]", "needs a fromPort"},
		{"SecurityGroup", group + "egress: [{ipProtocol: http, ipRanges: [{cidrIp: 10.0.0.0/16}]}]", "not a protocol"},
		{"SecurityGroup", group + "ingress: [{ipProtocol: '-1', userIdGroupPairs: [{groupName: app}]}]", "groupName is not supported"},
		{"SecurityGroupRule", rule + "cidrBlock: 10.0.0.0/16, prefixListId: pl-1", "one peer"},
		{"SecurityGroupRule", rule + "ipv6cidrBlock: 10.0.0.0/16", "not an IPv6 range"},
	} {
		c.declare(bad.kindName, "bad", "region: us-east-1, "+bad.fields).ends(common.OutlookStuck, bad.says)
	}
	if c.cloud.Writes() > 0 {
		t.Errorf("made the calls %v", c.cloud.Stats().Operations)
	}
	wide := c.declare("SecurityGroupRule", "wide", rule+"fromPort: 443, toPort: 443, cidrBlock: 10.0.0.0/16")
	if warnings, err := wide.of.Check(wide.Managed); err != nil || len(warnings) != 1 || !strings.Contains(warnings[0], "allows them all") {
		t.Errorf("got %q, %v", warnings, err)
	}
}

func TestDeletionTakesATwinAlong(t *testing.T) {
	n := network{awkwardCloud: newAwkwardCloud(t)}
	vpc := n.declare("VPC", "main", "region: us-east-1, cidrBlock: 10.0.0.0/16")
	n.cloud.Inject(sim.Fault{Operation: "CreateVpc", Failure: sim.LoseResponse, Times: 1})
	n.cloud.Inject(sim.Fault{Failure: sim.TruncateList})
	vpc.settles()
	n.holds("vpc", 2)
	n.cloud.ClearFaults()
	vpc.goes()
	n.holds("vpc", 0)
}

func TestDroppedVPCAttributeIsShownWithTheValueThatStays(t *testing.T) {
	n := newNetwork(t)
	vpc := n.vpc.set("enableDnsHostNames: true").settles().set("enableDnsHostNames: null")
	if found := vpc.of.Examine(t.Context(), n.env, vpc.Managed); len(found.Dropped) != 1 || found.Dropped[0].Have != "true" {
		t.Errorf("got %v", found.Dropped)
	}
}

func TestPlainSandboxTakesMadeUpIDsButNotThoseOfWhatHasGone(t *testing.T) {
	c := awkwardCloud{newBench(t)}
	const group = "region: us-east-1, groupName: db, description: x, vpcId: "
	c.declare("SecurityGroup", "db", group+"vpc-0123, ingress: [{ipProtocol: '-1', userIdGroupPairs: [{groupId: sg-0123}]}]").settles()
	c.declare("SecurityGroupRule", "all", "region: us-east-1, securityGroupId: sg-0123, type: egress, protocol: '-1', cidrBlock: 10.0.0.0/8").settles()
	c.declare("RouteTable", "main", "region: us-east-1, vpcId: vpc-0123, associations: [{subnetId: subnet-0123}], routes: [{destinationCidrBlock: 0.0.0.0/0, gatewayId: igw-0123}]").settles()
	gone := c.declare("Subnet", "a", "region: us-east-1, vpcId: vpc-0123, cidrBlock: 10.0.1.0/24").settles()
	subnets := "region: us-east-1, description: x, subnetIds: [subnet-0123, " + idOf(gone) + "]"
	c.declare("DBSubnetGroup", "mixed", subnets).settles()
	gone.goes()
	c.declare("DBSubnetGroup", "late", subnets).step()
	if got := c.cloud.RDS.SubnetGroups(); got != 1 || c.cloud.Calls("CreateDBSubnetGroup") != 2 {
		t.Errorf("got %d subnet groups after the calls %v", got, c.cloud.Stats().Operations)
	}
}
