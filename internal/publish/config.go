package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// publishConfig leaves the object with the ProviderConfig that its spec asks for, and no other.
// secret is the connection Secret, or nil if the spec names none.
func (p *Publisher) publishConfig(ctx context.Context, s source, d kind.Details, secret *corev1.Secret, guards Guards) error {
	if name, report := binding.PublishedName(s.Managed), &s.GetStatus().Trimtab; name != "" {
		if !slices.Contains(report.Configs, name) {
			report.Configs = append(report.Configs, name)
		}
		if err := guards.SaveTargets(); err != nil {
			return err
		}
		if err := p.publishWantedConfig(ctx, s, d, secret); err != nil {
			return err
		}
	}
	if err := p.withdrawFormerConfigs(ctx, s); err != nil {
		return err
	}
	return p.holdSecret(ctx, s)
}

// publishWantedConfig writes the ProviderConfig once there is something to act with.
func (p *Publisher) publishWantedConfig(ctx context.Context, s source, d kind.Details, secret *corev1.Secret) error {
	if db, is := p.options.Database(s.gvk.GroupKind(), s.Managed); is {
		return p.publishSQL(ctx, s, db, d, secret)
	}
	family := s.family()
	provider, publishes := p.clouds.Provider(family).(kind.ConfigPublisher)
	if !publishes {
		return kind.Invalid.Errorf("publishProviderConfigTo does not apply to %s: remove it", s.gvk.Kind)
	}
	from := kind.Publication{Publisher: binding.PublisherOf(family, s.Managed), Details: d}
	if secret != nil {
		from.Secret = &xpv2.SecretReference{Namespace: secret.Namespace, Name: secret.Name}
	}
	var err error
	if from.Chain, err = p.clouds.Chain(ctx, binding.ProviderConfigOf(family.Cloud, s.Managed)); err != nil {
		return err
	}
	cfg := p.clouds.NewConfig(family, binding.KindProviderConfig)
	return p.writeConfig(ctx, s, cfg, family.GVK(binding.KindProviderConfig), func() (*corev1.Secret, error) {
		if err := provider.FillConfig(cfg, from); err != nil || len(cfg.Secrets()) == 0 {
			return nil, err
		}
		return secret, nil
	})
}

// publishSQL writes a database server's config. provider-sql can sign in only with a password in a Secret.
func (p *Publisher) publishSQL(ctx context.Context, s source, db kind.Database, d kind.Details, secret *corev1.Secret) error {
	if db.Protocol == "" || (d[xpv2.CredentialsSecretPasswordKey] == "" && db.CloudSecret == "") {
		return nil
	}
	cfg := takeover.NewSQLConfig(db, s.family().Namespaced)
	lacks := func(kindName string) bool {
		if p.clouds.Options().Ambient {
			return false // The embedded control plane serves every kind.
		}
		_, err := p.client.RESTMapper().RESTMapping(schema.GroupKind{Group: cfg.GroupVersionKind().Group, Kind: kindName})
		return apimeta.IsNoMatchError(err)
	}
	forProviderSQL := func() bool { return lacks(binding.KindStoreConfig) } // It has none.
	if (secret == nil || db.CloudSecret != "") && forProviderSQL() {
		return kind.Invalid.Errorf("publishProviderConfigTo needs a password in the Secret of writeConnectionSecretToRef, unless Trimtab serves the SQL kinds here")
	}
	err := p.writeConfig(ctx, s, cfg.Unstructured, cfg.GroupVersionKind(), func() (*corev1.Secret, error) {
		mode := s.GetPublishing().PublishProviderConfigTo.SSLMode
		if isNew := cfg.GetResourceVersion() == ""; isNew && lacks(binding.KindProviderConfig) {
			return nil, cfg.NotInstalled()
		} else if isNew && mode == "" && !forProviderSQL() {
			mode = takeover.VerifyFull
		}
		return secret, errors.Join(cfg.UseSecret(secret), cfg.UseSSLMode(mode))
	})
	if apimeta.IsNoMatchError(err) {
		return cfg.NotInstalled()
	}
	return err
}

// writeConfig reads cfg, calls fill and writes what changed. fill returns the
// connection Secret if the config reads it. The config then becomes a second owner
// of that Secret, which therefore lasts as long as it does.
func (p *Publisher) writeConfig(ctx context.Context, s source, cfg client.Object, gvk schema.GroupVersionKind, fill func() (*corev1.Secret, error)) error {
	key := client.ObjectKey{Namespace: s.GetNamespace(), Name: binding.PublishedName(s.Managed)}
	what := binding.ObjectName(gvk.Kind, key.Namespace, key.Name)
	err := p.client.Get(ctx, key, cfg)
	exists := err == nil
	switch {
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("read %s: %w", what, err)
	case exists && !s.controls(cfg):
		return notOurs(what, cfg, "publishProviderConfigTo")
	case meta.WasDeleted(s) || meta.WasDeleted(cfg):
		return nil
	}
	before := cfg.DeepCopyObject()
	cfg.SetNamespace(key.Namespace)
	cfg.SetName(key.Name)
	s.claim(cfg)
	secret, err := fill()
	changed := !exists || !equality.Semantic.DeepEqual(before, cfg)
	if err == nil && !exists {
		err = p.client.Create(ctx, cfg)
	} else if err == nil && changed {
		err = p.client.Update(ctx, cfg)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", what, classifyWrite(err, !exists))
	}
	if changed {
		s.written.add(s.configTarget(key.Name))
	}
	if secret == nil || slices.ContainsFunc(secret.OwnerReferences, func(o metav1.OwnerReference) bool { return o.UID == cfg.GetUID() }) {
		return nil
	}
	owned := secret.DeepCopy()
	meta.AddOwnerReference(owned, meta.AsOwner(meta.TypedReferenceTo(cfg, gvk)))
	if err := putSecret(ctx, p.client, secret, owned, false); err != nil {
		return err
	}
	s.written.add(s.secretTarget())
	return nil
}
