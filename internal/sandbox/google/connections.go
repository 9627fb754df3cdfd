package google

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// The codes of google.rpc.Status with which connection operations fail.
const (
	failedPrecondition = 9
	unauthenticated    = 16
)

// legacyPeering is one that Cloud SQL added to older networks, beside the connection's own.
const legacyPeering = "cloudsql-mysql-googleapis-com"

// Connection is a private connection, as on the wire.
type Connection struct {
	Network string   `json:"network"`
	Peering string   `json:"peering,omitempty"`
	Ranges  []string `json:"reservedPeeringRanges"`
	Service string   `json:"service,omitempty"`
	// Held says that a producer has instances behind it. It is never sent.
	Held bool `json:"held,omitempty"`
	// HeldUntil is when the last deleted instance lets go of it. It is never sent.
	HeldUntil time.Time `json:"heldUntil,omitzero"`
	// Listed is when the list begins to show it. It is never sent.
	Listed time.Time `json:"listed,omitzero"`
}

func connectionKey(network, service string) string { return network + " " + service }

func (s *Service) connectionsOf(scope, network string) []Connection {
	var found []Connection
	ids := s.connections.IDs(scope)
	at, _ := slices.BinarySearch(ids, connectionKey(network, ""))
	for ; at < len(ids) && strings.HasPrefix(ids[at], connectionKey(network, "")); at++ {
		found = append(found, *s.connections.Get(scope, ids[at]))
	}
	return found
}

// consumer reads a consumer network, which has to be spelt with the project's number.
func (s *Service) consumer(c *call, link string) (*Network, *problem) {
	m := networkLink.FindStringSubmatch(link)
	if m == nil || !strings.HasPrefix(link, "projects/") || m[1] != ProjectNumber(m[1]) {
		return nil, invalid("network", link, "Must be projects/{project number}/global/networks/{network}.")
	}
	c.project = m[1]
	n := s.networks.Get(c.scope(), m[2])
	if n == nil {
		return nil, invalid("network", link, "The network does not exist.")
	}
	if c.Write && s.busy(c.scope(), "networks", n.Name) {
		return nil, &problem{http.StatusBadRequest, "badRequest", "There is a peering operation in progress on the local or peer network. Try again later."}
	}
	return n, nil
}

func (s *Service) listConnections(c call) sim.Response {
	n, p := s.consumer(&c, c.Params.Get("network"))
	if p != nil {
		return p.rpc()
	}
	var out struct {
		Connections []Connection `json:"connections,omitempty"`
	}
	for _, found := range s.connectionsOf(c.scope(), n.Name) {
		if (c.producer == "-" || found.Service == "services/"+c.producer) && s.world.Reached(found.Listed) {
			found.Held, found.HeldUntil, found.Listed, found.Ranges = false, time.Time{}, time.Time{}, slices.Clone(found.Ranges)
			slices.Reverse(found.Ranges) // No order is promised.
			if s.world.Awkward() && found.Service == PeeringService {
				out.Connections = append(out.Connections, Connection{Network: found.Network, Peering: legacyPeering, Ranges: found.Ranges, Service: found.Service})
			}
			out.Connections = append(out.Connections, found)
		}
	}
	return sim.JSON(http.StatusOK, out)
}

// writeConnection starts an operation on the network's connection to the producer.
func (s *Service) writeConnection(c call, in Connection, p *problem) sim.Response {
	n, networkProblem := s.consumer(&c, in.Network)
	if p = cmp.Or(p, networkProblem); p != nil {
		return p.rpc()
	}
	in.Service, in.Peering, in.Held = "services/"+c.producer, strings.ReplaceAll(c.producer, ".", "-"), false
	return peeringOperation(s.start(c, operation{Collection: "networks", ID: n.Name, Connection: &in, Force: c.Params.Get("force") == "true"}))
}

func decodeConnection(c call) (Connection, *problem) {
	var in Connection
	p := c.decode(&in)
	if p == nil && len(in.Ranges) == 0 {
		p = invalid("reservedPeeringRanges", "", "At least one range is required.")
	}
	return in, p
}

func (s *Service) createConnection(c call) sim.Response {
	in, p := decodeConnection(c)
	return s.writeConnection(c, in, p)
}

func (s *Service) patchConnection(c call) sim.Response {
	in, p := decodeConnection(c)
	if mask := c.Params.Get("updateMask"); mask != "" && mask != "reservedPeeringRanges" {
		p = invalid("updateMask", mask, "Only reservedPeeringRanges can change.")
	}
	return s.writeConnection(c, in, p)
}

func (s *Service) deleteConnection(c call) sim.Response {
	var in struct{ ConsumerNetwork string }
	p := c.decode(&in)
	if c.name != strings.ReplaceAll(c.producer, ".", "-") {
		p = invalid("name", c.name, "Must be the name of the producer's peering.")
	}
	return s.writeConnection(c, Connection{Network: in.ConsumerNetwork}, p)
}

func precondition(format string, args ...any) *Failure {
	return &Failure{Status: failedPrecondition, Message: fmt.Sprintf(format, args...)}
}

func (s *Service) finishConnection(op *operation) *Failure {
	want, key := *op.Connection, connectionKey(op.ID, op.Connection.Service)
	n, have := s.networks.Get(op.Scope, op.ID), s.connections.Get(op.Scope, key)
	before := cmp.Or(have, s.severed.Get(op.Scope, key))
	if n == nil || (before == nil && op.Method != "connections.create") || (have == nil && op.Method == "connections.deleteConnection") {
		return precondition("The network has no connection to %s.", want.Service)
	}
	if op.Method == "connections.deleteConnection" {
		if s.inUse(have) {
			return precondition("Failed to delete connection; Producer services (e.g. CloudSQL, Cloud Memstore, etc.) are still using this connection.")
		}
		n.dropPeering(have.Peering)
		s.connections.Delete(op.Scope, key)
		s.putNetwork(op.Scope, op.ID, n)
		return nil
	}
	// A project's first connection makes its service agent, which does not work at once.
	if s.world.Awkward() && s.agents.Get(op.Scope, "") == nil {
		s.agents.Put(op.Scope, "", &struct{}{})
		return &Failure{Status: unauthenticated, Message: "Request had invalid authentication credentials. Expected OAuth 2 access token, login cookie or other valid authentication credential."}
	}
	for _, name := range want.Ranges {
		if a := s.addresses.Get(op.Scope, name); a == nil || a.Purpose != forPeering || a.Network != n.SelfLink || a.Status == "RESERVING" {
			return precondition("Allocated IP range '%s' not found in network.", name)
		}
	}
	want.Ranges = slices.Compact(slices.Sorted(slices.Values(want.Ranges)))
	if before != nil {
		existing := "Existing allocated IP ranges: [" + strings.Join(before.Ranges, ", ") + "]."
		if op.Method == "connections.create" && !slices.Equal(before.Ranges, want.Ranges) {
			return precondition("Cannot modify allocated ranges in CreateConnection. Please use UpdateConnection. %s", existing)
		}
		if !op.Force && slices.ContainsFunc(before.Ranges, func(name string) bool { return !slices.Contains(want.Ranges, name) }) {
			return precondition("Cannot remove allocated ranges without force. %s", existing)
		}
		want.Held, want.HeldUntil = before.Held, before.HeldUntil
	}
	if have == nil {
		n.Peerings = append(slices.Clone(n.Peerings), Peering{
			Name: want.Peering, Network: linkRoot + "projects/producer-tp/global/networks/servicenetworking",
			State: "ACTIVE", StateDetails: "Connected.", AutoCreateRoutes: true, ExchangeSubnetRoutes: true,
		})
		s.putNetwork(op.Scope, op.ID, n)
		s.severed.Delete(op.Scope, key)
		want.Listed = op.Due.Add(s.world.Lag())
	}
	s.connections.Put(op.Scope, key, &want)
	return nil
}
