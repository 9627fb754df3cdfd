package embedded

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

var errOwnsResources = errors.New("its resources are marked so: leave out --installation, or choose another --state")

// leaveInstallation readies the objects for another installation's name, unless
// one of them stands for a cloud resource or keeps a secret of one.
func leaveInstallation(store *state.Store, name string) error {
	writes, err := writesToLeave(store, name)
	if err != nil {
		return err
	}
	return store.WriteAll(writes)
}

// MayRename reports whether the state of a plane that is not attached would accept another installation's name.
func (p *Plane) MayRename() bool {
	_, err := writesToLeave(p.store, p.Installation)
	return err == nil
}

func writesToLeave(store *state.Store, name string) (writes []state.Write, err error) {
	for _, stored := range store.Under(keyPrefix) {
		if strings.HasPrefix(stored.Key, secretKind().directory("")) {
			if secret, err := secretKind().decode(stored); err != nil {
				return nil, err
			} else if secret.GetLabels()[common.LabelKept] != "" {
				return nil, errOwnsResources
			}
		}
		// Only custom resources are stored as JSON.
		var o unstructured.Unstructured
		if json.Unmarshal(stored.Value, &o.Object) != nil {
			continue
		}
		annotations := o.GetAnnotations()
		if annotations[common.AnnotationLocation] != "" {
			return nil, errOwnsResources
		}
		// An object that was refused its resource still notes the name.
		if annotations[common.AnnotationInstallation] == name {
			unstructured.RemoveNestedField(o.Object, "metadata", "annotations", common.AnnotationInstallation)
			value, err := json.Marshal(o.Object)
			if err != nil {
				return nil, err
			}
			writes = append(writes, state.Write{Key: stored.Key, Value: value, IfRevision: stored.Revision})
		}
	}
	return writes, nil
}
