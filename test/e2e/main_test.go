// Package e2e runs the real controllers and SDKs against a real API server and the sandbox.
package e2e

import (
	"context"
	"flag"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them can run than there are cores.
	_ = flag.Set("test.parallel", "4")
	debug.SetGCPercent(400) // Cores are scarcer than memory.
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	embedded.RouteLogs(io.Discard, slog.LevelError)
	code := m.Run()
	for _, p := range planes.idle {
		p.close()
	}
	os.Exit(code)
}

// plane is a control plane that one test uses at a time. Planes are reused
// because a new one compiles each CRD's rules again.
type plane struct {
	*embedded.Plane
	client client.Client
	dir    string
}

var planes struct {
	sync.Mutex
	idle []*plane
}

func takePlane(t *testing.T, private bool) *plane {
	t.Helper()
	var p *plane
	planes.Lock()
	if n := len(planes.idle); n > 0 && !private {
		p, planes.idle = planes.idle[n-1], planes.idle[:n-1]
	}
	planes.Unlock()
	if p == nil {
		p = newPlane(t, private)
	}
	t.Cleanup(func() {
		if private || p.wipe() != nil {
			p.close()
			return
		}
		planes.Lock()
		defer planes.Unlock()
		planes.idle = append(planes.idle, p)
	})
	return p
}

func newPlane(t *testing.T, private bool) *plane {
	t.Helper()
	dir, err := os.MkdirTemp("", "trimtab-e2e")
	must(t, err)
	p := &plane{dir: dir}
	p.Plane, err = embedded.Open(context.Background(), embedded.Options{State: state.Directory{Path: dir, NoSync: true}, CRDs: withoutSQL()})
	must(t, err)
	options := client.Options{Scheme: apis.NewScheme()}
	if !private { // Its kinds are fixed, so a plan's question about one that is not served needs no new discovery.
		served, err := restmapper.GetAPIGroupResources(discovery.NewDiscoveryClientForConfigOrDie(p.Config))
		must(t, err)
		options.Mapper = restmapper.NewDiscoveryRESTMapper(served)
	}
	p.client, err = client.New(p.Config, options)
	must(t, err)
	return p
}

func (p *plane) close() {
	_ = p.Close()
	_ = os.RemoveAll(p.dir)
}

// wipe removes every object but the namespaces.
func (p *plane) wipe() error {
	ctx := context.Background()
	for _, gvk := range append(crds.Kinds(), schema.GroupVersionKind{Version: "v1", Kind: "Secret"}, schema.GroupVersionKind{Version: "v1", Kind: "Event"}) {
		if catalog.InServer(gvk.Group) {
			continue
		}
		list := &metav1.PartialObjectMetadataList{}
		list.SetGroupVersionKind(gvk)
		if err := p.client.List(ctx, list); err != nil {
			return err
		}
		for _, obj := range list.Items {
			var err error
			if len(obj.GetFinalizers()) > 0 {
				err = p.client.Patch(ctx, &obj, client.RawPatch(client.Merge.Type(), []byte(`{"metadata":{"finalizers":null}}`)))
			}
			if err == nil {
				err = p.client.Delete(ctx, &obj)
			}
			if client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// withoutSQL are the CRDs of a cluster that leaves those kinds to provider-sql.
func withoutSQL() []*extv1.CustomResourceDefinition {
	return slices.DeleteFunc(slices.Clone(crds.All()), func(crd *extv1.CustomResourceDefinition) bool { return catalog.InServer(crd.Spec.Group) })
}
