package manifest

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const noAnchor = "a value that starts with * is an alias, and this one has no anchor: define the anchor above it, or quote the value"

var aliasText = regexp.MustCompile(`\*[\w-]+`)

// standIns returns a document that defines every anchor which the piece may take from
// an earlier one, so that the pieces can be parsed in any order. link replaces them.
func (p *piece) standIns() string {
	if !p.mayUseAnchors || !strings.Contains(p.text, "*") {
		return ""
	}
	anchors := map[string]bool{}
	for _, alias := range aliasText.FindAllString(p.text, -1) {
		anchors["&"+alias[1:]+" 0"] = true
	}
	return "[" + strings.Join(slices.Collect(maps.Keys(anchors)), ",") + "]\n---\n"
}

// link points the piece's aliases at the anchors of earlier pieces, and keeps its own for later ones.
func (p *piece) link() {
	for i, document := range p.documents {
		walk(document, func(n *yaml.Node) {
			// A stand-in is the only node without a line.
			if n.Kind != yaml.AliasNode || n.Alias.Line > 0 {
				return
			}
			if n.Alias = p.file.anchors[n.Value]; n.Alias == nil && i < len(p.documents) {
				p.documents, p.failure = p.documents[:i], &Problem{File: p.file.name, Line: n.Line, Message: noAnchor}
			}
		})
	}
	if p.mayBeAliased {
		for _, document := range p.documents {
			p.file.keepAnchors(document, false)
		}
	}
}

func (f *file) keepAnchors(n *yaml.Node, kept bool) {
	if n.Anchor != "" {
		if f.anchors == nil {
			f.anchors = map[string]*yaml.Node{}
		}
		f.anchors[n.Anchor], kept = n, true
	}
	if kept {
		f.keptNodes++
	}
	for _, child := range n.Content {
		f.keepAnchors(child, kept)
	}
}

func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}
