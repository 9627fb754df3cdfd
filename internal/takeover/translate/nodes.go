package translate

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The functions here take nil for a node that is absent, and treat a null as absent too.

func newMapping() *yaml.Node { return &yaml.Node{Kind: yaml.MappingNode} }

func newList() *yaml.Node { return &yaml.Node{Kind: yaml.SequenceNode} }

func newText(s string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Tag: "!!str", Value: s}
}

func newBool(b bool) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: strconv.FormatBool(b)}
}

func isMapping(n *yaml.Node) bool { return n != nil && n.Kind == yaml.MappingNode }

func isNull(n *yaml.Node) bool {
	return n == nil || n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null"
}

func isTrue(n *yaml.Node) bool {
	var truth bool
	return n != nil && n.Decode(&truth) == nil && truth
}

// isZero reports whether a value asks for nothing.
func isZero(n *yaml.Node) bool {
	switch {
	case isNull(n):
		return true
	case n.Kind == yaml.ScalarNode:
		return n.Value == "" || n.ShortTag() != "!!str" && (n.Value == "0" || strings.EqualFold(n.Value, "false"))
	case n.Kind == yaml.MappingNode:
		return !slices.ContainsFunc(keys(n), func(key string) bool { return !isZero(member(n, key)) })
	}
	return !slices.ContainsFunc(n.Content, func(item *yaml.Node) bool { return !isZero(item) })
}

func text(n *yaml.Node) string {
	if isNull(n) {
		return ""
	}
	return n.Value
}

func items(n *yaml.Node) []*yaml.Node {
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

func keys(n *yaml.Node) (names []string) {
	for i := 0; isMapping(n) && i < len(n.Content); i += 2 {
		names = append(names, n.Content[i].Value)
	}
	return names
}

func indexOf(n *yaml.Node, key string) int {
	for i := 0; isMapping(n) && i < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return i
		}
	}
	return -1
}

// member follows keys down from n.
func member(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		i := indexOf(n, key)
		if i < 0 || isNull(n.Content[i+1]) {
			return nil
		}
		n = n.Content[i+1]
	}
	return n
}

// take removes a member and returns its value, which gets the line of its key.
func take(n *yaml.Node, key string) *yaml.Node {
	i := indexOf(n, key)
	if i < 0 {
		return nil
	}
	value := n.Content[i+1]
	value.Line = n.Content[i].Line
	if n.Content = slices.Delete(n.Content, i, i+2); isNull(value) {
		return nil
	}
	return value
}

// set adds or replaces a member.
func set(n *yaml.Node, key string, value *yaml.Node) {
	if value == nil || !isMapping(n) {
		return
	}
	if i := indexOf(n, key); i >= 0 {
		n.Content[i+1] = value
		return
	}
	name := newText(key)
	name.Line = value.Line
	n.Content = append(n.Content, name, value)
}

// put is set for a path with dots. It makes the mappings on the way.
func put(n *yaml.Node, path string, value *yaml.Node) {
	key, rest, nested := strings.Cut(path, ".")
	switch {
	case value == nil:
	case nested:
		if member(n, key) == nil {
			set(n, key, &yaml.Node{Kind: yaml.MappingNode, Line: value.Line})
		}
		put(member(n, key), rest, value)
	default:
		set(n, key, value)
	}
}

func appendTo(n *yaml.Node, key string, item *yaml.Node) {
	if item == nil {
		return
	}
	if member(n, key) == nil {
		set(n, key, newList())
	}
	list := member(n, key)
	list.Content = append(list.Content, item)
}

// unwrap returns the entry of a list of one, which is how v1beta1 spells a nested object.
func unwrap(n *yaml.Node) *yaml.Node {
	if list := items(n); len(list) == 1 && isMapping(list[0]) {
		return list[0]
	}
	return n
}

// clone copies a value. The copy has no lines, since it may land in another file's object.
func clone(n *yaml.Node) *yaml.Node {
	if n == nil {
		return nil
	}
	c := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.ShortTag(), Value: n.Value}
	for _, child := range n.Content {
		c.Content = append(c.Content, clone(child))
	}
	return c
}

// place gives the nodes that have no line that of their parent.
func place(n *yaml.Node, line int) {
	if n.Line == 0 {
		n.Line = line
	}
	for _, child := range n.Content {
		place(child, n.Line)
	}
}
