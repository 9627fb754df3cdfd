package kind

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Guardian is a Client whose resource others cannot do without, although the cloud
// would delete it all the same. It is not deleted while it has Dependants or Backups,
// or while either cannot be listed.
type Guardian[P, O any] interface {
	// Dependants returns the running resources that need have. They hold up its deletion.
	Dependants(ctx context.Context, have Remote[P, O]) ([]Dependant, error)
	// Backups names some of the stored data that needs have and does not go with
	// one of the dependants. If there is any, the object goes and its resource stays.
	Backups(ctx context.Context, have Remote[P, O], dependants []Dependant) ([]string, error)
}

// Dependant is a running resource that needs another, in the same Location.
type Dependant struct {
	// Name is for messages. ID is its external name, and UID as in Remote.
	Name, ID, UID string
	// Kinds are those whose objects can stand for it, in their cluster-scoped groups.
	Kinds []schema.GroupKind
	// InBackups says that its snapshots and backups need the other resource too.
	InBackups bool
	// Deleting says that the cloud has begun to delete it.
	Deleting bool
}

// Verifier is a Client whose spec can name another resource in a way that only the
// cloud can follow. Definition.Respell takes such a name to match, and Verify checks that.
type Verifier[P, O any] interface {
	// Verify runs on every pass over an existing resource, so it has to remember its answers.
	Verify(ctx context.Context, want P, have Remote[P, O]) (Verification, error)
}

// Verification is what a Verifier found.
type Verification struct {
	// Differ holds the paths of the top-level fields that lead elsewhere.
	Differ []string
	// Notices say where they lead, and name those that could not be checked.
	Notices []string
}
