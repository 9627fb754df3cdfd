package provider

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
)

// gateInterval is how soon a new CRD is noticed.
const gateInterval = 3 * time.Second

type resourceLister interface {
	ServerResourcesForGroupVersion(groupVersion string) (*metav1.APIResourceList, error)
}

// gate is Crossplane's safe-start: it starts each controller once the cluster
// serves its kinds from Trimtab's own CRDs. It asks discovery, which lists only established CRDs, and
// so holds no copy of the hundreds that other providers install.
type gate struct {
	discovery resourceLister
	log       logr.Logger
	// fewerLegacyKinds leaves out the kinds that are served on request. Their CRDs may be left from when they were, but not the rights to them.
	fewerLegacyKinds bool

	mu      sync.Mutex
	waiting []*waiter
}

type waiter struct {
	start  func() error
	needs  []schema.GroupVersionKind
	logged bool
}

func (g *gate) register(start func() error, needs ...schema.GroupVersionKind) {
	if g.fewerLegacyKinds && slices.ContainsFunc(needs, catalog.OnRequest) {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting = append(g.waiting, &waiter{start: start, needs: needs})
}

// Start implements manager.Runnable. It runs in the leader alone.
func (g *gate) Start(ctx context.Context) error {
	for {
		if err := g.open(); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(gateInterval):
		}
	}
}

// open starts what can start now.
func (g *gate) open() error {
	g.mu.Lock()
	waiting := g.waiting
	g.waiting = nil
	g.mu.Unlock()

	served := map[schema.GroupVersion][]metav1.APIResource{}
	missing := func(gvk schema.GroupVersionKind) bool {
		resources, asked := served[gvk.GroupVersion()]
		if !asked {
			resources = g.resources(gvk.GroupVersion())
			served[gvk.GroupVersion()] = resources
		}
		return !slices.ContainsFunc(resources, func(r metav1.APIResource) bool {
			return r.Kind == gvk.Kind && !strings.Contains(r.Name, "/") && !catalog.OthersServe(gvk.GroupKind(), r.Categories)
		})
	}
	for _, w := range waiting {
		i := slices.IndexFunc(w.needs, missing)
		if i < 0 {
			if err := w.start(); err != nil {
				return fmt.Errorf("start the controller of %v: %w", w.needs, err)
			}
			continue
		}
		if !w.logged {
			g.log.Info("Waiting for a CRD", "kind", w.needs[i].GroupKind().String())
			w.logged = true
		}
		g.mu.Lock()
		g.waiting = append(g.waiting, w)
		g.mu.Unlock()
	}
	return nil
}

func (g *gate) resources(gv schema.GroupVersion) []metav1.APIResource {
	list, err := g.discovery.ServerResourcesForGroupVersion(gv.String())
	if err != nil {
		if !apierrors.IsNotFound(err) {
			g.log.Error(err, "Cannot tell which kinds are served", "groupVersion", gv.String())
		}
		return nil
	}
	return list.APIResources
}
