package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

func (a *app) rotateCommand() *cobra.Command {
	var o errandOptions
	cmd := &cobra.Command{
		Use:   "rotate KIND NAME",
		Short: "Give a database or a SQL user a new password",
		Long: `Generate a new password, set it and publish it. A password from your own Secret
is sent again. Nothing else changes, and the manifest needs no edit.

With no stored state, name the manifests with -f.`,
		Example: `  trimtab rotate dbcluster orders
  trimtab rotate dbcluster orders -f infra/ --installation prod`,
		Args:              oneObject,
		ValidArgsFunction: completeKind,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.runErrand(cmd.Context(), args, o, rotate) },
	}
	addErrandFlags(cmd, &o)
	return cmd
}

func rotate(ctx context.Context, s *session, manifests []manifest.Object, options plan.Options) error {
	if s.mayLoseState() {
		s.warnOfOnlyCopies(manifests)
	}
	p, _, err := s.plan(ctx, manifests, options)
	if err != nil {
		return fmt.Errorf("nothing was rotated: %w", err)
	}
	for _, warning := range p.Warnings {
		s.say("Warning: %s", oneLine(warning))
	}
	if err := apply.Apply(ctx, p, s.executor(p, user{s.app, consent{noOutage: true}})); err != nil {
		return err
	}
	if err := s.requirePassword(ctx, options.Target); err != nil {
		return err
	}
	s.result("%s has its password set and published.", options.Target)
	return nil
}

// requirePassword fails if the rotation gave way to another state's, which leaves the object settled all the same.
func (s *session) requirePassword(ctx context.Context, key graph.Key) error {
	found, err := s.resourcesWhere(func(r resource) bool { return r.gvk().GroupKind() == key.GroupKind })
	if err != nil || len(found) == 0 {
		return err
	}
	o, err := s.fetch(ctx, found[0], client.ObjectKey{Namespace: key.Namespace, Name: key.Name})
	if err != nil {
		return err
	}
	status := o.status()
	if known := status.GetCondition(common.TypeSecretKnown); known.Reason == common.ReasonLost {
		return fmt.Errorf("%s: %s", key, oneLine(known.Message))
	}
	return nil
}
