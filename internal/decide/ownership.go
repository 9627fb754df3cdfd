package decide

import (
	"fmt"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Claim is an object's case for owning an existing resource.
type Claim struct {
	// ID is the resource's external name.
	ID    string
	Owner kind.Owner
	// Mark is the owner that the resource's mark names, if any.
	Mark kind.Owner
	// ByParent says that the mark is that of the resource's parent.
	ByParent bool
	// Named says that the user gave the external name.
	Named bool
	// Known says that this object made the resource, or has owned it before.
	Known bool
	// Take says that the user asked to take ownership.
	Take bool
	// Heir is the namespace that the mark's owner hands the resource over to.
	Heir string
	// Taken says that this object manages the resource already, which its mark cannot be made to say.
	Taken bool
	// Invited says that the parent is outside this object's namespace, and that its owner allows that namespace.
	Invited bool
	// Rivals are the other objects here that have claimed the same resource.
	Rivals []Rival
}

// Rival is another object with a claim on the same resource.
type Rival struct {
	Owner kind.Owner
	// First says that its claim goes before ours.
	First bool
	// Take says that it asks to take ownership.
	Take bool
	// Heir is the namespace that it hands the resource over to.
	Heir string
}

// Namesake refuses a resource that bears this same object's mark from another
// installation. That is what a forgotten --installation looks like.
type Namesake struct {
	ID   string
	Mark kind.Owner
}

func (n Namesake) Error() string {
	return fmt.Sprintf("%q belongs to %s: if that installation is yours, run with its state or with --installation %s; "+
		"if not, use another name, or annotate with %s=true to take it over", n.ID, n.Mark, n.Mark.Installation, common.AnnotationTakeOwnership)
}

// Own returns nil if the resource is the claimant's, and otherwise says why not
// and what the way on is.
func Own(c Claim) error {
	marked := c.Mark != kind.Owner{}
	switch {
	case c.Mark == c.Owner:
		return nil
	case c.Take:
		return c.take()
	case c.ByParent && (c.Known || c.Named || c.underFamiliarParent()):
		return c.uncontested()
	case marked && !c.ByParent && c.withheld(c.Mark, c.Heir):
		return kind.Invalid.Errorf("%q belongs to %s: use another name, or have its owner hand it over with the annotation %s=%s",
			c.ID, c.Mark, common.AnnotationHandOverTo, namespaceOf(c.Owner))
	case marked && !c.ByParent && c.Mark.Object == c.Owner.Object:
		return kind.Invalid.Wrap(Namesake{c.ID, c.Mark})
	case marked && !c.ByParent:
		return kind.Invalid.Errorf("%q belongs to %s: use another name, or annotate with %s=true to take it over",
			c.ID, c.Mark, common.AnnotationTakeOwnership)
	case c.Known || c.Named:
		return c.uncontested()
	default:
		return kind.Invalid.Errorf("%q already exists, and nothing marks it as this object's: use another name, "+
			"or annotate with crossplane.io/external-name=%s to adopt it", c.ID, c.ID)
	}
}

func (c Claim) uncontested() error {
	for _, r := range c.Rivals {
		if r.First {
			return kind.Invalid.Errorf("%q is already managed by %s: delete one of the two objects", c.ID, r.Owner.Object)
		}
	}
	return nil
}

// take lets ownership move, but not back and forth, and into a namespace only
// with the owner's consent. That holds for an orphan too: it still has its data.
func (c Claim) take() error {
	for _, r := range c.Rivals {
		if r.Take {
			return kind.Invalid.Errorf("%q cannot be taken from %s: orphan and delete that object first", c.ID, r.Owner.Object)
		}
		if c.withheld(r.Owner, r.Heir) {
			return c.notHandedOver(r.Owner)
		}
	}
	if c.Mark != (kind.Owner{}) && !c.ByParent && c.withheld(c.Mark, c.Heir) {
		return c.notHandedOver(c.Mark)
	}
	return nil
}

func (c Claim) withheld(owner kind.Owner, heir string) bool {
	return foreign(c.Owner, owner) && heir != namespaceOf(c.Owner) && !c.Taken
}

func (c Claim) notHandedOver(owner kind.Owner) error {
	if c.ByParent {
		return kind.Invalid.Errorf("%q cannot be taken from %s: orphan and delete that object first", c.ID, owner.Object)
	}
	return kind.Invalid.Errorf("%q cannot be taken from %s: its owner has to hand it over, by applying that object with the annotation %s=%s",
		c.ID, owner.Object, common.AnnotationHandOverTo, namespaceOf(c.Owner))
}

// underFamiliarParent reports whether this object could have made a resource that has only its parent's mark.
func (c Claim) underFamiliarParent() bool {
	return c.Mark.Installation == c.Owner.Installation && (c.Invited || namespaceOf(c.Mark) == namespaceOf(c.Owner))
}
