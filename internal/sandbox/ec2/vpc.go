package ec2

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The sizes that a VPC's or a subnet's IPv4 range can have.
const largestBlock, smallestBlock = 16, 28

// The attributes of a VPC, as its answers spell them.
const dnsSupport, dnsHostnames, usageMetrics = "enableDnsSupport", "enableDnsHostnames", "enableNetworkAddressUsageMetrics"

type vpc struct {
	ID         string      `xml:"vpcId"`
	Owner      string      `xml:"ownerId"`
	State      string      `xml:"state"`
	CIDR       string      `xml:"cidrBlock"`
	Blocks     []ipv4Block `xml:"cidrBlockAssociationSet>item"`
	IPv6Blocks []ipv6Block `xml:"ipv6CidrBlockAssociationSet>item"`
	DHCP       string      `xml:"dhcpOptionsId"`
	Tenancy    string      `xml:"instanceTenancy"`
	Default    bool        `xml:"isDefault"`
	Tags       []tag       `xml:"tagSet>item"`

	Attributes map[string]bool `xml:"-"`
	Ready      time.Time       `xml:"-"`
}

type ipv4Block struct {
	ID    string `xml:"associationId"`
	CIDR  string `xml:"cidrBlock"`
	State string `xml:"cidrBlockState>state"`
}

type ipv6Block struct {
	ID          string `xml:"associationId"`
	CIDR        string `xml:"ipv6CidrBlock"`
	State       string `xml:"ipv6CidrBlockState>state"`
	Pool        string `xml:"ipv6Pool,omitempty"`
	BorderGroup string `xml:"networkBorderGroup,omitempty"`
}

func (s *Service) handleVPCs() {
	s.vpcs = serve(s, "DescribeVpcs", collection[vpc]{
		resourceType: "vpc", prefix: "vpc", idParam: "VpcId", setName: "vpcSet", code: "InvalidVpcID", maxPage: 1000,
		identify: func(v *vpc) (string, *[]tag) { return v.ID, &v.Tags },
		show: func(_ string, v vpc) vpc {
			v.State = s.stateAt(v.Ready)
			return v
		},
		fields: func(v *vpc) fields {
			return fields{"vpc-id": {v.ID}, "cidr": {v.CIDR}, "state": {v.State}, "owner-id": {v.Owner}, "is-default": {strconv.FormatBool(v.Default)}}
		},
	})
	s.operations["CreateVpc"] = s.createVPC
	s.operations["DescribeVpcAttribute"] = s.describeVPCAttribute
	s.operations["ModifyVpcAttribute"] = s.modifyVPCAttribute
	s.operations["ModifyVpcTenancy"] = s.modifyTenancy
	s.operations["DeleteVpc"] = s.deleteVPC
}

func (s *Service) stateAt(ready time.Time) string {
	if s.world.Reached(ready) {
		return "available"
	}
	return "pending"
}

// parseRange reads a range of one family. As in EC2, the host's bits are cleared.
func parseRange(name, text string, v6 bool) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(text)
	if err != nil || prefix.Addr().Is6() != v6 {
		return prefix, invalidValue("Value (%s) for parameter %s is invalid. This is not a valid CIDR block.", text, name)
	}
	return prefix.Masked(), nil
}

// parseBlock reads the IPv4 range of a VPC or a subnet.
func parseBlock(r request, rangeCode string) (netip.Prefix, error) {
	block, err := parseRange("cidrBlock", r.get("CidrBlock"), false)
	if err == nil && (block.Bits() < largestBlock || block.Bits() > smallestBlock) {
		err = refused(rangeCode, "The CIDR '%s' is invalid.", block)
	}
	return block, cmp.Or(r.need("CidrBlock"), err)
}

// newIPv6Blocks takes any pool of the user's own on trust.
func newIPv6Blocks(r request) ([]ipv6Block, error) {
	block := ipv6Block{ID: newID("vpc-cidr-assoc"), State: "associated", Pool: r.get("Ipv6Pool"), BorderGroup: r.Region}
	block.CIDR = netip.MustParsePrefix(fmt.Sprintf("2001:db8:%x::/56", rand.N(1<<16))).String()
	switch amazon := r.flag("AmazonProvidedIpv6CidrBlock"); {
	case amazon && (r.has("Ipv6Pool") || r.has("Ipv6CidrBlock")):
		return nil, refused("InvalidParameterCombination", "An Amazon-provided IPv6 CIDR block cannot be combined with a pool or a block.")
	case amazon:
		block.Pool = "Amazon"
	case r.has("Ipv6CidrBlock"):
		prefix, err := parseRange("ipv6CidrBlock", r.get("Ipv6CidrBlock"), true)
		block.CIDR = prefix.String()
		return []ipv6Block{block}, cmp.Or(err, r.need("Ipv6Pool"))
	case block.Pool == "":
		return nil, nil
	}
	return []ipv6Block{block}, nil
}

func (s *Service) createVPC(r request) (answer, error) {
	block, blockErr := parseBlock(r, "InvalidVpc.Range")
	v6, v6Err := newIPv6Blocks(r)
	tags, tagErr := s.vpcs.newTags(r)
	if err := cmp.Or(blockErr, v6Err, tagErr); err != nil {
		return nil, err
	}
	v := &vpc{
		ID: newID("vpc"), Owner: r.Account, State: "pending", CIDR: block.String(), IPv6Blocks: v6, DHCP: "dopt-" + signature + r.Account, Tags: tags,
		Blocks:  []ipv4Block{{newID("vpc-cidr-assoc"), block.String(), "associated"}},
		Tenancy: cmp.Or(r.get("InstanceTenancy"), "default"), Attributes: map[string]bool{dnsSupport: true}, Ready: s.world.Due(),
	}
	if v.Tenancy != "default" && v.Tenancy != "dedicated" {
		return nil, invalidValue("Value (%s) for parameter instanceTenancy is invalid.", v.Tenancy)
	}
	s.vpcs.store(r.Scope(), v)
	main := newRouteTable(r, v.ID, v)
	main.Associations = []association{{ID: newID("rtbassoc"), TableID: main.ID, Main: true, State: "associated"}}
	s.tables.store(r.Scope(), main)
	own := s.addGroup(r, &group{Name: defaultGroup, Description: "default VPC security group", VPCID: v.ID}, v)
	s.addRule(r, rule{GroupID: own.ID, Protocol: allProtocols, From: -1, To: -1, Peer: &peerGroup{ID: own.ID, Account: r.Account}})
	return answer{"vpc": v}, nil
}

func (s *Service) describeVPCAttribute(r request) (answer, error) {
	v, err := s.vpcs.find(r.Scope(), r.get("VpcId"))
	if err != nil {
		return nil, err
	}
	name := r.get("Attribute")
	if !slices.Contains([]string{dnsSupport, dnsHostnames, usageMetrics}, name) {
		return nil, invalidValue("Value (%s) for parameter attribute is invalid. Unknown attribute.", name)
	}
	type attribute struct {
		Value bool `xml:"value"`
	}
	return answer{"vpcId": v.ID, name: attribute{v.Attributes[name]}}, nil
}

// oneSwitch returns the attribute that a Modify call sets. EC2 takes one at a time.
func oneSwitch(r request, names ...string) (name string, on bool, err error) {
	param := func(name string) string { return strings.ToUpper(name[:1]) + name[1:] + ".Value" }
	given := slices.DeleteFunc(names, func(name string) bool { return !r.has(param(name)) })
	if len(given) != 1 {
		return "", false, refused("InvalidParameterCombination", "Exactly one attribute has to be specified, and the sandbox simulates only some.")
	}
	return given[0], r.flag(param(given[0])), nil
}

func (s *Service) modifyVPCAttribute(r request) (answer, error) {
	v, findErr := s.vpcs.find(r.Scope(), r.get("VpcId"))
	name, on, err := oneSwitch(r, dnsSupport, dnsHostnames, usageMetrics)
	if err := cmp.Or(findErr, err); err != nil {
		return nil, err
	}
	v.Attributes[name] = on
	s.vpcs.store(r.Scope(), v)
	return done(nil)
}

func (s *Service) modifyTenancy(r request) (answer, error) {
	v, err := s.vpcs.find(r.Scope(), r.get("VpcId"))
	if err != nil {
		return nil, err
	}
	if tenancy := r.get("InstanceTenancy"); tenancy != "default" {
		return nil, invalidValue("The tenancy value %s is not supported.", tenancy)
	}
	v.Tenancy = "default"
	s.vpcs.store(r.Scope(), v)
	return done(nil)
}

// deleteVPC takes along the default group and the main table, and nothing else.
func (s *Service) deleteVPC(r request) (answer, error) {
	scope := r.Scope()
	v, err := s.vpcs.find(scope, r.get("VpcId"))
	if err != nil {
		return nil, err
	}
	tables := s.tables.with(scope, "vpc-id", v.ID)
	groups := s.groups.with(scope, "vpc-id", v.ID)
	if len(tables) > 1 || len(groups) > 1 || s.gatewayOf(scope, v.ID) != nil || len(s.subnetsOf(scope, v.ID)) > 0 {
		return nil, held("vpc", v.ID)
	}
	s.tables.Delete(scope, tables[0].ID)
	s.removeGroup(scope, groups[0].ID)
	s.vpcs.Delete(scope, v.ID)
	return done(nil)
}
