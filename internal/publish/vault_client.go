package publish

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/vault/api"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	serviceAccountTokenFile = "/var/run/secrets/kubernetes.io/serviceaccount/token"
	// outageMemory spares other objects the wait for a server that just failed to answer.
	outageMemory = 2 * time.Second
)

// vault is one scope of a key-value engine.
type vault struct {
	api   *api.Client
	spec  config.VaultStore
	scope string
	// jwt is the service account's token, for Kubernetes auth.
	jwt           kind.Secret
	readOnly      bool
	gate          kind.Gate
	now           func() time.Time
	engineChecked atomic.Bool

	mu          sync.Mutex
	token       vaultToken
	outage      error
	outageUntil time.Time
}

func (s *Stores) connectVault(ctx context.Context, key binding.ConfigKey, spec *config.VaultStore, scope string) (backend, error) {
	tokenSource := spec.Auth.Token
	if k := spec.Auth.Kubernetes; k != nil {
		tokenSource = cmp.Or(k.ServiceAccountTokenSource, binding.FileSource(serviceAccountTokenFile))
	}
	if tokenSource == nil {
		return nil, kind.Invalid.Errorf("vault.auth needs a token or a kubernetes block")
	}
	token, err := s.clouds.Value(ctx, key.Namespace, tokenSource)
	if err == nil && config.IsLocal(tokenSource.Source) {
		err = s.clouds.CheckTrust("the server would be sent a token of this machine")
	}
	if err != nil {
		return nil, fmt.Errorf("vault.auth: %w", err)
	}
	if err := s.clouds.CheckHost(key.Namespace, spec.Server); err != nil {
		return nil, fmt.Errorf("vault.server: %w", err)
	}
	var ca kind.Secret
	if spec.CABundle != nil {
		if ca, err = s.clouds.Value(ctx, key.Namespace, spec.CABundle); err != nil {
			return nil, fmt.Errorf("vault.caBundle: %w", err)
		}
	}
	settings, err := json.Marshal(spec)
	if err != nil {
		return nil, err
	}
	return s.cached(key, strings.Join([]string{string(settings), scope, string(token), string(ca)}, "\x00"), func() (backend, error) {
		return newVault(*spec, scope, kind.Secret(strings.TrimSpace(string(token))), ca, s.clouds.Options())
	})
}

func newVault(spec config.VaultStore, scope string, token, ca kind.Secret, o binding.CloudOptions) (*vault, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if ca != "" {
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM([]byte(ca)) {
			return nil, kind.Blocked.Errorf("vault.caBundle holds no PEM certificate")
		}
	}
	c, err := api.NewClient(&api.Config{Address: spec.Server, HttpClient: &http.Client{
		Transport: transport, Timeout: storeTimeout,
		// The Vault client follows a standby's redirect itself, and only to a URL as safe.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	if err != nil {
		return nil, kind.Invalid.Errorf("vault.server: %w", err)
	}
	// The client has read VAULT_TOKEN, VAULT_NAMESPACE and VAULT_HEADERS, which must not reach a tenant's server.
	c.ClearToken()
	c.SetHeaders(http.Header{api.RequestHeaderName: {"true"}})
	if spec.Namespace != "" {
		c.SetNamespace(spec.Namespace)
	}
	v := &vault{api: c, spec: spec, scope: scope, readOnly: o.ReadOnly, gate: o.Gate, now: time.Now}
	if spec.Auth.Kubernetes != nil {
		v.jwt = token
	} else {
		c.SetToken(string(token))
	}
	return v, nil
}

// call signs in if need be, and explains a failure.
func (v *vault) call(ctx context.Context, action, at string, request func() error) error {
	err := v.prepare(ctx)
	if err == nil {
		if err = request(); err != nil {
			v.mu.Lock()
			defer v.mu.Unlock()
			err = v.failed(ctx, err)
		}
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", action, at, err)
	}
	return nil
}

func (v *vault) prepare(ctx context.Context) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.now().Before(v.outageUntil) {
		return v.outage
	}
	return v.freshenToken(ctx)
}

func (v *vault) remember(err error) error {
	v.outage, v.outageUntil = err, v.now().Add(outageMemory)
	return err
}

// failed classes an error, and words it without the request or a stranger's page.
func (v *vault) failed(ctx context.Context, err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok && ctx.Err() == nil {
		reason := request.Err
		if op, ok := errors.AsType[*net.OpError](err); ok {
			reason = op.Err
		}
		return v.remember(kind.Blocked.Errorf("cannot reach Vault at %s: %w", v.spec.Server, reason))
	}
	answer, ok := errors.AsType[*api.ResponseError](err)
	if !ok {
		return err
	}
	text := "with something other than a Vault response"
	if !answer.RawError {
		text = fmt.Sprintf("%.300q", strings.Join(strings.Fields(strings.Join(answer.Errors, "; ")), " "))
	}
	class, advice := kind.Blocked, ""
	switch code := answer.StatusCode; {
	case code == http.StatusForbidden:
		class, advice, v.token.denied = kind.Denied, "; check vault.auth and its policy", true
	case code == http.StatusBadRequest && strings.Contains(text, "check-and-set parameter did not match"):
		return kind.ErrRaced // Vault has no code for it.
	case code == http.StatusTooManyRequests:
		class = kind.Throttled
	case code >= 500 || code == http.StatusPreconditionFailed:
		class = kind.Passing
	}
	return class.Errorf("Vault answered HTTP %d %s%s", answer.StatusCode, text, advice)
}

// vaultAnswer is the envelope of a read. A deleted version has Data and status 404.
type vaultAnswer[T any] struct {
	Data     *T       `json:"data"`
	Warnings []string `json:"warnings"`
}

// vaultRead returns nil only on the engine's own word that the path holds
// nothing. The client's Read also takes a missing mount for that.
func vaultRead[T any](ctx context.Context, v *vault, at string) (*T, error) {
	var answer vaultAnswer[T]
	err := v.call(ctx, "read", at, func() error {
		response, err := v.api.Logical().ReadRawWithContext(ctx, at)
		if response != nil {
			defer func() { _ = response.Body.Close() }()
		}
		refusal, refused := errors.AsType[*api.ResponseError](err)
		missing := refused && refusal.StatusCode == http.StatusNotFound && len(refusal.Errors) == 0
		if err != nil && !missing {
			return err
		}
		if response.DecodeJSON(&answer) != nil || (answer.Data == nil && (!missing || len(answer.Warnings) > 0)) {
			return v.wrongEngine()
		}
		return nil
	})
	return answer.Data, err
}

func (v *vault) wrongEngine() error {
	return kind.Blocked.Errorf("%s does not answer as a key-value engine %s does: check vault.server, vault.mountPath and vault.version",
		v.spec.MountPath, cmp.Or(v.spec.Version, "v2"))
}

// change is call for a write.
func (v *vault) change(ctx context.Context, action, at string, request func() error) error {
	return v.call(ctx, action, at, func() error {
		if err := kind.Pass(ctx, v.gate); err != nil {
			return err
		}
		return request()
	})
}

func (v *vault) write(ctx context.Context, at string, body map[string]any) error {
	return v.change(ctx, "write", at, func() error {
		_, err := v.api.Logical().WriteWithContext(ctx, at, body)
		return err
	})
}

func (v *vault) delete(ctx context.Context, at string) error {
	return v.change(ctx, "delete", at, func() error {
		_, err := v.api.Logical().DeleteWithContext(ctx, at)
		return err
	})
}
