package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// ErrUnplanned is the cause when a write is held because no plan showed it.
var ErrUnplanned = errors.New("the plan did not show this")

// RotateHeld stands in a permit's Rotate for the password that the cloud holds, until a plan has read its id.
const RotateHeld = "*"

// Permit is what a command's plan showed for one object. The command stores it
// with the object, so that whichever controller acts does no more than that.
type Permit struct {
	// Plan identifies one run of one command.
	Plan string `json:"plan"`
	// Action is None, Create, Update or Delete.
	Action Action `json:"action"`
	// Deleting says that the permit is for an object that is being deleted.
	Deleting bool `json:"deleting,omitempty"`
	// Location is where the plan looked.
	Location string `json:"location,omitempty"`
	// LookedUp fingerprints the values that the plan had from look-ups. Until their objects have looked again, they hold older ones.
	LookedUp string `json:"lookedUp,omitempty"`
	// Fields are the top-level fields that an update may change.
	Fields []string `json:"fields,omitempty"`
	// Outages holds the keys of the outages that were accepted.
	Outages      []string `json:"outages,omitempty"`
	DestroysData bool     `json:"destroysData,omitempty"`
	// Keeps says that the plan let the resource stay, for the backups that need it.
	Keeps bool `json:"keeps,omitempty"`
	// Rotate names the password that is to be replaced. Once the cloud has another, it means nothing.
	Rotate string `json:"rotate,omitempty"`
	// Order is the one that the command itself gives, at OrderedAt. Orders holds the prints of all that the plan showed.
	Order     kind.Order `json:"order,omitzero"`
	OrderedAt time.Time  `json:"orderedAt,omitzero"`
	Orders    []string   `json:"orders,omitempty"`
	// Unread says that the plan could not ask the cloud. Any write that needs no
	// further consent may go ahead.
	Unread bool `json:"unread,omitempty"`
}

// Intent is a write that is about to be made.
type Intent struct {
	Action   Action
	Location string
	LookedUp string
	Fields   []string
	Outages  []kind.Outage
	// Order is the one that the write is a step of, if any.
	Order kind.Order
	// Deleting says that the object is being deleted. Otherwise a Delete is the
	// first half of replacing a resource whose secret was lost.
	Deleting     bool
	DestroysData bool
	// New says that the resource was created under this permit, so that nobody
	// relies on it yet.
	New bool
}

// Check returns nil if the write may go ahead. A controller that runs for one
// command only is strict. One that runs on also repairs what the plan did not
// list, as long as that interrupts and deletes nothing.
func (p Permit) Check(w Intent, strict bool) error {
	switch {
	case p.Location != "" && p.Location != w.Location:
		return unplanned("it would act in %s, and the plan looked at %s", w.Location, p.Location)
	case w.Deleting:
		return p.checkDeletion(w)
	case p.Deleting:
		// The permit comes a moment before the deletion. A repair in between could lift protection.
		return unplanned("a command has begun to delete the object, which allows no other change")
	case p.LookedUp != "" && p.LookedUp != w.LookedUp && !w.New && w.Order.Verb == "":
		return kind.Blocked.Errorf("waiting for its look-ups to find what the plan showed: if they no longer do, run the command again")
	case w.New && w.Action == Update:
		return nil
	}
	if err := p.checkOutages(w); err != nil || !strict || p.Unread {
		return err
	}
	switch {
	case w.Action != Update && p.Action != Create:
		return unplanned("the resource would have to be created anew")
	case w.Action != Update:
		return nil
	case w.Order.Verb != "" && !slices.Contains(p.Orders, w.Order.Print()):
		return unplanned("it would carry out the request %q", w.Order)
	case p.Action == None:
		return unplanned("it would have to change %s", fieldsOrMark(w.Fields))
	}
	unlisted := slices.DeleteFunc(slices.Clone(w.Fields), func(field string) bool { return slices.Contains(p.Fields, field) })
	if len(unlisted) > 0 {
		return unplanned("it would have to change %s", fieldsOrMark(unlisted))
	}
	return nil
}

func (p Permit) checkDeletion(w Intent) error {
	switch {
	case w.Action != Delete:
		return nil // It only records that the resource stays.
	case p.Action != Delete:
		return unplanned("it would delete the resource, so the object's deletion stays pending")
	case w.DestroysData && !p.DestroysData:
		return unplanned("it would delete the data and keep no snapshot, so the object's deletion stays pending")
	}
	return p.checkOutages(w)
}

// Unaccepted returns those of the outages that the permit does not cover.
func (p Permit) Unaccepted(outages []kind.Outage) []kind.Outage {
	return slices.DeleteFunc(slices.Clone(outages), func(o kind.Outage) bool { return slices.Contains(p.Outages, o.Key) })
}

func (p Permit) checkOutages(w Intent) error {
	var reasons []string
	for _, o := range p.Unaccepted(w.Outages) {
		reasons = append(reasons, o.Why)
	}
	if reasons == nil {
		return nil
	}
	return unplanned("it would cause an outage, because %s", strings.Join(reasons, " and "))
}

func fieldsOrMark(fields []string) string {
	if len(fields) == 0 {
		return "the ownership mark"
	}
	return strings.Join(fields, ", ")
}

func unplanned(format string, args ...any) error {
	return kind.Invalid.Errorf("stopped, since %w: %s; run the command again to see a new plan", ErrUnplanned, fmt.Sprintf(format, args...))
}
