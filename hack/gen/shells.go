package main

import (
	"bytes"
	"embed"
	"fmt"
	"go/format"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

//go:embed *.tmpl
var templates embed.FS

// scope is a package of managed kinds in one of its two forms.
type scope struct {
	apiPackage
	Namespaced bool
	// Source is the import path of the hand-written types.
	Source string
}

// writeShells writes the object types of pkg's kinds, and returns the
// directories that hold them.
func writeShells(pkg apiPackage) ([]string, error) {
	if len(pkg.Kinds) == 0 {
		return nil, nil
	}
	twin := scope{apiPackage: pkg, Namespaced: true, Source: pkg.Import()}
	twin.Dir = namespacedDir + strings.TrimPrefix(pkg.Dir, apiDir)
	twin.Group = strings.Replace(pkg.Group, ".crossplane.io", ".m.crossplane.io", 1)
	for _, s := range []scope{{apiPackage: pkg}, twin} {
		if err := render("shells.tmpl", s.Dir+"/zz_generated.managed.go", s); err != nil {
			return nil, err
		}
	}
	return []string{pkg.Dir, twin.Dir}, nil
}

func writeScheme() error {
	dirs, err := findPackages()
	if err != nil {
		return err
	}
	var groups []apiPackage
	for _, dir := range dirs {
		pkg, err := readPackage(dir)
		if err != nil {
			return err
		}
		if pkg.Group != "" {
			groups = append(groups, pkg)
		}
	}
	return render("scheme.tmpl", apiDir+"/zz_generated.scheme.go", groups)
}

func render(name, path string, data any) error {
	t, err := template.ParseFS(templates, name)
	if err != nil {
		return err
	}
	var source bytes.Buffer
	if err := t.Execute(&source, data); err != nil {
		return err
	}
	formatted, err := format.Source(source.Bytes())
	if err != nil {
		return fmt.Errorf("format %s: %w", path, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, formatted, 0o644)
}
