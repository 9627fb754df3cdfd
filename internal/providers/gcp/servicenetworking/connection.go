// Package servicenetworking holds the Connection kind: private service access.
package servicenetworking

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/servicenetworking/v1"
	"google.golang.org/genproto/googleapis/rpc/code"

	computev1beta1 "github.com/trimtab-cloud/trimtab/apis/gcp/compute/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp/compute"
)

type remoteNetwork = kind.Remote[computev1beta1.NetworkParameters, computev1beta1.NetworkObservation]

type client struct{ *gcp.Session }

// NewConnectionClient reaches the private connections of the networks in the session's project.
func NewConnectionClient(s *gcp.Session) kind.Client[spec, status] { return client{s} }

// Get lists the network's connections, because the service has no look-up by id.
func (c client) Get(ctx context.Context, id string, want spec) (remote, error) {
	e, err := identify(id, want)
	if err != nil {
		return remote{}, err
	}
	network, err := compute.NewNetworkClient(c.Session).Get(ctx, e.network, computev1beta1.NetworkParameters{})
	if err != nil {
		return remote{}, err // A network that does not exist has no connection.
	}
	connections, err := c.Connections(ctx, e.service, e.network)
	if err != nil {
		return remote{}, err
	}
	if connections = declarable(connections); len(connections) == 0 {
		if name := gcp.PeeringName(e.service); peeringState(network, name) != "" {
			return remote{}, kind.NotYet.For(gcp.Busy).Errorf("network %q has the peering %s, but Service Networking does not list its connection", e.network, name)
		}
		return remote{}, kind.ErrNotFound
	}
	r := observe(network, e.service, connections[0])
	r.Have.Network, err = c.SpellNetwork(ctx, want.Network, r.Have.Network)
	return r, err
}

// List costs a call for each network that has a peering.
func (c client) List(ctx context.Context) iter.Seq2[remote, error] {
	return func(yield func(remote, error) bool) {
		for network, err := range compute.NewNetworkClient(c.Session).List(ctx) {
			var connections []*servicenetworking.Connection
			if err == nil && len(network.Status.Peerings) > 0 {
				connections, err = c.Connections(ctx, "-", network.ID)
			}
			if err != nil {
				yield(remote{}, err)
				return
			}
			for _, connection := range declarable(connections) {
				row := observe(network, strings.TrimPrefix(connection.Service, servicePrefix), connection)
				row.Covers = func(want spec) bool { return !gcp.NamesProjectByNumber(want.Network) }
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// declarable returns one connection for each service: the one with the service's
// usual peering, if there is one. On older networks Cloud SQL has listed peerings of its own beside that.
func declarable(connections []*servicenetworking.Connection) []*servicenetworking.Connection {
	usual := func(c *servicenetworking.Connection) bool {
		return c.Peering == gcp.PeeringName(strings.TrimPrefix(c.Service, servicePrefix))
	}
	var chosen []*servicenetworking.Connection
	for _, c := range connections {
		switch i := slices.IndexFunc(chosen, func(other *servicenetworking.Connection) bool { return other.Service == c.Service }); {
		case !usual(c) && strings.HasPrefix(c.Peering, "cloudsql-"):
		case i < 0:
			chosen = append(chosen, c)
		case usual(c):
			chosen[i] = c
		}
	}
	return chosen
}

func observe(network remoteNetwork, service string, connection *servicenetworking.Connection) remote {
	ranges := slices.Sorted(slices.Values(connection.ReservedPeeringRanges))
	r := remote{
		ID:     ends{network.ID, service}.String(),
		Mark:   network.Mark,
		Phase:  kind.Available,
		Have:   spec{Parent: servicePrefix + service, Network: &network.Status.SelfLink, ReservedPeeringRanges: ranges},
		Status: status{Peering: connection.Peering, Service: connection.Service, ReservedPeeringRanges: slices.Clone(ranges)},
	}
	if state := peeringState(network, connection.Peering); state != "ACTIVE" {
		r.Phase, r.Message = kind.Degraded, fmt.Sprintf("the network's peering %s is %s", connection.Peering, cmp.Or(state, "missing"))
	}
	return r
}

// peeringState is empty if the network has no such peering.
func peeringState(network remoteNetwork, name string) string {
	for _, p := range network.Status.Peerings {
		if p.Name == name {
			return p.State
		}
	}
	return ""
}

// Create can be repeated: with the same ranges it changes nothing, and with others it fails.
func (c client) Create(ctx context.Context, r kind.Request[spec]) (kind.Result, error) {
	e, body, err := c.prepare(ctx, r, nil)
	if err != nil {
		return kind.Result{}, err
	}
	if strings.Contains(r.LastFailure, gcp.RangesRemembered) {
		return c.reconnect(ctx, r, e, body)
	}
	op, err := c.ServiceNetworking.Services.Connections.Create(servicePrefix+e.service, body).Context(ctx).Do()
	return started("create", e, op, err)
}

func (c client) Update(ctx context.Context, r kind.Request[spec], have remote, _ kind.Delta[spec]) (kind.Result, error) {
	e, body, err := c.prepare(ctx, r, have.Status.ReservedPeeringRanges)
	if err != nil {
		return kind.Result{}, err
	}
	// Unforced, the service itself protects a range that was added since we looked.
	return c.patch(ctx, e, body, removalAllowed(r.Want) && len(dropped(r.Want, have)) > 0)
}

// reconnect makes a connection whose peering was once removed by other means.
// Google remembers its ranges, names them in its refusal, and takes others only in a patch.
func (c client) reconnect(ctx context.Context, r kind.Request[spec], e ends, body *servicenetworking.Connection) (kind.Result, error) {
	_, list, _ := strings.Cut(r.LastFailure, "[")
	list, _, _ = strings.Cut(list, "]")
	remembered := strings.Fields(strings.ReplaceAll(list, ",", " "))
	if err := checkRangesKept(r.Want, remote{Status: status{ReservedPeeringRanges: remembered}}); err != nil {
		// The text leads the next try here again.
		return kind.Result{}, fmt.Errorf("%s [%s]: Google remembers a removed peering, and %w", gcp.RangesRemembered, list, err)
	}
	return c.patch(ctx, e, body, removalAllowed(r.Want))
}

func (c client) patch(ctx context.Context, e ends, body *servicenetworking.Connection, force bool) (kind.Result, error) {
	op, err := c.ServiceNetworking.Services.Connections.Patch(servicePrefix+e.service+"/connections/-", body).
		UpdateMask("reservedPeeringRanges").Force(force).Context(ctx).Do()
	return started("update", e, op, err)
}

// prepare builds the body of a write, once it has checked the ranges that are new.
func (c client) prepare(ctx context.Context, r kind.Request[spec], known []string) (ends, *servicenetworking.Connection, error) {
	e, err := identify(r.ID, r.Want)
	if err != nil {
		return e, nil, err
	}
	if r.Want.Network != nil {
		if _, err := c.OwnNetwork(ctx, *r.Want.Network); err != nil {
			return e, nil, err
		}
		if wanted := endsOf(r.Want); wanted != e {
			return e, nil, kind.Invalid.Errorf("network and parent describe the connection %s, but the external name is %s: make them agree", wanted, e)
		}
	}
	ranges := slices.Compact(slices.Sorted(slices.Values(r.Want.ReservedPeeringRanges)))
	for _, name := range ranges {
		if slices.Contains(known, name) {
			continue
		}
		if err := c.checkRange(ctx, name, e.network); err != nil {
			return e, nil, err
		}
	}
	consumer, err := c.ConsumerNetwork(ctx, e.network)
	return e, &servicenetworking.Connection{Network: consumer, ReservedPeeringRanges: ranges}, err
}

// checkRange says what is wrong with a range. The service only says that it found none.
func (c client) checkRange(ctx context.Context, name, network string) error {
	address, err := compute.NewGlobalAddressClient(c.Session).Get(ctx, name, computev1beta1.GlobalAddressParameters{})
	if errors.Is(err, kind.ErrNotFound) {
		return kind.Blocked.Errorf("reservedPeeringRanges: project %s has no global address %q", c.Project, name)
	}
	if err != nil {
		return err
	}
	if purpose := *cmp.Or(address.Have.Purpose, new("none")); purpose != compute.ForPeering {
		return kind.Blocked.Errorf("reservedPeeringRanges: global address %q has the purpose %s, and a connection needs %s", name, purpose, compute.ForPeering)
	}
	if gcp.RespellNetwork(&network, address.Have.Network) != &network {
		return kind.Blocked.Errorf("reservedPeeringRanges: global address %q is not in network %q", name, network)
	}
	if !address.Phase.Serves() {
		return kind.NotYet.Errorf("reservedPeeringRanges: global address %q is %s", name, address.Status.Status)
	}
	return nil
}

// Delete never falls back on removing the peering, which would cut off the producer's instances.
func (c client) Delete(ctx context.Context, r kind.Request[spec], have remote) (kind.Result, error) {
	e, err := identify(r.ID, r.Want)
	if err != nil {
		return kind.Result{}, err
	}
	consumer, err := c.ConsumerNetwork(ctx, e.network)
	if err != nil {
		return kind.Result{}, err
	}
	name := servicePrefix + e.service + "/connections/" + cmp.Or(have.Status.Peering, gcp.PeeringName(e.service))
	op, err := c.ServiceNetworking.Services.Connections.DeleteConnection(name,
		&servicenetworking.DeleteConnectionRequest{ConsumerNetwork: consumer}).Context(ctx).Do()
	return started("delete", e, op, err)
}

func started(verb string, e ends, op *servicenetworking.Operation, err error) (kind.Result, error) {
	if err == nil && op.Done {
		// Such an operation may have a placeholder for a name.
		err, op.Name = failure(op), ""
	}
	if err != nil {
		return kind.Result{}, fmt.Errorf("%s connection %s: %w", verb, e, err)
	}
	return kind.Result{Operation: op.Name}, nil
}

// Follow implements kind.Follower.
func (c client) Follow(ctx context.Context, operation string) (bool, error) {
	op, err := c.ServiceNetworking.Operations.Get(operation).Context(ctx).Do()
	if e, ok := errors.AsType[*googleapi.Error](err); ok && e.Code == http.StatusNotFound && e.Message != "" {
		return true, nil
	}
	if err != nil {
		return false, fmt.Errorf("read the operation: %w", err)
	}
	return op.Done, failure(op)
}

// failure is the error of an operation that has failed.
func failure(op *servicenetworking.Operation) error {
	if op.Error == nil {
		return nil
	}
	return gcp.OperationError(0, code.Code(op.Error.Code).String(), op.Error.Message)
}
