// Package providerconfig looks after ProviderConfigs and StoreConfigs. It says
// whether they work, counts their users, and keeps them and their Secrets for as
// long as anything uses them.
package providerconfig

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

const (
	// countDelay turns a burst of new users into one status write.
	countDelay = time.Second
	// workers keeps an endpoint that does not answer from holding up other configs.
	workers = 4
)

type queue = workqueue.TypedRateLimitingInterface[binding.ConfigKey]

// Controller looks after one family's configs.
type Controller struct {
	*reconciler
	family  binding.Family
	mgr     manager.Manager
	running controller.TypedController[binding.ConfigKey]
	// start lets the controller start.
	start func()
}

// Setup adds a Controller to mgr, which starts once Watch has named a kind. c reads Secrets
// without watching them all.
func Setup(mgr manager.Manager, c client.Client, clouds *binding.Clouds, f binding.Family) (*Controller, error) {
	r := &reconciler{client: c, live: mgr.GetAPIReader(), clouds: clouds, stores: publish.NewStores(c, clouds)}
	options := controller.TypedOptions[binding.ConfigKey]{Reconciler: r, MaxConcurrentReconciles: workers, SkipNameValidation: new(true)}
	options.DefaultFromConfig(mgr.GetControllerOptions())
	running, err := controller.NewTypedUnmanaged("configs_"+strings.ReplaceAll(f.Group(), ".", "_"), options)
	if err != nil {
		return nil, fmt.Errorf("set up the configs of %s: %w", f.Group(), err)
	}
	wanted := make(chan struct{})
	return &Controller{r, f, mgr, running, sync.OnceFunc(func() { close(wanted) })}, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		select {
		case <-ctx.Done():
			return nil
		case <-wanted:
		}
		if err := running.Start(ctx); ctx.Err() == nil {
			return err
		}
		return nil
	}))
}

// Watch adds the usages, or one kind of config.
func (c *Controller) Watch(kind string) error {
	defer c.start()
	if kind == binding.KindUsage {
		wake := c.onChange(func(_ context.Context, o client.Object) []binding.ConfigKey {
			return usedBy(c.family, o.(config.Usage))
		}, countDelay)
		return c.running.Watch(source.TypedKind[client.Object](c.mgr.GetCache(), c.clouds.NewUsage(c.family), wake))
	}
	wake := c.onChange(func(ctx context.Context, o client.Object) []binding.ConfigKey {
		return c.withDependants(ctx, c.family.Key(kind, o.GetNamespace(), o.GetName()))
	}, 0)
	return c.running.Watch(source.TypedKind[client.Object](c.mgr.GetCache(), c.clouds.NewConfig(c.family, kind), wake))
}

func usedBy(f binding.Family, u config.Usage) []binding.ConfigKey {
	ref := u.GetUse().ProviderConfigReference
	keys := []binding.ConfigKey{f.Key(ref.Kind, u.GetNamespace(), ref.Name)}
	for store := range strings.FieldsFuncSeq(u.GetAnnotations()[binding.AnnotationStores], func(r rune) bool { return r == ',' }) {
		keys = append(keys, f.Key(binding.KindStoreConfig, u.GetNamespace(), store))
	}
	return keys
}

// withDependants returns a config, and those of its family that work only if it does.
func (r *reconciler) withDependants(ctx context.Context, key binding.ConfigKey) []binding.ConfigKey {
	keys, err := r.clouds.WithDependants(ctx, r.client, key)
	if err != nil {
		return []binding.ConfigKey{key} // The dependants notice at their next poll.
	}
	return slices.DeleteFunc(keys, func(k binding.ConfigKey) bool { return k.Family != key.Family })
}

// onChange wakes the configs that an object concerns, before and after its change.
func (r *reconciler) onChange(keys func(context.Context, client.Object) []binding.ConfigKey, delay time.Duration) handler.TypedEventHandler[client.Object, binding.ConfigKey] {
	wake := func(ctx context.Context, q queue, objects ...client.Object) {
		for _, o := range objects {
			for _, key := range keys(ctx, o) {
				r.wake(ctx, q, key, delay)
			}
		}
	}
	return handler.TypedFuncs[client.Object, binding.ConfigKey]{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { wake(ctx, q, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { wake(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { wake(ctx, q, e.Object) },
	}
}

// wake queues a config and those that it builds on. A first user or a deletion does not wait.
func (r *reconciler) wake(ctx context.Context, q queue, key binding.ConfigKey, delay time.Duration) {
	var woken []binding.ConfigKey
	for more := true; more && key.Check() == nil && !slices.Contains(woken, key); {
		woken = append(woken, key)
		cfg, err := r.clouds.Config(ctx, key)
		if err == nil && (cfg.GetStatus().Users == 0 || meta.WasDeleted(cfg)) {
			q.AddAfter(key, delay/10)
		} else {
			q.AddAfter(key, delay)
		}
		key, more = binding.BaseOf(key, cfg)
	}
}
