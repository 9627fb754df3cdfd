package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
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
		Use:   "delete (-f PATH | KIND NAME)",
		Short: "Delete objects and their cloud resources",
		Long: `Show what would go, ask, then delete and wait: cloud resources first, then the
configs and Secrets that they needed. A resource whose policy is to orphan stays
in the cloud. If something blocks a deletion, the command names it and stops.`,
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
		err = errors.New("-f goes with neither KIND NAME nor -n: the manifests say what to delete, and each path needs its own -f")
	default:
		manifests, err = a.load(o.paths)
	}
	if err == nil && !a.inCluster() {
		if _, err = a.state().Read(); errors.Is(err, embedded.ErrNoState) {
			err = fmt.Errorf("%w: delete removes only what was applied with that --state", err)
		}
	}
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	return a.withSession(ctx, embedded.Run, func(s *session) error {
		targets, err := s.declared(ctx, manifests)
		if len(args) > 0 {
			targets, err = s.named(ctx, args, o.namespace)
		}
		if err != nil {
			return err
		}
		if len(targets) == 0 {
			s.result("Nothing to delete.")
			return nil
		}
		if err := cmp.Or(checkNotPaused(targets), checkProtection(targets)); err != nil {
			return err
		}
		if err := s.confirmRemoval(ctx, targets, o.yes); err != nil {
			return err
		}
		return within(ctx, o.timeout, func(ctx context.Context) error { return s.remove(ctx, targets) })
	})
}

// declared returns those of the manifests' objects that exist.
func (s *session) declared(ctx context.Context, manifests []manifest.Object) ([]object, error) {
	var found []object
	for _, m := range manifests {
		r, err := s.resourceOf(m.GroupVersionKind())
		if err != nil {
			return nil, err
		}
		o, err := s.fetch(ctx, r, client.ObjectKey{Namespace: m.Key().Namespace, Name: m.GetName()})
		switch {
		case err == nil:
			if err := checkApplied(m, o); err != nil {
				return nil, err
			}
			found = append(found, o)
		case apierrors.IsNotFound(err):
			s.say("%s is already gone.", m.Key())
		default:
			return nil, fmt.Errorf("read %s: %w", m.Key(), err)
		}
	}
	return found, nil
}

func (s *session) named(ctx context.Context, args []string, namespace string) ([]object, error) {
	o, err := s.find(ctx, args, namespace)
	if err == nil && o.resource.stage() == stageNamespaces {
		err = s.checkVacant(ctx, o.GetName())
	}
	return []object{o}, err
}
