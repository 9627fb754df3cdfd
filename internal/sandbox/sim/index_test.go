package sim

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

func TestAnIndexFindsWhatAScanWould(t *testing.T) {
	type row struct{ Keys []string }
	for _, awkward := range []bool{false, true} {
		w, err := New(Options{Awkward: awkward})
		if err != nil {
			t.Fatal(err)
		}
		table := NewTable[row](w, "rows").Lagging()
		index := table.Index(func(r *row) []string { return r.Keys })
		dice := rand.New(rand.NewPCG(1, 2))
		pick := func(n int) string { return strconv.Itoa(dice.IntN(n)) }
		for step := range 500 {
			scope, id := pick(2), pick(8)
			w.access = byWrite
			switch held := table.Get(scope, id); {
			case step == 250:
				table.reset()
			case held == nil:
				table.Put(scope, id, &row{[]string{pick(4), pick(4)}})
			case dice.IntN(3) == 0:
				table.Delete(scope, id)
			default:
				held.Keys[0] = pick(4)
				table.Put(scope, id, held)
			}
			if step%10 == 0 {
				w.Advance(w.Lag())
			}
			for _, w.access = range []access{byRead, byWrite} {
				key := pick(4)
				want := slices.DeleteFunc(slices.Clone(table.IDs(scope)), func(id string) bool { return !slices.Contains(table.Get(scope, id).Keys, key) })
				if step > 20 && !slices.Equal(index.IDs(scope, key), want) {
					t.Fatalf("step %d, awkward %t: key %s has %v, want %v", step, awkward, key, index.IDs(scope, key), want)
				}
			}
		}
	}
}
