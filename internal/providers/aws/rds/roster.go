package rds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	// tagTurn is on a member from just before it is interrupted. RDS shows that only later, and
	// meanwhile the tag keeps every run, of any state, from interrupting a second one.
	tagTurn = kind.MarkPrefix + "turn"

	// lagsToFailOver is how long RDS may take to show a failover, and lagsToChange how long to make a change.
	lagsToFailOver, lagsToChange = 4, 240

	// scaledPrefix starts the name of each reader that Application Auto Scaling adds.
	scaledPrefix = "application-autoscaling-"

	turnRestart, turnFailover, turnChange = "restart", "failover", "change"
)

// IsScaled reports whether an instance is a reader that an autoscaler has added.
func IsScaled(id string) bool { return strings.HasPrefix(id, scaledPrefix) }

// turn is the last interruption that a run began on a member.
type turn struct {
	began time.Time
	what  string
	// result is the shape that a change leads to.
	result string
}

func turnOf(row types.DBInstance) turn {
	words := append(strings.Fields(tagType.Map(row.TagList)[tagTurn]), "", "", "")
	began, _ := time.Parse(time.RFC3339, words[0]) // A damaged time counts as long ago.
	return turn{began, words[1], words[2]}
}

func (t turn) String() string {
	return strings.TrimSpace(t.began.UTC().Format(time.RFC3339) + " " + t.what + " " + t.result)
}

// shape holds the settings of a member that only a restart can change.
type shape struct{ class, authority string }

func (s shape) print() string { return kind.Fingerprint(s.class, s.authority) }

// as returns the shape with what a spec gives.
func (s shape) as(p instanceSpec) shape {
	return shape{cmp.Or(p.DBInstanceClass, s.class), cmp.Or(value(p.CACertificateIdentifier), s.authority)}
}

func runningShape(row types.DBInstance) shape {
	return shape{value(row.DBInstanceClass), value(row.CACertificateIdentifier)}
}

// comingShape counts a pending change as made.
func comingShape(row types.DBInstance) shape {
	pending := value(row.PendingModifiedValues)
	return runningShape(row).as(instanceSpec{DBInstanceClass: value(pending.DBInstanceClass), CACertificateIdentifier: pending.CACertificateIdentifier})
}

// awaitsChange reports whether RDS has accepted the change of the member's turn, and has yet to make it.
func awaitsChange(row types.DBInstance) bool {
	return comingShape(row) != runningShape(row) && turnOf(row).result == comingShape(row).print()
}

// seat is one member of a cluster.
type seat struct {
	row  types.DBInstance
	id   string
	tier int32
	// stale says that parameters wait for its restart.
	writer, stale bool
	phase         kind.Phase
	turn          turn
}

func tierOf(given *int32) int32 { return *cmp.Or(given, new(int32(1))) }

// inTurn reports whether the member may be about to go down, whatever its status says.
func (s seat) inTurn(pace kind.Pace) bool {
	switch t := s.turn; t.what {
	case turnChange:
		return runningShape(s.row).print() != t.result && (pace.Within(1, t.began) || (awaitsChange(s.row) && pace.Within(lagsToChange, t.began)))
	case turnFailover:
		return s.writer && pace.Within(lagsToFailOver, t.began)
	default:
		return pace.Within(1, t.began)
	}
}

// roster is a cluster with its members, the best promotion tier first.
type roster struct {
	service
	cluster cluster
	seats   []seat
}

func (s service) roster(ctx context.Context, clusterID string) (roster, error) {
	r, rows := roster{service: s}, map[string]types.DBInstance{}
	for row, err := range s.members(ctx, clusterID) {
		if err != nil {
			return r, aws.Wrap(err, "list the members of %s %q", clusterNoun, clusterID)
		}
		rows[value(row.DBInstanceIdentifier)] = row
	}
	var err error
	if r.cluster, err = s.cluster(ctx, clusterID); err != nil {
		return r, aws.Wrap(err, "read the members of %s %q", clusterNoun, clusterID)
	}
	for _, m := range r.cluster.Status.DBClusterMembers {
		row, listed := rows[m.DBInstanceIdentifier]
		delete(rows, m.DBInstanceIdentifier)
		if !listed { // It is very new, or the list is short. Either way it may be down.
			row = types.DBInstance{DBInstanceIdentifier: &m.DBInstanceIdentifier, DBInstanceStatus: new("creating")}
		}
		r.add(row, m)
	}
	for _, row := range rows {
		r.add(row, v1alpha1.ClusterMember{})
	}
	slices.SortFunc(r.seats, compareSeats)
	return r, nil
}

func (r *roster) add(row types.DBInstance, m v1alpha1.ClusterMember) {
	s := seat{row: row, id: value(row.DBInstanceIdentifier), tier: tierOf(row.PromotionTier), writer: value(m.IsClusterWriter), turn: turnOf(row)}
	s.phase, _ = phaseOf("instance", value(row.DBInstanceStatus))
	s.stale = m.DBClusterParameterGroupStatus == pendingReboot ||
		slices.ContainsFunc(row.DBParameterGroups, func(g types.DBParameterGroupStatus) bool { return value(g.ParameterApplyStatus) == pendingReboot })
	if s.phase != kind.Deleting || s.writer {
		r.seats = append(r.seats, s)
	}
}

func (r roster) where(keep func(seat) bool) []seat {
	return slices.DeleteFunc(slices.Clone(r.seats), func(s seat) bool { return !keep(s) })
}

func (r roster) find(matches func(seat) bool) (seat, bool) {
	if found := r.where(matches); len(found) > 0 {
		return found[0], true
	}
	return seat{}, false
}

func (r roster) named(id string) (seat, bool) {
	return r.find(func(s seat) bool { return strings.EqualFold(s.id, id) })
}

func (r roster) writer() (seat, bool) { return r.find(func(s seat) bool { return s.writer }) }

// busy is the Hold for a resource in some phase, or nil if it is available.
func busy(phase kind.Phase, message string) error {
	switch {
	case phase == kind.Available:
		return nil
	case phase.Passing():
		return kind.NotYet.Errorf("waiting, since %s", message)
	}
	return kind.Invalid.Errorf("halted, since %s", message)
}

// obstacle says why a member cannot be interrupted now. A restart keeps track of its own turns.
func (r roster) obstacle(pace kind.Pace, id, what string) error {
	var wait error
	for _, s := range r.seats {
		inTurn := s.inTurn(pace) && (what != turnRestart || s.turn.what != turnRestart)
		_, message := phaseOf("member "+s.id, value(s.row.DBInstanceStatus))
		switch {
		case s.id == id || (IsScaled(s.id) && !s.writer && s.turn.what == ""):
		case s.phase != kind.Available && !s.phase.Passing():
			return busy(s.phase, message)
		case s.phase != kind.Available && awaitsChange(s.row) && !pace.Within(lagsToChange, s.turn.began):
			return kind.Invalid.Errorf("halted, since %s, and has been from %s", message, s.turn.began.Format("2006-01-02 15:04 UTC"))
		case s.phase != kind.Available || inTurn:
			wait = cmp.Or(wait, kind.NotYet.Errorf("waiting for the member %s to be back", s.id))
		}
	}
	return cmp.Or(busy(r.cluster.Phase, r.cluster.Message), wait)
}

// inTurnOf sends a call that interrupts a member, unless the cloud shows that another run was first.
func (r roster) inTurnOf(ctx context.Context, pace kind.Pace, s seat, t turn, send func() error) error {
	tagger, before := r.tagger(value(s.row.DBInstanceArn)), s.turn
	t.began = pace.Now.UTC().Truncate(time.Second)
	err := aws.Wrap(tagger.Add(ctx, map[string]string{tagTurn: t.String()}), "tag the member %s", s.id)
	if err == nil {
		err = r.checkTurn(ctx, pace, s, t)
	}
	if err != nil {
		err = fmt.Errorf("%w: %w", kind.ErrNotSent, err)
	} else if err = send(); err == nil || kind.ClassOf(aws.Classify(err)) == kind.Passing {
		return err
	}
	// If this fails, the turn times out.
	if before.what == "" {
		_ = tagger.Remove(ctx, []string{tagTurn})
	} else {
		_ = tagger.Add(ctx, map[string]string{tagTurn: before.String()})
	}
	return err
}

func (r roster) checkTurn(ctx context.Context, pace kind.Pace, s seat, t turn) error {
	now, err := r.roster(ctx, r.cluster.ID)
	if err != nil {
		return err
	}
	if seen, _ := now.named(s.id); seen.turn.String() != t.String() || seen.writer != s.writer || now.obstacle(pace, s.id, t.what) != nil {
		return kind.NotYet.Errorf("the members have changed since they were read")
	}
	return nil
}

func failoverOutage(clusterID string) kind.Outage {
	return kind.Outage{Key: "failover", Why: fmt.Sprintf("the %s %q fails over, which stops writes for some seconds", clusterNoun, clusterID)}
}

func onlyMemberOutage(clusterID string) kind.Outage {
	return kind.Outage{Key: "only member", Why: fmt.Sprintf("the %s %q has one member, so the whole database is down while that restarts; with a reader, this would roll", clusterNoun, clusterID)}
}

const failoverFrom = "fail over from "

// failover is the task that moves the writer. With no target, RDS chooses.
func (r roster) failover(writer seat, target string) kind.Task {
	return kind.Task{
		Step: kind.Step{Summary: strings.TrimSuffix("fail over to "+target, " to "), Outages: []kind.Outage{failoverOutage(r.cluster.ID)}},
		Key:  failoverFrom + writer.id,
		Send: func(ctx context.Context) error {
			_, err := r.api.FailoverDBCluster(ctx, &sdk.FailoverDBClusterInput{DBClusterIdentifier: &r.cluster.ID, TargetDBInstanceIdentifier: nonEmpty(&target)})
			return aws.Wrap(err, "fail over %s %q", clusterNoun, r.cluster.ID)
		},
	}
}

// taking returns a task that is sent in a member's turn.
func (r roster) taking(pace kind.Pace, s seat, t turn, task kind.Task) kind.Task {
	send := task.Send
	task.Send = func(ctx context.Context) error { return r.inTurnOf(ctx, pace, s, t, func() error { return send(ctx) }) }
	return task
}
