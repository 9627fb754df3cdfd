package cli

import (
	"cmp"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

const notYetSeen = "waiting for the controller"

// standing is how far one object is from where a command wants it.
type standing struct {
	outlook common.Outlook
	text    string
}

func (s standing) done() bool { return s.outlook == common.OutlookSettled }

// status returns the shared part of an object's status. Other kinds than the
// managed ones have at most conditions.
func (o object) status() common.Status {
	var status common.Status
	if fields, ok := o.Object["status"].(map[string]any); ok {
		// A status of some other shape has nothing to tell.
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status)
	}
	return status
}

// standing judges a managed object. A status written for an older spec, or
// before the latest request for a fresh look, counts for nothing.
func (o object) standing() standing {
	status := o.status()
	if o.released() {
		return o.heldBy()
	}
	if remedy, paused := o.paused(); paused {
		return standing{common.OutlookStuck, "paused: " + remedy + " to carry on"}
	}
	request, requested := meta.GetReconcileRequest(o)
	if status.ObservedGeneration < o.GetGeneration() || (requested && status.LastHandledReconcileAt != request) {
		return standing{common.OutlookProgressing, notYetSeen}
	}
	outlook := cmp.Or(status.Trimtab.Outlook, common.OutlookProgressing)
	if outlook == common.OutlookSettled && meta.WasDeleted(o) {
		return standing{common.OutlookProgressing, "Deleting"}
	}
	return standing{outlook, summary(status)}
}

// released reports whether a deleted object is past its controller, which will write no more status.
func (o object) released() bool {
	return meta.WasDeleted(o) && !meta.FinalizerExists(o, managed.FinalizerName)
}

// paused reports whether a managed object is paused, and what would end that.
func (o object) paused() (remedy string, paused bool) {
	if actions, given, _ := unstructured.NestedStringSlice(o.Object, "spec", "managementPolicies"); given && len(actions) == 0 {
		return "fill in or remove the empty managementPolicies", true
	}
	return "remove the annotation " + meta.AnnotationKeyReconciliationPaused, meta.IsPaused(o)
}

// summary picks the one thing most worth saying about a status.
func summary(status common.Status) string {
	ready, synced := status.GetCondition(xpv2.TypeReady), status.GetCondition(xpv2.TypeSynced)
	secret := status.GetCondition(common.TypeSecretKnown)
	switch {
	case status.Trimtab.Outlook == common.OutlookSettled:
		return "Ready"
	case synced.Status == corev1.ConditionFalse && synced.Message != "":
		return synced.Message
	case secret.Reason == common.ReasonLost:
		return secret.Message
	case ready.Status == corev1.ConditionFalse:
		return cmp.Or(ready.Message, string(ready.Reason))
	}
	return cmp.Or(ready.Message, string(synced.Reason), notYetSeen)
}
