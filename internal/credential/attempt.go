package credential

import (
	"slices"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Step is the call that an Attempt has to make next.
type Step string

// The steps.
const (
	// Announce writes the mark, with this send added.
	Announce Step = "Announce"
	// Check reads the mark back. Of two runs that announce at once, at least one sees the other.
	Check Step = "Check"
	// Send gives the cloud the password.
	Send Step = "Send"
	// Confirm writes the mark, which then names the password.
	Confirm Step = "Confirm"
	// Withdraw writes the mark, to say that this attempt has sent nothing.
	Withdraw Step = "Withdraw"
	// Done ends the attempt.
	Done Step = "Done"
)

// Answer is what came of a call.
type Answer int

// The answers.
const (
	// Accepted: the call took effect.
	Accepted Answer = iota
	// Refused: it took none.
	Refused
	// Unanswered: it may have taken effect, or may yet.
	Unanswered
)

// Attempt is one try at setting a stored password. The cloud takes no condition
// with a password, so attempts take turns through the mark. All calls of one
// have to be made before others stop calling its send Running.
type Attempt struct {
	Step Step
	// A step that writes the mark turns Have into Want.
	Have, Want kind.Mark
	// Overtaken says that the attempt gave way to another run's.
	Overtaken bool

	own      kind.Send
	revision string
	// inherited says that this send stands in for earlier ones that ended in doubt.
	inherited bool
}

// Begin starts an attempt. id is random.
func Begin(mark kind.Mark, p Password, id string, now time.Time, running func(kind.Send) bool) Attempt {
	a := Attempt{Step: Announce, Have: mark, Want: mark, own: kind.Send{ID: id, PasswordID: p.ID, Began: now}, revision: p.Revision}
	others := a.others(mark, running)
	a.Want.Sends, a.inherited = slices.Concat(others, []kind.Send{a.own}), len(others) < len(mark.Sends)
	return a
}

// Largest returns the mark that takes the most room while p is being set, with
// room for a second try after one that was killed.
func Largest(mark kind.Mark, p Password) kind.Mark {
	mark = mark.AtRevision(p.Revision)
	mark.PasswordID = p.ID
	mark.Sends = append(slices.Clone(mark.Sends), kind.Send{ID: "next", PasswordID: p.ID})
	if len(mark.Sends) == 1 {
		mark.Sends = append(mark.Sends, kind.Send{ID: "retry", PasswordID: p.ID})
	}
	return mark
}

// others returns the sends of other attempts that are still running.
func (a Attempt) others(mark kind.Mark, running func(kind.Send) bool) []kind.Send {
	return slices.DeleteFunc(slices.Clone(mark.Sends), func(s kind.Send) bool { return s.ID == a.own.ID || !running(s) })
}

// Checked moves on from Check, with the mark that was read.
func (a Attempt) Checked(mark kind.Mark, running func(kind.Send) bool) Attempt {
	others := a.others(mark, running)
	a.Overtaken = mark.Owner != a.Have.Owner || mark.PasswordID != a.Have.PasswordID ||
		slices.ContainsFunc(others, func(s kind.Send) bool { return s.PasswordID != a.own.PasswordID })
	if a.Overtaken {
		return a.withdraw()
	}
	// The read may be too early to show this send, which has to be removed all the same.
	mark.Sends = append(slices.DeleteFunc(slices.Clone(mark.Sends), func(s kind.Send) bool { return s.ID == a.own.ID }), a.own)
	a.Step, a.Have, a.Want = Send, mark, mark.AtRevision(a.revision)
	a.Want.PasswordID, a.Want.Sends = a.own.PasswordID, others
	return a
}

// After moves on from any other step, and from a Check that failed.
func (a Attempt) After(answer Answer) Attempt {
	switch {
	case a.Step == Announce && answer == Accepted:
		a.Step = Check
	case a.Step == Send && answer == Accepted:
		a.Step = Confirm
	case a.Step == Check, a.Step == Send && answer == Refused:
		return a.withdraw()
	default:
		a.Step = Done
	}
	return a
}

func (a Attempt) withdraw() Attempt {
	a.Step, a.Have, a.Want = Withdraw, kind.Mark{Sends: []kind.Send{a.own}}, kind.Mark{}
	if a.inherited {
		a.Want.Sends = []kind.Send{{ID: a.own.ID, PasswordID: a.own.PasswordID}} // The doubt stays, and holds nobody up.
	}
	return a
}
