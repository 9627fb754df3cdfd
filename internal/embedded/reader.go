package embedded

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

// Reader reads objects straight from a store, as the API server would answer for
// them. Starting that server and asking it would take most of a plan's time.
// It has custom resources, Namespaces, Secrets and ConfigMaps.
type Reader struct {
	store   *state.Store
	scheme  *runtime.Scheme
	mapper  *meta.DefaultRESTMapper
	kinds   map[schema.GroupVersionKind]storedKind
	current currentCRDs
}

// newReader serves the given CRDs, and those that the user stored beside them.
func newReader(store *state.Store, o Options, current currentCRDs) (*Reader, error) {
	crds := slices.Clone(o.CRDs)
	for _, stored := range store.Under(crdPrefix) {
		name := strings.TrimPrefix(stored.Key, crdPrefix)
		if !slices.ContainsFunc(crds, func(crd *extv1.CustomResourceDefinition) bool { return crd.Name == name }) {
			crd, _, err := storedCRD(store, name)
			if err != nil {
				return nil, err
			}
			crds = append(crds, crd)
		}
	}
	kinds := []storedKind{
		{gvk: corev1.SchemeGroupVersion.WithKind("Namespace"), resource: corev1.Resource("namespaces")},
		secretKind(),
		{gvk: corev1.SchemeGroupVersion.WithKind("ConfigMap"), resource: corev1.Resource("configmaps"), namespaced: true},
	}
	for _, crd := range crds {
		kinds = append(kinds, kindsOf(crd, o.Schemas)...)
	}
	r := &Reader{store: store, scheme: o.Types, current: current, mapper: mapperOf(kinds), kinds: map[schema.GroupVersionKind]storedKind{}}
	for _, k := range kinds {
		r.kinds[k.gvk] = k
	}
	return r, nil
}

// RESTMapper knows the kinds that r reads.
func (r *Reader) RESTMapper() meta.RESTMapper { return r.mapper }

// Get implements client.Reader.
func (r *Reader) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	k, err := r.kindOf(into)
	if err != nil {
		return err
	}
	stored, found := r.store.Get(k.directory(key.Namespace) + key.Name)
	if !found {
		return apierrors.NewNotFound(k.resource, key.Name)
	}
	return k.fill(stored, into)
}

// List implements client.Reader, for a namespace and labels.
func (r *Reader) List(_ context.Context, into client.ObjectList, options ...client.ListOption) error {
	k, err := r.kindOf(into)
	if err != nil {
		return err
	}
	o := new(client.ListOptions).ApplyOptions(options)
	if o.FieldSelector != nil {
		return errors.New("a copy of the state cannot be listed by field")
	}
	var items []runtime.Object
	_, untyped := into.(runtime.Unstructured)
	defaultedAfter := r.defaultedAfter(k)
	for _, encoded := range r.store.Under(k.directory(o.Namespace)) {
		var item runtime.Object = &unstructured.Unstructured{}
		if !untyped {
			if item, err = r.scheme.New(k.gvk); err != nil {
				return err
			}
		}
		object, _ := item.(client.Object)
		if !untyped && encoded.Revision > defaultedAfter {
			err = k.decodeTyped(encoded, object)
		} else {
			err = k.fill(encoded, object)
		}
		if err != nil {
			return err
		}
		if o.LabelSelector == nil || o.LabelSelector.Matches(labels.Set(object.GetLabels())) {
			items = append(items, item)
		}
	}
	return meta.SetList(into, items)
}

func (r *Reader) kindOf(o runtime.Object) (storedKind, error) {
	gvk, err := apiutil.GVKForObject(o, r.scheme)
	if err != nil {
		return storedKind{}, err
	}
	if meta.IsListType(o) {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	k, known := r.kinds[gvk]
	if !known {
		return k, &meta.NoKindMatchError{GroupKind: gvk.GroupKind(), SearchedVersions: []string{gvk.Version}}
	}
	return k, nil
}

// defaultedAfter returns the revision after which a kind's objects were stored with all the defaults that it has now.
func (r *Reader) defaultedAfter(k storedKind) int64 {
	if revision, current := r.current[k.resource.String()]; current {
		return revision
	}
	return math.MaxInt64
}

func (k storedKind) fill(stored state.Object, into runtime.Object) error {
	from, err := k.decode(stored)
	if err != nil {
		return err
	}
	if untyped, is := into.(runtime.Unstructured); is {
		untyped.SetUnstructuredContent(from.Object)
		return nil
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(from.Object, into)
}
