package controller

import (
	"context"
	"fmt"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// maxEventMessage is the API server's limit.
const maxEventMessage = 1024

// announce records an event for a cloud write, a field that is no longer
// managed, a new wait and a new problem, and nothing else.
func (r *run) announce(ctx context.Context, before common.Managed, outcome engine.Outcome) {
	was, synced := before.GetCondition(xpv2.TypeSynced), r.mg.GetCondition(xpv2.TypeSynced)
	write := r.mg.GetStatus().Trimtab.Write
	switch {
	case outcome.Released:
	case outcome.Acted && write != nil && write.Error == "":
		r.event(ctx, corev1.EventTypeNormal, string(outcome.Action)+"dExternalResource", outcome.Summary())
	case len(outcome.Dropped) > 0 && !outcome.RewritesMark:
		r.event(ctx, corev1.EventTypeNormal, "FieldsNoLongerManaged", "left as they are: "+decide.Paths(outcome.Dropped))
	case synced.Reason == was.Reason && synced.Message == was.Message && !givesUp(before, r.mg):
	case synced.Reason == xpv2.ReasonReconcilePaused:
		r.event(ctx, corev1.EventTypeNormal, "ReconciliationPaused", "paused by the crossplane.io/paused annotation or an empty managementPolicies")
	case outcome.Awaits:
		r.event(ctx, corev1.EventTypeNormal, "Waiting", synced.Message)
	case synced.Reason == xpv2.ReasonReconcileError && outcome.Acted:
		r.event(ctx, corev1.EventTypeWarning, "Cannot"+string(outcome.Action)+"ExternalResource", synced.Message)
	case synced.Reason == xpv2.ReasonReconcileError || synced.Reason == common.ReasonRestricted:
		r.event(ctx, corev1.EventTypeWarning, "CannotReconcile", synced.Message)
	}
}

// givesUp reports whether a wait has just run out, which makes a problem of it.
func givesUp(before, now common.Managed) bool {
	was := before.GetStatus().Trimtab
	waited := was.Retrying != nil || (was.Write != nil && was.Write.Retrying != nil)
	return waited && was.Outlook == common.OutlookProgressing && now.GetStatus().Trimtab.Outlook == common.OutlookStuck
}

// Abandoning implements engine.Witness.
func (r *run) Abandoning(ctx context.Context, remains string) {
	r.event(ctx, corev1.EventTypeNormal, engine.ReasonAbandoned, remains)
}

var _ engine.Witness = (*run)(nil)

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
