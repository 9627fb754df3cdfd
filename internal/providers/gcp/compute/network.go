package compute

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"google.golang.org/api/compute/v1"

	"github.com/trimtab-cloud/trimtab/apis/gcp/compute/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

type (
	networkSpec   = v1beta1.NetworkParameters
	networkStatus = v1beta1.NetworkObservation
	remoteNetwork = kind.Remote[networkSpec, networkStatus]
)

const defaultMTU = 1460

// Network defines the kind.
func Network() kind.Definition[networkSpec, networkStatus] {
	return kind.Definition[networkSpec, networkStatus]{
		UngroupedMark: true,
		Validate:      func(id string, _ networkSpec) error { return checkID(id) },
		Respell: func(want, have networkSpec) networkSpec {
			have.Description = gcp.KeepEmpty(want.Description, have.Description)
			return have
		},
		CheckUpdate: func(_ networkSpec, _ remoteNetwork, delta kind.Delta[networkSpec]) error {
			if value(delta.Set.AutoCreateSubnetworks) {
				return kind.Invalid.Errorf("autoCreateSubnetworks cannot change from false to true: restore the old value or create a new network")
			}
			return nil
		},
		Steps: func(_ networkSpec, _ remoteNetwork, delta kind.Delta[networkSpec], _ bool) (steps []kind.Step) {
			for _, s := range networkSteps(delta.Set) {
				steps = append(steps, kind.Step{Summary: s.summary})
			}
			return steps
		},
		// A network has no labels, and its description is fixed.
		FixedMark:   true,
		TakesTies:   true,
		Permissions: networkPermissions(),
	}
}

type networkClient struct{ operations }

// NewNetworkClient reaches the networks of the session's project.
func NewNetworkClient(s *gcp.Session) kind.Client[networkSpec, networkStatus] {
	return networkClient{operations{s}}
}

func (c networkClient) Get(ctx context.Context, id string, _ networkSpec) (remoteNetwork, error) {
	n, err := c.Compute.Networks.Get(c.Project, id).Context(ctx).Do()
	if gcp.IsNotFound(err) {
		return remoteNetwork{}, kind.ErrNotFound
	}
	if err != nil {
		return remoteNetwork{}, fmt.Errorf("get network %q: %w", id, err)
	}
	return observeNetwork(n), nil
}

func (c networkClient) List(ctx context.Context) iter.Seq2[remoteNetwork, error] {
	return gcp.Rows(ctx, "networks", c.Compute.Networks.List(c.Project).Pages,
		func(page *compute.NetworkList) []*compute.Network { return page.Items }, observeNetwork)
}

func observeNetwork(n *compute.Network) remoteNetwork {
	description, mark := gcp.SplitDescription(n.Description)
	r := remoteNetwork{
		ID:    n.Name,
		UID:   strconv.FormatUint(n.Id, 10),
		Mark:  mark,
		Phase: kind.Available,
		Have: networkSpec{
			AutoCreateSubnetworks: &n.AutoCreateSubnetworks,
			Description:           gcp.Optional(description),
			MTU:                   new(cmp.Or(n.Mtu, defaultMTU)),
			RoutingConfig:         &v1beta1.NetworkRoutingConfig{RoutingMode: cmp.Or(value(n.RoutingConfig).RoutingMode, "REGIONAL")},
		},
		Status: networkStatus{
			CreationTimestamp: n.CreationTimestamp,
			GatewayIPv4:       n.GatewayIPv4,
			ID:                int64(n.Id),
			SelfLink:          n.SelfLink,
			Subnetworks:       slices.Sorted(slices.Values(n.Subnetworks)),
		},
	}
	for _, p := range n.Peerings {
		r.Status.Peerings = append(r.Status.Peerings, v1beta1.NetworkPeering{
			Name: p.Name, Network: p.Network, State: p.State, StateDetails: p.StateDetails,
			AutoCreateRoutes: p.AutoCreateRoutes, ExchangeSubnetRoutes: p.ExchangeSubnetRoutes,
		})
	}
	slices.SortFunc(r.Status.Peerings, func(a, b v1beta1.NetworkPeering) int { return cmp.Compare(a.Name, b.Name) })
	return r
}

// patchable holds the fields that both an insert and a patch take.
func patchable(spec networkSpec) *compute.Network {
	n := &compute.Network{Mtu: value(spec.MTU)}
	if spec.RoutingConfig != nil {
		n.RoutingConfig = &compute.NetworkRoutingConfig{RoutingMode: spec.RoutingConfig.RoutingMode}
	}
	return n
}

func (c networkClient) Create(ctx context.Context, r kind.Request[networkSpec]) (kind.Result, error) {
	description, err := gcp.MarkDescription(r.Want.Description, r.Mark)
	if err != nil {
		return kind.Result{}, err
	}
	n := patchable(r.Want)
	n.Name, n.Description = r.ID, description
	// Leaving this out would ask for a legacy network.
	n.AutoCreateSubnetworks, n.ForceSendFields = value(r.Want.AutoCreateSubnetworks), []string{"AutoCreateSubnetworks"}
	op, err := c.Compute.Networks.Insert(c.Project, n).RequestId(r.Token).Context(ctx).Do()
	return started(fmt.Sprintf("create network %q", r.ID), op, err)
}

// networkStep is one call of an update, with the one field that it changes.
type networkStep struct {
	summary string
	set     networkSpec
}

// networkSteps changes one field at a time: a network takes one operation at
// once, and Google promises no patch that combines them.
func networkSteps(set networkSpec) []networkStep {
	return slices.DeleteFunc([]networkStep{
		{"change the routing mode", networkSpec{RoutingConfig: set.RoutingConfig}},
		{"change the MTU", networkSpec{MTU: set.MTU}},
		// This cannot be undone, so it comes last.
		{"switch to custom mode", networkSpec{AutoCreateSubnetworks: set.AutoCreateSubnetworks}},
	}, func(s networkStep) bool { return s.set == networkSpec{} })
}

func (c networkClient) Update(ctx context.Context, r kind.Request[networkSpec], _ remoteNetwork, delta kind.Delta[networkSpec]) (kind.Result, error) {
	steps := networkSteps(delta.Set)
	if len(steps) == 0 {
		return kind.Result{}, nil
	}
	if steps[0].set.AutoCreateSubnetworks != nil {
		op, err := c.Compute.Networks.SwitchToCustomMode(c.Project, r.ID).RequestId(r.Token).Context(ctx).Do()
		return started(fmt.Sprintf("switch network %q to custom mode", r.ID), op, err)
	}
	op, err := c.Compute.Networks.Patch(c.Project, r.ID, patchable(steps[0].set)).RequestId(r.Token).Context(ctx).Do()
	result, err := started(fmt.Sprintf("patch network %q", r.ID), op, err)
	result.Partial = len(steps) > 1
	return result, err
}

func (c networkClient) Delete(ctx context.Context, r kind.Request[networkSpec], _ remoteNetwork) (kind.Result, error) {
	op, err := c.Compute.Networks.Delete(c.Project, r.ID).RequestId(r.Token).Context(ctx).Do()
	return deleted(fmt.Sprintf("delete network %q", r.ID), op, err)
}
