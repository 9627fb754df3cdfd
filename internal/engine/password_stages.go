package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/credential"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// stagedLags is for how many Lags an announcement holds other runs up, where the mark
// is written by an operation. It has to outlast that operation, and makes 5 minutes by default.
const stagedLags = 10

// staged is a credential.Attempt that takes a pass for each write, because the resource
// takes one operation at a time. Only this process knows that the attempt is its own.
// After a restart it counts as another run's, and a new one begins.
type staged struct {
	// announced is the attempt as it was when its announcement was accepted.
	announced credential.Attempt
	own       kind.Send
	// sent says that the cloud accepted the password. operation is that work, until it is seen to succeed.
	sent      bool
	operation string
}

// inStages reports whether the kind's writes are operations, which a pass cannot wait for.
func (p *pass[P, O]) inStages() bool {
	_, follows := p.cloud.Client.(kind.Follower)
	return follows
}

// sending reports whether an announced send may still reach the cloud.
func (p *pass[P, O]) sending(s kind.Send) bool {
	if !p.inStages() {
		return p.running(s.Began)
	}
	// This process's own attempt has no call open between passes, or it would have been forgotten.
	return s.ID != p.memory.attempt.own.ID && p.announcedWithin(stagedLags, s)
}

func (p *pass[P, O]) announcedWithin(lags time.Duration, s kind.Send) bool {
	return !s.Began.IsZero() && p.env.within(lags*p.timing.Lag+time.Second, s.Began.Add(-p.cloud.clockLead()))
}

// nextStage says where the attempt stands. Whoever announces another password first takes
// the earlier announcement out of the mark, so while ours is there, nobody has.
func (p *pass[P, O]) nextStage() credential.Step {
	a, sends := p.memory.attempt, p.remote.Mark.Sends
	i := slices.IndexFunc(sends, func(s kind.Send) bool { return s.ID == a.own.ID })
	switch {
	case i < 0 || a.own.PasswordID != p.secrets.Send.ID:
		return credential.Announce
	case a.sent:
		return credential.Confirm
	case p.announcedWithin(stagedLags-2, sends[i]): // The call has to end while others still wait for it.
		return credential.Send
	default:
		return credential.Announce
	}
}

// stagePrint tells one write of an attempt from the last, so that it is not taken for a repeat.
func (p *pass[P, O]) stagePrint() string {
	if !p.inStages() {
		return ""
	}
	return string(p.memory.stage) + toJSON(p.remote.Mark.Sends)
}

// sendInStages makes the next write of an attempt.
func (p *pass[P, O]) sendInStages(ctx context.Context, marker kind.Marker[P, O]) (result kind.Result, err error) {
	if p.remote.Phase == kind.Degraded && len(p.comparison.Changes) > 1 {
		// The other changes may be what lets it take a password, as when it has to be started.
		r := p.request()
		r.Password = ""
		result, err = p.cloud.Update(ctx, r, *p.remote, p.comparison.Delta)
		result.Partial = true
		return result, err
	}
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	stage, checked := p.nextStage(), p.memory.attempt.announced.Checked(p.remote.Mark, p.sending)
	switch {
	case stage == credential.Announce:
		result, err = p.announce(ctx, marker)
	case checked.Overtaken:
		p.withdraw(ctx, marker, checked)
		err = kind.ErrRaced
	case stage == credential.Send:
		result, err = p.sendAnnounced(ctx, marker, checked)
	default:
		result, err = p.confirm(ctx, marker, checked.Want)
	}
	result.Partial = true
	return result, err
}

func (p *pass[P, O]) announce(ctx context.Context, marker kind.Marker[P, O]) (kind.Result, error) {
	own := kind.Send{ID: kind.RandomID(), PasswordID: p.secrets.Send.ID}
	a := credential.Begin(p.remote.Mark, *p.secrets.Send, own.ID, p.cloudTime(), p.sending)
	result, err := marker.SetMark(ctx, *p.remote, a.Want)
	if answerOf(p.classify(err)) != credential.Refused {
		p.memory.attempt = staged{announced: a, own: own}
	}
	if err != nil {
		return result, fmt.Errorf("record the change of the password: %w", err)
	}
	return result, nil
}

func (p *pass[P, O]) sendAnnounced(ctx context.Context, marker kind.Marker[P, O], a credential.Attempt) (kind.Result, error) {
	result, err := p.cloud.Update(ctx, p.request(), *p.remote, p.comparison.Delta)
	switch class := kind.ClassOf(p.classify(err)); {
	case err == nil:
		p.memory.attempt.sent, p.memory.attempt.operation = true, result.Operation
	case class == kind.Passing:
		p.memory.attempt = staged{} // It may yet arrive, so its announcement has to stay until it times out.
	case class != kind.NotYet && class != kind.Throttled:
		p.withdraw(ctx, marker, a.After(credential.Refused))
	}
	return result, err
}

// withdraw takes an announcement back. If that fails, the announcement times out.
func (p *pass[P, O]) withdraw(ctx context.Context, marker kind.Marker[P, O], a credential.Attempt) {
	own, mark := p.memory.attempt, p.remote.Mark
	if p.memory.attempt = (staged{}); own.sent {
		return // The doubt has to stay.
	}
	mark.Sends = append(slices.DeleteFunc(slices.Clone(mark.Sends), func(s kind.Send) bool { return s.ID == own.own.ID }), a.Want.Sends...)
	_, _ = marker.SetMark(ctx, *p.remote, mark)
}

// confirm asks about the password's operation itself, since the status that records it may not have been stored.
func (p *pass[P, O]) confirm(ctx context.Context, marker kind.Marker[P, O], mark kind.Mark) (kind.Result, error) {
	if a := &p.memory.attempt; a.operation != "" {
		switch done, err := p.cloud.Client.(kind.Follower).Follow(ctx, a.operation); {
		case done && err != nil:
			a.sent, a.operation = false, ""
			return kind.Result{}, fmt.Errorf("set the password: %w", err)
		case !done:
			return kind.Result{Operation: a.operation}, err
		}
		a.operation = ""
	}
	result, err := marker.SetMark(ctx, *p.remote, mark)
	if err != nil {
		return result, fmt.Errorf("record the change of the password: %w", err)
	}
	return result, nil
}
