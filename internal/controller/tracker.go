package controller

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// subject is something that a pass read: one object, or with no name, a list.
type subject struct {
	kind schema.GroupKind
	client.ObjectKey
}

// reader is an object whose passes read subjects.
type reader struct {
	of  *reconciler
	req reconcile.Request
}

// tracker wakes an object when something that its last pass read has changed,
// be that a Secret, a config or the target of a reference.
type tracker struct {
	// unread is told of a subject that has lost its last reader.
	unread func(subject)

	mu      sync.Mutex
	readers map[subject]map[reader]struct{}
	last    map[reader][]subject
}

// reads collects the subjects of one pass.
type reads struct {
	tracker *tracker
	reader  reader
	now     map[subject]struct{}
}

type readsKey struct{}

// withReads has the reads made under ctx noted in r, or nowhere if r is nil.
func withReads(ctx context.Context, r *reads) context.Context {
	return context.WithValue(ctx, readsKey{}, r)
}

func readsOf(ctx context.Context) *reads {
	r, _ := ctx.Value(readsKey{}).(*reads)
	return r
}

func (t *tracker) begin(r reader) *reads {
	return &reads{tracker: t, reader: r, now: map[subject]struct{}{}}
}

// note comes before the read itself, so that no change can fall between the two.
// A pass also finds its own object among its neighbours, and must not be woken by its own writes to that.
func (r *reads) note(s subject) {
	if s == (subject{r.reader.of.gvk.GroupKind(), r.reader.req.NamespacedName}) {
		return
	}
	t := r.tracker
	t.mu.Lock()
	defer t.mu.Unlock()
	if r.now == nil {
		return
	}
	r.now[s] = struct{}{}
	if t.readers[s] == nil {
		t.readers[s] = map[reader]struct{}{}
	}
	t.readers[s][r.reader] = struct{}{}
}

// end drops what the pass before read and this one did not.
func (r *reads) end() {
	t := r.tracker
	var unread []subject
	t.mu.Lock()
	for _, s := range t.last[r.reader] {
		if _, still := r.now[s]; still {
			continue
		}
		delete(t.readers[s], r.reader)
		if len(t.readers[s]) == 0 {
			delete(t.readers, s)
			unread = append(unread, s)
		}
	}
	delete(t.last, r.reader)
	for s := range r.now {
		t.last[r.reader] = append(t.last[r.reader], s)
	}
	r.now = nil
	t.mu.Unlock()
	for _, s := range unread {
		t.unread(s)
	}
}

// changed wakes the readers of an object and of the lists that hold it, but not
// the pass that made the change.
func (t *tracker) changed(s subject, by *reads) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, read := range []subject{s, {s.kind, client.ObjectKey{Namespace: s.Namespace}}, {kind: s.kind}} {
		for r := range t.readers[read] {
			if by == nil || r != by.reader {
				r.of.wake(r.req)
			}
		}
	}
}

// filled wakes all that read a kind while it had no objects, and so no informer to tell of the first.
func (t *tracker) filled(kind schema.GroupKind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for s, readers := range t.readers {
		if s.kind != kind {
			continue
		}
		for r := range readers {
			r.of.wake(r.req)
		}
	}
}
