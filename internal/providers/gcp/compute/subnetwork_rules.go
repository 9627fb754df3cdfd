package compute

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/gcp/compute/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

type (
	subnetSpec   = v1beta1.SubnetworkParameters
	subnetStatus = v1beta1.SubnetworkObservation
	subnetDelta  = kind.Delta[subnetSpec]
	remoteSubnet = kind.Remote[subnetSpec, subnetStatus]
)

// Subnetwork defines the kind.
func Subnetwork() kind.Definition[subnetSpec, subnetStatus] {
	return kind.Definition[subnetSpec, subnetStatus]{
		Validate: validateSubnet,
		Respell: func(want, have subnetSpec) subnetSpec {
			have.Network, have.Description = gcp.RespellNetwork(want.Network, have.Network), gcp.KeepEmpty(want.Description, have.Description)
			return have
		},
		CheckCreate: func(want subnetSpec) error {
			if value(want.Network) == "" {
				return kind.Invalid.Errorf("network: a new subnetwork needs network, networkRef or networkSelector")
			}
			return nil
		},
		CheckUpdate: checkExpansion,
		Steps: func(_ subnetSpec, _ remoteSubnet, delta subnetDelta, _ bool) (steps []kind.Step) {
			for _, s := range subnetSteps(delta) {
				steps = append(steps, kind.Step{Summary: string(s)})
			}
			return steps
		},
		Ties: func(want subnetSpec, have *remoteSubnet, _ subnetDelta) []kind.Tie {
			if have != nil {
				return nil
			}
			network, _ := gcp.ParseNetwork(value(want.Network)) // A placeholder gives a tie with no id.
			return []kind.Tie{gcp.NetworkTie(network.Name)}
		},
		// A subnetwork has no labels, and its description is fixed.
		FixedMark:        true,
		ListSpansRegions: true,
		Permissions:      subnetPermissions(),
	}
}

func validateSubnet(id string, want subnetSpec) error {
	if want.Region == "" {
		return kind.Invalid.Errorf("region: a subnetwork needs one, such as us-central1")
	}
	if err := cmp.Or(checkID(id), gcp.CheckName("region", want.Region), checkCIDR("ipCidrRange", want.IPCIDRRange)); err != nil {
		return err
	}
	taken := []netip.Prefix{netip.MustParsePrefix(want.IPCIDRRange)}
	for _, r := range want.SecondaryIPRanges {
		field := fmt.Sprintf("secondaryIpRanges[%s]", r.RangeName)
		if err := cmp.Or(gcp.CheckName("secondaryIpRanges", r.RangeName), checkCIDR(field, r.IPCIDRRange)); err != nil {
			return err
		}
		span := netip.MustParsePrefix(r.IPCIDRRange)
		if i := slices.IndexFunc(taken, span.Overlaps); i >= 0 {
			return kind.Invalid.Errorf("%s: %s overlaps %s", field, span, taken[i])
		}
		taken = append(taken, span)
	}
	if link := value(want.Network); link != "" {
		_, err := gcp.ParseNetwork(link)
		return err
	}
	return nil
}

func checkCIDR(field, text string) error {
	span, err := netip.ParsePrefix(text)
	switch {
	case err != nil || !span.Addr().Is4():
		return kind.Invalid.Errorf("%s: %q is not an IPv4 range, such as 10.0.0.0/20", field, text)
	case span != span.Masked():
		return kind.Invalid.Errorf("%s: %s does not start a /%d range: write %s", field, span.Addr(), span.Bits(), span.Masked())
	}
	return nil
}

func checkExpansion(_ subnetSpec, have remoteSubnet, delta subnetDelta) error {
	from, _ := netip.ParsePrefix(have.Have.IPCIDRRange)
	if to, err := netip.ParsePrefix(delta.Set.IPCIDRRange); err == nil && (!to.Overlaps(from) || to.Bits() > from.Bits()) {
		return kind.Invalid.Errorf("ipCidrRange cannot change from %s to %s, only to a larger range that holds it: restore the old value or create a new subnetwork", from, to)
	}
	return nil
}

// subnetStep is one call of an update, by its summary.
type subnetStep string

const (
	removeRanges     subnetStep = "remove secondary ranges"
	addRanges        subnetStep = "add secondary ranges"
	setFlowLogs      subnetStep = "switch flow logs"
	setPrivateAccess subnetStep = "switch private access to Google's APIs"
	expandRange      subnetStep = "expand the primary range, which cannot be undone"
)

// subnetSteps changes one thing at a time, as Google requires. A range is removed
// first, since a new or larger one may take its addresses. Google keeps one that is in use.
func subnetSteps(delta subnetDelta) (steps []subnetStep) {
	add := func(step subnetStep, needed bool) {
		if needed {
			steps = append(steps, step)
		}
	}
	add(removeRanges, len(delta.Remove.SecondaryIPRanges) > 0)
	add(addRanges, len(delta.Set.SecondaryIPRanges) > 0)
	add(setFlowLogs, delta.Set.EnableFlowLogs != nil)
	add(setPrivateAccess, delta.Set.PrivateIPGoogleAccess != nil)
	add(expandRange, delta.Set.IPCIDRRange != "")
	return steps
}
