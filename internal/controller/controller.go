// Package controller runs the engine against an API server: queues, watches and
// writes. It does not know whether that server is embedded.
package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/controller/providerconfig"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// DefaultNamespace is where the controller runs, and keeps passwords.
const DefaultNamespace = publish.DefaultNamespace

const fieldOwner = "trimtab-controller"

// fillTimeout ends the controllers, for a fresh start, if an informer never gets its list.
const fillTimeout = 2 * time.Minute

// Options configure the controllers.
type Options struct {
	// Installation goes into the mark of every new resource.
	Installation string
	// Namespace defaults to DefaultNamespace.
	Namespace string
	Clouds    binding.CloudOptions

	// Poll, Retry and Lag are those of engine.Timing.
	Poll, Retry, Lag time.Duration
	// NoBatch and AlwaysBatch are those of engine.Env.
	NoBatch, AlwaysBatch bool

	// Kinds defaults to the whole catalog.
	Kinds []engine.Kind
	// Legacy and Namespaced choose the scopes to serve. Neither means both.
	Legacy, Namespaced bool
	// Skip names kinds, each in one scope, whose objects are left alone. A family's configs are looked after
	// unless all its kinds of config are named.
	Skip []schema.GroupVersionKind
	// Shard limits the controllers to the objects that it matches.
	Shard labels.Selector
	// Plan, if set, limits the controllers to the objects that have a permit of that plan, and to what it lists.
	Plan string
	// Gate calls start once the kinds that it needs are installed. Nil starts at once.
	Gate func(start func() error, needs ...schema.GroupVersionKind)
	// Metrics may be nil.
	Metrics prometheus.Registerer
	Log     logr.Logger
	// BeforePass and AfterPass are told of each pass over an object. They must not block.
	BeforePass, AfterPass func(common.Managed)
}

func (o Options) inPlan(mg common.Managed) bool {
	if o.Plan == "" {
		return true
	}
	permit, _ := engine.PermitOf(mg)
	return permit.Plan == o.Plan && permit.Deleting == meta.WasDeleted(mg)
}

// ManagerOptions returns what Setup expects of a manager.
func ManagerOptions(o Options) manager.Options {
	return manager.Options{
		Scheme:     apis.NewScheme(),
		Logger:     o.Log,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		NewCache:   newLazyCache,
		Cache:      cache.Options{DefaultTransform: cache.TransformStripManagedFields()},
		Client:     client.Options{FieldOwner: fieldOwner},
		Controller: config.Controller{SkipNameValidation: new(true)},
	}
}

// Run runs the controllers until ctx ends.
func Run(ctx context.Context, cfg *rest.Config, o Options) error {
	mgr, err := manager.New(cfg, ManagerOptions(o))
	if err != nil {
		return fmt.Errorf("connect to the API server: %w", err)
	}
	if err := Setup(mgr, o); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// shared is what the controllers of all kinds have in common.
type shared struct {
	Options
	mgr     manager.Manager
	client  *trackingClient
	env     *engine.Env
	usages  *providerconfig.Usages
	metrics *metrics
}

// Setup adds the controllers to a manager made with ManagerOptions.
func Setup(mgr manager.Manager, o Options) error {
	o.Namespace = cmp.Or(o.Namespace, DefaultNamespace)
	if o.Kinds == nil {
		o.Kinds = catalog.All()
	}
	if !o.Legacy && !o.Namespaced {
		o.Legacy, o.Namespaced = true, true
	}
	c, err := newTrackingClient(mgr)
	if err != nil {
		return err
	}
	clouds, publisher := catalog.Connect(c, o.Clouds, o.Namespace)
	s := &shared{Options: o, mgr: mgr, client: c, usages: providerconfig.NewUsages(c)}
	s.env = &engine.Env{
		Reader: c, Clouds: clouds, Publisher: publisher, Neighbours: neighbours{c, o.inPlan},
		Installation: o.Installation, Namespace: o.Namespace, NoBatch: o.NoBatch, AlwaysBatch: o.AlwaysBatch, OnlyPlanned: o.Plan != "",
		Timing: engine.Timing{Poll: o.Poll, Retry: o.Retry, Lag: o.Lag}.OrDefault(),
	}
	if s.metrics, err = newMetrics(o.Metrics, clouds.Budgets()); err != nil {
		return err
	}
	for namespaced, served := range map[bool]bool{false: o.Legacy, true: o.Namespaced} {
		if !served {
			continue
		}
		if err := s.setupScope(namespaced); err != nil {
			return err
		}
	}
	return nil
}

func (s *shared) setupScope(namespaced bool) error {
	configs := map[engine.Cloud][]schema.GroupVersionKind{}
	for _, k := range s.Kinds {
		cloud := k.Info().Cloud
		if configs[cloud] == nil {
			family := binding.Family{Cloud: string(cloud), Namespaced: namespaced}
			configs[cloud] = configKinds(family)
			if err := s.setupConfigs(family); err != nil {
				return err
			}
		}
		if slices.Contains(s.Skip, k.Info().GVK(namespaced)) {
			continue
		}
		needs := append([]schema.GroupVersionKind{k.Info().GVK(namespaced)}, configs[cloud]...)
		if err := s.gated(func() error { return s.setupKind(k, namespaced) }, needs); err != nil {
			return fmt.Errorf("set up %s: %w", needs[0].GroupKind(), err)
		}
	}
	return nil
}

// gated runs start once its kinds exist, and watches them from then on.
func (s *shared) gated(start func() error, needs []schema.GroupVersionKind) error {
	open := func() error {
		for _, gvk := range needs {
			if err := s.client.serve(gvk); err != nil {
				return err
			}
		}
		return start()
	}
	if s.Gate == nil {
		return open()
	}
	s.Gate(open, needs...)
	return nil
}

// configKinds returns the provider config and usage kinds of a family, without which no managed kind can start.
func configKinds(f binding.Family) []schema.GroupVersionKind {
	kinds := []schema.GroupVersionKind{f.GVK(binding.KindUsage)}
	for _, kind := range f.ProviderKinds() {
		kinds = append(kinds, f.GVK(kind))
	}
	return kinds
}

// setupConfigs gates StoreConfigs apart. Crossplane treats their CRD as a managed
// kind's, so an activation policy may leave it out.
func (s *shared) setupConfigs(f binding.Family) error {
	skipped := func(kind string) bool { return slices.Contains(s.Skip, f.GVK(kind)) }
	if len(slices.DeleteFunc(append(f.Kinds(), binding.KindUsage), skipped)) == 0 {
		return nil
	}
	c, err := providerconfig.Setup(s.mgr, s.client, s.env.Clouds, f)
	if err != nil {
		return err
	}
	watch := func(kinds ...schema.GroupVersionKind) func() error {
		return func() (err error) {
			for _, gvk := range kinds {
				err = errors.Join(err, s.mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
					return s.onceOccupied(ctx, gvk, func(cache.Informer) error { return c.Watch(gvk.Kind) })
				})))
			}
			return err
		}
	}
	if err := s.gated(watch(configKinds(f)...), configKinds(f)); err != nil || !slices.Contains(f.Kinds(), binding.KindStoreConfig) {
		return err
	}
	stores := f.GVK(binding.KindStoreConfig)
	return s.gated(watch(stores), append(configKinds(f), stores))
}

// onceOccupied waits for the first object of a served kind, and runs start when its informer is filled.
func (s *shared) onceOccupied(ctx context.Context, gvk schema.GroupVersionKind, start func(cache.Informer) error) error {
	l := s.client.lookoutOf(gvk)
	err := l.await(ctx, l.occupied)
	if err == nil {
		filling, cancel := context.WithTimeout(ctx, fillTimeout)
		_, err = l.hasObjects(filling)
		cancel()
	}
	if err == nil {
		err = start(l.informer)
	}
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Shutting down is no failure.
	}
	return err
}
