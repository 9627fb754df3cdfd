package e2e

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/importer"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

// plannedSet is the set that plans and their applies are in.
const plannedSet = "prod"

// planFiles are the manifests of a plan.
type planFiles = []*unstructured.Unstructured

// withState is a plan against the API server, in plannedSet.
func (e *env) withState() plan.Options {
	o := e.withNoState()
	o.Stored = e.client
	return o
}

// withNoState is the plan of a fresh job that has only the installation's name.
func (e *env) withNoState() plan.Options {
	return plan.Options{Set: plannedSet, Options: preview.Options{
		Clouds: e.Options.Clouds, Installation: e.Options.Installation, Namespace: e.outside().Namespace,
	}}
}

func pruning(o plan.Options) plan.Options {
	o.Prune, o.ByMarks = true, o.Stored == nil
	return o
}

// Plan validates and plans, and fails the test if that writes to the cloud.
func (e *env) Plan(files planFiles, o plan.Options) *plan.Plan {
	e.t.Helper()
	var objects []manifest.Object
	if len(files) > 0 {
		text, err := json.Marshal(files)
		must(e.t, err)
		objects, _, err = manifest.Input{Stdin: bytes.NewReader(text)}.Load([]string{"-"})
		must(e.t, err)
	}
	before := len(e.CloudWrites())
	p, err := plan.Make(e.ctx, objects, o)
	must(e.t, err)
	if writes := e.CloudWrites()[before:]; len(writes) > 0 {
		e.t.Fatalf("the plan wrote %v", writes)
	}
	return p
}

// PlanIsEmpty fails the test if the plan finds anything to do.
func (e *env) PlanIsEmpty(when string, files planFiles, o plan.Options) {
	e.t.Helper()
	if p := e.Plan(files, o); !p.Empty() {
		e.t.Fatalf("%s the plan is not empty:\n%s", when, p.Text(false))
	}
}

// StepFor returns an object's step, which must have the action.
func (e *env) StepFor(p *plan.Plan, ref string, action plan.Action) plan.Step {
	e.t.Helper()
	i := slices.IndexFunc(p.Steps, func(s plan.Step) bool { return s.Object() == ref })
	if i < 0 || p.Steps[i].Action != action {
		e.t.Fatalf("want %s of %s in:\n%s", action, ref, p.Text(false))
	}
	return p.Steps[i]
}

// ApplyInSet stores objects as the apply command does, and waits for them.
func (e *env) ApplyInSet(set string, files planFiles) {
	e.t.Helper()
	var refs []string
	for _, o := range files {
		o = o.DeepCopy()
		meta.AddLabels(o, map[string]string{common.LabelSet: set})
		must(e.t, e.client.Apply(e.ctx, client.ApplyConfigurationFromUnstructured(o), client.FieldOwner(plan.FieldManager), client.ForceOwnership))
		if _, managed := catalog.For(o.GroupVersionKind().GroupKind()); managed {
			refs = append(refs, refOf(o))
		}
	}
	e.Refresh(refs...)
}

// Import reads with the stored configs, and fails the test if that writes to the cloud.
func (e *env) Import(o importer.Options) importer.Result {
	e.t.Helper()
	o.Options = e.withState().Options
	before := len(e.CloudWrites())
	found, err := importer.Import(e.ctx, o)
	must(e.t, err)
	if writes := e.CloudWrites()[before:]; len(writes) > 0 {
		e.t.Fatalf("the import wrote %v", writes)
	}
	return found
}
