package kms

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const statusDeleting = "deleting"

var _ kind.Guardian[keySpec, keyStatus] = keyClient{}

var (
	clusterKinds  = []schema.GroupKind{{Group: "rds.aws.crossplane.io", Kind: "DBCluster"}}
	instanceKinds = []schema.GroupKind{{Group: "rds.aws.crossplane.io", Kind: "DBInstance"}, {Group: "database.aws.crossplane.io", Kind: "RDSInstance"}}
)

// isAmong reports whether one of RDS's fields names the key.
func isAmong(have keyRemote, fields ...*string) bool {
	return slices.ContainsFunc(fields, func(name *string) bool { return name != nil && aws.SameKey(have.Status.ARN, *name) })
}

func secretKey(secret *rdstypes.MasterUserSecret) *string {
	if secret == nil {
		return nil
	}
	return secret.KmsKeyId
}

// Dependants implements kind.Guardian. A cluster that needs the key stands for its members.
func (c keyClient) Dependants(ctx context.Context, have keyRemote) (all []kind.Dependant, _ error) {
	api := aws.Client(c.session, rds.NewFromConfig)
	for db, err := range aws.Rows(ctx, rds.NewDescribeDBClustersPaginator(api, nil), func(p *rds.DescribeDBClustersOutput) []rdstypes.DBCluster { return p.DBClusters }) {
		if err != nil {
			return nil, aws.Wrap(err, "list DB clusters")
		}
		if id := sdk.ToString(db.DBClusterIdentifier); isAmong(have, db.KmsKeyId, db.PerformanceInsightsKMSKeyId, db.ActivityStreamKmsKeyId, secretKey(db.MasterUserSecret)) {
			all = append(all, kind.Dependant{
				Name: fmt.Sprintf("the DB cluster %q", id), ID: id, UID: sdk.ToString(db.DbClusterResourceId), Kinds: clusterKinds,
				InBackups: isAmong(have, db.KmsKeyId), Deleting: sdk.ToString(db.Status) == statusDeleting,
			})
		}
	}
	clusters := slices.Clone(all)
	for db, err := range aws.Rows(ctx, rds.NewDescribeDBInstancesPaginator(api, nil), func(p *rds.DescribeDBInstancesOutput) []rdstypes.DBInstance { return p.DBInstances }) {
		if err != nil {
			return nil, aws.Wrap(err, "list DB instances")
		}
		if slices.ContainsFunc(clusters, func(d kind.Dependant) bool { return d.ID == sdk.ToString(db.DBClusterIdentifier) }) {
			continue
		}
		if id := sdk.ToString(db.DBInstanceIdentifier); isAmong(have, db.KmsKeyId, db.PerformanceInsightsKMSKeyId, db.ActivityStreamKmsKeyId, secretKey(db.MasterUserSecret)) {
			all = append(all, kind.Dependant{
				Name: fmt.Sprintf("the DB instance %q", id), ID: id, UID: sdk.ToString(db.DbiResourceId), Kinds: instanceKinds,
				InBackups: isAmong(have, db.KmsKeyId), Deleting: sdk.ToString(db.DBInstanceStatus) == statusDeleting,
			})
		}
	}
	return all, nil
}

// backup is a snapshot or an automated backup, of a cluster or an instance.
type backup struct {
	noun              string
	name, key, status *string
	// goesWith is the resource id of the database whose deletion takes it along, if any.
	goesWith *string
}

// Backups implements kind.Guardian. It stops after the first list that has any.
func (c keyClient) Backups(ctx context.Context, have keyRemote, dependants []kind.Dependant) (names []string, _ error) {
	api := aws.Client(c.session, rds.NewFromConfig)
	// The API promises AWS Backup's snapshots only to a call that asks for them.
	awsBackup := new("awsbackup")
	for _, list := range []iter.Seq2[backup, error]{
		clusterSnapshots(ctx, api, nil), instanceSnapshots(ctx, api, nil), clusterSnapshots(ctx, api, awsBackup), instanceSnapshots(ctx, api, awsBackup),
		instanceBackups(ctx, api), clusterBackups(ctx, api),
	} {
		for b, err := range list {
			if err != nil {
				return nil, aws.Wrap(err, "list snapshots and automated backups")
			}
			goes := b.goesWith != nil && slices.ContainsFunc(dependants, func(d kind.Dependant) bool { return d.UID == *b.goesWith })
			if isAmong(have, b.key) && !goes && sdk.ToString(b.status) != statusDeleting {
				names = append(names, fmt.Sprintf("the %s %q", b.noun, sdk.ToString(b.name)))
			}
		}
		if names != nil {
			return names, nil
		}
	}
	return c.otherAccounts(ctx, have)
}

// otherAccounts finds what RDS's lists cannot show, such as a clone there, by the grants through which it uses the key.
func (c keyClient) otherAccounts(ctx context.Context, have keyRemote) (names []string, _ error) {
	grants, err := aws.Collect(ctx, kms.NewListGrantsPaginator(c.api, &kms.ListGrantsInput{KeyId: &have.ID}),
		func(p *kms.ListGrantsOutput) []types.GrantListEntry { return p.Grants })
	for _, grant := range grants {
		if issuer, err := arn.Parse(sdk.ToString(grant.IssuingAccount)); err == nil && issuer.AccountID != have.Status.AWSAccountID {
			names = append(names, "a grant of account "+issuer.AccountID)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names))), aws.Wrap(err, "list the key's grants")
}

func ifAutomated(snapshotType, resourceID *string) *string {
	if strings.EqualFold(sdk.ToString(snapshotType), "automated") {
		return resourceID
	}
	return nil
}

func clusterSnapshots(ctx context.Context, api *rds.Client, ofType *string) iter.Seq2[backup, error] {
	pages := rds.NewDescribeDBClusterSnapshotsPaginator(api, &rds.DescribeDBClusterSnapshotsInput{SnapshotType: ofType})
	return aws.Rows(ctx, pages, func(p *rds.DescribeDBClusterSnapshotsOutput) (all []backup) {
		for _, s := range p.DBClusterSnapshots {
			all = append(all, backup{"DB cluster snapshot", s.DBClusterSnapshotIdentifier, s.KmsKeyId, s.Status, ifAutomated(s.SnapshotType, s.DbClusterResourceId)})
		}
		return all
	})
}

func instanceSnapshots(ctx context.Context, api *rds.Client, ofType *string) iter.Seq2[backup, error] {
	pages := rds.NewDescribeDBSnapshotsPaginator(api, &rds.DescribeDBSnapshotsInput{SnapshotType: ofType})
	return aws.Rows(ctx, pages, func(p *rds.DescribeDBSnapshotsOutput) (all []backup) {
		for _, s := range p.DBSnapshots {
			all = append(all, backup{"DB snapshot", s.DBSnapshotIdentifier, s.KmsKeyId, s.Status, ifAutomated(s.SnapshotType, s.DbiResourceId)})
		}
		return all
	})
}

func clusterBackups(ctx context.Context, api *rds.Client) iter.Seq2[backup, error] {
	return aws.Rows(ctx, rds.NewDescribeDBClusterAutomatedBackupsPaginator(api, nil), func(p *rds.DescribeDBClusterAutomatedBackupsOutput) (all []backup) {
		for _, b := range p.DBClusterAutomatedBackups {
			all = append(all, backup{"automated backup of DB cluster", b.DBClusterIdentifier, b.KmsKeyId, b.Status, b.DbClusterResourceId})
		}
		return all
	})
}

func instanceBackups(ctx context.Context, api *rds.Client) iter.Seq2[backup, error] {
	return aws.Rows(ctx, rds.NewDescribeDBInstanceAutomatedBackupsPaginator(api, nil), func(p *rds.DescribeDBInstanceAutomatedBackupsOutput) (all []backup) {
		for _, b := range p.DBInstanceAutomatedBackups {
			all = append(all, backup{"automated backup of DB instance", b.DBInstanceIdentifier, b.KmsKeyId, b.Status, b.DbiResourceId})
		}
		return all
	})
}
