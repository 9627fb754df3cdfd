package kustomize

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
)

// Config returns the file that tells kustomize, under `configurations:`, which fields of our kinds hold names.
var Config = sync.OnceValue(func() string {
	r := rules{references: map[schema.GroupKind][]field{}}
	for _, gvk := range crds.Kinds() {
		spec := crds.For(gvk).Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
		r.addNames(field{gvk.GroupKind(), "spec"}, &spec)
		r.addLinks(gvk.GroupKind())
	}
	return r.String()
})

// field is a path in a kind, as kustomize writes it: with slashes, and no mark for a list.
type field struct {
	schema.GroupKind
	path string
}

func (f field) below(dotted string) field {
	return field{f.GroupKind, f.path + "/" + strings.NewReplacer("[]", "", ".", "/").Replace(dotted)}
}

type rules struct {
	// references follow an object of the kind that they are filed under, if it is in the build.
	references map[schema.GroupKind][]field
	// names always get the prefix and the suffix. They may name what Trimtab itself writes, which
	// no build holds, and left alone they would lead every overlay to the same password or server.
	names []field
	// namespaces follow `namespace:`, and selectors take the labels that are meant for selectors.
	namespaces, selectors []field
}

func (r *rules) follow(ref field, targets ...schema.GroupKind) {
	for _, target := range targets {
		r.references[target] = append(r.references[target], ref.below("name"))
	}
}

// addLinks adds the references and selectors of a managed kind.
func (r *rules) addLinks(of schema.GroupKind) {
	k, managed := catalog.For(of)
	if !managed {
		return
	}
	parameters, namespaced := field{of, "spec/forProvider"}, binding.FamilyOf(of.Group).Namespaced
	for _, link := range k.Info().Links {
		switch ref := parameters.below(link.RefPath()); {
		case link.AnyKind():
			for _, target := range catalog.InClouds() {
				r.follow(ref, target.Info().GVK(namespaced).GroupKind())
			}
		case namespaced:
			r.follow(ref, schema.GroupKind{Group: binding.NamespacedGroup(link.Target.Group), Kind: link.Target.Kind})
		default:
			r.follow(ref, link.Target)
		}
		if link.SelectorPath() != "" {
			r.selectors = append(r.selectors, parameters.below(link.SelectorPath()+".matchLabels"))
		}
	}
}

// addNames adds the Secrets, store entries and configs that are named at or below a field.
func (r *rules) addNames(at field, s *extv1.JSONSchemaProps) {
	if s.Items != nil {
		s = s.Items.Schema
	}
	switch name := at.path[strings.LastIndex(at.path, "/")+1:]; {
	case name == "secretRef" || strings.HasSuffix(name, "SecretRef"):
		r.follow(at, schema.GroupKind{Kind: "Secret"}) // For the hash that a generator adds.
		fallthrough
	case name == "writeConnectionSecretToRef" || name == "publishConnectionDetailsTo" || name == "publishProviderConfigTo":
		r.names = append(r.names, at.below("name"))
		if _, has := s.Properties["namespace"]; has {
			r.namespaces = append(r.namespaces, at.below("namespace"))
		}
	case at.path == "spec/publishConnectionDetailsTo/configRef":
		r.follow(at, binding.FamilyOf(at.Group).GVK(binding.KindStoreConfig).GroupKind())
	case at.path == "spec/providerConfigRef" && catalog.InServer(at.Group):
		r.names = append(r.names, at.below("name"))
	case name == "providerConfigRef":
		r.follow(at, configsFor(at.GroupKind)...)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		r.addNames(at.below(name), new(s.Properties[name]))
	}
}

// configsFor returns the kinds of ProviderConfig that a kind can name. A store may be in any cloud.
func configsFor(user schema.GroupKind) (kinds []schema.GroupKind) {
	own := binding.FamilyOf(user.Group)
	for _, gvk := range crds.Kinds() {
		if gvk.Kind != binding.KindProviderConfig && gvk.Kind != binding.KindClusterProviderConfig {
			continue
		}
		family := binding.FamilyOf(gvk.Group)
		reaches := family == own
		if user.Kind == binding.KindStoreConfig {
			reaches = family.Namespaced == own.Namespaced && !catalog.InServer(gvk.Group)
		}
		if reaches {
			kinds = append(kinds, gvk.GroupKind())
		}
	}
	return kinds
}

func (r *rules) String() string {
	var b strings.Builder
	list := func(key, indent string, fields []field) {
		fmt.Fprintf(&b, "%s%s:\n", indent, key)
		for _, f := range fields {
			fmt.Fprintf(&b, "%s  - {group: %s, kind: %s, path: %s}\n", indent, f.Group, f.Kind, f.path)
		}
	}
	b.WriteString("# Printed by `trimtab kustomize-config`. List it under `configurations:` in the base's kustomization.\nnameReference:\n")
	for _, target := range slices.SortedFunc(maps.Keys(r.references), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) }) {
		fmt.Fprintf(&b, "  - group: %q\n    kind: %s\n", target.Group, target.Kind)
		list("fieldSpecs", "    ", r.references[target])
	}
	list("namePrefix", "", r.names)
	list("nameSuffix", "", r.names)
	list("namespace", "", r.namespaces)
	list("commonLabels", "", r.selectors)
	return b.String()
}
