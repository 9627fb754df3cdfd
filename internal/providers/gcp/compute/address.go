package compute

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strconv"

	"google.golang.org/api/compute/v1"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

type addressClient struct{ operations }

// NewGlobalAddressClient reaches the global addresses of the session's project.
func NewGlobalAddressClient(s *gcp.Session) kind.Client[addressSpec, addressStatus] {
	return addressClient{operations{s}}
}

func (c addressClient) read(ctx context.Context, id string) (*compute.Address, error) {
	a, err := c.Compute.GlobalAddresses.Get(c.Project, id).Context(ctx).Do()
	if gcp.IsNotFound(err) {
		return nil, kind.ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("get global address %q: %w", id, err)
	}
	return a, nil
}

func (c addressClient) Get(ctx context.Context, id string, want addressSpec) (remoteAddress, error) {
	a, err := c.read(ctx, id)
	if err != nil {
		return remoteAddress{}, err
	}
	r := observeAddress(a)
	r.Have.Network, err = c.SpellNetwork(ctx, want.Network, r.Have.Network)
	return r, err
}

func (c addressClient) List(ctx context.Context) iter.Seq2[remoteAddress, error] {
	return gcp.Rows(ctx, "global addresses", c.Compute.GlobalAddresses.List(c.Project).Pages,
		func(page *compute.AddressList) []*compute.Address { return page.Items }, addressRow)
}

func addressRow(a *compute.Address) remoteAddress {
	r := observeAddress(a)
	if a.Network != "" {
		r.Covers = func(want addressSpec) bool { return !gcp.NamesProjectByNumber(want.Network) }
	}
	return r
}

// observeAddress reads the mark from the labels if SetMark has put one there,
// and otherwise from the description, where the insert put it.
func observeAddress(a *compute.Address) remoteAddress {
	description, mark := gcp.SplitDescription(a.Description)
	labels, mark := gcp.SplitLabels(a.Labels, mark)
	if len(labels) == 0 {
		labels = nil
	}
	ip, _ := netip.ParseAddr(a.Address) // There may be none while it is being reserved.
	r := remoteAddress{
		ID:   a.Name,
		UID:  strconv.FormatUint(a.Id, 10),
		Mark: mark,
		Have: addressSpec{
			Address:      gcp.Optional(a.Address),
			AddressType:  new(cmp.Or(specified(a.AddressType), external)),
			Description:  gcp.Optional(description),
			IPVersion:    new(cmp.Or(specified(a.IpVersion), versionOf(ip))),
			Labels:       labels,
			Network:      gcp.Optional(a.Network),
			PrefixLength: gcp.Optional(a.PrefixLength),
			Purpose:      gcp.Optional(a.Purpose),
			Subnetwork:   gcp.Optional(a.Subnetwork),
		},
		Status: addressStatus{
			Address:           a.Address,
			CreationTimestamp: a.CreationTimestamp,
			ID:                int64(a.Id),
			SelfLink:          a.SelfLink,
			Status:            a.Status,
			Users:             slices.Sorted(slices.Values(a.Users)),
		},
	}
	switch a.Status {
	case "RESERVED", "IN_USE":
		r.Phase = kind.Available
	case "RESERVING":
		r.Phase, r.Message = kind.Creating, "the address is being reserved"
	default:
		r.Phase, r.Message = kind.Interrupted, "the address is "+a.Status
	}
	if r.Phase == kind.Available && ip.IsValid() {
		r.Details = map[string]string{"address": a.Address}
		if a.PrefixLength > 0 {
			r.Status.CIDR = netip.PrefixFrom(ip, int(a.PrefixLength)).String()
			r.Details["cidr"] = r.Status.CIDR
		}
	}
	return r
}

// Create leaves the labels to Update, because an insert takes none.
func (c addressClient) Create(ctx context.Context, r kind.Request[addressSpec]) (kind.Result, error) {
	description, err := gcp.MarkDescription(r.Want.Description, r.Mark)
	if err != nil {
		return kind.Result{}, err
	}
	a := &compute.Address{
		Name:         r.ID,
		Address:      value(r.Want.Address),
		AddressType:  specified(value(r.Want.AddressType)),
		Description:  description,
		IpVersion:    specified(value(r.Want.IPVersion)),
		PrefixLength: value(r.Want.PrefixLength),
		Purpose:      value(r.Want.Purpose),
		Subnetwork:   value(r.Want.Subnetwork),
	}
	if a.AddressType != internal {
		// Left out, this is the project's default tier, and Google refuses any but Premium.
		a.NetworkTier = "PREMIUM"
	}
	if link := value(r.Want.Network); link != "" {
		network, err := c.OwnNetwork(ctx, link)
		if err != nil {
			return kind.Result{}, err
		}
		a.Network = network.String()
	}
	op, err := c.Compute.GlobalAddresses.Insert(c.Project, a).RequestId(r.Token).Context(ctx).Do()
	if a.Address != "" && a.AddressType != internal && kind.ClassOf(gcp.Classify(err)) == kind.Invalid {
		// The spec may hold an address that Google chose, and has taken back since.
		err = fmt.Errorf(`%w (an external address that was released cannot be reserved again: set address: "" to get a new one)`, err)
	}
	return started(fmt.Sprintf("reserve global address %q", r.ID), op, err)
}

func (c addressClient) Update(ctx context.Context, _ kind.Request[addressSpec], have remoteAddress, delta kind.Delta[addressSpec]) (kind.Result, error) {
	return c.relabel(ctx, have, func(labels map[string]string) map[string]string {
		for key := range delta.Remove.Labels {
			delete(labels, key)
		}
		maps.Copy(labels, delta.Set.Labels)
		return labels
	})
}

// SetMark implements kind.Marker. The description is fixed, so the labels override it.
func (c addressClient) SetMark(ctx context.Context, have remoteAddress, m kind.Mark) (kind.Result, error) {
	return c.relabel(ctx, have, func(labels map[string]string) map[string]string {
		labels, _ = gcp.SplitLabels(labels, m)
		maps.Copy(labels, gcp.MarkLabels(m))
		return labels
	})
}

// relabel sends the whole map, with the fingerprint of the labels that it was
// made from, so that no one else's change is overwritten.
func (c addressClient) relabel(ctx context.Context, have remoteAddress, edit func(map[string]string) map[string]string) (kind.Result, error) {
	a, err := c.read(ctx, have.ID)
	if err != nil {
		return kind.Result{}, err
	}
	if strconv.FormatUint(a.Id, 10) != have.UID {
		return kind.Result{}, kind.NotYet.Errorf("global address %q has just been replaced", have.ID)
	}
	labels := map[string]string{}
	maps.Copy(labels, a.Labels)
	op, err := c.Compute.GlobalAddresses.SetLabels(c.Project, have.ID, &compute.GlobalSetLabelsRequest{
		LabelFingerprint: a.LabelFingerprint,
		Labels:           edit(labels),
		ForceSendFields:  []string{"Labels"},
	}).Context(ctx).Do()
	return started(fmt.Sprintf("set the labels of global address %q", have.ID), op, err)
}

func (c addressClient) Delete(ctx context.Context, r kind.Request[addressSpec], have remoteAddress) (kind.Result, error) {
	if value(have.Have.Purpose) == ForPeering {
		if err := c.checkUnconnected(ctx, have); err != nil {
			return kind.Result{}, err
		}
	}
	op, err := c.Compute.GlobalAddresses.Delete(c.Project, r.ID).RequestId(r.Token).Context(ctx).Do()
	return deleted(fmt.Sprintf("delete global address %q", r.ID), op, err)
}

// checkUnconnected keeps a range that a private connection draws on, which
// Google may not do by itself.
func (c addressClient) checkUnconnected(ctx context.Context, have remoteAddress) error {
	link, err := gcp.ParseNetwork(value(have.Have.Network))
	if err != nil {
		return err
	}
	network, err := c.Compute.Networks.Get(c.Project, link.Name).Context(ctx).Do()
	if gcp.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("get network %q: %w", link.Name, err)
	}
	// Without this peering, the project may not even have Service Networking enabled.
	if !slices.ContainsFunc(network.Peerings, func(p *compute.NetworkPeering) bool { return p.Name == gcp.PeeringName(gcp.Services) }) {
		return nil
	}
	connections, err := c.Connections(ctx, "-", link.Name)
	for _, connection := range connections {
		if slices.Contains(connection.ReservedPeeringRanges, have.ID) {
			return kind.Blocked.Errorf("the range is in use by the connection of network %q to %s: take it from that connection first", link.Name, connection.Service)
		}
	}
	return err
}
