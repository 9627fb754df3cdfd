package e2e

import (
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/google"
)

const googleNetwork = `
---
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: Network
metadata: {name: main}
spec:
  forProvider: {autoCreateSubnetworks: true, description: the shop, mtu: 1460, routingConfig: {routingMode: REGIONAL}}
`

func googleAddress(name, forProvider string) string {
	return `
---
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: GlobalAddress
metadata: {name: ` + name + `}
spec:
  forProvider: {` + forProvider + `}
  writeConnectionSecretToRef: {namespace: default, name: ` + name + `}
`
}

func googleRange(name string) string {
	return googleAddress(name, "addressType: INTERNAL, purpose: VPC_PEERING, prefixLength: 16, networkRef: {name: main}")
}

func googleConnection(name, forProvider string) string {
	return `
---
apiVersion: servicenetworking.gcp.crossplane.io/v1beta1
kind: Connection
metadata: {name: ` + name + `}
spec:
  forProvider: {parent: services/servicenetworking.googleapis.com, ` + forProvider + `}
`
}

// inGoogle returns what the sandbox's default project holds.
func inGoogle(e *env) google.Inventory {
	e.t.Helper()
	held, err := e.Cloud.Google.Inventory(gcp.SandboxProject)
	must(e.t, err)
	return held
}

func googleFixtures() []fixture {
	return []fixture{{
		Kind: "Network", Manifest: googleNetwork, CreateCall: "networks.insert",
		Edits: []edit{{To: "mtu: 1500, routingConfig: {routingMode: GLOBAL}"}, {To: "autoCreateSubnetworks: false, mtu: 8896", OneWay: true}},
		Fixed: "description: another",
		Count: func(e *env) int { return len(inGoogle(e).Networks) },
	}, {
		Kind: "GlobalAddress", Manifest: googleAddress("front", "ipVersion: IPV6, labels: {team: shop, tier: web}"), CreateCall: "globalAddresses.insert",
		Edits: []edit{{To: "labels: {team: cart}"}, {To: "labels: {tier: null, env: prod}", Drift: "labels: {env: test}"}},
		Fixed: "description: another",
		Count: func(e *env) int { return len(inGoogle(e).Addresses) },
	}, {
		Kind: "Connection", Needs: googleNetwork + googleRange("one") + googleRange("two"), CreateCall: "connections.create",
		// The project has no service agent yet.
		RefusedCreates: 1,
		Manifest:       googleConnection("sql", "networkRef: {name: main}, reservedPeeringRanges: [one], allowRangeRemoval: true"),
		Edits:          []edit{{To: "reservedPeeringRanges: [one, two]"}, {To: "reservedPeeringRanges: [two]"}},
		Fixed:          "parent: services/other.example.com",
		Count:          func(e *env) int { return len(inGoogle(e).Connections) },
	}}
}
