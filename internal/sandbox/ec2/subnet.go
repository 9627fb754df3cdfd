package ec2

import (
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	zoneLetters = "abcdef"
	// reservedAddresses are the first four of a subnet, and its last.
	reservedAddresses = 5
)

type subnet struct {
	ID         string      `xml:"subnetId"`
	ARN        string      `xml:"subnetArn"`
	Owner      string      `xml:"ownerId"`
	State      string      `xml:"state"`
	VPCID      string      `xml:"vpcId"`
	CIDR       string      `xml:"cidrBlock"`
	IPv6Blocks []ipv6Block `xml:"ipv6CidrBlockAssociationSet>item"`
	Free       int         `xml:"availableIpAddressCount"`
	Zone       string      `xml:"availabilityZone"`
	ZoneID     string      `xml:"availabilityZoneId"`
	Default    bool        `xml:"defaultForAz"`
	MapPublic  bool        `xml:"mapPublicIpOnLaunch"`
	AssignIPv6 bool        `xml:"assignIpv6AddressOnCreation"`
	Tags       []tag       `xml:"tagSet>item"`

	Ready time.Time `xml:"-"`
}

func (s *Service) handleSubnets() {
	s.subnets = serve(s, "DescribeSubnets", collection[subnet]{
		resourceType: "subnet", prefix: "subnet", idParam: "SubnetId", setName: "subnetSet", code: "InvalidSubnetID", maxPage: 1000,
		identify: func(n *subnet) (string, *[]tag) { return n.ID, &n.Tags },
		show: func(scope string, n subnet) subnet {
			n.State, n.Free = s.stateAt(n.Ready), n.Free-len(s.interfacesIn(scope, n.ID))
			return n
		},
		fields: func(n *subnet) fields {
			return fields{
				"subnet-id": {n.ID}, "vpc-id": {n.VPCID}, "cidr-block": {n.CIDR}, "state": {n.State}, "owner-id": {n.Owner},
				"availability-zone": {n.Zone}, "availability-zone-id": {n.ZoneID}, "default-for-az": {strconv.FormatBool(n.Default)},
			}
		},
	})
	s.operations["CreateSubnet"] = s.createSubnet
	s.operations["ModifySubnetAttribute"] = s.modifySubnet
	s.operations["DeleteSubnet"] = s.deleteSubnet
}

func (s *Service) subnetsOf(scope, vpcID string) []*subnet {
	return s.subnets.with(scope, "vpc-id", vpcID)
}

// zoneID turns us-east-1 and 0 into use1-az1.
func zoneID(region string, index int) string {
	parts := strings.Split(strings.NewReplacer("north", "n", "south", "s", "east", "e", "west", "w", "central", "c").Replace(region), "-")
	return strings.Join(parts, "") + "-az" + strconv.Itoa(index+1)
}

// chooseZone takes the first zone for a call that names none.
func chooseZone(r request) (name, id string, err error) {
	if r.has("AvailabilityZone") && r.has("AvailabilityZoneId") {
		return "", "", refused("InvalidParameterCombination", "Only one of availabilityZone and availabilityZoneId can be specified.")
	}
	given := r.get("AvailabilityZone") + r.get("AvailabilityZoneId")
	for i, letter := range zoneLetters {
		if name, id = r.Region+string(letter), zoneID(r.Region, i); given == "" || given == name || given == id {
			return name, id, nil
		}
	}
	return "", "", invalidValue("Value (%s) for parameter availabilityZone is invalid. Subnets can currently only be created in %sa to %s.", given, r.Region, name)
}

// checkPlace refuses a range that is not in any of the VPC's, or that overlaps another subnet's.
func checkPlace(block netip.Prefix, within, taken []string) error {
	holds := func(text string) bool {
		outer := netip.MustParsePrefix(text)
		return outer.Bits() <= block.Bits() && outer.Overlaps(block)
	}
	switch {
	case !slices.ContainsFunc(within, holds):
		return refused("InvalidSubnet.Range", "The CIDR '%s' is invalid.", block)
	case slices.ContainsFunc(taken, func(text string) bool { return netip.MustParsePrefix(text).Overlaps(block) }):
		return refused("InvalidSubnet.Conflict", "The CIDR '%s' conflicts with another subnet", block)
	}
	return nil
}

func rangesOf(v4 string, v6 []ipv6Block) []string {
	return append(each(v6, func(b ipv6Block) string { return b.CIDR }), v4)
}

func (s *Service) createSubnet(r request) (answer, error) {
	v, vpcErr := s.vpcs.refer(r.Scope(), r.get("VpcId"))
	block, blockErr := parseBlock(r, "InvalidSubnet.Range")
	zone, zoneID, zoneErr := chooseZone(r)
	tags, tagErr := s.subnets.newTags(r)
	if err := cmp.Or(r.need("VpcId"), vpcErr, blockErr, zoneErr, tagErr); err != nil {
		return nil, err
	}
	id := newID("subnet")
	n := &subnet{
		ID: id, ARN: r.RegionalARN("ec2", "subnet/"+id), Owner: r.Account, State: "pending", VPCID: r.get("VpcId"), CIDR: block.String(),
		Free: 1<<(32-block.Bits()) - reservedAddresses, Zone: zone, ZoneID: zoneID, Tags: tags, Ready: s.world.Due(),
	}
	within, taken := []string{"0.0.0.0/0", "::/0"}, []string(nil)
	if v != nil {
		within = rangesOf(v.CIDR, v.IPv6Blocks)
	}
	for _, other := range s.subnetsOf(r.Scope(), n.VPCID) {
		taken = append(taken, rangesOf(other.CIDR, other.IPv6Blocks)...)
	}
	err := checkPlace(block, within, taken)
	if r.has("Ipv6CidrBlock") {
		v6, parseErr := parseRange("ipv6CidrBlock", r.get("Ipv6CidrBlock"), true)
		err = cmp.Or(err, parseErr, checkPlace(v6, within, taken))
		n.IPv6Blocks = []ipv6Block{{ID: newID("subnet-cidr-assoc"), CIDR: v6.String(), State: "associated"}}
	}
	if err != nil {
		return nil, err
	}
	s.subnets.store(r.Scope(), n)
	return answer{"subnet": n}, nil
}

func (s *Service) modifySubnet(r request) (answer, error) {
	const mapPublic, assignIPv6 = "mapPublicIpOnLaunch", "assignIpv6AddressOnCreation"
	n, findErr := s.subnets.find(r.Scope(), r.get("SubnetId"))
	name, on, err := oneSwitch(r, mapPublic, assignIPv6)
	switch err := cmp.Or(findErr, err); {
	case err != nil:
		return nil, err
	case name == mapPublic:
		n.MapPublic = on
	case on && n.IPv6Blocks == nil:
		return nil, invalidValue("Invalid value 'true' for assign-ipv6-address-on-creation. Cannot set it unless the subnet has an IPv6 CIDR block.")
	default:
		n.AssignIPv6 = on
	}
	s.subnets.store(r.Scope(), n)
	return done(nil)
}

// deleteSubnet ends the subnet's association with a route table too.
func (s *Service) deleteSubnet(r request) (answer, error) {
	n, err := s.subnets.find(r.Scope(), r.get("SubnetId"))
	if err != nil {
		return nil, err
	}
	if len(s.interfacesIn(r.Scope(), n.ID)) > 0 {
		return nil, held("subnet", n.ID)
	}
	s.dropAssociation(r.Scope(), bySubnet, n.ID)
	s.subnets.Delete(r.Scope(), n.ID)
	return done(nil)
}
