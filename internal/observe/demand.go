package observe

import "time"

// longestPause is how long all askers may be held up by one list.
const longestPause = listTimeout

// demand counts the resources that were asked for lately at one cadence. It
// keeps two windows, so that counting is cheap and old askers drop out.
type demand struct {
	since, last time.Time
	now         map[string]struct{}
	before      int
}

// ask notes q and returns how many resources share its cadence.
func (sc *scope[R]) ask(q Query, at time.Time) int {
	d := sc.demand[q.Every]
	if d == nil {
		d = &demand{since: at, now: map[string]struct{}{}}
		sc.demand[q.Every] = d
	}
	if at.Sub(d.since) > 2*q.Every {
		before := len(d.now)
		if at.Sub(d.last) > 2*q.Every+longestPause {
			before = 0
		}
		*d = demand{since: at, now: map[string]struct{}{}, before: before}
	}
	d.last = at
	d.now[q.ID] = struct{}{}
	return max(len(d.now), d.before)
}
