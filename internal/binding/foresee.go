package binding

import (
	"reflect"
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// Foresee is Resolve for an object that is only in a file. values returns what the
// targets of one reference or selector will give, at least one and in the order of their names.
func Foresee[P any](mg common.Managed, links []Link, want *P, values func(Link, Mention) []string) {
	for at := range writableSites(links, reflect.ValueOf(want).Elem()) {
		link, params, mentions := at.Link, at.in, at.mentions(mg)
		targets, selector := Resolver{Object: mg}.targets(link, params)
		at.forgetReference()
		always := slices.ContainsFunc(targets, func(t target) bool { return t.policy.IsResolvePolicyAlways() }) ||
			(selector != nil && selector.Policy.IsResolvePolicyAlways())
		if _, isGiven := link.given(params); isGiven && !always {
			continue
		}
		var found []answer
		for _, mention := range mentions {
			for _, value := range values(link, mention) {
				found = append(found, answer{ResolvedReference: common.ResolvedReference{Value: value}})
			}
		}
		if always {
			schema.WritableAt(params, link.value).SetZero()
		}
		link.fill(params, found)
	}
}
