package kind

import "time"

// Remote is a resource as the cloud holds it.
type Remote[P, O any] struct {
	// ID is the external name.
	ID string
	// UID tells this incarnation from others of the same name, where the cloud can.
	UID string
	// Have is the cloud's state in the spec's own type: pending values laid over
	// current ones, defaults that the cloud leaves out filled in, and no trace of
	// the mark.
	Have P
	// Status becomes status.atProvider. Its lists are sorted, so that it is the
	// same on every read.
	Status O
	// Mark is the resource's mark, or its parent's if it has no room for one.
	Mark Mark

	// Phase says what the resource can do now.
	Phase Phase
	// Message explains a Phase other than Available.
	Message string
	// MarkWaits says that the mark cannot be written until an update has been made, as one that starts the resource.
	MarkWaits bool
	// Queued says that Have holds a pending value.
	Queued bool
	// Unfinished names a change that Have shows as made, and that the cloud is
	// still making although its Phase does not say so.
	Unfinished string
	// Notices are worth knowing but hold nothing up: a change that waits for the
	// window or a reboot, an open invitation.
	Notices []string

	// Details are the connection details that are not secret. They are nil until
	// all of them are known.
	Details map[string]string
	// PasswordPending says that the cloud has accepted a password and not yet applied it.
	PasswordPending bool
	// PasswordByCloud says that the cloud manages the password, so that any copy is stale.
	PasswordByCloud bool
	// PasswordSince is when it got the password that its mark names, where that is known.
	PasswordSince time.Time
	// Due says that the Conductor may have a call to make although nothing differs.
	Due bool
	// Empty says, for a kind that MayBeEmpty, that it holds no data. A row of a list need not know.
	Empty bool

	// Claimed is set by Find when it has proof, other than the mark, that this
	// object's own create made the resource; and by Get for a resource that can
	// have no other owner.
	Claimed bool
	// Unconfirmed is set by an Issuer's Find on what such a create made, if its secret may have reached nobody.
	Unconfirmed bool
	// Covers is set by List on a row that holds less than Get would return. It
	// reports whether the row is still complete for the given spec.
	Covers func(want P) bool
}

// Phase is a resource's state, reduced to what the engine acts on.
type Phase string

// The phases.
const (
	// Available serves, and takes changes.
	Available Phase = "Available"
	// Busy serves, but takes no change until the cloud has finished.
	Busy Phase = "Busy"
	// Settling does not serve in full yet, and takes changes meanwhile.
	Settling Phase = "Settling"
	// Creating does not serve yet, and takes no change.
	Creating Phase = "Creating"
	// Interrupted neither serves nor takes changes, and will come back by itself.
	// A status that we do not know maps to it.
	Interrupted Phase = "Interrupted"
	// Degraded does not serve in full; a change may cure it.
	Degraded Phase = "Degraded"
	// Stopped was switched off on purpose, and is left alone.
	Stopped Phase = "Stopped"
	// Failed does not serve, and can only be deleted.
	Failed Phase = "Failed"
	// Deleting is on its way out.
	Deleting Phase = "Deleting"
	// Scheduled does not serve, and will be deleted days from now. That ends a
	// deletion, and an update calls it off. Until then its mark cannot be written.
	Scheduled Phase = "Scheduled"
)

// Serves reports whether a resource in this phase is Ready.
func (p Phase) Serves() bool { return p == Available || p == Busy }

// TakesChanges reports whether the cloud accepts an update in this phase.
func (p Phase) TakesChanges() bool {
	return p == Available || p == Settling || p == Degraded || p == Scheduled
}

// Passing reports whether the phase ends by itself.
func (p Phase) Passing() bool {
	return p == Busy || p == Settling || p == Creating || p == Interrupted || p == Deleting
}
