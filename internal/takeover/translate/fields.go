package translate

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// fields moves the members of one mapping of an object into one of its translation.
type fields struct {
	*object
	from, to *yaml.Node
	// path is where from is in the source.
	path string
}

// within runs move on a nested value, and refuses what it leaves behind.
func (f fields) within(name string, from, to *yaml.Node, move func(fields)) {
	nested := fields{f.object, unwrap(from), to, strings.TrimPrefix(f.path+"."+name, ".")}
	if !isMapping(nested.from) {
		f.fail(from, nested.path, "expected a mapping (key: value), or a list of one")
		return
	}
	move(nested)
	for _, name := range keys(nested.from) {
		nested.refuse(name, "Trimtab has no such field: remove it (a resource that exists keeps the setting)")
	}
}

func (f fields) has(name string) bool    { return member(f.from, name) != nil }
func (f fields) text(name string) string { return text(member(f.from, name)) }

// refuse takes a field that cannot be carried over. That is no fault if it asks for nothing.
func (f fields) refuse(name, format string, args ...any) {
	if value := take(f.from, name); !isZero(value) {
		f.fail(value, f.path+"."+name, format, args...)
	}
}

func (f fields) keep(names ...string) {
	for _, name := range names {
		f.rename(name, name)
	}
}

func (f fields) rename(name, ours string) { put(f.to, ours, take(f.from, name)) }

// drop takes fields that say nothing about the resource, or that were read elsewhere.
func (f fields) drop(names ...string) {
	for _, name := range names {
		take(f.from, name)
	}
}

// usual drops a field that has a default value, as late initialisation leaves it.
func (f fields) usual(name string, defaults ...string) {
	if slices.Contains(defaults, f.text(name)) && f.text(name) != "" {
		f.drop(name)
	}
}

// fallBack sets one of our fields, unless it is set.
func (f fields) fallBack(ours string, value *yaml.Node) {
	if member(f.to, ours) == nil {
		set(f.to, ours, value)
	}
}

// block moves a nested object. With ours empty, its fields land beside the others.
func (f fields) block(name, ours string, move func(fields)) {
	from, to := take(f.from, name), f.to
	if from == nil || from.Kind == yaml.SequenceNode && len(from.Content) == 0 {
		return
	}
	if ours != "" {
		to = &yaml.Node{Kind: yaml.MappingNode, Line: from.Line}
	}
	if f.within(name, from, to, move); ours != "" && len(to.Content) > 0 {
		put(f.to, ours, to)
	}
}

// list takes a list's entries.
func (f fields) list(name string) []*yaml.Node {
	list := take(f.from, name)
	if list != nil && list.Kind != yaml.SequenceNode {
		f.fail(list, f.path+"."+name, "expected a list (each entry after a dash)")
	}
	return items(list)
}

// each moves the entries of a list of objects.
func (f fields) each(name, ours string, move func(fields)) {
	for i, entry := range f.list(name) {
		to := &yaml.Node{Kind: yaml.MappingNode, Line: entry.Line}
		f.within(fmt.Sprintf("%s[%d]", name, i), entry, to, move)
		if ours != "" {
			appendTo(f.to, ours, to)
		}
	}
}

// tags turns a map into a list.
func (f fields) tags() { f.tagsAs("key", "value") }

func (f fields) tagsAs(keyField, valueField string) {
	f.dropProviderTags()
	f.block("tags", "", func(tags fields) {
		for _, key := range keys(tags.from) {
			tag := newMapping()
			set(tag, keyField, newText(key))
			set(tag, valueField, take(tags.from, key))
			appendTo(f.to, "tags", tag)
		}
	})
}

// dropProviderTags drops what upjet adds to every spec. Those tags stay on the resource, as others' do.
func (f fields) dropProviderTags() {
	for _, key := range []string{"crossplane-kind", "crossplane-name", "crossplane-providerconfig"} {
		take(member(f.from, "tags"), key)
	}
}
