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
	steps := []func(context.Context) error{p.bind, p.connect, p.stayWithResource, p.followOperation, p.observe, p.own, p.compare, p.decide}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			p.decision = p.blockedBy(err)
			break
		}
	}
	return p
}

func (p *pass[P, O]) blockedBy(err error) decide.Decision {
	// An object that never reached the cloud must not need working credentials to go.
	if p.deleting && !p.read && !p.inherited && !p.placed() && kind.ClassOf(err) >= kind.Denied {
		return decide.Decision{Action: decide.Release}
	}
	return decide.Blocking(p.secrets.scrub(err))
}

// bind resolves the references. A deletion makes do with their last values.
func (p *pass[P, O]) bind(ctx context.Context) error {
	if p.deleting {
		binding.Recall(p.mg, p.info.Links, &p.want)
		return nil
	}
	resolved, err := binding.Resolve(ctx, binding.Resolver{Reader: p.env.Reader, Object: p.mg, Preview: p.env.Preview}, p.info.Links, &p.want)
	if err != nil {
		return err
	}
	p.report.References, p.notices = resolved.References, resolved.Notices
	if p.def.Warnings != nil {
		p.notices = append(p.notices, p.def.Warnings(p.want)...)
	}
	if p.def.Imply != nil {
		p.want = p.def.Imply(p.want)
	}
	return nil
}

// hasUnknowns reports whether a preview left a reference without a value.
func (p *pass[P, O]) hasUnknowns() bool {
	return slices.ContainsFunc(p.report.References, func(r common.ResolvedReference) bool { return r.Value == binding.Unknown })
}

func (p *pass[P, O]) compare(ctx context.Context) error {
	if p.remote != nil && !p.ours() {
		return nil
	}
	if p.remote == nil {
		p.comparison = schema.Result[P]{Declared: p.schema.Declared(p.want), Changes: p.movedRegion()}
	} else {
		p.compareExisting()
	}
	if !p.deleting {
		if err := p.examineSecrets(ctx); err != nil {
			return err
		}
	}
	p.mark = p.wantedMark()
	return nil
}

func (p *pass[P, O]) compareExisting() {
	want, have := p.want, p.remote.Have
	p.schema.SetRegion(&have, p.cloud.location.Region)
	if p.def.Respell != nil {
		have = p.def.Respell(want, have)
	}
	if p.deleting {
		return
	}
	declared := kind.SplitFingerprints(annotation(p.mg, common.AnnotationDeclared))
	if p.remote.Mark.Owner == p.owner {
		declared = append(declared, p.remote.Mark.Declared...)
	}
	p.comparison = p.schema.Compare(want, have, declared)
	p.comparison.Changes = append(p.comparison.Changes, p.createOnlyEdits()...)
	p.notices = append(p.notices, p.remote.Notices...)
}

func (p *pass[P, O]) decide(ctx context.Context) error {
	s := decide.Situation{
		Policy: p.policy, Deleting: p.deleting, Held: p.held(), Underway: p.underway(),
		Exists: p.remote != nil, NotOurs: p.notOurs, Changes: p.comparison.Changes, Useless: p.secrets.useless,
	}
	if p.remote != nil {
		s.Phase, s.Message = p.remote.Phase, p.remote.Message
		s.PasswordPending = p.remote.PasswordPending && p.secrets.managed
		// Adoption writes nothing: an unmarked resource gets its mark with the first real change.
		s.Remark = p.remote.Mark.Marked() && p.remarks()
	}
	p.decision = decide.Decide(s)
	if err := p.veto(ctx); err != nil {
		p.decision = decide.Blocking(err)
	}
	if !p.env.Preview {
		p.pace()
	}
	if p.ours() && !p.deleting {
		p.remember()
	}
	return nil
}

// held reports whether a difference has to wait for the user's word.
func (p *pass[P, O]) held() bool {
	return p.inherited && !switchedOn(p.mg, common.AnnotationAcknowledge) && (p.remote != nil || p.everCreated())
}

// veto returns what forbids the decided action: the kind's own checks, and other objects.
func (p *pass[P, O]) veto(ctx context.Context) error {
	switch action := p.decision.Action; {
	case action == decide.Delete && p.deleting:
		return p.vetoDelete(ctx)
	case p.secrets.problem != nil && action != decide.Blocked:
		return p.secrets.problem
	case p.hasUnknowns():
		return nil
	case action == decide.Create && p.def.CheckCreate != nil:
		return kind.Invalid.Wrap(p.def.CheckCreate(p.want))
	case action == decide.Update && p.def.CheckUpdate != nil && len(p.comparison.Changes) > 0:
		return kind.Invalid.Wrap(p.def.CheckUpdate(p.want, *p.remote, p.comparison.Delta))
	default:
		return nil
	}
}

func (p *pass[P, O]) vetoDelete(ctx context.Context) error {
	if p.def.CheckDelete != nil {
		if err := p.def.CheckDelete(p.want, *p.remote); err != nil {
			return kind.Invalid.Wrap(err)
		}
	}
	if p.env.Neighbours == nil {
		return nil
	}
	users, err := p.env.Neighbours.Dependants(ctx, p.info, p.mg)
	if err != nil {
		return err
	}
	if len(users) > 0 {
		return kind.Blocked.Errorf("the deletion waits for what refers to this object: %s", strings.Join(users[:min(len(users), 10)], ", "))
	}
	return p.env.Publisher.InUse(ctx, p.mg)
}

func (k *typed[P, O]) Check(mg common.Managed) (warnings []string, err error) {
	want := *k.own(mg).GetForProvider()
	if k.def.Warnings != nil {
		warnings = k.def.Warnings(want)
	}
	id, _ := k.nameOf(mg, want)
	return warnings, k.validate(mg, id, want)
}

func (k *typed[P, O]) CheckCreate(mg common.Managed) error {
	if k.def.CheckCreate == nil {
		return nil
	}
	want := *k.own(mg).GetForProvider()
	refers := binding.Assume(k.info.Links, &want)
	err := k.def.CheckCreate(want)
	if refers && kind.ClassOf(err) == kind.Blocked {
		return nil // The references may supply what is missing.
	}
	return err
}

func (k *typed[P, O]) validate(mg common.Managed, id string, want P) error {
	if err := k.schema.Check(want); err != nil {
		return err
	}
	if err := cmp.Or(checkSafeguards(mg), k.checkAnnotations(mg)); err != nil {
		return err
	}
	if err := binding.CheckConfigReferences(mg); err != nil {
		return err
	}
	if k.def.Validate == nil {
		return nil
	}
	return k.def.Validate(id, want)
}
