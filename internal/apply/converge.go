package apply

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

const overtaken = "another command or user has changed it since, so the cloud does not get what this one was given"

// converge waits for the stored objects, and then looks again at those that they may have affected.
func (r *run) converge(ctx context.Context, declared []plan.Step, stored []*task) error {
	notices := map[graph.Key][]string{}
	total := 0
	for _, s := range declared {
		if s.Cloud || s.Action == plan.Blocked {
			total++
		}
		if s.Cloud && !s.Work.Reconcile && s.Action != plan.Blocked {
			notices[s.Key()] = s.Notes
		}
	}
	last, err := r.await(ctx, stored, converged())
	if err == nil {
		var again []Sighting
		again, err = r.recheck(ctx, declared, stored, last)
		last = append(last, again...)
	}
	for _, seen := range last {
		notices[seen.Key] = seen.Report.Notices
	}
	for _, s := range declared {
		r.sayNotices(s.Key(), notices[s.Key()])
	}

	open := blockedIn(declared)
	for _, s := range declared {
		if s.Work.Unpublishable != "" && s.Action != plan.Blocked && err == nil {
			open = append(open, Sighting{Key: s.Key(), Standing: Standing{common.OutlookStuck, s.Work.Unpublishable}})
		}
	}
	switch stop, stopped := errors.AsType[*unfinished](err); {
	case stopped:
		return explain(stop.cause, append(open, stop.open...), total, stop.goal)
	case err != nil:
		return err
	case len(open) > 0:
		return explain(errStandstill, open, total, converged().name)
	}
	r.User.Result("%s Ready and Synced.", Count(total, "resource"))
	return nil
}

func (r *run) sayNotices(key graph.Key, notices []string) {
	for _, notice := range notices {
		r.User.Say("Note: %s: %s", key, OneLine(notice))
	}
}

// recheck has the controller look at the plan's followers, and at the objects
// whose notices a dependant may have answered, as an accepter does an invitation.
func (r *run) recheck(ctx context.Context, declared []plan.Step, stored []*task, last []Sighting) ([]Sighting, error) {
	referred, noticed, tasks := map[graph.Key]bool{}, map[graph.Key]bool{}, map[graph.Key]*task{}
	for i, seen := range last {
		tasks[seen.Key], noticed[seen.Key] = stored[i], len(seen.Report.Notices) > 0
		for _, ref := range seen.Report.References {
			referred[graph.Referred(seen.Key, ref)] = true
		}
	}
	var again []*task
	for _, s := range declared {
		if key := s.Key(); s.Work.Recheck || (referred[key] && noticed[key]) {
			if tasks[key] == nil {
				content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(s.Work.Stored) // It came from JSON.
				tasks[key] = newTask(s)
				tasks[key].given = &unstructured.Unstructured{Object: content}
			}
			again = append(again, tasks[key])
		}
	}
	if len(again) == 0 {
		return nil, nil
	}
	if err := errors.Join(r.connect(ctx), ctx.Err()); err != nil {
		return nil, err
	}
	var all []Sighting
	for _, last := range []bool{false, true} {
		batch := slices.DeleteFunc(slices.Clone(again), func(t *task) bool { return t.Work.Last != last })
		if err := r.requestLook(ctx, batch); err != nil {
			return all, err
		}
		seen, err := r.await(ctx, batch, converged())
		if all = append(all, seen...); err != nil {
			return all, err
		}
	}
	return all, nil
}

func converged() goal {
	return goal{
		name:     "Ready",
		patience: managedPatience,
		absent:   Standing{common.OutlookStuck, "someone else has deleted it: apply again to create it anew"},
		present: func(t *task, live *unstructured.Unstructured) Standing {
			if !stillAsks(live, t.given) {
				return Standing{common.OutlookStuck, overtaken}
			}
			return StandingOf(live)
		},
	}
}

// stillAsks reports whether live asks for all that given does. It may ask for more.
func stillAsks(live, given *unstructured.Unstructured) bool {
	revision := given.GetAnnotations()[common.AnnotationPasswordRevision]
	sameSpec := given.GetUID() == live.GetUID() && given.GetGeneration() == live.GetGeneration()
	return (sameSpec || covers(live.Object["spec"], given.Object["spec"])) &&
		(revision == "" || revision == live.GetAnnotations()[common.AnnotationPasswordRevision])
}

// covers compares JSON values, and lets an object of have hold more members.
func covers(have, want any) bool {
	wanted, isObject := want.(map[string]any)
	if !isObject {
		return reflect.DeepEqual(have, want)
	}
	held, _ := have.(map[string]any)
	for name, member := range wanted {
		if !covers(held[name], member) {
			return false
		}
	}
	return true
}

// checkConfigs waits until the configs among the steps have been tried afresh, and work.
func (r *run) checkConfigs(ctx context.Context, steps []plan.Step) error {
	steps = slices.DeleteFunc(steps, func(s plan.Step) bool { return StageOf(s.Key().GroupKind) != StageConfigs })
	if len(steps) == 0 {
		return nil
	}
	if err := r.connect(ctx); err != nil {
		return err
	}
	configs := make([]*task, len(steps))
	for i, s := range steps {
		configs[i] = &task{Step: s}
	}
	if err := each(ctx, configs, r.forgetVerdict); err != nil {
		return err
	}
	working := converged()
	working.present = func(_ *task, live *unstructured.Unstructured) Standing { return configStanding(live) }
	if _, err := r.await(ctx, configs, working); err != nil {
		return err
	}
	r.User.Result("%s Ready.", Count(len(configs), "config"))
	return nil
}

// forgetVerdict clears a config's conditions, which wakes its controller. A new
// Secret, file or environment changes what a config leads to, but not its generation.
func (r *run) forgetVerdict(ctx context.Context, t *task) error {
	live, err := r.fetch(ctx, t)
	if t.uid = live.GetUID(); err == nil {
		err = r.client.Status().Patch(ctx, live, client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":null}}`)))
	}
	if apierrors.IsForbidden(err) {
		r.User.Say("Note: %s: you may not write its status, so what follows can be a minute old", t.Object())
	} else if err != nil {
		return fmt.Errorf("ask for a check of %s: %w", t.Object(), err)
	}
	return nil
}
