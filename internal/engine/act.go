package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/google/uuid"

	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// act makes the write that was decided on, if any.
func (p *pass[P, O]) act(ctx context.Context) error {
	if !p.decision.Action.Writes() {
		return nil
	}
	if p.listed || p.env.Preview {
		return errors.New("refusing to write without a direct read")
	}
	defer p.touch()
	var result kind.Result
	var err error
	switch p.decision.Action {
	case decide.Create:
		result, err = p.create(ctx)
	case decide.Update:
		result, err = p.update(ctx)
	default:
		result, err = p.delete(ctx)
	}
	err, result.Partial = p.secrets.scrub(p.classify(err)), result.Partial || p.withheld
	p.acted, p.wrote, p.abandoned = true, err == nil, result.Released
	p.remains = cmp.Or(result.Remains, resourceRemains)
	p.recordWrite(result, err)
	return err
}

func (p *pass[P, O]) request() kind.Request[P] {
	r := kind.Request[P]{ID: p.id, Want: p.want, Mark: p.mark, Token: uuid.NewString(), Now: p.cloudTime(), Running: p.running}
	if p.issues {
		r.Mark.Owner = p.owner // Its notes are kept by owner, also while it is deleted.
	}
	if send := p.secrets.Send; send != nil {
		r.Password, r.PasswordID = send.Value, send.ID
	}
	if w := p.report.Write; w != nil && w.Action == string(p.decision.Action) {
		r.LastFailure = w.Error
	}
	if meta.ExternalCreateIncomplete(p.mg) {
		r.CreateStarted = meta.GetExternalCreatePending(p.mg)
	}
	return r
}

// prepareCreate leaves on the object what a restart needs to find the resource.
func (p *pass[P, O]) prepareCreate() {
	if w := p.report.Write; w != nil && w.Action == string(decide.Create) && w.Error == "" {
		// The last create was accepted and came to nothing, so its token is spent.
		p.report.FailedCreates++
	}
	if p.report.Replaces = p.predecessor.id; p.def.Seed != nil && p.report.Replaces == "" {
		p.report.ResourceID = "" // It was deleted through Trimtab.
	}
	p.claim()
	p.recordCreateOnly()
	// These have a resolution of one second, too coarse to tell two tries apart.
	meta.RemoveAnnotations(p.mg, meta.AnnotationKeyExternalCreateSucceeded, meta.AnnotationKeyExternalCreateFailed)
}

func (p *pass[P, O]) create(ctx context.Context) (kind.Result, error) {
	if err := p.keepSecrets(ctx); err != nil {
		return kind.Result{}, err
	}
	r := p.request()
	seed := []string{string(p.mg.GetUID()), p.id, p.report.ResourceID, strconv.Itoa(p.report.FailedCreates), toJSON(p.want), toJSON(p.mark.Tags())}
	r.Token = uuid.NewSHA1(uuid.NameSpaceOID, []byte(toJSON(seed))).String()
	if p.cloudNamed {
		r.ID = ""
	}
	if p.issues {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, attemptTimeout)
		defer cancel()
	}
	result, err := p.cloud.Create(ctx, r)
	if err != nil || !p.cloudNamed {
		return result, p.unlessRaced(ctx, err)
	}
	if p.id = result.ID; p.issues {
		if err := p.keepIssued(ctx, result.Issued); err != nil {
			return result, err
		}
	}
	p.claim()
	p.report.ResourceID = ""
	return result, nil
}

// unlessRaced tells a create that lost to another run's from one that something lasting holds up.
func (p *pass[P, O]) unlessRaced(ctx context.Context, err error) error {
	if err == nil || p.cloudNamed || kind.ClassOf(p.classify(err)) != kind.Blocked {
		return err
	}
	if _, readErr := p.cloud.Get(ctx, p.id, p.want); readErr == nil {
		return kind.ErrRaced
	}
	return err
}

func (p *pass[P, O]) update(ctx context.Context) (kind.Result, error) {
	marker, _ := p.cloud.Client.(kind.Marker[P, O])
	switch {
	case p.task != nil:
		return p.sendTask(ctx, marker)
	case p.secrets.State == credential.Unconfirmed:
		return kind.Result{}, p.confirmIssued(ctx)
	case p.rewritesMark():
		p.report.MarkedToKeep = p.report.MarkedToKeep || p.mark.Orphan
		p.report.MarkedToSnapshot = p.report.MarkedToSnapshot || (p.mark.Snapshot && p.takesSnapshot(p.want))
		// The mark goes first and alone: it has to know of an entry before the cloud holds it.
		return marker.SetMark(ctx, *p.remote, p.mark)
	case p.secrets.Send != nil:
		return p.sendPassword(ctx, marker)
	default:
		return p.cloud.Update(ctx, p.request(), *p.remote, p.comparison.Delta)
	}
}

func (p *pass[P, O]) delete(ctx context.Context) (kind.Result, error) {
	if p.remote.Unconfirmed {
		if err := p.eraseUnconfirmed(ctx); err != nil {
			return kind.Result{}, err
		}
	}
	snapshot := p.finalSnapshot()
	undo, err := p.noteDeletion(ctx, snapshot)
	if err != nil {
		return kind.Result{}, fmt.Errorf("note the deletion in the password's record: %w", err)
	}
	p.report.FinalSnapshot = snapshot
	r := p.request()
	r.Promote = p.promotes()
	result, err := p.cloud.Delete(ctx, r, *p.remote)
	if errors.Is(err, kind.ErrNotFound) {
		return result, nil
	}
	if class := kind.ClassOf(p.classify(err)); err != nil && (class == kind.Invalid || class == kind.Denied) {
		undo()
	}
	return result, err
}

// afterCreateBegan is now, unless the clock has been set back since. Crossplane's
// annotations tell a finished create from an open one by the order of their times.
func (p *pass[P, O]) afterCreateBegan() time.Time {
	if began := meta.GetExternalCreatePending(p.mg); began.After(p.env.now()) {
		return began
	}
	return p.env.now()
}
