package plan

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// describe turns the engine's findings into the step.
func (e *entry) describe() {
	s, f := &e.step, e.findings
	s.ExternalName, s.ResourceID, s.Location, s.Adopts = f.ID, f.UID, f.Location.String(), f.Adopts && !e.leaves
	if s.Action, s.Reason = e.action(); s.Action == Blocked && f.Cause != nil {
		s.Reason = f.Cause.Error()
	}
	s.FinalSnapshot, s.DestroysData, s.Changes = f.FinalSnapshot, f.DestroysData, nil
	for _, c := range f.Changes {
		s.Changes = append(s.Changes, describeChange(c, f))
	}
	describeOutages(s, f)
	if len(f.Steps) > 1 || f.Conducted {
		s.Calls = f.Steps
	}
	for _, c := range f.Dropped {
		dropped := Change{Path: c.Path, Unmanaged: true, Sensitive: c.Field.Secret}
		if !dropped.Sensitive {
			dropped.Old = raw(c.Have)
		}
		s.Changes = append(s.Changes, dropped)
		s.touch()
	}
	if f.RewritesMark {
		s.Changes = append(s.Changes, markChanges(f, len(s.Changes) == 0)...)
	}
}

func (e *entry) action() (action Action, reason string) {
	f, policy := e.findings, engine.PolicyOf(e.managed)
	switch {
	case f.Action == decide.Release || (e.leaves && !policy.Delete):
		return Release, ""
	case errors.Is(f.Cause, decide.ErrRestricted) || (f.Action == decide.Update && len(f.Changes) > 0 && !policy.Update):
		return Differs, decide.ErrRestricted.Error()
	case e.leaves && f.Cause != nil && !f.Unread && slices.Contains([]kind.Class{kind.NotYet, kind.Blocked}, kind.ClassOf(f.Cause)):
		return Delete, f.Cause.Error() // What holds it up may be going too.
	case f.Action == decide.Blocked:
		return Blocked, ""
	case e.leaves:
		return Delete, f.Why
	case f.Action == decide.Delete:
		return Create, "it replaces " + f.ID + ", whose secret was lost with the answer to its create"
	case !f.Exists:
		return Create, f.Why
	case f.Action == decide.Update || len(f.Changes) > 0 || f.RewritesMark || len(f.Orders) > 0:
		return Update, f.Why
	case f.Action == decide.Wait:
		return Wait, f.Why
	}
	// The cloud matches the spec, and may still not serve.
	switch ready := e.managed.GetCondition(xpv2.TypeReady).Message; e.managed.GetStatus().Trimtab.Outlook {
	case common.OutlookStuck:
		return Blocked, ready
	case common.OutlookProgressing:
		return Wait, ready
	}
	if f.Adopts {
		return Adopt, ""
	}
	return None, ""
}

func describeChange(c schema.Change, f engine.Findings) Change {
	unknown := slices.ContainsFunc(f.Unknown, func(path string) bool {
		return path == c.Path || path == c.Field.Path || strings.HasPrefix(path, c.Path+".")
	})
	if c.Field.Keyed || c.Field.Exact {
		unknown = unknown && strings.Contains(c.Want, binding.Unknown) // The change is of one entry.
	}
	change := Change{Path: c.Path, Sensitive: c.Field.Secret, Unknown: unknown && c.Want != ""}
	if f.Exists {
		change.Outage, change.Deferred = c.Field.Outage, c.Field.Deferrable && f.Deferred
	}
	if !change.Sensitive {
		change.Old, change.New = raw(c.Have), raw(c.Want)
	}
	return change
}

// describeOutages also marks the changes behind an outage that none of them
// causes by itself, for readers of the JSON form who look only at changes.
func describeOutages(s *Step, f engine.Findings) {
	s.Outages = nil
	for _, o := range f.Outages {
		s.Outages = append(s.Outages, o.Why)
	}
	if len(s.Outages) == 0 || slices.ContainsFunc(s.Changes, func(c Change) bool { return c.Outage }) {
		return
	}
	anyDeferrable := slices.ContainsFunc(f.Changes, func(c schema.Change) bool { return c.Field.Deferrable })
	for i, c := range f.Changes {
		s.Changes[i].Outage = c.Field.Deferrable || !anyDeferrable
	}
}

func raw(value string) json.RawMessage {
	if value == "" {
		return nil
	}
	return json.RawMessage(value)
}

// markChanges lists what matters to a reader of a mark that is rewritten. Its
// bookkeeping is shown only where nothing else explains the write.
func markChanges(f engine.Findings, alone bool) (changes []Change) {
	text := func(value string) json.RawMessage {
		if value == "" {
			return nil
		}
		quoted, _ := json.Marshal(value) // a string always encodes
		return quoted
	}
	add := func(name, old, now string) {
		if old != now {
			changes = append(changes, Change{Path: kind.MarkPrefix + name, Old: text(old), New: text(now)})
		}
	}
	old, now := f.Mark.Tags(), f.NewMark.Tags()
	for _, name := range []string{"installation", "object", "set", "on-delete", "allow-namespaces", "hand-over-to"} {
		add(name, old[kind.MarkPrefix+name], now[kind.MarkPrefix+name])
	}
	if alone {
		add("declared", snapshotChoice(f.Mark), snapshotChoice(f.NewMark))
	}
	if alone && changes == nil {
		add("declared", strconv.Itoa(len(f.Mark.Declared))+" entries", strconv.Itoa(len(f.NewMark.Declared))+" entries")
	}
	return changes
}

func snapshotChoice(m kind.Mark) string {
	if m.Snapshot {
		return "take a final snapshot"
	}
	return ""
}
