package provider

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

const (
	// restingPercent trades CPU, of which a controller at rest uses little, for memory.
	restingPercent = 40
	// rushRoom is the garbage that may pile up in a rush. With a small heap the
	// collector would otherwise run for every few objects, and take a quarter of the CPU.
	rushRoom = 16 << 20
	// A rush is at least rushPasses in one garbageInterval, over objects that have not settled.
	rushPasses, garbageInterval = 10, 2 * time.Second
)

// collector tunes the garbage collector: for CPU during a rush of changes, and for memory at rest.
type collector struct {
	passes  atomic.Int64
	rushing bool
}

func (c *collector) notePass(mg common.Managed) {
	if !engine.Quiet(mg) {
		c.passes.Add(1)
	}
}

func (c *collector) run(ctx context.Context) {
	debug.SetGCPercent(restingPercent)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick := time.Tick(garbageInterval); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		metrics.Read(live)
		percent, release := c.next(live[0].Value.Uint64())
		debug.SetGCPercent(percent)
		if release {
			debug.FreeOSMemory()
		}
	}
}

// next returns the GC percent for the coming interval, and whether a rush has just ended.
func (c *collector) next(liveBytes uint64) (percent int, release bool) {
	rushed := c.rushing
	if c.rushing = c.passes.Swap(0) >= rushPasses; !c.rushing {
		return restingPercent, rushed
	}
	return max(restingPercent, int(100*rushRoom/max(liveBytes, rushRoom/4))), false //nolint:gosec // It is at most 400.
}
