package budget

import (
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// maxWait bounds the time that a call queues, so that a throttled account
	// does not tie up the workers that other accounts need.
	maxWait = 3 * time.Second

	// A window is judged after a second and a few calls, or sooner in a storm of
	// throttles. One that takes longer than idleWindow saw too few calls for
	// their rate to matter.
	minWindow  = time.Second
	minCalls   = 8
	storm      = 20
	idleWindow = 6 * time.Second

	// minRate, in calls a second, still fills a window before it counts as idle.
	minRate = 2
	// cut puts the rate just below what the cloud served; growth probes for more.
	cut    = 0.9
	growth = 1.25
	// calmWindows without a throttle lift the limit.
	calmWindows = 20
	// tolerance is how long throttles are put up with once slowing down has
	// proved not to reduce them.
	tolerance = 30 * time.Second
)

// Budget paces the calls to one account and region, or project.
type Budget struct {
	pool  *Pool
	scope scope

	mu      sync.Mutex
	limiter *rate.Limiter // nil while unlimited
	window  window
	// shareAtCut is the throttled share that caused a cut in the last window, or 0.
	shareAtCut    float64
	calm          int
	tolerateUntil time.Time
}

type window struct {
	start            time.Time
	calls, throttled int
}

// Wait returns once a request may be sent. If that is too far off it returns a
// Throttled error instead. Call it before each attempt, and Record after.
func (b *Budget) Wait(ctx context.Context) error {
	b.mu.Lock()
	limiter := b.limiter
	b.mu.Unlock()
	if limiter == nil {
		return nil
	}
	bounded, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	wait := limiter.Wait
	if isRoutine(ctx) {
		wait = func(ctx context.Context) error { return waitForSpare(ctx, limiter) }
	}
	if wait(bounded) == nil {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return kind.Throttled.Errorf("the cloud is throttling %s: calls are slowed down and will be tried again", b.scope.Location)
}

// waitForSpare takes a token without queueing for it, so it never delays a call that does queue.
func waitForSpare(ctx context.Context, limiter *rate.Limiter) error {
	for !limiter.Allow() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(float64(time.Second) / float64(limiter.Limit()))):
		}
	}
	return nil
}

// Record counts a request that was sent, and adapts the rate.
func (b *Budget) Record(service, operation string, o Outcome) {
	b.pool.calls.WithLabelValues(b.scope.cloud, service, operation, string(o)).Inc()

	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if now.Sub(b.window.start) > idleWindow {
		b.window, b.limiter, b.shareAtCut = window{start: now}, nil, 0
	}
	b.window.calls++
	if o == Throttled {
		b.window.throttled++
		b.pool.throttles.WithLabelValues(b.scope.cloud, b.scope.Account, b.scope.Region).Inc()
	}
	if w := b.window; w.throttled >= storm || (w.calls >= minCalls && now.Sub(w.start) >= minWindow) {
		b.adapt(now)
		b.window = window{start: now}
	}
}

// adapt sets the rate from the window that has just ended. A cut is an
// experiment: if the same share is refused afterwards, the cause is someone
// else's traffic, and cutting further would only starve us.
func (b *Budget) adapt(now time.Time) {
	share := float64(b.window.throttled) / float64(b.window.calls)
	before := b.shareAtCut
	b.shareAtCut = 0
	mostServed := share < 0.6
	switch {
	case share == 0 || (mostServed && now.Before(b.tolerateUntil)):
		b.relax()
	case mostServed && before > 0 && share > before/2:
		b.limiter, b.tolerateUntil = nil, now.Add(tolerance)
	default:
		served := float64(b.window.calls-b.window.throttled) / max(now.Sub(b.window.start), minWindow).Seconds()
		b.limit(max(served*cut, minRate))
		b.shareAtCut, b.calm = share, 0
	}
}

func (b *Budget) relax() {
	if b.calm++; b.limiter == nil || b.calm >= calmWindows {
		b.limiter = nil
		return
	}
	b.limit(float64(b.limiter.Limit())*growth + 1)
}

func (b *Budget) limit(perSecond float64) {
	if b.limiter == nil {
		b.limiter = rate.NewLimiter(rate.Limit(perSecond), 1)
	}
	b.limiter.SetLimit(rate.Limit(perSecond))
}
