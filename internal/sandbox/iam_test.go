package sandbox_test

import (
	"net/url"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

const describeOnly = `{"Statement": [{"Effect": "Allow", "Action": "rds:Describe*", "Resource": "*"}]}`

func TestAccessKeyWorksAsItsUserUntilDeleted(t *testing.T) {
	f, ctx, user := start(t, sandbox.Options{Propagation: step}), t.Context(), new("app")
	api := iam.NewFromConfig(f.config)
	must(api.CreateUser(ctx, &iam.CreateUserInput{UserName: user}))
	mint := &iam.CreateAccessKeyInput{UserName: user}
	key := must(api.CreateAccessKey(ctx, mint)).AccessKey
	must(api.CreateAccessKey(ctx, mint))
	equal(t, "a third key", code(api.CreateAccessKey(ctx, mint)), "LimitExceeded")
	equal(t, "deleting the user", code(api.DeleteUser(ctx, &iam.DeleteUserInput{UserName: user})), "DeleteConflict")

	signed := f.signedWith(*key.AccessKeyId, *key.SecretAccessKey, "")
	who, db := sts.NewFromConfig(signed), rds.NewFromConfig(signed)
	equal(t, "a fresh key", code(who.GetCallerIdentity(ctx, nil)), "InvalidClientTokenId")
	f.Advance(step)
	equal(t, "the caller", *must(who.GetCallerIdentity(ctx, nil)).Arn, "arn:aws:iam::123456789012:user/app")
	equal(t, "a wrong secret", code(sts.NewFromConfig(f.signedWith(*key.AccessKeyId, "wrong", "")).GetCallerIdentity(ctx, nil)), "SignatureDoesNotMatch")

	f.IAM.EnforcePolicies(true)
	equal(t, "with no policy", code(db.DescribeDBClusters(ctx, nil)), "AccessDenied")
	policy := must(api.CreatePolicy(ctx, &iam.CreatePolicyInput{PolicyName: new("read"), PolicyDocument: new(describeOnly)})).Policy
	must(api.AttachUserPolicy(ctx, &iam.AttachUserPolicyInput{UserName: user, PolicyArn: policy.Arn}))
	equal(t, "an allowed call", code(db.DescribeDBClusters(ctx, nil)), "")
	equal(t, "another call", code(db.CreateDBCluster(ctx, clusterInput("db"))), "AccessDenied")

	must(api.DeleteAccessKey(ctx, &iam.DeleteAccessKeyInput{UserName: user, AccessKeyId: key.AccessKeyId}))
	equal(t, "a deleted key", code(who.GetCallerIdentity(ctx, nil)), "InvalidClientTokenId")
}

func TestRolesFollowTheirTrustPolicies(t *testing.T) {
	f, ctx := start(t, sandbox.Options{}), t.Context()
	api, root := iam.NewFromConfig(f.config), sts.NewFromConfig(f.config)
	trusting := func(principal string) *iam.CreateRoleInput {
		return &iam.CreateRoleInput{RoleName: new("deploy"), AssumeRolePolicyDocument: new(`{"Statement": [{"Effect": "Allow", "Action": ["sts:AssumeRole"],
			"Principal": {"AWS": ["` + principal + `"]}, "Condition": {"StringEquals": {"sts:ExternalId": "secret"}}}]}`)}
	}
	equal(t, "an unknown principal", code(api.CreateRole(ctx, trusting("arn:aws:iam::123456789012:user/nobody"))), "MalformedPolicyDocument")
	role := must(api.CreateRole(ctx, trusting("123456789012"))).Role
	equal(t, "the rewritten policy", must(url.PathUnescape(*role.AssumeRolePolicyDocument)), `{"Statement":{"Effect":"Allow",`+
		`"Principal":{"AWS":"arn:aws:iam::123456789012:root"},"Action":"sts:AssumeRole","Condition":{"StringEquals":{"sts:ExternalId":"secret"}}}}`)

	assume := &sts.AssumeRoleInput{RoleArn: role.Arn, RoleSessionName: new("test")}
	equal(t, "with no external id", code(root.AssumeRole(ctx, assume)), "AccessDenied")
	assume.ExternalId = new("secret")
	c := must(root.AssumeRole(ctx, assume)).Credentials
	session := sts.NewFromConfig(f.signedWith(*c.AccessKeyId, *c.SecretAccessKey, *c.SessionToken))

	onward := &sts.AssumeRoleInput{RoleArn: new("arn:aws:iam::210987654321:role/OrganizationAccountAccessRole"), RoleSessionName: new("test"), DurationSeconds: new(int32(7200))}
	equal(t, "two hours, unchained", code(root.AssumeRole(ctx, onward)), "")
	equal(t, "two hours, chained", code(session.AssumeRole(ctx, onward)), "ValidationError")
	onward.DurationSeconds = nil
	equal(t, "the second account", *must(session.AssumeRole(ctx, onward)).AssumedRoleUser.Arn, "arn:aws:sts::210987654321:assumed-role/OrganizationAccountAccessRole/test")
	f.Advance(time.Hour)
	equal(t, "an old session", code(session.GetCallerIdentity(ctx, nil)), "ExpiredToken")

	unsigned := sts.NewFromConfig(f.config, func(o *sts.Options) { o.Credentials = aws.AnonymousCredentials{} })
	web := &sts.AssumeRoleWithWebIdentityInput{RoleArn: role.Arn, RoleSessionName: new("pod"), WebIdentityToken: new("token")}
	equal(t, "a web identity that is not trusted", code(unsigned.AssumeRoleWithWebIdentity(ctx, web)), "AccessDenied")
	web.RoleArn = onward.RoleArn
	equal(t, "one that is", code(unsigned.AssumeRoleWithWebIdentity(ctx, web)), "")
}

func TestAMissingRoleIsDeniedUnlessRolesAreImplied(t *testing.T) {
	for want, imply := range map[string]bool{"AccessDenied": false, "": true} {
		f := start(t, sandbox.Options{})
		if imply {
			f.IAM.ImplyRoles()
		}
		assume := &sts.AssumeRoleInput{RoleArn: new("arn:aws:iam::210987654321:role/teams/deployer"), RoleSessionName: new("test")}
		equal(t, "assuming it", code(sts.NewFromConfig(f.config).AssumeRole(t.Context(), assume)), want)
	}
}

func TestPolicyHoldsFiveVersions(t *testing.T) {
	f, ctx := start(t, sandbox.Options{}), t.Context()
	api := iam.NewFromConfig(f.config)
	arn := must(api.CreatePolicy(ctx, &iam.CreatePolicyInput{PolicyName: new("read"), PolicyDocument: new(describeOnly)})).Policy.Arn
	add := &iam.CreatePolicyVersionInput{PolicyArn: arn, PolicyDocument: new(describeOnly), SetAsDefault: true}
	for range 4 {
		must(api.CreatePolicyVersion(ctx, add))
	}
	equal(t, "a sixth", code(api.CreatePolicyVersion(ctx, add)), "LimitExceeded")
	equal(t, "deleting the policy", code(api.DeletePolicy(ctx, &iam.DeletePolicyInput{PolicyArn: arn})), "DeleteConflict")
	equal(t, "deleting the default", code(api.DeletePolicyVersion(ctx, &iam.DeletePolicyVersionInput{PolicyArn: arn, VersionId: new("v5")})), "DeleteConflict")
	must(api.DeletePolicyVersion(ctx, &iam.DeletePolicyVersionInput{PolicyArn: arn, VersionId: new("v1")}))
	equal(t, "the next version", *must(api.CreatePolicyVersion(ctx, add)).PolicyVersion.VersionId, "v6")
}

func TestSecretVersionsAndDeletion(t *testing.T) {
	f, ctx, name := start(t, sandbox.Options{}), t.Context(), new("team/db")
	api := secretsmanager.NewFromConfig(f.config)
	create := func() string {
		return code(api.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: name, SecretString: new("one")}))
	}
	equal(t, "create, twice", []string{create(), create()}, []string{"", "ResourceExistsException"})
	put := &secretsmanager.PutSecretValueInput{SecretId: name, SecretString: new("two"), ClientRequestToken: new("00000000-0000-4000-8000-000000000002")}
	must(api.PutSecretValue(ctx, put))
	must(api.PutSecretValue(ctx, put))
	previous := &secretsmanager.GetSecretValueInput{SecretId: name, VersionStage: new("AWSPREVIOUS")}
	equal(t, "the previous value", *must(api.GetSecretValue(ctx, previous)).SecretString, "one")
	put.SecretString = new("three")
	equal(t, "a token used again", code(api.PutSecretValue(ctx, put)), "ResourceExistsException")

	must(api.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: name}))
	equal(t, "while scheduled", []string{create(), code(api.GetSecretValue(ctx, previous))}, []string{"InvalidRequestException", "InvalidRequestException"})
	must(api.RestoreSecret(ctx, &secretsmanager.RestoreSecretInput{SecretId: name}))
	equal(t, "once restored", code(api.GetSecretValue(ctx, previous)), "")
	must(api.DeleteSecret(ctx, &secretsmanager.DeleteSecretInput{SecretId: name, ForceDeleteWithoutRecovery: new(true)}))
	equal(t, "just after a forced delete", create(), "InvalidRequestException")
	f.Advance(step)
	equal(t, "later", create(), "")
}
