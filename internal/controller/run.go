package controller

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// maxEventMessage is the API server's limit.
const maxEventMessage = 1024

// run is one call of the managed reconciler, and what came of it.
type run struct {
	*reconciler
	state *objectState
	// mg is the object being worked on; stored is the server's, as far as we know.
	mg, stored common.Managed
	// quiet says that only the clock called for this run.
	quiet bool
	// uninstalling says that the object goes because its CRD does.
	uninstalling bool

	// pass is nil if the managed reconciler stopped before looking at the cloud.
	pass            engine.Pass
	action          decide.Action
	acted, released bool
	failure         error
}

type runKey struct{}

func runOf(ctx context.Context) *run {
	r, _ := ctx.Value(runKey{}).(*run)
	return r
}

// fail keeps err for the status, and returns it.
func (r *run) fail(err error) error {
	if err != nil {
		r.failure = err
	}
	return err
}

// do reconciles, and returns the time until the next pass, or zero for none.
func (r *run) do(ctx context.Context, req reconcile.Request) (time.Duration, error) {
	if meta.WasDeleted(r.mg) {
		var err error
		if r.uninstalling, err = r.goesWithDefinition(ctx, r.mg); err != nil {
			return 0, err
		}
	}
	if _, err := r.managed.Reconcile(context.WithValue(ctx, runKey{}, r), req); err != nil {
		return 0, err
	}
	if r.released || (kerrors.IsConflict(r.failure) && !r.acted) {
		return 0, r.failure
	}
	theirs := r.mg.GetCondition(xpv2.TypeSynced)
	was := r.stored.GetCondition(xpv2.TypeSynced)
	r.mg.GetStatus().Conditions = slices.Clone(r.stored.GetStatus().Conditions)
	next := r.report(theirs)
	if err := r.persistStatus(ctx); err != nil {
		return 0, err
	}
	r.announce(ctx, was)
	return next, nil
}

// report sets the status. synced is the managed reconciler's own verdict, which
// stands where it stopped before the engine had its say.
func (r *run) report(synced xpv2.Condition) time.Duration {
	skipped := r.action == decide.Release || (r.action.Writes() && !r.acted)
	if r.failure == nil && meta.WasDeleted(r.mg) && (skipped || r.uninstalling) && len(meta.NonGCFinalizers(r.mg)) > 1 {
		r.failure = kind.Blocked.Errorf("the deletion waits for the object's other finalizers: %v", r.mg.GetFinalizers())
	} else if r.failure == nil && skipped {
		r.failure = kind.Invalid.Errorf("%w", decide.ErrRestricted)
	}
	if r.pass != nil {
		return r.pass.Report(r.failure)
	}
	return r.env.Halt(r.mg, &r.state.memory, synced, r.failure)
}

// announce records an event for a cloud write and for a new problem, and nothing else.
func (r *run) announce(ctx context.Context, was xpv2.Condition) {
	synced := r.mg.GetCondition(xpv2.TypeSynced)
	changed := synced.Reason != was.Reason || synced.Message != was.Message
	switch {
	case r.acted && r.mg.GetStatus().Trimtab.Write != nil && r.mg.GetStatus().Trimtab.Write.Error == "":
		if r.quiet {
			r.metrics.drifted(r.gvk)
		}
		r.event(ctx, corev1.EventTypeNormal, string(r.action)+"dExternalResource", r.pass.Findings().Summary())
	case !changed:
	case synced.Reason == xpv2.ReasonReconcilePaused:
		r.event(ctx, corev1.EventTypeNormal, "ReconciliationPaused", "paused by the crossplane.io/paused annotation or an empty managementPolicies")
	case synced.Reason == xpv2.ReasonReconcileError && r.acted:
		r.event(ctx, corev1.EventTypeWarning, "Cannot"+string(r.action)+"ExternalResource", synced.Message)
	case synced.Reason == xpv2.ReasonReconcileError || synced.Reason == common.ReasonRestricted:
		r.event(ctx, corev1.EventTypeWarning, "CannotReconcile", synced.Message)
	}
}

// event writes at once: client-go's broadcaster would lose a short-lived command's last events.
func (r *run) event(ctx context.Context, eventType, reason, message string) {
	log.FromContext(ctx).Info(message, "reason", reason)
	now := metav1.Now()
	e := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", r.mg.GetUID(), now.UnixNano()), Namespace: r.mg.GetNamespace()},
		InvolvedObject: corev1.ObjectReference{APIVersion: r.gvk.GroupVersion().String(), Kind: r.gvk.Kind, Namespace: r.mg.GetNamespace(), Name: r.mg.GetName(), UID: r.mg.GetUID()},
		Type:           eventType, Reason: reason, Message: fmt.Sprintf("%.*s", maxEventMessage, message),
		Source:         corev1.EventSource{Component: "trimtab"},
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
	if e.Namespace == "" {
		e.Namespace = metav1.NamespaceDefault
	}
	if err := r.client.Create(ctx, e); err != nil {
		log.FromContext(ctx).V(1).Info("cannot record an event", "error", err)
	}
}
