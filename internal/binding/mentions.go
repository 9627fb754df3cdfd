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
	// Later and Origin are those of its Link.
	Later, Origin bool
}

func parameters(mg common.Managed) reflect.Value { return reflect.ValueOf(mg.Parameters()).Elem() }

// Mentions returns what mg refers to. The targets are in mg's namespace.
func Mentions(mg common.Managed, links []Link) (mentions []Mention) {
	for at := range sites(links, parameters(mg)) {
		mentions = append(mentions, at.mentions(mg)...)
	}
	return mentions
}

func (s site) mentions(mg common.Managed) (mentions []Mention) {
	r := Resolver{Object: mg}
	targets, selector := r.targets(s.Link, s.in)
	for _, t := range targets {
		mentions = append(mentions, Mention{Field: s.refPath, Kind: t.gvk.GroupKind(), Name: t.name, Later: s.Later, Origin: s.Origin})
	}
	if selector != nil {
		kind := r.target(s.Link, xpv2.Reference{}).gvk.GroupKind()
		mentions = append(mentions, Mention{Field: s.selectorPath, Kind: kind, MatchLabels: selector.MatchLabels, Later: s.Later, Origin: s.Origin})
	}
	return mentions
}

// PinChoices adds to mg a reference to each object that a selector for a single one has
// settled on, and reports whether there is any. Only the status records those choices.
func PinChoices(mg common.Managed, links []Link) (pinned bool) {
	for at := range writableSites(links, parameters(mg)) {
		_, selector := Resolver{Object: mg}.targets(at.Link, at.in)
		if last := recorded(mg, at.Link); selector != nil && len(last) > 0 && !at.many {
			schema.WritableAt(at.in, at.ref).Set(reflect.ValueOf(&xpv2.Reference{Name: last[0].Name}))
			pinned = true
		}
	}
	return pinned
}

// Assume puts a placeholder into each of want's fields that a reference
// or a selector would fill, and reports whether there is any.
func Assume[P any](links []Link, want *P) (refers bool) {
	for at := range writableSites(links, reflect.ValueOf(want).Elem()) {
		if !at.namesTarget(at.in) && at.givenSelector(at.in) == nil {
			continue
		}
		refers = true
		if _, isGiven := at.given(at.in); !isGiven {
			at.fill(at.in, []answer{{ResolvedReference: common.ResolvedReference{Value: at.placeholder()}, unknown: true}})
		}
		at.forgetReference()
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
	for at := range writableSites([]Link{l}, parameters(mg)) {
		l.referIn(at.in, find)
	}
}

func (l Link) referIn(params reflect.Value, find func(value string) common.Managed) {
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
