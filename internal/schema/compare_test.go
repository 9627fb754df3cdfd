package schema

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

type scaling struct {
	Min *float64 `json:"min"`
	Max *float64 `json:"max"`
}

type parameter struct {
	Name   *string `json:"name" field:"key"`
	Value  *string `json:"value"`
	Method string  `json:"method" field:"writeOnly"`
}

type spec struct {
	Region     *string           `json:"region" field:"region"`
	Engine     string            `json:"engine" field:"immutable,fold"`
	Protected  *bool             `json:"protected" field:"mutable"`
	Groups     []string          `json:"groups" field:"mutable,set"`
	Zones      []string          `json:"zones" field:"immutable,subset"`
	Scaling    *scaling          `json:"scaling" field:"mutable"`
	Tags       []common.Tag      `json:"tags" field:"mutable,keyed"`
	Labels     map[string]string `json:"labels" field:"mutable,keyed"`
	Parameters []parameter       `json:"parameters" field:"mutable,keyed,fold"`
	Principals []string          `json:"principals" field:"mutable,exact"`
	Token      string            `json:"token" field:"mutable,secret"`
	Now        *bool             `json:"now" field:"writeOnly"`
}

func TestCompare(t *testing.T) {
	schema := For[spec]()
	team, other := common.Tag{Key: "team", Value: "a"}, common.Tag{Key: "other", Value: "b"}
	cases := map[string]struct {
		earlier, want, have spec
		changes             []string
		set, remove         spec
	}{
		"unset is unmanaged":   {have: spec{Protected: new(true), Groups: []string{"a"}, Principals: []string{"1"}, Tags: []common.Tag{other}}},
		"false is a value":     {want: spec{Protected: new(false)}, have: spec{Protected: new(true)}, changes: []string{"protected: true -> false"}, set: spec{Protected: new(false)}},
		"spelling is no drift": {want: spec{Engine: "Aurora", Groups: []string{"b", "a"}, Zones: []string{"a"}, Now: new(true)}, have: spec{Engine: "aurora", Groups: []string{"a", "b"}, Zones: []string{"c", "a"}}},
		"an empty list removes everything": {
			want: spec{Groups: []string{}}, have: spec{Groups: []string{"a"}}, changes: []string{`groups: ["a"] -> []`}, set: spec{Groups: []string{}},
		},
		"an immutable field stays out of the delta": {want: spec{Engine: "x"}, have: spec{Engine: "y"}, changes: []string{`engine: "y" -> "x"`}},
		"a nested struct is compared by member and sent whole": {
			want: spec{Scaling: &scaling{Max: new(4.0)}}, have: spec{Scaling: &scaling{Min: new(0.5), Max: new(2.0)}},
			changes: []string{"scaling.max: 2 -> 4"}, set: spec{Scaling: &scaling{Max: new(4.0)}},
		},
		"a tag goes with its whole list, and another's stays": {
			earlier: spec{Tags: []common.Tag{team}}, have: spec{Tags: []common.Tag{team, other}},
			changes: []string{`tags[team]: "a" -> (none)`}, remove: spec{Tags: []common.Tag{team}},
		},
		"labels are keyed too": {
			earlier: spec{Labels: map[string]string{"old": "1"}}, want: spec{Labels: map[string]string{"new": "2"}}, have: spec{Labels: map[string]string{"old": "1", "theirs": "3"}},
			changes: []string{`labels[new]: (none) -> "2"`, `labels[old]: "1" -> (none)`},
			set:     spec{Labels: map[string]string{"new": "2"}}, remove: spec{Labels: map[string]string{"old": "1"}},
		},
		"a parameter's method is not compared": {
			want: spec{Parameters: []parameter{{new("A"), new("1"), "now"}}}, have: spec{Parameters: []parameter{{new("a"), new("1"), "later"}}},
		},
		"an exact list loses strangers": {
			want: spec{Principals: []string{"1", "2"}}, have: spec{Principals: []string{"2", "3"}},
			changes: []string{`principals: (none) -> "1"`, `principals: "3" -> (none)`}, set: spec{Principals: []string{"1"}}, remove: spec{Principals: []string{"3"}},
		},
		"a removed exact list takes only its own entries": {
			earlier: spec{Principals: []string{"1"}}, have: spec{Principals: []string{"1", "3"}},
			changes: []string{`principals: "1" -> (none)`}, remove: spec{Principals: []string{"1"}},
		},
		"a secret is masked": {want: spec{Token: "new"}, have: spec{Token: "old"}, changes: []string{"token: (sensitive, changed)"}, set: spec{Token: "new"}},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got := schema.Compare(c.want, c.have, schema.Declared(c.earlier))
			var changes []string
			for _, change := range got.Changes {
				changes = append(changes, change.String())
			}
			if d := cmp.Diff(c.changes, changes) + cmp.Diff(c.set, got.Delta.Set) + cmp.Diff(c.remove, got.Delta.Remove); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestARemovedEntryIsRememberedUntilTheCloudDropsIt(t *testing.T) {
	schema, tagged := For[spec](), spec{Tags: []common.Tag{{Key: "team"}}}
	declared := schema.Compare(spec{}, tagged, schema.Declared(tagged)).Declared
	if len(declared) != 1 {
		t.Fatalf("remembered %v while the cloud still has the tag", declared)
	}
	if declared = schema.Compare(spec{}, spec{}, declared).Declared; len(declared) != 0 {
		t.Fatalf("remembered %v after the tag went", declared)
	}
}

func TestAKeyGivenTwiceIsRefused(t *testing.T) {
	err := For[spec]().Check(spec{Parameters: []parameter{{Name: new("a")}, {Name: new("A")}}})
	if got, want := fmt.Sprint(err), `parameters holds "A" twice: keep one`; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestAFieldWithNoClassIsAnError(t *testing.T) {
	if _, err := Fields(reflect.TypeFor[scaling]()); err == nil {
		t.Fatal("an untagged field would be silently ignored")
	}
}
