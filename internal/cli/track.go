package cli

import (
	"context"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

// sighting is what was last seen of one object.
type sighting struct {
	id       objectID
	resource resource
	standing
	report common.Report
}

// tracker watches objects and keeps their standing. It is a watch's store, and
// holds no object, so that following ten thousand costs little.
type tracker struct {
	goal goal

	mu      sync.Mutex
	order   []*tracked
	byID    map[objectID]*tracked
	changed []*tracked
	open    []sighting
}

type tracked struct {
	sighting
	uid   types.UID
	dirty bool
}

// track follows objects until ctx ends. It calls fail if it may not.
func (s *session) track(ctx context.Context, objects []object, g goal, fail func(error)) (*tracker, error) {
	c, err := dynamic.NewForConfig(s.config)
	if err != nil {
		return nil, err
	}
	t := &tracker{goal: g, byID: map[objectID]*tracked{}}
	feeds := map[schema.GroupVersionResource]*feed{}
	for _, o := range objects {
		item := &tracked{sighting: sighting{id: idOf(o), resource: o.resource}, uid: o.GetUID()}
		t.order, t.byID[item.id] = append(t.order, item), item
		t.set(item, standing{common.OutlookProgressing, notYetSeen})
		f := feeds[o.resource.gvr()]
		if f == nil {
			f = &feed{tracker: t, resource: o.resource, namespace: o.GetNamespace()}
			feeds[o.resource.gvr()] = f
		}
		if f.items = append(f.items, item); f.namespace != o.GetNamespace() {
			f.namespace = metav1.NamespaceAll
		}
	}
	for gvr, f := range feeds {
		source := listWatch(c.Resource(gvr).Namespace(f.namespace), func(err error) {
			// A cluster's server may come back. A stopped `up` never does, at that port.
			if apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || (s.plane != nil && utilnet.IsConnectionRefused(err)) {
				fail(fmt.Errorf("watch %s: %w", gvr.Resource, err))
			}
		})
		go cache.NewReflector(source, &unstructured.Unstructured{}, f, 0).RunWithContext(ctx)
	}
	return t, nil
}

// listWatch shows each call's outcome to check, since a reflector retries for ever.
func listWatch(api dynamic.ResourceInterface, check func(error)) *cache.ListWatch {
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			o.ResourceVersion = "" // A cached list could be older than our own writes.
			list, err := api.List(ctx, o)
			check(err)
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			w, err := api.Watch(ctx, o)
			check(err)
			return w, err
		},
	}
}

// set needs the lock.
func (t *tracker) set(item *tracked, now standing) {
	if item.standing != now && !item.dirty {
		item.dirty, t.changed = true, append(t.changed, item)
	}
	item.standing = now
}

// poll returns the objects whose standing changed since the last call, and all that are not done.
func (t *tracker) poll() (changed, open []sighting) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.changed) == 0 {
		return nil, t.open
	}
	for _, item := range t.changed {
		item.dirty, changed = false, append(changed, item.sighting)
	}
	for _, item := range t.order {
		if !item.done() {
			open = append(open, item.sighting)
		}
	}
	t.changed, t.open = nil, open
	return changed, open
}

func (t *tracker) all() []sighting {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := make([]sighting, len(t.order))
	for i, item := range t.order {
		all[i] = item.sighting
	}
	return all
}

// feed is the tracker's cache.ReflectorStore for one resource.
type feed struct {
	*tracker
	resource  resource
	namespace string
	items     []*tracked
}

func (f *feed) Add(obj any) error    { f.see(obj, true); return nil }
func (f *feed) Update(obj any) error { f.see(obj, true); return nil }
func (f *feed) Delete(obj any) error { f.see(obj, false); return nil }
func (f *feed) Resync() error        { return nil }

func (f *feed) Replace(list []any, _ string) error {
	listed := map[*tracked]bool{}
	for _, obj := range list {
		listed[f.see(obj, true)] = true
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, item := range f.items {
		if !listed[item] {
			f.set(item, f.goal.absent)
		}
	}
	return nil
}

// see records an object, and returns its entry if it is tracked.
func (f *feed) see(obj any, present bool) *tracked {
	o := object{obj.(*unstructured.Unstructured), f.resource}
	item := f.byID[idOf(o)]
	if item == nil || item.uid != o.GetUID() {
		return nil
	}
	now, report := f.goal.absent, o.status().Trimtab
	if present {
		now = f.goal.present(o)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	item.report = report
	f.set(item, now)
	return item
}
