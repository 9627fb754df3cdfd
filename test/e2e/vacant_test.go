package e2e

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestAWatchOfAnEmptyKindMissesNothing(t *testing.T) {
	t.Parallel()
	p := openWidgetPlane(t, t.TempDir(), embedded.Run)
	widgets := metadata.NewForConfigOrDie(p.Config).Resource(schema.GroupVersionResource{Group: "example.org", Version: "v1", Resource: "widgets"})
	none, err := widgets.List(t.Context(), metav1.ListOptions{})
	if p.ok(err); len(none.Items) > 0 || none.ResourceVersion == "" {
		t.Fatalf("got %+v", none)
	}
	ctx, cancel := context.WithTimeout(t.Context(), binary.Patience)
	defer cancel()
	early, err := widgets.Watch(ctx, metav1.ListOptions{ResourceVersion: none.ResourceVersion})
	p.ok(err)
	p.ok(p.Create(ctx, newWidget("default", "a")))
	one, err := widgets.List(ctx, metav1.ListOptions{})
	if p.ok(err); len(one.Items) != 1 {
		t.Errorf("got %+v", one)
	}
	p.ok(p.Delete(ctx, newWidget("default", "a")))
	// This one begins when the kind is empty again, and still has to tell of what came and went.
	late, err := widgets.Watch(ctx, metav1.ListOptions{ResourceVersion: none.ResourceVersion})
	p.ok(err)
	for name, w := range map[string]watch.Interface{"early": early, "late": late} {
		for _, want := range []watch.EventType{watch.Added, watch.Deleted} {
			event := <-w.ResultChan()
			if widget, _ := event.Object.(*metav1.PartialObjectMetadata); event.Type != want || widget.Name != "a" {
				t.Fatalf("the %s watch told %+v, want %s", name, event, want)
			}
		}
	}
}

func TestOpenAPIDocumentsFollowTheCRDs(t *testing.T) {
	t.Parallel()
	p := openWidgetPlane(t, t.TempDir(), embedded.Serve, "colour")
	api := discovery.NewDiscoveryClientForConfigOrDie(p.Config).OpenAPIV3()
	awaitFields := func(want string) {
		t.Helper()
		binary.Eventually(t, "a Widget has the fields "+want, func() bool {
			paths, err := api.Paths()
			p.ok(err)
			var document struct {
				Components struct {
					Schemas map[string]struct{ Properties map[string]struct{} }
				}
			}
			if path, served := paths["apis/example.org/v1"]; served {
				text, err := path.Schema(runtime.ContentTypeJSON)
				if err != nil || json.Unmarshal(text, &document) != nil {
					return false // It has gone since the list.
				}
			}
			return strings.Join(slices.Sorted(maps.Keys(document.Components.Schemas["org.example.v1.Widget"].Properties)), " ") == want
		})
	}
	awaitFields("apiVersion colour kind metadata")

	crd := &unstructured.Unstructured{}
	crd.SetGroupVersionKind(schema.FromAPIVersionAndKind("apiextensions.k8s.io/v1", "CustomResourceDefinition"))
	crd.SetName("widgets.example.org")
	p.ok(p.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op": "add", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/size", "value": {"type": "string"}}]`))))
	awaitFields("apiVersion colour kind metadata size")
	p.ok(p.Delete(t.Context(), crd))
	awaitFields("")
}
