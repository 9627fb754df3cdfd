package rds

import (
	"context"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var _ kind.Tracer = instanceClient{}

func aloneTies(want instanceSpec, have *instance, delta kind.Delta[instanceSpec]) []kind.Tie {
	if have != nil {
		return []kind.Tie{aws.ToRole.Tie("domainIAMRoleName", kind.Borrows, value(delta.Set.DomainIAMRoleName))}
	}
	copies := func(through, id string) kind.Tie {
		tie := aws.ToDBInstance.Tie("restoreFrom", kind.Copies, id)
		tie.ID, tie.Through = id, through
		return tie
	}
	from := value(want.RestoreFrom)
	return []kind.Tie{
		aws.ToRole.Tie("domainIAMRoleName", kind.Borrows, value(want.DomainIAMRoleName)),
		aws.ToDBInstance.Tie("sourceDBInstanceID", kind.AddsTo, value(want.SourceDBInstanceID)),
		aws.ToDBInstance.Tie("restoreFrom", kind.Copies, value(from.PointInTime).SourceDBInstanceIdentifier),
		copies(throughResourceID, value(from.PointInTime).SourceDbiResourceID),
		copies(throughSnapshot, value(from.Snapshot).SnapshotIdentifier),
	}
}

// Trace implements kind.Tracer.
func (c instanceClient) Trace(ctx context.Context, through, id string) (kind.Origin, error) {
	if through == throughResourceID {
		row, err := c.instanceWithResourceID(ctx, id)
		return kind.Origin{ID: value(row.DBInstanceIdentifier)}, err
	}
	row, err := c.instanceSnapshot(ctx, id)
	_, mark := tagType.Split(row.TagList)
	return kind.Origin{ID: value(row.DBInstanceIdentifier), UID: value(row.DbiResourceId), Mark: mark}, err
}

func (s service) instanceWithResourceID(ctx context.Context, id string) (types.DBInstance, error) {
	for row, err := range s.instances(ctx, &sdk.DescribeDBInstancesInput{Filters: []types.Filter{{Name: new("dbi-resource-id"), Values: []string{id}}}}) {
		return row, aws.Wrap(err, "find the %s with the resource id %q", instanceNoun, id)
	}
	return types.DBInstance{}, kind.ErrNotFound
}
