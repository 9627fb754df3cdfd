package rds

import (
	"context"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

func (c clusterClient) Delete(ctx context.Context, r kind.Request[clusterSpec], have cluster) (kind.Result, error) {
	// A Multi-AZ cluster's instances are part of it.
	if isAurora(have.Have.Engine) && len(have.Status.DBClusterMembers) > 0 {
		members, err := c.stayingMembers(ctx, have.ID)
		if err != nil {
			return kind.Result{}, err
		}
		if members != nil {
			return kind.Result{}, kind.Blocked.Errorf("waiting for its members to be deleted: %s", strings.Join(members, ", "))
		}
	}
	in := &sdk.DeleteDBClusterInput{DBClusterIdentifier: &r.ID, DeleteAutomatedBackups: r.Want.DeleteAutomatedBackups}
	snapshot := finalSnapshot(r.Want, have)
	if snapshot == "" {
		in.SkipFinalSnapshot = new(true)
	} else {
		in.FinalDBSnapshotIdentifier = &snapshot
	}
	_, err := c.api.DeleteDBCluster(ctx, in)
	switch global := value(have.Have.GlobalClusterIdentifier); {
	case aws.HasCode(err, "DBClusterSnapshotAlreadyExistsFault"):
		err = kind.Invalid.Errorf("the snapshot %q exists already: change finalDBSnapshotIdentifier, or remove it to get a unique name", snapshot)
	case have.Phase == kind.Failed && snapshot != "" && aws.HasCode(err, clusterBusy):
		err = kind.Invalid.Errorf("%s; if RDS can take no final snapshot of it, set skipFinalSnapshot: true: %w", have.Message, err)
	case have.Phase == kind.Stopped && aws.HasCode(err, clusterBusy):
		err = kind.Blocked.Errorf("%s: %w", have.Message, err)
	case global != "" && aws.HasCode(err, clusterBusy, "InvalidGlobalClusterStateFault"):
		err = kind.Blocked.Errorf("waiting for it to leave the global database %q: %w", global, err)
	}
	return deleted(err, clusterNoun, r.ID, clusterNotFound)
}

// stayingMembers names a cluster's instances whose deletion has not begun.
func (s service) stayingMembers(ctx context.Context, id string) ([]string, error) {
	in := &sdk.DescribeDBInstancesInput{Filters: []types.Filter{{Name: new("db-cluster-id"), Values: []string{id}}}}
	members, err := names(s.instances(ctx, in), func(row types.DBInstance) string {
		if leaving(row.DBInstanceStatus) {
			return ""
		}
		return value(row.DBInstanceIdentifier)
	})
	return members, wrap(err, "list the members of %s %q", clusterNoun, id)
}
