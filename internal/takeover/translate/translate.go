// Package translate turns the manifests of provider-upjet-aws and provider-upjet-gcp, and the
// outdated ones of provider-aws and provider-gcp, into Trimtab's.
//
// It moves YAML nodes, so a value keeps its spelling and its line. Each kind's function takes the
// fields that it knows out of the source, and whatever is left there is refused by name.
package translate

import (
	"slices"

	"go.yaml.in/yaml/v3"
)

// Document is one object of a file. Its nodes hold no aliases.
type Document struct {
	File string
	Root *yaml.Node
}

// Finding is a fault or a note about a place in a file.
type Finding struct {
	File                   string
	Line                   int
	Object, Field, Message string
}

// Options say what the manifests cannot.
type Options struct {
	// New says that an object with no external name and no status has no resource yet.
	New bool
	// SkipUnserved leaves out the kinds that Trimtab does not serve.
	SkipUnserved bool
}

// Result is the outcome of All.
type Result struct {
	// Documents are the objects that have no problem, in the order of the input.
	Documents []Document
	// Converted counts the objects of the input that were translated.
	Converted       int
	Problems, Notes []Finding
}

type run struct {
	Options
	Result
	// byKind holds the objects under their kind and namespace, and byName also under their name.
	byKind map[objectKey][]*object
	byName map[objectKey]*object
	// names holds the objects under the names that they have as our kinds.
	names map[objectKey]*object
	// rolePolicies are those that have an object of their own.
	rolePolicies map[policyOfRole]bool
}

type objectKey struct {
	kind            shortKind
	namespaced      bool
	namespace, name string
}

// All translates the documents, and takes their nodes apart in doing so. What is no
// other provider's passes through, less what an API server added to it.
func All(documents []Document, options Options) Result {
	r := &run{Options: options, byKind: map[objectKey][]*object{}, byName: map[objectKey]*object{}, names: map[objectKey]*object{}, rolePolicies: map[policyOfRole]bool{}}
	objects := make([]*object, len(documents))
	for i, d := range documents {
		objects[i] = r.read(d)
	}
	// A reference needs its target's external name, and a part needs its host's fields.
	for _, step := range []func(*object){(*object).identify, (*object).declare, (*object).translate, (*object).joinHost, (*object).finish} {
		for _, o := range objects {
			if o.mapping != nil && !o.leftOut {
				step(o)
			}
		}
	}
	for _, o := range slices.DeleteFunc(objects, func(o *object) bool { return o.leftOut || o.failed }) {
		if o.mapping != nil {
			r.Converted++
		}
		r.Documents = append(r.Documents, o.documents()...)
	}
	return r.Result
}
