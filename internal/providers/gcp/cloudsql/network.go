package cloudsql

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"google.golang.org/api/compute/v1"
	"google.golang.org/api/servicenetworking/v1"

	"github.com/trimtab-cloud/trimtab/apis/gcp/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

// networkIn reads a link that validate has accepted.
func networkIn(project, link string) gcp.Network {
	n, _ := gcp.ParseNetwork(link)
	n.Project = cmp.Or(n.Project, project)
	return n
}

// awaitConnection holds back a request for a private address until the network can give
// one. Nothing in the request names the connection, and Google may accept it and fail later.
func (c client) awaitConnection(ctx context.Context, ip v1beta1.IPConfiguration) error {
	if value(ip.PrivateNetwork) == "" {
		return nil
	}
	err := c.checkConnection(ctx, networkIn(c.Project, *ip.PrivateNetwork), value(ip.AllocatedIPRange))
	if kind.ClassOf(gcp.Classify(err)) == kind.Denied {
		return nil // A service project of a Shared VPC often may not read the network. Google then decides.
	}
	return err
}

func (c client) checkConnection(ctx context.Context, n gcp.Network, allocated string) error {
	network, err := c.Compute.Networks.Get(n.Project, n.Name).Context(ctx).Do()
	switch {
	case gcp.IsNotFound(err):
		return kind.Blocked.Errorf("waiting for the network %s, which does not exist", n)
	case err != nil:
		return fmt.Errorf("get network %q: %w", n.Name, err)
	case !slices.ContainsFunc(network.Peerings, func(p *compute.NetworkPeering) bool {
		return p.Name == gcp.PeeringName(gcp.Services) && p.State == "ACTIVE"
	}):
		return kind.Blocked.Errorf("waiting for a Connection of the network %q to %s, which a private address needs", n.Name, gcp.Services)
	case allocated == "" || n.Project != c.Project:
		return nil
	}
	connections, err := c.Connections(ctx, gcp.Services, n.Name)
	if err == nil && !slices.ContainsFunc(connections, func(c *servicenetworking.Connection) bool { return slices.Contains(c.ReservedPeeringRanges, allocated) }) {
		return kind.Blocked.Errorf("waiting for the Connection of the network %q to list the range %q", n.Name, allocated)
	}
	return err
}

// movedAddress returns the spec's network and range if an update changes either.
func movedAddress(want spec, set settings) v1beta1.IPConfiguration {
	if ip := value(set.IPConfiguration); ip.PrivateNetwork == nil && ip.AllocatedIPRange == nil {
		return v1beta1.IPConfiguration{}
	}
	return value(want.Settings.IPConfiguration)
}

// Preflight implements kind.Preflighter. A missing connection is only a note, since this plan or another may make it.
func (c client) Preflight(ctx context.Context, w kind.Proposal[spec, status]) (notes []string, _ error) {
	ip := value(w.Want.Settings.IPConfiguration)
	if w.Have != nil {
		ip = movedAddress(w.Want, changedSettings(w.Delta, w.Have.Have))
	}
	if slices.Contains(w.Unknown, "settings.ipConfiguration.privateNetwork") {
		return nil, nil
	}
	if err := c.awaitConnection(ctx, ip); kind.ClassOf(err) == kind.Blocked {
		notes = append(notes, "it starts by "+err.Error())
	}
	return notes, nil
}
