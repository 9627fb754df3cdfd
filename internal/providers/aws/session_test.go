package aws

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// newCloud also takes away the machine's own AWS settings.
func newCloud(t *testing.T) (*sandbox.Cloud, Settings) {
	t.Helper()
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
	cloud, err := sandbox.New(sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	return cloud, Settings{Keys: PlaceholderKeys(), Endpoint: &Endpoint{URL: server.URL}}
}

func connect(t *testing.T, c *Connector, s Settings, region string) *Session {
	t.Helper()
	session, err := c.Session(t.Context(), s, region)
	if err != nil {
		t.Fatal(err)
	}
	return session
}

func accessRole(account string) string {
	return "arn:aws:iam::" + account + ":role/OrganizationAccountAccessRole"
}

func listClusters(t *testing.T, s *Session) error {
	_, err := Client(s, rds.NewFromConfig).DescribeDBClusters(t.Context(), nil)
	return Classify(err)
}

func createUser(t *testing.T, s *Session) error {
	_, err := Client(s, iam.NewFromConfig).CreateUser(t.Context(), &iam.CreateUserInput{UserName: new("app")})
	return Classify(err)
}

func TestManyCallersShareOneSignIn(t *testing.T) {
	cloud, settings := newCloud(t)
	c := NewConnector(Options{})
	var wg sync.WaitGroup
	for range 200 {
		wg.Go(func() {
			if s, err := c.Session(t.Context(), settings, "eu-west-1"); err != nil || s.Location().String() != sandbox.DefaultAccount+"/eu-west-1" {
				t.Errorf("got %v, %v", s, err)
			}
		})
	}
	wg.Wait()
	if n := len(cloud.Log()); n != 1 {
		t.Errorf("got %d calls, want 1", n)
	}
}

func TestAChangedSecretMakesANewSession(t *testing.T) {
	_, settings := newCloud(t)
	c := NewConnector(Options{})
	before := connect(t, c, settings, "")
	settings.Keys = &Keys{ID: settings.Keys.ID, Secret: "rotated"}
	if connect(t, c, settings, "").Key() == before.Key() {
		t.Error("the session's key did not change")
	}
}

// newRoleConnector returns a Connector that lives by the sandbox's clock, and settings that assume a role.
func newRoleConnector(t *testing.T) (*sandbox.Cloud, *Connector, Settings) {
	cloud, settings := newCloud(t)
	settings.Roles = []Role{{ARN: accessRole("222222222222")}}
	c := NewConnector(Options{})
	c.now = cloud.Now
	return cloud, c, settings
}

func TestARoleIsRenewedBeforeItExpiresAndOutlastsAnOutageOfSTS(t *testing.T) {
	cloud, c, settings := newRoleConnector(t)
	first := connect(t, c, settings, "us-east-1")
	cloud.Advance(50 * time.Minute)
	if connect(t, c, settings, "us-east-1") != first || cloud.Calls("AssumeRole") != 1 {
		t.Fatal("renewed too early")
	}
	mend := cloud.Inject(sim.Fault{Service: "sts", Failure: sim.ServerError})
	cloud.Advance(8*time.Minute + 10*time.Second)
	if connect(t, c, settings, "us-east-1") != first || cloud.Calls("AssumeRole") == 1 {
		t.Fatal("no renewal was tried, or its failure ended a session that works")
	}
	cloud.Advance(2 * time.Minute)
	if _, err := c.Session(t.Context(), settings, "us-east-1"); err == nil {
		t.Fatal("an expired session was handed out")
	}
	mend()
	cloud.Advance(maxFailureMemory)
	if err := listClusters(t, connect(t, c, settings, "us-east-1")); err != nil {
		t.Error(err)
	}
}

func TestASessionThatAWSRejectsIsReplaced(t *testing.T) {
	for failure, replaced := range map[sim.Failure]bool{sim.BadCredentials: true, sim.ExpiredCredentials: true, sim.Deny: false} {
		cloud, c, settings := newRoleConnector(t)
		first := connect(t, c, settings, "us-east-1")
		cloud.Inject(sim.Fault{Service: "rds", Failure: failure})
		if listClusters(t, first) == nil {
			t.Fatal("the call succeeded")
		}
		cloud.Advance(rejectedLifetime)
		if got := connect(t, c, settings, "us-east-1") != first; got != replaced {
			t.Errorf("after %s: replaced is %t", failure, got)
		}
	}
}

func TestAQuotedRequestIsLeftOutOfTheError(t *testing.T) {
	err := Classify(&smithy.OperationError{Err: &smithy.GenericAPIError{
		Code: "InvalidSignatureException", Message: "No match.\n\nThe Canonical String for this request should have been\n'POST\nx-amz-security-token:hunter2'",
	}})
	if err.Error() != "InvalidSignatureException: No match" {
		t.Errorf("got %q", err)
	}
}

func TestRolesAreAssumedInOrder(t *testing.T) {
	cloud, settings := newCloud(t)
	settings.Keys, settings.WebIdentity = nil, &WebIdentity{RoleARN: accessRole("111111111111"), Token: "a.b.c"}
	settings.Roles = []Role{
		{ARN: accessRole("222222222222"), ExternalID: "ticket", Tags: map[string]string{"Team": "shop"}, TransitiveTagKeys: []string{"Team"}},
		{ARN: accessRole("333333333333")},
	}
	session := connect(t, NewConnector(Options{}), settings, "us-east-1")
	if err := listClusters(t, session); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, c := range cloud.Log() {
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(c.Operation, c.Account, c.Params.Get("ExternalId"),
			c.Params.Get("Tags.member.1.Value"), c.Params.Get("TransitiveTagKeys.member.1"))), " "))
	}
	want := []string{"AssumeRoleWithWebIdentity", "AssumeRole 111111111111 ticket shop Team", "AssumeRole 222222222222", "DescribeDBClusters 333333333333"}
	if diff := cmp.Diff(want, got); diff != "" || session.Account != "333333333333" {
		t.Errorf("account %s, calls: %s", session.Account, diff)
	}
}

func TestAFailedSignInIsExplainedAndRemembered(t *testing.T) {
	cloud, settings := newCloud(t)
	cloud.Inject(sim.Fault{Failure: sim.BadCredentials})
	c := NewConnector(Options{})
	for range 1000 {
		_, err := c.Session(t.Context(), settings, "us-east-1")
		if kind.ClassOf(err) != kind.Denied || !strings.HasPrefix(err.Error(), "cannot sign in to AWS: InvalidClientTokenId: ") {
			t.Fatalf("got %v", err)
		}
	}
	if n := len(cloud.Log()); n > 5 {
		t.Errorf("1,000 tries made %d calls", n)
	}
}

func TestSignInFailuresNameTheCause(t *testing.T) {
	_, working := newCloud(t)
	working.Roles = []Role{{ARN: "arn:aws:iam::222222222222:role/absent"}}
	closed := httptest.NewServer(nil)
	closed.Close()
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", http.StatusNotFound) }))
	defer page.Close()
	for want, s := range map[string]Settings{
		"cannot reach " + closed.Listener.Addr().String() + ": connect: connection refused; check": {Keys: PlaceholderKeys(), Endpoint: &Endpoint{URL: closed.URL}},
		"HTTP 404 with something other than an AWS response":                                       {Keys: PlaceholderKeys(), Endpoint: &Endpoint{URL: page.URL}},
		"role/absent: AccessDenied: ":                                                              working,
		"check that the role exists":                                                               working,
		"no AWS credentials found":                                                                 {Endpoint: &Endpoint{URL: page.URL}},
	} {
		if _, err := NewConnector(Options{}).Session(t.Context(), s, "us-east-1"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestARegionCannotChangeTheHost(t *testing.T) {
	_, settings := newCloud(t)
	if _, err := NewConnector(Options{}).Session(t.Context(), settings, "localhost/"); kind.ClassOf(err) != kind.Invalid {
		t.Errorf("got %v", err)
	}
}

func TestTheEndpointOfAConfigBeatsTheEnvironment(t *testing.T) {
	ambient, ambientSettings := newCloud(t)
	own, settings := newCloud(t)
	t.Setenv("AWS_ENDPOINT_URL", ambientSettings.Endpoint.URL)
	t.Setenv("AWS_ENDPOINT_URL_RDS", ambientSettings.Endpoint.URL)
	settings.Endpoint.SigningRegion = "eu-north-1"
	if err := listClusters(t, connect(t, NewConnector(Options{}), settings, "us-east-1")); err != nil || len(ambient.Log()) != 0 {
		t.Fatalf("got %v, and %d calls to the environment's endpoint", err, len(ambient.Log()))
	}
	if got := own.Log("DescribeDBClusters")[0].Region; got != "eu-north-1" {
		t.Errorf("signed for %s", got)
	}
	settings.Endpoint = nil
	if err := listClusters(t, connect(t, NewConnector(Options{}), settings, "us-east-1")); err != nil || ambient.Calls("DescribeDBClusters") != 1 {
		t.Errorf("without an endpoint: %v, and %d calls to the environment's", err, ambient.Calls("DescribeDBClusters"))
	}
}

func TestDynamicEndpointsAndPartitions(t *testing.T) {
	e := &Endpoint{Protocol: "https", Host: "amazonaws.com.cn", Partition: "aws-cn"}
	for service, want := range map[string]string{
		"IAM":             "https://iam.cn-north-1.amazonaws.com.cn cn-north-1",
		"Secrets Manager": "https://secretsmanager.cn-northwest-1.amazonaws.com.cn cn-northwest-1",
	} {
		if got, _ := e.ResolveEndpoint(service, "cn-northwest-1"); got.URL+" "+got.SigningRegion != want {
			t.Errorf("%s: got %+v, want %s", service, got, want)
		}
	}
	for want, s := range map[string]Settings{
		"eu-west-1":     {},
		"cn-north-1":    {Endpoint: e},
		"us-gov-west-1": {Roles: []Role{{ARN: "arn:aws-us-gov:iam::111111111111:role/a"}}},
		"us-gov-east-1": {Keys: &Keys{Region: "us-gov-east-1"}},
	} {
		if got := s.defaultRegion("eu-west-1"); got != want {
			t.Errorf("got default region %s, want %s", got, want)
		}
	}
}

func TestOnlyHarmlessCallsAreRepeated(t *testing.T) {
	for name, c := range map[string]struct {
		call    func(*testing.T, *Session) error
		failure sim.Failure
		calls   int
	}{
		"read after a server error":   {listClusters, sim.ServerError, 2},
		"write after a throttle":      {createUser, sim.Throttle, 2},
		"write after a server error":  {createUser, sim.ServerError, 1},
		"write after a lost response": {createUser, sim.LoseResponse, 1},
	} {
		t.Run(name, func(t *testing.T) {
			cloud, settings := newCloud(t)
			session := connect(t, NewConnector(Options{}), settings, "us-east-1")
			cloud.ResetCalls()
			cloud.Inject(sim.Fault{Failure: c.failure, Times: 1})
			err := c.call(t, session)
			if n := len(cloud.Log()); n != c.calls || (err == nil) != (n == 2) || kind.ClassOf(err) != kind.Passing {
				t.Errorf("got %d calls and %v", n, err)
			}
		})
	}
}

func TestReadOnlySendsNoWrite(t *testing.T) {
	cloud, settings := newCloud(t)
	session := connect(t, NewConnector(Options{ReadOnly: true}), settings, "us-east-1")
	if err := createUser(t, session); err == nil || cloud.Calls("CreateUser") != 0 || listClusters(t, session) != nil {
		t.Errorf("got %v and %d creates", err, cloud.Calls("CreateUser"))
	}
}

func TestErrorsAreClassedByCodeAndWordedStably(t *testing.T) {
	cloud, settings := newCloud(t)
	for code, want := range map[string]kind.Class{
		"Throttling": kind.Throttled, "InstanceQuotaExceeded": kind.Invalid, "AccessDenied": kind.Denied, "InvalidDBClusterStateFault": kind.NotYet,
		"InvalidDBSubnetGroupStateFault": kind.Blocked, "InvalidParameterCombination": kind.Invalid, "InternalFailure": kind.Passing,
	} {
		session := connect(t, NewConnector(Options{}), settings, "us-east-1")
		remove := cloud.Inject(sim.Fault{Code: code})
		_, raw := Client(session, rds.NewFromConfig).DescribeDBClusters(t.Context(), nil)
		remove()
		err := Classify(Classify(fmt.Errorf("list clusters: %w", raw)))
		if kind.ClassOf(err) != want || !HasCode(err, code) || !strings.HasPrefix(err.Error(), "list clusters: "+code) || strings.Contains(err.Error(), "RequestID") {
			t.Errorf("%s: got class %d, %q", code, kind.ClassOf(err), err)
		}
		if kind.ClassOf(Classify(kind.NotYet.Wrap(raw))) != kind.NotYet {
			t.Errorf("%s: the caller's class was lost", code)
		}
	}
	if Classify(nil) != nil || !errors.Is(Classify(kind.ErrNotFound), kind.ErrNotFound) {
		t.Error("nil and ErrNotFound must pass through")
	}
}
