package binding

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// LoginCompleter adds what the server that has published a config knows. details is nil if the config names no Secret.
type LoginCompleter func(ctx context.Context, server Source, details kind.Details) (kind.Login, error)

// Login implements kind.Config.
func (o openConfig) Login(ctx context.Context, ref *config.SecretName) (login kind.Login, _ error) {
	if ref != nil {
		key, err := SecretKey(o.key.Namespace, common.SecretKeySelector{Namespace: ref.Namespace, Name: ref.Name})
		if err != nil {
			return login, err
		}
		var secret corev1.Secret
		if err := o.clouds.reader.Get(ctx, key, &secret); apierrors.IsNotFound(err) {
			return login, kind.Blocked.Errorf("Secret %s %w", key, ErrNoSecret)
		} else if err != nil {
			return login, fmt.Errorf("read Secret %s: %w", key, err)
		}
		login.Details = kind.Details{}
		for name, value := range secret.Data {
			login.Details[name] = kind.Secret(value)
		}
	}
	switch server, published := o.clouds.sourceOf(ctx, o.key, o.object); {
	case published:
		return o.clouds.CompleteLogin(ctx, server, login.Details)
	case ref == nil:
		return login, kind.Invalid.Errorf("credentials.connectionSecretRef is required, since no database publishes this config")
	}
	return login, nil
}

// SourceOf returns the object that has published a config, or will.
func (c *Clouds) SourceOf(ctx context.Context, key ConfigKey) (Source, bool) {
	cfg, _ := c.Config(ctx, key) // One that cannot be read counts as missing.
	return c.sourceOf(ctx, key, cfg)
}
