package sim

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// Failure is a way in which a call goes wrong.
type Failure string

// Failures that each service words in its own way. The call has no effect.
const (
	Throttle           Failure = "throttle"
	ServerError        Failure = "server error"
	Deny               Failure = "denial"
	BadCredentials     Failure = "bad credentials"
	ExpiredCredentials Failure = "expired credentials"
)

// Failures that look the same in every service.
const (
	// HTML answers with a proxy's 404 page. The call has no effect.
	HTML Failure = "HTML page"
	// LoseResponse drops the connection after the call has taken effect.
	LoseResponse Failure = "lost response"
)

// Failures of lists. They never touch a look-up by id.
const (
	// EmptyFirstPage answers a first page with no items and a token.
	EmptyFirstPage Failure = "empty first page"
	// TruncateList drops the second half of a page, and its token.
	TruncateList Failure = "truncated list"
	// StaleList repeats the answer that the same request last got since the fault was injected.
	StaleList Failure = "stale list"
)

// Fault picks calls and says what happens to them. Unset selectors match every call.
type Fault struct {
	Service   string
	Operation string
	// Match must not call the sandbox.
	Match func(Call) bool
	// Skip lets this many matching calls through first.
	Skip int
	// Times is how often the fault strikes. Zero means until it is removed.
	Times int
	// Rate is the share of matching calls that are struck, drawn from Seed. Zero means all.
	Rate float64
	Seed uint64

	Failure Failure
	// Code makes the call fail, with no effect, with this error code (or
	// Google reason) and Status, 400 by default, and with Message if given.
	Code    string
	Status  int
	Message string
	// Delay holds the call before it takes effect. A caller that gives up meanwhile causes no effect.
	Delay time.Duration
	// Before and After run around the call's effect, ahead of the answer. They may block and use the sandbox.
	Before, After func(Call)
}

type activeFault struct {
	Fault
	dice         *rand.Rand
	seen, struck int
	answers      map[string]Response // for StaleList
}

type faultSet struct {
	mu     sync.Mutex
	active []*activeFault
}

// Inject adds a fault, and returns the function that removes it.
func (w *World) Inject(f Fault) (remove func()) {
	a := &activeFault{Fault: f, dice: rand.New(rand.NewPCG(f.Seed, 0)), answers: map[string]Response{}}
	w.faults.mu.Lock()
	defer w.faults.mu.Unlock()
	w.faults.active = append(w.faults.active, a)
	return func() {
		w.faults.mu.Lock()
		defer w.faults.mu.Unlock()
		w.faults.active = slices.DeleteFunc(w.faults.active, func(b *activeFault) bool { return a == b })
	}
}

// ClearFaults removes every fault.
func (w *World) ClearFaults() {
	w.faults.mu.Lock()
	defer w.faults.mu.Unlock()
	w.faults.active = nil
}

func (f *activeFault) matches(c Call) bool {
	listsOnly := f.Failure == EmptyFirstPage || f.Failure == TruncateList || f.Failure == StaleList
	return (c.List || !listsOnly) &&
		(f.Service == "" || f.Service == c.Service) &&
		(f.Operation == "" || f.Operation == c.Operation) &&
		(f.Match == nil || f.Match(c))
}

// strike returns the faults that hit a call.
func (s *faultSet) strike(c Call) []*activeFault {
	s.mu.Lock()
	defer s.mu.Unlock()
	var hits []*activeFault
	for _, f := range s.active {
		if !f.matches(c) {
			continue
		}
		f.seen++
		if f.seen > f.Skip && (f.Times == 0 || f.struck < f.Times) && (f.Rate == 0 || f.dice.Float64() < f.Rate) {
			f.struck++
			hits = append(hits, f)
		}
	}
	return hits
}

// stale returns an earlier answer if a StaleList fault hit the call, and otherwise remembers the fresh one.
func (s *faultSet) stale(c Call, hits []*activeFault, fresh Response) Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.active {
		if f.Failure != StaleList || !f.matches(c) {
			continue
		}
		request := c.Scope() + " " + c.Path + "?" + c.Params.Encode() + " " + c.Body
		if old, ok := f.answers[request]; ok && slices.Contains(hits, f) {
			return old
		}
		f.answers[request] = fresh
	}
	return fresh
}
