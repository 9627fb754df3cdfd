// Package kustomize builds kustomizations offline, with a configuration that makes
// prefixes and suffixes follow the names in our kinds.
package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Options say how files are read.
type Options struct {
	// Decrypt, if set, is given the text of each file, and returns what to read in its place.
	Decrypt func(io.Reader) (io.Reader, error)
	// MaxBytes bounds all files together, with their aliases expanded.
	MaxBytes int
	// Explain words the parser's error about a text, without quoting it.
	Explain func(text string, err error) (line int, message string)
}

// Result is what a kustomization makes.
type Result struct {
	Objects []Object
	Affixes
	leftOut []*source
}

// Error is a fault in one file, or in the build as a whole.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string { return e.File + ": " + e.Message }

// building guards the library's global schema.
var building sync.Mutex

// Build builds the kustomization in dir. It fetches and runs nothing. The error is an *Error.
func Build(dir string, o Options) (*Result, error) {
	file, err := findKustomization(dir)
	if err != nil {
		return nil, &Error{File: withoutCredentials(dir), Message: err.Error()}
	}
	t := &tree{FileSystem: filesys.MakeFsOnDisk(), Options: o, given: dir, listed: map[string]listing{}}
	root, _, err := t.CleanedAbs(dir)
	if err != nil {
		return nil, &Error{File: dir, Message: err.Error()}
	}
	t.root = root.String()
	built, err := t.run()
	switch {
	case t.fault != nil: // The library drops some errors, and buries the others.
		return nil, t.fault
	case err != nil:
		return nil, &Error{File: file, Message: t.explain(err)}
	}
	result := &Result{Affixes: t.affixes}
	for _, r := range built.Resources() {
		result.Objects = append(result.Objects, t.trace(r, file))
	}
	result.leftOut = t.sources
	return result, nil
}

func (t *tree) run() (built resmap.ResMap, err error) {
	building.Lock()
	defer building.Unlock()
	defer func() {
		if recover() != nil { // What it panics with may quote a Secret.
			err = errors.New("kustomize cannot read these files: look for an empty entry in a list, or a field of the wrong type")
		}
	}()
	return krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(t, t.root)
}

func findKustomization(dir string) (file string, err error) {
	info, err := os.Stat(dir)
	switch {
	case dir == "" || dir == "-":
		return "", errors.New("-k takes a directory that holds a kustomization.yaml")
	case err != nil && isRemote(dir):
		return "", errors.New("-k fetches nothing: check the repository out, and name the directory")
	case err != nil:
		return "", errors.Unwrap(err)
	case !info.IsDir():
		return "", errors.New("-k takes a directory: name the one that holds the kustomization.yaml, or use -f for a manifest")
	}
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name), nil
		}
	}
	return "", errors.New("holds no kustomization.yaml: name an overlay's directory, or use -f for plain manifests")
}

// IsKustomization reports whether a file's name is one that kustomize looks for.
func IsKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

var (
	// wrapping is what the library puts before an error for each directory that it passes on the way up.
	wrapping = regexp.MustCompile(`(?s)^.*(?:recursed accumulation of|couldn't make target for) path '([^']*)': `)
	// noise is the rest of its wrapping, its second try of a file as a directory, and a plugin's whole configuration.
	noise = regexp.MustCompile("(?s)accumulating (?:resources|components): |accumulation err='(?:[^:]*: '[^']*' must resolve to a file': )?|': must build at directory.*| with config: `\n.*\n`")
	// quoting starts where the library quotes an object, a patch or a literal, any of which may hold a password.
	quoting = regexp.MustCompile("(?s)(?: with config| in object| from \\[| ?\\[patch:| ?literal source|:? ?map\\[|:? ?[{`]|\\\\n|\\n|: [^:]*(?:not a valid key|invalid utf8)).*")
)

// explain shortens an error of the library's, and leaves out the text that it quotes.
func (t *tree) explain(err error) string {
	message, where := err.Error(), ""
	if m := wrapping.FindStringSubmatch(message); m != nil {
		message, where = message[len(m[0]):], "in "+t.shown(m[1])+": "
	}
	var advice string
	switch {
	case strings.Contains(message, "literal source"):
		advice = ": write each literal as KEY=VALUE, and each key once"
	case strings.Contains(message, "env source files"):
		advice = ": write each line as KEY=VALUE, in UTF-8"
	case strings.Contains(message, "unable to parse SM or JSON patch"):
		advice = ": a patch is an object with apiVersion, kind and metadata.name, or a list of operations"
	}
	message = cmp.Or(quoting.ReplaceAllString(noise.ReplaceAllString(message, ""), ""), "kustomize cannot build it")
	return where + strings.TrimRight(message, ": ") + advice
}

// documents parses a text, and leaves out its empty documents.
func (t *tree) documents(path, text string) (documents []*yaml.Node, err error) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			line, message := t.Explain(text, err)
			return nil, &Error{t.shown(path), line, message}
		}
		if root := document.Content[0]; root.ShortTag() != "!!null" {
			if documents = append(documents, root); !t.weigh(root, 0) {
				return nil, t.errorf(path, root.Line, "the input exceeds the limit of %d MiB with its aliases expanded, or an alias contains itself", t.MaxBytes>>20)
			}
		}
	}
}

// weigh counts what aliases add, since the library expands them without a bound.
func (t *tree) weigh(n *yaml.Node, aliases int) (withinLimit bool) {
	const maxAliases, nodeSize = 64, 160
	if n.Kind == yaml.AliasNode {
		return aliases < maxAliases && t.weigh(n.Alias, aliases+1)
	}
	if aliases > 0 {
		t.bytes += nodeSize + len(n.Value)
	}
	return t.bytes <= t.MaxBytes && !slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return !t.weigh(child, aliases) })
}

func (t *tree) errorf(path string, line int, format string, args ...any) *Error {
	return &Error{t.shown(path), line, fmt.Sprintf(format, args...)}
}
