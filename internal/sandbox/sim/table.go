package sim

import (
	"encoding/json"
	"maps"
	"slices"
)

// Table holds rows of one type by scope (an account, an account's region, a
// project) and id. Use it only inside World.Do or Exchange.Run. Rows are stored
// as JSON, so export their fields, and Put a row again after changing it.
type Table[T any] struct {
	world  *World
	name   string
	scopes map[string]map[string]*T
	sorted map[string][]string
	// histories is nil unless reads lag.
	histories map[rowKey]*history
	indexes   []*Index[T]
}

type rowKey struct{ Table, Scope, ID string }

// table is what the journal needs of a Table.
type table interface {
	load(r record) error
	dump(k rowKey) (record, error)
	keys() []rowKey
	reset()
}

// NewTable declares a table. Its name must be unique in the world.
func NewTable[T any](w *World, name string) *Table[T] {
	t := &Table[T]{world: w, name: name}
	t.reset()
	w.tables[name] = t
	return t
}

// Get returns a row, or nil.
func (t *Table[T]) Get(scope, id string) *T {
	if row, is := t.stale(scope, id); is {
		return row
	}
	return t.scopes[scope][id]
}

// Put stores a new or changed row.
func (t *Table[T]) Put(scope, id string, row *T) {
	if _, is := t.stale(scope, id); is {
		return // A read has applied what was due to an old version.
	}
	t.set(scope, id, row)
	t.world.dirty[rowKey{t.name, scope, id}] = struct{}{}
}

// Delete removes a row, if it is there.
func (t *Table[T]) Delete(scope, id string) { t.Put(scope, id, nil) }

// IDs returns a scope's ids in order. The caller must not change the slice.
func (t *Table[T]) IDs(scope string) []string {
	ids, ok := t.sorted[scope]
	if !ok {
		ids = slices.Sorted(maps.Keys(t.scopes[scope]))
		t.sorted[scope] = ids
	}
	return t.staleIDs(scope, ids)
}

// All returns a scope's rows in the order of their ids.
func (t *Table[T]) All(scope string) []*T { return t.rows(scope, t.IDs(scope)) }

func (t *Table[T]) rows(scope string, ids []string) []*T {
	rows := make([]*T, len(ids))
	for i, id := range ids {
		rows[i] = t.Get(scope, id)
	}
	return rows
}

// Scopes returns, in order, the scopes that hold rows.
func (t *Table[T]) Scopes() []string { return slices.Sorted(maps.Keys(t.scopes)) }

func (t *Table[T]) set(scope, id string, row *T) {
	t.remember(scope, id, row)
	for _, ix := range t.indexes {
		ix.file(scope, id, row)
	}
	rows := t.scopes[scope]
	if (rows[id] == nil) != (row == nil) {
		delete(t.sorted, scope)
	}
	switch {
	case row == nil:
		delete(rows, id)
		if len(rows) == 0 {
			delete(t.scopes, scope)
		}
	case rows == nil:
		t.scopes[scope] = map[string]*T{id: row}
	default:
		rows[id] = row
	}
}

func (t *Table[T]) load(r record) error {
	var row *T
	if err := json.Unmarshal(r.Row, &row); err != nil {
		return err
	}
	t.set(r.Scope, r.ID, row)
	return nil
}

func (t *Table[T]) dump(k rowKey) (record, error) {
	row, err := json.Marshal(t.Get(k.Scope, k.ID))
	return record{k, row}, err
}

func (t *Table[T]) keys() []rowKey {
	var keys []rowKey
	for scope, rows := range t.scopes {
		for id := range rows {
			keys = append(keys, rowKey{t.name, scope, id})
		}
	}
	return keys
}

func (t *Table[T]) reset() {
	clear(t.histories)
	for _, ix := range t.indexes {
		ix.ids, ix.keys = nil, nil
	}
	t.scopes, t.sorted = map[string]map[string]*T{}, map[string][]string{}
}
