package main

import (
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// images writes one OCI archive for all Linux platforms, and both packages for each.
func (r *release) images(ctx context.Context) error {
	var images []mutate.IndexAddendum
	for _, p := range r.platforms {
		if p.OS != "linux" {
			continue
		}
		image, err := r.image(ctx, p)
		if err != nil {
			return fmt.Errorf("image for %s: %w", p, err)
		}
		images = append(images, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &p}})
		for _, legacy := range []bool{false, true} {
			if err := r.crossplanePackage(ctx, image, p, legacy); err != nil {
				return fmt.Errorf("package for %s: %w", p, err)
			}
		}
	}
	if len(images) == 0 {
		return nil
	}
	return r.writeIndex(mutate.AppendManifests(empty.Index, images...))
}

func (r *release) image(ctx context.Context, p v1.Platform) (v1.Image, error) {
	binary, err := r.binary(ctx, "provider", p)
	if err != nil {
		return nil, err
	}
	licence, err := os.ReadFile(filepath.Join(r.root, "LICENSE"))
	if err != nil {
		return nil, err
	}
	data, err := tarGzip([]file{
		{"LICENSE", 0o644, licence},
		{"etc/passwd", 0o644, []byte("nonroot:x:65532:65532::/nonexistent:/sbin/nologin\n")},
		{"etc/ssl/certs/ca-certificates.crt", 0o644, roots()},
		{"provider", 0o755, binary},
	})
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: p.OS, Architecture: p.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{
			Entrypoint: []string{"/provider"},
			// A number, so that the kubelet can verify runAsNonRoot.
			User: "65532:65532",
			Labels: map[string]string{
				"org.opencontainers.image.title":    "Trimtab",
				"org.opencontainers.image.version":  r.version,
				"org.opencontainers.image.licenses": "Apache-2.0",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// roots returns Mozilla's root certificates, less those that are trusted only
// under conditions which a PEM file cannot state.
func roots() []byte {
	var all []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			all = append(all, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return all
}

func (r *release) writeIndex(index v1.ImageIndex) error {
	dir, err := os.MkdirTemp("", "trimtab-image")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	if err := path.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": r.version})); err != nil {
		return err
	}
	files, err := readTree(dir, "")
	if err != nil {
		return err
	}
	data, err := tarOf(files)
	if err != nil {
		return err
	}
	return r.write("trimtab-provider_"+r.version+".oci.tar", data)
}
