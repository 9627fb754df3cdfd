package plan

import (
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// owned is a tree of managed fields. A field's key is its name behind "f:".
type owned map[string]owned

// dropAbandoned removes each block of the spec that an earlier apply gave and
// this one does not, unless someone else has set a part of it. The server, which
// has the schema, takes the block's defaults along. A merge with none leaves them.
func dropAbandoned(result, manifest *unstructured.Unstructured, managers []metav1.ManagedFieldsEntry) {
	var ours owned
	var others []owned
	for _, m := range managers {
		var fields owned
		if m.FieldsV1 == nil || json.Unmarshal(m.FieldsV1.GetRawBytes(), &fields) != nil {
			continue
		}
		if m.Manager == FieldManager {
			ours = fields["f:spec"]
		} else {
			others = append(others, fields["f:spec"])
		}
	}
	var walk func(path []string, ours owned, others []owned)
	walk = func(path []string, ours owned, others []owned) {
		for key, below := range ours {
			name, isField := strings.CutPrefix(key, "f:")
			if !isField || len(below) == 0 {
				continue
			}
			var sharing []owned
			for _, other := range others {
				if other[key] != nil {
					sharing = append(sharing, other[key])
				}
			}
			block := append(slices.Clone(path), name)
			if _, given, _ := unstructured.NestedFieldNoCopy(manifest.Object, block...); given || sharing != nil {
				walk(block, below, sharing)
			} else {
				unstructured.RemoveNestedField(result.Object, block...)
			}
		}
	}
	walk([]string{"spec"}, ours, others)
}
