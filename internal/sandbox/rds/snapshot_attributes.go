package rds

import (
	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// describeSnapshotAttributes lists the accounts that may restore a snapshot.
func (s *Service) describeSnapshotAttributes(r *sim.Request, in *sdk.DescribeDBClusterSnapshotAttributesInput) (*sdk.DescribeDBClusterSnapshotAttributesOutput, error) {
	snap, err := s.snapshots.find(r.Caller, in.DBClusterSnapshotIdentifier)
	if err != nil {
		return nil, err
	}
	return &sdk.DescribeDBClusterSnapshotAttributesOutput{DBClusterSnapshotAttributesResult: snap.attributes()}, nil
}

func (snap *snapshot) attributes() *types.DBClusterSnapshotAttributesResult {
	return &types.DBClusterSnapshotAttributesResult{
		DBClusterSnapshotIdentifier: snap.DB.DBClusterSnapshotIdentifier,
		DBClusterSnapshotAttributes: []types.DBClusterSnapshotAttribute{{AttributeName: new("restore"), AttributeValues: append([]string{}, snap.SharedWith...)}},
	}
}

// describeInstanceSnapshotAttributes is describeSnapshotAttributes for a stand-alone instance's snapshot, which the sandbox cannot share.
func (s *Service) describeInstanceSnapshotAttributes(r *sim.Request, in *sdk.DescribeDBSnapshotAttributesInput) (*sdk.DescribeDBSnapshotAttributesOutput, error) {
	snap, err := s.instanceSnapshots.find(r.Caller, in.DBSnapshotIdentifier)
	if err != nil {
		return nil, err
	}
	return &sdk.DescribeDBSnapshotAttributesOutput{DBSnapshotAttributesResult: &types.DBSnapshotAttributesResult{
		DBSnapshotIdentifier: snap.DB.DBSnapshotIdentifier,
		DBSnapshotAttributes: []types.DBSnapshotAttribute{{AttributeName: new("restore"), AttributeValues: []string{}}},
	}}, nil
}
