package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/google"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func newGoogleEnv(t *testing.T) *env {
	return newEnv(t, withKinds("Network", "GlobalAddress", "Connection"))
}

func expectRanges(e *env, want ...string) {
	e.t.Helper()
	if got := inGoogle(e).Connections["main"].Ranges; !slices.Equal(got, want) {
		e.t.Fatalf("the connection has the ranges %v, want %v", got, want)
	}
}

func TestGooglePrivateServiceAccessIsOneApplyAndOneDelete(t *testing.T) {
	e := newGoogleEnv(t)
	example, err := os.ReadFile("../../examples/private-service-access/private-service-access.yaml")
	must(t, err)
	refs := e.Apply(string(example))
	e.Settled(refs...)
	e.Quiet(3, refs...)
	address := inGoogle(e).Addresses["shop-services"]
	if got, want := e.Secret("default", "shop-services"), map[string]string{"address": address.Address, "cidr": address.Address + "/16"}; !maps.Equal(got, want) {
		t.Errorf("published %v, want %v", got, want)
	}
	e.Delete(refs...)
	e.Gone(refs...)
	want := []string{
		"networks.insert", "globalAddresses.insert", "connections.create",
		"connections.deleteConnection", "globalAddresses.delete", "networks.delete",
	}
	if got := slices.DeleteFunc(e.CloudWrites(), func(w string) bool { return w == "globalAddresses.setLabels" }); !slices.Equal(got, want) {
		t.Errorf("got the writes %v, want %v", got, want)
	}
}

func TestGoogleFailedOperationIsShownAndBacksOff(t *testing.T) {
	const ref, insert, message = "GlobalAddress/front", "globalAddresses.insert", "The resource was not found."
	for name, restart := range map[string]func(*env){
		"stopped while it runs": func(e *env) {
			e.Eventually("the operation", func() bool { return e.Cloud.Calls("globalOperations.get") > 0 }, ref)
			e.Stop()
		},
		"killed before the answer": func(e *env) {
			e.Cloud.Inject(sim.Fault{Operation: insert, Times: 1, After: func(sim.Call) { e.Kill() }})
			e.AwaitKill()
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newGoogleEnv(t)
			e.Cloud.SetTransition(time.Minute)
			must(t, e.Cloud.Google.FailOperations(insert, -1, google.Failure{Code: "RESOURCE_NOT_FOUND", Status: http.StatusNotFound, Message: message}))
			e.Apply(googleAddress("front", ""))
			restart(e)
			e.Cloud.SetTransition(0)
			e.Cloud.Advance(time.Minute)
			e.Says(ref, common.OutlookWaiting, message)

			e.Eventually("six tries", func() bool { return e.Cloud.Calls(insert) >= 6 }, ref)
			tries := e.Cloud.Log(insert)
			if wait := tries[5].Time.Sub(tries[4].Time); wait < 4*e.Options.Retry {
				t.Errorf("the sixth try came %s after the fifth", wait)
			}
			if tries[5].Params.Get("requestId") == tries[4].Params.Get("requestId") {
				t.Error("a retry reused the request id of a failed insert")
			}
			must(t, e.Cloud.Google.FailOperations(insert, 0, google.Failure{}))
			e.Settled(ref)
		})
	}
}

func TestGoogleConnectionNamesWhatIsWrongWithARange(t *testing.T) {
	e := newGoogleEnv(t)
	e.Apply(googleNetwork + googleRange("one") +
		googleAddress("apis", "addressType: INTERNAL, purpose: PRIVATE_SERVICE_CONNECT, address: 172.16.0.5, networkRef: {name: main}") +
		googleConnection("sql", "networkRef: {name: main}, reservedPeeringRanges: [apis]"))
	e.Says("Connection/sql", common.OutlookWaiting, "PRIVATE_SERVICE_CONNECT", "VPC_PEERING")
	e.Edit("Connection/sql", "reservedPeeringRanges: [absent]")
	e.Says("Connection/sql", common.OutlookWaiting, `no global address "absent"`)
	e.Edit("Connection/sql", "reservedPeeringRanges: [10.0.0.0/16]")
	e.Says("Connection/sql", common.OutlookStuck, "reservedPeeringRanges", "names of global addresses")
	if n := e.Cloud.Calls("connections.create"); n != 0 {
		t.Errorf("got %d creates", n)
	}
	e.Edit("Connection/sql", "reservedPeeringRanges: [one]")
	e.Settled("Connection/sql")
}

func TestGoogleConnectionNeverDropsARangeUnasked(t *testing.T) {
	const ref = "Connection/sql"
	e := newGoogleEnv(t)
	e.Settled(e.Apply(googleNetwork + googleRange("theirs") + googleRange("ours"))...)
	e.Settled(e.Apply(googleConnection("earlier", "network: main, reservedPeeringRanges: [theirs]"))...)
	e.Patch("Connection/earlier", "spec: {deletionPolicy: Orphan}")
	e.Delete("Connection/earlier")
	e.Gone("Connection/earlier")

	byNumber := "projects/" + google.ProjectNumber(gcp.SandboxProject) + "/global/networks/main"
	e.Apply(googleConnection("sql", "network: "+byNumber+", reservedPeeringRanges: [ours]"))
	e.Says(ref, common.OutlookWaiting, "theirs", "allowRangeRemoval")
	e.Delete("GlobalAddress/theirs")
	e.Says("GlobalAddress/theirs", common.OutlookWaiting, "in use by the connection")
	expectRanges(e, "theirs")

	e.Edit(ref, "reservedPeeringRanges: [theirs, ours]")
	e.Settled(ref)
	expectRanges(e, "ours", "theirs")

	e.Edit(ref, "reservedPeeringRanges: [ours]")
	e.Delete(ref)
	e.Says(ref, common.OutlookWaiting, "theirs", "allowRangeRemoval")
	expectRanges(e, "ours", "theirs")
	e.Edit(ref, "allowRangeRemoval: true")
	e.Gone(ref, "GlobalAddress/theirs")
}

func TestGoogleConnectionThatNeverResolvedItsRangesDeletesNone(t *testing.T) {
	e := newGoogleEnv(t)
	e.Settled(e.Apply(googleNetwork + googleRange("theirs") + googleConnection("earlier", "networkRef: {name: main}, reservedPeeringRangeRefs: [{name: theirs}]"))...)
	e.Patch("Connection/earlier", "spec: {deletionPolicy: Orphan}")
	e.Delete("Connection/earlier")
	e.Gone("Connection/earlier")

	const ref = "Connection/sql"
	e.Apply(googleConnection("sql", "network: main, reservedPeeringRangeRefs: [{name: mistyped}]"))
	e.Says(ref, common.OutlookWaiting, "mistyped")
	e.Delete(ref)
	e.Says(ref, common.OutlookWaiting, "theirs", "orphan this object")
	e.Patch(ref, "spec: {deletionPolicy: Orphan}")
	e.Gone(ref)
	expectRanges(e, "theirs")
}

func TestGoogleDeletionWaitsForTheProducer(t *testing.T) {
	e := newGoogleEnv(t)
	refs := e.Apply(googleNetwork + googleRange("one") + googleConnection("sql", "networkSelector: {}, reservedPeeringRangeSelector: {}"))
	e.Settled(refs...)
	must(t, e.Cloud.Google.Hold(gcp.SandboxProject, "main", true))
	e.Delete(refs...)
	e.Says("Connection/sql", common.OutlookWaiting, "still using this connection")
	e.Says("GlobalAddress/one", common.OutlookWaiting, "Connection/sql")
	e.Says("Network/main", common.OutlookWaiting, "GlobalAddress/one")
	if held := inGoogle(e); len(held.Networks) != 1 || len(held.Addresses) != 1 || len(held.Connections) != 1 {
		t.Fatalf("while the producer holds on, the project has %+v", held)
	}
	must(t, e.Cloud.Google.Hold(gcp.SandboxProject, "main", false))
	e.Gone(refs...)
	if held := inGoogle(e); len(held.Networks)+len(held.Addresses)+len(held.Connections) != 0 {
		t.Errorf("left behind: %+v", held)
	}
}

func TestGoogleAddressSharesItsLabelsAndNamesItsUser(t *testing.T) {
	const ref, rule = "GlobalAddress/front", "projects/shop/global/forwardingRules/web"
	e := newGoogleEnv(t)
	e.Settled(e.Apply(googleAddress("front", "labels: {team: shop}"))...)
	must(t, e.Cloud.Google.EditAddress(gcp.SandboxProject, "front", func(a *google.Address) { a.Labels["theirs"], a.Users = "x", []string{rule} }))
	e.Edit(ref, "labels: null")
	e.Settled(ref)
	if labels := inGoogle(e).Addresses["front"].Labels; labels["theirs"] != "x" || labels["team"] != "" {
		t.Errorf("got the labels %v, want theirs without ours", labels)
	}
	e.Delete(ref)
	e.Says(ref, common.OutlookWaiting, "in use by "+rule)
	must(t, e.Cloud.Google.EditAddress(gcp.SandboxProject, "front", func(a *google.Address) { a.Users = nil }))
	e.Gone(ref)
}

func TestGoogleMalformedObjectsMakeNoCloudCall(t *testing.T) {
	e := newGoogleEnv(t)
	for field, manifest := range map[string]string{
		"metadata.name":          googleAddress("has.dot", ""),
		"address: 10.0.1.0":      googleAddress("range", "address: 10.0.1.0, prefixLength: 16"),
		"network: ":              googleAddress("link", "network: networks/main"),
		"reservedPeeringRanges ": googleConnection("cidr", "network: main, reservedPeeringRanges: [10.0.0.0/16]"),
		"set network":            googleConnection("nowhere", "reservedPeeringRanges: [one]"),
	} {
		e.Says(e.Apply(manifest)[0], common.OutlookStuck, field)
	}
	if calls := e.Cloud.Stats(); calls.Total > 0 {
		t.Errorf("called %v", calls.Operations)
	}
}

// provider-gcp gave a Connection its object's name as the external name.
func TestGoogleConnectionWithAMeaninglessExternalNameIsFound(t *testing.T) {
	e := newGoogleEnv(t)
	e.Settled(e.Apply(googleNetwork + googleRange("one") + googleConnection("earlier", "networkRef: {name: main}, reservedPeeringRangeRefs: [{name: one}]"))...)
	e.Patch("Connection/earlier", "spec: {deletionPolicy: Orphan}")
	e.Delete("Connection/earlier")
	e.Gone("Connection/earlier")
	e.Stop()

	writes := len(e.CloudWrites())
	refs := e.Apply(googleConnection("sql", "network: projects/"+gcp.SandboxProject+"/global/networks/main, reservedPeeringRanges: [one]"))
	e.Annotate(refs[0], meta.AnnotationKeyExternalName, "sql")
	e.Settled(refs...)
	e.Delete(refs...)
	e.Gone(refs...)
	if got := e.CloudWrites()[writes:]; !slices.Equal(got, []string{"connections.deleteConnection"}) {
		t.Errorf("got the writes %v", got)
	}
}

func TestGoogleCredentialsComeFromTheConfig(t *testing.T) {
	const ref, admin = "GlobalAddress/front", "admin@shop.iam.gserviceaccount.com"
	e := newGoogleEnv(t)
	e.Options.Clouds = binding.CloudOptions{}
	newKey := func() string {
		key, err := e.Cloud.Google.NewKey(e.URL, "shop", "robot@shop.iam.gserviceaccount.com")
		must(t, err)
		return fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: google}, stringData: {key: %q}}", key)
	}
	replaced, current := newKey(), newKey()
	e.Apply("---\n" + replaced)
	e.Apply(fmt.Sprintf(`
apiVersion: gcp.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec:
  credentials: {source: Secret, secretRef: {namespace: default, name: google, key: key}}
  impersonateServiceAccount: {name: %s}
  clientOptions: {endpoint: %q}
---
apiVersion: gcp.m.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {namespace: default, name: tenant}
spec:
  credentials: {source: Secret, secretRef: {name: google, key: key}}
  clientOptions: {endpoint: %[2]q}
---
apiVersion: compute.gcp.m.crossplane.io/v1beta1
kind: Network
metadata: {namespace: default, name: tenant}
spec: {providerConfigRef: {kind: ProviderConfig, name: tenant}, forProvider: {}}
`, admin, e.URL) + googleAddress("front", ""))
	e.Says(ref, common.OutlookStuck, "refused the credentials", "invalid_grant")

	e.Apply("---\n" + current)
	e.Settled(ref)
	insert := e.Cloud.Log("globalAddresses.insert")[0]
	if who, err := e.Cloud.Google.Principal(insert); err != nil || who != admin || !insert.Mentions("/projects/shop/") {
		t.Errorf("called %s as %q (%v), want the key's project as %s", insert.Path, who, err, admin)
	}
	// The key names the sandbox as its token URL, which a tenant's key may not.
	e.Says("Network/default/tenant", common.OutlookStuck, "cannot name a URL")
}
