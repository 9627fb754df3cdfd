package binding

import (
	"context"
	"reflect"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	iam "github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/common"
)

type monitoring struct {
	Role         *string         `json:"role" ref:"Role.iam.aws.crossplane.io,from=status.atProvider.arn,short=roles/"`
	RoleRef      *xpv2.Reference `json:"roleRef"`
	RoleSelector *xpv2.Selector  `json:"roleSelector"`
}

type linkedSettings struct {
	Monitoring *monitoring `json:"monitoring"`
}

type linked struct {
	Settings *linkedSettings `json:"settings"`

	Name    string          `json:"name" ref:"Role.iam.aws.crossplane.io"`
	NameRef *xpv2.Reference `json:"nameRef"`

	Shared     []string                 `json:"shared" ref:"*,via=Shared,id=ARN,prefix=arn:"`
	SharedRefs []common.ObjectReference `json:"sharedRefs"`
}

// referrer is an object whose parameters are a linked.
type referrer struct {
	iam.Role
	params linked
}

func (r *referrer) Parameters() any { return &r.params }

// oneRole answers every Get with the same Role.
type oneRole struct {
	client.Reader
	role *iam.Role
}

func (o oneRole) Get(_ context.Context, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	into.(common.Managed).Assign(o.role)
	return nil
}

func readyRole(externalName, arn string) oneRole {
	role := &iam.Role{}
	role.SetName("monitor")
	meta.SetExternalName(role, externalName)
	role.Status.AtProvider.ARN = arn
	role.SetConditions(xpv2.Available())
	return oneRole{role: role}
}

func newReferrer() *referrer {
	ref := &xpv2.Reference{Name: "monitor"}
	return &referrer{params: linked{
		Settings: &linkedSettings{Monitoring: &monitoring{RoleRef: ref}},
		NameRef:  ref, SharedRefs: []common.ObjectReference{{Kind: "Role", Name: ref.Name}},
	}}
}

func linkedLinks() []Link { return Links(reflect.TypeFor[linked]()) }

func TestAPreviewListsWhatItCannotKnow(t *testing.T) {
	fromStatus := []string{"settings.monitoring.role", "shared"}
	cases := map[string]struct {
		target                     oneRole
		recorded, preview, pending bool
		arn, name                  string
		unknown                    []string
	}{
		"an existing target":            {target: readyRole("m", "arn:new"), preview: true, arn: "arn:new", name: "m"},
		"a target with no value yet":    {target: readyRole("m", ""), preview: true, arn: Unknown, name: "m", unknown: fromStatus},
		"the last value stands in":      {target: readyRole("", ""), recorded: true, preview: true, arn: "arn:old", name: "old"},
		"a target that is created anew": {target: readyRole("m", "arn:old"), recorded: true, preview: true, pending: true, arn: Unknown, name: "m", unknown: fromStatus},
		"only a preview has unknowns":   {target: readyRole("m", "arn:old"), recorded: true, pending: true, arn: "arn:old", name: "m"},
		"a value like the placeholder":  {target: readyRole(Unknown, "arn:new"), preview: true, arn: "arn:new", name: Unknown},
		"a target that the cloud renames": {
			target: readyRole("", ""), recorded: true, preview: true, pending: true, arn: Unknown, name: Unknown,
			unknown: []string{"settings.monitoring.role", "name", "shared"},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			mg := newReferrer()
			if c.recorded {
				earlier, err := Resolve(t.Context(), Resolver{Reader: readyRole("old", "arn:old"), Object: mg}, linkedLinks(), new(mg.params))
				if err != nil {
					t.Fatal(err)
				}
				mg.Status.Trimtab.References = earlier.References
			}
			want := mg.params
			r := Resolver{Reader: c.target, Object: mg, Preview: c.preview, Pending: func(client.Object) bool { return c.pending }}
			got, err := Resolve(t.Context(), r, linkedLinks(), &want)
			if err != nil {
				t.Fatal(err)
			}
			values := append([]string{*want.Settings.Monitoring.Role, want.Name}, want.Shared...)
			if d := cmp.Diff([]string{c.arn, c.name, c.arn}, values) + cmp.Diff(c.unknown, got.Unknown); d != "" {
				t.Error(d)
			}
			fields := map[string]common.ResolvedField{"settings.monitoring.role": {Value: c.arn}, "name": {Value: c.name}, "shared": {Values: want.Shared}}
			if d := cmp.Diff(fields, got.Fields); d != "" {
				t.Error(d)
			}
			if d := cmp.Diff(newReferrer().params, mg.params); d != "" {
				t.Errorf("the spec was written: %s", d)
			}
		})
	}
}

func TestRecallAndAssumeLeaveTheSpecAlone(t *testing.T) {
	mg := newReferrer()
	mg.Status.Trimtab.References = []common.ResolvedReference{{Field: "settings.monitoring.role", Value: "arn:old"}}
	recalled, assumed := mg.params, mg.params
	Recall(mg, linkedLinks(), &recalled)
	if !Assume(linkedLinks(), &assumed) {
		t.Fatal("Assume found no reference")
	}
	got := []*string{recalled.Settings.Monitoring.Role, assumed.Settings.Monitoring.Role, mg.params.Settings.Monitoring.Role}
	if d := cmp.Diff([]*string{new("arn:old"), new(Unknown), nil}, got); d != "" {
		t.Error(d)
	}
}

func TestAnAbsentStructStaysAbsent(t *testing.T) {
	mg := &referrer{}
	if _, err := Resolve(t.Context(), Resolver{Object: mg}, linkedLinks(), &mg.params); err != nil {
		t.Fatal(err)
	}
	Recall(mg, linkedLinks(), &mg.params)
	for _, link := range linkedLinks() {
		link.Refer(mg, func(string) common.Managed { return mg })
	}
	if Assume(linkedLinks(), &mg.params) || !cmp.Equal(linked{}, mg.params) {
		t.Errorf("an empty spec became %+v", mg.params)
	}
}

func TestAGivenValueOverridesItsReferenceUnlessItIsTheSame(t *testing.T) {
	for given, notices := range map[string]int{"https://host/roles/m": 0, "roles/m": 0, "m": 1, "roles/other": 1} {
		want := linked{Settings: &linkedSettings{Monitoring: &monitoring{Role: &given, RoleRef: &xpv2.Reference{Name: "monitor"}}}}
		got, err := Resolve(t.Context(), Resolver{Reader: readyRole("m", "https://host/roles/m"), Object: &referrer{}}, linkedLinks(), &want)
		value := "https://host/roles/m"
		if notices > 0 {
			value = given
		}
		if err != nil || len(got.Notices) != notices || len(got.References) != 1-notices || *want.Settings.Monitoring.Role != value {
			t.Errorf("%s: got %+v, %v", given, got, err)
		}
	}
}

func TestATargetWithoutTheIDSaysWhatToGive(t *testing.T) {
	want := linked{SharedRefs: newReferrer().params.SharedRefs}
	_, err := Resolve(t.Context(), Resolver{Reader: readyRole("m", ""), Object: &referrer{}}, linkedLinks(), &want)
	if err == nil || err.Error() != "shared: Role/monitor has no ARN in its status: give fieldPath, or the ARN itself" {
		t.Errorf("got %v", err)
	}
}

func TestANestedValueBecomesAReference(t *testing.T) {
	mg := &referrer{params: linked{Settings: &linkedSettings{Monitoring: &monitoring{Role: new("arn:new")}}}}
	link := linkedLinks()[0]
	link.Refer(mg, func(string) common.Managed { return readyRole("m", "arn:new").role })
	want := []Mention{{Field: "settings.monitoring.roleRef", Kind: link.Target, Name: "monitor"}}
	if d := cmp.Diff(want, Mentions(mg, linkedLinks())); d != "" || mg.params.Settings.Monitoring.Role != nil {
		t.Errorf("got %+v: %s", mg.params.Settings.Monitoring, d)
	}
}
