package plan

import (
	"encoding/base64"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// isRecord reports whether an object is a Secret in which the controller keeps a password or key.
func isRecord(o metav1.Object) bool { return o.GetLabels()[common.LabelKept] != "" }

// joinRecords makes a backup's copy of a record add to the stored one, which may know more, and take nothing away.
func joinRecords(o manifest.Object, stored client.Object) (manifest.Object, error) {
	have, is := stored.(*corev1.Secret)
	if !is || !isRecord(have) {
		return o, nil
	}
	var backup corev1.Secret
	o.Unstructured = sendable(o, "")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &backup); err != nil {
		return o, err
	}
	data := map[string]string{}
	for key, value := range publish.JoinRecords(have.Data, backup.Data) {
		data[key] = base64.StdEncoding.EncodeToString(value)
	}
	if err := unstructured.SetNestedField(o.Object, "true", "metadata", "labels", common.LabelKept); err != nil {
		return o, err
	}
	return o, unstructured.SetNestedStringMap(o.Object, data, "data")
}
