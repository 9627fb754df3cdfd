package ec2

import (
	"context"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type groupClient struct {
	resources[types.SecurityGroup, groupSpec, groupStatus]
}

// NewGroupClient reaches the security groups of a session's account and region.
func NewGroupClient(s *aws.Session) kind.Client[groupSpec, groupStatus] {
	var c groupClient
	c.api, c.class, c.translate = aws.Client(s, newAPI), groupClass, translateGroup
	c.describe, c.complete = c.groups, c.readRules
	c.listed = func(row types.SecurityGroup) bool {
		return value(row.GroupName) != defaultGroup && value(row.OwnerId) == s.Account
	}
	return c
}

// translateGroup leaves out the rules, which a group's row shows without their ids and marks.
func translateGroup(row types.SecurityGroup) group {
	g := group{ID: value(row.GroupId), Phase: kind.Available, Have: groupSpec{GroupName: value(row.GroupName), Description: value(row.Description), VPCID: row.VpcId}}
	g.Have.Tags, g.Mark = tagType.Split(row.Tags)
	g.Status = groupStatus{SecurityGroupID: g.ID, OwnerID: value(row.OwnerId), VPCID: value(row.VpcId)}
	return g
}

// withRules adds a group's rules to it. Have lacks those of SecurityGroupRule objects.
func withRules(g group, rows []types.SecurityGroupRule) group {
	for _, row := range sortedBy(rows, func(r types.SecurityGroupRule) string { return value(r.SecurityGroupRuleId) }) {
		d, state := stateOf(row)
		if d == egress {
			g.Status.EgressRules = append(g.Status.EgressRules, state)
		} else {
			g.Status.IngressRules = append(g.Status.IngressRules, state)
		}
	}
	// An import has to say that no outbound rule is left, since a new group would have one.
	g.Have.Egress = []v1beta1.IPPermission{}
	for _, d := range directions {
		list := permissionsOf(&g.Have, d)
		for _, e := range sortedBy(existing(g.Status, d), func(e entry) string { return e.String() }) {
			if e.account == g.Status.OwnerID {
				e.account = ""
			}
			if e.vpcID == g.Status.VPCID {
				e.vpcID = ""
			}
			if e.managedBy == "" {
				*list = append(*list, e.permission())
			}
		}
	}
	return g
}

// agree reports whether two reads show as many rules for address ranges. Each lags by
// itself, and an empty list of rules would otherwise pass for a closed group.
func agree(row types.SecurityGroup, rules []types.SecurityGroupRule) bool {
	ranges := 0
	for _, p := range slices.Concat(row.IpPermissions, row.IpPermissionsEgress) {
		ranges += len(p.IpRanges) + len(p.Ipv6Ranges)
	}
	for _, r := range rules {
		if entryOf(stateOf(r)).peer.isRange() {
			ranges--
		}
	}
	return ranges == 0
}

// rulesDiffer reports whether a direction that want declares is otherwise in have.
func rulesDiffer(want, have groupSpec) bool {
	described := func(entries []entry) map[rule]string {
		all := map[rule]string{}
		for _, e := range entries {
			all[e.rule] = e.description
		}
		return all
	}
	return slices.ContainsFunc(directions, func(d direction) bool {
		return declares(want, d) && !maps.Equal(described(entriesOf(want, d)), described(entriesOf(have, d)))
	})
}

// readRules also finds out, if the rules have to change, whether anything uses the group.
// If nothing does, the change interrupts nothing, and the group's first user waits for it.
func (a *api) readRules(ctx context.Context, row types.SecurityGroup, have *group, want groupSpec) error {
	rules, err := a.rules.where(ctx, filter("group-id", have.ID))
	if err != nil {
		return err
	}
	if !agree(row, rules) {
		return kind.NotYet.For(aws.Lag).Errorf("EC2's reads of the group and of its rules do not agree yet")
	}
	if *have = withRules(*have, rules); !rulesDiffer(want, have.Have) {
		return nil
	}
	users, err := a.interfacesWith(ctx, filter("group-id", have.ID), nil)
	if have.Status.Unused = err == nil && users.names == nil; have.Status.Unused {
		have.Phase, have.Message = kind.Settling, "the group does not have its rules yet"
	}
	return err
}

// List takes two lists, however many groups there are.
func (c groupClient) List(ctx context.Context) iter.Seq2[group, error] {
	return func(yield func(group, error) bool) {
		rows, err := c.groups.where(ctx)
		var rules []types.SecurityGroupRule
		if len(rows) > 0 {
			rules, err = c.rules.where(ctx)
		}
		if err != nil {
			yield(group{}, aws.Wrap(err, "list security groups"))
			return
		}
		byGroup := map[string][]types.SecurityGroupRule{}
		for _, r := range rules {
			byGroup[value(r.GroupId)] = append(byGroup[value(r.GroupId)], r)
		}
		for _, row := range rows {
			g := translateGroup(row)
			if !g.Mark.Marked() && !c.listed(row) {
				continue
			}
			g = withRules(g, byGroup[g.ID])
			sound, listed := agree(row, byGroup[g.ID]), g.Have
			g.Covers = func(want groupSpec) bool { return sound && !rulesDiffer(want, listed) }
			if !yield(g, nil) {
				return
			}
		}
	}
}

// Find takes for a clash the same name in the same VPC.
func (c groupClient) Find(ctx context.Context, r kind.Request[groupSpec]) (group, error) {
	return c.find(ctx, r, func(other group) bool {
		inVPC := other.Status.VPCID == value(r.Want.VPCID) || (r.Want.VPCID == nil && other.Mark.Object == r.Mark.Object)
		return inVPC && strings.EqualFold(other.Have.GroupName, r.Want.GroupName)
	}, vpcClass.within("vpc-id", r.Want.VPCID)...)
}

func (c groupClient) Seek(ctx context.Context, want groupSpec) ([]group, error) {
	filters := narrowedTo(want.VPCID)
	if name := want.Lookup.Name; name != "" {
		filters = append(filters, filter("group-name", name))
	}
	return c.seek(ctx, want, want.Lookup.Tags, func(row types.SecurityGroup) []types.Tag { return row.Tags }, filters...)
}
