package gcp

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"reflect"
	"sync"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/budget"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// SandboxProject is the sandbox's project where no config names one.
	SandboxProject = "trimtab-sandbox"

	// failureMemory keeps many objects from each searching for credentials that are not there.
	failureMemory = 5 * time.Second
	// sessionLifetime lets changed application default credentials take effect.
	sessionLifetime = time.Hour
	// checkLifetime is how long a check stays good. Each one costs a call.
	checkLifetime = 15 * time.Minute
)

// connector makes and caches sessions.
type connector struct {
	options kind.ConnectOptions
	budgets *budget.Pool
	logins  sync.Map // a config's name to its *login
}

// A login is the latest session of one config, or the failure to make it.
type login struct {
	mu       sync.Mutex
	settings Settings
	until    time.Time
	session  *Session
	err      error
}

func (c *connector) Connect(ctx context.Context, cfg kind.Config, region string) (kind.Session, error) {
	session, err := c.session(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return session.In(region), nil
}

// Check makes a call, since a session alone has shown Google nothing.
func (c *connector) Check(ctx context.Context, cfg kind.Config, status *config.Status) error {
	session, err := c.session(ctx, cfg)
	if err != nil {
		return err
	}
	status.Project = session.Project
	if last := session.accepted.Load(); last != nil && time.Since(*last) < checkLifetime {
		return nil
	}
	if err := session.Check(ctx); err != nil {
		return err
	}
	session.accepted.Store(new(time.Now()))
	return nil
}

func (c *connector) session(ctx context.Context, cfg kind.Config) (*Session, error) {
	settings, err := c.settingsOf(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg, err)
	}
	if url := c.options.SandboxURL; url != "" {
		settings = Settings{Identity: settings.Identity, Project: cmp.Or(settings.Project, SandboxProject), Endpoint: url, WithoutAuthentication: true}
	}
	settings.ReadOnly, settings.Gate, settings.Budgets = c.options.ReadOnly, c.options.Gate, c.budgets

	stored, _ := c.logins.LoadOrStore(cfg.String(), &login{})
	l := stored.(*login)
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Now().After(l.until) || !reflect.DeepEqual(l.settings, settings) {
		l.settings, l.until = settings, time.Now().Add(sessionLifetime)
		if l.session, l.err = NewSession(ctx, settings); l.err != nil {
			l.until = time.Now().Add(failureMemory)
		}
	}
	if l.err != nil && cfg.Object() != nil {
		return nil, fmt.Errorf("%s: %w", cfg, l.err)
	}
	return l.session, l.err
}

func (c *connector) settingsOf(ctx context.Context, cfg kind.Config) (s Settings, err error) {
	object := cfg.Object()
	switch {
	case object == nil && c.options.SandboxURL != "":
		return Settings{}, nil
	case object == nil:
		return Settings{
			ApplicationDefault: true,
			Project:            cmp.Or(os.Getenv("GOOGLE_CLOUD_PROJECT"), os.Getenv("CLOUDSDK_CORE_PROJECT")),
			Endpoint:           ambientEndpoint(),
		}, nil
	}

	spec := specOf(object)
	s = Settings{
		Identity:              cfg.String() + "/" + string(object.GetUID()),
		Project:               spec.ProjectID,
		Restricted:            object.GetNamespace() != "",
		ApplicationDefault:    spec.Credentials.Source == xpv2.CredentialsSourceInjectedIdentity,
		WithoutAuthentication: spec.Credentials.Source == xpv2.CredentialsSourceNone,
	}
	if o := spec.ClientOptions; o != nil {
		s.Endpoint, s.WithoutAuthentication = o.Endpoint, s.WithoutAuthentication || o.WithoutAuthentication
	}
	if i := spec.ImpersonateServiceAccount; i != nil {
		s.Impersonate, s.Delegates = i.Name, i.Delegates
	}
	if err = cfg.CheckSource(spec.Credentials.Source); err == nil && !s.ApplicationDefault && !s.WithoutAuthentication {
		s.Credentials, err = cfg.Credential(ctx, spec.Credentials.Value())
	}
	if err == nil && s.Endpoint != "" {
		if err := cfg.CheckHost(s.Endpoint); err != nil {
			return s, fmt.Errorf("clientOptions.endpoint: %w", err)
		}
	}
	switch local := config.IsLocal(spec.Credentials.Source); {
	case err != nil || s.WithoutAuthentication:
	case local && s.Endpoint != "":
		err = cfg.CheckTrust("its endpoint would be sent this machine's credentials")
	case !local && !s.Restricted && reachesOut(s.Credentials):
		err = cfg.CheckTrust("its credentials can name a file, a URL or a program for this machine to use")
	}
	return s, err
}
