package schema

import (
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// A print is a short hash by which a mark or an annotation remembers something
// of a spec. Prints are stored, so the way that they are derived must not change.
//
// An entry's print is a kind.Fingerprint, whose alphabet has no 0 and no 1. Those
// digits start the other two sorts, so that all three can share one list.
const (
	createdWithLead = "0"
	fieldLead       = "1"
	// createdWithRecorded tells a resource that was created with no createOnly
	// field from one of which nothing was recorded.
	createdWithRecorded = "0000000"
)

func leadPrint(lead string, parts ...string) string {
	return lead + kind.Fingerprint(parts...)[:kind.FingerprintLength-len(lead)]
}

func fieldPrint(path string) string { return leadPrint(fieldLead, path) }

func (f Field) entryPrint(e entry) string { return kind.Fingerprint(f.fullPath, e.id) }

// IsFieldPrint reports whether a print says that the spec set a field.
func IsFieldPrint(p string) bool {
	return len(p) == kind.FingerprintLength && strings.HasPrefix(p, fieldLead)
}

// IsCreatedWithPrint reports whether a print is one of those from CreatedWith.
func IsCreatedWithPrint(p string) bool {
	return len(p) == kind.FingerprintLength && strings.HasPrefix(p, createdWithLead)
}

// Declared returns the sorted prints of what want declares: one for each entry
// of a keyed or exact list, and a field print for each other compared leaf that
// it sets. The region, a lateInit field and an opens switch that is off get none.
func (s Schema[P]) Declared(want P) []string {
	var prints []string
	for f := range leaves(s.Fields) {
		switch v := f.in(root(&want)); {
		case v.IsZero():
		case f.listed():
			for _, e := range f.entries(v) {
				prints = append(prints, f.entryPrint(e))
			}
		case f.print != "" && (!f.Opens || isOn(v)):
			prints = append(prints, f.print)
		}
	}
	return sorted(prints)
}

// CreatedWith returns the sorted prints that record want's createOnly fields,
// which the cloud never reports. There is at least one, unless P has no such field.
func (s Schema[P]) CreatedWith(want P) []string {
	var prints []string
	for f := range s.createOnly() {
		prints = append(prints, createdWithRecorded)
		if v := f.in(root(&want)); !v.IsZero() {
			prints = append(prints, s.createdWithPrint(f, want))
		}
	}
	return sorted(prints)
}

// NotCreatedWith returns the createOnly fields that want sets to a value that
// prints do not record. It returns nil if prints hold nothing from CreatedWith.
func (s Schema[P]) NotCreatedWith(want P, prints []string) []Change {
	if !slices.Contains(prints, createdWithRecorded) {
		return nil
	}
	var changes []Change
	for f := range s.createOnly() {
		if f.in(root(&want)).IsZero() || slices.Contains(prints, s.createdWithPrint(f, want)) {
			continue
		}
		change := f.change(f.fullPath, reflect.Value{}, s.recordable(f, want))
		change.Have = ""
		changes = append(changes, change)
	}
	return changes
}

// createOnly yields the outermost createOnly fields.
func (s Schema[P]) createOnly() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		for f := range flatten(s.Fields, func(f Field) bool { return f.mixed && f.Class != CreateOnly }) {
			if f.Class == CreateOnly && !yield(f) {
				return
			}
		}
	}
}

func (s Schema[P]) createdWithPrint(f Field, want P) string {
	return leadPrint(createdWithLead, f.fullPath, render(s.recordable(f, want)))
}

// recordable returns a createOnly field without its members of other classes,
// such as references, and without secrets, from which no print may be derived.
func (s Schema[P]) recordable(f Field, want P) reflect.Value {
	want = s.Only(want, func(member Field) bool { return member.Class == CreateOnly && !member.Secret })
	return f.in(root(&want))
}
