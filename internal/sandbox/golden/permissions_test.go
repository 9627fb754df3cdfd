package golden

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/iam"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// audit holds what a story's resources declare that they need, and what the sandbox checked.
type audit struct {
	cloud   kind.Authority
	listing []kind.Need
	// specs return the needs of each resource as it is now. held keeps those of its earlier
	// specs too, since it takes the earlier policy to remove something.
	specs   []func() []kind.Need
	held    []kind.Need
	checked map[string]bool
}

// The declarations are the product's, and the checks are the sandbox's own.
func TestKindsDeclareWhatTheirCallsAreCheckedForAndNoMore(t *testing.T) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	checked, played := map[string]bool{}, 0
	for _, k := range catalog.InClouds() {
		info := k.Info()
		name := info.Cluster.GroupKind().String()
		t.Run(name, func(t *testing.T) {
			played++
			for _, story := range []func(*recorder){stories[name], orderStories[name], sideStories[name]} {
				if story == nil {
					continue
				}
				r := newRecorder(t, info.Cluster.Kind)
				r.audit = &audit{cloud: catalog.ProviderOf(k), checked: checked}
				for _, p := range info.Permissions {
					if p.For&kind.ToList != 0 {
						r.audit.listing = append(r.audit.listing, kind.Needs(kind.ToList, []kind.Resource{{Name: kind.AnyText}}, p.Actions...)...)
					}
				}
				r.cloud.Enforce(true)
				story(r)
			}
		})
	}
	if played < len(catalog.InClouds()) {
		return // -run has left some calls out.
	}
	for _, k := range catalog.InClouds() {
		for _, p := range k.Info().Permissions {
			for _, action := range p.Actions {
				if !checked[action] {
					t.Errorf("%s declares %s, and no call was checked for it: drop it, or add the call that needs it to a story", k.Info().Cluster.Kind, action)
				}
			}
		}
	}
}

// declare adds a resource to the audit, if it is of the story's own kind.
func (s *resource[P, O]) declare() *resource[P, O] {
	if reflect.TypeFor[P]().Name() != s.kindName+"Parameters" {
		return s
	}
	return s.inFiles()
}

// inFiles adds a resource of any kind to the audit.
func (s *resource[P, O]) inFiles() *resource[P, O] {
	if s.audit == nil {
		return s
	}
	s.audit.specs = append(s.audit.specs, func() []kind.Need {
		subject := kind.Subject[P]{ID: cmp.Or(s.request.ID, kind.AnyText), Want: s.request.Want, At: kind.Location{Account: sandbox.DefaultAccount, Region: region}, Namespaced: true}
		return s.def.Permissions.Of(subject, kind.ToPlan|kind.ToWatch|kind.ToWrite)
	})
	return s
}

// checkPermissions holds the calls under one heading to the documents that would be printed.
func (r *recorder) checkPermissions(heading string) {
	a := r.audit
	if a == nil {
		return
	}
	for _, needs := range a.specs {
		a.held = append(a.held, needs()...)
	}
	calls, needs := r.cloud.Log(), a.held
	switch {
	case strings.HasPrefix(heading, "list"):
		needs = a.listing
	case strings.HasPrefix(heading, "watch"):
		needs = slices.DeleteFunc(slices.Clone(needs), func(n kind.Need) bool { return n.For&(kind.ToPlan|kind.ToWatch) == 0 })
	case !strings.HasPrefix(heading, "delete") && !slices.ContainsFunc(calls, func(c sim.Call) bool { return c.Write }):
		needs = slices.DeleteFunc(slices.Clone(needs), func(n kind.Need) bool { return n.For&kind.ToPlan == 0 })
	}
	documents := a.cloud.Documents("", needs)
	for _, call := range calls {
		if len(call.Checks) == 0 && call.Service != "sts" && call.Operation != "flags.list" {
			r.Errorf("%s: the sandbox checks nothing for %s", heading, call.Operation)
		}
		for _, check := range call.Checks {
			if a.checked[check.Action] = true; !r.allowed(documents, check) {
				r.Errorf("%s: %s needs %s on %s: declare that in the kind's permissions", heading, call.Operation, check.Action, check.Resource)
			}
		}
	}
}

func (r *recorder) allowed(documents []kind.Document, check sim.Check) bool {
	var policies []string
	for _, d := range documents {
		var role struct{ IncludedPermissions []string }
		if r.ok(json.Unmarshal(d.Text, &role)); role.IncludedPermissions != nil {
			return slices.Contains(role.IncludedPermissions, check.Action)
		}
		policies = append(policies, string(d.Text))
	}
	allowed, err := iam.Allows(policies, check)
	r.ok(err)
	return allowed
}
