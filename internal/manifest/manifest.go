// Package manifest reads users' files and checks them offline, with the API
// server's own validation libraries and the kinds' own checks.
package manifest

import (
	"cmp"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// Limits on what one call of Load reads.
const (
	// MaxBytes bounds all input together.
	MaxBytes = 64 << 20
	// MaxEntries bounds the lines and commas of all input, and with them the parser's memory.
	MaxEntries = 3_000_000
	// MaxObjects bounds the number of objects.
	MaxObjects = 50_000
	// MaxObjectBytes bounds one object with its aliases expanded. It is what etcd stores.
	MaxObjectBytes = 1536 << 10
	// MaxExpandedBytes bounds all objects together with their aliases expanded.
	MaxExpandedBytes = 128 << 20
)

// Object is an object as it was written, less its status and what a server
// adds to its metadata.
type Object struct {
	*unstructured.Unstructured
	File string
	Line int

	schema *kindSchema
	// managed is the typed form of a valid object of a managed kind.
	managed common.Managed
	// lines holds the line of each field, by path.
	lines map[string]int
	// refused holds the paths that have been reported already.
	refused []string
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

// Load reads and validates files, directories and, for "-", stdin. The error
// is a Problems that lists every fault. A path that holds no object is one.
func Load(paths []string, stdin io.Reader) (objects []Object, warnings []Problem, err error) {
	return newLoader(stdin).load(paths)
}

// Validate is Load for a caller that will not look at the cloud. It takes an
// object with no external name to be new, and refuses one that cannot be created.
func Validate(paths []string, stdin io.Reader) (objects []Object, warnings []Problem, err error) {
	l := newLoader(stdin)
	l.assumeNew = true
	return l.load(paths)
}

func (l *loader) load(paths []string) (objects []Object, warnings []Problem, err error) {
	for _, path := range paths {
		l.readPath(path)
	}
	if !l.overLimit {
		l.validate()
		l.findDuplicates()
		l.findLooseEnds()
	}
	if len(l.errors) > 0 {
		return nil, l.warnings.sorted(), l.errors.sorted()
	}
	return l.objects, l.warnings.sorted(), nil
}

// validate checks the objects on all cores.
func (l *loader) validate() {
	found := make([]findings, len(l.objects))
	var g errgroup.Group
	g.SetLimit(runtime.GOMAXPROCS(0))
	for i := range l.objects {
		g.Go(func() error {
			if found[i] = l.objects[i].validate(); l.assumeNew && len(found[i].errors) == 0 {
				l.objects[i].checkCreate(&found[i])
			}
			return nil
		})
	}
	_ = g.Wait() // faults are findings, not errors
	for _, f := range found {
		l.errors = append(l.errors, f.errors...)
		l.warnings = append(l.warnings, f.warnings...)
	}
}

func (l *loader) findDuplicates() {
	first := make(map[graph.Key]Object, len(l.objects))
	for _, o := range l.objects {
		key := o.Key()
		if other, seen := first[key]; !seen {
			first[key] = o
		} else if key.Name != "" {
			l.fail(o.problem("metadata.name", "already defined at %s:%d: remove or rename one of them", other.File, other.Line))
		}
	}
}

func (o Object) wasRefused(path string) bool {
	return slices.ContainsFunc(o.refused, func(refused string) bool { return within(path, refused) })
}
