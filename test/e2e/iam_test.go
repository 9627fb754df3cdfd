package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	sandboxiam "github.com/trimtab-cloud/trimtab/internal/sandbox/iam"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const awsPolicies = "arn:aws:iam::aws:policy/"

// iamObject is a manifest whose connection Secret has the object's name.
func iamObject(kind, name, forProvider string) string {
	return fmt.Sprintf(`
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: %s
metadata: {name: %s}
spec:
  forProvider: {%s}
  writeConnectionSecretToRef: {namespace: default, name: %[2]s}
`, kind, name, forProvider)
}

// trusting is a trust policy that IAM rewrites.
func trusting(principal string) string {
	return `assumeRolePolicyDocument: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"AWS": ["` + principal + `"]}, "Action": ["sts:AssumeRole"]}]}'`
}

func allowing(action string) string {
	return `document: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "` + action + `", "Resource": "arn:aws:s3:::a+b c/100%"}]}'`
}

func inline(action string) string {
	return `document: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: ["` + action + `", "s3:ListBucket"], Resource: "arn:aws:s3:::a+b c/100%"}]}`
}

func iamInventory(e *env) sandboxiam.Inventory {
	inventory, err := e.Cloud.IAM.Inventory()
	must(e.t, err)
	return inventory
}

func iamFixtures() []fixture {
	const start = "tags: [{key: team, value: shop}], permissionsBoundary: '" + awsPolicies + "ReadOnlyAccess'"
	retag := edit{To: "tags: [{key: team, value: data}]"}
	rebound, unbound := edit{To: "permissionsBoundary: '" + awsPolicies + "PowerUserAccess'"}, edit{To: "permissionsBoundary: ''"}
	role, user := iamObject("Role", "deploy", trusting(sandbox.DefaultAccount)), iamObject("User", "app", "")
	policy := iamObject("Policy", "read", "name: read, "+allowing("s3:GetObject"))
	attachments := func(e *env) int { return len(iamInventory(e).Attachments) }
	return []fixture{{
		Kind: "Role", CreateCall: "CreateRole", Fixed: "path: /other/", Count: func(e *env) int { return len(iamInventory(e).Roles) },
		Manifest: iamObject("Role", "deploy", trusting(sandbox.DefaultAccount)+", path: /team/, description: first, maxSessionDuration: 7200, "+start),
		Edits:    []edit{{To: trusting("210987654321")}, {To: "description: ''"}, {To: "maxSessionDuration: 3600"}, retag, rebound, unbound},
	}, {
		Kind: "User", CreateCall: "CreateUser", Count: func(e *env) int { return len(iamInventory(e).Users) },
		Manifest: iamObject("User", "app", "path: /team/, "+start),
		Edits:    []edit{{To: "path: /other/"}, retag, rebound, unbound},
	}, {
		Kind: "Policy", CreateCall: "CreatePolicy", Fixed: "name: other", Count: func(e *env) int { return len(iamInventory(e).Policies) },
		Manifest: iamObject("Policy", "read", "name: read, path: /team/, description: first, tags: [{key: team, value: shop}], "+allowing("s3:GetObject")),
		Edits:    []edit{{To: allowing("s3:PutObject")}, retag},
	}, {
		// Another installation mints a key of its own, so there is no clash to refuse.
		Kind: "AccessKey", CreateCall: "CreateAccessKey", Fixed: "userName: other", Ownerless: true, Count: func(e *env) int { return len(iamInventory(e).Keys) },
		Needs: user + iamObject("User", "other", ""), Manifest: iamObject("AccessKey", "key", "userName: app, accessKeyStatus: Inactive"),
		Edits: []edit{{To: "accessKeyStatus: Active"}},
	}, {
		Kind: "RolePolicy", CreateCall: "PutRolePolicy", Fixed: "roleName: other", Count: func(e *env) int { return len(iamInventory(e).Inline) },
		Needs: role, Manifest: iamObject("RolePolicy", "rights", "roleName: deploy, "+inline("s3:GetObject")),
		Edits: []edit{{To: inline("s3:PutObject")}}, UpdatesByCreate: true,
	}, {
		Kind: "RolePolicyAttachment", CreateCall: "AttachRolePolicy", Fixed: "roleName: other", Count: attachments,
		Needs: role + policy, Manifest: iamObject("RolePolicyAttachment", "rights", "roleName: deploy, policyArnRef: {name: read}"),
	}, {
		Kind: "UserPolicyAttachment", CreateCall: "AttachUserPolicy", Fixed: "policyArn: '" + awsPolicies + "PowerUserAccess'", Count: attachments,
		Needs: user, Manifest: iamObject("UserPolicyAttachment", "rights", "userNameRef: {name: app}, policyArn: '"+awsPolicies+"ReadOnlyAccess'"),
	}}
}

func iamSigner(e *env, id, secret string) sdk.Config {
	return sdk.Config{Region: "us-east-1", BaseEndpoint: &e.URL, Credentials: credentials.NewStaticCredentialsProvider(id, secret, "")}
}

func TestPolicyTakesMoreEditsThanIAMKeepsVersions(t *testing.T) {
	e := newEnv(t, withKinds("Policy"))
	e.Settled(e.Apply(iamObject("Policy", "read", "name: read, "+allowing("s3:Get0")))...)
	for i := range 6 {
		e.Edit("Policy/read", allowing(fmt.Sprint("s3:Get", i+1)))
		e.Settled("Policy/read")
	}
	var dropped []string
	for _, call := range e.Cloud.Log("DeletePolicyVersion") {
		dropped = append(dropped, call.Params.Get("VersionId"))
	}
	if !slices.Equal(dropped, []string{"v1", "v2"}) || e.Cloud.Calls("CreatePolicyVersion") != 6 {
		t.Errorf("dropped %v, want the two oldest; writes: %v", dropped, e.CloudWrites())
	}
	e.Delete("Policy/read")
	e.Gone("Policy/read")
	if left := iamInventory(e).Policies; len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestKeyOfALostAnswerIsReplacedByOneThatWorks(t *testing.T) {
	e := newEnv(t, withKinds("User", "AccessKey"))
	e.Cloud.Inject(sim.Fault{Operation: "CreateAccessKey", Failure: sim.LoseResponse, Times: 2})
	e.Settled(e.Apply(iamObject("User", "app", "") + iamObject("AccessKey", "key", "userNameRef: {name: app}"))...)

	secret := e.Secret("default", "key")
	if keys := iamInventory(e).Keys; !slices.Equal(keys, []string{secret["username"]}) {
		t.Fatalf("IAM holds %v, and %s is published", keys, secret["username"])
	}
	caller, err := sts.NewFromConfig(iamSigner(e, secret["username"], secret["password"])).GetCallerIdentity(e.ctx, nil)
	must(t, err)
	if !strings.HasSuffix(*caller.Arn, ":user/app") || !strings.Contains(secret["credentials"], secret["password"]) {
		t.Errorf("the key acts as %s, or is missing from the credentials file", *caller.Arn)
	}
}

func TestKeyThatWasDeletedInIAMIsReplacedAndForgotten(t *testing.T) {
	e := newEnv(t, withKinds("User", "AccessKey"))
	refs := e.Apply(iamObject("User", "app", "") + iamObject("AccessKey", "key", "userNameRef: {name: app}"))
	e.Settled(refs...)
	old := e.Secret("default", "key")
	_, err := iam.NewFromConfig(iamSigner(e, "any", "any")).DeleteAccessKey(e.ctx, &iam.DeleteAccessKeyInput{UserName: new("app"), AccessKeyId: new(old["username"])})
	must(t, err)
	e.Eventually("a new key", func() bool { return e.Secret("default", "key")["username"] != old["username"] }, refs...)
	if keys, copies := iamInventory(e).Keys, e.secretsHolding(old["password"]); len(keys) != 1 || len(copies) > 0 {
		t.Errorf("IAM holds %v, and the old secret is still in %v", keys, copies)
	}
}

func TestKeyWhoseSecretIsGoneIsNeverMintedAgain(t *testing.T) {
	e := newEnv(t, withKinds("User", "AccessKey"))
	manifests := iamObject("User", "app", "") + iamObject("AccessKey", "key", "userName: app") + "  publishProviderConfigTo: {}\n"
	e.Settled(e.Apply(manifests)...)
	e.Stop()
	must(t, e.wipe())

	writes := len(e.CloudWrites())
	e.Apply(manifests)
	e.Eventually("the loss to be reported", func() bool {
		return e.Get("AccessKey/key").GetCondition(common.TypeSecretKnown).Reason == common.ReasonLost
	}, "AccessKey/key")
	e.Says(e.Apply(iamDoc("User", "dependant", "forProvider: {}, providerConfigRef: {name: key}"))[0], common.OutlookWaiting, "AccessKey/key cannot publish it")
	e.Polls(3, "AccessKey/key")
	if got := e.CloudWrites()[writes:]; len(got) > 0 {
		t.Errorf("wrote %v", got)
	}
}

func TestRoleWaitsForTheNewUserThatItTrusts(t *testing.T) {
	e := newEnv(t, withKinds("User", "Role"), withSandbox(sandbox.Options{Propagation: time.Hour}))
	refs := e.Apply(iamObject("Role", "deploy", trusting("arn:aws:iam::"+sandbox.DefaultAccount+":user/app")) + iamObject("User", "app", ""))
	e.Settled("User/app")
	// The user's name could as well be misspelt, so a command must not wait for ever.
	e.Says("Role/deploy", common.OutlookStuck, "Invalid principal")
	e.Cloud.Advance(time.Hour)
	e.Settled(refs...)
}

func TestDeletionNamesWhatOthersAttached(t *testing.T) {
	e := newEnv(t, withKinds("User", "Policy"))
	refs := e.Apply(iamObject("User", "app", "") + iamObject("Policy", "read", "name: read, "+allowing("s3:GetObject")))
	e.Settled(refs...)
	stranger, user, arn := iam.NewFromConfig(iamSigner(e, "any", "any")), "app", e.Secret("default", "read")["arn"]
	_, err := stranger.AttachUserPolicy(e.ctx, &iam.AttachUserPolicyInput{UserName: &user, PolicyArn: &arn})
	must(t, err)

	e.Delete(refs...)
	e.Says("User/app", common.OutlookWaiting, arn)
	e.Says("Policy/read", common.OutlookWaiting, "attachments: 1")
	_, err = stranger.DetachUserPolicy(e.ctx, &iam.DetachUserPolicyInput{UserName: &user, PolicyArn: &arn})
	must(t, err)
	e.Gone(refs...)
}
