package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

func reasonPaused(mg common.Managed) string {
	return "it is paused: " + engine.EndOfPause(mg) + " first"
}

// inWaves runs do on the declared managed objects, each after what it needs.
func (p *planner) inWaves(ctx context.Context, do func(context.Context, *entry) error) error {
	nodes := make([]graph.Node, len(p.declared))
	for i, e := range p.declared {
		nodes[i] = graph.WithLiterals(e.applied)
	}
	p.graph = graph.New(nodes)
	if err := p.identifyLaterTargets(ctx, nodes); err != nil {
		return err
	}
	for _, wave := range p.graph.Waves() {
		if err := each(ctx, wave, func(ctx context.Context, key graph.Key) error { return do(ctx, p.entries[key]) }); err != nil {
			return err
		}
	}
	return nil
}

// examineDeclared plans the objects of the files.
func (p *planner) examineDeclared(ctx context.Context) error {
	if err := p.inWaves(ctx, p.examine); err != nil {
		return err
	}
	p.awaitPublishers()
	p.blockRivals()
	p.blockTrespassers()
	if !p.AsStored { // A controller that starts on stored objects holds back no dependant.
		p.blockDependants()
	}
	p.keepRenamable()
	p.listFollowers()
	return p.listHeirs(ctx)
}

// examine plans one managed object, and leaves in the state what its dependants will find.
func (p *planner) examine(ctx context.Context, e *entry) error {
	if p.AsStored && meta.WasDeleted(e.managed) {
		e.leaves, e.step.Action = true, Delete
		p.examineDeletion(ctx, e)
		return nil
	}
	if e.step.Action != Blocked && engine.Paused(e.managed) {
		e.step.block(reasonPaused(e.managed))
	}
	if e.step.Action == Blocked {
		return nil
	}
	p.settleEarlierOrder(e)
	e.managed, e.findings = p.look(ctx, e.kind, e.managed)
	switch {
	case e.key == p.Target && p.Order.Verb != "":
		e.leaveChanges()
	case slices.Contains(e.findings.Orders, e.order):
		e.findings.Remarks = append(e.findings.Remarks, fmt.Sprintf("a `trimtab %s` has asked for this, and the controller is at work on it", e.order.Verb))
	default:
		e.order, e.orderedAt = kind.Order{}, time.Time{}
	}
	f := e.findings
	e.describe()
	if !f.Unread {
		e.step.Notes = slices.Concat(f.Remarks, e.managed.GetStatus().Trimtab.Notices)
	}
	switch {
	case p.defers(f):
		e.planUnread(reasonDeferred)
		e.step.Work.Deferred = true
	case e.step.Work.CallOff && f.Phase == kind.Deleting:
		e.step.block("the cloud has begun to delete it, which cannot be called off: finish that with `trimtab delete`, then apply again")
		e.step.Work.CallOff, e.step.Work.Store = false, false
	case e.step.Action == Create && f.GeneratedPassword:
		e.step.Notes = append(e.step.Notes, "its password will be generated")
	}
	p.markDrift(ctx, e)
	if e.stored != nil && e.step.Action != Create {
		e.addLocalChanges()
	}
	if err := p.listWrites(ctx, e); err != nil {
		return err
	}
	if err := p.requireFinishedTargets(ctx, e); err != nil {
		return err
	}

	forDependants := engine.Copy(e.managed)
	if e.step.Action == Create && !e.unread {
		p.neighbours.create(e)
		if e.kind.Info().CloudNamed {
			e.step.ExternalName = ""
			meta.RemoveAnnotations(forDependants, meta.AnnotationKeyExternalName)
		}
	}
	if e.step.ExternalName != "" && e.step.Action != Blocked {
		meta.SetExternalName(forDependants, e.step.ExternalName)
	}
	return p.state.Update(ctx, forDependants)
}

// planUnread plans an object that could not be compared with the cloud.
func (e *entry) planUnread(reason string) {
	e.unread, e.step.Reason, e.step.Outages, e.step.Calls = true, reason, nil, nil
	e.step.Action, e.step.Changes = Create, declaredValues(e)
	if e.managed.GetStatus().Trimtab.ResourceID != "" {
		e.step.Action, e.step.Changes = Wait, nil
	}
}

// requireCreatable makes the checks on a create that need no cloud.
func (e *entry) requireCreatable() {
	if e.step.Action != Create || meta.GetExternalName(e.applied) != "" {
		return
	}
	if err := e.kind.CheckCreate(e.managed); err != nil {
		e.step.block(err.Error())
	}
}

// declaredValues stands in for the values of a create that could not be examined.
func declaredValues(e *entry) (changes []Change) {
	values := leaves(e.applied)
	for _, field := range e.kind.Info().Fields {
		if value := values[forProvider+field.Path]; value != nil && field.Class.Compared() && !field.Secret {
			changes = append(changes, Change{Path: field.Path, New: value})
		}
	}
	return changes
}

// awaitPublishers unblocks the objects that lack only a config or a Secret which this plan publishes.
func (p *planner) awaitPublishers() {
	for _, wave := range p.graph.Waves() {
		for _, key := range wave {
			e := p.entries[key]
			if errors.Is(e.findings.Cause, kind.ErrNoWriter) {
				e.planUnread("not compared with the server: " + e.findings.Cause.Error())
				e.listPublishing(false)
			}
			if !e.lacksPublished() {
				continue
			}
			if source := p.pendingPublisher(key, map[graph.Key]bool{}); source != nil {
				e.planUnread(fmt.Sprintf("not compared with the cloud: it needs what %s has yet to publish", source.key))
				e.listPublishing(false)
				e.requireCreatable()
			}
		}
	}
}

// lacksPublished reports whether the object misses something that another could publish.
func (e *entry) lacksPublished() bool {
	return errors.Is(e.findings.Cause, binding.ErrNoConfig) || errors.Is(e.findings.Cause, binding.ErrNoSecret)
}

// pendingPublisher returns an object that will publish something which user needs, directly or through configs.
func (p *planner) pendingPublisher(user graph.Key, seen map[graph.Key]bool) *entry {
	seen[user] = true
	for _, use := range p.graph.Node(user).Uses {
		need, found := p.graph.Provider(use)
		switch source := p.entries[need.Key]; {
		case !found || seen[need.Key]:
		case !need.Managed:
			if source := p.pendingPublisher(need.Key, seen); source != nil {
				return source
			}
		case slices.Contains(need.Publishes, use.Target) && (source.step.Action == Create || source.step.Action == Wait):
			return source
		}
	}
	return nil
}

// requireFinishedTargets blocks a new reference to an object outside the files
// that is not Ready. With no controller running on, nothing would make it so.
func (p *planner) requireFinishedTargets(ctx context.Context, e *entry) error {
	if p.Controlled || e.step.Action == Blocked {
		return nil
	}
	known := e.applied.(common.Managed).GetStatus().Trimtab.References
	for _, ref := range e.managed.GetStatus().Trimtab.References {
		key := graph.Referred(e.key, ref)
		k, served := catalog.For(key.GroupKind)
		if !served || p.entries[key] != nil || slices.Contains(known, ref) {
			continue
		}
		target, err := p.state.Find(ctx, k.Info().GVK(key.Namespace != ""), key.ObjectKey())
		if err != nil {
			return err
		}
		if mg, is := target.(common.Managed); is && !common.Serves(mg.GetCondition(xpv2.TypeReady)) {
			e.step.block(fmt.Sprintf("it needs %s, which is not Ready and not in these files: apply the two together", key))
		}
	}
	return nil
}

// markDrift tells outside changes from edits. A field has drifted if the cloud
// matched the stored spec at the last look, and no longer does.
func (p *planner) markDrift(ctx context.Context, e *entry) {
	stored, is := e.stored.(common.Managed)
	if !is || e.findings.Unread || !engine.Current(stored) || len(e.findings.Changes) == 0 {
		return
	}
	last := stored.GetStatus().Trimtab
	if !e.findings.Exists {
		e.step.Drift = last.ResourceID != ""
		return
	}
	if last.Outlook != common.OutlookSettled {
		return
	}
	outside := e.findings.Changes
	if !stored.SameSpec(e.applied.(common.Managed)) {
		outside = e.kind.Differences(ctx, p.state.Env, engine.Copy(stored))
	}
	for i, c := range e.step.Changes {
		e.step.Changes[i].Drift = slices.ContainsFunc(outside, func(o schema.Change) bool {
			return o.Path == c.Path && !o.Field.Secret && slices.Equal(resolved(stored, o.Field), resolved(e.managed, o.Field))
		})
	}
}

func resolved(mg common.Managed, field schema.Field) []common.ResolvedReference {
	return slices.DeleteFunc(slices.Clone(mg.GetStatus().Trimtab.References), func(r common.ResolvedReference) bool {
		return r.Field != field.Path && !strings.HasPrefix(r.Field, field.Path+"[")
	})
}
