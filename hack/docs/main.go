// Command docs writes docs/reference: a page for each kind, from its CRD, its
// field tags and the permissions that it declares. Run it in the module's root,
// after hack/gen.
package main

import (
	"fmt"
	"os"
	"path/filepath"
)

//go:generate go run -C ../.. ./hack/docs

const referenceDir = "docs/reference"

func main() {
	if err := write(referenceDir); err != nil {
		fmt.Fprintln(os.Stderr, "docs:", err)
		os.Exit(1)
	}
}

func write(dir string) error {
	files, err := render()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o644); err != nil {
			return err
		}
	}
	return nil
}
