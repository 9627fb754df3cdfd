package schema

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"testing"
)

func maybe[T any](r *rand.Rand, values ...T) *T {
	if n := r.IntN(len(values) + 1); n < len(values) {
		return &values[n]
	}
	return nil
}

func some[T any](r *rand.Rand, values ...T) []T {
	if r.IntN(4) == 0 {
		return nil
	}
	r.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values[:r.IntN(len(values)+1)]
}

// randomSpec sets only mutable fields.
func randomSpec(r *rand.Rand) deep {
	name := []string{"a", "b"}[r.IntN(2)]
	return deep{
		Public: maybe(r, true, false),
		Rules:  some(r, rule{Protocol: "tcp", To: 1, Note: maybe(r, "x", "y")}, rule{Protocol: "tcp", To: 2}, rule{Protocol: "udp", To: 1}),
		Settings: maybe(r, settings{Size: maybe[int32](r, 1, 2)}, settings{
			Tier: maybe(r, "small", "big"), Flags: some(r, flag{Name: "a"}, flag{Name: "b"}),
			Access: maybe(r, access{Public: maybe(r, true, false), Networks: some(r, network{"1", name}, network{"2", name}), Peers: some[int32](r, 1, 2, 3)}),
		}),
	}
}

func overwrite[T any](held **T, given *T) {
	if given != nil {
		*held = given
	}
}

func merged[T any](held, set, remove []T, same func(a, b T) bool) []T {
	return append(slices.DeleteFunc(held, func(h T) bool {
		return slices.ContainsFunc(slices.Concat(set, remove), func(other T) bool { return same(h, other) })
	}), set...)
}

func valueOf[T any](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// write does to cloud what a kind does with a delta.
func write(cloud *deep, set, remove deep) {
	overwrite(&cloud.Public, set.Public)
	cloud.Rules = merged(cloud.Rules, set.Rules, remove.Rules, func(a, b rule) bool { return a.Protocol == b.Protocol && a.To == b.To })
	given := valueOf(set.Settings)
	overwrite(&cloud.Settings.Size, given.Size)
	overwrite(&cloud.Settings.Tier, given.Tier)
	if given.Flags != nil {
		cloud.Settings.Flags = given.Flags
	}
	held, added, removed := cloud.Settings.Access, valueOf(given.Access), valueOf(valueOf(remove.Settings).Access)
	overwrite(&held.Public, added.Public)
	held.Networks = merged(held.Networks, added.Networks, removed.Networks, func(a, b network) bool { return a.CIDR == b.CIDR })
	held.Peers = merged(held.Peers, added.Peers, removed.Peers, func(a, b int32) bool { return a == b })
}

func encoded(t *testing.T, values ...any) string {
	t.Helper()
	text, err := json.Marshal(values)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRandomEditsConvergeInOneWrite(t *testing.T) {
	schema, theirs := For[deep](), network{"theirs", "kept"}
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 1))
		cloud := withAccess(access{Networks: []network{theirs}})
		var declared []string
		for edit := range 8 {
			want := randomSpec(r)
			inputs := encoded(t, want, cloud, declared)
			first := schema.Compare(want, cloud, declared)
			if encoded(t, want, cloud, declared) != inputs {
				t.Fatalf("seed %d, edit %d: Compare changed its inputs %s", seed, edit, inputs)
			}
			for _, p := range declared {
				reported := slices.ContainsFunc(first.Dropped, func(c Change) bool { return fieldPrint(c.Path) == p })
				isSwitch := p == fieldPrint("public") || p == fieldPrint("settings.access.public")
				if IsFieldPrint(p) && !isSwitch && reported == slices.Contains(first.Declared, p) {
					t.Fatalf("seed %d, edit %d: print %s must be either dropped or remembered, for %s", seed, edit, p, inputs)
				}
			}

			write(&cloud, first.Delta.Set, first.Delta.Remove)
			second := schema.Compare(want, cloud, first.Declared)
			if declared = second.Declared; second.Changes != nil || second.Dropped != nil || !slices.Equal(declared, schema.Declared(want)) {
				t.Fatalf("seed %d, edit %d: %s leaves the changes %v, the dropped %v and the prints %v", seed, edit, inputs, second.Changes, second.Dropped, declared)
			}
			held, given := cloud.Settings.Access, valueOf(valueOf(want.Settings).Access)
			if valueOf(cloud.Public) != valueOf(want.Public) || valueOf(held.Public) != valueOf(given.Public) {
				t.Fatalf("seed %d, edit %d: %s leaves a switch wrong: %s", seed, edit, inputs, encoded(t, cloud))
			}
			if !slices.Contains(held.Networks, theirs) || len(held.Networks) != len(given.Networks)+1 || len(cloud.Rules) != len(want.Rules) {
				t.Fatalf("seed %d, edit %d: %s leaves the wrong entries: %s", seed, edit, inputs, encoded(t, cloud))
			}
		}
	}
}
