package e2e

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

func openSnapshot(t *testing.T, dir string, definitions ...*extv1.CustomResourceDefinition) *embedded.Plane {
	t.Helper()
	return openPlaneFor(t, dir, embedded.Snapshot, definitions)
}

func openPlaneFor(t *testing.T, dir string, purpose embedded.Purpose, definitions []*extv1.CustomResourceDefinition) *embedded.Plane {
	t.Helper()
	p, err := embedded.Open(t.Context(), embedded.Options{
		State: state.Directory{Path: dir, NoSync: true}, Purpose: purpose, CRDs: definitions, Types: apis.NewScheme(),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

// The widgets stand for another provider's kind, which only the state directory knows.
func TestSnapshotAnswersAsTheAPIServerDoes(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := widgetPlane{t: t, Plane: openPlaneFor(t, dir, embedded.Run, append(crds.All(), widgetCRD()))}
	var err error
	p.Client, err = client.New(p.Config, client.Options{Scheme: apis.NewScheme()})
	p.ok(err)

	// One namespace's name starts with the other's.
	var objects []client.Object
	for _, name := range []string{"shop", "shop-2"} {
		labelled := newWidget(name, "labelled")
		labelled.SetLabels(map[string]string{"team": "shop"})
		objects = append(objects, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, newWidget(name, "plain"), labelled,
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "notes"}, Data: map[string]string{"arn": "é"}},
			&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: "key"}, Data: map[string][]byte{"bytes": {0, 0xff}}})
	}
	examples, _, err := manifest.Input{}.Load([]string{"../../examples/quickstart", "../../examples/team-account"})
	p.ok(err)
	for _, m := range examples {
		objects = append(objects, m.Defaulted())
	}
	for _, o := range objects {
		p.ok(p.Create(t.Context(), o))
	}

	want := readAll(p, p.Client, objects)
	p.ok(p.Close())
	got := readAll(p, openSnapshot(t, dir, crds.All()...).Reader, objects)
	if diff := cmp.Diff(want, got, cmpopts.IgnoreTypes(metav1.TypeMeta{}), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the server's answers (-) and the snapshot's (+) differ:\n%s", diff)
	}
}

// readAll gets each object and lists its kind, in the Go type that the engine would use.
func readAll(p widgetPlane, from preview.Stored, objects []client.Object) (answers []runtime.Object) {
	ctx, types := p.t.Context(), apis.NewScheme()
	blank := func(gvk schema.GroupVersionKind, untyped runtime.Object) runtime.Object {
		if typed, err := types.New(gvk); err == nil {
			return typed
		}
		untyped.GetObjectKind().SetGroupVersionKind(gvk)
		return untyped
	}
	for _, o := range objects {
		created, err := p.GroupVersionKindFor(o)
		p.ok(err)
		mapping, err := from.RESTMapper().RESTMapping(created.GroupKind())
		p.ok(err)
		gvk := mapping.GroupVersionKind
		into := blank(gvk, &unstructured.Unstructured{}).(client.Object)
		if err := from.Get(ctx, client.ObjectKey{Namespace: o.GetNamespace(), Name: "absent"}, into); !apierrors.IsNotFound(err) {
			p.t.Errorf("an absent %s gave %v", gvk.Kind, err)
		}
		p.ok(from.Get(ctx, client.ObjectKeyFromObject(o), into))
		answers = append(answers, into)
		for _, option := range []client.ListOption{client.InNamespace(""), client.InNamespace("shop"), client.MatchingLabels{"team": "shop"}} {
			list := blank(gvk.GroupVersion().WithKind(gvk.Kind+"List"), &unstructured.UnstructuredList{}).(client.ObjectList)
			p.ok(from.List(ctx, list, option))
			items, err := meta.ExtractList(list)
			p.ok(err)
			answers = append(answers, items...)
		}
	}
	gadget := newWidget("shop", "plain")
	gadget.SetKind("Gadget")
	if err := from.Get(ctx, client.ObjectKeyFromObject(gadget), gadget); !meta.IsNoMatchError(err) {
		p.t.Errorf("an unknown kind gave %v", err)
	}
	return answers
}

func TestSnapshotGivesOldObjectsTheDefaultsOfANewerCRD(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p, widget := openWidgetPlane(t, dir, embedded.Run), newWidget("default", "a")
	p.ok(errors.Join(p.Create(t.Context(), widget), p.Close()))

	newer := widgetCRD()
	newer.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["colour"] = extv1.JSONSchemaProps{Type: "string", Default: &extv1.JSON{Raw: []byte(`"green"`)}}
	p.ok(openSnapshot(t, dir, newer).Reader.Get(t.Context(), client.ObjectKeyFromObject(widget), widget))
	if got := widget.Object["colour"]; got != "green" {
		t.Errorf("the colour is %v", got)
	}
}
