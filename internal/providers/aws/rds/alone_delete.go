package rds

import (
	"context"
	"errors"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var (
	_ kind.Parent[instanceSpec, instanceStatus] = instanceClient{}
	_ kind.Archivist                            = instanceClient{}
)

var instanceSnapshotNoun = aws.Noun{Name: "DB snapshot", NotFound: []string{"DBSnapshotNotFound"}}

// Members implements kind.Parent for the replicas of a stand-alone instance. RDS would
// promote them if their source went first, and each would then take writes of its own.
func (instanceClient) Members(_ context.Context, _ instanceSpec, have instance) (replicas []string, _ error) {
	for _, name := range have.Status.ReadReplicaDBInstanceIdentifiers {
		replicas = append(replicas, instanceName(name))
	}
	return replicas, nil
}

func (s service) deleteAlone(ctx context.Context, r kind.Request[instanceSpec], have instance) (kind.Result, error) {
	if replicas := have.Status.ReadReplicaDBInstanceIdentifiers; len(replicas) > 0 {
		return kind.Result{}, kind.Blocked.Errorf("waiting for its replicas to be deleted or promoted: %s", strings.Join(replicas, ", "))
	}
	snapshot := aloneFinalSnapshot(r.Want, have)
	_, err := s.api.DeleteDBInstance(ctx, &sdk.DeleteDBInstanceInput{
		DBInstanceIdentifier: &r.ID, DeleteAutomatedBackups: r.Want.DeleteAutomatedBackups,
		FinalDBSnapshotIdentifier: nonEmpty(&snapshot), SkipFinalSnapshot: nonEmpty(new(snapshot == "")),
	})
	switch {
	case aws.HasCode(err, "DBSnapshotAlreadyExists"):
		err = errSnapshotExists(snapshot)
	case have.Phase == kind.Failed && snapshot != "" && aws.HasCode(err, instanceBusy):
		err = kind.Invalid.Errorf("%s; if RDS can take no final snapshot of it, set skipFinalSnapshot: true: %w", have.Message, err)
	case have.Phase == kind.Stopped && aws.HasCode(err, instanceBusy):
		err = kind.Blocked.Errorf("%s: %w", have.Message, err)
	}
	return instanceNoun.Deleted(r.ID, err)
}

// HasSnapshot implements kind.Archivist.
func (c instanceClient) HasSnapshot(ctx context.Context, name string) (bool, error) {
	_, err := c.instanceSnapshot(ctx, name)
	if errors.Is(err, kind.ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

func (s service) instanceSnapshot(ctx context.Context, id string) (types.DBSnapshot, error) {
	in := &sdk.DescribeDBSnapshotsInput{DBSnapshotIdentifier: &id}
	name := strings.ToLower(id)
	if _, rest, isARN := strings.Cut(name, ":snapshot:"); isARN {
		name, in.IncludeShared, in.IncludePublic = rest, new(true), new(true)
	}
	in.SnapshotType = snapshotType(name)
	return aws.One(instanceSnapshotNoun, id, aws.Rows(ctx, sdk.NewDescribeDBSnapshotsPaginator(s.api, in),
		func(page *sdk.DescribeDBSnapshotsOutput) []types.DBSnapshot { return page.DBSnapshots }))
}
