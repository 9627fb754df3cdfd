// Package engine keeps the rules that every kind shares: ownership, proof of
// absence, crash-safe creates and passwords, and paced writes.
//
// A Pass examines one object and decides. Reconciling goes on to act on that
// decision; a plan stops there.
package engine

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"sync"

	kschema "k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

var scheme = sync.OnceValue(apis.NewScheme)

// Kind is one kind of resource, in both scopes, with its types hidden.
type Kind interface {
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

	// Read returns one resource. like gives the scope, namespace and provider config.
	Read(ctx context.Context, env *Env, like common.Managed, region, id string) (Found, error)
	// Survey returns all resources of this kind, as Read would.
	Survey(ctx context.Context, env *Env, like common.Managed, region string) iter.Seq2[Found, error]
}

// Cloud names a provider.
type Cloud string

// The clouds.
const (
	CloudAWS Cloud = "aws"
	CloudGCP Cloud = "gcp"
)

// Info describes a kind.
type Info struct {
	Cloud Cloud
	// Cluster and Namespaced are the kind's names in the two scopes.
	Cluster, Namespaced kschema.GroupVersionKind
	Fields              []schema.Field
	Links               []binding.Link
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

// link is a Client together with where it leads.
type link[P, O any] struct {
	kind.Client[P, O]
	location kind.Location
	// scope is the same for all links that see the same resources.
	scope string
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

// AWS makes a Kind of an AWS resource, given an empty object of each scope.
func AWS[P, O any](def kind.Definition[P, O], newClient func(*aws.Session) kind.Client[P, O], cluster, namespaced common.Typed[P, O]) Kind {
	k := newTyped(CloudAWS, def, newClient(&aws.Session{}), cluster, namespaced)
	k.classify = aws.Classify
	k.connect = func(ctx context.Context, env *Env, mg common.Managed, region string) (link[P, O], error) {
		s, err := env.Clouds.AWS(ctx, mg, region)
		if err == nil && region == "" && k.info.Regional {
			s, err = env.Clouds.AWS(ctx, mg, s.Region)
		}
		if err != nil {
			return link[P, O]{}, err
		}
		return link[P, O]{Client: newClient(s), location: s.Location(), scope: s.Key()}, nil
	}
	return k
}

// GCP makes a Kind of a Google Cloud resource, given an empty object of each scope.
func GCP[P, O any](def kind.Definition[P, O], newClient func(*gcp.Session) kind.Client[P, O], cluster, namespaced common.Typed[P, O]) Kind {
	k := newTyped(CloudGCP, def, newClient(&gcp.Session{}), cluster, namespaced)
	k.classify = gcp.Classify
	k.connect = func(ctx context.Context, env *Env, mg common.Managed, _ string) (link[P, O], error) {
		s, err := env.Clouds.GCP(ctx, mg)
		if err != nil {
			return link[P, O]{}, err
		}
		return link[P, O]{Client: newClient(s), location: s.Location(), scope: s.Key()}, nil
	}
	return k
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
