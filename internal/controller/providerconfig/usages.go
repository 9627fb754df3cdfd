package providerconfig

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Usages records which config and store each managed object uses.
type Usages struct {
	client client.Client
	types  binding.Types
}

// NewUsages returns Usages that write with c.
func NewUsages(c client.Client) *Usages { return &Usages{client: c, types: binding.NewTypes()} }

// Track records the use. Call it before using the config. It writes only when
// something has changed.
func (u *Usages) Track(ctx context.Context, mg common.Managed) error {
	usage, gvk, err := u.usageOf(mg)
	if err != nil {
		return err
	}
	key := binding.ProviderConfigOf(binding.FamilyOf(gvk.Group).Cloud, mg)
	if err := key.Check(); err != nil {
		return err
	}
	err = u.client.Get(ctx, client.ObjectKeyFromObject(usage), usage)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read the usage of %s: %w", key, err)
	}
	before := usage.DeepCopyObject().(config.Usage)
	describeUse(usage, mg, gvk, key)
	switch {
	case err != nil:
		err = u.create(ctx, mg, usage, key)
	case !equality.Semantic.DeepEqual(before, usage):
		err = u.client.Patch(ctx, usage, client.MergeFrom(before))
	}
	if err != nil {
		return fmt.Errorf("record the use of %s: %w", key, err)
	}
	return nil
}

func (u *Usages) create(ctx context.Context, mg common.Managed, usage config.Usage, key binding.ConfigKey) error {
	// A config on its way out may be released before it learns of a new user. An
	// object that may have a resource already is no new user.
	if cfg := u.types.NewConfig(key.Family, key.Kind); !meta.WasDeleted(mg) && mg.GetAnnotations()[common.AnnotationLocation] == "" &&
		u.client.Get(ctx, key.ObjectKey, cfg) == nil && meta.WasDeleted(cfg) {
		return kind.Blocked.Errorf("it is being deleted and takes no new users: name another in providerConfigRef")
	}
	err := u.client.Create(ctx, usage)
	if meta.WasDeleted(mg) && apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	// The cache may not have seen the create of the pass before.
	return client.IgnoreAlreadyExists(err)
}

// Untrack releases the config. Call it once the cloud is no longer needed.
func (u *Usages) Untrack(ctx context.Context, mg common.Managed) error {
	usage, _, err := u.usageOf(mg)
	if err != nil {
		return err
	}
	return removeUsage(ctx, u.client, usage)
}

func (u *Usages) usageOf(mg common.Managed) (config.Usage, schema.GroupVersionKind, error) {
	gvk, err := u.client.GroupVersionKindFor(mg)
	if err != nil {
		return nil, gvk, err
	}
	usage := u.types.NewUsage(binding.FamilyOf(gvk.Group))
	usage.SetNamespace(mg.GetNamespace())
	usage.SetName(string(mg.GetUID()))
	return usage, gvk, nil
}

func describeUse(usage config.Usage, mg common.Managed, gvk schema.GroupVersionKind, key binding.ConfigKey) {
	user := meta.TypedReferenceTo(mg, gvk)
	usage.SetUse(xpv2.TypedProviderConfigUsage{
		ProviderConfigReference: xpv2.ProviderConfigReference{Kind: key.Kind, Name: key.Name},
		ResourceReference:       *user,
	})
	meta.AddLabels(usage, binding.UsageLabels(key))
	describeStores(usage, mg, key.Family)
	if meta.WasDeleted(usage) {
		return
	}
	// The finalizer outlasts a foreground deletion, which removes dependants first.
	meta.AddFinalizer(usage, resource.ProviderConfigUsageFinalizer)
	if !meta.WasDeleted(mg) || usage.GetUID() == "" {
		usage.SetOwnerReferences([]metav1.OwnerReference{binding.ControllerReference(mg, gvk)})
	}
}

// describeStores names the store of the spec, and those before it until the
// entry and the password have moved out.
func describeStores(usage config.Usage, mg common.Managed, f binding.Family) {
	maps.DeleteFunc(usage.GetLabels(), func(label, _ string) bool { return strings.HasPrefix(label, binding.LabelPrefixStore) })
	meta.RemoveAnnotations(usage, binding.AnnotationStores)
	var names []string
	if wanted, _ := binding.StoreConfigOf(f, mg); wanted.Name != "" {
		names = append(names, wanted.Name)
	}
	for _, entry := range mg.GetStatus().Trimtab.Entries() {
		if !slices.Contains(names, entry.Store) {
			names = append(names, entry.Store)
		}
	}
	for _, name := range names {
		meta.AddLabels(usage, binding.UsageLabels(f.Key(binding.KindStoreConfig, mg.GetNamespace(), name)))
	}
	if len(names) > 0 {
		meta.AddAnnotations(usage, map[string]string{binding.AnnotationStores: strings.Join(names, ",")})
	}
}

// removeUsage does not read first, so a stale cache cannot leave a usage behind.
func removeUsage(ctx context.Context, c client.Client, usage config.Usage) error {
	err := c.Patch(ctx, usage, client.RawPatch(client.Merge.Type(), []byte(`{"metadata":{"finalizers":null}}`)))
	if err == nil && !meta.WasDeleted(usage) {
		// Crossplane lets no provider delete. The garbage collector then does, once the object is gone.
		err = resource.Ignore(apierrors.IsForbidden, c.Delete(ctx, usage))
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("remove usage %s: %w", usage.GetName(), err)
	}
	return nil
}
