package schema

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
)

// ValueAt is FieldByIndex for reading: behind a nil pointer it finds the field's zero value.
func ValueAt(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		v = orZero(v).Field(i)
	}
	return v
}

// WritableAt is FieldByIndex for writing into a shallow copy. It replaces each
// struct behind a pointer on the way with a copy or a new one, so that the write
// does not reach the value that v was copied from.
func WritableAt(v reflect.Value, index []int) reflect.Value {
	for _, i := range index {
		if v.Kind() == reflect.Pointer {
			own := reflect.New(v.Type().Elem())
			own.Elem().Set(orZero(v))
			v.Set(own)
			v = own.Elem()
		}
		v = v.Field(i)
	}
	return v
}

// SetString sets a string, or a pointer to one.
func SetString(v reflect.Value, text string) {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	v.SetString(text)
}

// root returns the struct that p points to, as a value that can be set.
func root[P any](p *P) reflect.Value { return reflect.ValueOf(p).Elem() }

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func isCollection(t reflect.Type) bool { return t.Kind() == reflect.Slice || t.Kind() == reflect.Map }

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

// CopyFields sets the top-level fields of dst that paths name to those of src.
func (s Schema[P]) CopyFields(dst *P, src P, paths []string) {
	for _, f := range s.Fields {
		if slices.Contains(paths, f.Path) {
			WritableAt(root(dst), f.index).Set(ValueAt(root(&src), f.index))
		}
	}
}
