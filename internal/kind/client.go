// Package kind is the contract between the engine and a kind of cloud resource.
//
// A kind translates between its parameter type P (spec.forProvider), its
// observation type O (status.atProvider) and one cloud API. It knows nothing of
// Kubernetes clients, scopes, policies, ownership or conditions.
package kind

import (
	"cmp"
	"context"
	"iter"
	"time"
)

// Client reaches one kind of resource in one account and region, or project.
// No method waits for the cloud's work: it starts that and returns. The engine
// classifies the SDK's errors, so a method only wraps them with %w; it returns
// an *Error where it knows better.
type Client[P, O any] interface {
	// Get reads one resource. It returns ErrNotFound only on the service's own
	// proof of absence. want tells it what is worth reading; for an import it
	// holds only the region.
	Get(ctx context.Context, id string, want P) (Remote[P, O], error)

	// List reads all resources, page by page, with their marks. A missing row
	// proves nothing.
	List(ctx context.Context) iter.Seq2[Remote[P, O], error]

	// Create makes the resource, with r.Mark in the same call. It is safe to repeat.
	Create(ctx context.Context, r Request[P]) (Result, error)

	// Update sends delta, and r.Password unless that is empty. It leaves the
	// mark as it is.
	Update(ctx context.Context, r Request[P], have Remote[P, O], delta Delta[P]) (Result, error)

	// Delete starts the deletion. Where something stands in the way it returns
	// a Blocked error that names it.
	Delete(ctx context.Context, r Request[P], have Remote[P, O]) (Result, error)
}

// Marker is a Client whose resources have room for a mark of their own.
type Marker[P, O any] interface {
	// SetMark replaces the resource's mark, and changes nothing else. For a Follower
	// with a password, it has to fail if the mark has been written since have was read.
	SetMark(ctx context.Context, have Remote[P, O], m Mark) (Result, error)
}

// Glancer is a Client whose resources are watched through several lists, or through one that leaves something out.
type Glancer[P, O any] interface {
	// Glance is Get for a resource that is expected to be unchanged. It takes what it can from observe.Row,
	// and returns false if that has no row for the resource. What no list shows comes from last, unless last
	// is nil or drift there could open access: then it is read.
	Glance(ctx context.Context, id string, want P, last *Remote[P, O]) (Remote[P, O], bool, error)
}

// Finder is a Client whose resources the cloud names.
type Finder[P, O any] interface {
	// Find looks for the resource that r would make, or has made: by mark, or by
	// whatever would clash with it. It returns ErrNotFound only after a complete
	// search, and ErrUnderway while another run's create is open. The engine
	// decides whether what it returns is ours.
	Find(ctx context.Context, r Request[P]) (Remote[P, O], error)
}

// Seeker is a Finder whose resources an object that only observes can look up. Its Definition has a Lookup.
type Seeker[P, O any] interface {
	// Seek returns, after a complete search, every resource that fits want's look-up and is not being deleted.
	Seek(ctx context.Context, want P) ([]Remote[P, O], error)
}

// Issuer is a Finder whose Create returns a secret that cannot be read again.
// Find reports what it made as Unconfirmed until Confirm has been called.
type Issuer[P any] interface {
	// Confirm records in the cloud that the secret of the resource r.ID has been stored.
	Confirm(ctx context.Context, r Request[P]) error
}

// Remainer is a Client that can tell beforehand that Delete is likely to answer Released.
type Remainer[P, O any] interface {
	// WhatRemains says what would then stay, and why. It is empty if nothing points to that.
	WhatRemains(ctx context.Context, have Remote[P, O]) (string, error)
}

// Archivist is a Client whose resources leave snapshots.
type Archivist interface {
	HasSnapshot(ctx context.Context, name string) (bool, error)
}

// Restorer is a Client whose snapshots can be found once their resource has gone.
type Restorer interface {
	// HowToRestore names the latest snapshot of a resource that has gone, with what to add to the spec. It is
	// empty if there is none. uid narrows the search to one incarnation, if any snapshot is of that one.
	HowToRestore(ctx context.Context, id, uid string) (string, error)
}

// Follower is a Client whose writes return operations.
type Follower interface {
	// Follow reports whether an operation has ended. One that failed returns
	// true and its error; false and an error means that it could not be read.
	// One that the cloud has forgotten has ended.
	Follow(ctx context.Context, operation string) (done bool, err error)
}

// Investigator is a Client whose cloud can accept a change, give it up later, and say why only when asked.
type Investigator[P, O any] interface {
	// WhyDropped quotes the cloud's reason, or returns "" if it finds none. It makes
	// no call unless the Lapse suggests that a part of the delta was accepted before.
	WhyDropped(ctx context.Context, l Lapse[P, O]) string
}

// Lapse is an update that is due, with what is known of an earlier try.
type Lapse[P, O any] struct {
	// Before is the status that the last pass saw.
	Before O
	Have   Remote[P, O]
	Delta  Delta[P]
	// Age is how long ago the cloud accepted this update, or zero if that is not on record.
	// Overdue adds that it should have shown by now.
	Age     time.Duration
	Overdue bool
}

// AgeOr returns Age if that is known, and otherwise longest.
func (l Lapse[P, O]) AgeOr(longest time.Duration) time.Duration { return cmp.Or(l.Age, longest) }

// Request is what the object asks for.
type Request[P any] struct {
	// ID is the external name. For a kind that the cloud names it is empty in
	// Create and Find.
	ID string
	// Want is the spec, with its references resolved.
	Want P
	// Mark is the mark that the resource should bear.
	Mark Mark
	// Token is an idempotency token in the form of a UUID. A create keeps its
	// token until it is known to have failed or its resource is gone; every
	// update and delete has a new one.
	Token string
	// Password is set when it is to be sent. PasswordID is the name that the mark then gets for it.
	Password   Secret
	PasswordID string
	// Promote tells a Member's Delete to make its Group independent of its Source
	// first. The plan has shown that, and the Group is being deleted too.
	Promote bool
	// CreateStarted is when this object last began a create whose result was
	// never recorded. Otherwise it is zero.
	CreateStarted time.Time
	// LastFailure is the text of the error in which the last try of this write ended, if it failed.
	LastFailure string
	// Now is the time to note with work that other runs have to wait for, and
	// Running reports whether work noted at some time may still be going on.
	Now     time.Time
	Running func(began time.Time) bool `json:"-"`
}

// Delta is what an update has to change.
type Delta[P any] struct {
	// Set holds the fields that differ, and nothing else. A nested struct or a
	// plain list is whole; a keyed or exact list holds the entries to add or change.
	Set P
	// Remove holds the entries to take from keyed and exact lists.
	Remove P
}

// Result is the answer to a write.
type Result struct {
	// ID is the name that the cloud gave a new resource.
	ID string
	// Operation names work for Follower to follow.
	Operation string
	// Issued holds the connection details that only this answer has, such as a
	// secret access key. The engine stores and publishes them.
	Issued map[string]Secret
	// Partial says that Update sent a part of the delta, and has to be called
	// again for the rest. A password always goes with the first part. From Delete,
	// it says that the Group is being promoted and the deletion is still to be sent.
	Partial bool
	// Released says that Delete found the cloud to offer no way of removing the
	// resource. The object goes and the resource stays, as an orphan does.
	Released bool
	// Remains says what that leaves the user with, where more is to be said than that the resource stays.
	Remains string
}
