package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// patience is how many failures in a row, about 15 s, turn a passing or denied
// error into a stuck object, unless the error has a patience of its own.
const patience = 5

func (t Timing) backoff(class kind.Class, failures int) time.Duration {
	switch class {
	case kind.Invalid:
		// Only an edit should cure it; the rare retry is for a cause outside the spec.
		return doubling(300*t.Retry, 3600*t.Retry, failures)
	case kind.NotYet, kind.Blocked:
		return doubling(t.Retry/2, 20*t.Retry, failures)
	default:
		return doubling(t.Retry, 60*t.Retry, failures)
	}
}

// retrying starts or continues the wait for an error that time may cure, and is
// nil for any other. The wait is kept in the status, so that a restart does not begin it again.
func (e *Env) retrying(last *common.Retrying, request string, err error) *common.Retrying {
	wait := e.Timing.OrDefault().scale(kind.VerdictOf(err).Patience)
	if wait == 0 {
		return nil
	}
	cause, now := kind.Fingerprint(request, sortOf(err)), e.now().Truncate(time.Microsecond)
	if last != nil && last.Cause == cause {
		return last
	}
	return &common.Retrying{Cause: cause, Since: metav1.NewMicroTime(now), Until: metav1.NewMicroTime(now.Add(wait))}
}

// sortOf tells one refusal from another, but not by its text. That can name something
// new at each try, such as a key's id, and the wait would then never end.
func sortOf(err error) string {
	var answer interface{ ErrorCode() string }
	if errors.As(err, &answer) {
		return fmt.Sprint(kind.VerdictOf(err), answer.ErrorCode())
	}
	return fmt.Sprint(kind.VerdictOf(err))
}

// outlookOf says what an error that has just come means.
func (e *Env) outlookOf(err error, failures int, r *common.Retrying) common.Outlook {
	switch class := kind.ClassOf(err); {
	case r != nil && e.within(r.Until.Sub(r.Since.Time), r.Since.Time):
		return common.OutlookProgressing
	case class == kind.Blocked:
		return common.OutlookWaiting
	case class == kind.Invalid, r != nil, failures >= patience && (class == kind.Passing || class == kind.Denied):
		return common.OutlookStuck
	default:
		return common.OutlookProgressing
	}
}

// awaitsOthers reports whether err ends by itself, once something that the object depends on has come, gone or got ready.
func (p *pass[P, O]) awaitsOthers(err error) bool {
	_, awaited := errors.AsType[kind.Awaited](err)
	known := []error{binding.ErrWaiting, binding.ErrNoSecret, binding.ErrNoConfig, decide.ErrOthersFirst, kind.ErrNoWriter}
	return awaited || kind.ClassOf(err) == kind.NotYet || slices.ContainsFunc(known, func(wait error) bool { return errors.Is(err, wait) })
}

// noteFailure records the wait for an error other than a write's, and returns what the error means.
func (e *Env) noteFailure(report *common.Report, m *Memory, err error) common.Outlook {
	report.Retrying = e.retrying(report.Retrying, m.request, err)
	return e.outlookOf(err, m.failures, report.Retrying)
}

// countFailure counts anew once a block ends, or the first error after a long wait would be tried again only late.
func (m *Memory) countFailure(class kind.Class) {
	if m.blocked && class != kind.Blocked {
		m.failures = 0
	}
	m.failures, m.blocked = m.failures+1, class == kind.Blocked
}
