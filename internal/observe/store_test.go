package observe

import (
	"context"
	"fmt"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

type account struct {
	store Store[string]
	rows  int
	fail  error
	lists int
	takes time.Duration
}

func (a *account) lookup(t *testing.T, n int, notBefore time.Time) (bool, error) {
	return a.ask(t, Query{ID: fmt.Sprint(n), NotBefore: notBefore, Every: time.Hour})
}

func (a *account) ask(t *testing.T, q Query) (bool, error) {
	source := Source[string]{ID: func(row string) string { return row }, List: func(context.Context) iter.Seq2[string, error] {
		a.lists++
		time.Sleep(a.takes)
		return func(yield func(string, error) bool) {
			for i := 0; i < a.rows && yield(fmt.Sprint(i), nil); i++ {
				continue
			}
			if a.fail != nil {
				yield("", a.fail)
			}
		}
	}}
	_, hit, err := a.store.Lookup(t.Context(), q, source)
	return hit, err
}

// poll asks for the first n rows in a new period.
func (a *account) poll(t *testing.T, n int) (hits, failures int) {
	period := time.Now()
	for i := range n {
		hit, err := a.lookup(t, i, period)
		if hit {
			hits++
		}
		if err != nil {
			failures++
		}
	}
	return hits, failures
}

func TestOneListServesAPeriod(t *testing.T) {
	a := &account{rows: 500}
	a.poll(t, 500)
	if hits, _ := a.poll(t, 500); hits != 500 || a.lists != 2 {
		t.Fatalf("%d hits from %d lists, want 500 from 2", hits, a.lists)
	}
}

func TestAListThatOutlastsItsPeriodStillServesEveryone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := &account{rows: 100, takes: 20 * time.Second}
		for i := range a.rows {
			q := Query{ID: fmt.Sprint(i), Every: 3 * time.Second, Eager: true}
			q.Due, _ = Period(q.Scope, q.Every, time.Now())
			if hit, err := a.ask(t, q); !hit || a.lists != 1 {
				t.Fatalf("row %d: hit %t after %d lists: %v", i, hit, a.lists, err)
			}
		}
		if hit, _ := a.lookup(t, 0, time.Now()); hit && a.lists == 1 {
			t.Fatal("a reconcile request was answered from a list that began before it")
		}
	})
}

func TestACrowdOfLongAgoIsForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var store Store[string]
		crowded := func(n int) bool { return store.Crowded(Query{ID: fmt.Sprint(n), Every: time.Second}) }
		for i := range 2 * fewestForCrowd {
			if want := i+1 >= fewestForCrowd; crowded(i) != want {
				t.Fatalf("%d resources are a crowd: %t", i+1, !want)
			}
		}
		time.Sleep(10 * time.Minute)
		if crowded(0) {
			t.Fatal("one resource is a crowd")
		}
	})
}

func TestAFewResourcesInALargeAccountAreReadDirectly(t *testing.T) {
	a := &account{rows: 2000}
	a.poll(t, 3)
	if hits, _ := a.poll(t, 3); hits != 0 || a.lists != 1 {
		t.Fatalf("%d hits from %d lists, want only the list that learnt the account's size", hits, a.lists)
	}
}

func TestARowIsOutdatedByOurOwnWrite(t *testing.T) {
	a := &account{rows: 10}
	a.poll(t, 10)
	a.store.Touch(Query{ID: "5", Every: time.Hour})
	if hit, _ := a.lookup(t, 5, time.Time{}); hit {
		t.Fatal("a row from before the write was used")
	}
}

func TestAFailedListIsNotRepeatedAndYieldsNoRows(t *testing.T) {
	for class, wantFailures := range map[kind.Class]int{kind.Throttled: 8, kind.Denied: 0} {
		a := &account{rows: 10, fail: class.Errorf("no")}
		if hits, failures := a.poll(t, 10); hits != 0 || failures != wantFailures || a.lists != 1 {
			t.Errorf("class %d: %d hits, %d failures, %d lists", class, hits, failures, a.lists)
		}
	}
}

func TestAScopeSharesItsPeriodsAndOthersDoNot(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	start, end := Period("a", time.Minute, now)
	again, _ := Period("a", time.Minute, end.Add(-time.Nanosecond))
	other, _ := Period("b", time.Minute, now)
	if start.After(now) || !end.After(now) || !again.Equal(start) || other.Equal(start) {
		t.Fatalf("periods start at %v, %v and %v", start, again, other)
	}
}
