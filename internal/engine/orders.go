package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// lagsToShow is how long a call that the cloud has accepted may take to show: five minutes by default.
const lagsToShow = 10

// lagsToWait is how long a command's order may wait to begin: ten minutes by default. The command may have been killed.
const lagsToWait = 20

// work is the order that a pass acts on.
type work struct {
	kind.Order
	ledger decide.Ledger
}

// annotatedOrders returns those of an object's orders that can be read.
func annotatedOrders(mg common.Managed) (orders []kind.Order) {
	for _, verb := range kind.Verbs() {
		if text := annotation(mg, verb.Annotation()); text != "" {
			if o, err := kind.ParseOrder(verb, text); err == nil {
				orders = append(orders, o)
			}
		}
	}
	return orders
}

// commanded returns the order that a command has left in the object's permit, which no manifest holds and so none repeats.
func (p *pass[P, O]) commanded() (kind.Order, bool) {
	permit, _ := PermitOf(p.mg)
	return permit.Order, permit.Order.Verb != ""
}

// orders returns all that the object gives, a command's first.
func (p *pass[P, O]) orders() []kind.Order {
	if o, given := p.commanded(); given {
		return append([]kind.Order{o}, annotatedOrders(p.mg)...)
	}
	return annotatedOrders(p.mg)
}

func (k *typed[P, O]) CheckOrder(mg common.Managed, o kind.Order) error {
	k = k.of(mg)
	if k.def.CheckOrder == nil {
		return fmt.Errorf("this kind takes no %s request", o.Verb)
	}
	return k.def.CheckOrder(o)
}

// orderProblem is annotationProblem for an order.
func (k *typed[P, O]) orderProblem(mg common.Managed, verb kind.Verb) string {
	text := annotation(mg, verb.Annotation())
	if text == "" {
		return ""
	}
	o, err := kind.ParseOrder(verb, text)
	if err != nil {
		return err.Error()
	}
	if err := k.CheckOrder(mg, o); err != nil {
		return "cannot be carried out: " + err.Error()
	}
	return ""
}

func (p *pass[P, O]) cloudPace() kind.Pace { return kind.Pace{Now: p.cloudTime(), Lag: p.timing.Lag} }

// followOrders lets the first open order take the place of the decision. A preview lists the steps of all.
func (p *pass[P, O]) followOrders(ctx context.Context) {
	if p.report.Fulfilled = nil; !p.ours() || p.deleting {
		return
	}
	open := p.openOrders()
	for _, w := range open {
		commanded, _ := p.commanded()
		// An annotation waits for the changes that came with it, but not for one that cannot be made.
		behindChanges := !w.ledger.Begun && w.Order != commanded && p.decision.Action != decide.None && p.decision.Action != decide.Blocked
		if behindChanges && !p.env.Preview {
			return
		}
		if !p.env.Preview || w.Order == commanded {
			p.steps, p.outages = nil, nil
		}
		decision := p.follow(ctx, w)
		if !behindChanges || decision.Action == decide.Blocked {
			p.decision = decision
		}
		if p.planned = append(p.planned, w.Order); !p.env.Preview || w.Order == commanded || decision.Action == decide.Blocked {
			return
		}
	}
}

// openOrders also reports on the others: those that are done, and those that someone has left unfinished.
func (p *pass[P, O]) openOrders() (open []work) {
	mark, pace := p.remote.Mark, p.cloudPace()
	permit, _ := PermitOf(p.mg)
	for _, o := range p.orders() {
		ledger := decide.LedgerOf(mark, o, pace)
		switch {
		case slices.Contains(mark.Done, o.Print()):
			p.report.Fulfilled = append(p.report.Fulfilled, o.String())
		case o != permit.Order || p.env.within(lagsToWait*p.timing.Lag, permit.OrderedAt) || (ledger.Begun && pace.Within(decide.LagsToJoin, ledger.Latest)):
			open = append(open, work{o, ledger})
		}
	}
	for _, a := range decide.Unfinished(mark) {
		if !slices.ContainsFunc(open, func(w work) bool { return w.Verb == a.Verb }) {
			p.notices = append(p.notices, fmt.Sprintf("a %s that was under way at %s has not been seen to its end: `trimtab %[1]s` carries on with it for two hours, and begins anew after that", a.Verb, clockTime(a.Began)))
		}
	}
	return open
}

func clockTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

// follow works out the next move of one order.
func (p *pass[P, O]) follow(ctx context.Context, w work) decide.Decision {
	if !p.policy.Update {
		return decide.Blocking(kind.Invalid.Errorf("the request %q needs managementPolicies that allow Update", w.Order))
	}
	operator := p.cloud.Client.(kind.Operator[P, O])
	job := kind.Job[P, O]{Order: w.Order, Pace: p.cloudPace(), Want: p.want, Have: *p.remote, Open: w.ledger.Open, Ended: w.ledger.Ended}
	over, hold := p.checkOnTask(ctx, operator, job, w.ledger)
	if hold != nil && !p.env.Preview {
		return p.holding(hold)
	}
	if over {
		w.ledger.EndOpen()
	}
	job.Ended = w.ledger.Ended
	book, err := operator.Runbook(ctx, job)
	if err = p.classify(err); err != nil {
		return decide.Blocking(fmt.Errorf("%s: %w", w.Verb, err))
	}
	if p.env.Preview {
		p.remarks = append(p.remarks, book.Notes...)
		if task := w.ledger.Open.Task; task != "" {
			p.remarks = append(p.remarks, fmt.Sprintf("an earlier run came as far as the step %q", task))
		}
		for _, task := range book.Tasks {
			p.addStep(task.Step)
		}
	}
	if hold = cmp.Or(hold, book.Hold); hold == nil && !w.ledger.Begun && w.Verb == kind.Restart {
		hold = p.awaitReferences(ctx)
	}
	if hold != nil {
		return p.holding(hold)
	}
	if len(book.Tasks) == 0 {
		p.task = &kind.Task{Step: kind.Step{Summary: "record the " + string(w.Verb) + " as done"}}
	} else if p.task = &book.Tasks[0]; !p.env.Preview {
		p.addStep(p.task.Step)
	}
	p.work = &w
	return decide.Decision{Action: decide.Update}
}

// checkOnTask reports whether the open task needs no further call, and why the next has to wait.
func (p *pass[P, O]) checkOnTask(ctx context.Context, operator kind.Operator[P, O], job kind.Job[P, O], l decide.Ledger) (over bool, hold error) {
	open := job.Open
	if open.Task == "" {
		return false, nil
	}
	progress, seen, err := operator.Progress(ctx, job)
	patience := time.Duration(1)
	if open.Accepted {
		patience = lagsToShow
	}
	switch {
	case err != nil && kind.ClassOf(p.classify(err)) == kind.Invalid && !l.SentByOrder():
		return false, nil // A new order may try again what an earlier one failed at.
	case err != nil:
		return false, p.classify(fmt.Errorf("the %s halts: %w", job.Verb, err))
	case progress == kind.Ended:
		return true, nil
	case progress == kind.Underway && job.Within(decide.LagsToJoin, open.Began):
		return true, kind.NotYet.Errorf("%s", seen)
	case progress == kind.Underway:
		return true, kind.Invalid.Errorf("the %s halts: %s, since %s", job.Verb, seen, clockTime(open.Began))
	case job.Within(patience, open.Began):
		return open.Accepted, kind.NotYet.Errorf("waiting for the cloud to show the step %q", open.Task)
	case progress == kind.Repeatable || !l.SentByOrder():
		return false, nil
	}
	return false, kind.Invalid.Errorf("the step %q of the request %q was recorded at %s and may have been sent, but %s. It is not sent again: "+
		"to carry on, run `trimtab %s` or give the annotation %s a new value", open.Task, job.Order, clockTime(open.Began), seen, job.Verb, job.Verb.Annotation())
}

// awaitReferences keeps a restart from overtaking the change of a parameter group that came with it.
func (p *pass[P, O]) awaitReferences(ctx context.Context) error {
	if _, commanded := p.commanded(); commanded || p.env.Preview {
		return nil
	}
	for _, ref := range p.report.References {
		made, _ := scheme().New(kschema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind))
		target, ours := made.(common.Managed)
		if !ours || p.env.Reader.Get(ctx, client.ObjectKey{Namespace: p.mg.GetNamespace(), Name: ref.Name}, target) != nil || !p.env.acts(target) {
			continue
		}
		if !Current(target) || Requested(target) != "" || target.GetStatus().Trimtab.Outlook == common.OutlookProgressing {
			return kind.NotYet.Errorf("the restart waits for %s/%s to be %s", ref.Kind, ref.Name, xpv2.TypeSynced)
		}
	}
	return nil
}

// carryOut records the next task of an order in the mark, and only then sends it. With no task left it closes the order.
func (p *pass[P, O]) carryOut(ctx context.Context, marker kind.Marker[P, O]) error {
	l, have := p.work.ledger, *p.remote
	write := func(m kind.Mark) error {
		_, err := marker.SetMark(ctx, have, m)
		if have.Mark = m; err != nil {
			return fmt.Errorf("record the %s on the resource: %w", p.work.Verb, err)
		}
		return nil
	}
	if p.task.Send == nil {
		return write(l.Closed(p.orders()))
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	own := kind.Attempt{ID: kind.RandomID(), Verb: p.work.Verb, Orders: l.Orders, Task: p.task.Key, Began: p.cloudTime(), Ended: l.Ended}
	err := write(l.With(own))
	if err == nil {
		err = p.checkAlone(ctx, l, own)
	}
	if err == nil {
		switch err = p.task.Send(ctx); {
		case err == nil:
			own.Accepted = true
			_ = write(l.With(own)) // Without this, only its effect shows that it was sent.
			return nil
		case answerOf(p.classify(err)) == credential.Unanswered && !errors.Is(err, kind.ErrNotSent):
			return err
		}
	}
	own.Task = ""
	_ = write(l.With(own)) // If the record stays, the step is reported as in doubt.
	return err
}

func (p *pass[P, O]) checkAlone(ctx context.Context, l decide.Ledger, own kind.Attempt) error {
	now, err := p.cloud.Get(ctx, p.id, p.want)
	if err == nil && l.Contested(now.Mark, own) {
		return kind.ErrRaced
	}
	return err
}

// orderPrints is the part of requestOf that orders make.
func orderPrints(orders []kind.Order) string {
	prints := make([]string, len(orders))
	for i, o := range orders {
		prints[i] = o.Print()
	}
	return strings.Join(prints, "")
}
