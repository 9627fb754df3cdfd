package controller

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// passTimeout bounds all the cloud calls of one pass, a list of many pages included.
const passTimeout = 4 * time.Minute

// newManagedReconciler fills each of the managed reconciler's seams from the run in the context.
func (r *reconciler) newManagedReconciler() *managed.Reconciler {
	return managed.NewReconciler(adaptedManager{r.mgr}, resource.ManagedKind(r.gvk),
		managed.WithManagementPolicies(),
		managed.WithTimeout(passTimeout),
		managed.WithMetricRecorder(r.metrics.managed),
		// The engine names resources, resolves references, recovers from a broken
		// create and waits for a new resource to show, as part of its decision.
		managed.WithInitializers(),
		managed.WithDeterministicExternalName(true),
		managed.WithCreationGracePeriod(0),
		managed.WithExternalConnector(managed.ExternalConnectorFn(func(ctx context.Context, _ resource.Managed) (managed.ExternalClient, error) {
			run := runOf(ctx)
			return run, run.connect(ctx)
		})),
		managed.WithCriticalAnnotationUpdater(managed.CriticalAnnotationUpdateFn(func(ctx context.Context, _ client.Object) error {
			return runOf(ctx).recordCreate(ctx)
		})),
		managed.WithFinalizer(resource.FinalizerFns{
			AddFinalizerFn:    func(ctx context.Context, _ resource.Object) error { return runOf(ctx).hold(ctx) },
			RemoveFinalizerFn: func(ctx context.Context, _ resource.Object) error { return runOf(ctx).release(ctx) },
		}),
		// A usage is made with its finalizer, and release removes it.
		managed.WithProviderConfigUsageCleaner(resource.NewNopProviderConfigUsageCleaner()),
	)
}

func (r *run) connect(ctx context.Context) error {
	if r.uninstalling {
		return nil
	}
	return r.fail(r.usages.Track(withReads(ctx, nil), r.mg))
}

// Observe implements managed.ExternalClient. Its answer picks the managed
// reconciler's next step; the engine's own findings go to status.
func (r *run) Observe(ctx context.Context, _ resource.Managed) (managed.ExternalObservation, error) {
	if r.uninstalling {
		return managed.ExternalObservation{}, nil
	}
	r.pass = r.kind.Examine(ctx, r.env, r.mg, &r.state.memory)
	found := r.pass.Findings()
	r.action = found.Action
	if found.Ready {
		// For the time-to-readiness metric, which reads the condition now.
		r.mg.SetConditions(xpv2.Available())
	}
	return managed.ExternalObservation{
		ResourceExists:   r.action != decide.Create && r.action != decide.Release,
		ResourceUpToDate: !r.action.Writes(),
	}, nil
}

// Create implements managed.ExternalClient.
func (r *run) Create(ctx context.Context, _ resource.Managed) (managed.ExternalCreation, error) {
	return managed.ExternalCreation{}, r.act(ctx)
}

// Update implements managed.ExternalClient.
func (r *run) Update(ctx context.Context, _ resource.Managed) (managed.ExternalUpdate, error) {
	return managed.ExternalUpdate{}, r.act(ctx)
}

// Delete implements managed.ExternalClient.
func (r *run) Delete(ctx context.Context, _ resource.Managed) (managed.ExternalDelete, error) {
	if err := r.act(ctx); err != nil || r.pass.Findings().Action != decide.Release {
		return managed.ExternalDelete{}, err
	}
	r.event(ctx, corev1.EventTypeNormal, "OrphanedExternalResource", "the cloud offers no way to remove the resource, so it stays")
	return managed.ExternalDelete{}, r.release(ctx)
}

// Disconnect implements managed.ExternalClient. Sessions outlive a pass.
func (*run) Disconnect(context.Context) error { return nil }

func (r *run) act(ctx context.Context) error {
	r.acted = r.action.Writes()
	return r.fail(r.pass.Act(ctx))
}

// hold runs before any cloud write to a live object: it stores the password,
// persists the finalizer and the claim, and publishes.
func (r *run) hold(ctx context.Context) error {
	prepared := r.fail(r.pass.Prepare(ctx))
	meta.AddFinalizer(r.mg, managed.FinalizerName)
	if prepared == nil && r.action == decide.Create {
		// The write that announces the create carries all this too.
		return nil
	}
	if err := r.fail(r.persist(ctx, true)); err != nil || prepared != nil {
		return r.failure
	}
	// A store that is down must not keep the cloud from being repaired.
	_ = r.fail(r.pass.Publish(ctx))
	return nil
}

// recordCreate persists the outcome of a create. One that may have worked
// despite its error stays open, so that a deletion waits for it to show.
func (r *run) recordCreate(ctx context.Context) error {
	if r.failure != nil && kind.ClassOf(r.failure) == kind.Passing {
		meta.RemoveAnnotations(r.mg, meta.AnnotationKeyExternalCreateFailed)
	}
	return r.fail(r.persist(ctx, false))
}

// release lets a deleted object go. There is no pass if it is orphaned.
func (r *run) release(ctx context.Context) error {
	var err error
	if r.pass != nil {
		err = r.pass.Release(ctx)
	} else {
		err = r.kind.Orphan(ctx, r.env, r.mg)
	}
	// An uninstall takes the store configs along; nothing is lost by leaving entries behind.
	if err != nil && !r.uninstalling {
		return r.fail(err)
	}
	meta.RemoveFinalizer(r.mg, managed.FinalizerName)
	if err := r.persist(ctx, true); err != nil {
		return r.fail(err)
	}
	r.released = true
	return r.fail(r.usages.Untrack(ctx, r.mg))
}

// adaptedManager gives the managed reconciler a client that serves the run.
type adaptedManager struct{ manager.Manager }

func (m adaptedManager) GetClient() client.Client { return adaptedClient{m.Manager.GetClient()} }

// adaptedClient stands between the managed reconciler and the API server. The
// reconciler's own Secret publisher cannot be turned off, and would write an
// empty Secret before the resource exists, so its calls end here.
type adaptedClient struct{ client.Client }

func (adaptedClient) Get(ctx context.Context, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	mg, isManaged := obj.(common.Managed)
	if !isManaged {
		return kerrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	}
	run := runOf(ctx)
	engine.Assign(mg, run.mg)
	run.mg = mg
	return nil
}

func (adaptedClient) Create(context.Context, client.Object, ...client.CreateOption) error { return nil }

func (adaptedClient) Update(ctx context.Context, _ client.Object, _ ...client.UpdateOption) error {
	run := runOf(ctx)
	return run.fail(run.persist(ctx, true))
}

func (c adaptedClient) Status() client.SubResourceWriter { return deferredStatus{c.Client.Status()} }

// deferredStatus leaves the status to the end of the run, which writes it only if it changed.
type deferredStatus struct{ client.SubResourceWriter }

func (deferredStatus) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	return nil
}
