package binding

import (
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ControllerReference makes owner the controller of another object. It does not
// block the owner's deletion: a cluster that checks the right to do that refuses
// it for a kind whose CRD was installed in the last 30 s.
func ControllerReference(owner metav1.Object, gvk schema.GroupVersionKind) metav1.OwnerReference {
	ref := meta.AsOwner(meta.TypedReferenceTo(owner, gvk))
	ref.Controller = new(true)
	return ref
}
