package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

type applyOptions struct {
	setOptions
	consent
	paths   []string
	plan    string
	timeout time.Duration
}

func (a *app) applyCommand() *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply (-f PATH | -k DIR)",
		Short: "Make the cloud match the manifests",
		Long: `Make the plan that "trimtab plan" shows, carry it out and do nothing else, and
wait until each resource is Ready and Synced. A manifest with an error applies
nothing. What is blocked is not started, nor is what depends on it. Ctrl-C is
safe: running the command again carries on.

On a terminal it asks before an outage. With --prune it also asks before it deletes
what the set holds and the files do not, and does that last.

Files with configs and no cloud resource change nothing in the cloud: each config
is tried, and the account or project that it leads to is shown.`,
		Example: `  trimtab apply --sandbox -f examples/quickstart
  trimtab apply -f network/ -f databases/ --set prod --prune
  trimtab apply --plan reviewed.json
  trimtab apply -k overlays/staging --set staging --context staging`,
		Args: noPaths,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runApply(cmd.Context(), o) },
	}
	addFilesFlag(cmd, &o.paths)
	addTimeoutFlag(cmd, &o.timeout)
	addSetFlags(cmd, &o.setOptions)
	addYesFlag(cmd, &o.yes)
	cmd.Flags().BoolVar(&o.noOutage, "no-outage", false, "do nothing if the plan would interrupt service")
	cmd.Flags().StringVar(&o.plan, "plan", "", "carry out the plan in this `file`, or nothing if it is stale")
	return cmd
}

func noPaths(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("each path needs its own -f, as in `%s -f %s`", cmd.CommandPath(), args[0])
	}
	return nil
}

// input lets the keys open an encrypted backup.
func (a *app) input(ctx context.Context) manifest.Input {
	return manifest.Input{Stdin: a.in, Decrypt: func(text io.Reader) (io.Reader, error) { return a.keys.DecryptFile(ctx, text) }}
}

// load reads and checks manifests, and prints the warnings.
func (a *app) load(ctx context.Context, paths []string) ([]manifest.Object, error) {
	if len(paths) == 0 {
		return nil, errNoFiles
	}
	defer limitMemory()()
	objects, warnings, err := a.input(ctx).Load(paths)
	for _, warning := range warnings {
		a.say("Warning: %s", warning)
	}
	if problems, ok := errors.AsType[manifest.Problems](err); ok {
		return nil, fmt.Errorf("%s in the manifests, so nothing was done:\n%w", countProblems(problems), err)
	}
	return objects, err
}

func (a *app) runApply(ctx context.Context, o applyOptions) (err error) {
	var saved *plan.Saved
	if o.plan == "" {
		err = o.check(a)
	} else if saved, err = a.readPlan(ctx, o.plan, o); err == nil {
		// Saving a plan and applying it is the consent to all that it shows.
		o.paths, o.setOptions, o.yes = saved.Paths, setOptions{saved.Set, saved.Prune, saved.Regions}, true
		a.plannedInstallation = saved.Installation
		if errors.Is(a.findState(ctx), state.ErrNoState) {
			a.installation = cmp.Or(a.installation, saved.Installation)
		}
	}
	if err != nil {
		return err
	}
	defer withHeadroom()()
	manifests, err := a.load(ctx, o.paths)
	if err != nil {
		return err
	}
	return a.within(ctx, o.timeout, func(ctx context.Context) error {
		return a.withSession(ctx, embedded.Review, func(s *session) error { return s.apply(ctx, manifests, o, saved) })
	})
}

func (s *session) apply(ctx context.Context, manifests []manifest.Object, o applyOptions, saved *plan.Saved) error {
	options := s.planOptions(o.setOptions)
	// A saved plan is checked with the credentials that made it.
	if options.MayDefer = s.controlled() && saved == nil; saved != nil {
		options.ByMarks = saved.ByMarks
	}
	if options.ByMarks {
		s.warnOfOnlyCopies(manifests)
	}
	p, installation, err := s.plan(ctx, manifests, options)
	if err != nil {
		return err
	}
	if saved != nil && saved.Installation != installation {
		return fmt.Errorf("nothing was done, because the saved plan is for installation %s, and this is %s", saved.Installation, installation)
	}
	if saved != nil {
		if err := requireFresh(saved, p); err != nil {
			return err
		}
	}
	u := user{s.app, o.consent}
	if err := u.review(ctx, p, o.set); err != nil {
		return fmt.Errorf("nothing was applied or deleted, because %w", err)
	}
	defer s.timed("apply")()
	return apply.Apply(ctx, p, s.executor(p, u))
}

// review shows what a plan changes and deletes, and gets the consent that it needs.
func (u user) review(ctx context.Context, p *plan.Plan, set string) error {
	for _, line := range p.Remarks() {
		u.say("%s", line)
	}
	u.show("To change:", p.Where(func(s plan.Step) bool { return s.Action == plan.Update && (s.Cloud || s.Work.CallOff) }))
	u.show("To prune from set "+set+":", p.Where(func(s plan.Step) bool { return s.Work.Leaves }))
	if err := apply.Refusal(p); err != nil {
		return err
	}
	outages, pruned := len(p.Where(plan.Step.Interrupts)), len(p.Where(func(s plan.Step) bool { return s.Work.Remove }))
	if outages > 0 && (pruned == 0 || u.noOutage) {
		return u.AcceptOutages(ctx, outages)
	}
	if pruned == 0 {
		return nil
	}
	question := "Apply, and then delete " + count(pruned, "object") + "?"
	if outages > 0 {
		question = "This interrupts " + count(outages, "resource") + ". " + question
	}
	return u.acceptLoss(ctx, question)
}
