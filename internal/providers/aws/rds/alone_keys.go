package rds

import (
	"context"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var (
	_ kind.Verifier[instanceSpec, instanceStatus] = instanceClient{}
	_ kind.Verifier[olderSpec, olderStatus]       = olderClient{}
)

func aloneKeys(want, have instanceSpec) []aws.KeyField {
	return []aws.KeyField{
		{Path: "kmsKeyID", Want: want.KMSKeyID, Have: have.KMSKeyID},
		{Path: "masterUserSecretKMSKeyID", Want: want.MasterUserSecretKMSKeyID, Have: have.MasterUserSecretKMSKeyID},
		{Path: "performanceInsightsKMSKeyID", Want: want.PerformanceInsightsKMSKeyID, Have: have.PerformanceInsightsKMSKeyID},
	}
}

// Verify implements kind.Verifier for a stand-alone instance's keys.
func (c instanceClient) Verify(ctx context.Context, want instanceSpec, have instance) (kind.Verification, error) {
	if isMember(want) {
		return kind.Verification{}, nil
	}
	return c.aliases.Verify(ctx, aloneKeys(want, have.Have)...)
}

// Verify implements kind.Verifier.
func (c olderClient) Verify(ctx context.Context, want olderSpec, have older) (kind.Verification, error) {
	v, err := c.inner.Verify(ctx, newerSpec(want), newer(have))
	return kind.Verification{Differ: rewordAll(v.Differ), Notices: rewordAll(v.Notices)}, reword(err)
}
