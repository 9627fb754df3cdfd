package ec2

import (
	"context"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// entry is a rule with all that goes with it, in a spec or in EC2.
type entry struct {
	rule
	description string
	// account, vpcID and peering locate a peer group that lies elsewhere.
	account, vpcID, peering string
	// id and managedBy are known of a rule that exists.
	id, managedBy string
}

// entriesIn returns one entry for each peer of each permission.
func entriesIn(d direction, permissions []v1beta1.IPPermission) (entries []entry) {
	for _, p := range permissions {
		with := func(sort peerSort, id string, description *string) entry {
			return entry{rule: rule{d, trafficOf(p.IPProtocol, p.FromPort, p.ToPort), peer{sort, canonicalRange(id)}}, description: value(description)}
		}
		for _, r := range p.IPRanges {
			entries = append(entries, with(byIPv4, r.CIDRIP, r.Description))
		}
		for _, r := range p.IPv6Ranges {
			entries = append(entries, with(byIPv6, r.CIDRIPv6, r.Description))
		}
		for _, l := range p.PrefixListIDs {
			entries = append(entries, with(byPrefixList, l.PrefixListID, l.Description))
		}
		for _, g := range p.UserIDGroupPairs {
			e := with(byGroup, value(g.GroupID), g.Description)
			e.account, e.vpcID, e.peering = value(g.UserID), value(g.VPCID), value(g.VPCPeeringConnectionID)
			entries = append(entries, e)
		}
	}
	return entries
}

// permission is the entry in the one form in which specs and reads are compared.
func (e entry) permission() v1beta1.IPPermission {
	p, description := v1beta1.IPPermission{IPProtocol: e.traffic.protocol}, nonEmpty(e.description)
	p.FromPort, p.ToPort = e.traffic.ports()
	switch e.peer.sort {
	case byIPv4:
		p.IPRanges = []v1beta1.IPRange{{CIDRIP: e.peer.id, Description: description}}
	case byIPv6:
		p.IPv6Ranges = []v1beta1.IPv6Range{{CIDRIPv6: e.peer.id, Description: description}}
	case byPrefixList:
		p.PrefixListIDs = []v1beta1.PrefixListID{{PrefixListID: e.peer.id, Description: description}}
	case byGroup:
		p.UserIDGroupPairs = []v1beta1.UserIDGroupPair{{
			GroupID: nonEmpty(e.peer.id), Description: description, UserID: nonEmpty(e.account), VPCID: nonEmpty(e.vpcID), VPCPeeringConnectionID: nonEmpty(e.peering),
		}}
	}
	return p
}

// stateOf translates a row for the status, from which entryOf reads it back.
func stateOf(row types.SecurityGroupRule) (direction, v1beta1.RuleState) {
	s := v1beta1.RuleState{
		ID: value(row.SecurityGroupRuleId), IPProtocol: value(row.IpProtocol), FromPort: row.FromPort, ToPort: row.ToPort,
		CIDRIPv4: value(row.CidrIpv4), CIDRIPv6: value(row.CidrIpv6), PrefixListID: value(row.PrefixListId), Description: value(row.Description),
		ManagedBy: kind.MarkFromTags(tagType.Map(row.Tags)).Object,
	}
	if g := row.ReferencedGroupInfo; g != nil {
		s.ReferencedGroupInfo = &v1beta1.ReferencedGroup{
			GroupID: value(g.GroupId), UserID: value(g.UserId), VPCID: value(g.VpcId),
			VPCPeeringConnectionID: value(g.VpcPeeringConnectionId), PeeringStatus: value(g.PeeringStatus),
		}
	}
	if value(row.IsEgress) {
		return egress, s
	}
	return ingress, s
}

func entryOf(d direction, s v1beta1.RuleState) entry {
	g := value(s.ReferencedGroupInfo)
	e := entry{
		rule: rule{direction: d, traffic: trafficOf(s.IPProtocol, s.FromPort, s.ToPort)}, description: s.Description,
		account: g.UserID, vpcID: g.VPCID, peering: g.VPCPeeringConnectionID, id: s.ID, managedBy: s.ManagedBy,
	}
	if peers := peersOf(s.CIDRIPv4, s.CIDRIPv6, s.PrefixListID, g.GroupID); peers != nil {
		e.peer = peers[0]
	}
	return e
}

// entryFor returns the entry that has a rule.
func entryFor(entries []entry, r rule) (entry, bool) {
	if i := slices.IndexFunc(entries, func(e entry) bool { return e.rule == r }); i >= 0 {
		return entries[i], true
	}
	return entry{}, false
}

// authorize adds rules of one direction in one call, and returns them as EC2 made them.
func (a *api) authorize(ctx context.Context, groupID string, entries []entry, tags []types.TagSpecification) ([]types.SecurityGroupRule, error) {
	permissions := make([]types.IpPermission, len(entries))
	for i, e := range entries {
		p, description := &permissions[i], nonEmpty(e.description)
		p.IpProtocol, p.FromPort, p.ToPort = &e.traffic.protocol, &e.traffic.from, &e.traffic.to
		switch e.peer.sort {
		case byIPv4:
			p.IpRanges = []types.IpRange{{CidrIp: &e.peer.id, Description: description}}
		case byIPv6:
			p.Ipv6Ranges = []types.Ipv6Range{{CidrIpv6: &e.peer.id, Description: description}}
		case byPrefixList:
			p.PrefixListIds = []types.PrefixListId{{PrefixListId: &e.peer.id, Description: description}}
		case byGroup:
			p.UserIdGroupPairs = []types.UserIdGroupPair{{
				GroupId: &e.peer.id, Description: description, UserId: nonEmpty(e.account), VpcId: nonEmpty(e.vpcID), VpcPeeringConnectionId: nonEmpty(e.peering),
			}}
		}
	}
	if entries[0].direction == egress {
		out, err := a.authorizeEgress(ctx, &sdk.AuthorizeSecurityGroupEgressInput{GroupId: &groupID, IpPermissions: permissions, TagSpecifications: tags})
		return value(out).SecurityGroupRules, err
	}
	out, err := a.authorizeIngress(ctx, &sdk.AuthorizeSecurityGroupIngressInput{GroupId: &groupID, IpPermissions: permissions, TagSpecifications: tags})
	return value(out).SecurityGroupRules, err
}

// rewrite replaces, in place, the rules that have the entries' ids.
func (a *api) rewrite(ctx context.Context, groupID string, entries ...entry) error {
	in := &sdk.ModifySecurityGroupRulesInput{GroupId: &groupID}
	for _, e := range entries {
		in.SecurityGroupRules = append(in.SecurityGroupRules, types.SecurityGroupRuleUpdate{SecurityGroupRuleId: &e.id, SecurityGroupRule: &types.SecurityGroupRuleRequest{
			IpProtocol: &e.traffic.protocol, FromPort: &e.traffic.from, ToPort: &e.traffic.to, Description: &e.description,
			CidrIpv4: e.peer.as(byIPv4), CidrIpv6: e.peer.as(byIPv6), PrefixListId: e.peer.as(byPrefixList), ReferencedGroupId: e.peer.as(byGroup),
		}})
	}
	return a.modifyRules.send(ctx, in)
}

// revoke removes rules of one direction. It goes by their ids, because EC2 may
// answer with success to a description of a rule that matches none.
func (a *api) revoke(ctx context.Context, groupID string, entries ...entry) error {
	ids := make([]string, len(entries))
	for i, e := range entries {
		ids[i] = e.id
	}
	if entries[0].direction == egress {
		return a.revokeEgress.send(ctx, &sdk.RevokeSecurityGroupEgressInput{GroupId: &groupID, SecurityGroupRuleIds: ids})
	}
	return a.revokeIngress.send(ctx, &sdk.RevokeSecurityGroupIngressInput{GroupId: &groupID, SecurityGroupRuleIds: ids})
}
