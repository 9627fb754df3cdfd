package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/xpkg"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xpkg/parser"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xpkg/parser/examples"
	"github.com/crossplane/crossplane-runtime/v2/pkg/xpkg/parser/yaml"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// crossplanePackage adds the package's description and CRDs to the image.
// Crossplane's builder lints them.
func (r *release) crossplanePackage(ctx context.Context, image v1.Image, p v1.Platform, legacy bool) error {
	name := "provider-trimtab"
	config, err := image.ConfigFile()
	if err != nil {
		return err
	}
	config = config.DeepCopy()
	if legacy {
		// Crossplane runs the image with no arguments.
		name, config.Config.Env = name+"-legacy", append(config.Config.Env, "TRIMTAB_LEGACY_KINDS=true")
	}
	if image, err = mutate.ConfigFile(image, config); err != nil {
		return err
	}
	stream, err := r.packageStream(name, legacy)
	if err != nil {
		return err
	}
	packageParser, err := yaml.New()
	if err != nil {
		return err
	}
	builder := xpkg.New(parser.NewEchoBackend(stream), parser.NewEchoBackend(""), packageParser, examples.New())
	if image, _, err = builder.Build(ctx, xpkg.WithBase(image)); err != nil {
		return err
	}
	var buf bytes.Buffer
	if err := tarball.Write(nil, image, &buf); err != nil {
		return err
	}
	return r.write(r.fileName(name, p, ".xpkg"), buf.Bytes())
}

func (r *release) packageStream(name string, legacy bool) (string, error) {
	crds, err := filepath.Glob(filepath.Join(r.root, "apis/crds/*.json"))
	if err != nil {
		return "", err
	}
	paths := []string{filepath.Join(r.root, "deploy/package", name+".yaml")}
	for _, path := range crds {
		// A package cannot leave out a CRD on request, and these would keep it from running beside provider-sql.
		if name := filepath.Base(path); !strings.Contains(name, ".sql.") && (legacy || strings.Contains(name, ".m.crossplane.io_")) {
			paths = append(paths, path)
		}
	}
	documents := make([]string, len(paths))
	for i, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		documents[i] = string(data)
	}
	return strings.Join(documents, "\n---\n"), nil
}
