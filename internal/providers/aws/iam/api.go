// Package iam holds the kinds of AWS Identity and Access Management.
//
// IAM's plain lists leave out tags, and so marks: every List here reads each row again.
// Polls use the account's authorisation details.
package iam

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	codeNoSuchEntity = "NoSuchEntity"
	codeConflict     = "DeleteConflict"
	pageSize         = int32(1000)
	detailARN        = "arn"
)

var (
	namePattern = regexp.MustCompile(`^[\w+=,.@-]{1,64}$`)
	keyID       = regexp.MustCompile(`^\w{16,128}$`)
	policyARN   = regexp.MustCompile(`^arn:aws[a-z-]*:iam::(\d{12}|aws):policy/([!-~]+/)?[\w+=,.@-]{1,128}$`)
)

func checkName(what, name string) error {
	if !namePattern.MatchString(name) {
		return fmt.Errorf("%q is no IAM %s name, which has up to 64 letters, digits and characters of _+=,.@-: rename the object or set crossplane.io/external-name", name, what)
	}
	return nil
}

func checkBoundary(arn *string) error {
	return aws.CheckExpanded("permissionsBoundary", sdk.ToString(arn))
}

// checkTags is for roles and users, whose tag keys IAM compares without regard to letter case.
func checkTags(tags []common.Tag) error {
	for _, tag := range tags {
		if key := strings.ToLower(tag.Key); strings.HasPrefix(key, kind.MarkPrefix) || strings.HasPrefix(key, "aws:") {
			return fmt.Errorf("tags: IAM takes %q for %q, whose prefix is reserved: choose another key", tag.Key, key)
		}
	}
	return aws.CheckDistinct("tags", tags, func(t common.Tag) string { return t.Key }, strings.ToLower)
}

// missing wraps the error of a call whose NoSuchEntity proves that the resource is gone.
func missing(err error, format string, args ...any) error {
	if aws.HasCode(err, codeNoSuchEntity) {
		return kind.ErrNotFound
	}
	return aws.Wrap(err, format, args...)
}

// expand yields the rows that each listed name leads to. A name that has gone since leads to none.
func expand[R any](ctx context.Context, list func(context.Context) ([]string, error), rows func(name string) ([]R, error)) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		var none R
		names, err := list(ctx)
		if err != nil {
			yield(none, err)
			return
		}
		for _, name := range names {
			found, err := rows(name)
			if errors.Is(err, kind.ErrNotFound) {
				continue
			}
			if err != nil {
				yield(none, err)
				return
			}
			for _, row := range found {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// getEach is expand for a kind with one row to a name.
func getEach[P, O any](ctx context.Context, c kind.Client[P, O], list func(context.Context) ([]string, error)) iter.Seq2[kind.Remote[P, O], error] {
	return expand(ctx, list, func(name string) ([]kind.Remote[P, O], error) {
		row, err := c.Get(ctx, name, *new(P))
		return []kind.Remote[P, O]{row}, err
	})
}

var tagType = aws.TagType[types.Tag]{
	New:    func(key, value *string) types.Tag { return types.Tag{Key: key, Value: value} },
	Fields: func(t types.Tag) (key, value *string) { return t.Key, t.Value },
}

func boundaryARN(b *types.AttachedPermissionsBoundary) *string {
	if b == nil {
		return nil
	}
	return b.PermissionsBoundaryArn
}

// nonEmpty is nil for an empty string, which IAM refuses or leaves out.
func nonEmpty(s *string) *string {
	if sdk.ToString(s) == "" {
		return nil
	}
	return s
}

// respellEmpty lets a wanted "" match a value that IAM leaves out.
func respellEmpty(want, have *string) *string {
	if want != nil && *want == sdk.ToString(have) {
		return want
	}
	return have
}

func timeOf(t *time.Time) *metav1.Time {
	if t == nil {
		return nil
	}
	return new(metav1.NewTime(*t).Rfc3339Copy())
}

// decodeDocument undoes the percent-encoding in which IAM returns a document.
func decodeDocument(encoded *string) (string, error) {
	text, err := url.PathUnescape(sdk.ToString(encoded))
	return text, aws.Wrap(err, "decode the policy document")
}
