package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Nearly every object has the default policies, and Crossplane builds its table of all the others for each reading.
var (
	allActions     = xpv2.ManagementPolicies{xpv2.ManagementActionAll}
	defaultReading = managed.NewManagementPoliciesResolver(true, allActions)
	legacyReading  = managed.NewLegacyManagementPoliciesResolver(true, allActions, xpv2.DeletionDelete)
)

// Policies returns Crossplane's own reading of an object's policies.
func Policies(mg common.Managed) managed.ManagementPoliciesChecker {
	actions := mg.GetManagementPolicies()
	all := slices.Equal(actions, allActions)
	switch legacy, isLegacy := mg.(resource.LegacyManaged); {
	case isLegacy && all && legacy.GetDeletionPolicy() == xpv2.DeletionDelete:
		return legacyReading
	case isLegacy:
		return managed.NewLegacyManagementPoliciesResolver(true, actions, legacy.GetDeletionPolicy())
	case all:
		return defaultReading
	default:
		return managed.NewManagementPoliciesResolver(true, actions)
	}
}

// PolicyOf returns what an object's policies allow.
func PolicyOf(mg common.Managed) decide.Policy {
	p := Policies(mg)
	keepsake, is := mg.Parameters().(common.Keepsake)
	stays := is && keepsake.OutlivesObject()
	return decide.Policy{Create: p.ShouldCreate(), Update: p.ShouldUpdate(), Delete: p.ShouldDelete() && !stays, LateInitialize: p.ShouldLateInitialize()}
}

// Claim names the resource that an object manages, or is empty if it manages none.
func Claim(mg common.Managed) string {
	location := annotation(mg, common.AnnotationLocation)
	if location == "" || PolicyOf(mg).OnlyObserves() {
		return ""
	}
	return claimOn(location, meta.GetExternalName(mg))
}

func claimOn(location, id string) string { return location + " " + strings.ToLower(id) }

// Requested returns the reconcile request that an object has yet to handle, if any.
func Requested(mg common.Managed) string {
	if token, _ := meta.GetReconcileRequest(mg); token != mg.GetStatus().LastHandledReconcileAt {
		return token
	}
	return ""
}

// Current reports whether the status speaks of the object as it is now.
func Current(mg common.Managed) bool {
	return mg.GetStatus().ObservedGeneration == mg.GetGeneration() && !meta.WasDeleted(mg)
}

// Quiet reports whether nothing but the clock calls for a pass.
func Quiet(mg common.Managed) bool {
	return Current(mg) && Requested(mg) == "" && mg.GetStatus().Trimtab.Outlook == common.OutlookSettled &&
		mg.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue
}

// Paused reports whether all work on an object is stopped.
func Paused(mg common.Managed) bool { return meta.IsPaused(mg) || Policies(mg).IsPaused() }

func (k *typed[P, O]) owner(env *Env, mg common.Managed) kind.Owner {
	installation := cmp.Or(annotation(mg, common.AnnotationInstallation), env.Installation)
	return kind.NewOwner(installation, k.markedAs(mg), mg.GetNamespace(), mg.GetName())
}

func annotation(mg common.Managed, key string) string { return mg.GetAnnotations()[key] }

func switchedOn(mg common.Managed, key string) bool {
	return strings.EqualFold(annotation(mg, key), "true")
}

// annotate sets an annotation, or removes it if value is empty.
func annotate(mg common.Managed, key, value string) {
	if value == "" {
		meta.RemoveAnnotations(mg, key)
		return
	}
	meta.AddAnnotations(mg, map[string]string{key: value})
}

// EndOfPause says what would end an object's pause.
func EndOfPause(mg common.Managed) string {
	if meta.IsPaused(mg) {
		return "remove the annotation " + meta.AnnotationKeyReconciliationPaused
	}
	return "fill in or remove the empty managementPolicies"
}

// DeletionAccepted reports whether the cloud has taken the call that deletes an object's resource.
func DeletionAccepted(report common.Report) bool {
	w := report.Write
	return w != nil && w.Action == string(decide.Delete) && w.Error == ""
}
