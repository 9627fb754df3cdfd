package iam

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// account is a sandbox that holds the user app.
type account struct {
	t       *testing.T
	cloud   *sandbox.Cloud
	session *aws.Session
	keys    keyClient
}

func newAccount(t *testing.T) account {
	cloud := must(sandbox.New(sandbox.Options{}))
	t.Cleanup(func() { _ = cloud.Close() })
	url := must(cloud.Listen(t.Context(), "127.0.0.1:0"))
	session := must(aws.NewConnector(aws.Options{SandboxURL: url}).Session(t.Context(), aws.Settings{}, ""))
	must(NewUserClient(session).Create(t.Context(), userRequest{ID: "app"}))
	return account{t, cloud, session, NewAccessKeyClient(session).(keyClient)}
}

func keyFor(name string) keyRequest {
	return keyRequest{Want: keySpec{UserName: "app"}, Mark: kind.Mark{Owner: kind.NewOwner("test", "AccessKey", "", name)},
		Now: time.Now(), Running: func(time.Time) bool { return false }}
}

func running(began time.Time) bool { return !began.IsZero() }

// failCreate makes a create of the named object end in the failure.
func (a account) failCreate(name string, failure sim.Failure) {
	defer a.cloud.Inject(sim.Fault{Operation: "CreateAccessKey", Failure: failure})()
	if _, err := a.keys.Create(a.t.Context(), keyFor(name)); err == nil {
		a.t.Fatal("the create succeeded")
	}
}

// strangersKey mints a key as another program would, and returns a config that signs with it.
func (a account) strangersKey() sdk.Config {
	key := must(a.keys.api.CreateAccessKey(a.t.Context(), &iam.CreateAccessKeyInput{UserName: new("app")})).AccessKey
	config := a.session.Config
	config.Credentials = credentials.NewStaticCredentialsProvider(*key.AccessKeyId, *key.SecretAccessKey, "")
	return config
}

func TestKeyIsClaimedOnlyWithProof(t *testing.T) {
	const underway, claimed, kept, none, blocked = "waited for", "claimed", "found, and not to be replaced", "not found", "blocked"
	for name, c := range map[string]struct {
		history func(account, *keyRequest)
		want    string
	}{
		"a lost answer": {func(a account, _ *keyRequest) { a.failCreate("ours", sim.LoseResponse) }, claimed},
		"a lost answer beside an older key": {func(a account, _ *keyRequest) {
			a.strangersKey()
			a.failCreate("ours", sim.LoseResponse)
		}, claimed},
		"a lost answer beside another object's newer key": {func(a account, _ *keyRequest) {
			a.failCreate("ours", sim.LoseResponse)
			must(a.keys.Create(a.t.Context(), keyFor("theirs")))
		}, claimed},
		"a crash before the secret was stored": {func(a account, r *keyRequest) {
			must(a.keys.Create(a.t.Context(), *r))
		}, claimed},
		"lost state": {func(a account, r *keyRequest) {
			r.ID, r.Running = must(a.keys.Create(a.t.Context(), *r)).ID, running
			must("", a.keys.Confirm(a.t.Context(), *r))
		}, kept},
		"a create that another run is still making": {func(a account, r *keyRequest) {
			must(a.keys.Create(a.t.Context(), *r))
			r.Running = running
			if _, err := a.keys.Create(a.t.Context(), *r); !errors.Is(err, kind.ErrRaced) {
				a.t.Errorf("a second create ended with %v", err)
			}
		}, underway},
		"a stranger's key": {func(a account, _ *keyRequest) { a.strangersKey() }, none},
		"a denial, then a stranger's key": {func(a account, _ *keyRequest) {
			a.failCreate("ours", sim.Deny)
			a.strangersKey()
		}, none},
		"two new keys": {func(a account, _ *keyRequest) {
			a.failCreate("ours", sim.LoseResponse)
			a.strangersKey()
		}, blocked},
		"a new key that was used": {func(a account, _ *keyRequest) {
			a.failCreate("ours", sim.ServerError)
			must(sts.NewFromConfig(a.strangersKey()).GetCallerIdentity(a.t.Context(), nil))
		}, blocked},
		"a new key from much later": {func(a account, _ *keyRequest) {
			a.failCreate("ours", sim.ServerError)
			a.cloud.Advance(time.Hour)
			a.strangersKey()
		}, blocked},
		"a key that another object may have lost": {func(a account, _ *keyRequest) {
			a.failCreate("ours", sim.ServerError)
			a.failCreate("theirs", sim.LoseResponse)
		}, blocked},
	} {
		t.Run(name, func(t *testing.T) {
			a, r := newAccount(t), keyFor("ours")
			c.history(a, &r)
			key, err := a.keys.Find(t.Context(), r)
			got := kept
			switch {
			case errors.Is(err, kind.ErrNotFound):
				got = none
			case kind.ClassOf(err) == kind.Blocked && strings.Contains(err.Error(), noteTag(r.Mark.Owner)):
				got = blocked
			case errors.Is(err, kind.ErrUnderway):
				got = underway
			case err != nil:
				t.Fatal(err)
			case key.Unconfirmed:
				got = claimed
			}
			if got != c.want {
				t.Errorf("the key is %s, want %s", got, c.want)
			}
		})
	}
}

func TestSecretSurvivesAFailureToNoteTheKey(t *testing.T) {
	a := newAccount(t)
	a.cloud.Inject(sim.Fault{Operation: "TagUser", Skip: 1, Failure: sim.Deny})
	result := must(a.keys.Create(t.Context(), keyFor("ours")))
	if keys := must(aws.ParseKeys(result.Issued["credentials"])); keys.ID != result.ID || keys.Secret != result.Issued["password"] {
		t.Errorf("the credentials file holds key %s, or another secret; want %s", keys.ID, result.ID)
	}
}

func TestListsGiveEveryRowAcrossPages(t *testing.T) {
	a, ctx := newAccount(t), t.Context()
	const readOnly = "arn:aws:iam::aws:policy/job-function/ViewOnlyAccess"
	mark := kind.Mark{Owner: kind.NewOwner("test", "Role", "", "deploy")}
	must(NewRoleClient(a.session).Create(ctx, roleRequest{ID: "deploy", Mark: mark, Want: roleSpec{
		AssumeRolePolicyDocument: policyOf(`{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": "*"}`),
	}}))
	attachments := NewRolePolicyAttachmentClient(a.session)
	must(attachments.Create(ctx, kind.Request[roleAttachmentSpec]{Want: roleAttachmentSpec{RoleName: "deploy", PolicyARN: readOnly}}))
	policy := must(NewPolicyClient(a.session).Create(ctx, policyRequest{Want: policySpec{
		Name: "read", Document: policyOf(`{"Effect": "Allow", "Action": "*", "Resource": "*"}`),
	}}))
	key := must(a.keys.Create(ctx, keyFor("ours")))

	a.cloud.Inject(sim.Fault{Failure: sim.EmptyFirstPage})
	got := slices.Concat(
		listed(t, NewRoleClient(a.session)), listed(t, attachments), listed(t, NewUserClient(a.session)),
		listed(t, NewUserPolicyAttachmentClient(a.session)), listed(t, NewPolicyClient(a.session)), listed(t, NewAccessKeyClient(a.session)),
	)
	if want := []string{"deploy Role/deploy", "deploy/" + readOnly + " Role/deploy", "app", policy.ID, key.ID}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// listed returns each row's id and owner, having checked that the id alone leads to the row, as an import needs.
func listed[P, O any](t *testing.T, c kind.Client[P, O]) (rows []string) {
	for row, err := range c.List(t.Context()) {
		row = must(c.Get(t.Context(), must(row, err).ID, *new(P)))
		rows = append(rows, strings.TrimSpace(row.ID+" "+row.Mark.Object))
	}
	return rows
}

func TestTwoRunsMakeOneKeyThoughReadsLag(t *testing.T) {
	cloud := must(sandbox.New(sandbox.Options{Awkward: true, Transition: new(200 * time.Millisecond)}))
	t.Cleanup(func() { _ = cloud.Close() })
	session := must(aws.NewConnector(aws.Options{SandboxURL: must(cloud.Listen(t.Context(), "127.0.0.1:0"))}).Session(t.Context(), aws.Settings{}, ""))
	must(NewUserClient(session).Create(t.Context(), userRequest{ID: "app"}))
	cloud.Advance(time.Second)
	r, keys := keyFor("key"), NewAccessKeyClient(session)
	r.Running = running
	must(keys.Create(t.Context(), r))
	if _, err := keys.Create(t.Context(), r); !errors.Is(err, kind.ErrRaced) || cloud.Calls("CreateAccessKey") != 1 {
		t.Errorf("got %v, and %d keys", err, cloud.Calls("CreateAccessKey"))
	}
}

func policyOf(statements string) string {
	return `{"Version": "2012-10-17", "Statement": ` + statements + `}`
}
