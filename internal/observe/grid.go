package observe

import (
	"hash/fnv"
	"time"
)

// Period returns the period of length every that holds now. All resources of a
// scope share these periods, so that one list serves them all, while a hash of
// the scope spreads different scopes out in time.
func Period(scope string, every time.Duration, now time.Time) (start, end time.Time) {
	h := fnv.New64a()
	_, _ = h.Write([]byte(scope))
	offset := int64(h.Sum64()>>1) % int64(every)
	start = now.Add(-time.Duration((now.UnixNano() + offset) % int64(every)))
	return start, start.Add(every)
}
