package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

type deleteOptions struct {
	paths     []string
	namespace string
	yes       bool
	timeout   time.Duration
}

func (a *app) deleteCommand() *cobra.Command {
	var o deleteOptions
	cmd := &cobra.Command{
		Use:   "delete (-f PATH | -k DIR | KIND NAME)",
		Short: "Delete objects and their cloud resources",
		Long: `Ask the cloud, show what would go, ask you, then delete and wait: cloud resources
first, then the configs and Secrets that they needed. A resource whose policy is
to orphan stays in the cloud. If a deletion is blocked, nothing is deleted.`,
		Example: `  trimtab delete --sandbox -f examples/quickstart
  trimtab delete dbcluster orders -n shop --yes`,
		Args:              cobra.MaximumNArgs(2),
		ValidArgsFunction: completeKind,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.runDelete(cmd, args, o) },
	}
	addFilesFlag(cmd, &o.paths)
	addNamespaceFlag(cmd, &o.namespace)
	addYesFlag(cmd, &o.yes)
	addTimeoutFlag(cmd, &o.timeout)
	return cmd
}

func (a *app) runDelete(cmd *cobra.Command, args []string, o deleteOptions) (err error) {
	var manifests []manifest.Object
	switch {
	case len(o.paths) == 0:
		err = oneObject(cmd, args)
	case len(args) > 0 || o.namespace != "":
		err = errors.New("-f goes with neither KIND NAME nor -n, and nor does -k: the manifests say what to delete, and each path needs its own -f")
	default:
		manifests, err = a.load(cmd.Context(), o.paths)
	}
	if err == nil && !a.mayLoseState() {
		if err = a.findState(cmd.Context()); errors.Is(err, state.ErrNoState) {
			err = fmt.Errorf("%w: say where it is with --state, or find the resources by their marks with --installation", err)
		}
	}
	if err != nil {
		return err
	}
	return a.within(cmd.Context(), o.timeout, func(ctx context.Context) error {
		purpose := embedded.Review
		if len(args) > 0 {
			purpose = embedded.Run // A name is looked up through the API server.
		}
		return a.withSession(ctx, purpose, func(s *session) error { return s.delete(ctx, manifests, args, o) })
	})
}

func (s *session) delete(ctx context.Context, manifests []manifest.Object, args []string, o deleteOptions) error {
	options := plan.Options{Delete: true, MayDefer: s.controlled()}
	if len(args) > 0 {
		named, err := s.find(ctx, args, o.namespace)
		if err != nil {
			return err
		}
		options.Named = append(options.Named, s.typed(named))
	}
	p, _, err := s.plan(ctx, manifests, options)
	if err != nil {
		return err
	}
	for _, line := range p.Remarks() {
		s.say("%s", line)
	}
	for _, step := range p.Where(func(step plan.Step) bool { return !step.Work.Leaves && step.Action == plan.None }) {
		s.say("%s %s.", step.Object(), step.Reason)
	}
	s.show("To delete:", p.Where(func(step plan.Step) bool { return step.Work.Leaves }))
	u := user{s.app, consent{yes: o.yes}}
	if n := len(p.Where(func(step plan.Step) bool { return step.Work.Remove })); n > 0 && apply.Refusal(p) == nil {
		if err := u.acceptLoss(ctx, "Delete "+count(n, "object")+"?"); err != nil {
			return fmt.Errorf("nothing was deleted, because %w", err)
		}
	}
	return apply.Delete(ctx, p, s.executor(p, u))
}
