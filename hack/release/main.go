// Release builds everything that Trimtab ships, with nothing but Go: archives
// of the command, the provider's OCI image, the Crossplane packages and the
// Helm chart. It is a module of its own because Crossplane's linter brings
// many dependencies that the product does not need.
//
//	go run -C hack/release . -version 1.2.3
package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const allPlatforms = "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64"

// manual is what an archive takes from the checkout: the pages, and the files that they link to or use.
var manual = []string{
	"LICENSE", "README.md", "docs", "examples",
	"deploy/argocd", "deploy/package/runtime.yaml", "deploy/helm/trimtab/values.yaml", "deploy/helm/trimtab/files/alerts.yaml",
}

// release is one run's settings and results.
type release struct {
	root, out, version string
	platforms          []v1.Platform
	// prebuilt holds the paths of binaries that need no building, by command.
	prebuilt  map[string]string
	archives  bool
	checksums []string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	r, err := parse(os.Args[1:])
	if err == nil {
		err = r.run(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func parse(args []string) (*release, error) {
	r := &release{}
	flags := flag.NewFlagSet("release", flag.ExitOnError)
	flags.StringVar(&r.root, "root", "../..", "the checkout")
	flags.StringVar(&r.out, "out", "../../dist", "directory to write to")
	flags.StringVar(&r.version, "version", "0.0.0-dev", "semantic version of the release; the binaries take theirs from the commit's tag")
	flags.BoolVar(&r.archives, "archives", true, "build the archives of the trimtab command, which takes longest")
	platforms := flags.String("platforms", allPlatforms, `comma-separated os/arch pairs, or "host"`)
	provider := flags.String("provider", "", "a built cmd/provider to use, for one platform; the image runs only a static one")
	trimtab := flags.String("trimtab", "", "a built cmd/trimtab to use, for one platform")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	r.prebuilt = map[string]string{"provider": *provider, "trimtab": *trimtab}
	r.version = strings.TrimPrefix(r.version, "v")
	if _, err := semver.StrictNewVersion(r.version); err != nil || strings.Contains(r.version, "+") {
		return nil, fmt.Errorf("-version %q is not of the form 1.2.3 or 1.2.3-rc.1", r.version)
	}
	if *platforms == "host" {
		*platforms = runtime.GOOS + "/" + runtime.GOARCH
	}
	for platform := range strings.SplitSeq(*platforms, ",") {
		if !slices.Contains(strings.Split(allPlatforms, ","), platform) {
			return nil, fmt.Errorf("-platforms: %q is not one of %s", platform, allPlatforms)
		}
		goos, goarch, _ := strings.Cut(platform, "/")
		r.platforms = append(r.platforms, v1.Platform{OS: goos, Architecture: goarch})
	}
	if *provider+*trimtab != "" && len(r.platforms) > 1 {
		return nil, errors.New("a built binary suits one platform: name it with -platforms")
	}
	return r, nil
}

func (r *release) run(ctx context.Context) error {
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	if err := r.chart(); err != nil {
		return fmt.Errorf("chart: %w", err)
	}
	if err := r.images(ctx); err != nil {
		return err
	}
	if r.archives {
		schemas, err := r.schemas(ctx)
		if err != nil {
			return fmt.Errorf("schemas: %w", err)
		}
		for _, p := range r.platforms {
			if err := r.archive(ctx, p, schemas); err != nil {
				return fmt.Errorf("archive for %s: %w", p, err)
			}
		}
	}
	return os.WriteFile(filepath.Join(r.out, "checksums.txt"), []byte(strings.Join(r.checksums, "")), 0o644)
}

// write stores one artefact and notes its checksum.
func (r *release) write(name string, data []byte) error {
	path := filepath.Join(r.out, name)
	r.checksums = append(r.checksums, fmt.Sprintf("%x  %s\n", sha256.Sum256(data), name))
	fmt.Println(path)
	return os.WriteFile(path, data, 0o644)
}

func (r *release) fileName(base string, p v1.Platform, extension string) string {
	return fmt.Sprintf("%s_%s_%s_%s%s", base, r.version, p.OS, p.Architecture, extension)
}

// binary returns one command, statically linked.
func (r *release) binary(ctx context.Context, command string, p v1.Platform) ([]byte, error) {
	if path := r.prebuilt[command]; path != "" {
		return os.ReadFile(path)
	}
	dir, err := os.MkdirTemp("", "trimtab-release")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	fmt.Fprintf(os.Stderr, "building %s for %s\n", command, p)
	path := filepath.Join(dir, command)
	build := exec.CommandContext(ctx, "go", "build", "-tags=kustomize_disable_go_plugin_support", "-trimpath", "-ldflags=-s -w", "-o", path, "./cmd/"+command)
	build.Dir, build.Stderr = r.root, os.Stderr
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+p.OS, "GOARCH="+p.Architecture)
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("build %s: %w", command, err)
	}
	return os.ReadFile(path)
}

func (r *release) archive(ctx context.Context, p v1.Platform, schemas []file) error {
	binary, err := r.binary(ctx, "trimtab", p)
	if err != nil {
		return err
	}
	files := []file{{"trimtab", 0o755, binary}}
	for _, name := range manual {
		tree, err := readTree(filepath.Join(r.root, name), name)
		if err != nil {
			return err
		}
		files = append(files, tree...)
	}
	data, err := tarGzip(append(files, schemas...))
	if err != nil {
		return err
	}
	return r.write(r.fileName("trimtab", p, ".tar.gz"), data)
}

// schemas returns the JSON Schemas of the checkout's kinds.
func (r *release) schemas(ctx context.Context) ([]file, error) {
	dir, err := os.MkdirTemp("", "trimtab-schemas")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	write := exec.CommandContext(ctx, "go", "run", "./hack/schemas", dir)
	write.Dir, write.Stderr = r.root, os.Stderr
	if err := write.Run(); err != nil {
		return nil, err
	}
	return readTree(dir, "schemas")
}

// chart packs the chart with the release's version, and with copies of the
// CRDs, to which the checkout has a link.
func (r *release) chart() error {
	files, err := readTree(filepath.Join(r.root, "deploy/helm/trimtab"), "trimtab")
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, func(f file) bool { return filepath.Ext(f.name) == ".go" })
	for i, f := range files {
		if f.name == "trimtab/Chart.yaml" {
			files[i].data = bytes.ReplaceAll(f.data, []byte("0.0.0-dev"), []byte(r.version))
		}
	}
	data, err := tarGzip(files)
	if err != nil {
		return err
	}
	return r.write("trimtab-"+r.version+".tgz", data)
}
