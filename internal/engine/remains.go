package engine

import (
	"context"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// ReasonAbandoned is that of the event which says that a deletion has left its resource in the cloud.
const ReasonAbandoned = "OrphanedExternalResource"

const resourceRemains = "the cloud offers no way to remove the resource, so it stays"

// Witness is a Store that records a deletion which leaves its resource. It is told
// while the object still exists, so that whoever sees the object go can find the record.
type Witness interface {
	Abandoning(ctx context.Context, remains string)
}

// foreseeRemains has the plan of a deletion say what the cloud is likely to keep.
func (p *pass[P, O]) foreseeRemains(ctx context.Context) {
	remainer, foresees := p.cloud.Client.(kind.Remainer[P, O])
	if !foresees || !p.env.Preview {
		return
	}
	remains, err := remainer.WhatRemains(ctx, *p.remote)
	if err != nil {
		remains = "whether the cloud lets it go could not be checked: " + p.classify(err).Error()
	}
	if remains != "" {
		p.remarks = append(p.remarks, remains)
	}
}
