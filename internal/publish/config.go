package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	awsv1beta1 "github.com/trimtab-cloud/trimtab/apis/aws/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	kindDBCluster = "DBCluster"
	// keyCredentials holds an AccessKey's credentials file.
	keyCredentials = "credentials"
	// keyARN holds a Role's ARN.
	keyARN = "arn"
)

// publishConfig writes the ProviderConfig once there is something to act with.
// secret is the connection Secret, or nil if the spec names none.
func (p *Publisher) publishConfig(ctx context.Context, s source, d kind.Details, secret *corev1.Secret) error {
	if binding.PublishedName(s.Managed) == "" {
		return nil
	}
	if s.gvk.Kind == binding.KindRole {
		return p.publishAWS(ctx, s, binding.RoleConfig(s.Managed, string(d[keyARN])), nil)
	}
	switch {
	case secret == nil:
		return kind.Invalid.Errorf("publishProviderConfigTo needs writeConnectionSecretToRef, since the config reads that Secret")
	case len(secret.Data[xpv2.CredentialsSecretPasswordKey]) == 0:
		return nil
	case s.gvk.Kind == kindDBCluster:
		return p.publishSQL(ctx, s, secret)
	}
	endpoint, err := p.inheritedEndpoint(ctx, s)
	if err != nil {
		return err
	}
	return p.publishAWS(ctx, s, awsv1beta1.ProviderConfigSpec{Endpoint: endpoint, Credentials: awsv1beta1.Credentials{
		Source:    xpv2.CredentialsSourceSecret,
		Selectors: config.Selectors{SecretRef: &common.SecretKeySelector{Namespace: secret.Namespace, Name: secret.Name, Key: keyCredentials}},
	}}, secret)
}

// inheritedEndpoint returns the endpoint that the source's own calls go to.
func (p *Publisher) inheritedEndpoint(ctx context.Context, s source) (*awsv1beta1.Endpoint, error) {
	var seen []binding.ConfigKey
	for key, more := binding.ProviderConfigOf("aws", s.Managed), true; more && !slices.Contains(seen, key); {
		seen = append(seen, key)
		cfg, err := p.clouds.Config(ctx, key)
		if errors.Is(err, binding.ErrNoConfig) {
			break
		} else if err != nil {
			return nil, err
		}
		if endpoint := cfg.(awsv1beta1.Config).GetSpec().Endpoint; endpoint != nil {
			return endpoint, nil
		}
		key, more = binding.BaseOf(key, cfg)
	}
	return nil, nil
}

func (p *Publisher) publishAWS(ctx context.Context, s source, spec awsv1beta1.ProviderConfigSpec, secret *corev1.Secret) error {
	cfg := p.clouds.NewConfig(s.family(), binding.KindProviderConfig).(awsv1beta1.Config)
	return p.writeConfig(ctx, s, cfg, s.family().GVK(binding.KindProviderConfig), secret, func() error {
		*cfg.GetSpec() = spec
		return nil
	})
}

// sqlConfig returns an empty ProviderConfig of provider-sql for the cluster's
// engine, and the credentials source that goes with it.
func sqlConfig(s source) (*unstructured.Unstructured, string) {
	engine, credentials := "mysql", "MySQLConnectionSecret"
	name := binding.StringField(s.Managed, "spec.forProvider.engine") + binding.StringField(s.Managed, "status.atProvider.engine")
	if strings.Contains(strings.ToLower(name), "postgres") {
		engine, credentials = "postgresql", "PostgreSQLConnectionSecret"
	}
	cfg := &unstructured.Unstructured{}
	cfg.SetGroupVersionKind(schema.GroupVersionKind{
		Group: binding.Family{Cloud: engine + ".sql", Namespaced: s.family().Namespaced}.Group(), Version: "v1alpha1", Kind: binding.KindProviderConfig,
	})
	return cfg, credentials
}

// publishSQL sets only the credentials, and leaves settings such as sslMode to the user.
func (p *Publisher) publishSQL(ctx context.Context, s source, secret *corev1.Secret) error {
	cfg, credentials := sqlConfig(s)
	ref := map[string]any{"name": secret.Name}
	if s.GetNamespace() == "" {
		ref["namespace"] = secret.Namespace
	}
	gvk := cfg.GroupVersionKind()
	err := p.writeConfig(ctx, s, cfg, gvk, secret, func() error {
		return unstructured.SetNestedMap(cfg.Object, map[string]any{"source": credentials, "connectionSecretRef": ref}, "spec", "credentials")
	})
	if apimeta.IsNoMatchError(err) {
		return kind.Blocked.Errorf("publishProviderConfigTo needs the ProviderConfig of %s, which is not installed: install provider-sql, or remove the field", gvk.Group)
	}
	return err
}

// writeConfig reads cfg, calls fill and writes what changed. The config becomes
// a second owner of its Secret, which therefore lasts as long as it does.
func (p *Publisher) writeConfig(ctx context.Context, s source, cfg client.Object, gvk schema.GroupVersionKind, secret *corev1.Secret, fill func() error) error {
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
	err = fill()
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
		s.written.add(s.configTarget())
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
