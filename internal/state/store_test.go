package state

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// set stores a value whatever is there. An empty one deletes.
func set(t testing.TB, s *Store, key, value string) Outcome {
	t.Helper()
	found, _ := s.Get(key)
	outcome, err := s.Write(Write{Key: key, Value: []byte(value), IfRevision: found.Revision})
	must(t, err)
	return outcome
}

type logFunc func([]Object) error

func (f logFunc) Append(changes []Object) error { return f(changes) }

func TestListsAndWatchesAgreeWithEveryRevision(t *testing.T) {
	t.Parallel()
	s, random := NewStore(NewContents(), nil), rand.New(rand.NewPCG(1, 2))
	model, past := map[string]Object{}, map[int64][]Object{1: nil}
	for i := range 300 {
		key, value := fmt.Sprintf("%c/%d", 'a'+random.IntN(3), random.IntN(5)), strconv.Itoa(i)
		if random.IntN(3) == 0 {
			value = ""
		}
		revision := set(t, s, key, value).Revision
		if delete(model, key); value != "" && key[0] == 'b' {
			model[key] = Object{Key: key, Value: []byte(value), Revision: revision}
		}
		past[revision] = slices.SortedFunc(maps.Values(model), func(a, b Object) int { return strings.Compare(a.Key, b.Key) })
	}
	for revision, want := range past {
		page, err := s.List(Prefix("b/"), revision, 3)
		must(t, err)
		if diff := cmp.Diff(want[:min(3, len(want))], page.Objects, cmpopts.EquateEmpty()); diff != "" || page.Count != len(want) {
			t.Fatalf("revision %d has %d objects, want %d:\n%s", revision, page.Count, len(want), diff)
		}
		followed := NewContents()
		for _, o := range want {
			followed.apply(o)
		}
		watch, err := s.Watch(Prefix("b/"), revision)
		must(t, err)
		changes, _ := watch.Take()
		for _, c := range changes {
			if c.Old.Revision != followed.Objects[c.New.Key].Revision {
				t.Fatalf("a watch from %d skips or repeats a change to %s", revision, c.New.Key)
			}
			followed.apply(c.New)
		}
		if diff := cmp.Diff(model, followed.Objects); diff != "" {
			t.Fatalf("a watch from %d ends elsewhere:\n%s", revision, diff)
		}
	}
}

func TestForgottenRevisionsAreRefused(t *testing.T) {
	t.Parallel()
	s := NewStore(NewContents(), nil)
	first, second := set(t, s, "a", "1").Revision, set(t, s, "a", "2").Revision
	set(t, s, "a", "3")
	s.Forget(second)
	_, listErr := s.List(Key("a"), first, 0)
	if _, watchErr := s.Watch(Key("a"), first); !errors.Is(listErr, ErrForgotten) || !errors.Is(watchErr, ErrForgotten) {
		t.Errorf("got %v and %v", listErr, watchErr)
	}
	if page, err := s.List(Key("a"), second, 0); err != nil || string(page.Objects[0].Value) != "2" {
		t.Errorf("got %v, %v", page, err)
	}
}

func TestRacingWritesLoseNoUpdate(t *testing.T) {
	t.Parallel()
	s := NewStore(NewContents(), logFunc(func([]Object) error {
		time.Sleep(100 * time.Microsecond) // Others queue up meanwhile.
		return nil
	}))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for added := 0; added < 20; {
				found, _ := s.Get("tally")
				if outcome, _ := s.Write(Write{Key: "tally", Value: append([]byte("|"), found.Value...), IfRevision: found.Revision}); outcome.Done {
					added++
				}
			}
		})
	}
	wg.Wait()
	if found, _ := s.Get("tally"); len(found.Value) != 8*20 {
		t.Errorf("the tally is %d", len(found.Value))
	}
}

func TestAWriteThatIsNotDurableIsNeverSeen(t *testing.T) {
	t.Parallel()
	full, calls := errors.New("full"), 0
	s := NewStore(NewContents(), logFunc(func([]Object) error {
		calls++
		return full
	}))
	for range 2 {
		if _, err := s.Write(Write{Key: "a", Value: []byte("1")}); !errors.Is(err, full) {
			t.Errorf("got %v", err)
		}
	}
	<-s.Failed()
	if _, seen := s.Get("a"); seen || calls != 1 {
		t.Errorf("seen: %v, after %d appends", seen, calls)
	}
}

func TestOnlyExpiredObjectsExpire(t *testing.T) {
	t.Parallel()
	s, value := NewStore(NewContents(), nil), []byte("1")
	must(t, s.WriteAll([]Write{{Key: "early", Value: value, Expires: 10}, {Key: "late", Value: value, Expires: 30}, {Key: "never", Value: value}}))
	must(t, s.Expire(time.Unix(20, 0)))
	if left := s.Under(""); len(left) != 2 || left[0].Key != "late" {
		t.Errorf("got %v", left)
	}
}
