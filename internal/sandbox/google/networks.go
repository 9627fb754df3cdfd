package google

import (
	"cmp"
	"math/rand/v2"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// Network is a VPC network, as on the wire. An MTU that the insert left out stays empty.
type Network struct {
	Kind                  string    `json:"kind"`
	ID                    int64     `json:"id,string"`
	CreationTimestamp     time.Time `json:"creationTimestamp"`
	Name                  string    `json:"name"`
	Description           string    `json:"description,omitempty"`
	AutoCreateSubnetworks *bool     `json:"autoCreateSubnetworks,omitempty"`
	// IPv4Range and GatewayIPv4 are set on a legacy network.
	IPv4Range     string `json:"IPv4Range,omitempty"`
	GatewayIPv4   string `json:"gatewayIPv4,omitempty"`
	MTU           int    `json:"mtu,omitempty"`
	RoutingConfig struct {
		RoutingMode string `json:"routingMode"`
	} `json:"routingConfig"`
	Subnetworks []string  `json:"subnetworks,omitempty"`
	Peerings    []Peering `json:"peerings,omitempty"`
	SelfLink    string    `json:"selfLink"`
}

// Peering joins a network to another.
type Peering struct {
	Name                 string `json:"name"`
	Network              string `json:"network"`
	State                string `json:"state"`
	StateDetails         string `json:"stateDetails"`
	AutoCreateRoutes     bool   `json:"autoCreateRoutes"`
	ExchangeSubnetRoutes bool   `json:"exchangeSubnetRoutes"`
}

func (n *Network) check() *problem {
	if n.MTU != 0 && (n.MTU < 1300 || n.MTU > 8896) {
		return invalid("resource.mtu", strconv.Itoa(n.MTU), "Must be between 1300 and 8896.")
	}
	if mode := n.RoutingConfig.RoutingMode; !slices.Contains([]string{"", "GLOBAL", "REGIONAL"}, mode) {
		return invalid("resource.routingConfig.routingMode", mode, "Unknown mode.")
	}
	return nil
}

func (n *Network) automatic() bool { return n.AutoCreateSubnetworks != nil && *n.AutoCreateSubnetworks }

func (s *Service) listNetworks(c call) sim.Response {
	all := s.networks.All(c.scope())
	for i, n := range all {
		all[i] = s.withSubnetworks(c.scope(), n)
	}
	return page(c, "compute#networkList", all, func(n *Network) string { return n.Name })
}

func (s *Service) getNetwork(c call) sim.Response {
	n := s.networks.Get(c.scope(), c.name)
	if n == nil {
		return notFound(c.path("networks", c.name)).compute()
	}
	return sim.JSON(http.StatusOK, s.withSubnetworks(c.scope(), n))
}

// insertNetwork makes a network that cannot be read until its operation has ended.
func (s *Service) insertNetwork(c call) sim.Response {
	var n Network
	if p := cmp.Or(c.decode(&n), checkName(n.Name), checkDescription(n.Description), n.check()); p != nil {
		return p.compute()
	}
	if s.networks.Get(c.scope(), n.Name) != nil || s.busy(c.scope(), "networks", n.Name) {
		return alreadyExists(c.path("networks", n.Name)).compute()
	}
	n.Kind, n.ID, n.CreationTimestamp = "compute#network", rand.Int64(), s.world.Now()
	n.SelfLink, n.Peerings, n.Subnetworks = linkRoot+c.path("networks", n.Name), nil, nil
	n.RoutingConfig.RoutingMode = cmp.Or(n.RoutingConfig.RoutingMode, "REGIONAL")
	if n.AutoCreateSubnetworks == nil {
		n.IPv4Range, n.GatewayIPv4 = "10.240.0.0/16", "10.240.0.1"
	}
	if n.automatic() {
		for _, region := range []string{"us-central1", "europe-west1", "asia-east1"} {
			n.Subnetworks = append(n.Subnetworks, linkRoot+"projects/"+c.project+"/regions/"+region+"/subnetworks/"+n.Name)
		}
	}
	return s.computeOperation(s.start(c, operation{Collection: "networks", ID: n.Name, Network: &n}))
}

// changeNetwork starts an operation that leaves the network as edit makes it.
func (s *Service) changeNetwork(c call, edit func(*Network) *problem) sim.Response {
	current := s.networks.Get(c.scope(), c.name)
	if current == nil {
		return notFound(c.path("networks", c.name)).compute()
	}
	if s.busy(c.scope(), "networks", c.name) {
		return notReady(c.path("networks", c.name)).compute()
	}
	n := *current
	if p := edit(&n); p != nil {
		return p.compute()
	}
	return s.computeOperation(s.start(c, operation{Collection: "networks", ID: n.Name, Network: &n}))
}

func (s *Service) patchNetwork(c call) sim.Response {
	return s.changeNetwork(c, func(n *Network) *problem {
		var patch Network
		if p := cmp.Or(c.decode(&patch), patch.check()); p != nil {
			return p
		}
		if cmp.Or(patch.Description, n.Description) != n.Description || cmp.Or(patch.Name, n.Name) != n.Name ||
			(patch.AutoCreateSubnetworks != nil && patch.automatic() != n.automatic()) {
			return invalid("resource", n.Name, "A patch cannot change the name, the description or the subnet mode.")
		}
		n.MTU = cmp.Or(patch.MTU, n.MTU)
		n.RoutingConfig = cmp.Or(patch.RoutingConfig, n.RoutingConfig)
		return nil
	})
}

func (s *Service) switchToCustomMode(c call) sim.Response {
	return s.changeNetwork(c, func(n *Network) *problem {
		if !n.automatic() {
			return invalid("network", n.Name, "The network is not in auto subnet mode.")
		}
		n.AutoCreateSubnetworks = new(false)
		return nil
	})
}

// removePeering ends a connection whether or not a producer holds it.
func (s *Service) removePeering(c call) sim.Response {
	return s.changeNetwork(c, func(n *Network) *problem {
		var in struct{ Name string }
		if p := c.decode(&in); p != nil {
			return p
		}
		if !n.dropPeering(in.Name) {
			return invalid("name", in.Name, "The network has no such peering.")
		}
		return nil
	})
}

func (n *Network) dropPeering(name string) bool {
	before := len(n.Peerings)
	n.Peerings = slices.DeleteFunc(slices.Clone(n.Peerings), func(p Peering) bool { return p.Name == name })
	return len(n.Peerings) < before
}

func (s *Service) deleteNetwork(c call) sim.Response {
	return s.changeNetwork(c, func(*Network) *problem { return nil })
}

func (s *Service) finishNetwork(op *operation) *Failure {
	n := op.Network
	if op.Method == "networks.delete" {
		var users []string
		for _, a := range s.addresses.All(op.Scope) {
			if a.Network == n.SelfLink {
				users = append(users, a.SelfLink)
			}
		}
		for _, sub := range s.subnetworksOf(op.Scope, n.SelfLink) {
			users = append(users, sub.SelfLink)
		}
		if len(users) > 0 {
			return &Failure{"RESOURCE_IN_USE_BY_ANOTHER_RESOURCE", http.StatusBadRequest,
				usedBy("network", strings.TrimPrefix(n.SelfLink, linkRoot), strings.TrimPrefix(users[0], linkRoot))}
		}
		n = nil
	}
	s.putNetwork(op.Scope, op.ID, n)
	return nil
}

// putNetwork stores or removes a network, and drops the connections whose peering is gone.
// The producer remembers their ranges for as long as the network exists.
func (s *Service) putNetwork(scope, name string, n *Network) {
	s.networks.Put(scope, name, n)
	for _, c := range s.connectionsOf(scope, name) {
		if n == nil || !slices.ContainsFunc(n.Peerings, func(p Peering) bool { return p.Name == c.Peering }) {
			s.connections.Delete(scope, connectionKey(name, c.Service))
			s.severed.Put(scope, connectionKey(name, c.Service), &c)
		}
	}
	for _, key := range s.severed.IDs(scope) {
		if n == nil && strings.HasPrefix(key, connectionKey(name, "")) {
			s.severed.Delete(scope, key)
		}
	}
}
