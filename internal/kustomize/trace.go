package kustomize

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/resource"
)

// Object is a built object, traced back to the file that it was written in.
type Object struct {
	// Node has the lines of File. What a patch or a generator added has the line of its parent.
	Node *yaml.Node
	File string
	// Renamed says that it has a prefix or a suffix, which WrittenName lacks.
	Renamed     bool
	WrittenName string
	// Inherited says that an overlay took it from a base, and gave it another name or namespace.
	// Other overlays are then likely to make objects of the same text.
	Inherited bool
	// Moved says that a kustomization gave it its namespace.
	Moved bool

	written *yaml.Node
}

// Wrote reports whether the object's own file gives it a value, under a key or, for "", under any.
func (o *Object) Wrote(key, value string) bool {
	return o.written != nil && holds(o.written, key, value)
}

func holds(n *yaml.Node, key, value string) bool {
	n = resolve(n)
	for i, child := range n.Content {
		keyed := n.Kind == yaml.MappingNode && i%2 == 1 && n.Content[i-1].Value == key
		if (key == "" || keyed) && resolve(child).Value == value || holds(child, key, value) {
			return true
		}
	}
	return false
}

// Affixes are the prefixes and suffixes of a build.
type Affixes struct{ prefixes, suffixes []string }

func (a *Affixes) add(prefix, suffix string) {
	if prefix != "" && !slices.Contains(a.prefixes, prefix) {
		a.prefixes = append(a.prefixes, prefix)
	}
	if suffix != "" && !slices.Contains(a.suffixes, suffix) {
		a.suffixes = append(a.suffixes, suffix)
	}
}

// Renames reports whether one name is the other with any of the affixes, or none.
func (a Affixes) Renames(from, to string) bool {
	for at := 0; from != "" && at+len(from) <= len(to); at++ {
		if strings.HasPrefix(to[at:], from) && madeOf(to[:at], a.prefixes) && madeOf(to[at+len(from):], a.suffixes) {
			return true
		}
	}
	return false
}

func madeOf(text string, parts []string) bool {
	return text == "" || slices.ContainsFunc(parts, func(part string) bool {
		rest, starts := strings.CutPrefix(text, part)
		return starts && madeOf(rest, parts)
	})
}

// In reports whether a text holds any of the affixes.
func (a Affixes) In(text string) bool {
	return slices.ContainsFunc(slices.Concat(a.prefixes, a.suffixes), func(affix string) bool { return strings.Contains(text, affix) })
}

// Resemble reports whether a text and an affix may stand for the same, as production and prod- do.
func (a Affixes) Resemble(text string) bool {
	text = strings.ToLower(text)
	return text != "" && slices.ContainsFunc(slices.Concat(a.prefixes, a.suffixes), func(affix string) bool {
		return strings.Contains(text, strings.Trim(affix, "-.")) || strings.Contains(affix, text)
	})
}

var generatedHash = regexp.MustCompile(`-[bcdfghkmt2456789]{10}$`)

// WithoutHash returns a generated Secret's name as references to it start out.
func WithoutHash(name string) string { return generatedHash.ReplaceAllString(name, "") }

// layer is what one kustomization does to the names of the objects that it lists.
type layer struct{ prefix, suffix, namespace string }

// source is an object as its file has it.
type source struct {
	node                              *yaml.Node
	file                              string
	apiVersion, kind, name, namespace string
	by                                layer
}

// addSources notes a file's objects. It refuses the faults that the library would report by quoting the object.
func (t *tree) addSources(path string, by layer, documents []*yaml.Node) error {
	file := t.shown(path)
	for _, n := range documents {
		metadata := member(n, "metadata")
		s := &source{n, file, textOf(n, "apiVersion"), textOf(n, "kind"), textOf(metadata, "name"), textOf(metadata, "namespace"), by}
		switch items := member(n, "items"); {
		case items != nil && strings.HasSuffix(s.kind, "List"):
			if err := t.addSources(path, by, items.Content); err != nil {
				return err
			}
		case s.kind == "" || s.name == "":
			return t.errorf(path, n.Line, "expected an object with apiVersion, kind and metadata.name")
		default:
			if again, first := repeatedKey(n); again != nil {
				return t.errorf(path, again.Line, "a key is given twice, first on line %d: remove one, or put --- between two objects", first.Line)
			}
			t.sources = append(t.sources, s)
		}
	}
	return nil
}

func repeatedKey(n *yaml.Node) (again, first *yaml.Node) {
	seen := map[string]*yaml.Node{}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 {
			if seen[child.Value] != nil {
				return child, seen[child.Value]
			}
			seen[child.Value] = child
		} else if again, first = repeatedKey(child); again != nil {
			return again, first
		}
	}
	return nil, nil
}

// trace takes the first source that fits, since the library keeps the order in which it reads.
// An object that has none, as a generated one, is put down to the kustomization.
func (t *tree) trace(r *resource.Resource, kustomization string) Object {
	apiVersion, kind, name := r.GetApiVersion(), r.GetKind(), r.GetName()
	i := slices.IndexFunc(t.sources, func(s *source) bool {
		return s.kind == kind && s.apiVersion == apiVersion && t.affixes.Renames(s.name, name)
	})
	if i < 0 {
		return Object{Node: withLines(r.YNode(), nil, 1), File: kustomization}
	}
	s := t.sources[i]
	t.sources = slices.Delete(t.sources, i, i+1)
	return Object{
		Node: withLines(r.YNode(), s.node, s.node.Line), File: s.file, written: s.node,
		WrittenName: s.name, Renamed: name != s.name, Moved: r.GetNamespace() != s.namespace,
		Inherited: name != s.by.prefix+s.name+s.by.suffix || r.GetNamespace() != cmp.Or(s.by.namespace, s.namespace),
	}
}

// withLines returns a copy of a built node with the lines of the written one, which may be nil.
func withLines(built, written *yaml.Node, line int) *yaml.Node {
	n := *resolve(built)
	n.Line, n.Content = line, slices.Clone(n.Content)
	if written != nil && respelt(&n, written) {
		n.Value, n.Tag = written.Value, written.Tag // A JSON patch turns 8.0 into 8, and drops an id's leading zero.
	}
	for i, child := range n.Content {
		var at, counterpart *yaml.Node
		if n.Kind == yaml.MappingNode {
			at, counterpart = entry(written, n.Content[i-i%2].Value)
		} else if written != nil && written.Kind == yaml.SequenceNode && i < len(written.Content) {
			at, counterpart = written.Content[i], resolve(written.Content[i])
		}
		n.Content[i] = withLines(child, counterpart, cmp.Or(at, &n).Line)
	}
	return &n
}

// respelt reports whether a built whole number is the written one in its shortest form.
func respelt(built, written *yaml.Node) bool {
	var x, y float64
	return built.ShortTag() == "!!int" && written.ShortTag() != "!!null" && len(built.Value) < len(written.Value) &&
		built.Decode(&x) == nil && written.Decode(&y) == nil && x == y
}

// entry returns nothing unless n is a mapping with that key, its own or merged in.
func entry(n *yaml.Node, name string) (key, value *yaml.Node) {
	for i := 0; n != nil && n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		if own := resolve(n.Content[i+1]); n.Content[i].Value == name {
			return n.Content[i], own
		} else if n.Content[i].ShortTag() == "!!merge" {
			for _, merged := range slices.Concat([]*yaml.Node{own}, own.Content) {
				if key == nil && (merged == own || own.Kind == yaml.SequenceNode) {
					key, value = entry(resolve(merged), name)
				}
			}
		}
	}
	return key, value
}

func member(n *yaml.Node, name string) *yaml.Node {
	_, value := entry(n, name)
	return value
}

func textOf(n *yaml.Node, name string) string { return cmp.Or(member(n, name), &yaml.Node{}).Value }

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
