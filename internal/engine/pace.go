package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// lagsToBegin bounds the wait for pending values that are due at once, in case
// the cloud keeps them for its window all the same. It makes two hours by default.
const lagsToBegin = 240

// requestOf changes whenever the user asks for something, which ends any back-off.
func requestOf(mg common.Managed) string {
	token, _ := meta.GetReconcileRequest(mg)
	return kind.Fingerprint(strconv.FormatInt(mg.GetGeneration(), 10), token, annotation(mg, common.AnnotationPasswordRevision)+orderPrints(annotatedOrders(mg)))
}

// writeRequest is requestOf for one write, which also depends on other objects.
func (p *pass[P, O]) writeRequest() string {
	password := ""
	// One that could not be stored is made anew in each pass, which must not end a back-off.
	if send := p.secrets.Send; send != nil && p.secrets.isStored(*send) {
		password = send.ID
	}
	return kind.Fingerprint(p.memory.request, toJSON(p.report.References), password)
}

// writeChanges fingerprints what the decided update is to achieve.
func (p *pass[P, O]) writeChanges() []string {
	if p.decision.Action != decide.Update {
		return nil
	}
	if p.work != nil {
		return []string{kind.Fingerprint(p.work.Print(), p.task.Key)}
	}
	if p.rewritesMark() {
		return []string{kind.Fingerprint(toJSON(p.mark.Tags()))}
	}
	var prints []string
	if p.task != nil {
		prints = append(prints, kind.Fingerprint(p.task.Key))
	}
	for _, c := range p.comparison.Changes {
		if send := p.secrets.Send; c.Field.Secret && send != nil {
			c.Want = send.ID + p.stagePrint()
		}
		prints = append(prints, kind.Fingerprint(c.Path, c.Have, c.Want))
	}
	return prints
}

func (p *pass[P, O]) recordWrite(result kind.Result, err error) {
	w := &common.Write{
		Action: string(p.decision.Action), At: metav1.NewMicroTime(p.env.now()), Request: p.writeRequest(),
		Generation: p.mg.GetGeneration(), Changes: p.writeChanges(), Partial: result.Partial, Operation: result.Operation,
	}
	if before := ptr.Deref(p.report.Write, common.Write{}); w.Action == string(decide.Update) {
		w.Outage, w.Immediate = before.Outage || len(p.outages) > 0, before.Immediate || (p.hastens() && p.task == nil && !p.rewritesMark() && answerOf(err) != credential.Refused)
	}
	if last := p.report.Write; last != nil && last.Action == w.Action && last.Request == w.Request {
		w.Failures, w.Retrying = last.Failures, last.Retrying
	}
	p.report.Write = w
	if err != nil {
		p.failWrite(err)
	}
	if w.Action == string(decide.Create) && kind.ClassOf(err) == kind.Invalid {
		p.report.FailedCreates++
	}
}

func (p *pass[P, O]) failWrite(err error) {
	w := p.report.Write
	w.At, w.Operation, w.Error = metav1.NewMicroTime(p.env.now()), "", err.Error()
	w.Failures++
	w.Retrying = p.env.retrying(w.Retrying, w.Request, err)
	w.Outlook = p.env.outlookOf(err, w.Failures, w.Retrying)
	w.RetryAt = new(metav1.NewMicroTime(w.At.Add(p.timing.backoff(kind.ClassOf(err), w.Failures))))
}

// followOperation asks how the last write's operation is going.
func (p *pass[P, O]) followOperation(ctx context.Context) error {
	w := p.report.Write
	follower, follows := p.cloud.Client.(kind.Follower)
	if w == nil || w.Operation == "" || !follows {
		return nil
	}
	done, err := follower.Follow(ctx, w.Operation)
	switch err = p.classify(err); {
	case !done:
		return err
	case err == nil:
		w.At, w.Operation = metav1.NewMicroTime(p.env.now()), ""
	default:
		p.failWrite(err)
		if w.Action == string(decide.Create) {
			p.memory.created = time.Time{}
			p.report.FailedCreates++
			meta.RemoveAnnotations(p.mg, meta.AnnotationKeyExternalCreateSucceeded)
			meta.SetExternalCreateFailed(p.mg, p.afterCreateBegan())
		}
	}
	return nil
}

// underway names a write whose outcome is open, so that what was read may not last.
func (p *pass[P, O]) underway() string {
	w := p.report.Write
	if w != nil && w.Operation != "" {
		return "waiting for the cloud to finish its operation"
	}
	accepted := w != nil && w.Action == string(decide.Create) && w.Error == "" && p.env.within(p.timing.Lag, w.At.Time)
	if p.contested && !accepted {
		return "waiting for another run's create to end or time out"
	}
	if p.remote != nil {
		return ""
	}
	// While a create spreads, one read may show the resource and the next one miss it.
	accepted = accepted || (!p.deleting && p.env.within(p.timing.Lag, p.memory.created))
	// Repeating a create under our own name is safe. Letting go is not, nor is asking the cloud for another name.
	// The annotation is cut to the second, hence the one added.
	unanswered := meta.ExternalCreateIncomplete(p.mg) && p.env.within(p.timing.Lag+time.Second, meta.GetExternalCreatePending(p.mg))
	deleted := w != nil && w.Action == string(decide.Delete) && p.deleting // So the create had shown.
	if accepted || (unanswered && !deleted && (p.deleting || p.cloudNamed)) {
		return "waiting for the new resource to appear"
	}
	return ""
}

// pace keeps a write from being repeated too soon: after a failure, and while
// the cloud has yet to show one that it accepted.
func (p *pass[P, O]) pace() {
	w, action := p.report.Write, p.decision.Action
	switch {
	case w == nil || w.Operation != "":
	case p.work != nil && (!slices.Equal(w.Changes, p.writeChanges()) || (w.Error == "" && p.task.Send != nil)): // The mark paces the tasks of an order.
	case p.ours() && p.imminent(w) && p.work == nil && (action == decide.None || (action == decide.Update && (w.Partial || p.repeats(w)))):
		p.decision = decide.Waiting(cmp.Or(p.remote.Message, "waiting for the cloud to begin the change that it accepted"))
	case p.ours() && action == decide.None && p.mayPredate(w):
		p.decision = decide.Waiting("waiting for the cloud to show the change that it accepted before the last edit")
	case p.ours() && (action == decide.None || (w.Action == string(decide.Create) && !p.undelivered())):
		p.report.Write = nil
	case w.Action != string(action):
	case w.Error != "":
		if w.Request == p.writeRequest() && (w.RetryAt == nil || p.env.within(w.RetryAt.Sub(w.At.Time), w.At.Time)) {
			p.backOff()
		}
	case action == decide.Create || (action == decide.Update && !p.repeats(w)):
	case action == decide.Delete && w.Partial && !p.promotes():
	case p.env.within(p.timing.Lag, w.At.Time):
		p.decision = decide.Waiting("waiting for the cloud to show what it accepted" + p.summary())
	case action == decide.Update:
		w.Request = p.writeRequest()
		p.failWrite(kind.Invalid.Errorf("the cloud accepted a change and did not make it%s", p.summary()))
		p.backOff()
	}
}

// mayPredate reports whether a read that matches the spec may be from before w.
// That is so when an edit takes a change back before the cloud has shown it.
func (p *pass[P, O]) mayPredate(w *common.Write) bool {
	edited := w.Generation != 0 && w.Generation != p.mg.GetGeneration()
	return edited && w.Action == string(decide.Update) && w.Error == "" && p.env.within(p.timing.Lag, w.At.Time)
}

// hastens reports whether the update starts at once what could have been queued, or was.
func (p *pass[P, O]) hastens() bool {
	deferrable := slices.ContainsFunc(p.comparison.Changes, func(c schema.Change) bool { return c.Field.Deferrable })
	return p.def.Deferred != nil && !p.def.Deferred(p.want) && (deferrable || p.releases)
}

// imminent reports whether w asked for a change at once, and the cloud has yet to
// make it. Its pending value counts as made, but an outage may be minutes away.
func (p *pass[P, O]) imminent(w *common.Write) bool {
	if !w.Immediate || w.Error != "" || !p.remote.Queued {
		return false
	}
	limit := lagsToBegin * p.timing.Lag
	if p.def.Deferred(p.want) {
		limit = p.timing.Lag // The spec has changed its mind, so what is pending may be meant to wait.
	}
	return p.remote.Phase.Passing() || p.env.within(limit, w.At.Time)
}

// repeats reports whether the decided update holds nothing that w did not send.
func (p *pass[P, O]) repeats(w *common.Write) bool {
	changes := p.writeChanges()
	if w.Partial {
		return slices.Equal(changes, w.Changes)
	}
	return !slices.ContainsFunc(changes, func(c string) bool { return !slices.Contains(w.Changes, c) })
}

func (p *pass[P, O]) backOff() {
	p.decision, p.backingOff = decide.Blocking(errors.New(p.report.Write.Error)), true
}

func (p *pass[P, O]) summary() string {
	switch {
	case p.task != nil:
		return ": " + p.task.Summary
	case len(p.comparison.Changes) > 0:
		return ": " + decide.Summary(p.comparison.Changes)
	case p.rewritesMark():
		return ": the ownership mark"
	default:
		return ""
	}
}

// toJSON encodes API types and strings, which cannot fail.
func toJSON[T any](v T) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// sameJSON compares values as the API server stores them: times to the second, and empty as absent.
func sameJSON[T any](a, b T) bool { return reflect.DeepEqual(a, b) || toJSON(a) == toJSON(b) }
