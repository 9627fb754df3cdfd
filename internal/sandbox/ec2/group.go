package ec2

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	defaultGroup = "default"
	// defaultVPC holds the groups that name no VPC. The sandbox has no row for it.
	defaultVPC = "vpc-00000000000000001"
)

var plainText = regexp.MustCompile(`^[a-zA-Z0-9 ._\-:/()#,@\[\]+=&;{}!$*]{0,255}$`)

type group struct {
	ID          string `xml:"groupId"`
	ARN         string `xml:"securityGroupArn"`
	Name        string `xml:"groupName"`
	Description string `xml:"groupDescription"`
	Owner       string `xml:"ownerId"`
	VPCID       string `xml:"vpcId"`
	Tags        []tag  `xml:"tagSet>item"`
	// The rules are rows of their own, and only Describe fills these in.
	Ingress []permission `xml:"ipPermissions>item" json:"-"`
	Egress  []permission `xml:"ipPermissionsEgress>item" json:"-"`
}

// permission gathers the rules of one protocol and range of ports.
type permission struct {
	Protocol    string  `xml:"ipProtocol"`
	From        *int    `xml:"fromPort"`
	To          *int    `xml:"toPort"`
	IPv4        []grant `xml:"ipRanges>item"`
	IPv6        []grant `xml:"ipv6Ranges>item"`
	PrefixLists []grant `xml:"prefixListIds>item"`
	Groups      []grant `xml:"groups>item"`
}

type grant struct {
	IPv4        string `xml:"cidrIp,omitempty"`
	IPv6        string `xml:"cidrIpv6,omitempty"`
	PrefixList  string `xml:"prefixListId,omitempty"`
	Group       string `xml:"groupId,omitempty"`
	Account     string `xml:"userId,omitempty"`
	Description string `xml:"description,omitempty"`
}

func (s *Service) handleGroups() {
	peers := func(permissions []permission) (ids []string) {
		for _, p := range permissions {
			ids = append(ids, each(p.Groups, func(g grant) string { return g.Group })...)
		}
		return ids
	}
	s.groups = serve(s, "DescribeSecurityGroups", collection[group]{
		resourceType: "security-group", prefix: "sg", idParam: "GroupId", setName: "securityGroupInfo", code: "InvalidGroup", maxPage: 1000,
		identify: func(g *group) (string, *[]tag) { return g.ID, &g.Tags },
		show: func(scope string, g group) group {
			rules := anyOrder(s, s.rulesOf(scope, g.ID))
			g.Ingress, g.Egress = gather(rules, false), gather(rules, true)
			return g
		},
		fields: func(g *group) fields {
			return fields{
				"group-id": {g.ID}, "group-name": {g.Name}, "description": {g.Description}, "vpc-id": {g.VPCID}, "owner-id": {g.Owner},
				"ip-permission.group-id": peers(g.Ingress), "egress.ip-permission.group-id": peers(g.Egress),
			}
		},
	})
	s.operations["CreateSecurityGroup"] = s.createGroup
	s.operations["DeleteSecurityGroup"] = s.deleteGroup
}

func gather(rules []*rule, egress bool) (permissions []permission) {
	places := map[traffic]int{}
	for _, r := range rules {
		if r.Egress != egress {
			continue
		}
		if _, seen := places[r.traffic()]; !seen {
			p := permission{Protocol: r.Protocol}
			if hasPorts(r.Protocol) {
				p.From, p.To = &r.From, &r.To
			}
			places[r.traffic()], permissions = len(permissions), append(permissions, p)
		}
		p, g := &permissions[places[r.traffic()]], grant{IPv4: r.IPv4, IPv6: r.IPv6, PrefixList: r.PrefixList, Description: r.Description}
		switch {
		case r.IPv4 != "":
			p.IPv4 = append(p.IPv4, g)
		case r.IPv6 != "":
			p.IPv6 = append(p.IPv6, g)
		case r.PrefixList != "":
			p.PrefixLists = append(p.PrefixLists, g)
		default:
			g.Group, g.Account = r.Peer.ID, r.Peer.Account
			p.Groups = append(p.Groups, g)
		}
	}
	return permissions
}

func (s *Service) createGroup(r request) (answer, error) {
	g := &group{Name: r.get("GroupName"), Description: r.get("GroupDescription"), VPCID: cmp.Or(r.get("VpcId"), defaultVPC)}
	var v *vpc
	var vpcErr, tagErr error
	if r.has("VpcId") {
		v, vpcErr = s.vpcs.refer(r.Scope(), g.VPCID)
	}
	g.Tags, tagErr = s.groups.newTags(r)
	sameName := func(other *group) bool { return strings.EqualFold(other.Name, g.Name) }
	switch err := cmp.Or(r.need("GroupName", "GroupDescription"), vpcErr, tagErr); {
	case err != nil:
		return nil, err
	case !plainText.MatchString(g.Name) || !plainText.MatchString(g.Description) || strings.HasPrefix(g.Name, "sg-"):
		return nil, invalidValue("Invalid security group name or description.")
	case strings.EqualFold(g.Name, defaultGroup):
		return nil, invalidValue("Cannot use reserved security group name: %s", g.Name)
	case slices.ContainsFunc(s.groups.with(r.Scope(), "vpc-id", g.VPCID), sameName):
		return nil, refused("InvalidGroup.Duplicate", "The security group '%s' already exists for VPC '%s'", g.Name, g.VPCID)
	}
	s.addGroup(r, g, v)
	return answer{"return": true, "groupId": g.ID, "securityGroupArn": g.ARN, "tagSet": set[tag]{g.Tags}}, nil
}

// addGroup stores a new group, which allows all outbound traffic. v may be nil.
func (s *Service) addGroup(r request, g *group, v *vpc) *group {
	g.ID, g.Owner = newID("sg"), r.Account
	g.ARN = r.RegionalARN("ec2", "security-group/"+g.ID)
	s.groups.store(r.Scope(), g)
	s.addRule(r, rule{GroupID: g.ID, Egress: true, Protocol: allProtocols, From: -1, To: -1, IPv4: "0.0.0.0/0"})
	if v != nil && v.IPv6Blocks != nil {
		s.addRule(r, rule{GroupID: g.ID, Egress: true, Protocol: allProtocols, From: -1, To: -1, IPv6: "::/0"})
	}
	return g
}

func (s *Service) deleteGroup(r request) (answer, error) {
	g, err := s.groups.find(r.Scope(), r.get("GroupId"))
	if err != nil {
		return nil, err
	}
	names := func(other *rule) bool { return other.GroupID != g.ID && other.peerID() == g.ID }
	uses := func(n *networkInterface) bool { return slices.Contains(n.groupIDs(), g.ID) }
	switch {
	case g.Name == defaultGroup:
		return nil, refused("CannotDelete", "the specified group: %q name: \"default\" cannot be deleted by a user", g.ID)
	case slices.ContainsFunc(s.rules.All(r.Scope()), names), slices.ContainsFunc(s.interfacesNear(r.Scope(), g.ID), uses):
		return nil, refused("DependencyViolation", "resource %s has a dependent object", g.ID)
	}
	s.removeGroup(r.Scope(), g.ID)
	return answer{"return": true, "groupId": g.ID}, nil
}

func (s *Service) removeGroup(scope, id string) {
	for _, r := range s.rulesOf(scope, id) {
		s.rules.Delete(scope, r.ID)
	}
	s.groups.Delete(scope, id)
}
