package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/controller"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

const (
	defaultPoll = time.Minute
	// slowPass is how long a pass must have run for the cloud to be blamed.
	slowPass = time.Second
)

// server is a session as package apply needs it.
type server struct {
	*session
	// coming are the kinds that the plan stores objects of.
	coming []schema.GroupVersionKind
	// passes holds, for each object that is being examined, when that began.
	passes sync.Map
}

func (s *server) Client(ctx context.Context) (client.Client, error) {
	if s.client != nil {
		return s.client, nil
	}
	defer s.timed("plane")()
	if err := s.plane.Run(context.WithoutCancel(ctx), s.coming); err != nil {
		return nil, err
	}
	s.config = s.plane.Config
	err := s.connect()
	return s.client, err
}

func (s *server) Watch(ctx context.Context, gvk schema.GroupVersionKind, namespace string, store cache.ReflectorStore, fail func(error)) error {
	mapping, err := s.client.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if err != nil {
		return err
	}
	c, err := dynamic.NewForConfig(s.config)
	if err != nil {
		return err
	}
	// A reflector retries for ever. A cluster's server may come back, but a stopped `up` never does, at that port.
	check := func(err error) {
		if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || (s.plane != nil && utilnet.IsConnectionRefused(err)) {
			fail(fmt.Errorf("watch %s: %w", mapping.Resource.Resource, err))
		}
	}
	api := c.Resource(mapping.Resource).Namespace(namespace)
	source := &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			o.ResourceVersion = "" // A cached list could be older than our own writes.
			if !s.controlled() {
				o.Limit = 0 // The command's own plane is quickest with a whole list.
			}
			list, err := api.List(ctx, o)
			check(err)
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			w, err := api.Watch(ctx, o)
			check(err)
			return w, err
		},
	}
	go cache.NewReflector(source, &unstructured.Unstructured{}, store, 0).RunWithContext(ctx)
	return nil
}

func (s *server) Collect(ctx context.Context) error {
	if s.controlled() {
		return nil
	}
	return s.plane.Collect(ctx)
}

func (s *server) Control(ctx context.Context, planID string) (<-chan error, error) {
	if s.controlled() || s.controllerErr != nil {
		return s.controllerErr, nil
	}
	if err := s.Collect(ctx); err != nil {
		return nil, err
	}
	return s.startControllers(ctx, controller.Options{
		Plan: planID, Skip: s.plane.Idle(), Poll: defaultPoll,
		BeforePass: func(mg common.Managed) { s.passes.Store(graph.KeyOf(mg), time.Now()) },
		AfterPass:  func(mg common.Managed) { s.passes.Delete(graph.KeyOf(mg)) },
	})
}

func (s *server) Unanswered(key graph.Key) bool {
	began, running := s.passes.Load(key)
	return running && time.Since(began.(time.Time)) > slowPass
}

func (s *server) ManagedKinds() (kinds []schema.GroupVersionKind, err error) {
	resources, err := s.resourcesWhere(func(r resource) bool { return r.Namespaced && slices.Contains(r.Categories, embedded.ManagedCategory) })
	for _, r := range resources {
		kinds = append(kinds, r.gvk())
	}
	return kinds, err
}

// startControllers runs the controllers until the session ends. The channel reports their failure.
func (s *session) startControllers(ctx context.Context, o controller.Options) (failed <-chan error, err error) {
	o.Installation, o.Log = s.plane.Installation, s.log
	if o.Clouds, err = s.cloudOptions(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.controllerErr = make(chan error, 1)
	go func() {
		defer close(s.controllerErr)
		if err := controller.Run(ctx, s.config, o); ctx.Err() == nil {
			s.controllerErr <- fmt.Errorf("the controllers stopped, see %s: %w", s.directory().LogFile(), cmp.Or(err, errors.New("no reason given")))
		}
	}()
	s.onClose(func() error {
		cancel()
		return <-s.controllerErr
	})
	return s.controllerErr, nil
}
