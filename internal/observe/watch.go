package observe

import (
	"context"
	"iter"
	"reflect"
	"sync"
	"time"

	"k8s.io/utils/clock"

	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Lists holds a Store for each type of row, so that kinds and secret stores can share a list.
type Lists struct{ stores sync.Map }

// StoreOf returns the Store of one type of row.
func StoreOf[R any](l *Lists, c clock.PassiveClock) *Store[R] {
	stored, known := l.stores.Load(reflect.TypeFor[R]())
	if !known {
		stored, _ = l.stores.LoadOrStore(reflect.TypeFor[R](), &Store[R]{Clock: c})
	}
	store, _ := stored.(*Store[R])
	return store
}

// Watch lets one look at a resource that is expected to be unchanged use lists.
type Watch struct {
	Lists *Lists
	Clock clock.PassiveClock
	// Query gives the scope, and how fresh a list has to be.
	Query Query
	// Touched is when the resource was last read directly or written. An earlier list says nothing of it.
	Touched time.Time
	// Classify gives the errors of the cloud's SDK their class.
	Classify func(error) error
}

type watchKey struct{}

// With returns a context in which Row may answer.
func With(ctx context.Context, w Watch) context.Context { return context.WithValue(ctx, watchKey{}, w) }

// Row returns the row with some id from the list of a name. It returns false where a direct read is needed: outside
// a Watch, where the list does not pay, fails or is denied, and where it lacks the row. The only error is throttling.
func Row[R any](ctx context.Context, name, id string, list func(context.Context) iter.Seq2[R, error], idOf func(R) string) (row R, listed bool, _ error) {
	w, watching := ctx.Value(watchKey{}).(Watch)
	if !watching {
		return row, false, nil
	}
	q := w.Query
	q.Scope, q.ID, q.touched, q.optional = q.Scope+" "+name, id, w.Touched, true
	return StoreOf[R](w.Lists, w.Clock).Lookup(ctx, q, Source[R]{ID: idOf, List: Batched(list, w.Classify)})
}

// Batched marks a list's calls for the call budget, and classifies its errors.
func Batched[R any](list func(context.Context) iter.Seq2[R, error], classify func(error) error) func(context.Context) iter.Seq2[R, error] {
	return func(ctx context.Context) iter.Seq2[R, error] {
		return func(yield func(R, error) bool) {
			for row, err := range list(budget.Batch(ctx)) {
				if !yield(row, classify(err)) {
					return
				}
			}
		}
	}
}

// backsOff reports whether a list's failure holds up all who need it. Otherwise they read directly.
func (q Query) backsOff(err error) bool {
	class := kind.ClassOf(err)
	return class == kind.Throttled || (class == kind.Passing && !q.optional)
}
