package plan

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

// entry is one object of a plan.
type entry struct {
	key graph.Key
	// source is the manifest. Its Unstructured is nil for an object that no file declares.
	source manifest.Object
	// stored is nil for a new object. applied is what storing the manifest makes of it.
	stored, applied client.Object
	step            Step
	// leaves says that the object is to be deleted; gone, that a delete finds nothing of it.
	leaves, gone bool
	// blockedBy is a blocked object that this one depends on, however indirectly.
	blockedBy *entry

	// The rest is set for a managed object only. managed is applied, and later
	// what the examination made of it.
	kind     engine.Kind
	managed  common.Managed
	findings engine.Findings
	// unread says that the step was planned without a comparison with the cloud.
	unread bool
	// keeps says that a deletion leaves the resource for the backups that need it.
	keeps bool
	// inherits says that another step gives it a new password, and incidental that it is in the plan for that alone.
	inherits, incidental bool
	// order is the one that the command gives it, at orderedAt.
	order     kind.Order
	orderedAt time.Time
}

// stage lays the files over the stored objects, as storing them would.
func (p *planner) stage(ctx context.Context, objects []manifest.Object) error {
	for _, o := range objects {
		e := &entry{key: o.Key(), source: o}
		e.kind, _ = o.Managed()
		p.entries[e.key], p.declared = e, append(p.declared, e)
	}
	return each(ctx, p.declared, func(ctx context.Context, e *entry) error {
		if err := p.stageOne(ctx, e); err != nil {
			return fmt.Errorf("%s: %w", e.key, err)
		}
		return nil
	})
}

func (p *planner) stageOne(ctx context.Context, e *entry) (err error) {
	if e.stored, err = p.state.Find(ctx, e.source.GroupVersionKind(), e.key.ObjectKey()); err != nil {
		return err
	}
	if p.Delete && e.stored != nil {
		e.applied = e.stored // A deletion follows the stored object.
		e.begin(None)
		return nil
	}
	if e.source, err = joinRecords(e.source, e.stored); err != nil {
		return err
	}
	set, refusal := p.setFor(e)
	merged, err := merge(p.state.Scheme(), e.source, e.stored, set)
	if err != nil {
		return err
	}
	if e.applied = merged.result; e.stored == nil {
		e.begin(Create)
	} else {
		e.begin(None)
	}
	e.step.Work.Manifest, e.step.Work.Edits, e.step.Work.Store = merged.manifest, merged.edits, merged.writes
	if len(merged.clearing) > 0 {
		e.step.Work.Clearing = &unstructured.Unstructured{Object: merged.clearing}
	}
	if e.stored != nil && meta.WasDeleted(e.stored) {
		e.callOffDeletion()
	}
	if e.stored != nil && e.managed == nil {
		e.addLocalChanges()
	}
	if refusal = cmp.Or(refusal, merged.conflict); refusal != nil {
		e.step.block(refusal.Error())
		e.step.Work.Store, e.step.Work.CallOff = false, false
	}
	return p.state.Create(ctx, e.applied)
}

func (e *entry) begin(action Action) {
	e.managed, _ = e.applied.(common.Managed)
	e.step = newStep(e.applied, action)
	e.step.Cloud, e.step.Work.Stored = e.managed != nil, e.stored
	if e.source.Unstructured != nil {
		e.step.Work.Source, e.step.Work.Declared = fmt.Sprintf("%s:%d", e.source.File, e.source.Line), e.source.Unstructured
	}
}

// callOffDeletion plans an object that is declared again as one that was never deleted.
func (e *entry) callOffDeletion() {
	if e.key.IsNamespace() {
		e.step.block(fmt.Sprintf("it is being deleted: finish that with `trimtab delete namespace %s`, then apply again", e.key.Name))
		return
	}
	e.applied.SetDeletionTimestamp(nil)
	e.step.Work.CallOff, e.step.Work.Store = true, true
}

// setFor returns the set that an object is in after the apply. A Secret or a
// config that sets share stays in the first, and a cloud resource moves only on request.
func (p *planner) setFor(e *entry) (string, error) {
	var current string
	if e.stored != nil {
		current = setOf(e.stored)
	}
	switch {
	case p.Set == "":
		return "", nil
	case current == "" || current == p.Set || strings.EqualFold(e.source.GetAnnotations()[common.AnnotationTakeOwnership], "true"):
		return p.Set, nil
	case e.kind == nil:
		return current, nil
	}
	return current, engine.InOtherSet(current, p.Set)
}

func setOf(o metav1.Object) string { return o.GetLabels()[common.LabelSet] }
