package manifest

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// draft is an object that is being checked. It takes a fraction of the memory of
// an Object, which is made only once all the input has proved valid.
type draft struct {
	file   string
	origin origin
	root   value
	values int
	schema *kindSchema
	key    graph.Key
	// title names the object in messages.
	title string
	// secret says that any key or value may be a piece of a password, so that none is quoted.
	secret bool
	// refused holds the paths that have been reported already.
	refused []string

	// found and managed are what validation made of it.
	found   findings
	managed common.Managed
	relations
}

// value is a field or a list's entry, with the line that it was written on.
type value struct {
	name string
	line int
	// content is a mapping, a list or a JSON scalar. It is nil for what is left out.
	content any
}

type (
	mapping []value
	list    []value
)

func (v value) member(name string) (member value) {
	members, _ := v.content.(mapping)
	if i := slices.IndexFunc(members, func(m value) bool { return m.name == name }); i >= 0 {
		return members[i]
	}
	return member
}

func (v value) text() string {
	text, _ := v.content.(string)
	return text
}

// lineOf returns the line of a path, or else that of its nearest parent that was written.
func (v value) lineOf(path string) int {
	switch content := v.content.(type) {
	case mapping:
		path = strings.TrimPrefix(path, ".")
		if exact := v.member(path); exact.line > 0 {
			return exact.line
		}
		if i := slices.IndexFunc(content, func(m value) bool { return within(path, m.name) }); i >= 0 {
			return content[i].lineOf(path[len(content[i].name):])
		}
	case list:
		index, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if i, err := strconv.Atoi(index); err == nil && 0 <= i && i < len(content) {
			return content[i].lineOf(rest)
		}
	}
	return v.line
}

func (v value) toJSON() any {
	switch content := v.content.(type) {
	case mapping:
		members := make(map[string]any, len(content))
		for _, m := range content {
			if m.content != nil {
				members[m.name] = m.toJSON()
			}
		}
		return members
	case list:
		items := make([]any, len(content))
		for i, item := range content {
			items[i] = item.toJSON()
		}
		return items
	}
	return v.content
}

// content returns a new copy of the object, less what belongs to the server that printed it.
func (d *draft) content() *unstructured.Unstructured {
	members, _ := d.root.toJSON().(map[string]any)
	u := &unstructured.Unstructured{Object: members}
	if !d.schema.namespaced {
		u.SetNamespace("")
	}
	if finalizers := u.GetFinalizers(); finalizers != nil {
		kept := slices.DeleteFunc(finalizers, func(f string) bool { return strings.Contains(f, "crossplane.io") || strings.Contains(f, "trimtab.io") })
		u.SetFinalizers(append([]string(nil), kept...))
	}
	unstructured.RemoveNestedField(u.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
	return u
}

func (d *draft) wasRefused(path string) bool {
	return slices.ContainsFunc(d.refused, func(refused string) bool { return within(path, refused) })
}
