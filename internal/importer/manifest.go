package importer

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

func (im *importer) manifest(i item) *unstructured.Unstructured {
	values := Parameters(i.kind, i.Object)
	for _, field := range i.omitted {
		delete(values, field)
	}
	spec := map[string]any{"forProvider": values}
	if i.keepsSecret {
		im.publishSecret(i, spec, values)
	}
	if !im.Manage {
		spec["managementPolicies"] = []any{"Observe"}
	}
	if config := binding.ProviderConfigOf(string(i.kind.Info().Cloud), i.Object); config.Name != defaultConfig || config.Namespace != "" {
		spec["providerConfigRef"] = specOf(i.Object)["providerConfigRef"]
	}
	u := &unstructured.Unstructured{Object: map[string]any{"spec": spec}}
	u.SetGroupVersionKind(i.kind.Info().GVK(im.InNamespace != ""))
	u.SetNamespace(im.InNamespace)
	u.SetName(i.Object.GetName())
	meta.SetExternalName(u, i.id())
	return u
}

func specOf(mg common.Managed) map[string]any {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(mg) // our types always convert
	spec, _ := content["spec"].(map[string]any)
	return spec
}

func parametersOf(mg common.Managed) map[string]any {
	if values, present := specOf(mg)["forProvider"].(map[string]any); present {
		return values
	}
	return map[string]any{}
}

// Parameters returns the fields of spec.forProvider that are worth declaring:
// not those that a resource gets unasked, or from its parent.
func Parameters(k engine.Kind, mg common.Managed) map[string]any {
	values := parametersOf(mg)
	rules := rulesOf(k)
	for _, f := range k.FieldsOf(mg) {
		rule := rules[f.Path]
		if !rule.required && (f.Class == schema.Inherited || rule.isDefault(values[f.Path])) {
			delete(values, f.Path)
		}
		var laidOut bytes.Buffer
		if text, is := values[f.Path].(string); is && rule.json && json.Indent(&laidOut, []byte(strings.TrimSpace(text)), "", "  ") == nil {
			values[f.Path] = laidOut.String() + "\n"
		}
	}
	return values
}

// tagsOf returns a resource's tags or labels, and whether its kind has any.
func tagsOf(i item) (tags map[string]string, tagged bool) {
	values := parametersOf(i.Object)
	tags = map[string]string{}
	for path, rule := range rulesOf(i.kind) {
		if !rule.tags {
			continue
		}
		tagged = true
		labels, _, _ := unstructured.NestedStringMap(values, append([]string{path}, rule.tagsIn...)...)
		maps.Copy(tags, labels)
		list, _ := values[path].([]any)
		for _, entry := range list {
			tag, _ := entry.(map[string]any)
			name, _ := tag[rule.tagKey].(string)
			tags[name], _ = tag[rule.tagValue].(string)
		}
	}
	return tags, tagged
}
