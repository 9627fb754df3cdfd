package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

const (
	// mostDifferences bounds the status; the condition says how many more there are.
	mostDifferences = 50
	// blips is how many failed reads in a row a settled object keeps to itself.
	blips = 2
)

// conclude writes the outcome to the object's status, in memory, and returns the
// time until the next pass.
func (p *pass[P, O]) conclude(failure error) time.Duration {
	failure = p.secrets.scrub(failure)
	cause := p.cause(failure)
	if class := kind.ClassOf(cause); cause == nil || p.backingOff {
		p.memory.failures = 0
	} else if p.memory.countFailure(class); p.quiet && !p.read && class.Transient() && p.memory.failures <= blips {
		return p.timing.backoff(class, p.memory.failures)
	}
	p.describe(failure)
	acknowledge(p.mg)
	return p.next(cause)
}

// acknowledge says which generation and reconcile request the status answers.
func acknowledge(mg common.Managed) {
	status := mg.GetStatus()
	status.ObservedGeneration = mg.GetGeneration()
	if token := Requested(mg); token != "" {
		status.LastHandledReconcileAt = token
	}
}

func (p *pass[P, O]) cause(failure error) error {
	if failure != nil {
		return failure
	}
	return p.decision.Cause
}

// describe derives the whole status from what the pass found.
func (p *pass[P, O]) describe(failure error) {
	cause, before := p.cause(failure), conditionsOf(p.mg)
	if p.read {
		p.describeResource()
	}
	if p.deleting {
		p.env.setCondition(p.mg, xpv2.Deleting())
	}
	synced, upToDate := p.syncConditions(cause)
	p.env.setCondition(p.mg, synced)
	p.env.setCondition(p.mg, upToDate)
	if cause == nil || p.isWrites(cause) {
		p.report.Retrying, p.report.Outlook = nil, p.outlook(cause)
	} else {
		p.report.Outlook = p.env.noteFailure(p.report, p.memory, cause)
	}
	p.spendPermit()
	p.env.showOutlook(p.mg, before, p.atWork(cause, before))
}

func (p *pass[P, O]) describeResource() {
	p.report.Differences = nil
	for _, c := range p.comparison.Changes[:min(len(p.comparison.Changes), mostDifferences)] {
		p.report.Differences = append(p.report.Differences, common.Difference{Path: c.Path, Have: c.Have, Want: c.Want})
	}
	if p.ours() {
		p.setObserved()
	} else {
		*p.mg.GetAtProvider() = *new(O)
	}
	if p.deleting {
		return
	}
	p.env.setCondition(p.mg, p.readiness())
	p.report.Notices = p.allNotices()
	if !p.secrets.examined {
		return
	}
	known, applies := p.secretKnown()
	if !applies {
		status := p.mg.GetStatus()
		status.Conditions = slices.DeleteFunc(status.Conditions, func(c xpv2.Condition) bool { return c.Type == common.TypeSecretKnown })
		return
	}
	p.env.setCondition(p.mg, known)
	if known.Message != "" {
		p.report.Notices = append(p.report.Notices, known.Message)
	}
}

func (p *pass[P, O]) readiness() xpv2.Condition {
	switch {
	case !p.ours() && (p.wrote || p.decision.Action == decide.Wait):
		return xpv2.Creating()
	case !p.ours():
		return xpv2.Unavailable()
	case p.remote.Phase == kind.Creating || p.remote.Unconfirmed:
		return xpv2.Creating().WithMessage(p.remote.Message)
	case p.remote.Phase.Serves() && p.remote.Mark.PasswordID == credential.MarkUnset && !p.remote.PasswordByCloud && p.secrets.managed:
		return xpv2.Creating().WithMessage("restored; the password has yet to be set")
	case p.remote.Phase.Serves():
		return xpv2.Available().WithMessage(p.remote.Message)
	default:
		return xpv2.Unavailable().WithMessage(p.remote.Message)
	}
}

// syncConditions say Synced only of a resource that was seen to match.
func (p *pass[P, O]) syncConditions(cause error) (synced, upToDate xpv2.Condition) {
	synced = xpv2.Condition{Type: xpv2.TypeSynced, Status: corev1.ConditionFalse, Reason: common.ReasonChanging}
	switch {
	case errors.Is(cause, decide.ErrRestricted):
		synced.Reason, synced.Message = common.ReasonRestricted, cause.Error()
		return synced, xpv2.UpdateRestricted()
	case cause != nil:
		return xpv2.ReconcileError(cause), xpv2.UpdateFailed()
	case p.decision.Action == decide.None:
		return xpv2.ReconcileSuccess(), xpv2.ObserveMatched()
	case p.decision.Action == decide.Wait:
		synced.Message = p.decision.Why
	default:
		synced.Message = p.findings().Summary()
	}
	return synced, xpv2.UpdateRequested()
}

// isWrites reports whether an error is that of the last write, which has its own wait.
func (p *pass[P, O]) isWrites(cause error) bool {
	return p.backingOff || (p.report.Write != nil && p.report.Write.Error == cause.Error())
}

// outlook is for a pass with no error, or with the last write's.
func (p *pass[P, O]) outlook(cause error) common.Outlook {
	switch {
	case cause != nil:
		return p.report.Write.Outlook
	case p.decision.Action != decide.None || !p.ours():
		return common.OutlookProgressing
	case p.mg.GetCondition(xpv2.TypeReady).Status == corev1.ConditionTrue:
		return common.OutlookSettled
	case p.remote.Phase.Passing():
		return common.OutlookProgressing
	default:
		return common.OutlookStuck
	}
}

// next returns the time until the next pass.
func (p *pass[P, O]) next(cause error) time.Duration {
	poll, w := p.untilNext(p.timing.Poll), p.report.Write
	if own, set := meta.GetPollInterval(p.mg); set {
		poll = max(own, p.timing.Retry)
	}
	if p.report.Outlook != common.OutlookProgressing || p.wrote {
		p.memory.watches = 0
	}
	if p.report.Outlook == common.OutlookSettled {
		p.memory.due = time.Time{}
	}
	switch class := kind.ClassOf(cause); {
	case cause != nil && w != nil && w.RetryAt != nil && w.Error == cause.Error():
		if !p.ours() {
			// There is nothing to watch for drift.
			return max(w.RetryAt.Sub(p.env.now()), p.timing.Retry/10)
		}
		return min(max(w.RetryAt.Sub(p.env.now()), p.timing.Retry/10), poll)
	case cause != nil && (class == kind.Invalid || p.backingOff || errors.Is(cause, kind.ErrWindow)):
		return poll
	case cause != nil:
		return p.timing.backoff(class, p.memory.failures)
	case p.report.Outlook != common.OutlookProgressing:
		return poll
	}
	// Look again at once, since many changes are quick, and then settle on the
	// shared beat. In a crowd those first looks would cost more than all the rest.
	p.memory.watches++
	if soon := doubling(p.timing.Retry/10, p.timing.watch(), p.memory.watches); soon < p.timing.watch() && !p.inCrowd() {
		return soon
	}
	return p.untilNext(p.timing.watch())
}

// untilNext is the time to the start of the scope's next period, and a little
// more, so that no timer fires just before it.
func (p *pass[P, O]) untilNext(every time.Duration) time.Duration {
	now := p.env.now()
	_, end := observe.Period(p.cloud.scope, every, now)
	return end.Sub(now) + every/100
}

// setCondition sets a condition at the object's generation, keeping the time
// of the last transition unless the status changes.
func (e *Env) setCondition(mg common.Managed, c xpv2.Condition) {
	c.ObservedGeneration, c.LastTransitionTime = mg.GetGeneration(), metav1.NewTime(e.now())
	status := mg.GetStatus()
	i := slices.IndexFunc(status.Conditions, func(old xpv2.Condition) bool { return old.Type == c.Type })
	if i < 0 {
		status.Conditions = append(status.Conditions, c)
		return
	}
	if old := status.Conditions[i]; old.Status == c.Status {
		c.LastTransitionTime = old.LastTransitionTime
	}
	status.Conditions[i] = c
}

// allNotices adds those that follow from the status, so that a pass has them before it publishes too.
func (p *pass[P, O]) allNotices() []string {
	notices := slices.Clone(p.notices)
	for _, name := range publish.FormerConfigs(p.mg) {
		notices = append(notices, fmt.Sprintf("its ProviderConfig %q is no longer published, and is deleted once nothing uses it", name))
	}
	return notices
}
