package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Change is one difference between the cloud and the spec.
type Change struct {
	// Field is the top-level field that holds the difference.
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
	// Delta holds the changes to mutable fields.
	Delta kind.Delta[P]
	// Dropped are the fields that the spec declared before and leaves out now,
	// each with the value that stays in Have.
	Dropped []Change
	// Declared is what to remember for the next comparison: the entries that the
	// spec declares, and those that it declared and the cloud still holds.
	Declared []string
}

// Compare finds where have differs from want. declared is the Declared of the
// last comparison. It changes none of its inputs.
func (s Schema[P]) Compare(want, have P, declared []string) Result[P] {
	r := Result[P]{Declared: s.Declared(want)}
	for _, f := range s.Fields {
		if !f.Class.Compared() {
			continue
		}
		w, h := f.in(reflect.ValueOf(&want)), f.in(reflect.ValueOf(&have))
		if f.listed() {
			r.compareEntries(f, w, h, declared)
			continue
		}
		changes := f.compare(f.Path, w, h)
		r.Changes = append(r.Changes, changes...)
		if len(changes) > 0 && f.Class == Mutable {
			f.in(reflect.ValueOf(&r.Delta.Set)).Set(w)
		}
	}
	r.Declared = sorted(r.Declared)
	return r
}

func (f Field) compare(path string, want, have reflect.Value) []Change {
	if want.IsZero() {
		return nil
	}
	if w := reflect.Indirect(want); isRecord(w.Type()) {
		return f.compareMembers(path, w, orZero(have))
	}
	if f.same(want, have) {
		return nil
	}
	return []Change{f.change(path, have, want)}
}

func (f Field) compareMembers(path string, want, have reflect.Value) []Change {
	var changes []Change
	for sf, member := range want.Fields() {
		if Class(sf.Tag.Get("field")) != WriteOnly {
			changes = append(changes, f.compare(path+"."+JSONName(sf), member, have.FieldByIndex(sf.Index))...)
		}
	}
	return changes
}

func (f Field) same(want, have reflect.Value) bool {
	if want.Kind() != reflect.Slice {
		return f.spelling(render(want)) == f.spelling(render(have))
	}
	w, h := f.items(want), f.items(have)
	switch {
	case f.Subset:
		return !slices.ContainsFunc(w, func(item string) bool { return !slices.Contains(h, item) })
	case f.Set:
		return slices.Equal(sorted(w), sorted(h))
	default:
		return slices.Equal(w, h)
	}
}

func (f Field) items(list reflect.Value) []string {
	items := make([]string, list.Len())
	for i := range items {
		items[i] = f.spelling(render(list.Index(i)))
	}
	return items
}

func (f Field) change(path string, have, want reflect.Value) Change {
	if f.Secret {
		return Change{Field: f, Path: path, Have: kind.Redacted, Want: kind.Redacted}
	}
	return Change{Field: f, Path: path, Have: render(have), Want: render(want)}
}

// isRecord tells a struct with members from one that is a single value, like a time.
func isRecord(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && !t.Implements(reflect.TypeFor[json.Marshaler]())
}

func orZero(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Pointer && v.IsNil() {
		return reflect.Zero(v.Type().Elem())
	}
	return reflect.Indirect(v)
}

func render(v reflect.Value) string {
	if !v.IsValid() {
		return ""
	}
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	// Parameter types came from JSON, so they encode.
	_ = enc.Encode(v.Interface())
	if text := strings.TrimSuffix(b.String(), "\n"); text != "null" {
		return text
	}
	return ""
}
