package state

// Watch collects the changes to a range, in order, until Stop.
type Watch struct {
	store *Store
	keys  Range
	after int64
	// pending is guarded by the store's lock.
	pending []Change
	ready   chan struct{}
}

// Watch starts with the changes after a revision. 0 is the current one.
func (s *Store) Watch(keys Range, after int64) (*Watch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if after == 0 {
		after = s.contents.Revision
	}
	missed, err := s.since(keys, after)
	if err != nil {
		return nil, err
	}
	w := &Watch{store: s, keys: keys, after: after, ready: make(chan struct{}, 1)}
	for _, c := range missed {
		w.offer(c)
	}
	s.watches[w] = struct{}{}
	return w, nil
}

func (w *Watch) offer(c Change) {
	if c.New.Revision <= w.after || !w.keys.holds(c.New.Key) {
		return
	}
	w.pending = append(w.pending, c)
	select {
	case w.ready <- struct{}{}:
	default:
	}
}

// Ready signals that there may be changes to take.
func (w *Watch) Ready() <-chan struct{} { return w.ready }

// Take returns the changes since the last call, which are all that there are up to the revision.
func (w *Watch) Take() (changes []Change, revision int64) {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	changes, w.pending = w.pending, nil
	return changes, max(w.store.contents.Revision, w.after)
}

// Stop ends the watch.
func (w *Watch) Stop() {
	w.store.mu.Lock()
	defer w.store.mu.Unlock()
	delete(w.store.watches, w)
}
