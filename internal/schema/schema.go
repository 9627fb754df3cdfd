package schema

import (
	"fmt"
	"reflect"
	"slices"
)

// Schema holds the fields of the parameter type P.
type Schema[P any] struct{ Fields []Field }

// For reads P's field tags. A wrong tag is a programming error, so it panics.
func For[P any]() Schema[P] { return mustParse[P](Field{}) }

// ForMember is For with the member tags in place of the field tags, where there are any.
func ForMember[P any]() Schema[P] { return mustParse[P](Field{ofMember: true}) }

func mustParse[P any](root Field) Schema[P] {
	fields, err := parseMembers(reflect.TypeFor[P](), root)
	if err != nil {
		panic(err)
	}
	return Schema[P]{Fields: fields}
}

// Check refuses a refused field, and an entry that is given twice, or whose key is.
func (s Schema[P]) Check(want P) error { return check(s.Fields, root(&want)) }

func check(fields []Field, in reflect.Value) error {
	for f := range flatten(fields, func(f Field) bool { return f.mixed && f.Class != Refused }) {
		v := f.in(in)
		if v.IsZero() {
			continue
		}
		if f.Class == Refused {
			return fmt.Errorf("%s is not supported: remove it", f.fullPath)
		}
		if err := f.checkEntries(v); err != nil {
			return err
		}
	}
	return nil
}

func (f Field) checkEntries(list reflect.Value) error {
	if f.entry != nil {
		for _, item := range orZero(list).Seq2() {
			if err := check(f.entry, item); err != nil {
				return err
			}
		}
	}
	if !f.listed() && (list.Kind() != reflect.Slice || !f.Set && !f.Subset) {
		return nil
	}
	seen := map[string]bool{}
	for _, e := range f.entries(list) {
		if seen[e.id] {
			return fmt.Errorf("%s holds %q twice: keep one", f.fullPath, e.key)
		}
		seen[e.id] = true
	}
	return nil
}

// Region returns the region field, or "" if P has none.
func (s Schema[P]) Region(p P) string {
	for _, f := range s.Fields {
		if v := f.in(root(&p)); f.Class == Region && !v.IsZero() {
			return reflect.Indirect(v).String()
		}
	}
	return ""
}

// SetRegion sets the region field, if P has one.
func (s Schema[P]) SetRegion(p *P, region string) {
	for _, f := range s.Fields {
		if f.Class == Region && region != "" {
			SetString(WritableAt(root(p), f.index), region)
		}
	}
}

// LateInit copies the lateInit fields that spec leaves unset.
func (s Schema[P]) LateInit(spec *P, have P) {
	for f := range leaves(s.Fields) {
		if !f.LateInit || !f.in(root(spec)).IsZero() {
			continue
		}
		if v := f.in(root(&have)); !v.IsZero() {
			WritableAt(root(spec), f.index).Set(v)
		}
	}
}

// Only returns p with just the fields that keep accepts. If a struct's members
// have tags of their own, keep is asked about each member.
func (s Schema[P]) Only(p P, keep func(Field) bool) P {
	var kept P
	for f := range uniform(s.Fields) {
		if v := f.in(root(&p)); keep(f) && !v.IsZero() {
			WritableAt(root(&kept), f.index).Set(v)
		}
	}
	return kept
}

// Values lists the fields that p sets and keep accepts, as changes from nothing.
// A struct is one value, unless its members have tags of their own.
func (s Schema[P]) Values(p P, keep func(Field) bool) []Change {
	var values []Change
	for f := range uniform(s.Fields) {
		if v := f.in(root(&p)); keep(f) && !v.IsZero() {
			values = append(values, f.change(f.fullPath, reflect.Value{}, v))
		}
	}
	return values
}

func sorted(s []string) []string {
	slices.Sort(s)
	return slices.Compact(s)
}
