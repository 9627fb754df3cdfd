package binding

import (
	"context"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	iam "github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

type peer struct {
	ID    *string         `json:"id" ref:"Role.iam.aws.crossplane.io,later"`
	IDRef *xpv2.Reference `json:"idRef"`
}

type rule struct {
	Peers []peer `json:"peers"`
}

type ruled struct {
	Rules []rule `json:"rules"`

	IDs    []string         `json:"ids" ref:"Role.iam.aws.crossplane.io"`
	IDRefs []xpv2.Reference `json:"idRefs"`
}

type ruler struct {
	iam.Role
	params ruled
}

func (r *ruler) Parameters() any { return &r.params }

func rulerOf(names ...string) *ruler {
	r := &ruler{params: ruled{Rules: []rule{{Peers: []peer{{ID: new("given")}}}}}}
	for _, name := range names {
		r.params.Rules[0].Peers = append(r.params.Rules[0].Peers, peer{IDRef: &xpv2.Reference{Name: name}})
	}
	return r
}

// roles are not Ready. "new" has no resource yet, and "several" is a look-up with two matches.
type roles struct{ client.Reader }

func (roles) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	role := into.(common.Managed)
	if role.SetName(key.Name); !strings.HasPrefix(key.Name, "new") {
		meta.SetExternalName(role, "id-"+key.Name)
		role.GetStatus().Trimtab.ResourceID = "id-" + key.Name
	}
	if key.Name == "several" {
		role.SetConditions(xpv2.Available())
		role.GetStatus().Trimtab.Matches = []string{"one", "two"}
	}
	return nil
}

func ruledLinks() []Link { return Links(reflect.TypeFor[ruled]()) }

func expectPeers(t *testing.T, got ruled, ids ...string) {
	t.Helper()
	var want []peer
	for _, id := range ids {
		want = append(want, peer{ID: &id})
	}
	if d := cmp.Diff(want, got.Rules[0].Peers); d != "" {
		t.Error(d)
	}
}

func TestAnEntryWhoseTargetHasNoIDYetIsLeftOut(t *testing.T) {
	mg := rulerOf("a", "new", "b")
	want := mg.params
	got, err := Resolve(t.Context(), Resolver{Reader: roles{}, Object: mg}, ruledLinks(), &want)
	if err != nil || !errors.Is(got.Pending, ErrWaiting) {
		t.Fatalf("got %v and %v", err, got.Pending)
	}
	expectPeers(t, want, "given", "id-a", "id-b")
	if d := cmp.Diff(rulerOf("a", "new", "b").params, mg.params); d != "" {
		t.Errorf("the spec was written: %s", d)
	}

	// What is recorded follows its reference to another place in the list.
	moved := rulerOf("b", "a")
	moved.Status.Trimtab.References = got.References
	Recall(moved, ruledLinks(), &moved.params)
	expectPeers(t, moved.params, "given", "id-b", "id-a")
	if link := ruledLinks()[0]; !link.Fills(got.References[0].Field) || link.Fills("ids") {
		t.Errorf("%s and %s", link.Path, got.References[0].Field)
	}
}

func TestAPreviewTellsUnknownEntriesApart(t *testing.T) {
	mg := rulerOf("new-1", "new-2")
	want := mg.params
	got, err := Resolve(t.Context(), Resolver{Reader: roles{}, Object: mg, Preview: true}, ruledLinks(), &want)
	if err != nil || got.Pending != nil || !cmp.Equal(got.Unknown, []string{"rules"}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	expectPeers(t, want, "given", Unknown+" Role/new-1", Unknown+" Role/new-2")
}

func TestAnEntrysValueBecomesAReference(t *testing.T) {
	mg := rulerOf()
	link := ruledLinks()[0]
	link.Refer(mg, func(string) common.Managed { return readyRole("given", "").role })
	want := []Mention{{Field: "rules[].peers[].idRef", Kind: link.Target, Name: "monitor", Later: true}}
	if d := cmp.Diff(want, Mentions(mg, ruledLinks())); d != "" || mg.params.Rules[0].Peers[0].ID != nil {
		t.Errorf("got %+v: %s", mg.params, d)
	}
}

func TestALookUpWithSeveralMatchesFillsAListAndNothingElse(t *testing.T) {
	mg := &ruler{params: ruled{IDRefs: []xpv2.Reference{{Name: "several"}}}}
	want := mg.params
	got, err := Resolve(t.Context(), Resolver{Reader: roles{}, Object: mg}, ruledLinks(), &want)
	if err != nil || !cmp.Equal(want.IDs, []string{"one", "two"}) || len(got.References) != 2 {
		t.Errorf("got %v, %v", want.IDs, err)
	}
	mg = rulerOf("several")
	if _, err = Resolve(t.Context(), Resolver{Reader: roles{}, Object: mg}, ruledLinks(), new(mg.params)); kind.ClassOf(err) != kind.Invalid {
		t.Errorf("got %v", err)
	}
}
