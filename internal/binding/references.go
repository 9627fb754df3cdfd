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

// Unknown is what a preview shows in a field whose value exists only after apply.
// It is for display: Resolution.Unknown says which fields hold it.
const Unknown = "(known after apply)"

// Link is a field, at the top level or in a nested struct, that can take its
// value from other objects. It is declared by the tag `ref:"Kind.group[,option...]"`,
// where the kind "*" takes ObjectReferences. The options are:
//
//	from=PATH    where the target holds the value; by default its external name
//	via=PREFIX   starts the Go names of the sibling fields Ref, Refs and Selector
//	short=START  a given value that begins with START may leave out what precedes it in the target's
//	id=NAME      for "*": the value is the target's status field NAME or <Kind>NAME, else its external name
//	later        the resource can be made without the entry that holds it, so two objects may refer to each other
//	prefix=TEXT  for "*": only a value that begins with TEXT counts
type Link struct {
	// Path is the dotted JSON path of the field that takes the value.
	Path string
	// Target is the kind referred to, in its cluster-scoped group.
	Target kschema.GroupKind
	// From is the path of the value in the target, or empty for its external name.
	From string

	short, id, prefix string
	// many says that the field is a list.
	many bool
	// value, ref and selector lead from the parameter type to the field and its siblings.
	value, ref, selector []int
	// refPath and selectorPath are the siblings' dotted JSON paths.
	refPath, selectorPath string
}

// Links reads the ref tags of a parameter type. A wrong tag is a programming error, so it panics.
func Links(t reflect.Type) []Link { return linksIn(t, "", nil) }

// linksIn reads the ref tags of the struct at index, whose members' paths start with lead.
func linksIn(t reflect.Type, lead string, index []int) []Link {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	var links []Link
	for _, sf := range reflect.VisibleFields(t) {
		if _, tagged := sf.Tag.Lookup("ref"); tagged {
			links = append(links, parseLink(t, sf, lead, index))
		} else if sf.IsExported() && !sf.Anonymous {
			links = append(links, linksIn(sf.Type, lead+schema.JSONName(sf)+".", slices.Concat(index, sf.Index))...)
		}
	}
	return links
}

func parseLink(t reflect.Type, sf reflect.StructField, lead string, index []int) Link {
	words := strings.Split(sf.Tag.Get("ref"), ",")
	link := Link{
		Path: lead + schema.JSONName(sf), Target: kschema.ParseGroupKind(words[0]),
		many: sf.Type.Kind() == reflect.Slice, value: slices.Concat(index, sf.Index),
	}
	via, refName := sf.Name, "Ref"
	if link.many {
		via, refName = strings.TrimSuffix(via, "s"), "Refs"
	}
	options := map[string]*string{"from": &link.From, "via": &via, "short": &link.short, "id": &link.id, "prefix": &link.prefix}
	for _, word := range words[1:] {
		key, value, _ := strings.Cut(word, "=")
		option, known := options[key]
		if !known {
			panic(fmt.Sprintf("%s.%s has the unknown ref option %q", t, sf.Name, key))
		}
		*option = value
	}
	ref, found := t.FieldByName(via + refName)
	if !found {
		panic(fmt.Sprintf("%s.%s has a ref tag but no sibling %s", t, sf.Name, via+refName))
	}
	link.ref, link.refPath = slices.Concat(index, ref.Index), lead+schema.JSONName(ref)
	if selector, found := t.FieldByName(via + "Selector"); found {
		link.selector, link.selectorPath = slices.Concat(index, selector.Index), lead+schema.JSONName(selector)
	}
	return link
}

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
	// Unknown holds the Paths of the links that a preview could not fill, or not
	// completely. The placeholder Unknown stands in for each missing value.
	Unknown []string
	// Notices name the references that a given value overrides.
	Notices []string
}

// answer is the value that one target gave.
type answer struct {
	common.ResolvedReference
	// unknown says that the value is a placeholder.
	unknown bool
}

// Resolve fills in want's linked fields. want may be a shallow copy of the spec,
// which is never written: a value is read afresh on each pass, and the last one,
// kept in status, stands in while its target is missing.
func Resolve[P any](ctx context.Context, r Resolver, links []Link, want *P) (Resolution, error) {
	var out Resolution
	params := reflect.ValueOf(want).Elem()
	for _, link := range links {
		found, always, err := r.follow(ctx, link, params)
		if given, isGiven := link.given(params); isGiven && !always {
			// As in Crossplane, a given value wins, so its reference need not resolve.
			differs := func(a answer) bool { return a.unknown || !link.sameTarget(a.Value, given) }
			if len(found) > 0 && differs(found[0]) && link.named(params) {
				out.Notices = append(out.Notices, fmt.Sprintf("%s is given as %q, which overrides its reference to %s/%s: remove one of them",
					link.Path, given, found[0].Kind, found[0].Name))
			}
			found = slices.DeleteFunc(found, differs)
		} else if err != nil {
			return out, fmt.Errorf("%s: %w", link.Path, err)
		}
		if always && len(found) > 0 {
			schema.WritableAt(params, link.value).SetZero()
		}
		link.fill(params, found)
		if len(found) > 0 {
			out.noteField(link, params)
		}
		for _, a := range found {
			out.References = append(out.References, a.ResolvedReference)
		}
		if slices.ContainsFunc(found, func(a answer) bool { return a.unknown }) {
			out.Unknown = append(out.Unknown, link.Path)
		}
	}
	return out, nil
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
	params := reflect.ValueOf(want).Elem()
	for _, link := range links {
		if _, isGiven := link.given(params); !isGiven {
			link.fill(params, recorded(mg, link))
		}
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

// named reports whether the spec names a target.
func (l Link) named(params reflect.Value) bool { return !schema.ValueAt(params, l.ref).IsZero() }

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
	if len(targets) == 0 && link.selector != nil {
		selector, _ = reflect.TypeAssert[*xpv2.Selector](schema.ValueAt(params, link.selector))
	}
	return targets, selector
}
