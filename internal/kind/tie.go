package kind

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Relation is what a write does with another resource. A plain use, as of a
// subnet group or a key, takes nothing from its owner and is no Relation.
type Relation string

// The relations. Each completes the sentence "This object may not ... it".
const (
	// AddsTo gives the other resource a member, a replica, a rule, a key or an attachment.
	AddsTo Relation = "add to"
	// Copies reads its data.
	Copies Relation = "copy"
	// Shares gives others the use of it.
	Shares Relation = "share"
	// Borrows acts with its rights.
	Borrows Relation = "act as"
)

// Tie is a write's relation to a resource that may have another owner.
type Tie struct {
	// Field is the path in the spec that names the resource.
	Field    string
	Relation Relation
	// Kind is the resource's kind, in its cluster-scoped group.
	Kind schema.GroupKind
	// ID is its external name. A tie with none is ignored.
	ID string
	// In holds the parts of its location that the spec gives. The rest are the object's own.
	In Location
	// Through is set where ID names something that only leads to the resource, such
	// as a snapshot. It says what that is, and Kind's Client is then a Tracer.
	Through string
}

// Tracer is a Client that can follow a Tie's Through.
type Tracer interface {
	// Trace returns ErrNotFound if the id leads nowhere.
	Trace(ctx context.Context, through, id string) (Origin, error)
}

// Origin is the resource that something came from. It may be gone.
type Origin struct {
	// ID is its external name. UID and Region are empty if they say nothing new.
	ID, UID, Region string
	// Mark is the copy of its mark that the thing bears, if any.
	Mark Mark
}

// Consent is what an owner allows the objects of other namespaces.
type Consent struct {
	// Namespaces may have Ties to the resource. They are sorted and joined by spaces, as a tag holds them.
	Namespaces string
	// Heir is the namespace that may take ownership.
	Heir string
}

// EveryNamespace stands in Consent.Namespaces for all. A tag cannot hold an asterisk.
const EveryNamespace = "@all"
