package decide_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

func TestPermitHoldsWhatThePlanDidNotShow(t *testing.T) {
	port := []kind.Outage{{Key: "port", Why: "port changes"}}
	retention := decide.Permit{Action: decide.Update, Fields: []string{"retention"}}
	deletion := decide.Permit{Action: decide.Delete, Deleting: true}
	for name, c := range map[string]struct {
		permit decide.Permit
		intent decide.Intent
		// command and controller say whether each of the two may go ahead.
		command, controller bool
	}{
		"a listed field":         {retention, decide.Intent{Action: decide.Update, Fields: []string{"retention"}}, true, true},
		"another field":          {retention, decide.Intent{Action: decide.Update, Fields: []string{"tags"}}, false, true},
		"a create":               {retention, decide.Intent{Action: decide.Create}, false, true},
		"the mark, with no plan": {decide.Permit{Action: decide.None}, decide.Intent{Action: decide.Update}, false, true},
		"an outage":              {retention, decide.Intent{Action: decide.Update, Fields: []string{"retention"}, Outages: port}, false, false},
		"an accepted outage":     {decide.Permit{Action: decide.Update, Outages: []string{"port"}}, decide.Intent{Action: decide.Update, Outages: port}, true, true},
		"finishing a restore":    {decide.Permit{Action: decide.Create}, decide.Intent{Action: decide.Update, Outages: port, New: true}, true, true},
		"an outage for a create": {decide.Permit{Action: decide.Create}, decide.Intent{Action: decide.Update, Outages: port}, false, false},
		"a change, unread":       {decide.Permit{Unread: true}, decide.Intent{Action: decide.Update, Fields: []string{"tags"}}, true, true},
		"an outage, unread":      {decide.Permit{Unread: true}, decide.Intent{Action: decide.Update, Outages: port}, false, false},
		"another account":        {decide.Permit{Action: decide.Create, Location: "1"}, decide.Intent{Action: decide.Create, Location: "2"}, false, false},
		"a deletion":             {deletion, decide.Intent{Action: decide.Delete, Deleting: true}, true, true},
		"a repair just before":   {decide.Permit{Action: decide.Delete, Deleting: true, Unread: true}, decide.Intent{Action: decide.Update}, false, false},
		"one with no snapshot":   {deletion, decide.Intent{Action: decide.Delete, Deleting: true, DestroysData: true}, false, false},
		"one for a release":      {decide.Permit{Action: decide.None, Deleting: true}, decide.Intent{Action: decide.Delete, Deleting: true}, false, false},
	} {
		for strict, want := range map[bool]bool{true: c.command, false: c.controller} {
			if err := c.permit.Check(c.intent, strict); (err == nil) != want || (err != nil && !errors.Is(err, decide.ErrUnplanned)) {
				t.Errorf("%s, strict %v: got %v", name, strict, err)
			}
		}
	}
}

func TestLeavingAGroup(t *testing.T) {
	group := func(protected bool, members ...string) kind.Group {
		return kind.Group{ID: "db", Noun: "cluster", Protected: protected, Members: members, Leader: "writer"}
	}
	for name, c := range map[string]struct {
		departure       decide.Departure
		outage, refusal string
	}{
		"a reader":                  {decide.Departure{ID: "reader", Group: group(true, "writer", "reader")}, "", ""},
		"the writer":                {decide.Departure{ID: "Writer", Group: group(true, "writer", "reader")}, "failover", ""},
		"the last one":              {decide.Departure{ID: "writer", Group: group(false, "writer")}, "last member", ""},
		"the last, protected":       {decide.Departure{ID: "writer", Group: group(true, "writer")}, "", "deletion protection"},
		"the last, with successor":  {decide.Departure{ID: "writer", Group: group(true, "writer"), Joining: true}, "failover", ""},
		"all, protected":            {decide.Departure{ID: "reader", Group: group(true, "writer", "reader"), Leaving: []string{"WRITER"}}, "", "deletion protection"},
		"the writer before readers": {decide.Departure{ID: "writer", Group: group(false, "writer", "reader"), Leaving: []string{"reader"}}, "last member", "spare a failover: reader"},
	} {
		outages, err := decide.Leave(c.departure)
		outage := ""
		for _, o := range outages {
			outage += o.Key
		}
		if outage != c.outage || (err == nil) != (c.refusal == "") || (err != nil && !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: got the outage %q and %v", name, outage, err)
		}
	}
}
