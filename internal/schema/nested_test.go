package schema

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type network struct {
	CIDR string `json:"cidr" field:"key"`
	Name string `json:"name"`
}

type access struct {
	Public   *bool     `json:"public,omitempty" field:"opens"`
	Private  *string   `json:"private,omitempty" field:"immutable,fold"`
	Networks []network `json:"networks,omitzero" field:"keyed"`
	Peers    []int32   `json:"peers,omitzero" field:"exact"`
}

type flag struct {
	Name  string `json:"name" field:"fold"`
	Apply string `json:"apply,omitempty" field:"writeOnly"`
}

type settings struct {
	Tier   *string `json:"tier,omitempty" field:"outage"`
	Size   *int32  `json:"size,omitempty"`
	Zone   *string `json:"zone,omitempty" field:"immutable,lateInit"`
	Flags  []flag  `json:"flags,omitzero" field:"set"`
	Token  *string `json:"token,omitempty" field:"secret"`
	Seed   *string `json:"seed,omitempty" field:"createOnly"`
	Legacy *string `json:"legacy,omitempty" field:"refused"`
	Access *access `json:"access,omitempty"`
}

type rule struct {
	Protocol string  `json:"protocol" field:"key,fold"`
	From     *int32  `json:"from,omitempty" field:"key"`
	To       int32   `json:"to" field:"key"`
	Note     *string `json:"note,omitempty"`
	Target   *string `json:"target,omitempty" field:"outage"`
	Side     *string `json:"side,omitempty" field:"immutable"`
}

type source struct {
	Snapshot    string  `json:"snapshot,omitempty"`
	SnapshotRef *string `json:"snapshotRef,omitempty" field:"local"`
	Passphrase  string  `json:"passphrase,omitempty" field:"secret"`
}

type deep struct {
	Settings *settings `json:"settings,omitempty" field:"mutable,deferrable"`
	Rules    []rule    `json:"rules,omitzero" field:"mutable,keyed"`
	Public   *bool     `json:"public,omitempty" field:"mutable,opens"`
	Source   *source   `json:"source,omitempty" field:"createOnly"`
}

func withSettings(s settings) deep { return deep{Settings: &s} }

func withAccess(a access) deep { return withSettings(settings{Access: &a}) }

// described gives each change with its top-level field, its class and the options that a plan shows.
func described(changes []Change) []string {
	var lines []string
	for _, c := range changes {
		line := fmt.Sprintf("%s (%s %s", c, c.Field.Path, c.Field.Class)
		if c.Field.Deferrable {
			line += " deferrable"
		}
		if c.Field.Outage {
			line += " outage"
		}
		lines = append(lines, line+")")
	}
	return lines
}

func TestCompareAtDepth(t *testing.T) {
	schema := For[deep]()
	office, home, theirs := network{"10.0.0.0/8", "office"}, network{"10.1.0.0/16", "home"}, network{"10.2.0.0/16", "theirs"}
	web, ssh := rule{Protocol: "tcp", From: new(int32(80)), To: 81}, rule{Protocol: "tcp", From: new(int32(22)), To: 22}
	edited := func(edit func(*rule)) deep {
		r := web
		edit(&r)
		return deep{Rules: []rule{r}}
	}
	cases := map[string]struct {
		earlier, want, have deep
		changes             []string
		// whole says that Delta.Set is want.
		whole       bool
		set, remove deep
	}{
		"a member inherits, and options add to that": {
			want: withSettings(settings{Tier: new("big"), Size: new(int32(2))}), whole: true,
			changes: []string{`settings.tier: (none) -> "big" (settings mutable deferrable outage)`, `settings.size: (none) -> 2 (settings mutable deferrable)`},
		},
		"a member's class replaces its parent's": {
			want: withAccess(access{Private: new("a")}), have: withAccess(access{Private: new("b")}),
			changes: []string{`settings.access.private: "b" -> "a" (settings immutable)`},
		},
		"members have their own spelling": {
			want: withSettings(settings{Flags: []flag{{"B", "now"}, {"a", ""}}, Seed: new("x"), Access: &access{Private: new("A")}}),
			have: withSettings(settings{Flags: []flag{{"a", ""}, {"b", ""}}, Access: &access{Private: new("a")}}),
		},
		"a secret member is masked": {
			want: withSettings(settings{Token: new("new")}), whole: true,
			changes: []string{"settings.token: (sensitive, changed) (settings mutable deferrable)"},
		},
		"a nested keyed list goes with its struct, and another's entry stays": {
			earlier: withAccess(access{Networks: []network{office, home}}), want: withAccess(access{Networks: []network{office}}),
			have:    withAccess(access{Networks: []network{office, home, theirs}}),
			changes: []string{`settings.access.networks[10.1.0.0/16]: "home" -> (none) (settings mutable deferrable)`},
			whole:   true, remove: withAccess(access{Networks: []network{home}}),
		},
		"a removed struct takes its entries with it": {
			earlier: withAccess(access{Networks: []network{home}}), have: withAccess(access{Networks: []network{home}}),
			changes: []string{`settings.access.networks[10.1.0.0/16]: "home" -> (none) (settings mutable deferrable)`},
			remove:  withAccess(access{Networks: []network{home}}),
		},
		"a nested exact list of numbers loses strangers": {
			want: withAccess(access{Peers: []int32{1, 2}}), have: withAccess(access{Peers: []int32{2, 3}}),
			changes: []string{"settings.access.peers: (none) -> 1 (settings mutable deferrable)", "settings.access.peers: 3 -> (none) (settings mutable deferrable)"},
			whole:   true, remove: withAccess(access{Peers: []int32{3}}),
		},
		"every part of a key counts": {
			want: deep{Rules: []rule{web, ssh}}, have: edited(func(r *rule) { r.Protocol = "TCP" }),
			changes: []string{`rules[tcp/22/22]: (none) -> {"protocol":"tcp","from":22,"to":22} (rules mutable)`}, set: deep{Rules: []rule{ssh}},
		},
		"an unset part of a key is not zero": {
			want: deep{Rules: []rule{{Protocol: "icmp"}}}, have: deep{Rules: []rule{{Protocol: "icmp", From: new(int32(0))}}}, whole: true,
			changes: []string{`rules[icmp//0]: (none) -> {"protocol":"icmp","to":0} (rules mutable)`},
		},
		"an entry takes the options of the member that differs": {
			want: edited(func(r *rule) { r.Target = new("b") }), have: deep{Rules: []rule{web}}, whole: true,
			changes: []string{`rules[tcp/80/81]: {"protocol":"tcp","from":80,"to":81} -> {"protocol":"tcp","from":80,"to":81,"target":"b"} (rules mutable outage)`},
		},
		"an entry with a changed immutable member stays out of the delta": {
			want: edited(func(r *rule) { r.Side = new("in") }), have: deep{Rules: []rule{web}},
			changes: []string{`rules[tcp/80/81]: {"protocol":"tcp","from":80,"to":81} -> {"protocol":"tcp","from":80,"to":81,"side":"in"} (rules immutable)`},
		},
		"a nested switch closes beside the members that stay": {
			earlier: withAccess(access{Public: new(true)}), want: withAccess(access{Private: new("a")}),
			have:    withAccess(access{Public: new(true), Private: new("a")}),
			changes: []string{"settings.access.public: true -> false (settings mutable deferrable outage)"},
			set:     withAccess(access{Public: new(false), Private: new("a")}),
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			if c.whole {
				c.set = c.want
			}
			got := schema.Compare(c.want, c.have, schema.Declared(c.earlier))
			if d := cmp.Diff(c.changes, described(got.Changes)) + cmp.Diff(c.set, got.Delta.Set) + cmp.Diff(c.remove, got.Delta.Remove); d != "" {
				t.Error(d)
			}
		})
	}
}

func TestCheckLooksAtEveryDepth(t *testing.T) {
	for want, spec := range map[string]deep{
		"settings.legacy is not supported: remove it":        withSettings(settings{Legacy: new("x")}),
		`settings.access.networks holds "a" twice: keep one`: withAccess(access{Networks: []network{{CIDR: "a"}, {CIDR: "a"}}}),
		`rules holds "TCP//1" twice: keep one`:               {Rules: []rule{{Protocol: "tcp", To: 1}, {Protocol: "tcp", To: 2}, {Protocol: "TCP", To: 1}}},
	} {
		if got := fmt.Sprint(For[deep]().Check(spec)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestMembersAreSelectedByTheirOwnTags(t *testing.T) {
	schema, given := For[deep](), withSettings(settings{Size: new(int32(1)), Token: new("hidden"), Seed: new("s")})
	mutable := func(f Field) bool { return f.Class == Mutable }
	if d := cmp.Diff(withSettings(settings{Size: new(int32(1)), Token: new("hidden")}), schema.Only(given, mutable)); d != "" {
		t.Error(d)
	}
	if got, want := fmt.Sprint(schema.Values(given, mutable)), "[settings.size: (none) -> 1 settings.token: (sensitive, changed)]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	filled := given
	schema.LateInit(&filled, withSettings(settings{Zone: new("b"), Tier: new("big")}))
	if filled.Settings.Zone == nil || filled.Settings.Tier != nil || given.Settings.Zone != nil {
		t.Errorf("late initialisation gave %s, and left the original as %s", render(root(&filled)), render(root(&given)))
	}
}

func TestATagThatCouldHaveNoEffectIsAnError(t *testing.T) {
	type list struct {
		Names []string `field:"exact"`
	}
	type fixed struct {
		Name string `field:"immutable"`
	}
	type place struct {
		Name string `field:"region"`
	}
	type misspelt struct {
		Name string `field:"imutable"`
	}
	for _, c := range []struct {
		tag, want string
		value     any
	}{
		{"mutable,keyed", "only a list or a map", ""},
		{"mutable,keyed", "need a member tagged key", []scaling{}},
		{"mutable,opens", "only a *bool", true},
		{"mutable", "written whole", []list{}},
		{"createOnly", "cannot be immutable", fixed{}},
		{"mutable", "only a top-level field", place{}},
		{"mutable", `unknown field option "imutable"`, misspelt{}},
	} {
		field := reflect.StructField{Name: "F", Type: reflect.TypeOf(c.value), Tag: reflect.StructTag(fmt.Sprintf("field:%q", c.tag))}
		if _, err := Fields(reflect.StructOf([]reflect.StructField{field})); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s on %T: got %v, want %q", c.tag, c.value, err, c.want)
		}
	}
}
