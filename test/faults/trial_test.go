//go:build unix

package faults

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/rig"
)

const (
	// trialLabel shards the objects: each trial's controller sees its own.
	trialLabel = "trial"
	project    = "faults"

	// lull ends a wait for steps that may never come.
	lull = 3 * time.Second
)

// trial is one seed's run, with a namespace, a cloud and a controller of its own.
type trial struct {
	*testing.T
	plane      *plane
	seed       int
	name       string
	namespaced bool
	dice       *rand.Rand
	cloud      *sandbox.Cloud
	storm      *storm

	objects []*object
	// meddlings are the edits and deletes that suit the objects.
	meddlings []func()
	// finale, if set, follows them while the faults last.
	finale func()
}

func newTrial(t *testing.T, p *plane, seed int) *trial {
	dice := rand.New(rand.NewPCG(uint64(seed), 0))
	cloud, err := sandbox.New(sandbox.Options{Transition: new(pick(dice, 0, 150*time.Millisecond)), Awkward: true})
	if err != nil {
		t.Fatal(err)
	}
	return &trial{
		T: t, plane: p, seed: seed, name: fmt.Sprint("s", seed), namespaced: dice.IntN(2) == 0, dice: dice, cloud: cloud,
		storm: &storm{dice: rand.New(rand.NewPCG(uint64(seed), 1)), planned: map[int]fate{}},
	}
}

func (tr *trial) run() {
	tr.create(rig.Object(`{apiVersion: v1, kind: Namespace, metadata: {name: %s}}`, tr.name))
	tr.addDatabases()
	variants := []func(){tr.addPrivateAccess, tr.addShare, tr.addAccessKey, tr.addCloudSQL, tr.addMember, tr.addNetwork, tr.addKey, tr.addStandAlone}
	variants[tr.seed%len(variants)]()

	span := 12 * len(tr.objects)
	tr.rise(2, span)
	tr.runController()
	const meddlings = 3
	for i := range meddlings {
		tr.awaitSteps(1+tr.dice.IntN(2*span/meddlings), lull)
		pick(tr.dice, tr.meddlings...)()
		if i == 0 {
			tr.outage()
		}
	}
	if tr.finale != nil {
		tr.finale()
	}
	tr.awaitSteps(span/2, lull)
	tr.calm()
	tr.verify(tr.cloudAgrees)

	tr.rise(1, span/3)
	for _, i := range tr.dice.Perm(len(tr.objects)) {
		tr.remove(tr.objects[i])
	}
	tr.awaitSteps(span/3, lull/2)
	tr.calm()
	tr.verify(tr.nothingLeft)
}

// outage is rare, because it is slow and strikes every trial that is running.
func (tr *trial) outage() {
	signal, strikes := map[int]syscall.Signal{2: syscall.SIGKILL, 3: fillDisk, 12: syscall.SIGTERM}[tr.seed%23]
	if !strikes {
		return
	}
	tr.storm.note("the API server gets %s", map[bool]string{true: "a full disk", false: "a restart"}[signal == fillDisk])
	if err := tr.plane.restart(signal); err != nil {
		tr.Fatal(err)
	}
}

// awaitSteps returns after n more steps, or once none has come for quiet.
func (tr *trial) awaitSteps(n int, quiet time.Duration) {
	target := tr.storm.step() + n
	for seen, at := 0, time.Now(); seen < target && (seen == 0 || time.Since(at) < quiet) && time.Since(at) < binary.Patience; time.Sleep(10 * time.Millisecond) {
		if now := tr.storm.step(); now != seen {
			seen, at = now, time.Now()
		}
	}
}

// runController keeps a controller process running until the trial ends, as a kubelet would.
func (tr *trial) runController() {
	front := rig.NewFront(tr.storm.over(tr.plane, true))
	cloud := httptest.NewServer(tr.storm.over(tr.cloud, false))
	r := role{API: addressOf(front.Config), Namespace: tr.name, CloudURL: cloud.URL, Namespaced: tr.namespaced, NoBatch: tr.dice.IntN(4) == 0}
	for _, o := range tr.objects {
		r.Kinds = append(r.Kinds, o.GetKind())
	}
	var (
		log        bytes.Buffer
		supervisor sync.WaitGroup
	)
	supervisor.Go(func() {
		for tr.Context().Err() == nil {
			tr.storm.mu.Lock()
			process, err := r.start(tr.T, &log, &log)
			if err == nil {
				tr.storm.controller = process
			}
			tr.storm.mu.Unlock()
			if err != nil {
				tr.storm.note("start the controller: %v", err)
				return
			}
			<-process.Ended
			tr.storm.note("the controller ended: %s", process.ProcessState)
		}
	})
	tr.Cleanup(func() {
		supervisor.Wait()
		front.Close()
		cloud.Close()
		tr.tell(log.String())
	})
}

// tell logs what was done to the controller and, after a failure, what it did.
func (tr *trial) tell(log string) {
	if strings.Contains(log, "panic") || strings.Contains(log, "DATA RACE") {
		tr.Error("the controller panicked or raced")
	}
	tr.Log("\n" + strings.Join(tr.storm.story, "\n"))
	if !tr.Failed() {
		return
	}
	var writes []string
	for _, c := range tr.cloud.Log() {
		if c.Write && len(writes) < 100 {
			writes = append(writes, fmt.Sprintf("%s %d %s %s", c.Time.Local().Format("15:04:05.000"), c.Status, c.Operation, c.Params.Get("DBClusterIdentifier")))
		}
	}
	lines := slices.DeleteFunc(strings.Split(log, "\n"), func(line string) bool {
		return strings.HasPrefix(line, "time=") && !strings.Contains(line, "reconcileID") // Starts, stops and broken watches.
	})
	tr.Logf("cloud writes:\n%s\nthe end of the controller's log:\n%s", strings.Join(writes, "\n"), strings.Join(lines[max(0, len(lines)-30):], "\n"))
}

func (tr *trial) create(o *unstructured.Unstructured) {
	insist(tr.T, func() error { return tr.plane.client.Create(tr.Context(), o.DeepCopy()) })
}

// patch leaves an object that has gone alone.
func (tr *trial) patch(o *unstructured.Unstructured, format string, args ...any) {
	patch := fmt.Appendf(nil, format, args...)
	tr.storm.note("patch %s/%s: %s", o.GetKind(), o.GetName(), patch)
	insist(tr.T, func() error {
		return client.IgnoreNotFound(tr.plane.client.Patch(tr.Context(), o.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
	})
}

func (tr *trial) delete(o *unstructured.Unstructured) {
	tr.storm.note("delete %s/%s", o.GetKind(), o.GetName())
	insist(tr.T, func() error { return client.IgnoreNotFound(tr.plane.client.Delete(tr.Context(), o.DeepCopy())) })
}

func (tr *trial) remove(o *object) {
	o.deleted = true
	tr.delete(o.Unstructured)
}

// verify waits for the invariants to hold, with no nudge to the controller.
func (tr *trial) verify(also func() error) {
	err := rig.Eventually(tr.Context(), binary.Patience, pause, func() error {
		return errors.Join(tr.nothingStuck(), tr.oneResourceEach(), also())
	})
	if err != nil {
		tr.Fatal(err)
	}
	tr.storm.note("all is well")
}
