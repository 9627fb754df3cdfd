// Package ram translates the kinds of AWS Resource Access Manager.
package ram

import (
	"context"
	"fmt"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/ram/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/aws/ram/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const pageSize = int32(500)

// keyARN is the one connection detail of both kinds.
const keyARN = "arn"

const (
	codeUnknown      = "UnknownResourceException"
	codeNotPermitted = "OperationNotPermittedException"
	codeWrongState   = "InvalidStateTransitionException"
	codeTokenReused  = "IdempotentParameterMismatchException"
)

// collect is aws.Collect, with what was being read in its error.
func collect[Page, T any](ctx context.Context, what string, p aws.Pager[Page, ram.Options], items func(*Page) []T) ([]T, error) {
	all, err := aws.Collect(ctx, p, items)
	return all, aws.Wrap(err, "read %s", what)
}

// getShares returns the matching shares, less the deleted ones that AWS goes on listing.
func getShares(ctx context.Context, api *ram.Client, in ram.GetResourceSharesInput) ([]types.ResourceShare, error) {
	in.MaxResults = new(pageSize)
	shares, err := collect(ctx, "resource shares", ram.NewGetResourceSharesPaginator(api, &in),
		func(p *ram.GetResourceSharesOutput) []types.ResourceShare { return p.ResourceShares })
	return slices.DeleteFunc(shares, func(s types.ResourceShare) bool { return s.Status == types.ResourceShareStatusDeleted }), err
}

func getShare(ctx context.Context, api *ram.Client, owner types.ResourceOwner, arn string) (types.ResourceShare, error) {
	shares, err := getShares(ctx, api, ram.GetResourceSharesInput{ResourceOwner: owner, ResourceShareArns: []string{arn}})
	if err != nil && !aws.HasCode(err, codeUnknown) {
		return types.ResourceShare{}, err
	}
	for _, s := range shares {
		if sdk.ToString(s.ResourceShareArn) == arn {
			return s, nil
		}
	}
	return types.ResourceShare{}, kind.ErrNotFound
}

var tagType = aws.TagType[types.Tag]{
	New:    func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} },
	Fields: func(t types.Tag) (key, value *string) { return t.Key, t.Value },
}

func observeShare(s types.ResourceShare) *v1alpha1.Share {
	o := &v1alpha1.Share{
		ResourceShareARN:        sdk.ToString(s.ResourceShareArn),
		Name:                    sdk.ToString(s.Name),
		OwningAccountID:         sdk.ToString(s.OwningAccountId),
		AllowExternalPrincipals: s.AllowExternalPrincipals,
		Status:                  string(s.Status),
		StatusMessage:           sdk.ToString(s.StatusMessage),
		FeatureSet:              string(s.FeatureSet),
		CreationTime:            statusTime(s.CreationTime),
		LastUpdatedTime:         statusTime(s.LastUpdatedTime),
	}
	tags, _ := tagType.Split(s.Tags)
	for _, t := range tags {
		o.Tags = append(o.Tags, common.ObservedTag(t))
	}
	return o
}

// statusTime has the precision that the API server stores.
func statusTime(t *time.Time) *metav1.Time {
	if t == nil {
		return nil
	}
	return new(metav1.NewTime(t.Truncate(time.Second)))
}

func sharePhase(s types.ResourceShare) (kind.Phase, string) {
	message := withReason("the share is "+string(s.Status), sdk.ToString(s.StatusMessage))
	switch s.Status {
	case types.ResourceShareStatusActive:
		return kind.Available, ""
	case types.ResourceShareStatusPending:
		return kind.Creating, message
	case types.ResourceShareStatusFailed:
		return kind.Failed, message
	case types.ResourceShareStatusDeleting:
		return kind.Deleting, message
	default:
		return kind.Interrupted, message
	}
}

func withReason(text, reason string) string {
	if reason == "" {
		return text
	}
	return fmt.Sprintf("%s: %q", text, reason)
}

// stepToken gives each call of one request a token of its own: AWS refuses a
// token that it has seen with other parameters.
func stepToken(token string, step ...string) *string {
	return new(token + "-" + kind.Fingerprint(step...))
}
