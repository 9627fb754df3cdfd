package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/trimtab-cloud/trimtab/internal/takeover/translate"
)

// MaxConvertedValues bounds the keys and values that one call of Convert reads, since it holds them all as nodes.
const MaxConvertedValues = 2_000_000

// Conversion is what Convert made of the input.
type Conversion struct {
	// YAML holds Objects objects, into which Converted objects of other providers have gone.
	YAML               []byte
	Objects, Converted int
	// HasSecrets says that a Secret is among them.
	HasSecrets bool
	// Notes say what changes in meaning, and Warnings are those of Validate.
	Notes, Warnings []Problem
}

// Convert reads as Validate does, but first translates other providers' objects into ours. The error
// is a Problems that lists what cannot be translated, and what is not valid afterwards.
func (in Input) Convert(paths []string, options translate.Options) (Conversion, error) {
	l := &loader{Input: in, offline: true, sources: map[string]*source{}}
	given := l.gather(paths)
	documents := l.readUntyped()
	if l.stopped() {
		return Conversion{}, l.errors.report(l.moreErrors, "problems")
	}
	l.requireObjects(given)

	result := translate.All(documents, options)
	var notes findings
	for _, f := range result.Notes {
		notes.warn(Problem(f))
	}
	for _, f := range result.Problems {
		l.fail(Problem(f))
	}
	l.count, l.expanded, l.values = 0, 0, 0
	var out bytes.Buffer
	for i, d := range result.Documents {
		if l.readDocument(&file{name: d.File}, d.Root, 0); len(l.errors) == 0 {
			if err := encode(&out, d.Root); err != nil {
				return Conversion{}, err
			}
		}
		result.Documents[i].Root = nil // Nodes take most of the memory.
	}
	for _, step := range []func(){l.validate, l.findDuplicates, l.findTwins, l.findLooseEnds} {
		if !l.stopped() {
			step()
		}
	}
	if len(l.errors) > 0 {
		return Conversion{}, l.errors.report(l.moreErrors, "problems")
	}
	return Conversion{
		YAML: out.Bytes(), Objects: len(result.Documents), Converted: result.Converted,
		HasSecrets: slices.ContainsFunc(l.drafts, func(d *draft) bool { return d.schema.secret }),
		Notes:      notes.warnings.report(notes.moreWarnings, "notes"), Warnings: l.warnings.report(l.moreWarnings, "warnings"),
	}, nil
}

// readUntyped is readPieces for objects that have no schema here.
func (l *loader) readUntyped() (objects []translate.Document) {
	for _, p := range l.pieces {
		if l.stopped() || p.file.broken {
			continue
		}
		if !p.tooHeavy() {
			if p.parse(); p.mayUseAnchors || p.mayBeAliased {
				p.link()
			}
		}
		// readPiece gets what is left, which is only what it has to report.
		documents := p.documents
		p.documents = nil
		for _, document := range documents {
			if p.form == yamlDocuments || p.form == jsonDocuments || p.form == built || p.form != yamlWrapper && document.Kind == yaml.SequenceNode {
				objects = l.appendUntyped(objects, p.file, document, 0)
			} else {
				p.documents = append(p.documents, document)
			}
		}
		l.readPiece(p)
		*p = piece{}
	}
	l.pieces = nil
	return objects
}

// appendUntyped adds an object, or those of a list.
func (l *loader) appendUntyped(objects []translate.Document, f *file, n *yaml.Node, depth int) []translate.Document {
	if n = resolve(n); l.stopped() || isNull(n) && depth == 0 {
		return objects
	}
	c := &converter{draft: &draft{file: f.name, root: value{line: n.Line}, secret: true}}
	list := n
	if n.Kind == yaml.MappingNode {
		if top := (&converter{draft: &draft{}}).entries(n, "", 0); strings.HasSuffix(top.text("kind"), "List") && top.get("items") != nil {
			list = top.get("items")
		}
	}
	if (list.Kind == yaml.SequenceNode || list != n && isNull(list)) && depth <= 1 {
		for _, item := range list.Content {
			objects = l.appendUntyped(objects, f, item, depth+1)
		}
		return objects
	}
	f.source.markUsed()
	root := c.expand(n, 0)
	if l.collect(c); l.values > MaxConvertedValues {
		l.stop(Problem{File: f.name, Line: n.Line, Message: fmt.Sprintf("the input exceeds the limit of %d keys and values to convert: convert fewer objects at a time, "+
			"as with `kubectl get -l` or -n, and keep each table, share, role and cluster together with its parts", MaxConvertedValues)})
	}
	if len(c.errors) > 0 {
		return objects
	}
	return append(objects, translate.Document{File: f.name, Root: root})
}

// expand copies a value with its aliases and merges spelt out, and without its comments.
func (c *converter) expand(n *yaml.Node, depth int) *yaml.Node {
	if depth > maxDepth {
		c.size = MaxObjectBytes + 1
	}
	c.count(n)
	expanded := &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.ShortTag(), Value: n.Value, Line: n.Line}
	switch {
	case c.stopped():
	case n.Kind == yaml.MappingNode:
		for _, e := range c.entries(n, "", 0) {
			if depth == 1 && e.key.Value == "managedFields" && e.value.Kind == yaml.SequenceNode {
				continue // It would be dropped anyway, and can be most of a live object.
			}
			key := &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Tag: "!!str", Value: e.key.Value, Line: e.key.Line}
			expanded.Content = append(expanded.Content, key, c.expand(e.value, depth+1))
		}
	default:
		for _, item := range n.Content {
			expanded.Content = append(expanded.Content, c.expand(resolve(item), depth+1))
		}
	}
	return expanded
}

// otherInOldYAML is text that kubectl, which reads YAML 1.1, takes for something else unless it is quoted.
var otherInOldYAML = regexp.MustCompile(`^((?i:y|n|yes|no|on|off)|<<|=|[-+]?[0-9][0-9_]*(:[0-5]?[0-9])+(\.[0-9_]*)?)$`)

// encode adds a document in block style, whatever style the input had.
func encode(out *bytes.Buffer, root *yaml.Node) error {
	walk(root, func(n *yaml.Node) {
		// A plain yes or no stays plain, since it may be meant as true or false.
		plain := n.Style == 0
		if n.Style = 0; !plain && n.Kind == yaml.ScalarNode && otherInOldYAML.MatchString(n.Value) {
			n.Style = yaml.DoubleQuotedStyle
		}
	})
	if out.Len() > 0 {
		out.WriteString("---\n")
	}
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(root), encoder.Close())
}
