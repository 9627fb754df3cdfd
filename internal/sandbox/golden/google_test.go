package golden

import (
	computeapi "github.com/trimtab-cloud/trimtab/apis/gcp/compute/v1beta1"
	peeringapi "github.com/trimtab-cloud/trimtab/apis/gcp/servicenetworking/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp/compute"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp/servicenetworking"
)

const networkLink = "projects/shop/global/networks/main"

type (
	networkSpec    = computeapi.NetworkParameters
	addressSpec    = computeapi.GlobalAddressParameters
	connectionSpec = peeringapi.ConnectionParameters
)

func newNetwork(r *recorder) *resource[networkSpec, computeapi.NetworkObservation] {
	return newResource(r, compute.Network(), compute.NewNetworkClient(r.google()), "main", networkSpec{
		AutoCreateSubnetworks: new(true), Description: new("The shop's network"), MTU: new(int64(1500)),
		RoutingConfig: &computeapi.NetworkRoutingConfig{RoutingMode: "REGIONAL"},
	})
}

func newRange(r *recorder, id, start string) *resource[addressSpec, computeapi.GlobalAddressObservation] {
	return newResource(r, compute.GlobalAddress(), compute.NewGlobalAddressClient(r.google()), id, addressSpec{
		Address: &start, AddressType: new("INTERNAL"), Description: new("For databases"), IPVersion: new("IPV4"),
		Labels: map[string]string{"team": "shop", "trial": "yes"}, Network: new(networkLink), PrefixLength: new(int64(16)), Purpose: new("VPC_PEERING"),
	})
}

func network(r *recorder) {
	s := newNetwork(r).start()
	s.edit("update", func(p *networkSpec) {
		p.AutoCreateSubnetworks, p.MTU, p.RoutingConfig = new(false), new(int64(8896)), &computeapi.NetworkRoutingConfig{RoutingMode: "GLOBAL"}
	})
	s.delete("delete")
}

func address(r *recorder) {
	newNetwork(r).provision()
	s := newRange(r, "databases", "10.10.0.0").start()
	s.edit("update", func(p *addressSpec) { p.Labels = map[string]string{"team": "payments"} })
	s.delete("delete")
}

func connection(r *recorder) {
	newNetwork(r).provision()
	newRange(r, "first", "10.10.0.0").provision()
	newRange(r, "second", "10.20.0.0").provision()
	s := newResource(r, servicenetworking.Connection(), servicenetworking.NewConnectionClient(r.google()), "", connectionSpec{
		Parent: "services/servicenetworking.googleapis.com", Network: new(networkLink), ReservedPeeringRanges: []string{"first"},
	}).start()
	s.edit("add a range", func(p *connectionSpec) { p.ReservedPeeringRanges = []string{"first", "second"} })
	s.delete("delete")
}
