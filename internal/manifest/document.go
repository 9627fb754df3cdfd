package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// readDocument reads an object, or a list of them.
func (l *loader) readDocument(file string, n *yaml.Node, depth int) {
	n = resolve(n)
	if l.overLimit || isNull(n) && depth == 0 {
		return
	}
	if l.count++; l.count > MaxObjects {
		l.exceed(file, n.Line, "%d objects", MaxObjects)
		return
	}
	c := &converter{object: Object{File: file, Line: n.Line, lines: map[string]int{}}}
	items := c.read(n, l.schemas)
	l.collect(c)
	if items == nil || l.overLimit {
		return
	}
	if depth > 1 {
		l.fail(Problem{File: file, Line: n.Line, Message: "lists are nested too deeply: give the objects in one list"})
		return
	}
	l.count-- // a list is no object
	for _, item := range items.Content {
		l.readDocument(file, item, depth+1)
	}
}

func (l *loader) collect(c *converter) {
	o := c.object
	if c.exhausted() {
		l.overLimit = true
		l.fail(Problem{File: o.File, Line: o.Line, Message: fmt.Sprintf(
			"the object exceeds the limit of %d KiB once its aliases are expanded, or an alias contains itself", MaxObjectBytes>>10)})
		return
	}
	if l.expanded += c.size; l.expanded > MaxExpandedBytes {
		l.exceed(o.File, o.Line, "%d MiB with its aliases expanded", MaxExpandedBytes>>20)
		return
	}
	name := c.name
	if o.Unstructured != nil {
		name = o.Key().String()
		l.objects = append(l.objects, o)
	}
	for _, p := range c.errors {
		p.Object = name
		l.fail(p)
	}
	for _, p := range c.warnings {
		p.Object = name
		l.warn(p)
	}
}

// read converts an object. For a list it returns the items instead.
func (c *converter) read(n *yaml.Node, known *schemas) (items *yaml.Node) {
	if n.Kind == yaml.SequenceNode {
		return n
	}
	if n.Kind != yaml.MappingNode {
		c.refuse(n, "", "expected an object with apiVersion, kind and metadata, but found %s", describe(n))
		return nil
	}
	top := c.entries(n, "", 0)
	apiVersion, kind := top.text("apiVersion"), top.text("kind")
	if list := top.get("items"); list != nil && strings.HasSuffix(kind, "List") {
		if list.Kind != yaml.SequenceNode && !isNull(list) {
			c.refuse(list, "items", "expected a list, but found %s", describe(list))
			return nil
		}
		return list
	}
	if apiVersion == "" || kind == "" {
		c.refuse(n, "", "%s", explainMissingType(top))
		return nil
	}
	s := known.find(apiVersion, kind)
	if s == nil {
		c.name = kind
		if meta := top.get("metadata"); meta != nil && meta.Kind == yaml.MappingNode {
			c.name += "/" + c.entries(meta, "metadata", 0).text("name")
		}
		c.refuse(top.get("apiVersion"), "", "%s", known.explainUnknown(apiVersion, kind))
		return nil
	}
	c.object.schema = s
	c.object.Unstructured = &unstructured.Unstructured{Object: c.members(top, s.written, "")}
	c.dropServerState()
	return nil
}

// dropServerState removes what belongs to the server that printed an object.
func (c *converter) dropServerState() {
	o := c.object
	if o.GetNamespace() != "" && !o.schema.namespaced {
		c.warn(o.problem("metadata.namespace", "left out, because this kind is cluster-scoped%s", suggestNamespaced(o.GroupVersionKind())))
		o.SetNamespace("")
	}
	if _, written := o.lines["metadata.ownerReferences"]; written {
		c.warn(o.problem("metadata.ownerReferences", "left out, because an owner's uid that is unknown here would have the object deleted"))
	}
	if finalizers := o.GetFinalizers(); finalizers != nil {
		kept := slices.DeleteFunc(finalizers, func(f string) bool { return strings.Contains(f, "crossplane.io") || strings.Contains(f, "trimtab.io") })
		o.SetFinalizers(append([]string(nil), kept...))
	}
	unstructured.RemoveNestedField(o.Object, "metadata", "annotations", corev1.LastAppliedConfigAnnotation)
}
