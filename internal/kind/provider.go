package kind

import (
	"context"
	"fmt"
	"iter"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
)

// Provider is all that generic code knows of one cloud. It holds no sessions:
// its Connectors do.
type Provider interface {
	Authority
	Info() ProviderInfo
	// NewConnector returns a Connector that has yet to sign in.
	NewConnector(o ConnectOptions) Connector
	// Classify gives an error of the provider's SDK its Class, and a text that is
	// the same each time. It returns nil and ErrNotFound as they are.
	Classify(err error) error
	// ShortName drops the parts of an id that only say where the resource is.
	ShortName(id string) string
}

// ProviderInfo describes a provider.
type ProviderInfo struct {
	// Name is the API group of its configs, less ".crossplane.io".
	Name string
	// Title is its name in messages.
	Title string
	// AccountNoun is its word for a Location's Account.
	AccountNoun string
	// Chains says that other configs, or stores, can build on its configs.
	Chains bool
	// InServer says that its resources live within a database server. No default config stands for one.
	InServer bool
}

// ConnectOptions apply to all sessions of a Connector.
type ConnectOptions struct {
	// SandboxURL takes every call, whatever the configs say. No credentials are
	// then looked for in the environment.
	SandboxURL string
	// ReadOnly makes every write fail before it is sent.
	ReadOnly bool
	// Gate may be nil.
	Gate Gate
}

// Gate stands before each write to a cloud or a secret store.
type Gate interface {
	// Confirm returns nil if the write may be sent now.
	Confirm(ctx context.Context) error
}

// Pass asks a gate, which may be nil.
func Pass(ctx context.Context, g Gate) error {
	if g == nil {
		return nil
	}
	if err := g.Confirm(ctx); err != nil {
		return Passing.Errorf("%w: %w", ErrNotSent, err)
	}
	return nil
}

// Connector turns configs into sessions. It is safe for concurrent use. Its errors
// are classified, and name the config.
type Connector interface {
	// Connect reads the config's credentials on every call, so that a change takes
	// effect at once, and signs in only when they have changed. An empty region
	// means the global services.
	Connect(ctx context.Context, cfg Config, region string) (Session, error)
	// Check finds out whether the cloud accepts the config, and notes in status where it leads.
	Check(ctx context.Context, cfg Config, status *config.Status) error
}

// Session is working credentials in one place. A kind's Client is made from
// its provider's own type of Session.
type Session interface {
	Location() Location
	// Key is equal for sessions that see the same resources. It is not for display.
	Key() string
	// DefaultRegion is the region of a resource that names none, if there are regional kinds.
	DefaultRegion() string
	// Regions lists the regions of the account, sorted.
	Regions(ctx context.Context) ([]string, error)
}

// Timekeeper is a Session whose cloud tells its time. Runs on different machines take turns by that clock.
type Timekeeper interface {
	// ClockLead is how far the cloud's clock was ahead of this machine's at the last answer, to within a few seconds.
	ClockLead() time.Duration
}

// Config is a ProviderConfig or ClusterProviderConfig, with the way to all that
// it names. Its methods enforce which Secrets and sources a config may use.
type Config interface {
	// String returns Kind/name or Kind/namespace/name.
	fmt.Stringer
	// Object is nil for a default config that was left out, which stands for the SDK's own settings.
	Object() config.Object
	// Base reads the config that Object().Base() names. A cycle is an error.
	Base(ctx context.Context) (Config, error)
	// Publisher returns the object that published the config, if one did and still exists.
	Publisher(ctx context.Context) (Publisher, bool)
	// CheckSource refuses a source of credentials that this config may not use.
	CheckSource(s xpv2.CredentialsSource) error
	// CheckTrust refuses a use of this machine that is safe only with configs of its
	// own user: sending its credentials to a host that they name, or running a program.
	CheckTrust(use string) error
	// CheckHost refuses a URL that this config may not name.
	CheckHost(url string) error
	// Credential reads the text that s names. In the sandbox a missing one is
	// empty, so that real manifests run there without their Secrets.
	Credential(ctx context.Context, s *config.Source) (Secret, error)
	// Login reads a database server's connection details: from a Secret, which may be nil, and the server that published the config.
	Login(ctx context.Context, secret *config.SecretName) (Login, error)
}

// Login is the way into a database server.
type Login struct {
	Details Details
	// Host and NoWriter are as in Database, if the server has published the config.
	Host     string
	NoWriter bool
}

// Publisher is an object that publishes a ProviderConfig.
type Publisher struct {
	Object common.Managed
	// ActsWith names the object's own config, as the published one would refer to it.
	ActsWith config.Reference
}

// PublishedTo is a Provider whose ProviderConfigs some kinds can publish.
type PublishedTo interface {
	// PublishingKinds returns those kinds, in the cluster scope.
	PublishingKinds() []schema.GroupVersionKind
}

// ConfigPublisher is a Provider whose own kinds publish its ProviderConfigs.
type ConfigPublisher interface {
	PublishedTo
	// FillConfig sets the spec of a published config.
	FillConfig(cfg config.Object, from Publication) error
}

// Publication is what a published config is made from.
type Publication struct {
	Publisher
	Details Details
	// Secret holds the details. It is nil if the object writes no connection Secret.
	Secret *xpv2.SecretReference
	// Chain is the object's own config and those that it builds on, nearest first.
	Chain []config.Object
}

// AccountChooser is a Provider whose credentials reach many accounts, of which a config names one.
type AccountChooser interface {
	// ChooseAccount sets the spec of cfg to that of base, with another account. A
	// nil base means the SDK's own settings.
	ChooseAccount(cfg, base config.Object, account string)
}

// StoreSession is a Session of a cloud that has a secret store of its own.
type StoreSession interface {
	Store(spec *config.StoreSpec) Store
}

// ListedSecret is what a Store's list says of a secret. Version is as Read gives it.
type ListedSecret struct {
	ID, Version string
	Tags        map[string]string
}

// Store is a cloud's secret store. Its errors are classified.
type Store interface {
	// Describe returns a secret's tags, and whether it is scheduled for deletion.
	// It returns ErrNotFound only on the service's own proof of absence.
	Describe(ctx context.Context, id string) (tags map[string]string, scheduled bool, err error)
	// List returns the secrets whose ids have a prefix. A missing one proves nothing.
	List(ctx context.Context, prefix string) iter.Seq2[ListedSecret, error]
	// Read returns nil for a secret that has no value, or none that Write could have made.
	Read(ctx context.Context, id string) (d Details, version string, err error)
	// Create returns ErrRaced if the secret exists.
	Create(ctx context.Context, id string, d Details, tags map[string]string) error
	// Write returns ErrRaced if another Write has given other details to follow the version.
	Write(ctx context.Context, id string, d Details, after string) error
	// Tag adds tags, and leaves others as they are.
	Tag(ctx context.Context, id string, tags map[string]string) error
	// Restore calls off a scheduled deletion.
	Restore(ctx context.Context, id string) error
	// Delete erases a secret at once. It succeeds if there is none.
	Delete(ctx context.Context, id string) error
}
