package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/blob"
)

// files turns one command's changes into parts, versions and heads. After an error it is not used again.
type files struct {
	b   *Bucket
	run lease
	// stored is the head in the bucket, and next the one to come.
	stored, next head
	// all is nil until the state is opened.
	all records
	// changed says that this command has changed the state, and so makes a version.
	changed bool
	// uploads counts this command's parts.
	uploads int
	// written is when the last write of the head was answered.
	written time.Time
	renewed func(sent time.Time)
}

func (f *files) add(changes []state.Object) {
	if len(changes) == 0 {
		return
	}
	f.all.add(changes)
	tail := records{}
	tail.add(f.next.tail)
	tail.add(changes)
	f.next.tail, f.next.Revision, f.changed = tail.after(0), changes[len(changes)-1].Revision, true
}

func (f *files) replace(ctx context.Context, c state.Contents) error {
	f.all, f.next.Revision, f.changed = maps.Clone(c.Objects), c.Revision, true
	return f.merge(ctx, 0)
}

// write stores the next head, after the files that it relies on.
func (f *files) write(ctx context.Context, closing bool) error {
	if keep, write := mergePoint(f.next.Parts, sizeOf(f.next.tail), closing); write && f.all != nil {
		if err := f.merge(ctx, keep); err != nil {
			return err
		}
	}
	if f.changed {
		if err := f.noteVersion(ctx, closing); err != nil {
			return err
		}
	}
	if closing {
		f.next.Lease = nil
	}
	err := f.swap(ctx, f.next)
	// If the answer to the last write was lost, the next command may have begun before the write was repeated.
	if closing && errors.Is(err, ErrLeaseLost) && (!f.changed || f.b.hasEnded(ctx, f.next.Version)) {
		return nil
	}
	return err
}

func (f *files) swap(ctx context.Context, h head) (err error) {
	sent := time.Now()
	h.tag = f.stored.tag
	if h.tag, err = f.b.swap(ctx, h); errors.Is(err, blob.ErrConflict) {
		return fmt.Errorf("this command %w on %s, and has stopped: another took over while it was suspended or cut off", ErrLeaseLost, f.b)
	} else if err != nil {
		return err
	}
	f.stored, f.written = h, time.Now()
	f.renewed(sent)
	return nil
}

// merge puts one new part in place of the tail, and of all parts but the first few.
func (f *files) merge(ctx context.Context, keep int) error {
	h := &f.next
	f.uploads++
	p, objects := part{Name: fmt.Sprintf("%s-%d", f.run.Run, f.uploads), After: h.TailAfter}, h.tail
	if keep == 0 {
		f.all = f.all.living()
		p.After, objects = 0, f.all.after(0)
	} else if keep < len(h.Parts) {
		p.After = h.Parts[keep].After
		objects = f.all.after(p.After)
	}
	p.Size = sizeOf(objects)
	h.Parts, h.tail, h.TailAfter = append(slices.Clone(h.Parts[:keep]), p), nil, h.Revision
	return f.upload(ctx, p.file(), func() []byte { return appendRecords(make([]byte, 0, p.Size), objects) })
}

// upload keeps the lease meanwhile, since a large part can take longer than that.
func (f *files) upload(ctx context.Context, name string, content func() []byte) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done, key := make(chan error, 1), f.next.key
	go func() {
		_, err := f.b.put(ctx, name, pack(key, name, content()), blob.Condition{})
		done <- err
	}()
	for {
		select {
		case err := <-done:
			return err
		case <-time.After(f.b.Lease / renewAfter):
			if err := f.swap(ctx, f.stored); err != nil {
				return err
			}
		}
	}
}

// noteVersion describes this command in the next head. The first time, it files the version before.
func (f *files) noteVersion(ctx context.Context, closing bool) error {
	v := &f.next.Version
	if v.Run != f.run.Run {
		before := f.stored
		before.Lease = nil
		// Whoever writes this file, however late, writes the same: the version ended when its lease did.
		if err := f.upload(ctx, versionFile(v.Number), before.body); err != nil {
			return err
		}
		*v = Version{Number: v.Number + 1, Run: f.run.Run, Author: f.run.Author, Command: f.run.Command, Began: f.run.Since, Outcome: Unfinished}
	}
	f.b.mu.Lock()
	defer f.b.mu.Unlock()
	v.Changes, v.MoreChanges = f.b.changes[:min(len(f.b.changes), maxChanges)], max(len(f.b.changes)-maxChanges, 0)
	if closing {
		v.Ended, v.Outcome = time.Now().UTC(), cmp.Or(f.b.outcome, Succeeded)
	}
	return nil
}
