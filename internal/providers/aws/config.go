package aws

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/utils/ptr"

	"github.com/trimtab-cloud/trimtab/apis/aws/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const eksTokenFile = "/var/run/secrets/eks.amazonaws.com/serviceaccount/token"

func specOf(cfg config.Object) *v1beta1.ProviderConfigSpec { return cfg.(v1beta1.Config).GetSpec() }

func (c *Connector) inSandbox() bool { return c.options.SandboxURL != "" }

// settingsOf flattens a config and those that it builds on.
func (c *Connector) settingsOf(ctx context.Context, cfg kind.Config) (Settings, error) {
	if cfg.Object() == nil {
		return Settings{}, nil
	}
	s, err := c.layOverFirstIdentity(ctx, cfg)
	if err != nil {
		return s, fmt.Errorf("%s: %w", cfg, err)
	}
	return s, nil
}

// layOverFirstIdentity adds a config's roles and endpoint to the identity that it starts from.
func (c *Connector) layOverFirstIdentity(ctx context.Context, cfg kind.Config) (Settings, error) {
	mark, err := requiredMark(ctx, cfg)
	if err != nil {
		return Settings{}, err
	}
	s, err := c.firstIdentity(ctx, cfg)
	if err != nil {
		return s, err
	}
	spec := specOf(cfg.Object())
	if spec.Endpoint != nil {
		// The endpoint would receive the whole sign-in, with the ClusterProviderConfig's own token and signature.
		if slices.ContainsFunc(s.Roles, func(r Role) bool { return r.MarkedBy != "" }) {
			return s, kind.Invalid.Errorf("endpoint is refused: a namespaced config cannot redirect credentials that come from a ClusterProviderConfig")
		}
		s.Endpoint = endpointOf(spec.Endpoint)
		// A dynamic endpoint stands for a host per service and region, which only a wildcard covers.
		if err := cfg.CheckHost(cmp.Or(s.Endpoint.URL, s.Endpoint.Protocol+"://*."+s.Endpoint.Host)); err != nil {
			return s, fmt.Errorf("endpoint: %w", err)
		}
	}
	if s.Endpoint != nil && s.local {
		if err := cfg.CheckTrust("its endpoint would be sent this machine's credentials"); err != nil {
			return s, err
		}
	}
	s.Config = cfg.String() + "/" + string(cfg.Object().GetUID())
	if _, published := cfg.Publisher(ctx); published {
		s.published = true
	}
	s.Roles = append(s.Roles, rolesOf(spec, mark)...)
	return s, nil
}

func (c *Connector) firstIdentity(ctx context.Context, cfg kind.Config) (s Settings, err error) {
	spec := specOf(cfg.Object())
	// A web identity replaces the source, so its own role and token say whose credentials these are.
	if spec.AssumeRoleWithWebIdentity == nil || cfg.Object().GetNamespace() != "" {
		if err := cfg.CheckSource(spec.Credentials.Source); err != nil {
			return s, err
		}
	}
	s.local = config.IsLocal(spec.Credentials.Source)
	switch source := spec.Credentials.Source; {
	case spec.Base() != nil:
		base, err := cfg.Base(ctx)
		if err != nil {
			return s, err
		}
		return c.settingsOf(ctx, base)
	case spec.AssumeRoleWithWebIdentity != nil:
		token := spec.AssumeRoleWithWebIdentity.TokenConfig
		s.local = token == nil || config.IsLocal(token.Source)
		s.WebIdentity, err = c.webIdentity(ctx, cfg, spec.AssumeRoleWithWebIdentity)
	case source == xpv2.CredentialsSourceInjectedIdentity:
	case source != xpv2.CredentialsSourceNone:
		s.Keys, err = c.keys(ctx, cfg, spec.Credentials.Value())
	case spec.Endpoint != nil || c.inSandbox():
		s.Keys = PlaceholderKeys()
	default:
		err = kind.Blocked.Errorf("source None gives no credentials: choose another source, or set assumeRoleWithWebIdentity or an emulator's endpoint")
	}
	return s, err
}

func (c *Connector) keys(ctx context.Context, cfg kind.Config, source *config.Source) (*Keys, error) {
	text, err := cfg.Credential(ctx, source)
	switch {
	case err != nil:
		return nil, err
	case text == "" && c.inSandbox():
		return PlaceholderKeys(), nil
	}
	if last := c.lastKeys.Load(); last != nil && last.text == text {
		return new(last.keys), nil
	}
	keys, err := ParseKeys(text)
	if err == nil {
		c.lastKeys.Store(&parsedKeys{text, *keys})
	}
	return keys, kind.Blocked.Wrap(err)
}

// parsedKeys spares the passes that share a config from parsing its credentials again.
type parsedKeys struct {
	text kind.Secret
	keys Keys
}

func (c *Connector) webIdentity(ctx context.Context, cfg kind.Config, spec *v1beta1.WebIdentity) (*WebIdentity, error) {
	role, source := string(spec.RoleARN), spec.TokenConfig
	if cfg.Object().GetNamespace() != "" && (role == "" || source == nil) {
		return nil, kind.Invalid.Errorf("a namespaced config cannot use the controller's web identity: give assumeRoleWithWebIdentity a roleARN, and a tokenConfig that names a Secret")
	}
	if role == "" {
		if err := cfg.CheckSource(xpv2.CredentialsSourceEnvironment); err != nil {
			return nil, fmt.Errorf("the default role of assumeRoleWithWebIdentity: %w", err)
		}
		if !c.inSandbox() {
			role = os.Getenv("AWS_ROLE_ARN")
		}
	}
	if source == nil {
		file := &xpv2.FsSelector{Path: cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), eksTokenFile)}
		source = &config.Source{Source: xpv2.CredentialsSourceFilesystem, Selectors: config.Selectors{Fs: file}}
	}
	token, err := cfg.Credential(ctx, source)
	switch {
	case err != nil:
		return nil, fmt.Errorf("web identity token: %w", err)
	case role == "" && c.inSandbox():
		return nil, nil
	case role == "":
		return nil, kind.Blocked.Errorf("assumeRoleWithWebIdentity needs roleARN, since AWS_ROLE_ARN is not set")
	case c.inSandbox():
		token = cmp.Or(token, "sandbox")
	}
	return &WebIdentity{RoleARN: role, SessionName: spec.RoleSessionName, Token: kind.Secret(strings.TrimSpace(string(token)))}, nil
}

func rolesOf(spec *v1beta1.ProviderConfigSpec, markedBy string) []Role {
	last := ptr.Deref(spec.AssumeRole, v1beta1.AssumeRole{})
	last.RoleARN, last.ExternalID = cmp.Or(last.RoleARN, spec.AssumeRoleARN), cmp.Or(last.ExternalID, spec.ExternalID)
	var chain []Role
	for _, r := range append(slices.Clip(spec.AssumeRoleChain), last) {
		if r.RoleARN == "" {
			continue
		}
		role := Role{ARN: string(r.RoleARN), ExternalID: r.ExternalID, Tags: map[string]string{}, TransitiveTagKeys: r.TransitiveTagKeys, MarkedBy: markedBy}
		for _, tag := range r.Tags {
			role.Tags[tag.Key] = tag.Value
		}
		chain = append(chain, role)
	}
	return chain
}

func endpointOf(e *v1beta1.Endpoint) *Endpoint {
	out := &Endpoint{
		URL: e.URL.Static, HostnameImmutable: ptr.Deref(e.HostnameImmutable, false), Custom: e.Source == "Custom",
		Partition: e.PartitionID, SigningName: e.SigningName, SigningRegion: e.SigningRegion,
	}
	if d := e.URL.Dynamic; d != nil && e.URL.Type == "Dynamic" {
		out.URL, out.Protocol, out.Host = "", d.Protocol, d.Host
	}
	return out
}
