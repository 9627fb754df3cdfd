package graph

import (
	"cmp"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
)

// Key identifies an object. Namespace is empty for a cluster-scoped one.
type Key struct {
	schema.GroupKind
	Namespace, Name string
}

// KeyOf returns the identity of an object that knows its own kind.
func KeyOf(o client.Object) Key {
	return Key{GroupKind: o.GetObjectKind().GroupVersionKind().GroupKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// SecretKey returns the identity of a Secret.
func SecretKey(namespace, name string) Key {
	return Key{GroupKind: schema.GroupKind{Kind: "Secret"}, Namespace: namespace, Name: name}
}

// ConfigKey returns the identity of a config.
func ConfigKey(k binding.ConfigKey) Key {
	return Key{GroupKind: k.GVK(k.Kind).GroupKind(), Namespace: k.Namespace, Name: k.Name}
}

// Referred returns the object that one of user's references led to.
func Referred(user Key, ref common.ResolvedReference) Key {
	return Key{GroupKind: schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), Namespace: user.Namespace, Name: ref.Name}
}

// IsSecret reports whether the key is a Secret's.
func (k Key) IsSecret() bool { return k.GroupKind == schema.GroupKind{Kind: "Secret"} }

// IsNamespace reports whether the key is a Namespace's.
func (k Key) IsNamespace() bool { return k.GroupKind == schema.GroupKind{Kind: "Namespace"} }

// ObjectKey returns the key as a client takes it.
func (k Key) ObjectKey() client.ObjectKey {
	return client.ObjectKey{Namespace: k.Namespace, Name: k.Name}
}

// String returns Kind/name or Kind/namespace/name.
func (k Key) String() string { return binding.ObjectName(k.Kind, k.Namespace, k.Name) }

// Compare orders keys by kind, namespace, name and group.
func (k Key) Compare(o Key) int {
	return cmp.Or(cmp.Compare(k.Kind, o.Kind), cmp.Compare(k.Namespace, o.Namespace), cmp.Compare(k.Name, o.Name), cmp.Compare(k.Group, o.Group))
}

// alias is a key for something that no object's key names: a cloud resource or
// an identity. No API group contains a colon, so it cannot clash with one.
func alias(of schema.GroupKind, place, name string) Key {
	return Key{GroupKind: schema.GroupKind{Group: "alias:" + of.Group, Kind: of.Kind}, Namespace: place, Name: name}
}
