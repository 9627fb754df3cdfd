package embedded

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"go.etcd.io/etcd/api/v3/mvccpb"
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
)

// storedKind says where and how the API server keeps the objects of a kind.
type storedKind struct {
	gvk        schema.GroupVersionKind
	resource   schema.GroupResource
	namespaced bool
	// defaults is nil for a built-in kind.
	defaults func() (*structural.Structural, error)
}

func kindsOf(crd *extv1.CustomResourceDefinition) (kinds []storedKind) {
	for _, v := range crd.Spec.Versions {
		if !v.Served {
			continue
		}
		kinds = append(kinds, storedKind{
			gvk:        schema.GroupVersionKind{Group: crd.Spec.Group, Version: v.Name, Kind: crd.Spec.Names.Kind},
			resource:   schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural},
			namespaced: crd.Spec.Scope == extv1.NamespaceScoped,
			defaults: sync.OnceValues(func() (*structural.Structural, error) {
				var props apiextensions.JSONSchemaProps
				if err := extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(v.Schema.OpenAPIV3Schema, &props, nil); err != nil {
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

func (k storedKind) decode(kv *mvccpb.KeyValue) (*unstructured.Unstructured, error) {
	o := &unstructured.Unstructured{}
	if err := k.decodeInto(o, kv.Value); err != nil {
		// The cause could quote a Secret.
		return nil, fmt.Errorf("the stored object %s is damaged", kv.Key)
	}
	if k.defaults != nil {
		// A newer CRD may have defaults that the object was stored without.
		defaults, err := k.defaults()
		if err != nil {
			return nil, fmt.Errorf("the schema of %s: %w", k.resource, err)
		}
		defaulting.Default(o.Object, defaults)
	}
	o.SetGroupVersionKind(k.gvk)
	o.SetResourceVersion(strconv.FormatInt(kv.ModRevision, 10))
	return o, nil
}

// decodeInto reads a custom resource's JSON, or a built-in object's protobuf.
func (k storedKind) decodeInto(o *unstructured.Unstructured, data []byte) error {
	if k.defaults != nil {
		return json.Unmarshal(data, &o.Object)
	}
	typed, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), data)
	if err == nil {
		o.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	}
	return err
}
