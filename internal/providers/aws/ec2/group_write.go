package ec2

import (
	"context"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// namedByOthers starts the refusal of a deletion that only other groups' rules hold up.
const namedByOthers = "waiting for the rules that name it to go, in "

func (c groupClient) Create(ctx context.Context, r kind.Request[groupSpec]) (kind.Result, error) {
	out, err := c.createGroup(ctx, &sdk.CreateSecurityGroupInput{
		GroupName: &r.Want.GroupName, Description: &r.Want.Description, VpcId: r.Want.VPCID, TagSpecifications: groupClass.marked(r.Want.Tags, r.Mark),
	})
	return groupClass.created(value(out).GroupId, err)
}

// ruleChanges is what an update does in one direction. A rule whose description alone differs is rewritten in place.
type ruleChanges struct{ add, rewrite, revoke, stay []entry }

func changesIn(d direction, have group, delta kind.Delta[groupSpec]) (c ruleChanges) {
	held, set, removed := existing(have.Status, d), entriesOf(delta.Set, d), entriesOf(delta.Remove, d)
	for _, e := range set {
		if old, exists := entryFor(held, e.rule); exists {
			e.id = old.id
			c.rewrite = append(c.rewrite, e)
		} else {
			c.add = append(c.add, e)
		}
	}
	for _, old := range held {
		_, isSet := entryFor(set, old.rule)
		if _, isRemoved := entryFor(removed, old.rule); isRemoved && !isSet && old.managedBy == "" {
			c.revoke = append(c.revoke, old)
		} else {
			c.stay = append(c.stay, old)
		}
	}
	return c
}

// outages has one for each revoked rule whose traffic no other rule goes on allowing.
func (c ruleChanges) outages() (outages []kind.Outage) {
	after := slices.Concat(c.add, c.stay)
	for _, gone := range c.revoke {
		if !slices.ContainsFunc(after, func(e entry) bool { return e.includes(gone.rule) }) {
			outages = append(outages, kind.Outage{Key: string(gone.direction) + " " + gone.String(), Why: gone.String() + " is no longer allowed"})
		}
	}
	return outages
}

func summary(verb string, entries []entry) string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.String()
	}
	slices.Sort(names)
	return verb + " " + listOf(names)
}

// groupCalls adds every new rule before it revokes any, so that what stays allowed is never cut off.
func groupCalls(a *api, _ groupSpec, have group, delta kind.Delta[groupSpec]) []aws.Call {
	var first, last []aws.Call
	for _, d := range directions {
		c := changesIn(d, have, delta)
		if c.add != nil {
			first = append(first, step(summary("allow", c.add), func(ctx context.Context) error {
				_, err := a.authorize(ctx, have.ID, c.add, nil)
				return err
			}))
		}
		if c.revoke != nil {
			call := step(summary("revoke", c.revoke), func(ctx context.Context) error { return a.revoke(ctx, have.ID, c.revoke...) })
			if !have.Status.Unused {
				call.Outages = c.outages()
			}
			last = append(last, call)
		}
		if c.rewrite != nil {
			last = append(last, step(summary("change the description of", c.rewrite), func(ctx context.Context) error { return a.rewrite(ctx, have.ID, c.rewrite...) }))
		}
	}
	return slices.Concat(first, last, a.tagger(have.ID).Calls(delta.Set.Tags, delta.Remove.Tags))
}

func (c groupClient) Update(ctx context.Context, r kind.Request[groupSpec], have group, delta kind.Delta[groupSpec]) (kind.Result, error) {
	return kind.Result{}, aws.SendAll(ctx, groupCalls(c.api, r.Want, have, delta))
}

func (c groupClient) Delete(ctx context.Context, r kind.Request[groupSpec], have group) (kind.Result, error) {
	if have.Have.GroupName == defaultGroup {
		return kind.Result{Released: true}, nil
	}
	err := c.deleteGroup.send(ctx, &sdk.DeleteSecurityGroupInput{GroupId: &have.ID})
	if aws.HasCode(err, codeHeld, "InvalidGroup.InUse") {
		err = c.makeWay(ctx, r, have, err)
	}
	return groupClass.Deleted(have.ID, err)
}

// makeWay says what holds a group. Groups that name each other hold each other, so one
// that nothing uses gives up its own rules for other groups, which lets those go first.
func (c groupClient) makeWay(ctx context.Context, r kind.Request[groupSpec], have group, refusal error) error {
	users, err := c.interfacesWith(ctx, filter("group-id", have.ID), nil)
	if err != nil {
		return err
	}
	if users.names != nil {
		return users.explain(refusal)
	}
	others, err := c.groupsNaming(ctx, have.ID)
	if err != nil {
		return err
	}
	if others == nil {
		return refusal
	}
	// One list may miss a network interface, so this waits until two tries in a row have found none.
	if strings.Contains(r.LastFailure, namedByOthers) {
		for _, d := range directions {
			links := slices.DeleteFunc(existing(have.Status, d), func(e entry) bool { return e.peer.sort != byGroup || e.peer.id == have.ID })
			if len(links) == 0 {
				continue
			}
			// An earlier try may have revoked what this read still shows.
			if err := c.revoke(ctx, have.ID, links...); err != nil && !aws.HasCode(err, ruleClass.NotFound[0], codeNoPermission) {
				return aws.Wrap(err, "%s", summary("revoke", links))
			}
		}
	}
	return kind.Blocked.For(aws.Lag).Errorf("%s%s", namedByOthers, listOf(others))
}

// groupsNaming returns the other groups that have a rule for this one.
func (a *api) groupsNaming(ctx context.Context, id string) ([]string, error) {
	var others holders
	for _, name := range []string{"ip-permission.group-id", "egress.ip-permission.group-id"} {
		rows, err := a.groups.where(ctx, filter(name, id))
		if err != nil {
			return nil, aws.Wrap(err, "list the groups that name it")
		}
		for _, row := range rows {
			if value(row.GroupId) != id {
				others.add(groupClass, row.GroupId, value(row.GroupName))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(others.names))), nil
}
