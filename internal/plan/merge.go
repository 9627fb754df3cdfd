package plan

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

// FieldManager is the name under which apply owns fields.
const FieldManager = "trimtab-apply"

// records are the annotations that tie an object to its resource. They stay
// when a manifest that gave them, such as an import or a backup, no longer does.
func records() []string {
	return append(common.ControllersAnnotations(), meta.AnnotationKeyExternalName,
		meta.AnnotationKeyExternalCreatePending, meta.AnnotationKeyExternalCreateSucceeded, meta.AnnotationKeyExternalCreateFailed)
}

// CommandsAnnotations are set anew by each command that has work for the controller.
func CommandsAnnotations() []string {
	return []string{common.AnnotationPermit, meta.AnnotationKeyReconcileRequestedAt}
}

// merged is a manifest laid over a stored object.
type merged struct {
	// manifest is what to send, and result what the server makes of it.
	manifest *unstructured.Unstructured
	result   client.Object
	// edits says that result differs from the stored object. writes is also set
	// where only the ownership of fields or a finalizer may change.
	edits, writes bool
	// clearing is a merge patch of the spec that has to go first, if any.
	clearing map[string]any
	// conflict says why the manifest cannot go with the fields that others gave the stored object.
	conflict error
}

// merge works out a server-side apply with the server's own library, so that a
// plan needs no server and no permission to write. stored may be nil.
func merge(types *runtime.Scheme, o manifest.Object, stored client.Object, set string) (m merged, err error) {
	m = merged{manifest: sendable(o, set), edits: true, writes: true}
	if o.Unstructured = m.manifest; stored == nil {
		m.result, err = typed(types, o)
		return m, err
	}
	if repeats(types, o, stored) {
		m.result, m.edits, m.writes = stored.DeepCopyObject().(client.Object), false, m.mayDropFinalizer(stored)
		return m, nil
	}
	return layOver(m, types, o, stored)
}

// layOver makes the merge in full. o holds m.manifest.
func layOver(m merged, types *runtime.Scheme, o manifest.Object, stored client.Object) (_ merged, err error) {
	if o.Unstructured, err = serverSideApply(types, stored, m.manifest); err != nil {
		return m, err
	}
	if emptied := nulls(o.Object["spec"]); len(emptied) > 0 {
		m.clearing = clearingPatch(emptied, stored, m.manifest)
	}
	if m.result, err = typed(types, o); err != nil {
		return m, err
	}
	m.keepRecords(stored)
	if mg, is := m.result.(common.Managed); is {
		mg.CopyStatusFrom(stored.(common.Managed))
	}
	m.edits = !equality.Semantic.DeepEqual(m.result, stored)
	if m.edits {
		m.conflict = conflictIn(o, m.manifest)
	}
	appliedBefore := slices.ContainsFunc(stored.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Manager == FieldManager })
	m.writes = m.edits || !appliedBefore || m.mayDropFinalizer(stored)
	if k, mg := o.Managed(); mg != nil && m.edits {
		if declared := k.Declared(stored.(common.Managed)); declared != stored.GetAnnotations()[common.AnnotationDeclared] {
			m.annotate(common.AnnotationDeclared, declared)
		}
	}
	return m, nil
}

func (m *merged) mayDropFinalizer(stored client.Object) bool {
	return slices.ContainsFunc(stored.GetFinalizers(), func(f string) bool {
		return !IsOurFinalizer(f) && !slices.Contains(m.manifest.GetFinalizers(), f)
	})
}

// conflictIn checks the result of a merge, if its spec holds more than the manifest's.
func conflictIn(result manifest.Object, given *unstructured.Unstructured) error {
	result.Unstructured = result.DeepCopy()
	for _, path := range nulls(result.Object["spec"]) {
		unstructured.RemoveNestedField(result.Object, append([]string{"spec"}, path...)...)
	}
	if equality.Semantic.DeepEqual(result.Object["spec"], given.Object["spec"]) {
		return nil
	}
	if broken := result.BrokenRules(); len(broken) > 0 {
		return fmt.Errorf("with the fields that the stored object has from elsewhere, such as kubectl, it would be invalid: %s", strings.Join(broken, "; "))
	}
	return nil
}

// IsOurFinalizer reports whether one of Trimtab's controllers sets a finalizer.
func IsOurFinalizer(name string) bool {
	return strings.HasSuffix(name, ".crossplane.io") || strings.HasPrefix(name, "trimtab.io/")
}

// sendable returns the manifest as it goes to the server.
func sendable(o manifest.Object, set string) *unstructured.Unstructured {
	// The spec is most of an object's size, and nothing changes it, so it is shared.
	u := &unstructured.Unstructured{Object: maps.Clone(o.Object)}
	delete(u.Object, "spec")
	if u = u.DeepCopy(); o.Object["spec"] != nil {
		u.Object["spec"] = o.Object["spec"]
	}
	u.SetNamespace(o.Key().Namespace)
	if set != "" {
		meta.AddLabels(u, map[string]string{common.LabelSet: set})
	}
	for _, key := range CommandsAnnotations() {
		unstructured.RemoveNestedField(u.Object, "metadata", "annotations", key)
	}
	// The server does not track who owns stringData, so a key removed from it would stay.
	if plain, ok, _ := unstructured.NestedStringMap(u.Object, "stringData"); ok {
		for key, value := range plain {
			_ = unstructured.SetNestedField(u.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", key) // data was validated as a map.
		}
		delete(u.Object, "stringData")
	}
	return u
}

// serverSideApply needs no schema, since the specs of all our kinds merge their
// maps by key and replace their lists whole.
func serverSideApply(types *runtime.Scheme, stored client.Object, config *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(stored)
	if err != nil {
		return nil, err
	}
	live, gvk := &unstructured.Unstructured{Object: content}, config.GroupVersionKind()
	if _, is := stored.(common.Managed); is {
		delete(content, "status") // No manifest sets it, and it is most of the work.
		live.SetManagedFields(slices.DeleteFunc(slices.Clone(stored.GetManagedFields()), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource != "" }))
	}
	manager, err := managedfields.NewDefaultCRDFieldManager(managedfields.NewDeducedTypeConverter(), oneVersion{types},
		unstructuredscheme.NewUnstructuredDefaulter(), unstructuredscheme.NewUnstructuredCreator(), gvk, gvk.GroupVersion(), "", nil)
	if err != nil {
		return nil, err
	}
	result, err := manager.Apply(live, config.DeepCopy(), FieldManager, true)
	if err != nil {
		return nil, err
	}
	applied, _ := result.(*unstructured.Unstructured)
	applied.SetManagedFields(nil)
	dropAbandoned(applied, config, stored.GetManagedFields())
	return applied, nil
}

// nulls returns the paths, below a value, of the members that are null.
func nulls(value any) (paths [][]string) {
	members, _ := value.(map[string]any)
	for name, member := range members {
		if member == nil {
			paths = append(paths, []string{name})
		}
		for _, below := range nulls(member) {
			paths = append(paths, append([]string{name}, below...))
		}
	}
	return paths
}

// clearingPatch removes the spec's objects at paths, or their members where the
// manifest gives them empty. A server-side apply that takes away an object's
// last member leaves null, which no CRD accepts.
func clearingPatch(paths [][]string, stored client.Object, manifest *unstructured.Unstructured) map[string]any {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(stored) // It came from JSON.
	patch := map[string]any{}
	for _, path := range paths {
		path = append([]string{"spec"}, path...)
		if given, _, _ := unstructured.NestedFieldNoCopy(manifest.Object, path...); given == nil {
			_ = unstructured.SetNestedField(patch, nil, path...)
			continue
		}
		members, _, _ := unstructured.NestedMap(content, path...)
		for name := range members {
			_ = unstructured.SetNestedField(patch, nil, append(slices.Clone(path), name)...)
		}
	}
	return patch
}

// oneVersion converts nothing: each kind is served in a single version.
type oneVersion struct{ runtime.ObjectConvertor }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

// typed returns an object with the server's defaults.
func typed(types *runtime.Scheme, o manifest.Object) (client.Object, error) {
	empty, err := types.New(o.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Defaulted().Object, empty); err != nil {
		return nil, err
	}
	switch o := empty.(type) {
	case *corev1.Secret:
		if o.Type == "" {
			o.Type = corev1.SecretTypeOpaque
		}
	case *corev1.Namespace:
		metav1.SetMetaDataLabel(&o.ObjectMeta, corev1.LabelMetadataName, o.Name)
	}
	return empty.(client.Object), nil
}

// keepRecords carries over what the apply would drop, and has to stay.
func (m *merged) keepRecords(stored client.Object) {
	m.result.SetManagedFields(stored.GetManagedFields())
	for _, key := range records() {
		value, had := stored.GetAnnotations()[key]
		if mg, is := stored.(common.Managed); is && had && key == meta.AnnotationKeyExternalName {
			value, had = engine.TiedName(mg)
		}
		if _, stays := m.result.GetAnnotations()[key]; had && !stays {
			m.annotate(key, value)
		}
	}
	if set := setOf(stored); set != "" && setOf(m.result) == "" {
		meta.AddLabels(m.manifest, map[string]string{common.LabelSet: set})
		meta.AddLabels(m.result, map[string]string{common.LabelSet: set})
	}

	// The rest is no part of the manifest, and only keeps an unchanged object from looking edited.
	earlier := maps.Clone(stored.GetAnnotations())
	maps.DeleteFunc(earlier, func(key, _ string) bool { return !slices.Contains(CommandsAnnotations(), key) })
	if len(earlier) > 0 {
		meta.AddAnnotations(m.result, earlier)
	}
	// The server merges finalizers as a set.
	m.result.SetFinalizers(slices.Clone(stored.GetFinalizers()))
	for _, finalizer := range m.manifest.GetFinalizers() {
		meta.AddFinalizer(m.result, finalizer)
	}
}

func (m *merged) annotate(key, value string) {
	meta.AddAnnotations(m.manifest, map[string]string{key: value})
	meta.AddAnnotations(m.result, map[string]string{key: value})
}
