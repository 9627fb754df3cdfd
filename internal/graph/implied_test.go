package graph_test

import (
	"fmt"
	"testing"
)

func TestInstanceUsesTheConnectionOfItsNetworkInItsProject(t *testing.T) {
	google := func(service, kind, name, project, fields string) string {
		return fmt.Sprintf("{apiVersion: %s.gcp.crossplane.io/v1beta1, kind: %s, metadata: {name: %s, annotations: {trimtab.io/location: '%s'}}, spec: {forProvider: {%s}}}",
			service, kind, name, project, fields)
	}
	connection := func(name, project, network string) string {
		return google("servicenetworking", "Connection", name, project, "parent: services/servicenetworking.googleapis.com, "+network)
	}
	instance := func(name, project, network string) string {
		return google("database", "CloudSQLInstance", name, project, "settings: {ipConfiguration: {"+network+"}}")
	}

	g, _ := build(t, instance("db", "", "privateNetworkRef: {name: net}"), connection("peering", "", "networkRef: {name: net}"), google("compute", "Network", "net", "", ""))
	if got := waves(g); got != "net < peering < db" {
		t.Errorf("before anything exists, the order is %s", got)
	}

	g, nodes := build(t,
		connection("peering", "host", "network: main"),
		instance("own", "host", "privateNetwork: main"),
		instance("shared", "guest", "privateNetwork: projects/host/global/networks/main"),
		instance("namesake", "guest", "privateNetwork: main"),
		instance("public", "host", ""),
	)
	if got := names(g.Users(nodes["peering"])); got != "own shared" {
		t.Errorf("the connection is used by %q", got)
	}
}
