package engine

import (
	"context"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
)

// pollsPerWholeRead is how often what no list shows is read again. Each resource has its own turn within them.
const pollsPerWholeRead = 10

// glimpse is the last reading of a resource that took nothing from an earlier one.
type glimpse struct {
	// remote is a *kind.Remote of the object's kind.
	remote any
	at     time.Time
}

// watching returns a context in which shared lists may answer.
func (p *pass[P, O]) watching(ctx context.Context) context.Context {
	return observe.With(ctx, observe.Watch{Lists: &p.env.lists, Clock: p.env.Clock, Query: p.query(), Touched: p.memory.touched, Classify: p.classify})
}

// confirming is watching for what goes with a resource, such as its store's entry, in a pass that rests on a list anyway.
func (p *pass[P, O]) confirming(ctx context.Context) context.Context {
	if !p.listed {
		return ctx
	}
	return p.watching(ctx)
}

func (p *pass[P, O]) glance(ctx context.Context, g kind.Glancer[P, O]) (kind.Remote[P, O], bool, error) {
	last, _ := p.memory.glimpse.remote.(*kind.Remote[P, O])
	turn, _ := observe.Period(p.cloud.scope+p.id, pollsPerWholeRead*p.timing.Poll, p.env.now())
	if p.memory.glimpse.at.Before(turn) || p.report.Outlook != common.OutlookSettled {
		last = nil
	}
	remote, hit, err := g.Glance(p.watching(ctx), p.id, p.want, last)
	if err = p.classify(err); err != nil && kind.ClassOf(err) != kind.Throttled {
		return remote, false, nil // A direct read has the last word, on absence above all.
	}
	if hit && err == nil && last == nil {
		p.noteGlimpse(remote)
	}
	return remote, hit, err
}

func (p *pass[P, O]) noteGlimpse(remote kind.Remote[P, O]) {
	if p.glances {
		p.memory.glimpse = glimpse{&remote, p.env.now()}
	}
}
