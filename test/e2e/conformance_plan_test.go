package e2e

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/importer"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

func TestConformancePlanAndImport(t *testing.T) {
	eachKind(t, []mode{clusterBatched, namespacedDirect}, (*subject).plansItsLife)
}

// plansItsLife plans and then applies each step, and the cloud has to bear the plan out.
func (s *subject) plansItsLife() {
	// Only an apply makes the controllers look, so that each write is that apply's.
	s.Stop()
	s.Options.Poll = time.Hour
	s.plansCreate()
	s.imports()
	for _, edit := range s.Edits {
		s.plansEdit(edit.To)
	}
	if len(s.Edits) > 0 { // The edits give more fields a value.
		s.imports()
	}
	if s.Fixed != "" {
		files := append(s.inScope(s.Needs), s.edited(s.Fixed))
		if step := s.StepFor(s.Plan(files, s.withState()), s.ref, plan.Blocked); !strings.Contains(step.Reason, "cannot change from") {
			s.t.Errorf("%s is blocked because %s", s.Fixed, step.Reason)
		}
	}
	s.plansDelete()
}

func (s *subject) files() planFiles { return append(s.inScope(s.Needs), s.object) }

// planned returns the subject's step. Nothing that it needs may change.
func (s *subject) planned(files planFiles, o plan.Options, action plan.Action) plan.Step {
	s.t.Helper()
	p := s.Plan(files, o)
	for _, step := range p.Steps {
		if step.Object() != s.ref && step.Action != plan.None {
			s.t.Fatalf("the plan touches %s:\n%s", step.Object(), p.Text(false))
		}
	}
	return s.StepFor(p, s.ref, action)
}

// applied applies the subject, and returns the cloud writes that this made.
func (s *subject) applied() []string {
	s.t.Helper()
	before := len(s.CloudWrites())
	s.ApplyInSet(plannedSet, planFiles{s.object})
	s.PlanIsEmpty("after an apply", s.files(), pruning(s.withState()))
	s.PlanIsEmpty("after an apply, with no state,", s.files(), s.withNoState())
	return s.CloudWrites()[before:]
}

func (s *subject) plansCreate() {
	s.ApplyInSet(plannedSet, s.inScope(s.Needs))
	step := s.planned(s.files(), s.withState(), plan.Create)
	fresh := s.planned(s.files(), s.withNoState(), plan.Create)
	if len(fresh.Notes) == 1 && strings.Contains(fresh.Notes[0], "of which there is no copy here") {
		fresh.Notes = step.Notes // A source's password is in the state.
	}
	for _, writes := range [][]plan.Write{fresh.Writes, step.Writes} { // They are a set.
		slices.SortFunc(writes, func(a, b plan.Write) int { return strings.Compare(string(a.Type)+a.Name, string(b.Type)+b.Name) })
	}
	if !reflect.DeepEqual(fresh, step) {
		s.t.Errorf("with no state the plan is %+v, and with state %+v", fresh, step)
	}
	writes := s.applied()
	if creates := slices.DeleteFunc(slices.Clone(writes), func(w string) bool { return w != s.CreateCall }); len(creates) != 1+s.RefusedCreates {
		s.t.Fatalf("planned one create, and apply wrote %v", writes)
	}
	s.CheckCount(1)
	planned := fieldsOf(step)
	for field := range s.forProvider(s.object) {
		if s.compared(field) && !slices.Contains(planned, field) {
			s.t.Errorf("the create does not show %s: %q", field, step.Lines())
		}
	}
}

// plansEdit compares the plan's fields with those that the apply changed in the cloud.
func (s *subject) plansEdit(fields string) {
	s.object = s.edited(fields)
	step := s.planned(s.files(), s.withState(), plan.Update)
	before, creates := s.inCloud(), s.Cloud.Calls(s.CreateCall)
	writes := s.applied()
	after := s.inCloud()

	var changed []string
	for _, field := range s.kindOf(s.ref).Info().Fields {
		// The cloud is free to move a field that the manifest leaves to it.
		_, declared := s.forProvider(s.object)[field.Path]
		_, referred := s.forProvider(s.object)[field.Path+"Ref"]
		if (declared || referred) && !reflect.DeepEqual(before[field.Path], after[field.Path]) {
			changed = append(changed, field.Path)
		}
	}
	slices.Sort(changed)
	if planned := fieldsOf(step); !slices.Equal(planned, changed) || len(writes) == 0 || (s.Cloud.Calls(s.CreateCall) != creates) != s.UpdatesByCreate {
		s.t.Fatalf("%s: planned a change of %v, and %v changed %v", fields, planned, writes, changed)
	}
	for _, c := range step.Changes {
		have, isField := before[c.Path]
		if _, isList := have.([]any); isField && !isList {
			if old, _ := json.Marshal(have); !sameJSON(old, c.Old) {
				s.t.Errorf("%s: the cloud had %s, and the plan said %s", c.Path, old, c.Old)
			}
		}
	}
}

func (s *subject) plansDelete() {
	needs := s.inScope(s.Needs)
	s.planned(needs, pruning(s.withState()), plan.Delete)
	s.prunesByMark(needs)
	s.Delete(s.ref)
	s.Gone(s.ref)
	s.CheckCount(0)
	s.ApplyInSet(plannedSet, needs) // A share invites the accepter's account again.
	s.PlanIsEmpty("after a prune", needs, pruning(s.withState()))
}

// prunesByMark checks that a job with no state deletes the resource, or says that it does not.
func (s *subject) prunesByMark(needs planFiles) {
	o := pruning(s.withNoState())
	o.Regions = []string{"us-east-1"}
	google := s.parse(`---
{apiVersion: gcp.crossplane.io/v1beta1, kind: ProviderConfig, metadata: {name: default},
  spec: {projectID: ` + gcp.SandboxProject + `, credentials: {source: InjectedIdentity}}}`)
	files := slices.Concat(needs, google)
	switch s.Kind {
	case "ResourceShareAccepter", "Connection": // One cannot see the share's mark, and the other's network was made before the set.
		s.PlanIsEmpty("with no mark", files, o)
	case "AccessKey", "RolePolicyAttachment", "UserPolicyAttachment", "RolePolicy", "Alias":
		p := s.Plan(files, o)
		if blocked := p.Where(func(step plan.Step) bool { return step.Action == plan.Blocked }); len(blocked) != 1 || blocked[0].ExternalName != s.Get(s.ref).GetStatus().Trimtab.ExternalName {
			s.t.Errorf("want only the prune of the resource with no mark of its own blocked:\n%s", p.Text(false))
		}
	case "DBClusterSnapshot": // Its mark does not carry the consent to delete it.
		s.planned(files, o, plan.Release)
	case "Network", "Subnetwork":
		id := meta.GetExternalName(s.Get(s.ref))
		if p := s.Plan(files, o); !p.Empty() || len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], id) {
			s.t.Errorf("want only a warning of %s:\n%s", id, p.Text(false))
		}
	default:
		standIn := s.planned(files, o, plan.Delete).Work.StandIn
		standIn.SetName("stand-in")
		must(s.t, s.client.Create(s.ctx, standIn, client.DryRunAll))
	}
}

// imports checks that the resource's manifest is the same by id and by list, and has an empty plan.
func (s *subject) imports() {
	mg := s.Get(s.ref)
	k := s.kindOf(s.ref)
	configs := slices.DeleteFunc(s.inScope(s.Needs), func(o *unstructured.Unstructured) bool {
		_, managed := catalog.For(o.GroupVersionKind().GroupKind())
		return managed
	})
	for _, manage := range []bool{false, true} {
		o := importer.Options{
			Kinds: []engine.Kind{k}, Region: "us-east-1", InNamespace: mg.GetNamespace(), Manage: manage,
			ProviderConfig: binding.ProviderConfigOf(string(k.Info().Cloud), mg).Name,
		}
		all := s.Import(o).Objects
		o.IDs, o.Only = []string{meta.GetExternalName(mg)}, true
		one := s.Import(o).Objects
		if len(one) != 1 || !slices.ContainsFunc(all, func(u *unstructured.Unstructured) bool { return reflect.DeepEqual(u, one[0]) }) {
			s.t.Fatalf("by id the import gives %v, and by list %v", one, all)
		}
		against := s.withNoState()
		if against.Set = ""; !manage {
			against.Installation = "another"
		}
		p := s.Plan(slices.Concat(configs, all), against)
		// An import omits declared fields and entries that equal the cloud's defaults, and the owner's own mark counts those.
		// Nor does it ask for the deletion of what outlives its object.
		rewritten := []string{kind.MarkPrefix + "declared"}
		if _, outlives := mg.Parameters().(common.Keepsake); outlives {
			rewritten = append(rewritten, kind.MarkPrefix+"on-delete")
		}
		recounts := manage && p.Summary[plan.Update] == 1 && slices.ContainsFunc(p.Steps, func(step plan.Step) bool {
			return step.Action == plan.Update && !slices.ContainsFunc(step.Changes, func(c plan.Change) bool { return !c.Unmanaged && !slices.Contains(rewritten, c.Path) })
		})
		if !p.Empty() && !recounts {
			s.t.Fatalf("after an import the plan is not empty:\n%s", p.Text(false))
		}
	}
}

// inCloud reads the resource, in the form of spec.forProvider.
func (s *subject) inCloud() map[string]any {
	s.t.Helper()
	mg, k, region := s.Get(s.ref), s.kindOf(s.ref), ""
	if k.Info().Regional {
		region = "us-east-1"
	}
	found, err := k.Read(s.ctx, s.outside(), mg, region, meta.GetExternalName(mg))
	must(s.t, err)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(found.Object)
	must(s.t, err)
	return s.forProvider(&unstructured.Unstructured{Object: content})
}

func (s *subject) forProvider(o *unstructured.Unstructured) map[string]any {
	fields, _, err := unstructured.NestedFieldNoCopy(o.Object, "spec", "forProvider")
	must(s.t, err)
	return fields.(map[string]any)
}

func (s *subject) compared(path string) bool {
	for _, field := range s.kindOf(s.ref).Info().Fields {
		if field.Path == path {
			return field.Class.Compared()
		}
	}
	return false
}

// edited returns the manifest with one line of YAML merged into spec.forProvider.
func (s *subject) edited(fields string) *unstructured.Unstructured {
	var patch map[string]any
	must(s.t, yaml.Unmarshal([]byte("{"+fields+"}"), &patch))
	o := s.object.DeepCopy()
	mergePatch(s.forProvider(o), patch)
	return o
}

func mergePatch(into, patch map[string]any) {
	for name, value := range patch {
		below, nested := into[name].(map[string]any)
		if above, isMap := value.(map[string]any); nested && isMap {
			mergePatch(below, above)
		} else if into[name] = value; value == nil {
			delete(into, name)
		}
	}
}

// fieldsOf returns the top-level fields that a step changes in the cloud, sorted.
func fieldsOf(step plan.Step) []string {
	fields := map[string]bool{}
	for _, c := range step.Changes {
		if !c.Local {
			fields[strings.FieldsFunc(c.Path, func(r rune) bool { return r == '.' || r == '[' })[0]] = true
		}
	}
	return slices.Sorted(maps.Keys(fields))
}

func sameJSON(a, b []byte) bool {
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}
