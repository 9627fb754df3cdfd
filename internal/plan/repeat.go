package plan

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

// repeats reports whether a manifest plainly leaves a stored object as it is: the object has
// all its values, and no earlier apply gave a field that it leaves out. Most manifests
// do, and a merge costs more than the rest of their plan. False says nothing.
func repeats(types *runtime.Scheme, o manifest.Object, stored client.Object) bool {
	appliedBefore := false
	for _, entry := range stored.GetManagedFields() {
		if entry.Manager != FieldManager {
			continue
		}
		var fields owned
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields) != nil {
			return false
		}
		dropCommandsAnnotations(fields["f:metadata"])
		if appliedBefore = true; !givesAll(o.Object, fields) {
			return false
		}
	}
	if !appliedBefore {
		return false
	}
	bare := stored.DeepCopyObject().(client.Object)
	bare.SetManagedFields(nil)
	if mg, is := bare.(common.Managed); is {
		empty, err := types.New(o.GroupVersionKind())
		if err != nil {
			return false
		}
		mg.CopyStatusFrom(empty.(common.Managed))
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(bare)
	return err == nil && holds(content, o.Defaulted().Object)
}

// dropCommandsAnnotations leaves out what no manifest gives, and a merge keeps.
func dropCommandsAnnotations(metadata owned) {
	const annotations = "f:annotations"
	for _, key := range CommandsAnnotations() {
		delete(metadata[annotations], "f:"+key)
	}
	if len(metadata[annotations]) == 0 {
		delete(metadata, annotations)
	}
}

// givesAll reports whether a JSON object has each of some fields.
func givesAll(given map[string]any, fields owned) bool {
	for key, below := range fields {
		name, isField := strings.CutPrefix(key, "f:")
		if !isField {
			continue
		}
		if members, nested := given[name].(map[string]any); given[name] == nil || nested && !givesAll(members, below) {
			return false
		}
	}
	return true
}

// holds compares JSON values, and lets an object of have hold more members unless it is in a list.
func holds(have, want any) bool {
	wanted, isObject := want.(map[string]any)
	held, hasObject := have.(map[string]any)
	if !isObject || !hasObject {
		return same(have, want)
	}
	for name, member := range wanted {
		if !holds(held[name], member) {
			return false
		}
	}
	return true
}

// same allows for a whole number in a field of fractions.
func same(have, want any) bool {
	switch want := want.(type) {
	case int64:
		if fraction, is := have.(float64); is {
			return fraction == float64(want)
		}
	case []any:
		items, is := have.([]any)
		return is && slices.EqualFunc(items, want, same)
	}
	return reflect.DeepEqual(have, want)
}
