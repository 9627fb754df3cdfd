package rds

import (
	"context"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var (
	_ kind.Verifier[clusterSpec, clusterStatus]   = clusterClient{}
	_ kind.Verifier[instanceSpec, instanceStatus] = instanceClient{}
	_ kind.Verifier[olderSpec, olderStatus]       = olderClient{}
)

func instanceKeys(want, have instanceSpec) []aws.KeyField {
	if switchedOff(want.EnablePerformanceInsights) {
		want.PerformanceInsightsKMSKeyID = nil
	}
	return []aws.KeyField{
		{Path: "kmsKeyID", Want: want.KMSKeyID, Have: have.KMSKeyID},
		{Path: "masterUserSecretKMSKeyID", Want: want.MasterUserSecretKMSKeyID, Have: have.MasterUserSecretKMSKeyID},
		{Path: "performanceInsightsKMSKeyID", Want: want.PerformanceInsightsKMSKeyID, Have: have.PerformanceInsightsKMSKeyID},
	}
}

func clusterKeys(want, have clusterSpec) []aws.KeyField {
	asInstance := func(p clusterSpec) instanceSpec {
		return instanceSpec{
			KMSKeyID: p.KMSKeyID, MasterUserSecretKMSKeyID: p.MasterUserSecretKMSKeyID,
			PerformanceInsightsKMSKeyID: p.PerformanceInsightsKMSKeyID, EnablePerformanceInsights: p.EnablePerformanceInsights,
		}
	}
	return instanceKeys(asInstance(want), asInstance(have))
}

func clusterAwaits(want clusterSpec) []kind.Tie {
	return aws.AliasesIn(clusterKeys(want, clusterSpec{})...)
}

func instanceAwaits(want instanceSpec) []kind.Tie {
	return aws.AliasesIn(instanceKeys(want, instanceSpec{})...)
}

// aliasRule is the permission that Verify needs.
func aliasRule[P any](keys func(want, have P) []aws.KeyField) kind.Rule[P] {
	return kind.Rule[P]{
		For: kind.ToPlan, Actions: []string{"kms:DescribeKey"}, When: "To check a key that is given as an alias",
		On: func(s kind.Subject[P]) []kind.Resource { return aws.AliasedKeys(s.At, keys(s.Want, *new(P))...) },
	}
}

// Verify implements kind.Verifier.
func (c clusterClient) Verify(ctx context.Context, want clusterSpec, have cluster) (kind.Verification, error) {
	v, err := c.aliases.Verify(ctx, clusterKeys(want, have.Have)...)
	v.Notices = append(v.Notices, clusterReplicationNotices(want, have)...)
	if writer := writerOf(have); IsScaled(writer) {
		v.Notices = append(v.Notices, "its writer is "+writer+", which autoscaling has added and no manifest sizes: `trimtab failover` moves it to a declared member")
	}
	return v, err
}

// Verify implements kind.Verifier.
func (c instanceClient) Verify(ctx context.Context, want instanceSpec, have instance) (kind.Verification, error) {
	v, err := c.aliases.Verify(ctx, instanceKeys(want, have.Have)...)
	v.Notices = append(v.Notices, replicationNotices(replicates(want), have.Status.ReadReplicaSourceDBInstanceIdentifier, "sourceDBInstanceID", "dbinstance", have.ID)...)
	return v, err
}

// Verify implements kind.Verifier.
func (c olderClient) Verify(ctx context.Context, want olderSpec, have older) (kind.Verification, error) {
	v, err := c.inner.aliases.Verify(ctx, instanceKeys(newerSpec(want), newer(have).Have)...)
	return kind.Verification{Differ: rewordAll(v.Differ), Notices: rewordAll(v.Notices)}, reword(err)
}
