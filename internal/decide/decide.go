// Package decide turns what is wanted, what exists and what is allowed into one
// action. It is pure, so reconcile and plan cannot disagree.
package decide

import (
	"errors"
	"fmt"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// Action is what to do about an object.
type Action string

// The actions.
const (
	// None: the cloud matches the spec.
	None Action = "None"
	// Create the resource.
	Create Action = "Create"
	// Update the resource, its password or its mark.
	Update Action = "Update"
	// Delete the resource.
	Delete Action = "Delete"
	// Release the object: there is nothing of ours left to delete.
	Release Action = "Release"
	// Wait for the cloud to finish something.
	Wait Action = "Wait"
	// Blocked: nothing can be done until something else changes.
	Blocked Action = "Blocked"
)

// Writes reports whether the action writes to the cloud.
func (a Action) Writes() bool { return a == Create || a == Update || a == Delete }

// ErrRestricted is the cause when management policies forbid a repair.
var ErrRestricted = errors.New("managementPolicies does not allow the change")

// Policy is what the object's management and deletion policies allow.
type Policy struct{ Create, Update, Delete, LateInitialize bool }

// OnlyObserves reports whether the policy allows no cloud write at all.
func (p Policy) OnlyObserves() bool { return !p.Create && !p.Update && !p.Delete }

// Situation is everything that a decision depends on.
type Situation struct {
	Policy Policy
	// Deleting says that the object is being deleted.
	Deleting bool
	// Held says that the object came from another provider, and that the user
	// has not acknowledged any difference.
	Held bool
	// Underway names a write whose outcome is still open.
	Underway string

	Exists bool
	// NotOurs says why an existing resource may not be touched.
	NotOurs error
	Phase   kind.Phase
	// Message explains the phase.
	Message string
	// Unfinished names a change that shows as made and is still going on.
	Unfinished string
	// Changes are the differences, the password's included.
	Changes []schema.Change
	// RewriteMark says that the resource's mark is out of date, and that the object may write it.
	RewriteMark bool
	// SecretBusy names a change of the password that has to end before any other.
	SecretBusy string
	// Undelivered says that the resource's secret was lost with the answer to its create.
	Undelivered bool
}

// Decision is an action and its grounds.
type Decision struct {
	Action Action
	// Why says what a Wait is for.
	Why string
	// Cause is the classed error behind Blocked.
	Cause error
}

// Waiting returns a Wait.
func Waiting(why string) Decision { return Decision{Action: Wait, Why: why} }

// Blocking returns a Blocked.
func Blocking(cause error) Decision { return Decision{Action: Blocked, Cause: cause} }

// Decide picks the action.
func Decide(s Situation) Decision {
	switch {
	case s.Underway != "" && (s.Policy.Delete || !s.Deleting):
		return Waiting(s.Underway)
	case s.Deleting:
		return s.whileDeleting()
	case s.NotOurs != nil:
		return Blocking(s.NotOurs)
	case s.Exists:
		return s.whileExisting()
	case len(s.Changes) > 0:
		return Blocking(fixed(s.Changes))
	case !s.Policy.Create:
		return Blocking(kind.Blocked.Errorf("the resource does not exist, and managementPolicies does not allow Create"))
	case s.Held:
		return Blocking(held("the resource no longer exists"))
	default:
		return Decision{Action: Create}
	}
}

func (s Situation) whileDeleting() Decision {
	switch {
	case !s.Policy.Delete && s.RewriteMark && s.Phase != kind.Deleting:
		return Decision{Action: Update} // Only the mark, to say that the resource is to be kept.
	case !s.Exists || s.NotOurs != nil || !s.Policy.Delete:
		return Decision{Action: Release}
	case s.Phase == kind.Deleting:
		return Waiting("the cloud is deleting the resource")
	case s.Phase.Passing() && s.Phase != kind.Settling:
		return Waiting("the deletion waits: " + s.describePhase())
	default:
		return Decision{Action: Delete}
	}
}

func (s Situation) whileExisting() Decision {
	if s.Phase == kind.Deleting {
		return Waiting("the resource is being deleted from outside")
	}
	if s.Undelivered && s.Policy.Create {
		return Decision{Action: Delete}
	}
	if err := fixed(s.Changes); err != nil {
		return Blocking(err)
	}
	switch {
	case s.SecretBusy != "" && (len(s.Changes) == 0 || (s.Policy.Update && !s.Held)):
		return Waiting(s.SecretBusy)
	case len(s.Changes) == 0 && s.RewriteMark && s.takesMark():
		return Decision{Action: Update}
	case len(s.Changes) == 0 && s.Unfinished != "":
		return Waiting(s.Unfinished)
	case len(s.Changes) == 0:
		return Decision{Action: None}
	case !s.Policy.Update && s.RewriteMark && s.takesMark():
		return Decision{Action: Update} // Only the mark, to say that the resource is to be kept.
	case !s.Policy.Update:
		return Blocking(kind.Invalid.Errorf("%w: %s", ErrRestricted, Summary(s.Changes)))
	case s.Held:
		return Blocking(held(Summary(s.Changes)))
	case s.Phase.TakesChanges():
		return Decision{Action: Update}
	case s.Phase.Passing():
		return Waiting(fmt.Sprintf("%s; still to change: %s", s.describePhase(), Summary(s.Changes)))
	default:
		return Blocking(kind.Invalid.Errorf("%s; left unchanged: %s", s.describePhase(), Summary(s.Changes)))
	}
}

// takesMark is also true of a stopped or failed resource, whose tags can still be written.
func (s Situation) takesMark() bool { return s.Phase != kind.Creating && s.Phase != kind.Interrupted }

func (s Situation) describePhase() string {
	if s.Message != "" {
		return s.Message
	}
	return "the resource is " + strings.ToLower(string(s.Phase))
}

func held(difference string) error {
	return kind.Invalid.Errorf("taken over from another provider, and held because the cloud differs (%s): "+
		"make the spec match, or annotate with %s=true to let Trimtab change the cloud", difference, common.AnnotationAcknowledge)
}

// fixed refuses the changes that no update can make.
func fixed(changes []schema.Change) error {
	var reasons []string
	for _, c := range changes {
		have, want := schema.Shown(c.Have), schema.Shown(c.Want)
		switch c.Field.Class {
		case schema.Mutable:
		case schema.Inherited:
			reasons = append(reasons, fmt.Sprintf("%s is %s, not %s, and belongs to the resource's parent: set it there and remove it here", c.Path, have, want))
		default:
			cure := "restore the old value"
			if c.Have == "" {
				cure = "remove the field"
			}
			reasons = append(reasons, fmt.Sprintf("%s cannot change from %s to %s: %s or create a new object", c.Path, have, want, cure))
		}
	}
	if reasons == nil {
		return nil
	}
	return kind.Invalid.Errorf("%s", strings.Join(reasons, "; "))
}

// Summary lists changes for a message, cut to what a person will read.
func Summary(changes []schema.Change) string {
	const most, longest = 8, 300
	var parts []string
	for _, c := range changes[:min(len(changes), most)] {
		parts = append(parts, fmt.Sprintf("%.*s", longest, c))
	}
	if len(changes) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(changes)-most))
	}
	return strings.Join(parts, ", ")
}

// Paths lists the paths of changes for a message.
func Paths(changes []schema.Change) string {
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return strings.Join(paths, ", ")
}
