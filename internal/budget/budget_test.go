package budget

import (
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"golang.org/x/time/rate"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	workers = 10
	latency = 50 * time.Millisecond
	// demand is the calls a second that the workers make when nothing slows them.
	demand = int64(workers * time.Second / latency)
)

func east() kind.Location { return kind.Location{Account: "111122223333", Region: "us-east-1"} }

// load calls a cloud for some seconds of the bubble's time.
func load(ctx context.Context, b *Budget, seconds int, serves func() bool) (served, throttled int64) {
	var ok, refused atomic.Int64
	var wg sync.WaitGroup
	end := time.Now().Add(time.Duration(seconds) * time.Second)
	for range workers {
		wg.Go(func() {
			for time.Now().Before(end) {
				err := b.Wait(ctx)
				time.Sleep(latency)
				switch {
				case err != nil:
				case serves():
					ok.Add(1)
					b.Record("RDS", "Describe", Succeeded)
				default:
					refused.Add(1)
					b.Record("RDS", "Describe", Throttled)
				}
			}
		})
	}
	wg.Wait()
	return ok.Load(), refused.Load()
}

func always() bool { return true }

func TestSettlesNearTheCloudsLimitAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewPool().For("aws", east())
		if served, _ := load(t.Context(), b, 5, always); served != 5*demand {
			t.Errorf("served %d before any throttle, want all %d", served, 5*demand)
		}
		served, throttled := load(t.Context(), b, 120, rate.NewLimiter(20, 40).Allow)
		if served < 120*20*8/10 || throttled > served/10 {
			t.Errorf("a limit of 20 a second for 120 s: %d served, %d throttled", served, throttled)
		}
		load(t.Context(), b, 30, always)
		if served, _ := load(t.Context(), b, 5, always); served != 5*demand {
			t.Errorf("served %d after the throttling ended, want all %d", served, 5*demand)
		}
	})
}

func TestRandomThrottlingDoesNotStarve(t *testing.T) {
	for seed := range uint64(5) {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			random := rand.New(rand.NewPCG(seed, 0))
			served, _ := load(t.Context(), NewPool().For("aws", east()), 60, func() bool {
				mu.Lock()
				defer mu.Unlock()
				return random.Float64() >= 0.3
			})
			if possible := 60 * demand * 7 / 10; served < possible*7/10 {
				t.Errorf("seed %d: served %d of a possible %d", seed, served, possible)
			}
		})
	}
}

func TestRoutineCallsYieldToEdits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, cloud := NewPool().For("aws", east()), rate.NewLimiter(10, 10)
		load(t.Context(), b, 5, cloud.Allow)
		var polls int64
		var wg sync.WaitGroup
		wg.Go(func() { polls, _ = load(Routine(t.Context()), b, 30, cloud.Allow) })
		edits, _ := load(t.Context(), b, 30, cloud.Allow)
		wg.Wait()
		if edits < 3*polls {
			t.Errorf("served %d edits and %d polls", edits, polls)
		}
		if polls, _ = load(Routine(t.Context()), b, 30, cloud.Allow); polls < 150 {
			t.Errorf("served only %d polls once the edits had ended", polls)
		}
	})
}

func TestAThrottledAccountHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool()
		if _, throttled := load(t.Context(), pool.For("aws", east()), 20, func() bool { return false }); throttled > 100 {
			t.Errorf("sent %d calls in 20 s to a cloud that refuses all", throttled)
		}
		if served, _ := load(t.Context(), pool.For("aws", kind.Location{Account: "2"}), 1, always); served != demand {
			t.Errorf("another account was served %d, want %d", served, demand)
		}
	})
}

func TestALongQueueIsRefusedAsThrottled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := NewPool().For("aws", east())
		for range storm {
			b.Record("RDS", "Describe", Throttled)
		}
		var refused atomic.Int64
		var wg sync.WaitGroup
		start := time.Now()
		for range 100 {
			wg.Go(func() {
				if kind.ClassOf(b.Wait(t.Context())) == kind.Throttled {
					refused.Add(1)
				}
			})
		}
		wg.Wait()
		if refused.Load() < 90 || time.Since(start) > maxWait {
			t.Errorf("%d of 100 refused after %s", refused.Load(), time.Since(start))
		}
	})
}

func TestMetricsCountCallsAndThrottles(t *testing.T) {
	pool := NewPool()
	pool.For("aws", east()).Record("RDS", "DescribeDBClusters", Throttled)
	want := `
# HELP trimtab_cloud_calls_total Requests sent to a cloud, retries included.
# TYPE trimtab_cloud_calls_total counter
trimtab_cloud_calls_total{cloud="aws",operation="DescribeDBClusters",outcome="throttled",service="RDS"} 1
# HELP trimtab_cloud_throttles_total Requests that a cloud refused because of its rate limit.
# TYPE trimtab_cloud_throttles_total counter
trimtab_cloud_throttles_total{account="111122223333",cloud="aws",region="us-east-1"} 1
`
	if err := testutil.CollectAndCompare(pool, strings.NewReader(want)); err != nil {
		t.Error(err)
	}
}
