package plan

import (
	"context"
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

// FieldManager is the name under which apply owns fields.
const FieldManager = "trimtab-apply"

// Records are the annotations that tie an object to its resource. Apply keeps
// them when a manifest no longer gives them.
func Records() []string {
	return []string{
		meta.AnnotationKeyExternalName, meta.AnnotationKeyExternalCreatePending, meta.AnnotationKeyExternalCreateSucceeded,
		meta.AnnotationKeyExternalCreateFailed, common.AnnotationInstallation, common.AnnotationLocation,
		common.AnnotationDefaultedName, common.AnnotationDeclared, common.AnnotationCreatedWith,
	}
}

type planner struct {
	Options
	state    *preview.State
	entries  map[manifest.Key]*entry
	ordered  []*entry
	warnings []string
	// searched names the places in which a prune looked for marks.
	searched []string
}

// entry is an object of the files.
type entry struct {
	source manifest.Object
	// stored is nil for a new object. applied is what apply would make of it.
	stored, applied client.Object
	step            Step
	uses            []manifest.Use
	// needs are the entries that have to be examined first.
	needs []*entry

	// The rest is set for a managed object only; managed is applied, and later
	// what the examination made of it.
	kind     engine.Kind
	managed  common.Managed
	findings engine.Findings
}

// stage lays the files over the stored objects, as apply would.
func (p *planner) stage(ctx context.Context, objects []manifest.Object) error {
	for _, o := range objects {
		e := &entry{source: o}
		e.kind, _ = o.Managed()
		p.entries[o.Key()], p.ordered = e, append(p.ordered, e)
	}
	p.state.Env.Neighbours = &neighbours{state: p.state}
	return each(ctx, p.ordered, func(ctx context.Context, e *entry) error {
		if err := p.stageOne(ctx, e); err != nil {
			return fmt.Errorf("%s: %w", e.source.Key(), err)
		}
		return nil
	})
}

func (p *planner) stageOne(ctx context.Context, e *entry) (err error) {
	gvk, key := e.source.GroupVersionKind(), e.source.Key()
	if e.stored, err = p.state.Find(ctx, gvk, client.ObjectKey{Namespace: key.Namespace, Name: key.Name}); err != nil {
		return err
	}
	if e.applied, err = p.merge(e.source, e.stored); err != nil {
		return err
	}
	set, refusal := SetFor(e.source, e.stored, p.Set)
	if set != "" {
		meta.AddLabels(e.applied, map[string]string{common.LabelSet: set})
	}
	e.managed, _ = e.applied.(common.Managed)
	e.step, e.uses = newStep(e.applied, Create), usesOf(e.applied, e.kind)
	if e.step.Cloud = e.managed != nil; e.stored != nil && e.managed == nil {
		e.step.Action = None
		e.addLocalChanges()
	}
	if refusal != nil {
		e.step.block(refusal.Error())
	}
	return p.state.Create(ctx, e.applied)
}

// SetFor returns the set that an object is in after an apply in set. stored may be
// nil. A Secret or a config that sets share stays in the first, and a cloud
// resource moves only on request.
func SetFor(o manifest.Object, stored metav1.Object, set string) (string, error) {
	var current string
	if stored != nil {
		current = stored.GetLabels()[common.LabelSet]
	}
	_, mg := o.Managed()
	switch {
	case set == "":
		return "", nil
	case current == "" || current == set || strings.EqualFold(o.GetAnnotations()[common.AnnotationTakeOwnership], "true"):
		return set, nil
	case mg == nil:
		return current, nil
	}
	return current, engine.InOtherSet(current, set)
}
