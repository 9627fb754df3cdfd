// Package binding ties an object to what it names: its provider config, its
// Secrets and the targets of its references.
package binding

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// Unknown stands, in a preview, for a value that exists only after apply.
const Unknown = "(known after apply)"

// Link is a field that can take its value from other objects. It is declared by
// the tag `ref:"Kind.group[,from=PATH][,via=PREFIX]"`: PATH is where the target
// holds the value, by default its external name, and PREFIX starts the Go names
// of the sibling fields Ref, Refs and Selector. The kind "*" takes ObjectReferences.
type Link struct {
	// Path is the JSON name of the field that takes the value.
	Path string
	// Target is the kind referred to, in its cluster-scoped group.
	Target kschema.GroupKind
	// From is the path of the value in the target, or empty for its external name.
	From string

	value, ref, selector []int
}

// Links reads the ref tags of a parameter type.
func Links(t reflect.Type) []Link {
	var links []Link
	for _, sf := range reflect.VisibleFields(t) {
		tag, tagged := sf.Tag.Lookup("ref")
		if !tagged {
			continue
		}
		words := strings.Split(tag, ",")
		link := Link{Path: schema.JSONName(sf), Target: kschema.ParseGroupKind(words[0]), value: sf.Index}
		via, refName := sf.Name, "Ref"
		if sf.Type.Kind() == reflect.Slice {
			via, refName = strings.TrimSuffix(via, "s"), "Refs"
		}
		for _, word := range words[1:] {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "from":
				link.From = value
			case "via":
				via = value
			}
		}
		ref, found := t.FieldByName(via + refName)
		if !found {
			panic(fmt.Sprintf("%s.%s has a ref tag but no sibling %s", t, sf.Name, via+refName))
		}
		selector, _ := t.FieldByName(via + "Selector")
		link.ref, link.selector = ref.Index, selector.Index
		links = append(links, link)
	}
	return links
}

// Resolver resolves one object's references.
type Resolver struct {
	Reader client.Reader
	Object common.Managed
	// Preview turns a value that a target does not have yet into Unknown.
	Preview bool
}

// Resolution is what the references led to.
type Resolution struct {
	References []common.ResolvedReference
	// Notices name the references that a given value overrides.
	Notices []string
}

// Resolve fills in want's linked fields. The spec itself is never written: a
// value is read afresh on each pass, and the last one, kept in status, stands
// in while its target is missing.
func Resolve[P any](ctx context.Context, r Resolver, links []Link, want *P) (Resolution, error) {
	var out Resolution
	params := reflect.ValueOf(want).Elem()
	for _, link := range links {
		field := params.FieldByIndex(link.value)
		given := field.Kind() != reflect.Slice && !field.IsZero()
		found, always, err := r.follow(ctx, link, params)
		if given && !always {
			// As in Crossplane, a given value wins, so its reference need not resolve.
			if value := reflect.Indirect(field).String(); len(found) > 0 && !sameTarget(found[0].Value, value) && link.named(params) {
				out.Notices = append(out.Notices, fmt.Sprintf("%s is given as %q, which overrides its reference to %s/%s: remove one of them",
					link.Path, value, found[0].Kind, found[0].Name))
				continue
			}
			found = slices.DeleteFunc(found, func(f common.ResolvedReference) bool { return !sameTarget(f.Value, reflect.Indirect(field).String()) })
		} else if err != nil {
			return out, fmt.Errorf("%s: %w", link.Path, err)
		}
		if always && len(found) > 0 {
			field.SetZero()
		}
		fill(field, found)
		out.References = append(out.References, found...)
	}
	return out, nil
}

// sameTarget also accepts a Google link without its host, as provider-gcp wrote them into specs.
func sameTarget(resolved, given string) bool {
	return resolved == given || (strings.HasPrefix(given, "projects/") && strings.HasSuffix(resolved, "/"+given))
}

// Recall fills in want's linked fields from status alone, as a deletion must.
func Recall[P any](mg common.Managed, links []Link, want *P) {
	for _, link := range links {
		if field := reflect.ValueOf(want).Elem().FieldByIndex(link.value); field.Kind() == reflect.Slice || field.IsZero() {
			fill(field, recorded(mg, link))
		}
	}
}

func (l Link) named(params reflect.Value) bool { return !params.FieldByIndex(l.ref).IsZero() }

func recorded(mg common.Managed, link Link) []common.ResolvedReference {
	return slices.DeleteFunc(slices.Clone(mg.GetStatus().Trimtab.References),
		func(r common.ResolvedReference) bool { return r.Field != link.Path })
}

// fill sets a single value, or adds to a copy of a list.
func fill(field reflect.Value, found []common.ResolvedReference) {
	if len(found) == 0 {
		return
	}
	if field.Kind() != reflect.Slice {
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
func (r Resolver) follow(ctx context.Context, link Link, params reflect.Value) (found []common.ResolvedReference, always bool, err error) {
	targets, selector := r.targets(link, params)
	if selector != nil {
		many := params.FieldByIndex(link.value).Kind() == reflect.Slice
		found, err = r.selected(ctx, link, selector, many)
		return found, selector.Policy.IsResolvePolicyAlways(), unlessOptional(err, selector.Policy)
	}
	always = slices.ContainsFunc(targets, func(t target) bool { return t.policy.IsResolvePolicyAlways() })
	for _, t := range targets {
		ref, err := r.named(ctx, t)
		if err == nil {
			found = append(found, ref)
		} else if err = unlessOptional(err, t.policy); err != nil {
			return nil, always, err
		}
	}
	return found, always, nil
}

// targets returns the objects that a link names or, if it names none, its selector.
func (r Resolver) targets(link Link, params reflect.Value) (targets []target, selector *xpv2.Selector) {
	switch refs := params.FieldByIndex(link.ref).Interface().(type) {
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
	if len(targets) == 0 && link.selector != nil {
		selector, _ = reflect.TypeAssert[*xpv2.Selector](params.FieldByIndex(link.selector))
	}
	return targets, selector
}
