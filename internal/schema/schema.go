package schema

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Schema holds the fields of the parameter type P.
type Schema[P any] struct{ Fields []Field }

// For reads P's field tags. A wrong tag is a programming error, so it panics.
func For[P any]() Schema[P] {
	fields, err := Fields(reflect.TypeFor[P]())
	if err != nil {
		panic(err)
	}
	return Schema[P]{Fields: fields}
}

// Check refuses a refused field, and a keyed entry that is given twice.
func (s Schema[P]) Check(want P) error {
	for _, f := range s.Fields {
		v := f.in(reflect.ValueOf(&want))
		if f.Class == Refused && !v.IsZero() {
			return fmt.Errorf("%s is not supported: remove it", f.Path)
		}
		if !f.Keyed {
			continue
		}
		seen := map[string]bool{}
		for _, e := range f.entries(v) {
			if seen[e.id] {
				return fmt.Errorf("%s holds %q twice: keep one", f.Path, e.key)
			}
			seen[e.id] = true
		}
	}
	return nil
}

// Region returns the region field, or "" if P has none.
func (s Schema[P]) Region(p P) string {
	for _, f := range s.Fields {
		if v := f.in(reflect.ValueOf(&p)); f.Class == Region && !v.IsZero() {
			return reflect.Indirect(v).String()
		}
	}
	return ""
}

// SetRegion sets the region field, if P has one.
func (s Schema[P]) SetRegion(p *P, region string) {
	for _, f := range s.Fields {
		if f.Class == Region && region != "" {
			SetString(f.in(reflect.ValueOf(p)), region)
		}
	}
}

// SetString sets a string, or a pointer to one.
func SetString(v reflect.Value, text string) {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	v.SetString(text)
}

// LateInit copies the lateInit fields that spec leaves unset.
func (s Schema[P]) LateInit(spec *P, have P) {
	for _, f := range s.Fields {
		if v := f.in(reflect.ValueOf(spec)); f.LateInit && v.IsZero() {
			v.Set(f.in(reflect.ValueOf(&have)))
		}
	}
}

// Only returns p with just the fields that keep accepts.
func (s Schema[P]) Only(p P, keep func(Field) bool) P {
	for _, f := range s.Fields {
		if !keep(f) {
			f.in(reflect.ValueOf(&p)).SetZero()
		}
	}
	return p
}

// Values lists the fields that p sets and keep accepts, as changes from nothing.
func (s Schema[P]) Values(p P, keep func(Field) bool) []Change {
	var values []Change
	for _, f := range s.Fields {
		if v := f.in(reflect.ValueOf(&p)); keep(f) && !v.IsZero() {
			values = append(values, f.change(f.Path, reflect.Value{}, v))
		}
	}
	return values
}

// Declared fingerprints the entries of want's keyed and exact lists.
func (s Schema[P]) Declared(want P) []string {
	var prints []string
	for _, f := range s.Fields {
		if !f.listed() {
			continue
		}
		for _, e := range f.entries(f.in(reflect.ValueOf(&want))) {
			prints = append(prints, f.fingerprint(e))
		}
	}
	return sorted(prints)
}

func (f Field) fingerprint(e entry) string { return kind.Fingerprint(f.Path, e.id) }

func sorted(s []string) []string {
	slices.Sort(s)
	return slices.Compact(s)
}
