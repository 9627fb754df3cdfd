package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

const (
	// managedPatience is how long a standstill must last to be believed. It
	// covers the gap between one object getting ready and its dependant waking.
	managedPatience = 3 * time.Second
	// frame is how often progress is judged and drawn. That goes through all
	// objects, so each objectsPerFrame of them add a frame to the pause.
	frame           = 100 * time.Millisecond
	objectsPerFrame = 1000
	// maxCauses keeps the last word of a large failed run readable.
	maxCauses = 20
)

var (
	// ErrTimeout is what a context's cause has to wrap for a wait to say what was left undone.
	ErrTimeout    = errors.New("timed out")
	errStandstill = errors.New("no more progress is possible")
	errHeld       = errors.New("an outage awaits consent")
)

// goal is where a command wants some objects.
type goal struct {
	// name completes "2 of 3 ...".
	name     string
	patience time.Duration
	present  func(*task, *unstructured.Unstructured) Standing
	absent   Standing
}

// await shows progress until the objects reach the goal, stand still or run out
// of time. It returns what it last saw of each, in the order of tasks.
func (r *run) await(ctx context.Context, tasks []*task, g goal) ([]Sighting, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	for {
		last, err := r.watchUntil(ctx, tasks, g)
		if !errors.Is(err, errHeld) {
			return last, err
		}
		if err := r.askForHeldOutages(ctx, slices.DeleteFunc(slices.Clone(last), func(s Sighting) bool { return !s.awaitsConsent() })); err != nil {
			return last, err
		}
	}
}

func (r *run) watchUntil(ctx context.Context, tasks []*task, g goal) ([]Sighting, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	t, err := r.track(ctx, tasks, g, fail)
	if err != nil {
		return nil, err
	}
	// Controllers start only now, so that none acts on the spec of an earlier run.
	failed, err := r.Server.Control(ctx, r.id)
	if err != nil {
		return nil, err
	}
	view := r.User.Progress(g.name, len(tasks))
	defer view.Close()
	ticker := r.Clock.NewTicker(frame * time.Duration(1+len(tasks)/objectsPerFrame))
	defer ticker.Stop()
	still := standstill{run: r, patience: g.patience, since: r.Clock.Now()}
	for {
		changed, open := t.poll()
		view.Update(changed, open)
		switch {
		case len(open) == 0:
			return t.all(), nil
		case slices.ContainsFunc(changed, Sighting.awaitsConsent):
			return t.all(), errHeld
		}
		if err := still.check(ctx, open); err != nil {
			fail(err)
		}
		select {
		case <-ctx.Done():
			return t.all(), explain(context.Cause(ctx), r.blameCloud(open), len(tasks), g.name)
		case err := <-failed:
			return t.all(), err
		case <-ticker.C():
		}
	}
}

// awaitsConsent is true of an object whose outage the plan could not foresee,
// because only the controller can ask the cloud. Any other unplanned outage ends the command.
func (s Sighting) awaitsConsent() bool {
	return s.task.Work.Deferred && s.Outlook == common.OutlookStuck && s.Text != overtaken && len(s.Report.Permit.HeldOutages) > 0
}

func (r *run) askForHeldOutages(ctx context.Context, held []Sighting) error {
	tasks := make([]*task, len(held))
	for i, s := range held {
		tasks[i] = s.task
		r.User.Say("~ %s  [as the controller finds it]", s.Key)
		for _, d := range s.Report.Differences {
			r.User.Say("    %s", OneLine(d.Path+": "+d.Have+" -> "+d.Want))
		}
		for _, o := range s.Report.Permit.HeldOutages {
			r.User.Say("    outage: %s", OneLine(o.Why))
			s.task.Work.Permit.Outages = append(s.task.Work.Permit.Outages, o.Key)
		}
	}
	if len(held) == 0 {
		return nil
	}
	if err := r.User.AcceptOutages(ctx, len(held)); err != nil {
		return fmt.Errorf("the objects are stored, and the controller holds what would interrupt them: %w", err)
	}
	return r.requestLook(ctx, tasks)
}

// blameCloud names the true cause for the objects whose pass is stuck in a call.
func (r *run) blameCloud(open []Sighting) []Sighting {
	open = slices.Clone(open)
	for i, s := range open {
		switch {
		case r.Server.Unanswered(s.Key):
			open[i].Text = "the cloud has not answered"
		case s.Text == NotYetSeen && r.Shared:
			open[i].Text = "the controller has not reported: it is not running, or the cloud has not answered it"
		}
	}
	return open
}

// standstill decides when waiting any longer is pointless.
type standstill struct {
	*run
	patience time.Duration
	since    time.Time
	// retriedAt is how many objects were open at the last retry.
	retriedAt int
}

func (st *standstill) check(ctx context.Context, open []Sighting) error {
	if slices.ContainsFunc(open, func(s Sighting) bool { return s.Outlook == common.OutlookProgressing }) {
		st.since = st.Clock.Now()
	}
	if st.Clock.Since(st.since) < st.patience {
		return nil
	}
	var waiting []*task
	for _, s := range open {
		if s.Outlook == common.OutlookWaiting && s.task.Cloud {
			waiting = append(waiting, s.task)
		}
	}
	if len(waiting) == 0 {
		return errStandstill
	}
	defer func() { st.since = st.Clock.Now() }()
	if st.Shared && slices.ContainsFunc(waiting, func(t *task) bool { return st.usesProgressing(ctx, t) }) {
		return nil
	}
	if st.retriedAt == len(open) {
		return errStandstill
	}
	// What they wait for may have come about while they were backing off.
	st.retriedAt = len(open)
	return st.requestLook(ctx, waiting)
}

// usesProgressing reports whether the controller is still at work on something
// that an object uses, which another command may have begun.
func (r *run) usesProgressing(ctx context.Context, t *task) bool {
	return slices.ContainsFunc(t.Work.Uses, func(key graph.Key) bool {
		k, managed := catalog.For(key.GroupKind)
		if !managed {
			return false
		}
		// One that keeps failing would hold this command until its timeout.
		mg := k.New(key.Namespace != "")
		return r.client.Get(ctx, key.ObjectKey(), mg) == nil && mg.GetStatus().Trimtab.Outlook == common.OutlookProgressing &&
			mg.GetCondition(xpv2.TypeSynced).Reason != xpv2.ReasonReconcileError
	})
}

// unfinished is the error of a wait that ended short of its goal.
type unfinished struct {
	cause error
	open  []Sighting
	total int
	goal  string
}

func explain(cause error, open []Sighting, total int, goalName string) error {
	if !errors.Is(cause, errStandstill) && !errors.Is(cause, ErrTimeout) {
		return cause
	}
	return &unfinished{cause, open, total, goalName}
}

func (u *unfinished) Unwrap() error { return u.cause }

// Error says what is left and why, once for each cause, those that need a person first.
func (u *unfinished) Error() string {
	var causes []string
	affected := map[string][]graph.Key{}
	for _, stuck := range []bool{true, false} {
		for _, s := range u.open {
			if (s.Outlook == common.OutlookStuck) != stuck {
				continue
			}
			if affected[s.Text] == nil {
				causes = append(causes, s.Text)
			}
			affected[s.Text] = append(affected[s.Text], s.Key)
		}
	}
	var lines strings.Builder
	for _, text := range causes[:min(len(causes), maxCauses)] {
		who := affected[text][0].String()
		if others := len(affected[text]) - 1; others > 0 {
			who += " and " + Count(others, "other")
		}
		fmt.Fprintf(&lines, "\n  %s: %s", who, OneLine(text))
	}
	if len(causes) > maxCauses {
		lines.WriteString("\n  and more: `trimtab plan` lists all")
	}
	return fmt.Sprintf("%d of %d not %s, %s:%s", len(u.open), u.total, u.goal, u.cause, &lines)
}
