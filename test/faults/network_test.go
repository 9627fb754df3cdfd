//go:build unix

package faults

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// addNetwork adds one of each EC2 kind, and a second group, so that the two name each other.
func (tr *trial) addNetwork() {
	const inVPC = "region: us-east-1, vpcIdRef: {name: @-vpc}, "
	tr.add("ec2.aws", "v1beta1", "VPC", "vpc", "region: us-east-1, cidrBlock: 10.0.0.0/16, enableDnsHostNames: true")
	tr.add("ec2.aws", "v1beta1", "Subnet", "subnet", inVPC+"cidrBlock: 10.0.1.0/24")
	tr.add("ec2.aws", "v1beta1", "InternetGateway", "gateway", inVPC)
	table := tr.add("ec2.aws", "v1beta1", "RouteTable", "table",
		inVPC+"routes: [{destinationCidrBlock: 0.0.0.0/0, gatewayIdRef: {name: @-gateway}}], associations: [{subnetIdRef: {name: @-subnet}}]")
	port := 5432
	admit := func(peer string) string {
		return fmt.Sprintf(`[{"ipProtocol": "tcp", "fromPort": %d, "toPort": %[1]d, "userIdGroupPairs": [{"groupIdRef": {"name": "%s-%s"}}]}]`, port, tr.name, peer)
	}
	tr.add("ec2.aws", "v1beta1", "SecurityGroup", "app", inVPC+"groupName: app, description: app, egress: "+admit("db"))
	db := tr.add("ec2.aws", "v1beta1", "SecurityGroup", "db", inVPC+"groupName: db, description: db, egress: [], ingress: "+admit("app"))
	rule := tr.add("ec2.aws", "v1alpha1", "SecurityGroupRule", "rule",
		"region: us-east-1, securityGroupIdRef: {name: @-db}, type: ingress, protocol: udp, fromPort: 53, toPort: 53, cidrBlock: 10.0.0.0/16")
	db.agrees = func() error {
		ids, _, err := tr.network()
		want := []string{fmt.Sprintf("in tcp %d %[1]d %s", port, ids[tr.name+"-app"])}
		if !rule.deleted {
			want = append(want, "in udp 53 53 10.0.0.0/16")
		}
		have, rulesErr := tr.cloud.EC2.Rules(ids[db.GetName()])
		return errors.Join(err, rulesErr, differs("the rules", fmt.Sprint(have), fmt.Sprint(want)))
	}
	edit := func() {
		port = 1 + tr.dice.IntN(65535)
		tr.patch(db.Unstructured, `{"spec": {"forProvider": {"ingress": %s}}}`, admit("app"))
	}
	tr.may(edit, edit, func() { tr.remove(rule) }, func() { tr.remove(table) })
}

// network names each EC2 resource after the object in its mark, and gives the ids by those names.
func (tr *trial) network() (ids map[string]string, names []string, err error) {
	all, err := tr.cloud.EC2.Inventory()
	ids = map[string]string{}
	for _, resources := range all {
		for _, r := range resources {
			name := path.Base(r.Tags["trimtab.io/object"])
			ids[name], names = r.ID, append(names, name)
		}
	}
	return ids, names, err
}

// mayMislead spares the search by mark for a VPC or a gateway. EC2 takes no token for those and lets
// them be doubled, so no client could get past lists that stay wrong. Such a search still lags.
func mayMislead(c sim.Call) bool {
	onlyProof := slices.Contains([]string{"DescribeVpcs", "DescribeInternetGateways"}, c.Operation)
	return !onlyProof || !strings.HasPrefix(c.Params.Get("Filter.1.Name"), "tag:")
}
