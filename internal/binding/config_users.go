package binding

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// KindUsage is the kind that records the use of a config.
	KindUsage = "ProviderConfigUsage"
	// AnnotationStores lists, with commas, the StoreConfigs that a usage's object needs.
	AnnotationStores = "trimtab.io/store-configs"
	// LabelPrefixStore starts a usage's label for each of them.
	LabelPrefixStore = "trimtab.io/store-"

	// namedUsers is how many users a message names.
	namedUsers = 5
)

// UsageLabels returns the labels on the usages of a config.
func UsageLabels(key ConfigKey) map[string]string {
	name := key.Name
	if len(validation.IsValidLabelValue(name)) > 0 {
		name = kind.Fingerprint(name)
	}
	switch {
	case key.Kind == KindStoreConfig:
		return map[string]string{LabelPrefixStore + kind.Fingerprint(key.Name): name}
	case key.Namespaced:
		return map[string]string{xpv2.LabelKeyProviderName: name, xpv2.LabelKeyProviderKind: key.Kind}
	}
	return map[string]string{xpv2.LabelKeyProviderName: name}
}

// Users returns the usages of a config and of all that builds on it, sorted by
// their objects. They share memory with r's cache: copy one before changing it.
func (c *Clouds) Users(ctx context.Context, r client.Reader, key ConfigKey) ([]config.Usage, error) {
	keys, err := c.WithDependants(ctx, r, key)
	if err != nil {
		return nil, err
	}
	var users []config.Usage
	seen := map[types.UID]bool{}
	for _, k := range keys {
		err := each(ctx, r, c.Types, k.GVK(KindUsage), func(u config.Usage) {
			if !seen[u.GetUID()] {
				users, seen[u.GetUID()] = append(users, u), true
			}
		}, client.InNamespace(k.Namespace), client.MatchingLabels(UsageLabels(k)))
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(users, func(a, b config.Usage) int {
		if byName := strings.Compare(a.GetUse().ResourceReference.Name, b.GetUse().ResourceReference.Name); byName != 0 {
			return byName
		}
		return strings.Compare(UserName(a), UserName(b))
	})
	return users, nil
}

// WithDependants returns key, and the configs and stores that lead to it.
func (c *Clouds) WithDependants(ctx context.Context, r client.Reader, key ConfigKey) ([]ConfigKey, error) {
	keys := []ConfigKey{key}
	if provider := c.Provider(key.Family); provider == nil || !provider.Info().Chains || key.Kind == KindStoreConfig {
		return keys, nil
	}
	dependants := map[ConfigKey][]ConfigKey{}
	var kinds []ConfigKey
	for _, name := range slices.Sorted(maps.Keys(c.providers)) {
		// Any provider's StoreConfig may name this one's store.
		if name != key.Cloud {
			kinds = append(kinds, ConfigKey{Family: Family{name, key.Namespaced}, Kind: KindStoreConfig})
		}
	}
	for _, kind := range key.Kinds() {
		kinds = append(kinds, ConfigKey{Family: key.Family, Kind: kind})
	}
	for _, k := range kinds {
		if k.Kind == KindClusterProviderConfig && key.Namespace != "" {
			continue
		}
		err := each(ctx, r, c.Types, k.GVK(k.Kind), func(cfg config.Object) {
			k.ObjectKey = client.ObjectKeyFromObject(cfg)
			if base, ok := BaseOf(k, cfg); ok {
				dependants[base] = append(dependants[base], k)
			}
		}, client.InNamespace(key.Namespace))
		if err != nil {
			return nil, err
		}
	}
	for i := 0; i < len(keys); i++ {
		keys = append(keys, dependants[keys[i]]...)
		delete(dependants, keys[i]) // A cycle ends here.
	}
	return keys, nil
}

// each visits the objects of a kind. A kind that is not installed, or no longer, has none.
func each[T any](ctx context.Context, r client.Reader, t Types, gvk schema.GroupVersionKind, visit func(T), opts ...client.ListOption) error {
	list, err := t.scheme.New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	if err == nil {
		err = r.List(ctx, list.(client.ObjectList), append(opts, client.UnsafeDisableDeepCopy)...)
	}
	switch {
	case apimeta.IsNoMatchError(err) || apierrors.IsNotFound(err) || runtime.IsNotRegisteredError(err):
		return nil
	case err != nil:
		return fmt.Errorf("list %s objects: %w", gvk.Kind, err)
	}
	return apimeta.EachListItem(list, func(item runtime.Object) error {
		visit(item.(T))
		return nil
	})
}

// UserName names the object of a usage.
func UserName(u config.Usage) string {
	user := u.GetUse().ResourceReference
	return ObjectName(user.Kind, u.GetNamespace(), user.Name)
}

// NameUsers names the first few users, and counts the rest.
func NameUsers(users []config.Usage) string {
	var names []string
	for _, u := range users[:min(len(users), namedUsers)] {
		names = append(names, UserName(u))
	}
	if rest := len(users) - len(names); rest > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), rest)
	}
	return strings.Join(names, ", ")
}
