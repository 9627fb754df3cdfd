package rds

import (
	"context"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// Create makes or restores the cluster. What a restore call has no field for
// shows as a difference afterwards, and is set by Update.
func (c clusterClient) Create(ctx context.Context, r kind.Request[clusterSpec]) (kind.Result, error) {
	in, err := createClusterInput(r)
	if err != nil {
		return kind.Result{}, err
	}
	if r.Want.GlobalClusterIdentifier != nil {
		if err := c.joinGlobal(ctx, r, in); err != nil {
			return kind.Result{}, err
		}
	}
	from := value(r.Want.RestoreFrom)
	if from.Snapshot != nil {
		if err := c.chooseRestoredVersion(ctx, r.Want, in); err != nil {
			return clusterNoun.Wrote("create", r.ID, err)
		}
	}
	if restoresUsers(r.Want) {
		leaveMonitoring(in)
	}
	switch {
	case from.Snapshot != nil:
		err = restore(ctx, c.api.RestoreDBClusterFromSnapshot, in, snapshotSource(*from.Snapshot))
	case from.PointInTime != nil:
		err = restore(ctx, c.api.RestoreDBClusterToPointInTime, in, pointInTimeSource(*from.PointInTime))
	case from.S3 != nil:
		err = restore(ctx, c.api.RestoreDBClusterFromS3, in, s3Source(*from.S3))
	default:
		_, err = c.api.CreateDBCluster(ctx, in)
	}
	return clusterNoun.Wrote("create", r.ID, explainMissingGroup(err, r.Want))
}

func createClusterInput(r kind.Request[clusterSpec]) (*sdk.CreateDBClusterInput, error) {
	in := &sdk.CreateDBClusterInput{DBClusterIdentifier: &r.ID, MasterUserPassword: secret(r.Password)}
	if err := transfer(sendable(r.Want), in); err != nil {
		return nil, err
	}
	in.Tags = tagType.Marked(r.Want.Tags, r.Mark)
	if isReplica(r.Want) {
		in.MasterUsername, in.MasterUserPassword, in.DatabaseName = nil, nil, nil
		in.ManageMasterUserPassword, in.MasterUserSecretKmsKeyId = nil, nil
	}
	if restoresUsers(r.Want) {
		in.DatabaseName = nil
	}
	if value(in.Domain) == noDomain {
		in.Domain, in.DomainIAMRoleName = nil, nil
	}
	return in, nil
}

// sendable drops the values that RDS reports but refuses in a request. Imported
// and late-initialised specs hold them.
func sendable(p clusterSpec) clusterSpec {
	p.PreferredBackupWindow = spellWindow(p.PreferredBackupWindow)
	p.PreferredMaintenanceWindow = spellWindow(p.PreferredMaintenanceWindow)
	if isAurora(p.Engine) {
		p.AllocatedStorage, p.IOPS, p.PubliclyAccessible = nil, nil, nil
	}
	if isPostgres(p.Engine) && value(p.BacktrackWindow) == 0 {
		p.BacktrackWindow = nil
	}
	if p.GlobalClusterIdentifier == nil && p.Engine != "" && switchedOff(p.EnableGlobalWriteForwarding) {
		p.EnableGlobalWriteForwarding = nil
	}
	if switchedOff(p.EnablePerformanceInsights) {
		p.PerformanceInsightsKMSKeyID, p.PerformanceInsightsRetentionPeriod = nil, nil
	}
	if switchedOff(p.MonitoringInterval) {
		p.MonitoringRoleARN = nil
	}
	if emptySecurityGroups(p) {
		p.VPCSecurityGroupIDs = nil
	}
	return p
}

// restore makes a restore call with those of the create call's fields that it has.
func restore[Create, In, Out any](ctx context.Context, call func(context.Context, *In, ...func(*sdk.Options)) (*Out, error), create *Create, source In) error {
	if err := transfer(create, &source); err != nil {
		return err
	}
	_, err := call(ctx, &source)
	return err
}

func snapshotSource(s v1alpha1.ClusterSnapshotSource) sdk.RestoreDBClusterFromSnapshotInput {
	return sdk.RestoreDBClusterFromSnapshotInput{SnapshotIdentifier: &s.SnapshotIdentifier}
}

func pointInTimeSource(s v1alpha1.PointInTimeSource) sdk.RestoreDBClusterToPointInTimeInput {
	in := sdk.RestoreDBClusterToPointInTimeInput{
		SourceDBClusterIdentifier: s.SourceDBClusterIdentifier,
		SourceDbClusterResourceId: s.SourceDBClusterResourceID,
		RestoreType:               s.RestoreType,
	}
	if s.RestoreTime != nil {
		in.RestoreToTime = &s.RestoreTime.Time
	} else {
		in.UseLatestRestorableTime = new(true)
	}
	return in
}

func s3Source(s v1alpha1.S3Source) sdk.RestoreDBClusterFromS3Input {
	return sdk.RestoreDBClusterFromS3Input{
		S3BucketName: &s.BucketName, S3Prefix: s.Prefix, S3IngestionRoleArn: &s.IngestionRoleARN,
		SourceEngine: &s.SourceEngine, SourceEngineVersion: &s.SourceEngineVersion,
	}
}

// explainMissingGroup turns RDS's "not found" for a group that the spec names into a wait for that group.
func explainMissingGroup(err error, want clusterSpec) error {
	switch {
	case aws.HasCode(err, subnetGroupNoun.NotFound...):
		return waitingFor(err, subnetGroupNoun, want.DBSubnetGroupName)
	case aws.HasCode(err, clusterGroupNotFound):
		return waitingFor(err, clusterGroupNoun, want.DBClusterParameterGroupName)
	}
	return err
}

func waitingFor(err error, noun aws.Noun, name *string) error {
	return kind.Blocked.Errorf("waiting for the %s %q: %w", noun, value(name), err)
}
