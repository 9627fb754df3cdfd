package publish

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// FormerConfigs names the ProviderConfigs that mg has published, and that its spec no longer asks for.
func FormerConfigs(mg common.Managed) []string {
	return slices.DeleteFunc(slices.Clone(mg.GetStatus().Trimtab.Configs), func(name string) bool { return name == binding.PublishedName(mg) })
}

// withdrawFormerConfigs deletes those that nothing uses. One that is used is left
// whole, since a deletion could not be taken back if the edit proves a mistake.
func (p *Publisher) withdrawFormerConfigs(ctx context.Context, s source) error {
	for _, name := range FormerConfigs(s.Managed) {
		gone, err := p.withdrawConfig(ctx, s, name)
		if err != nil {
			return fmt.Errorf("delete %s, which is no longer published: %w", s.configTarget(name).Name, classifyWrite(err, false))
		}
		if report := &s.GetStatus().Trimtab; gone {
			report.Configs = slices.DeleteFunc(report.Configs, func(listed string) bool { return listed == name })
		}
	}
	return nil
}

func (p *Publisher) withdrawConfig(ctx context.Context, s source, name string) (gone bool, err error) {
	cfg, used := p.emptyConfig(s)
	switch err := p.client.Get(ctx, client.ObjectKey{Namespace: s.GetNamespace(), Name: name}, cfg); {
	case client.IgnoreNotFound(err) != nil && !apimeta.IsNoMatchError(err):
		return false, err
	case apierrors.IsNotFound(err) || apimeta.IsNoMatchError(err) || !s.controls(cfg) || meta.WasDeleted(cfg):
		return true, nil
	case used():
		return false, nil
	}
	if !p.clouds.Options().ReadOnly {
		if err := p.client.Delete(ctx, cfg, client.Preconditions{UID: new(cfg.GetUID())}); client.IgnoreNotFound(err) != nil {
			return false, err
		}
	}
	s.written.addRemoval(s.configTarget(name))
	return true, nil
}

// emptyConfig returns a config of the kind that s publishes, and a test of its status for once it is read.
func (p *Publisher) emptyConfig(s source) (cfg client.Object, used func() bool) {
	if db, is := p.options.Database(s.gvk.GroupKind(), s.Managed); is {
		sql := takeover.NewSQLConfig(db, s.family().Namespaced)
		return sql.Unstructured, func() bool { return sql.CheckUnused() != nil }
	}
	ours := p.clouds.NewConfig(s.family(), binding.KindProviderConfig)
	return ours, func() bool { return ours.GetStatus().Users > 0 }
}
