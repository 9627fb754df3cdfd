package e2e

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

func fixtures() []fixture {
	return slices.Concat(
		auroraFixtures(),

		shareFixtures(),

		googleFixtures(),

		iamFixtures(),

		networkFixtures(),

		kmsFixtures(),
	)
}

var allModes = flag.Bool("all-modes", false, "run each conformance scenario for every kind in all of its modes")

// eachKind runs a scenario for every kind in the first mode. The others are only for the kinds
// that between them have all that differs by scope: references, configs and kept secrets.
func eachKind(t *testing.T, modes []mode, scenario func(*subject)) {
	t.Parallel()
	few := []string{"DBCluster", "DBInstance", "ResourceShareAccepter", "AccessKey", "GlobalAddress"}
	for _, f := range fixtures() {
		for i, m := range modes {
			if i == 0 || *allModes || slices.Contains(few, f.Name()) {
				t.Run(f.Name()+"/"+m.name, func(t *testing.T) { scenario(newSubject(t, f, m)) })
			}
		}
	}
}

func TestConformanceCoversEveryKindAndMutableField(t *testing.T) {
	for _, k := range catalog.InClouds() {
		name := k.Info().Cluster.Kind
		own := slices.DeleteFunc(fixtures(), func(f fixture) bool { return f.Kind != name })
		if len(own) == 0 {
			t.Errorf("%s has no fixture", name)
			continue
		}
		for _, field := range k.Info().Fields {
			if field.Class == schema.Mutable && !slices.ContainsFunc(own, func(f fixture) bool { return f.edits(t, field.Path) }) {
				t.Errorf("%s.%s is mutable, and no fixture edits it", name, field.Path)
			}
		}
	}
}

func TestConformanceLife(t *testing.T) {
	eachKind(t, []mode{namespacedStale, clusterBatched, namespacedDirect}, func(s *subject) {
		s.Create()
		s.refreshShares()
		s.Quiet(5, s.ref)

		for _, edit := range s.Edits {
			before := s.Get(s.ref)
			s.Edit(s.ref, edit.To)
			s.Settled(s.ref)
			s.CheckMatches()
			if edit.OneWay {
				continue
			}
			s.Drift(before, edit.Drift)
			s.Eventually("the repair of "+edit.To, s.Matches, s.ref)
			s.Settled(s.ref)
		}
		s.Quiet(3, s.ref)

		if s.Fixed != "" {
			s.refusesFixedEdit()
		}

		s.DeleteOutside()
		if (s.Kind == "DBCluster" && s.Variant != "Secondary") || s.Kind == "DBClusterSnapshot" || s.Kind == "CloudSQLInstance" || s.Variant == "StandAlone" {
			s.Says(s.ref, common.OutlookStuck, "existed", common.AnnotationRecreate)
			s.Annotate(s.ref, common.AnnotationRecreate, s.Get(s.ref).GetStatus().Trimtab.ResourceID)
		}
		s.Eventually("a new resource", s.Matches, s.ref)
		s.Refresh(s.ref)
		s.CheckCount(1)

		s.Delete(s.ref)
		s.Gone(s.ref)
		s.CheckCount(0)
	})
}

func (s *subject) refusesFixedEdit() {
	spec, writes := s.Object(s.ref).Object["spec"], len(s.CloudWrites())
	s.Edit(s.ref, s.Fixed)
	field, _, _ := strings.Cut(s.Fixed, ":")
	s.Says(s.ref, common.OutlookStuck, field, "cannot change from")
	if s.Get(s.ref).GetCondition(xpv2.TypeSynced).Status != corev1.ConditionFalse || len(s.CloudWrites()) != writes {
		s.t.Fatalf("a changed %s was called synced, or acted on: %v", field, s.CloudWrites()[writes:])
	}
	s.Eventually("the old spec to be stored", func() bool {
		obj := s.Object(s.ref)
		obj.Object["spec"] = spec
		return s.client.Update(s.ctx, obj) == nil
	})
	s.Settled(s.ref)
}

func TestConformanceBrokenCreateLeavesOneResource(t *testing.T) {
	eachKind(t, []mode{clusterBatched, namespacedDirect}, func(s *subject) {
		faults := []sim.Fault{
			{Failure: sim.LoseResponse},
			{Failure: sim.ServerError, Before: func(sim.Call) { s.Kill() }},
			{After: func(sim.Call) { s.Kill() }},
		}
		for _, fault := range faults {
			fault.Operation, fault.Times = s.CreateCall, 1
			calls := s.Cloud.Calls(s.CreateCall)
			s.Cloud.Inject(fault)
			s.ApplySubject()
			if fault.Failure != sim.LoseResponse {
				s.AwaitKill()
			}
			s.Settled(s.ref)
			if s.Cloud.Calls(s.CreateCall) == calls {
				s.t.Fatalf("%s was never called", s.CreateCall)
			}
			s.CheckCount(1)
			if c := s.Get(s.ref).GetCondition(common.TypeSecretKnown); c.Status == corev1.ConditionFalse {
				s.t.Fatalf("the secret is not known: %s", c.Message)
			}
			s.Delete(s.ref)
			s.Gone(s.ref)
			s.CheckCount(0)
			if s.Purge != nil {
				s.Purge(s.env)
			}
		}
	})
}

func TestConformanceOwnership(t *testing.T) {
	eachKind(t, []mode{namespacedDirect, clusterBatched}, func(s *subject) {
		s.Create()
		id := meta.GetExternalName(s.Get(s.ref))
		s.Orphan()
		s.CheckCount(1)

		// With no record of it, the same installation finds its resource again.
		s.ApplySubject()
		s.Settled(s.ref)
		s.CheckCount(1)
		if again := meta.GetExternalName(s.Get(s.ref)); again != id {
			s.t.Fatalf("found %q, want %q", again, id)
		}
		s.Orphan()
		if s.Ownerless {
			return
		}

		s.Stop()
		s.Options.Installation = "another"
		writes := len(s.CloudWrites())
		s.ApplySubject()
		s.Says(s.ref, common.OutlookStuck)
		s.Delete(s.ref)
		s.Gone(s.ref)
		s.CheckCount(1)
		if got := s.CloudWrites()[writes:]; len(got) > 0 {
			s.t.Fatalf("another installation's resource was written to: %v", got)
		}

		s.ApplySubject()
		s.Says(s.ref, common.OutlookStuck)
		s.Patch(s.ref, "metadata: {annotations: {"+common.AnnotationTakeOwnership+": 'true', "+meta.AnnotationKeyExternalName+": '"+id+"'}}")
		s.Settled(s.ref)
		s.Delete(s.ref)
		s.Gone(s.ref)
		s.CheckCount(0)
	})
}
