package plan

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

func paused(mg common.Managed) bool { return meta.IsPaused(mg) || engine.Policies(mg).IsPaused() }

const reasonPaused = "it is paused: remove the annotation " + meta.AnnotationKeyReconciliationPaused + ", or give managementPolicies"

// examine plans one managed object, and leaves in the state what its dependants will find.
func (p *planner) examine(ctx context.Context, e *entry) error {
	if paused(e.managed) {
		e.step.block(reasonPaused)
	}
	if e.step.Action == Blocked {
		return nil
	}
	mg, pass := p.look(ctx, e.kind, e.managed)
	e.findings = pass.Findings()
	f := e.findings
	e.step = describe(mg, f)

	unpublished := pass.Publish(ctx) // A preview publishes in memory only.
	pass.Report(nil)
	if !f.Unread && !meta.WasDeleted(mg) {
		e.step.Notes = mg.GetStatus().Trimtab.Notices
	}
	if unpublished != nil && e.step.Action != Blocked && kind.ClassOf(unpublished) >= kind.Blocked {
		e.step.block(unpublished.Error())
	}
	if e.step.Action == Create {
		e.completeCreate()
	}
	e.awaitNeeds()
	p.markDrift(ctx, e, mg)
	if e.stored != nil && e.step.Action != Create {
		e.addLocalChanges()
	}

	switch {
	case e.step.Action == Create && (e.kind.Info().CloudNamed || f.ID == "" || strings.Contains(f.ID, binding.Unknown)):
		e.step.ExternalName = ""
		meta.SetExternalName(mg, binding.Unknown)
	case f.ID != "" && e.step.Action != Blocked:
		meta.SetExternalName(mg, f.ID)
	}
	e.managed = mg
	return p.state.Update(ctx, mg)
}

// look examines a copy of an object. It outwaits throttling, as apply would.
func (p *planner) look(ctx context.Context, k engine.Kind, object common.Managed) (common.Managed, engine.Pass) {
	const firstDelay, lastDelay = 250 * time.Millisecond, 8 * time.Second
	for delay := firstDelay; ; delay *= 2 {
		mg := engine.Copy(object)
		pass := k.Examine(ctx, p.state.Env, mg, nil)
		if kind.ClassOf(pass.Findings().Cause) != kind.Throttled || delay > lastDelay {
			return mg, pass
		}
		select {
		case <-ctx.Done():
			return mg, pass
		case <-time.After(delay):
		}
	}
}

// completeCreate adds what the engine leaves out: the checks that it puts off
// while a value is unknown, and the password.
func (e *entry) completeCreate() {
	if err := e.kind.CheckCreate(e.managed); err != nil {
		e.step.block(err.Error())
	} else if e.findings.GeneratedPassword {
		e.step.Notes = append(e.step.Notes, "its password will be generated")
	}
}

// describe translates the reconciler's decision.
func describe(mg common.Managed, f engine.Findings) Step {
	s := newStep(mg, None)
	s.Cloud, s.ExternalName, s.Location, s.Adopts, s.Reason = true, f.ID, f.Location.String(), f.Adopts, f.Why
	switch {
	case f.Action == decide.Release:
		s.Action = Release
	case errors.Is(f.Cause, decide.ErrRestricted):
		s.Action, s.Reason = Differs, decide.ErrRestricted.Error()
	case f.Action == decide.Blocked:
		s.block(f.Cause.Error())
	case f.Action == decide.Create:
		s.Action = Create
	case meta.WasDeleted(mg):
		s.Action = Delete
	case f.Action == decide.Delete:
		s.Action, s.Reason = Create, "it replaces "+f.ID+", whose secret was lost with the answer to its create"
	case f.Action == decide.Update || len(f.Changes) > 0:
		s.Action = Update
	case f.Action == decide.Wait:
		s.Action = Wait
	case f.Adopts:
		s.Action = Adopt
	}
	if s.Action != Release {
		s.FinalSnapshot, s.DestroysData = f.FinalSnapshot, f.DestroysData
	}
	for _, c := range f.Changes {
		s.Changes = append(s.Changes, describeChange(c, f))
	}
	if f.Remark {
		s.Changes = append(s.Changes, markChanges(f, len(s.Changes) == 0)...)
	}
	return s
}

func describeChange(c schema.Change, f engine.Findings) Change {
	change := Change{Path: c.Path, Sensitive: c.Field.Secret, Unknown: strings.Contains(c.Want, binding.Unknown)}
	if f.Exists {
		change.Outage, change.Deferred = c.Field.Outage, c.Field.Deferrable && f.Deferred
	}
	if !change.Sensitive {
		change.Old, change.New = raw(c.Have), raw(c.Want)
	}
	return change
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
	for _, name := range []string{"installation", "object", "set", "on-delete"} {
		add(name, old[kind.MarkPrefix+name], now[kind.MarkPrefix+name])
	}
	if alone && changes == nil {
		add("declared", strconv.Itoa(len(f.Mark.Declared))+" entries", strconv.Itoa(len(f.NewMark.Declared))+" entries")
	}
	return changes
}

// awaitNeeds accounts for the objects that this one has to wait for.
func (e *entry) awaitNeeds() {
	for _, need := range e.needs {
		if need.managed == nil || need.managed.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue {
			continue
		}
		if need.step.Action == Blocked && (e.step.Action == Create || errors.Is(e.findings.Cause, binding.ErrNoConfig)) {
			e.step.block(fmt.Sprintf("it needs %s, which is blocked", need.step.Object()))
			return
		}
	}
	if errors.Is(e.findings.Cause, binding.ErrNoConfig) || errors.Is(e.findings.Cause, binding.ErrNoSecret) {
		if source := e.pendingSource(map[*entry]bool{}); source != nil {
			e.step.Action, e.step.Changes = Create, declaredValues(e)
			if e.managed.GetStatus().Trimtab.ResourceID != "" {
				e.step.Action, e.step.Changes = Wait, nil
			}
			e.step.Reason = fmt.Sprintf("not compared with the cloud: it needs what %s has yet to publish", source.step.Object())
		}
	}
}

// pendingSource returns an object that will publish something which e needs, directly or through configs.
func (e *entry) pendingSource(seen map[*entry]bool) *entry {
	for _, need := range e.needs {
		if seen[need] {
			continue
		}
		seen[need] = true
		if need.kind == nil {
			if source := need.pendingSource(seen); source != nil {
				return source
			}
		} else if need.publishesFor(e) && (need.step.Action == Create || need.step.Action == Wait) {
			return need
		}
	}
	return nil
}

// declaredValues stands in for the values of a create that could not be examined.
func declaredValues(e *entry) (changes []Change) {
	values := leaves(e.managed)
	for _, field := range e.kind.Info().Fields {
		if value := values[forProvider+field.Path]; value != nil && field.Class.Compared() && !field.Secret {
			changes = append(changes, Change{Path: field.Path, New: value})
		}
	}
	return changes
}

// markDrift tells outside changes from edits. A field has drifted if the cloud
// matched the stored spec at the last look, and no longer does.
func (p *planner) markDrift(ctx context.Context, e *entry, examined common.Managed) {
	stored, is := e.stored.(common.Managed)
	if !is || e.findings.Unread || !engine.Current(stored) || len(e.findings.Changes) == 0 {
		return
	}
	last := stored.GetStatus().Trimtab
	if !e.findings.Exists {
		e.step.Drift = last.ResourceID != ""
		return
	}
	if last.Outlook != common.OutlookSettled {
		return
	}
	outside := e.findings.Changes
	if e.edited() {
		_, pass := p.look(ctx, e.kind, stored)
		outside = pass.Findings().Changes
	}
	for i, c := range e.step.Changes {
		e.step.Changes[i].Drift = slices.ContainsFunc(outside, func(o schema.Change) bool {
			return o.Path == c.Path && !o.Field.Secret && slices.Equal(resolved(stored, o.Field), resolved(examined, o.Field))
		})
	}
}

func resolved(mg common.Managed, field schema.Field) []common.ResolvedReference {
	return slices.DeleteFunc(slices.Clone(mg.GetStatus().Trimtab.References), func(r common.ResolvedReference) bool { return r.Field != field.Path })
}
