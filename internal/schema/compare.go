package schema

import (
	"reflect"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Change is one difference between the cloud and the spec.
type Change struct {
	// Field has the class and the options that are in effect at Path. Its own Path
	// names the top-level field.
	Field Field
	// Path leads to the value, as in tags[team] or scaling.maxCapacity.
	Path string
	// Have and Want are JSON. They are empty where there is no value.
	Have, Want string
}

func (c Change) String() string {
	if c.Field.Secret {
		return c.Path + ": (sensitive, changed)"
	}
	return c.Path + ": " + Shown(c.Have) + " -> " + Shown(c.Want)
}

// Shown returns a Change's value as people read it.
func Shown(value string) string {
	if value == "" {
		return "(none)"
	}
	return value
}

// Result is the outcome of a comparison.
type Result[P any] struct {
	Changes []Change
	// Delta holds the changes to mutable fields. A nested struct is whole in Set,
	// its keyed and exact lists included; Remove holds what those lists lose.
	Delta kind.Delta[P]
	// Dropped are the fields that the spec declared before and leaves out now,
	// each with the value that stays in Have.
	Dropped []Change
	// Declared is what to remember for the next comparison: the prints of the
	// fields and entries that the spec declares, and of the entries and the open
	// switches that it declared and the cloud still holds.
	Declared []string
}

// Compare finds where have differs from want. declared is the Declared of the
// last comparison. It changes none of its inputs.
func (s Schema[P]) Compare(want, have P, declared []string) Result[P] {
	r := Result[P]{Declared: s.Declared(want)}
	c := comparison[P]{
		result: &r, declared: declared, want: root(&want), have: root(&have),
		set: root(&r.Delta.Set), remove: root(&r.Delta.Remove),
	}
	for i, top := range s.Fields {
		c.top = top.index
		for f := range leaves(s.Fields[i : i+1]) {
			switch {
			case !f.Class.Compared():
			case f.listed():
				c.compareEntries(f)
			default:
				c.compareLeaf(f)
			}
		}
	}
	r.Declared = sorted(r.Declared)
	return r
}

// comparison is one call of Compare.
type comparison[P any] struct {
	result   *Result[P]
	declared []string
	// want, have, set and remove are values of type P.
	want, have, set, remove reflect.Value
	// top is the index of the top-level field that is being compared.
	top []int
}

func (c *comparison[P]) compareLeaf(f Field) {
	want, have := f.in(c.want), f.in(c.have)
	switch {
	case !want.IsZero():
		if !f.same(want, have) {
			c.record(f.change(f.fullPath, have, want))
		}
	case f.print == "" || !slices.Contains(c.declared, f.print):
		// The field was never ours to manage.
	case !f.Opens:
		c.result.Dropped = append(c.result.Dropped, f.dropped(have))
	case isOn(have):
		c.switchOff(f, have)
	}
}

// switchOff closes access that the spec opened and no longer mentions. The print
// is kept, so that a write that fails is tried again.
func (c *comparison[P]) switchOff(f Field, have reflect.Value) {
	off := reflect.ValueOf(new(false))
	f.Outage = true
	c.record(f.change(f.fullPath, have, off))
	c.result.Declared = append(c.result.Declared, f.print)
	if f.Class == Mutable {
		WritableAt(c.set, f.index).Set(off)
	}
}

// record adds a change to the result. If it can be made, the top-level field
// that holds it goes into the delta whole, once.
func (c *comparison[P]) record(change Change) {
	c.result.Changes = append(c.result.Changes, change)
	if change.Field.Class == Mutable && ValueAt(c.set, c.top).IsZero() {
		WritableAt(c.set, c.top).Set(ValueAt(c.want, c.top))
	}
}

func isOn(v reflect.Value) bool { return orZero(v).Bool() }

// same compares two values of a leaf.
func (f Field) same(want, have reflect.Value) bool {
	if want.Kind() == reflect.Slice && f.Subset {
		held := f.items(have)
		return !slices.ContainsFunc(f.items(want), func(item string) bool { return !slices.Contains(held, item) })
	}
	return f.canonical(want) == f.canonical(have)
}

// canonical returns text that is equal for two values of a leaf that the cloud takes for the same.
func (f Field) canonical(v reflect.Value) string {
	if v.Kind() != reflect.Slice {
		return f.spelling(render(v))
	}
	items := f.items(v)
	if f.Set {
		items = sorted(items)
	}
	return "[" + strings.Join(items, ",") + "]"
}

func (f Field) items(list reflect.Value) []string {
	items := make([]string, list.Len())
	for i := range items {
		items[i] = f.canonicalItem(list.Index(i))
	}
	return items
}

func (f Field) canonicalItem(item reflect.Value) string {
	if f.entry == nil {
		return f.spelling(render(item))
	}
	var members []string
	for member := range leaves(f.entry) {
		if member.Class.Compared() {
			members = append(members, member.canonical(member.in(item)))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

func (f Field) change(path string, have, want reflect.Value) Change {
	if f.Secret {
		return Change{Field: f, Path: path, Have: kind.Redacted, Want: kind.Redacted}
	}
	return Change{Field: f, Path: path, Have: render(have), Want: render(want)}
}

func (f Field) dropped(have reflect.Value) Change {
	change := f.change(f.fullPath, have, reflect.Value{})
	change.Want = ""
	return change
}
