package rds

import (
	"context"
	"fmt"
	"iter"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// What can lead to a cluster, besides its name.
const (
	throughSnapshot   = "snapshot"
	throughResourceID = "resource id"
	throughGlobal     = "global database"
)

var _ kind.Tracer = clusterClient{}

func clusterTies(want clusterSpec, have *cluster, delta kind.Delta[clusterSpec]) []kind.Tie {
	if have != nil {
		return roleTies(delta.Set)
	}
	from, replicated := value(want.RestoreFrom), value(want.ReplicationSourceIdentifier)
	source := value(from.PointInTime)
	return append(roleTies(want),
		aws.ToDBCluster.Tie("restoreFrom", kind.Copies, value(source.SourceDBClusterIdentifier)),
		indirectTie("restoreFrom", kind.Copies, throughResourceID, value(source.SourceDBClusterResourceID)),
		indirectTie("restoreFrom", kind.Copies, throughSnapshot, value(from.Snapshot).SnapshotIdentifier),
		aws.ToRole.Tie("restoreFrom", kind.Borrows, value(from.S3).IngestionRoleARN),
		aws.ToDBCluster.Tie("replicationSourceIdentifier", kind.AddsTo, replicated),
		replicatedInstance(replicated),
		indirectTie("globalClusterIdentifier", kind.AddsTo, throughGlobal, value(want.GlobalClusterIdentifier)),
	)
}

// roleTies leaves out the monitoring role, which only lets RDS write metrics.
func roleTies(p clusterSpec) []kind.Tie {
	ties := []kind.Tie{aws.ToRole.Tie("domainIAMRoleName", kind.Borrows, value(p.DomainIAMRoleName))}
	for _, role := range p.AssociatedRoles {
		ties = append(ties, aws.ToRole.Tie("associatedRoles", kind.Borrows, role.RoleARN))
	}
	return ties
}

// replicatedInstance is empty unless the source is an instance, which only an ARN can say.
func replicatedInstance(source string) kind.Tie {
	if !strings.Contains(source, ":") {
		return kind.Tie{}
	}
	return aws.ToDBInstance.Tie("replicationSourceIdentifier", kind.AddsTo, source)
}

func indirectTie(field string, r kind.Relation, through, id string) kind.Tie {
	tie := aws.ToDBCluster.Tie(field, r, id)
	tie.ID, tie.Through = id, through
	return tie
}

// instanceTies counts a member that is made public as a new way into its cluster.
func instanceTies(want instanceSpec, have *instance, delta kind.Delta[instanceSpec]) []kind.Tie {
	switch {
	case have == nil:
		return []kind.Tie{aws.ToDBCluster.Tie("dbClusterIdentifier", kind.AddsTo, value(want.DBClusterIdentifier))}
	case value(delta.Set.PubliclyAccessible):
		return []kind.Tie{aws.ToDBCluster.Tie("publiclyAccessible", kind.AddsTo, have.Status.DBClusterIdentifier)}
	}
	return nil
}

// Trace implements kind.Tracer.
func (c clusterClient) Trace(ctx context.Context, through, id string) (kind.Origin, error) {
	switch through {
	case throughSnapshot:
		row, err := c.clusterSnapshot(ctx, id)
		_, mark := tagType.Split(row.TagList)
		return kind.Origin{ID: value(row.DBClusterIdentifier), UID: value(row.DbClusterResourceId), Mark: mark}, err
	case throughResourceID:
		return c.clusterWithResourceID(ctx, id)
	case throughGlobal:
		return c.primaryOf(ctx, id)
	}
	return kind.Origin{}, fmt.Errorf("a %s leads to no cluster", through)
}

// clusterSnapshot returns ErrNotFound for an instance's snapshot too.
func (s service) clusterSnapshot(ctx context.Context, id string) (types.DBClusterSnapshot, error) {
	in := &sdk.DescribeDBClusterSnapshotsInput{DBClusterSnapshotIdentifier: &id}
	name := strings.ToLower(id)
	if _, rest, isARN := strings.Cut(name, ":cluster-snapshot:"); isARN {
		name, in.IncludeShared, in.IncludePublic = rest, new(true), new(true)
	}
	if in.SnapshotType = snapshotType(name); strings.Contains(name, ":snapshot:") {
		return types.DBClusterSnapshot{}, kind.ErrNotFound
	}
	return aws.One(snapshotNoun, id, s.clusterSnapshots(ctx, in))
}

func (s service) clusterSnapshots(ctx context.Context, in *sdk.DescribeDBClusterSnapshotsInput) iter.Seq2[types.DBClusterSnapshot, error] {
	return aws.Rows(ctx, sdk.NewDescribeDBClusterSnapshotsPaginator(s.api, in),
		func(page *sdk.DescribeDBClusterSnapshotsOutput) []types.DBClusterSnapshot {
			return page.DBClusterSnapshots
		})
}

func (s service) clusterWithResourceID(ctx context.Context, id string) (kind.Origin, error) {
	in := &sdk.DescribeDBClustersInput{Filters: []types.Filter{{Name: new("db-cluster-resource-id"), Values: []string{id}}}}
	for row, err := range aws.Rows(ctx, sdk.NewDescribeDBClustersPaginator(s.api, in), func(page *sdk.DescribeDBClustersOutput) []types.DBCluster { return page.DBClusters }) {
		return kind.Origin{ID: value(row.DBClusterIdentifier)}, aws.Wrap(err, "find the %s with the resource id %q", clusterNoun, id)
	}
	return kind.Origin{}, kind.ErrNotFound
}

// primaryOf returns the cluster whose data a global database copies to all that join it.
func (s service) primaryOf(ctx context.Context, id string) (kind.Origin, error) {
	g, err := s.global(ctx, id)
	switch {
	case err != nil:
		return kind.Origin{}, err
	case g.Status.PrimaryRegion != "":
		return kind.Origin{ID: clusterNamed(clustersOf(g.Status)[0]).ID, Region: g.Status.PrimaryRegion}, nil
	case len(g.Status.GlobalClusterMembers) > 0:
		return kind.Origin{}, kind.NotYet.Errorf("the %s %q has no primary cluster at present", globalNoun, id)
	}
	// Its first cluster gives it its data, and its Secret a password.
	return kind.Origin{Mark: g.Mark}, nil
}
