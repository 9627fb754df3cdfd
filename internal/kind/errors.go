package kind

import (
	"errors"
	"fmt"
	"time"
)

// ErrNotFound is the service's own proof that a resource does not exist.
var ErrNotFound = errors.New("not found")

// ErrRaced refuses a write that was based on what another run has since replaced.
var ErrRaced = NotYet.Errorf("another run wrote first, and its work is taken up")

// ErrNotSent marks the failure of a Task that came before its call, so that the call is known not to have been made.
var ErrNotSent = errors.New("not sent")

// ErrNoWriter says that a database server cannot be reached since it has yet to get an instance that writes.
var ErrNoWriter = errors.New("waiting for the server to have a writer")

// ErrUnderway says that another run may be creating the resource at this moment.
var ErrUnderway = errors.New("another run may be creating it")

// Awaited marks a wait for another object or resource, which is normal work and no fault.
type Awaited struct{ error }

// Awaiting marks err as Awaited, and keeps its text and its class.
func Awaiting(err error) error { return Awaited{err} }

func (a Awaited) Unwrap() error { return a.error }

// Class says what to do about an error.
type Class int

// The classes.
const (
	// Passing errors are retried soon: 5xx, time-outs, broken connections, and
	// anything not classified. A write may have taken effect all the same.
	Passing Class = iota
	// Throttled errors are retried once the account has backed off.
	Throttled
	// Denied errors mean wrong credentials or missing rights. They are retried,
	// because new keys and roles take some seconds to work.
	Denied
	// NotYet errors end when the cloud finishes what it is doing.
	NotYet
	// Blocked errors end when another object or resource changes.
	Blocked
	// Invalid errors end when the user edits something.
	Invalid
)

// Transient reports whether trying again is all that such an error needs.
func (c Class) Transient() bool { return c == Passing || c == Throttled }

// NeedsChange reports whether such an error lasts until someone changes something.
func (c Class) NeedsChange() bool { return c == Blocked || c == Invalid }

// String returns the name of the class.
func (c Class) String() string {
	return [...]string{"Passing", "Throttled", "Denied", "NotYet", "Blocked", "Invalid"}[c]
}

// Verdict is what to do about an error, and for how long.
type Verdict struct {
	Class Class
	// Patience is how long time alone may take to cure the error. Until then the
	// object is progressing. After that it is waiting if the class is Blocked, and
	// otherwise stuck. Zero leaves it to the class.
	Patience time.Duration
}

// For returns the verdict on an error of this class that is waited out for d.
func (c Class) For(d time.Duration) Verdict { return Verdict{c, d} }

// Error is an error with a verdict. Its text holds no request id or time, so
// that a condition which quotes it is stable.
type Error struct {
	Verdict
	Err error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Errorf formats an error with this verdict.
func (v Verdict) Errorf(format string, args ...any) error {
	return &Error{v, fmt.Errorf(format, args...)}
}

// Errorf formats an error of this class.
func (c Class) Errorf(format string, args ...any) error { return c.For(0).Errorf(format, args...) }

// Wrap gives err this class, unless it is nil or has one already.
func (c Class) Wrap(err error) error {
	if _, classed := errors.AsType[*Error](err); classed || err == nil {
		return err
	}
	return &Error{c.For(0), err}
}

// VerdictOf returns the outermost verdict in err.
func VerdictOf(err error) Verdict {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Verdict
	}
	return Verdict{Class: Passing}
}

// ClassOf returns the class of err.
func ClassOf(err error) Class { return VerdictOf(err).Class }
