package translate

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// host is the object that holds what upjet keeps in an object of its own.
type host struct {
	kind shortKind
	// field is the part's field that names the host, and list is our field of the host that takes the part.
	field, list string
	// entry makes the part's entry. It is nil where that is a mapping which the part's parameters fill.
	entry func(fields) *yaml.Node
}

// joinHost makes a part an entry in a list of its host.
func (o *object) joinHost() {
	h := o.mapping.host
	if h == nil {
		return
	}
	found := o.fields().targets(h.field, h.kind)
	if len(found) == 1 && found[0].leftOut && !found[0].failed {
		o.unserved("it is part of " + found[0].title)
		return
	}
	at := cmp.Or(member(o.parameters, h.field), member(o.parameters, h.field+"Ref"), member(o.parameters, h.field+"Selector"))
	entry := o.translated
	fields{object: o, path: "spec"}.within("forProvider", o.parameters, entry, func(f fields) {
		if f.drop("region", h.field, h.field+"Ref", h.field+"Selector"); h.entry != nil {
			entry = h.entry(f)
		} else {
			o.mapping.parameters(f)
		}
	})
	field := "spec.forProvider." + h.field
	switch {
	case len(found) == 0:
		o.fail(at, field, "Trimtab holds this in the %s of its %s, which is not in the input: convert them together", h.list, h.kind.name)
	case len(found) > 1:
		o.fail(at, field, "matches both %s and %s: name one in %sRef", found[0].title, found[1].title, h.field)
	case configOf(o.spec) != configOf(found[0].spec) || o.region != found[0].region:
		o.fail(at, field, "becomes part of %s, which has another providerConfigRef or region: give both the same", found[0].title)
	case o.paused != found[0].paused:
		o.fail(o.metadata, "metadata.annotations", "becomes part of %s, and only one of the two is paused: pause both or neither", found[0].title)
	case o.allowed() != found[0].allowed():
		o.fail(cmp.Or(member(o.spec, "managementPolicies"), member(o.spec, "deletionPolicy")), "spec",
			"becomes part of %s, whose policies allow %s, while its own allow %s: give both the same managementPolicies and deletionPolicy, or leave out all parts in its %s",
			found[0].title, found[0].allowed(), o.allowed(), h.list)
	case o.may("Create") && !found[0].may("Update"):
		o.fail(at, field, "becomes part of %s, whose managementPolicies would leave it unmanaged: allow Update there, or only observe this too", found[0].title)
	case !o.failed:
		appendTo(found[0].translated, h.list, clone(entry))
	}
}

// allowed lists what the object's policies let happen to its resource.
func (o *object) allowed() string {
	actions := slices.DeleteFunc([]string{"Observe", "Create", "Update", "Delete"}, func(action string) bool { return !o.may(action) })
	return "[" + strings.Join(actions, ", ") + "]"
}

// configRef is a providerConfigRef, with its defaults.
type configRef struct{ kind, name string }

func configOf(spec *yaml.Node) configRef {
	ref := member(spec, "providerConfigRef")
	return configRef{cmp.Or(text(member(ref, "kind")), clusterConfig), cmp.Or(text(member(ref, "name")), "default")}
}

// noteExact warns of a list that only adds under upjet, and also takes away under Trimtab.
func (o *object) noteExact(list string) {
	if !o.fresh && o.may("Update") && member(o.translated, list) != nil {
		o.note(nil, "", "%s is now an exact list, so an entry that no object of the input declares would be removed: look for that in `trimtab plan`", list)
	}
}
