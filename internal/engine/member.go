package engine

import (
	"cmp"
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// of returns the kind as it is for one object: a member has a definition and field classes of its own.
func (k *typed[P, O]) of(mg common.Managed) *typed[P, O] {
	if k.def.IsMember == nil || !k.def.IsMember(*k.own(mg).GetForProvider()) {
		return k
	}
	member := *k
	member.def, member.schema, member.info.Fields = *k.def.AsMember, k.memberSchema, k.memberSchema.Fields
	return &member
}

// FieldsOf implements Kind.
func (k *typed[P, O]) FieldsOf(mg common.Managed) []schema.Field { return k.of(mg).info.Fields }

// admitMembers prepares a kind whose resources may be members.
func (k *typed[P, O]) admitMembers() {
	k.memberSchema = schema.ForMember[P]()
	k.info.MemberFields = k.memberSchema.Fields
	for _, p := range k.def.AsMember.Permissions.Summary() {
		listed := func(q kind.Permission) bool { return q.For&p.For != 0 && slices.Contains(q.Actions, p.Actions[0]) }
		if !slices.ContainsFunc(k.info.Permissions, listed) {
			k.info.Permissions = append(k.info.Permissions, p)
		}
	}
}

// checkPublishedConfig refuses a database's config that could never be written, for want of a password.
func (k *typed[P, O]) checkPublishedConfig(mg common.Managed) error {
	if k.def.Database != nil && k.def.Password == nil && mg.GetPublishing().PublishProviderConfigTo != nil {
		return kind.Invalid.Errorf("publishProviderConfigTo does not apply to a member, which has no password: set it on the object that the member belongs to")
	}
	return nil
}

// sibling returns the first kind that fits, of those which stand for the same resources as k.
func (k *typed[P, O]) sibling(fits func(Info) bool) tieTarget {
	for _, other := range k.targets {
		if info := other.Info(); info.Resource == k.info.Resource && fits(info) {
			return other
		}
	}
	return k
}

// markedAs is the name in marks of an object of k, or of a sibling.
func (k *typed[P, O]) markedAs(mg common.Managed) string {
	if _, own := mg.(common.Typed[P, O]); own {
		return k.info.MarkedAs
	}
	return k.sibling(func(i Info) bool { return i.GVK(mg.GetNamespace() != "") == gvkOf(mg) }).Info().MarkedAs
}

// keptAs is the kind's name in the names of records. Siblings share it, so that a password stays with its resource.
func (k *typed[P, O]) keptAs() string {
	if k.def.KeptAs != "" {
		return k.def.KeptAs
	}
	if first, known := k.targets[k.info.Resource]; known {
		return first.Info().MarkedAs
	}
	return k.info.MarkedAs
}

// snapshotsKeptAs is keptAs for the kind's snapshots.
func (k *typed[P, O]) snapshotsKeptAs() string { return cmp.Or(k.def.SnapshotKind, "snapshot") }
