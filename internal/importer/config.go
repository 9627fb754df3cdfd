package importer

import (
	"cmp"
	"context"
	"errors"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	gcpv1beta1 "github.com/trimtab-cloud/trimtab/apis/gcp/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// config returns the config that the manifests refer to. In a namespace, that
// namespace's own goes before a ClusterProviderConfig.
func (im *importer) config(ctx context.Context, cloud engine.Cloud) (binding.ConfigKey, error) {
	family := binding.Family{Cloud: string(cloud), Namespaced: im.InNamespace != ""}
	key := family.Key(binding.KindProviderConfig, im.InNamespace, cmp.Or(im.ProviderConfig, defaultConfig))
	if _, err := im.state.Env.Clouds.Config(ctx, key); family.Namespaced && errors.Is(err, binding.ErrNoConfig) {
		key = family.Key(binding.KindClusterProviderConfig, "", key.Name)
	}
	if cloud != engine.CloudGCP || im.Project == "" {
		return key, nil
	}
	if session, err := im.state.Env.Clouds.GCPWith(ctx, key, ""); err == nil && session.Location().Account == im.Project {
		return key, nil
	}
	return im.configForProject(ctx, key)
}

// configForProject adds a copy of a config that leads to another project, since
// a Google resource's manifest has no field for that.
func (im *importer) configForProject(ctx context.Context, base binding.ConfigKey) (binding.ConfigKey, error) {
	key, clouds := base, im.state.Env.Clouds
	key.Name = slug(im.Project)
	cfg := clouds.NewConfig(key.Family, key.Kind).(gcpv1beta1.Config)
	spec := cfg.GetSpec()
	switch existing, err := clouds.Config(ctx, base); {
	case err == nil:
		*spec = *existing.(gcpv1beta1.Config).GetSpec()
	case errors.Is(err, binding.ErrNoConfig) && base.Name == defaultConfig && im.Clouds.Ambient:
		spec.Credentials.Source = xpv2.CredentialsSourceInjectedIdentity
		if endpoint := binding.AmbientGCPEndpoint(); endpoint != "" {
			spec.ClientOptions = &gcpv1beta1.ClientOptions{Endpoint: endpoint}
		}
	default:
		return key, err
	}
	spec.ProjectID = im.Project
	cfg.SetName(key.Name)
	cfg.SetNamespace(key.Namespace)

	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(cfg)
	if err != nil {
		return key, err
	}
	printed := &unstructured.Unstructured{Object: map[string]any{"metadata": content["metadata"], "spec": content["spec"]}}
	printed.SetGroupVersionKind(key.GVK(key.Kind))
	if !slices.ContainsFunc(im.Objects, func(u *unstructured.Unstructured) bool { return u.GetKind() == key.Kind }) {
		im.Objects = append(im.Objects, printed)
	}
	return key, im.state.Create(ctx, cfg)
}
