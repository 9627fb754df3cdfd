package embedded

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/state"
)

// Follow keeps a Watch plane's copy equal to the state until ctx ends, looking at it every
// so often. It takes no lock, so of several writes between two looks it sees only the last.
func (p *Plane) Follow(ctx context.Context, every time.Duration) error {
	place := p.options.State
	for seen := int64(-1); ; {
		// The revision comes first, so that a write in between is looked at again.
		revision, err := place.Revision(ctx)
		if err == nil && revision != seen {
			err = p.catchUp(ctx)
		}
		if err != nil {
			return err
		}
		seen = revision
		if err := pause(ctx, every); err != nil {
			return err
		}
	}
}

func (p *Plane) catchUp(ctx context.Context) error {
	place := p.options.State
	_, now, err := place.Load(ctx)
	if err != nil {
		return err
	}
	if err := now.CheckNotMoved(place); err != nil {
		return err
	}
	var writes []state.Write
	for _, o := range changesBetween(p.mirrored, now.Objects) {
		// A command stores the CRDs trimmed to its own needs.
		if !strings.HasPrefix(o.Key, crdPrefix) {
			// A value shares its memory with the whole journal, which the store's history must not keep alive.
			held, _ := p.store.Get(o.Key)
			writes = append(writes, state.Write{Key: o.Key, Value: bytes.Clone(o.Value), Expires: o.Expires, IfRevision: held.Revision})
		}
	}
	p.mirrored = now.Objects
	return p.store.WriteAll(writes)
}

// changesBetween returns the deletions, and then the writes in the order in which they were made.
func changesBetween(before, after map[string]state.Object) (changes []state.Object) {
	for key := range before {
		if _, stays := after[key]; !stays {
			changes = append(changes, state.Object{Key: key})
		}
	}
	for key, o := range after {
		if !bytes.Equal(o.Value, before[key].Value) {
			changes = append(changes, o)
		}
	}
	slices.SortFunc(changes, func(a, b state.Object) int {
		return cmp.Or(cmp.Compare(a.Revision, b.Revision), cmp.Compare(a.Key, b.Key))
	})
	return changes
}
