//go:build unix

package faults

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/rig"
)

// fate is what happens at a step: a cloud call, or a write to the API server.
type fate string

const (
	spared     fate = ""
	killBefore fate = "SIGKILL before"
	killAfter  fate = "SIGKILL after"
	terminate  fate = "SIGTERM at"
	loseAnswer fate = "answer lost to"
	refuse     fate = "server error for"
)

// storm decides the fate of each step of one trial's controller.
type storm struct {
	mu    sync.Mutex
	dice  *rand.Rand
	steps int
	// planned holds the fates that end the process, by step.
	planned map[int]fate
	// apiFaults is the share of API writes that fail or lose their answer.
	apiFaults  float64
	controller *rig.Process
	story      []string
}

func (s *storm) note(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.story = append(s.story, fmt.Sprintf("%s step %d: ", time.Now().Format("15:04:05.000"), s.steps)+fmt.Sprintf(format, args...))
}

func (s *storm) step() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.steps
}

func (s *storm) next(api bool) (fate, *rig.Process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.steps++
	f := s.planned[s.steps]
	if f == spared && api && s.dice.Float64() < s.apiFaults {
		f = pick(s.dice, loseAnswer, refuse)
	}
	return f, s.controller
}

// over puts the storm in front of the API server or the cloud.
func (s *storm) over(next http.Handler, api bool) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if api && r.Method == http.MethodGet {
			next.ServeHTTP(w, r)
			return
		}
		f, controller := s.next(api)
		if f != spared {
			what := "a cloud call"
			if api {
				_, tail, _ := strings.Cut(r.URL.Path, "/v1")
				what = r.Method + " " + path.Base(path.Dir(tail)) + "/" + path.Base(tail)
			}
			s.note("%s %s", f, what)
		}
		switch f {
		case terminate:
			_ = controller.Process.Signal(syscall.SIGTERM) // It may be on its way out already.
			fallthrough
		case spared:
			next.ServeHTTP(w, r)
			return
		case refuse:
			http.Error(w, "etcdserver: mvcc: database space exceeded", http.StatusInternalServerError)
			return
		case killBefore, killAfter:
			defer controller.Kill()
		}
		if f != killBefore {
			next.ServeHTTP(httptest.NewRecorder(), r)
		}
		panic(http.ErrAbortHandler)
	})
}

// rise plans up to kills deaths within the next span steps, and starts about
// half of the kinds of fault.
func (tr *trial) rise(kills, span int) {
	s := tr.storm
	s.mu.Lock()
	for range kills {
		s.planned[s.steps+1+tr.dice.IntN(span)] = pick(tr.dice, killBefore, killAfter, killAfter, terminate)
	}
	s.apiFaults = pick(tr.dice, 0, 0.1)
	s.mu.Unlock()

	for _, f := range []sim.Fault{
		{Failure: sim.Throttle, Rate: 0.3},
		{Failure: sim.LoseResponse, Rate: 0.4, Match: func(c sim.Call) bool { return c.Write }},
		{Failure: sim.ServerError, Rate: 0.1},
		{Failure: sim.HTML, Rate: 0.1},
		{Failure: sim.StaleList, Rate: 0.5, Match: mayMislead},
		{Failure: sim.TruncateList, Rate: 0.3, Match: mayMislead},
		{Failure: sim.EmptyFirstPage, Rate: 0.3},
	} {
		if f.Seed = tr.dice.Uint64(); f.Seed%2 == 0 {
			s.note("%s, at a rate of %v", f.Failure, f.Rate)
			tr.cloud.Inject(f)
		}
	}
}

// calm ends every fault.
func (tr *trial) calm() {
	tr.cloud.ClearFaults()
	tr.storm.note("calm")
	tr.storm.mu.Lock()
	defer tr.storm.mu.Unlock()
	clear(tr.storm.planned)
	tr.storm.apiFaults = 0
}

func pick[T any](dice *rand.Rand, choices ...T) T { return choices[dice.IntN(len(choices))] }
