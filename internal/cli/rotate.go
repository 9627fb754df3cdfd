package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

type rotateOptions struct {
	paths     []string
	namespace string
	timeout   time.Duration
}

func (a *app) rotateCommand() *cobra.Command {
	var o rotateOptions
	cmd := &cobra.Command{
		Use:   "rotate KIND NAME",
		Short: "Give a database a new password",
		Long: `Generate a new password, set it and publish it. A password from your own Secret
is sent again. Nothing else changes, and the manifest needs no edit.

With no stored state, name the manifests with -f.`,
		Example: `  trimtab rotate dbcluster orders
  trimtab rotate dbcluster orders -f infra/ --installation prod`,
		Args:              oneObject,
		ValidArgsFunction: completeKind,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.runRotate(cmd.Context(), args, o) },
	}
	addFilesFlag(cmd, &o.paths)
	addNamespaceFlag(cmd, &o.namespace)
	addTimeoutFlag(cmd, &o.timeout)
	return cmd
}

func (a *app) runRotate(ctx context.Context, args []string, o rotateOptions) (err error) {
	var manifests []manifest.Object
	purpose := embedded.Review
	if len(o.paths) > 0 {
		manifests, err = a.load(ctx, o.paths)
	} else {
		purpose = embedded.Run // A name is looked up through the API server.
		if err = a.findState(ctx); errors.Is(err, state.ErrNoState) {
			err = fmt.Errorf("%w: say where it is with --state, or name the manifests with -f", err)
		}
	}
	if err != nil {
		return err
	}
	return a.within(ctx, o.timeout, func(ctx context.Context) error {
		return a.withSession(ctx, purpose, func(s *session) error { return s.rotate(ctx, manifests, args, o.namespace) })
	})
}

func (s *session) rotate(ctx context.Context, manifests []manifest.Object, args []string, namespace string) (err error) {
	options := plan.Options{MayDefer: s.controlled()}
	if manifests == nil {
		named, err := s.find(ctx, args, namespace)
		if err != nil {
			return err
		}
		options.Rotate, options.Named = graph.KeyOf(named), append(options.Named, s.typed(named))
	} else if options.Rotate, err = declaredAs(manifests, args, namespace); err != nil {
		return err
	}
	if s.mayLoseState() {
		s.warnOfOnlyCopies(manifests)
	}
	p, _, err := s.plan(ctx, manifests, options)
	if err != nil {
		return fmt.Errorf("nothing was rotated: %w", err)
	}
	if err := apply.Apply(ctx, p, s.executor(p, user{s.app, consent{noOutage: true}})); err != nil {
		return err
	}
	s.result("%s has its password set and published.", options.Rotate)
	return nil
}

// declaredAs returns the object of the files that KIND NAME means.
func declaredAs(manifests []manifest.Object, args []string, namespace string) (graph.Key, error) {
	kind, name := kindAndName(args)
	var found []graph.Key
	for _, m := range manifests {
		key := m.Key()
		plural, _ := apimeta.UnsafeGuessKindToResource(m.GroupVersionKind())
		r := resource{APIResource: metav1.APIResource{Group: plural.Group, Version: plural.Version, Name: plural.Resource, Kind: key.Kind}}
		inScope := key.Namespace == namespace || key.Namespace == cmp.Or(namespace, metav1.NamespaceDefault)
		if key.Name == name && inScope && r.answersTo(kind) {
			found = append(found, key)
		}
	}
	if len(found) != 1 {
		return graph.Key{}, fmt.Errorf("the files hold %s named %s/%s: name one, with -n if it has a namespace", count(len(found), "object"), kind, name)
	}
	return found[0], nil
}
