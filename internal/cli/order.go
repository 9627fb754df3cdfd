package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

type orderOptions struct {
	errandOptions
	consent
	kind.Order
	dryRun bool
}

const orderHelp = `

It shows its plan and follows the progress. Ctrl-C is safe: running it again carries on.
With no stored state, name the manifests with -f. kubectl and GitOps make the same
request with the annotation `

// orderCommand completes the command for a verb.
func (a *app) orderCommand(verb kind.Verb, o *orderOptions, cmd *cobra.Command) *cobra.Command {
	cmd.Use, cmd.Long = string(verb)+" KIND NAME", cmd.Long+orderHelp+verb.Annotation()+"."
	cmd.Args, cmd.ValidArgsFunction = oneObject, completeKind
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if o.Verb, o.Token = verb, kind.RandomID(); verb == kind.TakeSnapshot {
			o.To = cmp.Or(o.To, time.Now().UTC().Format("20060102-150405"))
		}
		return a.runErrand(cmd.Context(), args, o.errandOptions, func(ctx context.Context, s *session, manifests []manifest.Object, options plan.Options) error {
			return s.order(ctx, manifests, options, *o)
		})
	}
	addErrandFlags(cmd, &o.errandOptions)
	addYesFlag(cmd, &o.yes)
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the plan, and do nothing")
	return cmd
}

func (a *app) failoverCommand() *cobra.Command {
	var o orderOptions
	cmd := a.orderCommand(kind.FailOver, &o, &cobra.Command{
		Short: "Move a database's writer",
		Long: `Make a reader of a cluster its writer, a Multi-AZ instance's standby its primary,
or another region the primary of a global database. That last waits until the
region has caught up, unless --allow-data-loss is given.`,
		Example: `  trimtab failover dbcluster orders --to orders-2
  trimtab failover globalcluster orders --to eu-central-1
  trimtab failover globalcluster orders --to eu-central-1 --allow-data-loss`,
	})
	cmd.Flags().StringVar(&o.To, "to", "", "`identifier` of the member (default: the best reader), or the region of a global database")
	cmd.Flags().BoolVar(&o.AllowDataLoss, "allow-data-loss", false, "fail a global database over without its primary region, losing what has not been replicated")
	return cmd
}

func (a *app) restartCommand() *cobra.Command {
	return a.orderCommand(kind.Restart, &orderOptions{}, &cobra.Command{
		Short: "Restart a database, one member at a time",
		Long: `Restart a cluster's readers one at a time, fail over once, and restart the old
writer; or restart one instance. Parameters that wait for a restart take effect.`,
		Example: `  trimtab restart dbcluster orders`,
	})
}

func (a *app) promoteCommand() *cobra.Command {
	return a.orderCommand(kind.Promote, &orderOptions{}, &cobra.Command{
		Short: "Make a replica a database of its own",
		Long: `End the replication of a replica instance or cluster, or take a secondary cluster
out of its global database. This cannot be undone.`,
		Example: `  trimtab promote dbinstance reports-replica`,
	})
}

func (a *app) snapshotCommand() *cobra.Command {
	var o orderOptions
	cmd := a.orderCommand(kind.TakeSnapshot, &o, &cobra.Command{
		Short:   "Take a snapshot of a database",
		Long:    `Take a manual snapshot, and keep the database's password with it.`,
		Example: `  trimtab snapshot dbcluster orders --label before-migration`,
	})
	cmd.Flags().StringVar(&o.To, "label", "", "`text` that follows the database's identifier in the snapshot's (default: the time)")
	return cmd
}

func (s *session) order(ctx context.Context, manifests []manifest.Object, options plan.Options, o orderOptions) error {
	options.Order = o.Order
	p, _, err := s.plan(ctx, manifests, options)
	if err != nil {
		return fmt.Errorf("nothing was done: %w", err)
	}
	steps := p.Where(func(step plan.Step) bool { return step.Key() == options.Target })
	s.show("To do:", steps)
	u := user{s.app, o.consent}
	switch {
	case o.dryRun:
		return nil
	case o.AllowDataLoss:
		err = u.acceptLoss(ctx, "This loses whatever has not been replicated. Go on?")
	case o.Verb == kind.Promote:
		err = u.acceptLoss(ctx, "A promotion cannot be undone. Go on?")
	case len(steps[0].Outages) > 0:
		err = u.AcceptOutages(ctx, 1)
	}
	if err != nil {
		return fmt.Errorf("nothing was done, because %w", err)
	}
	if err := apply.Order(ctx, p, s.executor(p, u)); err != nil {
		return err
	}
	s.result("The %s request for %s is done.", o.Verb, options.Target)
	return nil
}
