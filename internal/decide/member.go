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

// ScaledFirst is the cause while a group's last declared members wait for those that an autoscaler has added.
type ScaledFirst []string

func (s ScaledFirst) Error() string {
	return "it waits for the members that autoscaling has added, which go with their autoscaler: " + strings.Join(s, ", ")
}

// Departure is the deletion of one member of a group, such as a cluster's instance.
type Departure struct {
	ID    string
	Group kind.Group
	// Leaving holds the ids of the other resources that are being deleted too.
	Leaving []string
	// Following holds the ids of those that the same plan deletes, whether or not that has begun.
	Following []string
	// Joining says that another member will serve by the time this one goes.
	Joining bool
	// GroupLeaves says that the group is being deleted too. StayingReplicas names those of its replicas that are not.
	GroupLeaves     bool
	StayingReplicas []string
	// Planned says that nothing else will be deleted, so that waiting for it is in vain.
	Planned bool
}

// OutagePromotion is the key of the outage by which a replica stops following its source.
const OutagePromotion = "promotion"

// Leave says what a departure interrupts. The error is Invalid if the member may
// not go at all, and Blocked while others have to go first.
func Leave(d Departure) ([]kind.Outage, error) {
	var staying, going []string
	for _, id := range d.Group.Members {
		switch {
		case strings.EqualFold(id, d.ID):
		case among(d.Leaving, id):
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
	case d.Group.Protected && !d.Joining && !slices.ContainsFunc(staying, func(id string) bool { return !among(d.Following, id) }):
		return nil, kind.Invalid.Errorf("%s has deletion protection, and a trimtab command has set out to delete all its members: "+
			"run `trimtab delete` on only those that are to go, or first apply the %s with its protection switched off", group, d.Group.Noun)
	case emptied:
		outages = []kind.Outage{{Key: "last member", Why: group + " is left with no member"}}
	case leads:
		outages = []kind.Outage{{Key: "failover", Why: group + " fails over to another member"}}
	}
	last := emptied && (leads || len(going) == 0)
	if last {
		if err := d.checkReplication(group); err != nil {
			return nil, err
		}
	}
	if last && d.Group.Source != "" {
		outages = append(outages, kind.Outage{Key: OutagePromotion, Why: group + " is promoted first, and stops replicating " + d.Group.Source})
	}
	switch {
	case emptied && len(d.Group.Scaled) > 0:
		return outages, kind.Blocked.Wrap(ScaledFirst(d.Group.Scaled))
	case leads && len(going) > 0:
		return outages, kind.Blocked.Errorf("%w, to spare a failover: %s", ErrOthersFirst, strings.Join(going, ", "))
	case last && len(d.Group.Replicas) > 0:
		return outages, kind.Awaiting(kind.Blocked.Errorf("it waits for the replicas of %s to be deleted", group))
	}
	return outages, nil
}

func among(ids []string, id string) bool {
	return slices.ContainsFunc(ids, func(other string) bool { return strings.EqualFold(other, id) })
}

// checkReplication names the cure where the cloud would keep a group's last member for good.
func (d Departure) checkReplication(group string) error {
	class := kind.Blocked
	if d.Planned {
		class = kind.Invalid
	}
	switch {
	case d.Group.Source != "" && !d.GroupLeaves:
		return class.Errorf("%s is a replica, and keeps its last member until it is promoted: delete the %s too, or first run `%s`",
			group, d.Group.Noun, d.Group.HowToPromote)
	case len(d.StayingReplicas) > 0:
		return class.Errorf("%s keeps its last member while it has replicas: first delete or promote %s", group, strings.Join(d.StayingReplicas, ", "))
	}
	return nil
}
