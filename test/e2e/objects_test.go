package e2e

import (
	"errors"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// A ref names an object: Kind/name, or Kind/namespace/name for the namespaced
// twin. A kind that both clouds have means AWS's, unless written Kind.gcp.
func refOf(obj client.Object) string {
	kind := obj.GetObjectKind().GroupVersionKind().Kind
	if obj.GetNamespace() == "" {
		return kind + "/" + obj.GetName()
	}
	return kind + "/" + obj.GetNamespace() + "/" + obj.GetName()
}

func (e *env) blank(ref string) *unstructured.Unstructured {
	parts := strings.Split(ref, "/")
	kind, cloud, _ := strings.Cut(parts[0], ".")
	obj := &unstructured.Unstructured{}
	obj.SetName(parts[len(parts)-1])
	if len(parts) == 3 {
		obj.SetNamespace(parts[1])
	}
	obj.SetGroupVersionKind(schema.GroupVersionKind{Version: "v1", Kind: kind})
	for _, gvk := range crds.Kinds() {
		modern := len(parts) == 3 || strings.HasPrefix(kind, "Cluster")
		if gvk.Kind == kind && strings.HasPrefix(gvk.Group, cloud) && strings.Contains(gvk.Group, ".m.") == modern {
			obj.SetGroupVersionKind(gvk)
			break
		}
	}
	return obj
}

func (e *env) parse(manifests string) []*unstructured.Unstructured {
	e.t.Helper()
	var objects []*unstructured.Unstructured
	for decoder := utilyaml.NewYAMLOrJSONDecoder(strings.NewReader(manifests), 4096); ; {
		obj := &unstructured.Unstructured{}
		err := decoder.Decode(&obj.Object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(e.t, err)
		if obj.Object != nil {
			objects = append(objects, obj)
		}
	}
}

// Apply applies YAML documents, making their namespaces, and returns the refs of the managed ones.
func (e *env) Apply(manifests string) []string {
	e.t.Helper()
	return e.applyAll(e.parse(manifests))
}

func (e *env) applyAll(objects []*unstructured.Unstructured) []string {
	e.t.Helper()
	var refs []string
	for _, obj := range objects {
		must(e.t, e.apply(obj))
		if _, managed := catalog.For(obj.GroupVersionKind().GroupKind()); managed {
			refs = append(refs, refOf(obj))
		}
	}
	return refs
}

// TryApply returns the API server's refusal, if any.
func (e *env) TryApply(manifests string) error {
	e.t.Helper()
	var errs []error
	for _, obj := range e.parse(manifests) {
		errs = append(errs, e.apply(obj))
	}
	return errors.Join(errs...)
}

func (e *env) apply(obj *unstructured.Unstructured) error {
	if ns := obj.GetNamespace(); ns != "" && ns != "default" {
		if err := e.client.Create(e.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ns}}); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return e.client.Apply(e.ctx, client.ApplyConfigurationFromUnstructured(obj.DeepCopy()), client.FieldOwner("test"), client.ForceOwnership)
}

// Patch merges YAML into an object. null removes a field.
func (e *env) Patch(ref, patch string) {
	e.t.Helper()
	data, err := yaml.YAMLToJSON([]byte(patch))
	must(e.t, err)
	must(e.t, e.client.Patch(e.ctx, e.blank(ref), client.RawPatch(client.Merge.Type(), data), client.FieldValidation("Strict")))
}

// Edit merges one line of YAML, such as "port: 5433, tags: null", into spec.forProvider.
func (e *env) Edit(ref, fields string) {
	e.t.Helper()
	e.Patch(ref, "spec: {forProvider: {"+fields+"}}")
}

// Annotate sets an annotation.
func (e *env) Annotate(ref, key, value string) {
	e.t.Helper()
	e.Patch(ref, "metadata: {annotations: {"+key+": '"+value+"'}}")
}

// Delete asks for objects to be deleted.
func (e *env) Delete(refs ...string) {
	e.t.Helper()
	for _, ref := range refs {
		must(e.t, e.client.Delete(e.ctx, e.blank(ref)))
	}
}

// Object returns an object of any kind, or nil.
func (e *env) Object(ref string) *unstructured.Unstructured {
	e.t.Helper()
	obj := e.blank(ref)
	if err := e.client.Get(e.ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
		must(e.t, client.IgnoreNotFound(err))
		return nil
	}
	return obj
}

// Get returns a managed object, in its own type.
func (e *env) Get(ref string) common.Managed {
	e.t.Helper()
	obj := e.Object(ref)
	if obj == nil {
		e.t.Fatalf("%s does not exist", ref)
	}
	mg := e.kindOf(ref).New(obj.GetNamespace() != "")
	must(e.t, runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, mg))
	return mg
}

func (e *env) kindOf(ref string) engine.Kind {
	e.t.Helper()
	k, managed := catalog.For(e.blank(ref).GroupVersionKind().GroupKind())
	if !managed {
		e.t.Fatalf("%s is no managed kind", ref)
	}
	return k
}

// Secret returns a Secret's data, or nil.
func (e *env) Secret(namespace, name string) map[string]string {
	e.t.Helper()
	var s corev1.Secret
	if err := e.client.Get(e.ctx, client.ObjectKey{Namespace: namespace, Name: name}, &s); err != nil {
		must(e.t, client.IgnoreNotFound(err))
		return nil
	}
	data := map[string]string{}
	for key, value := range s.Data {
		data[key] = string(value)
	}
	return data
}

// Kept returns the Secrets in which the controller keeps passwords and keys.
func (e *env) Kept() []corev1.Secret {
	e.t.Helper()
	var list corev1.SecretList
	must(e.t, e.client.List(e.ctx, &list, client.HasLabels{common.LabelKept}))
	return list.Items
}

// Events returns an object's events, as "Reason: message".
func (e *env) Events(ref string) []string {
	e.t.Helper()
	var list corev1.EventList
	must(e.t, e.client.List(e.ctx, &list))
	var events []string
	obj := e.blank(ref)
	for _, event := range list.Items {
		if about := event.InvolvedObject; about.Kind == obj.GetKind() && about.Name == obj.GetName() && about.Namespace == obj.GetNamespace() {
			events = append(events, event.Reason+": "+event.Message)
		}
	}
	return events
}
