package binding

import (
	"context"
	"errors"
	"fmt"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// openConfig implements kind.Config.
type openConfig struct {
	clouds *Clouds
	key    ConfigKey
	object config.Object
	// above are the configs that build on this one and led here.
	above []ConfigKey
}

// open reads a config for its provider. It refuses a cycle, and says what a missing config waits for.
func (c *Clouds) open(ctx context.Context, key ConfigKey, above []ConfigKey) (kind.Config, error) {
	if key.Kind != KindProviderConfig && key.Kind != KindClusterProviderConfig {
		return nil, kind.Invalid.Errorf("providerConfigRef.kind is %q: use ProviderConfig or ClusterProviderConfig", key.Kind)
	}
	object, err := c.Config(ctx, key)
	cfg := openConfig{c, key, object, above}
	if errors.Is(err, ErrNoConfig) && key.Name == defaultConfig && !c.Provider(key.Family).Info().InServer {
		if c.inSandbox() {
			return cfg, nil
		}
		if c.options.Ambient && key.Namespace == "" {
			return cfg, cfg.CheckSource(xpv2.CredentialsSourceInjectedIdentity)
		}
	}
	if len(above) == 0 || slices.Contains(above, key) {
		if cycle := c.checkCycle(ctx, key, object); cycle != nil {
			return nil, cycle
		}
	}
	switch {
	case errors.Is(err, ErrNoConfig):
		return nil, c.explainMissing(ctx, key, err)
	case err != nil:
		return nil, err
	case slices.Contains(above, key):
		return nil, fmt.Errorf("%s changed while it was being read", key)
	}
	return cfg, nil
}

func (c *Clouds) inSandbox() bool { return c.options.SandboxURL != "" }

func (o openConfig) String() string { return o.key.String() }

func (o openConfig) Object() config.Object { return o.object }

func (o openConfig) Base(ctx context.Context) (kind.Config, error) {
	base, _ := BaseOf(o.key, o.object)
	return o.clouds.open(ctx, base, append(slices.Clip(o.above), o.key))
}

func (o openConfig) Publisher(ctx context.Context) (kind.Publisher, bool) {
	source, found := o.clouds.sourceOf(ctx, o.key, o.object)
	if !found {
		return kind.Publisher{}, false
	}
	return PublisherOf(o.key.Family, source.Managed), true
}

func (o openConfig) CheckSource(s xpv2.CredentialsSource) error {
	return o.clouds.checkSource(o.key.Namespace, s)
}

func (o openConfig) CheckTrust(use string) error { return o.clouds.CheckTrust(use) }

func (o openConfig) CheckHost(url string) error { return o.clouds.CheckHost(o.key.Namespace, url) }

func (o openConfig) Credential(ctx context.Context, s *config.Source) (kind.Secret, error) {
	c := o.clouds
	if c.inSandbox() && config.IsLocal(s.Source) {
		return "", o.CheckSource(s.Source)
	}
	value, err := c.Value(ctx, o.key.Namespace, s)
	if c.inSandbox() && errors.Is(err, ErrNoSecret) {
		// A published config must not act in the default account while its Secret is missing.
		if _, published := c.publishingOwner(o.key.Family, o.object); !published {
			return "", nil
		}
	}
	return value, err
}
