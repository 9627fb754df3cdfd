package state

import (
	"errors"
	"maps"
	"slices"
	"sync"
)

// Errors of a read or a watch at a revision that the store cannot give.
var (
	ErrForgotten = errors.New("that revision is no longer kept")
	ErrFuture    = errors.New("that revision has not been reached")
)

// Range is the keys from From up to, but not including, To.
type Range struct{ From, To string }

// Key is the range of one key.
func Key(key string) Range { return Range{key, key + "\x00"} }

// Prefix is the range of the keys, in UTF-8, that start with prefix.
func Prefix(prefix string) Range { return Range{prefix, prefix + "\xff"} }

func (r Range) holds(key string) bool { return r.From <= key && key < r.To }

// Change is one write. Old is zero if it made the key.
type Change struct{ Old, New Object }

// Store holds the objects and their recent changes. Nobody may edit the values that it takes or gives.
type Store struct {
	writer

	mu       sync.RWMutex
	contents Contents
	keys     []string // sorted
	// history ends at the current revision, and has one change for each.
	history []Change
	watches map[*Watch]struct{}
}

// NewStore takes over contents. With a nil log, writes stay in memory.
func NewStore(contents Contents, log Log) *Store {
	return &Store{
		writer:   writer{log: log, turn: make(chan struct{}, 1), failed: make(chan struct{})},
		contents: contents, keys: slices.Sorted(maps.Keys(contents.Objects)), watches: map[*Watch]struct{}{},
	}
}

// Get returns the current object of a key.
func (s *Store) Get(key string) (o Object, found bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	o, found = s.contents.Objects[key]
	return o, found
}

// Under returns the current objects whose keys have a prefix, in order.
func (s *Store) Under(prefix string) []Object {
	page, _ := s.List(Prefix(prefix), 0, 0) // The current revision is always there.
	return page.Objects
}

// HasUnder reports whether any current key has a prefix.
func (s *Store) HasUnder(prefix string) bool {
	page, _ := s.List(Prefix(prefix), 0, 1) // The current revision is always there.
	return page.Count > 0
}

// Page is the start of a range, in the order of the keys.
type Page struct {
	Objects []Object
	// Count is how many objects the whole range has.
	Count int
	// Revision is the store's current one.
	Revision int64
}

// List reads up to limit objects as they were at a revision. 0 is no limit, and the current revision.
func (s *Store) List(r Range, revision int64, limit int) (Page, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if revision > s.contents.Revision {
		return Page{}, ErrFuture
	}
	earlier := map[string]Object{}
	if revision > 0 {
		changes, err := s.since(r, revision)
		if err != nil {
			return Page{}, err
		}
		for _, c := range slices.Backward(changes) {
			earlier[c.New.Key] = c.Old
		}
	}
	keys := s.keysIn(r, earlier)
	page := Page{Count: len(keys), Revision: s.contents.Revision}
	if limit > 0 {
		keys = keys[:min(limit, len(keys))]
	}
	for _, key := range keys {
		o, changed := earlier[key]
		if !changed {
			o = s.contents.Objects[key]
		}
		page.Objects = append(page.Objects, o)
	}
	return page, nil
}

// keysIn returns the keys of a range, with the earlier objects in place of the current ones.
func (s *Store) keysIn(r Range, earlier map[string]Object) []string {
	from, _ := slices.BinarySearch(s.keys, r.From)
	count, _ := slices.BinarySearch(s.keys[from:], r.To)
	keys := s.keys[from : from+count]
	if len(earlier) == 0 {
		return keys
	}
	keys = slices.AppendSeq(slices.Clone(keys), maps.Keys(earlier))
	slices.Sort(keys)
	return slices.DeleteFunc(slices.Compact(keys), func(key string) bool {
		o, changed := earlier[key]
		return changed && o.Deleted()
	})
}

// since returns the changes to a range after a revision.
func (s *Store) since(r Range, revision int64) (changes []Change, err error) {
	behind := int(max(s.contents.Revision-revision, 0))
	if behind > len(s.history) {
		return nil, ErrForgotten
	}
	for _, c := range s.history[len(s.history)-behind:] {
		if r.holds(c.New.Key) {
			changes = append(changes, c)
		}
	}
	return changes, nil
}

// Forget drops the changes up to a revision, and returns the current one.
func (s *Store) Forget(revision int64) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keepLast(int(max(s.contents.Revision-revision, 0)))
	return s.contents.Revision
}

func (s *Store) keepLast(changes int) {
	if drop := len(s.history) - changes; drop > 0 {
		s.history = slices.Delete(s.history, 0, drop)
	}
}

// publish shows durable changes to readers and watches.
func (s *Store) publish(changes []Object) {
	// A client that falls further behind than this lists again.
	const maxHistory = 10_000
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, o := range changes {
		c := Change{Old: s.contents.Objects[o.Key], New: o}
		if at, exists := slices.BinarySearch(s.keys, o.Key); !exists {
			s.keys = slices.Insert(s.keys, at, o.Key)
		} else if o.Deleted() {
			s.keys = slices.Delete(s.keys, at, at+1)
		}
		s.contents.apply(o)
		s.history = append(s.history, c)
		for w := range s.watches {
			w.offer(c)
		}
	}
	if len(s.history) > 2*maxHistory {
		s.keepLast(maxHistory)
	}
}
