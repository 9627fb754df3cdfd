package rds

import (
	"context"
	"iter"
	"strings"

	scaling "github.com/aws/aws-sdk-go-v2/service/applicationautoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var (
	_ kind.Glancer[subnetGroupSpec, subnetGroupStatus]   = subnetGroupClient{}
	_ kind.Glancer[clusterGroupSpec, clusterGroupStatus] = groupClient[clusterGroupSpec, clusterGroupStatus]{}
	_ kind.Glancer[snapshotSpec, snapshotStatus]         = snapshotClient{}
	_ kind.Glancer[scalerSpec, scalerStatus]             = scalerClient{}
)

func all[Row any](describe func(context.Context, *string) iter.Seq2[Row, error]) func(context.Context) iter.Seq2[Row, error] {
	return func(ctx context.Context) iter.Seq2[Row, error] { return describe(ctx, nil) }
}

// marking is a group's tags, with its mark apart.
type marking struct {
	tags []common.Tag
	mark kind.Mark
}

// glanceTags takes a group's tags from the list of all tags, or else from last, or else reads them.
func (s service) glanceTags(ctx context.Context, arn string, last *marking) (m marking, err error) {
	words := strings.Split(arn, ":")
	tags, listed, err := s.session.ListedTags(ctx, "rds:"+words[max(0, len(words)-2)], arn)
	switch {
	case listed || err != nil:
		m.tags, m.mark = aws.SplitTags(tags)
	case last != nil:
		m = *last
	default:
		m.tags, m.mark, err = s.readTags(ctx, &arn)
	}
	return m, err
}

func (c subnetGroupClient) Glance(ctx context.Context, id string, _ subnetGroupSpec, last *subnetGroup) (subnetGroup, bool, error) {
	row, listed, err := observe.Row(ctx, c.Noun.Name, strings.ToLower(id), all(c.Describe), func(g types.DBSubnetGroup) string { return value(g.DBSubnetGroupName) })
	if !listed {
		return subnetGroup{}, false, err
	}
	var before *marking
	if last != nil {
		before = &marking{last.Have.Tags, last.Mark}
	}
	g := translateSubnetGroup(row)
	m, err := c.glanceTags(ctx, g.Status.ARN, before)
	g.Have.Tags, g.Mark = m.tags, m.mark
	return g, true, err
}

// Glance takes the parameters from last: RDS has no list of them, nor any sign that they have changed.
func (c groupClient[P, O]) Glance(ctx context.Context, id string, want P, last *kind.Remote[P, O]) (g kind.Remote[P, O], _ bool, _ error) {
	row, listed, err := observe.Row(ctx, c.group.noun().Name, strings.ToLower(id), all(c.group.describe), func(g groupRow) string { return g.name })
	if !listed {
		return g, false, err
	}
	var have groupSpec
	var before *marking
	if last != nil {
		have = groupSpec(last.Have)
		before = &marking{have.Tags, last.Mark}
	} else if have.Parameters, err = c.readParameters(ctx, row.name, groupSpec(want).Parameters); err != nil {
		return g, false, err
	}
	m, err := c.glanceTags(ctx, row.arn, before)
	return c.translate(row, m.tags, m.mark, have.Parameters), true, err
}

// Glance reads every time who may restore the snapshot, if the spec says who should.
func (c snapshotClient) Glance(ctx context.Context, id string, want snapshotSpec, last *snapshot) (snapshot, bool, error) {
	s, listed, err := observe.Row(ctx, "snapshots", strings.ToLower(id), c.List, func(s snapshot) string { return s.ID })
	if s.Covers = nil; !listed {
		return s, false, err
	}
	if last == nil || want.SharedAccounts != nil {
		s, err = c.withSharing(ctx, s)
	} else {
		s.Have.SharedAccounts, s.Notices = last.Have.SharedAccounts, last.Notices
	}
	return s, true, err
}

// Glance sees the limits and a suspension. The policies, the tags and the added readers come from last.
func (c scalerClient) Glance(ctx context.Context, id string, _ scalerSpec, last *scaler) (scaler, bool, error) {
	if last == nil {
		return scaler{}, false, nil
	}
	list := func(ctx context.Context) iter.Seq2[scaling.ScalableTarget, error] { return c.targets(ctx, nil) }
	row, listed, err := observe.Row(ctx, "targets", *resourceID(id), list, func(t scaling.ScalableTarget) string { return value(t.ResourceId) })
	s := translateScaler(row)
	s.Have.Tags, s.Have.Targets, s.Mark, s.Notices, s.Status.AddedReaders = last.Have.Tags, last.Have.Targets, last.Mark, last.Notices, last.Status.AddedReaders
	return s, listed && s.UID == last.UID, err
}
