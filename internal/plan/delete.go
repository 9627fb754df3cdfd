package plan

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// findUnstored settles what a delete is about: the stored objects that it names,
// and the resources of those that only the files hold.
func (p *planner) findUnstored(ctx context.Context) error {
	for _, o := range p.Named {
		p.leave(o)
	}
	err := p.inWaves(ctx, func(ctx context.Context, e *entry) error {
		if e.stored != nil {
			return nil
		}
		return p.lookForResource(ctx, e)
	})
	for _, e := range p.declared {
		switch {
		case e.stored != nil && isRecord(e.stored):
			e.step.Action, e.step.Reason = None, "stays, since it may hold the only copy of a password or key: `trimtab delete secret` removes it"
		case e.stored != nil || e.step.Work.StandIn != nil:
			e.leaves, e.step.Action = true, Delete
			p.leaving = append(p.leaving, e)
			e.requireAppliedSafeguards()
		case e.step.Action != Blocked:
			e.step.Action, e.step.Reason = None, cmp.Or(e.step.Reason, "is already gone")
		}
		e.gone = !e.leaves
	}
	return err
}

// lookForResource asks the cloud about an object that the state does not hold.
// Only the cloud can prove that its resource is gone, and only the mark that it is ours.
func (p *planner) lookForResource(ctx context.Context, e *entry) error {
	// The first look resolves the references, which the look at a deleted object takes from the status.
	mg, live := p.look(ctx, e.kind, e.managed)
	meta.AddFinalizer(mg, managed.FinalizerName)
	deleted := engine.Copy(mg)
	deleted.SetDeletionTimestamp(new(metav1.NewTime(p.Clock.Now())))
	f := live
	if (live.Unread || live.Exists) && engine.PolicyOf(mg).Delete {
		_, f = p.look(ctx, e.kind, deleted)
	}

	exported := mg.GetAnnotations()[common.AnnotationExported]
	const unstored = "this state does not hold it, and "
	switch {
	case !engine.PolicyOf(mg).Delete:
		e.step.Reason = "is not in this state, and its policy leaves its resource alone"
	case f.Unread:
		e.step.block(unstored + "the cloud cannot be asked whether it exists: " + f.Cause.Error())
	case !f.Exists && f.ID == "" && live.Unresolved:
		e.step.block(unstored + "its resource cannot be looked for without its references, so give names or ids in their place: " + live.Cause.Error())
	case !f.Exists && live.Elsewhere != "":
		e.step.block(fmt.Sprintf(unstored+"%q is not in %s, but %s", f.ID, f.Location, live.Elsewhere))
	case !f.Exists && live.Leftovers:
		e.standIn(mg, f)
		e.step.Notes = append(e.step.Notes, "only what a store holds of it is left to clear")
	case !f.Exists:
		p.neighbours.create(e) // To those that refer to it, a resource that is gone is like one that is yet to come.
	case f.NotOurs != nil && f.Mark.Marked():
		e.step.block(fmt.Sprintf(unstored+"%q belongs to %s: delete it with that state or --installation %s", f.ID, f.Mark.Owner, f.Mark.Installation))
	case f.Mark.Installation != p.Installation && live.Mark.Installation != p.Installation:
		e.step.block(fmt.Sprintf(unstored+"%q exists with no mark of this installation: if it is this object's, apply the manifest first", f.ID))
	case f.DestroysData && exported != "" && exported != f.UID:
		e.step.block(fmt.Sprintf(unstored+"%q was made anew since this backup, and its data would be destroyed: if you mean that, delete it by its own manifest", f.ID))
	default:
		e.standIn(mg, f)
		e.step.Notes = append(e.step.Notes, noteFoundByMark)
	}
	if !e.kind.Info().CloudNamed && f.ID != "" {
		meta.SetExternalName(mg, f.ID)
	}
	return p.state.Update(ctx, mg)
}

// standIn has an object stored for the resource, in order to delete it.
func (e *entry) standIn(mg common.Managed, f engine.Findings) {
	meta.SetExternalName(mg, f.ID)
	meta.AddAnnotations(mg, map[string]string{common.AnnotationLocation: f.Location.String()})
	e.applied, e.managed, e.step.Work.StandIn = mg, mg, mg
}

// requireAppliedSafeguards refuses to delete by a stored spec that destroys more, or something else, than the manifest in hand would.
func (e *entry) requireAppliedSafeguards() {
	_, written := e.source.Managed()
	if written == nil || !engine.PolicyOf(e.managed).Delete {
		return
	}
	file, stored := e.kind.Traits(written), e.kind.Traits(e.managed)
	if named := meta.GetExternalName(written); (named != "" && stored.ID != "" && !strings.EqualFold(named, meta.GetExternalName(e.managed))) ||
		(file.Region != "" && stored.Region != "" && file.Region != stored.Region) {
		e.step.block(fmt.Sprintf("%s: the stored %s stands for %q, and this file names another resource or region: delete it by its own file, or by its name",
			e.step.Work.Source, e.key, strings.TrimPrefix(stored.Region+"/"+stored.ID, "/")))
		return
	}
	var safeguard string
	switch {
	case !engine.PolicyOf(written).Delete:
		safeguard = "leaves the cloud resource"
	case file.Protects && !stored.Protects:
		safeguard = "has deletion protection"
	case stored.DestroysData && !file.DestroysData:
		safeguard = "takes a final snapshot"
	default:
		return
	}
	e.step.block(fmt.Sprintf("%s: %s %s in this file, but not as it was last applied: apply the file first", e.step.Work.Source, e.key, safeguard))
}

// bringStandInsNeeds stores, for as long as the deletion lasts, the configs and
// Secrets of the files that a stand-in acts with.
func (p *planner) bringStandInsNeeds(context.Context) error {
	var bring func(user graph.Key)
	bring = func(user graph.Key) {
		for _, use := range p.graph.Node(user).Uses {
			if need := p.entries[use.Target]; need != nil && need.gone && need.managed == nil {
				need.gone, need.leaves, need.step.Work.StandIn = false, true, need.applied
				need.step.Action, need.step.Reason = Delete, ""
				bring(need.key)
			}
		}
	}
	for _, e := range p.declared {
		if e.managed != nil && e.step.Work.StandIn != nil {
			bring(e.key)
		}
	}
	return nil
}
