package binding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// The kinds of config.
const (
	KindProviderConfig        = "ProviderConfig"
	KindClusterProviderConfig = "ClusterProviderConfig"
	KindStoreConfig           = "StoreConfig"
)

const defaultConfig = "default"

// Family is one provider's kinds in one scope.
type Family struct {
	// Cloud is the provider's name.
	Cloud string
	// Namespaced means the groups that end in .m.crossplane.io.
	Namespaced bool
}

// configVersions holds the served version of each kind of config and usage, by group and kind.
var configVersions = sync.OnceValue(func() map[schema.GroupKind]string {
	versions := map[schema.GroupKind]string{}
	for gvk := range servedScheme().AllKnownTypes() {
		if slices.Contains([]string{KindProviderConfig, KindClusterProviderConfig, KindStoreConfig, KindUsage}, gvk.Kind) {
			versions[gvk.GroupKind()] = gvk.Version
		}
	}
	return versions
})

// FamilyOf returns the family of a group such as rds.aws.m.crossplane.io: that of
// the longest ending of the group which has a ProviderConfig.
func FamilyOf(group string) Family {
	rest, namespaced := strings.CutSuffix(strings.TrimSuffix(group, ".crossplane.io"), ".m")
	f := Family{Cloud: rest, Namespaced: namespaced}
	for strings.Contains(f.Cloud, ".") && f.GVK(KindProviderConfig).Version == "" {
		_, f.Cloud, _ = strings.Cut(f.Cloud, ".")
	}
	return f
}

// Group returns the family's group of configs.
func (f Family) Group() string {
	if f.Namespaced {
		return f.Cloud + ".m.crossplane.io"
	}
	return f.Cloud + ".crossplane.io"
}

// Kinds returns the family's kinds of config.
func (f Family) Kinds() []string {
	return slices.DeleteFunc([]string{KindProviderConfig, KindStoreConfig, KindClusterProviderConfig}, func(kind string) bool {
		return f.GVK(kind).Version == ""
	})
}

// ProviderKinds is Kinds without StoreConfig.
func (f Family) ProviderKinds() []string {
	return slices.DeleteFunc(f.Kinds(), func(kind string) bool { return kind == KindStoreConfig })
}

// GVK returns the type of one of the family's configs, or of its usage. One that is not served has no version.
func (f Family) GVK(kind string) schema.GroupVersionKind {
	gk := schema.GroupKind{Group: f.Group(), Kind: kind}
	return gk.WithVersion(configVersions()[gk])
}

// ConfigKey names a ProviderConfig, ClusterProviderConfig or StoreConfig.
type ConfigKey struct {
	Family
	Kind string
	client.ObjectKey
}

// Key returns the config that an object of the given namespace means by a kind and a name.
func (f Family) Key(kind, namespace, name string) ConfigKey {
	if kind == KindClusterProviderConfig {
		namespace = ""
	}
	return ConfigKey{Family: f, Kind: kind, ObjectKey: client.ObjectKey{Namespace: namespace, Name: name}}
}

func (k ConfigKey) String() string { return ObjectName(k.Kind, k.Namespace, k.Name) }

// ObjectName writes an object's name as Kind/name or Kind/namespace/name.
func ObjectName(kind, namespace, name string) string {
	if namespace == "" {
		return kind + "/" + name
	}
	return kind + "/" + namespace + "/" + name
}

// ProviderConfigOf returns the config that a managed object of the given cloud acts with.
func ProviderConfigOf(cloud string, mg resource.Managed) ConfigKey {
	switch mg := mg.(type) {
	case resource.ModernManaged:
		f := Family{Cloud: cloud, Namespaced: true}
		if ref := mg.GetProviderConfigReference(); ref != nil {
			return f.Key(cmp.Or(ref.Kind, KindClusterProviderConfig), mg.GetNamespace(), ref.Name)
		}
		return f.Key(KindClusterProviderConfig, "", defaultConfig)
	case resource.ProviderConfigReferencer:
		if ref := mg.GetProviderConfigReference(); ref != nil {
			return Family{Cloud: cloud}.Key(KindProviderConfig, "", ref.Name)
		}
	}
	return Family{Cloud: cloud}.Key(KindProviderConfig, "", defaultConfig)
}

// StoreConfigOf returns the store that a managed object publishes to, if any.
func StoreConfigOf(f Family, mg common.Managed) (ConfigKey, bool) {
	target := mg.GetPublishing().PublishConnectionDetailsTo
	if target == nil {
		return ConfigKey{}, false
	}
	name := defaultConfig
	if target.ConfigRef != nil {
		name = target.ConfigRef.Name
	}
	return f.Key(KindStoreConfig, mg.GetNamespace(), name), true
}

// CheckConfigReferences refuses the one policy of Crossplane's reference type that a config's cannot honour.
func CheckConfigReferences(mg common.Managed) error {
	optional := func(ref *xpv2.Reference) bool { return ref != nil && ref.Policy.IsResolutionPolicyOptional() }
	const refusal = "%s.policy.resolution cannot be Optional, since the object needs that config: remove it"
	if legacy, ok := mg.(resource.ProviderConfigReferencer); ok && optional(legacy.GetProviderConfigReference()) {
		return fmt.Errorf(refusal, "spec.providerConfigRef")
	}
	if target := mg.GetPublishing().PublishConnectionDetailsTo; target != nil && optional(target.ConfigRef) {
		return fmt.Errorf(refusal, "spec.publishConnectionDetailsTo.configRef")
	}
	return nil
}

// PublishedName returns the name of the ProviderConfig that mg publishes, or "".
func PublishedName(mg common.Managed) string {
	if target := mg.GetPublishing().PublishProviderConfigTo; target != nil {
		return cmp.Or(target.Name, mg.GetName())
	}
	return ""
}

// BaseOf returns the config whose credentials cfg builds on, if there is one. cfg may be nil.
func BaseOf(key ConfigKey, cfg config.Object) (ConfigKey, bool) {
	if cfg == nil {
		return ConfigKey{}, false
	}
	base := cfg.Base()
	if base == nil {
		return ConfigKey{}, false
	}
	defaultKind := key.Kind
	if key.Kind == KindStoreConfig {
		defaultKind = KindProviderConfig
	}
	family := Family{Cloud: cmp.Or(base.Provider, key.Cloud), Namespaced: key.Namespaced}
	return family.Key(cmp.Or(base.Kind, defaultKind), key.Namespace, base.Name), true
}

// Types makes empty objects and lists of Trimtab's kinds.
type Types struct{ scheme *runtime.Scheme }

// NewTypes knows every kind that Trimtab serves.
func NewTypes() Types { return Types{servedScheme()} }

// NewConfig returns an empty config of one of f.Kinds.
func (t Types) NewConfig(f Family, kind string) config.Object {
	object, _ := t.scheme.New(f.GVK(kind))
	return object.(config.Object)
}

// NewUsage returns an empty usage.
func (t Types) NewUsage(f Family) config.Usage {
	object, _ := t.scheme.New(f.GVK(KindUsage))
	return object.(config.Usage)
}

// Check refuses a key that no config can have.
func (k ConfigKey) Check() error {
	if k.Kind != KindUsage && k.GVK(k.Kind).Version != "" && (k.Namespace != "") == (k.Namespaced && k.Kind != KindClusterProviderConfig) {
		return nil
	}
	return kind.Invalid.Errorf("providerConfigRef.kind cannot be %q here: a namespaced object uses a ProviderConfig or a ClusterProviderConfig, and a cluster-scoped config one of its own kind", k.Kind)
}
