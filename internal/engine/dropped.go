package engine

import (
	"context"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// holdDroppedChange keeps a change that the cloud accepted and then gave up from
// being sent again until the user asks. Each try may cost an outage.
func (p *pass[P, O]) holdDroppedChange(ctx context.Context) {
	investigator, can := p.cloud.Client.(kind.Investigator[P, O])
	w, status := p.report.Write, p.mg.GetStatus()
	askedAnew := status.ObservedGeneration != p.mg.GetGeneration() || (Requested(p.mg) != "" && Requested(p.mg) != status.LastHandledReconcileAt)
	if !can || p.work != nil || p.decision.Action != decide.Update || askedAnew || (w != nil && w.Error != "") {
		return
	}
	lapse := kind.Lapse[P, O]{Before: *p.mg.GetAtProvider(), Have: *p.remote, Delta: p.comparison.Delta}
	if w != nil && w.Action == string(decide.Update) && p.repeats(w) {
		lapse.Age, lapse.Overdue = max(p.env.now().Sub(w.At.Time), time.Second), !p.env.within(p.timing.Lag, w.At.Time)
	}
	why := investigator.WhyDropped(ctx, lapse)
	if why == "" {
		return
	}
	p.task = nil // What was given up is the change, and no step before it.
	p.report.Write = &common.Write{Action: string(decide.Update), Request: p.writeRequest(), Changes: p.writeChanges()}
	p.failWrite(p.secrets.scrub(kind.Invalid.Errorf("the cloud accepted a change and gave it up%s: %s; "+
		"cure that, then edit or apply the object to try again", p.summary(), why)))
	p.report.Write.RetryAt = nil
}
