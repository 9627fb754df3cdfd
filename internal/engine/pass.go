package engine

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// Pass is one look at one object. To reconcile, call Prepare, persist the
// object, call Publish and Act, and end with Report. A deleted object gets
// Act or Release instead.
type Pass interface {
	Findings() Findings

	// Prepare stores a password before it is used.
	Prepare(ctx context.Context) error
	// Publish writes the connection details that the cloud is known to hold.
	Publish(ctx context.Context) error
	// Act makes the write that was decided on, if any.
	Act(ctx context.Context) error
	// Release cleans up after a resource that is gone, or was never ours.
	Release(ctx context.Context) error
	// Report writes the outcome to the object's status, in memory, and returns
	// the time until the next pass. failure is any error of the steps above.
	Report(failure error) time.Duration
}

// Findings is what a pass found and decided.
type Findings struct {
	decide.Decision

	// ID is the external name, if it is known.
	ID       string
	Location kind.Location
	Exists   bool
	// Ready says that the resource is the object's, and serves.
	Ready bool
	// Vanished says that the resource was seen before, and has to be created anew.
	Vanished bool
	// Adopts says that an existing resource becomes this object's.
	Adopts bool
	// Changes are the differences; for a create, the values that are sent.
	Changes []schema.Change
	// Remark says that the resource's mark is written.
	Remark bool
	// Mark is the mark that the resource bears, and NewMark the one that it should.
	Mark, NewMark kind.Mark
	// Deferred says that deferrable changes wait for the maintenance window.
	Deferred bool
	// FinalSnapshot is the snapshot that a deletion takes. DestroysData says
	// that it takes none, though the resource holds data.
	FinalSnapshot string
	DestroysData  bool
	// GeneratedPassword says that the password is of Trimtab's making.
	GeneratedPassword bool
	Notices           []string
	// Unread says that the cloud could not be asked, so that Cause is all that is known.
	Unread bool
}

// pass implements Pass.
type pass[P, O any] struct {
	*typed[P, O]
	env    *Env
	timing Timing
	memory *Memory
	mg     common.Typed[P, O]
	report *common.Report

	// These describe the object as the pass found it.
	policy    decide.Policy
	owner     kind.Owner
	deleting  bool
	inherited bool
	quiet     bool
	seen      bool

	// want is the spec with its references resolved.
	want  P
	cloud link[P, O]
	id    string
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

	comparison schema.Result[P]
	mark       kind.Mark
	secrets    secrets
	notices    []string
	decision   decide.Decision

	// backingOff says that the decision is to sit out a failed write's delay.
	backingOff bool
	// wrote says that Act sent a write, and released that the cloud offered none.
	wrote, released bool
}

func (k *typed[P, O]) Examine(ctx context.Context, env *Env, mg common.Managed, m *Memory) Pass {
	if m == nil {
		m = &Memory{}
	}
	m.turnTo(mg)
	if !k.batches(env, mg, m) {
		return k.newPass(env, mg, m).examine(ctx)
	}
	before := Copy(k.own(mg))
	p := k.newPass(env, mg, m)
	p.mayList = true
	if p.examine(ctx); !p.listed || env.Preview || p.confirms(before) {
		return p
	}
	Assign(mg, before)
	return k.newPass(env, mg, m).examine(ctx)
}

func (k *typed[P, O]) newPass(env *Env, mg common.Managed, m *Memory) *pass[P, O] {
	t := k.own(mg)
	return &pass[P, O]{
		typed: k, env: env, timing: env.Timing.OrDefault(), memory: m, mg: t, report: &mg.GetStatus().Trimtab,
		policy: PolicyOf(mg), owner: k.owner(env, mg), deleting: meta.WasDeleted(mg), inherited: inherited(mg), quiet: Quiet(mg),
		seen: mg.GetStatus().Trimtab.ResourceID != "", want: *t.GetForProvider(),
	}
}

func (p *pass[P, O]) Findings() Findings {
	f := Findings{
		Decision: p.decision, ID: p.id, Location: p.cloud.location, Exists: p.remote != nil, Adopts: p.adopts,
		Changes: p.comparison.Changes, Notices: p.notices, Unread: !p.read, GeneratedPassword: p.secrets.generated,
		Vanished: p.seen && p.decision.Action == decide.Create,
		Ready:    p.ours() && p.remote.Phase.Serves(),
		Remark:   p.decision.Action == decide.Update && p.remarks(),
		Deferred: p.def.Deferred != nil && p.def.Deferred(p.want),
	}
	if p.remote != nil {
		f.Mark, f.NewMark = p.remote.Mark, p.mark
	}
	if p.released {
		f.Action = decide.Release
	}
	if p.decision.Action == decide.Create {
		f.Changes = p.schema.Values(p.want, func(f schema.Field) bool { return f.Class.Compared() || f.Class == schema.CreateOnly })
	}
	if p.deleting && p.ours() && p.def.FinalSnapshot != nil {
		f.FinalSnapshot = p.def.FinalSnapshot(p.want, *p.remote)
		f.DestroysData = f.FinalSnapshot == ""
	}
	return f
}

// ours reports whether the resource exists and is this object's to manage or observe.
func (p *pass[P, O]) ours() bool { return p.remote != nil && p.notOurs == nil }
