package apply

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/providerconfig"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// NotYetSeen is the text of an object whose status is older than what it was asked.
const NotYetSeen = "waiting for the controller"

// Standing is how far one object is from where a command wants it.
type Standing struct {
	Outlook common.Outlook
	Text    string
}

// Done reports whether the object is there.
func (s Standing) Done() bool { return s.Outlook == common.OutlookSettled }

// StatusOf returns the shared part of an object's status. Other kinds than the
// managed ones have at most conditions.
func StatusOf(u *unstructured.Unstructured) common.Status {
	var status common.Status
	if fields, ok := u.Object["status"].(map[string]any); ok {
		// A status of some other shape has nothing to tell.
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &status)
	}
	return status
}

// StandingOf judges a managed object.
func StandingOf(u *unstructured.Unstructured) Standing {
	status := StatusOf(u)
	actions, given, _ := unstructured.NestedStringSlice(u.Object, "spec", "managementPolicies")
	switch outlook := cmp.Or(status.Trimtab.Outlook, common.OutlookProgressing); {
	case released(u):
		return heldBy(u)
	case meta.IsPaused(u) || (given && len(actions) == 0):
		return Standing{common.OutlookStuck, "paused, by the annotation " + meta.AnnotationKeyReconciliationPaused + " or an empty managementPolicies"}
	case !answered(u, status):
		return Standing{common.OutlookProgressing, NotYetSeen}
	case outlook == common.OutlookSettled && meta.WasDeleted(u):
		return Standing{common.OutlookProgressing, "Deleting"}
	default:
		return Standing{outlook, summary(status)}
	}
}

// answered is false of a status that was written for an older spec, or before the latest request for a fresh look.
func answered(u *unstructured.Unstructured, status common.Status) bool {
	request, requested := meta.GetReconcileRequest(u)
	return status.ObservedGeneration >= u.GetGeneration() && (!requested || status.LastHandledReconcileAt == request)
}

// released reports whether a deleted object is past its controller, which will write no more status.
func released(u *unstructured.Unstructured) bool {
	return meta.WasDeleted(u) && !meta.FinalizerExists(u, managed.FinalizerName)
}

// summary picks the one thing most worth saying about a status.
func summary(status common.Status) string {
	ready, synced := status.GetCondition(xpv2.TypeReady), status.GetCondition(xpv2.TypeSynced)
	secret := status.GetCondition(common.TypeSecretKnown)
	switch {
	case status.Trimtab.Outlook == common.OutlookSettled:
		return "Ready"
	case synced.Status != corev1.ConditionTrue && synced.Message != "":
		return synced.Message
	case secret.Reason == common.ReasonLost:
		return secret.Message
	case ready.Status == corev1.ConditionFalse:
		return cmp.Or(ready.Message, string(ready.Reason))
	}
	return cmp.Or(ready.Message, string(synced.Reason), NotYetSeen)
}

// heldBy says why an object other than a managed one is still there.
func heldBy(u *unstructured.Unstructured) Standing {
	for _, c := range StatusOf(u).Conditions {
		if c.Message != "" && (c.Type == providerconfig.TypeTerminating || c.Type == xpv2.ConditionType(corev1.NamespaceFinalizersRemaining)) && c.Status == corev1.ConditionTrue {
			return Standing{common.OutlookWaiting, c.Message}
		}
	}
	if len(u.GetFinalizers()) == 0 {
		return Standing{common.OutlookProgressing, "Deleting"}
	}
	return Standing{common.OutlookWaiting, fmt.Sprintf("held by %s: `trimtab describe` shows what uses it", strings.Join(u.GetFinalizers(), ", "))}
}

// configStanding judges a ProviderConfig or a StoreConfig.
func configStanding(u *unstructured.Unstructured) Standing {
	status := StatusOf(u)
	ready := status.GetCondition(xpv2.TypeReady)
	account, _, _ := unstructured.NestedString(u.Object, "status", "account")
	project, _, _ := unstructured.NestedString(u.Object, "status", "project")
	switch {
	case ready.ObservedGeneration < u.GetGeneration():
		return Standing{common.OutlookProgressing, NotYetSeen}
	case ready.Reason == xpv2.ReasonDeleting:
		return Standing{common.OutlookStuck, "it is being deleted, and " + ready.Message}
	case ready.Status != corev1.ConditionTrue:
		return Standing{common.OutlookStuck, ready.Message}
	case account != "":
		return Standing{common.OutlookSettled, "Ready, in account " + account}
	case project != "":
		return Standing{common.OutlookSettled, "Ready, in project " + project}
	}
	return Standing{common.OutlookSettled, "Ready"}
}
