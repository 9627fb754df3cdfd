package e2e

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

// openLeanPlane is as a command has it before it starts its controllers.
func openLeanPlane(t *testing.T, dir string, crd *extv1.CustomResourceDefinition) widgetPlane {
	t.Helper()
	p := widgetPlane{t: t}
	var err error
	p.Plane, err = embedded.Open(t.Context(), embedded.Options{
		State: state.Directory{Path: dir, NoSync: true}, Purpose: embedded.Review, CRDs: []*extv1.CustomResourceDefinition{crd},
		Lean: &embedded.Lean{Family: func(group string) string { return group }}, CollectLater: true,
	})
	p.ok(err)
	t.Cleanup(func() { p.ok(p.Close()) })
	p.ok(p.Run(t.Context(), []schema.GroupVersionKind{newWidget("", "").GroupVersionKind()}))
	p.Client, err = client.New(p.Config, client.Options{})
	p.ok(err)
	return p
}

func TestLeanPlaneListsWhatTheAPIServerWould(t *testing.T) {
	t.Parallel()
	dir, crd := t.TempDir(), widgetCRD("colour")
	p := openLeanPlane(t, dir, crd)
	p.ok(errors.Join(p.Create(t.Context(), newWidget("default", "older")), p.Close()))

	crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["colour"] = extv1.JSONSchemaProps{Type: "string", Default: &extv1.JSON{Raw: []byte(`"green"`)}}
	p = openLeanPlane(t, dir, crd)
	p.ok(p.Create(t.Context(), newWidget("default", "newer")))
	list := func(options ...client.ListOption) *unstructured.UnstructuredList {
		all := &unstructured.UnstructuredList{}
		all.SetGroupVersionKind(schema.FromAPIVersionAndKind("example.org/v1", "WidgetList"))
		p.ok(p.List(t.Context(), all, options...))
		return all
	}
	// A list of one namespace is left to the API server.
	want, got := list(client.InNamespace("default")), list()
	if diff := cmp.Diff(want.Items, got.Items); diff != "" || len(got.Items) != 2 || got.GetResourceVersion() != want.GetResourceVersion() {
		t.Errorf("the lists of versions %s (-) and %s (+) differ:\n%s", want.GetResourceVersion(), got.GetResourceVersion(), diff)
	}
}

func TestLeanPlaneCollectsGarbageOnceThereIsSome(t *testing.T) {
	t.Parallel()
	for _, leftOver := range []bool{false, true} {
		p, owner := openLeanPlane(t, t.TempDir(), widgetCRD()), newWidget("default", "owner")
		p.ok(p.Create(t.Context(), owner))
		owned := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{
			Namespace: "default", Name: "owned", OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GroupVersionKind())},
		}}
		p.ok(p.Create(t.Context(), owned))
		if leftOver {
			p.ok(errors.Join(p.Delete(t.Context(), owner), p.Collect(t.Context())))
		} else {
			p.ok(errors.Join(p.Collect(t.Context()), p.Delete(t.Context(), owner)))
		}
		p.awaitGone(owned)
	}
}

func TestLeanPlaneRecordsWhoOwnsAllButTheStatus(t *testing.T) {
	t.Parallel()
	crd, widget := widgetCRD("colour", "status"), newWidget("default", "a")
	crd.Spec.Versions[0].Subresources = &extv1.CustomResourceSubresources{Status: &extv1.CustomResourceSubresourceStatus{}}
	p := openLeanPlane(t, t.TempDir(), crd)
	widget.Object["colour"] = "green"
	p.ok(p.Create(t.Context(), widget, client.FieldOwner("painter")))
	widget.Object["status"] = "dry"
	p.ok(p.Status().Update(t.Context(), widget))
	if owners := widget.GetManagedFields(); len(owners) != 1 || owners[0].Manager != "painter" || widget.Object["status"] != "dry" {
		t.Errorf("got %v", widget.Object)
	}
}
