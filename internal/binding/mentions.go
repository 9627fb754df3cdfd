package binding

import (
	"reflect"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// Mention is a reference or a selector as a spec gives it, before it is resolved.
type Mention struct {
	// Field is the dotted JSON path of the reference or the selector.
	Field string
	Kind  kschema.GroupKind
	// Name is empty for a selector.
	Name        string
	MatchLabels map[string]string
}

func parameters(mg common.Managed) reflect.Value { return reflect.ValueOf(mg.Parameters()).Elem() }

// Mentions returns what mg refers to. The targets are in mg's namespace.
func Mentions(mg common.Managed, links []Link) []Mention {
	r, params := Resolver{Object: mg}, parameters(mg)
	var mentions []Mention
	for _, link := range links {
		targets, selector := r.targets(link, params)
		for _, t := range targets {
			mentions = append(mentions, Mention{Field: link.refPath, Kind: t.gvk.GroupKind(), Name: t.name})
		}
		if selector != nil {
			kind := r.target(link, xpv2.Reference{}).gvk.GroupKind()
			mentions = append(mentions, Mention{Field: link.selectorPath, Kind: kind, MatchLabels: selector.MatchLabels})
		}
	}
	return mentions
}

// Choices returns, as references, the objects that mg's selectors for a single
// one have settled on. Only the status records them.
func Choices(mg common.Managed, links []Link) (choices []Mention) {
	params := parameters(mg)
	for _, link := range links {
		_, selector := Resolver{Object: mg}.targets(link, params)
		if last := recorded(mg, link); selector != nil && len(last) > 0 && !link.many {
			choices = append(choices, Mention{Field: link.refPath, Kind: link.Target, Name: last[0].Name})
		}
	}
	return choices
}

// Assume puts the placeholder Unknown into each of want's fields that a reference
// or a selector would fill, and reports whether there is any.
func Assume[P any](links []Link, want *P) (refers bool) {
	params := reflect.ValueOf(want).Elem()
	for _, link := range links {
		if !link.named(params) && (link.selector == nil || schema.ValueAt(params, link.selector).IsZero()) {
			continue
		}
		refers = true
		if _, isGiven := link.given(params); !isGiven {
			link.fill(params, []answer{{ResolvedReference: common.ResolvedReference{Value: Unknown}, unknown: true}})
		}
	}
	return refers
}

// AnyKind reports whether the link takes the id of an object of any kind.
func (l Link) AnyKind() bool { return l.Target.Kind == "*" }

// ValueIn returns the value that a reference to candidate would give, or "".
func (l Link) ValueIn(candidate common.Managed) string {
	gvk := candidate.GetObjectKind().GroupVersionKind()
	if !l.AnyKind() && (gvk.Kind != l.Target.Kind || gvk.Group != l.Target.Group && gvk.Group != NamespacedGroup(l.Target.Group)) {
		return ""
	}
	return target{link: l, gvk: gvk}.value(candidate, false)
}

// Refer undoes Resolve: it replaces the link's values in mg with references to
// the objects that find returns for them. A value with no object stays.
func (l Link) Refer(mg common.Managed, find func(value string) common.Managed) {
	params := parameters(mg)
	refer := func(value string) bool {
		to := find(value)
		if to == nil {
			return false
		}
		switch refs := schema.WritableAt(params, l.ref).Addr().Interface().(type) {
		case **xpv2.Reference:
			*refs = &xpv2.Reference{Name: to.GetName()}
		case *[]xpv2.Reference:
			*refs = append(*refs, xpv2.Reference{Name: to.GetName()})
		case *[]common.ObjectReference:
			*refs = append(*refs, common.ObjectReference{Kind: to.GetObjectKind().GroupVersionKind().Kind, Name: to.GetName()})
		}
		return true
	}
	if values, _ := reflect.TypeAssert[[]string](schema.ValueAt(params, l.value)); values != nil {
		rest := slices.DeleteFunc(slices.Clone(values), refer)
		schema.WritableAt(params, l.value).Set(reflect.ValueOf(rest))
	} else if value, isGiven := l.given(params); isGiven && refer(value) {
		schema.WritableAt(params, l.value).SetZero()
	}
}
