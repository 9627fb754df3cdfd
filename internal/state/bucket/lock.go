package bucket

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/state"
	"github.com/trimtab-cloud/trimtab/internal/state/blob"
)

const (
	// DefaultLease lets a waiter take over within a minute of a holder's death.
	DefaultLease = 45 * time.Second
	// waitPoll is how often a waiter looks at the lease.
	waitPoll = 500 * time.Millisecond
)

// lease says who may write. It has no time of expiry, because no two machines' clocks agree.
type lease struct {
	Run     string    `json:"run"`
	Author  string    `json:"author"`
	Command string    `json:"command"`
	Since   time.Time `json:"since"`
	// Length is how long the head must stay unchanged before another may take the lease.
	Length time.Duration `json:"nanoseconds"`
}

// waiter times how long a head has been the same, on this process's monotonic clock.
type waiter struct {
	tag   blob.Tag
	since time.Time
	// refusal is the last answer of TryLock, if that was no lock.
	refusal error
}

// heldBy is the state.ErrLocked of a lease.
type heldBy lease

func (h heldBy) Error() string {
	return fmt.Sprintf("%s, who has been running `trimtab %s` since %s", h.Author, h.Command, h.Since.Local().Format(time.DateTime+" MST"))
}
func (heldBy) Is(target error) bool { return target == state.ErrLocked }

// errOvertaken ends a hopeful command, which is then run again.
var errOvertaken = errors.New("another command has changed the state since it was read")

// lock is a state.Lock. While writer is nil it is only a hope: nobody else had the lease when head was read.
type lock struct {
	b    *Bucket
	head head
	// records are those of head, once read.
	records records
	writer  *writer
}

// TryLock implements state.Place.
func (b *Bucket) TryLock(ctx context.Context) (state.Lock, error) {
	w := &b.waiting
	if w.refusal != nil {
		if err := pause(ctx, waitPoll); err != nil {
			return nil, err
		}
	}
	h, err := b.readHead(ctx)
	if errors.Is(err, state.ErrNoState) {
		h.Installation, h.Revision = cmp.Or(b.Installation, state.NewInstallation()), state.NewContents().Revision
	} else if err != nil {
		return nil, err
	}
	if h.Lease != nil {
		if b.Hopeful = false; w.tag != h.tag {
			w.tag, w.since = h.tag, time.Now()
		}
		if w.refusal = heldBy(*h.Lease); time.Since(w.since) < h.Lease.Length {
			return nil, w.refusal
		}
	}
	l := &lock{b: b, head: h}
	if !b.Hopeful {
		if err := l.acquire(ctx); errors.Is(err, errOvertaken) {
			w.refusal = cmp.Or(w.refusal, state.ErrLocked)
			return nil, w.refusal
		} else if err != nil {
			return nil, err
		}
	}
	b.lock, w.refusal = l, nil
	return l, nil
}

// acquire takes the lease, unless the head has changed since it was read.
func (l *lock) acquire(ctx context.Context) (err error) {
	b, h := l.b, l.head
	if h.tag == "" {
		if h.key, err = b.Keys.NewKey(ctx, nil); err != nil {
			return fmt.Errorf("make a state in %s: %w", b, err)
		}
		if err := b.checkConditions(ctx); err != nil {
			return err
		}
		if b.Making != nil {
			b.Making()
		}
	}
	h.Lease = &lease{Run: strings.ToLower(rand.Text()), Author: b.Author, Command: b.Command, Since: time.Now().UTC(), Length: b.Lease}
	sent := time.Now()
	if h.tag, err = b.swap(ctx, h); errors.Is(err, blob.ErrConflict) {
		return errOvertaken
	} else if err != nil {
		return err
	}
	l.writer = startWriter(ctx, b, h, sent)
	return nil
}

func (l *lock) Load(ctx context.Context) (_ state.Info, _ state.Contents, err error) {
	if l.records == nil {
		l.records, err = l.b.readRecords(ctx, l.head, false)
	}
	return l.head.info(), l.records.contents(l.head.Revision), err
}

func (l *lock) Open(ctx context.Context) (state.Writer, state.Info, state.Contents, error) {
	info, contents, err := l.Load(ctx)
	if err == nil && l.writer == nil {
		err = l.acquire(ctx)
	}
	if err != nil {
		return nil, info, contents, err
	}
	l.writer.open(l.records)
	return l.writer, info, contents, nil
}

func (l *lock) Release() error {
	if l.writer == nil {
		return nil
	}
	return l.writer.Close()
}

// Overtaken reports whether a hopeful command has worked from a state that another command has changed
// since. It has then written nothing anywhere, and its next TryLock takes the lease at once.
func (b *Bucket) Overtaken(ctx context.Context) bool {
	if b.lock == nil || b.lock.writer != nil {
		return false
	}
	_, tag, err := b.get(ctx, headFile)
	overtaken := err == nil && tag != b.lock.head.tag
	b.Hopeful = b.Hopeful && !overtaken
	return overtaken
}

// Confirm returns nil once all that was appended is in the bucket, and the lease is known to be ours
// for a while yet. It comes before each write to a cloud or a secret store.
func (b *Bucket) Confirm(ctx context.Context) error {
	if b.lock == nil || b.lock.writer == nil {
		return fmt.Errorf("this command does not hold the lease of %s", b)
	}
	return b.lock.writer.confirm(ctx)
}

// Err says why the state can no longer be written, if it cannot.
func (b *Bucket) Err() error {
	if b.lock == nil || b.lock.writer == nil {
		return nil
	}
	return b.lock.writer.failure()
}
