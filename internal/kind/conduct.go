package kind

import (
	"context"
	"errors"
	"time"
)

// ErrWindow is the cause while a change is held for a maintenance window.
var ErrWindow = errors.New("waits for the maintenance window")

// Conductor is a Client whose writes have to take turns with other resources, or need other calls first.
// It goes by what the cloud shows now, so a plan can print its steps and a restart resumes where it was.
type Conductor[P, O any] interface {
	// Conduct is asked before each create and update, and while a resource is Due. The zero Course lets that go ahead.
	Conduct(ctx context.Context, c Cue[P, O]) (Course, error)
}

// Cue is a write that is due.
type Cue[P, O any] struct {
	Pace
	ID   string
	Want P
	// Have is nil for a create, which has no Delta.
	Have  *Remote[P, O]
	Delta Delta[P]
	// Changes says that something differs, and Password that a password is among that. Published says that the one which it has is known here.
	Changes, Password, Published bool
	// Fellows returns the other objects of the kind that are members of the same group.
	Fellows func() ([]Fellow[P], error)
	// Accepted reports whether the last write was the task with a key, and the cloud took it.
	Accepted func(key string) bool
	// MoreEdits says that the edit is so new that the fellows' own may still be on their way.
	MoreEdits bool
}

// Fellow is another object in the same group.
type Fellow[P any] struct {
	ID   string
	Want P
	// Creates and Updates say whether its resource will be made, and changed. Leaves says that it is being deleted.
	Creates, Updates, Leaves bool
	// Follows says that the plan which deletes this object deletes that one too.
	Follows bool
	// Trouble is why it makes no progress, if it does not.
	Trouble string
}

// Course is how a write has to be made.
type Course struct {
	// Steps are all that is left to do, in order. They take the place of the Definition's.
	Steps []Step
	Notes []string
	// Hold is why nothing is sent now. NotYet is progress, Blocked a wait for something else, and Invalid a halt.
	Hold error
	// Next, unless there is a Hold, is the call to make in place of the update.
	Next *Task
	// Held names the top-level fields that Hold and Next are about. Changes to others go first, by an ordinary update.
	Held []string
}

// Task is one call, made in a pass of its own.
type Task struct {
	Step
	// Key tells it from the other tasks of its course or order. It is legal in a tag.
	Key string
	// Snapshot is the one that the call takes, if any. The password is filed under it first.
	Snapshot Place
	// AfterPublishing holds it back while the connection details cannot be published.
	AfterPublishing bool
	Send            func(context.Context) error
}

// Place names a resource. In holds the parts of its location that differ from the object's own.
type Place struct {
	ID string
	In Location
}

// Pace tells the cloud's time, and measures it in the unit by which reads may lag: 30 s by default.
type Pace struct {
	Now time.Time
	Lag time.Duration
}

// Within reports whether fewer than some lags have passed since a time that a run has noted.
// One far in the future was noted under a wrong clock, and holds nothing up.
func (p Pace) Within(lags time.Duration, since time.Time) bool {
	passed := p.Now.Sub(since)
	return passed > -time.Minute && passed < lags*p.Lag
}
