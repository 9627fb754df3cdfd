package engine

import (
	"context"
	"errors"
	"maps"
	"reflect"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// observe reads the resource: by name, and for a kind that the cloud names, by
// search if that fails, since the answer to a create may have been lost.
func (p *pass[P, O]) observe(ctx context.Context) error {
	if p.lookup(p.want) != nil && !p.deleting {
		return p.lookUp(ctx)
	}
	p.report.Matches = nil
	remote, err := p.byName(ctx)
	if errors.Is(err, kind.ErrNotFound) && p.outlivedItsEnds() {
		p.disown()
		if p.id = ""; len(p.unknown) == 0 {
			p.id = p.def.Name(p.want)
		}
		remote, err = p.byName(ctx)
	}
	if finder, finds := p.cloud.Client.(kind.Finder[P, O]); finds && errors.Is(err, kind.ErrNotFound) {
		r := p.request()
		r.ID, r.Mark = "", kind.Mark{Owner: p.owner}
		if remote, err = finder.Find(ctx, r); err == nil {
			p.id, p.named, p.found = remote.ID, false, true
		}
	}
	switch {
	case errors.Is(err, kind.ErrNotFound):
	case errors.Is(err, kind.ErrUnderway):
		p.contested = true
	case err != nil:
		return p.classify(err)
	case p.deleting && remote.Phase == kind.Scheduled && !p.justUpdated():
		// That is as far as a deletion goes.
	default:
		p.remote = &remote
	}
	p.read = true
	return nil
}

// justUpdated reports whether a read may be from before the last update.
func (p *pass[P, O]) justUpdated() bool {
	w := p.report.Write
	return w != nil && w.Action == string(decide.Update) && p.env.within(p.timing.Lag, w.At.Time)
}

// outlivedItsEnds reports whether a relation that is gone took its name from a
// spec that has moved on, as an accepter's does when its share is made anew.
func (p *pass[P, O]) outlivedItsEnds() bool {
	return p.def.Name != nil && !p.named && !p.deleting && p.underway() == "" && p.def.Name(p.want) != p.id
}

func (p *pass[P, O]) byName(ctx context.Context) (kind.Remote[P, O], error) {
	if p.id == "" {
		return kind.Remote[P, O]{}, kind.ErrNotFound
	}
	if p.mayList {
		row, hit, err := p.fromLists(ctx)
		if p.listed = hit && err == nil; p.listed || err != nil {
			return row, err
		}
	}
	p.memory.brokenLists = 0
	remote, err := p.cloud.Get(ctx, p.id, p.want)
	if p.touch(); err == nil {
		p.noteGlimpse(remote)
	}
	return remote, err
}

func (p *pass[P, O]) fromLists(ctx context.Context) (row kind.Remote[P, O], hit bool, err error) {
	if glancer, can := p.cloud.Client.(kind.Glancer[P, O]); can && !p.deleting {
		return p.glance(ctx, glancer)
	}
	if p.def.CostlyList || (p.deleting && p.def.MayBeEmpty) {
		return row, false, nil
	}
	source := observe.Source[kind.Remote[P, O]]{List: observe.Batched(p.cloud.List, p.classify), ID: func(r kind.Remote[P, O]) string { return r.ID }}
	row, hit, err = p.lists().Lookup(ctx, p.query(), source)
	switch {
	case err == nil:
		p.memory.brokenLists = 0
	case kind.ClassOf(err) != kind.Throttled:
		p.memory.brokenLists++
	}
	return row, hit && (row.Covers == nil || row.Covers(p.want)), err
}

// batches reports whether a row of a list may stand in for a direct read.
func (k *typed[P, O]) batches(env *Env, mg common.Managed, m *Memory) bool {
	if env.NoBatch || (k.def.CostlyList && !k.glances) {
		return false
	}
	_, ownPace := meta.GetPollInterval(mg)
	status := mg.GetStatus()
	w := status.Trimtab.Write
	onlyWatching := w == nil || (w.Action == string(decide.Delete) && w.Error == "" && w.Operation == "")
	// Lists that keep failing must not hide a resource that can still be read.
	// Throttled ones are different: a read for each resource would make that worse.
	return env.Preview ||
		(status.ObservedGeneration == mg.GetGeneration() && !ownPace && status.Trimtab.ResourceID != "" && onlyWatching && m.brokenLists < 2)
}

// inCrowd reports whether the resource can be watched through a list that many others need too.
func (p *pass[P, O]) inCrowd() bool {
	return p.remote != nil && !p.wrote && !p.glances && p.batches(p.env, p.mg, p.memory) && p.lists().Crowded(p.query())
}

func (p *pass[P, O]) lists() *observe.Store[kind.Remote[P, O]] {
	return observe.StoreOf[kind.Remote[P, O]](&p.env.lists, p.env.Clock)
}

// query asks for a list of the present period, or one newer than the reconcile request.
func (p *pass[P, O]) query() observe.Query {
	q := observe.Query{Scope: p.cloud.scope, ID: p.id, Every: p.timing.Poll, Eager: p.env.AlwaysBatch}
	if p.env.Preview {
		return q
	}
	if p.report.Outlook == common.OutlookProgressing {
		q.Every = p.timing.watch()
	}
	q.Due, _ = observe.Period(q.Scope, q.Every, p.env.now())
	if token := Requested(p.mg); token != "" {
		q.NotBefore = p.env.requestedAt(token)
	}
	return q
}

// touch outdates the resource's row in every list begun so far.
func (p *pass[P, O]) touch() {
	p.memory.touched, p.memory.glimpse = p.env.now(), glimpse{}
	if !p.env.NoBatch && !p.def.CostlyList && p.id != "" {
		p.lists().Touch(observe.Query{Scope: p.cloud.scope, ID: p.id, Every: p.timing.Poll})
	}
}

// confirms reports whether the pass, made on a row of a list, leaves everything
// as it was. Only then may the row stand.
func (p *pass[P, O]) confirms(before common.Typed[P, O]) bool {
	if p.decision.Action.Writes() || p.secrets.due() || (p.deleting && p.decision.Action != decide.Wait) {
		return false
	}
	if p.env.Preview { // It may have no status to compare with.
		return p.decision.Action == decide.None && len(p.comparison.Dropped) == 0
	}
	p.describe(nil)
	now, then := p.mg.GetStatus(), before.GetStatus()
	return reflect.DeepEqual(now.Conditions, then.Conditions) && reflect.DeepEqual(now.Trimtab, then.Trimtab) &&
		sameJSON(p.mg.GetAtProvider(), before.GetAtProvider()) && maps.Equal(p.mg.GetAnnotations(), before.GetAnnotations()) &&
		reflect.DeepEqual(p.mg.GetForProvider(), before.GetForProvider())
}

// setObserved updates status.atProvider, unless only volatile values have moved.
func (p *pass[P, O]) setObserved() {
	last := p.mg.GetAtProvider()
	steady := p.remote.Status
	schema.KeepVolatile(&steady, *last)
	if !sameJSON(&steady, last) {
		*last = p.remote.Status
	}
}
