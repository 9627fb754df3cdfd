package manifest

import (
	"cmp"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// readDocument reads an object, or a list of them.
func (l *loader) readDocument(f *file, n *yaml.Node, depth int) {
	n = resolve(n)
	if l.stopped() || isNull(n) && depth == 0 {
		return
	}
	c := &converter{draft: &draft{file: f.name, origin: f.origin, root: value{line: n.Line}, values: 1}}
	items := c.read(n)
	if items == nil {
		if l.count++; l.count > MaxObjects {
			l.exceed(f.name, n.Line, "%d objects", MaxObjects)
		}
	}
	l.collect(c)
	switch {
	case items == nil:
	case depth > 1:
		l.count++ // The path holds something.
		l.fail(Problem{File: f.name, Line: n.Line, Message: "lists are nested too deeply: give the objects in one list"})
	default:
		for i := 0; i < len(items.Content) && !l.stopped(); i++ {
			l.readDocument(f, items.Content[i], depth+1)
		}
	}
}

func (l *loader) collect(c *converter) {
	l.expanded, l.values = l.expanded+c.size, l.values+c.values
	switch {
	case c.exhausted():
		l.stop(Problem{File: c.file, Line: c.root.line, Message: fmt.Sprintf(
			"the object exceeds the limit of %d KiB once its aliases are expanded, or an alias contains itself", MaxObjectBytes>>10)})
	case l.expanded > MaxExpandedBytes:
		l.exceed(c.file, c.root.line, "%d MiB with its aliases expanded", MaxExpandedBytes>>20)
	case l.values > MaxValues:
		l.exceed(c.file, c.root.line, "%d keys and values with its aliases expanded", MaxValues)
	default:
		if l.add(c.findings, c.title); c.schema != nil {
			l.drafts = append(l.drafts, c.draft)
		}
	}
}

// read converts an object. For a list it returns the items instead.
func (c *converter) read(n *yaml.Node) (items *yaml.Node) {
	if n.Kind == yaml.SequenceNode {
		return n
	}
	if n.Kind != yaml.MappingNode {
		c.refuse(n, "", "expected an object with apiVersion, kind and metadata, but found %s", describe(n))
		return nil
	}
	// Until the kind is known, any key may be a piece of a password.
	c.secret = true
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
	if c.schema = servedSchemas().find(apiVersion, kind); c.schema == nil {
		c.refuseKind(top)
		return nil
	}
	// An object that has run into a Secret, for want of a --- between them, holds its values too.
	c.secret = c.schema.secret || top.get("data") != nil || top.get("stringData") != nil
	c.root.content = c.members(top, c.schema.written, "")
	c.identify(schema.FromAPIVersionAndKind(apiVersion, kind))
	return nil
}

func (c *converter) refuseKind(top entries) {
	apiVersion, kind := top.text("apiVersion"), top.text("kind")
	if !isOneWord(apiVersion) || !isOneWord(kind) {
		c.refuse(top.get("apiVersion"), "", "apiVersion and kind are one word each: check their quotes, and the indentation of the next line")
		return
	}
	c.title = kind
	if meta := top.get("metadata"); meta != nil && meta.Kind == yaml.MappingNode {
		if name := c.entries(meta, "metadata", 0).text("name"); isOneWord(name) {
			c.title += "/" + name
		}
	}
	c.refuse(top.get("apiVersion"), "", "%s", servedSchemas().explainUnknown(apiVersion, kind))
}

// isOneWord is false of a value that has swallowed the lines after it, which may hold a password.
func isOneWord(text string) bool { return !strings.ContainsAny(text, " \t\n") }

func (c *converter) identify(gvk schema.GroupVersionKind) {
	metadata := c.root.member("metadata")
	name, namespace := metadata.member("name").text(), metadata.member("namespace").text()
	c.key = graph.Key{GroupKind: gvk.GroupKind(), Name: name}
	if c.schema.namespaced {
		c.key.Namespace = cmp.Or(namespace, metav1.NamespaceDefault)
	} else if o := c.origin; o.build != nil && o.Moved {
		// Kustomize gives a namespace to every kind that it does not know.
		if o.Inherited && !o.Renamed {
			c.warn(c.problem("metadata.name", "is the same object in every overlay, because `namespace:` does not move a cluster-scoped kind: add a namePrefix"))
		}
	} else if namespace != "" {
		c.warn(c.problem("metadata.namespace", "left out, because this kind is cluster-scoped%s", suggestNamespaced(gvk)))
	}
	if c.title = c.key.String(); c.secret && len(validation.IsDNS1123Subdomain(name))+len(validation.IsDNS1123Label(cmp.Or(namespace, "a"))) > 0 {
		c.title = gvk.Kind
	}
	if metadata.member("ownerReferences").line > 0 {
		c.warn(c.problem("metadata.ownerReferences", "left out, because an owner's uid that is unknown here would have the object deleted"))
	}
}
