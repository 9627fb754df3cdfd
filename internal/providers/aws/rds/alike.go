package rds

import (
	"reflect"
	"sync"
)

// copyAlike copies each field of the struct from to the field of to that has the same Go name.
// Unlike transfer it is cheap enough for every pass, and keeps text that is no UTF-8, as
// the wildcards of permissions are. The copy shares what both sides hold in the same type.
func copyAlike[To, From any](to *To, from *From) {
	copyValue(reflect.ValueOf(to).Elem(), reflect.ValueOf(from).Elem())
}

func copyValue(to, from reflect.Value) {
	switch {
	case to.Type() == from.Type():
		to.Set(from)
	case to.Kind() != from.Kind() || from.IsZero():
	case to.Kind() == reflect.Pointer:
		to.Set(reflect.New(to.Type().Elem()))
		copyValue(to.Elem(), from.Elem())
	case to.Kind() == reflect.Slice:
		to.Set(reflect.MakeSlice(to.Type(), from.Len(), from.Len()))
		for i := range from.Len() {
			copyValue(to.Index(i), from.Index(i))
		}
	case to.Kind() == reflect.Struct:
		for _, pair := range alikeFields(to.Type(), from.Type()) {
			copyValue(to.FieldByIndex(pair.to), from.FieldByIndex(pair.from))
		}
	}
}

type fieldPair struct{ to, from []int }

// fieldPairs caches alikeFields.
var fieldPairs sync.Map

func alikeFields(to, from reflect.Type) (pairs []fieldPair) {
	key := [2]reflect.Type{to, from}
	if cached, found := fieldPairs.Load(key); found {
		return cached.([]fieldPair)
	}
	for _, field := range reflect.VisibleFields(to) {
		if other, found := from.FieldByName(field.Name); found && !field.Anonymous {
			pairs = append(pairs, fieldPair{field.Index, other.Index})
		}
	}
	fieldPairs.Store(key, pairs)
	return pairs
}
