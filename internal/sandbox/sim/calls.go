package sim

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// logLimit bounds the call log of a long-running sandbox. Counts stay exact.
const logLimit = 50_000

// Call is one request, whether or not it succeeded.
type Call struct {
	Caller
	Time time.Time
	// Service is the AWS signing name, or Google's API name.
	Service   string
	Operation string
	Write     bool
	// List marks a read of many resources, as opposed to a look-up by id.
	List bool
	// Path is the request's URL path.
	Path string
	// Params are the form or query parameters.
	Params url.Values
	// Body is a JSON request's body.
	Body string
	// Checks are what the service asked of access control, while permissions are
	// enforced. Refused is the one that the caller failed.
	Checks  []Check
	Refused *Check
	// Status is the HTTP status of the answer; it is 0 in a hook that runs before the call.
	Status int
}

// Stats count the calls since the start, or since ResetCalls.
type Stats struct {
	Total      int            `json:"total"`
	Writes     int            `json:"writes"`
	Operations map[string]int `json:"operations"`
}

type callLog struct {
	mu    sync.Mutex
	stats Stats
	calls []Call
}

func (l *callLog) add(c Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stats.Operations == nil {
		l.stats.Operations = map[string]int{}
	}
	l.stats.Total++
	l.stats.Operations[c.Operation]++
	if c.Write {
		l.stats.Writes++
	}
	if len(l.calls) == logLimit {
		l.calls = slices.Delete(l.calls, 0, logLimit/2)
	}
	l.calls = append(l.calls, c)
}

// Stats returns the call counts.
func (w *World) Stats() Stats {
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	s := w.log.stats
	s.Operations = map[string]int{}
	maps.Copy(s.Operations, w.log.stats.Operations)
	return s
}

// Calls counts the calls to one operation, failed ones included.
func (w *World) Calls(operation string) int { return w.Stats().Operations[operation] }

// Writes counts the calls that ask for a change, failed ones included.
func (w *World) Writes() int { return w.Stats().Writes }

// Log returns the latest calls to the named operations, or to all, oldest first.
func (w *World) Log(operations ...string) []Call {
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	var calls []Call
	for _, c := range w.log.calls {
		if len(operations) == 0 || slices.Contains(operations, c.Operation) {
			calls = append(calls, c)
		}
	}
	return calls
}

// ResetCalls empties the log and the counts.
func (w *World) ResetCalls() {
	w.log.mu.Lock()
	defer w.log.mu.Unlock()
	w.log.stats, w.log.calls = Stats{}, nil
}

// Mentions reports whether text occurs in the call's path, parameters or body.
func (c Call) Mentions(text string) bool {
	has := func(s string) bool { return strings.Contains(s, text) }
	for _, values := range c.Params {
		if slices.ContainsFunc(values, has) {
			return true
		}
	}
	return has(c.Path) || has(c.Body)
}
