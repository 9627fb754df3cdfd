package aws

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	awsmiddleware "github.com/aws/aws-sdk-go-v2/aws/middleware"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/smithy-go/middleware"
	"github.com/go-logr/logr"

	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// The SDK only bridges blips. Longer waits are the engine's, which holds no worker meanwhile.
	maxAttempts  = 4
	firstBackoff = 50 * time.Millisecond
	// pageRounds multiplies the attempts for a throttled page, so that a list of a hundred can finish.
	pageRounds = 3
	// outageMemory spares other callers the wait for an endpoint that just could not be reached.
	outageMemory = 2 * time.Second
)

// guarded returns cfg with every attempt passing through a guard. It calls
// rejected when AWS does not know the credentials.
func (c *Connector) guarded(cfg sdk.Config, s Settings, at kind.Location, rejected func()) sdk.Config {
	g := &guard{
		budget: c.options.Budgets.For(providerName, at), readOnly: c.options.ReadOnly, gate: c.options.Gate,
		published: s.published, rejected: rejected, outages: map[string]outage{},
	}
	cfg.APIOptions = append(slices.Clip(cfg.APIOptions), func(stack *middleware.Stack) error {
		return errors.Join(
			stack.Initialize.Add(middleware.InitializeMiddlewareFunc("TrimtabPages", insistOnPage), middleware.After),
			stack.Finalize.Insert(middleware.FinalizeMiddlewareFunc("TrimtabGuard", g.attempt), "Retry", middleware.After))
	})
	cfg.RetryMaxAttempts = 0
	cfg.Retryer = func() sdk.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) {
			o.MaxAttempts, o.RateLimiter = maxAttempts, ratelimit.None
			o.Backoff = retry.BackoffDelayerFunc(func(attempt int, _ error) (time.Duration, error) {
				return rand.N(firstBackoff << attempt), nil
			})
		})
	}
	return cfg
}

func insistOnPage(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler) (middleware.InitializeOutput, middleware.Metadata, error) {
	for round := 1; ; round++ {
		out, metadata, err := next.HandleInitialize(ctx, in)
		if round == pageRounds || !budget.IsBatch(ctx) || outcomeOf(ctx, err) != budget.Throttled {
			return out, metadata, err
		}
	}
}

// A guard paces and counts attempts, and decides which may be repeated.
type guard struct {
	budget    *budget.Budget
	readOnly  bool
	gate      kind.Gate
	published bool
	rejected  func()

	mu      sync.Mutex
	outages map[string]outage // by service
}

type outage struct {
	err   error
	until time.Time
}

// final is an error that the SDK does not retry.
type final struct{ error }

func (f final) Unwrap() error      { return f.error }
func (final) RetryableError() bool { return false }

// unsent is the error of a call for which no connection came about.
type unsent struct{ error }

func (u unsent) Unwrap() error      { return u.error }
func (unsent) Is(target error) bool { return target == kind.ErrNotSent }

// asPublished is AWS's answer to a call that was made with a published config.
type asPublished struct{ error }

func (p asPublished) Unwrap() error { return p.error }

func (g *guard) attempt(ctx context.Context, in middleware.FinalizeInput, next middleware.FinalizeHandler) (middleware.FinalizeOutput, middleware.Metadata, error) {
	service, operation := awsmiddleware.GetServiceID(ctx), awsmiddleware.GetOperationName(ctx)
	if err := g.admit(ctx, service, operation); err != nil {
		return middleware.FinalizeOutput{}, middleware.Metadata{}, final{err}
	}
	out, metadata, err := next.HandleFinalize(ctx, in)
	outcome := outcomeOf(ctx, err)
	g.budget.Record(service, operation, outcome)
	if log := logr.FromContextOrDiscard(ctx).V(1); log.Enabled() {
		log.Info("called AWS", "service", service, "operation", operation, "outcome", outcome, "code", code(err))
	}
	if HasCode(err, "InvalidClientTokenId", "UnrecognizedClientException", "AuthFailure", "ExpiredToken", "ExpiredTokenException") {
		g.rejected()
	}
	if g.published && code(err) != "" {
		err = asPublished{err}
	}
	switch {
	case err == nil || outcome == budget.Throttled:
	case unreachable(err) && ctx.Err() == nil:
		g.mu.Lock()
		defer g.mu.Unlock()
		err = unsent{err}
		g.outages[service] = outage{err, time.Now().Add(outageMemory)}
		err = final{err}
	case isWrite(operation):
		// The write may have taken effect. A second CreateAccessKey would make a
		// second key, and any repeat's refusal would hide the first one's success.
		err = final{err}
	}
	return out, metadata, err
}

func (g *guard) admit(ctx context.Context, service, operation string) error {
	if g.readOnly && isWrite(operation) {
		return kind.Invalid.Errorf("not sent: this command only reads")
	}
	g.mu.Lock()
	last := g.outages[service]
	g.mu.Unlock()
	if time.Now().Before(last.until) {
		return last.err
	}
	if err := g.budget.Wait(ctx); err != nil || !isWrite(operation) {
		return err
	}
	return kind.Pass(ctx, g.gate)
}

func outcomeOf(ctx context.Context, err error) budget.Outcome {
	switch {
	case err == nil:
		return budget.Succeeded
	case kind.ClassOf(err) == kind.Throttled,
		rowOfCall(awsmiddleware.GetServiceID(ctx), awsmiddleware.GetOperationName(ctx), err).Class == kind.Throttled:
		return budget.Throttled
	}
	return budget.Failed
}

func isWrite(operation string) bool {
	return !slices.ContainsFunc([]string{"Describe", "Get", "List", "AssumeRole"}, func(prefix string) bool {
		return strings.HasPrefix(operation, prefix)
	})
}
