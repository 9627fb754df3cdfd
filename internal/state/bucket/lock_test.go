package bucket

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

func TestRivalsTakeTurns(t *testing.T) {
	inBoth(t, func(s *site) {
		s.cloud.Inject(sim.Fault{Failure: sim.LoseResponse, Rate: 0.2, Seed: 3})
		var rivals sync.WaitGroup
		for range 8 {
			b := s.bucket()
			rivals.Go(func() {
				c := s.start(b)
				tally, _ := c.objects.Get("tally")
				c.set("tally", string(tally.Value)+"|").end()
			})
		}
		rivals.Wait()
		s.expect(s.bucket(), map[string]string{"tally": "||||||||"})
	})
}

func TestFrozenHolderIsReplacedAndCanThenWriteNothing(t *testing.T) {
	inBoth(t, func(s *site) {
		frozen := s.start(brief(s.bucket())).set("kept", "1").confirm()
		failed := make(chan struct{})
		frozen.Failed = func() { close(failed) }
		thaw := frozen.freeze()
		s.start(s.bucket()).set("next", "2").end()
		before, err := s.store.Objects("acme")
		must(s, err)

		frozen.set("late", "3")
		thaw()
		<-failed
		for _, err := range []error{frozen.Confirm(s.Context()), frozen.writer.Close(), frozen.Err()} {
			if !errors.Is(err, ErrLeaseLost) {
				s.Errorf("got %v", err)
			}
		}
		if after, _ := s.store.Objects("acme"); !maps.EqualFunc(before, after, bytes.Equal) {
			s.Error("it has changed the bucket")
		}
		s.expect(s.bucket(), map[string]string{"kept": "1", "next": "2"})
		versions, err := s.bucket().History(s.Context(), 0)
		if err != nil || len(versions) != 2 || versions[0].Outcome != Succeeded || versions[1].Outcome != Unfinished {
			s.Errorf("got %+v, %v", versions, err)
		}
	})
}

func TestLeaseThatIsNotFreshConfirmsNothing(t *testing.T) {
	s := newSite(t, "s3", sandbox.Options{})
	c := s.start(brief(s.bucket())).set("a", "1").confirm()
	thaw := c.freeze()
	time.Sleep(c.Lease)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := c.Confirm(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	thaw() // Nobody has taken the lease, so the command goes on.
	c.confirm().end()
}

func TestWaiterNamesALiveHolderAndLeavesItAlone(t *testing.T) {
	s := newSite(t, "s3", sandbox.Options{})
	b := s.bucket()
	b.Lease = 2 * time.Second
	holder := s.start(b).set("a", "1").confirm()
	ctx, cancel := context.WithTimeout(t.Context(), 2*b.Lease)
	defer cancel()
	_, err := state.AwaitLock(ctx, s.bucket(), func(error) error { return nil })
	if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "ci, who has been running `trimtab apply` since") {
		t.Errorf("got %v", err)
	}
	if versions, err := s.bucket().History(t.Context(), 1); err != nil || versions[0].Outcome != Running {
		t.Errorf("got %+v, %v", versions, err)
	}
	holder.end()
}

func TestLastWriteCountsThoughItsAnswerIsLostAndAnotherHasBegun(t *testing.T) {
	s := newSite(t, "s3", sandbox.Options{})
	first := s.start(s.bucket()).set("a", "1").confirm().set("a", "2")
	next := s.bucket()
	s.cloud.Inject(sim.Fault{Operation: "PutObject", Times: 1, Failure: sim.LoseResponse, After: func(sim.Call) { s.start(next).set("b", "3").end() }})
	first.end()
	s.expect(s.bucket(), map[string]string{"a": "2", "b": "3"})
}

func TestHopefulCommandWritesNothingUntilItMustAndNotOnAnOldRead(t *testing.T) {
	inBoth(t, func(s *site) {
		for _, value := range []string{"on no state", "on a state"} {
			b := s.bucket()
			b.Hopeful = true
			s.cloud.ResetCalls()
			lock, err := b.TryLock(s.Context())
			must(s, err)
			_, _, err = lock.Load(s.Context())
			if must(s, errors.Join(err, lock.Release())); s.cloud.Writes() > 0 || b.Overtaken(s.Context()) || b.Confirm(s.Context()) == nil {
				s.Errorf("%s: it has written, was overtaken by nobody, or may call the cloud", value)
			}
			s.start(s.bucket()).set("a", value).end()
			if _, _, _, err := lock.Open(s.Context()); err == nil || !b.Overtaken(s.Context()) || b.Hopeful {
				s.Errorf("%s: got %v", value, err)
			}
			s.expect(s.bucket(), map[string]string{"a": value})
		}
	})
}

func TestServedWriteIsInTheBucketWhenItIsAcknowledged(t *testing.T) {
	s := newSite(t, "s3", sandbox.Options{})
	b := s.bucket()
	b.Serving = true
	c := s.start(b).set("a", "1")
	s.expect(s.bucket(), map[string]string{"a": "1"})
	c.end()
}
