package preview

import (
	"cmp"
	"maps"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// table holds the objects of one kind. They are replaced, never changed.
type table struct {
	load sync.Once
	err  error
	// listed says that objects holds all that are stored. Otherwise they are read one by one.
	listed bool

	mu sync.RWMutex
	// objects holds nil for one that is known to be absent.
	objects map[client.ObjectKey]client.Object
	// index keeps a selector from scanning the table. It may hold objects that no longer match.
	index map[term]sets.Set[client.ObjectKey]
}

// term is a label or, with no key, a namespace.
type term struct{ key, value string }

func newTable() *table {
	return &table{objects: map[client.ObjectKey]client.Object{}, index: map[term]sets.Set[client.ObjectKey]{}}
}

func (t *table) get(key client.ObjectKey) (o client.Object, known bool) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	o, known = t.objects[key]
	return o, known || t.listed
}

// put stores a change.
func (t *table) put(o client.Object) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.set(client.ObjectKeyFromObject(o), o)
}

// learn stores what was read, unless a change covers it, and returns whichever stands.
func (t *table) learn(key client.ObjectKey, stored client.Object) client.Object {
	t.mu.Lock()
	defer t.mu.Unlock()
	o := cmp.Or(t.objects[key], stored)
	t.set(key, o)
	return o
}

func (t *table) set(key client.ObjectKey, o client.Object) {
	if t.objects[key] = o; o == nil {
		return
	}
	add := func(at term) {
		if t.index[at] == nil {
			t.index[at] = sets.New[client.ObjectKey]()
		}
		t.index[at].Insert(key)
	}
	add(term{value: key.Namespace})
	for label, value := range o.GetLabels() {
		add(term{label, value})
	}
}

func (t *table) matching(o *client.ListOptions) (selected []client.Object) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	candidates, count := maps.Keys(t.objects), len(t.objects)
	for _, at := range termsOf(o) {
		if keys := t.index[at]; len(keys) < count {
			candidates, count = maps.Keys(keys), len(keys)
		}
	}
	for key := range candidates {
		if object := t.objects[key]; object != nil && (o.Namespace == "" || o.Namespace == key.Namespace) &&
			(o.LabelSelector == nil || o.LabelSelector.Matches(labels.Set(object.GetLabels()))) {
			selected = append(selected, object)
		}
	}
	return selected
}

// termsOf returns what each match must have.
func termsOf(o *client.ListOptions) (terms []term) {
	if o.Namespace != "" {
		terms = append(terms, term{value: o.Namespace})
	}
	if o.LabelSelector == nil {
		return terms
	}
	requirements, _ := o.LabelSelector.Requirements()
	for _, r := range requirements {
		if r.Operator() == selection.Equals {
			terms = append(terms, term{r.Key(), r.ValuesUnsorted()[0]})
		}
	}
	return terms
}
