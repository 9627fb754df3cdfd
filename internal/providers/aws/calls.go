package aws

import (
	"context"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Call is a step of an update, with the function that makes it. A kind lists its
// calls in one pure function, which both Definition.Steps and Client.Update use,
// so that a plan and an update cannot disagree.
type Call struct {
	kind.Step
	Send func(context.Context) error
}

// NewCall makes a call that causes no outage of its own.
func NewCall(summary string, send func(context.Context) error) Call {
	return Call{Step: kind.Step{Summary: summary}, Send: send}
}

// Steps returns what a plan shows of the calls.
func Steps(calls []Call) []kind.Step {
	var steps []kind.Step
	for _, call := range calls {
		steps = append(steps, call.Step)
	}
	return steps
}

// SendAll makes the calls in order, and stops at the first error.
func SendAll(ctx context.Context, calls []Call) error {
	for _, call := range calls {
		if err := call.Send(ctx); err != nil {
			return err
		}
	}
	return nil
}
