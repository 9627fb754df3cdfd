package embedded

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
)

// unownedStatus keeps no record of who has written which field of a custom resource's status. Only the
// controller writes it, and the record would be a third of each object, decoded anew on every write.
type unownedStatus struct{}

func (unownedStatus) Handles(operation admission.Operation) bool {
	return operation == admission.Update
}

func (unownedStatus) Admit(_ context.Context, a admission.Attributes, _ admission.ObjectInterfaces) error {
	o, isCustom := a.GetObject().(*unstructured.Unstructured)
	if !isCustom || a.GetSubresource() != "status" {
		return nil
	}
	if others := slices.DeleteFunc(o.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool { return e.Subresource == "status" }); len(others) > 0 {
		o.SetManagedFields(others)
	}
	return nil
}
