package rds

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// maxEventMinutes is the 14 days for which RDS keeps events.
const maxEventMinutes = 14 * 24 * 60

// report adds the event of a failure that a control has arranged.
func (s *Service) report(owner sim.Caller, source types.SourceType, id, message string, at time.Time) {
	s.reportAs("maintenance", owner, source, id, message, at)
}

// reportAs adds an event, which shows from its time on. Besides those failures, the sandbox has events only for restarts.
func (s *Service) reportAs(category string, owner sim.Caller, source types.SourceType, id, message string, at time.Time) {
	s.events.Put(owner.Scope(), fmt.Sprintf("%020d/%s/%s", at.UnixNano(), source, id), &types.Event{
		SourceType: source, SourceIdentifier: &id, Message: &message, Date: &at, EventCategories: []string{category},
	})
}

func (s *Service) describeEvents(r *sim.Request, in *sdk.DescribeEventsInput) (*sdk.DescribeEventsOutput, error) {
	if in.SourceIdentifier != nil && in.SourceType == "" {
		return nil, invalidCombination("Cannot specify source identifier without source type")
	}
	if err := checkRange("Duration", in.Duration, 1, maxEventMinutes); err != nil {
		return nil, err
	}
	// A failure that is due has its event.
	s.allClusters(r.Scope())
	s.standAlones(r.Scope())
	now := s.world.Now()
	from := *cmp.Or(in.StartTime, new(now.Add(-time.Duration(*cmp.Or(in.Duration, new(int32(60))))*time.Minute)))
	ids := slices.DeleteFunc(slices.Clone(s.events.IDs(r.Scope())), func(id string) bool {
		e := s.events.Get(r.Scope(), id)
		return cmp.Or(in.SourceType, e.SourceType) != e.SourceType || cmp.Or(key(r.Caller, in.SourceIdentifier), *e.SourceIdentifier) != *e.SourceIdentifier ||
			len(in.EventCategories) > 0 && !slices.Contains(in.EventCategories, e.EventCategories[0]) ||
			e.Date.Before(from) || e.Date.After(*cmp.Or(in.EndTime, &now))
	})
	items, next, err := page(r, ids, in.Marker, in.MaxRecords, func(id string) *types.Event { return s.events.Get(r.Scope(), id) })
	return &sdk.DescribeEventsOutput{Events: items, Marker: next}, err
}
