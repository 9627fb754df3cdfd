// Package rds translates the RDS and Aurora kinds to the RDS API.
//
// Our types name their fields as the API does, so most of the mapping is one
// call to transfer. The code spells out only what RDS renames, omits or sets
// through another call; fields_test.go accounts for every field on both sides.
package rds

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"reflect"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// service is what the clients of this package share.
type service struct {
	api     *sdk.Client
	session *aws.Session
}

func newService(s *aws.Session) service { return service{aws.Client(s, sdk.NewFromConfig), s} }

// in returns RDS in a region. An empty one means this.
func (s service) in(ctx context.Context, region string) (service, error) {
	there, err := s.session.In(ctx, region)
	if err != nil {
		return s, err
	}
	return newService(there), nil
}

func isMissing(err error) bool { return errors.Is(err, kind.ErrNotFound) }

func unlessMissing(err error) error {
	if isMissing(err) {
		return nil
	}
	return err
}

// transfer copies each field of from to the targets' field of the same name,
// whatever its letter case.
func transfer(from any, targets ...any) error {
	data, err := json.Marshal(from)
	for _, to := range targets {
		if err == nil {
			err = json.Unmarshal(data, to)
		}
	}
	return aws.Wrap(err, "translate %T", from)
}

// names returns the sorted names that name gives the rows, less the empty ones.
func names[Row any](all iter.Seq2[Row, error], name func(Row) string) ([]string, error) {
	var found []string
	for row, err := range all {
		if err != nil {
			return nil, err
		}
		if n := name(row); n != "" {
			found = append(found, n)
		}
	}
	slices.Sort(found)
	return found, nil
}

func value[T any](p *T) T { return *cmp.Or(p, new(T)) }

// orZero turns what RDS leaves out into an explicit zero.
func orZero[T any](p *T) *T { return new(value(p)) }

func isZero[T any](v T) bool { return reflect.ValueOf(&v).Elem().IsZero() }

// nonEmpty returns nil for a struct with nothing set.
func nonEmpty[T any](p *T) *T {
	if isZero(value(p)) {
		return nil
	}
	return p
}

func sortBy[T any](list []T, key func(T) string) {
	slices.SortFunc(list, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
}

// without returns the entries of list that are not in others, and nil for none.
func without(list, others []string) []string {
	var rest []string
	for _, entry := range list {
		if !slices.Contains(others, entry) {
			rest = append(rest, entry)
		}
	}
	return rest
}

func secret(s kind.Secret) *string {
	if s == "" {
		return nil
	}
	return new(string(s))
}
