package aws

import (
	"context"
	"time"
)

// readLimit bounds AwaitRead. It leaves time for the other calls of an attempt, which has 20 s.
const readLimit = 12 * time.Second

// AwaitRead reads until a write that AWS has accepted shows, and reports whether it did.
// It is for a write that the next step reads back, where a stale answer would pass for a loss.
func AwaitRead(ctx context.Context, shows func() (bool, error)) (bool, error) {
	limit := time.Now().Add(readLimit)
	for delay := 25 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		if shown, err := shows(); shown || err != nil || time.Now().After(limit) {
			return shown, err
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(delay):
		}
	}
}
