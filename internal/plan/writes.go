package plan

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

func (s *Step) write(w Write) {
	if !slices.ContainsFunc(s.Writes, func(listed Write) bool { return listed.Type == w.Type && listed.Name == w.Name }) {
		s.Writes = append(s.Writes, w)
	}
}

// listWrites lists what a step writes besides the resource's fields.
func (p *planner) listWrites(ctx context.Context, e *entry) error {
	s, f := &e.step, e.findings
	if s.Action == Blocked {
		return nil
	}
	if f.RewritesMark || len(f.Orders) > 0 {
		s.write(Write{Type: WriteMark})
	}
	if f.KeepsSecret {
		s.write(Write{Type: WriteRecord})
	}
	if f.MovesRecord {
		s.Notes = append(s.Notes, "the record of its secret moves to its outside store or, with none, to the controller's namespace")
	}
	for _, target := range f.Unpublished {
		s.write(Write{Type: WriteType(target.Type), Name: target.Name, Removes: target.Removed})
		// What is published into a state that is new to the object is no difference: it would be one in every fresh job.
		inState, err := p.isInState(ctx, e, target)
		if err != nil {
			return err
		}
		if e.stored != nil || !inState {
			s.touch()
		}
	}
	if _, hasStore := binding.StoreConfigOf(binding.FamilyOf(e.key.Group), e.managed); hasStore && f.SecretLost != "" {
		if s.Work.Unpublishable = f.SecretLost; s.Action == None || s.Action == Adopt {
			s.Action, s.Reason = Differs, "its store cannot be given the secret"
		}
	}
	if s.Action == Create || s.Action == Wait || len(f.Changes)+len(f.Orders) > 0 || (f.RewritesMark && !f.Ready) {
		setsSecret := slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Sensitive && !c.Local })
		e.listPublishing(s.Action != Create && !setsSecret)
		// The mark follows a new password, and forgets what has been taken away.
		if info := e.kind.Info(); f.Exists && len(f.Changes) > 0 && info.Marked && !info.FixedMark {
			s.write(Write{Type: WriteMark, IfChanged: !setsSecret})
		}
	}
	return nil
}

// listPublishing lists every target of the object's connection details.
func (e *entry) listPublishing(ifChanged bool) {
	for _, target := range publish.Targets(e.managed) {
		e.step.write(Write{Type: WriteType(target.Type), Name: target.Name, IfChanged: ifChanged})
	}
	if e.unread || e.leaves { // Otherwise the preview of publishing has listed those that exist.
		for _, target := range publish.FormerEntries(e.managed) {
			e.step.write(Write{Type: WriteType(target.Type), Name: target.Name, Removes: !e.leaves})
		}
	}
	if e.kind.Traits(e.managed).HasSecret && (e.unread || e.leaves || e.step.Action == Create || e.step.Action == Wait) {
		e.step.write(Write{Type: WriteRecord, IfChanged: e.step.Action == Wait})
	}
}

// isInState reports whether a target is kept with the objects, and not in an outside store.
func (p *planner) isInState(ctx context.Context, e *entry, target publish.Target) (bool, error) {
	key, hasStore := binding.StoreConfigOf(binding.FamilyOf(e.key.Group), e.managed)
	if !hasStore || target.Type == publish.TargetSecret || target.Type == publish.TargetConfig {
		return true, nil
	}
	cfg, err := p.state.Env.Clouds.Config(ctx, key)
	if err != nil {
		return false, err
	}
	return !cfg.(config.Store).GetSpec().Outside(), nil
}

// assignWork settles what carrying out the step takes, now that nothing more can block it.
func (e *entry) assignWork() {
	s, w := &e.step, &e.step.Work
	switch {
	case w.CallOff && s.Action == Create:
		s.Notes = append(s.Notes, "the cloud has finished its deletion, so this makes a new one, with none of its data")
	case w.CallOff:
		s.Notes = append(s.Notes, "its deletion is called off")
		s.touch()
	}
	switch {
	case e.leaves || e.gone:
		w.Store, w.Remove = false, s.Action == Delete || s.Action == Release
	case s.Action == Blocked:
		w.Store, w.Recheck = w.Store && e.mayStoreBlocked(), false
	case e.managed != nil:
		// The stored status has to be true afterwards too: get and describe show it.
		upToDate := s.Action == None && e.stored != nil && engine.Quiet(e.stored.(common.Managed)) && equality.Semantic.DeepEqual(e.stored, e.managed)
		w.Reconcile = w.Manifest != nil && (w.Store || !upToDate || e.findings.KeepsSecret)
		w.Store = w.Reconcile
	}
	if w.Store || w.Remove || w.CallOff || w.Recheck {
		s.write(Write{Type: WriteObject})
	}
	if w.Leaves = e.leaves; e.managed != nil {
		w.Permit = e.permit()
	}
}

func (e *entry) listSurroundings(n graph.Node) {
	w := &e.step.Work
	w.Uses, w.Namespaces = n.IndexKeys(), []string{e.key.Namespace}
	for _, published := range n.Publishes {
		w.Namespaces = append(w.Namespaces, published.Namespace)
	}
}

// mayStoreBlocked reports whether a blocked manifest is stored all the same. One
// that asks something new of the cloud is not, or a controller would send that
// once the block is lifted. A pause or a change of policy must always get through.
func (e *entry) mayStoreBlocked() bool {
	if e.managed == nil {
		return false
	}
	return engine.Paused(e.managed) || (e.stored != nil && !e.editsWantedValues() && meta.GetExternalName(e.applied) == meta.GetExternalName(e.stored))
}

// permit holds what the controller may do for the step.
func (e *entry) permit() decide.Permit {
	s, f := e.step, e.findings
	permit := decide.Permit{Action: decide.None, Deleting: e.leaves, Unread: e.unread, Keeps: e.keeps, Rotate: f.Rotates}
	if s.Action == Blocked {
		return permit
	}
	permit.Order, permit.OrderedAt = e.order, e.orderedAt
	for _, o := range f.Orders {
		permit.Orders = append(permit.Orders, o.Print())
	}
	if !e.unread {
		permit.Location, permit.Fields, permit.LookedUp = s.Location, engine.ChangedFields(f.Changes), f.LookedUp
		for _, o := range f.Outages {
			permit.Outages = append(permit.Outages, o.Key)
		}
	}
	switch {
	case s.Action == Delete:
		permit.Action, permit.DestroysData = decide.Delete, s.DestroysData
	case s.Action == Create:
		permit.Action = decide.Create
	case len(f.Changes)+len(f.Orders) > 0 || f.RewritesMark || e.inherits || f.Action == decide.Update || s.Action == Wait:
		permit.Action = decide.Update
	}
	return permit
}
