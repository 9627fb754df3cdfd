package kind

import (
	"encoding/json"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
)

// Wildcards stand in a name for what the files do not tell. They are not valid
// UTF-8, so that no text of a manifest can be taken for one.
const (
	AnyText = "\xff"
	AnyChar = "\xfe"
)

// Purpose is a set of the things that a permission is needed for.
type Purpose uint8

// The purposes. Whoever applies also plans.
const (
	ToPlan Purpose = 1 << iota
	ToCreate
	ToUpdate
	ToDelete
	// ToList is to read all resources of a kind, as a prune and an import do.
	ToList
	// ToWatch is to read many resources in a few calls. Without it they are read one by one.
	ToWatch

	ToWrite = ToCreate | ToUpdate | ToDelete
)

// Permissions declares what the credentials of a kind's objects have to allow.
type Permissions[P any] struct {
	Rules []Rule[P]
	// Address names the resource for the rules of an object that refers to it, where
	// the reference gives something that only the cloud knows.
	Address func(Subject[P]) string
	// Snapshots names those that a deletion may leave.
	Snapshots func(Subject[P]) []string
}

// Rule is some actions that are needed together.
type Rule[P any] struct {
	For     Purpose
	Actions []string
	// When says, for the reference pages, which specs need them. It is empty if all do.
	When string
	// On returns the resources that they are needed on: none, if the spec does not need them.
	On func(Subject[P]) []Resource
}

// Subject is an object as its files show it. Any of its strings may hold wildcards.
type Subject[P any] struct {
	ID string
	// Want has its references filled in.
	Want       P
	At         Location
	Namespaced bool
}

// Resource is what an action is allowed on.
type Resource struct {
	// Name is in the provider's syntax, with our wildcards.
	Name string
	// Only narrows it, unless it is zero.
	Only Condition
}

// Condition tests a property of a request, in the provider's words.
type Condition struct{ Operator, Key, Value string }

// Need is one action on one resource.
type Need struct {
	For    Purpose
	Action string
	Resource
}

// Everything is the On of actions that cannot be limited to a resource.
func Everything[P any](Subject[P]) []Resource { return []Resource{{Name: AnyText}} }

// If returns on for the specs that pass a test, and no resource for the others.
func If[P any](test func(want P) bool, on func(Subject[P]) []Resource) func(Subject[P]) []Resource {
	return func(s Subject[P]) []Resource {
		if !test(s.Want) {
			return nil
		}
		return on(s)
	}
}

// Needs returns each of the actions on each of the resources.
func Needs(purpose Purpose, on []Resource, actions ...string) (needs []Need) {
	for _, action := range actions {
		for _, resource := range on {
			needs = append(needs, Need{purpose, action, resource})
		}
	}
	return needs
}

// Of returns what a subject needs for some purposes.
func (p Permissions[P]) Of(s Subject[P], purposes Purpose) (needs []Need) {
	for _, rule := range p.Rules {
		if shared := rule.For & purposes; shared != 0 {
			needs = append(needs, Needs(shared, rule.On(s), rule.Actions...)...)
		}
	}
	return needs
}

// Permission is a Rule without its resources.
type Permission struct {
	For     Purpose
	Actions []string
	When    string
}

// Summary lists the rules for a reader who has no spec in hand.
func (p Permissions[P]) Summary() (all []Permission) {
	for _, rule := range p.Rules {
		all = append(all, Permission{rule.For, rule.Actions, rule.When})
	}
	return all
}

// Authority is what a Provider knows of its cloud's access control. No method calls the cloud.
type Authority interface {
	// SignIn says whom a config acts as.
	SignIn(cfg config.Object) SignIn
	// Documents writes needs in the form in which the cloud grants them. title says what they are for.
	Documents(title string, needs []Need) []Document
}

// PublishingAuthority is the Authority of a ConfigPublisher.
type PublishingAuthority interface {
	// PublishedSignIn is SignIn for the config that an object with this Address will
	// publish. That config's base is the object's own.
	PublishedSignIn(publisher common.Managed, address string) SignIn
}

// StoreAuthority is the Authority of a cloud that has a secret store of its own.
type StoreAuthority interface {
	// StoreNeeds returns what it takes to read and write the secrets with some ids, and to see whether checked exists.
	StoreNeeds(spec *config.StoreSpec, account string, ids []string, checked string) []Need
}

// SignIn is the way from a config's first credentials to the identity that acts.
type SignIn struct {
	Start Start
	// Hops are the identities that it then takes on, in order.
	Hops []Hop
}

// Start says whose a config's first credentials are.
type Start int

// The starts.
const (
	// OwnCredentials are given in the config.
	OwnCredentials Start = iota
	// MachineCredentials are what the cloud's SDK finds.
	MachineCredentials
	// BaseCredentials are those of the config that it builds on.
	BaseCredentials
)

// Hop is one change of identity.
type Hop struct {
	// Identity is the cloud's name for the new one, and Account is where it lives. Either is empty if the files do not tell.
	Identity, Account string
	// Needs are those of the identity before.
	Needs []Need
}

// Document is a policy or a role, as the cloud's own tools take it.
type Document struct {
	// On is where to grant it, if the document itself cannot say.
	On   string          `json:"on,omitempty"`
	Text json.RawMessage `json:"document"`
}
