package kustomize

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Patched reports whether the build changed what an object's file has at a path. Giving a name
// an affix or a hash, or giving a namespace, does not count: every overlay does that alike.
func (r *Result) Patched(o *Object, path ...string) bool {
	built, written := o.Node, o.written
	for _, name := range path {
		built, written = member(built, name), member(written, name)
	}
	return r.differ(path[len(path)-1], built, written)
}

func (a Affixes) differ(key string, built, written *yaml.Node) bool {
	switch {
	case key == "namespace" || key == "<<":
		return false
	case built == nil || written == nil:
		return slices.ContainsFunc([]*yaml.Node{built, written}, func(n *yaml.Node) bool { return n != nil && n.ShortTag() != "!!null" })
	case built.Kind != written.Kind:
		return true
	case built.Kind == yaml.SequenceNode:
		return !slices.EqualFunc(built.Content, written.Content, func(b, w *yaml.Node) bool { return !a.differ("", resolve(b), resolve(w)) })
	case built.Kind == yaml.MappingNode:
		for i, n := range slices.Concat(built.Content, written.Content) {
			if i%2 == 0 && a.differ(n.Value, member(built, n.Value), member(written, n.Value)) {
				return true
			}
		}
		return false
	case built.Value == written.Value || built.ShortTag() == "!!null" && written.ShortTag() == "!!null":
		return false
	}
	return key != "name" || !a.Renames(written.Value, WithoutHash(built.Value))
}

// StandsIn reports whether a name is that of an object which the build renamed and then left out, as it does a local config.
func (r *Result) StandsIn(kind, name string) bool {
	return slices.ContainsFunc(r.leftOut, func(s *source) bool { return s.kind == kind && r.Renames(s.name, name) })
}
