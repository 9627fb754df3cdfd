package decide

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// ErrOthersFirst is the cause while a leader's deletion waits its turn.
var ErrOthersFirst = errors.New("it waits for the other members that are being deleted")

// Departure is the deletion of one member of a group, such as a cluster's instance.
type Departure struct {
	ID    string
	Group kind.Group
	// Leaving holds the ids of the other resources that are being deleted too.
	Leaving []string
	// Joining says that another member will serve by the time this one goes.
	Joining bool
}

// Leave says what a departure interrupts. The error is Invalid if the member may
// not go at all, and Blocked while others have to go first.
func Leave(d Departure) ([]kind.Outage, error) {
	var staying, going []string
	for _, id := range d.Group.Members {
		switch {
		case strings.EqualFold(id, d.ID):
		case slices.ContainsFunc(d.Leaving, func(other string) bool { return strings.EqualFold(other, id) }):
			going = append(going, id)
		default:
			staying = append(staying, id)
		}
	}
	group := fmt.Sprintf("the %s %q", d.Group.Noun, d.Group.ID)
	emptied, leads := len(staying) == 0 && !d.Joining, strings.EqualFold(d.Group.Leader, d.ID)

	var outages []kind.Outage
	switch {
	case emptied && d.Group.Protected:
		return nil, kind.Invalid.Errorf("%s has deletion protection, which covers its last member: "+
			"keep a member, or first apply the %s with its protection switched off", group, d.Group.Noun)
	case emptied:
		outages = []kind.Outage{{Key: "last member", Why: group + " is left with no member"}}
	case leads:
		outages = []kind.Outage{{Key: "failover", Why: group + " fails over to another member"}}
	}
	if leads && len(going) > 0 {
		return outages, kind.Blocked.Errorf("%w, to spare a failover: %s", ErrOthersFirst, strings.Join(going, ", "))
	}
	return outages, nil
}
