package gcp

import (
	"net/http"
	"sync/atomic"
	"time"
)

// dateNoise is how wrong a right clock can look: a Date header is cut to the second, and takes time to arrive.
const dateNoise = 2 * time.Second

// cloudClock follows the Date header of Google's answers.
type cloudClock struct{ lead atomic.Int64 }

// ClockLead implements kind.Timekeeper.
func (c *cloudClock) ClockLead() time.Duration {
	if lead := time.Duration(c.lead.Load()); lead.Abs() > dateNoise {
		return lead
	}
	return 0
}

func (c *cloudClock) read(resp *http.Response) {
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		c.lead.Store(int64(time.Until(date)))
	}
}
