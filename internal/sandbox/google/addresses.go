package google

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"iter"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	forPeering        = "VPC_PEERING"
	forServiceConnect = "PRIVATE_SERVICE_CONNECT"
	premium           = "PREMIUM"
	maxLabels         = 64
	maxDescription    = 2048
)

var (
	labelKey   = regexp.MustCompile(`^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]*$`)
	labelValue = regexp.MustCompile(`^[\p{Ll}\p{Lo}\p{N}_-]*$`)
)

// legalLabel counts apart: a counted repeat in the patterns would compile to megabytes at each start.
func legalLabel(key, value string) bool {
	return max(utf8.RuneCountInString(key), utf8.RuneCountInString(value)) <= 63 && labelKey.MatchString(key) && labelValue.MatchString(value)
}

// Address is a global address, as on the wire. A type or version that the
// insert left out stays empty.
type Address struct {
	Kind              string            `json:"kind"`
	ID                int64             `json:"id,string"`
	CreationTimestamp time.Time         `json:"creationTimestamp"`
	Name              string            `json:"name"`
	Description       string            `json:"description,omitempty"`
	Address           string            `json:"address,omitempty"`
	PrefixLength      int               `json:"prefixLength,omitempty"`
	AddressType       string            `json:"addressType,omitempty"`
	IPVersion         string            `json:"ipVersion,omitempty"`
	Purpose           string            `json:"purpose,omitempty"`
	Network           string            `json:"network,omitempty"`
	Subnetwork        string            `json:"subnetwork,omitempty"`
	NetworkTier       string            `json:"networkTier"`
	Status            string            `json:"status"`
	Users             []string          `json:"users,omitempty"`
	Labels            map[string]string `json:"labels,omitempty"`
	LabelFingerprint  string            `json:"labelFingerprint"`
	SelfLink          string            `json:"selfLink"`
}

func (a *Address) setLabels(labels map[string]string) {
	a.Labels = labels
	a.LabelFingerprint = base64.URLEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, hash(fmt.Sprint(labels))))
}

// span is the address, or the range that it starts.
func (a *Address) span() netip.Prefix {
	ip, _ := netip.ParseAddr(a.Address)
	return netip.PrefixFrom(ip, cmp.Or(a.PrefixLength, ip.BitLen()))
}

func (s *Service) listAddresses(c call) sim.Response {
	return page(c, "compute#addressList", s.addresses.All(c.scope()), func(a *Address) string { return a.Name })
}

func (s *Service) getAddress(c call) sim.Response {
	a := s.addresses.Get(c.scope(), c.name)
	if a == nil {
		return notFound(c.path("addresses", c.name)).compute()
	}
	return sim.JSON(http.StatusOK, a)
}

func (s *Service) insertAddress(c call) sim.Response {
	var a Address
	if p := cmp.Or(c.decode(&a), checkName(a.Name), checkDescription(a.Description), a.check()); p != nil {
		return p.compute()
	}
	if s.addresses.Get(c.scope(), a.Name) != nil {
		return alreadyExists(c.path("addresses", a.Name)).compute()
	}
	if tier := s.tiers.Get(c.scope(), ""); tier != nil && a.AddressType != "INTERNAL" {
		a.NetworkTier = cmp.Or(a.NetworkTier, *tier)
	}
	if cmp.Or(a.NetworkTier, premium) != premium {
		return invalid("resource.networkTier", a.NetworkTier, "A global address is in the Premium tier.").compute()
	}
	if a.Network != "" {
		m := networkLink.FindStringSubmatch(a.Network)
		if m == nil || ProjectNumber(cmp.Or(m[1], c.project)) != c.scope() {
			return invalid("resource.network", a.Network, "Must be the URL of a network in this project.").compute()
		}
		network := s.networks.Get(c.scope(), m[2])
		if network == nil {
			return notFound(c.path("networks", m[2])).compute()
		}
		a.Network = network.SelfLink
	}
	if p := s.allocate(c.scope(), &a); p != nil {
		return p.compute()
	}
	// A default may be left out of reads, also if it was asked for.
	if s.world.Awkward() && a.AddressType == "EXTERNAL" {
		a.AddressType = ""
	}
	if s.world.Awkward() && a.IPVersion == "IPV4" {
		a.IPVersion = ""
	}
	a.Kind, a.ID, a.CreationTimestamp = "compute#address", rand.Int64(), s.world.Now()
	a.NetworkTier, a.Status, a.Users = premium, "RESERVING", nil
	a.SelfLink = linkRoot + c.path("addresses", a.Name)
	a.setLabels(nil) // Only setLabels sets them.
	s.addresses.Put(c.scope(), a.Name, &a)
	return s.computeOperation(s.start(c, operation{Collection: "addresses", ID: a.Name}))
}

func checkDescription(text string) *problem {
	if len([]rune(text)) > maxDescription {
		return invalid("resource.description", "", "Must be at most 2048 characters.")
	}
	return nil
}

func (a *Address) check() *problem {
	internal, bits := a.AddressType == "INTERNAL", strconv.Itoa(a.PrefixLength)
	switch {
	case !slices.Contains([]string{"", "EXTERNAL", "INTERNAL", "UNSPECIFIED_TYPE"}, a.AddressType):
		return invalid("resource.addressType", a.AddressType, "Unknown type.")
	case a.Subnetwork != "":
		return invalid("resource.subnetwork", a.Subnetwork, "A global address is in no subnetwork.")
	case !internal && (a.Purpose != "" || a.Network != "" || a.PrefixLength != 0):
		return invalid("resource.addressType", a.AddressType, "An external address takes no purpose, network or prefix length.")
	case !internal:
		return nil
	case a.Purpose != forPeering && a.Purpose != forServiceConnect:
		return invalid("resource.purpose", a.Purpose, "A global internal address is for VPC_PEERING or PRIVATE_SERVICE_CONNECT.")
	case a.Network == "":
		return invalid("resource.network", "", "The field is required for this purpose.")
	case a.IPVersion == "IPV6":
		return invalid("resource.ipVersion", a.IPVersion, "A global internal address is IPv4.")
	case a.Purpose == forPeering && (a.PrefixLength < 8 || a.PrefixLength > 30):
		return invalid("resource.prefixLength", bits, "Must be between 8 and 30.")
	case a.Purpose == forServiceConnect && (a.Address == "" || a.PrefixLength != 0):
		return invalid("resource.address", a.Address, "This purpose takes one address and no prefix length.")
	}
	return nil
}

// allocate checks the address that a asks for, or chooses a free one.
func (s *Service) allocate(scope string, a *Address) *problem {
	others, subnetworks := s.addresses.All(scope), s.subnetworksOf(scope, a.Network)
	free := func() bool {
		span := a.span()
		return !slices.ContainsFunc(others, func(o *Address) bool { return o.Network == a.Network && o.span().Overlaps(span) }) &&
			!slices.ContainsFunc(subnetworks, func(n *Subnetwork) bool { return slices.ContainsFunc(n.spans(), span.Overlaps) })
	}
	if a.Address != "" {
		span := a.span()
		if !span.IsValid() || span.Masked() != span {
			return invalid("resource.address", a.Address, "Must be an IP address, and the first of its range.")
		}
		if !free() {
			return invalid("resource.address", a.Address, "The address overlaps with one that is reserved.")
		}
		a.Address = spell(span.Addr())
		return nil
	}
	for ip := range a.candidates() {
		if a.Address = spell(ip); free() {
			return nil
		}
	}
	return invalid("resource.prefixLength", strconv.Itoa(a.PrefixLength), "No range of this size is free.")
}

// spell does not give IPv6 in its shortest form, since Google need not either.
func spell(ip netip.Addr) string { return ip.StringExpanded() }

// candidates yields addresses from 10.0.0.0/8, or from the ranges set aside for tests and documentation.
func (a *Address) candidates() iter.Seq[netip.Addr] {
	pool, bits := netip.MustParsePrefix("198.18.0.0/15"), 32
	if a.Purpose == forPeering {
		pool, bits = netip.MustParsePrefix("10.0.0.0/8"), a.PrefixLength
	}
	count, start := uint32(1)<<(bits-pool.Bits()), uint32(hash(a.Name))
	return func(yield func(netip.Addr) bool) {
		for i := range count {
			b := pool.Addr().As4()
			binary.BigEndian.PutUint32(b[:], binary.BigEndian.Uint32(b[:])+((start+i)%count)<<(32-bits))
			ip := netip.AddrFrom4(b)
			if a.IPVersion == "IPV6" {
				ip = netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, b[0], b[1], b[2], b[3]})
			}
			if !yield(ip) {
				return
			}
		}
	}
}

// idleAddress returns the address that c names, if it can be written to.
func (s *Service) idleAddress(c call) (*Address, *problem) {
	a := s.addresses.Get(c.scope(), c.name)
	if a == nil {
		return nil, notFound(c.path("addresses", c.name))
	}
	if s.busy(c.scope(), "addresses", c.name) {
		return nil, notReady(c.path("addresses", c.name))
	}
	return a, nil
}

func (s *Service) setLabels(c call) sim.Response {
	var in struct {
		Labels           map[string]string
		LabelFingerprint string
	}
	a, p := s.idleAddress(c)
	if p = cmp.Or(p, c.decode(&in)); p != nil {
		return p.compute()
	}
	if in.LabelFingerprint != a.LabelFingerprint {
		return (&problem{http.StatusPreconditionFailed, "conditionNotMet", "Labels fingerprint either invalid or resource labels have changed"}).compute()
	}
	for key, value := range in.Labels {
		if !legalLabel(key, value) || len(in.Labels) > maxLabels {
			return invalid("labels", key, "At most 64 labels, each of up to 63 lower-case letters, digits, '_' and '-'.").compute()
		}
	}
	return s.computeOperation(s.start(c, operation{Collection: "addresses", ID: a.Name, Labels: in.Labels}))
}

// deleteAddress does not protect a range that only a peering uses.
func (s *Service) deleteAddress(c call) sim.Response {
	a, p := s.idleAddress(c)
	if p != nil {
		return p.compute()
	}
	if len(a.Users) > 0 {
		return (&problem{http.StatusBadRequest, "resourceInUseByAnotherResource", usedBy("address", c.path("addresses", a.Name), a.Users[0])}).compute()
	}
	return s.computeOperation(s.start(c, operation{Collection: "addresses", ID: a.Name}))
}

func (s *Service) finishAddress(op *operation) {
	a := s.addresses.Get(op.Scope, op.ID)
	switch inserting := op.Method == "globalAddresses.insert"; {
	case a == nil, op.Failure != nil && !inserting:
		return
	case op.Failure != nil, op.Method == "globalAddresses.delete":
		a = nil
	case inserting:
		a.Status = "RESERVED"
	default:
		a.setLabels(op.Labels)
	}
	s.addresses.Put(op.Scope, op.ID, a)
}
