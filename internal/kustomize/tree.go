package kustomize

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/trimtab-cloud/trimtab/internal/charset"
)

// configName is the file that seems to lie beside every kustomization, and holds Config.
const configName = ".trimtab-configuration.yaml"

// tree is the disk as the library sees it. The library has no switch for staying offline, so each
// file that can name a source is checked here before the library gets it.
type tree struct {
	filesys.FileSystem
	Options
	// given is the directory as the user wrote it, and root its real path.
	given, root string

	// listed says what each file that a kustomization names is for, by its real path.
	listed map[string]listing
	// opening is the kustomization that is about to be read, if one is.
	opening string
	sources []*source
	affixes Affixes
	bytes   int
	fault   *Error
}

type listing struct {
	role role
	by   layer
}

type role int

const (
	// asYAML is a patch, or anything else that needs no closer look.
	asYAML role = iota
	asResources
	asVariables
	// asBytes is a generator's file, which goes into a Secret as it is.
	asBytes
)

// CleanedAbs also finds the configuration. The library calls it before each read, and it is
// the last to see a kustomization's own name, which may be that of a link.
func (t *tree) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if filepath.Base(path) == configName {
		return filesys.ConfirmedDir(filepath.Dir(path)), configName, nil
	}
	if t.opening = ""; IsKustomization(path) {
		t.opening = path
	}
	return t.FileSystem.CleanedAbs(path)
}

// ReadFile returns nothing more once a file has been refused.
func (t *tree) ReadFile(path string) ([]byte, error) {
	if t.fault != nil {
		return nil, t.fault
	}
	text, err := t.prepare(path)
	t.fault, _ = errors.AsType[*Error](err)
	return []byte(text), err
}

func (t *tree) prepare(path string) (string, error) {
	if filepath.Base(path) == configName {
		return Config(), nil
	}
	listed, isKustomization := t.listed[path], t.opening != ""
	if isKustomization {
		listed = listing{}
	}
	text, err := t.read(path, listed.role)
	if err != nil || listed.role == asBytes || listed.role == asVariables {
		return text, err
	}
	documents, err := t.documents(path, text)
	switch {
	case err != nil:
		return "", err
	case isKustomization:
		return t.kustomization(place{path, filepath.Dir(t.opening), text}, documents)
	case listed.role == asResources:
		return text, t.addSources(path, listed.by, documents)
	}
	return text, nil
}

// read leaves a directory to the library, which tries each as a file first.
func (t *tree) read(path string, as role) (string, error) {
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return "", fmt.Errorf("%s is not a file", t.shown(path))
	} else if !info.Mode().IsRegular() {
		return "", t.errorf(path, 0, "is not a regular file")
	}
	f, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return "", t.errorf(path, 0, "%s", pathErr.Err)
	}
	defer func() { _ = f.Close() }()
	var r io.Reader = f
	if as != asBytes {
		if r = charset.NewReader(r); t.Decrypt != nil {
			r, err = t.Decrypt(r)
		}
	}
	var data []byte
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(r, int64(t.MaxBytes-t.bytes)+1))
	}
	switch t.bytes += len(data); {
	case err != nil:
		return "", t.errorf(path, 0, "%s", err)
	case t.bytes > t.MaxBytes:
		return "", t.errorf(path, 0, "the input exceeds the limit of %d MiB: split it into several sets", t.MaxBytes>>20)
	case as == asBytes:
		return string(data), nil
	}
	// The library would drop each document that follows a lone CR.
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

// shown returns a real path as the user would reach it.
func (t *tree) shown(path string) string {
	if relative, err := filepath.Rel(t.root, path); err == nil {
		if short := filepath.Join(t.given, relative); realPath(short) == path {
			return short
		}
	}
	return path
}

// realPath returns "" for a path that leads nowhere.
func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return resolved
}
