package binding

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis"
	awsv1beta1 "github.com/trimtab-cloud/trimtab/apis/aws/v1beta1"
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

// Family is one cloud's kinds in one scope.
type Family struct {
	// Cloud is aws or gcp.
	Cloud string
	// Namespaced means the groups that end in .m.crossplane.io.
	Namespaced bool
}

// FamilyOf returns the family of a group such as rds.aws.m.crossplane.io.
func FamilyOf(group string) Family {
	rest, namespaced := strings.CutSuffix(strings.TrimSuffix(group, ".crossplane.io"), ".m")
	return Family{Cloud: rest[strings.LastIndex(rest, ".")+1:], Namespaced: namespaced}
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
	if f.Namespaced {
		return []string{KindProviderConfig, KindStoreConfig, KindClusterProviderConfig}
	}
	return []string{KindProviderConfig, KindStoreConfig}
}

// GVK returns the type of one of the family's configs, or of its usage.
func (f Family) GVK(kind string) schema.GroupVersionKind {
	version := "v1beta1"
	if strings.HasPrefix(kind, KindStoreConfig) {
		version = "v1alpha1"
	}
	return schema.GroupVersionKind{Group: f.Group(), Version: version, Kind: kind}
}

func (f Family) iam(kind string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: "iam." + f.Group(), Version: "v1beta1", Kind: kind}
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

// BaseOf returns the AWS config whose credentials cfg builds on, if there is one.
func BaseOf(key ConfigKey, cfg config.Object) (ConfigKey, bool) {
	var ref *config.Reference
	own := KindProviderConfig
	switch cfg := cfg.(type) {
	case awsv1beta1.Config:
		ref, own = cfg.GetSpec().Credentials.ProviderConfigRef, key.Kind
	case config.Store:
		if store := cfg.GetSpec().SecretsManager; store != nil {
			ref = cmp.Or(store.ProviderConfigRef, &config.Reference{Name: defaultConfig})
		}
	}
	if ref == nil {
		return ConfigKey{}, false
	}
	return Family{Cloud: "aws", Namespaced: key.Namespaced}.Key(cmp.Or(ref.Kind, own), key.Namespace, ref.Name), true
}

// Types makes empty objects and lists of Trimtab's kinds.
type Types struct{ scheme *runtime.Scheme }

// NewTypes knows every kind that Trimtab serves.
func NewTypes() Types { return Types{apis.NewScheme()} }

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
	if slices.Contains(k.Kinds(), k.Kind) && (k.Namespace != "") == (k.Namespaced && k.Kind != KindClusterProviderConfig) {
		return nil
	}
	return kind.Invalid.Errorf("providerConfigRef.kind cannot be %q here: a namespaced object uses a ProviderConfig or a ClusterProviderConfig, and a cluster-scoped config one of its own kind", k.Kind)
}
