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

// lanes keeps one slow account from taking all of a controller's workers. An
// object that finds its lane full waits without a worker, and is woken in turn.
type lanes struct {
	width int
	wake  func(reconcile.Request)

	mu      sync.Mutex
	traffic map[lane]*traffic
	// holding maps each object that has a place, or has been woken for one, to its lane.
	holding map[reconcile.Request]lane
}

type traffic struct {
	busy int
	// edits go before polls. An object may be in both; waiting says whether it still waits.
	edits, polls []reconcile.Request
	waiting      map[reconcile.Request]bool
}

func newLanes(width int, wake func(reconcile.Request)) *lanes {
	return &lanes{width: width, wake: wake, traffic: map[lane]*traffic{}, holding: map[reconcile.Request]lane{}}
}

// enter takes a place in the lane, or joins its queue and returns false.
func (l *lanes) enter(req reconcile.Request, in lane, poll bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, woken := l.holding[req]; woken {
		return true
	}
	t := l.traffic[in]
	if t == nil {
		t = &traffic{waiting: map[reconcile.Request]bool{}}
		l.traffic[in] = t
	}
	switch {
	case t.busy < l.width:
		t.busy++
		l.holding[req] = in
		return true
	case !poll:
		t.edits = append(t.edits, req)
	case !t.waiting[req]:
		t.polls = append(t.polls, req)
	}
	t.waiting[req] = true
	return false
}

// leave hands the place that req entered with, if any, to the next in the queue.
func (l *lanes) leave(req reconcile.Request) {
	l.mu.Lock()
	defer l.mu.Unlock()
	in, held := l.holding[req]
	if !held {
		return
	}
	delete(l.holding, req)
	t := l.traffic[in]
	for _, queue := range []*[]reconcile.Request{&t.edits, &t.polls} {
		for len(*queue) > 0 {
			next := (*queue)[0]
			*queue = (*queue)[1:]
			if !t.waiting[next] {
				continue
			}
			delete(t.waiting, next)
			l.wake(next)
			if _, elsewhere := l.holding[next]; !elsewhere {
				l.holding[next] = in
				return
			}
		}
	}
	if t.busy--; t.busy == 0 {
		delete(l.traffic, in)
	}
}
