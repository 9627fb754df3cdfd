package schema

import (
	"reflect"
	"slices"
	"strings"
)

// entry is one member of a keyed or exact list, or of a map.
type entry struct {
	// key is as written; id is as the cloud tells keys apart.
	key, id string
	item    reflect.Value
	// value is the part of item that is compared and shown.
	value reflect.Value
}

func (f Field) entries(list reflect.Value) []entry {
	entries := make([]entry, 0, list.Len())
	for index, item := range list.Seq2() {
		e := entry{item: item, value: item}
		switch {
		case list.Kind() == reflect.Map:
			e.key = index.String()
		case item.Kind() == reflect.Struct:
			e.key, e.value = splitEntry(item)
		default:
			e.key = item.String()
		}
		e.id = f.spelling(e.key)
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.id, b.id) })
	return entries
}

// splitEntry returns a struct's key, and its one compared member or else all of it.
func splitEntry(item reflect.Value) (key string, value reflect.Value) {
	var compared []reflect.Value
	for sf, member := range item.Fields() {
		switch sf.Tag.Get("field") {
		case "key":
			key = orZero(member).String()
		case string(WriteOnly):
		default:
			compared = append(compared, member)
		}
	}
	if len(compared) == 1 {
		return key, orZero(compared[0])
	}
	return key, item
}

func (f Field) sameEntry(want, have entry) bool {
	switch {
	case f.Exact:
		return true
	case isRecord(want.value.Type()):
		return len(f.compareMembers("", want.value, have.value)) == 0
	default:
		return render(want.value) == render(have.value)
	}
}

func (r *Result[P]) compareEntries(f Field, want, have reflect.Value, declared []string) {
	existing := f.entries(have)
	held := make(map[string]entry, len(existing))
	for _, h := range existing {
		held[h.id] = h
	}
	wanted := map[string]bool{}
	for _, w := range f.entries(want) {
		h, exists := held[w.id]
		if !wanted[w.id] && (!exists || !f.sameEntry(w, h)) {
			r.note(f, &r.Delta.Set, w, h.value, w.value)
		}
		wanted[w.id] = true
	}
	for _, h := range existing {
		if wanted[h.id] {
			continue
		}
		mark := f.fingerprint(h)
		wasDeclared := slices.Contains(declared, mark)
		if wasDeclared {
			r.Declared = append(r.Declared, mark)
		}
		if wasDeclared || (f.Exact && !want.IsNil()) {
			r.note(f, &r.Delta.Remove, h, h.value, reflect.Value{})
		}
	}
}

// note records a changed entry, and adds it to one side of the delta.
func (r *Result[P]) note(f Field, side *P, e entry, have, want reflect.Value) {
	path := f.Path
	if f.Keyed {
		path += "[" + e.key + "]"
	}
	r.Changes = append(r.Changes, f.change(path, have, want))
	if f.Class != Mutable {
		return
	}
	list := f.in(reflect.ValueOf(side))
	if list.Kind() == reflect.Slice {
		list.Set(reflect.Append(list, e.item))
		return
	}
	if list.IsNil() {
		list.Set(reflect.MakeMap(list.Type()))
	}
	list.SetMapIndex(reflect.ValueOf(e.key), e.item)
}
