//go:build interop && linux

package cluster

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// Version is the version of the artefacts under test.
const Version = "1.2.3"

type artefacts struct {
	dir, rootFS string
	image       ImageConfig
}

// ImageConfig is how an image says to run it.
type ImageConfig struct {
	Entrypoint, Env []string
	User            string
}

// Artefact returns the path of a file that hack/release wrote.
func (c *Cluster) Artefact(name string) string { return filepath.Join(c.release.dir, name) }

// Image returns the image's settings, and the directory that it is unpacked in.
func (c *Cluster) Image() (ImageConfig, string) { return c.release.image, c.release.rootFS }

// buildRelease builds all but the archives, for this machine alone: each further
// static binary compiles its dependencies again.
func buildRelease(t *testing.T) *artefacts {
	// The test cache notices only the files that the test process itself looks at.
	for _, source := range []string{"apis", "cmd", "deploy", "hack/release", "internal", "go.mod"} {
		Must(t, filepath.WalkDir(binary.Root(source), func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	a, layout := &artefacts{dir: t.TempDir(), rootFS: t.TempDir()}, t.TempDir()
	Run(t, "go", "run", "-C", binary.Root("hack/release"), ".", "-version", Version, "-out", a.dir,
		"-platforms", "host", "-archives=false", "-provider", binary.Prebuilt("provider"))
	Run(t, "tar", "-xf", filepath.Join(a.dir, "trimtab-provider_"+Version+".oci.tar"), "-C", layout)

	type descriptor struct{ Digest string }
	blob := func(d descriptor) string {
		return filepath.Join(layout, "blobs", strings.Replace(d.Digest, ":", "/", 1))
	}
	type manifest struct {
		Manifests, Layers []descriptor
		Config            descriptor
	}
	m := readJSON[manifest](t, filepath.Join(layout, "index.json"))
	for len(m.Manifests) > 0 {
		m = readJSON[manifest](t, blob(m.Manifests[0]))
	}
	for _, layer := range m.Layers {
		Run(t, "tar", "-xzf", blob(layer), "-C", a.rootFS)
	}
	a.image = readJSON[struct{ Config ImageConfig }](t, blob(m.Config)).Config
	return a
}

func readJSON[T any](t *testing.T, path string) (v T) {
	data, err := os.ReadFile(path)
	Must(t, err)
	Must(t, json.Unmarshal(data, &v))
	return v
}

// Run runs a tool in the machine's own environment, and returns its output.
func Run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", program, args, err, out)
	}
	return string(out)
}
