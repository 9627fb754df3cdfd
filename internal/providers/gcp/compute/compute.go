// Package compute holds the Compute Engine kinds: GlobalAddress and Network.
package compute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"strings"

	"google.golang.org/api/compute/v1"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

// operations follows global operations. Both kinds embed it.
type operations struct{ *gcp.Session }

// Follow implements kind.Follower.
func (o operations) Follow(ctx context.Context, operation string) (bool, error) {
	op, err := o.Compute.GlobalOperations.Get(o.Project, operation).Context(ctx).Do()
	if gcp.IsNotFound(err) {
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("read the operation: %w", err)
	}
	return op.Status == "DONE", failure(op)
}

// failure is the error of an operation that has failed.
func failure(op *compute.Operation) error {
	if op.Status != "DONE" || (op.Error == nil && op.HttpErrorStatusCode < http.StatusBadRequest) {
		return nil
	}
	var (
		code     string
		messages []string
	)
	if op.Error != nil {
		for _, e := range op.Error.Errors {
			code = cmp.Or(code, e.Code)
			messages = append(messages, e.Message)
		}
	}
	return gcp.OperationError(int(op.HttpErrorStatusCode), code, cmp.Or(strings.Join(messages, "; "), op.HttpErrorMessage))
}

// started turns the answer to a write into a result. Even an operation that has
// already failed is handed on, so that its failure takes the same route as any
// other and its request id is not used again.
func started(action string, op *compute.Operation, err error) (kind.Result, error) {
	if err != nil {
		return kind.Result{}, fmt.Errorf("%s: %w", action, err)
	}
	return kind.Result{Operation: op.Name}, nil
}

// deleted is started for a deletion, for which absence is success.
func deleted(action string, op *compute.Operation, err error) (kind.Result, error) {
	if gcp.IsNotFound(err) {
		return kind.Result{}, nil
	}
	return started(action, op, err)
}

// rows yields the items of every page, converted.
func rows[Page, Item, Row any](ctx context.Context, what string,
	pages func(context.Context, func(Page) error) error, items func(Page) []Item, convert func(Item) Row,
) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		enough := errors.New("the caller has stopped")
		err := pages(ctx, func(page Page) error {
			for _, item := range items(page) {
				if !yield(convert(item), nil) {
					return enough
				}
			}
			return nil
		})
		if err != nil && !errors.Is(err, enough) {
			var none Row
			yield(none, fmt.Errorf("list %s: %w", what, err))
		}
	}
}

func checkID(id string) error {
	return gcp.CheckName("metadata.name or crossplane.io/external-name", id)
}

func value[T any](p *T) T { return *cmp.Or(p, new(T)) }

// optional is nil for the zero value.
func optional[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// keepEmpty lets a spec that spells out the zero value match a cloud that leaves it out.
func keepEmpty[T comparable](want, have *T) *T {
	if have == nil && optional(value(want)) == nil {
		return want
	}
	return have
}
