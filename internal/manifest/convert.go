package manifest

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// nodeSize is what a node counts towards the size limits, besides its text.
const nodeSize = 16

// converter turns one YAML object into JSON values. The schema, not the
// spelling, says what type a value has, so that 15.10 stays "15.10".
type converter struct {
	findings
	object Object
	// name is set for an object that could not be converted.
	name string
	size int
}

func (c *converter) exhausted() bool { return c.size > MaxObjectBytes }

func (c *converter) refuse(n *yaml.Node, path, format string, args ...any) {
	c.size += nodeSize * 64 // bounds the problems of one object
	c.object.refused = append(c.object.refused, path)
	c.fail(Problem{File: c.object.File, Line: n.Line, Field: path, Message: fmt.Sprintf(format, args...)})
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
	var own, merged entries
	seen := make(map[string]int, len(n.Content)/2)
	for i := 0; i+1 < len(n.Content) && !c.exhausted(); i += 2 {
		key, value := resolve(n.Content[i]), resolve(n.Content[i+1])
		c.size += nodeSize + len(key.Value)
		switch line, duplicate := seen[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			c.refuse(key, path, "a key is %s: fill in the template, or quote the value", describe(key))
		case key.ShortTag() == "!!merge":
			merged = append(merged, c.merge(value, path, depth)...)
		case duplicate:
			c.refuse(key, join(path, key.Value), "given twice, first on line %d: remove one%s", line, suggestSeparator(path))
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
		if c.size += nodeSize; c.exhausted() {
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

func (c *converter) members(es entries, s *structural.Structural, path string) map[string]any {
	members := make(map[string]any, len(es))
	for _, e := range es {
		name := e.key.Value
		at := join(path, name)
		c.object.lines[at] = e.key.Line
		member, known := s.Properties[name]
		switch {
		case (path == "data" || path == "stringData") && len(validation.IsConfigMapKey(name)) > 0:
			// The key is not quoted, because without a space after the colon it holds the value.
			c.refuse(e.key, path, "a key may hold only letters, digits, '-', '_' and '.', and its colon needs a space after it")
			continue
		case s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil:
			member = *s.AdditionalProperties.Structural
		case !known:
			c.refuseUnknown(e.key, s, path)
			continue
		case member.Type == leftOut || isNull(e.value):
			continue
		}
		if value := c.value(e.value, &member, at); value != nil {
			members[name] = value
		}
	}
	return members
}

// value returns nil for what it refuses. It never quotes a value that may be a string.
func (c *converter) value(n *yaml.Node, s *structural.Structural, path string) any {
	if c.size += nodeSize + len(n.Value); c.exhausted() {
		return nil
	}
	switch tag := n.ShortTag(); {
	case !strings.HasPrefix(tag, "!!") || tag == "!!binary":
		c.refuse(n, path, "a value that starts with ! is a YAML tag, and tags are not supported: quote it")
	case isNull(n):
		c.refuse(n, path, `has no value: give one (quoted if it starts with # or &), "" for an empty one, or remove the entry`)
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
	items := make([]any, 0, len(n.Content))
	for i := 0; i < len(n.Content) && !c.exhausted(); i++ {
		at := path + "[" + strconv.Itoa(i) + "]"
		c.object.lines[at] = n.Content[i].Line
		if item := c.value(resolve(n.Content[i]), s, at); item != nil {
			items = append(items, item)
		}
	}
	if len(items) < len(n.Content) {
		c.object.refused = append(c.object.refused, path)
		return nil
	}
	return items
}

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]`)

func (c *converter) scalar(n *yaml.Node, want, path string) any {
	tag := n.ShortTag()
	if want == "string" {
		if tag == "!!int" || tag == "!!float" || tag == "!!bool" {
			c.warn(Problem{File: c.object.File, Line: n.Line, Field: path, Message: "kept as typed, but kubectl would not read it as text: quote it"})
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
