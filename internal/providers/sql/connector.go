package sql

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// forgetAfter is how long a pool outlives its last use, as after a change of the password.
	forgetAfter = 15 * time.Minute
	// sandboxPath tells where the sandbox runs the server of a simulated database.
	sandboxPath = "/_sandbox/sql/"
)

// Settings are a config, in the terms that both protocols share.
type Settings struct {
	config.Login
	Database    string
	DefaultPort string
	Mode        TLSMode
	TLS         *config.TLS
}

// Session is one provider's way into a Server.
type Session interface {
	kind.Session
	Ping(ctx context.Context) error
	Close()
}

// Connector implements kind.Connector. It keeps one Session, and so one pool, for each server and login.
type Connector struct {
	Options  kind.ConnectOptions
	Settings func(config.Object) Settings
	Open     func(*Server) (Session, error)
	Classify func(error) error

	mu    sync.Mutex
	known map[[sha256.Size]byte]*entry
}

type entry struct {
	server  *Server
	session Session
	used    time.Time
}

// Connect implements kind.Connector. It sends nothing to the server.
func (c *Connector) Connect(ctx context.Context, cfg kind.Config, _ string) (kind.Session, error) {
	server, err := c.describe(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cfg, err)
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q", []string{
		server.Address, server.User, string(server.Password), server.Database, string(server.trust.mode), server.trust.authorities, server.trust.cert, string(server.trust.key),
	}))
	c.mu.Lock()
	defer c.mu.Unlock()
	for other, e := range c.known {
		if time.Since(e.used) > forgetAfter {
			delete(c.known, other)
			go e.session.Close()
		}
	}
	e := c.known[key]
	if e == nil {
		e = &entry{server: server}
		if err := server.secure(); err != nil {
			return nil, fmt.Errorf("%s: %w", cfg, err)
		}
		if e.session, err = c.Open(server); err != nil {
			return nil, fmt.Errorf("%s: %w", cfg, err)
		}
		if c.known == nil {
			c.known = map[[sha256.Size]byte]*entry{}
		}
		c.known[key] = e
	}
	e.used = time.Now()
	e.server.noWriter.Store(server.noWriter.Load())
	return e.session, nil
}

// Check implements kind.Connector.
func (c *Connector) Check(ctx context.Context, cfg kind.Config, _ *config.Status) error {
	session, err := c.Connect(ctx, cfg, "")
	if err != nil {
		return err
	}
	return c.Classify(session.(Session).Ping(ctx))
}

func (c *Connector) describe(ctx context.Context, cfg kind.Config) (*Server, error) {
	settings := c.Settings(cfg.Object())
	login, err := cfg.Login(ctx, settings.ConnectionSecretRef)
	if err != nil {
		return nil, err
	}
	keys, missing := Value(settings.SecretKeyMapping), []string{}
	read := func(mapped, key string) string {
		value := string(login.Details[cmp.Or(mapped, key)])
		if value == "" && key != xpv2.CredentialsSecretPortKey {
			missing = append(missing, cmp.Or(mapped, key))
		}
		return value
	}
	host, port := strings.TrimSpace(read(keys.Endpoint, xpv2.CredentialsSecretEndpointKey)), strings.TrimSpace(read(keys.Port, xpv2.CredentialsSecretPortKey))
	s := &Server{User: read(keys.Username, xpv2.CredentialsSecretUserKey), Password: kind.Secret(read(keys.Password, xpv2.CredentialsSecretPasswordKey)), Database: settings.Database, options: c.Options}
	if len(missing) > 0 {
		return nil, kind.Blocked.Errorf("its connection details lack %s", strings.Join(missing, " and "))
	}
	if name, given, err := net.SplitHostPort(host); err == nil {
		host, port = name, cmp.Or(port, given)
	}
	if _, err := strconv.ParseUint(cmp.Or(port, settings.DefaultPort), 10, 16); err != nil || strings.ContainsAny(host, "/@ ,") {
		return nil, kind.Invalid.Errorf("its endpoint has to be a host's name or address, and its port a number")
	}
	s.Host, s.Address = host, net.JoinHostPort(strings.ToLower(host), cmp.Or(port, settings.DefaultPort))
	s.noWriter.Store(login.NoWriter)
	if host != login.Host {
		if err := cfg.CheckHost(s.Address); err != nil {
			return nil, err
		}
	}
	if c.Options.SandboxURL != "" {
		s.trust.mode = Disable
		return s, nil
	}
	s.trust, err = readTrust(ctx, cfg, settings, login.Details)
	return s, err
}

// inSandbox returns the address of the server that stands behind a simulated database, and starts it.
func inSandbox(ctx context.Context, sandboxURL, host string) (address string, _ error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, sandboxURL+sandboxPath+url.PathEscape(host), nil)
	if err != nil {
		return "", err
	}
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", fmt.Errorf("ask the sandbox: %w", err)
	}
	defer func() { _ = answer.Body.Close() }()
	body, err := io.ReadAll(answer.Body)
	switch why := strings.TrimSpace(string(body)); {
	case err != nil:
		return "", fmt.Errorf("ask the sandbox: %w", err)
	case answer.StatusCode == http.StatusServiceUnavailable:
		return "", awaitWriter(why)
	case answer.StatusCode != http.StatusOK:
		return "", kind.Blocked.Errorf("%s", why)
	}
	err = json.Unmarshal(body, &address)
	return address, err
}
