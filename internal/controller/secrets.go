package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	toolscache "k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// secretCache holds only the Secrets that are read, so that memory does not grow
// with a cluster's others. One watch of all Secrets' metadata, which keeps
// nothing, says when an entry is out of date.
type secretCache struct {
	mgr     manager.Manager
	api     metadata.ResourceInterface
	tracker *tracker
	// watching is closed once the first watch has its starting point.
	watching chan struct{}

	mu      sync.Mutex
	entries map[client.ObjectKey]*secretEntry
}

type secretEntry struct {
	// known says that secret is what the server holds; nil then means none.
	known bool
	// secret is in protobuf, a third of the size of the struct.
	secret  []byte
	version string
	// calls counts requests in flight. The watch can overtake their answers, so
	// its news waits in missed until they are done.
	calls  int
	missed []secretChange
}

// secretChange is news from the watch. The zero value means that news may have been lost.
type secretChange struct {
	version string
	deleted bool
}

func secretSubject(key client.ObjectKey) subject {
	return subject{schema.GroupKind{Kind: "Secret"}, key}
}

func newSecretCache(mgr manager.Manager, c metadata.Interface, t *tracker) *secretCache {
	return &secretCache{
		mgr: mgr, api: c.Resource(corev1.SchemeGroupVersion.WithResource("secrets")), tracker: t,
		watching: make(chan struct{}), entries: map[client.ObjectKey]*secretEntry{},
	}
}

func (c *secretCache) get(ctx context.Context, key client.ObjectKey, into *corev1.Secret) error {
	select {
	case <-c.watching:
	case <-ctx.Done():
		return ctx.Err()
	}
	if r := readsOf(ctx); r != nil {
		r.note(secretSubject(key))
	}
	c.mu.Lock()
	e := c.entries[key]
	if e == nil || !e.known {
		c.mu.Unlock()
		return c.call(key, into, func() error { return c.mgr.GetAPIReader().Get(ctx, key, into) })
	}
	defer c.mu.Unlock()
	if e.secret == nil {
		return kerrors.NewNotFound(corev1.Resource("secrets"), key.Name)
	}
	*into = corev1.Secret{}
	return into.Unmarshal(e.secret)
}

func (c *secretCache) write(ctx context.Context, secret *corev1.Secret, send func() error) error {
	key := client.ObjectKeyFromObject(secret)
	err := c.call(key, secret, send)
	// Removing the last finalizer answers with a Secret that is gone.
	if err != nil || secret.DeletionTimestamp != nil {
		c.evict(secretSubject(key))
	}
	if err == nil {
		c.tracker.changed(secretSubject(key), readsOf(ctx))
	}
	return err
}

// call makes a request that leaves the server's Secret in answer, and keeps that.
func (c *secretCache) call(key client.ObjectKey, answer *corev1.Secret, send func() error) error {
	c.mu.Lock()
	e := c.entries[key]
	if e == nil {
		e = &secretEntry{}
		c.entries[key] = e
	}
	e.calls++
	c.mu.Unlock()

	err := send()

	c.mu.Lock()
	switch {
	case err != nil:
		e.known, e.secret = kerrors.IsNotFound(err), nil
	case !e.known || e.secret == nil || !newer(e.version, answer.ResourceVersion):
		kept := *answer
		kept.ManagedFields = nil
		e.secret, err = kept.Marshal()
		e.known, e.version = err == nil, answer.ResourceVersion
	}
	var missed []secretChange
	if e.calls--; e.calls == 0 {
		missed, e.missed = e.missed, nil
	}
	c.mu.Unlock()
	for _, change := range missed {
		c.learn(key, change)
	}
	return err
}

// learn takes in news of a Secret, and wakes its readers unless we knew.
func (c *secretCache) learn(key client.ObjectKey, change secretChange) {
	c.mu.Lock()
	e := c.entries[key]
	news := true
	switch {
	case e == nil:
	case e.calls > 0:
		e.missed, news = append(e.missed, change), false
	case !e.known || change == secretChange{}:
	case e.secret == nil:
		news = !change.deleted
	default:
		news = newer(change.version, e.version)
	}
	if news {
		delete(c.entries, key)
	}
	c.mu.Unlock()
	if news {
		c.tracker.changed(secretSubject(key), nil)
	}
}

func (c *secretCache) evict(s subject) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[s.ObjectKey]
	switch {
	case e == nil || s != secretSubject(s.ObjectKey):
	case e.calls > 0:
		e.missed = append(e.missed, secretChange{})
	default:
		delete(c.entries, s.ObjectKey)
	}
}

// Start implements manager.Runnable.
func (c *secretCache) Start(ctx context.Context) error {
	started := sync.OnceFunc(func() { close(c.watching) })
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := c.watch(ctx, started); err != nil && ctx.Err() == nil {
			c.mgr.GetLogger().Error(err, "cannot watch Secrets")
		}
	}, time.Second)
	return nil
}

// watch runs until the server can no longer resume it.
func (c *secretCache) watch(ctx context.Context, started func()) error {
	list, err := c.api.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	w, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, &toolscache.ListWatch{WatchFuncWithContext: c.api.Watch})
	if err != nil {
		return err
	}
	defer w.Stop()
	c.mu.Lock()
	unwatched := slices.Collect(maps.Keys(c.entries))
	c.mu.Unlock()
	for _, key := range unwatched {
		c.learn(key, secretChange{})
	}
	started()
	for event := range w.ResultChan() {
		if s, is := event.Object.(*metav1.PartialObjectMetadata); is {
			c.learn(client.ObjectKeyFromObject(s), secretChange{version: s.ResourceVersion, deleted: event.Type == watch.Deleted})
		}
	}
	return nil
}
