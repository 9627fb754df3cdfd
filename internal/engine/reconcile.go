package engine

import (
	"context"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kerrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// passTimeout bounds all the cloud calls of one pass, a list of many pages included.
const passTimeout = 4 * time.Minute

// Store keeps the one object that Reconcile works on.
type Store interface {
	// Save writes the object's metadata and spec. With lock it fails, with a
	// conflict, if anyone else has written since the object was read.
	Save(ctx context.Context, lock bool) error
	// SaveTargets writes the store entries and published configs that the status names, and nothing else of it.
	SaveTargets(ctx context.Context) error
	// HoldConfigs keeps the object's configs from being deleted, until FreeConfigs.
	HoldConfigs(ctx context.Context) error
	FreeConfigs(ctx context.Context) error
	// Uninstalling reports whether the object was deleted along with its whole kind.
	Uninstalling(ctx context.Context) (bool, error)
}

// Outcome is what came of one Reconcile. The object's status says the same, and
// is left for the caller to write.
type Outcome struct {
	Findings
	// Acted says that a write was sent to the cloud, whether or not it succeeded.
	Acted bool
	// Released says that the object has been let go, and has no status to write.
	// Abandoned adds that its resource stays because the cloud cannot remove it.
	Released, Abandoned bool
	// Awaits says that all that holds the object up is a wait for another, or for the cloud.
	Awaits bool
	// Next is the time until the next pass. Zero means that only an edit calls for one.
	Next time.Duration
}

// Reconcile makes one pass: it examines, stores what a crash must not lose,
// publishes, and makes at most one change. It never waits for the cloud. An
// error means that the object has changed meanwhile, and that nothing was done.
func (k *typed[P, O]) Reconcile(ctx context.Context, env *Env, mg common.Managed, m *Memory, store Store) (Outcome, error) {
	k = k.of(mg)
	m.turnTo(mg)
	k.notePermit(mg)
	// The status that this pass writes covers the only trace of it.
	mg.GetStatus().Trimtab.Returned = takeover.Returned(mg)
	if Paused(mg) {
		env.halt(mg, xpv2.ReconcilePaused())
		return Outcome{}, nil
	}
	if err := Policies(mg).Validate(); err != nil {
		env.halt(mg, xpv2.ReconcileError(err))
		return Outcome{}, nil
	}
	if released, err := k.releaseUnexamined(ctx, env, mg, store); released || err != nil {
		return env.endUnexamined(mg, m, released, err)
	}
	if err := store.HoldConfigs(ctx); err != nil {
		return env.endUnexamined(mg, m, false, err)
	}

	cloudCtx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	p := k.look(cloudCtx, env, mg, m)
	p.store = store
	var err error
	switch {
	case p.deleting:
		err = p.removeResource(ctx, cloudCtx)
	case p.decision.Action == decide.Create:
		err = p.createResource(ctx, cloudCtx)
	default:
		err = p.keepResource(ctx, cloudCtx)
	}
	if kerrors.IsConflict(err) && !p.acted {
		return Outcome{}, err
	}
	outcome := Outcome{Findings: p.findings(), Acted: p.acted, Released: p.released, Abandoned: p.abandoned}
	if !p.released {
		outcome.Next = p.conclude(err)
		outcome.Awaits = p.report.Outlook != common.OutlookStuck && p.awaitsOthers(p.cause(err))
	}
	return outcome, nil
}

// createResource stores the intent before the cloud is called, so that a
// restart knows what to look for.
func (p *pass[P, O]) createResource(ctx, cloudCtx context.Context) error {
	p.prepareCreate()
	meta.AddFinalizer(p.mg, managed.FinalizerName)
	meta.SetExternalCreatePending(p.mg, p.env.now())
	if err := p.store.Save(ctx, true); err != nil {
		return err
	}
	failure := p.act(cloudCtx)
	// After a failure, a resource of this name may be another run's, and in use.
	p.report.Permit.Created = failure == nil && p.report.Permit.Plan != ""
	p.report.MarkedToSnapshot = failure == nil && p.mark.Snapshot
	switch {
	case failure == nil:
		p.memory.created = p.env.now()
		meta.SetExternalCreateSucceeded(p.mg, p.afterCreateBegan())
	case kind.ClassOf(failure) != kind.Passing:
		// A passing error may hide a create that worked. That one stays open, so that a deletion waits for it to show.
		meta.SetExternalCreateFailed(p.mg, p.afterCreateBegan())
	}
	// No lock: the outcome has to be recorded whatever else has changed.
	if err := p.store.Save(ctx, false); err != nil {
		return err
	}
	return failure
}

// keepResource stores any new password and the claim, publishes, and updates.
func (p *pass[P, O]) keepResource(ctx, cloudCtx context.Context) error {
	unsaved := p.keepSecrets(cloudCtx)
	meta.AddFinalizer(p.mg, managed.FinalizerName)
	if err := p.store.Save(ctx, true); err != nil {
		return err
	}
	if unsaved != nil {
		return unsaved
	}
	// A secret store that is down must not keep the cloud from being repaired.
	_, unpublished := p.publish(cloudCtx)
	if unpublished != nil && p.task != nil && p.task.AfterPublishing {
		return unpublished
	}
	if err := p.act(cloudCtx); err != nil {
		return err
	}
	return unpublished
}

// removeResource deletes, and lets the object go once nothing of ours is left.
func (p *pass[P, O]) removeResource(ctx, cloudCtx context.Context) error {
	action := p.decision.Action
	if p.policy.Delete && (action == decide.Release || action.Writes()) && len(meta.NonGCFinalizers(p.mg)) > 1 {
		return kind.Blocked.Errorf("the deletion waits for the object's other finalizers: %v", p.mg.GetFinalizers())
	}
	err := p.act(cloudCtx)
	switch {
	case !p.policy.Delete && action == decide.Update:
		// The mark now says that the resource stays. If the cloud refuses that for good, the object goes anyway.
		if err != nil && kind.ClassOf(err).Transient() && p.report.Write.Failures < patience {
			return err
		}
	case err != nil || (action != decide.Release && !p.abandoned):
		return err
	}
	if err := p.forget(cloudCtx); err != nil {
		return err
	}
	if witness, is := p.store.(Witness); is && p.abandoned {
		witness.Abandoning(ctx, p.remains)
	}
	p.released, err = release(ctx, p.mg, p.store)
	return err
}

// releaseUnexamined lets go of a deleted object that has no more business with the cloud.
func (k *typed[P, O]) releaseUnexamined(ctx context.Context, env *Env, mg common.Managed, store Store) (released bool, err error) {
	if !meta.WasDeleted(mg) {
		return false, nil
	}
	uninstalling, err := store.Uninstalling(ctx)
	if err != nil {
		return false, err
	}
	if !uninstalling && (PolicyOf(mg).Delete || k.owesKeepMark(mg)) {
		return false, nil
	}
	// An uninstall takes the store configs along, and nothing is lost by leaving their entries behind.
	if err := k.letGo(ctx, env, mg, true, env.now()); err != nil && !uninstalling {
		return false, err
	}
	return release(ctx, mg, store)
}

func release(ctx context.Context, mg common.Managed, store Store) (released bool, err error) {
	meta.RemoveFinalizer(mg, managed.FinalizerName)
	if err := store.Save(ctx, true); err != nil {
		return false, err
	}
	return true, store.FreeConfigs(ctx)
}

// halt reports an object that nothing is done about until it is edited.
func (e *Env) halt(mg common.Managed, synced xpv2.Condition) {
	before := conditionsOf(mg)
	acknowledge(mg)
	e.setCondition(mg, synced)
	e.setCondition(mg, xpv2.PausedUnknown())
	mg.GetStatus().Trimtab.Outlook, mg.GetStatus().Trimtab.Retrying = common.OutlookStuck, nil
	e.showOutlook(mg, before, false)
}

// endUnexamined ends a pass that never came to look at the cloud.
func (e *Env) endUnexamined(mg common.Managed, m *Memory, released bool, failure error) (Outcome, error) {
	if released || kerrors.IsConflict(failure) {
		return Outcome{Released: released}, failure
	}
	before := conditionsOf(mg)
	acknowledge(mg)
	m.countFailure(kind.ClassOf(failure))
	e.setCondition(mg, xpv2.ReconcileError(failure))
	mg.GetStatus().Trimtab.Outlook = e.noteFailure(&mg.GetStatus().Trimtab, m, failure)
	e.showOutlook(mg, before, false)
	return Outcome{Next: e.Timing.OrDefault().backoff(kind.ClassOf(failure), m.failures)}, nil
}
