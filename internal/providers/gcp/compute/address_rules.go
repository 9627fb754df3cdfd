package compute

import (
	"cmp"
	"net/netip"
	"regexp"
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/gcp/compute/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

type (
	addressSpec   = v1beta1.GlobalAddressParameters
	addressStatus = v1beta1.GlobalAddressObservation
	remoteAddress = kind.Remote[addressSpec, addressStatus]
)

const (
	external = "EXTERNAL"
	internal = "INTERNAL"
	ipv4     = "IPV4"
	ipv6     = "IPV6"

	forServiceConnect = "PRIVATE_SERVICE_CONNECT"

	// smallestSQLRange is the longest prefix that Cloud SQL can use.
	smallestSQLRange = 24
)

// ForPeering is the purpose of a range that a private connection can use.
const ForPeering = "VPC_PEERING"

var subnetworkLink = regexp.MustCompile(`^(?:\S+/)?regions/[-a-z0-9]+/subnetworks/[-a-z0-9]+$`)

// GlobalAddress defines the kind.
func GlobalAddress() kind.Definition[addressSpec, addressStatus] {
	return kind.Definition[addressSpec, addressStatus]{
		UngroupedMark: true,
		Validate:      validateAddress,
		Warnings:      addressWarnings,
		Respell:       respellAddress,
		CheckCreate:   checkAddressCreate,
		Ties: func(want addressSpec, have *remoteAddress, _ kind.Delta[addressSpec]) []kind.Tie {
			if have != nil {
				return nil
			}
			network, _ := gcp.ParseNetwork(value(want.Network)) // An external address has none.
			return []kind.Tie{gcp.NetworkTie(network.Name)}
		},
		CheckDelete: func(_ addressSpec, have remoteAddress) error {
			if users := have.Status.Users; len(users) > 0 {
				return kind.Blocked.Errorf("the address is in use by %s: delete that first", strings.Join(users, ", "))
			}
			return nil
		},
		Permissions: addressPermissions(),
	}
}

// specified is the value of an enum, or empty for its UNSPECIFIED_ member.
func specified(enum string) string {
	if strings.HasPrefix(enum, "UNSPECIFIED_") {
		return ""
	}
	return enum
}

func validateAddress(id string, want addressSpec) error {
	if err := cmp.Or(checkID(id), gcp.CheckLabels("labels", want.Labels), validateRange(want)); err != nil {
		return err
	}
	if link := value(want.Subnetwork); link != "" && !subnetworkLink.MatchString(link) {
		return kind.Invalid.Errorf("subnetwork: %q is not a subnetwork's URL, such as projects/PROJECT/regions/REGION/subnetworks/NAME", link)
	}
	if network := value(want.Network); network != "" {
		_, err := gcp.ParseNetwork(network)
		return err
	}
	return nil
}

func validateRange(want addressSpec) error {
	bits, version := int(value(want.PrefixLength)), specified(value(want.IPVersion))
	if version != ipv6 && bits > 32 && !strings.Contains(value(want.Address), ":") {
		return kind.Invalid.Errorf("prefixLength: %d is too long for IPv4", bits)
	}
	if value(want.Address) == "" {
		return nil
	}
	ip, err := netip.ParseAddr(*want.Address)
	if err != nil || ip.Zone() != "" {
		return kind.Invalid.Errorf("address: %q is not an IP address: for a range, give its first address here and its size in prefixLength", *want.Address)
	}
	if version != "" && version != versionOf(ip) {
		return kind.Invalid.Errorf("address: %s is not an %s address, as ipVersion says", ip, version)
	}
	if first := netip.PrefixFrom(ip, bits).Masked().Addr(); bits > 0 && first != ip {
		return kind.Invalid.Errorf("address: %s does not start a /%d range: %s does", ip, bits, first)
	}
	return nil
}

func versionOf(ip netip.Addr) string {
	if ip.Is6() {
		return ipv6
	}
	return ipv4
}

// checkAddressCreate holds the rules that tie fields together. A spec that
// adopts an address may leave any of them out.
func checkAddressCreate(want addressSpec) error {
	purpose, isInternal := value(want.Purpose), value(want.AddressType) == internal
	hasNetwork := value(want.Network) != "" || want.NetworkRef != nil || want.NetworkSelector != nil
	inNetwork := purpose == ForPeering || purpose == forServiceConnect
	switch {
	case inNetwork && !isInternal:
		return kind.Invalid.Errorf("addressType: must be INTERNAL for the purpose %s", purpose)
	case inNetwork && !hasNetwork:
		return kind.Invalid.Errorf("network: the purpose %s needs network, networkRef or networkSelector", purpose)
	case hasNetwork && !isInternal:
		return kind.Invalid.Errorf("network: an external address is in no network: set addressType to INTERNAL, or remove it")
	case isInternal && purpose == "":
		return kind.Invalid.Errorf("purpose: an INTERNAL address needs one: %s or %s", ForPeering, forServiceConnect)
	case isInternal && (value(want.IPVersion) == ipv6 || strings.Contains(value(want.Address), ":")):
		return kind.Invalid.Errorf("ipVersion: a global IPV6 address must be EXTERNAL")
	case purpose == ForPeering && value(want.PrefixLength) == 0:
		return kind.Invalid.Errorf("prefixLength: the purpose %s needs one, such as 16", purpose)
	case purpose == forServiceConnect && value(want.Address) == "":
		return kind.Invalid.Errorf("address: the purpose %s needs one", purpose)
	case purpose == forServiceConnect && value(want.PrefixLength) != 0:
		return kind.Invalid.Errorf("prefixLength: the purpose %s takes one address and no range: remove it", purpose)
	}
	return nil
}

func addressWarnings(want addressSpec) []string {
	if value(want.Purpose) == ForPeering && value(want.PrefixLength) > smallestSQLRange {
		return []string{"prefixLength: Cloud SQL cannot use a range smaller than /24"}
	}
	return nil
}

func respellAddress(want, have addressSpec) addressSpec {
	have.Network = gcp.KeepEmpty(want.Network, gcp.RespellNetwork(want.Network, have.Network))
	have.Description = gcp.KeepEmpty(want.Description, have.Description)
	have.PrefixLength = gcp.KeepEmpty(want.PrefixLength, have.PrefixLength)
	have.Subnetwork = gcp.KeepEmpty(want.Subnetwork, have.Subnetwork)
	if link := value(want.Subnetwork); link != "" {
		if _, path, full := strings.Cut(link, "/projects/"); full {
			link = "projects/" + path
		}
		if strings.HasSuffix(value(have.Subnetwork), "/"+link) {
			have.Subnetwork = want.Subnetwork
		}
	}
	wantIP, _ := netip.ParseAddr(value(want.Address))
	haveIP, _ := netip.ParseAddr(value(have.Address))
	if want.Address != nil && (*want.Address == "" || wantIP == haveIP) {
		have.Address = want.Address
	}
	if want.AddressType != nil && specified(*want.AddressType) == "" {
		have.AddressType = want.AddressType
	}
	if want.IPVersion != nil && specified(*want.IPVersion) == "" {
		have.IPVersion = want.IPVersion
	}
	return have
}
