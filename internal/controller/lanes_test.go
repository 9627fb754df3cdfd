package controller

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func request(name string, n int) reconcile.Request {
	var req reconcile.Request
	req.Name = fmt.Sprint(name, n)
	return req
}

// crowd sends n objects into a lane, and returns how many got a place.
func crowd(l *lanes, region string, u urgency, n int) (entered int) {
	for i := range n {
		if l.enter(request(fmt.Sprint(region, u, "-"), i), lane{region: region}, u) {
			entered++
		}
	}
	return entered
}

func TestRegionsThatHangLeaveWorkersForOthers(t *testing.T) {
	l, stuck := newLanes(laneWidth, sharedPlaces, func(reconcile.Request) {}), 0
	for region := range 8 {
		stuck += crowd(l, fmt.Sprint(region), forPoll, 100)
	}
	if healthy := crowd(l, "healthy", forPoll, 1); healthy != 1 || stuck >= workers {
		t.Fatalf("eight regions hold %d of %d workers, and another got %d", stuck, workers, healthy)
	}
}

func TestAnEditWaitsForNoPoll(t *testing.T) {
	var woken []reconcile.Request
	l := newLanes(2, 8, func(req reconcile.Request) { woken = append(woken, req) })
	for i := range 10 {
		l.enter(request("db", i), lane{}, forPoll)
	}
	if !l.enter(request("db", 9), lane{}, forEdit) || l.enter(request("db", 8), lane{}, forEdit) {
		t.Fatal("a lane full of polls should take one edit at once, and no more")
	}
	l.leave(request("db", 9))
	if want := []reconcile.Request{request("db", 8)}; !slices.Equal(woken, want) {
		t.Fatalf("woke %v, want %v", woken, want)
	}
}

func TestEveryWaiterGetsItsTurn(t *testing.T) {
	for seed := range uint64(50) {
		dice := rand.New(rand.NewPCG(seed, 0))
		var running, due []reconcile.Request
		unserved := map[reconcile.Request]bool{}
		l := newLanes(3, 5, func(req reconcile.Request) { due = append(due, req) })
		take := func(from *[]reconcile.Request) reconcile.Request {
			i := dice.IntN(len(*from))
			req := (*from)[i]
			*from = slices.Delete(*from, i, i+1)
			return req
		}
		for step := 0; step < 300 || len(running)+len(due) > 0; step++ {
			if step < 300 {
				req := request("db", dice.IntN(40))
				due, unserved[req] = append(due, req), true
			}
			if len(running) > 0 && dice.IntN(3) == 0 {
				l.leave(take(&running))
			} else if len(due) > 0 {
				switch req := take(&due); {
				case slices.Contains(running, req): // As in a work queue, it waits for its own pass.
					due = append(due, req)
				case l.enter(req, lane{region: fmt.Sprint(dice.IntN(3))}, urgency(dice.IntN(int(urgencies)))):
					running = append(running, req)
					delete(unserved, req)
				}
			}
		}
		if len(unserved)+len(l.holding)+len(l.traffic) > 0 {
			t.Fatalf("seed %d: %d unserved, %d places and %d lanes left", seed, len(unserved), len(l.holding), len(l.traffic))
		}
	}
}
