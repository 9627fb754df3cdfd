package apply

import (
	"context"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// Sighting is what was last seen of one object.
type Sighting struct {
	Key graph.Key
	Standing
	Report common.Report
	task   *task
}

// Wait returns the time for which the error that holds the object up is waited out, or nil.
func (s Sighting) Wait() *common.Retrying {
	switch w := s.Report.Write; {
	case s.Outlook != common.OutlookProgressing || s.Text == NotYetSeen:
		return nil
	case s.Report.Retrying == nil && w != nil && w.Error != "" && strings.Contains(s.Text, w.Error):
		return w.Retrying
	}
	return s.Report.Retrying
}

// tracker watches objects and keeps their standing. It is a watch's store, and
// keeps no copy of what it sees, so that following ten thousand costs little.
type tracker struct {
	goal goal

	mu      sync.Mutex
	order   []*tracked
	byKey   map[graph.Key]*tracked
	changed []*tracked
	open    []Sighting
}

type tracked struct {
	Sighting
	dirty bool
}

// track follows objects until ctx ends. It calls fail if it may not.
func (r *run) track(ctx context.Context, tasks []*task, g goal, fail func(error)) (*tracker, error) {
	t := &tracker{goal: g, byKey: map[graph.Key]*tracked{}}
	feeds := map[schema.GroupVersionKind]*feed{}
	for _, task := range tasks {
		item := &tracked{Sighting: Sighting{Key: task.Key(), task: task}}
		t.order, t.byKey[item.Key] = append(t.order, item), item
		t.set(item, Standing{common.OutlookProgressing, NotYetSeen})
		f := feeds[task.GVK()]
		if f == nil {
			f = &feed{tracker: t, namespace: task.Namespace}
			feeds[task.GVK()] = f
		}
		if f.items = append(f.items, item); f.namespace != task.Namespace {
			f.namespace = metav1.NamespaceAll
		}
	}
	for gvk, f := range feeds {
		if err := r.Server.Watch(ctx, gvk, f.namespace, f, fail); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// set needs the lock.
func (t *tracker) set(item *tracked, now Standing) {
	if item.Standing != now && !item.dirty {
		item.dirty, t.changed = true, append(t.changed, item)
	}
	item.Standing = now
}

// poll returns the objects whose standing changed since the last call, and all that are not done.
func (t *tracker) poll() (changed, open []Sighting) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.changed) == 0 {
		return nil, t.open
	}
	for _, item := range t.changed {
		item.dirty, changed = false, append(changed, item.Sighting)
	}
	for _, item := range t.order {
		if !item.Done() {
			open = append(open, item.Sighting)
		}
	}
	t.changed, t.open = nil, open
	return changed, open
}

func (t *tracker) all() []Sighting {
	t.mu.Lock()
	defer t.mu.Unlock()
	all := make([]Sighting, len(t.order))
	for i, item := range t.order {
		all[i] = item.Sighting
	}
	return all
}

// feed is the tracker's cache.ReflectorStore for one kind.
type feed struct {
	*tracker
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
			f.set(item, f.goal.without(item.task))
		}
	}
	return nil
}

// see records an object, and returns its entry if it is tracked.
func (f *feed) see(obj any, present bool) *tracked {
	u := obj.(*unstructured.Unstructured)
	item := f.byKey[graph.KeyOf(u)]
	if item == nil || item.task.uid != u.GetUID() {
		return nil
	}
	now, report := f.goal.without(item.task), StatusOf(u).Trimtab
	if present {
		now = f.goal.present(item.task, u)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	item.Report = report
	f.set(item, now)
	return item
}
