// Package engine keeps the rules that every kind shares: ownership, proof of
// absence, crash-safe creates and passwords, and paced writes.
//
// A Pass examines one object and decides. Reconciling goes on to act on that
// decision; a plan stops there.
package engine

import (
	"context"
	"fmt"
	"reflect"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

var scheme = sync.OnceValue(apis.NewScheme)

// Kind is one kind of resource, in both scopes, with its types hidden.
type Kind interface {
	Surveyor
	Info() Info
	// New returns an empty object of one scope.
	New(namespaced bool) common.Managed

	// Check refuses what can be refused offline, and returns any warnings.
	Check(mg common.Managed) (warnings []string, err error)
	// CheckCreate refuses, offline, a spec that can describe a resource but cannot make one.
	CheckCreate(mg common.Managed) error
	// MakesSecret reports whether Trimtab would hold the only copy of a password or key.
	MakesSecret(mg common.Managed) bool

	// Examine reads the cloud and decides, writing to nothing but mg, where it
	// leaves the annotations and observed state that the caller may persist.
	Examine(ctx context.Context, env *Env, mg common.Managed, m *Memory) Pass

	// Orphan lets go of a deleted object whose resource stays.
	Orphan(ctx context.Context, env *Env, mg common.Managed) error
}

// Info describes a kind.
type Info struct {
	Cloud Cloud
	// Cluster and Namespaced are the kind's names in the two scopes.
	Cluster, Namespaced kschema.GroupVersionKind
	Fields              []schema.Field
	Links               []binding.Link
	// MarkedAs is the kind's name in marks and in the names of kept records.
	MarkedAs string
	// Actions are the cloud permissions that the kind needs.
	Actions []string
	// Regional says that the spec has a region.
	Regional bool
	// CloudNamed says that the cloud chooses the external name.
	CloudNamed bool
	// FixedMark says that the mark stays as the create wrote it.
	FixedMark bool
}

// GVK returns the kind's name in one scope.
func (i Info) GVK(namespaced bool) kschema.GroupVersionKind {
	if namespaced {
		return i.Namespaced
	}
	return i.Cluster
}

// typed implements Kind.
type typed[P, O any] struct {
	info                Info
	def                 kind.Definition[P, O]
	schema              schema.Schema[P]
	cluster, namespaced common.Typed[P, O]
	connect             func(ctx context.Context, env *Env, mg common.Managed, region string) (link[P, O], error)
	classify            func(error) error
	// cloudNamed says that the cloud chooses ids; marked, that a resource has a mark of its own.
	cloudNamed, marked bool
}

// newTyped learns from sample, which is never called, what the kind's clients can do.
func newTyped[P, O any](cloud Cloud, def kind.Definition[P, O], sample kind.Client[P, O], cluster, namespaced common.Typed[P, O]) *typed[P, O] {
	k := &typed[P, O]{def: def, schema: schema.For[P](), cluster: cluster, namespaced: namespaced}
	_, k.cloudNamed = sample.(kind.Finder[P, O])
	_, k.marked = sample.(kind.Marker[P, O])
	k.marked = k.marked || def.FixedMark
	k.info = Info{
		Cloud: cloud, Cluster: gvkOf(cluster), Namespaced: gvkOf(namespaced),
		Fields: k.schema.Fields, Links: binding.Links(reflect.TypeFor[P]()), Actions: def.Actions,
		CloudNamed: k.cloudNamed, FixedMark: def.FixedMark,
	}
	if k.info.MarkedAs = k.info.Cluster.GroupKind().String(); def.UngroupedMark {
		k.info.MarkedAs = k.info.Cluster.Kind
	}
	for _, f := range k.info.Fields {
		k.info.Regional = k.info.Regional || f.Class == schema.Region
	}
	return k
}

func gvkOf(mg common.Managed) kschema.GroupVersionKind {
	gvk, err := apiutil.GVKForObject(mg, scheme())
	if err != nil {
		panic(err)
	}
	return gvk
}

func (k *typed[P, O]) Info() Info { return k.info }

func (k *typed[P, O]) New(namespaced bool) common.Managed {
	mg := Copy(k.cluster)
	if namespaced {
		mg = Copy(k.namespaced)
	}
	mg.GetObjectKind().SetGroupVersionKind(k.info.GVK(namespaced))
	return mg
}

// own returns mg with its types. Handing a Kind another kind's object is a programming error.
func (k *typed[P, O]) own(mg common.Managed) common.Typed[P, O] {
	t, fits := mg.(common.Typed[P, O])
	if !fits {
		panic(fmt.Sprintf("%T is no %s", mg, k.info.Cluster.Kind))
	}
	return t
}

// Copy returns a deep copy of an object.
func Copy[M common.Managed](mg M) M {
	copied, _ := mg.DeepCopyObject().(M)
	return copied
}

// Assign makes one object a shallow copy of another of the same type.
func Assign(to, from common.Managed) {
	reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem())
}
