package publish

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Kept is the record of a password or key, as it was read. It outlives its object.
type Kept struct {
	credential.Record

	// Shared says that its home is an outside store, which other states read too.
	Shared bool
	// Misplaced says that a Save is due even with no change: a copy is away from
	// home, or the record awaits deletion.
	Misplaced bool

	source source
	name   string
	home   copyAt
	strays []copyAt
	// ofPasswords says that the record is that of a resource's passwords, whose name a later resource may bear.
	ofPasswords bool
	now         time.Time
}

// A copyAt is what one place holds under a record's name.
type copyAt struct {
	place
	slot   slot
	record credential.Record
}

// Load reads a record from its home, with whatever other places hold of it. A
// name is a legal Secret name. mark is the mark of the resource whose passwords
// the record holds, and nil for any other record.
func (p *Publisher) Load(ctx context.Context, mg common.Managed, owner kind.Owner, name string, mark *kind.Mark, now time.Time) (*Kept, error) {
	s, err := p.source(mg, owner)
	if err != nil {
		return nil, err
	}
	home, others, shared, err := p.places(ctx, s)
	if err != nil {
		return nil, err
	}
	k := &Kept{Shared: shared, source: s, name: name, ofPasswords: mark != nil, now: now}
	if k.home, err = home.readRecord(ctx, name, mark); err != nil {
		return nil, err
	}
	e, _ := k.home.slot.entry()
	k.Record, k.Misplaced = k.home.record, e.scheduled && isRecord(e)
	for _, other := range others {
		stray, err := other.readRecord(ctx, name, mark)
		if err != nil && !Unusable(err) {
			return nil, err
		}
		if !stray.record.Empty() && !stray.is(k.home) {
			k.Record, k.Misplaced, k.strays = k.Merge(stray.record), true, append(k.strays, stray)
		}
	}
	return k, nil
}

// is reports whether two configs may have led to one place.
func (c copyAt) is(other copyAt) bool {
	if c.record.Place == "" && other.record.Place == "" {
		return maps.Equal(c.record.Encode(), other.record.Encode())
	}
	return c.record.Place == other.record.Place
}

func isRecord(e entry) bool { return e.labels[common.LabelKept] != "" }

func (with place) read(ctx context.Context, name string) (c copyAt, err error) {
	c.place = with
	err = with(ctx, name, func(at slot) error {
		c.slot = at
		if e, ok := at.entry(); ok && isRecord(e) {
			c.record = credential.Decode(e.details)
			return e.withheld
		}
		return nil
	})
	return c, err
}

// readRecord also finds the passwords that the mark names and that another run
// has overwritten, in a store with no conditional write.
func (with place) readRecord(ctx context.Context, name string, mark *kind.Mark) (copyAt, error) {
	c, err := with.read(ctx, name)
	if err != nil || mark == nil || c.slot == nil || c.slot.conditional() {
		return c, err
	}
	for _, id := range mark.PasswordIDs() {
		if p, has := c.record.Find(id); has && !p.Guessed {
			continue
		}
		spare, err := with.read(ctx, spareName(name, id))
		if err != nil {
			return c, err
		}
		c.record = c.record.Merge(spare.record)
	}
	return c, nil
}

// spareName is the name of one password's own entry. It is random, so no two runs write different values there.
func spareName(name, id string) string { return name + "." + credential.Suffix(id) }

func (c copyAt) write(ctx context.Context, name string, r credential.Record) error {
	if e, ok := c.slot.entry(); ok && !isRecord(e) {
		return kind.Blocked.Errorf("cannot keep the secret: %q exists and lacks the label %s, so it is left alone: delete it", name, common.LabelKept)
	}
	_, err := update(ctx, c.slot, entry{details: r.Encode(), labels: map[string]string{common.LabelKept: "true"}})
	return err
}

// NoteHome adds the way to a record in an outside store to the object's status, for the caller to
// store before a Save. The entry comes later, and an edit of the spec meanwhile must not lose the record.
func (k *Kept) NoteHome() {
	if k.Shared {
		k.source.noteEntry()
	}
}

// Save replaces the record, unless someone else has since it was read, and then
// clears its other places. A Kept serves for one Save or Erase.
func (k *Kept) Save(ctx context.Context, r credential.Record) error {
	if r.Place, r.ErasedAt = k.home.record.Place, (time.Time{}); r.Place == "" {
		r.Place = kind.RandomID()
	}
	if err := k.addSpares(ctx, r); err != nil {
		return err
	}
	if err := k.home.write(ctx, k.name, r); err != nil {
		return err
	}
	if err := k.home.dropSpares(ctx, k.name, r); err != nil || len(k.strays) == 0 {
		return err
	}
	written, err := k.home.read(ctx, k.name)
	if err != nil {
		return err
	}
	if !maps.Equal(written.record.Encode(), r.Encode()) {
		return kind.NotYet.Errorf("the record %s stays in its old place until the new one shows it", k.name)
	}
	return k.eraseStrays(ctx)
}

// addSpares gives each password an entry of its own, in a store with no conditional write.
func (k *Kept) addSpares(ctx context.Context, r credential.Record) error {
	if !k.ofPasswords || k.home.slot.conditional() {
		return nil
	}
	for _, p := range r.Passwords {
		if old, had := k.home.record.Find(p.ID); p.Guessed || (had && !old.Guessed) {
			continue
		}
		name := spareName(k.name, p.ID)
		spare, err := k.home.read(ctx, name)
		if err == nil {
			err = spare.write(ctx, name, credential.Record{Resource: r.Resource, Held: p.ID, Passwords: []credential.Password{p}})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dropSpares removes the entries of the passwords that next no longer holds.
func (c copyAt) dropSpares(ctx context.Context, name string, next credential.Record) error {
	for _, p := range c.record.Passwords {
		if _, stays := next.Find(p.ID); stays || p.Guessed || c.slot.conditional() {
			continue
		}
		if err := c.place(ctx, spareName(name, p.ID), func(at slot) error { return removeRecord(ctx, at) }); err != nil {
			return err
		}
	}
	return nil
}

func removeRecord(ctx context.Context, at slot) error {
	if e, ok := at.entry(); ok && isRecord(e) {
		return at.remove(ctx)
	}
	return nil
}

// Erase removes the record from every place, unless someone has written it since it was read.
func (k *Kept) Erase(ctx context.Context) error {
	if err := k.eraseStrays(ctx); err != nil {
		return err
	}
	return k.erase(ctx, k.home)
}

func (k *Kept) eraseStrays(ctx context.Context) error {
	for _, stray := range k.strays {
		if err := k.erase(ctx, stray); err != nil {
			return fmt.Errorf("clear the old place of the record: %w", err)
		}
	}
	return nil
}

// erase first writes over a record of passwords where the store's delete takes no condition.
func (k *Kept) erase(ctx context.Context, c copyAt) error {
	if err := c.dropSpares(ctx, k.name, credential.Record{}); err != nil {
		return err
	}
	if e, ok := c.slot.entry(); ok && isRecord(e) && (k.ofPasswords || len(c.record.Passwords) > 0) && !c.slot.removesConditionally() {
		if err := c.write(ctx, k.name, credential.Record{Life: credential.Gone, Place: c.record.Place, ErasedAt: k.now}); err != nil {
			return err
		}
	}
	return removeRecord(ctx, c.slot)
}

// JoinRecords returns the data of a record's Secret, with any password that only another copy holds.
func JoinRecords(have, other map[string][]byte) map[string][]byte {
	r := credential.Decode(detailsOf(have))
	joined := r.Merge(credential.Decode(detailsOf(other))).Encode()
	if maps.Equal(joined, r.Encode()) {
		return have
	}
	return reveal[[]byte](joined)
}
