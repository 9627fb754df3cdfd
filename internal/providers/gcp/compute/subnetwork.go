package compute

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/api/compute/v1"

	"github.com/trimtab-cloud/trimtab/apis/gcp/compute/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

type subnetClient struct{ operations }

// NewSubnetworkClient reaches the subnetworks of the session's region. With no region it reads those of the whole project.
func NewSubnetworkClient(s *gcp.Session) kind.Client[subnetSpec, subnetStatus] {
	return subnetClient{operations{s}}
}

func (c subnetClient) read(ctx context.Context, id string) (*compute.Subnetwork, error) {
	s, err := c.Compute.Subnetworks.Get(c.Project, c.Region, id).Context(ctx).Do()
	if gcp.IsNotFound(err) {
		return nil, kind.ErrNotFound
	}
	if err != nil {
		return nil, fmt.Errorf("get subnetwork %q: %w", id, err)
	}
	return s, nil
}

func (c subnetClient) Get(ctx context.Context, id string, want subnetSpec) (remoteSubnet, error) {
	if c.Region == "" {
		return c.inAnyRegion(ctx, id)
	}
	s, err := c.read(ctx, id)
	if err != nil {
		return remoteSubnet{}, err
	}
	r := observeSubnet(s)
	r.Have.Network, err = c.SpellNetwork(ctx, want.Network, r.Have.Network)
	return r, err
}

// inAnyRegion is for an import, which gives a name, or REGION/NAME where several regions have that name.
func (c subnetClient) inAnyRegion(ctx context.Context, id string) (found remoteSubnet, _ error) {
	if region, name, qualified := strings.Cut(id, "/"); qualified {
		if err := cmp.Or(gcp.CheckName("region", region), checkID(name)); err != nil {
			return found, err
		}
		return NewSubnetworkClient(c.In(region)).Get(ctx, name, subnetSpec{})
	}
	for row, err := range c.List(ctx) {
		switch {
		case err != nil:
			return found, err
		case row.ID == id && found.ID != "":
			return found, kind.Blocked.Errorf("several regions have a subnetwork %q: write %s/%[1]s, or another region", id, row.Have.Region)
		case row.ID == id:
			found = row
		}
	}
	if found.ID == "" {
		return found, kind.ErrNotFound
	}
	return found, nil
}

func (c subnetClient) List(ctx context.Context) iter.Seq2[remoteSubnet, error] {
	if c.Region == "" {
		return gcp.Rows(ctx, "subnetworks", c.Compute.Subnetworks.AggregatedList(c.Project).Pages, ofAllRegions, observeSubnet)
	}
	return gcp.Rows(ctx, "subnetworks", c.Compute.Subnetworks.List(c.Project, c.Region).Pages,
		func(page *compute.SubnetworkList) []*compute.Subnetwork { return page.Items },
		func(s *compute.Subnetwork) remoteSubnet {
			r := observeSubnet(s)
			r.Covers = func(want subnetSpec) bool { return !gcp.NamesProjectByNumber(want.Network) }
			return r
		})
}

func ofAllRegions(page *compute.SubnetworkAggregatedList) (all []*compute.Subnetwork) {
	for _, region := range slices.Sorted(maps.Keys(page.Items)) {
		all = append(all, page.Items[region].Subnetworks...)
	}
	return all
}

func observeSubnet(s *compute.Subnetwork) remoteSubnet {
	description, mark := gcp.SplitDescription(s.Description)
	r := remoteSubnet{
		ID:    s.Name,
		UID:   strconv.FormatUint(s.Id, 10),
		Mark:  mark,
		Phase: kind.Available,
		Have: subnetSpec{
			Region:                path.Base(s.Region),
			IPCIDRRange:           s.IpCidrRange,
			Network:               &s.Network,
			Description:           gcp.Optional(description),
			EnableFlowLogs:        new(s.EnableFlowLogs || value(s.LogConfig).Enable),
			PrivateIPGoogleAccess: &s.PrivateIpGoogleAccess,
		},
		Status: subnetStatus{
			CreationTimestamp: s.CreationTimestamp, Fingerprint: s.Fingerprint, GatewayAddress: s.GatewayAddress, ID: int64(s.Id), SelfLink: s.SelfLink,
		},
	}
	for _, secondary := range s.SecondaryIpRanges {
		r.Have.SecondaryIPRanges = append(r.Have.SecondaryIPRanges, v1beta1.SubnetworkSecondaryRange{RangeName: secondary.RangeName, IPCIDRRange: secondary.IpCidrRange})
	}
	return r
}

func secondaryRanges(spec subnetSpec) (ranges []*compute.SubnetworkSecondaryRange) {
	for _, r := range spec.SecondaryIPRanges {
		ranges = append(ranges, &compute.SubnetworkSecondaryRange{RangeName: r.RangeName, IpCidrRange: r.IPCIDRRange})
	}
	return ranges
}

func flowLogs(on *bool) *compute.SubnetworkLogConfig {
	if on == nil {
		return nil
	}
	return &compute.SubnetworkLogConfig{Enable: *on, ForceSendFields: []string{"Enable"}}
}

func (c subnetClient) Create(ctx context.Context, r kind.Request[subnetSpec]) (kind.Result, error) {
	description, err := gcp.MarkDescription(r.Want.Description, r.Mark)
	if err != nil {
		return kind.Result{}, err
	}
	network, err := c.OwnNetwork(ctx, value(r.Want.Network))
	if err != nil {
		return kind.Result{}, err
	}
	op, err := c.Compute.Subnetworks.Insert(c.Project, c.Region, &compute.Subnetwork{
		Name: r.ID, Description: description, Network: network.String(), IpCidrRange: r.Want.IPCIDRRange, SecondaryIpRanges: secondaryRanges(r.Want),
		LogConfig: flowLogs(r.Want.EnableFlowLogs), PrivateIpGoogleAccess: value(r.Want.PrivateIPGoogleAccess),
	}).RequestId(r.Token).Context(ctx).Do()
	return started(fmt.Sprintf("create subnetwork %q", r.ID), op, err)
}

func (c subnetClient) Update(ctx context.Context, r kind.Request[subnetSpec], have remoteSubnet, delta subnetDelta) (kind.Result, error) {
	steps := subnetSteps(delta)
	if len(steps) == 0 {
		return kind.Result{}, nil
	}
	var op *compute.Operation
	var err error
	switch api := c.Compute.Subnetworks; steps[0] {
	case expandRange:
		in := &compute.SubnetworksExpandIpCidrRangeRequest{IpCidrRange: delta.Set.IPCIDRRange}
		op, err = api.ExpandIpCidrRange(c.Project, c.Region, r.ID, in).RequestId(r.Token).Context(ctx).Do()
	case setPrivateAccess:
		in := &compute.SubnetworksSetPrivateIpGoogleAccessRequest{
			PrivateIpGoogleAccess: *delta.Set.PrivateIPGoogleAccess, ForceSendFields: []string{"PrivateIpGoogleAccess"},
		}
		op, err = api.SetPrivateIpGoogleAccess(c.Project, c.Region, r.ID, in).RequestId(r.Token).Context(ctx).Do()
	default:
		op, err = c.patch(ctx, r, have, steps[0], delta)
	}
	result, err := started(fmt.Sprintf("subnetwork %q: %s", r.ID, steps[0]), op, err)
	result.Partial = len(steps) > 1
	return result, err
}

// patch is refused if the subnetwork has changed since have was read.
func (c subnetClient) patch(ctx context.Context, r kind.Request[subnetSpec], have remoteSubnet, step subnetStep, delta subnetDelta) (*compute.Operation, error) {
	in := &compute.Subnetwork{Fingerprint: have.Status.Fingerprint}
	if step == setFlowLogs {
		in.LogConfig = flowLogs(delta.Set.EnableFlowLogs)
	} else {
		// The list is sent whole, and others' entries may have members that the spec's type lacks.
		current, err := c.read(ctx, r.ID)
		if err != nil {
			return nil, err
		}
		in.SecondaryIpRanges = slices.DeleteFunc(current.SecondaryIpRanges, func(old *compute.SubnetworkSecondaryRange) bool {
			return slices.ContainsFunc(delta.Remove.SecondaryIPRanges, func(gone v1beta1.SubnetworkSecondaryRange) bool { return gone.RangeName == old.RangeName })
		})
		if in.ForceSendFields = []string{"SecondaryIpRanges"}; step == addRanges {
			in.SecondaryIpRanges = append(in.SecondaryIpRanges, secondaryRanges(delta.Set)...)
		}
	}
	return c.Compute.Subnetworks.Patch(c.Project, c.Region, r.ID, in).RequestId(r.Token).Context(ctx).Do()
}

func (c subnetClient) Delete(ctx context.Context, r kind.Request[subnetSpec], have remoteSubnet) (kind.Result, error) {
	op, err := c.Compute.Subnetworks.Delete(c.Project, have.Have.Region, r.ID).RequestId(r.Token).Context(ctx).Do()
	return deleted(fmt.Sprintf("delete subnetwork %q", r.ID), op, err)
}
