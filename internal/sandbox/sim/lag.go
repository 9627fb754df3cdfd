package sim

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

const (
	// maxLag keeps a long transition from making reads staler than any client allows for.
	maxLag = 10 * time.Second
	// spreadTransitions is how many transitions a change in IAM takes to spread, in the awkward mode.
	spreadTransitions = 5
)

// access is what the tables are being used for.
type access int

const (
	// byControl sees the tables as they are, and its changes show at once.
	byControl access = iota
	byRead
	byWrite
)

// Lag is how long reads answer from before a write. It is zero outside the awkward mode.
func (w *World) Lag() time.Duration {
	if !w.awkward {
		return 0
	}
	return min(time.Duration(w.transition.Load()), maxLag)
}

// run carries out a request, inside Do.
func (w *World) run(x Exchange, req *Request) Response {
	if w.access = byRead; x.Call.Write {
		w.access = byWrite
	}
	defer func() { w.access = byControl }()
	return x.Run(req)
}

// Lagging makes the calls that only read see this table's rows late, in the
// awkward mode. Only the process that served a write lags behind it.
func (t *Table[T]) Lagging() *Table[T] {
	if t.world.awkward {
		t.histories = map[rowKey]*history{}
	}
	return t
}

// history holds a row as JSON, because services change rows in place.
type history struct {
	latest []byte
	// earlier are the versions that reads have yet to leave behind, oldest first.
	earlier []pastRow
}

type pastRow struct {
	row   []byte
	until time.Time
}

// stale returns the version of a row that the present call sees, if that is not the latest.
func (t *Table[T]) stale(scope, id string) (row *T, is bool) {
	h := t.histories[rowKey{t.name, scope, id}]
	if h == nil || t.world.access != byRead {
		return nil, false
	}
	if h.earlier = slices.DeleteFunc(h.earlier, func(p pastRow) bool { return t.world.Reached(p.until) }); len(h.earlier) == 0 {
		return nil, false
	}
	_ = json.Unmarshal(h.earlier[0].row, &row) // A row that was yet to be made has no JSON.
	return row, true
}

func (t *Table[T]) remember(scope, id string, row *T) {
	if t.histories == nil {
		return
	}
	key := rowKey{t.name, scope, id}
	h := t.histories[key]
	if h == nil {
		h = &history{}
		t.histories[key] = h
	}
	if t.world.access == byWrite {
		h.earlier = append(h.earlier, pastRow{h.latest, t.world.Now().Add(t.world.Lag())})
	} else {
		h.earlier = nil
	}
	h.latest, _ = json.Marshal(row) // Rows are stored as JSON anyway.
}

// lags reports whether the present call may see earlier rows.
func (t *Table[T]) lags() bool { return t.histories != nil && t.world.access == byRead }

// staleIDs corrects a scope's ids to those that the present call sees.
func (t *Table[T]) staleIDs(scope string, ids []string) []string {
	if !t.lags() {
		return ids
	}
	seen := map[string]bool{}
	for key := range t.histories {
		if key.Scope == scope && t.Get(scope, key.ID) != nil {
			seen[key.ID] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}
