package e2e

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// readsOnlyLists waits for three passes that neither read the object's resource
// by itself nor write to the API server. meanwhile runs before each.
func (e *env) readsOnlyLists(ref string, meanwhile func()) {
	e.t.Helper()
	id := meta.GetExternalName(e.Get(ref))
	e.Eventually("passes that only list", func() bool {
		e.Cloud.ResetCalls()
		writes := len(e.objectWrites())
		for range 3 {
			meanwhile()
			e.Polls(1, ref)
		}
		direct := slices.ContainsFunc(e.Cloud.Log(), func(c sim.Call) bool { return !c.List && c.Mentions(id) })
		return !direct && e.Cloud.Stats().Total > 0 && len(e.objectWrites()) == writes
	}, ref)
}

func batchedSubject(t *testing.T, kind string) *subject {
	all := fixtures()
	s := newSubject(t, all[slices.IndexFunc(all, func(f fixture) bool { return f.Kind == kind })], mode{batched: true})
	s.Create()
	return s
}

func TestAListConfirmsAResourceWhileItsClockMoves(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"DBCluster", "DBInstance", "ResourceShare", "GlobalAddress"} {
		t.Run(kind, func(t *testing.T) {
			s := batchedSubject(t, kind)
			s.readsOnlyLists(s.ref, func() { s.Cloud.Advance(6 * time.Minute) })
		})
	}
}

func TestSlowCreatesAndDeletesAreWatchedThroughLists(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"), withSandbox(sandbox.Options{Transition: new(time.Hour)}))
	e.Options.AlwaysBatch = true
	e.Apply(plainCluster("db"))
	e.Says(plainRef, common.OutlookProgressing, "creating")
	e.readsOnlyLists(plainRef, func() {})
	e.Cloud.Advance(time.Hour)
	e.Settled(plainRef)

	e.Delete(plainRef)
	e.Says(plainRef, common.OutlookProgressing, "the cloud is deleting")
	e.readsOnlyLists(plainRef, func() {})

	// A row that is missing does not let the object go.
	e.Cloud.Inject(sim.Fault{Failure: sim.TruncateList})
	e.Polls(3, plainRef)
	e.Cloud.Advance(time.Hour)
	e.Gone(plainRef)
}

func TestAThrottledListDoesNotBecomeAReadForEachResource(t *testing.T) {
	s := batchedSubject(t, "GlobalAddress")
	s.readsOnlyLists(s.ref, func() {})
	s.Cloud.Inject(sim.Fault{Operation: "globalAddresses.list", Failure: sim.Throttle})
	s.Eventually("a throttled list", func() bool {
		return slices.ContainsFunc(s.Cloud.Log("globalAddresses.list"), func(c sim.Call) bool { return c.Status >= 400 })
	})
	s.Polls(1, s.ref)
	reads := s.Cloud.Calls("globalAddresses.get")
	s.Polls(3, s.ref)
	if n := s.Cloud.Calls("globalAddresses.get") - reads; n > 0 {
		t.Fatalf("made %d direct reads while lists were throttled", n)
	}
}

// The fault suite found this: a killed controller's watches all end at once.
func TestWatchesOutliveAClientThatDies(t *testing.T) {
	e := newEnv(t)
	clients, err := kubernetes.NewForConfig(e.Config)
	must(t, err)
	secrets := clients.CoreV1().Secrets("default")
	now, err := secrets.List(e.ctx, metav1.ListOptions{})
	must(t, err)
	from := metav1.ListOptions{ResourceVersion: now.ResourceVersion}
	survivor, err := secrets.Watch(e.ctx, from)
	must(t, err)
	defer survivor.Stop()
	for range 3 {
		life, die := context.WithCancel(e.ctx)
		for range 200 {
			_, err := secrets.Watch(life, from)
			must(t, err)
		}
		die()
	}
	e.Apply("{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: news}}")
	select {
	case <-survivor.ResultChan():
	case <-time.After(binary.Patience):
		t.Fatal("the watch delivers nothing")
	}
}

// The fault suite found this: the object went, and its controller made the database all the same.
func TestADeleteRespectsAFinalizerThatRacesIt(t *testing.T) {
	e := newEnv(t)
	var races sync.WaitGroup
	for i := range 40 {
		secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("raced", i)}}
		must(t, e.client.Create(e.ctx, secret))
		held, deleted := secret.DeepCopy(), make(chan error)
		held.Finalizers = []string{"example.org/held"}
		go func() { deleted <- e.client.Delete(e.ctx, secret.DeepCopy()) }()
		added := e.client.Update(e.ctx, held) == nil
		races.Go(func() {
			if err := <-deleted; err != nil {
				t.Error(err)
			}
			if err := e.client.Get(e.ctx, client.ObjectKeyFromObject(held), held); added && (err != nil || !meta.WasDeleted(held)) {
				t.Errorf("%s does not wait for its finalizer: %v", secret.Name, err)
			}
		})
	}
	races.Wait()
}

func TestStateMetricsFollowTheObjects(t *testing.T) {
	e := withPlainCluster(t)
	counts := func(want float64) func() bool {
		return func() bool {
			families, err := e.Metrics.Gather()
			must(t, err)
			sums := map[string]float64{}
			for _, family := range families {
				for _, m := range family.GetMetric() {
					sums[family.GetName()] += m.GetGauge().GetValue()
				}
			}
			const prefix = "crossplane_managed_resource_"
			return sums[prefix+"exists"] == want && sums[prefix+"ready"] == want && sums[prefix+"synced"] == want
		}
	}
	e.Eventually("one object to be counted", counts(1))
	e.Delete(plainRef)
	e.Eventually("none to be counted", counts(0))
}
