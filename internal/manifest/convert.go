package manifest

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	// nodeSize is the least that a key or a value takes in JSON, besides its text.
	nodeSize = 2
	// maxDepth is far beyond any real chain of merges. It ends one that contains itself.
	maxDepth = 64
	// maxPath ends a free-form value that contains itself.
	maxPath = 1024
)

// converter turns one YAML object into JSON values. The schema, not the
// spelling, says what type a value has, so that 15.10 stays "15.10".
type converter struct {
	findings
	*draft
	size int
}

func (c *converter) count(n *yaml.Node) { c.size, c.values = c.size+nodeSize+len(n.Value), c.values+1 }

func (c *converter) exhausted() bool { return c.size > MaxObjectBytes }

func (c *converter) stopped() bool { return c.exhausted() || c.moreErrors }

func (c *converter) refuse(n *yaml.Node, path, format string, args ...any) {
	c.refused = append(c.refused, path)
	c.fail(Problem{File: c.file, Line: n.Line, Field: path, Message: fmt.Sprintf(format, args...)})
}

// below returns the path of a key that the user chose. In a Secret it is the parent's: a comma
// or a line break in a password turns the rest of it into a key.
func (c *converter) below(path, key string) string {
	if c.secret && !slices.Contains([]string{"apiVersion", "kind", "metadata", "spec", "data", "stringData"}, key) {
		return path
	}
	return join(path, key)
}

type entry struct{ key, value *yaml.Node }

type entries []entry

func (es entries) get(key string) *yaml.Node {
	if i := slices.IndexFunc(es, func(e entry) bool { return e.key.Value == key }); i >= 0 {
		return es[i].value
	}
	return nil
}

func (es entries) text(key string) string {
	if n := es.get(key); n != nil && !isNull(n) {
		return n.Value
	}
	return ""
}

// entries returns a mapping's own entries, then those that it merges in.
func (c *converter) entries(n *yaml.Node, path string, depth int) entries {
	if depth > maxDepth {
		c.size = MaxObjectBytes + 1
	}
	var merged entries
	own, seen := make(entries, 0, min(len(n.Content)/2, 64)), map[string]int{}
	for i := 0; i+1 < len(n.Content) && !c.stopped(); i += 2 {
		key, value := resolve(n.Content[i]), resolve(n.Content[i+1])
		c.count(key)
		switch line, duplicate := seen[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			c.refuse(key, path, "a key is %s: fill in the template, or quote the value", describe(key))
		case key.ShortTag() == "!!merge":
			merged = append(merged, c.merge(value, path, depth)...)
		case duplicate:
			c.refuse(key, c.below(path, key.Value), "given twice, first on line %d: remove one%s", line, suggestSeparator(path))
		default:
			seen[key.Value] = key.Line
			own = append(own, entry{key, value})
		}
	}
	for _, e := range merged {
		if _, overridden := seen[e.key.Value]; !overridden {
			seen[e.key.Value] = e.key.Line
			own = append(own, e)
		}
	}
	return own
}

func (c *converter) merge(n *yaml.Node, path string, depth int) (merged entries) {
	sources := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		sources = n.Content
	}
	for _, source := range sources {
		if c.count(source); c.stopped() {
			break
		}
		if source = resolve(source); source.Kind == yaml.MappingNode {
			merged = append(merged, c.entries(source, path, depth+1)...)
		} else {
			c.refuse(source, join(path, "<<"), "only a mapping can be merged, but found %s", describe(source))
		}
	}
	return merged
}

func (c *converter) members(es entries, s *structural.Structural, path string) mapping {
	members := make(mapping, len(es))
	for i := 0; i < len(es) && !c.stopped(); i++ {
		members[i] = value{name: es[i].key.Value, line: es[i].key.Line, content: c.member(es[i], s, path)}
	}
	return members
}

func (c *converter) member(e entry, s *structural.Structural, path string) any {
	name := e.key.Value
	switch member, known := s.Properties[name]; {
	case (path == "data" || path == "stringData") && len(validation.IsConfigMapKey(name)) > 0:
		c.refuse(e.key, path, "a key may hold only letters, digits, '-', '_' and '.', and its colon needs a space after it: "+quoteValues)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil:
		return c.value(e.value, s.AdditionalProperties.Structural, c.below(path, name))
	case s.XPreserveUnknownFields && !known:
		return c.value(e.value, freeForm(e.value), join(path, name))
	case !known:
		c.refuseUnknown(e, s, path)
	case member.Type != leftOut && !isNull(e.value):
		return c.value(e.value, &member, join(path, name))
	}
	return nil
}

// freeForm is the schema of a value within a document that has none. A number stays
// as typed there, so that an id keeps its leading zero.
func freeForm(n *yaml.Node) *structural.Structural {
	s := &structural.Structural{Extensions: structural.Extensions{XPreserveUnknownFields: true}}
	switch {
	case n.Kind == yaml.MappingNode:
		s.Type = "object"
	case n.Kind == yaml.SequenceNode:
		s.Type = "array"
	case n.ShortTag() == "!!bool":
		s.Type = "boolean"
	default:
		s.Type = "string"
	}
	return s
}

const quoteValues = "quote any value that holds a comma, a bracket or a line break"

// value returns nil for what it refuses. It never quotes a value that may be a string.
func (c *converter) value(n *yaml.Node, s *structural.Structural, path string) any {
	if c.count(n); c.stopped() {
		return nil
	}
	switch {
	case n.Style&yaml.TaggedStyle != 0 && !slices.Contains([]string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!map", "!!seq"}, n.ShortTag()):
		c.refuse(n, path, "a value that starts with ! is a YAML tag, and tags are not supported: quote it")
	case isNull(n):
		c.refuse(n, path, `an entry has no value: give one, "" for an empty one, or remove the entry; quote a value that starts with # or &, or holds a comma`)
	case len(path) > maxPath && s.XPreserveUnknownFields:
		c.refuse(n, "", "a document is nested too deeply, or contains itself")
	case s.Type == "object" && n.Kind == yaml.MappingNode:
		return c.members(c.entries(n, path, 0), s, path)
	case s.Type == "array" && n.Kind == yaml.SequenceNode:
		return c.items(n, s.Items, path)
	case s.Type != "object" && s.Type != "array" && n.Kind == yaml.ScalarNode:
		return c.scalar(n, s.Type, path)
	default:
		c.refuse(n, path, "expected %s, but found %s", describeSchema(s), describe(n))
	}
	return nil
}

// items refuses the whole list if it refuses an item, so that indexes stay true.
func (c *converter) items(n *yaml.Node, s *structural.Structural, path string) any {
	if len(n.Content) > MaxListItems {
		c.refuse(n, path, "the list exceeds the limit of %d entries: remove some", MaxListItems)
		return nil
	}
	items := make(list, 0, len(n.Content))
	for i := 0; i < len(n.Content) && !c.stopped(); i++ {
		if s == nil || s.XPreserveUnknownFields {
			s = freeForm(resolve(n.Content[i]))
		}
		if item := c.value(resolve(n.Content[i]), s, path+"["+strconv.Itoa(i)+"]"); item != nil {
			items = append(items, value{line: n.Content[i].Line, content: item})
		}
	}
	if len(items) < len(n.Content) {
		c.refused = append(c.refused, path)
		return nil
	}
	return items
}

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]`)

func (c *converter) scalar(n *yaml.Node, want, path string) any {
	tag := n.ShortTag()
	if want == "string" && tag == "!!float" && c.origin.build != nil {
		c.refuse(n, path, "kustomize reads this as a number, and may turn 15.10 into 15.1: quote it")
		return nil
	}
	if want == "string" {
		if tag == "!!int" || tag == "!!float" || tag == "!!bool" {
			c.warn(Problem{File: c.file, Line: n.Line, Field: path, Message: "kept as typed, but kubectl would not read it as text: quote it"})
		}
		return n.Value
	}
	quoted := n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
	var truth bool
	var number float64
	switch {
	case want == "boolean" && !quoted && n.Decode(&truth) == nil:
		return truth
	case want == "boolean":
		c.refuse(n, path, "expected true or false, without quotes")
	case leadingZero.MatchString(n.Value):
		c.refuse(n, path, "a number with a leading zero may be decimal or octal: remove the zero")
	case n.Decode(&number) != nil || math.IsNaN(number):
		c.refuse(n, path, "expected a number, without quotes or a unit")
	case math.Abs(number) >= 1<<53:
		c.refuse(n, path, "the number is too large")
	case number == math.Trunc(number):
		return int64(number)
	case want == "number":
		return number
	default:
		c.refuse(n, path, "expected a whole number")
	}
	return nil
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
