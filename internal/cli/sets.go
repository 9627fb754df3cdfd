package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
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
	cmd.Flags().StringSliceVar(&o.regions, "prune-region", nil, "with --installation, look for members only in this `region` and those of the files; repeats")
}

func (o setOptions) check(a *app) error {
	if problems := validation.IsValidLabelValue(o.set); len(problems) > 0 {
		return fmt.Errorf("--set %q: %s", o.set, strings.Join(problems, "; "))
	}
	if o.prune && o.set == "" {
		return errors.New("--prune needs --set NAME: it deletes only what an earlier apply of that set made")
	}
	if len(o.regions) > 0 && !o.prune {
		return errors.New("--prune-region goes with --prune")
	}
	if len(o.regions) > 0 && !a.mayLoseState() {
		return errors.New("--prune-region is for a prune by marks, which needs --installation and no cluster")
	}
	return nil
}

// mayLoseState reports whether this looks like a job that starts with no stored state.
func (a *app) mayLoseState() bool { return a.installation != "" && !a.inCluster() }

func (a *app) planOptions(o setOptions) plan.Options {
	return plan.Options{Set: o.set, Prune: o.prune, ByMarks: a.mayLoseState(), Regions: o.regions}
}

// warnOfOnlyCopies names the secrets that would go with the state directory.
func (a *app) warnOfOnlyCopies(manifests []manifest.Object) {
	if a.inBucket() {
		return
	}
	inState := map[graph.Key]bool{}
	for _, m := range manifests {
		inState[m.Key()] = m.GetKind() == binding.KindStoreConfig && keepsInState(m)
	}
	for _, m := range manifests {
		k, mg := m.Managed()
		if mg == nil || !k.MakesSecret(mg) || engine.PolicyOf(mg).OnlyObserves() {
			continue
		}
		if store, named := binding.StoreConfigOf(binding.FamilyOf(m.Key().Group), mg); !named || inState[graph.ConfigKey(store)] {
			a.say("Warning: %s:%d: %s: its generated secret is in no outside store, so it is lost with %s: keep that directory, "+
				"or set publishConnectionDetailsTo to Vault or Secrets Manager", m.File, m.Line, m.Key(), a.stateAt)
		}
	}
}

func keepsInState(store manifest.Object) bool {
	var spec config.StoreSpec
	fields, _ := store.Defaulted().Object["spec"].(map[string]any)
	return runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spec) == nil && !spec.Outside()
}
