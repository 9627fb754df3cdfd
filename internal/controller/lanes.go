package controller

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/trimtab-cloud/trimtab/internal/binding"
)

// lane stands for an account and region.
type lane struct {
	config binding.ConfigKey
	region string
}

// urgency is why a pass is made, most urgent first.
type urgency int

const (
	// forEdit answers a change to the object, or to something that it reads.
	forEdit urgency = iota
	// forProgress follows a resource in transition, or tries again.
	forProgress
	// forPoll looks for drift.
	forPoll
	urgencies
)

// lanes keeps slow accounts from taking all of a controller's workers. An object
// that finds no room in its lane waits without a worker, and is woken in turn.
//
// Each lane has one place for each urgency, so that an edit never waits behind
// a long list. It gets more, up to width, while fewer than shared are taken in all.
type lanes struct {
	width, shared int
	wake          func(reconcile.Request)

	mu      sync.Mutex
	traffic map[lane]*traffic
	// holding has each object that has a place, or has been woken for one.
	holding map[reconcile.Request]place
}

type place struct {
	lane    lane
	urgency urgency
}

type traffic struct {
	busy  int
	taken [urgencies]int
	// An object may be in several queues; waiting says in which one it counts.
	queues  [urgencies][]reconcile.Request
	waiting map[reconcile.Request]urgency
}

func newLanes(width, shared int, wake func(reconcile.Request)) *lanes {
	return &lanes{width: width, shared: shared, wake: wake, traffic: map[lane]*traffic{}, holding: map[reconcile.Request]place{}}
}

// enter takes a place in the lane, or joins its queue and returns false.
func (l *lanes) enter(req reconcile.Request, in lane, u urgency) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, woken := l.holding[req]; woken {
		return true
	}
	t := l.traffic[in]
	if t == nil {
		t = &traffic{waiting: map[reconcile.Request]urgency{}}
		l.traffic[in] = t
	}
	if l.hasRoom(t, u) {
		delete(t.waiting, req)
		l.take(req, place{in, u})
		return true
	}
	if was, waits := t.waiting[req]; !waits || u < was {
		t.queues[u], t.waiting[req] = append(t.queues[u], req), u
	}
	return false
}

func (l *lanes) hasRoom(t *traffic, u urgency) bool {
	return t.taken[u] == 0 || (t.busy < l.width && len(l.holding) < l.shared)
}

func (l *lanes) take(req reconcile.Request, p place) {
	t := l.traffic[p.lane]
	t.busy++
	t.taken[p.urgency]++
	l.holding[req] = p
}

// leave gives up the place that req entered with, if any, and fills the lane from its queues.
func (l *lanes) leave(req reconcile.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p, held := l.holding[req]
	if !held {
		return
	}
	delete(l.holding, req)
	t := l.traffic[p.lane]
	t.busy--
	t.taken[p.urgency]--
	for u := range urgencies {
		for len(t.queues[u]) > 0 && l.hasRoom(t, u) {
			next := t.queues[u][0]
			t.queues[u] = t.queues[u][1:]
			if counts, waits := t.waiting[next]; !waits || counts != u {
				continue
			}
			delete(t.waiting, next)
			if _, elsewhere := l.holding[next]; !elsewhere {
				l.take(next, place{p.lane, u})
			}
			l.wake(next)
		}
	}
	if t.busy == 0 {
		delete(l.traffic, p.lane)
	}
}
