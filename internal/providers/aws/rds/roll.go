package rds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// A change of class or certificate restarts a member. Each member's object makes its own, and all
// go by the same order: the readers by promotion tier, one failover, and then the old writer.

type (
	instanceCue = kind.Cue[instanceSpec, instanceStatus]
	fellow      = kind.Fellow[instanceSpec]
)

var _ kind.Conductor[instanceSpec, instanceStatus] = instanceClient{}

// Conduct implements kind.Conductor.
func (c instanceClient) Conduct(ctx context.Context, cue instanceCue) (kind.Course, error) {
	switch {
	case cue.Have == nil && isMember(cue.Want):
		return c.awaitWriter(ctx, cue)
	case cue.Have == nil:
		return kind.Course{}, nil
	case cue.Have.Status.DBClusterIdentifier == "":
		return c.conductAlone(ctx, cue)
	}
	held, restarts := restartingFields(cue)
	if !restarts || cue.Have.Phase == kind.Degraded { // That one is down already, and the change may cure it.
		return kind.Course{}, nil
	}
	members, err := c.roster(ctx, cue.Have.Status.DBClusterIdentifier)
	if err != nil {
		return kind.Course{}, err
	}
	fellows, err := cue.Fellows()
	if err != nil {
		return kind.Course{}, err
	}
	r := roll{roster: members, client: c, cue: cue, fellows: fellows}
	r.self, _ = members.named(cue.Have.ID)
	course := r.course()
	course.Held = held
	return course, nil
}

// awaitWriter holds a new member back until one with a better promotion tier has been made, since the first is the writer.
func (c instanceClient) awaitWriter(ctx context.Context, cue instanceCue) (kind.Course, error) {
	fellows, err := cue.Fellows()
	better := slices.DeleteFunc(fellows, func(f fellow) bool {
		return !f.Creates || tierOf(f.Want.PromotionTier) >= tierOf(cue.Want.PromotionTier)
	})
	if err != nil || len(better) == 0 {
		return kind.Course{}, err
	}
	parent, err := c.cluster(ctx, value(cue.Want.DBClusterIdentifier))
	if err = unlessMissing(err); err != nil || writerOf(parent) != "" || (isSecondary(parent) && len(parent.Status.DBClusterMembers) > 0) {
		return kind.Course{}, err
	}
	best := slices.MinFunc(better, func(a, b fellow) int {
		return cmp.Or(cmp.Compare(tierOf(a.Want.PromotionTier), tierOf(b.Want.PromotionTier)), cmp.Compare(a.ID, b.ID))
	})
	return kind.Course{Hold: waitFor(best, "to become the writer, since it has the best promotionTier")}, nil
}

func waitFor(f fellow, what string) error {
	if f.Trouble != "" {
		return kind.Blocked.Errorf("waiting for the member %s %s, which is held up: %.600s", f.ID, what, f.Trouble)
	}
	return kind.NotYet.Errorf("waiting for the member %s %s", f.ID, what)
}

// restartingFields reports whether an update restarts a member, and names the fields that do. It names
// none if the others would too, by starting a change that RDS has queued.
func restartingFields(cue instanceCue) (fields []string, restarts bool) {
	rest, withdrawn := cue.Delta.Set, instanceWithdrawn(cue.Want, *cue.Have)
	if rest.DBInstanceClass != "" && !slices.Contains(withdrawn, "dbInstanceClass") {
		fields, rest.DBInstanceClass = append(fields, "dbInstanceClass"), ""
	}
	if rest.CACertificateIdentifier != nil && !slices.Contains(withdrawn, "caCertificateIdentifier") {
		fields, rest.CACertificateIdentifier = append(fields, "caCertificateIdentifier"), nil
	}
	if in, _ := modifyInstanceInput(kind.Request[instanceSpec]{Want: cue.Want}, rest); in != nil && value(in.ApplyImmediately) && releasedBy(in, *cue.Have) != nil {
		return nil, true
	}
	return fields, fields != nil
}

// roll is one member's view of a rolling change.
type roll struct {
	roster
	client  instanceClient
	cue     instanceCue
	self    seat
	fellows []fellow
}

func (r roll) fellow(id string) fellow {
	if i := slices.IndexFunc(r.fellows, func(f fellow) bool { return f.ID == id }); i >= 0 {
		return r.fellows[i]
	}
	return fellow{ID: id}
}

// others returns the members that will serve meanwhile, those that have yet to be made too.
// The autoscaler's do not count, since it can remove them at any time.
func (r roll) others() []seat {
	others := r.where(func(s seat) bool { return s.id != r.self.id && !IsScaled(s.id) && !r.fellow(s.id).Leaves })
	for _, f := range r.fellows {
		if _, made := r.named(f.ID); f.Creates && !made {
			others = append(others, seat{id: f.ID, tier: tierOf(f.Want.PromotionTier)})
		}
	}
	slices.SortFunc(others, compareSeats)
	return others
}

func compareSeats(a, b seat) int { return cmp.Or(cmp.Compare(a.tier, b.tier), cmp.Compare(a.id, b.id)) }

// outcome returns the shape that another member has after this roll.
func (r roll) outcome(s seat) shape {
	f := r.fellow(s.id)
	takesPart := value(f.Want.ApplyImmediately) || !value(r.cue.Want.ApplyImmediately) || r.inWindow()
	if s.phase == "" || (f.Updates && takesPart) {
		return comingShape(s.row).as(f.Want)
	}
	return comingShape(s.row)
}

// ahead returns the members that go before this one.
func (r roll) ahead() []seat {
	return slices.DeleteFunc(r.others(), func(s seat) bool {
		if s.phase == "" { // It is yet to be made.
			return !r.self.writer
		}
		return s.writer || r.outcome(s) == comingShape(s.row) || (!r.self.writer && compareSeats(s, r.self) > 0)
	})
}

// inWindow reports whether the cluster's maintenance window is open. A roll that began in it runs to its end.
func (r roll) inWindow() bool {
	w := lastWindow(value(r.cluster.Have.PreferredMaintenanceWindow), r.cue.Now)
	begun := slices.ContainsFunc(r.seats, func(s seat) bool { return s.turn.what != turnRestart && w.holds(s.turn.began) })
	return w.holds(r.cue.Now) || (begun && r.cue.Now.Before(w.closes.Add(overtime)))
}

func (r roll) course() kind.Course {
	cue, others := r.cue, r.others()
	own := instanceSteps(cue.Want, *cue.Have, cue.Delta, false)
	if len(others) == 0 {
		if outage := onlyMemberOutage(r.cluster.ID); len(r.seats) == 1 {
			own[0].Outages = append(own[0].Outages, outage)
		} else if r.self.writer {
			outage.Why = fmt.Sprintf("no other declared member of the %s %q stays, so writes stop while this one restarts", clusterNoun, r.cluster.ID)
			own[0].Outages = append(own[0].Outages, outage)
		}
		return kind.Course{Steps: own}
	}

	var c kind.Course
	if window := value(r.cluster.Have.PreferredMaintenanceWindow); !value(cue.Want.ApplyImmediately) && !r.inWindow() {
		c.Steps = append(c.Steps, kind.Step{Summary: "wait for the cluster's maintenance window"})
		c.Hold = kind.Blocked.Errorf("the roll %w %s UTC, and is made by a controller or an apply that runs then; applyImmediately: true starts it now", kind.ErrWindow, window)
	}
	if r.self.inTurn(cue.Pace) {
		c.Hold = cmp.Or(c.Hold, kind.NotYet.Errorf("waiting for RDS to finish this member's %s", r.self.turn.what))
	}
	c.Hold = cmp.Or(c.Hold, r.obstacle(cue.Pace, r.self.id, turnChange))
	if ahead := r.ahead(); len(ahead) > 0 {
		c.Steps = append(c.Steps, kind.Step{Summary: "wait for " + strings.Join(idsOf(ahead), ", then ")})
		c.Hold = cmp.Or(c.Hold, waitFor(r.fellow(ahead[0].id), "to go first"))
	}
	if r.self.writer {
		r.addFailover(&c, others)
	} else {
		c.Next = new(r.taking(cue.Pace, r.self, turn{what: turnChange, result: r.wanted().print()}, r.change(own)))
	}
	c.Steps = append(c.Steps, own...)
	return c
}

func (r roll) wanted() shape { return comingShape(r.self.row).as(r.cue.Want) }

// addFailover hands the writer's work to a reader, if possible one that is as the writer is to be.
func (r roll) addFailover(c *kind.Course, readers []seat) {
	i := slices.IndexFunc(readers, func(s seat) bool { return r.outcome(s).class == r.wanted().class })
	target := readers[max(i, 0)]
	if i < 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("%s stays the writer afterwards, and is a %s: `trimtab failover` moves the writer back", target.id, r.outcome(target).class))
	}
	if r.cue.MoreEdits && runningShape(target.row) != r.wanted() {
		c.Hold = cmp.Or(c.Hold, kind.NotYet.Errorf("waiting a moment, in case the readers are edited too"))
	}
	c.Next = new(r.taking(r.cue.Pace, r.self, turn{what: turnFailover}, r.failover(r.self, target.id)))
	c.Steps = append(c.Steps, c.Next.Step)
}

// change is the member's own update. Its time has come, so RDS must not queue it.
func (r roll) change(steps []kind.Step) kind.Task {
	request := kind.Request[instanceSpec]{ID: r.cue.ID, Want: r.cue.Want}
	request.Want.ApplyImmediately = new(true)
	return kind.Task{Step: steps[len(steps)-1], Key: turnChange, Send: func(ctx context.Context) error {
		_, err := r.client.Update(ctx, request, *r.cue.Have, r.cue.Delta)
		return err
	}}
}

func idsOf(seats []seat) []string {
	ids := make([]string, len(seats))
	for i, s := range seats {
		ids[i] = s.id
	}
	return ids
}
