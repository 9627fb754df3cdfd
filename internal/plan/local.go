package plan

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

const forProvider = "spec.forProvider."

// addLocalChanges adds the edits of a stored object that no comparison with the
// cloud shows. A reviewer needs them too: skipFinalSnapshot is one.
func (e *entry) addLocalChanges() {
	old, now := leaves(e.stored), leaves(e.applied)
	both := maps.Clone(old)
	maps.Copy(both, now)
	_, isSecret := e.applied.(*corev1.Secret)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		if bytes.Equal(old[path], now[path]) || e.findings.Remark && path == "metadata.labels."+common.LabelSet {
			continue
		}
		field := e.fieldAt(path)
		if field.Class.Compared() || field.Class == schema.CreateOnly {
			continue
		}
		change := Change{Path: path, Local: true, Sensitive: isSecret || field.Secret}
		if !change.Sensitive {
			change.Old, change.New = old[path], now[path]
		}
		if e.step.Changes = append(e.step.Changes, change); e.step.Action == None || e.step.Action == Adopt {
			e.step.Action = Update
		}
	}
}

// fieldAt returns the field of spec.forProvider that holds a path, if any does.
func (e *entry) fieldAt(path string) schema.Field {
	if below, is := strings.CutPrefix(path, forProvider); is {
		name, _, _ := strings.Cut(below, ".")
		for _, field := range e.kind.Info().Fields {
			if field.Path == name {
				return field
			}
		}
	}
	return schema.Field{}
}

// leaves returns the JSON of what a manifest can declare, by path.
func leaves(o client.Object) map[string]json.RawMessage {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(o) // it came from JSON
	found := map[string]json.RawMessage{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		if members, nested := value.(map[string]any); nested {
			for name, member := range members {
				walk(path+"."+name, member)
			}
		} else if value != nil {
			found[path], _ = json.Marshal(value)
		}
	}
	for _, path := range []string{"spec", "data", "metadata.labels", "metadata.annotations"} {
		value, _, _ := unstructured.NestedFieldNoCopy(content, strings.Split(path, ".")...)
		walk(path, value)
	}
	return found
}

// edited reports whether apply would change a stored object's spec.
func (e *entry) edited() bool {
	spec := func(o client.Object) any {
		content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(o) // it came from JSON
		return content["spec"]
	}
	return !equality.Semantic.DeepEqual(spec(e.stored), spec(e.applied))
}
