// Package plan says what a command would do: to the cloud, to secret stores and
// to the state. It runs the engine's own examination on each object and writes
// nothing. Package apply carries a plan out, and does no more than it lists.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

// FormatVersion changes when a field of the JSON form changes its meaning or goes.
const FormatVersion = 1

// readsAtOnce hides the clouds' latency. Their rate limits are kept elsewhere.
const readsAtOnce = 16

// Options say what to plan, and against what.
type Options struct {
	preview.Options
	// AsStored plans the stored objects as they are, in place of files: the preview of a take-over.
	AsStored bool
	// Set is the named set that the objects are applied in.
	Set string
	// Prune adds the deletion of the set's members that the files no longer hold.
	Prune bool
	// ByMarks also looks for members in the cloud, where no stored object records them.
	ByMarks bool
	// Regions, with those that the files use, limit the search by marks. With none, it covers every region.
	Regions []string
	// Delete plans the deletion of the files' objects, and of Named, in place of an apply.
	Delete bool
	Named  []client.Object
	// Target names an object that is to carry out Order or, with none, to get a new password. With no files, Named holds it.
	Target graph.Key
	Order  kind.Order

	// MayRename, if set, reports whether the state could still take another installation's name.
	MayRename func() bool

	// Controlled says that a controller keeps running on the stored objects.
	Controlled bool
	// MayDefer leaves it to that controller to ask the cloud, where this process cannot.
	MayDefer bool
	// Clock defaults to the real one.
	Clock clock.Clock
}

// Plan is what a command would do.
type Plan struct {
	FormatVersion int `json:"formatVersion"`
	// Steps has one entry for each object, sorted.
	Steps []Step `json:"objects"`
	// Summary counts the steps of each action that occurs.
	Summary  map[Action]int `json:"summary"`
	Warnings []string       `json:"warnings"`
	// Searched names where a prune looked for the set's marks.
	Searched []string `json:"searched,omitempty"`

	// inputs are the Secrets and configs of a plan with no state. They would be new every time.
	inputs []Step
}

// Empty reports whether all is as the files say. An adoption leaves it so.
func (p *Plan) Empty() bool { return len(p.Steps) == p.Summary[None]+p.Summary[Adopt] }

// Where returns the steps that keep accepts, those that are not shown included.
func (p *Plan) Where(keep func(Step) bool) []Step {
	return slices.DeleteFunc(slices.Concat(p.Steps, p.inputs), func(s Step) bool { return !keep(s) })
}

// planner makes one plan.
type planner struct {
	Options
	state   *preview.State
	entries map[graph.Key]*entry
	// declared are the objects of the files, in their order. leaving are those to delete.
	declared, leaving []*entry
	neighbours        *neighbours
	// graph relates the declared objects.
	graph *graph.Graph
	// searched names the places in which a prune looked for marks.
	searched []string

	mu       sync.Mutex
	warnings []string
	// silent holds the cause for each config and region whose cloud does not answer.
	silent map[lane]error
	// cutShort is the first read that the end of the context interrupted.
	cutShort error
}

// Make plans the apply, or the deletion, of objects. It writes neither to a cloud nor to o.Stored.
func Make(ctx context.Context, objects []manifest.Object, o Options) (*Plan, error) {
	o.Clock = cmp.Or[clock.Clock](o.Clock, clock.RealClock{})
	p := &planner{Options: o, state: preview.New(o.Options), entries: make(map[graph.Key]*entry, len(objects)), silent: map[lane]error{}}
	p.neighbours = &neighbours{planner: p}
	p.state.Env.Neighbours, p.state.Env.Pending, p.state.Env.Clock = p.neighbours, p.neighbours.pending, o.Clock

	phases := []func(context.Context) error{func(ctx context.Context) error { return p.stage(ctx, objects) }}
	switch {
	case o.Delete:
		phases = append(phases, p.findUnstored, p.examineDeletions, p.bringStandInsNeeds)
	case o.Order.Verb != "":
		phases = []func(context.Context) error{func(ctx context.Context) error { return p.stageOrder(ctx, objects) }, p.examineDeclared, p.requireOrder}
	case o.Target != graph.Key{}:
		phases = append(phases, p.stageRotation, p.examineDeclared, p.requireOnlyRotation)
	case o.AsStored:
		phases = append(phases, p.stageStored, p.examineDeclared)
	case o.Prune:
		phases = append(phases, p.examineDeclared, p.findPruned, p.examineDeletions)
	default:
		phases = append(phases, p.examineDeclared)
	}
	for _, phase := range append(phases, p.warnOfOthers) {
		err := phase(ctx)
		if ctx.Err() != nil {
			return nil, cmp.Or(p.cutShort, err, ctx.Err())
		}
		if err != nil {
			return nil, err
		}
	}
	return p.finish(), nil
}

func (p *planner) finish() *Plan {
	plan := &Plan{FormatVersion: FormatVersion, Steps: []Step{}, Summary: map[Action]int{}, Warnings: []string{}, Searched: p.searched}
	for _, e := range p.entries {
		e.assignWork()
		if p.graph != nil {
			e.listSurroundings(p.graph.Node(e.key))
		}
		if e.step.Cloud || p.Stored != nil || e.step.Action == Blocked {
			plan.Steps = append(plan.Steps, e.step)
			plan.Summary[e.step.Action]++
		} else {
			plan.inputs = append(plan.inputs, e.step)
		}
	}
	for _, steps := range [][]Step{plan.Steps, plan.inputs} {
		slices.SortFunc(steps, func(a, b Step) int { return a.Key().Compare(b.Key()) })
	}
	slices.Sort(p.warnings)
	plan.Warnings = append(plan.Warnings, slices.Compact(p.warnings)...)
	return plan
}

func (p *planner) warn(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func each[T any](ctx context.Context, items []T, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readsAtOnce)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return do(ctx, item)
		})
	}
	return group.Wait()
}
