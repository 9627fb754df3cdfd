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
	// nameLead starts the one created-with print that records a name and not a field.
	nameLead = createdWithLead + "1"
	// wholeListLead sorts before nearly every entry's print, so that a full mark keeps it.
	wholeListLead = "222"
)

func leadPrint(lead string, parts ...string) string {
	return lead + kind.Fingerprint(parts...)[:kind.FingerprintLength-len(lead)]
}

func fieldPrint(path string) string { return leadPrint(fieldLead, path) }

func (f Field) entryPrint(e entry) string { return kind.Fingerprint(f.fullPath, e.id) }

func (f Field) entryPrints(list reflect.Value) (prints []string) {
	for _, e := range f.entries(list) {
		prints = append(prints, f.entryPrint(e))
	}
	return prints
}

// wholeListPrint stands for all the entries of an exact list, where a mark has no room for each.
func (f Field) wholeListPrint() string { return leadPrint(wholeListLead, f.fullPath) }

// IsFieldPrint reports whether a print says that the spec set a field.
func IsFieldPrint(p string) bool {
	return len(p) == kind.FingerprintLength && strings.HasPrefix(p, fieldLead)
}

// IsCreatedWithPrint reports whether a print is one of those from CreatedWith or WithName.
func IsCreatedWithPrint(p string) bool {
	return len(p) == kind.FingerprintLength && strings.HasPrefix(p, createdWithLead)
}

func namePrint(id string) string { return leadPrint(nameLead, strings.ToLower(id)) }

func isNamePrint(p string) bool { return strings.HasPrefix(p, nameLead) }

// WithName has prints record the name of the resource that they are written on, in place of any other.
func WithName(prints []string, id string) []string {
	return append(slices.DeleteFunc(prints, isNamePrint), namePrint(id))
}

// NamesAnother reports whether prints were written on a resource of some other name than id.
func NamesAnother(prints []string, id string) bool {
	return slices.ContainsFunc(prints, isNamePrint) && !slices.Contains(prints, namePrint(id))
}

// Declared returns the sorted prints of what want declares: one for each entry
// of a keyed or exact list, and a field print for each other compared leaf that
// it sets. The region, a lateInit field and an opens switch that is off get none.
// If those are more than a mark keeps, each exact list gets one print for all its entries.
func (s Schema[P]) Declared(want P) []string {
	var prints, exact, wholeLists []string
	for f := range leaves(s.Fields) {
		switch v := f.in(root(&want)); {
		case v.IsZero():
		case f.listed() && !f.Exact:
			prints = append(prints, f.entryPrints(v)...)
		case f.listed():
			if exact = append(exact, f.entryPrints(v)...); v.Len() > 0 {
				wholeLists = append(wholeLists, f.wholeListPrint())
			}
		case f.print != "" && (!f.Opens || isOn(v)):
			prints = append(prints, f.print)
		}
	}
	if len(prints)+len(exact) > kind.MaxDeclared {
		exact = wholeLists
	}
	return sorted(append(prints, exact...))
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

// CreateOnly lists the createOnly fields that want sets, each whole, whatever tags its members have.
func (s Schema[P]) CreateOnly(want P) (values []Change) {
	for f := range s.createOnly() {
		if !f.in(root(&want)).IsZero() {
			values = append(values, f.change(f.fullPath, reflect.Value{}, s.recordable(f, want)))
		}
	}
	return values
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
