package ec2

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type (
	groupSpec   = v1beta1.SecurityGroupParameters
	groupStatus = v1beta1.SecurityGroupObservation
	group       = kind.Remote[groupSpec, groupStatus]
)

// defaultGroup is the name of the group that comes and goes with each VPC.
const defaultGroup = "default"

// Group defines the SecurityGroup kind. It has no ties: a group takes nothing
// from its VPC, and a rule takes nothing from the group that it names.
func Group() kind.Definition[groupSpec, groupStatus] {
	return kind.Definition[groupSpec, groupStatus]{
		TakesTies: true,
		Lookup:    func(want groupSpec) *common.Lookup { return want.Lookup },
		Validate:  validateGroup,
		Alias: func(id string, want groupSpec) string {
			if id != "" || want.VPCID == nil {
				return ""
			}
			return strings.ToLower(want.GroupName) + " in " + *want.VPCID
		},
		Warnings: groupWarnings,
		Imply:    oneRuleEach,
		Respell: func(want, have groupSpec) groupSpec {
			for _, d := range directions {
				if ignores(want, d) {
					*permissionsOf(&have, d) = nil // Otherwise those that were once declared would be revoked.
				}
			}
			return have
		},
		CheckCreate: checkNewGroup,
		CheckUpdate: checkGroupUpdate,
		Steps:       stepsOf(groupCalls),
		Permissions: groupPermissions(),
	}
}

func permissionsOf(p *groupSpec, d direction) *[]v1beta1.IPPermission {
	if d == egress {
		return &p.Egress
	}
	return &p.Ingress
}

func ignores(want groupSpec, d direction) bool {
	if d == egress {
		return value(want.IgnoreEgress)
	}
	return value(want.IgnoreIngress)
}

// declares reports whether the spec manages a direction, all of it.
func declares(want groupSpec, d direction) bool {
	return *permissionsOf(&want, d) != nil && !ignores(want, d)
}

// entriesOf returns the rules that a spec, or one side of a delta, declares in a direction.
func entriesOf(p groupSpec, d direction) []entry {
	if !declares(p, d) {
		return nil
	}
	return entriesIn(d, *permissionsOf(&p, d))
}

func allEntriesOf(p groupSpec) []entry { return append(entriesOf(p, ingress), entriesOf(p, egress)...) }

// existing returns all rules that a group has in a direction.
func existing(s groupStatus, d direction) (entries []entry) {
	states := s.IngressRules
	if d == egress {
		states = s.EgressRules
	}
	for _, state := range states {
		entries = append(entries, entryOf(d, state))
	}
	return entries
}

// oneRuleEach gives each peer a permission of its own, so that the shared diff compares rules.
func oneRuleEach(want groupSpec) groupSpec {
	if namesGroupByName(want) {
		return want // It is refused, which takes the field.
	}
	for _, d := range directions {
		var list []v1beta1.IPPermission
		if declares(want, d) {
			list = []v1beta1.IPPermission{}
		}
		for _, e := range entriesOf(want, d) {
			list = append(list, e.permission())
		}
		*permissionsOf(&want, d) = list
	}
	return want
}

func namesGroupByName(want groupSpec) bool {
	return slices.ContainsFunc(slices.Concat(want.Ingress, want.Egress), func(p v1beta1.IPPermission) bool {
		return slices.ContainsFunc(p.UserIDGroupPairs, func(g v1beta1.UserIDGroupPair) bool { return g.GroupName != nil })
	})
}

func validateGroup(id string, want groupSpec) error {
	if err := cmp.Or(groupClass.checkID(id), vpcClass.checkField("vpcId", want.VPCID)); err != nil {
		return err
	}
	seen := map[rule]bool{}
	for _, e := range allEntriesOf(want) {
		path := string(e.direction)
		if err := cmp.Or(aws.Wrap(e.traffic.check(), "%s", path), e.peer.check(path), checkText(path+".description", e.description)); err != nil {
			return err
		}
		if seen[e.rule] && e.peer.id != "" {
			return fmt.Errorf("%s allows %s twice: keep one", path, e.rule)
		}
		seen[e.rule] = true
	}
	return nil
}

func groupWarnings(want groupSpec) []string {
	warnings := append(ignored("ingress", "ignoreIngress", want.Ingress, want.IgnoreIngress), ignored("egress", "ignoreEgress", want.Egress, want.IgnoreEgress)...)
	for _, p := range slices.Concat(want.Ingress, want.Egress) {
		warnings = append(warnings, portWarnings(p.IPProtocol, p.FromPort, p.ToPort)...)
	}
	return warnings
}

func checkNewGroup(want groupSpec) error {
	if name := strings.ToLower(want.GroupName); name == defaultGroup || strings.HasPrefix(name, groupClass.prefix) {
		return errors.New(`groupName cannot be "default" or start with "sg-": choose another`)
	}
	return cmp.Or(required("groupName", want.GroupName), required("description", want.Description),
		checkText("groupName", want.GroupName), checkText("description", want.Description), checkPeers(want))
}

func checkPeers(p groupSpec) (err error) {
	for _, e := range allEntriesOf(p) {
		err = cmp.Or(err, needed(string(e.direction)+".userIdGroupPairs.groupId", &e.peer.id))
	}
	return err
}

// checkGroupUpdate keeps a group from counting on a rule that would go with a SecurityGroupRule.
func checkGroupUpdate(_ groupSpec, have group, delta kind.Delta[groupSpec]) error {
	for _, e := range allEntriesOf(delta.Set) {
		if old, _ := entryFor(existing(have.Status, e.direction), e.rule); old.managedBy != "" {
			return fmt.Errorf("%s: the rule for %s belongs to %s: take it out of this list, or delete that object first", e.direction, e.rule, old.managedBy)
		}
	}
	return checkPeers(delta.Set)
}
