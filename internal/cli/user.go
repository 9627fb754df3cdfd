package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"

	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

var errDeclined = errors.New("the answer was not yes")

// consent is what the flags say of questions.
type consent struct{ yes, noOutage bool }

// user is the command line as package apply sees it.
type user struct {
	*app
	consent
}

func (u user) Result(format string, args ...any) { u.result(format, args...) }
func (u user) Say(format string, args ...any)    { u.say(format, args...) }

func (u user) Progress(goal string, total int) apply.Progress { return u.newProgress(goal, total) }

func (u user) AcceptOutages(ctx context.Context, objects int) error {
	switch interrupted := count(objects, "resource"); {
	case u.noOutage:
		return fmt.Errorf("it would interrupt %s, and --no-outage forbids that", interrupted)
	case u.yes || !isTerminal(u.in):
		return nil
	default:
		return u.ask(ctx, "This interrupts "+interrupted+". Go on?")
	}
}

// acceptLoss returns nil only if the user passed --yes or answers yes.
func (u user) acceptLoss(ctx context.Context, question string) error {
	switch {
	case u.yes:
		return nil
	case !isTerminal(u.in):
		return errors.New("there is no terminal to ask on, so pass --yes")
	}
	return u.ask(ctx, question)
}

func (a *app) ask(ctx context.Context, question string) error {
	defer a.deadline.pause()()
	_, _ = fmt.Fprintf(a.errOut, "%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() { // A read cannot be interrupted: after Ctrl-C it ends with the process.
		line, _ := bufio.NewReader(a.in).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case word := <-answer:
		if word != "y" && word != "yes" {
			return errDeclined
		}
		return nil
	}
}

// show prints steps under a title, or nothing if there are none.
func (a *app) show(title string, steps []plan.Step) {
	if len(steps) > 0 {
		a.say("%s", title)
	}
	for _, s := range steps {
		a.say("%s", strings.Join(s.Lines(), "\n"))
	}
}

// executor says where and for whom a plan is carried out.
func (s *session) executor(p *plan.Plan, u user) apply.Options {
	var coming []schema.GroupVersionKind
	for _, step := range p.Where(func(step plan.Step) bool { return step.Work.Store || step.Work.StandIn != nil }) {
		coming = append(coming, step.GVK())
	}
	if s.bucket != nil {
		s.bucket.SetChanges(changesOf(p))
	}
	return apply.Options{Server: &server{session: s, coming: coming}, User: u, Clock: clock.RealClock{}, Embedded: s.plane != nil, Shared: s.controlled()}
}
