package compute

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/api/compute/v1"

	"github.com/trimtab-cloud/trimtab/apis/gcp/compute/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/google"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// project is a cloud in which operations end only when the test lets them.
type project struct {
	*sandbox.Cloud
	t         *testing.T
	addresses addressClient
	networks  networkClient
}

func newProject(t *testing.T) project {
	cloud := must(sandbox.New(sandbox.Options{Transition: new(10 * time.Minute)}))
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	s := must(gcp.NewSession(t.Context(), gcp.Settings{Project: "shop", Endpoint: server.URL, WithoutAuthentication: true}))
	return project{cloud, t, addressClient{operations{s}}, networkClient{operations{s}}}
}

// finish returns the outcome of a write.
func (p project) finish(result kind.Result, err error) error {
	p.t.Helper()
	if err != nil {
		return gcp.Classify(err)
	}
	if done, err := p.addresses.Follow(p.t.Context(), result.Operation); done || err != nil {
		p.t.Fatalf("a new operation is done = %t, %v", done, err)
	}
	p.Advance(10 * time.Minute)
	done, err := p.addresses.Follow(p.t.Context(), result.Operation)
	if !done {
		p.t.Fatalf("the operation has not ended: %v", err)
	}
	return err
}

func (p project) do(result kind.Result, err error) {
	p.t.Helper()
	if err := p.finish(result, err); err != nil {
		p.t.Fatal(err)
	}
}

func markOf(name string) kind.Mark { return kind.Mark{Owner: kind.NewOwner("test", "Kind", "", name)} }

func request[P any](id string, want P) kind.Request[P] {
	return kind.Request[P]{ID: id, Want: want, Mark: markOf(id), Token: sim.UUID()}
}

func peeringRange(network string) addressSpec {
	return addressSpec{AddressType: new(internal), Purpose: new(ForPeering), PrefixLength: new(int64(16)), Network: &network}
}

func TestEverySortOfAddressReadsBackAsDeclared(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	p.do(p.networks.Create(ctx, request("main", networkSpec{})))
	for name, want := range map[string]addressSpec{
		"plain":     {AddressType: new(external), IPVersion: new(ipv4), Description: new("front door")},
		"vague":     {AddressType: new("UNSPECIFIED_TYPE"), IPVersion: new("UNSPECIFIED_VERSION"), Description: new("")},
		"six":       {IPVersion: new(ipv6), Address: new("2001:DB8::1")},
		"range":     peeringRange("main"),
		"by-number": peeringRange("projects/" + google.ProjectNumber("shop") + "/global/networks/main"),
		"endpoint":  {AddressType: new(internal), Purpose: new(forServiceConnect), Address: new("172.16.0.5"), Network: new("global/networks/main")},
	} {
		if err := errors.Join(validateAddress(name, want), checkAddressCreate(want)); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		result, err := p.addresses.Create(ctx, request(name, want))
		if got := must(p.addresses.Get(ctx, name, want)); got.Phase != kind.Creating || got.Details != nil || !got.Mark.Equal(markOf(name)) {
			t.Errorf("%s: while being reserved it is %s with %v and mark %v", name, got.Phase, got.Details, got.Mark)
		}
		p.do(result, err)
		got := must(p.addresses.Get(ctx, name, want))
		if got.Phase != kind.Available || got.Details["address"] == "" || (want.PrefixLength != nil) != (got.Details["cidr"] != "") {
			t.Errorf("%s: it is %s with %v", name, got.Phase, got.Details)
		}
		have := respellAddress(want, got.Have)
		for _, f := range [][2]*string{
			{want.Address, have.Address}, {want.AddressType, have.AddressType}, {want.Description, have.Description},
			{want.IPVersion, have.IPVersion}, {want.Network, have.Network}, {want.Purpose, have.Purpose},
		} {
			if f[0] != nil && (f[1] == nil || *f[0] != *f[1]) {
				t.Errorf("%s: %q reads back as %q", name, *f[0], value(f[1]))
			}
		}
	}
}

func TestRowDoesNotCoverANetworkSpeltByNumber(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	p.do(p.networks.Create(ctx, request("main", networkSpec{})))
	p.do(p.addresses.Create(ctx, request("range", peeringRange("main"))))
	var covers []bool
	for row, err := range p.addresses.List(ctx) {
		for _, project := range []string{"shop", google.ProjectNumber("shop")} {
			covers = append(covers, must(row, err).Covers(peeringRange("projects/"+project+"/global/networks/main")))
		}
	}
	if !slices.Equal(covers, []bool{true, false}) {
		t.Errorf("by id and by number: %v", covers)
	}
}

func TestExternalAddressIsPremiumWhateverTheProjectsDefault(t *testing.T) {
	p := newProject(t)
	if err := p.Google.SetDefaultTier("shop", "STANDARD"); err != nil {
		t.Fatal(err)
	}
	if _, err := p.addresses.Compute.GlobalAddresses.Insert("shop", &compute.Address{Name: "bare"}).Do(); err == nil {
		t.Error("the sandbox made a global address in the Standard tier")
	}
	p.do(p.addresses.Create(t.Context(), request("front", addressSpec{})))
}

func TestRefusedExternalAddressNamesTheWayOn(t *testing.T) {
	p := newProject(t)
	p.Inject(sim.Fault{Code: "invalid"})
	err := p.finish(p.addresses.Create(t.Context(), request("front", addressSpec{Address: new("203.0.113.7")})))
	if kind.ClassOf(err) != kind.Invalid || !strings.Contains(err.Error(), `set address: ""`) {
		t.Errorf("got %v", err)
	}
}

func TestBadAddressesAreRefusedByField(t *testing.T) {
	edit := func(f func(*addressSpec)) addressSpec {
		spec := peeringRange("main")
		f(&spec)
		return spec
	}
	for want, spec := range map[string]addressSpec{
		"address: \"10.0.0.0/16\"":    {Address: new("10.0.0.0/16")},
		"address: 10.0.0.1 is not an": {Address: new("10.0.0.1"), IPVersion: new(ipv6)},
		"10.1.0.0 does":               edit(func(s *addressSpec) { s.Address = new("10.1.2.0") }),
		"prefixLength: 33":            edit(func(s *addressSpec) { s.PrefixLength = new(int64(33)) }),
		"prefixLength: the purpose":   edit(func(s *addressSpec) { s.PrefixLength = nil }),
		"network: the purpose":        edit(func(s *addressSpec) { s.Network = nil }),
		"network: \"a/b\"":            peeringRange("a/b"),
		"addressType":                 edit(func(s *addressSpec) { s.AddressType = nil }),
		"address: the purpose":        edit(func(s *addressSpec) { s.Purpose = new(forServiceConnect) }),
		"purpose: an INTERNAL":        edit(func(s *addressSpec) { s.Purpose = nil }),
		"must be EXTERNAL":            edit(func(s *addressSpec) { s.Address = new("fd00::") }),
		"subnetwork: ":                {Subnetwork: new("what ever")},
		"not a Google label":          {Labels: map[string]string{"team": "Shop"}},
		"reserved":                    {Labels: map[string]string{"trimtab-mark-0": "a"}},
	} {
		err := errors.Join(validateAddress("ok", spec), checkAddressCreate(spec))
		if kind.ClassOf(err) != kind.Invalid || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if err := validateAddress("has.dot", addressSpec{}); kind.ClassOf(err) != kind.Invalid {
		t.Errorf("a name with a dot gave %v", err)
	}
}

func TestLabelsAndMarkLeaveEachOtherAlone(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	r := request("front", addressSpec{})
	p.do(p.addresses.Create(ctx, r))
	stale := must(p.addresses.Get(ctx, r.ID, r.Want))
	if err := p.Google.EditAddress("shop", r.ID, func(a *google.Address) { a.Labels["theirs"], a.Labels["old"] = "x", "y" }); err != nil {
		t.Fatal(err)
	}
	p.do(p.addresses.SetMark(ctx, stale, markOf(strings.Repeat("long", 50))))
	p.do(p.addresses.SetMark(ctx, stale, markOf("heir")))
	p.do(p.addresses.Update(ctx, r, stale, kind.Delta[addressSpec]{
		Set: addressSpec{Labels: map[string]string{"team": "shop"}}, Remove: addressSpec{Labels: map[string]string{"old": ""}},
	}))
	got := must(p.addresses.Get(ctx, r.ID, r.Want))
	if !got.Mark.Equal(markOf("heir")) || !maps.Equal(got.Have.Labels, map[string]string{"theirs": "x", "team": "shop"}) {
		t.Errorf("got mark %v and labels %v", got.Mark, got.Have.Labels)
	}
}

func TestOperationsAreReadToTheirEnd(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	if err := p.Google.FailOperations("globalAddresses.insert", 1, google.Failure{Code: "QUOTA_EXCEEDED", Status: http.StatusForbidden, Message: "No more."}); err != nil {
		t.Fatal(err)
	}
	r := request("front", addressSpec{})
	first := must(p.addresses.Create(ctx, r))
	if again := must(p.addresses.Create(ctx, r)); again.Operation != first.Operation {
		t.Errorf("a repeated create started a second operation")
	}
	if err := p.finish(first, nil); kind.ClassOf(err) != kind.Invalid || !strings.Contains(err.Error(), "No more") {
		t.Errorf("the failed insert gave %v", err)
	}
	if _, err := p.addresses.Get(ctx, r.ID, r.Want); !errors.Is(err, kind.ErrNotFound) {
		t.Errorf("after the failed insert, Get gave %v", err)
	}

	remove := p.Inject(sim.Fault{Failure: sim.HTML})
	if done, err := p.addresses.Follow(ctx, first.Operation); done || err == nil {
		t.Errorf("a proxy's 404 ended the operation")
	}
	if _, err := p.addresses.Get(ctx, r.ID, r.Want); errors.Is(err, kind.ErrNotFound) {
		t.Errorf("a proxy's 404 was taken for absence")
	}
	remove()
	p.Advance(google.OperationLifetime)
	if done, err := p.addresses.Follow(ctx, first.Operation); !done || err != nil {
		t.Errorf("an expired operation gave %t, %v", done, err)
	}
}

func TestListFollowsEveryPage(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	p.SetTransition(0)
	const count = 501
	for i := range count {
		must(p.addresses.Create(ctx, request(fmt.Sprint("a", i), addressSpec{})))
	}
	p.Inject(sim.Fault{Failure: sim.EmptyFirstPage})
	seen := 0
	for row, err := range p.addresses.List(ctx) {
		if err == nil && row.Mark.Equal(markOf(row.ID)) {
			seen++
		}
	}
	if calls := p.Calls("globalAddresses.list"); seen != count || calls != 3 {
		t.Errorf("got %d marked rows in %d calls, want %d in 3", seen, calls, count)
	}
}

func TestNetworkChangesInSteps(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	p.do(p.networks.Create(ctx, request("bare", networkSpec{})))
	if got := must(p.networks.Get(ctx, "bare", networkSpec{})); got.Status.GatewayIPv4 != "" || *got.Have.MTU != defaultMTU {
		t.Errorf("an empty spec made a legacy network, or hid the MTU: %+v", got)
	}

	p.do(p.networks.Create(ctx, request("main", networkSpec{AutoCreateSubnetworks: new(true)})))
	want := networkSpec{AutoCreateSubnetworks: new(false), MTU: new(int64(1500)), RoutingConfig: &v1beta1.NetworkRoutingConfig{RoutingMode: "GLOBAL"}}
	steps := []networkSpec{want, {AutoCreateSubnetworks: new(false), MTU: want.MTU}, {AutoCreateSubnetworks: new(false)}}
	for i, left := range steps {
		result, err := p.networks.Update(ctx, request("main", want), remoteNetwork{}, kind.Delta[networkSpec]{Set: left})
		if p.do(result, err); result.Partial != (i < len(steps)-1) {
			t.Errorf("step %d: partial = %t", i, result.Partial)
		}
	}
	have := must(p.networks.Get(ctx, "main", want)).Have
	if *have.AutoCreateSubnetworks || *have.MTU != 1500 || *have.RoutingConfig != *want.RoutingConfig {
		t.Errorf("auto = %t, MTU %d, %v", *have.AutoCreateSubnetworks, *have.MTU, *have.RoutingConfig)
	}

	p.do(p.addresses.Create(ctx, request("range", peeringRange("main"))))
	err := p.finish(p.networks.Delete(ctx, request("main", want), remoteNetwork{}))
	if kind.ClassOf(err) != kind.Blocked || !strings.Contains(err.Error(), "addresses/range") {
		t.Errorf("deleting a network with a range gave %v", err)
	}
}
