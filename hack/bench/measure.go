package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/prometheus/procfs"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/rig"
)

const (
	kills       = 10
	createCall  = "CreateDBCluster"
	defaultPoll = time.Minute
	mebibyte    = 1 << 20
)

// usage is what the controller has used so far.
type usage struct {
	calls, writes, cpuSeconds float64
	resident, private, peak   float64
	// serverSeconds is this process's CPU: the API server's, its front's and the sandbox's.
	serverSeconds float64
}

func (f *fleet) usage() (usage, error) {
	proc, err := procfs.NewProc(f.controller.Process.Pid)
	if err != nil {
		return usage{}, err
	}
	own, ownErr := ownCPU()
	stat, statErr := proc.Stat()
	status, statusErr := proc.NewStatus()
	return usage{
		calls: float64(f.cloud.Stats().Total), writes: float64(f.writes.Load()), cpuSeconds: stat.CPUTime(), serverSeconds: own,
		resident: float64(status.VmRSS) / mebibyte, private: float64(status.RssAnon) / mebibyte, peak: float64(status.VmHWM) / mebibyte,
	}, errors.Join(ownErr, statErr, statusErr)
}

// during runs phase, and returns what the controller used meanwhile and its memory at the end.
func (f *fleet) during(phase func() error) (usage, error) {
	before, err := f.usage()
	if err == nil {
		err = phase()
	}
	if err != nil {
		return usage{}, err
	}
	u, err := f.usage()
	u.calls, u.writes, u.cpuSeconds = u.calls-before.calls, u.writes-before.writes, u.cpuSeconds-before.cpuSeconds
	u.serverSeconds -= before.serverSeconds
	return u, err
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// measureFleet creates the clusters, and then watches the controller at rest.
func measureFleet(ctx context.Context, f *fleet) error {
	// Shorter than the default, to save time, but long enough for every object to get its turn.
	turn := map[string]time.Duration{batchingOn: 3 * time.Millisecond, batchingOff: 10 * time.Millisecond}[f.column]
	poll := max(6*time.Second, time.Duration(f.size)*turn)
	profiler, err := f.newProfiler(ctx)
	if err != nil {
		return err
	}
	if err := f.start(ctx, poll, profiler.flags()...); err != nil {
		return err
	}
	if err := f.awaitSignIn(ctx); err != nil {
		return err
	}
	n := float64(f.size)
	var callsUntilReady int
	created, err := f.during(func() error {
		defer profiler.cpu(ctx, "create", poll)()
		defer profiler.servers()()
		began, calls := time.Now(), f.cloud.Stats().Total
		if err := errors.Join(f.apply(ctx), f.awaitReady(ctx)); err != nil {
			return err
		}
		took := time.Since(began).Seconds()
		f.record(createTime, took)
		f.record(createPace, 1000*took/n)
		callsUntilReady = f.cloud.Stats().Total - calls
		return sleep(ctx, poll) // Writes that trail behind Ready belong to the create.
	})
	if err != nil {
		return err
	}
	f.record(createWrites, created.writes/n)
	f.record(createCalls, float64(callsUntilReady)/n)
	f.record(createCPU, 1000*created.cpuSeconds/n)
	f.record(serverCPU, 1000*created.serverSeconds/n)

	span := max(poll, f.rest.Truncate(poll))
	polls := float64(span / poll)
	quiet, err := f.during(func() error { return sleep(ctx, span) })
	if err != nil {
		return err
	}
	f.record(quietCalls, quiet.calls/polls)
	f.record(quietWrites, quiet.writes/polls)
	f.record(quietCPU, 1000*quiet.cpuSeconds/polls/n)
	f.record(memory, quiet.resident)
	f.record(privateMemory, quiet.private)
	f.record(peakMemory, quiet.peak)
	profiler.cpu(ctx, "quiet", poll)()
	profiler.save(ctx, "heap", "heap?gc=1")
	return f.checkDriftRepair(ctx, 3*poll)
}

// checkDriftRepair shows that the quiet came from a controller that was still looking.
func (f *fleet) checkDriftRepair(ctx context.Context, limit time.Duration) error {
	last := clusterName(f.size - 1)
	declared := func(tag types.Tag) bool { return !strings.HasPrefix(*tag.Key, kind.MarkPrefix) }
	if err := f.cloud.RDS.EditCluster(last, func(c *types.DBCluster) {
		c.TagList = slices.DeleteFunc(slices.Clone(c.TagList), declared)
	}); err != nil {
		return err
	}
	return f.await(ctx, limit, func() error {
		if c, _ := f.cloud.RDS.Cluster(last); !slices.ContainsFunc(c.TagList, declared) {
			return fmt.Errorf("%s lost its tag in the cloud and has not got it back", last)
		}
		return nil
	})
}

// measureReaction times the controller's answer to changes, at the default poll interval.
func measureReaction(ctx context.Context, f *fleet) error {
	f.cloud.SetTransition(f.transition)
	if err := f.start(ctx, defaultPoll); err != nil {
		return err
	}
	if err := errors.Join(f.apply(ctx), f.awaitReady(ctx)); err != nil {
		return err
	}
	var worst time.Duration
	f.mu.Lock()
	for _, call := range f.cloud.Log(createCall) {
		worst = max(worst, f.readyAt[call.Params.Get("DBClusterIdentifier")].Sub(call.Time.Add(f.transition)))
	}
	f.mu.Unlock()
	f.record(readyDelay, worst.Seconds())
	f.record(watchCalls, float64(f.cloud.Stats().Total)/float64(f.size))

	worst = 0
	for i := range 10 {
		began := time.Now()
		if err := f.client.Delete(ctx, connectionSecret(i)); err != nil {
			return err
		}
		if err := f.await(ctx, 2*defaultPoll, func() error { return f.checkPassword(ctx, i) }); err != nil {
			return err
		}
		worst = max(worst, time.Since(began))
	}
	f.record(secretDelay, worst.Seconds())
	return nil
}

// measureKills kills the controller at the worst moment: the cloud has made a
// cluster and has yet to answer. Its other workers are wherever they happen to be.
func measureKills(ctx context.Context, f *fleet) error {
	if err := f.apply(ctx); err != nil {
		return err
	}
	share := f.size / kills
	for range kills {
		reached, killed := make(chan struct{}), make(chan struct{})
		f.cloud.Inject(sim.Fault{Operation: createCall, Skip: share - 1, Times: 1, After: func(sim.Call) { close(reached); <-killed }})
		// Later creates hang, so that some are left for the next life.
		f.cloud.Inject(sim.Fault{Operation: createCall, Skip: share, Delay: time.Hour})
		if err := f.start(ctx, defaultPoll); err != nil {
			return err
		}
		err := f.await(ctx, 3*time.Minute, func() error {
			select {
			case <-reached:
				return nil
			default:
				return errors.New("the controller has stopped creating")
			}
		})
		f.controller.Kill()
		close(killed)
		f.cloud.ClearFaults()
		// Its successor would otherwise sit out the lease.
		if err = errors.Join(err, f.client.DeleteAllOf(ctx, rig.Object(`{apiVersion: coordination.k8s.io/v1, kind: Lease}`), client.InNamespace(namespace))); err != nil {
			return err
		}
	}
	if err := f.start(ctx, defaultPoll); err != nil {
		return err
	}
	err := f.awaitReady(ctx)
	lost := 0
	for i := range f.size {
		if f.checkPassword(ctx, i) != nil {
			lost++
		}
	}
	f.record(stuckObjects, float64(f.notReady()))
	f.record(lostSecrets, float64(lost))
	if n := len(f.cloud.RDS.Clusters()); n != f.size {
		err = errors.Join(err, fmt.Errorf("the cloud has %d clusters for %d objects", n, f.size))
	}
	return err
}
