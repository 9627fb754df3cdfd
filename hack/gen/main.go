// Command gen writes what follows from the hand-written API types: both scopes'
// object types for each managed kind and config, deep copies, CRDs and the scheme.
//
// Run it in the module's root:
//
//	go run ./hack/gen                        # everything
//	go run ./hack/gen apis/aws/rds/v1alpha1  # one package and its namespaced twin
//
// It reads these markers on a <Kind>Parameters type:
//
//	+trimtab:kind:plural=dbclusters                            makes it a managed kind
//	+trimtab:column:name=STATUS,path=.status.atProvider.status adds a printer column
//	+trimtab:publishesConfig                                   accepts publishProviderConfigTo
//	+trimtab:optionalParameters                                lets spec.forProvider be left out
//	+trimtab:emptyParameters                                   does so too, and makes it default to {}
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	module        = "github.com/trimtab-cloud/trimtab"
	apiDir        = "apis"
	namespacedDir = "apis/namespaced"
	crdDir        = "apis/crds"
)

func main() {
	if err := generate(context.Background(), os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "gen:", err)
		os.Exit(1)
	}
}

func generate(ctx context.Context, dirs []string) error {
	if err := writeConfigs(); err != nil {
		return err
	}
	everything := len(dirs) == 0
	if everything {
		var err error
		if dirs, err = findPackages(); err != nil {
			return err
		}
	}
	var roots []string
	for _, dir := range dirs {
		pkg, err := readPackage(filepath.ToSlash(filepath.Clean(dir)))
		if err != nil {
			return err
		}
		written, err := writeShells(pkg)
		if err != nil {
			return err
		}
		roots = append(append(roots, pkg.Dir), written...)
	}
	slices.Sort(roots)

	drafts, err := os.MkdirTemp("", "crds")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(drafts) }()
	if err := runControllerGen(ctx, slices.Compact(roots), drafts); err != nil {
		return err
	}
	if everything {
		if err := removeCRDs(); err != nil {
			return err
		}
	}
	if err := finishCRDs(drafts); err != nil {
		return err
	}
	if err := writeOutlines(); err != nil {
		return err
	}
	return writeScheme()
}

func runControllerGen(ctx context.Context, dirs []string, out string) error {
	args := []string{"tool", "controller-gen", "object", "crd:allowDangerousTypes=true,omitToolVersion=true", "output:crd:dir=" + out}
	for _, dir := range dirs {
		args = append(args, "paths="+module+"/"+dir)
	}
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("run controller-gen: %w", err)
	}
	return nil
}
