package decide

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Party is an owner, with its set and what it has declared about other owners.
type Party struct {
	kind.Owner
	Set     string
	Consent kind.Consent
	// AddsToSets are the other sets whose resources it means to add to.
	AddsToSets []string
}

// PartyOf returns what a mark says of its owner.
func PartyOf(m kind.Mark) Party { return Party{Owner: m.Owner, Set: m.Set, Consent: m.Consent} }

// Confined reports whether any owner could refuse p this relation.
func (p Party) Confined(r kind.Relation) bool {
	return namespaceOf(p.Owner) != "" || p.confinedToSet(r)
}

// confinedToSet leaves out what changes nothing for the other resource.
func (p Party) confinedToSet(r kind.Relation) bool {
	return p.Set != "" && (r == kind.AddsTo || r == kind.Shares)
}

// Reach returns nil if asker may have a tie to a resource of the given owners,
// and otherwise says why not and what the way on is. A resource with no owner is open to all.
func Reach(asker Party, t kind.Tie, owners ...Party) error {
	what := fmt.Sprintf("%s: %q", t.Field, t.ID)
	for _, owner := range owners {
		if ours := namespaceOf(asker.Owner); foreign(asker.Owner, owner.Owner) && !allows(owner.Consent, ours) {
			return kind.Invalid.Errorf("%s belongs to %s, so namespace %q may not %s it: its owner can allow that with the annotation %s=%s",
				what, owner.Object, ours, t.Relation, common.AnnotationAllowNamespaces, ours)
		}
		if asker.confinedToSet(t.Relation) && owner.Set != "" && owner.Set != asker.Set && !slices.Contains(asker.AddsToSets, owner.Set) {
			return kind.Invalid.Errorf("%s belongs to %s of set %q, so set %q may not %s it: name a resource of this set, or annotate this object with %s=%s",
				what, owner.Object, owner.Set, asker.Set, t.Relation, common.AnnotationAddsToSets, owner.Set)
		}
	}
	return nil
}

func allows(c kind.Consent, namespace string) bool {
	return c.Heir == namespace || c.Namespaces == kind.EveryNamespace || slices.Contains(strings.Fields(c.Namespaces), namespace)
}

// foreign reports whether owner is outside the namespace that asker is confined
// to. A cluster-scoped asker is an administrator's, and is confined to none.
// Installations are not compared: a namespace keeps its resources when it moves to another.
func foreign(asker, owner kind.Owner) bool {
	ours := namespaceOf(asker)
	return ours != "" && ours != namespaceOf(owner)
}

func namespaceOf(o kind.Owner) string {
	_, namespace, _ := o.Split()
	return namespace
}
