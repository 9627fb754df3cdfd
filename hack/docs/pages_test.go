package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestReferencePagesAreCurrent(t *testing.T) {
	files, err := render()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join("..", "..", referenceDir)
	for name, want := range files {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s is out of date: run go generate ./...", name)
		}
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) != len(files) {
		t.Errorf("%s holds %d pages (%v), want %d", referenceDir, len(entries), err, len(files))
	}
}
