package manual

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/postgres"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// outside lists programs that would compile, download, or reach a real cluster or cloud.
var outside = []string{"aws", "crossplane", "gcloud", "go", "helm", "kubectl", "micromamba", "skopeo", "terraform", "tofu"}

func TestExamplesRun(t *testing.T) {
	t.Parallel()
	for _, p := range handWritten(t) {
		blocks := slices.DeleteFunc(slices.Clone(p.blocks), func(b block) bool {
			return b.notRun != "" || b.file == "" && len(b.commands()) == 0
		})
		if len(blocks) == 0 {
			continue
		}
		t.Run(filepath.Base(p.name), func(t *testing.T) {
			t.Parallel()
			blocks, missing := runnable(blocks)
			reader := newReader(t)
			result := reader.StartProgram("bash", reader.Write(".page.sh", script(p.name, blocks))).Wait().Exits(0)
			t.Logf("took %s of CPU", result.CPU.Round(time.Millisecond))
			for _, b := range blocks {
				for _, l := range b.output() {
					if !strings.Contains(result.Stdout+result.Stderr, l.text) {
						t.Errorf("%s:%d: nothing printed %q:\n%s%s", p.name, l.number, l.text, result.Stdout, result.Stderr)
					}
				}
			}
			if missing != "" {
				t.Skipf("the rest of the page needs %s", missing)
			}
		})
	}
}

// searchPath is the PATH, and then the PostgreSQL servers that CI keeps off it.
func searchPath() []string {
	return slices.Concat(filepath.SplitList(os.Getenv("PATH")), filepath.SplitList(os.Getenv("TRIMTAB_TEST_POSTGRES")))
}

// dirOf returns the directory that has a program, or "" if it is not installed.
func dirOf(program string) string {
	for _, dir := range searchPath() {
		if _, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return dir
		}
	}
	return ""
}

// runnable returns the blocks before the first that needs a missing program, and that program.
func runnable(blocks []block) (_ []block, missing string) {
	for i, b := range blocks {
		for _, program := range b.needs {
			if dirOf(program) == "" {
				return blocks[:i], program
			}
		}
	}
	return blocks, ""
}

// script joins the blocks. It stops at the first command that fails, and names its block.
func script(pageName string, blocks []block) string {
	lines := []string{
		"set -Eeuo pipefail",
		`trap 'echo "$block: this failed: $BASH_COMMAND" >&2; kill $$' ERR`, // A failure in $(...) ends the page too.
	}
	for _, program := range outside {
		lines = append(lines, program+`() { echo "$FUNCNAME cannot run here: mark the block as not run" >&2; return 1; }`)
	}
	for _, b := range blocks {
		lines = append(append(lines, fmt.Sprintf("block=%s:%d", pageName, b.start)), b.given...)
		body := b.commands()
		if b.file != "" {
			body = slices.Concat([]line{{text: "cat > " + b.file + " <<'END OF FILE'"}}, b.lines, []line{{text: "END OF FILE"}})
		}
		for _, l := range body {
			lines = append(lines, l.text)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// newReader returns a user who has trimtab, the examples, and a simulated cloud in place of the real ones.
func newReader(t *testing.T) *binary.User {
	t.Helper()
	cloud := binary.NewUser(t).Start("sandbox", "--listen", "127.0.0.1:0", "--bucket", "acme-state").FirstLine()
	path := strings.Join(slices.Insert(searchPath(), 0, filepath.Dir(binary.Path(t))), string(os.PathListSeparator))
	reader := binary.NewUser(t, binary.AWSEnv(cloud)...).With(
		"PATH="+path, "TRIMTAB_YES=true", "STORAGE_EMULATOR_HOST="+cloud,
		// Whatever else a page calls stays on this machine.
		"HTTP_PROXY="+cloud, "HTTPS_PROXY="+cloud, "GCE_METADATA_HOST="+strings.TrimPrefix(cloud, "http://"),
	)
	if err := os.CopyFS(filepath.Join(reader.Dir, "examples"), os.DirFS(binary.Root("examples"))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stopDatabases(reader.Dir) })
	return reader
}

// stopDatabases ends the sandbox's PostgreSQL servers, which outlive a page that fails before its delete.
func stopDatabases(dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(path) == "postmaster.pid" {
			postgres.Server{Dir: filepath.Dir(filepath.Dir(path)), Bin: dirOf("pg_ctl")}.Stop()
		}
		return nil
	})
}
