package controller

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// trackingClient is the client of everything that a pass does. It reads the
// kinds that we serve from informers, Secrets from a cache by name and the rest
// from the server, and it tells the tracker what was read.
type trackingClient struct {
	client.Client
	mgr      manager.Manager
	cache    *lazyCache
	metadata metadata.Interface
	tracker  *tracker
	secrets  *secretCache

	mu     sync.RWMutex
	served map[schema.GroupVersionKind]*lookout
}

func newTrackingClient(mgr manager.Manager) (*trackingClient, error) {
	lazy, is := mgr.GetCache().(*lazyCache)
	if !is {
		return nil, errors.New("the manager was not made with ManagerOptions")
	}
	api, err := metadata.NewForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	c := &trackingClient{Client: mgr.GetClient(), mgr: mgr, cache: lazy, metadata: api, served: map[schema.GroupVersionKind]*lookout{}}
	c.tracker = &tracker{readers: map[subject]map[reader]struct{}{}, last: map[reader][]subject{}}
	c.secrets = newSecretCache(mgr, api, c.tracker)
	c.tracker.unread = c.secrets.evict
	return c, mgr.Add(c.secrets)
}

// serve posts a lookout for a kind, unless it has one.
func (c *trackingClient) serve(gvk schema.GroupVersionKind) error {
	mapping, err := c.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.served[gvk] == nil {
		c.served[gvk] = &lookout{
			gvk: gvk, api: c.metadata.Resource(mapping.Resource), known: make(chan struct{}), occupied: make(chan struct{}),
			inform: func(ctx context.Context) (cache.Informer, error) { return c.inform(ctx, gvk) },
			occupy: func() { c.tracker.filled(gvk.GroupKind()) },
		}
		c.cache.post(c.served[gvk])
	}
	return nil
}

// lookoutOf is nil for a kind that is not served.
func (c *trackingClient) lookoutOf(gvk schema.GroupVersionKind) *lookout {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.served[gvk]
}

func (c *trackingClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	if secret, is := obj.(*corev1.Secret); is {
		return c.secrets.get(ctx, key, secret)
	}
	from, err := c.source(ctx, obj, key)
	if err != nil {
		return err
	}
	return from.Get(ctx, key, obj, opts...)
}

func (c *trackingClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	from, err := c.source(ctx, list, client.ObjectKey{Namespace: (&client.ListOptions{}).ApplyOptions(opts).Namespace})
	if err != nil {
		return err
	}
	return from.List(ctx, list, opts...)
}

// source notes a read and returns where to make it.
func (c *trackingClient) source(ctx context.Context, obj runtime.Object, key client.ObjectKey) (client.Reader, error) {
	gvk, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return nil, err
	}
	if key.Name == "" {
		gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	}
	l := c.lookoutOf(gvk)
	if _, untyped := obj.(runtime.Unstructured); untyped || l == nil {
		return c.mgr.GetAPIReader(), nil
	}
	if r := readsOf(ctx); r != nil {
		r.note(subject{gvk.GroupKind(), key})
	}
	if has, err := l.hasObjects(ctx); !has || err != nil {
		return noObjects(gvk), err
	}
	return c.cache, nil
}

// inform starts a kind's informer, and passes its changes to the tracker.
func (c *trackingClient) inform(ctx context.Context, gvk schema.GroupVersionKind) (cache.Informer, error) {
	informer, err := c.cache.GetInformerForKind(ctx, gvk, cache.BlockUntilSynced(false))
	if err == nil && hasNeighbours(gvk) {
		err = c.index(ctx, gvk)
	}
	if err != nil {
		return nil, err
	}
	changed := func(obj any) {
		if name, err := toolscache.DeletionHandlingObjectToName(obj); err == nil {
			c.tracker.changed(subject{gvk.GroupKind(), name.AsNamespacedName()}, nil)
		}
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc: func(obj any, initial bool) {
			if !initial {
				changed(obj)
			}
		},
		UpdateFunc: func(old, obj any) {
			was, _ := old.(client.Object)
			if is, _ := obj.(client.Object); matters(was, is) {
				changed(obj)
			}
		},
		DeleteFunc: changed,
	})
	return informer, err
}

// matters leaves out a config's status, or each new user would wake all the others.
func matters(was, is client.Object) bool {
	if _, managed := is.(common.Managed); managed {
		return was.GetResourceVersion() != is.GetResourceVersion()
	}
	return was.GetUID() != is.GetUID() || was.GetGeneration() != is.GetGeneration() || meta.WasDeleted(was) != meta.WasDeleted(is) ||
		!maps.Equal(was.GetAnnotations(), is.GetAnnotations())
}

func (c *trackingClient) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	return c.write(ctx, obj, func() error { return c.Client.Create(ctx, obj, opts...) })
}

func (c *trackingClient) Update(ctx context.Context, obj client.Object, opts ...client.UpdateOption) error {
	return c.write(ctx, obj, func() error { return c.Client.Update(ctx, obj, opts...) })
}

func (c *trackingClient) Patch(ctx context.Context, obj client.Object, p client.Patch, opts ...client.PatchOption) error {
	return c.write(ctx, obj, func() error { return c.Client.Patch(ctx, obj, p, opts...) })
}

func (c *trackingClient) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	if _, is := obj.(*corev1.Secret); is {
		defer c.secrets.evict(secretSubject(client.ObjectKeyFromObject(obj)))
	}
	return c.Client.Delete(ctx, obj, opts...)
}

// write keeps the Secret cache true to our own writes.
func (c *trackingClient) write(ctx context.Context, obj client.Object, send func() error) error {
	if secret, is := obj.(*corev1.Secret); is {
		return c.secrets.write(ctx, secret, send)
	}
	return send()
}
