// Package sim holds what the simulated services share: time, callers, storage,
// paging, the call log and injected faults.
package sim

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// DefaultTransition is how long a passing status, such as "creating", lasts.
const DefaultTransition = 300 * time.Millisecond

// Options configure a simulated cloud. The zero value is ready to use.
type Options struct {
	// Clock tells the time. The default is time.Now.
	Clock func() time.Time
	// Transition is how long a passing status lasts. Nil means
	// DefaultTransition, and zero gives an instant cloud.
	Transition *time.Duration
	// Propagation is how long a new IAM principal or key stays unusable, at the least.
	Propagation time.Duration
	// Awkward turns on the habits of the real services that a first try is better off without.
	Awkward bool
	// Dir keeps the state, and may be shared by several processes at once.
	// Empty keeps it in memory.
	Dir string
	// ReadOnly starts from what Dir holds, with no lock, and keeps all changes in memory.
	ReadOnly bool
}

// World is the state of one simulated cloud. Nothing in it runs in the
// background: services note when a change is due, and apply it when next asked.
type World struct {
	clock       func() time.Time
	skew        atomic.Int64
	transition  atomic.Int64
	propagation time.Duration
	awkward     bool

	mu      sync.Mutex
	tables  map[string]table
	dirty   map[rowKey]struct{}
	journal *journal
	access  access
	// unread is a read-only journal, until the first use loads it.
	unread      string
	credentials *Table[Credentials]

	guards    map[string]Guard
	enforcing atomic.Bool
	log       callLog
	faults    faultSet
}

// New makes a world. Its tables must all be declared before its first use.
func New(o Options) (*World, error) {
	w := &World{clock: o.Clock, propagation: o.Propagation, awkward: o.Awkward, tables: map[string]table{}, dirty: map[rowKey]struct{}{}}
	if w.clock == nil {
		w.clock = time.Now
	}
	w.SetTransition(DefaultTransition)
	if o.Transition != nil {
		w.SetTransition(*o.Transition)
	}
	w.guards = map[string]Guard{}
	w.credentials = NewTable[Credentials](w, "credentials")
	if o.Dir != "" && o.ReadOnly {
		w.unread = journalIn(o.Dir)
	} else if o.Dir != "" {
		var err error
		if w.journal, err = openJournal(o.Dir); err != nil {
			return nil, fmt.Errorf("open sandbox state: %w", err)
		}
	}
	return w, nil
}

// Close releases the state directory.
func (w *World) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.journal == nil {
		return nil
	}
	return w.journal.close()
}

// Now is the simulated time.
func (w *World) Now() time.Time { return w.clock().Add(time.Duration(w.skew.Load())).UTC() }

// Advance moves the simulated time forward.
func (w *World) Advance(d time.Duration) { w.skew.Add(int64(d)) }

// SetTransition sets how long the statuses entered from now on last.
func (w *World) SetTransition(d time.Duration) { w.transition.Store(int64(d)) }

// Due is when a passing status that starts now ends.
func (w *World) Due() time.Time { return w.Now().Add(time.Duration(w.transition.Load())) }

// Propagated is when an IAM entity that is made now becomes usable.
func (w *World) Propagated() time.Time {
	return w.Now().Add(max(w.propagation, spreadTransitions*w.Lag()))
}

// Awkward reports whether services are to be as slow, stale and strict as the real ones.
func (w *World) Awkward() bool { return w.awkward }

// Reached reports whether t has come.
func (w *World) Reached(t time.Time) bool { return !w.Now().Before(t) }

// Do runs f with sole use of the tables, then stores what f put or deleted,
// all or nothing. It fails only if the state directory does. It does not nest.
func (w *World) Do(f func()) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer clear(w.dirty)
	if w.unread != "" {
		if err := loadJournal(w.unread, w.tables); err != nil {
			return fmt.Errorf("read sandbox state: %w", err)
		}
		w.unread = ""
	}
	if w.journal == nil {
		f()
		return nil
	}
	if err := w.journal.turn.Lock(); err != nil {
		return fmt.Errorf("lock sandbox state: %w", err)
	}
	defer func() { err = errors.Join(err, w.journal.turn.Unlock()) }()
	if err := w.journal.catchUp(w.tables); err != nil {
		return fmt.Errorf("read sandbox state: %w", err)
	}
	f()
	if err := w.journal.commit(w.tables, w.dirty); err != nil {
		return fmt.Errorf("write sandbox state: %w", err)
	}
	return nil
}

// Try is Do for a function that can fail.
func (w *World) Try(f func() error) error {
	var failed error
	err := w.Do(func() { failed = f() })
	return errors.Join(failed, err)
}

// RandomID returns n random upper-case letters and digits, at most 26.
func RandomID(n int) string { return rand.Text()[:n] }

// UUID returns a random identifier in the form of a UUID.
func UUID() string {
	var b [16]byte
	rand.Read(b[:])
	h := hex.EncodeToString(b[:])
	return h[:8] + "-" + h[8:12] + "-" + h[12:16] + "-" + h[16:20] + "-" + h[20:]
}
