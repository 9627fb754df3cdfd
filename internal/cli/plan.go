package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

type planOptions struct {
	setOptions
	paths            []string
	format, out      string
	timeout          time.Duration
	detailedExitCode bool
}

func (a *app) planCommand() *cobra.Command {
	var o planOptions
	cmd := &cobra.Command{
		Use:   "plan (-f PATH | -k DIR)",
		Short: "Show what apply would change",
		Long: `Compare the manifests with the live cloud, field by field, and show what apply
would do. It writes nothing, to the cloud or to the state.
Against a cluster and with no -f or -k, it compares the objects that the cluster holds,
which previews a take-over.

With --out it also saves the plan, for "trimtab apply --plan". The exit code is 1
if an object is blocked, since apply would fail.`,
		Example: `  trimtab plan --sandbox -f examples/quickstart
  trimtab plan -f infra/ --installation prod --set prod --prune -o markdown
  trimtab plan -f infra/ --out reviewed.json
  trimtab plan --context prod`,
		Args: noPaths,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runPlan(cmd.Context(), o) },
	}
	addFilesFlag(cmd, &o.paths)
	addSetFlags(cmd, &o.setOptions)
	addOutputFlag(cmd, &o.format, "text", "json", "markdown")
	addTimeoutFlag(cmd, &o.timeout)
	cmd.Flags().StringVar(&o.out, "out", "", "save the plan in this `file`, which holds no secret and is encrypted if there is a key")
	cmd.Flags().BoolVar(&o.detailedExitCode, "detailed-exitcode", false, "exit with 2 if there are changes")
	return cmd
}

func (a *app) runPlan(ctx context.Context, o planOptions) error {
	if err := o.check(a); err != nil {
		return err
	}
	if o.out != "" && len(o.paths) == 0 {
		return errors.New("--out needs -f PATH or -k DIR: a saved plan is a plan of files")
	}
	defer withHeadroom()()
	var p *plan.Plan
	var installation string
	err := a.within(ctx, o.timeout, func(ctx context.Context) (err error) {
		p, installation, err = a.planFor(ctx, o)
		return err
	})
	if err == nil && o.out != "" && p.Summary[plan.Blocked] == 0 {
		err = a.savePlan(ctx, o.out, p.Save(plan.Request{
			Target: a.target(), Installation: installation, Paths: o.paths, Set: o.set, Prune: o.prune, ByMarks: a.mayLoseState(), Regions: o.regions,
		}))
	}
	if err == nil {
		err = a.printPlan(p, o.format)
	}
	switch {
	case err != nil:
		return err
	case p.Summary[plan.Blocked] > 0:
		return fmt.Errorf("apply would fail, with %s blocked", count(p.Summary[plan.Blocked], "object"))
	case o.detailedExitCode && !p.Empty():
		return errChanges
	}
	return nil
}

// planFor plans the files or, given none, what a cluster holds.
func (a *app) planFor(ctx context.Context, o planOptions) (p *plan.Plan, installation string, err error) {
	options := a.planOptions(o.setOptions)
	if options.AsStored = len(o.paths) == 0 && o.set == "" && a.inCluster(); options.AsStored {
		err = a.withPreview(ctx, func(against basis) (err error) {
			p, err = against.plan(ctx, nil, options)
			return err
		})
		return p, "", err
	}
	// The files load while the state opens. Their faults come first.
	loading, cancel := context.WithCancel(ctx)
	defer cancel()
	load := sync.OnceValues(func() ([]manifest.Object, error) { return a.load(ctx, o.paths) })
	go func() {
		if _, err := load(); err != nil {
			cancel()
		}
	}()
	err = a.withPreview(loading, func(against basis) error {
		manifests, err := load()
		if err != nil {
			return err
		}
		if options.ByMarks {
			a.warnOfOnlyCopies(manifests)
		}
		installation = against.Installation
		p, err = against.plan(ctx, manifests, options)
		return err
	})
	_, loadErr := load()
	return p, installation, cmp.Or(loadErr, err)
}

func (a *app) printPlan(p *plan.Plan, format string) (err error) {
	switch format {
	case "json":
		encoder := json.NewEncoder(a.out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		err = encoder.Encode(p)
	case "markdown":
		_, err = io.WriteString(a.out, p.Markdown())
	default:
		_, err = io.WriteString(a.out, p.Text(a.out.isTerminal() && os.Getenv("NO_COLOR") == ""))
	}
	return err
}
