package kind

import (
	"context"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Step is one call of an update. A kind derives its steps from the spec and the
// resource alone, so a plan can print them and a restart resumes where it was.
type Step struct {
	// Summary says in a few words what the call does, such as "add the role X".
	Summary string
	// Outages are the interruptions that the call causes, besides those that the
	// changed fields declare for themselves.
	Outages []Outage
}

// Outage is one interruption of service.
type Outage struct {
	// Key is the same whenever the same interruption is meant. Consent is given by key.
	Key string
	// Why completes the sentence "This interrupts service because ...".
	Why string
}

// Member is a Client whose resources serve together, as a cluster's instances do.
type Member[P, O any] interface {
	// Group reads what have serves in. It returns ErrNotFound if there is none.
	Group(ctx context.Context, have Remote[P, O]) (Group, error)
}

// Parent is a Client whose resources are Groups, and can go only after their members.
type Parent[P, O any] interface {
	// Members returns the ids of those whose deletion has not begun.
	Members(ctx context.Context, want P, have Remote[P, O]) ([]string, error)
}

// Group is a resource that serves only through its members.
type Group struct {
	// ID is the group's external name, and Noun what the cloud calls it.
	ID, Noun string
	// Owner is whom the group's mark names.
	Owner Owner
	// Protected says that the cloud refuses to delete the group.
	Protected bool
	// Members are the ids of those whose deletion has not begun.
	Members []string
	// Scaled are the members, besides those, that an autoscaler has added. They go first.
	Scaled []string
	// Leader is the member whose loss causes a failover, if there is one.
	Leader string

	// Kind is the group's own kind, in its cluster-scoped API group.
	Kind schema.GroupKind
	// Source is what the group replicates, if the cloud keeps its last member until
	// it is promoted. HowToPromote is the command with which a person does that.
	Source, HowToPromote string
	// Replicas are the groups that copy this one. The cloud keeps its last member while it has any.
	Replicas []ReplicaGroup
}

// ReplicaGroup is a Group that copies another.
type ReplicaGroup struct {
	// Name is for messages, and ID is its external name.
	Name, ID string
	In       Location
}

// Settler is a Client whose resource can look settled while an outage that it
// started goes on in other resources.
type Settler[P, O any] interface {
	// Unsettled says what is still interrupted, or "" once nothing is.
	Unsettled(ctx context.Context, have Remote[P, O]) (string, error)
}

// Preflighter is a Client that can ask the cloud whether a write could succeed.
type Preflighter[P, O any] interface {
	// Preflight checks only what the write would send. It returns an Invalid
	// error for what is sure to be refused. A look-up that fails is a note, never
	// an error.
	Preflight(ctx context.Context, w Proposal[P, O]) (notes []string, err error)
}

// Proposal is a write that a plan lists.
type Proposal[P, O any] struct {
	ID   string
	Want P
	// Have is nil for a create, which has no Delta.
	Have  *Remote[P, O]
	Delta Delta[P]
	// Unknown holds the paths of the fields whose values exist only after apply.
	// Those values are placeholders.
	Unknown []string
	// Peers is what the plan knows besides, in the same account and region.
	Peers *Peers
}

// Peers holds what one plan knows of one account and region: the other objects
// that it has examined, and the answers to look-ups. The zero value is empty.
type Peers struct {
	specs, answers sync.Map
}

// typedKey tells apart entries of the same name but of different types.
type typedKey[T any] struct{ name string }

// AddPeer records the resolved spec of an object of the plan.
func AddPeer[P any](p *Peers, id string, want P) { p.specs.Store(typedKey[P]{id}, want) }

// Peer returns the resolved spec that the plan has for a resource. A plan
// examines an object after those that it names.
func Peer[P any](p *Peers, id string) (P, bool) {
	stored, _ := p.specs.Load(typedKey[P]{id})
	want, known := stored.(P)
	return want, known
}

// LookUp calls ask once for each question of a plan, however many objects have it.
func LookUp[T any](p *Peers, question string, ask func() (T, error)) (T, error) {
	stored, _ := p.answers.LoadOrStore(typedKey[T]{question}, sync.OnceValues(ask))
	answer, _ := stored.(func() (T, error))
	return answer()
}
