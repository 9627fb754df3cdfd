package binding

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"reflect"
	"sync"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	gcpv1beta1 "github.com/trimtab-cloud/trimtab/apis/gcp/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

const (
	// SandboxProject is the sandbox's project where no config names one.
	SandboxProject = "trimtab-sandbox"

	// gcpFailureMemory keeps many objects from each searching for credentials that are not there.
	gcpFailureMemory = 5 * time.Second
	// gcpSessionLifetime lets changed application default credentials take effect.
	gcpSessionLifetime = time.Hour
)

// A gcpLogin is the latest session of one config, or the failure to make it.
type gcpLogin struct {
	mu       sync.Mutex
	settings gcp.Settings
	until    time.Time
	session  *gcp.Session
	err      error
}

// GCP returns a session with the config that mg names.
func (c *Clouds) GCP(ctx context.Context, mg resource.Managed) (*gcp.Session, error) {
	return c.GCPWith(ctx, ProviderConfigOf("gcp", mg), "")
}

// GCPWith returns a session with the given config. A project that is not empty
// replaces the config's.
func (c *Clouds) GCPWith(ctx context.Context, key ConfigKey, project string) (*gcp.Session, error) {
	settings, err := c.gcpSettings(ctx, key)
	if err != nil {
		return nil, err
	}
	if c.inSandbox() {
		settings = gcp.Settings{
			Identity: settings.Identity, Project: cmp.Or(settings.Project, SandboxProject), Endpoint: c.options.SandboxURL, WithoutAuthentication: true,
		}
	}
	settings.Project, settings.ReadOnly, settings.Budgets = cmp.Or(project, settings.Project), c.options.ReadOnly, c.budgets

	stored, _ := c.gcp.LoadOrStore(key, &gcpLogin{})
	l := stored.(*gcpLogin)
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().After(l.until) || !reflect.DeepEqual(l.settings, settings) {
		l.settings, l.until = settings, time.Now().Add(gcpSessionLifetime)
		if l.session, l.err = gcp.NewSession(ctx, settings); l.err != nil {
			l.until = time.Now().Add(gcpFailureMemory)
		}
	}
	if l.err != nil && settings.Identity != "" {
		return nil, fmt.Errorf("%s: %w", key, l.err)
	}
	return l.session, l.err
}

func (c *Clouds) gcpSettings(ctx context.Context, key ConfigKey) (gcp.Settings, error) {
	if err := checkIsProviderConfig(key); err != nil {
		return gcp.Settings{}, err
	}
	object, err := c.Config(ctx, key)
	switch {
	case c.isImplied(key, err) && c.inSandbox():
		return gcp.Settings{}, nil
	case c.isImplied(key, err):
		return gcp.Settings{
			ApplicationDefault: true,
			Project:            cmp.Or(os.Getenv("GOOGLE_CLOUD_PROJECT"), os.Getenv("CLOUDSDK_CORE_PROJECT")),
			Endpoint:           AmbientGCPEndpoint(),
		}, c.checkSource("", xpv2.CredentialsSourceInjectedIdentity)
	case err != nil:
		return gcp.Settings{}, err
	}

	spec := object.(gcpv1beta1.Config).GetSpec()
	s := gcp.Settings{
		Identity:              key.String() + "/" + string(object.GetUID()),
		Project:               spec.ProjectID,
		Restricted:            key.Namespace != "",
		ApplicationDefault:    spec.Credentials.Source == xpv2.CredentialsSourceInjectedIdentity,
		WithoutAuthentication: spec.Credentials.Source == xpv2.CredentialsSourceNone,
	}
	if o := spec.ClientOptions; o != nil {
		s.Endpoint, s.WithoutAuthentication = o.Endpoint, s.WithoutAuthentication || o.WithoutAuthentication
	}
	if i := spec.ImpersonateServiceAccount; i != nil {
		s.Impersonate, s.Delegates = i.Name, i.Delegates
	}
	if err = c.checkSource(key.Namespace, spec.Credentials.Source); err == nil && !s.ApplicationDefault && !s.WithoutAuthentication {
		s.Credentials, err = c.credential(ctx, object, spec.Credentials.Value())
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", key, err)
	}
	return s, nil
}

// AmbientGCPEndpoint is the endpoint that gcloud's variable names, if any.
func AmbientGCPEndpoint() string { return os.Getenv("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE") }
