// Package binding ties an object to what it names: its provider config, its
// Secrets and the targets of its references.
package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// Unknown is what a preview shows in a field whose value exists only after apply.
// It is for display: Resolution.Unknown says which fields hold it.
const Unknown = "(known after apply)"

// Resolver resolves one object's references.
type Resolver struct {
	Reader client.Reader
	Object common.Managed
	// Preview reports a value that a target does not have yet as unknown, instead of waiting for it.
	Preview bool
	// Pending, which may be nil, tells a preview that a target is about to be
	// created anew. Its status values are then unknown, and so is its external name
	// if that is empty, whatever was recorded of an earlier resource.
	Pending func(target client.Object) bool
}

// Resolution is what the references led to.
type Resolution struct {
	References []common.ResolvedReference
	// Fields holds, by Path, the whole value of each link that a reference went into.
	Fields map[string]common.ResolvedField
	// Unknown holds the paths of the fields that a preview could not fill, or not
	// completely. The placeholder Unknown stands in for each missing value.
	Unknown []string
	// LookedUp fingerprints the values that came from look-ups, if any did.
	LookedUp string
	// Pending says why an entry with a later reference has been left out, if one has.
	Pending error
	// Notices name the references that a given value overrides.
	Notices []string
}

// answer is the value that one target gave.
type answer struct {
	common.ResolvedReference
	// unknown says that the value is a placeholder.
	unknown bool
	// lookedUp says that the target found it by a look-up.
	lookedUp bool
}

// Resolve fills in want's linked fields. want may be a shallow copy of the spec,
// which is never written: a value is read afresh on each pass, and the last one,
// kept in status, stands in while its target is missing.
func Resolve[P any](ctx context.Context, r Resolver, links []Link, want *P) (Resolution, error) {
	var out Resolution
	for at := range writableSites(links, reflect.ValueOf(want).Elem()) {
		err := r.resolveAt(ctx, at, &out)
		switch {
		case at.Later && errors.Is(err, ErrWaiting):
			at.drop()
			out.Pending = cmp.Or(out.Pending, fmt.Errorf("%s: %w", at.Path, err))
		case err != nil:
			return out, fmt.Errorf("%s: %w", at.Path, err)
		}
		at.forgetReference()
	}
	return out, nil
}

func (r Resolver) resolveAt(ctx context.Context, at site, out *Resolution) error {
	link, params := at.Link, at.in
	found, always, err := r.follow(ctx, link, params)
	if given, isGiven := link.given(params); isGiven && !always {
		// As in Crossplane, a given value wins, so its reference need not resolve.
		differs := func(a answer) bool { return a.unknown || !link.sameTarget(a.Value, given) }
		if len(found) > 0 && differs(found[0]) && link.namesTarget(params) {
			out.Notices = append(out.Notices, fmt.Sprintf("%s is given as %q, which overrides its reference to %s/%s: remove one of them",
				link.Path, given, found[0].Kind, found[0].Name))
		}
		found = slices.DeleteFunc(found, differs)
	} else if err != nil {
		return err
	}
	if always && len(found) > 0 {
		schema.WritableAt(params, link.value).SetZero()
	}
	for i, a := range found {
		if !slices.Contains(out.References, a.ResolvedReference) {
			out.References = append(out.References, a.ResolvedReference)
		}
		if a.lookedUp {
			out.LookedUp = kind.Fingerprint(out.LookedUp, a.Field, a.Value)
		}
		if a.unknown {
			found[i].Value = at.placeholder()
		}
		if a.unknown && !slices.Contains(out.Unknown, link.field()) {
			out.Unknown = append(out.Unknown, link.field())
		}
	}
	if link.fill(params, found); len(found) > 0 {
		out.noteField(link, params)
	}
	return nil
}

func (r *Resolution) noteField(l Link, params reflect.Value) {
	var field common.ResolvedField
	if l.many {
		field.Values, _ = reflect.TypeAssert[[]string](schema.ValueAt(params, l.value))
		field.Values = slices.Clone(field.Values)
	} else {
		field.Value, _ = l.given(params)
	}
	if r.Fields == nil {
		r.Fields = map[string]common.ResolvedField{}
	}
	r.Fields[l.Path] = field
}

// sameTarget reports whether a given value is the resolved one, in full or in its short form.
func (l Link) sameTarget(resolved, given string) bool {
	return resolved == given || (l.short != "" && strings.HasPrefix(given, l.short) && strings.HasSuffix(resolved, "/"+given))
}

// Recall fills in want's linked fields from status alone. A deletion needs
// that, because the targets may already be gone.
func Recall[P any](mg common.Managed, links []Link, want *P) {
	for at := range writableSites(links, reflect.ValueOf(want).Elem()) {
		if _, isGiven := at.given(at.in); !isGiven {
			at.fill(at.in, recorded(mg, at.Link))
		}
		at.forgetReference()
	}
}

// given returns the value of a link that is not a list, if the spec sets it.
func (l Link) given(params reflect.Value) (value string, isGiven bool) {
	field := schema.ValueAt(params, l.value)
	if l.many || field.IsZero() {
		return "", false
	}
	return reflect.Indirect(field).String(), true
}

// namesTarget reports whether the spec has a reference.
func (l Link) namesTarget(params reflect.Value) bool { return !schema.ValueAt(params, l.ref).IsZero() }

func (l Link) givenSelector(params reflect.Value) (selector *xpv2.Selector) {
	if l.selector != nil {
		selector, _ = reflect.TypeAssert[*xpv2.Selector](schema.ValueAt(params, l.selector))
	}
	return selector
}

// recorded returns the link's last answers, from mg's status.
func recorded(mg common.Managed, link Link) []answer {
	var answers []answer
	for _, ref := range mg.GetStatus().Trimtab.References {
		if ref.Field == link.Path {
			answers = append(answers, answer{ResolvedReference: ref})
		}
	}
	return answers
}

// fill sets a single value, or adds to a copy of a list.
func (l Link) fill(params reflect.Value, found []answer) {
	if len(found) == 0 {
		return
	}
	field := schema.WritableAt(params, l.value)
	if !l.many {
		schema.SetString(field, found[0].Value)
		return
	}
	values, _ := reflect.TypeAssert[[]string](field)
	values = slices.Clone(values)
	for _, f := range found {
		if !slices.Contains(values, f.Value) {
			values = append(values, f.Value)
		}
	}
	field.Set(reflect.ValueOf(values))
}

// follow resolves one link, and reports whether its policy says to override a given value.
func (r Resolver) follow(ctx context.Context, link Link, params reflect.Value) (found []answer, always bool, err error) {
	targets, selector := r.targets(link, params)
	if selector != nil {
		found, err = r.selected(ctx, link, selector)
		return found, selector.Policy.IsResolvePolicyAlways(), unlessOptional(err, selector.Policy)
	}
	always = slices.ContainsFunc(targets, func(t target) bool { return t.policy.IsResolvePolicyAlways() })
	for _, t := range targets {
		answers, err := r.named(ctx, t)
		if err == nil {
			found = append(found, answers...)
		} else if err = unlessOptional(err, t.policy); err != nil {
			return nil, always, err
		}
	}
	return found, always, nil
}

// targets returns the objects that a link names or, if it names none, its selector.
func (r Resolver) targets(link Link, params reflect.Value) (targets []target, selector *xpv2.Selector) {
	switch refs := schema.ValueAt(params, link.ref).Interface().(type) {
	case *xpv2.Reference:
		if refs != nil {
			targets = append(targets, r.target(link, *refs))
		}
	case []xpv2.Reference:
		for _, ref := range refs {
			targets = append(targets, r.target(link, ref))
		}
	case []common.ObjectReference:
		for _, ref := range refs {
			targets = append(targets, r.anyTarget(link, ref))
		}
	}
	if len(targets) == 0 {
		selector = link.givenSelector(params)
	}
	return targets, selector
}
