package ec2

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const localTarget = "local"

// The filters that lead to an association.
const byAssociation, bySubnet = "association.route-table-association-id", "association.subnet-id"

type routeTable struct {
	ID           string        `xml:"routeTableId"`
	VPCID        string        `xml:"vpcId"`
	Owner        string        `xml:"ownerId"`
	Routes       []route       `xml:"routeSet>item"`
	Associations []association `xml:"associationSet>item"`
	Tags         []tag         `xml:"tagSet>item"`

	// Token and Request are those of the create call.
	Token   string `xml:"-"`
	Request string `xml:"-"`
}

type route struct {
	destination
	Gateway        string `xml:"gatewayId,omitempty"`
	NATGateway     string `xml:"natGatewayId,omitempty"`
	EgressGateway  string `xml:"egressOnlyInternetGatewayId,omitempty"`
	Instance       string `xml:"instanceId,omitempty"`
	Interface      string `xml:"networkInterfaceId,omitempty"`
	LocalGateway   string `xml:"localGatewayId,omitempty"`
	TransitGateway string `xml:"transitGatewayId,omitempty"`
	Peering        string `xml:"vpcPeeringConnectionId,omitempty"`
	State          string `xml:"state"`
	Origin         string `xml:"origin"`
}

type destination struct {
	IPv4       string `xml:"destinationCidrBlock,omitempty"`
	IPv6       string `xml:"destinationIpv6CidrBlock,omitempty"`
	PrefixList string `xml:"destinationPrefixListId,omitempty"`
}

func (d destination) String() string { return d.IPv4 + d.IPv6 + d.PrefixList }

type association struct {
	ID       string `xml:"routeTableAssociationId"`
	TableID  string `xml:"routeTableId"`
	SubnetID string `xml:"subnetId,omitempty"`
	Main     bool   `xml:"main"`
	State    string `xml:"associationState>state"`
}

func (s *Service) handleRouteTables() {
	s.tables = serve(s, "DescribeRouteTables", collection[routeTable]{
		resourceType: "route-table", prefix: "rtb", idParam: "RouteTableId", setName: "routeTableSet", code: "InvalidRouteTableID", maxPage: 100,
		identify: func(t *routeTable) (string, *[]tag) { return t.ID, &t.Tags },
		show:     s.showRouteTable,
		fields: func(t *routeTable) fields {
			return fields{
				"route-table-id": {t.ID}, "vpc-id": {t.VPCID}, "owner-id": {t.Owner},
				byAssociation:      each(t.Associations, func(a association) string { return a.ID }),
				bySubnet:           each(t.Associations, func(a association) string { return a.SubnetID }),
				"association.main": each(t.Associations, func(a association) string { return strconv.FormatBool(a.Main) }),
			}
		},
	})
	s.tablesByToken = s.tables.Index(func(t *routeTable) []string {
		return slices.DeleteFunc([]string{t.Token}, func(token string) bool { return token == "" })
	})
	s.operations["CreateRouteTable"] = s.createRouteTable
	s.operations["CreateRoute"], s.operations["ReplaceRoute"], s.operations["DeleteRoute"] = s.changeRoute, s.changeRoute, s.changeRoute
	s.operations["AssociateRouteTable"] = s.associate
	s.operations["DisassociateRouteTable"] = s.disassociate
	s.operations["DeleteRouteTable"] = s.deleteRouteTable
}

// showRouteTable makes a black hole of a route whose gateway has left the VPC.
func (s *Service) showRouteTable(scope string, t routeTable) routeTable {
	t.Routes, t.Associations = slices.Clone(anyOrder(s, t.Routes)), anyOrder(s, t.Associations)
	for i, r := range t.Routes {
		if g := s.gateways.Get(scope, r.Gateway); issued(r.Gateway) && (g == nil || g.vpcID() != t.VPCID) {
			t.Routes[i].State = "blackhole"
		}
	}
	return t
}

// newRouteTable has the local routes of v, which is nil for a VPC that is taken on trust.
func newRouteTable(r request, vpcID string, v *vpc) *routeTable {
	t := &routeTable{ID: newID("rtb"), VPCID: vpcID, Owner: r.Account}
	local := func(to destination) {
		t.Routes = append(t.Routes, route{destination: to, Gateway: localTarget, State: "active", Origin: "CreateRouteTable"})
	}
	if v != nil {
		local(destination{IPv4: v.CIDR})
		for _, block := range v.IPv6Blocks {
			local(destination{IPv6: block.CIDR})
		}
	}
	return t
}

func (s *Service) createRouteTable(r request) (answer, error) {
	v, vpcErr := s.vpcs.refer(r.Scope(), r.get("VpcId"))
	tags, tagErr := s.tables.newTags(r)
	if err := cmp.Or(r.need("VpcId"), vpcErr, tagErr); err != nil {
		return nil, err
	}
	token := r.get("ClientToken")
	t := cmp.Or(s.tablesByToken.Rows(r.Scope(), token)...)
	if t == nil {
		t = newRouteTable(r, r.get("VpcId"), v)
		t.Tags, t.Token, t.Request = tags, token, r.Params.Encode()
		s.tables.store(r.Scope(), t)
	}
	if t.Request != r.Params.Encode() {
		return nil, refused("IdempotentParameterMismatch", "The client token was used with other parameters.")
	}
	return answer{"routeTable": t, "clientToken": token}, nil
}

func destinationIn(r request) (d destination, err error) {
	given := 0
	for name, field := range map[string]*string{"DestinationCidrBlock": &d.IPv4, "DestinationIpv6CidrBlock": &d.IPv6} {
		if r.has(name) {
			prefix, parseErr := parseRange(name, r.get(name), field == &d.IPv6)
			*field, err, given = prefix.String(), cmp.Or(err, parseErr), given+1
		}
	}
	if d.PrefixList = r.get("DestinationPrefixListId"); d.PrefixList != "" {
		given++
	}
	if given != 1 {
		return d, refused("InvalidParameterCombination", "The request must contain exactly one destination.")
	}
	return d, err
}

// routeIn reads a route's target. Only internet gateways are simulated, so any other is taken on trust.
func (s *Service) routeIn(r request, t *routeTable, to destination) (route, error) {
	made := route{destination: to, State: "active", Origin: "CreateRoute"}
	given := 0
	for name, field := range map[string]*string{
		"GatewayId": &made.Gateway, "VpcEndpointId": &made.Gateway, "NatGatewayId": &made.NATGateway, "EgressOnlyInternetGatewayId": &made.EgressGateway,
		"InstanceId": &made.Instance, "NetworkInterfaceId": &made.Interface, "LocalGatewayId": &made.LocalGateway,
		"TransitGatewayId": &made.TransitGateway, "VpcPeeringConnectionId": &made.Peering,
	} {
		if r.has(name) {
			*field, given = r.get(name), given+1
		}
	}
	if given != 1 {
		return made, refused("InvalidParameterCombination", "The request must contain exactly one target.")
	}
	if made.Instance != "" {
		made.Interface = "eni-" + strings.TrimPrefix(made.Instance, "i-")
	}
	if !r.has("GatewayId") || strings.HasPrefix(made.Gateway, "vgw-") {
		return made, nil
	}
	switch g, err := s.gateways.refer(r.Scope(), made.Gateway); {
	case err != nil:
		return made, refused("InvalidGatewayID.NotFound", "The gateway ID '%s' does not exist", made.Gateway)
	case g != nil && g.vpcID() != t.VPCID:
		return made, invalidValue("route table %s and network gateway %s belong to different networks", t.ID, g.ID)
	}
	return made, nil
}

// changeRoute serves CreateRoute, ReplaceRoute and DeleteRoute.
func (s *Service) changeRoute(r request) (answer, error) {
	t, findErr := s.tables.find(r.Scope(), r.get("RouteTableId"))
	to, err := destinationIn(r)
	if err := cmp.Or(findErr, err); err != nil {
		return nil, err
	}
	i := slices.IndexFunc(t.Routes, func(old route) bool { return old.destination == to })
	made, err := s.routeIn(r, t, to)
	switch {
	case r.Operation == "DeleteRoute" && i < 0:
		return nil, refused("InvalidRoute.NotFound", "no route with destination %s in route table %s", to, t.ID)
	case i >= 0 && t.Routes[i].Gateway == localTarget:
		return nil, invalidValue("cannot change the local route %s in route table %s", to, t.ID)
	case r.Operation == "DeleteRoute":
		t.Routes = slices.Delete(t.Routes, i, i+1)
	case err != nil:
		return nil, err
	case r.Operation == "ReplaceRoute" && i < 0:
		return nil, invalidValue("There is no route defined for '%s' in the route table. Use CreateRoute instead.", to)
	case i < 0:
		t.Routes = append(t.Routes, made)
	case r.Operation == "CreateRoute" && t.Routes[i] != made:
		return nil, refused("RouteAlreadyExists", "The route identified by %s already exists.", to)
	default:
		t.Routes[i] = made
	}
	s.tables.store(r.Scope(), t)
	return done(nil)
}

// associationOf returns the association that has an id, or that of the subnet which has it.
func (s *Service) associationOf(scope, filter, id string) (association, bool) {
	for _, t := range s.tables.with(scope, filter, id) {
		if i := slices.IndexFunc(t.Associations, func(a association) bool { return a.ID == id || a.SubnetID == id }); i >= 0 {
			return t.Associations[i], true
		}
	}
	return association{}, false
}

func (s *Service) dropAssociation(scope, filter, id string) {
	if a, exists := s.associationOf(scope, filter, id); exists {
		t := s.tables.Get(scope, a.TableID)
		t.Associations = slices.DeleteFunc(t.Associations, func(other association) bool { return other == a })
		s.tables.store(scope, t)
	}
}

func (s *Service) associate(r request) (answer, error) {
	subnetID := r.get("SubnetId")
	t, findErr := s.tables.find(r.Scope(), r.get("RouteTableId"))
	n, subnetErr := s.subnets.refer(r.Scope(), subnetID)
	a, exists := s.associationOf(r.Scope(), bySubnet, subnetID)
	switch err := cmp.Or(r.need("SubnetId"), findErr, subnetErr); {
	case err != nil:
		return nil, err
	case n != nil && n.VPCID != t.VPCID:
		return nil, invalidValue("Route table %s and subnet %s belong to different networks", t.ID, subnetID)
	case exists && a.TableID != t.ID:
		return nil, refused("Resource.AlreadyAssociated", "the specified association for route table %s conflicts with an existing association", t.ID)
	case !exists:
		a = association{ID: newID("rtbassoc"), TableID: t.ID, SubnetID: subnetID, State: "associated"}
		t.Associations = append(t.Associations, a)
		s.tables.store(r.Scope(), t)
	}
	type state struct {
		State string `xml:"state"`
	}
	return answer{"associationId": a.ID, "associationState": state{a.State}}, nil
}

func (s *Service) disassociate(r request) (answer, error) {
	switch a, exists := s.associationOf(r.Scope(), byAssociation, r.get("AssociationId")); {
	case !exists:
		return nil, refused("InvalidAssociationID.NotFound", "The association ID '%s' does not exist", r.get("AssociationId"))
	case a.Main:
		return nil, invalidValue("cannot disassociate the main route table association %s", a.ID)
	}
	s.dropAssociation(r.Scope(), byAssociation, r.get("AssociationId"))
	return done(nil)
}

func (s *Service) deleteRouteTable(r request) (answer, error) {
	t, err := s.tables.find(r.Scope(), r.get("RouteTableId"))
	if err != nil {
		return nil, err
	}
	if len(t.Associations) > 0 {
		return nil, held("routeTable", t.ID)
	}
	s.tables.Delete(r.Scope(), t.ID)
	return done(nil)
}
