package apply

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

const withdrawalTimeout = 5 * time.Second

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
	if err != nil {
		r.withdraw(ctx, tasks[0])
	}
	return err
}

// withdraw keeps a controller from carrying out, later and unwatched, what a command has given up on.
func (r *run) withdraw(ctx context.Context, t *task) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawalTimeout)
	defer cancel()
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		live, err := r.fetch(ctx, t)
		if permit, _ := engine.PermitOf(live); err != nil || permit.Plan != r.id {
			return err
		}
		before := client.MergeFromWithOptions(live.DeepCopy(), client.MergeFromWithOptimisticLock{})
		r.instruct(live, decide.Permit{Plan: notStarted + r.id, Action: decide.None}, uuid.NewString())
		return r.client.Patch(ctx, live, before)
	})
	if client.IgnoreNotFound(err) != nil {
		r.User.Say("Warning: the request could not be withdrawn, so a controller may begin it within ten minutes: %s", OneLine(err.Error()))
	}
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
				return Standing{common.OutlookStuck, "the request could not begin within ten minutes, and has lapsed"}
			}
			return now
		},
	}
}
