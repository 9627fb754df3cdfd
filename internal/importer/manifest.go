package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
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

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// slug leaves room for a fingerprint within 63 characters.
func slug(text string) string {
	text = notInName.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), 55)], "-")
}

// NameFor returns a legal object name that a person would recognise the resource
// by. mg is of a served kind, and has its group and kind set.
func NameFor(mg common.Managed) string {
	k, _ := catalog.For(mg.GetObjectKind().GroupVersionKind().GroupKind())
	id, own := catalog.ProviderOf(k).ShortName(meta.GetExternalName(mg)), ""
	for path, rule := range rulesOf(k) {
		if rule.name != "" {
			value, _ := parametersOf(mg)[path].(string)
			own = strings.Replace(rule.name, "*", value, 1)
		}
	}
	return cmp.Or(slug(own), slug(id), kind.Fingerprint(meta.GetExternalName(mg)))
}

// name gives each object a name of its own. A resource that Trimtab has marked
// gets its owner's, so that its installation knows it again.
func name(items []item) {
	uses := map[key]int{}
	for _, i := range items {
		kindName, _, name := i.Mark.Split()
		if kindName != i.kind.Info().MarkedAs || len(validation.IsDNS1123Subdomain(name)) > 0 {
			name = NameFor(i.Object)
		}
		// An external name that repeats the object's counts as not given.
		if i.kind.Info().CloudNamed && name == i.id() {
			name += "-imported"
		}
		i.Object.SetName(name)
		uses[i.objectKey()]++
	}
	for _, i := range items {
		if name := i.Object.GetName(); uses[i.objectKey()] > 1 {
			i.Object.SetName(name + "-" + kind.Fingerprint(i.resourceKey().name))
		}
	}
}
