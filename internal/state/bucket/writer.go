package bucket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

const (
	// A holder renews its lease after a third of it, and acts on it for half. The rest is for calls in flight.
	renewAfter, trustFor = 3, 2
	// lastWriteGrace is what a write gets once the command has been told to stop.
	lastWriteGrace = 10 * time.Second
	// secrets are written without delay: an issued key exists nowhere else.
	secrets = "/registry/secrets/"
)

// ErrLeaseLost means that another command has taken over the state.
var ErrLeaseLost = errors.New("has lost its lease")

// writer holds the lease, and is the state.Writer. It keeps appended changes until something is about
// to depend on them, so that many share one request. Whatever a crash loses, nothing has acted on.
type writer struct {
	b *Bucket
	// command ends when the command is told to stop. ctx outlives it, so that its work is still saved.
	command, ctx context.Context

	// turn is held while the bucket is being written, and guards files.
	turn  sync.Mutex
	files files

	mu      sync.Mutex
	pending []state.Object
	// appended and stored count records.
	appended, stored int
	// renewed is when the last write that succeeded was first sent.
	renewed time.Time
	err     error
	// progress is closed, and replaced, when any of these has changed for the better or for good.
	progress chan struct{}

	wake, stop, stopped chan struct{}
	closing             sync.Once
}

func startWriter(ctx context.Context, b *Bucket, h head, sent time.Time) *writer {
	w := &writer{
		b: b, command: ctx, ctx: context.WithoutCancel(ctx), renewed: sent,
		progress: make(chan struct{}), wake: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{}),
	}
	w.files = files{b: b, run: *h.Lease, stored: h, next: h, written: time.Now(), renewed: w.noteRenewal}
	go w.keep()
	return w
}

// open gives the writer the records that new parts are made from.
func (w *writer) open(all records) {
	w.turn.Lock()
	defer w.turn.Unlock()
	w.files.all = all
}

// keep writes when it is woken, and often enough to keep the lease.
func (w *writer) keep() {
	defer close(w.stopped)
	for {
		select {
		case <-w.stop:
			return
		case <-w.wake:
		case <-time.After(w.b.Lease/renewAfter - w.leaseAge()):
		}
		if w.save(false, nil) != nil {
			return
		}
	}
}

// leaseAge goes by the wall clock too, because the monotonic one stands still while a laptop sleeps.
func (w *writer) leaseAge() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return max(time.Since(w.renewed), time.Since(w.renewed.Round(0)))
}

func (w *writer) noteRenewal(sent time.Time) { w.note(func() { w.renewed = sent }) }

func (w *writer) note(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	close(w.progress)
	w.progress = make(chan struct{})
}

func (w *writer) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

func (w *writer) rouse() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// save writes what is pending, after edit if there is one. The first failure is final.
func (w *writer) save(closing bool, edit func(context.Context, *files) error) error {
	w.turn.Lock()
	defer w.turn.Unlock()
	if w.b.throttled.Load() {
		time.Sleep(time.Until(w.files.written.Add(time.Second))) // More changes share the write meanwhile.
	}
	w.mu.Lock()
	batch, upTo, err := w.pending, w.appended, w.err
	w.pending = nil
	select {
	case <-w.wake: // This write serves whoever has asked for one.
	default:
	}
	w.mu.Unlock()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(w.ctx)
	defer cancel()
	defer context.AfterFunc(w.command, func() { time.AfterFunc(lastWriteGrace, cancel) })()
	if w.files.add(batch); edit != nil {
		err = edit(ctx, &w.files)
	}
	if err == nil {
		err = w.files.write(ctx, closing)
	}
	if errors.Is(err, context.Canceled) {
		err = fmt.Errorf("the command was stopped, and %s did not take its last write in time", w.b)
	}
	if err == nil {
		w.note(func() { w.stored = upTo })
		return nil
	}
	err = fmt.Errorf("%w: nothing is lost, so run the command again", err)
	if w.note(func() { w.err = err }); w.b.Failed != nil {
		w.b.Failed()
	}
	return err
}

func (w *writer) Append(changes []state.Object) error {
	w.mu.Lock()
	w.pending, w.appended = append(w.pending, changes...), w.appended+len(changes)
	w.mu.Unlock()
	if w.b.Serving {
		return w.confirm(w.ctx)
	}
	if slices.ContainsFunc(changes, func(o state.Object) bool { return strings.HasPrefix(o.Key, secrets) }) {
		w.rouse()
	}
	return w.failure()
}

func (w *writer) confirm(ctx context.Context) error {
	w.mu.Lock()
	target := w.appended
	w.mu.Unlock()
	for asked := false; ; asked = true {
		w.mu.Lock()
		stored, progress, err := w.stored >= target, w.progress, w.err
		w.mu.Unlock()
		if err != nil || (stored && w.leaseAge() < w.b.Lease/trustFor) {
			return err
		}
		if stored || !asked {
			w.rouse()
		}
		select {
		case <-progress:
		case <-w.stop:
			return cmp.Or(w.failure(), fmt.Errorf("%s has been closed", w.b))
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w", w.b, ctx.Err())
		}
	}
}

// Rename takes effect with the next write, which comes before any resource is marked.
func (w *writer) Rename(installation string) error {
	w.turn.Lock()
	defer w.turn.Unlock()
	w.files.next.Installation = installation
	return nil
}

func (w *writer) Replace(_ context.Context, c state.Contents) error {
	return w.save(false, func(ctx context.Context, f *files) error { return f.replace(ctx, c) })
}

func (w *writer) Rekey(ctx context.Context, keys *seal.Keys) error {
	if keys == nil {
		return errors.New("a state in a bucket is always encrypted")
	}
	w.turn.Lock()
	earlier := w.files.next.key
	w.turn.Unlock()
	key, err := keys.NewKey(ctx, earlier)
	if err != nil {
		return err
	}
	return w.save(false, func(_ context.Context, f *files) error {
		f.next.key, f.changed = key, true
		return nil
	})
}

// Close also gives up the lease, in the same write.
func (w *writer) Close() (err error) {
	w.closing.Do(func() {
		close(w.stop)
		<-w.stopped
		err = w.save(true, nil)
	})
	return err
}
