package ec2

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type (
	ruleSpec   = v1alpha1.SecurityGroupRuleParameters
	ruleStatus = v1alpha1.SecurityGroupRuleObservation
	groupRule  = kind.Remote[ruleSpec, ruleStatus]
)

const (
	codeNoPermission = "InvalidPermission.NotFound"
	peerFields       = "cidrBlock, ipv6cidrBlock, prefixListId and sourceSecurityGroupId"
)

// GroupRule defines the SecurityGroupRule kind.
func GroupRule() kind.Definition[ruleSpec, ruleStatus] {
	return kind.Definition[ruleSpec, ruleStatus]{
		// Only the mark keeps its group from revoking it.
		MarkOnAdoption: true,
		Validate:       validateRule,
		Alias: func(id string, want ruleSpec) string {
			if r := ruleOf(want); id == "" && want.SecurityGroupID != nil && r.peer.id != "" {
				return r.String() + " in " + *want.SecurityGroupID
			}
			return ""
		},
		Warnings: func(want ruleSpec) []string { return portWarnings(want.Protocol, want.FromPort, want.ToPort) },
		Imply: func(want ruleSpec) ruleSpec {
			t := ruleOf(want).traffic
			want.Protocol, want.CIDRBlock, want.IPv6CIDRBlock = t.protocol, canonicalOrNil(want.CIDRBlock), canonicalOrNil(want.IPv6CIDRBlock)
			want.FromPort, want.ToPort = t.ports()
			return want
		},
		CheckCreate: func(want ruleSpec) error {
			return cmp.Or(needed("securityGroupId", want.SecurityGroupID), checkHasPeer(want))
		},
		CheckUpdate: func(want ruleSpec, have groupRule, _ kind.Delta[ruleSpec]) error {
			if from, to := ruleOf(have.Have).peer.sort, ruleOf(want).peer.sort; to != "" && to != from {
				return fmt.Errorf("the peer cannot change from %s to %s: restore the old value or create a new object", from, to)
			}
			return nil
		},
		Steps: stepsOf(ruleCalls),
		DeleteOutages: func(_ ruleSpec, have groupRule) []kind.Outage {
			return ruleChanges{revoke: []entry{{rule: ruleOf(have.Have)}}}.outages()
		},
		Ties: func(want ruleSpec, have *groupRule, _ kind.Delta[ruleSpec]) []kind.Tie {
			if have == nil {
				return groupClass.addsTo("securityGroupId", want.SecurityGroupID)
			}
			if ruleOf(have.Have).includes(rewritten(want, *have).rule) {
				return nil
			}
			return groupClass.addsTo("securityGroupId", have.Have.SecurityGroupID)
		},
		Permissions: rulePermissions(),
	}
}

func peersIn(p ruleSpec) []peer {
	return peersOf(value(p.CIDRBlock), value(p.IPv6CIDRBlock), value(p.PrefixListID), value(p.SourceSecurityGroupID))
}

func ruleOf(p ruleSpec) rule {
	r := rule{direction: direction(p.Type), traffic: trafficOf(p.Protocol, p.FromPort, p.ToPort)}
	if peers := peersIn(p); peers != nil {
		r.peer = peers[0]
	}
	return r
}

func validateRule(id string, want ruleSpec) error {
	peers := peersIn(want)
	refers := want.SourceSecurityGroupID == nil && (want.SourceSecurityGroupIDRef != nil || want.SourceSecurityGroupIDSelector != nil)
	if len(peers) > 1 || (len(peers) == 1 && refers) {
		return errors.New("a rule has one peer: keep one of " + peerFields)
	}
	return cmp.Or(ruleClass.checkID(id), groupClass.checkField("securityGroupId", want.SecurityGroupID), ruleOf(want).traffic.check(),
		ipv4.check("cidrBlock", value(want.CIDRBlock)), ipv6.check("ipv6cidrBlock", value(want.IPv6CIDRBlock)), aws.CheckExpanded("prefixListId", value(want.PrefixListID)),
		groupClass.checkField("sourceSecurityGroupId", want.SourceSecurityGroupID), checkText("description", value(want.Description)))
}

func checkHasPeer(want ruleSpec) error {
	if peersIn(want) == nil {
		// A reference may yet supply it.
		return kind.Blocked.Errorf("a rule needs a peer: give one of %s", peerFields)
	}
	return nil
}

type ruleClient struct {
	resources[types.SecurityGroupRule, ruleSpec, ruleStatus]
}

// NewGroupRuleClient reaches the security group rules of a session's account and region.
func NewGroupRuleClient(s *aws.Session) kind.Client[ruleSpec, ruleStatus] {
	var c ruleClient
	c.api, c.class, c.translate = aws.Client(s, newAPI), ruleClass, translateRule
	c.describe = c.rules
	c.listed = func(types.SecurityGroupRule) bool { return false } // An unmarked rule is part of its group's manifest.
	return c
}

func translateRule(row types.SecurityGroupRule) groupRule {
	e := entryOf(stateOf(row))
	r := groupRule{ID: e.id, Phase: kind.Available, Status: ruleStatus{SecurityGroupRuleID: e.id}, Have: ruleSpec{
		SecurityGroupID: row.GroupId, Type: string(e.direction), Protocol: e.traffic.protocol, Description: &e.description,
		CIDRBlock: e.peer.as(byIPv4), IPv6CIDRBlock: e.peer.as(byIPv6), PrefixListID: e.peer.as(byPrefixList), SourceSecurityGroupID: e.peer.as(byGroup),
	}}
	r.Have.FromPort, r.Have.ToPort = e.traffic.ports()
	_, r.Mark = tagType.Split(row.Tags)
	return r
}

// Find takes for a clash a rule of the same meaning in the same group.
func (c ruleClient) Find(ctx context.Context, r kind.Request[ruleSpec]) (groupRule, error) {
	return c.find(ctx, r, func(other groupRule) bool {
		return value(other.Have.SecurityGroupID) == value(r.Want.SecurityGroupID) && ruleOf(other.Have) == ruleOf(r.Want)
	}, groupClass.within("group-id", r.Want.SecurityGroupID)...)
}

func (c ruleClient) Create(ctx context.Context, r kind.Request[ruleSpec]) (kind.Result, error) {
	e := entry{rule: ruleOf(r.Want), description: value(r.Want.Description)}
	made, err := c.authorize(ctx, value(r.Want.SecurityGroupID), []entry{e}, ruleClass.marked(nil, r.Mark))
	if len(made) == 0 {
		return ruleClass.created(nil, err)
	}
	return ruleClass.created(made[0].SecurityGroupRuleId, err)
}

// rewritten is the rule after an update. EC2 replaces all of it, so what the spec leaves out is sent as it is.
func rewritten(want ruleSpec, have groupRule) entry {
	e := entry{rule: ruleOf(want), id: have.ID, description: value(cmp.Or(want.Description, have.Have.Description))}
	e.peer = cmp.Or(e.peer, ruleOf(have.Have).peer)
	return e
}

func ruleCalls(a *api, want ruleSpec, have groupRule, _ kind.Delta[ruleSpec]) []aws.Call {
	old, e := ruleOf(have.Have), rewritten(want, have)
	call := step("change the rule in place", func(ctx context.Context) error { return a.rewrite(ctx, value(have.Have.SecurityGroupID), e) })
	call.Outages = ruleChanges{add: []entry{e}, revoke: []entry{{rule: old}}}.outages()
	return []aws.Call{call}
}

func (c ruleClient) Update(ctx context.Context, r kind.Request[ruleSpec], have groupRule, delta kind.Delta[ruleSpec]) (kind.Result, error) {
	return kind.Result{}, aws.SendAll(ctx, ruleCalls(c.api, r.Want, have, delta))
}

func (c ruleClient) Delete(ctx context.Context, _ kind.Request[ruleSpec], have groupRule) (kind.Result, error) {
	err := c.revoke(ctx, value(have.Have.SecurityGroupID), entry{rule: ruleOf(have.Have), id: have.ID})
	if aws.HasCode(err, groupClass.NotFound[0], codeNoPermission) {
		err = nil
	}
	return ruleClass.Deleted(have.ID, err)
}
