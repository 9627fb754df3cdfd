package controller

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

const (
	// workers serve one kind in one scope. The other two are explained at lanes.
	workers, sharedPlaces, laneWidth = 24, 12, 6
	// shutdownGrace lets a pass record the answer to a write that is in flight.
	shutdownGrace = 3 * time.Second
)

// reconciler queues the objects of one kind in one scope for the engine.
type reconciler struct {
	*shared
	kind       engine.Kind
	namespaced bool
	gvk        schema.GroupVersionKind
	definition knownDefinition
	lanes      *lanes
	// queue is set before the first pass.
	queue workqueue.TypedRateLimitingInterface[reconcile.Request]

	mu      sync.Mutex
	objects map[reconcile.Request]*objectState
}

// objectState is kept between passes. Only the pass over the object touches it, but for prompted.
type objectState struct {
	// prompted says that something which the last pass read has changed.
	prompted atomic.Bool

	history history
	memory  engine.Memory
	// written is the resourceVersion of our last write, which the cache may not have yet.
	written string
}

// setupKind has the leader run a kind's controller from its first object on.
func (s *shared) setupKind(k engine.Kind, namespaced bool) error {
	gvk := k.Info().GVK(namespaced)
	return s.mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		count := s.metrics.stateCounter(gvk)
		return s.onceOccupied(ctx, gvk, func(informer cache.Informer) error {
			if count != nil {
				if _, err := informer.AddEventHandler(count); err != nil {
					return err
				}
			}
			return s.runKind(ctx, k, namespaced)
		})
	}))
}

// unmanaged leaves a builder's controller for its caller to start. A manager that is stopping takes nothing more.
type unmanaged struct{ manager.Manager }

func (unmanaged) Add(manager.Runnable) error { return nil }

func (s *shared) runKind(ctx context.Context, k engine.Kind, namespaced bool) error {
	r := &reconciler{shared: s, kind: k, namespaced: namespaced, gvk: k.Info().GVK(namespaced), objects: map[reconcile.Request]*objectState{}}
	r.lanes = newLanes(laneWidth, sharedPlaces, func(req reconcile.Request) { r.queue.Add(req) })
	c, err := builder.ControllerManagedBy(unmanaged{s.mgr}).
		Named("managed/"+strings.ToLower(r.gvk.GroupKind().String())).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(k.New(namespaced), builder.WithPredicates(predicate.Funcs{UpdateFunc: usersEdit})).
		WatchesRawSource(source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.queue = q
			return nil
		})).
		Build(r)
	if err != nil {
		return fmt.Errorf("set up %s: %w", r.gvk.GroupKind(), err)
	}
	return c.Start(ctx)
}

func (r *reconciler) wake(req reconcile.Request) {
	r.stateOf(req).prompted.Store(true)
	r.queue.Add(req)
}

// usersEdit tells a change that calls for a pass from the controller's own writes.
func usersEdit(e event.UpdateEvent) bool {
	was, is := e.ObjectOld, e.ObjectNew
	if was.GetUID() != is.GetUID() || was.GetGeneration() != is.GetGeneration() || meta.WasDeleted(was) != meta.WasDeleted(is) ||
		!maps.Equal(was.GetLabels(), is.GetLabels()) || len(is.GetFinalizers()) < len(was.GetFinalizers()) {
		return true
	}
	return !maps.Equal(usersAnnotations(was), usersAnnotations(is))
}

func usersAnnotations(o client.Object) map[string]string {
	a := maps.Clone(o.GetAnnotations())
	if a[meta.AnnotationKeyExternalName] == a[common.AnnotationDefaultedName] {
		delete(a, meta.AnnotationKeyExternalName)
	}
	maps.DeleteFunc(a, func(key, _ string) bool {
		return strings.HasPrefix(key, "crossplane.io/external-create-") || slices.Contains(common.ControllersAnnotations(), key)
	})
	return a
}

// Reconcile makes one pass over one object.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	defer r.lanes.leave(req)
	if ctx.Err() != nil {
		return reconcile.Result{}, nil //nolint:nilerr // Shutting down is no failure.
	}
	state := r.stateOf(req)
	mg, err := r.get(ctx, req, state)
	if kerrors.IsNotFound(err) || (err == nil && !r.serves(mg)) {
		r.forget(req)
		return reconcile.Result{}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	why := urgencyOf(mg, state)
	if !r.lanes.enter(req, r.laneOf(mg), why) {
		return reconcile.Result{}, nil
	}
	state.prompted.Store(false)

	ctx, cancel := withGrace(ctx)
	defer cancel()
	if why == forPoll {
		ctx = budget.Routine(ctx)
	}
	run := &run{reconciler: r, state: state, mg: mg, stored: engine.Copy(mg)}
	if r.BeforePass != nil {
		r.BeforePass(mg)
	}
	reads := r.client.tracker.begin(reader{r, req})
	next, err := run.do(withReads(ctx, reads))
	reads.end()
	if r.AfterPass != nil {
		r.AfterPass(run.mg)
	}
	if kerrors.IsConflict(err) {
		next, err = r.env.Timing.Retry/50, nil
	}
	if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	result := reconcile.Result{RequeueAfter: next, Priority: new(0)}
	if engine.Quiet(run.mg) {
		result.Priority = new(handler.LowPriority)
	}
	return result, nil
}

// get reads the object from the cache, unless that has yet to see our own last write.
func (r *reconciler) get(ctx context.Context, req reconcile.Request, state *objectState) (common.Managed, error) {
	mg := r.kind.New(r.namespaced)
	err := r.mgr.GetCache().Get(ctx, req.NamespacedName, mg)
	if err == nil && newer(state.written, mg.GetResourceVersion()) {
		mg = r.kind.New(r.namespaced)
		err = r.mgr.GetAPIReader().Get(ctx, req.NamespacedName, mg)
		mg.SetManagedFields(nil)
	}
	mg.GetObjectKind().SetGroupVersionKind(r.gvk)
	return mg, err
}

// serves leaves out other shards' objects, those that the command's plan does not list, and those that we have let go of.
func (r *reconciler) serves(mg common.Managed) bool {
	if meta.WasDeleted(mg) && !meta.FinalizerExists(mg, managed.FinalizerName) {
		return false
	}
	return r.inPlan(mg) && (r.Shard == nil || r.Shard.Matches(labels.Set(mg.GetLabels())))
}

func urgencyOf(mg common.Managed, state *objectState) urgency {
	switch {
	case state.prompted.Load() || mg.GetStatus().ObservedGeneration != mg.GetGeneration() || engine.Requested(mg) != "":
		return forEdit
	case engine.Quiet(mg):
		return forPoll
	default:
		return forProgress
	}
}

func (r *reconciler) laneOf(mg common.Managed) lane {
	_, region, _ := strings.Cut(mg.GetAnnotations()[common.AnnotationLocation], "/")
	return lane{config: binding.ProviderConfigOf(string(r.kind.Info().Cloud), mg), region: region}
}

func (r *reconciler) stateOf(req reconcile.Request) *objectState {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.objects[req] == nil {
		r.objects[req] = &objectState{}
	}
	return r.objects[req]
}

func (r *reconciler) forget(req reconcile.Request) {
	r.client.tracker.begin(reader{r, req}).end()
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.objects, req)
}

// withGrace returns a context that ends shutdownGrace after ctx does.
func withGrace(ctx context.Context) (context.Context, context.CancelFunc) {
	graced, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })
	return graced, func() {
		stop()
		cancel()
	}
}
