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
	// mapKey is valid only for an entry of a map.
	mapKey reflect.Value
	item   reflect.Value
}

// entries returns the entries of a keyed or exact list, sorted by id.
func (f Field) entries(list reflect.Value) []entry {
	entries := make([]entry, 0, list.Len())
	for index, item := range list.Seq2() {
		e := entry{item: item}
		switch {
		case list.Kind() == reflect.Map:
			e.mapKey, e.key = index, keyText(index)
			e.id = f.spelling(e.key)
		case f.hasKeys():
			e.key, e.id = f.keyOf(item)
		case f.entry != nil:
			e.key, e.id = render(item), f.spelling(f.canonicalItem(item))
		default:
			e.key = keyText(item)
			e.id = f.spelling(e.key)
		}
		entries = append(entries, e)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return strings.Compare(a.id, b.id) })
	return entries
}

// keyOf joins an entry's key members: with slashes for people, and for the id
// with a byte that no key holds.
func (f Field) keyOf(item reflect.Value) (key, id string) {
	var written, spelt []string
	for _, member := range f.entry {
		if member.key {
			text := keyText(member.in(item))
			written, spelt = append(written, text), append(spelt, f.spelling(member.spelling(text)))
		}
	}
	// Unset members at either end show nothing, since a key may be one of two alternatives.
	key = strings.ReplaceAll(strings.Trim(strings.Join(written, "\x00"), "\x00"), "\x00", "/")
	return key, strings.Join(spelt, "\x00")
}

// keyText returns a string as it is, and any other value as JSON. A nil pointer is empty.
func keyText(v reflect.Value) string {
	if v = reflect.Indirect(v); v.Kind() == reflect.String {
		return v.String()
	}
	return render(v)
}

// namesEntries reports whether a list's entries are managed by a key. Otherwise
// an entry of an exact list is its own name.
func (f Field) namesEntries(list reflect.Value) bool {
	return f.Keyed || f.Exact && (f.hasKeys() || list.Kind() == reflect.Map)
}

// soleValue returns the member of an entry that is compared, if there is only one beside the key.
func (f Field) soleValue() (sole Field, found bool) {
	for _, member := range f.entry {
		if member.key || !member.Class.Compared() {
			continue
		}
		if found {
			return Field{}, false
		}
		sole, found = member, true
	}
	return sole, found
}

// shown returns the part of an entry that a Change shows: its sole value, or else all of it.
func (f Field) shown(e entry) reflect.Value {
	if sole, found := f.soleValue(); found {
		return orZero(sole.in(e.item))
	}
	return e.item
}

// differing returns the fields in which two entries of the same id differ.
func (f Field) differing(want, have entry) []Field {
	if f.entry == nil {
		if want.mapKey.IsValid() && render(want.item) != render(have.item) {
			return []Field{f}
		}
		return nil
	}
	// An entry that is a key and a value declares that value even when it is empty.
	if sole, found := f.soleValue(); found && sole.members == nil {
		if sole.same(f.shown(want), f.shown(have)) {
			return nil
		}
		return []Field{sole}
	}
	var members []Field
	for member := range leaves(f.entry) {
		w := member.in(want.item)
		if !member.key && member.Class.Compared() && !w.IsZero() && !member.same(w, member.in(have.item)) {
			members = append(members, member)
		}
	}
	return members
}

// changedIn returns the list's field as it applies to an entry that differs in
// members. The entry is written whole, so the strictest member decides.
func (f Field) changedIn(members []Field) Field {
	f.Class, f.Outage, f.Deferrable = Mutable, false, true
	for _, member := range members {
		if member.Class != Mutable {
			f.Class = member.Class
		}
		f.Outage, f.Deferrable = f.Outage || member.Outage, f.Deferrable && member.Deferrable
	}
	return f
}

func (c *comparison[P]) compareEntries(f Field) {
	want := f.in(c.want)
	existing := f.entries(f.in(c.have))
	held := make(map[string]entry, len(existing))
	for _, h := range existing {
		held[h.id] = h
	}
	wanted := map[string]bool{}
	for _, w := range f.entries(want) {
		if wanted[w.id] {
			continue
		}
		wanted[w.id] = true
		if h, exists := held[w.id]; !exists {
			c.setEntry(f, w, reflect.Value{})
		} else if members := f.differing(w, h); len(members) > 0 {
			c.setEntry(f.changedIn(members), w, f.shown(h))
		}
	}
	whollyDeclared := f.Exact && slices.Contains(c.declared, f.wholeListPrint())
	for _, h := range existing {
		if wanted[h.id] {
			continue
		}
		mark := f.entryPrint(h)
		if whollyDeclared {
			mark = f.wholeListPrint()
		}
		wasDeclared := slices.Contains(c.declared, mark)
		if wasDeclared {
			c.result.Declared = append(c.result.Declared, mark)
		}
		if wasDeclared || (f.Exact && !want.IsNil()) {
			c.removeEntry(f, h)
		}
	}
}

func (c *comparison[P]) setEntry(f Field, e entry, have reflect.Value) {
	c.recordEntry(f, e, have, f.shown(e))
	if f.Class == Mutable && !f.nested() {
		f.add(c.set, e)
	}
}

func (c *comparison[P]) removeEntry(f Field, e entry) {
	c.recordEntry(f, e, f.shown(e), reflect.Value{})
	if f.Class == Mutable {
		f.add(c.remove, e)
	}
}

// recordEntry adds an entry's change to the result. A top-level list goes into
// the delta entry by entry, but a nested one goes with its whole struct.
func (c *comparison[P]) recordEntry(f Field, e entry, have, want reflect.Value) {
	path := f.fullPath
	if f.namesEntries(f.in(c.want)) {
		path += "[" + e.key + "]"
	}
	if change := f.change(path, have, want); f.nested() {
		c.record(change)
	} else {
		c.result.Changes = append(c.result.Changes, change)
	}
}

func (f Field) nested() bool { return f.fullPath != f.Path }

// add puts an entry into this list on one side of a delta.
func (f Field) add(side reflect.Value, e entry) {
	list := WritableAt(side, f.index)
	if list.Kind() == reflect.Slice {
		list.Set(reflect.Append(list, e.item))
		return
	}
	if list.IsNil() {
		list.Set(reflect.MakeMap(list.Type()))
	}
	list.SetMapIndex(e.mapKey, e.item)
}
