package engine

import (
	"context"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// pass is one look at one object.
type pass[P, O any] struct {
	*typed[P, O]
	env    *Env
	timing Timing
	memory *Memory
	mg     common.Typed[P, O]
	report *common.Report
	// store is nil in a pass that only examines.
	store Store

	// These describe the object as the pass found it.
	policy    decide.Policy
	owner     kind.Owner
	deleting  bool
	inherited bool
	quiet     bool
	seen      bool

	// want is the spec with its references resolved. In a preview, the paths in
	// unknown hold placeholders.
	want    P
	unknown []string
	// unresolved says that a reference leads nowhere.
	unresolved bool
	// pending says why want lacks an entry whose reference can be resolved later.
	pending error
	// lookedUp fingerprints what want has from look-ups.
	lookedUp string
	cloud    link[P, O]
	id       string
	// externalName is set where id is that name, qualified.
	externalName string
	// named says that the user gave id.
	named bool

	// mayList allows a row of a list in place of a direct read; listed says that one was used.
	mayList, listed bool
	// read says that the cloud answered; remote is nil if it proved absence.
	read   bool
	remote *kind.Remote[P, O]
	// found says that remote came from a search, and not by its name.
	found   bool
	notOurs error
	adopts  bool
	unowned []Unowned
	// contested says that another run may be creating the resource.
	contested   bool
	predecessor predecessor

	comparison schema.Result[P]
	mark       kind.Mark
	secrets    secrets
	steps      []string
	outages    []kind.Outage
	// remarks are notes for a plan alone.
	remarks []string
	// conducted says that a Conductor has listed the steps, and withheld that it keeps a part of the changes back.
	conducted, withheld bool
	// task is the call that stands in for an update, and work the order that it is for, if any.
	task *kind.Task
	work *work
	// planned are the orders that the decision, or in a preview the steps, are about.
	planned []kind.Order
	// members are, in the preview of a group's deletion, those that it still has.
	members []string
	// needed is what stands in the way of deleting a resource that others need.
	needed Needed
	// releases says that a step causes an outage of its own, by starting what was queued.
	releases bool
	notices  []string
	// remains says what an abandoned resource leaves the user with.
	remains  string
	decision decide.Decision
	// backingOff says that the decision is to sit out a failed write's delay.
	backingOff bool

	// acted says that a write was sent, and wrote that the cloud accepted it.
	acted, wrote bool
	// abandoned says that the cloud offers no way to delete; released, that the object was let go.
	abandoned, released bool
	// withServer says that it is released, since its server is being deleted too.
	withServer bool
}

// Examine implements Kind.
func (k *typed[P, O]) Examine(ctx context.Context, env *Env, mg common.Managed) Findings {
	p := k.look(ctx, env, mg, &Memory{})
	unpublished := p.rehearse(ctx)
	p.describe(nil)
	acknowledge(mg)
	f := p.findings()
	f.Unpublished, f.Party, f.Unowned = unpublished, p.asker(), p.unowned
	return f
}

// Differences implements Kind.
func (k *typed[P, O]) Differences(ctx context.Context, env *Env, mg common.Managed) []schema.Change {
	return k.look(ctx, env, mg, &Memory{}).comparison.Changes
}

// look examines with a row of a list where that only confirms what is known,
// and otherwise with a direct read.
func (k *typed[P, O]) look(ctx context.Context, env *Env, mg common.Managed, m *Memory) *pass[P, O] {
	if !k.batches(env, mg, m) {
		return k.newPass(env, mg, m).examine(ctx)
	}
	p := k.newPass(env, mg, m)
	if p.mayList = true; env.Preview && !k.glances {
		return p.examine(ctx)
	}
	before := Copy(k.own(mg))
	if p.examine(ctx); !p.listed || p.confirms(before) {
		return p
	}
	mg.Assign(before)
	return k.newPass(env, mg, m).examine(ctx)
}

func (k *typed[P, O]) newPass(env *Env, mg common.Managed, m *Memory) *pass[P, O] {
	t := k.own(mg)
	return &pass[P, O]{
		typed: k.of(mg), env: env, timing: env.Timing.OrDefault(), memory: m, mg: t, report: &mg.GetStatus().Trimtab,
		policy: PolicyOf(mg), owner: k.owner(env, mg), deleting: meta.WasDeleted(mg), inherited: takeover.Inherited(mg), quiet: Quiet(mg),
		seen: mg.GetStatus().Trimtab.ResourceID != "", want: *t.GetForProvider(),
	}
}

// ours reports whether the resource exists and is this object's to manage or observe.
func (p *pass[P, O]) ours() bool { return p.remote != nil && p.notOurs == nil }
