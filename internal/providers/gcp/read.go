package gcp

import (
	"context"
	"errors"
	"fmt"
	"iter"
)

// Rows yields the items of every page, converted.
func Rows[Page, Item, Row any](ctx context.Context, what string,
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

// Optional is nil for the zero value.
func Optional[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

// KeepEmpty lets a spec that spells out the zero value match a cloud that leaves it out.
func KeepEmpty[T comparable](want, have *T) *T {
	if have == nil && (want == nil || Optional(*want) == nil) {
		return want
	}
	return have
}
