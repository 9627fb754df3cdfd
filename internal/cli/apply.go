package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

type applyOptions struct {
	setOptions
	paths   []string
	yes     bool
	timeout time.Duration
}

func (a *app) applyCommand() *cobra.Command {
	var o applyOptions
	cmd := &cobra.Command{
		Use:   "apply -f PATH",
		Short: "Make the cloud match the manifests",
		Long: `Check every manifest, store them, and work until each resource is Ready and
Synced. A manifest with an error applies nothing. The command stops early, with
the cause, once nothing that is left can make progress. Ctrl-C is safe: the next
run carries on.

Files with configs and no cloud resource change nothing in the cloud: each config
is tried, and the account or project that it leads to is shown.

With --prune it first shows what the set holds and the files do not, and asks. It
deletes that only once everything else has converged.`,
		Example: `  trimtab apply --sandbox -f examples/quickstart
  trimtab apply -f network/ -f databases/ --set prod --prune
  kustomize build . | trimtab apply -f - --context staging`,
		Args: noPaths,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.check(); err != nil {
				return err
			}
			manifests, err := a.load(o.paths)
			if err != nil {
				return err
			}
			a.warnOfOnlyCopies(manifests)
			return a.withSession(cmd.Context(), embedded.Run, func(s *session) error { return s.apply(cmd.Context(), manifests, o) })
		},
	}
	addFilesFlag(cmd, &o.paths)
	addTimeoutFlag(cmd, &o.timeout)
	addSetFlags(cmd, &o.setOptions)
	addYesFlag(cmd, &o.yes)
	return cmd
}

func noPaths(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("each path needs its own -f, as in `%s -f %s`", cmd.CommandPath(), args[0])
	}
	return nil
}

// load reads and checks manifests, and prints the warnings.
func (a *app) load(paths []string) ([]manifest.Object, error) {
	if len(paths) == 0 {
		return nil, errors.New("name the manifests with -f PATH")
	}
	objects, warnings, err := manifest.Load(paths, a.in)
	for _, warning := range warnings {
		a.say("Warning: %s", warning)
	}
	if problems, ok := errors.AsType[manifest.Problems](err); ok {
		return nil, fmt.Errorf("%s in the manifests, so nothing was done:\n%w", count(len(problems), "problem"), err)
	}
	return objects, err
}

func (s *session) apply(ctx context.Context, manifests []manifest.Object, o applyOptions) error {
	pruned, err := s.confirmPrune(ctx, manifests, o)
	if err != nil {
		return err
	}
	if len(pruned) > 0 {
		s.reach = everyKind // What was found by its mark is stored only after the controllers have started.
	}
	return within(ctx, o.timeout, func(ctx context.Context) error {
		if err := s.converge(ctx, manifests, o.set); err != nil {
			return err
		}
		return s.prune(ctx, pruned)
	})
}

func (s *session) converge(ctx context.Context, manifests []manifest.Object, set string) error {
	changes, err := s.prepare(ctx, manifests, set)
	if err != nil {
		return fmt.Errorf("nothing was applied:\n%w", err)
	}
	// Controllers start only afterwards, so that none acts on the spec of an earlier run.
	managed, err := s.write(ctx, changes)
	if err != nil {
		return err
	}
	if err := s.noteIdleReaders(ctx, changes); err != nil {
		return err
	}
	if len(managed) == 0 {
		if s.reach == storedKinds {
			s.reach = noKind // Nothing would wait for a change to a cloud resource, so none may begin.
		}
		return s.checkConfigs(ctx, changes)
	}
	last, err := s.await(ctx, managed, converged())
	if err == nil {
		last, err = s.refreshNotices(ctx, managed, last)
	}
	for _, seen := range last {
		for _, notice := range seen.report.Notices {
			s.say("Note: %s: %s", seen.id, oneLine(notice))
		}
	}
	if err != nil {
		return err
	}
	s.result("%s Ready and Synced.", count(len(managed), "resource"))
	return nil
}

func converged() goal {
	return goal{
		name:     "Ready",
		patience: managedPatience,
		present:  object.standing,
		absent:   standing{common.OutlookStuck, "it was being deleted, and is now gone: apply again to create it anew"},
	}
}
