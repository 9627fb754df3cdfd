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

	"github.com/trimtab-cloud/trimtab/internal/embedded"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

// errandOptions are those of a command that does one thing to one object.
type errandOptions struct {
	paths     []string
	namespace string
	timeout   time.Duration
}

// errand is such a command. The options name its target.
type errand func(context.Context, *session, []manifest.Object, plan.Options) error

func addErrandFlags(cmd *cobra.Command, o *errandOptions) {
	addFilesFlag(cmd, &o.paths)
	addNamespaceFlag(cmd, &o.namespace)
	addTimeoutFlag(cmd, &o.timeout)
}

func (a *app) runErrand(ctx context.Context, args []string, o errandOptions, run errand) (err error) {
	var manifests []manifest.Object
	purpose := embedded.Review
	if len(o.paths) > 0 {
		manifests, err = a.load(ctx, o.paths)
	} else {
		purpose = embedded.Run // A name is looked up through the API server.
		if err = a.findState(ctx); errors.Is(err, state.ErrNoState) {
			err = fmt.Errorf("%w: say where it is with --state, or name the manifests with -f or -k", err)
		}
	}
	if err != nil {
		return err
	}
	return a.within(ctx, o.timeout, func(ctx context.Context) error {
		return a.withSession(ctx, purpose, func(s *session) (err error) {
			options := plan.Options{MayDefer: s.controlled()}
			if manifests == nil {
				named, err := s.find(ctx, args, o.namespace)
				if err != nil {
					return err
				}
				options.Target, options.Named = graph.KeyOf(named), append(options.Named, s.typed(named))
			} else if options.Target, err = declaredAs(manifests, args, o.namespace); err != nil {
				return err
			}
			return run(ctx, s, manifests, options)
		})
	})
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
