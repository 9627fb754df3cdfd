package plan

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

// merge does what a server-side apply does to our schemas, in which every list
// is replaced whole. It needs no server, and no permission to write.
func (p *planner) merge(o manifest.Object, stored client.Object) (client.Object, error) {
	content := map[string]any{}
	if stored != nil {
		var err error
		if content, err = runtime.DefaultUnstructuredConverter.ToUnstructured(stored); err != nil {
			return nil, err
		}
		if err := removeApplied(content, stored.GetManagedFields()); err != nil {
			return nil, err
		}
	}
	overlay(content, o.DeepCopy().Object)
	o.Unstructured = &unstructured.Unstructured{Object: content}
	merged, err := p.state.Scheme().New(o.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Defaulted().Object, merged); err != nil {
		return nil, err
	}
	if secret, is := merged.(*corev1.Secret); is {
		settle(secret)
	}
	return merged.(client.Object), nil
}

func settle(secret *corev1.Secret) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, value := range secret.StringData {
		secret.Data[key] = []byte(value)
	}
	secret.StringData = nil
	if secret.Type == "" {
		secret.Type = corev1.SecretTypeOpaque
	}
}

// removeApplied takes away the fields that only an earlier apply set.
func removeApplied(content map[string]any, managers []metav1.ManagedFieldsEntry) error {
	ours, others := &fieldpath.Set{}, &fieldpath.Set{}
	for _, m := range managers {
		if m.FieldsV1 == nil || m.Subresource != "" {
			continue
		}
		var fields fieldpath.Set
		if err := fields.FromJSON(bytes.NewReader(m.FieldsV1.GetRawBytes())); err != nil {
			return fmt.Errorf("read the fields of manager %q: %w", m.Manager, err)
		}
		if m.Manager == FieldManager {
			ours = &fields
		} else {
			others = others.Union(&fields)
		}
	}
	kept := append(Records(), common.LabelSet, meta.AnnotationKeyReconcileRequestedAt)
	for path := range ours.Leaves().Difference(others).All() {
		if last := path[len(path)-1].FieldName; last != nil && !slices.Contains(kept, *last) {
			remove(content, path)
		}
	}
	unstructured.RemoveNestedField(content, "metadata", "managedFields")
	return nil
}

// remove also removes the parents that it leaves empty.
func remove(content map[string]any, path fieldpath.Path) {
	if path[0].FieldName == nil {
		return
	}
	name := *path[0].FieldName
	child, nested := content[name].(map[string]any)
	if nested && len(path) > 1 {
		remove(child, path[1:])
	}
	if len(path) == 1 || nested && len(child) == 0 {
		delete(content, name)
	}
}

func overlay(onto, top map[string]any) {
	for name, value := range top {
		below, belowIsMap := onto[name].(map[string]any)
		if above, aboveIsMap := value.(map[string]any); belowIsMap && aboveIsMap {
			overlay(below, above)
		} else {
			onto[name] = value
		}
	}
}
