package ec2

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	allProtocols = "-1"
	// maxRules is the default quota, for each direction and family of addresses.
	maxRules = 60
)

var protocolNames = map[string]string{"6": "tcp", "17": "udp", "1": "icmp", "58": "icmpv6", "all": allProtocols}

type rule struct {
	ID          string     `xml:"securityGroupRuleId"`
	ARN         string     `xml:"securityGroupRuleArn"`
	GroupID     string     `xml:"groupId"`
	Owner       string     `xml:"groupOwnerId"`
	Egress      bool       `xml:"isEgress"`
	Protocol    string     `xml:"ipProtocol"`
	From        int        `xml:"fromPort"`
	To          int        `xml:"toPort"`
	IPv4        string     `xml:"cidrIpv4,omitempty"`
	IPv6        string     `xml:"cidrIpv6,omitempty"`
	PrefixList  string     `xml:"prefixListId,omitempty"`
	Peer        *peerGroup `xml:"referencedGroupInfo"`
	Description string     `xml:"description,omitempty"`
	Tags        []tag      `xml:"tagSet>item"`
}

type peerGroup struct {
	ID      string `xml:"groupId"`
	Account string `xml:"userId"`
}

type traffic struct {
	protocol string
	from, to int
}

func (r *rule) traffic() traffic { return traffic{r.Protocol, r.From, r.To} }

func (r *rule) peerID() string { return cmp.Or(r.Peer, &peerGroup{}).ID }

// peers has one value, at the place of its sort.
func (r *rule) peers() [4]string { return [4]string{r.IPv4, r.IPv6, r.PrefixList, r.peerID()} }

func (r *rule) peerSort() int {
	peers := r.peers()
	return slices.IndexFunc(peers[:], func(id string) bool { return id != "" })
}

// same ignores the description, as EC2 does.
func (r *rule) same(o *rule) bool {
	return r.Egress == o.Egress && r.traffic() == o.traffic() && r.peers() == o.peers()
}

func hasPorts(protocol string) bool {
	return slices.Contains([]string{"tcp", "udp", "icmp", "icmpv6"}, protocol)
}

func (s *Service) handleRules() {
	s.rules = serve(s, "DescribeSecurityGroupRules", collection[rule]{
		resourceType: "security-group-rule", prefix: "sgr", idParam: "SecurityGroupRuleId", setName: "securityGroupRuleSet", code: "InvalidSecurityGroupRuleId", maxPage: 1000,
		identify: func(r *rule) (string, *[]tag) { return r.ID, &r.Tags },
		show:     func(_ string, r rule) rule { return r },
		fields:   func(r *rule) fields { return fields{"group-id": {r.GroupID}, "security-group-rule-id": {r.ID}} },
	})
	for _, direction := range []string{"Ingress", "Egress"} {
		s.operations["AuthorizeSecurityGroup"+direction] = s.authorize
		s.operations["RevokeSecurityGroup"+direction] = s.revoke
	}
	s.operations["ModifySecurityGroupRules"] = s.modifyRules
}

func (s *Service) rulesOf(scope, groupID string) []*rule {
	return s.rules.with(scope, "group-id", groupID)
}

func (s *Service) addRule(r request, made rule) *rule {
	made.ID, made.Owner = newID("sgr"), r.Account
	made.ARN = r.RegionalARN("ec2", "security-group-rule/"+made.ID)
	s.rules.store(r.Scope(), &made)
	return &made
}

// setTraffic reads a protocol and its ports, and respells them as EC2 does.
func (r *rule) setTraffic(p params) error {
	const maxByte, maxPort = 255, 65535
	given := strings.ToLower(p.get("IpProtocol"))
	r.Protocol, r.From, r.To = cmp.Or(protocolNames[given], given), -1, -1
	if !hasPorts(r.Protocol) {
		if n, err := strconv.Atoi(r.Protocol); err != nil || n < -1 || n > maxByte {
			return invalidValue("Invalid value '%s' for IP protocol. Unknown protocol.", given)
		}
		return nil
	}
	from, fromErr := strconv.Atoi(p.get("FromPort"))
	to, toErr := strconv.Atoi(p.get("ToPort"))
	switch isICMP := strings.HasPrefix(r.Protocol, "icmp"); {
	case r.Protocol == "icmpv6" && !p.has("FromPort") && !p.has("ToPort"):
		return nil
	case fromErr != nil || toErr != nil:
		return invalidValue("Invalid value for portRange. Must specify both from and to ports with TCP/UDP/ICMP.")
	case isICMP && (min(from, to) < -1 || max(from, to) > maxByte || (from == -1 && to != -1)), !isICMP && (from < 0 || from > to || to > maxPort):
		return invalidValue("Invalid value for portRange: %d to %d.", from, to)
	}
	r.From, r.To = from, to
	return nil
}

// withPeer returns base with the peer and the description of one member of a request.
func (s *Service) withPeer(r request, base rule, p params) (*rule, error) {
	var err error
	base.IPv4, base.IPv6, base.PrefixList, base.Peer, base.Description = "", "", "", nil, p.get("Description")
	v4, v6, groupID := p.get("CidrIp")+p.get("CidrIpv4"), p.get("CidrIpv6"), p.get("GroupId")+p.get("ReferencedGroupId")
	switch given := slices.DeleteFunc([]string{v4, v6, groupID, p.get("PrefixListId")}, func(id string) bool { return id == "" }); {
	case len(given) != 1:
		err = refused("InvalidParameterCombination", "A rule needs exactly one of: cidrIp, cidrIpv6, prefixListId, or a group's id")
	case !plainText.MatchString(base.Description):
		err = invalidValue("Invalid rule description.")
	case v4 != "":
		prefix, parseErr := parseRange("cidrIp", v4, false)
		base.IPv4, err = prefix.String(), parseErr
	case v6 != "":
		prefix, parseErr := parseRange("cidrIpv6", v6, true)
		base.IPv6, err = prefix.String(), parseErr
	case groupID != "":
		base.Peer = &peerGroup{ID: groupID, Account: cmp.Or(p.get("UserId"), r.Account)}
		err = s.checkPeer(r, &base)
	default:
		base.PrefixList = given[0]
	}
	return &base, err
}

// checkPeer takes another account's group on trust, since the sandbox has no peering.
func (s *Service) checkPeer(r request, made *rule) error {
	if made.Peer.Account != r.Account {
		return nil
	}
	peer, err := s.groups.refer(r.Scope(), made.Peer.ID)
	if own := s.groups.Get(r.Scope(), made.GroupID); peer != nil && own != nil && own.VPCID != peer.VPCID {
		return refused("InvalidGroup.NotFound", "You have specified two resources that belong to different networks.")
	}
	return err
}

// rulesIn returns a rule for each peer of each permission of a request.
func (s *Service) rulesIn(r request) (rules []*rule, err error) {
	if _, err := s.groups.refer(r.Scope(), r.get("GroupId")); err != nil {
		return nil, cmp.Or(r.need("GroupId"), err)
	}
	for _, p := range r.members("IpPermissions") {
		base := rule{GroupID: r.get("GroupId"), Egress: strings.HasSuffix(r.Operation, "Egress")}
		err = cmp.Or(err, base.setTraffic(p))
		for _, member := range slices.Concat(p.members("IpRanges"), p.members("Ipv6Ranges"), p.members("PrefixListIds"), p.members("Groups")) {
			made, peerErr := s.withPeer(r, base, member)
			rules, err = append(rules, made), cmp.Or(err, peerErr)
		}
	}
	return rules, err
}

// checkRules refuses the rules that a group would have after a call.
func checkRules(all []*rule) error {
	counts := map[[2]bool]int{}
	for i, r := range all {
		if slices.ContainsFunc(all[:i], r.same) {
			return refused("InvalidPermission.Duplicate", "the specified rule already exists")
		}
		share := [2]bool{r.Egress, r.IPv6 != ""}
		if counts[share]++; counts[share] > maxRules {
			return refused("RulesPerSecurityGroupLimitExceeded", "The maximum number of rules per security group has been reached.")
		}
	}
	return nil
}

func (s *Service) authorize(r request) (answer, error) {
	rules, err := s.rulesIn(r)
	tags, tagErr := s.rules.newTags(r)
	if err := cmp.Or(err, tagErr, r.need("IpPermissions.1.IpProtocol"), checkRules(append(s.rulesOf(r.Scope(), r.get("GroupId")), rules...))); err != nil {
		return nil, err
	}
	for i, made := range rules {
		made.Tags = tags
		rules[i] = s.addRule(r, *made)
	}
	return answer{"return": true, "securityGroupRuleSet": set[*rule]{rules}}, nil
}

func (s *Service) ruleOfGroup(r request, id string) (*rule, error) {
	old, err := s.rules.find(r.Scope(), id)
	if err == nil && old.GroupID != r.get("GroupId") {
		err = refused("InvalidSecurityGroupRuleId.NotFound", "The security group rule ID '%s' does not exist in '%s'", id, r.get("GroupId"))
	}
	return old, err
}

// revoke removes all the rules that a call names, or none.
func (s *Service) revoke(r request) (answer, error) {
	described, err := s.rulesIn(r)
	if err != nil {
		return nil, err
	}
	ids, existing := r.list("SecurityGroupRuleId"), s.rulesOf(r.Scope(), r.get("GroupId"))
	if (ids == nil) == (described == nil) {
		return nil, refused("MissingParameter", "Either 'ipPermissions' or 'securityGroupRuleIds' should be provided.")
	}
	for _, id := range ids {
		old, err := s.ruleOfGroup(r, id)
		if err != nil {
			return nil, err
		}
		if old.Egress != strings.HasSuffix(r.Operation, "Egress") {
			return nil, invalidValue("The rule '%s' has the other direction.", id)
		}
	}
	for _, wanted := range described {
		i := slices.IndexFunc(existing, wanted.same)
		if i < 0 {
			return nil, refused("InvalidPermission.NotFound", "The specified rule does not exist in this security group.")
		}
		ids = append(ids, existing[i].ID)
	}
	for _, id := range ids {
		s.rules.Delete(r.Scope(), id)
	}
	return done(nil)
}

// modifyRules replaces each rule whole: a description that is left out is removed.
func (s *Service) modifyRules(r request) (answer, error) {
	if _, err := s.groups.refer(r.Scope(), r.get("GroupId")); err != nil {
		return nil, err
	}
	after := s.rulesOf(r.Scope(), r.get("GroupId"))
	var changed []*rule
	for _, update := range r.members("SecurityGroupRule") {
		old, err := s.ruleOfGroup(r, update.get("SecurityGroupRuleId"))
		if err != nil {
			return nil, err
		}
		p := params{}
		for name, values := range update {
			p[strings.TrimPrefix(name, "SecurityGroupRule.")] = values
		}
		made, err := s.withPeer(r, *old, p)
		if err := cmp.Or(err, made.setTraffic(p)); err != nil {
			return nil, err
		}
		if made.peerSort() != old.peerSort() {
			return nil, invalidValue("Invalid rule type for security group rule '%s'.", old.ID)
		}
		after[slices.IndexFunc(after, func(other *rule) bool { return other.ID == old.ID })], changed = made, append(changed, made)
	}
	if err := checkRules(after); err != nil {
		return nil, err
	}
	for _, made := range changed {
		s.rules.store(r.Scope(), made)
	}
	return done(nil)
}
