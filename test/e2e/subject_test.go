package e2e

import (
	"context"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/controller"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// fixture is what the conformance suite needs to know of a kind. Manifests are
// written cluster-scoped, with their Secrets in the namespace default; the suite
// turns them into their namespaced twins.
type fixture struct {
	Kind string
	// Variant tells several fixtures of one kind apart.
	Variant string
	// Needs are the manifests that have to settle first.
	Needs string
	// Manifest is the object under test.
	Manifest string
	// CreateCall is the sandbox's name for the operation that makes it.
	CreateCall string
	// UpdatesByCreate says that an update is the same call.
	UpdatesByCreate bool
	// RefusedCreates is how many of those the awkward sandbox turns down at first.
	RefusedCreates int
	// Edits are made one after the other. Between them they touch every mutable field.
	Edits []edit
	// Fixed is an edit of one immutable field, if the kind has any.
	Fixed string
	// Ownerless says that the resource has no owner to tell installations apart.
	Ownerless bool
	// Count asks the sandbox how many such resources exist.
	Count func(*env) int
	// Purge ends the days for which the cloud keeps a deleted resource, if it does.
	Purge func(*env)
}

// edit changes spec.forProvider, in one line of YAML such as "port: 5433".
type edit struct {
	To string
	// Drift is then made in the cloud, to be repaired. By default it is the value from before.
	Drift string
	// OneWay skips the drift, where the cloud cannot go back.
	OneWay bool
}

func (f fixture) Name() string { return strings.TrimSuffix(f.Kind+"-"+f.Variant, "-") }

func (f fixture) edits(t *testing.T, path string) bool {
	for _, e := range f.Edits {
		var fields map[string]any
		must(t, yaml.Unmarshal([]byte("{"+e.To+"}"), &fields))
		if _, edited := fields[path]; edited || fields[path+"Ref"] != nil {
			return true
		}
	}
	return false
}

// mode is a scope and a way of reading the cloud.
type mode struct {
	name                       string
	namespaced, batched, stale bool
}

var (
	clusterBatched   = mode{name: "cluster-batched", batched: true}
	namespacedDirect = mode{name: "namespaced-direct", namespaced: true}
	namespacedStale  = mode{name: "namespaced-stale", namespaced: true, batched: true, stale: true}
)

// subject is a fixture at work. Its Needs have settled.
type subject struct {
	*env
	fixture
	mode
	ref    string
	object *unstructured.Unstructured
	// others is how many resources of the kind there are without it.
	others int
	needs  []string
	// endStaleness is set in a stale mode.
	endStaleness func()
}

func newSubject(t *testing.T, f fixture, m mode) *subject {
	s := &subject{env: newEnv(t, awkward), fixture: f, mode: m}
	needs := s.inScope(f.Needs)
	s.object = s.inScope(f.Manifest)[0]
	s.ref = refOf(s.object)
	kinds := []string{f.Kind}
	for _, obj := range needs {
		kinds = append(kinds, obj.GetKind())
	}
	withKinds(kinds...)(s.env)
	s.Options.Legacy, s.Options.Namespaced = !m.namespaced, m.namespaced
	s.Options.AlwaysBatch, s.Options.NoBatch = m.batched, !m.batched
	if m.stale {
		s.spoilLists()
	}
	s.needs = s.applyAll(needs)
	s.Settled(s.needs...)
	s.others = f.Count(s.env)
	return s
}

// spoilLists makes half the lists stale.
func (s *subject) spoilLists() {
	s.endStaleness = s.Cloud.Inject(sim.Fault{Failure: sim.StaleList, Rate: 0.5, Seed: 1})
}

// Quiet first lets the Needs see what the subject did to them, such as a
// cluster's new member, which a stale list may hide for any number of polls.
func (s *subject) Quiet(n int, refs ...string) {
	s.t.Helper()
	if s.stale {
		s.endStaleness()
		s.Polls(4, s.needs...)
		s.spoilLists()
	}
	s.env.Quiet(n, refs...)
}

// inScope parses manifests, as their namespaced twins if the mode says so.
func (s *subject) inScope(manifests string) []*unstructured.Unstructured {
	objects := s.parse(manifests)
	for _, obj := range objects {
		gvk := obj.GroupVersionKind()
		if !s.namespaced || gvk.Group == "" {
			continue
		}
		gvk.Group = binding.NamespacedGroup(gvk.Group)
		if gvk.Kind == "ProviderConfig" {
			gvk.Kind = "ClusterProviderConfig"
		} else {
			obj.SetNamespace("default")
		}
		obj.SetGroupVersionKind(gvk)
		unstructured.RemoveNestedField(obj.Object, "spec", "writeConnectionSecretToRef", "namespace")
		if name, _, _ := unstructured.NestedString(obj.Object, "spec", "providerConfigRef", "name"); name != "" {
			must(s.t, unstructured.SetNestedField(obj.Object, "ClusterProviderConfig", "spec", "providerConfigRef", "kind"))
		}
	}
	return objects
}

func (s *subject) ApplySubject() {
	s.t.Helper()
	must(s.t, s.apply(s.object))
}

func (s *subject) Create() {
	s.t.Helper()
	s.ApplySubject()
	s.Settled(s.ref)
	s.CheckCount(1)
}

// Orphan deletes the object and leaves the resource.
func (s *subject) Orphan() {
	s.t.Helper()
	if _, legacy := s.Get(s.ref).(resource.LegacyManaged); legacy {
		s.Patch(s.ref, "spec: {deletionPolicy: Orphan}")
	} else {
		s.Patch(s.ref, "spec: {managementPolicies: [Observe, Create, Update, LateInitialize]}")
	}
	s.Delete(s.ref)
	s.Gone(s.ref)
}

func (s *subject) CheckCount(want int) {
	s.t.Helper()
	if got := s.Count(s.env) - s.others; got != want {
		s.t.Fatalf("the cloud holds %d such resources, want %d; writes: %v", got, want, s.CloudWrites())
	}
}

// outside returns an engine with no controller around it, which reads every resource directly.
func (e *env) outside() *engine.Env {
	clouds, publisher := catalog.Connect(e.client, e.Options.Clouds, controller.DefaultNamespace)
	return &engine.Env{
		Reader: e.client, Clouds: clouds, Publisher: publisher,
		Installation: e.Options.Installation, Namespace: controller.DefaultNamespace, NoBatch: true,
	}
}

// Matches reads the cloud afresh, and reports whether it is as the spec says.
func (s *subject) Matches() bool {
	mg := s.Get(s.ref)
	return s.kindOf(s.ref).Examine(s.ctx, s.outside(), mg).Action == decide.None
}

func (s *subject) CheckMatches() {
	s.t.Helper()
	if !s.Matches() {
		s.t.Fatalf("called synced, and the cloud differs\n%s", s.dump([]string{s.ref}))
	}
}

// Drift makes the cloud match an earlier spec, or this one with fields changed, behind the controller's back.
func (s *subject) Drift(earlier common.Managed, fields string) {
	s.t.Helper()
	mg := earlier
	if fields != "" {
		mg = s.Get(s.ref)
		must(s.t, yaml.Unmarshal([]byte("spec: {forProvider: {"+fields+"}}"), mg))
	}
	s.behindItsBack(mg, decide.None)
}

// DeleteOutside deletes the resource behind the controller's back.
func (s *subject) DeleteOutside() {
	s.t.Helper()
	mg := s.Get(s.ref)
	mg.SetDeletionTimestamp(new(metav1.Now()))
	s.behindItsBack(mg, decide.Release)
}

func (s *subject) behindItsBack(mg common.Managed, until decide.Action) {
	s.t.Helper()
	s.Annotate(s.ref, meta.AnnotationKeyReconciliationPaused, "true")
	s.Says(s.ref, common.OutlookStuck, string(xpv2.ReasonReconcilePaused))
	outside, acted := s.outside(), false
	var memory engine.Memory
	outside.Timing = engine.Timing{Retry: s.Options.Retry, Lag: s.Options.Lag}
	s.Eventually("the outside change", func() bool {
		found, err := s.kindOf(s.ref).Reconcile(s.ctx, outside, mg, &memory, forgetful{})
		must(s.t, err)
		acted = acted || found.Acted
		if mg.GetStatus().Trimtab.Outlook == common.OutlookStuck {
			s.t.Fatalf("the outside change failed: %s", mg.GetCondition(xpv2.TypeSynced).Message)
		}
		return found.Action == until
	}, s.ref)
	if !acted {
		s.t.Fatalf("the drift changed nothing: give the edit a Drift\n%s", s.dump([]string{s.ref}))
	}
	s.Annotate(s.ref, meta.AnnotationKeyReconciliationPaused, "false")
}

// forgetful is a store for an object that lives only in memory.
type forgetful struct{}

func (forgetful) Save(context.Context, bool) error           { return nil }
func (forgetful) SaveTargets(context.Context) error          { return nil }
func (forgetful) HoldConfigs(context.Context) error          { return nil }
func (forgetful) FreeConfigs(context.Context) error          { return nil }
func (forgetful) Uninstalling(context.Context) (bool, error) { return false, nil }
