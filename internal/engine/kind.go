// Package engine keeps the rules that every kind shares: ownership, proof of
// absence, crash-safe creates and passwords, and paced writes.
//
// Examine reads the cloud and decides, and a plan prints that. Reconcile makes
// the same examination, and goes on to act on it.
package engine

import (
	"cmp"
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
	Petitioner
	Info() Info
	// New returns an empty object of one scope.
	New(namespaced bool) common.Managed

	// Check refuses what can be refused offline, and returns any warnings.
	Check(mg common.Managed) (warnings []string, err error)
	// CheckCreate refuses, offline, a spec that can describe a resource but cannot make one.
	CheckCreate(mg common.Managed) error
	// MakesSecret reports whether Trimtab would hold the only copy of a password or key.
	MakesSecret(mg common.Managed) bool

	// FieldsOf returns the fields with the classes that they have for one object.
	FieldsOf(mg common.Managed) []schema.Field
	// Traits returns what the object's spec says of it.
	Traits(mg common.Managed) Traits
	// Holdings returns the names that no other object can have too.
	Holdings(mg common.Managed) []Holding
	// GroupClaims returns the keys under which a member of a group is found by the others.
	GroupClaims(mg common.Managed) []string
	// CheckOrder refuses, offline, an order that the object cannot carry out.
	CheckOrder(mg common.Managed, o kind.Order) error
	// Facts returns what is worth telling of the resource as it was last seen.
	Facts(mg common.Managed) []kind.Fact
	// Declared returns the annotation that records what a stored object has
	// declared. An object of format 1 records no fields there, so they come from its spec.
	Declared(stored common.Managed) string
	// Examine reads the cloud and decides. It writes to nothing but mg, where it
	// leaves the annotations and the status that a Reconcile would.
	Examine(ctx context.Context, env *Env, mg common.Managed) Findings
	// Differences is the comparison alone: it publishes nothing, even in a preview.
	Differences(ctx context.Context, env *Env, mg common.Managed) []schema.Change
	// Reconcile makes one pass over an object, and at most one change to the cloud.
	Reconcile(ctx context.Context, env *Env, mg common.Managed, m *Memory, store Store) (Outcome, error)
}

// Info describes a kind.
type Info struct {
	Cloud Cloud
	// Cluster and Namespaced are the kind's names in the two scopes.
	Cluster, Namespaced kschema.GroupVersionKind
	Fields              []schema.Field
	Links               []binding.Link
	// MemberFields are Fields as they are for a resource that serves in another, if the kind has such.
	MemberFields []schema.Field
	// Resource is the same for the kinds that stand for the same resources, and is the cluster-scoped name of one of them.
	Resource kschema.GroupKind
	// MarkedAs is the kind's name in marks.
	MarkedAs string
	// Permissions are all that some spec of the kind can need.
	Permissions []kind.Permission
	// Regional says that the spec has a region, and that each region has a list of its own.
	Regional bool
	// CloudNamed says that the cloud chooses the external name.
	CloudNamed bool
	// Marked says that a resource has room for a mark of its own.
	Marked bool
	// FixedMark says that the mark stays as the create wrote it.
	FixedMark bool
	// LeftByOthers is as in kind.Definition.
	LeftByOthers bool
	// InServer is as in kind.ProviderInfo.
	InServer bool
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
	info                 Info
	def                  kind.Definition[P, O]
	schema, memberSchema schema.Schema[P]
	cluster, namespaced  common.Typed[P, O]
	connect              func(ctx context.Context, env *Env, mg common.Managed, region string) (link[P, O], error)
	classify             func(error) error
	// targets holds every kind, by its cluster-scoped name.
	targets map[kschema.GroupKind]tieTarget
	// cloudNamed says that the cloud chooses ids; marked, that a resource has a mark
	// of its own; issues, that its create returns a secret; glances, that its Client is a Glancer.
	cloudNamed, marked, issues, glances bool
}

// newTyped learns from sample, which is never called, what the kind's clients can do.
func newTyped[P, O any](cloud Cloud, def kind.Definition[P, O], sample kind.Client[P, O], cluster, namespaced common.Typed[P, O]) *typed[P, O] {
	k := &typed[P, O]{def: def, schema: schema.For[P](), cluster: cluster, namespaced: namespaced}
	_, k.cloudNamed = sample.(kind.Finder[P, O])
	_, k.marked = sample.(kind.Marker[P, O])
	_, k.issues = sample.(kind.Issuer[P])
	_, k.glances = sample.(kind.Glancer[P, O])
	k.marked = k.marked || def.FixedMark
	k.info = Info{
		Cloud: cloud, Cluster: gvkOf(cluster), Namespaced: gvkOf(namespaced),
		Fields: k.schema.Fields, Links: binding.Links(reflect.TypeFor[P]()), Permissions: def.Permissions.Summary(),
		CloudNamed: k.cloudNamed, Marked: k.marked, FixedMark: def.FixedMark, LeftByOthers: def.LeftByOthers,
	}
	k.info.Resource = cmp.Or(def.SameAs, k.info.Cluster.GroupKind())
	if def.AsMember != nil {
		k.admitMembers()
	}
	if k.info.MarkedAs = k.info.Cluster.GroupKind().String(); def.UngroupedMark {
		k.info.MarkedAs = k.info.Cluster.Kind
	}
	for _, f := range k.info.Fields {
		k.info.Regional = k.info.Regional || (f.Class == schema.Region && !def.ListSpansRegions)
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
