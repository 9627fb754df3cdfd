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
	// cut puts the rate just below what the cloud served; growth probes for
	// more, and faster with each calm window.
	cut    = 0.9
	growth = 0.03
	// fairTrial is two cuts, because the first is measured against the cloud's burst allowance.
	fairTrial = 2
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
	head  chan struct{}

	mu      sync.Mutex
	limiter *rate.Limiter // nil while unlimited
	window  window
	// cuts and calm count the windows in a row that ended with and without a cut.
	cuts, calm    int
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
	wait := b.waitInTurn
	if isRoutine(ctx) {
		wait = waitForSpare
	}
	if wait(bounded, limiter) == nil {
		return nil
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return kind.Throttled.Errorf("the cloud is throttling %s: calls are slowed down and will be tried again", b.scope.Location)
}

// waitInTurn lets only the head of the queue reserve a token, so that a new rate applies at once.
func (b *Budget) waitInTurn(ctx context.Context, limiter *rate.Limiter) error {
	select {
	case b.head <- struct{}{}:
		defer func() { <-b.head }()
		return limiter.Wait(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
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
		b.window, b.limiter, b.cuts = window{start: now}, nil, 0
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

// adapt sets the rate from the window that has just ended. If calls are still
// refused at a rate below what the cloud has served, the cause is someone
// else's traffic, and cutting further would only starve us.
func (b *Budget) adapt(now time.Time) {
	share := float64(b.window.throttled) / float64(b.window.calls)
	served := float64(b.window.calls-b.window.throttled) / max(now.Sub(b.window.start), minWindow).Seconds()
	mostServed := share < 0.6
	switch {
	case share == 0 || (mostServed && now.Before(b.tolerateUntil)):
		b.relax()
	case mostServed && b.cuts >= fairTrial && served < float64(b.limiter.Limit()):
		b.limiter, b.cuts, b.tolerateUntil = nil, 0, now.Add(tolerance)
	default:
		b.limit(max(served*cut, minRate))
		b.cuts, b.calm, b.tolerateUntil = b.cuts+1, 0, time.Time{}
	}
}

func (b *Budget) relax() {
	b.cuts = 0
	if b.calm++; b.limiter == nil || b.calm >= calmWindows {
		b.limiter = nil
		return
	}
	b.limit(float64(b.limiter.Limit())*(1+growth*float64(b.calm)) + 1)
}

func (b *Budget) limit(perSecond float64) {
	if b.limiter == nil {
		b.limiter = rate.NewLimiter(rate.Limit(perSecond), 1)
	}
	b.limiter.SetLimit(rate.Limit(perSecond))
}
