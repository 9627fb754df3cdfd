package plan

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

const forProvider = "spec.forProvider."

// addLocalChanges adds the edits of a stored object that no comparison with the
// cloud shows. A reviewer needs them too: skipFinalSnapshot is one.
func (e *entry) addLocalChanges() {
	if !e.step.Work.Edits {
		return
	}
	old, now := leaves(e.stored), leaves(e.applied)
	both := maps.Clone(old)
	maps.Copy(both, now)
	_, isSecret := e.applied.(*corev1.Secret)
	for _, path := range slices.Sorted(maps.Keys(both)) {
		bookkeeping := path == "metadata.annotations."+common.AnnotationDeclared || path == "metadata.annotations."+common.AnnotationExported
		if bytes.Equal(old[path], now[path]) || bookkeeping || e.findings.RewritesMark && path == "metadata.labels."+common.LabelSet {
			continue
		}
		field := fieldAt(e.kind, path)
		if field.Class.Compared() || field.Class == schema.CreateOnly {
			continue
		}
		change := Change{Path: path, Local: true, Sensitive: isSecret || field.Secret}
		if !change.Sensitive {
			change.Old, change.New = old[path], now[path]
		}
		e.step.Changes = append(e.step.Changes, change)
		e.step.touch()
	}
}

// fieldAt returns the field of spec.forProvider that holds a path, if any does.
func fieldAt(k engine.Kind, path string) schema.Field {
	if below, is := strings.CutPrefix(path, forProvider); is && k != nil {
		name, _, _ := strings.Cut(below, ".")
		for _, field := range k.Info().Fields {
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
	for _, path := range []string{"spec", "type", "immutable", "data", "stringData", "binaryData", "metadata.labels", "metadata.annotations"} {
		value, _, _ := unstructured.NestedFieldNoCopy(content, strings.Split(path, ".")...)
		walk(path, value)
	}
	return found
}

// editsWantedValues reports whether the manifest changes what the stored object asks of the cloud.
func (e *entry) editsWantedValues() bool {
	old, now := leaves(e.stored), leaves(e.applied)
	steersOnly := func(path string, _ json.RawMessage) bool {
		class := fieldAt(e.kind, path).Class
		return !strings.HasPrefix(path, forProvider) || class == schema.Local || class == schema.WriteOnly
	}
	maps.DeleteFunc(old, steersOnly)
	maps.DeleteFunc(now, steersOnly)
	return !maps.EqualFunc(old, now, func(a, b json.RawMessage) bool { return bytes.Equal(a, b) })
}
