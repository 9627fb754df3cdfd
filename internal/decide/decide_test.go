package decide

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

func TestDecide(t *testing.T) {
	all := Policy{Create: true, Update: true, Delete: true}
	port := []schema.Change{{Field: schema.Field{Class: schema.Mutable}, Path: "port", Have: "1", Want: "2"}}
	engine := []schema.Change{{Field: schema.Field{Class: schema.Immutable}, Path: "engine", Have: `"a"`, Want: `"b"`}}
	theirs := errors.New("theirs")
	cases := map[string]struct {
		Situation
		action Action
		says   string
	}{
		"absent":                      {Situation{Policy: all}, Create, ""},
		"absent and only observed":    {Situation{}, Blocked, "does not allow Create"},
		"absent just after create":    {Situation{Policy: all, Deleting: true, Underway: "soon"}, Wait, "soon"},
		"matching":                    {Situation{Policy: all, Exists: true, Phase: kind.Available}, None, ""},
		"differing":                   {Situation{Policy: all, Exists: true, Phase: kind.Available, Changes: port}, Update, ""},
		"differing while busy":        {Situation{Policy: all, Exists: true, Phase: kind.Busy, Changes: port}, Wait, "port: 1 -> 2"},
		"differing while stopped":     {Situation{Policy: all, Exists: true, Phase: kind.Stopped, Changes: port}, Blocked, "stopped"},
		"differing and observed":      {Situation{Exists: true, Phase: kind.Available, Changes: port}, Blocked, "managementPolicies"},
		"differing and taken over":    {Situation{Policy: all, Held: true, Exists: true, Phase: kind.Available, Changes: port}, Blocked, "acknowledge"},
		"an immutable field":          {Situation{Policy: all, Exists: true, Phase: kind.Available, Changes: append(port, engine...)}, Blocked, `engine cannot change from "a" to "b"`},
		"another's":                   {Situation{Policy: all, Exists: true, NotOurs: theirs}, Blocked, "theirs"},
		"another's, on deletion":      {Situation{Policy: all, Deleting: true, Exists: true, NotOurs: theirs}, Release, ""},
		"deletion":                    {Situation{Policy: all, Deleting: true, Exists: true, Phase: kind.Failed}, Delete, ""},
		"deletion is not repeated":    {Situation{Policy: all, Deleting: true, Exists: true, Phase: kind.Deleting}, Wait, "deleting"},
		"a deletion changes nothing":  {Situation{Policy: all, Deleting: true, Exists: true, Phase: kind.Available, Changes: port}, Delete, ""},
		"an orphan's mark is written": {Situation{Deleting: true, Exists: true, Phase: kind.Available, RewriteMark: true}, Update, ""},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			got := Decide(c.Situation)
			if said := fmt.Sprint(got.Why, got.Cause); got.Action != c.action || !strings.Contains(said, c.says) {
				t.Fatalf("got %s (%s), want %s (%s)", got.Action, said, c.action, c.says)
			}
		})
	}
}

func TestOwn(t *testing.T) {
	us, neighbour := kind.NewOwner("a", "K", "one", "x"), kind.NewOwner("a", "K", "two", "x")
	legacy, stranger := kind.NewOwner("a", "K", "", "x"), kind.NewOwner("b", "K", "one", "x")
	cases := map[string]struct {
		Claim
		refusal string
	}{
		"our mark":                          {Claim{Mark: us}, ""},
		"a clash of names":                  {Claim{}, "external-name"},
		"named by the user":                 {Claim{Named: true}, ""},
		"named, and claimed first":          {Claim{Named: true, Rivals: []Rival{{Owner: neighbour, First: true}}}, "already managed"},
		"named, and marked by another":      {Claim{Named: true, Mark: stranger}, "take-ownership"},
		"taken from another installation":   {Claim{Take: true, Mark: stranger}, ""},
		"taken from the cluster scope":      {Claim{Take: true, Mark: legacy, Rivals: []Rival{{Owner: legacy}}}, "hand-over-to=one"},
		"taken from an orphan":              {Claim{Take: true, Mark: legacy}, "hand-over-to=one"},
		"taken from one who adopted it":     {Claim{Take: true, Rivals: []Rival{{Owner: legacy}}}, "hand-over-to=one"},
		"handed over":                       {Claim{Take: true, Mark: legacy, Heir: "one", Rivals: []Rival{{Owner: legacy, Heir: "one"}}}, ""},
		"handed over, and not asked for":    {Claim{Named: true, Mark: legacy, Heir: "one"}, "take-ownership"},
		"handed over to another":            {Claim{Take: true, Mark: legacy, Heir: "two"}, "cannot be taken"},
		"taken long ago, with a fixed mark": {Claim{Take: true, Taken: true, Mark: legacy}, ""},
		"under a parent that allows it":     {Claim{ByParent: true, Invited: true, Mark: neighbour}, ""},
		"taken from a live namespace":       {Claim{Take: true, Mark: neighbour, Rivals: []Rival{{Owner: neighbour}}}, "cannot be taken"},
		"taken back and forth":              {Claim{Take: true, Mark: legacy, Rivals: []Rival{{Owner: legacy, Take: true}}}, "cannot be taken"},
		"under a parent of ours":            {Claim{ByParent: true, Mark: kind.NewOwner("a", "Role", "one", "y")}, ""},
		"under another namespace's parent":  {Claim{ByParent: true, Mark: neighbour}, "external-name"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			c.Owner = us
			if err := Own(c.Claim); (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
				t.Fatalf("got %v, want %q", err, c.refusal)
			}
		})
	}
}

func TestReach(t *testing.T) {
	party := func(namespace, set string) Party {
		return Party{Owner: kind.NewOwner("a", "K", namespace, "x"), Set: set}
	}
	allowing := func(c kind.Consent, set string) Party {
		p := party("one", set)
		p.Consent = c
		return p
	}
	saysSo := party("two", "dev")
	saysSo.AddsToSets = []string{"prod"}
	cases := map[string]struct {
		asker    Party
		relation kind.Relation
		owners   []Party
		refusal  string
	}{
		"no owner":                  {party("two", "dev"), kind.AddsTo, nil, ""},
		"its own namespace":         {party("one", ""), kind.Copies, []Party{party("one", "")}, ""},
		"another namespace":         {party("two", ""), kind.Copies, []Party{party("one", "")}, "allow-namespaces=two"},
		"the cluster scope":         {party("two", ""), kind.Borrows, []Party{party("", "")}, "allow-namespaces=two"},
		"from the cluster scope":    {party("", ""), kind.AddsTo, []Party{party("one", "")}, ""},
		"allowed by name":           {party("two", ""), kind.Shares, []Party{allowing(kind.Consent{Namespaces: "six two"}, "")}, ""},
		"part of an allowed name":   {party("two", ""), kind.Shares, []Party{allowing(kind.Consent{Namespaces: "twos"}, "")}, "may not share"},
		"all allowed":               {party("two", ""), kind.AddsTo, []Party{allowing(kind.Consent{Namespaces: kind.EveryNamespace}, "")}, ""},
		"the heir":                  {party("two", ""), kind.AddsTo, []Party{allowing(kind.Consent{Heir: "two"}, "")}, ""},
		"one of two owners refuses": {party("two", ""), kind.AddsTo, []Party{party("two", ""), party("one", "")}, "K/one/x"},
		"adding to another set":     {party("", "dev"), kind.AddsTo, []Party{party("", "prod")}, "adds-to-sets=prod"},
		"sharing another set's":     {party("", "dev"), kind.Shares, []Party{party("", "prod")}, "adds-to-sets=prod"},
		"copying another set's":     {party("", "dev"), kind.Copies, []Party{party("", "prod")}, ""},
		"adding to no set":          {party("", "dev"), kind.AddsTo, []Party{party("", "")}, ""},
		"adding from no set":        {party("", ""), kind.AddsTo, []Party{party("", "prod")}, ""},
		"saying so":                 {saysSo, kind.AddsTo, []Party{party("two", "prod")}, ""},
		"saying so is no consent":   {saysSo, kind.AddsTo, []Party{party("one", "prod")}, "allow-namespaces"},
		"consent is not saying so":  {party("two", "dev"), kind.AddsTo, []Party{allowing(kind.Consent{Namespaces: "two"}, "prod")}, "adds-to-sets"},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			err := Reach(c.asker, kind.Tie{Relation: c.relation}, c.owners...)
			if (err == nil) != (c.refusal == "") || !strings.Contains(fmt.Sprint(err), c.refusal) {
				t.Fatalf("got %v, want %q", err, c.refusal)
			}
		})
	}
}
