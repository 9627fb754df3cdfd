package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

// setOptions are the flags that plan and apply share.
type setOptions struct {
	set     string
	prune   bool
	regions []string
}

func addSetFlags(cmd *cobra.Command, o *setOptions) {
	cmd.Flags().StringVar(&o.set, "set", "", "`name` of the set that the objects are members of")
	cmd.Flags().BoolVar(&o.prune, "prune", false, "delete the set's members that the files no longer hold")
	cmd.Flags().StringSliceVar(&o.regions, "prune-region", nil, "with --installation, also look for members in this AWS `region`; repeats")
}

func (o setOptions) check() error {
	if problems := validation.IsValidLabelValue(o.set); len(problems) > 0 {
		return fmt.Errorf("--set %q: %s", o.set, strings.Join(problems, "; "))
	}
	if o.prune && o.set == "" {
		return errors.New("--prune needs --set NAME: it deletes only what an earlier apply of that set made")
	}
	if len(o.regions) > 0 && !o.prune {
		return errors.New("--prune-region goes with --prune")
	}
	return nil
}

// mayLoseState reports whether this looks like a job that starts with no stored state.
func (a *app) mayLoseState() bool { return a.installation != "" && !a.inCluster() }

func (a *app) makePlan(ctx context.Context, manifests []manifest.Object, o setOptions, against preview.Options) (*plan.Plan, error) {
	if len(o.regions) > 0 && !a.mayLoseState() {
		return nil, errors.New("--prune-region is for a prune by marks, which needs --installation and no cluster")
	}
	return plan.Make(ctx, manifests, plan.Options{Options: against, Set: o.set, Prune: o.prune, ByMarks: a.mayLoseState(), Regions: o.regions})
}

// warnOfOnlyCopies names the secrets that would go with the state directory.
func (a *app) warnOfOnlyCopies(manifests []manifest.Object) {
	if !a.mayLoseState() {
		return
	}
	inState := map[manifest.Key]bool{}
	for _, m := range manifests {
		inState[m.Key()] = m.GetKind() == binding.KindStoreConfig && isLocalStore(m.Defaulted())
	}
	for _, m := range manifests {
		k, mg := m.Managed()
		if mg == nil || !k.MakesSecret(mg) || engine.PolicyOf(mg).OnlyObserves() {
			continue
		}
		if store, named := binding.StoreConfigOf(binding.FamilyOf(m.Key().Group), mg); !named || inState[manifest.ConfigKey(store)] {
			a.say("Warning: %s:%d: %s: its generated secret is in no outside store, so it is lost with %s: keep that directory, "+
				"or set publishConnectionDetailsTo to Vault or Secrets Manager", m.File, m.Line, m.Key(), a.stateDir)
		}
	}
}

// isLocalStore reports whether a StoreConfig keeps its entries in the API server that holds it.
func isLocalStore(store *unstructured.Unstructured) bool {
	source := binding.StringField(store, "spec.kubernetes.auth.source")
	return binding.StringField(store, "spec.type") == string(config.StoreKubernetes) && (source == "" || source == string(xpv2.CredentialsSourceNone))
}

// confirmPrune shows what --prune would delete and asks, before anything is written.
func (s *session) confirmPrune(ctx context.Context, manifests []manifest.Object, o applyOptions) (steps []plan.Step, err error) {
	if !o.prune {
		return nil, nil
	}
	var p *plan.Plan
	if err := s.withPreview(ctx, func(against preview.Options) (err error) {
		p, err = s.makePlan(ctx, manifests, o.setOptions, against)
		return err
	}); err != nil {
		return nil, err
	}
	for _, line := range p.Remarks() {
		s.say("%s", line)
	}
	if steps = slices.DeleteFunc(p.Steps, func(step plan.Step) bool { return step.Pruned == nil }); len(steps) == 0 {
		return nil, nil
	}
	s.say("To prune from set %s:", o.set)
	for _, step := range steps {
		s.say("%s", strings.Join(step.Lines(), "\n"))
	}
	if slices.ContainsFunc(steps, func(step plan.Step) bool { return step.Action == plan.Blocked }) {
		return nil, errors.New("nothing was applied or deleted, because a deletion is blocked: clear its cause in an apply without --prune")
	}
	return steps, s.confirm(ctx, "Apply, and then delete "+count(len(steps), "object")+"?", o.yes)
}

// prune deletes what confirmPrune showed.
func (s *session) prune(ctx context.Context, steps []plan.Step) error {
	if len(steps) == 0 {
		return nil
	}
	objects := make([]object, len(steps))
	for i, step := range steps {
		r, err := s.resourceOf(step.Pruned.GetObjectKind().GroupVersionKind())
		if err != nil {
			return err
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(step.Pruned)
		if err != nil {
			return err
		}
		objects[i] = object{&unstructured.Unstructured{Object: content}, r}
	}
	if err := each(ctx, objects, s.storeIfNew); err != nil {
		return err
	}
	return s.remove(ctx, objects)
}

// storeIfNew stores the stand-in for a resource that was found by its mark.
func (s *session) storeIfNew(ctx context.Context, o object) error {
	if o.GetResourceVersion() != "" {
		return nil
	}
	var err error
	if name := o.GetNamespace(); name != "" {
		err = client.IgnoreAlreadyExists(s.client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}))
	}
	if err == nil {
		err = s.client.Create(ctx, o.Unstructured)
	}
	if err != nil {
		return fmt.Errorf("store %s in order to delete it: %w", o, err)
	}
	return nil
}
