package schema

import (
	"slices"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Marks and annotations hold these values, so a change would orphan what they remember.
func TestStoredPrintsNeverChange(t *testing.T) {
	flat, nested := For[spec](), For[deep]()
	for want, got := range map[string][]string{
		"jzdfqo3": flat.Declared(spec{Tags: []common.Tag{{Key: "Team", Value: "a"}}}),
		"srigxnq": flat.Declared(spec{Labels: map[string]string{"env": "prod"}}),
		"753bp57": flat.Declared(spec{Parameters: []parameter{{Name: new("Work_Mem")}}}),
		"ra4b7dn": flat.Declared(spec{Principals: []string{"111122223333"}}),
		"q6db77q": nested.Declared(deep{Rules: []rule{{Protocol: "TCP", From: new(int32(80)), To: 81}}}),
		"l6jp5mp": nested.Declared(withAccess(access{Networks: []network{{CIDR: "a"}}})),
		"1j3jxtv": flat.Declared(spec{Region: new("r"), Now: new(true), Groups: []string{"a", "b"}}),
		"1ol5icn": flat.Declared(spec{Scaling: &scaling{Max: new(1.0)}}),
		"0000000": nested.CreatedWith(deep{}),
		"0busbn4": nested.CreatedWith(deep{Source: &source{Snapshot: "s"}})[1:],
	} {
		if !slices.Equal(got, []string{want}) {
			t.Errorf("got %v, want %s", got, want)
		}
		if IsFieldPrint(want) != (want[0] == '1') || IsCreatedWithPrint(want) != (want[0] == '0') {
			t.Errorf("%s is taken for another sort of print", want)
		}
	}
}

func TestRemovingAField(t *testing.T) {
	schema := For[deep]()
	on, off, sized := deep{Public: new(true)}, deep{Public: new(false)}, withSettings(settings{Size: new(int32(5))})
	secret, zoned := withSettings(settings{Token: new("hidden")}), withSettings(settings{Zone: new("a")})
	cases := map[string]struct {
		earlier, want, have deep
		// dropped holds each path with the value that stays.
		dropped, changes []string
		set              deep
		// remembered is the spec whose prints are carried on.
		remembered deep
	}{
		"its value stays":                 {earlier: sized, have: sized, dropped: []string{"settings.size 5"}},
		"the cloud may have no value":     {earlier: sized, dropped: []string{"settings.size "}},
		"a secret is masked":              {earlier: secret, have: secret, dropped: []string{"settings.token " + kind.Redacted}},
		"a field that is kept":            {earlier: sized, want: sized, have: sized, remembered: sized},
		"a field that was never declared": {have: sized},
		"a late-initialised field":        {earlier: zoned, have: zoned},
		"an open switch closes":           {earlier: on, have: on, changes: []string{"public: true -> false (public mutable outage)"}, set: off, remembered: on},
		"a closed switch is forgotten":    {earlier: on, have: off},
		"a switch that another opened":    {have: on},
		"a switch that was declared off":  {earlier: off, have: on},
		"switching off is a plain change": {earlier: on, want: off, have: on, changes: []string{"public: true -> false (public mutable)"}, set: off},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got := schema.Compare(c.want, c.have, append(schema.Declared(c.earlier), schema.CreatedWith(c.earlier)...))
			var dropped []string
			for _, d := range got.Dropped {
				dropped = append(dropped, d.Path+" "+d.Have+d.Want)
			}
			d := cmp.Diff(c.dropped, dropped) + cmp.Diff(c.changes, described(got.Changes)) + cmp.Diff(c.set, got.Delta.Set)
			if d += cmp.Diff(schema.Declared(c.remembered), got.Declared); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestCreateOnlyFieldsThatComeTooLate(t *testing.T) {
	schema := For[deep]()
	monday, friday := deep{Source: &source{Snapshot: "monday"}}, deep{Source: &source{Snapshot: "friday"}}
	late := []string{`source: (none) -> {"snapshot":"friday"} (source createOnly)`}
	cases := map[string]struct {
		prints  []string
		want    deep
		changes []string
	}{
		"nothing was recorded": {want: friday},
		"unchanged":            {prints: schema.CreatedWith(friday), want: friday},
		"removed":              {prints: schema.CreatedWith(friday)},
		"added":                {prints: schema.CreatedWith(deep{}), want: friday, changes: late},
		"changed":              {prints: schema.CreatedWith(monday), want: friday, changes: late},
		"references and secrets are no part of the value": {
			prints: schema.CreatedWith(friday), want: deep{Source: &source{Snapshot: "friday", SnapshotRef: new("r"), Passphrase: "p"}},
		},
		"a nested member": {
			prints: schema.CreatedWith(deep{}), want: withSettings(settings{Seed: new("s"), Size: new(int32(1))}),
			changes: []string{`settings.seed: (none) -> "s" (settings createOnly)`},
		},
	}
	for name, c := range cases {
		if d := cmp.Diff(c.changes, described(schema.NotCreatedWith(c.want, c.prints))); d != "" {
			t.Errorf("%s: %s", name, d)
		}
	}
	if got := For[spec]().CreatedWith(spec{Engine: "a"}); got != nil {
		t.Errorf("a type with no createOnly field has the prints %v", got)
	}
}

func TestAListTooLongForAMarkIsStillRemovedWhole(t *testing.T) {
	schema, have := For[spec](), spec{}
	for i := range 5000 {
		have.Principals = append(have.Principals, strconv.Itoa(i))
	}
	declared := schema.Declared(have)
	if len(declared) != 1 {
		t.Errorf("the list takes %d prints from the room of the other fields", len(declared))
	}
	// The list is first cut short, by a run that ends before the cloud has changed.
	declared = schema.Compare(spec{Principals: have.Principals[:1]}, have, declared).Declared
	// The second round is a run that finds the first one's mark, and the cloud still unchanged.
	for range 2 {
		result := schema.Compare(spec{}, have, kind.MarkFromTags(kind.Mark{Declared: declared}.Tags()).Declared)
		if got := len(result.Delta.Remove.Principals); got != len(have.Principals) {
			t.Fatalf("removes %d of %d entries", got, len(have.Principals))
		}
		declared = result.Declared
	}
	if left := schema.Compare(spec{}, spec{}, declared).Declared; len(left) > 0 {
		t.Errorf("an emptied list leaves the prints %v", left)
	}
}
