package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

const (
	// managedPatience is how long a standstill must last to be believed. It
	// covers the gap between one object getting ready and its dependant waking.
	managedPatience = 3 * time.Second
	// frame is how often progress is judged and drawn.
	frame = 100 * time.Millisecond
	// maxCauses keeps the last word of a large failed run readable.
	maxCauses = 20
)

var (
	errTimeout    = errors.New("timed out")
	errStandstill = errors.New("no more progress is possible")
)

// goal is where a command wants some objects.
type goal struct {
	// name completes "2 of 3 ...".
	name     string
	patience time.Duration
	present  func(object) standing
	absent   standing
}

// within runs do under --timeout, and blames that for whichever step it cuts short.
func within(ctx context.Context, timeout time.Duration, do func(context.Context) error) error {
	if timeout <= 0 {
		return do(ctx)
	}
	cause := fmt.Errorf("%w after %s (--timeout), and a new run will carry on", errTimeout, timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, cause)
	defer cancel()
	err := do(ctx)
	if err != nil && !errors.Is(err, errTimeout) && errors.Is(context.Cause(ctx), errTimeout) {
		return fmt.Errorf("%w: %w", cause, err)
	}
	return err
}

// await runs the controllers, if that is up to this process, and shows progress
// until the objects reach the goal, stand still or run out of time. It returns
// what it last saw of each.
func (s *session) await(ctx context.Context, objects []object, g goal) ([]sighting, error) {
	defer s.timed("converge")()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	t, err := s.track(ctx, objects, g, fail)
	if err != nil {
		return nil, err
	}
	failed, err := s.startControllers(ctx, noPoll)
	if err != nil {
		return nil, err
	}
	view := s.newProgress(g.name, len(objects))
	defer view.close()
	ticker := time.NewTicker(frame)
	defer ticker.Stop()
	still := standstill{patience: g.patience, since: time.Now()}
	for {
		changed, open := t.poll()
		view.update(changed, open)
		if len(open) == 0 {
			return t.all(), nil
		}
		if err := still.check(ctx, s, open); err != nil {
			fail(err)
		}
		select {
		case <-ctx.Done():
			return t.all(), explain(context.Cause(ctx), open, len(objects), g.name)
		case err := <-failed:
			return t.all(), err
		case <-ticker.C:
		}
	}
}

// standstill decides when waiting any longer is pointless.
type standstill struct {
	patience time.Duration
	since    time.Time
	// retriedAt is how many objects were open at the last retry.
	retriedAt int
}

func (st *standstill) check(ctx context.Context, s *session, open []sighting) error {
	if slices.ContainsFunc(open, func(o sighting) bool { return o.outlook == common.OutlookProgressing }) {
		st.since = time.Now()
	}
	if time.Since(st.since) < st.patience {
		return nil
	}
	waiting := slices.DeleteFunc(slices.Clone(open), func(o sighting) bool { return o.outlook != common.OutlookWaiting || !o.resource.managed() })
	if len(waiting) == 0 {
		return errStandstill
	}
	defer func() { st.since = time.Now() }()
	if s.othersProgressing(ctx) {
		return nil
	}
	if st.retriedAt == len(open) {
		return errStandstill
	}
	// What they wait for may have come about while they were backing off.
	st.retriedAt = len(open)
	return each(ctx, waiting, func(ctx context.Context, o sighting) error { return s.requestLook(ctx, o.resource, o.id) })
}

// othersProgressing reports whether an object outside this command, such as one
// from an interrupted run, may yet unblock ours. A cluster is too busy to tell.
func (s *session) othersProgressing(ctx context.Context) bool {
	if s.plane == nil {
		return false
	}
	resources, _ := s.resourcesWhere(resource.managed) // Known by now.
	objects, err := s.list(ctx, resources)
	return err == nil && slices.ContainsFunc(objects, func(o object) bool {
		// One that keeps failing would hold every other command until its timeout.
		status := o.status()
		return status.Trimtab.Outlook == common.OutlookProgressing && !meta.IsPaused(o) &&
			status.GetCondition(xpv2.TypeSynced).Reason != xpv2.ReasonReconcileError
	})
}

// requestLook has the controller read an object's resource afresh.
func (s *session) requestLook(ctx context.Context, r resource, id objectID) error {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(r.gvk())
	o.SetNamespace(id.Namespace)
	o.SetName(id.Name)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, meta.AnnotationKeyReconcileRequestedAt, newRequest())
	if err := s.client.Patch(ctx, o, client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("annotate %s: %w", id, err)
	}
	return nil
}

// explain says what is left and why, once for each cause, those that need a person first.
func explain(cause error, open []sighting, total int, goalName string) error {
	if !errors.Is(cause, errStandstill) && !errors.Is(cause, errTimeout) {
		return cause
	}
	var causes []string
	affected := map[string][]objectID{}
	for _, stuck := range []bool{true, false} {
		for _, o := range open {
			if (o.outlook == common.OutlookStuck) != stuck {
				continue
			}
			if affected[o.text] == nil {
				causes = append(causes, o.text)
			}
			affected[o.text] = append(affected[o.text], o.id)
		}
	}
	var lines strings.Builder
	for _, text := range causes[:min(len(causes), maxCauses)] {
		who := affected[text][0].String()
		if others := len(affected[text]) - 1; others > 0 {
			who += " and " + count(others, "other")
		}
		fmt.Fprintf(&lines, "\n  %s: %s", who, oneLine(text))
	}
	if len(causes) > maxCauses {
		lines.WriteString("\n  and more: see `trimtab get`")
	}
	return fmt.Errorf("%d of %d not %s, %w:%s", len(open), total, goalName, cause, &lines)
}
