package importer

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// A rule says how a top-level field of spec.forProvider is imported. It comes
// from the field's tag `import:"..."`, which holds one of:
//
//	default=VALUE  left out if it has this value; a final * matches any ending
//	always         printed even if it is false or empty, as a switch that opens access should be
//	json           a JSON document, which is printed with indentation
//	tags           the map, or the list of keys and values, that --tag matches
//	tags=KEY,VALUE the same, for a list whose entries have other members than key and value
//	tagsIn=MEMBER  the same, for a map that is a member of this struct
//	name=PATTERN   names the object, with the field's value in place of *
//
// A field with neither default nor always is left out if it is zero or empty.
type rule struct {
	// required comes from the CRD. Such a field is never left out.
	required           bool
	always, json, tags bool
	tagsIn             []string
	defaultValue, name string
	tagKey, tagValue   string
}

// parsedRules caches rulesOf, which has to parse the kind's CRD.
var parsedRules sync.Map

// rulesOf returns a kind's rules by field. An unknown tag is a programming error.
func rulesOf(k engine.Kind) map[string]rule {
	gvk := k.Info().Cluster
	if cached, found := parsedRules.Load(gvk); found {
		return cached.(map[string]rule)
	}
	required := crds.For(gvk).Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["forProvider"].Required
	rules := map[string]rule{}
	for _, field := range reflect.VisibleFields(k.ParameterType()) {
		path := schema.JSONName(field)
		r := rule{required: slices.Contains(required, path)}
		switch word, value, _ := strings.Cut(field.Tag.Get("import"), "="); word {
		case "":
		case "default":
			r.defaultValue = value
		case "always":
			r.always = true
		case "json":
			r.json = true
		case "tags":
			r.tagKey, r.tagValue, r.tags = strings.Cut(cmp.Or(value, "key,value"), ",")
		case "tagsIn":
			r.tags, r.tagsIn = true, []string{value}
		case "name":
			r.name = value
		default:
			panic(fmt.Sprintf("%s.%s: unknown import tag %q", gvk.Kind, field.Name, word))
		}
		rules[path] = r
	}
	parsedRules.Store(gvk, rules)
	return rules
}

// isDefault reports whether a resource made without the field would get this value.
func (r rule) isDefault(value any) bool {
	if r.always {
		return false
	}
	if prefix, open := strings.CutSuffix(r.defaultValue, "*"); open {
		return strings.HasPrefix(fmt.Sprint(value), prefix)
	}
	if r.defaultValue != "" {
		return fmt.Sprint(value) == r.defaultValue
	}
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == false || value == "" || value == int64(0)
}
