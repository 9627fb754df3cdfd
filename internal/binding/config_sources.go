package binding

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/fieldpath"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Source is an object that publishes a ProviderConfig.
type Source struct {
	common.Managed
	schema.GroupKind
}

func (s Source) String() string { return ObjectName(s.Kind, s.GetNamespace(), s.GetName()) }

// PublisherOf describes an object of a family to its provider, for the config that it publishes.
func PublisherOf(f Family, mg common.Managed) kind.Publisher {
	own := ProviderConfigOf(f.Cloud, mg)
	p := kind.Publisher{Object: mg, ActsWith: config.Reference{Name: own.Name}}
	if own.Namespaced {
		p.ActsWith.Kind = own.Kind
	}
	return p
}

// publishingKinds returns the kinds that can publish a ProviderConfig of a family.
func (c *Clouds) publishingKinds(f Family) []schema.GroupVersionKind {
	provider, publishes := c.Provider(f).(kind.PublishedTo)
	if !publishes {
		return nil
	}
	var kinds []schema.GroupVersionKind
	for _, gvk := range provider.PublishingKinds() {
		if f.Namespaced {
			gvk.Group = NamespacedGroup(gvk.Group)
		}
		kinds = append(kinds, gvk)
	}
	return kinds
}

// publishingOwner returns the controller of cfg, if it is of a kind that publishes such configs.
func (c *Clouds) publishingOwner(f Family, cfg config.Object) (*metav1.OwnerReference, bool) {
	owner := metav1.GetControllerOfNoCopy(cfg)
	return owner, owner != nil && slices.Contains(c.publishingKinds(f), schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
}

// sources returns the objects of a namespace that publish a config of a family,
// by kind and name. They share memory with the cache.
func (c *Clouds) sources(ctx context.Context, f Family, namespace string) ([]Source, error) {
	var sources []Source
	var errs []error
	for _, gvk := range c.publishingKinds(f) {
		errs = append(errs, each(ctx, c.reader, c.Types, gvk, func(mg common.Managed) {
			if PublishedName(mg) != "" {
				sources = append(sources, Source{mg, gvk.GroupKind()})
			}
		}, client.InNamespace(namespace)))
	}
	slices.SortFunc(sources, func(a, b Source) int { return strings.Compare(a.String(), b.String()) })
	return sources, errors.Join(errs...)
}

// sourceOf returns the object that published cfg, or that will if cfg is nil. An
// object that cannot be read counts as absent: that only shortens a message, or
// withholds an exception to the rules for namespaces.
func (c *Clouds) sourceOf(ctx context.Context, key ConfigKey, cfg config.Object) (Source, bool) {
	if key.Kind != KindProviderConfig {
		return Source{}, false
	}
	if cfg == nil {
		sources, _ := c.sources(ctx, key.Family, key.Namespace)
		if i := slices.IndexFunc(sources, func(s Source) bool { return PublishedName(s) == key.Name }); i >= 0 {
			return sources[i], true
		}
		return Source{}, false
	}
	owner, published := c.publishingOwner(key.Family, cfg)
	if !published {
		return Source{}, false
	}
	object, _ := c.scheme.New(schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind))
	mg, ok := object.(common.Managed)
	ok = ok && c.reader.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: owner.Name}, mg) == nil
	return Source{mg, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()}, ok && mg.GetUID() == owner.UID
}

func (c *Clouds) explainMissing(ctx context.Context, key ConfigKey, missing error) error {
	source, ok := c.sourceOf(ctx, key, nil)
	if !ok {
		return fmt.Errorf("%w: apply it, or name another in providerConfigRef", missing)
	}
	if known := source.GetCondition(common.TypeSecretKnown); known.Reason == common.ReasonLost {
		return fmt.Errorf("%w, and %s cannot publish it, since its secret is lost: delete that object and apply it anew", missing, source)
	}
	return fmt.Errorf("%w yet: %w %s to publish it", missing, ErrWaiting, source)
}

// checkCycle follows what a config depends on: the config that it builds on, or
// the one that its source acts with. cfg is nil if the config does not exist.
func (c *Clouds) checkCycle(ctx context.Context, key ConfigKey, cfg config.Object) error {
	var path []string
	for !slices.Contains(path, key.String()) {
		path = append(path, key.String())
		if base, ok := BaseOf(key, cfg); ok {
			key = base
		} else if source, ok := c.sourceOf(ctx, key, cfg); ok && FamilyOf(source.Group) == key.Family {
			path, key = append(path, source.String()), ProviderConfigOf(key.Cloud, source.Managed)
		} else {
			return nil
		}
		cfg, _ = c.Config(ctx, key)
	}
	cycle := slices.Concat(path[slices.Index(path, key.String()):], []string{key.String()})
	return kind.Blocked.Errorf("the configs form a cycle, %s: point one providerConfigRef at a config with credentials of its own",
		strings.Join(cycle, " needs "))
}

// StringField returns the string at a path of an object of any kind, or "".
func StringField(object runtime.Object, path string) string {
	paved, err := fieldpath.PaveObject(object)
	if err != nil {
		return ""
	}
	value, _ := paved.GetString(path)
	return value
}
