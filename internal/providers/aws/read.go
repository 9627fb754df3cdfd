package aws

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Wrap says what was being done, unless err is nil.
func Wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}

// Pager is any of the SDK's paginators.
type Pager[Page, Options any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...func(*Options)) (*Page, error)
}

// Rows yields the rows of every page, and ends with the first error. An empty
// page does not end it.
func Rows[Page, Options, Row any](ctx context.Context, p Pager[Page, Options], of func(*Page) []Row) iter.Seq2[Row, error] {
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

// Collect returns the rows of every page, or none and the first error.
func Collect[Page, Options, Row any](ctx context.Context, p Pager[Page, Options], of func(*Page) []Row) ([]Row, error) {
	var all []Row
	for row, err := range Rows(ctx, p, of) {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

// Noun is what a service calls one type of resource, and how it says that one is missing.
type Noun struct {
	// Name is for messages, such as "DB cluster".
	Name string
	// NotFound holds the error codes that prove absence.
	NotFound []string
}

func (n Noun) String() string { return n.Name }

// Wrote is the result of a write, such as "create", that returns nothing of use.
func (n Noun) Wrote(verb, id string, err error) (kind.Result, error) {
	return kind.Result{}, Wrap(err, "%s %s %q", verb, n, id)
}

// Deleted is the result of a delete call, for which a missing resource is success.
func (n Noun) Deleted(id string, err error) (kind.Result, error) {
	if HasCode(err, n.NotFound...) {
		err = nil
	}
	return n.Wrote("delete", id, err)
}

// One returns the answer to a look-up by id. Only the service's own error code
// proves absence: an empty answer does not.
func One[Row any](n Noun, id string, answer iter.Seq2[Row, error]) (Row, error) {
	for row, err := range answer {
		if HasCode(err, n.NotFound...) {
			return row, kind.ErrNotFound
		}
		return row, Wrap(err, "describe %s %q", n, id)
	}
	return *new(Row), Wrap(errors.New("AWS answered with an empty list"), "describe %s %q", n, id)
}

// Reader gives a client its Get and List, where one call describes either one resource or all.
type Reader[Row, P, O any] struct {
	Noun Noun
	// Describe yields the resource named id, or all of them if id is nil.
	Describe func(ctx context.Context, id *string) iter.Seq2[Row, error]
	// Listed reports whether a row belongs in List. AWS's own resources do not.
	Listed func(Row) bool
	// Read translates a row.
	Read func(context.Context, Row) (kind.Remote[P, O], error)
}

// Get implements kind.Client.
func (r Reader[Row, P, O]) Get(ctx context.Context, id string, _ P) (kind.Remote[P, O], error) {
	row, err := One(r.Noun, id, r.Describe(ctx, &id))
	if err != nil {
		return kind.Remote[P, O]{}, err
	}
	return r.Read(ctx, row)
}

// List implements kind.Client.
func (r Reader[Row, P, O]) List(ctx context.Context) iter.Seq2[kind.Remote[P, O], error] {
	return func(yield func(kind.Remote[P, O], error) bool) {
		for row, err := range r.Describe(ctx, nil) {
			var remote kind.Remote[P, O]
			if err == nil {
				if !r.Listed(row) {
					continue
				}
				remote, err = r.Read(ctx, row)
			}
			if !yield(remote, Wrap(err, "list %ss", r.Noun)) || err != nil {
				return
			}
		}
	}
}
