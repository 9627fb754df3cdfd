// Package crds holds the CustomResourceDefinitions of all kinds, which hack/gen
// writes as group_version_Kind.json. Every command parses some of them, and JSON
// parses many times faster than YAML.
package crds

import (
	"bytes"
	"embed"
	"encoding/json"
	"io/fs"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
)

//go:embed *
var files embed.FS

// Kinds returns the kinds that have a definition, sorted by group.
func Kinds() []schema.GroupVersionKind {
	names, err := fs.Glob(files, "*.json")
	utilruntime.Must(err)
	kinds := make([]schema.GroupVersionKind, len(names))
	for i, name := range names {
		parts := strings.Split(strings.TrimSuffix(name, ".json"), "_")
		kinds[i] = schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]}
	}
	return kinds
}

// For returns a fresh copy of one kind's definition, or nil if there is none.
func For(gvk schema.GroupVersionKind) *extv1.CustomResourceDefinition {
	data, err := files.ReadFile(gvk.Group + "_" + gvk.Version + "_" + gvk.Kind + ".json")
	if err != nil {
		return nil
	}
	crd := &extv1.CustomResourceDefinition{}
	utilruntime.Must(json.Unmarshal(data, crd))
	return crd
}

// Outlines returns all definitions without their schemas, which are nearly all of their size.
func Outlines() (outlines []*extv1.CustomResourceDefinition) {
	data, err := files.ReadFile("outlines.jsonl")
	utilruntime.Must(err)
	for line := range bytes.Lines(data) {
		crd := &extv1.CustomResourceDefinition{}
		utilruntime.Must(json.Unmarshal(line, crd))
		outlines = append(outlines, crd)
	}
	return outlines
}

// All returns fresh copies of all definitions.
func All() []*extv1.CustomResourceDefinition {
	var all []*extv1.CustomResourceDefinition
	for _, gvk := range Kinds() {
		all = append(all, For(gvk))
	}
	return all
}
