// Package observe answers many reads from one paged list.
//
// A row may only confirm that nothing needs doing. Lookup has no way to say
// "not found", so a stale or short list costs a direct read and nothing more.
package observe

import (
	"context"
	"iter"
	"sync"
	"time"

	"k8s.io/utils/clock"
)

const (
	// rowsPerPage is the smallest page of the services that we list.
	rowsPerPage = 100
	// FewestForList keeps one or two resources on direct reads, whatever the account holds.
	FewestForList = 3
	// fewestForCrowd leaves a handful of resources their quick first looks.
	fewestForCrowd = 10
	// deniedFor is how long credentials that may not list are left to direct reads.
	deniedFor = 10 * time.Minute
	// failedFor is how long a failed list answers for the whole scope, so that
	// its resources do not each try again.
	failedFor = time.Second
	// listTimeout allows for a hundred slow pages.
	listTimeout = 3 * time.Minute
)

// Store holds the latest list of each scope of one kind. The zero Store is ready for use.
type Store[R any] struct {
	// Clock defaults to the real one.
	Clock clock.PassiveClock

	mu     sync.Mutex
	scopes map[string]*scope[R]
}

// Query asks for one row.
type Query struct {
	// Scope names the credentials, endpoint and region.
	Scope string
	ID    string
	// NotBefore is the earliest start of a list that will do.
	NotBefore time.Time
	// Due is NotBefore for the clock's sake. It yields to a slow list, which
	// stands for as long again as it took: it would otherwise be out of date on
	// arrival, and serve only those who waited for it.
	Due time.Time
	// Every is how often the resource is asked for.
	Every time.Duration
	// Eager lists even where direct reads would be cheaper.
	Eager bool

	// touched and optional are set by Row.
	touched  time.Time
	optional bool
}

// Source lists rows and names them.
type Source[R any] struct {
	List func(context.Context) iter.Seq2[R, error]
	ID   func(R) string
}

type scope[R any] struct {
	// turn lets one list run at a time, while waiters honour their contexts.
	turn chan struct{}

	// The rest is guarded by the Store's mutex.
	rows       map[string]R
	began      time.Time
	standsTill time.Time
	used       time.Time
	pages      int
	touched    map[string]time.Time
	demand     map[time.Duration]*demand
	failure    error
	failedTill time.Time
}

// Lookup returns the row for q, listing if that pays. It returns false where a
// direct read is needed, and an error where the whole scope should back off.
func (s *Store[R]) Lookup(ctx context.Context, q Query, from Source[R]) (R, bool, error) {
	var none R
	s.mu.Lock()
	sc := s.scope(q.Scope)
	askers := sc.ask(q, s.now())
	pays := q.Eager || (askers >= FewestForList && askers > sc.pages)
	stale := !sc.serves(q, s.now())
	s.mu.Unlock()

	if stale && !pays {
		return none, false, nil
	}
	if stale {
		if err := s.refresh(ctx, sc, q, from); err != nil {
			if q.backsOff(err) {
				return none, false, err
			}
			return none, false, nil
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	row, found := sc.rows[q.ID]
	return row, found && sc.touched[q.ID].Before(sc.began) && q.touched.Before(sc.began), nil
}

func (sc *scope[R]) serves(q Query, now time.Time) bool {
	return sc.rows != nil && !sc.began.Before(q.NotBefore) && (!sc.began.Before(q.Due) || now.Before(sc.standsTill))
}

// Crowded reports whether many resources share q's cadence, and a list pays for them.
func (s *Store[R]) Crowded(q Query) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	sc := s.scope(q.Scope)
	askers := sc.ask(q, s.now())
	return askers >= fewestForCrowd && askers > sc.pages
}

// Touch records a direct read or a write, which outdates the row of every list begun before now.
func (s *Store[R]) Touch(q Query) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sc := s.scope(q.Scope)
	sc.ask(q, s.now())
	sc.touched[q.ID] = s.now()
}

// Forget drops a resource that is no longer managed.
func (s *Store[R]) Forget(q Query) {
	s.mu.Lock()
	defer s.mu.Unlock()
	sc := s.scope(q.Scope)
	delete(sc.touched, q.ID)
	delete(sc.rows, q.ID)
}

func (s *Store[R]) now() time.Time {
	if s.Clock == nil {
		return time.Now()
	}
	return s.Clock.Now()
}

func (s *Store[R]) scope(name string) *scope[R] {
	sc := s.scopes[name]
	if sc == nil {
		if s.scopes == nil {
			s.scopes = map[string]*scope[R]{}
		}
		// A new scope often replaces one whose credentials changed.
		for other, old := range s.scopes {
			if s.now().Sub(old.used) > time.Hour {
				delete(s.scopes, other)
			}
		}
		sc = &scope[R]{turn: make(chan struct{}, 1), touched: map[string]time.Time{}, demand: map[time.Duration]*demand{}}
		s.scopes[name] = sc
	}
	sc.used = s.now()
	return sc
}

func (s *Store[R]) refresh(ctx context.Context, sc *scope[R], q Query, from Source[R]) error {
	select {
	case sc.turn <- struct{}{}:
		defer func() { <-sc.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	began := s.now()
	s.mu.Lock()
	fresh := sc.serves(q, s.now())
	failure, failed := sc.failure, began.Before(sc.failedTill)
	s.mu.Unlock()
	if fresh {
		return nil
	}
	if failed {
		return failure
	}

	rows, err := collect(ctx, from)

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		sc.failure, sc.failedTill = err, s.now().Add(deniedFor)
		if q.backsOff(err) {
			sc.failedTill = s.now().Add(failedFor)
		}
		return err
	}
	sc.rows, sc.began, sc.pages = rows, began, (len(rows)+rowsPerPage-1)/rowsPerPage
	sc.standsTill = s.now().Add(s.now().Sub(began))
	for id, at := range sc.touched {
		if at.Before(began) {
			delete(sc.touched, id)
		}
	}
	return nil
}

func collect[R any](ctx context.Context, from Source[R]) (map[string]R, error) {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	rows := map[string]R{}
	for row, err := range from.List(ctx) {
		if err != nil {
			return nil, err
		}
		rows[from.ID(row)] = row
	}
	return rows, nil
}
