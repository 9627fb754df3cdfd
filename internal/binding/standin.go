package binding

import (
	"fmt"
	"reflect"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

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

// AsWritten fills in each single value that a reference or a selector would, with a name that is the
// same for all objects that refer to their target in the same way.
func AsWritten[P any](mg common.Managed, links []Link, want *P) {
	params := reflect.ValueOf(want).Elem()
	for _, link := range links {
		if link.InEntry() || link.many {
			continue
		}
		if _, isGiven := link.given(params); isGiven {
			continue
		}
		var how string
		switch targets, selector := (Resolver{Object: mg}).targets(link, params); {
		case len(targets) > 0:
			how = targets[0].name
		case selector == nil:
			continue
		default:
			how = fmt.Sprint(selector.MatchLabels)
			if owner := metav1.GetControllerOfNoCopy(mg); owner != nil && ptr.Deref(selector.MatchControllerRef, false) {
				how += string(owner.UID)
			}
		}
		schema.SetString(schema.WritableAt(params, link.value), "ref-"+kind.Fingerprint(mg.GetNamespace(), how))
	}
}
