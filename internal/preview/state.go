// Package preview lets the engine run without side effects: against clouds that
// refuse writes, and against objects whose changes stay in memory.
package preview

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"sync"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// Stored reads the objects of an API server or of a state directory.
type Stored interface {
	client.Reader
	RESTMapper() meta.RESTMapper
}

// Options say what a preview looks at.
type Options struct {
	// Stored is nil where there is no state.
	Stored Stored
	// Clouds is made read-only.
	Clouds       binding.CloudOptions
	Installation string
	// Namespace is where the controller keeps passwords.
	Namespace string
}

// State is the stored objects with changes laid over them.
type State struct {
	// Client is nil: State has the methods that the engine calls, and no way to write through.
	client.Client
	// Env runs the engine on this state.
	Env *engine.Env

	stored Stored
	scheme *runtime.Scheme

	mu     sync.Mutex
	tables map[schema.GroupVersionKind]*table
}

// New returns a state that starts as the stored one.
func New(o Options) *State {
	s := &State{stored: o.Stored, scheme: apis.NewScheme(), tables: map[schema.GroupVersionKind]*table{}}
	o.Clouds.ReadOnly = true
	clouds, publisher := catalog.Connect(s, o.Clouds, o.Namespace)
	s.Env = &engine.Env{
		Reader: s, Clouds: clouds, Publisher: publisher,
		Installation: o.Installation, Namespace: o.Namespace, Preview: true,
	}
	return s
}

// Scheme implements client.Client.
func (s *State) Scheme() *runtime.Scheme { return s.scheme }

// GroupVersionKindFor implements client.Client.
func (s *State) GroupVersionKindFor(o runtime.Object) (schema.GroupVersionKind, error) {
	return apiutil.GVKForObject(o, s.scheme)
}

// RESTMapper implements client.Client. With no state it knows no other provider's kinds.
func (s *State) RESTMapper() meta.RESTMapper {
	if s.stored == nil {
		return meta.NewDefaultRESTMapper(nil)
	}
	return s.stored.RESTMapper()
}

// table lists each of Trimtab's kinds once. Secrets and other providers' objects
// may be many, and are read by name.
func (s *State) table(ctx context.Context, gvk schema.GroupVersionKind) (*table, error) {
	s.mu.Lock()
	if s.tables[gvk] == nil {
		s.tables[gvk] = newTable()
	}
	t := s.tables[gvk]
	s.mu.Unlock()
	t.load.Do(func() {
		switch ours := s.scheme.Recognizes(gvk); {
		case s.stored == nil && !ours:
			t.err = &meta.NoKindMatchError{GroupKind: gvk.GroupKind()}
		case s.stored == nil:
			t.listed = true
		case ours && gvk.Group != "":
			objects, err := s.listStored(ctx, gvk)
			for _, o := range objects {
				t.put(o)
			}
			// Someone who may read only one namespace can still read by name.
			if t.listed = err == nil || meta.IsNoMatchError(err); !t.listed && !apierrors.IsForbidden(err) {
				t.err = err
			}
		}
	})
	return t, t.err
}

func (s *State) listStored(ctx context.Context, gvk schema.GroupVersionKind, options ...client.ListOption) ([]client.Object, error) {
	empty, err := s.scheme.New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	if err != nil {
		return nil, err
	}
	if err := s.stored.List(ctx, empty.(client.ObjectList), options...); err != nil {
		return nil, fmt.Errorf("list %s objects: %w", gvk.Kind, err)
	}
	var objects []client.Object
	err = meta.EachListItem(empty, func(item runtime.Object) error {
		complete(item, gvk)
		objects = append(objects, item.(client.Object))
		return nil
	})
	return objects, err
}

// complete fills in what a stored object is read without. provider-gcp's CRDs have no managementPolicies,
// so before a take-over its objects lack the default that Trimtab's will give them. An empty list stays a pause.
func complete(o runtime.Object, gvk schema.GroupVersionKind) {
	o.GetObjectKind().SetGroupVersionKind(gvk)
	if mg, is := o.(common.Managed); is && mg.GetManagementPolicies() == nil {
		mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionAll})
	}
}

// Get implements client.Reader.
func (s *State) Get(ctx context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	gvk, err := s.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	t, err := s.table(ctx, gvk)
	if err != nil {
		return err
	}
	o, known := t.get(key)
	if !known {
		if err := s.stored.Get(ctx, key, into); err == nil {
			complete(into, gvk)
			o = into.DeepCopyObject().(client.Object)
		} else if !apierrors.IsNotFound(err) {
			return err
		}
		o = t.learn(key, o)
	}
	if o == nil {
		return apierrors.NewNotFound(schema.GroupResource{Group: gvk.Group, Resource: gvk.Kind}, key.Name)
	}
	return assign(into, o)
}

func assign(into, from client.Object) error {
	if u, is := into.(*unstructured.Unstructured); is && reflect.TypeOf(into) != reflect.TypeOf(from) {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(from)
		u.Object = content
		return err
	}
	if reflect.TypeOf(into) != reflect.TypeOf(from) {
		return fmt.Errorf("cannot read a %T into a %T", from, into)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(from.DeepCopyObject()).Elem())
	return nil
}

// Select returns objects of one of Trimtab's kinds or of the core group, in no
// order. They must not be changed.
func (s *State) Select(ctx context.Context, gvk schema.GroupVersionKind, options ...client.ListOption) ([]client.Object, error) {
	t, err := s.table(ctx, gvk)
	if err != nil {
		return nil, err
	}
	if !t.listed {
		stored, err := s.listStored(ctx, gvk, options...)
		if err != nil {
			return nil, err
		}
		for _, o := range stored {
			t.learn(client.ObjectKeyFromObject(o), o)
		}
	}
	return t.matching(new(client.ListOptions).ApplyOptions(options)), nil
}

// List implements client.Reader. The items share memory with the state.
func (s *State) List(ctx context.Context, into client.ObjectList, options ...client.ListOption) error {
	gvk, err := s.GroupVersionKindFor(into)
	if err != nil {
		return err
	}
	gvk.Kind = gvk.Kind[:len(gvk.Kind)-len("List")]
	if s.stored != nil && !s.scheme.Recognizes(gvk) {
		return s.stored.List(ctx, into, options...)
	}
	selected, err := s.Select(ctx, gvk, options...)
	if err != nil {
		return err
	}
	items := make([]runtime.Object, len(selected))
	for i, o := range selected {
		items[i] = o
	}
	return meta.SetList(into, items)
}

// Create keeps o in memory. Like a server, it gives it a uid.
func (s *State) Create(ctx context.Context, o client.Object, _ ...client.CreateOption) error {
	o.SetUID(cmp.Or(o.GetUID(), uuid.NewUUID()))
	return s.Update(ctx, o)
}

// Update keeps a copy of o in memory.
func (s *State) Update(ctx context.Context, o client.Object, _ ...client.UpdateOption) error {
	if u, is := o.(*unstructured.Unstructured); is && s.scheme.Recognizes(u.GroupVersionKind()) {
		typed, _ := s.scheme.New(u.GroupVersionKind())
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, typed); err != nil {
			return err
		}
		o = typed.(client.Object)
	}
	gvk, err := s.GroupVersionKindFor(o)
	if err != nil {
		return err
	}
	t, err := s.table(ctx, gvk)
	if err != nil {
		return err
	}
	kept := o.DeepCopyObject().(client.Object)
	kept.GetObjectKind().SetGroupVersionKind(gvk)
	t.put(kept)
	return nil
}

// Find returns a copy of an object of a kind in the scheme, or nil if there is none.
func (s *State) Find(ctx context.Context, gvk schema.GroupVersionKind, key client.ObjectKey) (client.Object, error) {
	empty, err := s.scheme.New(gvk)
	if err != nil {
		return nil, err
	}
	o := empty.(client.Object)
	if err := s.Get(ctx, key, o); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return o, nil
}
