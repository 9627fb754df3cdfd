// Package binary builds the module's commands and runs them as a user would.
package binary

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// prebuilt is a variable that may name a directory with this source's commands, to save building them.
const prebuilt = "TRIMTAB_TEST_COMMANDS"

var trimtab = sync.OnceValues(build)

// Prebuilt returns the path of a command that needs no building, or "".
func Prebuilt(name string) string {
	if dir := os.Getenv(prebuilt); dir != "" {
		return filepath.Join(dir, name)
	}
	return ""
}

// Root returns the module's directory, or a path below it.
func Root(below ...string) string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..", filepath.Join(below...))
}

// Path returns the trimtab binary, built at most once in a test run.
func Path(t testing.TB) string {
	t.Helper()
	path, err := trimtab()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// build always writes to the same path, so that Go skips the slow link while nothing has changed.
func build() (string, error) {
	// The test cache notices only the files that the test process itself looks at.
	for _, source := range []string{"apis", "cmd", "internal", "examples", "go.mod"} {
		if err := filepath.WalkDir(Root(source), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	if path := Prebuilt("trimtab"); path != "" {
		return path, nil
	}
	out := Root("bin", "test", "trimtab")
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return "", err
	}
	// Test packages run side by side.
	lock := flock.New(out + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close() //nolint:errcheck // The lock also ends with the process.

	cmd := exec.CommandContext(context.Background(), "go", "build", "-tags=kustomize_disable_go_plugin_support", "-buildvcs=false", "-ldflags=-s -w", "-o", out, "./cmd/trimtab")
	cmd.Dir = Root()
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build trimtab: %w\n%s", err, output)
	}
	return out, nil
}
