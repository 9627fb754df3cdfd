package kind

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Heir is a Client whose resource can have its password from another: for good, as
// a replica has, or as it was at one moment, as a snapshot has.
type Heir[P, O any] interface {
	// Kin reads the resources that have the same password. have is nil before a create.
	Kin(ctx context.Context, want P, have *Remote[P, O]) (Kin, error)
}

// Kin are the resources that one shares its password with.
type Kin struct {
	// Relatives have marks that may name a later password than the resource's own. The one that sets it comes first.
	Relatives []Relative
	// Follows names the resource that alone can be sent a password, unless that is this one.
	Follows string
	// Followers have to publish a password that this one is sent. Their marks are not read.
	Followers []Relative
	// Details add to the resource's own.
	Details map[string]string
	Notices []string
}

// Relative is another resource with the same password.
type Relative struct {
	// Kind is in its cluster-scoped group.
	Kind schema.GroupKind
	ID   string
	// At has no region for a resource that every region answers for.
	At   Location
	Mark Mark
	// Pending is its Remote's PasswordPending. Unread says that its region did not answer.
	Pending, Unread bool
}
