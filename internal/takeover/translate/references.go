package translate

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// ref moves a field together with its reference and its selector.
func (f fields) ref(name, ours string) {
	f.rename(name, ours)
	f.pointers(name, ours)
}

// pointers moves the references and the selector whose names start with stem.
func (f fields) pointers(stem, ours string) {
	for _, suffix := range []string{"Ref", "Refs", "Selector"} {
		pointer := take(f.from, stem+suffix)
		for _, n := range append([]*yaml.Node{pointer}, items(pointer)...) {
			if namespace := take(n, "namespace"); text(namespace) != "" && text(namespace) != f.key.namespace {
				f.fail(namespace, f.path+"."+stem+suffix+".namespace", "Trimtab's references stay within a namespace: give the value itself, and remove this")
			}
		}
		put(f.to, ours+suffix, pointer)
	}
}

// value moves a field for which Trimtab has no reference. A reference gives way to the value that it resolved to.
func (f fields) value(name, ours string, target foreignKind) {
	if !f.has(name) && (f.has(name+"Ref") || f.has(name+"Selector")) {
		if id := f.resolved(name, target); id != "" {
			set(f.from, name, newText(id))
		}
	}
	if f.has(name) {
		f.drop(name+"Ref", name+"Selector")
	}
	for _, pointer := range []string{name + "Ref", name + "Selector"} {
		if n := take(f.from, pointer); n != nil {
			f.fail(n, f.path+"."+pointer, "Trimtab has no reference here: give %s itself", name)
		}
	}
	f.rename(name, ours)
}

// resolved returns a field's value, or else the external name of the object that it refers to, or "".
func (f fields) resolved(name string, target foreignKind) string {
	if value := cmp.Or(f.text(name), f.observed(name)); value != "" {
		return value
	}
	if found := f.targets(name, target); len(found) == 1 {
		return found[0].id
	}
	return ""
}

// targets returns the objects of the input that a field names, refers to or selects.
func (f fields) targets(name string, target foreignKind) []*object {
	key := objectKey{kind: target, namespaced: f.key.namespaced, namespace: f.key.namespace}
	ref, selector := member(f.from, name+"Ref"), member(f.from, name+"Selector")
	key.namespace = cmp.Or(text(member(cmp.Or(ref, selector), "namespace")), key.namespace)
	matching := func(matches func(*object) bool) (found []*object) {
		for _, o := range f.byKind[key] {
			if matches(o) {
				found = append(found, o)
			}
		}
		return found
	}
	// A value outranks the reference beside it, so a reference counts only if it does not say otherwise.
	value := f.text(name)
	if value != "" {
		if found := matching(func(o *object) bool { return o.knownAs == value }); len(found) > 0 {
			return found
		}
	}
	agrees := func(o *object) bool { return value == "" || o.knownAs == "" }
	switch {
	case ref != nil:
		key.name = text(member(ref, "name"))
		if o := f.byName[key]; o != nil && agrees(o) {
			return []*object{o}
		}
	case selector != nil:
		return matching(func(o *object) bool { return agrees(o) && f.selects(selector, o) })
	}
	return nil
}

func (o *object) selects(selector *yaml.Node, other *object) bool {
	if isTrue(member(selector, "matchControllerRef")) && o.controller != other.controller {
		return false
	}
	wanted, labels := member(selector, "matchLabels"), member(other.metadata, "labels")
	return !slices.ContainsFunc(keys(wanted), func(key string) bool {
		return member(labels, key) == nil || text(member(labels, key)) != text(member(wanted, key))
	})
}
