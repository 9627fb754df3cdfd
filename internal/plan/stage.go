package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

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
		if e.step.Changes = localChanges(e.stored, e.applied); e.step.Changes != nil {
			e.step.Action = Update
		}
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
	return current, fmt.Errorf("it is in set %q: apply it with that --set, or annotate it with %s=true to move it to %q", current, common.AnnotationTakeOwnership, set)
}

// merge does what a server-side apply does to our schemas, in which every list
// is replaced whole. It needs no server, and no permission to write.
func (p *planner) merge(o manifest.Object, stored client.Object) (client.Object, error) {
	content := map[string]any{}
	if stored != nil {
		var err error
		if content, err = runtime.DefaultUnstructuredConverter.ToUnstructured(stored); err != nil {
			return nil, err
		}
		if err := removeApplied(content, stored.GetManagedFields()); err != nil {
			return nil, err
		}
	}
	overlay(content, o.DeepCopy().Object)
	o.Unstructured = &unstructured.Unstructured{Object: content}
	merged, err := p.state.Scheme().New(o.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Defaulted().Object, merged); err != nil {
		return nil, err
	}
	if secret, is := merged.(*corev1.Secret); is {
		settle(secret)
	}
	return merged.(client.Object), nil
}

func settle(secret *corev1.Secret) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
	if secret.Type == "" {
		secret.Type = corev1.SecretTypeOpaque
	}
}

// removeApplied takes away the fields that only an earlier apply set.
func removeApplied(content map[string]any, managers []metav1.ManagedFieldsEntry) error {
	ours, others := &fieldpath.Set{}, &fieldpath.Set{}
	for _, m := range managers {
		if m.FieldsV1 == nil || m.Subresource != "" {
			continue
		}
		var fields fieldpath.Set
		if err := fields.FromJSON(bytes.NewReader(m.FieldsV1.GetRawBytes())); err != nil {
			return fmt.Errorf("read the fields of manager %q: %w", m.Manager, err)
		}
		if m.Manager == FieldManager {
			ours = &fields
		} else {
			others = others.Union(&fields)
		}
	}
	kept := append(Records(), common.LabelSet)
	for path := range ours.Leaves().Difference(others).All() {
		if last := path[len(path)-1].FieldName; last != nil && !slices.Contains(kept, *last) {
			remove(content, path)
		}
	}
	unstructured.RemoveNestedField(content, "metadata", "managedFields")
	return nil
}

// remove also removes the parents that it leaves empty.
func remove(content map[string]any, path fieldpath.Path) {
	if path[0].FieldName == nil {
		return
	}
	name := *path[0].FieldName
	child, nested := content[name].(map[string]any)
	if nested && len(path) > 1 {
		remove(child, path[1:])
	}
	if len(path) == 1 || nested && len(child) == 0 {
		delete(content, name)
	}
}

func overlay(onto, top map[string]any) {
	for name, value := range top {
		below, belowIsMap := onto[name].(map[string]any)
		if above, aboveIsMap := value.(map[string]any); belowIsMap && aboveIsMap {
			overlay(below, above)
		} else {
			onto[name] = value
		}
	}
}

// localChanges compares two forms of a Secret, a Namespace or a config.
func localChanges(before, after client.Object) (changes []Change) {
	old, now := leaves(before), leaves(after)
	both := maps.Clone(old)
	maps.Copy(both, now)
	_, secret := after.(*corev1.Secret)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		switch {
		case bytes.Equal(old[path], now[path]):
		case secret:
			changes = append(changes, Change{Path: path, Sensitive: true})
		default:
			changes = append(changes, Change{Path: path, Old: old[path], New: now[path]})
		}
	}
	return changes
}

// leaves returns the JSON of what a manifest can declare, by path.
func leaves(o client.Object) map[string]json.RawMessage {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(o) // it came from JSON
	found := map[string]json.RawMessage{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		if members, nested := value.(map[string]any); nested {
			for name, member := range members {
				walk(path+"."+name, member)
			}
		} else if value != nil {
			found[path], _ = json.Marshal(value)
		}
	}
	for _, path := range []string{"spec", "data", "metadata.labels", "metadata.annotations"} {
		value, _, _ := unstructured.NestedFieldNoCopy(content, strings.Split(path, ".")...)
		walk(path, value)
	}
	return found
}

// edited reports whether apply would change a stored object's spec.
func (e *entry) edited() bool {
	spec := func(o client.Object) any {
		content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(o) // it came from JSON
		return content["spec"]
	}
	return !equality.Semantic.DeepEqual(spec(e.stored), spec(e.applied))
}
