package engine

import (
	"cmp"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Petitioner says what an object's credentials have to allow, from its file alone.
// account is where they lead, or kind.AnyText.
type Petitioner interface {
	// Needs leaves out the writes that the object's policies forbid. values is as for binding.Foresee.
	Needs(mg common.Managed, account string, values func(binding.Link, binding.Mention) []string) []kind.Need
	// PruneNeeds is what a prune by marks needs besides. It has no spec, so it always takes a final snapshot.
	PruneNeeds(mg common.Managed, account string) []kind.Need
	// Address returns what a link to the object will give, as far as the rules of a kind need to know it.
	Address(mg common.Managed, account string, link binding.Link) string
	// RecordNames returns the names, with wildcards, under which the object's secrets are kept.
	RecordNames(mg common.Managed) []string
}

func (k *typed[P, O]) subject(mg common.Managed, account string, want P) kind.Subject[P] {
	id, _ := k.nameOf(mg, want)
	return kind.Subject[P]{
		ID: cmp.Or(id, kind.AnyText), Want: want, Namespaced: mg.GetNamespace() != "",
		At: kind.Location{Account: account, Region: cmp.Or(k.schema.Region(want), kind.AnyText)},
	}
}

func (k *typed[P, O]) Needs(mg common.Managed, account string, values func(binding.Link, binding.Mention) []string) []kind.Need {
	k = k.of(mg)
	want := *k.own(mg).GetForProvider()
	binding.Foresee(mg, k.info.Links, &want, values)
	policy, purposes := PolicyOf(mg), kind.ToPlan|kind.ToWatch
	for purpose, allowed := range map[kind.Purpose]bool{kind.ToCreate: policy.Create, kind.ToUpdate: policy.Update, kind.ToDelete: policy.Delete} {
		if allowed {
			purposes |= purpose
		}
	}
	return k.def.Permissions.Of(k.subject(mg, account, want), purposes)
}

func (k *typed[P, O]) PruneNeeds(mg common.Managed, account string) []kind.Need {
	k = k.of(mg)
	if k.def.FinalSnapshot == nil || !PolicyOf(mg).Delete {
		return nil
	}
	s := k.subject(mg, account, *k.own(mg).GetForProvider())
	s.Want = *new(P)
	return k.def.Permissions.Of(s, kind.ToDelete)
}

func (k *typed[P, O]) Address(mg common.Managed, account string, link binding.Link) string {
	s := k.subject(mg, account, *k.own(mg).GetForProvider())
	switch {
	case link.From == "" && !link.AnyKind() && s.ID != kind.AnyText:
		return s.ID
	case k.def.Permissions.Address == nil:
		return kind.AnyText
	}
	return k.def.Permissions.Address(s)
}

func (k *typed[P, O]) RecordNames(mg common.Managed) []string {
	k = k.of(mg)
	s := k.subject(mg, kind.AnyText, *k.own(mg).GetForProvider())
	if !k.issues && k.def.Password == nil {
		return nil
	}
	names := []string{keptNameLike(k.keptAs(), s.ID)}
	if snapshots := k.def.Permissions.Snapshots; snapshots != nil {
		for _, snapshot := range snapshots(s) {
			names = append(names, keptNameLike(k.snapshotsKeptAs(), snapshot))
		}
	}
	return names
}

// keptNameLike is keptName where the location is not known, and perhaps not the end of the id.
func keptNameLike(kindName, id string) string {
	known, _, open := strings.Cut(id, kind.AnyText)
	name, length := keptName(kindName, kind.Location{}, known), len(kind.Fingerprint(id))
	if open {
		return strings.TrimSuffix(name[:len(name)-length], "-") + kind.AnyText
	}
	return name[:len(name)-length] + strings.Repeat(kind.AnyChar, length)
}
