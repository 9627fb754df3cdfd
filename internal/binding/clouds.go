package binding

import (
	"context"
	"errors"
	"fmt"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// ErrNoConfig says that a config does not exist.
var ErrNoConfig = errors.New("does not exist")

// ErrControllersCredentials says that a config takes its credentials from the
// controller's identity, environment or files, and that this process is not the controller.
var ErrControllersCredentials = errors.New("the controller's own credentials, which this command cannot use")

// CloudOptions say how configs lead to clouds.
type CloudOptions struct {
	// SandboxURL takes every cloud call, whatever the configs say. No credentials
	// are looked for; roles and keys in Secrets still choose the account.
	SandboxURL string
	// Ambient lets a missing config named default mean the SDKs' own settings.
	Ambient bool
	// ReadOnly makes every cloud write fail before it is sent.
	ReadOnly bool
	// Foreign says that another process will act, as when a command is aimed at a
	// cluster. A config whose credentials are the process's own then fails with
	// ErrControllersCredentials.
	Foreign bool
}

// Clouds turns ProviderConfigs into sessions. It reads a config and its
// credentials on every call, so that a change takes effect at once, and signs in
// only when they have changed.
type Clouds struct {
	Types

	reader  client.Reader
	options CloudOptions
	budgets *budget.Pool
	aws     *aws.Connector
	gcp     sync.Map // ConfigKey to *gcpLogin
}

// NewClouds returns Clouds that read configs and Secrets from r.
func NewClouds(r client.Reader, o CloudOptions) *Clouds {
	budgets := budget.NewPool()
	return &Clouds{
		Types: NewTypes(), reader: r, options: o, budgets: budgets,
		aws: aws.NewConnector(aws.Options{SandboxURL: o.SandboxURL, ReadOnly: o.ReadOnly, Budgets: budgets}),
	}
}

// Budgets is the Prometheus collector of the cloud-call metrics.
func (c *Clouds) Budgets() *budget.Pool { return c.budgets }

// Config reads a config. A missing one is a Blocked error that wraps ErrNoConfig.
func (c *Clouds) Config(ctx context.Context, key ConfigKey) (config.Object, error) {
	if err := key.Check(); err != nil {
		return nil, err
	}
	cfg := c.NewConfig(key.Family, key.Kind)
	switch err := c.reader.Get(ctx, key.ObjectKey, cfg); {
	case apierrors.IsNotFound(err):
		return nil, kind.Blocked.Errorf("%s of %s %w", key, key.Group(), ErrNoConfig)
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", key, err)
	}
	return cfg, nil
}

// isImplied reports whether err is about a missing config that may be left out.
func (c *Clouds) isImplied(key ConfigKey, err error) bool {
	return errors.Is(err, ErrNoConfig) && key.Name == defaultConfig &&
		(c.inSandbox() || (c.options.Ambient && key.Namespace == ""))
}

func (c *Clouds) inSandbox() bool { return c.options.SandboxURL != "" }

// credential reads a config's cloud credentials. In the sandbox they may be
// absent, so that real manifests run there without their Secrets.
func (c *Clouds) credential(ctx context.Context, cfg config.Object, s *config.Source) (kind.Secret, error) {
	if c.inSandbox() && belongsToController(s.Source) {
		return "", c.checkSource(cfg.GetNamespace(), s.Source)
	}
	value, err := c.Value(ctx, cfg.GetNamespace(), s)
	if c.inSandbox() && errors.Is(err, ErrNoSecret) && !isPublished(cfg) {
		return "", nil
	}
	return value, err
}

func isPublished(cfg config.Object) bool {
	owner := metav1.GetControllerOfNoCopy(cfg)
	return owner != nil && (owner.Kind == KindAccessKey || owner.Kind == KindRole)
}

// ProviderConfigs returns a family's ProviderConfigs of one namespace. They share memory with the cache.
func (c *Clouds) ProviderConfigs(ctx context.Context, f Family, namespace string) ([]config.Object, error) {
	var configs []config.Object
	err := each(ctx, c.reader, c.Types, f.GVK(KindProviderConfig), func(cfg config.Object) {
		configs = append(configs, cfg)
	}, client.InNamespace(namespace))
	return configs, err
}

// Options returns the options that the Clouds were made with.
func (c *Clouds) Options() CloudOptions { return c.options }
