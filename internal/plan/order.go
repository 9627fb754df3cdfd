package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

// stageOrder puts the order into the object's permit. It takes the stored object if there is one,
// and no other resource: in an emergency, half of the files may be out of reach.
func (p *planner) stageOrder(ctx context.Context, objects []manifest.Object) error {
	k, managed := catalog.For(p.Target.GroupKind)
	if !managed {
		return fmt.Errorf("%s is no cloud resource", p.Target)
	}
	stored, err := p.state.Find(ctx, k.Info().GVK(p.Target.Namespace != ""), p.Target.ObjectKey())
	switch {
	case err != nil:
	case stored != nil:
		p.declare(stored, k).step.Work.Recheck = true
	case p.Controlled:
		err = fmt.Errorf("%s has yet to be applied: do that first", p.Target)
	default:
		err = p.stage(ctx, slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool {
			other, _ := o.Managed()
			return other != nil && o.Key() != p.Target
		}))
	}
	if err != nil {
		return err
	}
	e := p.entries[p.Target]
	if meta.WasDeleted(e.applied) {
		return fmt.Errorf("%s is being deleted", e.key)
	}
	if err := k.CheckOrder(e.managed, p.Order); err != nil {
		return fmt.Errorf("%s: %w", e.key, err)
	}
	if other, _ := engine.PermitOf(e.managed); p.Controlled && other.Order.Verb != "" {
		if _, f := p.look(ctx, k, e.managed); slices.Contains(f.Orders, other.Order) && (other.Order.Verb != p.Order.Verb || other.Order.To != p.Order.To) {
			return fmt.Errorf("%s is carrying out another command's %s: wait for that, or stop that command", e.key, other.Order.Verb)
		} else if slices.Contains(f.Orders, other.Order) && other.Order.AllowDataLoss == p.Order.AllowDataLoss {
			p.Order = other.Order // Both commands then wait for one.
		}
	}
	e.order, e.orderedAt, e.managed = p.Order, p.Clock.Now(), engine.Copy(e.managed)
	engine.SetPermit(e.managed, decide.Permit{Order: e.order, OrderedAt: e.orderedAt})
	return nil
}

// settleEarlierOrder takes an earlier command's order off an object, unless a controller may be at work on it.
func (p *planner) settleEarlierOrder(e *entry) {
	permit, _ := engine.PermitOf(e.managed)
	switch {
	case e.key == p.Target && p.Order.Verb != "":
	case p.Controlled:
		e.order, e.orderedAt = permit.Order, permit.OrderedAt
	case permit.Order.Verb != "":
		permit.Order, e.managed = kind.Order{}, engine.Copy(e.managed)
		engine.SetPermit(e.managed, permit)
	}
}

// leaveChanges keeps what differs out of the step of a command's order, and so out of its permit.
func (e *entry) leaveChanges() {
	f := &e.findings
	if len(f.Changes) > 0 && f.Exists {
		f.Remarks = append(f.Remarks, "it also differs from its spec, which this command leaves as it is: "+decide.Paths(f.Changes))
	}
	f.Changes, f.Dropped, f.Followers, f.RewritesMark = nil, nil, nil, false
}

// requireOrder fails unless the plan carries out the command's order.
func (p *planner) requireOrder(context.Context) error {
	e := p.entries[p.Target]
	s, f := &e.step, e.findings
	var err error
	switch {
	case s.Work.Deferred:
		s.Action, s.Changes = Update, nil
	case f.NotOurs != nil:
		err = f.NotOurs
	case s.Action == Blocked || s.Action == Differs:
		err = errors.New(s.Reason)
	case !f.Exists:
		err = errors.New("its resource does not exist: apply it first")
	case !slices.Contains(f.Orders, p.Order):
		err = errors.New("it cannot take the request now: `trimtab plan` says why")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", e.key, err)
	}
	return nil
}
