package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/utils/ptr"

	awsv1beta1 "github.com/trimtab-cloud/trimtab/apis/aws/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const eksTokenFile = "/var/run/secrets/eks.amazonaws.com/serviceaccount/token"

// AWS returns a session with the config that mg names. An empty region means a
// global service, or the default region.
func (c *Clouds) AWS(ctx context.Context, mg resource.Managed, region string) (*aws.Session, error) {
	return c.AWSWith(ctx, ProviderConfigOf("aws", mg), region)
}

// AWSWith returns a session with the given config.
func (c *Clouds) AWSWith(ctx context.Context, key ConfigKey, region string) (*aws.Session, error) {
	if err := checkIsProviderConfig(key); err != nil {
		return nil, err
	}
	settings, err := c.awsSettings(ctx, key, nil)
	if err != nil {
		return nil, err
	}
	session, err := c.aws.Session(ctx, settings, region)
	if err != nil && settings.Config != "" {
		return nil, fmt.Errorf("%s: %w", key, err)
	}
	return session, err
}

func checkIsProviderConfig(key ConfigKey) error {
	if key.Kind != KindProviderConfig && key.Kind != KindClusterProviderConfig {
		return kind.Invalid.Errorf("providerConfigRef.kind is %q: use ProviderConfig or ClusterProviderConfig", key.Kind)
	}
	return nil
}

// awsSettings flattens a config and those that it builds on. above are the
// configs that led here.
func (c *Clouds) awsSettings(ctx context.Context, key ConfigKey, above []ConfigKey) (aws.Settings, error) {
	object, err := c.Config(ctx, key)
	if c.isImplied(key, err) && c.inSandbox() {
		return aws.Settings{}, nil
	} else if c.isImplied(key, err) {
		return aws.Settings{}, c.checkSource("", xpv2.CredentialsSourceInjectedIdentity)
	}
	if len(above) == 0 || slices.Contains(above, key) {
		if cycle := c.checkCycle(ctx, key, object); cycle != nil {
			return aws.Settings{}, cycle
		}
	}
	switch {
	case errors.Is(err, ErrNoConfig):
		return aws.Settings{}, c.explainMissing(ctx, key, err)
	case err != nil:
		return aws.Settings{}, err
	case slices.Contains(above, key):
		return aws.Settings{}, fmt.Errorf("%s changed while it was being read", key)
	}

	settings, err := c.settingsOf(ctx, key, object.(awsv1beta1.Config), above)
	if err != nil {
		return settings, fmt.Errorf("%s: %w", key, err)
	}
	return settings, nil
}

// settingsOf lays a config's roles and endpoint over its first identity.
func (c *Clouds) settingsOf(ctx context.Context, key ConfigKey, cfg awsv1beta1.Config, above []ConfigKey) (aws.Settings, error) {
	mark, err := c.requiredMark(ctx, key, cfg)
	if err != nil {
		return aws.Settings{}, err
	}
	s, err := c.firstIdentity(ctx, key, cfg, above)
	if err != nil {
		return s, err
	}
	if e := cfg.GetSpec().Endpoint; e != nil {
		// The endpoint takes the whole sign-in, the ClusterProviderConfig's own token and signature included.
		if slices.ContainsFunc(s.Roles, func(r aws.Role) bool { return r.MarkedBy != "" }) {
			return s, kind.Invalid.Errorf("endpoint is refused: a namespaced config cannot redirect credentials that come from a ClusterProviderConfig")
		}
		s.Endpoint = endpoint(e)
	}
	s.Config = key.String() + "/" + string(cfg.GetUID())
	s.Roles = append(s.Roles, roles(cfg.GetSpec(), mark)...)
	return s, nil
}

func (c *Clouds) firstIdentity(ctx context.Context, key ConfigKey, cfg awsv1beta1.Config, above []ConfigKey) (s aws.Settings, err error) {
	spec := cfg.GetSpec()
	if err := c.checkSource(key.Namespace, spec.Credentials.Source); err != nil {
		return s, err
	}
	if base, ok := BaseOf(key, cfg); ok {
		return c.awsSettings(ctx, base, append(above, key))
	}
	switch source := spec.Credentials.Source; {
	case spec.AssumeRoleWithWebIdentity != nil:
		s.WebIdentity, err = c.webIdentity(ctx, cfg)
	case source == xpv2.CredentialsSourceInjectedIdentity:
	case source != xpv2.CredentialsSourceNone:
		s.Keys, err = c.keys(ctx, cfg)
	case spec.Endpoint != nil || c.inSandbox():
		s.Keys = aws.PlaceholderKeys()
	default:
		err = kind.Blocked.Errorf("source None gives no credentials: choose another source, or set assumeRoleWithWebIdentity or an emulator's endpoint")
	}
	return s, err
}

func (c *Clouds) keys(ctx context.Context, cfg awsv1beta1.Config) (*aws.Keys, error) {
	text, err := c.credential(ctx, cfg, cfg.GetSpec().Credentials.Value())
	switch {
	case err != nil:
		return nil, err
	case text == "" && c.inSandbox():
		return aws.PlaceholderKeys(), nil
	}
	keys, err := aws.ParseKeys(text)
	return keys, kind.Blocked.Wrap(err)
}

func (c *Clouds) webIdentity(ctx context.Context, cfg awsv1beta1.Config) (*aws.WebIdentity, error) {
	spec := cfg.GetSpec().AssumeRoleWithWebIdentity
	role, source := string(spec.RoleARN), spec.TokenConfig
	if cfg.GetNamespace() != "" && (role == "" || source == nil) {
		return nil, kind.Invalid.Errorf("a namespaced config cannot use the controller's web identity: give assumeRoleWithWebIdentity a roleARN, and a tokenConfig that names a Secret")
	}
	if role == "" && c.options.Foreign {
		return nil, kind.Blocked.Errorf("assumeRoleWithWebIdentity without a roleARN means %w", ErrControllersCredentials)
	}
	if !c.inSandbox() {
		role = cmp.Or(role, os.Getenv("AWS_ROLE_ARN"))
	}
	token, err := c.credential(ctx, cfg, cmp.Or(source, FileSource(cmp.Or(os.Getenv("AWS_WEB_IDENTITY_TOKEN_FILE"), eksTokenFile))))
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
	return &aws.WebIdentity{RoleARN: role, SessionName: spec.RoleSessionName, Token: kind.Secret(strings.TrimSpace(string(token)))}, nil
}

func roles(spec *awsv1beta1.ProviderConfigSpec, markedBy string) []aws.Role {
	last := ptr.Deref(spec.AssumeRole, awsv1beta1.AssumeRole{})
	last.RoleARN, last.ExternalID = cmp.Or(last.RoleARN, spec.AssumeRoleARN), cmp.Or(last.ExternalID, spec.ExternalID)
	var chain []aws.Role
	for _, r := range append(slices.Clip(spec.AssumeRoleChain), last) {
		if r.RoleARN == "" {
			continue
		}
		role := aws.Role{ARN: string(r.RoleARN), ExternalID: r.ExternalID, Tags: map[string]string{}, TransitiveTagKeys: r.TransitiveTagKeys, MarkedBy: markedBy}
		for _, tag := range r.Tags {
			role.Tags[tag.Key] = tag.Value
		}
		chain = append(chain, role)
	}
	return chain
}

func endpoint(e *awsv1beta1.Endpoint) *aws.Endpoint {
	out := &aws.Endpoint{
		URL: e.URL.Static, HostnameImmutable: ptr.Deref(e.HostnameImmutable, false), Custom: e.Source == "Custom",
		Partition: e.PartitionID, SigningName: e.SigningName, SigningRegion: e.SigningRegion,
	}
	if d := e.URL.Dynamic; d != nil && e.URL.Type == "Dynamic" {
		out.URL, out.Protocol, out.Host = "", d.Protocol, d.Host
	}
	return out
}
