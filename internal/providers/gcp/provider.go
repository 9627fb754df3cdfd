package gcp

import (
	"os"
	"regexp"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/apis/gcp/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const providerName = "gcp"

// pathPrefix is a link up to the resource's own name.
var pathPrefix = regexp.MustCompile(`^.*projects/.*/`)

// Provider is Google Cloud.
type Provider struct {
	// Budgets paces and counts the calls of its Connectors. By default each session has a pool of its own.
	Budgets *budget.Pool
}

// Info implements kind.Provider.
func (Provider) Info() kind.ProviderInfo {
	return kind.ProviderInfo{Name: providerName, Title: "Google Cloud", AccountNoun: "project"}
}

// NewConnector implements kind.Provider.
func (p Provider) NewConnector(o kind.ConnectOptions) kind.Connector {
	return &connector{options: o, budgets: p.Budgets}
}

// Classify implements kind.Provider.
func (Provider) Classify(err error) error { return Classify(err) }

// ShortName implements kind.Provider.
func (Provider) ShortName(id string) string { return pathPrefix.ReplaceAllString(id, "") }

// ChooseAccount implements kind.AccountChooser.
func (Provider) ChooseAccount(cfg, base config.Object, project string) {
	spec := specOf(cfg)
	if base != nil {
		*spec = *specOf(base)
	} else {
		spec.Credentials.Source = xpv2.CredentialsSourceInjectedIdentity
		if endpoint := ambientEndpoint(); endpoint != "" {
			spec.ClientOptions = &v1beta1.ClientOptions{Endpoint: endpoint}
		}
	}
	spec.ProjectID = project
}

func specOf(cfg config.Object) *v1beta1.ProviderConfigSpec { return cfg.(v1beta1.Config).GetSpec() }

// ambientEndpoint is the endpoint that gcloud's variable names, if any.
func ambientEndpoint() string { return os.Getenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE") }
