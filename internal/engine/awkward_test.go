package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clocktest "k8s.io/utils/clock/testing"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/preview"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/google"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// awkwardCloud is a bench for objects of any kind, whose sandbox is awkward and shares its clock.
type awkwardCloud struct{ *bench }

func newAwkwardCloud(t *testing.T) awkwardCloud {
	t.Parallel()
	b := &bench{T: t, clock: clocktest.NewFakePassiveClock(time.Now())}
	var err error
	b.cloud, err = sandbox.New(sandbox.Options{Awkward: true, Transition: new(5 * time.Second), Clock: b.clock.Now})
	b.must(err)
	server := httptest.NewServer(b.cloud)
	t.Cleanup(server.Close)
	secrets := preview.New(preview.Options{})
	clouds, publisher := catalog.Connect(secrets, binding.CloudOptions{SandboxURL: server.URL}, "system")
	b.env = &engine.Env{Reader: secrets, Clouds: clouds, Publisher: publisher, Installation: "test", Namespace: "system", NoBatch: true, Clock: b.clock}
	return awkwardCloud{b}
}

// actor is one object in an awkwardCloud.
type actor struct {
	awkwardCloud
	common.Managed
	of      engine.Kind
	recall  engine.Memory
	letGone bool
}

func (c awkwardCloud) declare(kindName, name, fields string) *actor {
	all := catalog.All()
	k := all[slices.IndexFunc(all, func(k engine.Kind) bool { return k.Info().Cluster.Kind == kindName })]
	a := &actor{awkwardCloud: c, Managed: k.New(false), of: k}
	c.must(yaml.Unmarshal([]byte("{metadata: {name: "+name+", uid: "+name+"}, spec: {deletionPolicy: Delete, managementPolicies: ['*']}}"), a.Managed))
	return a.set(fields)
}

func (a *actor) set(fields string) *actor {
	a.must(yaml.Unmarshal([]byte("spec: {forProvider: {"+fields+"}}"), a.Managed))
	a.SetGeneration(a.GetGeneration() + 1)
	return a
}

func (a *actor) step() time.Duration {
	outcome, err := a.of.Reconcile(a.Context(), a.env, a.Managed, &a.recall, a.bench)
	a.must(err)
	a.letGone = outcome.Released
	return outcome.Next
}

func (a *actor) outlook() common.Outlook { return a.GetStatus().Trimtab.Outlook }

// ends makes passes for as long as a command would wait, and checks where that ends.
func (a *actor) ends(want common.Outlook, says ...string) *actor {
	a.Helper()
	for range 200 {
		next := a.step()
		if a.letGone || a.outlook() != common.OutlookProgressing {
			break
		}
		a.wait(next)
	}
	message := a.GetCondition(xpv2.TypeSynced).Message
	if !a.letGone && (a.outlook() != want || slices.ContainsFunc(says, func(s string) bool { return !strings.Contains(message, s) })) {
		a.Fatalf("%s is %s, want %s with %q: %s", a.GetName(), a.outlook(), want, says, message)
	}
	return a
}

func (a *actor) settles() *actor { a.Helper(); return a.ends(common.OutlookSettled) }

func (a *actor) goes() {
	a.Helper()
	a.SetDeletionTimestamp(new(metav1.NewTime(a.clock.Now())))
	a.SetGeneration(a.GetGeneration() + 1)
	a.ends("gone")
}

func (c awkwardCloud) called(operation string, want int) {
	c.Helper()
	if got := c.cloud.Calls(operation); got != want {
		c.Errorf("got %d calls of %s, want %d", got, operation, want)
	}
}

func trusting(principal string) string {
	return `assumeRolePolicyDocument: '{"Statement":{"Effect":"Allow","Action":["sts:AssumeRole","sts:TagSession"],"Principal":{"AWS":"` + principal +
		`"},"Condition":{"Bool":{"aws:SecureTransport":true}}}}'`
}

func TestIAMConvergesThoughItSpreadsLateAndRespells(t *testing.T) {
	c := newAwkwardCloud(t)
	c.declare("User", "app", "").settles()
	role := c.declare("Role", "deploy", trusting("arn:aws:iam::"+sandbox.DefaultAccount+":user/app")).settles()
	if status, _ := yaml.Marshal(role.Managed); !strings.Contains(string(status), ":role/deploy") {
		t.Errorf("the role is settled without its ARN:\n%s", status)
	}
	policy := c.declare("Policy", "read", `name: read, document: '{"Statement":{"Effect":"Allow","Action":["s3:Get*","s3:List*"],"Resource":["*"]}}'`).settles()
	c.declare("RolePolicyAttachment", "read", "roleName: deploy, policyArn: '"+meta.GetExternalName(policy)+"'").settles().goes()
	role.goes()
	policy.goes()
	for operation, want := range map[string]int{
		"CreateUser": 1, "CreatePolicy": 1, "AttachRolePolicy": 1, "DetachRolePolicy": 1, "DeletePolicy": 1, "UpdateAssumeRolePolicy": 0, "CreatePolicyVersion": 0,
	} {
		c.called(operation, want)
	}
	if c.cloud.Calls("CreateRole") < 2 || c.cloud.Calls("DeleteRole") < 2 {
		t.Errorf("IAM refused nothing: %v", c.cloud.Stats().Operations)
	}
}

func TestStaleReadDoesNotPassForAnEditThatWasTakenBack(t *testing.T) {
	c := newAwkwardCloud(t)
	user := c.declare("User", "app", "path: /a/").settles()
	user.set("path: /b/").step()
	user.set("path: /a/").settles()
	c.wait(time.Minute)
	if found := user.of.Examine(t.Context(), c.env, user.Managed); found.Action.Writes() {
		t.Errorf("called in sync, and then: %s", found.Summary())
	}
}

func TestNewResourceThatOneReadMissesGetsNoTwin(t *testing.T) {
	c := newAwkwardCloud(t)
	share := c.declare("ResourceShare", "pool", "region: us-east-1, name: pool").settles()
	c.cloud.Inject(sim.Fault{Operation: "GetResourceShares", Code: "UnknownResourceException", Times: 1})
	c.cloud.Inject(sim.Fault{Operation: "GetResourceShares", Failure: sim.TruncateList, Times: 2})
	share.settles()
	c.called("CreateResourceShare", 1)
}

func TestShareConvergesWithItsSourcesAndADefaultPermission(t *testing.T) {
	c := newAwkwardCloud(t)
	c.declare("ResourceShare", "db", "region: us-east-1, name: db, permissionARNs: [], sources: ['"+sandbox.DefaultAccount+"'], "+
		"principals: [rds.amazonaws.com], resourceARNs: ['arn:aws:ec2:us-east-1:"+sandbox.DefaultAccount+":prefix-list/pl-1']").settles()
	if writes := c.cloud.Writes(); writes != 1 {
		t.Errorf("made the calls %v", c.cloud.Stats().Operations)
	}
}

// connect settles a network with the ranges one and two, and a connection with the first.
func (c awkwardCloud) connect() *actor {
	c.declare("Network", "main", "autoCreateSubnetworks: false").settles()
	for _, name := range []string{"one", "two"} {
		c.declare("GlobalAddress", name, "addressType: INTERNAL, purpose: VPC_PEERING, prefixLength: 16, network: main").settles()
	}
	return c.declare("Connection", "sql", "parent: services/servicenetworking.googleapis.com, network: main, reservedPeeringRanges: [one]").settles()
}

func (c awkwardCloud) changeNetwork(method, path, body string) {
	answer := httptest.NewRecorder()
	url := "/compute/v1/projects/" + gcp.SandboxProject + "/global/networks/main" + path
	c.cloud.ServeHTTP(answer, httptest.NewRequestWithContext(c.Context(), method, url, strings.NewReader(body)))
	if answer.Code != http.StatusOK {
		c.Fatal(answer.Body)
	}
}

func TestConnectionWaitsForAnotherPeeringOperation(t *testing.T) {
	c := newAwkwardCloud(t)
	connection := c.connect()
	c.cloud.SetTransition(2 * time.Minute)
	c.changeNetwork(http.MethodPatch, "", `{"mtu":1500}`)
	c.cloud.SetTransition(time.Second)
	connection.set("reservedPeeringRanges: [one, two]").settles().goes()
	if tries := c.cloud.Calls("connections.patch"); tries < 2 || tries > 15 {
		t.Errorf("got %d tries", tries)
	}
}

func TestConnectionIsMadeAgainOverTheRangesOfARemovedPeering(t *testing.T) {
	c := newAwkwardCloud(t)
	connection := c.connect()
	removePeering := func() {
		c.changeNetwork(http.MethodPost, "/removePeering", `{"name":"servicenetworking-googleapis-com"}`)
		c.wait(time.Minute)
	}
	removePeering()
	connection.set("reservedPeeringRanges: [one, two]").settles()
	removePeering()
	connection.set("reservedPeeringRanges: [two]").ends(common.OutlookWaiting, "(one)", "allowRangeRemoval")
	c.called("connections.patch", 1)
	connection.set("allowRangeRemoval: true").settles()
	patches := c.cloud.Log("connections.patch")
	if len(patches) != 2 || patches[0].Params.Get("force") == "true" {
		t.Errorf("got the patches %v", patches)
	}
}

func TestQuotaInAnOperationStopsAtOnce(t *testing.T) {
	c := newAwkwardCloud(t)
	c.must(c.cloud.Google.FailOperations("globalAddresses.insert", -1, google.Failure{Code: "QUOTA_EXCEEDED", Status: http.StatusForbidden, Message: "No more."}))
	address := c.declare("GlobalAddress", "front", "").ends(common.OutlookStuck, "No more", "quota")
	c.wait(4 * time.Minute)
	address.step()
	c.called("globalAddresses.insert", 1)
}

func TestFailedReadNeitherEndsNorRestartsAWritesWait(t *testing.T) {
	c := newAwkwardCloud(t)
	began, role := c.clock.Now(), c.declare("Role", "deploy", trusting("arn:aws:iam::"+sandbox.DefaultAccount+":user/misspelt"))
	role.step()
	c.wait(time.Minute)
	role.step()
	c.cloud.Inject(sim.Fault{Operation: "GetRole", Failure: sim.Deny, Times: 1})
	role.step()
	role.ends(common.OutlookStuck, "Invalid principal")
	if took := c.clock.Since(began); took < 2*time.Minute || took > 150*time.Second {
		t.Errorf("it was stuck after %s", took)
	}
}

func TestWaitEndsThoughEachRefusalIsWordedAnew(t *testing.T) {
	c := newAwkwardCloud(t)
	for try := range 200 {
		c.cloud.Inject(sim.Fault{Operation: "CreateUser", Skip: try, Times: 1, Code: "AccessDenied", Status: 403, Message: fmt.Sprint("Not for attempt ", try)})
	}
	c.declare("User", "deployer", "").ends(common.OutlookStuck, "Not for attempt")
	if tries := c.cloud.Calls("CreateUser"); tries > 10 {
		t.Errorf("it was tried %d times", tries)
	}
}
