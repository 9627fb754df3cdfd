package manifest

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// StandIn returns the manifest of a stored object that no file declares. It has a Key and nothing else.
func StandIn(stored client.Object) Object {
	o := Object{Unstructured: &unstructured.Unstructured{}, schema: &kindSchema{namespaced: stored.GetNamespace() != ""}}
	o.SetGroupVersionKind(stored.GetObjectKind().GroupVersionKind())
	o.SetNamespace(stored.GetNamespace())
	o.SetName(stored.GetName())
	return o
}
