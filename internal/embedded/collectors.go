package embedded

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/controller-manager/pkg/informerfactory"
	"k8s.io/kubernetes/pkg/controller/garbagecollector"
	"k8s.io/kubernetes/pkg/controller/namespace"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
)

const (
	collectorWorkers = 8
	// discoveryPeriod matters only for CRDs that users add: ours are there from the start.
	discoveryPeriod = 10 * time.Second
	// namespaceResync is kube-controller-manager's default.
	namespaceResync = 5 * time.Minute
)

// Collect runs the garbage collector and the namespace controller until Close,
// unless they are running. They do not watch the idle kinds, and those of a lean plane start only once they have work.
func (p *Plane) Collect(ctx context.Context) error {
	if p.collecting || p.Attached {
		return nil
	}
	stop, err := startCollectors(context.WithoutCancel(ctx), p.Config, p.idle, func(ctx context.Context) {
		if p.options.Lean != nil {
			awaitGarbage(ctx, p.store)
		}
	})
	if err != nil {
		return fmt.Errorf("start the garbage collector: %w", err)
	}
	p.onClose(stop)
	p.collecting = true
	return nil
}

// startCollectors runs the two controllers of Kubernetes that deletion relies on, once await has returned.
func startCollectors(ctx context.Context, config *rest.Config, idle []storedKind, await func(context.Context)) (stop func() error, err error) {
	config = rest.AddUserAgent(rest.CopyConfig(config), "garbage-collector")
	client, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	meta, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	trim := ctrlcache.TransformStripManagedFields()
	typed := informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(trim))
	untyped := metadatainformer.NewSharedInformerFactoryWithOptions(meta, 0, metadatainformer.WithTransform(trim))
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(client.Discovery()))
	started := make(chan struct{})
	close(started)

	ignored := maps.Clone(garbagecollector.DefaultIgnoredResources())
	for _, k := range idle {
		ignored[k.resource] = struct{}{}
	}

	ctx, cancel := context.WithCancel(ctx)
	garbage, err := garbagecollector.NewGarbageCollector(ctx, client, meta, mapper,
		ignored, informerfactory.NewInformerFactory(typed, untyped), started)
	if err != nil {
		cancel()
		return nil, err
	}
	namespaces := namespace.NewNamespaceController(ctx, client, meta, client.Discovery().ServerPreferredNamespacedResources,
		typed.Core().V1().Namespaces(), namespaceResync, corev1.FinalizerKubernetes)

	var wg sync.WaitGroup
	wg.Go(func() {
		if await(ctx); ctx.Err() != nil {
			return
		}
		typed.Start(ctx.Done())
		wg.Go(func() { garbage.Run(ctx, collectorWorkers, startTimeout) })
		wg.Go(func() { garbage.Sync(ctx, client.Discovery(), discoveryPeriod) })
		namespaces.Run(ctx, collectorWorkers)
	})
	return func() error {
		cancel()
		wg.Wait()
		return nil
	}, nil
}
