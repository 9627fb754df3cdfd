package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// examine runs the steps that lead to a decision. A step's error becomes the
// cause of a Blocked one.
func (p *pass[P, O]) examine(ctx context.Context) *pass[P, O] {
	if !p.inherited {
		annotate(p.mg, common.AnnotationInstallation, p.owner.Installation)
	}
	if p.withServer = p.goesWithServer(ctx); p.withServer {
		p.decision = decide.Decision{Action: decide.Release}
		return p
	}
	var gateways []string
	if p.def.Gateways != nil {
		var first string
		first, gateways = p.def.Gateways(*p.mg.GetAtProvider(), p.orders())
		p.memory.gateway = cmp.Or(p.memory.gateway, first)
		gateways = append(slices.DeleteFunc(gateways, func(region string) bool { return region == p.memory.gateway }), "")
	}
	err := p.takeSteps(ctx)
	for _, region := range gateways {
		if err == nil || p.read || kind.ClassOf(err) != kind.Passing {
			break
		}
		p.memory.gateway = region
		err = p.takeSteps(ctx)
	}
	if err != nil {
		p.decision = p.blockedBy(err)
	}
	return p
}

func (p *pass[P, O]) takeSteps(ctx context.Context) error {
	for _, step := range []func(context.Context) error{p.bind, p.connect, p.stayWithResource, p.followOperation, p.observe, p.own, p.compare, p.decide} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass[P, O]) blockedBy(err error) decide.Decision {
	if p.deleting && p.mayGoUnread(err) {
		return decide.Decision{Action: decide.Release}
	}
	return decide.Blocking(p.secrets.scrub(err))
}

// mayGoUnread reports whether a deleted object can go although the cloud cannot be asked.
func (p *pass[P, O]) mayGoUnread(err error) bool {
	lasting := !kind.ClassOf(err).Transient()
	if !p.policy.Delete {
		// The resource stays either way. Only its mark is left as it was.
		return lasting || p.env.Preview || p.memory.failures >= patience
	}
	// An object that never reached the cloud has created nothing. A command still
	// needs proof, because it reports that the resource is gone.
	_, commanded := p.permit()
	return lasting && !p.read && !p.inherited && !p.placed() && !commanded && !p.env.Preview
}

// bind resolves the references. While deleting it uses those recorded in
// status, since their targets may already be gone.
func (p *pass[P, O]) bind(ctx context.Context) error {
	if p.deleting {
		binding.Recall(p.mg, p.info.Links, &p.want)
		return nil
	}
	resolver := binding.Resolver{Reader: p.env.Reader, Object: p.mg, Preview: p.env.Preview, Pending: p.env.Pending}
	resolved, err := binding.Resolve(ctx, resolver, p.info.Links, &p.want)
	if _, commanded := p.commanded(); commanded && kind.ClassOf(err) == kind.Blocked {
		// A failover must not wait for what the lost region holds. Changes still do.
		p.want, p.pending = *p.mg.GetForProvider(), err
		binding.Recall(p.mg, p.info.Links, &p.want)
		return nil
	}
	if p.unresolved = err != nil; p.unresolved {
		return err
	}
	p.report.References, p.notices, p.unknown = resolved.References, resolved.Notices, resolved.Unknown
	p.report.Resolved, p.pending, p.lookedUp = resolved.Fields, resolved.Pending, resolved.LookedUp
	if p.def.Warnings != nil {
		p.notices = append(p.notices, p.def.Warnings(p.want)...)
	}
	if p.def.Imply != nil {
		p.want = p.def.Imply(p.want)
	}
	return nil
}

func (p *pass[P, O]) compare(ctx context.Context) error {
	switch {
	case p.remote == nil:
		p.comparison = schema.Result[P]{Declared: p.schema.Declared(p.want), Changes: p.movedRegion()}
	case !p.ours():
		return nil
	case !p.deleting:
		if err := p.compareExisting(ctx); err != nil {
			return err
		}
	}
	if !p.deleting {
		if err := p.examineSecrets(ctx); err != nil {
			return err
		}
	}
	if !p.deleting && p.remote == nil {
		if err := p.findPredecessor(ctx); err != nil {
			return err
		}
		p.planFirstPassword()
	}
	p.mark = p.wantedMark()
	if p.remote == nil && p.def.Defaults != nil {
		// After the mark, since a default is sent once and is not declared.
		p.want = p.def.Defaults(p.want)
	}
	p.listSteps()
	return nil
}

func (p *pass[P, O]) compareExisting(ctx context.Context) error {
	want, have := p.want, p.remote.Have
	p.schema.SetRegion(&have, p.cloud.location.Region)
	if p.def.Respell != nil {
		have = p.def.Respell(want, have)
		p.schema.CopyFields(&have, p.remote.Have, p.withdrawn()) // A queued value may mean the same, as a later version does.
	}
	if verifier, verifies := p.cloud.Client.(kind.Verifier[P, O]); verifies {
		v, err := verifier.Verify(ctx, want, *p.remote)
		if err != nil {
			return p.classify(err)
		}
		p.schema.CopyFields(&have, p.remote.Have, v.Differ)
		p.notices = append(p.notices, v.Notices...)
	}
	declared := kind.SplitFingerprints(annotation(p.mg, common.AnnotationDeclared))
	if p.remote.Mark.Owner == p.owner {
		declared = append(declared, p.remote.Mark.Declared...)
	}
	if !p.policy.Update {
		// Nothing is managed, so no field can stop being managed.
		declared = slices.DeleteFunc(declared, schema.IsFieldPrint)
	}
	p.comparison = p.schema.Compare(want, have, declared)
	// What a resource came from may be gone, and about to be made anew.
	edits := slices.DeleteFunc(p.createOnlyEdits(), func(c schema.Change) bool { return strings.Contains(c.Want, binding.Unknown) })
	p.comparison.Changes = append(p.comparison.Changes, edits...)
	p.notices = append(p.notices, p.remote.Notices...)
	return nil
}

func (p *pass[P, O]) withdrawn() []string {
	if p.def.Withdrawn == nil || !p.remote.Queued {
		return nil
	}
	return p.def.Withdrawn(p.want, *p.remote)
}

// FieldOutage is the outage that a field declares for its own change.
func FieldOutage(path string) kind.Outage { return kind.Outage{Key: path, Why: path + " changes"} }

// listSteps works out the calls of an update, and what they interrupt.
func (p *pass[P, O]) listSteps() {
	if p.remote == nil || len(p.comparison.Changes) == 0 || !p.policy.Update {
		return
	}
	for i, c := range p.comparison.Changes {
		switch {
		case !c.Field.Outage:
		case slices.Contains(p.withdrawn(), c.Path):
			p.comparison.Changes[i].Field.Outage = false
		default:
			p.outages = append(p.outages, FieldOutage(c.Path))
		}
	}
	if p.def.Steps == nil {
		return
	}
	for _, step := range p.def.Steps(p.want, *p.remote, p.comparison.Delta, p.secrets.Send != nil) {
		p.addStep(step)
		p.releases = p.releases || len(step.Outages) > 0
	}
}

func (p *pass[P, O]) decide(ctx context.Context) error {
	s := decide.Situation{
		Policy: p.policy, Deleting: p.deleting, Held: p.held(), Underway: p.underway(),
		Exists: p.remote != nil, NotOurs: p.notOurs, Changes: p.comparison.Changes, RewriteMark: p.rewritesMark(),
		Undelivered: p.undelivered(), SecretBusy: p.secrets.waitsFor(),
	}
	if p.remote != nil {
		s.Phase, s.Message, s.Unfinished = p.remote.Phase, p.remote.Message, p.remote.Unfinished
	}
	p.decision = decide.Decide(s)
	err := p.awaitPending()
	if err == nil {
		err = p.veto(ctx)
	}
	if err == nil {
		err = p.checkNames(ctx)
	}
	if err == nil {
		err = cmp.Or(p.awaitEndOfOutage(ctx), p.conduct(ctx))
	}
	if err != nil {
		p.decision = decide.Blocking(err)
	}
	p.followOrders(ctx)
	if !p.env.Preview {
		p.holdDroppedChange(ctx)
		p.pace()
	}
	if err := p.keepApart(ctx); err != nil {
		p.decision = decide.Blocking(err)
	}
	if err := p.checkPermit(); err != nil {
		p.decision = decide.Blocking(err)
	}
	if p.ours() && !p.deleting {
		p.remember()
	}
	return nil
}

// awaitPending holds back the change of a spec that lacks entries, which would take them from the resource.
func (p *pass[P, O]) awaitPending() error {
	if p.pending == nil || !p.ours() || (p.decision.Action != decide.None && p.decision.Action != decide.Update) {
		return nil
	}
	p.comparison.Changes, p.steps, p.outages = nil, nil, nil
	return p.pending
}

// held reports whether a difference has to wait for the user's acknowledgement.
func (p *pass[P, O]) held() bool {
	return p.inherited && !switchedOn(p.mg, common.AnnotationAcknowledge) && (p.remote != nil || p.everCreated())
}

// awaitEndOfOutage keeps a resource from counting as done while an outage that
// its last update began goes on in others.
func (p *pass[P, O]) awaitEndOfOutage(ctx context.Context) error {
	settler, settles := p.cloud.Client.(kind.Settler[P, O])
	if w := p.report.Write; !settles || w == nil || !w.Outage || !p.ours() || p.decision.Action != decide.None {
		return nil
	}
	why, err := settler.Unsettled(ctx, *p.remote)
	if why != "" {
		p.decision = decide.Waiting(why)
	}
	return p.classify(err)
}
