package publish

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// holdFinalizer is on the connection Secret that a config of provider-sql reads. A
// foreground deletion, which is Argo CD's default, runs from the database through that config
// to the Secret, and the config's users could then never sign in to delete themselves.
// Our own configs hold their Secrets themselves.
const holdFinalizer = "trimtab.io/published-config"

// holdSecret keeps the finalizer on the connection Secret while a database publishes a config.
func (p *Publisher) holdSecret(ctx context.Context, s source) error {
	if _, is := p.options.Database(s.gvk.GroupKind(), s.Managed); !is {
		return nil
	}
	report := &s.GetStatus().Trimtab
	key, named := s.secretKey()
	wanted := xpv2.SecretReference{Namespace: key.Namespace, Name: key.Name}
	if len(report.Configs) == 0 || (named && report.HeldSecret != wanted) {
		if err := p.releaseSecret(ctx, s, report.HeldSecret); err != nil {
			return err
		}
		report.HeldSecret = xpv2.SecretReference{}
	}
	if len(report.Configs) == 0 || !named {
		return nil
	}
	secret, err := getSecret(ctx, p.client, key)
	if err != nil || secret == nil {
		return err
	}
	report.HeldSecret = wanted
	if meta.WasDeleted(secret) {
		// Someone has deleted it. Once nothing depends on it, it can go and be published anew.
		if used, err := p.usedSQLConfig(ctx, s); used != nil || err != nil {
			return err
		}
		return p.releaseSecret(ctx, s, wanted)
	}
	if meta.FinalizerExists(secret, holdFinalizer) {
		return nil
	}
	held := secret.DeepCopy()
	meta.AddFinalizer(held, holdFinalizer)
	if err := putSecret(ctx, p.client, secret, held, false); err != nil {
		return err
	}
	s.written.add(s.secretTarget())
	return nil
}

// endHold releases the Secret of an object that goes. It waits for the config's
// users if a deletion is on its way to the Secret, also when the database is orphaned.
func (p *Publisher) endHold(ctx context.Context, s source) error {
	if _, is := p.options.Database(s.gvk.GroupKind(), s.Managed); !is {
		return nil
	}
	used, err := p.usedSQLConfig(ctx, s)
	if err != nil {
		return err
	}
	if used != nil && (meta.WasDeleted(used) || meta.FinalizerExists(s, metav1.FinalizerDeleteDependents)) {
		return used.CheckUnused()
	}
	if err := p.releaseSecret(ctx, s, s.GetStatus().Trimtab.HeldSecret); err != nil {
		return err
	}
	// A crash may have kept the hold out of the status.
	key, _ := s.secretKey()
	return p.releaseSecret(ctx, s, xpv2.SecretReference{Namespace: key.Namespace, Name: key.Name})
}

// usedSQLConfig returns a config of the object's that has users, or nil.
func (p *Publisher) usedSQLConfig(ctx context.Context, s source) (*takeover.SQLConfig, error) {
	db, _ := p.options.Database(s.gvk.GroupKind(), s.Managed)
	for _, name := range s.GetStatus().Trimtab.Configs {
		cfg := takeover.NewSQLConfig(db, s.family().Namespaced)
		switch err := p.client.Get(ctx, client.ObjectKey{Namespace: s.GetNamespace(), Name: name}, cfg.Unstructured); {
		case apierrors.IsNotFound(err) || apimeta.IsNoMatchError(err):
		case err != nil:
			return nil, fmt.Errorf("read %s: %w", s.configTarget(name).Name, err)
		case s.controls(cfg) && cfg.CheckUnused() != nil:
			return &cfg, nil //nolint:nilerr // That error only says that it has users.
		}
	}
	return nil, nil
}

func (p *Publisher) releaseSecret(ctx context.Context, s source, ref xpv2.SecretReference) error {
	if ref.Name == "" {
		return nil
	}
	secret, err := getSecret(ctx, p.client, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name})
	if err != nil || secret == nil || !meta.FinalizerExists(secret, holdFinalizer) || !s.controls(secret) {
		return err
	}
	released := secret.DeepCopy()
	meta.RemoveFinalizer(released, holdFinalizer)
	return client.IgnoreNotFound(putSecret(ctx, p.client, secret, released, false))
}
