package sim

import "slices"

// Index finds a table's rows by what they hold, so that a look-up need not read them all.
type Index[T any] struct {
	table  *Table[T]
	keysOf func(*T) []string
	// ids is nil until the first look-up. Its lists are sorted, and are replaced, never changed.
	ids map[scoped][]string
	// keys remembers where each row is filed, because services change rows in place.
	keys map[scoped][]string
}

type scoped struct{ scope, name string }

// Index declares an index. keysOf may depend on nothing but the row.
func (t *Table[T]) Index(keysOf func(*T) []string) *Index[T] {
	ix := &Index[T]{table: t, keysOf: keysOf}
	t.indexes = append(t.indexes, ix)
	return ix
}

// IDs returns, in order, the ids of a scope's rows that have a key. The caller must not change the slice.
func (ix *Index[T]) IDs(scope, key string) []string {
	t := ix.table
	if t.lags() {
		return slices.DeleteFunc(t.IDs(scope), func(id string) bool { return !slices.Contains(ix.keysOf(t.Get(scope, id)), key) })
	}
	if ix.ids == nil {
		ix.build()
	}
	return ix.ids[scoped{scope, key}]
}

// Rows returns the rows that IDs names.
func (ix *Index[T]) Rows(scope, key string) []*T { return ix.table.rows(scope, ix.IDs(scope, key)) }

func (ix *Index[T]) build() {
	ix.ids, ix.keys = map[scoped][]string{}, map[scoped][]string{}
	for scope, rows := range ix.table.scopes {
		for _, id := range ix.table.IDs(scope) {
			keys := ix.distinctKeys(rows[id])
			ix.keys[scoped{scope, id}] = keys
			for _, key := range keys {
				ix.ids[scoped{scope, key}] = append(ix.ids[scoped{scope, key}], id)
			}
		}
	}
}

func (ix *Index[T]) distinctKeys(row *T) []string {
	if row == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(ix.keysOf(row))))
}

// file follows a write. row is nil for a deletion.
func (ix *Index[T]) file(scope, id string, row *T) {
	if ix.ids == nil {
		return
	}
	before, now := ix.keys[scoped{scope, id}], ix.distinctKeys(row)
	for _, key := range slices.Concat(before, now) {
		ids := ix.ids[scoped{scope, key}]
		switch at, filed := slices.BinarySearch(ids, id); {
		case !filed:
			setList(ix.ids, scoped{scope, key}, slices.Concat(ids[:at], []string{id}, ids[at:]))
		case !slices.Contains(now, key):
			setList(ix.ids, scoped{scope, key}, slices.Concat(ids[:at], ids[at+1:]))
		}
	}
	setList(ix.keys, scoped{scope, id}, now)
}

func setList(lists map[scoped][]string, at scoped, list []string) {
	if lists[at] = list; len(list) == 0 {
		delete(lists, at)
	}
}
