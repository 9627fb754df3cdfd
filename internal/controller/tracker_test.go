package controller

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

func TestObjectWakesForItsNeighboursAndNotForItself(t *testing.T) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[reconcile.Request]())
	t.Cleanup(queue.ShutDown)
	r := &reconciler{gvk: schema.GroupVersionKind{Kind: "Thing"}, queue: queue, objects: map[reconcile.Request]*objectState{}}
	tr := &tracker{readers: map[subject]map[reader]struct{}{}, last: map[reader][]subject{}}
	thing := func(n int) subject { return subject{r.gvk.GroupKind(), request("thing", n).NamespacedName} }

	pass := tr.begin(reader{r, request("thing", 1)})
	pass.note(thing(1))
	pass.note(thing(2))
	pass.end()
	if tr.changed(thing(1), nil); queue.Len() != 0 {
		t.Error("its own change woke it")
	}
	if tr.changed(thing(2), nil); queue.Len() != 1 {
		t.Error("its neighbour's change did not wake it")
	}
}
