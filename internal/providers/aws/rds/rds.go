// Package rds translates the Aurora kinds to the RDS API.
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
	"fmt"
	"iter"
	"reflect"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// service is what the clients of this package share.
type service struct{ api *sdk.Client }

func newService(s *aws.Session) service { return service{aws.Client(s, sdk.NewFromConfig)} }

// transfer copies each field of from to the targets' field of the same name,
// whatever its letter case.
func transfer(from any, targets ...any) error {
	data, err := json.Marshal(from)
	for _, to := range targets {
		if err == nil {
			err = json.Unmarshal(data, to)
		}
	}
	return wrap(err, "translate %T", from)
}

// wrap says what was being done, unless err is nil.
func wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

// pager is any of the SDK's paginators.
type pager[Page any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*sdk.Options)) (*Page, error)
}

// rows yields the rows of every page, and ends with the first error.
func rows[Page, Row any](ctx context.Context, p pager[Page], of func(*Page) []Row) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for p.HasMorePages() {
			page, err := p.NextPage(ctx)
			if err != nil {
				yield(*new(Row), err)
				return
			}
			for _, row := range of(page) {
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

var errEmptyAnswer = errors.New("RDS answered with an empty list")

// only returns the answer to a look-up by name. Only the service's own code
// proves absence: an empty answer does not.
func only[Row any](answer iter.Seq2[Row, error], noun, id string, notFound ...string) (Row, error) {
	for row, err := range answer {
		if aws.HasCode(err, notFound...) {
			return row, kind.ErrNotFound
		}
		return row, wrap(err, "describe %s %q", noun, id)
	}
	return *new(Row), wrap(errEmptyAnswer, "describe %s %q", noun, id)
}

// remotes reads each row that keep accepts.
func remotes[Row, R any](all iter.Seq2[Row, error], noun string, keep func(Row) bool, read func(Row) (R, error)) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		for row, err := range all {
			var r R
			if err == nil {
				if !keep(row) {
					continue
				}
				r, err = read(row)
			}
			if !yield(r, wrap(err, "list %ss", noun)) || err != nil {
				return
			}
		}
	}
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

// deleted is the result of a delete call, for which a missing resource is success.
func deleted(err error, noun, id string, notFound ...string) (kind.Result, error) {
	if aws.HasCode(err, notFound...) {
		err = nil
	}
	return kind.Result{}, wrap(err, "delete %s %q", noun, id)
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
