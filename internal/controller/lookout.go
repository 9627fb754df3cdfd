package controller

import (
	"context"
	"fmt"
	"time"

	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// After a failure, a lookout tries again within these bounds.
const firstRelook, lastRelook = 100 * time.Millisecond, 10 * time.Second

// lookout stands in for the informer and the controller of a kind that has no
// objects. It is one watch that keeps nothing, and it ends with the first object.
type lookout struct {
	gvk schema.GroupVersionKind
	api metadata.Getter
	// inform starts the kind's informer, and occupy is called once reads go there.
	inform func(context.Context) (cache.Informer, error)
	occupy func()

	// known is closed once the server has said whether there are objects.
	known chan struct{}
	// occupied is closed once there has been one. informer is set before that.
	occupied chan struct{}
	informer cache.Informer
}

// hasObjects is false while the kind is known to be empty. If it is true, the informer can be read.
// It never guesses: until the server has answered, it waits.
func (l *lookout) hasObjects(ctx context.Context) (bool, error) {
	if err := l.await(ctx, l.known); err != nil || !closed(l.occupied) {
		return false, err
	}
	return true, l.await(ctx, l.informer.HasSyncedChecker().Done())
}

func (l *lookout) await(ctx context.Context, done <-chan struct{}) error {
	if closed(done) {
		return nil
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("wait for the list of %s: %w", l.gvk.GroupKind(), ctx.Err())
	}
}

func (l *lookout) run(ctx context.Context) {
	for delay := firstRelook; ; delay = min(2*delay, lastRelook) {
		began := time.Now()
		found, err := l.look(ctx)
		if found {
			if l.informer, err = l.inform(ctx); err == nil {
				close(l.occupied)
				l.know()
				l.occupy()
				return
			}
		}
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot watch for a first object", "kind", l.gvk.GroupKind().String())
		}
		if time.Since(began) > lastRelook {
			delay = firstRelook
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait.Jitter(delay/2, 1)):
		}
	}
}

// look returns when there is an object, or when its watch ends.
func (l *lookout) look(ctx context.Context) (found bool, err error) {
	list, err := l.api.List(ctx, metav1.ListOptions{Limit: 1})
	switch {
	case kerrors.IsNotFound(err):
		l.know() // The CRD has gone, and may come back.
		return false, nil
	case err != nil:
		return false, err
	case len(list.Items) > 0 || list.Continue != "":
		return true, nil
	}
	l.know()
	w, err := l.api.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	if err != nil {
		return false, err
	}
	defer w.Stop()
	event := <-w.ResultChan()
	return event.Type == watch.Added, nil
}

func (l *lookout) know() {
	if !closed(l.known) {
		close(l.known)
	}
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
