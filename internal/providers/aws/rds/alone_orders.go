package rds

import (
	"context"
	"errors"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type instanceJob = kind.Job[instanceSpec, instanceStatus]

var _ kind.Operator[instanceSpec, instanceStatus] = instanceClient{}

func checkAloneOrder(o kind.Order) error {
	if o.Verb == kind.FailOver && o.To != "" {
		return errors.New("an instance has one standby, so its failover takes no target")
	}
	return checkDatabaseOrder(o)
}

func refuseMemberOrder(o kind.Order) error {
	return errors.New("a member takes no " + string(o.Verb) + " request: give it to its DBCluster")
}

// Runbook implements kind.Operator for a stand-alone instance.
func (c instanceClient) Runbook(ctx context.Context, j instanceJob) (kind.Runbook, error) {
	have := j.Have
	switch source := have.Status.ReadReplicaSourceDBInstanceIdentifier; {
	case have.Status.DBClusterIdentifier != "":
		return kind.Runbook{}, kind.Invalid.Wrap(refuseMemberOrder(j.Order))
	case j.Verb == kind.TakeSnapshot:
		return snapshotRunbook(ctx, c.archiveOf(have), j)
	case j.Verb == kind.Restart:
		book := once(j, c.reboot(have.ID, keyReboot, kind.Outage{Key: turnRestart, Why: "the database is down while it restarts"}, nil))
		if have.Phase == kind.Degraded {
			book.Hold = nil
		}
		return book, nil
	case j.Verb == kind.FailOver && (!value(have.Have.MultiAZ) || value(have.Status.PendingModifiedValues).MultiAZ != nil):
		return kind.Runbook{}, kind.Invalid.Errorf("the instance has no standby to fail over to: it needs multiAZ")
	case j.Verb == kind.FailOver:
		task := c.reboot(have.ID, keyReboot, kind.Outage{Key: turnFailover, Why: "the database is down until its standby has taken over"}, new(true))
		task.Summary = "fail over to the standby"
		return once(j, task), nil
	case source == "":
		return kind.Runbook{}, nil
	default:
		return once(j, kind.Task{Step: promotionStep(source), Key: keyPromote, Send: func(ctx context.Context) error {
			_, err := c.api.PromoteReadReplica(ctx, &sdk.PromoteReadReplicaInput{DBInstanceIdentifier: &have.ID, BackupRetentionPeriod: nonEmpty(j.Want.BackupRetentionPeriod)})
			return aws.Wrap(err, "promote %s %q", instanceNoun, have.ID)
		}}), nil
	}
}

// Progress implements kind.Operator.
func (c instanceClient) Progress(ctx context.Context, j instanceJob) (kind.Progress, string, error) {
	switch name, takes := strings.CutPrefix(j.Open.Task, keySnapshot); {
	case takes:
		return c.archiveOf(j.Have).progress(ctx, name)
	case j.Open.Task != keyPromote:
		return c.rebootProgress(ctx, j.Have.ID, j.Pace, j.Open)
	case j.Have.Phase.Passing():
		return kind.Underway, j.Have.Message, nil
	case j.Have.Status.ReadReplicaSourceDBInstanceIdentifier != "":
		return kind.Unseen, "the instance is still a replica", nil
	}
	return kind.Ended, "", nil
}

// conductAlone puts a snapshot before a major upgrade. RDS takes none of a PostgreSQL replica, which goes with its source.
func (c instanceClient) conductAlone(ctx context.Context, cue instanceCue) (kind.Course, error) {
	have, to := *cue.Have, cue.Delta.Set.EngineVersion
	if to == nil || !isMajorUpgrade(have, *to) || have.Status.ReadReplicaSourceDBInstanceIdentifier != "" {
		return kind.Course{}, nil
	}
	return c.archiveOf(have).beforeUpgrade(ctx, cue.Pace, majorOf(have.Have.Engine, *to), aloneSteps(cue.Want, have, cue.Delta, false))
}
