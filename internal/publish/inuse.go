package publish

import (
	"context"
	"fmt"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// InUse returns a Blocked error while provider-sql counts users of the config
// that mg publishes. Those are not Trimtab's objects, so the graph does not have them.
func (p *Publisher) InUse(ctx context.Context, mg common.Managed) error {
	s, err := p.source(mg, kind.Owner{})
	if err != nil {
		return err
	}
	name := binding.PublishedName(s.Managed)
	db, is := p.options.Database(s.gvk.GroupKind(), s.Managed)
	if name == "" || !is {
		return nil
	}
	cfg := takeover.NewSQLConfig(db, s.family().Namespaced)
	group := cfg.GroupVersionKind().Group
	err = p.client.Get(ctx, client.ObjectKey{Namespace: s.GetNamespace(), Name: name}, cfg.Unstructured)
	if client.IgnoreNotFound(err) != nil && !apimeta.IsNoMatchError(err) {
		return fmt.Errorf("read ProviderConfig %s of %s: %w", name, group, err)
	}
	if !metav1.IsControlledBy(cfg, s) {
		return nil
	}
	return cfg.CheckUnused()
}
