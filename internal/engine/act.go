package engine

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/google/uuid"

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
	err = p.secrets.scrub(p.classify(err))
	p.acted, p.wrote, p.abandoned = true, err == nil, result.Released
	p.recordWrite(result, err)
	return err
}

func (p *pass[P, O]) request() kind.Request[P] {
	r := kind.Request[P]{ID: p.id, Want: p.want, Mark: p.mark, Token: uuid.NewString()}
	if send := p.secrets.plan.Send; send != nil {
		r.Password = send.Value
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
	p.claim()
	p.recordCreateOnly()
	// These have a resolution of one second, too coarse to tell two tries apart.
	meta.RemoveAnnotations(p.mg, meta.AnnotationKeyExternalCreateSucceeded, meta.AnnotationKeyExternalCreateFailed)
}

func (p *pass[P, O]) create(ctx context.Context) (kind.Result, error) {
	if err := p.storePassword(ctx); err != nil {
		return kind.Result{}, err
	}
	r := p.request()
	seed := []string{string(p.mg.GetUID()), p.id, p.report.ResourceID, strconv.Itoa(p.report.FailedCreates), toJSON(p.want), toJSON(p.mark.Tags())}
	r.Token = uuid.NewSHA1(uuid.NameSpaceOID, []byte(toJSON(seed))).String()
	if p.cloudNamed {
		r.ID = ""
	}
	result, err := p.cloud.Create(ctx, r)
	if err != nil || !p.cloudNamed {
		return result, err
	}
	replaced, replacedRecord := p.id, p.keptName()
	p.id = result.ID
	if len(result.Issued) > 0 {
		// Until this is stored the name stays unrecorded, so the next pass finds that the secret is lost.
		if err := p.save(ctx, p.keptName(), result.Issued); err != nil {
			return result, kind.Passing.Errorf("store the new secret: %w", err)
		}
		if keeper, err := p.env.Publisher.Keeper(ctx, p.mg, p.owner); err == nil && replaced != "" && replaced != p.id {
			_ = keeper.Remove(ctx, replacedRecord) // Its secret opens nothing any more, so a failure loses nothing.
		}
	}
	p.claim()
	p.report.ResourceID = ""
	return result, nil
}

func (p *pass[P, O]) update(ctx context.Context) (kind.Result, error) {
	marker, markable := p.cloud.Client.(kind.Marker[P, O])
	if p.rewritesMark() {
		p.report.MarkedToKeep = p.report.MarkedToKeep || p.mark.Orphan
		p.report.MarkedToSnapshot = p.report.MarkedToSnapshot || (p.mark.Snapshot && p.takesSnapshot(p.want))
		// The mark goes first and alone: it has to know of an entry before the cloud holds it.
		return marker.SetMark(ctx, *p.remote, p.mark)
	}
	result, err := p.cloud.Update(ctx, p.request(), *p.remote, p.comparison.Delta)
	if err != nil || p.secrets.plan.Send == nil || !markable {
		return result, err
	}
	if _, err := marker.SetMark(ctx, *p.remote, p.withPassword(p.mark)); err != nil {
		return result, fmt.Errorf("record that the password was set: %w", err)
	}
	return result, nil
}

func (p *pass[P, O]) delete(ctx context.Context) (kind.Result, error) {
	r := p.request()
	snapshot := p.finalSnapshot()
	if snapshot != "" {
		if err := p.keepForSnapshot(ctx, snapshot); err != nil {
			return kind.Result{}, fmt.Errorf("keep the password for the final snapshot: %w", err)
		}
	}
	p.report.FinalSnapshot = snapshot
	result, err := p.cloud.Delete(ctx, r, *p.remote)
	if errors.Is(err, kind.ErrNotFound) {
		return result, nil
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
