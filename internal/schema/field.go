// Package schema compares a spec with the cloud's state, as the spec's field tags say.
//
// Every top-level field has a tag `field:"CLASS[,option...]"`. The classes are
// the Class constants, and the options are the booleans of Field, in lower camel
// case. Members of a nested struct share its class; one tagged `field:"writeOnly"`
// is not compared, and one tagged `field:"key"` names an entry of a keyed list.
// A field that is nil or zero in the spec is not managed.
package schema

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// Class says what a field does.
type Class string

// The classes.
const (
	// Mutable is compared and updated.
	Mutable Class = "mutable"
	// Immutable is compared, and a difference blocks.
	Immutable Class = "immutable"
	// Inherited is Immutable here because it is set on the resource's parent.
	Inherited Class = "inherited"
	// Region is Immutable, and says where to connect.
	Region Class = "region"
	// CreateOnly is sent on create and never reported by the cloud.
	CreateOnly Class = "createOnly"
	// WriteOnly accompanies writes and is never compared.
	WriteOnly Class = "writeOnly"
	// Local only steers Trimtab.
	Local Class = "local"
	// Refused is in the schema so that it can be refused by name.
	Refused Class = "refused"
)

// Compared reports whether the cloud reports fields of this class.
func (c Class) Compared() bool {
	return c == Mutable || c == Immutable || c == Inherited || c == Region
}

// Field is a top-level field of a parameter type.
type Field struct {
	// Path is the field's JSON name.
	Path  string
	Class Class

	// Fold ignores letter case.
	Fold bool
	// Set ignores order.
	Set bool
	// Subset lets the cloud hold more entries.
	Subset bool
	// Keyed entries are managed one by one, and others' entries stay.
	Keyed bool
	// Exact entries are managed one by one, and strangers are removed.
	Exact bool
	// Outage marks a change that interrupts service.
	Outage bool
	// Deferrable marks a change that can wait for the maintenance window.
	Deferrable bool
	// Opens marks a switch that opens access. Once the spec has switched it on,
	// leaving it out switches it off.
	Opens bool
	// LateInit is copied into a spec that leaves it unset.
	LateInit bool
	// Secret is never shown.
	Secret bool

	index []int
}

// Fields reads the field tags of a parameter type.
func Fields(t reflect.Type) ([]Field, error) {
	var fields []Field
	for _, sf := range reflect.VisibleFields(t) {
		if sf.Anonymous || !sf.IsExported() {
			continue
		}
		f, err := parseField(sf)
		if err != nil {
			return nil, fmt.Errorf("%s.%s: %w", t, sf.Name, err)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func parseField(sf reflect.StructField) (Field, error) {
	words := strings.Split(sf.Tag.Get("field"), ",")
	f := Field{Path: JSONName(sf), Class: Class(words[0]), index: sf.Index}
	if !f.Class.Compared() && !slices.Contains([]Class{CreateOnly, WriteOnly, Local, Refused}, f.Class) {
		return f, fmt.Errorf("unknown field class %q", f.Class)
	}
	options := map[string]*bool{
		"fold": &f.Fold, "set": &f.Set, "subset": &f.Subset, "keyed": &f.Keyed, "exact": &f.Exact,
		"outage": &f.Outage, "deferrable": &f.Deferrable, "opens": &f.Opens,
		"lateInit": &f.LateInit, "secret": &f.Secret,
	}
	for _, word := range words[1:] {
		option, known := options[word]
		if !known {
			return f, fmt.Errorf("unknown field option %q", word)
		}
		*option = true
	}
	return f, nil
}

// JSONName returns the name that a struct field has in a manifest.
func JSONName(sf reflect.StructField) string {
	name, _, _ := strings.Cut(sf.Tag.Get("json"), ",")
	return name
}

// in returns the field within a pointer to its parameter type.
func (f Field) in(p reflect.Value) reflect.Value { return p.Elem().FieldByIndex(f.index) }

func (f Field) listed() bool { return f.Keyed || f.Exact }

// spelling reduces text to what the cloud tells apart.
func (f Field) spelling(text string) string {
	if f.Fold {
		return strings.ToLower(text)
	}
	return text
}
