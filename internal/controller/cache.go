package controller

import (
	"context"
	"slices"
	"sync"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// lazyCache is the manager's cache with the lookouts. So they run in a standby too,
// and readiness and the first pass wait for them as they do for the informers.
type lazyCache struct {
	cache.Cache

	mu       sync.Mutex
	lookouts []*lookout
	// launch is nil until Start.
	launch func(*lookout)
}

func newLazyCache(config *rest.Config, o cache.Options) (cache.Cache, error) {
	informers, err := cache.New(config, o)
	return &lazyCache{Cache: informers}, err
}

func (c *lazyCache) post(l *lookout) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lookouts = append(c.lookouts, l)
	if c.launch != nil {
		c.launch(l)
	}
}

func (c *lazyCache) posted() []*lookout {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.lookouts)
}

func (c *lazyCache) Start(ctx context.Context) error {
	c.mu.Lock()
	c.launch = func(l *lookout) { go l.run(ctx) }
	for _, l := range c.lookouts {
		c.launch(l)
	}
	c.mu.Unlock()
	return c.Cache.Start(ctx)
}

func (c *lazyCache) WaitForCacheSync(ctx context.Context) bool {
	for _, l := range c.posted() {
		if _, err := l.hasObjects(ctx); err != nil {
			return false
		}
	}
	return c.Cache.WaitForCacheSync(ctx)
}

// noObjects answers for a kind that is known to be empty, as its informer would.
type noObjects schema.GroupVersionKind

func (gvk noObjects) Get(_ context.Context, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
	return kerrors.NewNotFound(schema.GroupResource{Group: gvk.Group, Resource: gvk.Kind}, key.Name)
}

func (noObjects) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	return apimeta.SetList(list, nil)
}
