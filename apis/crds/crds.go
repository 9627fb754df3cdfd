// Package crds holds the CustomResourceDefinitions of all kinds, which hack/gen
// writes as group_version_Kind.yaml.
package crds

import (
	"embed"
	"io/fs"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/yaml"
)

//go:embed *
var files embed.FS

// Files returns the definitions as YAML files. Reading them is much cheaper
// than All, which parses them.
func Files() fs.FS { return files }

// Kinds returns the kinds that have a definition, sorted by group.
func Kinds() []schema.GroupVersionKind {
	names, err := fs.Glob(files, "*.yaml")
	utilruntime.Must(err)
	kinds := make([]schema.GroupVersionKind, len(names))
	for i, name := range names {
		parts := strings.Split(strings.TrimSuffix(name, ".yaml"), "_")
		kinds[i] = schema.GroupVersionKind{Group: parts[0], Version: parts[1], Kind: parts[2]}
	}
	return kinds
}

// For returns a fresh copy of one kind's definition, or nil if there is none.
func For(gvk schema.GroupVersionKind) *extv1.CustomResourceDefinition {
	data, err := files.ReadFile(gvk.Group + "_" + gvk.Version + "_" + gvk.Kind + ".yaml")
	if err != nil {
		return nil
	}
	crd := &extv1.CustomResourceDefinition{}
	utilruntime.Must(yaml.Unmarshal(data, crd))
	return crd
}

// All returns fresh copies of all definitions.
func All() []*extv1.CustomResourceDefinition {
	var all []*extv1.CustomResourceDefinition
	for _, gvk := range Kinds() {
		all = append(all, For(gvk))
	}
	return all
}
