// Package schema compares a spec with the cloud's state, as the spec's field tags say.
//
// Every top-level field has a tag `field:"CLASS[,option...]"`. The classes are
// the Class constants, and the options are the booleans of Field, in lower camel
// case. A field that is nil or zero in the spec is not managed.
//
// A member of a nested struct or of a list's entry has its parent's class and
// options, unless it has a tag too. A tag that starts with a class replaces
// them, and one that holds only options adds to them. Whatever lies within a
// secret field is secret.
//
// A top-level field's tag `member:"..."` replaces its field tag for a resource that
// serves in another one.
//
// The members tagged `field:"key"` together name an entry of a keyed or exact
// list, and such a list's fold applies to its keys only. An entry is written
// whole, so it cannot hold another keyed or exact list.
package schema

import (
	"errors"
	"fmt"
	"iter"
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

func (c Class) known() bool {
	return c.Compared() || c == CreateOnly || c == WriteOnly || c == Local || c == Refused
}

// Field is a field of a parameter type, at any depth, with the class and the
// options that are in effect for it.
type Field struct {
	// Path is the JSON name of the top-level field that is, or holds, this one.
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

	// fullPath is the dotted path from the parameter type to the field.
	fullPath string
	// index leads to the field from the parameter type or, within a list, from the entry.
	index []int
	// print is the field print, or empty if the field gets none.
	print string
	// key marks a member that names its entry.
	key bool
	// ofMember is set on the parent of the top-level fields, to have their member tags read.
	ofMember bool
	// inEntry marks whatever lies within a list or a map.
	inEntry bool
	// members are the fields of a nested struct.
	members []Field
	// mixed says that a member, at any depth, has a tag of its own.
	mixed bool
	// entry holds the fields of a list's or a map's entries, if those are structs.
	entry []Field
}

// Fields reads the field tags of a parameter type, and returns its top-level fields.
func Fields(t reflect.Type) ([]Field, error) { return parseMembers(t, Field{}) }

func parseMembers(t reflect.Type, parent Field) ([]Field, error) {
	var fields []Field
	for _, sf := range reflect.VisibleFields(t) {
		if sf.Anonymous || !sf.IsExported() {
			continue
		}
		f, err := parseField(sf, parent)
		if err != nil {
			return nil, fmt.Errorf("%s.%s: %w", t, sf.Name, err)
		}
		fields = append(fields, f)
	}
	return fields, nil
}

func parseField(sf reflect.StructField, parent Field) (Field, error) {
	tag, replaced := sf.Tag.Lookup("member")
	if !replaced || !parent.ofMember {
		tag = sf.Tag.Get("field")
	}
	f, err := parseTag(tag, parent)
	if err != nil {
		return f, err
	}
	f.Path, f.fullPath = JSONName(sf), JSONName(sf)
	if parent.Class != "" {
		f.Path, f.fullPath = parent.Path, parent.fullPath+"."+JSONName(sf)
	}
	f.index, f.inEntry = slices.Concat(parent.index, sf.Index), parent.inEntry
	if err := f.checkTag(sf.Type, parent); err != nil {
		return f, err
	}
	switch t := pointee(sf.Type); {
	case isRecord(t):
		f.members, err = parseMembers(t, f)
		f.mixed = hasTags(t)
	case isCollection(t) && isRecord(pointee(t.Elem())):
		err = f.parseEntry(t)
	}
	if f.members == nil && f.Class.Compared() && f.Class != Region && !f.listed() && !f.LateInit {
		f.print = fieldPrint(f.fullPath)
	}
	return f, err
}

// parseTag returns the class and the options that a tag gives to a member of parent.
func parseTag(tag string, parent Field) (Field, error) {
	f := Field{
		Class: parent.Class, Fold: parent.Fold, Set: parent.Set, Subset: parent.Subset, Outage: parent.Outage,
		Deferrable: parent.Deferrable, LateInit: parent.LateInit, Secret: parent.Secret,
	}
	words := strings.Split(tag, ",")
	switch class := Class(words[0]); {
	case class.known():
		f, words = Field{Class: class, Secret: parent.Secret}, words[1:]
	case parent.Class == "":
		return f, fmt.Errorf("unknown field class %q", class)
	case tag == "":
		return f, nil
	}
	options := map[string]*bool{
		"fold": &f.Fold, "set": &f.Set, "subset": &f.Subset, "keyed": &f.Keyed, "exact": &f.Exact,
		"outage": &f.Outage, "deferrable": &f.Deferrable, "opens": &f.Opens,
		"lateInit": &f.LateInit, "secret": &f.Secret, "key": &f.key,
	}
	for _, word := range words {
		option, known := options[word]
		if !known {
			return f, fmt.Errorf("unknown field option %q", word)
		}
		*option = true
	}
	return f, nil
}

// checkTag refuses a tag that could have no effect on a field of type t.
func (f Field) checkTag(t reflect.Type, parent Field) error {
	nested := parent.Class != ""
	switch {
	case f.listed() && !isCollection(t):
		return errors.New("only a list or a map can be keyed or exact")
	case f.inEntry && (f.listed() || f.Opens):
		return errors.New("an entry is written whole, so its members cannot be keyed, exact or opens")
	case f.Opens && t != reflect.TypeFor[*bool]():
		return errors.New("only a *bool can have the option opens")
	case nested && f.Class == Region:
		return errors.New("only a top-level field can be the region")
	case nested && f.Class.Compared() && !parent.Class.Compared():
		return fmt.Errorf("a member of a %s field cannot be %s", parent.Class, f.Class)
	default:
		return nil
	}
}

// parseEntry reads the members of the structs that a list or a map of type t holds.
func (f *Field) parseEntry(t reflect.Type) error {
	parent := *f
	parent.index, parent.inEntry = nil, true
	parent.Fold = f.Fold && !f.listed()
	var err error
	if f.entry, err = parseMembers(pointee(t.Elem()), parent); err != nil {
		return err
	}
	if f.Keyed && t.Kind() == reflect.Slice && !f.hasKeys() {
		return errors.New("the entries of a keyed list need a member tagged key")
	}
	// An entry is shown whole, so one secret member hides all of it.
	for member := range leaves(f.entry) {
		f.Secret = f.Secret || member.Secret
	}
	return nil
}

// hasTags reports whether a member of the struct type t, at any depth, has a field tag.
func hasTags(t reflect.Type) bool {
	return slices.ContainsFunc(reflect.VisibleFields(t), func(sf reflect.StructField) bool {
		member := pointee(sf.Type)
		if isCollection(member) {
			member = pointee(member.Elem())
		}
		return sf.Tag.Get("field") != "" || isRecord(member) && hasTags(member)
	})
}

// JSONName returns the name that a struct field has in a manifest.
func JSONName(sf reflect.StructField) string {
	name, _, _ := strings.Cut(sf.Tag.Get("json"), ",")
	return name
}

// flatten yields fields in order, with its members in place of each struct that open accepts.
func flatten(fields []Field, open func(Field) bool) iter.Seq[Field] {
	return func(yield func(Field) bool) { visit(fields, open, yield) }
}

func visit(fields []Field, open, yield func(Field) bool) bool {
	for _, f := range fields {
		if f.members != nil && open(f) {
			if !visit(f.members, open, yield) {
				return false
			}
		} else if !yield(f) {
			return false
		}
	}
	return true
}

// leaves yields the fields, at any depth, that are not structs. A list is one leaf.
func leaves(fields []Field) iter.Seq[Field] {
	return flatten(fields, func(Field) bool { return true })
}

// uniform yields the outermost fields whose class and options hold for all their members.
func uniform(fields []Field) iter.Seq[Field] {
	return flatten(fields, func(f Field) bool { return f.mixed })
}

// in reads the field from a parameter struct or, for a member of an entry, from the entry.
func (f Field) in(root reflect.Value) reflect.Value { return ValueAt(root, f.index) }

func (f Field) listed() bool { return f.Keyed || f.Exact }

func (f Field) hasKeys() bool {
	return slices.ContainsFunc(f.entry, func(member Field) bool { return member.key })
}

// spelling reduces text to what the cloud tells apart.
func (f Field) spelling(text string) string {
	if f.Fold {
		return strings.ToLower(text)
	}
	return text
}
