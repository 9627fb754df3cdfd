// Package apply carries out a plan, and waits. It stores each object with a
// permit for what the plan showed; a controller, here or elsewhere, does the rest.
package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

// requestsAtOnce lets writes share their fsyncs, and hides a cluster's latency.
const requestsAtOnce = 16

// Server is the API server that holds the objects, with its controllers.
type Server interface {
	// Client is first called when there is something to write, and may start the server.
	Client(ctx context.Context) (client.Client, error)
	// Watch feeds store with a kind's objects, as *unstructured.Unstructured, until ctx ends.
	// It calls fail if it cannot go on. An empty namespace means all.
	Watch(ctx context.Context, gvk schema.GroupVersionKind, namespace string, store cache.ReflectorStore, fail func(error)) error
	// Collect makes sure that the garbage collector runs.
	Collect(ctx context.Context) error
	// Control makes sure that controllers run for the permits of a plan. Both are
	// told first of the kinds that will get objects. The channel reports a failure.
	Control(ctx context.Context, planID string) (<-chan error, error)
	// Unanswered reports whether a pass over an object is known to be waiting for the cloud.
	Unanswered(graph.Key) bool
	// ManagedKinds returns the namespaced kinds, of any provider, that stand for cloud resources.
	ManagedKinds() ([]schema.GroupVersionKind, error)
}

// User is whoever runs the command.
type User interface {
	// Result prints a line of the outcome, and Say a line about the way there.
	Result(format string, args ...any)
	Say(format string, args ...any)
	// Progress starts to show a wait for total objects to be as goal says.
	Progress(goal string, total int) Progress
	// AcceptOutages returns nil if the user accepts the outages that were just shown.
	AcceptOutages(ctx context.Context, objects int) error
}

// Progress shows how a wait is going.
type Progress interface {
	Update(changed, open []Sighting)
	Close()
}

// Options say where a plan is carried out, and for whom.
type Options struct {
	Server Server
	User   User
	Clock  clock.WithTicker
	// Embedded says that the server is Trimtab's own, which gets its namespaces as they are needed.
	Embedded bool
	// Shared says that others may write, and that a controller runs on every object.
	Shared bool
}

// run is one command.
type run struct {
	Options
	// id names the plan in its permits.
	id     string
	client client.Client
}

func newRun(o Options) *run { return &run{Options: o, id: uuid.NewString()} }

func (r *run) connect(ctx context.Context) (err error) {
	if r.client == nil {
		r.client, err = r.Server.Client(ctx)
	}
	return err
}

// Refusal returns why nothing of a plan may be started. A deletion that is
// blocked holds up all else: the rest could leave a database with no members.
func Refusal(p *plan.Plan) error {
	var causes []string
	for _, s := range p.Where(func(s plan.Step) bool { return s.Work.Leaves && s.Action == plan.Blocked }) {
		causes = append(causes, fmt.Sprintf("\n  %s: %s", s.Object(), OneLine(s.Reason)))
	}
	if causes == nil {
		return nil
	}
	return fmt.Errorf("a deletion is blocked:%s", strings.Join(causes[:min(len(causes), maxCauses)], ""))
}

// Apply stores what the plan lists, waits for it, and only then prunes.
func Apply(ctx context.Context, p *plan.Plan, o Options) error {
	if err := Refusal(p); err != nil {
		return fmt.Errorf("nothing was applied or deleted, because %w", err)
	}
	r := newRun(o)
	declared := p.Where(func(s plan.Step) bool { return !s.Work.Leaves })
	written, err := r.store(ctx, declared)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(declared, func(s plan.Step) bool { return s.Cloud || s.Action == plan.Blocked }) {
		err = r.converge(ctx, declared, written)
	} else {
		err = r.checkConfigs(ctx, declared)
	}
	if err != nil {
		return err
	}
	if pruned := p.Where(func(s plan.Step) bool { return s.Work.Remove }); len(pruned) > 0 {
		return r.remove(ctx, pruned)
	}
	return nil
}

// Delete removes what the plan lists. It fails afterwards if the fate of any resource is unknown.
func Delete(ctx context.Context, p *plan.Plan, o Options) error {
	if err := Refusal(p); err != nil {
		return fmt.Errorf("nothing was deleted, because %w", err)
	}
	removed, unknown := p.Where(func(s plan.Step) bool { return s.Work.Remove }), blockedIn(p.Steps)
	var err error
	if len(removed) > 0 {
		err = newRun(o).remove(ctx, removed)
	} else if len(unknown) == 0 {
		o.User.Result("Nothing to delete.")
	}
	if len(unknown) > 0 {
		err = errors.Join(err, explain(errStandstill, unknown, len(removed)+len(unknown), "deleted"))
	}
	return err
}

func blockedIn(steps []plan.Step) (blocked []Sighting) {
	for _, s := range steps {
		if s.Action == plan.Blocked {
			blocked = append(blocked, Sighting{Key: s.Key(), Standing: Standing{common.OutlookStuck, s.Reason}})
		}
	}
	return blocked
}

// each runs do for all items, several at a time, and stops at the first error.
func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for _, item := range items {
		group.Go(func() error { return do(ctx, item) })
	}
	return group.Wait()
}

// Count writes a number with its noun.
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// OneLine keeps text from a user or a cloud from passing for further lines of ours.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
