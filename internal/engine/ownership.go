package engine

import (
	"cmp"
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// own settles whether an existing resource is this object's. Anyone may observe.
func (p *pass[P, O]) own(ctx context.Context) error {
	if p.remote == nil || p.policy.OnlyObserves() {
		return nil
	}
	c := decide.Claim{
		ID: p.id, Owner: p.owner, Mark: p.remote.Mark.Owner, ByParent: !p.marked,
		Named: p.named, Known: p.known(),
		// An object that is on its way out takes nothing from a mark that could have named it.
		Take: switchedOn(p.mg, common.AnnotationTakeOwnership) && (!p.deleting || !p.marked || p.def.FixedMark),
	}
	var trespass error
	if c.Mark != c.Owner {
		err := p.hearOthers(ctx, &c)
		if err == nil && (c.ByParent || decide.Own(c) == nil) {
			c.Invited, trespass, err = p.checkAdoption(ctx)
		}
		if err != nil {
			return err
		}
	}
	p.notOurs = cmp.Or(trespass, decide.Own(c), p.inOtherSet(c))
	p.adopts = p.notOurs == nil && c.Mark != c.Owner && !p.placed() && (p.marked || c.Named)
	if p.notOurs != nil && !p.deleting {
		p.disown()
	}
	return nil
}

// hearOthers adds to a claim what other owners say of the resource.
func (p *pass[P, O]) hearOthers(ctx context.Context, c *decide.Claim) (err error) {
	if c.Take && p.marked && p.remote.Mark.Marked() && p.mg.GetNamespace() != "" {
		owner, err := p.markedOwner(ctx, p.env, p.remote.Mark)
		if err != nil {
			return err
		}
		c.Heir = owner.Consent.Heir
	}
	c.Taken = (p.def.FixedMark || !p.marked) && manages(p.mg, p.id)
	c.Rivals, err = p.rivals(ctx)
	return err
}

// inOtherSet keeps a run with no stored state from taking a resource out of another set.
func (p *pass[P, O]) inOtherSet(c decide.Claim) error {
	from, to := p.remote.Mark.Set, p.mg.GetLabels()[common.LabelSet]
	if c.Mark != c.Owner || c.Take || p.placed() || from == "" || to == "" || from == to {
		return nil
	}
	return InOtherSet(from, to)
}

// InOtherSet refuses to move an object between sets unasked.
func InOtherSet(from, to string) error {
	return kind.Invalid.Errorf("it is in set %q: apply it with that --set, or annotate it with %s=true to move it to %q", from, common.AnnotationTakeOwnership, to)
}

// known reports whether something other than the mark ties the resource to this object.
func (p *pass[P, O]) known() bool {
	uid := p.remote.UID
	if p.cloudNamed {
		uid = cmp.Or(uid, p.remote.ID)
	}
	switch {
	case p.remote.Claimed:
		return true
	case !p.marked:
		return p.placed()
	case p.report.ResourceID != "":
		return p.report.ResourceID == uid
	default:
		// The first sight after our own create, on a cloud that is slow to show tags.
		return !p.found && !meta.GetExternalCreateSucceeded(p.mg).IsZero()
	}
}

func (p *pass[P, O]) rivals(ctx context.Context) ([]decide.Rival, error) {
	if p.env.Neighbours == nil {
		return nil, nil
	}
	others, err := p.env.Neighbours.Claimants(ctx, p.info, claimOn(p.cloud.location.String(), p.remote.ID))
	var rivals []decide.Rival
	for _, other := range others {
		if other.GetUID() == p.mg.GetUID() {
			continue
		}
		// If both have claimed the resource, any order that both agree on will do.
		first := other.GetUID() < p.mg.GetUID()
		if theirs := manages(other, p.id); theirs != manages(p.mg, p.id) {
			first = theirs // A manifest can bring the annotations of a claim along, but no status.
		}
		rivals = append(rivals, decide.Rival{
			Owner: p.typed.owner(p.env, other), First: first || !p.placed(),
			Take: switchedOn(other, common.AnnotationTakeOwnership), Heir: consentOf(other).Heir,
		})
	}
	return rivals, err
}

// disown drops whatever tied the object to a resource that is another's.
func (p *pass[P, O]) disown() {
	p.forgetDefaultedName()
	meta.RemoveAnnotations(p.mg, common.AnnotationLocation, common.AnnotationDeclared, common.AnnotationCreatedWith,
		meta.AnnotationKeyExternalCreatePending, meta.AnnotationKeyExternalCreateSucceeded, meta.AnnotationKeyExternalCreateFailed)
	p.report.ExternalName, p.report.ResourceID, p.report.Write = "", "", nil
}
