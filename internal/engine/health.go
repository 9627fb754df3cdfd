package engine

import (
	"cmp"
	"errors"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// atWork reports whether the object is on its way to a new state and needs no help.
// An error with no change in hand is a fault, even if it is likely to pass.
func (p *pass[P, O]) atWork(cause error, before xpv2.ConditionedStatus) bool {
	if p.report.Outlook != common.OutlookProgressing && !errors.Is(cause, binding.ErrWaiting) && !errors.Is(cause, kind.ErrWindow) {
		return false
	}
	wasAtRest := Current(p.mg) && before.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue
	return cause == nil || !wasAtRest || p.acted || len(p.report.Differences) > 0
}

// showOutlook restates the conditions so that GitOps tools read the outlook from them.
// before holds the conditions as the pass found them.
//
// Argo CD takes Synced=False for Degraded, and otherwise Ready=True for Healthy, so work
// shows as Progressing only if both are Unknown. kstatus reads Reconciling and Stalled.
func (e *Env) showOutlook(mg common.Managed, before xpv2.ConditionedStatus, atWork bool) {
	status := mg.GetStatus()
	ready, synced := mg.GetCondition(xpv2.TypeReady), mg.GetCondition(xpv2.TypeSynced)
	if atWork && synced.Status == corev1.ConditionFalse {
		synced.Status = corev1.ConditionUnknown
		e.setCondition(mg, synced)
	}
	// A Composition may render a resource only while another is Ready, and delete it otherwise.
	composed := metav1.GetControllerOf(mg) != nil
	switch changing := synced.Status == corev1.ConditionUnknown && !composed; {
	case ready.Reason == "":
		e.setCondition(mg, xpv2.Unavailable())
	case changing && ready.Status == corev1.ConditionTrue:
		ready.Status, ready.Reason = corev1.ConditionUnknown, common.ReasonUpdating
		e.setCondition(mg, ready)
	case !changing && ready.Reason == common.ReasonUpdating:
		e.setCondition(mg, xpv2.Available().WithMessage(ready.Message))
	}

	status.Conditions = slices.DeleteFunc(status.Conditions, func(c xpv2.Condition) bool {
		return c.Type == common.TypeReconciling || c.Type == common.TypeStalled
	})
	if outlook := status.Trimtab.Outlook; outlook != common.OutlookSettled {
		e.setCondition(mg, unsettled(outlook, cmp.Or(synced.Message, ready.Message)))
	}
	if synced.Status == corev1.ConditionFalse {
		// Argo CD's older rule stops at Ready=True, so the failure has to come before it.
		i := slices.IndexFunc(status.Conditions, func(c xpv2.Condition) bool { return c.Type == xpv2.TypeSynced })
		status.Conditions = slices.Insert(slices.Delete(status.Conditions, i, i+1), 0, synced)
	}
	for i, c := range status.Conditions {
		if old := before.GetCondition(c.Type); old.Reason != "" && old.Status == c.Status {
			status.Conditions[i].LastTransitionTime = old.LastTransitionTime
		}
	}
}

func unsettled(outlook common.Outlook, why string) xpv2.Condition {
	c := xpv2.Condition{Type: common.TypeReconciling, Status: corev1.ConditionTrue, Reason: xpv2.ConditionReason(outlook), Message: why}
	if outlook == common.OutlookStuck {
		c.Type = common.TypeStalled
	}
	return c
}

func conditionsOf(mg common.Managed) xpv2.ConditionedStatus {
	return xpv2.ConditionedStatus{Conditions: slices.Clone(mg.GetStatus().Conditions)}
}
