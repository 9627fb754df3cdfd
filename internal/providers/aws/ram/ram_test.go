package ram

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/ram/types"
	"github.com/aws/smithy-go/middleware"
	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	simram "github.com/trimtab-cloud/trimtab/internal/sandbox/ram"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	region    = "us-east-1"
	receiver  = "210987654321"
	colleague = "333333333333"
	cluster   = "arn:aws:rds:us-east-1:123456789012:cluster:orders"
	pool      = "arn:aws:ec2:us-east-1:123456789012:ipam-pool/ipam-pool-1"

	poolDefault = "arn:aws:ram::aws:permission/AWSRAMDefaultPermissionsIpamPool"
	poolImport  = "arn:aws:ram::aws:permission/AWSRAMPermissionIpamPoolByoipCidrImport"
)

type env struct {
	*testing.T
	cloud    *sandbox.Cloud
	shares   shareClient
	accepter kind.Client[accepterSpec, accepterStatus]
}

func newEnv(t *testing.T) *env {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	cloud, err := sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	e := &env{T: t, cloud: cloud}
	e.ok(err)
	t.Cleanup(func() { e.ok(cloud.Close()) })
	url, err := cloud.Listen(t.Context(), "127.0.0.1:0")
	e.ok(err)
	session := func(account string) *aws.Session {
		key, err := cloud.Mint(account)
		e.ok(err)
		s, err := aws.NewConnector(aws.Options{}).Session(t.Context(), aws.Settings{
			Keys: &aws.Keys{ID: key.AccessKeyID, Secret: kind.Secret(key.SecretAccessKey)}, Endpoint: &aws.Endpoint{URL: url},
		}, region)
		e.ok(err)
		return s
	}
	e.shares, e.accepter = NewShareClient(session(sandbox.DefaultAccount)).(shareClient), NewAccepterClient(session(receiver))
	e.shares.now = cloud.Now
	return e
}

func (e *env) ok(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func request(want shareSpec) shareRequest {
	return shareRequest{Want: want, Token: sim.UUID(), Mark: kind.Mark{Owner: kind.NewOwner("test", "ResourceShare", "", want.Name)}}
}

func (e *env) create(r shareRequest) string {
	e.Helper()
	result, err := e.shares.Create(e.Context(), r)
	e.ok(err)
	return result.ID
}

func (e *env) get(arn string, want shareSpec) shareRemote {
	e.Helper()
	have, err := e.shares.Get(e.Context(), arn, want)
	e.ok(err)
	return have
}

func (e *env) update(arn string, set, remove shareSpec) error {
	_, err := e.shares.Update(e.Context(), request(set), e.get(arn, set), kind.Delta[shareSpec]{Set: set, Remove: remove})
	return aws.Classify(err)
}

func (e *env) delete(arn string) {
	e.Helper()
	_, err := e.shares.Delete(e.Context(), request(shareSpec{}), shareRemote{ID: arn})
	e.ok(err)
}

func TestCreateKeepsOutsidersOutUnlessAsked(t *testing.T) {
	e := newEnv(t)
	e.ok(e.cloud.RAM.JoinOrganization("o-home", sandbox.DefaultAccount))
	_, err := e.shares.Create(t.Context(), request(shareSpec{Name: "a", Principals: []string{receiver}}))
	if err = aws.Classify(err); kind.ClassOf(err) != kind.Invalid || !strings.Contains(err.Error(), "allowExternalPrincipals: true") {
		t.Errorf("got %v, want a refusal that names allowExternalPrincipals", err)
	}
}

func TestRepeatedCreateArrivesAtOneLiveShare(t *testing.T) {
	for _, token := range []*string{nil, new("the-users-own")} {
		e := newEnv(t)
		r := request(shareSpec{Name: "a", ClientToken: token})
		first := e.create(r)
		if again := e.create(r); again != first {
			t.Fatalf("a repeat made %s beside %s", again, first)
		}
		e.delete(first)
		if _, err := e.shares.Get(t.Context(), first, r.Want); !errors.Is(err, kind.ErrNotFound) {
			t.Fatalf("a share that lingers as DELETED gave %v", err)
		}
		if second := e.create(r); second == first || e.create(r) != second {
			t.Errorf("after the deletion of %s, repeats do not agree on a new share", first)
		}
	}
}

func TestCreateSeesThroughAWordForWordReplay(t *testing.T) {
	e := newEnv(t)
	stillActive := middleware.InitializeMiddlewareFunc("replay", func(ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
	) (middleware.InitializeOutput, middleware.Metadata, error) {
		out, metadata, err := next.HandleInitialize(ctx, in)
		if created, is := out.Result.(*ram.CreateResourceShareOutput); is {
			created.ResourceShare.Status = types.ResourceShareStatusActive
		}
		return out, metadata, err
	})
	e.shares.api = ram.New(e.shares.api.Options(), ram.WithAPIOptions(func(s *middleware.Stack) error { return s.Initialize.Add(stillActive, middleware.After) }))
	r := request(shareSpec{Name: "a", ClientToken: new("the-users-own")})
	first := e.create(r)
	e.cloud.Advance(createSpan)
	if again := e.create(r); again != first {
		t.Fatalf("a late repeat made %s beside %s", again, first)
	}
	e.delete(first)
	if e.create(r) == first {
		t.Error("the create settled for a deleted share")
	}
}

func TestAnotherAccountsShareIsNotTakenForAbsent(t *testing.T) {
	e := newEnv(t)
	_, err := e.shares.Get(t.Context(), "arn:aws:ram:us-east-1:"+receiver+":resource-share/1-2", shareSpec{})
	if kind.ClassOf(err) != kind.Blocked || !strings.Contains(err.Error(), "belongs to account "+receiver) {
		t.Errorf("got %v", err)
	}
}

func TestMarkOfALargeShareFitsItsTags(t *testing.T) {
	e := newEnv(t)
	r := request(shareSpec{Name: "a"})
	for i := range 5000 {
		r.Mark.Declared = append(r.Mark.Declared, kind.Fingerprint(strconv.Itoa(i)))
	}
	if got := e.get(e.create(r), r.Want).Mark; !got.Equal(r.Mark) || len(got.Declared) != kind.MaxDeclared {
		t.Errorf("the mark came back with %d entries", len(got.Declared))
	}
}

func TestShareFromAPolicyIsReadOnly(t *testing.T) {
	e := newEnv(t)
	arn := e.create(request(shareSpec{Name: "a"}))
	e.ok(e.cloud.RAM.MakeFromPolicy(arn))
	have := e.get(arn, shareSpec{})
	for _, err := range []error{Share().CheckUpdate(shareSpec{}, have, kind.Delta[shareSpec]{}), Share().CheckDelete(shareSpec{}, have)} {
		if err == nil || !strings.Contains(err.Error(), "read-only") {
			t.Errorf("got %v", err)
		}
	}
}

func TestSuspendedAssociationIsShownAndCanBeWithdrawn(t *testing.T) {
	e := newEnv(t)
	want := shareSpec{Name: "a", ResourceARNs: []string{cluster}}
	arn := e.create(request(want))
	e.ok(e.cloud.RAM.Suspend(arn, cluster))
	if have := e.get(arn, want); have.Phase != kind.Degraded || !strings.Contains(have.Message, "SUSPENDED") {
		t.Errorf("it is %s: %s", have.Phase, have.Message)
	}
	e.ok(e.update(arn, shareSpec{}, want))
	if left := e.get(arn, shareSpec{}).Status.Resources; len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestSlowOrganizationIsNotTakenForInvited(t *testing.T) {
	e := newEnv(t)
	e.ok(e.cloud.RAM.JoinOrganization("o-home", sandbox.DefaultAccount))
	arn := e.create(request(shareSpec{Name: "a"}))
	e.cloud.SetTransition(time.Hour)
	want := shareSpec{Principals: []string{"arn:aws:organizations::123456789012:organization/o-home"}}
	e.ok(e.update(arn, want, shareSpec{}))
	e.cloud.Advance(2 * invitedAfter)
	if have := e.get(arn, want); have.Phase != kind.Settling {
		t.Errorf("it is %s, with %v", have.Phase, have.Notices)
	}
}

func TestOnlyTheServicesOwnAnswerProvesAbsence(t *testing.T) {
	e := newEnv(t)
	arn := e.create(request(shareSpec{Name: "a"}))
	for _, fault := range []sim.Fault{
		{Failure: sim.HTML}, {Failure: sim.Deny}, {Operation: "GetResourceShareAssociations", Code: codeUnknown},
	} {
		remove := e.cloud.Inject(fault)
		if _, err := e.shares.Get(t.Context(), arn, shareSpec{}); err == nil || errors.Is(err, kind.ErrNotFound) {
			t.Errorf("%+v gave %v", fault, err)
		}
		remove()
	}
}

func TestFindClaimsOnlyWhatAnInterruptedCreateLeft(t *testing.T) {
	want := shareSpec{Name: "a", Principals: []string{colleague}}
	for name, c := range map[string]struct {
		left    []shareSpec
		started time.Duration
		claimed bool
	}{
		"made at that moment": {[]shareSpec{want}, -time.Second, true},
		"made long before":    {[]shareSpec{want}, time.Hour, false},
		"made long after":     {[]shareSpec{want}, -time.Hour, false},
		"one of two":          {[]shareSpec{want, want}, -time.Second, false},
		"granting more":       {[]shareSpec{{Name: "a", Principals: []string{receiver}}}, -time.Second, false},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t)
			for _, spec := range c.left {
				e.create(shareRequest{Want: spec, Token: sim.UUID()})
			}
			e.cloud.Inject(sim.Fault{Failure: sim.EmptyFirstPage})
			r := request(want)
			r.CreateStarted = e.cloud.Now().Add(c.started)
			if found, err := e.shares.Find(t.Context(), r); err != nil || found.Claimed != c.claimed {
				t.Errorf("claimed %t, %v; want %t", found.Claimed, err, c.claimed)
			}
		})
	}
}

func TestListCostsFiveCallsAndAgreesWithGet(t *testing.T) {
	e := newEnv(t)
	want := shareSpec{Principals: []string{receiver}, ResourceARNs: []string{pool}, Sources: []string{colleague}, PermissionARNs: []string{poolImport}}
	for i := range 8 {
		want.Name = fmt.Sprint("share-", i)
		e.create(request(want))
	}
	e.cloud.ResetCalls()
	var rows []shareRemote
	for row, err := range e.shares.List(t.Context()) {
		e.ok(err)
		rows = append(rows, row)
	}
	if calls := e.cloud.Stats().Total; len(rows) != 8 || calls != 5 {
		t.Fatalf("%d rows in %d calls, want 8 in 5", len(rows), calls)
	}
	row := rows[0]
	if !row.Covers(want) {
		t.Error("the row does not cover its own spec")
	}
	row.Covers = nil
	if diff := cmp.Diff(e.get(row.ID, want), row); diff != "" {
		t.Errorf("Get and List differ:\n%s", diff)
	}
}

func TestFailedAssociationIsShownAndLaterTriedAgain(t *testing.T) {
	e := newEnv(t)
	e.ok(e.cloud.RAM.FailAssociations(cluster, "No such cluster."))
	want := shareSpec{Name: "a", ResourceARNs: []string{cluster}}
	arn := e.create(request(want))
	if have := e.get(arn, want); have.Phase != kind.Degraded || !strings.Contains(have.Message, "No such cluster.") || len(have.Have.ResourceARNs) != 1 {
		t.Errorf("at first: %+v", have)
	}
	for row, err := range e.shares.List(t.Context()) {
		if err != nil || row.Covers(want) || !row.Covers(shareSpec{}) {
			t.Errorf("a row must cover exactly the specs without the failed resource (%v)", err)
		}
	}
	e.cloud.Advance(retryFailedAfter)
	if have := e.get(arn, want); have.Phase != kind.Degraded || len(have.Have.ResourceARNs) != 0 {
		t.Errorf("later: %+v", have)
	}
	if have := e.get(arn, shareSpec{}); have.Phase != kind.Available {
		t.Errorf("once it has left the spec: %+v", have)
	}
}

func TestNewResourceWaitsForALeavingPrincipal(t *testing.T) {
	e := newEnv(t)
	e.ok(e.cloud.RAM.JoinOrganization("o-home", sandbox.DefaultAccount, colleague))
	arn := e.create(request(shareSpec{Name: "a"}))
	e.cloud.SetTransition(time.Minute)
	leaving := shareSpec{Principals: []string{colleague}}
	e.ok(e.update(arn, leaving, shareSpec{}))
	err := e.update(arn, shareSpec{ResourceARNs: []string{cluster}}, leaving)
	if got := e.get(arn, shareSpec{}).Have.ResourceARNs; kind.ClassOf(err) != kind.NotYet || len(got) > 0 {
		t.Errorf("got %v, with %v shared", err, got)
	}
}

func TestNewResourceWaitsUntilAWithdrawalHasEnded(t *testing.T) {
	e := newEnv(t)
	e.ok(e.cloud.RAM.JoinOrganization("o-home", sandbox.DefaultAccount, colleague))
	leaving, adding := shareSpec{Name: "a", Principals: []string{colleague}}, shareSpec{ResourceARNs: []string{cluster}}
	arn := e.create(request(leaving))
	e.cloud.SetTransition(time.Minute)
	for _, remove := range []shareSpec{leaving, {}} {
		if err := e.update(arn, adding, remove); kind.ClassOf(err) != kind.NotYet || e.cloud.Calls("AssociateResourceShare") > 0 {
			t.Fatalf("got %v, and %d calls to share the resource", err, e.cloud.Calls("AssociateResourceShare"))
		}
	}
	e.cloud.Advance(time.Minute)
	e.ok(e.update(arn, adding, shareSpec{}))
}

func TestLastSourceHoldsUpNoRevocation(t *testing.T) {
	e := newEnv(t)
	arn := e.create(request(shareSpec{Name: "a", Principals: []string{"a.amazonaws.com", receiver}, Sources: []string{colleague}}))
	source := shareSpec{Sources: []string{colleague}}
	err := e.update(arn, shareSpec{}, shareSpec{Principals: []string{receiver}, Sources: source.Sources})
	if left := e.get(arn, shareSpec{}).Have.Principals; kind.ClassOf(err) != kind.NotYet || slices.Contains(left, receiver) {
		t.Errorf("got %v, with %v left", err, left)
	}
	if err := e.update(arn, shareSpec{}, source); kind.ClassOf(err) != kind.Invalid || !strings.Contains(err.Error(), "one source must remain") {
		t.Errorf("taking a service principal's last source gave %v", err)
	}
}

func TestTwoPermissionsForOneTypeAreRefused(t *testing.T) {
	e := newEnv(t)
	arn := e.create(request(shareSpec{Name: "a", ResourceARNs: []string{pool}}))
	err := e.update(arn, shareSpec{PermissionARNs: []string{poolDefault, poolImport}}, shareSpec{})
	if kind.ClassOf(err) != kind.Invalid || e.cloud.Calls("AssociateResourceSharePermission") > 0 {
		t.Errorf("got %v after %d swaps", err, e.cloud.Calls("AssociateResourceSharePermission"))
	}
}

func TestRemovedPermissionGivesWayToTheDefault(t *testing.T) {
	e := newEnv(t)
	arn := e.create(request(shareSpec{Name: "a", ResourceARNs: []string{pool}, PermissionARNs: []string{poolImport}}))
	e.ok(e.update(arn, shareSpec{}, shareSpec{PermissionARNs: []string{poolImport}}))
	if have := e.get(arn, shareSpec{}); len(have.Have.PermissionARNs) > 0 || !slices.Equal(have.Status.PermissionARNs, []string{poolDefault}) {
		t.Errorf("have %v, in force %v", have.Have.PermissionARNs, have.Status.PermissionARNs)
	}
}

func TestAccepterCopesWithLateAndExpiredInvitations(t *testing.T) {
	e := newEnv(t)
	arn := e.create(request(shareSpec{Name: "a"}))
	accept := func() error {
		_, err := e.accepter.Create(t.Context(), accepterRequest{ID: arn, Token: sim.UUID()})
		return err
	}
	invite := func() { e.ok(e.update(arn, shareSpec{Principals: []string{receiver}}, shareSpec{})) }
	if err := accept(); kind.ClassOf(err) != kind.NotYet {
		t.Errorf("with no invitation: %v", err)
	}
	invite()
	e.cloud.Advance(simram.InvitationLife)
	if err := accept(); kind.ClassOf(err) != kind.Blocked || !strings.Contains(err.Error(), "EXPIRED") {
		t.Errorf("with an expired one: %v", err)
	}
	invite()
	e.ok(accept())
	_, err := e.accepter.Get(t.Context(), arn, accepterSpec{})
	e.ok(err)
}

func TestMalformedValuesAreRefusedByField(t *testing.T) {
	good := shareSpec{
		Region: region, Name: "a", ResourceARNs: []string{cluster}, PermissionARNs: []string{poolImport}, Sources: []string{receiver, "o-home/r-ab12/"},
		Principals: []string{
			"012345678901", "arn:aws:iam::210987654321:role/path/app", "arn:aws-cn:organizations::123456789012:organization/o-home",
			"arn:aws:organizations::123456789012:ou/o-home/ou-ab12-cd34", "pca-connector-ad.amazonaws.com",
		},
	}
	if err := validateShare("arn:aws:ram:us-east-1:123456789012:resource-share/1-2", good); err != nil {
		t.Fatal(err)
	}
	var manyTags []common.Tag
	for i := range 45 {
		manyTags = append(manyTags, common.Tag{Key: strconv.Itoa(i)})
	}
	for want, err := range map[string]error{
		"principals[1]":      validateShare("", shareSpec{Name: "a", Principals: []string{receiver, "12345678901"}}),
		"principals[0]":      validateShare("", shareSpec{Name: "a", Principals: []string{"*"}}),
		"resourceARNs[0]":    validateShare("", shareSpec{Name: "a", ResourceARNs: []string{"orders"}}),
		"sources[0]":         validateShare("", shareSpec{Name: "a", Sources: []string{""}}),
		"permissionARNs[0]":  validateShare("", shareSpec{Name: "a", PermissionARNs: []string{cluster}}),
		"name: ":             validateShare("", shareSpec{Name: "a\x1b[2J"}),
		"external name":      validateShare("network", good),
		`is in "eu-west-1"`:  validateShare("arn:aws:ram:eu-west-1:123456789012:resource-share/1-2", good),
		"12 digits":          Share().CheckCreate(shareSpec{ResourceARNs: []string{"arn:aws:rds:us-east-1:1234:cluster:a"}}),
		"room for 44":        Share().CheckCreate(shareSpec{Tags: manyTags}),
		`external name: "a"`: Accepter().Validate("a", accepterSpec{}),
		"resourceShareARN":   Accepter().Validate("", accepterSpec{ResourceShareARN: new(cluster)}),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}

func TestStepsRevokeFirstAndListWhatWaitsForALaterPass(t *testing.T) {
	e := newEnv(t)
	want := shareSpec{Name: "a", AllowExternalPrincipals: new(true), Principals: []string{receiver}, Sources: []string{colleague}}
	have := e.get(e.create(request(want)), want)
	delta := kind.Delta[shareSpec]{
		Set:    shareSpec{Name: "b", ResourceARNs: []string{cluster}, Tags: []common.Tag{{Key: "team"}}},
		Remove: shareSpec{Principals: []string{receiver}, Sources: []string{colleague}},
	}
	var summaries []string
	for _, step := range Share().Steps(delta.Set, have, delta, false) {
		summaries = append(summaries, step.Summary)
	}
	listed := []string{"withdraw " + receiver, "change the settings", "change the tags", "add " + cluster, "withdraw " + colleague}
	if diff := cmp.Diff(listed, summaries); diff != "" {
		t.Errorf("steps (-want +got):\n%s", diff)
	}
	if err := e.update(have.ID, delta.Set, delta.Remove); kind.ClassOf(err) != kind.NotYet || e.cloud.Calls("AssociateResourceShare") != 0 {
		t.Errorf("got %v, want the resource to wait until the principal has gone", err)
	}
	if err := Share().CheckCreate(shareSpec{ResourceARNs: []string{"(known after apply)"}}); err != nil {
		t.Errorf("a placeholder is refused: %v", err)
	}
}
