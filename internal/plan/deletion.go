package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// leave adds the deletion of an object that no file declares. It is a stand-in
// unless it has a resource version.
func (p *planner) leave(o client.Object) *entry {
	e := &entry{key: graph.KeyOf(o), applied: o, leaves: true}
	if e.kind, _ = catalog.For(e.key.GroupKind); o.GetResourceVersion() != "" {
		e.stored = o
	}
	if e.begin(Delete); e.stored == nil {
		e.step.Work.StandIn = o
	}
	p.entries[e.key], p.leaving = e, append(p.leaving, e)
	return e
}

// examineDeletions plans each deletion, of a delete and of a prune alike.
func (p *planner) examineDeletions(ctx context.Context) error {
	if len(p.leaving) == 0 {
		return nil
	}
	stays, err := p.remaining(ctx)
	if err != nil {
		return err
	}
	p.neighbours.going = map[schema.GroupVersionKind][]common.Managed{}
	for _, e := range p.leaving {
		if e.managed != nil {
			gvk := e.kind.Info().Cluster
			p.neighbours.going[gvk] = append(p.neighbours.going[gvk], e.managed)
		}
	}
	err = each(ctx, p.leaving, func(ctx context.Context, e *entry) error {
		switch {
		case e.step.Action == Blocked:
			return nil
		case e.key.IsNamespace():
			return p.examineNamespace(ctx, e, stays)
		case e.managed != nil:
			p.examineDeletion(ctx, e)
			p.spareForHeir(e, stays)
		case isRecord(e.applied):
			e.step.Notes = append(e.step.Notes, "it may hold the only copy of a password or key")
		}
		p.blockIfUsed(e, stays)
		return nil
	})
	p.blockGroupsThatKeepMembers()
	p.keepWhatIsNeeded()
	return err
}

// blockGroupsThatKeepMembers finds the members that no object of the plan deletes, whoever made them.
func (p *planner) blockGroupsThatKeepMembers() {
	type member struct{ group, id string }
	going, takenAlong := map[member]bool{}, sets.New[string]()
	for _, e := range p.leaving {
		if e.step.Action != Release {
			going[member{strings.ToLower(e.findings.MemberOf), strings.ToLower(e.step.ExternalName)}] = true
			takenAlong.Insert(e.findings.TakesAlong...)
		}
	}
	for _, e := range p.leaving {
		if scaled, waits := errors.AsType[decide.ScaledFirst](e.findings.Cause); waits && !takenAlong.HasAll(scaled...) {
			e.step.block(fmt.Sprintf("it would leave only members that autoscaling has added: %s; delete the autoscaler first, or with it", strings.Join(scaled, ", ")))
		}
		staying := slices.DeleteFunc(slices.Clone(e.findings.Members), func(id string) bool {
			return takenAlong.Has(id) || going[member{strings.ToLower(e.step.ExternalName), strings.ToLower(id)}]
		})
		if e.step.Action == Delete && len(staying) > 0 {
			e.step.block(fmt.Sprintf("it has replicas or members that this command does not delete: %s; delete those first, or with it", strings.Join(staying, ", ")))
		}
	}
}

func (p *planner) examineDeletion(ctx context.Context, e *entry) {
	s := &e.step
	if engine.Paused(e.managed) && (e.stored == nil || len(e.stored.GetFinalizers()) > 0) {
		s.block(reasonPaused(e.managed)) // Otherwise the deletion would lie in wait for the end of the pause.
		return
	}
	mg := engine.Copy(e.managed)
	if !meta.WasDeleted(mg) {
		mg.SetDeletionTimestamp(new(metav1.NewTime(p.Clock.Now())))
	}
	_, e.findings = p.look(ctx, e.kind, mg)
	f := e.findings
	e.describe()
	s.Notes = append(s.Notes, f.Remarks...)
	// A member promotes its group only once it sees that the group is being deleted.
	promotes := slices.ContainsFunc(f.Outages, func(o kind.Outage) bool { return o.Key == decide.OutagePromotion })
	s.Work.Last = promotes || errors.Is(f.Cause, decide.ErrOthersFirst)
	switch {
	case p.defers(f) && e.stored != nil:
		e.deferDeletion()
	case s.Action == Blocked && f.Unread:
		s.Reason += "; to let the object go and leave whatever is in the cloud, apply it with a policy that orphans"
	case f.WithServer:
		s.Reason, e.keeps = "its server is deleted too, so nothing in that is dropped first", true
	case f.NotOurs != nil:
		s.Reason = "the resource is not this object's: " + f.NotOurs.Error()
	case s.Action == Release && !f.Unread && !f.Exists:
		s.Reason = "the resource does not exist"
	}
	if f.RewritesMark {
		s.write(Write{Type: WriteMark})
	}
	if s.Action != Blocked {
		e.listPublishing(false)
	}
	if s.Action == Release && (f.Exists || f.Unread) && !f.WithServer {
		s.Writes = slices.DeleteFunc(s.Writes, func(w Write) bool { return w.Type == WriteType(publish.TargetStore) }) // An entry stays with its resource.
	}
}

// deferDeletion goes by the spec, where only the controller can ask the cloud.
func (e *entry) deferDeletion() {
	s, traits := &e.step, e.kind.Traits(e.managed)
	e.unread, s.Work.Deferred = true, true
	s.Action, s.Reason, s.DestroysData = Delete, reasonDeferred, traits.DestroysData
	if traits.Protects {
		s.block("it has deletion protection: apply it with that switched off first")
	}
}

// spareForHeir keeps a resource that an object of the files stands for.
func (p *planner) spareForHeir(e *entry, stays remaining) {
	heir := stays.managers[e.resource()]
	switch {
	case heir == nil || e.step.Action == Release:
	case heir.findings.RewritesMark:
		s := &e.step
		s.Action, s.Reason = Release, heir.key.String()+" takes the resource over"
		s.FinalSnapshot, s.DestroysData, s.Outages = "", false, nil
	default:
		e.step.block(fmt.Sprintf("%s stays and names the same resource: apply this object with an orphaning policy before you remove it", heir.key))
	}
}

// blockIfUsed keeps what an object that stays still needs.
func (p *planner) blockIfUsed(e *entry, stays remaining) {
	node := graph.WithLiterals(e.applied)
	switch {
	case e.step.Action == Blocked || (e.step.Action == Release && p.Delete):
		return // The resource stays, and its users keep the values that they have.
	case e.step.Action == Release:
		node = graph.Of(e.applied)
	}
	for _, user := range stays.graph.Users(node) {
		if other := p.entries[user.Key]; (other == nil || !other.leaves) && (user.Managed || !node.Managed) {
			cure := "delete or change that object first"
			if !p.Delete {
				cure = "change that object, or put this one back in the files"
			}
			e.step.block(fmt.Sprintf("%s stays and uses %s: %s", user.Key, e.key, cure))
			return
		}
	}
}
