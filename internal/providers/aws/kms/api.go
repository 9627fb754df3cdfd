// Package kms holds the kinds of AWS Key Management Service.
//
// KMS's lists hold little more than ids, so every List here reads each row again.
package kms

import (
	"context"
	"regexp"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	codeNotFound     = "NotFoundException"
	codeDenied       = "AccessDeniedException"
	codeInvalidState = "KMSInvalidStateException"
)

var keyName = regexp.MustCompile(`^(arn:[\w-]+:kms:[\w-]+:\d{12}:key/)?(mrk-[0-9a-f-]{32,36}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})$`)

var tagType = aws.TagType[types.Tag]{
	New:    func(key, value *string) types.Tag { return types.Tag{TagKey: key, TagValue: value} },
	Fields: func(t types.Tag) (key, value *string) { return t.TagKey, t.TagValue },
}

// service is what both clients share.
type service struct{ api *kms.Client }

func newService(s *aws.Session) service { return service{aws.Client(s, kms.NewFromConfig)} }

// missing wraps the error of a call whose NotFoundException proves that the resource is gone.
func missing(err error, format string, args ...any) error {
	if aws.HasCode(err, codeNotFound) {
		return kind.ErrNotFound
	}
	return aws.Wrap(err, format, args...)
}

// shutOut reports whether a key's own policy refuses a read. Only the message tells
// that from a gap in the caller's IAM policies, which would hide our own keys too.
func shutOut(err error) bool {
	return aws.HasCode(err, codeDenied) && strings.Contains(err.Error(), "resource-based policy")
}

// describe takes an id, an alias, or the ARN of either.
func (s service) describe(ctx context.Context, name string) (*types.KeyMetadata, error) {
	out, err := s.api.DescribeKey(ctx, &kms.DescribeKeyInput{KeyId: &name})
	if err != nil {
		return nil, missing(err, "describe key %s", name)
	}
	return out.KeyMetadata, nil
}

func (s service) tags(ctx context.Context, key string) (map[string]string, error) {
	tags, err := aws.Collect(ctx, kms.NewListResourceTagsPaginator(s.api, &kms.ListResourceTagsInput{KeyId: &key}),
		func(page *kms.ListResourceTagsOutput) []types.Tag { return page.Tags })
	return tagType.Map(tags), missing(err, "list the tags of key %s", key)
}

func scheduled(state types.KeyState) bool {
	return state == types.KeyStatePendingDeletion || state == types.KeyStatePendingReplicaDeletion
}

func nonEmpty[T ~string](value T) *string {
	if value == "" {
		return nil
	}
	return sdk.String(string(value))
}
