package observe

import "time"

// demand counts the resources that were asked for lately at one cadence. It
// keeps two windows, so that counting is cheap and old askers drop out.
type demand struct {
	since  time.Time
	now    map[string]struct{}
	before int
}

// ask notes q and returns how many resources share its cadence.
func (sc *scope[R]) ask(q Query) int {
	d := sc.demand[q.Every]
	if d == nil {
		d = &demand{since: time.Now(), now: map[string]struct{}{}}
		sc.demand[q.Every] = d
	}
	if time.Since(d.since) > 2*q.Every {
		*d = demand{since: time.Now(), now: map[string]struct{}{}, before: len(d.now)}
	}
	d.now[q.ID] = struct{}{}
	return max(len(d.now), d.before)
}
