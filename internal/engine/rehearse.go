package engine

import (
	"context"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// rehearse does for a preview what would otherwise come to light only by
// writing. It returns the targets that publishing would write to.
func (p *pass[P, O]) rehearse(ctx context.Context) []publish.Target {
	if !p.env.Preview || !p.read || p.deleting {
		return nil
	}
	err := p.preflight(ctx)
	unpublished, failure := p.publish(ctx) // A preview publishes in memory only.
	if err == nil {
		err = failure
	}
	if err != nil && p.decision.Action != decide.Blocked {
		p.decision = decide.Blocking(p.secrets.scrub(err))
	}
	return unpublished
}

// preflight asks the cloud whether the decided write could succeed.
func (p *pass[P, O]) preflight(ctx context.Context) error {
	peers := p.env.peersIn(p.cloud.location)
	kind.AddPeer(peers, strings.ToLower(p.id), p.want)
	preflighter, can := p.cloud.Client.(kind.Preflighter[P, O])
	// A resource with nothing to change is checked too, since a change to another may not suit it.
	if !can || p.decision.Action == decide.Blocked || (p.remote != nil && (!p.ours() || !p.policy.Update)) {
		return nil
	}
	notes, err := preflighter.Preflight(ctx, kind.Proposal[P, O]{
		ID: p.id, Want: p.want, Have: p.remote, Delta: p.comparison.Delta, Unknown: p.unknown, Peers: peers,
	})
	p.notices = append(p.notices, notes...)
	return err
}
