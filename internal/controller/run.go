package controller

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// run is one pass over one object. It is the engine's Store for that pass.
type run struct {
	*reconciler
	state *objectState
	// mg is the object being worked on; stored is the server's, as far as we know.
	mg, stored common.Managed
}

// do reconciles and writes the status. It returns the time until the next pass, or zero for none.
func (r *run) do(ctx context.Context) (time.Duration, error) {
	before := r.stored
	if !meta.WasDeleted(r.mg) {
		r.noteDefinition(ctx, r.mg)
	}
	outcome, err := r.kind.Reconcile(ctx, r.env, r.mg, &r.state.memory, r)
	if err != nil {
		return 0, err
	}
	if !outcome.Released {
		if err := r.saveStatus(ctx, r.mg); err != nil {
			return 0, err
		}
	}
	r.metrics.record(before, outcome, &r.state.history)
	r.announce(ctx, before, outcome)
	return outcome.Next, nil
}

// HoldConfigs implements engine.Store.
func (r *run) HoldConfigs(ctx context.Context) error {
	return r.usages.Track(withReads(ctx, nil), r.mg)
}

// FreeConfigs implements engine.Store.
func (r *run) FreeConfigs(ctx context.Context) error { return r.usages.Untrack(ctx, r.mg) }

var _ engine.Store = (*run)(nil)
