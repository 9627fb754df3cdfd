package main

import (
	"bytes"
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

//go:embed pages.tmpl
var layout string

type page struct {
	GVK         kschema.GroupVersionKind
	Scope, File string
	Description string
	// Twin is the apiVersion of a managed kind's namespaced form.
	Twin string
	// SpecPath and StatusPath are where Spec and Status start.
	SpecPath, StatusPath string
	Spec, Status         []row
	Rules                []string
	Permissions          []permission
}

// render returns the pages by file name.
func render() (map[string][]byte, error) {
	templates, err := template.New("").Parse(layout)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	add := func(file, name string, pages ...page) error {
		var text bytes.Buffer
		err := templates.ExecuteTemplate(&text, name, pages)
		files[file] = text.Bytes()
		return err
	}
	pages := allPages()
	for _, p := range pages {
		if err := add(p.File, "kind", p); err != nil {
			return nil, fmt.Errorf("%s: %w", p.File, err)
		}
	}
	var errorsPage bytes.Buffer
	if err := templates.ExecuteTemplate(&errorsPage, "errors", errorTables()); err != nil {
		return nil, err
	}
	files["errors.md"] = errorsPage.Bytes()
	return files, add("README.md", "index", pages...)
}

// allPages gives both scopes of a managed kind one page, and every other CRD its own.
func allPages() []page {
	var pages []page
	covered := map[kschema.GroupVersionKind]bool{}
	for _, k := range catalog.All() {
		info := k.Info()
		pages = append(pages, managedPage(info))
		covered[info.Cluster], covered[info.Namespaced] = true, true
	}
	for _, gvk := range crds.Kinds() {
		if !covered[gvk] {
			p, root := newPage(gvk)
			p.describe(root.Properties["spec"], root.Properties["status"])
			pages = append(pages, p)
		}
	}
	slices.SortFunc(pages, func(a, b page) int { return cmp.Compare(a.File, b.File) })
	return pages
}

func newPage(gvk kschema.GroupVersionKind) (page, extv1.JSONSchemaProps) {
	crd := crds.For(gvk)
	root := *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	return page{
		GVK: gvk, Scope: string(crd.Spec.Scope), Description: root.Description, SpecPath: "spec", StatusPath: "status",
		File: strings.ToLower(strings.TrimSuffix(gvk.Group, "crossplane.io") + gvk.Kind + ".md"),
	}, root
}

func (p *page) describe(spec, status extv1.JSONSchemaProps) {
	p.Spec, p.Status, p.Rules = fields("", spec), fields("", status), rules(spec)
}

func managedPage(info engine.Info) page {
	p, root := newPage(info.Cluster)
	p.describe(root.Properties["spec"].Properties["forProvider"], root.Properties["status"].Properties["atProvider"])
	p.SpecPath, p.StatusPath = "spec.forProvider", "status.atProvider"
	p.Twin = info.Namespaced.GroupVersion().String()
	p.Permissions = permissionsOf(info.Permissions)
	for i, r := range p.Spec {
		if n := slices.IndexFunc(info.Fields, func(f schema.Field) bool { return f.Path == r.Path }); n >= 0 {
			p.Spec[i].Class = class(info.Fields[n])
			if info.MemberFields != nil && info.MemberFields[n].Class != info.Fields[n].Class {
				p.Spec[i].Class += "; in a member: " + string(info.MemberFields[n].Class)
			}
		}
	}
	return p
}

func class(f schema.Field) string {
	words := []string{string(f.Class)}
	for _, option := range []struct {
		set  bool
		word string
	}{
		{f.Outage, "outage"}, {f.Deferrable, "deferrable"}, {f.Keyed, "keyed"}, {f.Exact, "exact"}, {f.Set, "set"},
		{f.Subset, "subset"}, {f.Fold, "any case"}, {f.LateInit, "filled in"}, {f.Secret, "secret"},
	} {
		if option.set {
			words = append(words, option.word)
		}
	}
	return strings.Join(words, ", ")
}
