package rds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type globalJob = kind.Job[globalSpec, globalStatus]

var _ kind.Operator[globalSpec, globalStatus] = globalClient{}

func checkGlobalOrder(o kind.Order) error {
	switch {
	case o.Verb != kind.FailOver:
		return fmt.Errorf("a global database takes no %s request: give it to one of its clusters", o.Verb)
	case o.To == "":
		return errors.New("a global database needs the region to go to: --to REGION in a command, and to=REGION in an annotation")
	}
	return aws.CheckRegion(o.To)
}

// Runbook implements kind.Operator. Only consent to a loss of data makes a failover of a switchover.
func (c globalClient) Runbook(_ context.Context, j globalJob) (kind.Runbook, error) {
	have, all := j.Have, clustersOf(j.Have.Status)
	i := slices.IndexFunc(all, func(member string) bool { return clusterNamed(member).At.Region == j.To })
	switch {
	case i < 0:
		_, regions := gateways(have.Status, nil)
		return kind.Runbook{}, kind.Invalid.Errorf("it has no cluster in %s, only in: %s", j.To, cmp.Or(strings.Join(regions, ", "), "none"))
	case have.Status.PrimaryRegion == j.To && have.Status.FailoverState == nil:
		return kind.Runbook{Notes: []string{"the primary is in " + j.To + " already"}}, nil
	}
	target, pause := all[i], kind.Outage{Key: turnFailover, Why: "writes stop until " + j.To + " has taken over"}
	task := kind.Task{Step: kind.Step{Summary: "switch over to " + describeCluster(target), Outages: []kind.Outage{pause}}, Key: "go to " + j.To}
	task.Send = func(ctx context.Context) error {
		// A switchover needs the primary, so it is no use to send one while that cannot be read.
		there, _, err := c.clusterAt(ctx, all[0])
		if err != nil {
			return kind.Blocked.Errorf("%w: a switchover needs the primary, %s: %s. If that region is lost, allow a loss of data", kind.ErrNotSent, describeCluster(all[0]), aws.Classify(err))
		}
		_, err = there.api.SwitchoverGlobalCluster(ctx, &sdk.SwitchoverGlobalClusterInput{GlobalClusterIdentifier: &have.ID, TargetDbClusterIdentifier: &target})
		return aws.Wrap(err, "switch over %s %q", globalNoun, have.ID)
	}
	if j.AllowDataLoss {
		task.Summary = "fail over to " + describeCluster(target)
		task.Outages = append(task.Outages, kind.Outage{Key: "data loss", Why: "writes that have not reached " + j.To + " yet ARE LOST"})
		task.Send = func(ctx context.Context) error {
			there, err := c.in(ctx, j.To)
			if err != nil {
				return fmt.Errorf("%w: %w", kind.ErrNotSent, err)
			}
			_, err = there.api.FailoverGlobalCluster(ctx, &sdk.FailoverGlobalClusterInput{GlobalClusterIdentifier: &have.ID, TargetDbClusterIdentifier: &target, AllowDataLoss: new(true)})
			return aws.Wrap(err, "fail over %s %q", globalNoun, have.ID)
		}
	}
	book := once(j, task)
	if j.AllowDataLoss && have.Status.Status != "failing-over" {
		book.Hold = nil // A switchover may be stuck on the region that is lost. RDS knows whether it can go on.
	}
	return book, nil
}

// Progress implements kind.Operator.
func (globalClient) Progress(_ context.Context, j globalJob) (kind.Progress, string, error) {
	s := j.Have.Status
	moving := s.FailoverState != nil || s.Status == "failing-over" || s.Status == "switching-over"
	switch {
	case moving && j.AllowDataLoss && !value(value(s.FailoverState).IsDataLossAllowed) && s.Status != "failing-over":
		return kind.Repeatable, "", nil // What is under way is a switchover, which the failover is to overtake.
	case moving:
		return kind.Underway, "RDS is moving the primary", nil
	case j.Open.Task == "go to "+s.PrimaryRegion:
		return kind.Ended, "", nil
	}
	return kind.Unseen, "the primary is in " + s.PrimaryRegion, nil
}
