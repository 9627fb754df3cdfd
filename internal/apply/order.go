package apply

import (
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

// Order carries out the plan of one order. It waits for that alone, whatever else its object lacks.
func Order(ctx context.Context, p *plan.Plan, o Options) error {
	r, steps := newRun(o), p.Where(func(plan.Step) bool { return true })
	tasks, err := r.store(ctx, slices.DeleteFunc(slices.Clone(steps), func(s plan.Step) bool { return !s.Work.Store }))
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(steps, func(s plan.Step) bool { return s.Work.Recheck }); i >= 0 {
		tasks = []*task{newTask(steps[i])}
		if err := errors.Join(r.connect(ctx), ctx.Err()); err != nil {
			return err
		}
		if err := r.requestLook(ctx, tasks); err != nil {
			return err
		}
	}
	last, err := r.await(ctx, tasks, fulfilled())
	for _, seen := range last {
		r.sayNotices(seen.Key, seen.Report.Notices)
	}
	return err
}

func fulfilled() goal {
	return goal{
		name:     "done",
		patience: managedPatience,
		absent:   Standing{common.OutlookStuck, "someone else has deleted it"},
		present: func(t *task, live *unstructured.Unstructured) Standing {
			order, now := t.Work.Permit.Order, StandingOf(live)
			switch permit, _ := engine.PermitOf(live); {
			case slices.Contains(StatusOf(live).Trimtab.Fulfilled, order.String()):
				return Standing{common.OutlookSettled, "done"}
			case permit.Order != order:
				return Standing{common.OutlookStuck, "another command has taken over the object: `trimtab describe` shows how far this one came"}
			case now.Done():
				return Standing{common.OutlookStuck, "the request could not begin in time, and has lapsed"}
			}
			return now
		},
	}
}
