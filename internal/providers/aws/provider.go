package aws

import (
	"context"
	"fmt"
	"regexp"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const providerName = "aws"

// arnPrefix is an ARN up to the resource's own name.
var arnPrefix = regexp.MustCompile(`arn:([^:]*:){4}([^/]*/)*`)

// Provider is AWS.
type Provider struct {
	// Budgets paces and counts the calls of its Connectors. By default each has a pool of its own.
	Budgets *budget.Pool
}

// Info implements kind.Provider.
func (Provider) Info() kind.ProviderInfo {
	return kind.ProviderInfo{Name: providerName, Title: "AWS", AccountNoun: "account", Chains: true}
}

// NewConnector implements kind.Provider.
func (p Provider) NewConnector(o kind.ConnectOptions) kind.Connector {
	return NewConnector(Options{SandboxURL: o.SandboxURL, ReadOnly: o.ReadOnly, Gate: o.Gate, Budgets: p.Budgets})
}

// Classify implements kind.Provider.
func (Provider) Classify(err error) error { return Classify(err) }

// ShortName implements kind.Provider.
func (Provider) ShortName(id string) string { return arnPrefix.ReplaceAllString(id, "") }

// Connect implements kind.Connector.
func (c *Connector) Connect(ctx context.Context, cfg kind.Config, region string) (kind.Session, error) {
	settings, err := c.settingsOf(ctx, cfg)
	if err != nil {
		return nil, err
	}
	session, err := c.Session(ctx, settings, region)
	switch {
	case err == nil:
		return session, nil
	case cfg.Object() == nil:
		return nil, err
	}
	return nil, fmt.Errorf("%s: %w", cfg, err)
}

// Check implements kind.Connector. Signing in has already put the credentials to STS.
func (c *Connector) Check(ctx context.Context, cfg kind.Config, status *config.Status) error {
	session, err := c.Connect(ctx, cfg, "")
	if err == nil {
		status.Account = session.Location().Account
	}
	return err
}
