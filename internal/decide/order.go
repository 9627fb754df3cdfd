package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// LagsToJoin is for how long a new order carries on where one of the same verb was cut short,
	// rather than begin again: two hours by default. It is also how long one task may take.
	LagsToJoin = 240
	// mostOrders that one attempt names keeps its tag short.
	mostOrders = 8
)

// Ledger is what a resource's mark says of one order.
type Ledger struct {
	mark  kind.Mark
	order kind.Order
	// Orders holds the prints of all that are served together.
	Orders []string
	// Open is the latest attempt with a task, and Ended is as in kind.Job.
	Open  kind.Attempt
	Ended []string
	// Begun says that work on the order has begun, under its own token or an earlier one.
	Begun bool
	// Latest is when that work was last recorded.
	Latest time.Time
}

// Unfinished returns the attempts of the orders that a mark does not have as done.
func Unfinished(m kind.Mark) []kind.Attempt {
	return slices.DeleteFunc(slices.Clone(m.Attempts), func(a kind.Attempt) bool {
		return !slices.ContainsFunc(a.Orders, func(order string) bool { return !slices.Contains(m.Done, order) })
	})
}

// LedgerOf reads a mark for an order that it does not have as done.
func LedgerOf(m kind.Mark, o kind.Order, pace kind.Pace) Ledger {
	l := Ledger{mark: m, order: o}
	for _, a := range Unfinished(m) {
		if a.Verb != o.Verb {
			continue
		}
		if l.Orders = append(l.Orders, a.Orders...); !slices.Contains(a.Orders, o.Print()) && !pace.Within(LagsToJoin, a.Began) {
			continue
		}
		l.Begun, l.Ended = true, append(l.Ended, a.Ended...)
		if a.Began.After(l.Latest) {
			l.Latest = a.Began
		}
		if a.Task != "" && !a.Began.Before(l.Open.Began) {
			l.Open = a
		}
	}
	l.Orders, l.Ended = withLast(l.Orders, mostOrders, o.Print()), withLast(l.Ended, kind.MaxPrints)
	return l
}

// withLast returns the distinct entries of a list, with some at its end, less the first ones if there are too many.
func withLast(list []string, most int, last ...string) (all []string) {
	for _, entry := range slices.Concat(list, last) {
		all = append(slices.DeleteFunc(all, func(other string) bool { return other == entry }), entry)
	}
	return all[max(0, len(all)-most):]
}

// SentByOrder reports whether the open task was recorded for this very order, which therefore may not send it again.
func (l Ledger) SentByOrder() bool {
	return len(l.Open.Orders) > 0 && l.Open.Orders[len(l.Open.Orders)-1] == l.order.Print()
}

// EndOpen counts the open task as over.
func (l *Ledger) EndOpen() {
	l.Ended = withLast(l.Ended, kind.MaxPrints, kind.Fingerprint(l.Open.Task))
}

// With returns the mark in which one attempt stands for all of the verb. One with nothing to say is left out.
func (l Ledger) With(a kind.Attempt) kind.Mark {
	m := l.mark
	m.Attempts = slices.DeleteFunc(Unfinished(m), func(other kind.Attempt) bool { return other.Verb == l.order.Verb })
	if a.Task != "" || len(a.Ended) > 0 {
		m.Attempts = append(m.Attempts, a)
		slices.SortFunc(m.Attempts, func(a, b kind.Attempt) int { return cmp.Compare(a.ID, b.ID) })
	}
	return m
}

// Closed returns the mark that has the order as done. A mark forgets its oldest orders, but none that the object still gives.
func (l Ledger) Closed(given []kind.Order) kind.Mark {
	m, kept := l.With(kind.Attempt{}), slices.Clone(l.Orders)
	for _, o := range given {
		if slices.Contains(m.Done, o.Print()) {
			kept = append(kept, o.Print())
		}
	}
	m.Done = withLast(m.Done, kind.MaxPrints, kept...)
	return m
}

// Contested reports whether the mark, read back after own was recorded, shows another run at work on the same verb.
func (l Ledger) Contested(now kind.Mark, own kind.Attempt) bool {
	ids := []string{}
	for _, a := range Unfinished(now) {
		if a.Verb == own.Verb {
			ids = append(ids, a.ID)
		}
	}
	return !slices.Equal(ids, []string{own.ID}) || !slices.Equal(now.Done, l.mark.Done)
}
