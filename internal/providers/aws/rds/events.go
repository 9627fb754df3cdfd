package rds

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	// queuedFor is the longest that a change waits for its weekly window, and a day to spare.
	queuedFor = 8 * 24 * time.Hour
	// eventsKept is how long RDS keeps an event.
	eventsKept = 14 * 24 * time.Hour
)

var (
	_ kind.Investigator[clusterSpec, clusterStatus]   = clusterClient{}
	_ kind.Investigator[instanceSpec, instanceStatus] = instanceClient{}
)

// failure is a sort of event by which RDS gives up a change that it accepted.
// Events have no codes, so AWS's CloudFormation providers also go by these words.
type failure struct {
	source  types.SourceType
	phrases []string
}

func failedUpgrade() failure {
	return failure{types.SourceTypeDbCluster, []string{"cannot be upgraded", "unable to upgrade", "unable to perform a major version upgrade", "unable to patch"}}
}

func failedInstanceUpgrade() failure {
	return failure{types.SourceTypeDbInstance, append(failedUpgrade().phrases, "upgrade failed")}
}

func failedResize() failure {
	return failure{types.SourceTypeDbInstance, []string{"insufficient instance capacity", "unable to modify database instance class", "unable to modify the db instance class"}}
}

// lastFailure quotes a resource's latest such event of at most some age. It is empty
// if there is none, and if events cannot be read: they only add to an explanation.
func (s service) lastFailure(ctx context.Context, f failure, id string, age time.Duration) string {
	// A duration, unlike a start time, does not depend on this machine's clock.
	in := &sdk.DescribeEventsInput{SourceType: f.source, SourceIdentifier: &id, Duration: new(int32(min(age+time.Minute, eventsKept).Minutes()))}
	events, _ := aws.Collect(ctx, sdk.NewDescribeEventsPaginator(s.api, in), func(page *sdk.DescribeEventsOutput) []types.Event { return page.Events })
	events = slices.DeleteFunc(events, func(e types.Event) bool {
		return !slices.ContainsFunc(f.phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(value(e.Message)), phrase) })
	})
	if len(events) == 0 {
		return ""
	}
	last := slices.MaxFunc(events, func(a, b types.Event) int { return value(a.Date).Compare(value(b.Date)) })
	return fmt.Sprintf("at %s RDS reported %.600q", value(last.Date).UTC().Format("2006-01-02 15:04 UTC"), value(last.Message))
}

// WhyDropped implements kind.Investigator for an upgrade.
func (c clusterClient) WhyDropped(ctx context.Context, l kind.Lapse[clusterSpec, clusterStatus]) string {
	to, pending := l.Delta.Set.EngineVersion, value(l.Before.PendingModifiedValues).EngineVersion
	if to == nil {
		return ""
	}
	if begun := l.Before.Status == statusUpgrading || pending != "" && hasVersionPrefix(pending, *to); !begun && !l.Overdue {
		return ""
	}
	return c.lastFailure(ctx, failedUpgrade(), l.Have.ID, l.AgeOr(queuedFor))
}

// WhyDropped implements kind.Investigator for a change of class, and a stand-alone instance's upgrade.
func (c instanceClient) WhyDropped(ctx context.Context, l kind.Lapse[instanceSpec, instanceStatus]) string {
	if version, pending := l.Delta.Set.EngineVersion, value(l.Before.PendingModifiedValues).EngineVersion; version != nil &&
		(l.Overdue || l.Before.DBInstanceStatus == statusUpgrading || pending != "" && hasVersionPrefix(pending, *version)) {
		if why := c.lastFailure(ctx, failedInstanceUpgrade(), l.Have.ID, l.AgeOr(queuedFor)); why != "" {
			return why
		}
	}
	to := l.Delta.Set.DBInstanceClass
	if to == "" || (!l.Overdue && value(l.Before.PendingModifiedValues).DBInstanceClass != to) {
		return ""
	}
	return c.lastFailure(ctx, failedResize(), l.Have.ID, l.AgeOr(queuedFor))
}

// recall tells a plan that a change which it is about to send has failed before.
func (p *preflight) recall(ctx context.Context, f failure, id, path string) {
	if p.refused != nil {
		return
	}
	if why := p.lastFailure(ctx, f, id, eventsKept); why != "" {
		p.notes = append(p.notes, fmt.Sprintf("an earlier change of %s failed: %s", path, why))
	}
}
