package binding

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	kmeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

var servedScheme = sync.OnceValue(apis.NewScheme)

// target is an object that a link leads to.
type target struct {
	link   Link
	gvk    schema.GroupVersionKind
	name   string
	policy *xpv2.Policy
}

func (t target) String() string { return t.gvk.Kind + "/" + t.name }

// NamespacedGroup returns the group that holds the namespaced twins of a group's kinds.
func NamespacedGroup(group string) string {
	return strings.Replace(group, ".crossplane.io", ".m.crossplane.io", 1)
}

func (r Resolver) target(link Link, ref xpv2.Reference) target {
	gk := link.Target
	if r.Object.GetNamespace() != "" {
		gk.Group = NamespacedGroup(gk.Group)
	}
	t := target{link: link, gvk: gk.WithVersion(""), name: ref.Name, policy: ref.Policy}
	for _, gv := range servedScheme().PrioritizedVersionsForGroup(gk.Group) {
		if servedScheme().Recognizes(gv.WithKind(gk.Kind)) {
			t.gvk.Version = gv.Version
		}
	}
	return t
}

func (r Resolver) anyTarget(link Link, ref common.ObjectReference) target {
	link.From = ref.FieldPath
	t := target{link: link, gvk: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind), name: ref.Name}
	if ref.APIVersion != "" {
		return t
	}
	for gvk := range servedScheme().AllKnownTypes() {
		// Such a reference asks for a cloud's id, so a bare Role or User is never the one in a database.
		if gvk.Kind == ref.Kind && !strings.Contains(gvk.Group, ".sql.") && strings.Contains(gvk.Group, ".m.") == (r.Object.GetNamespace() != "") {
			t.gvk = gvk
		}
	}
	return t
}

func unlessOptional(err error, p *xpv2.Policy) error {
	if p.IsResolutionPolicyOptional() && kind.ClassOf(err) == kind.Blocked {
		return nil
	}
	return err
}

// named resolves a reference by name.
func (r Resolver) named(ctx context.Context, t target) ([]answer, error) {
	obj, err := r.get(ctx, &t)
	if err == nil {
		if !r.Preview && obj.GetUID() != "" && obj.GetUID() == r.Object.GetUID() {
			obj = r.Object // A cache may lack what its last pass stored, and nothing would wake it.
		}
		return r.read(t, obj)
	}
	last := r.last(t)
	if len(last) == 0 || kind.ClassOf(err) != kind.Blocked {
		return nil, err
	}
	if !t.policy.IsResolvePolicyAlways() {
		return last, nil
	}
	if gone, failure := r.uninstalled(ctx, t); gone || failure != nil {
		return last, failure
	}
	return nil, err
}

// selected resolves a selector. A single one stays with its last choice for as
// long as that matches.
func (r Resolver) selected(ctx context.Context, link Link, selector *xpv2.Selector) ([]answer, error) {
	t := r.target(link, xpv2.Reference{})
	matches, err := r.list(ctx, &t, selector)
	last := recorded(r.Object, link)
	lost := func(ref answer) bool {
		return !slices.ContainsFunc(matches, func(o client.Object) bool { return o.GetName() == ref.Name })
	}
	if slices.ContainsFunc(last, lost) {
		if gone, failure := r.uninstalled(ctx, t); gone || failure != nil {
			return last, failure
		}
	}
	if err != nil {
		return nil, err
	}
	if len(matches) == 0 {
		if len(last) > 0 && !selector.Policy.IsResolvePolicyAlways() {
			return last, nil
		}
		return nil, kind.Awaiting(kind.Blocked.Errorf("no %s matches the selector", t.gvk.Kind))
	}
	if !link.many {
		chosen := slices.IndexFunc(matches, func(o client.Object) bool { return len(last) > 0 && o.GetName() == last[0].Name })
		matches = matches[max(chosen, 0):][:1]
	}
	var found []answer
	for _, obj := range matches {
		t.name = obj.GetName()
		answers, err := r.read(t, obj)
		if err != nil {
			return nil, err
		}
		found = append(found, answers...)
	}
	return found, nil
}

func (r Resolver) last(t target) []answer {
	return slices.DeleteFunc(recorded(r.Object, t.link), func(a answer) bool { return a.Kind != t.gvk.Kind || a.Name != t.name })
}

// read takes the values from a target: one, or all that its look-up has found. New ones wait until it is Ready.
func (r Resolver) read(t target, obj client.Object) ([]answer, error) {
	pending := r.Preview && r.Pending != nil && r.Pending(obj)
	values, err := t.values(obj, pending)
	if err != nil {
		return nil, err
	}
	answerOf := func(value string, unknown bool) answer {
		return answer{common.ResolvedReference{Field: t.link.Path, APIVersion: t.gvk.GroupVersion().String(), Kind: t.gvk.Kind, Name: t.name, Value: value}, unknown, matchesOf(obj) != nil}
	}
	var found []answer
	for _, value := range values {
		found = append(found, answerOf(value, false))
	}
	last := r.last(t)
	switch same := slices.EqualFunc(found, last, func(a, b answer) bool { return a.Value == b.Value }); {
	case len(last) > 0 && !pending && len(found) == 0:
		return last, nil
	case len(found) > 0 && (r.Preview || same || (t.link.Later && matchesOf(obj) == nil && exists(obj)) || (ready(obj) && !looksAgain(obj))):
		return found, nil
	case r.Preview:
		return []answer{answerOf(Unknown, true)}, nil
	case t.link.id != "" && ready(obj):
		return nil, kind.Blocked.Errorf("%s has no %s in its status: give fieldPath, or the %[2]s itself", t, t.link.id)
	default:
		return nil, kind.Blocked.Errorf("%w %s to be Ready", ErrWaiting, t)
	}
}

func matchesOf(obj client.Object) []string {
	if mg, ours := obj.(common.Managed); ours {
		return mg.GetStatus().Trimtab.Matches
	}
	return nil
}

// looksAgain reports whether an object's matches are those of an earlier spec.
func looksAgain(obj client.Object) bool {
	return matchesOf(obj) != nil && obj.(common.Managed).GetStatus().ObservedGeneration != obj.GetGeneration()
}

// exists reports whether an object of ours has made or seen its resource.
func exists(obj client.Object) bool {
	mg, ours := obj.(common.Managed)
	return ours && (mg.GetStatus().Trimtab.ResourceID != "" || !meta.GetExternalCreateSucceeded(mg).IsZero())
}

func (t target) values(obj client.Object, pending bool) ([]string, error) {
	if matches := matchesOf(obj); len(matches) > 1 {
		if !t.link.many || t.link.From != "" || t.link.id != "" {
			return nil, kind.Invalid.Errorf("%s finds %d resources, and one is needed: narrow its lookup", t, len(matches))
		}
		return matches, nil
	}
	if value := t.value(obj, pending); value != "" {
		return []string{value}, nil
	}
	return nil, nil
}

// value returns what obj holds for the link, or "". The status of a pending
// object describes an earlier resource, so it is not read.
func (t target) value(obj client.Object, pending bool) string {
	if t.link.From == "" && t.link.id == "" {
		return meta.GetExternalName(obj)
	}
	paved, err := fieldpath.PaveObject(obj)
	if err != nil {
		return ""
	}
	paths := []string{t.link.From}
	if t.link.From == "" {
		paths = t.idPaths(paved)
	}
	for _, path := range paths {
		if pending && (strings.HasPrefix(path, "status.") || strings.HasPrefix(path, "status[")) {
			continue
		}
		if value, _ := paved.GetString(path); value != "" && strings.HasPrefix(value, t.link.prefix) {
			return value
		}
	}
	return ""
}

// idPaths finds where an object may keep the link's sort of id; providers spell the field in many ways.
func (t target) idPaths(paved *fieldpath.Paved) []string {
	paths, _ := paved.ExpandWildcards("status.atProvider[*]")
	paths = slices.DeleteFunc(paths, func(path string) bool {
		name := strings.TrimPrefix(path, "status.atProvider.")
		return !strings.EqualFold(name, t.link.id) && !strings.EqualFold(name, t.gvk.Kind+t.link.id)
	})
	return append(paths, "metadata.annotations["+meta.AnnotationKeyExternalName+"]")
}

// ready is also true of another provider's object that has no Ready condition.
func ready(obj client.Object) bool {
	if mg, ours := obj.(resource.Conditioned); ours {
		return common.Serves(mg.GetCondition(xpv2.TypeReady))
	}
	var status xpv2.ConditionedStatus
	if paved, err := fieldpath.PaveObject(obj); err == nil {
		_ = paved.GetValueInto("status", &status)
	}
	return status.GetCondition(xpv2.TypeReady).Status != corev1.ConditionFalse
}

func (r Resolver) get(ctx context.Context, t *target) (client.Object, error) {
	obj, err := blank[client.Object](r, t, "", &unstructured.Unstructured{})
	if err == nil {
		err = r.Reader.Get(ctx, client.ObjectKey{Namespace: r.Object.GetNamespace(), Name: t.name}, obj)
	}
	// A client ignores the namespace of a cluster-scoped kind, which a tenant may not reach.
	if kerrors.IsNotFound(err) || (err == nil && obj.GetNamespace() != r.Object.GetNamespace()) {
		return nil, kind.Awaiting(kind.Blocked.Errorf("waiting for %s, which does not exist", t))
	}
	return obj, t.explain(err)
}

func (r Resolver) list(ctx context.Context, t *target, selector *xpv2.Selector) ([]client.Object, error) {
	list, err := blank[client.ObjectList](r, t, "List", &unstructured.UnstructuredList{})
	if err == nil {
		err = r.Reader.List(ctx, list, client.InNamespace(r.Object.GetNamespace()), client.MatchingLabels(selector.MatchLabels))
	}
	if err != nil {
		return nil, t.explain(err)
	}
	var matches []client.Object
	sameController := selector.MatchControllerRef != nil && *selector.MatchControllerRef
	err = kmeta.EachListItem(list, func(item runtime.Object) error {
		obj, isObject := item.(client.Object)
		if isObject && !meta.WasDeleted(obj) && (!sameController || meta.HaveSameController(obj, r.Object)) {
			matches = append(matches, obj)
		}
		return nil
	})
	slices.SortFunc(matches, func(a, b client.Object) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return matches, err
}

// blank returns an empty object or list of the target's kind: typed if we serve
// it, and otherwise the given one, at the version that the API server prefers.
func blank[T runtime.Object](r Resolver, t *target, suffix string, foreign T) (T, error) {
	if obj, err := servedScheme().New(t.gvk.GroupVersion().WithKind(t.gvk.Kind + suffix)); err == nil {
		if typed, fits := obj.(T); fits {
			return typed, nil
		}
	}
	if t.gvk.Version == "" {
		mapper, maps := r.Reader.(interface{ RESTMapper() kmeta.RESTMapper })
		if !maps {
			return foreign, &kmeta.NoKindMatchError{GroupKind: t.gvk.GroupKind()}
		}
		mapping, err := mapper.RESTMapper().RESTMapping(t.gvk.GroupKind())
		if err != nil {
			return foreign, err
		}
		t.gvk = mapping.GroupVersionKind
	}
	foreign.GetObjectKind().SetGroupVersionKind(t.gvk.GroupVersion().WithKind(t.gvk.Kind + suffix))
	return foreign, nil
}

func (t target) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case kmeta.IsNoMatchError(err):
		return kind.Blocked.Errorf("the kind %s is not installed here: give the id in %s instead of a reference", t.gvk.GroupKind(), t.link.Path)
	case kerrors.IsForbidden(err):
		return kind.Blocked.Errorf("the controller may not read %s objects: grant that, or give the id in %s", t.gvk.GroupKind(), t.link.Path)
	default:
		return fmt.Errorf("read %s: %w", t.gvk.Kind, err)
	}
}
