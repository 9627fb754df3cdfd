package controller

import (
	"context"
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
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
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

// reconciler reconciles one kind in one scope. It wraps the managed reconciler,
// which orders the steps, and owns what that does badly at scale: it writes
// only what changed, and it chooses the time of the next pass.
type reconciler struct {
	*shared
	kind       engine.Kind
	namespaced bool
	gvk        schema.GroupVersionKind
	managed    *managed.Reconciler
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

	// called says that more than the clock has called for a pass.
	called bool
	memory engine.Memory
	// written is the resourceVersion of our last write, which the cache may not have yet.
	written string
}

func (s *shared) setupKind(k engine.Kind, namespaced bool) error {
	r := &reconciler{shared: s, kind: k, namespaced: namespaced, gvk: k.Info().GVK(namespaced), objects: map[reconcile.Request]*objectState{}}
	r.lanes = newLanes(laneWidth, sharedPlaces, func(req reconcile.Request) { r.queue.Add(req) })
	r.managed = r.newManagedReconciler()
	if err := s.client.index(k.New(namespaced)); err != nil {
		return err
	}
	if err := s.metrics.watchStates(s.mgr, r.gvk); err != nil {
		return err
	}
	return builder.ControllerManagedBy(s.mgr).
		Named("managed/"+strings.ToLower(r.gvk.GroupKind().String())).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(k.New(namespaced), builder.WithPredicates(predicate.Funcs{UpdateFunc: usersEdit})).
		WatchesRawSource(source.Func(func(_ context.Context, q workqueue.TypedRateLimitingInterface[reconcile.Request]) error {
			r.queue = q
			return nil
		})).
		Complete(r)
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
		return strings.HasPrefix(key, "crossplane.io/external-create-") || slices.Contains([]string{
			common.AnnotationInstallation, common.AnnotationLocation, common.AnnotationDefaultedName,
			common.AnnotationDeclared, common.AnnotationCreatedWith,
		}, key)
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
	if state.called = state.called || !engine.Quiet(mg); r.LeaveSettled && !state.called {
		return reconcile.Result{}, nil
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
	run := &run{reconciler: r, state: state, mg: mg, stored: engine.Copy(mg), quiet: engine.Quiet(mg)}
	reads := r.client.tracker.begin(reader{r, req})
	next, err := run.do(withReads(ctx, reads), req)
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

// serves leaves out other shards' objects, and those that we have let go of.
func (r *reconciler) serves(mg common.Managed) bool {
	if meta.WasDeleted(mg) && !meta.FinalizerExists(mg, managed.FinalizerName) {
		return false
	}
	return r.Shard == nil || r.Shard.Matches(labels.Set(mg.GetLabels()))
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

// goesWithDefinition reports whether a deleted object is so because its CRD is or was.
func (r *reconciler) goesWithDefinition(ctx context.Context, mg common.Managed) (bool, error) {
	crd, err := binding.Definition(ctx, r.mgr.GetAPIReader(), r.mgr.GetRESTMapper(), r.gvk.GroupKind())
	if err != nil || crd == nil {
		return err == nil, err
	}
	// A CRD that is forced out leaves its deleted objects in etcd, and the next one shows them again.
	created := mg.GetCreationTimestamp()
	leftOver := created.Before(&crd.CreationTimestamp) && !crd.CreationTimestamp.Before(mg.GetDeletionTimestamp())
	return meta.WasDeleted(crd) || leftOver, nil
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
