package translate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"go.yaml.in/yaml/v3"
)

// identify settles the object's parameters and its external name.
func (o *object) identify() {
	if !isMapping(o.spec) || o.mapping.spec == nil && !isMapping(o.parameters) {
		o.fail(o.spec, "spec", "expected a mapping with the object's fields, which a resource has under forProvider")
		o.leftOut = true
		return
	}
	for _, name := range keys(o.source.Root) {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec"}, name) {
			o.fail(take(o.source.Root, name), "", "an object has only apiVersion, kind, metadata and spec: check the indentation")
		}
	}
	if o.mapping.spec == nil {
		o.settleParameters()
	}
	if o.mapping.id != nil {
		o.id = o.mapping.id(o)
	}
	o.knownAs = cmp.Or(o.knownAs, o.id)
}

// settleParameters merges initProvider, which upjet sends with the create and then ignores. A resource
// that exists may have moved on since, so it gets only the fields that Trimtab cannot do without.
func (o *object) settleParameters() {
	initial := take(o.spec, "initProvider")
	if o.fresh || o.mapping.host != nil || o.mapping.nameless {
		o.mergeInitial(o.parameters, initial, "spec.initProvider", true)
		return
	}
	for _, name := range o.mapping.needs {
		for _, suffix := range []string{"Ref", "Selector"} {
			if member(o.parameters, name+suffix) == nil {
				set(o.parameters, name+suffix, take(initial, name+suffix))
			}
		}
		if observed := member(o.status, name); member(o.parameters, name) == nil {
			if first := take(initial, name); isZero(observed) {
				set(o.parameters, name, first)
			} else {
				set(o.parameters, name, observed)
			}
		}
	}
	// Adopting sends no password, and without its Secret none could be published.
	if name := o.mapping.password; name != "" && member(o.parameters, name) == nil && member(initial, name) != nil {
		secret := take(initial, name)
		set(o.parameters, name, secret)
		set(o.parameters, "autoGeneratePassword", take(initial, "autoGeneratePassword"))
		o.note(secret, "spec.initProvider."+name, "moved to forProvider: Trimtab publishes what this Secret holds, so see that it is today's password. Editing it changes the password")
	}
	o.mergeInitial(o.parameters, initial, "spec.initProvider", false)
}

func (o *object) mergeInitial(into, initial *yaml.Node, path string, wanted bool) {
	if initial != nil && !isMapping(initial) {
		o.fail(initial, path, "expected a mapping (key: value)")
	}
	for _, name := range keys(initial) {
		value, declared := take(initial, name), unwrap(member(into, name))
		switch {
		case value == nil:
		case isMapping(declared) && isMapping(unwrap(value)):
			o.mergeInitial(declared, unwrap(value), path+"."+name, wanted)
		case declared != nil:
		case wanted:
			set(into, name, value)
			o.note(value, path+"."+name, "moved to forProvider, so Trimtab keeps it at this value")
		default:
			o.note(value, path+"."+name, "left out: it was for the create, and the resource keeps the value that it has")
		}
	}
}

// byName is for a resource whose name defaults to the object's. The other providers adopt
// by that name, and Trimtab only by the annotation.
func byName(o *object) string { return cmp.Or(o.annotated, o.key.name) }

// chosen is for a resource that the cloud names, with an id that starts with prefix.
func chosen(prefix string) func(*object) string {
	return func(o *object) string {
		return o.requireID("id", prefix, o.annotated, o.observed("id"))
	}
}

// requireID returns the first candidate that starts with prefix. Only a new resource may have none.
func (o *object) requireID(noun, prefix string, candidates ...string) string {
	for _, id := range candidates {
		if id != "" && strings.HasPrefix(id, prefix) {
			return id
		}
	}
	if prefix != "" {
		noun += " (" + prefix + "...)"
	}
	if !o.fresh {
		o.fail(o.metadata, "metadata.annotations", "the resource's %s is unknown, so Trimtab could not adopt it, and might create another: convert the output of "+
			"`kubectl get -o yaml`, or put it in %s; pass --new if the resource does not exist yet", noun, meta.AnnotationKeyExternalName)
	}
	return ""
}
