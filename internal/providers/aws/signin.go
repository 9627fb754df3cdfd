package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	ststypes "github.com/aws/aws-sdk-go-v2/service/sts/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	sessionName = "trimtab"
	// roleLifetime is the most that AWS grants along a chain, and the least that a role can allow.
	roleLifetime = time.Hour
)

// signIn returns a session. It holds fixed credentials, so that its account
// cannot change under its user.
func (c *Connector) signIn(ctx context.Context, s Settings, key loginKey) (*Session, error) {
	cfg, err := c.baseConfig(ctx, s, key.region)
	if err != nil {
		return nil, err
	}
	// The account is not known yet, so the calls to STS have a budget of their own.
	signer := c.guarded(cfg, s, kind.Location{Account: "sign-in", Region: cfg.Region}, func() {})
	creds, err := retrieve(ctx, signer, s)
	if err != nil {
		return nil, err
	}
	cfg.Credentials = credentials.StaticCredentialsProvider{Value: creds}
	signer.Credentials = cfg.Credentials
	caller, err := identify(ctx, signer, s)
	if err != nil {
		return nil, err
	}

	session := &Session{Account: caller.AccountID, Partition: caller.Partition, Region: cfg.Region, global: key.region == "", began: c.now()}
	session.in = func(ctx context.Context, region string) (*Session, error) { return c.Session(ctx, s, region) }
	session.key = key.settings + "/" + session.Account + "/" + session.Region
	session.Config = c.guarded(cfg, s, session.Location(), func() { session.rejected.Store(true) })
	session.Config.APIOptions = append(session.Config.APIOptions, session.follow)
	if creds.CanExpire {
		session.expires = creds.Expires
	}
	return session, nil
}

// baseConfig has the region, the endpoint and the first identity's keys.
func (c *Connector) baseConfig(ctx context.Context, s Settings, region string) (sdk.Config, error) {
	var first sdk.CredentialsProvider
	keys := s.Keys
	if keys == nil && (c.options.SandboxURL != "" || s.WebIdentity != nil) {
		keys = PlaceholderKeys()
	}
	if keys != nil {
		first = credentials.NewStaticCredentialsProvider(keys.ID, string(keys.Secret), string(keys.SessionToken))
	}
	if c.options.SandboxURL != "" {
		s.Endpoint = nil
		return sdk.Config{
			Region: cmp.Or(region, s.defaultRegion("")), Credentials: first, BaseEndpoint: &c.options.SandboxURL, HTTPClient: c.http,
		}, nil
	}

	cfg, err := config.LoadDefaultConfig(ctx,
		config.WithCredentialsProvider(first), config.WithHTTPClient(c.http), config.WithLogger(logging.Nop{}))
	if err != nil {
		return cfg, kind.Blocked.Errorf("cannot read the AWS settings of the environment: %w", err)
	}
	cfg.Region = cmp.Or(region, s.defaultRegion(cfg.Region))
	if !regionPattern.MatchString(cfg.Region) {
		return cfg, kind.Invalid.Errorf("the default region is malformed: write it like us-east-1")
	}
	if s.Endpoint != nil {
		cfg.BaseEndpoint, cfg.ConfigSources = nil, nil
		cfg.EndpointResolverWithOptions = s.Endpoint //nolint:staticcheck // See Endpoint.ResolveEndpoint.
	}
	return cfg, nil
}

// retrieve walks from the first identity along the chain of roles.
func retrieve(ctx context.Context, cfg sdk.Config, s Settings) (creds sdk.Credentials, err error) {
	if w := s.WebIdentity; w != nil {
		provider := stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(cfg), w.RoleARN, token(w.Token),
			func(o *stscreds.WebIdentityRoleOptions) { o.RoleSessionName = cmp.Or(w.SessionName, sessionName) })
		if creds, err = provider.Retrieve(ctx); err != nil {
			return creds, signInError("cannot assume role "+w.RoleARN+" with the web identity token", err)
		}
	} else if creds, err = cfg.Credentials.Retrieve(ctx); err != nil {
		return creds, ambientError(err)
	}

	for _, role := range s.Roles {
		cfg.Credentials = credentials.StaticCredentialsProvider{Value: creds}
		if err := role.checkMark(ctx, cfg); err != nil {
			return creds, err
		}
		if creds, err = stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), role.ARN, role.options).Retrieve(ctx); err != nil {
			return creds, signInError("cannot assume role "+role.ARN, err)
		}
	}
	return creds, nil
}

// checkMark asks IAM itself, since whoever can edit an object can also choose what its status says.
func (r Role) checkMark(ctx context.Context, cfg sdk.Config) error {
	if r.MarkedBy == "" {
		return nil
	}
	out, err := iam.NewFromConfig(cfg).GetRole(ctx, &iam.GetRoleInput{RoleName: new(path.Base(r.ARN))})
	if err != nil {
		return signInError("cannot see who owns role "+r.ARN, err)
	}
	tags := map[string]string{}
	for _, tag := range out.Role.Tags {
		tags[sdk.ToString(tag.Key)] = sdk.ToString(tag.Value)
	}
	if sdk.ToString(out.Role.Arn) != r.ARN || kind.MarkFromTags(tags).Object != r.MarkedBy {
		return kind.Blocked.Errorf("a namespaced config may assume only a role that its own Role created or has changed, and %s lacks the mark of %s", r.ARN, r.MarkedBy)
	}
	return nil
}

func (r Role) options(o *stscreds.AssumeRoleOptions) {
	o.RoleSessionName, o.Duration, o.TransitiveTagKeys = sessionName, roleLifetime, r.TransitiveTagKeys
	if r.ExternalID != "" {
		o.ExternalID = &r.ExternalID
	}
	for _, key := range slices.Sorted(maps.Keys(r.Tags)) {
		o.Tags = append(o.Tags, ststypes.Tag{Key: &key, Value: new(r.Tags[key])})
	}
}

type token kind.Secret

func (t token) GetIdentityToken() ([]byte, error) { return []byte(t), nil }

// identify finds the account. A role that was just assumed names its own.
func identify(ctx context.Context, cfg sdk.Config, s Settings) (arn.ARN, error) {
	if role, err := arn.Parse(s.lastRole()); err == nil {
		return role, nil
	}
	out, err := sts.NewFromConfig(cfg).GetCallerIdentity(ctx, nil)
	if err != nil {
		return arn.ARN{}, signInError("cannot sign in to AWS", err)
	}
	if sdk.ToString(out.Account) == "" {
		return arn.ARN{}, kind.Blocked.Errorf("cannot sign in to AWS: the endpoint did not name an account; check that it is an AWS API")
	}
	caller, _ := arn.Parse(sdk.ToString(out.Arn))
	return arn.ARN{AccountID: *out.Account, Partition: cmp.Or(caller.Partition, partitionOf(cfg.Region).id)}, nil
}

// signInError classes an endpoint that does not answer as Blocked: before a
// first success that is more likely a wrong setting than a passing fault.
func signInError(action string, err error) error {
	if op, ok := errors.AsType[*smithy.OperationError](err); ok {
		err = op // The SDK's providers only repeat the action around it.
	}
	classed := Classify(err)
	switch {
	case unreachable(err), errors.Is(err, context.DeadlineExceeded):
		return kind.Blocked.Errorf("%s: %w; check the endpoint, the region and the network", action, classed)
	case HasCode(err, "AccessDenied") && failedService(err) == sts.ServiceID:
		return fmt.Errorf("%s: %w; check that the role exists and that its trust policy admits this identity and external id", action, classed)
	case kind.ClassOf(classed) == kind.Denied:
		return fmt.Errorf("%s: %w; check the credentials", action, classed)
	}
	return fmt.Errorf("%s: %w", action, classed)
}

// ambientError explains why the SDK's own search found nothing. The search ends
// at the instance metadata service, whose failure says nothing useful.
func ambientError(err error) error {
	if failedService(err) == "ec2imds" || errors.Is(err, context.DeadlineExceeded) {
		return kind.Blocked.Errorf("no AWS credentials found: set AWS_PROFILE or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give a ProviderConfig that names a Secret")
	}
	if failedService(err) == "" {
		// A credential_process's output may be quoted in the SDK's message.
		return kind.Blocked.Errorf("cannot get AWS credentials from the environment: check the profile with `aws sts get-caller-identity`")
	}
	return signInError("cannot get AWS credentials from the environment", err)
}
