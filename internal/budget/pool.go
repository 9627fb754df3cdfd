// Package budget paces and counts the calls to a cloud.
//
// Clouds limit calls per account, so everything that reaches one account and
// region shares a Budget. It imposes no limit until the cloud throttles.
package budget

import (
	"context"
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Outcome is how a call ended.
type Outcome string

// The outcomes.
const (
	Succeeded Outcome = "success"
	Throttled Outcome = "throttled"
	Failed    Outcome = "error"
)

type priorityKey struct{}

type priority int

const (
	routine priority = iota + 1
	batch
)

// Routine marks the calls made with the returned context as a routine poll.
// While an account is throttled they get only what other calls leave over.
func Routine(ctx context.Context) context.Context {
	return context.WithValue(ctx, priorityKey{}, routine)
}

// Batch marks the calls made with the returned context as the pages of a list
// that serves many resources. They queue in turn even for a routine poll, since
// a page that is given up wastes all those before it.
func Batch(ctx context.Context) context.Context {
	return context.WithValue(ctx, priorityKey{}, batch)
}

// IsBatch reports whether ctx came from Batch.
func IsBatch(ctx context.Context) bool { return ctx.Value(priorityKey{}) == batch }

func isRoutine(ctx context.Context) bool { return ctx.Value(priorityKey{}) == routine }

// Pool holds the budgets of a process. It is the Prometheus collector of their metrics.
type Pool struct {
	calls     *prometheus.CounterVec
	throttles *prometheus.CounterVec

	mu      sync.Mutex
	budgets map[scope]*Budget
}

type scope struct {
	cloud string
	kind.Location
}

// NewPool returns an empty pool.
func NewPool() *Pool {
	return &Pool{
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "trimtab_cloud_calls_total",
			Help: "Requests sent to a cloud, retries included.",
		}, []string{"cloud", "service", "operation", "outcome"}),
		throttles: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "trimtab_cloud_throttles_total",
			Help: "Requests that a cloud refused because of its rate limit.",
		}, []string{"cloud", "account", "region"}),
		budgets: map[scope]*Budget{},
	}
}

// For returns the budget of an account and region, or of a project. cloud is "aws" or "gcp".
func (p *Pool) For(cloud string, at kind.Location) *Budget {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := scope{cloud, at}
	if p.budgets[s] == nil {
		p.budgets[s] = &Budget{pool: p, scope: s, head: make(chan struct{}, 1)}
	}
	return p.budgets[s]
}

// Describe implements prometheus.Collector.
func (p *Pool) Describe(to chan<- *prometheus.Desc) {
	p.calls.Describe(to)
	p.throttles.Describe(to)
}

// Collect implements prometheus.Collector.
func (p *Pool) Collect(to chan<- prometheus.Metric) {
	p.calls.Collect(to)
	p.throttles.Collect(to)
}
