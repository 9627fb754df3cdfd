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

const googleSubnetwork = `
---
apiVersion: compute.gcp.crossplane.io/v1beta1
kind: Subnetwork
metadata: {name: apps}
spec:
  forProvider:
    region: us-east1
    networkRef: {name: main}
    ipCidrRange: 10.0.0.0/24
    enableFlowLogs: false
    privateIpGoogleAccess: true
    secondaryIpRanges: [{rangeName: pods, ipCidrRange: 10.4.0.0/14}]
`

const googleInstance = `
---
apiVersion: database.gcp.crossplane.io/v1beta1
kind: CloudSQLInstance
metadata: {name: orders}
spec:
  forProvider:
    region: us-east1
    databaseVersion: POSTGRES_16
    allowMajorVersionUpgrade: true
    settings:
      tier: db-custom-2-7680
      ipConfiguration: {privateNetworkRef: {name: main}}
      databaseFlags: [{name: max_connections, value: "200"}]
      userLabels: {team: shop}
  writeConnectionSecretToRef: {namespace: default, name: orders}
`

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
	}, {
		Kind: "Subnetwork", Needs: googleNetwork, Manifest: googleSubnetwork, CreateCall: "subnetworks.insert",
		Edits: []edit{
			{To: "enableFlowLogs: true, privateIpGoogleAccess: false, secondaryIpRanges: [{rangeName: services, ipCidrRange: 10.8.0.0/20}]"},
			{To: "ipCidrRange: 10.0.0.0/20", OneWay: true},
		},
		Fixed: "region: us-west1",
		Count: func(e *env) int { return len(inGoogle(e).Subnetworks) },
	}, {
		Kind: "CloudSQLInstance", CreateCall: "instances.insert", Manifest: googleInstance,
		Needs: googleNetwork + googleRange("one") + googleConnection("sql", "networkRef: {name: main}, reservedPeeringRangeRefs: [{name: one}]"),
		Edits: []edit{
			{To: "settings: {tier: db-custom-4-15360, databaseFlags: [{name: max_connections, value: '300'}], userLabels: {team: cart}}"},
			{To: "databaseVersion: POSTGRES_17", OneWay: true},
		},
		Fixed: "region: us-west1",
		Count: func(e *env) int { return len(inGoogle(e).Instances) },
	}}
}
