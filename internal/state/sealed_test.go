package state

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

func newKeys(t *testing.T) *seal.Keys {
	identity, err := age.GenerateX25519Identity()
	must(t, err)
	keys, err := seal.NewKeys(seal.Settings{Identities: identity.String()})
	must(t, err)
	return keys
}

func TestKeyEncryptsADirectoryAndCanBeChanged(t *testing.T) {
	d := used(t)
	want := load(t, d)
	d.Keys = newKeys(t)
	lock, err := d.TryLock(t.Context())
	must(t, err)
	must(t, lock.Release())
	old, fresh := d, newKeys(t)
	hidden := func(when string) {
		for _, o := range want.Objects {
			if bytes.Contains(read(t, d, journalFile), o.Value) {
				t.Errorf("%s, the journal shows %s", when, o.Key)
			}
		}
	}
	hidden("once it has been locked with a key")

	s, stop := openStore(t, d)
	done, err := s.Write(Write{Key: "later", Value: []byte("swordfish")})
	must(t, err)
	stop()
	want.apply(Object{Key: "later", Value: []byte("swordfish"), Revision: done.Revision})
	hidden("after a write")

	must(t, WithWriter(t.Context(), d, nil, func(w Writer, _ Info, _ Contents) error { return w.Rekey(t.Context(), fresh) }))
	d.Keys = fresh
	for _, shutOut := range []Directory{old, {Path: d.Path}} {
		if _, _, err := shutOut.Load(t.Context()); !errors.Is(err, seal.ErrWrongKey) {
			t.Errorf("got %v", err)
		}
	}
	if diff := cmp.Diff(load(t, d), want); diff != "" {
		t.Error(diff)
	}

	// Damage to one copy of the key loses nothing.
	journal := read(t, d, journalFile)
	journal[headerSize+recordHeaderSize+20] ^= 1
	must(t, os.WriteFile(d.path(journalFile), journal, 0o600))
	if _, got, err := d.Salvage(t.Context()); err != nil || !cmp.Equal(got.Objects, want.Objects) {
		t.Errorf("salvage gives %v, %v", got, err)
	}
}
