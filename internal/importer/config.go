package importer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// config returns the config that the manifests refer to. In a namespace, that
// namespace's own goes before a ClusterProviderConfig.
func (im *importer) config(ctx context.Context, k engine.Kind, project string) (binding.ConfigKey, error) {
	clouds := im.state.Env.Clouds
	family := binding.Family{Cloud: string(k.Info().Cloud), Namespaced: im.InNamespace != ""}
	key := family.Key(binding.KindProviderConfig, im.InNamespace, cmp.Or(im.ProviderConfig, defaultConfig))
	if _, err := clouds.Config(ctx, key); family.Namespaced && errors.Is(err, binding.ErrNoConfig) {
		key = family.Key(binding.KindClusterProviderConfig, "", key.Name)
	}
	provider, chooses := clouds.Provider(family).(kind.AccountChooser)
	if !chooses || project == "" {
		return key, nil
	}
	if session, err := clouds.Connect(ctx, key, ""); err == nil && session.Location().Account == project {
		return key, nil
	}
	return im.configForProject(ctx, provider, key, project)
}

// configForProject adds a copy of a config that leads to another project, since
// a resource's manifest has no field for that.
func (im *importer) configForProject(ctx context.Context, provider kind.AccountChooser, base binding.ConfigKey, project string) (binding.ConfigKey, error) {
	key, clouds := base, im.state.Env.Clouds
	key.Name = slug(project)
	existing, err := clouds.Config(ctx, base)
	if implied := errors.Is(err, binding.ErrNoConfig) && base.Name == defaultConfig && im.Clouds.Ambient; err != nil && !implied {
		return key, err
	}
	cfg := clouds.NewConfig(key.Family, key.Kind)
	provider.ChooseAccount(cfg, existing, project)
	cfg.SetName(key.Name)
	cfg.SetNamespace(key.Namespace)

	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(cfg)
	if err != nil {
		return key, err
	}
	printed := &unstructured.Unstructured{Object: map[string]any{"metadata": content["metadata"], "spec": content["spec"]}}
	printed.SetGroupVersionKind(key.GVK(key.Kind))
	if !slices.ContainsFunc(im.Objects, func(u *unstructured.Unstructured) bool {
		return u.GroupVersionKind() == printed.GroupVersionKind() && u.GetName() == printed.GetName()
	}) {
		im.Objects = append(im.Objects, printed)
	}
	return key, im.state.Create(ctx, cfg)
}
