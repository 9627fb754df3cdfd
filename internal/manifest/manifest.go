// Package manifest reads users' files and checks them offline, with the API
// server's own validation libraries and the kinds' own checks.
//
// It gathers the text of all files and cuts it into pieces, parses the pieces into
// drafts, validates each draft, and then checks the drafts against each other.
package manifest

import (
	"cmp"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// Object is an object as it was written, less its status and what a server
// adds to its metadata.
type Object struct {
	*unstructured.Unstructured
	File string
	Line int

	schema *kindSchema
	// managed is the typed form of an object of a managed kind.
	managed common.Managed
}

// Key returns the object's identity. A namespaced object that names no
// namespace is in the default one.
func (o Object) Key() graph.Key {
	key := graph.Key{GroupKind: o.GroupVersionKind().GroupKind(), Name: o.GetName()}
	if o.schema.namespaced {
		key.Namespace = cmp.Or(o.GetNamespace(), metav1.NamespaceDefault)
	}
	return key
}

// Input is what reading takes besides the paths.
type Input struct {
	Stdin io.Reader
	// Decrypt, if set, is given the text of each file, and returns what to read in its place.
	Decrypt func(io.Reader) (io.Reader, error)
}

// Load reads and validates files, directories, kustomizations and, for "-", stdin. The error
// is a Problems that lists the faults. A path that holds no object is one.
func (in Input) Load(paths []string) (objects []Object, warnings []Problem, err error) {
	l := &loader{Input: in}
	if warnings, err = l.load(paths); err != nil {
		return nil, warnings, err
	}
	objects = make([]Object, len(l.drafts))
	for i, d := range l.drafts {
		objects[i] = Object{Unstructured: d.content(), File: d.file, Line: d.root.line, schema: d.schema, managed: d.managed}
		l.drafts[i] = nil
	}
	return objects, warnings, nil
}

// Validate is Load for a caller that will not look at the cloud, and only counts the objects.
// It takes an object with no external name to be new, and refuses one that cannot be
// created. It also refuses two objects that the files show to mean one resource.
func (in Input) Validate(paths []string) (objects int, warnings []Problem, err error) {
	l := &loader{Input: in, offline: true}
	if warnings, err = l.load(paths); err != nil {
		return 0, warnings, err
	}
	return len(l.drafts), warnings, nil
}

// loader gathers objects and problems, and keeps count against the limits.
type loader struct {
	findings
	Input
	// offline adds the checks that a plan makes against the cloud.
	offline bool

	// sources holds each file and directory read, by its real path.
	sources map[string]*source
	pieces  []*piece
	drafts  []*draft

	bytes, entries, marks, expanded, values int
	// count is the number of objects read, and foreseen the number that cutting the files has shown.
	count, foreseen int
	overLimit       bool
	// compared counts the names that suggestions have looked at.
	compared int
}

func (l *loader) load(paths []string) (warnings []Problem, err error) {
	l.sources = map[string]*source{}
	given := l.gather(paths)
	for _, step := range []func(){l.tryLongPieces, l.readPieces, func() { l.requireObjects(given) }, l.validate, l.findDuplicates, l.findTwins, l.findStrays, l.findLooseEnds} {
		if !l.stopped() {
			step()
		}
	}
	if warnings = l.warnings.report(l.moreWarnings, "warnings"); len(l.errors) > 0 {
		return warnings, l.errors.report(l.moreErrors, "problems")
	}
	return warnings, nil
}

func (l *loader) requireObjects(given map[string]*source) {
	for path, s := range given {
		if !s.used {
			l.fail(Problem{File: path, Message: "holds no objects (in a directory, only .yaml, .yml and .json files are read)"})
		}
	}
}

func (l *loader) validate() {
	for d := range inBatches(l.drafts, func(d *draft) int { return d.values }, func(d *draft) { d.validate(l.offline) }) {
		l.add(d.found, d.title)
		if d.found = (findings{}); l.stopped() {
			return
		}
	}
}

func (l *loader) findDuplicates() {
	first := make(map[graph.Key]*draft, len(l.drafts))
	for _, d := range l.drafts {
		if other := first[d.key]; other == nil {
			first[d.key] = d
		} else if d.key.Name != "" {
			l.fail(d.problem("metadata.name", "already defined at %s:%d: remove or rename one of them", other.file, other.root.line))
		}
	}
}
