package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// conduct lets the kind hold the decided write for its turn, or put another call first.
func (p *pass[P, O]) conduct(ctx context.Context) error {
	conductor, conducts := p.cloud.Client.(kind.Conductor[P, O])
	action := p.decision.Action
	updates := p.ours() && p.policy.Update && len(p.comparison.Changes) > 0 && (action == decide.Update || (action == decide.Wait && p.env.Preview))
	due := p.ours() && p.policy.Update && p.remote.Due && action == decide.None
	if !conducts || p.deleting || (!updates && !due && (action != decide.Create || p.env.Preview)) {
		return nil
	}
	if p.memory.due.IsZero() {
		p.memory.due = p.env.now()
	}
	course, err := conductor.Conduct(ctx, kind.Cue[P, O]{
		Pace: p.cloudPace(), ID: p.id, Want: p.want, Have: p.remote, Delta: p.comparison.Delta,
		Changes: len(p.comparison.Changes) > 0, Password: p.secrets.Send != nil, Published: p.secrets.State == credential.Verified,
		Fellows: func() ([]kind.Fellow[P], error) { return p.fellows(ctx) },
		Accepted: func(key string) bool {
			w := p.report.Write
			return w != nil && w.Error == "" && slices.Contains(w.Changes, kind.Fingerprint(key))
		},
		MoreEdits: !p.env.OnlyPlanned && !p.env.Preview && p.env.within(p.timing.Lag/3, p.memory.due),
	})
	if err != nil {
		return p.classify(err)
	}
	if due && course.Next != nil {
		p.decision = decide.Decision{Action: decide.Update}
	}
	if course.Steps != nil {
		p.steps, p.conducted = nil, true
	}
	for _, step := range course.Steps {
		p.addStep(step)
	}
	if p.env.Preview {
		p.remarks = append(p.remarks, course.Notes...)
	}
	held := func(c schema.Change) bool { return slices.Contains(course.Held, c.Field.Path) }
	others := course.Held != nil && slices.ContainsFunc(p.comparison.Changes, func(c schema.Change) bool { return !held(c) })
	switch {
	case course.Hold == nil && course.Next == nil:
	case p.env.Preview && course.Hold != nil && !p.rewritesMark() && !others, p.env.Preview && kind.ClassOf(course.Hold) == kind.Invalid:
		p.decision = p.holding(course.Hold)
	case p.env.Preview || (updates && p.rewritesMark()):
	case others:
		p.schema.CopyFields(&p.comparison.Delta.Set, *new(P), course.Held)
		p.withheld = true
	case course.Hold != nil:
		p.decision = p.holding(course.Hold)
	default:
		p.task = course.Next
	}
	return nil
}

// holding is the decision for a Hold. A plan goes on past whatever may still pass.
func (p *pass[P, O]) holding(hold error) decide.Decision {
	if class := kind.ClassOf(hold); class == kind.NotYet || (class == kind.Blocked && p.env.Preview) {
		return decide.Waiting(hold.Error())
	}
	return decide.Blocking(hold)
}

func (p *pass[P, O]) addStep(step kind.Step) {
	p.steps = append(p.steps, step.Summary)
	for _, o := range step.Outages {
		if !slices.Contains(p.outages, o) {
			p.outages = append(p.outages, o)
		}
	}
}

// sendTask makes the call that stands in for the update.
func (p *pass[P, O]) sendTask(ctx context.Context, marker kind.Marker[P, O]) (kind.Result, error) {
	if err := p.fileHeld(ctx, p.task.Snapshot); err != nil {
		return kind.Result{}, fmt.Errorf("keep the password for the snapshot: %w", err)
	}
	if p.work != nil {
		return kind.Result{Partial: true}, p.carryOut(ctx, marker)
	}
	return kind.Result{Partial: true}, p.task.Send(ctx)
}

// groupOf returns the id of the group that an object serves in, as far as its status has resolved that.
func (k *typed[P, O]) groupOf(mg common.Managed) (id string, want P) {
	want = *k.own(mg).GetForProvider()
	binding.Recall(mg, k.info.Links, &want)
	return strings.ToLower(k.def.MemberOf(want)), want
}

// GroupClaims implements Kind. Members that have yet to resolve their group know each other by how they refer to it.
func (k *typed[P, O]) GroupClaims(mg common.Managed) (claims []string) {
	if k = k.of(mg); k.info.MemberFields == nil || k.def.AsMember != nil {
		return nil // It is no member.
	}
	written := *k.own(mg).GetForProvider()
	binding.AsWritten(mg, k.info.Links, &written)
	resolved, _ := k.groupOf(mg)
	for _, id := range slices.Compact([]string{resolved, strings.ToLower(k.def.MemberOf(written))}) {
		if id != "" {
			claims = append(claims, "member of "+k.schema.Region(written)+" "+id)
		}
	}
	return claims
}

func (p *pass[P, O]) fellows(ctx context.Context) (fellows []kind.Fellow[P], _ error) {
	if p.env.Neighbours == nil {
		return nil, nil
	}
	group, seen := strings.ToLower(p.def.MemberOf(p.want)), map[string]bool{strings.ToLower(p.id): true}
	for _, claim := range p.GroupClaims(p.mg) {
		others, err := p.env.Neighbours.Fellows(ctx, p.info, claim)
		if err != nil {
			return nil, err
		}
		for _, other := range others {
			theirs, want := p.groupOf(other)
			id, _ := p.nameOf(other, want)
			if id = strings.ToLower(id); !seen[id] && (theirs == "" || theirs == group) && p.sharesPlace(other) && !Paused(other) {
				seen[id], fellows = true, append(fellows, p.asFellow(other, id, want))
			}
		}
	}
	return fellows, nil
}

// sharesPlace goes by the config for an object that has yet to connect. Another namespace's counts only once it has a resource.
func (p *pass[P, O]) sharesPlace(other common.Managed) bool {
	if report := other.GetStatus().Trimtab; report.ResourceID != "" {
		return recordedLocation(other) == p.cloud.location
	}
	cloud := string(p.info.Cloud)
	return other.GetNamespace() == p.mg.GetNamespace() && binding.ProviderConfigOf(cloud, other) == binding.ProviderConfigOf(cloud, p.mg)
}

func (p *pass[P, O]) asFellow(other common.Managed, id string, want P) kind.Fellow[P] {
	policy, deleted := PolicyOf(other), meta.WasDeleted(other)
	f := kind.Fellow[P]{ID: id, Want: want, Creates: policy.Create && !deleted, Updates: policy.Update && !deleted, Leaves: policy.Delete && deleted}
	if ours, bound := p.permit(); bound && ours.Deleting {
		theirs, _ := PermitOf(other)
		f.Follows = theirs.Plan == ours.Plan && theirs.Deleting && policy.Delete
	}
	outlook := other.GetStatus().Trimtab.Outlook
	if !p.env.Preview && Current(other) && Requested(other) == "" && (outlook == common.OutlookStuck || outlook == common.OutlookWaiting) {
		f.Trouble = cmp.Or(other.GetCondition(xpv2.TypeSynced).Message, other.GetCondition(xpv2.TypeReady).Message)
	}
	return f
}
