package binding

import (
	"reflect"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// StandIn is Recall for single values that also fills in those which are not known yet, with a
// name that is the same wherever the target is. The Replacer turns those names into the targets'.
func StandIn[P any](mg common.Managed, links []Link, want *P) *strings.Replacer {
	params := reflect.ValueOf(want).Elem()
	var replacements []string
	for _, link := range links {
		if link.InEntry() {
			continue
		}
		if _, isGiven := link.given(params); isGiven || link.many {
			continue
		}
		var name, value string
		if last := recorded(mg, link); len(last) > 0 {
			name, value = last[0].Name, last[0].Value
		} else if link.namesTarget(params) {
			targets, _ := Resolver{Object: mg}.targets(link, params)
			name = targets[0].name
		}
		if name != "" && (value == "" || value == Unknown) {
			target := ObjectName(link.Target.Kind, mg.GetNamespace(), name)
			value = "ref-" + kind.Fingerprint(target)
			replacements = append(replacements, value, "("+target+")")
		}
		if value != "" {
			schema.SetString(schema.WritableAt(params, link.value), value)
		}
	}
	return strings.NewReplacer(replacements...)
}
