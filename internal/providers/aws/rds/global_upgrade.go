package rds

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type globalCue = kind.Cue[globalSpec, globalStatus]

var (
	_ kind.Conductor[globalSpec, globalStatus]    = globalClient{}
	_ kind.Investigator[globalSpec, globalStatus] = globalClient{}
)

// Conduct implements kind.Conductor. RDS takes a major upgrade for the whole global
// database, and a minor one for each cluster, the primary last.
func (c globalClient) Conduct(ctx context.Context, cue globalCue) (course kind.Course, err error) {
	if cue.Have == nil || cue.Delta.Set.EngineVersion == nil {
		return course, nil
	}
	have, to := *cue.Have, *cue.Delta.Set.EngineVersion
	engine, all := value(have.Have.Engine), clustersOf(have.Status)
	whole := kind.Task{Step: kind.Step{Summary: "upgrade all clusters to " + to}, Key: "upgrade", Send: func(ctx context.Context) error {
		_, err := c.api.ModifyGlobalCluster(ctx, &sdk.ModifyGlobalClusterInput{GlobalClusterIdentifier: &have.ID, EngineVersion: &to, AllowMajorVersionUpgrade: cue.Want.AllowMajorVersionUpgrade})
		return aws.Wrap(err, "upgrade %s %q", globalNoun, have.ID)
	}}
	switch {
	case len(all) == 0:
		course = kind.Course{Next: &whole}
	case parseVersion(engine, have.Status.EngineVersion).majorStep(parseVersion(engine, to)) > 0:
		course, err = c.majorUpgrade(ctx, cue, all[0], whole)
	default:
		course, err = c.minorUpgrade(ctx, cue, slices.Concat(all[1:], all[:1]))
	}
	course.Held = []string{"engineVersion"}
	return course, err
}

func (c globalClient) majorUpgrade(ctx context.Context, cue globalCue, primaryARN string, upgrade kind.Task) (kind.Course, error) {
	there, primary, err := c.clusterAt(ctx, primaryARN)
	if err != nil {
		return kind.Course{}, fmt.Errorf("read %s: %w", describeCluster(primaryARN), err)
	}
	a := there.archiveOfCluster(primary)
	a.in = clusterNamed(primaryARN).At
	course, err := a.beforeUpgrade(ctx, cue.Pace, majorOf(primary.Have.Engine, *cue.Delta.Set.EngineVersion), []kind.Step{upgrade.Step})
	course.Next, course.Hold = cmp.Or(course.Next, &upgrade), cmp.Or(course.Hold, busy(primary.Phase, primary.Message))
	course.Notes = append(course.Notes, "RDS gives each cluster and member the new version's default parameter group, and their objects then set their own")
	return course, err
}

func (c globalClient) minorUpgrade(ctx context.Context, cue globalCue, inOrder []string) (kind.Course, error) {
	to := *cue.Delta.Set.EngineVersion
	var course kind.Course
	for _, member := range inOrder {
		there, have, err := c.clusterAt(ctx, member)
		if err != nil {
			return course, fmt.Errorf("read %s: %w", describeCluster(member), err)
		}
		if course.Next == nil {
			course.Hold = cmp.Or(course.Hold, aws.Wrap(busy(have.Phase, have.Message), "%s", describeCluster(member)))
		}
		if sameVersion(have.Have.Engine)(to, have.Status.EngineVersion) {
			continue
		}
		task := kind.Task{Step: kind.Step{Summary: "upgrade " + describeCluster(member)}, Key: "upgrade " + member, Send: func(ctx context.Context) error {
			_, err := there.api.ModifyDBCluster(ctx, &sdk.ModifyDBClusterInput{DBClusterIdentifier: &have.ID, EngineVersion: &to, ApplyImmediately: new(true)})
			return aws.Wrap(err, "upgrade %s", describeCluster(member))
		}}
		if course.Next == nil && cue.Accepted(task.Key) && sameVersion(have.Have.Engine)(to, value(have.Have.EngineVersion)) {
			course.Hold = cmp.Or(course.Hold, kind.NotYet.Errorf("waiting for RDS to upgrade %s", describeCluster(member)))
		}
		course.Next, course.Steps = cmp.Or(course.Next, &task), append(course.Steps, task.Step)
	}
	if course.Next == nil {
		course.Hold = cmp.Or(course.Hold, kind.NotYet.Errorf("every cluster runs %s: waiting for RDS to say so of the global database", to))
	}
	return course, nil
}

// WhyDropped implements kind.Investigator. The events are the clusters'.
func (c globalClient) WhyDropped(ctx context.Context, l kind.Lapse[globalSpec, globalStatus]) string {
	if l.Delta.Set.EngineVersion == nil || (!l.Overdue && l.Before.Status != statusUpgrading) {
		return ""
	}
	for _, member := range clustersOf(l.Have.Status) {
		r := clusterNamed(member)
		if there, err := c.in(ctx, r.At.Region); err == nil {
			if why := there.lastFailure(ctx, failedUpgrade(), r.ID, l.AgeOr(oneDay)); why != "" {
				return why
			}
		}
	}
	return ""
}
