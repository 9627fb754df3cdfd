package rds

import (
	"context"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

func (c clusterClient) Delete(ctx context.Context, r kind.Request[clusterSpec], have cluster) (kind.Result, error) {
	members, err := c.Members(ctx, r.Want, have)
	if err != nil {
		return kind.Result{}, err
	}
	if members != nil {
		return kind.Result{}, kind.Blocked.Errorf("waiting for its members to be deleted: %s", strings.Join(members, ", "))
	}
	if have.Status.GlobalClusterIdentifier != "" {
		if left, err := c.leaveForDeletion(ctx, have); left || err != nil {
			return kind.Result{Partial: true}, err
		}
	}
	in := &sdk.DeleteDBClusterInput{DBClusterIdentifier: &r.ID, DeleteAutomatedBackups: r.Want.DeleteAutomatedBackups}
	snapshot := finalSnapshot(r.Want, have)
	if snapshot == "" {
		in.SkipFinalSnapshot = new(true)
	} else {
		in.FinalDBSnapshotIdentifier = &snapshot
	}
	_, err = c.api.DeleteDBCluster(ctx, in)
	switch {
	case aws.HasCode(err, "DBClusterSnapshotAlreadyExistsFault"):
		err = errSnapshotExists(snapshot)
	case have.Phase == kind.Failed && snapshot != "" && aws.HasCode(err, clusterBusy):
		err = kind.Invalid.Errorf("%s; if RDS can take no final snapshot of it, set skipFinalSnapshot: true: %w", have.Message, err)
	case have.Phase == kind.Stopped && aws.HasCode(err, clusterBusy):
		err = kind.Blocked.Errorf("%s: %w", have.Message, err)
	}
	return clusterNoun.Deleted(r.ID, err)
}

// HasSnapshot implements kind.Archivist.
func (c clusterClient) HasSnapshot(ctx context.Context, name string) (bool, error) {
	out, err := c.api.DescribeDBClusterSnapshots(ctx, &sdk.DescribeDBClusterSnapshotsInput{DBClusterSnapshotIdentifier: &name})
	if aws.HasCode(err, "DBClusterSnapshotNotFoundFault") {
		return false, nil
	}
	return err == nil && len(out.DBClusterSnapshots) > 0, aws.Wrap(err, "describe DB cluster snapshot %q", name)
}
