package manifest

import (
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/trimtab-cloud/trimtab/apis/crds"
)

// leftOut is the type of a field that a file may hold and that is not applied.
const leftOut = "left out"

// kindSchema is what is needed to read and check one kind.
type kindSchema struct {
	namespaced, secret bool
	// written describes a file: the kind's schema with its metadata spelt out.
	written *structural.Structural

	// The rest is nil for Secrets and Namespaces.
	stored *structural.Structural
	values validation.SchemaValidator
	rules  func() *cel.Validator
}

// schemas prepares each kind when it is first met: compiling the rules of all
// would take longer than most commands do.
type schemas struct {
	kinds    []schema.GroupVersionKind
	prepared map[schema.GroupVersionKind]func() *kindSchema
}

var servedSchemas = sync.OnceValue(func() *schemas {
	secret, namespace := corev1.SchemeGroupVersion.WithKind("Secret"), corev1.SchemeGroupVersion.WithKind("Namespace")
	s := &schemas{kinds: append(crds.Kinds(), secret, namespace), prepared: map[schema.GroupVersionKind]func() *kindSchema{}}
	for _, gvk := range crds.Kinds() {
		s.prepared[gvk] = sync.OnceValue(func() *kindSchema { return prepare(crds.For(gvk)) })
	}
	s.prepared[secret] = sync.OnceValue(func() *kindSchema {
		return &kindSchema{namespaced: true, secret: true, written: withMetadata(fields{
			"data": textMap(), "stringData": textMap(), "type": ofType("string"), "immutable": ofType("boolean"),
		})}
	})
	s.prepared[namespace] = sync.OnceValue(func() *kindSchema { return &kindSchema{written: withMetadata(fields{"spec": ofType(leftOut)})} })
	return s
})

// find returns nil for a kind that is not served.
func (s *schemas) find(apiVersion, kind string) *kindSchema {
	gvk := schema.FromAPIVersionAndKind(apiVersion, kind)
	if prepared := s.prepared[gvk]; prepared != nil && gvk.GroupVersion().String() == apiVersion {
		return prepared()
	}
	return nil
}

// prepare panics on a faulty CRD, because the CRDs are part of the program.
func prepare(crd *extv1.CustomResourceDefinition) *kindSchema {
	published := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	delete(published.Properties, "status")
	var props apiextensions.JSONSchemaProps
	utilruntime.Must(extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(published, &props, nil))
	stored, err := structural.NewStructural(&props)
	utilruntime.Must(err)
	values, _, err := validation.NewSchemaValidator(&props)
	utilruntime.Must(err)
	return &kindSchema{
		namespaced: crd.Spec.Scope == extv1.NamespaceScoped,
		written:    withMetadata(maps.Clone(stored.Properties)),
		stored:     stored,
		values:     values,
		rules:      sync.OnceValue(func() *cel.Validator { return cel.NewValidator(stored, true, celconfig.PerCallLimit) }),
	}
}

type fields = map[string]structural.Structural

func withMetadata(top fields) *structural.Structural {
	text := ofType("string")
	metadata := fields{
		"name": text, "namespace": text, "labels": textMap(), "annotations": textMap(),
		"finalizers": {Generic: structural.Generic{Type: "array"}, Items: &text},
	}
	for _, name := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "ownerReferences", "selfLink", "generateName",
	} {
		metadata[name] = ofType(leftOut)
	}
	top["apiVersion"], top["kind"], top["metadata"], top["status"] = text, text, object(metadata), ofType(leftOut)
	return new(object(top))
}

func ofType(name string) structural.Structural {
	return structural.Structural{Generic: structural.Generic{Type: name}}
}

func object(members fields) structural.Structural {
	s := ofType("object")
	s.Properties = members
	return s
}

func textMap() structural.Structural {
	s := ofType("object")
	s.AdditionalProperties = &structural.StructuralOrBool{Structural: new(ofType("string"))}
	return s
}
