package rds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type clusterJob = kind.Job[clusterSpec, clusterStatus]

var _ kind.Operator[clusterSpec, clusterStatus] = clusterClient{}

// The keys of tasks. Those that end in a space are followed by a name.
const (
	keyReboot, keyRebootAgain = "reboot ", "reboot again "
	keyRebootCluster          = "restart the cluster"
	keyPromote                = "promote"
)

func checkDatabaseOrder(o kind.Order) error {
	switch {
	case o.AllowDataLoss:
		return errors.New("a failover within one region loses no data, so it takes no consent to that: only a GlobalCluster's does")
	case o.Verb == kind.TakeSnapshot:
		return checkSnapshotLabel(labelOf(o))
	}
	return nil
}

// Runbook implements kind.Operator.
func (c clusterClient) Runbook(ctx context.Context, j clusterJob) (kind.Runbook, error) {
	have := j.Have
	switch {
	case j.Verb == kind.TakeSnapshot:
		return snapshotRunbook(ctx, c.archiveOfCluster(have), j)
	case j.Verb == kind.Promote:
		return c.promotion(j)
	case j.Verb == kind.Restart && !isAurora(have.Have.Engine):
		return once(j, c.rebootCluster(have)), nil
	}
	r, err := c.roster(ctx, have.ID)
	switch {
	case err != nil:
		return kind.Runbook{}, err
	case len(r.seats) == 0:
		return kind.Runbook{}, kind.Invalid.Errorf("the cluster has no member")
	case j.Verb == kind.Restart:
		return r.restart(j)
	default:
		return r.moveWriter(j)
	}
}

// once is the runbook of an order that is one call.
func once[P, O any](j kind.Job[P, O], task kind.Task) kind.Runbook {
	if j.Did(task.Key) {
		return kind.Runbook{}
	}
	return kind.Runbook{Tasks: []kind.Task{task}, Hold: busy(j.Have.Phase, j.Have.Message)}
}

func (c clusterClient) rebootCluster(have cluster) kind.Task {
	return kind.Task{
		Step: kind.Step{Summary: keyRebootCluster, Outages: []kind.Outage{{Key: turnRestart, Why: "RDS restarts each instance of a Multi-AZ cluster"}}},
		Key:  keyRebootCluster,
		Send: func(ctx context.Context) error {
			_, err := c.api.RebootDBCluster(ctx, &sdk.RebootDBClusterInput{DBClusterIdentifier: &have.ID})
			return aws.Wrap(err, "reboot %s %q", clusterNoun, have.ID)
		},
	}
}

func (s service) reboot(id, key string, outage kind.Outage, failOver *bool) kind.Task {
	return kind.Task{Step: kind.Step{Summary: "restart " + id, Outages: []kind.Outage{outage}}, Key: key + id, Send: func(ctx context.Context) error {
		_, err := s.api.RebootDBInstance(ctx, &sdk.RebootDBInstanceInput{DBInstanceIdentifier: &id, ForceFailover: failOver})
		return aws.Wrap(err, "reboot %s %q", instanceNoun, id)
	}}
}

// restart goes through the readers, fails over to one, and ends with the old writer.
func (r roster) restart(j clusterJob) (book kind.Runbook, _ error) {
	var next seat
	add := func(s seat, key string, outage kind.Outage) {
		book.Tasks = append(book.Tasks, r.taking(j.Pace, s, turn{what: turnRestart}, r.reboot(s.id, key, outage, nil)))
		if next.id == "" {
			next = s
		}
	}
	inTurn := kind.Outage{Key: turnRestart, Why: "each member restarts, one at a time, and drops its connections"}
	if len(r.seats) == 1 {
		inTurn = onlyMemberOutage(r.cluster.ID)
	}
	readers := r.where(func(s seat) bool { return !s.writer })
	// One whose parameters keep it from running goes first, since nothing else may until it is back.
	broken := r.where(func(s seat) bool { return !s.writer && s.phase == kind.Degraded })
	for _, s := range append(broken, r.where(func(s seat) bool { return !s.writer && s.phase != kind.Degraded })...) {
		if !j.Did(keyReboot + s.id) {
			add(s, keyReboot, inTurn)
		}
	}
	if writer, has := r.writer(); has && !j.Did(keyReboot+writer.id) {
		if j.Did(failoverFrom + writer.id) {
			return book, kind.Invalid.Errorf("%s has become the writer again before its turn: fail over to another member, and the restart goes on", writer.id)
		}
		if len(readers) > 0 {
			book.Tasks = append(book.Tasks, r.taking(j.Pace, writer, turn{what: turnRestart}, r.failover(writer, bestReader(readers).id)))
		}
		add(writer, keyReboot, inTurn)
	}
	// A reader may take up a cluster's parameter only once the writer has.
	if len(book.Tasks) == 0 {
		for _, s := range readers {
			if s.stale && !j.Did(keyRebootAgain+s.id) {
				add(s, keyRebootAgain, inTurn)
			}
		}
	} else if len(readers) > 0 && slices.ContainsFunc(r.seats, func(s seat) bool { return s.stale }) {
		book.Notes = append(book.Notes, "a member whose parameters still wait after this is restarted once more, the writer after a failover")
	}
	if task, due := r.lastFailover(j, readers); len(book.Tasks) == 0 && due {
		writer, _ := r.writer()
		book.Tasks, next = append(book.Tasks, r.taking(j.Pace, writer, turn{what: turnRestart}, task)), writer
	} else if len(book.Tasks) > 0 && len(readers) > 0 && IsScaled(bestReader(readers).id) {
		book.Notes = append(book.Notes, "no reader is declared, so at the end it fails over once more, back to the declared member")
	}
	if len(book.Tasks) > 0 {
		book.Hold = r.obstacle(j.Pace, next.id, turnRestart)
	}
	if len(book.Tasks) > 0 && next.phase != kind.Degraded {
		_, message := phaseOf("member "+next.id, value(next.row.DBInstanceStatus))
		if book.Hold = cmp.Or(book.Hold, busy(next.phase, message)); next.turn.what != turnRestart && next.inTurn(j.Pace) {
			book.Hold = cmp.Or(book.Hold, kind.NotYet.Errorf("waiting for the member %s to be back", next.id))
		}
	}
	return book, nil
}

// lastFailover ends a restart that has left a writer whose parameters still wait, or one that the autoscaler may remove.
func (r roster) lastFailover(j clusterJob, readers []seat) (_ kind.Task, due bool) {
	writer, has := r.writer()
	if !has || len(readers) == 0 || j.Did(failoverFrom+writer.id) {
		return kind.Task{}, false
	}
	target := bestReader(readers)
	return r.failover(writer, target.id), writer.stale || (IsScaled(writer.id) && !IsScaled(target.id))
}

// bestReader prefers a declared one, since the autoscaler may remove its own.
func bestReader(readers []seat) seat {
	return readers[max(0, slices.IndexFunc(readers, func(s seat) bool { return !IsScaled(s.id) }))]
}

// moveWriter needs only its target to be well: the writer may be why it is asked for.
func (r roster) moveWriter(j clusterJob) (kind.Runbook, error) {
	writer, has := r.writer()
	readers := r.where(func(s seat) bool { return !s.writer && (j.To == "" || strings.EqualFold(s.id, j.To)) })
	ready := slices.DeleteFunc(slices.Clone(readers), func(s seat) bool {
		return s.phase != kind.Available || (s.turn.what == turnChange && s.inTurn(j.Pace))
	})
	switch {
	case isSecondary(r.cluster):
		return kind.Runbook{}, kind.Invalid.Errorf("a secondary cluster has no writer: to make it the primary, fail over its GlobalCluster")
	case (j.To == "" && len(j.Ended) > 0) || (has && strings.EqualFold(writer.id, j.To)):
		return kind.Runbook{Notes: []string{writer.id + " is the writer already"}}, nil
	case len(readers) == 0 && j.To != "":
		return kind.Runbook{}, kind.Invalid.Errorf("the cluster has no member %q: its members are %s", j.To, strings.Join(idsOf(r.seats), ", "))
	case len(readers) == 0:
		return kind.Runbook{}, kind.Invalid.Errorf("the cluster has no reader to fail over to: add one")
	case j.Did(failoverFrom + writer.id):
		return kind.Runbook{}, kind.Invalid.Errorf("RDS has made %s the writer again, and not %s", writer.id, j.To)
	}
	book, target := kind.Runbook{Hold: busy(r.cluster.Phase, r.cluster.Message)}, bestReader(append(ready, readers...))
	if len(ready) > 0 {
		target = bestReader(ready)
	} else if _, message := phaseOf("member "+target.id, value(target.row.DBInstanceStatus)); book.Hold == nil {
		book.Hold = cmp.Or(busy(target.phase, message), kind.NotYet.Errorf("waiting for the member %s to be back", target.id))
	}
	if !isAurora(r.cluster.Have.Engine) && j.To == "" {
		target.id = "" // A Multi-AZ cluster for MySQL takes none.
	}
	book.Tasks = []kind.Task{r.failover(writer, target.id)}
	return book, nil
}

// promotion ends a cluster's replication, or its place in a global database.
func (c clusterClient) promotion(j clusterJob) (kind.Runbook, error) {
	have := j.Have
	source := have.Status.ReplicationSourceIdentifier
	switch {
	case j.Did(keyPromote):
		return kind.Runbook{}, nil
	case source == "" && have.Status.GlobalClusterIdentifier != "":
		return kind.Runbook{}, kind.Invalid.Errorf("it is the primary of the global database %q, and replicates nothing", have.Status.GlobalClusterIdentifier)
	case source == "":
		return kind.Runbook{Notes: []string{"it replicates nothing, so there is nothing to promote"}}, nil
	}
	task := kind.Task{Step: promotionStep(source), Key: keyPromote, Send: func(ctx context.Context) error {
		if isSecondary(have) {
			return c.leaveGlobal(ctx, have.Status.GlobalClusterIdentifier, have.Status.DBClusterARN)
		}
		_, err := c.api.PromoteReadReplicaDBCluster(ctx, &sdk.PromoteReadReplicaDBClusterInput{DBClusterIdentifier: &have.ID})
		return aws.Wrap(err, "promote %s %q", clusterNoun, have.ID)
	}}
	if isSecondary(have) {
		task.Summary = fmt.Sprintf("leave the global database %q", have.Status.GlobalClusterIdentifier)
	}
	return once(j, task), nil
}

func promotionStep(source string) kind.Step {
	return kind.Step{Summary: keyPromote, Outages: []kind.Outage{{Key: "promotion", Why: "it restarts, and stops replicating " + source + " for good"}}}
}

// Progress implements kind.Operator.
func (c clusterClient) Progress(ctx context.Context, j clusterJob) (kind.Progress, string, error) {
	have, task := j.Have, j.Open.Task
	if name, is := strings.CutPrefix(task, keySnapshot); is {
		return c.archiveOfCluster(have).progress(ctx, name)
	}
	if id, is := strings.CutPrefix(task, keyReboot); is {
		return c.rebootProgress(ctx, id[strings.LastIndex(id, " ")+1:], j.Pace, j.Open)
	}
	from, failsOver := strings.CutPrefix(task, failoverFrom)
	switch writer := writerOf(have); {
	case slices.Contains([]string{"failing-over", "promoting", "rebooting"}, have.Status.Status), failsOver && writer == "":
		return kind.Underway, cmp.Or(have.Message, "the cluster has no writer"), nil
	case failsOver && writer == from:
		return kind.Unseen, from + " is still the writer", nil
	case task == keyPromote && have.Status.ReplicationSourceIdentifier != "":
		return kind.Unseen, "the cluster is still a replica", nil
	case task == keyRebootCluster && (!j.Open.Accepted || j.Within(1, j.Open.Began)):
		return kind.Unseen, "RDS shows no restart", nil
	}
	return kind.Ended, "", nil
}

// rebootProgress goes by RDS's event, since an instance that is back looks like one that never went.
func (s service) rebootProgress(ctx context.Context, id string, pace kind.Pace, open kind.Attempt) (kind.Progress, string, error) {
	row, err := aws.One(instanceNoun, id, s.instances(ctx, &sdk.DescribeDBInstancesInput{DBInstanceIdentifier: &id}))
	phase, message := phaseOf("instance "+id, value(row.DBInstanceStatus))
	switch {
	case isMissing(err) || phase == kind.Deleting:
		return kind.Ended, "", nil
	case err != nil:
		return kind.Unseen, "", err
	case !phase.Serves() && !phase.Passing() && (phase != kind.Degraded || !pace.Within(1, open.Began)):
		return kind.Unseen, "", kind.Invalid.Errorf("%s", message)
	case phase != kind.Available:
		return kind.Underway, message, nil
	}
	in := &sdk.DescribeEventsInput{SourceType: types.SourceTypeDbInstance, SourceIdentifier: &id, StartTime: &open.Began, EventCategories: []string{"availability"}}
	events, _ := aws.Collect(ctx, sdk.NewDescribeEventsPaginator(s.api, in), func(page *sdk.DescribeEventsOutput) []types.Event { return page.Events })
	restarted := slices.ContainsFunc(events, func(e types.Event) bool { return strings.Contains(strings.ToLower(value(e.Message)), "restarted") })
	if restarted || (open.Accepted && !pace.Within(1, open.Began)) {
		return kind.Ended, "", nil
	}
	return kind.Unseen, "RDS reports no restart of " + id, nil
}
