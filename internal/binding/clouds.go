package binding

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// ErrNoConfig says that a config does not exist.
var ErrNoConfig = errors.New("does not exist")

// ErrWaiting says that an object waits its turn after another, which exists and reports its own problems.
var ErrWaiting = errors.New("waiting for")

// ErrControllersCredentials says that a config takes its credentials from the
// controller's identity, environment or files, and that this process is not the controller.
var ErrControllersCredentials = errors.New("the controller's own credentials, which this command cannot use")

// ErrUntrusted is the cause of what CheckTrust refuses.
var ErrUntrusted = errors.New("check the cluster's configs, and pass --trust-cluster to allow that")

// CloudOptions say how configs lead to clouds.
type CloudOptions struct {
	// SandboxURL takes every cloud call, whatever the configs say. No credentials
	// are looked for; roles and keys in Secrets still choose the account.
	SandboxURL string
	// Ambient lets a missing config named default mean the SDKs' own settings.
	Ambient bool
	// ReadOnly makes every cloud write fail before it is sent.
	ReadOnly bool
	// Gate, if set, is asked before each write to a cloud or a secret store.
	Gate kind.Gate
	// Foreign says that another process will act, as when a command is aimed at a
	// cluster. A config whose credentials are the process's own then fails with
	// ErrControllersCredentials.
	Foreign bool
	// Untrusted says that the configs are a cluster's, and this process is not its controller. They may
	// not send its credentials to a host that they name, or have it run a program.
	Untrusted bool
	// TenantHosts limits the hosts that namespaced configs may name. It is nil where one user writes all configs.
	TenantHosts *Hosts
}

// Clouds turns ProviderConfigs into sessions of their providers.
type Clouds struct {
	Types
	// CompleteLogin has to be set before a database's config is used.
	CompleteLogin LoginCompleter

	reader     client.Reader
	options    CloudOptions
	budgets    *budget.Pool
	providers  map[string]kind.Provider
	connectors map[string]kind.Connector
}

// NewClouds returns Clouds that read configs and Secrets from r. budgets is the pool that the providers use.
func NewClouds(r client.Reader, o CloudOptions, budgets *budget.Pool, providers []kind.Provider) *Clouds {
	c := &Clouds{
		Types: NewTypes(), reader: r, options: o, budgets: budgets,
		providers: map[string]kind.Provider{}, connectors: map[string]kind.Connector{},
	}
	for _, p := range providers {
		name := p.Info().Name
		c.providers[name], c.connectors[name] = p, p.NewConnector(kind.ConnectOptions{SandboxURL: o.SandboxURL, ReadOnly: o.ReadOnly, Gate: o.Gate})
	}
	return c
}

// Provider returns the provider of a family, or nil if it is not served.
func (c *Clouds) Provider(f Family) kind.Provider { return c.providers[f.Cloud] }

// Connect returns a session with a config. An empty region means the global services.
func (c *Clouds) Connect(ctx context.Context, key ConfigKey, region string) (kind.Session, error) {
	cfg, err := c.open(ctx, key, nil)
	if err != nil {
		return nil, err
	}
	return c.connectors[key.Cloud].Connect(ctx, cfg, region)
}

// ConnectRegional is Connect for a regional service, where an empty region means the config's default.
func (c *Clouds) ConnectRegional(ctx context.Context, key ConfigKey, region string) (kind.Session, error) {
	session, err := c.Connect(ctx, key, region)
	if err == nil && region == "" {
		return c.Connect(ctx, key, session.DefaultRegion())
	}
	return session, err
}

// Check finds out whether the cloud accepts a config, and notes in status where it leads.
func (c *Clouds) Check(ctx context.Context, key ConfigKey, status *config.Status) error {
	cfg, err := c.open(ctx, key, nil)
	if err != nil {
		return err
	}
	return c.connectors[key.Cloud].Check(ctx, cfg, status)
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
	case apimeta.IsNoMatchError(err):
		return nil, kind.Blocked.Errorf("%s of %s %w (nor does its CRD, which Crossplane installs only once a ManagedResourceActivationPolicy names it)", key, key.Group(), ErrNoConfig)
	case err != nil:
		return nil, fmt.Errorf("read %s: %w", key, err)
	}
	return cfg, nil
}

// Chain returns a config and those that it builds on, nearest first. It ends
// before one that is missing or that it holds already.
func (c *Clouds) Chain(ctx context.Context, key ConfigKey) ([]config.Object, error) {
	var chain []config.Object
	seen := map[ConfigKey]bool{}
	for more := true; more && !seen[key]; {
		seen[key] = true
		cfg, err := c.Config(ctx, key)
		if errors.Is(err, ErrNoConfig) {
			break
		} else if err != nil {
			return nil, err
		}
		chain = append(chain, cfg)
		key, more = BaseOf(key, cfg)
	}
	return chain, nil
}

// Options returns the options that the Clouds were made with.
func (c *Clouds) Options() CloudOptions { return c.options }
