package embedded

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

// storedKind says where and how the API server keeps the objects of a kind.
type storedKind struct {
	gvk        schema.GroupVersionKind
	resource   schema.GroupResource
	namespaced bool
	// schema is nil for a built-in kind.
	schema func() (*structural.Structural, error)
}

func secretKind() storedKind {
	return storedKind{gvk: corev1.SchemeGroupVersion.WithKind("Secret"), resource: corev1.Resource("secrets"), namespaced: true}
}

func kindsOf(crd *extv1.CustomResourceDefinition, schemas Schemas) (kinds []storedKind) {
	for i, v := range crd.Spec.Versions {
		if !v.Served {
			continue
		}
		kinds = append(kinds, storedKind{
			gvk:        schema.GroupVersionKind{Group: crd.Spec.Group, Version: v.Name, Kind: crd.Spec.Names.Kind},
			resource:   schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural},
			namespaced: crd.Spec.Scope == extv1.NamespaceScoped,
			schema: sync.OnceValues(func() (*structural.Structural, error) {
				var props apiextensions.JSONSchemaProps
				published := schemas.whole(crd).Spec.Versions[i].Schema.OpenAPIV3Schema
				if err := extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(published, &props, nil); err != nil {
					return nil, err
				}
				return structural.NewStructural(&props)
			}),
		})
	}
	return kinds
}

// mapperOf prefers the newest version of a kind, as discovery does.
func mapperOf(kinds []storedKind) *meta.DefaultRESTMapper {
	var versions []schema.GroupVersion
	for _, k := range kinds {
		versions = append(versions, k.gvk.GroupVersion())
	}
	slices.SortFunc(versions, func(a, b schema.GroupVersion) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), version.CompareKubeAwareVersionStrings(b.Version, a.Version))
	})
	mapper := meta.NewDefaultRESTMapper(slices.Compact(versions))
	for _, k := range kinds {
		scope := meta.RESTScopeRoot
		if k.namespaced {
			scope = meta.RESTScopeNamespace
		}
		mapper.AddSpecific(k.gvk, k.resource.WithVersion(k.gvk.Version), k.gvk.GroupVersion().WithResource(strings.ToLower(k.gvk.Kind)), scope)
	}
	return mapper
}

// directory is where the API server keeps a kind's objects, of one namespace or of all.
func (k storedKind) directory(namespace string) string {
	dir := keyPrefix + "/"
	if k.resource.Group != "" {
		dir += k.resource.Group + "/"
	}
	if dir += k.resource.Resource + "/"; k.namespaced && namespace != "" {
		dir += namespace + "/"
	}
	return dir
}

// undecodable leaves out the cause, which could quote a Secret.
func undecodable(stored state.Object) error {
	return fmt.Errorf("the stored object %s is damaged", stored.Key)
}

func (k storedKind) decode(stored state.Object) (*unstructured.Unstructured, error) {
	o := &unstructured.Unstructured{}
	if err := k.decodeInto(o, stored.Value); err != nil {
		return nil, undecodable(stored)
	}
	if k.schema != nil {
		// A newer CRD may have defaults that the object was stored without.
		defaults, err := k.schema()
		if err != nil {
			return nil, fmt.Errorf("the schema of %s: %w", k.resource, err)
		}
		defaulting.Default(o.Object, defaults)
	}
	o.SetGroupVersionKind(k.gvk)
	o.SetResourceVersion(strconv.FormatInt(stored.Revision, 10))
	return o, nil
}

// decodeTyped is the quick way to read a custom resource that has all its defaults.
func (k storedKind) decodeTyped(stored state.Object, into client.Object) error {
	if json.Unmarshal(stored.Value, into) != nil {
		return undecodable(stored)
	}
	into.GetObjectKind().SetGroupVersionKind(k.gvk)
	into.SetResourceVersion(strconv.FormatInt(stored.Revision, 10))
	return nil
}

// decodeInto reads a custom resource's JSON, or a built-in object's protobuf.
func (k storedKind) decodeInto(o *unstructured.Unstructured, data []byte) error {
	if k.schema != nil {
		return json.Unmarshal(data, &o.Object)
	}
	typed, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), data)
	if err == nil {
		o.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	return err
}
