package rds

import (
	"context"
	"iter"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var (
	_ kind.Marker[olderSpec, olderStatus]       = olderClient{}
	_ kind.Parent[olderSpec, olderStatus]       = olderClient{}
	_ kind.Preflighter[olderSpec, olderStatus]  = olderClient{}
	_ kind.Investigator[olderSpec, olderStatus] = olderClient{}
	_ kind.Operator[olderSpec, olderStatus]     = olderClient{}
	_ kind.Conductor[olderSpec, olderStatus]    = olderClient{}
	_ kind.Archivist                            = olderClient{}
)

type olderClient struct{ inner instanceClient }

// NewRDSInstanceClient reaches the stand-alone instances of a session's account and region.
func NewRDSInstanceClient(s *aws.Session) kind.Client[olderSpec, olderStatus] {
	return olderClient{newInstanceClient(s)}
}

func (c olderClient) Get(ctx context.Context, id string, want olderSpec) (older, error) {
	have, err := c.inner.Get(ctx, id, newerSpec(want))
	return toOlder(have), err
}

func (c olderClient) List(ctx context.Context) iter.Seq2[older, error] {
	return func(yield func(older, error) bool) {
		for row, err := range c.inner.List(ctx) {
			if row.Status.DBClusterIdentifier == "" && !yield(toOlder(row), err) {
				return
			}
		}
	}
}

func newerRequest(r kind.Request[olderSpec]) kind.Request[instanceSpec] {
	return kind.Request[instanceSpec]{ID: r.ID, Want: wantOf(r.Want), Mark: r.Mark, Password: r.Password}
}

func (c olderClient) Create(ctx context.Context, r kind.Request[olderSpec]) (kind.Result, error) {
	result, err := c.inner.createAlone(ctx, newerRequest(r))
	return result, reword(err)
}

func (c olderClient) Update(ctx context.Context, r kind.Request[olderSpec], have older, delta kind.Delta[olderSpec]) (kind.Result, error) {
	result, err := c.inner.Update(ctx, newerRequest(r), newer(have), newerDelta(delta))
	return result, reword(err)
}

func (c olderClient) Delete(ctx context.Context, r kind.Request[olderSpec], have older) (kind.Result, error) {
	result, err := c.inner.deleteAlone(ctx, newerRequest(r), newer(have))
	return result, reword(err)
}

func (c olderClient) SetMark(ctx context.Context, have older, m kind.Mark) (kind.Result, error) {
	return c.inner.SetMark(ctx, newer(have), m)
}

func (c olderClient) Members(ctx context.Context, want olderSpec, have older) ([]string, error) {
	return c.inner.Members(ctx, wantOf(want), newer(have))
}

func (c olderClient) HasSnapshot(ctx context.Context, name string) (bool, error) {
	return c.inner.HasSnapshot(ctx, name)
}

func (c olderClient) Preflight(ctx context.Context, w kind.Proposal[olderSpec, olderStatus]) ([]string, error) {
	notes, err := c.inner.preflightAlone(ctx, kind.Proposal[instanceSpec, instanceStatus]{
		ID: w.ID, Want: wantOf(w.Want), Have: newerOrNil(w.Have), Delta: newerDelta(w.Delta), Unknown: w.Unknown, Peers: w.Peers,
	})
	return rewordAll(notes), reword(err)
}

func (c olderClient) WhyDropped(ctx context.Context, l kind.Lapse[olderSpec, olderStatus]) string {
	return c.inner.WhyDropped(ctx, kind.Lapse[instanceSpec, instanceStatus]{
		Before: newer(older{Status: l.Before}).Status, Have: newer(l.Have), Delta: newerDelta(l.Delta), Age: l.Age, Overdue: l.Overdue,
	})
}

func (c olderClient) HowToRestore(ctx context.Context, id, uid string) (string, error) {
	return c.inner.HowToRestore(ctx, id, uid)
}

func newerJob(j kind.Job[olderSpec, olderStatus]) instanceJob {
	return instanceJob{Order: j.Order, Pace: j.Pace, Want: wantOf(j.Want), Have: newer(j.Have), Open: j.Open, Ended: j.Ended}
}

func (c olderClient) Runbook(ctx context.Context, j kind.Job[olderSpec, olderStatus]) (kind.Runbook, error) {
	return c.inner.Runbook(ctx, newerJob(j))
}

func (c olderClient) Progress(ctx context.Context, j kind.Job[olderSpec, olderStatus]) (kind.Progress, string, error) {
	return c.inner.Progress(ctx, newerJob(j))
}

func (c olderClient) Conduct(ctx context.Context, cue kind.Cue[olderSpec, olderStatus]) (kind.Course, error) {
	if cue.Have == nil {
		return kind.Course{}, nil
	}
	course, err := c.inner.conductAlone(ctx, instanceCue{Pace: cue.Pace, Want: wantOf(cue.Want), Have: newerOrNil(cue.Have), Delta: newerDelta(cue.Delta)})
	course.Steps = rewordSteps(course.Steps)
	return course, err
}
