package state

import (
	"cmp"
	"errors"
	"sync"
	"time"
)

var errClosed = errors.New("the state has been closed")

// Write stores a value or, with none, deletes a key.
type Write struct {
	Key     string
	Value   []byte
	Expires int64
	// IfRevision is the revision that the stored object must have. 0 means that there must be none.
	IfRevision int64
}

// Outcome is how a Write went.
type Outcome struct {
	// Done is false if the key did not have the expected revision. Found is then what it holds, if anything.
	Done  bool
	Found Object
	// Revision is the store's, just after the write.
	Revision int64
}

// writer queues writes, so that those that arrive during one Append share the next.
type writer struct {
	log Log
	// turn is held by the one caller that commits for all.
	turn   chan struct{}
	closed bool

	queueMu sync.Mutex
	queue   []*request

	// failure is set before failed is closed.
	failure error
	failed  chan struct{}
}

type request struct {
	Write
	outcome  Outcome
	err      error
	answered chan struct{}
}

// Failed is closed once the log has failed. Every later write fails too.
func (s *Store) Failed() <-chan struct{} { return s.failed }

// Err returns the log's failure, or nil.
func (s *Store) Err() error {
	select {
	case <-s.failed:
		return s.failure
	default:
		return nil
	}
}

// Close waits for the write under way. Later ones are refused, and do not reach the log.
func (s *Store) Close() {
	s.turn <- struct{}{}
	s.closed = true
	<-s.turn
}

// Write returns once the write is durable and visible, or refused.
func (s *Store) Write(w Write) (Outcome, error) {
	r := s.enqueue(w)
	s.await(r)
	return r.outcome, r.err
}

// WriteAll makes several writes for about the cost of one. Those whose revision does not match are left out.
func (s *Store) WriteAll(writes []Write) (err error) {
	var requests []*request
	for _, w := range writes {
		requests = append(requests, s.enqueue(w))
	}
	for _, r := range requests {
		s.await(r)
		err = cmp.Or(err, r.err)
	}
	return err
}

// Expire deletes the objects whose time is up.
func (s *Store) Expire(now time.Time) error {
	var deletions []Write
	for _, o := range s.Under("") {
		if o.Expired(now) {
			deletions = append(deletions, Write{Key: o.Key, IfRevision: o.Revision})
		}
	}
	return s.WriteAll(deletions)
}

func (s *Store) enqueue(w Write) *request {
	r := &request{Write: w, answered: make(chan struct{})}
	s.queueMu.Lock()
	defer s.queueMu.Unlock()
	s.queue = append(s.queue, r)
	return r
}

func (s *Store) await(r *request) {
	select {
	case <-r.answered:
	case s.turn <- struct{}{}:
		s.commit() // An earlier turn has answered r, or else this one does.
		<-s.turn
	}
}

// commit answers all that is queued. Only the holder of the turn changes the contents, so it reads them with no lock.
func (s *Store) commit() {
	s.queueMu.Lock()
	batch := s.queue
	s.queue = nil
	s.queueMu.Unlock()

	var changes []Object
	written, revision := map[string]Object{}, s.contents.Revision
	for _, r := range batch {
		found, again := written[r.Key]
		if !again {
			found = s.contents.Objects[r.Key]
		} else if found.Deleted() {
			found = Object{}
		}
		done := found.Revision == r.IfRevision
		if o := (Object{r.Key, r.Value, revision + 1, r.Expires}); done && (!o.Deleted() || !found.Deleted()) {
			changes, written[r.Key], revision = append(changes, o), o, o.Revision
		}
		r.outcome = Outcome{Done: done, Found: found, Revision: revision}
	}
	err := s.persist(changes)
	if err == nil {
		s.publish(changes)
	}
	for _, r := range batch {
		r.err = err
		close(r.answered)
	}
}

func (s *Store) persist(changes []Object) error {
	if s.closed {
		return errClosed
	}
	if s.failure == nil && s.log != nil && len(changes) > 0 {
		if s.failure = s.log.Append(changes); s.failure != nil {
			close(s.failed)
		}
	}
	return s.failure
}
