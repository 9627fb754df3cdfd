package takeover

import (
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// Inherited reports whether another provider has managed the object, and Trimtab has not since.
func Inherited(mg common.Managed) bool {
	return meta.FinalizerExists(mg, managed.FinalizerName) && (mg.GetAnnotations()[common.AnnotationInstallation] == "" || Returned(mg))
}

// Returned reports whether the object has been with another provider since Trimtab
// last managed it. That provider keeps our annotations, and writes a status without our part.
func Returned(mg common.Managed) bool {
	status := mg.GetStatus()
	foreign := status.Trimtab.Outlook == "" && status.GetCondition(xpv2.TypeSynced).Reason != ""
	return status.Trimtab.Returned || (foreign && mg.GetAnnotations()[common.AnnotationInstallation] != "")
}

// PasswordCache returns where provider-aws, running in namespace, kept the
// password of an object of the given kind. It served only cluster-scoped objects.
func PasswordCache(mg common.Managed, kindName, namespace string) (common.SecretKeySelector, bool) {
	cache := common.SecretKeySelector{Namespace: namespace, Name: strings.ToLower(kindName) + "." + string(mg.GetUID()), Key: "dbMasterUserPassword"}
	return cache, mg.GetNamespace() == "" && mg.GetUID() != ""
}

// Replaces reports whether a resource belongs to a provider that Trimtab stands in for.
func Replaces(r schema.GroupResource) bool {
	return strings.HasSuffix(r.Group, ".aws.crossplane.io") || strings.HasSuffix(r.Group, ".gcp.crossplane.io")
}
