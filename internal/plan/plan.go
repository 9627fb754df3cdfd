// Package plan says what an apply would do. It runs the reconciler's own
// read-and-decide step on each object, and stops where that would write.
package plan

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

// FormatVersion changes when a field of the JSON form changes its meaning or goes.
const FormatVersion = 1

// readsAtOnce hides the clouds' latency. Their rate limits are kept elsewhere.
const readsAtOnce = 16

// Options say what to plan against.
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
	// Regions are searched by marks, besides those that the files use.
	Regions []string
}

// Action is what apply would do about an object.
type Action string

// The actions.
const (
	None   Action = "none"
	Create Action = "create"
	Update Action = "update"
	Delete Action = "delete"
	// Adopt takes on an existing resource that already matches, with no write.
	Adopt Action = "adopt"
	// Release deletes the object and leaves the cloud alone.
	Release Action = "release"
	// Differs reports differences that the management policies forbid repairing.
	Differs Action = "differs"
	// Wait is for work that the cloud has under way.
	Wait Action = "wait"
	// Blocked makes apply fail.
	Blocked Action = "blocked"
)

// Plan is what an apply would do.
type Plan struct {
	FormatVersion int `json:"formatVersion"`
	// Steps has one entry for each object, sorted.
	Steps []Step `json:"objects"`
	// Summary counts the steps of each action that occurs.
	Summary  map[Action]int `json:"summary"`
	Warnings []string       `json:"warnings"`
	// Searched names where a prune looked for the set's marks.
	Searched []string `json:"searched,omitempty"`
}

// Step is what an apply would do about one object.
type Step struct {
	Action     Action `json:"action"`
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
	// Cloud is false for a Secret, a Namespace or a config.
	Cloud        bool   `json:"cloud"`
	ExternalName string `json:"externalName,omitempty"`
	Location     string `json:"location,omitempty"`
	// Reason says why the step is blocked, or what it waits for.
	Reason  string   `json:"reason,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	// Adopts says that an existing resource becomes this object's.
	Adopts bool `json:"adopts,omitempty"`
	// Drift says that the resource was deleted outside Trimtab.
	Drift         bool     `json:"drift,omitempty"`
	DestroysData  bool     `json:"destroysData,omitempty"`
	FinalSnapshot string   `json:"finalSnapshot,omitempty"`
	Notes         []string `json:"notes,omitempty"`

	// Pruned is the object to delete. It has no resource version if it was
	// found by its mark, and has to be stored first.
	Pruned client.Object `json:"-"`
}

// Change is one field that differs or, in a create, is sent.
type Change struct {
	// Path is under spec.forProvider or is a key of the ownership mark. If Local, it starts at the object's root.
	Path string `json:"path"`
	// Local says that the change is to the stored object, and is not sent to a cloud.
	Local bool `json:"local,omitempty"`
	// Old and New are absent where there is no value, and when Sensitive.
	Old json.RawMessage `json:"old,omitempty"`
	New json.RawMessage `json:"new,omitempty"`
	// Unknown says that New, or a part of it, is known only after apply.
	Unknown   bool `json:"unknown,omitempty"`
	Sensitive bool `json:"sensitive,omitempty"`
	Outage    bool `json:"outage,omitempty"`
	// Deferred says that the change waits for the maintenance window.
	Deferred bool `json:"deferred,omitempty"`
	// Drift says that the cloud's value was changed outside Trimtab.
	Drift bool `json:"drift,omitempty"`
}

func newStep(o client.Object, action Action) Step {
	apiVersion, kind := o.GetObjectKind().GroupVersionKind().ToAPIVersionAndKind()
	return Step{Action: action, APIVersion: apiVersion, Kind: kind, Namespace: o.GetNamespace(), Name: o.GetName()}
}

// Object returns Kind/name or Kind/namespace/name.
func (s Step) Object() string {
	key := manifest.Key{Namespace: s.Namespace, Name: s.Name}
	key.Kind = s.Kind
	return key.String()
}

func (s *Step) block(reason string) { s.Action, s.Reason = Blocked, reason }

// Empty reports whether all is as the files say. An adoption leaves it so.
func (p *Plan) Empty() bool { return len(p.Steps) == p.Summary[None]+p.Summary[Adopt] }

// Make plans the apply of objects. It writes neither to a cloud nor to o.Stored.
func Make(ctx context.Context, objects []manifest.Object, o Options) (*Plan, error) {
	p := &planner{Options: o, state: preview.New(o.Options), entries: make(map[manifest.Key]*entry, len(objects))}
	if err := p.stage(ctx, objects); err != nil {
		return nil, err
	}
	if o.AsStored {
		if err := p.stageStored(ctx); err != nil {
			return nil, err
		}
	}
	for _, wave := range p.waves() {
		if err := each(ctx, wave, p.examine); err != nil {
			return nil, err
		}
	}
	p.blockRivals()
	p.warnOfStaleMarks()

	plan := &Plan{FormatVersion: FormatVersion, Steps: []Step{}, Summary: map[Action]int{}, Warnings: []string{}}
	for _, e := range p.ordered {
		// With no state, Secrets and configs are only inputs: they would be new in every plan.
		if e.managed != nil || o.Stored != nil || e.step.Action == Blocked {
			plan.Steps = append(plan.Steps, e.step)
		}
	}
	if o.Prune {
		pruned, err := p.prune(ctx)
		if err != nil {
			return nil, err
		}
		plan.Steps, plan.Searched = append(plan.Steps, pruned...), p.searched
	}
	slices.SortFunc(plan.Steps, func(a, b Step) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.APIVersion, b.APIVersion))
	})
	for _, step := range plan.Steps {
		plan.Summary[step.Action]++
	}
	slices.Sort(p.warnings)
	plan.Warnings = append(plan.Warnings, slices.Compact(p.warnings)...)
	return plan, ctx.Err()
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
