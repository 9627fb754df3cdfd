package google

import (
	"cmp"
	"encoding/base64"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

var legalRegion = regexp.MustCompile(`^[a-z]+-[a-z]+\d+$`)

// Subnetwork is as on the wire.
type Subnetwork struct {
	Kind                  string           `json:"kind"`
	ID                    int64            `json:"id,string"`
	CreationTimestamp     time.Time        `json:"creationTimestamp"`
	Name                  string           `json:"name"`
	Description           string           `json:"description,omitempty"`
	Network               string           `json:"network"`
	Region                string           `json:"region"`
	Range                 string           `json:"ipCidrRange"`
	GatewayAddress        string           `json:"gatewayAddress"`
	SecondaryRanges       []SecondaryRange `json:"secondaryIpRanges,omitempty"`
	PrivateIPGoogleAccess bool             `json:"privateIpGoogleAccess"`
	EnableFlowLogs        *bool            `json:"enableFlowLogs,omitempty"`
	LogConfig             *logConfig       `json:"logConfig,omitempty"`
	Fingerprint           string           `json:"fingerprint"`
	SelfLink              string           `json:"selfLink"`
}

// SecondaryRange is a further range of a subnetwork.
type SecondaryRange struct {
	Name  string `json:"rangeName"`
	Range string `json:"ipCidrRange"`
}

type logConfig struct {
	Enable bool `json:"enable"`
}

func (n *Subnetwork) key() string { return path.Base(n.Region) + "/" + n.Name }

// spans has an invalid prefix for text that is no range.
func (n *Subnetwork) spans() []netip.Prefix {
	primary, _ := netip.ParsePrefix(n.Range)
	spans := []netip.Prefix{primary}
	for _, r := range n.SecondaryRanges {
		span, _ := netip.ParsePrefix(r.Range)
		spans = append(spans, span)
	}
	return spans
}

func (s *Service) subnetworksOf(scope, networkLink string) []*Subnetwork {
	return slices.DeleteFunc(s.subnetworks.All(scope), func(n *Subnetwork) bool { return n.Network != networkLink })
}

// checkRanges refuses a range that is malformed, or that the network has given out already.
func (s *Service) checkRanges(scope string, n *Subnetwork) *problem {
	var taken []netip.Prefix
	for _, other := range s.subnetworksOf(scope, n.Network) {
		if other.key() != n.key() {
			taken = append(taken, other.spans()...)
		}
	}
	for _, a := range s.addresses.All(scope) {
		if a.Network == n.Network {
			taken = append(taken, a.span())
		}
	}
	for _, span := range n.spans() {
		if !span.Addr().Is4() || span.Masked() != span || span.Bits() < 4 || span.Bits() > 29 {
			return invalid("resource.ipCidrRange", span.String(), "Must be an IPv4 CIDR range, from /4 to /29.")
		}
		if slices.ContainsFunc(taken, span.Overlaps) {
			return invalid("resource.ipCidrRange", span.String(), "Invalid IPCidrRange: it conflicts with an existing range of the network.")
		}
		taken = append(taken, span)
	}
	return nil
}

func (s *Service) listSubnetworks(c call) sim.Response {
	inRegion := slices.DeleteFunc(s.subnetworks.All(c.scope()), func(n *Subnetwork) bool { return path.Base(n.Region) != c.region })
	return page(c, "compute#subnetworkList", inRegion, (*Subnetwork).key)
}

func (s *Service) listAllSubnetworks(c call) sim.Response {
	rows, next, err := sim.Page(c.Request, s.subnetworks.All(c.scope()), (*Subnetwork).key, c.Params.Get("pageToken"), largestPage)
	if err != nil {
		return invalid("pageToken", c.Params.Get("pageToken"), "Supply a token from an earlier page.").compute()
	}
	type scoped struct {
		Subnetworks []*Subnetwork `json:"subnetworks"`
	}
	out := struct {
		Items map[string]scoped `json:"items"`
		Next  string            `json:"nextPageToken,omitempty"`
	}{map[string]scoped{}, next}
	for _, n := range rows {
		region := "regions/" + path.Base(n.Region)
		out.Items[region] = scoped{append(out.Items[region].Subnetworks, n)}
	}
	return sim.JSON(http.StatusOK, out)
}

func (s *Service) getSubnetwork(c call) sim.Response {
	n := s.subnetworks.Get(c.scope(), c.region+"/"+c.name)
	if n == nil {
		return notFound(c.path("subnetworks", c.name)).compute()
	}
	return sim.JSON(http.StatusOK, n)
}

// insertSubnetwork makes a subnetwork that cannot be read until its operation has ended.
func (s *Service) insertSubnetwork(c call) sim.Response {
	var n Subnetwork
	if p := cmp.Or(c.decode(&n), checkName(n.Name), checkDescription(n.Description)); p != nil {
		return p.compute()
	}
	if !legalRegion.MatchString(c.region) {
		return invalid("region", c.region, "Unknown region.").compute()
	}
	n.Region, n.SelfLink = linkRoot+"projects/"+c.project+"/regions/"+c.region, linkRoot+c.path("subnetworks", n.Name)
	if s.subnetworks.Get(c.scope(), n.key()) != nil || s.busy(c.scope(), "subnetworks", n.key()) {
		return alreadyExists(c.path("subnetworks", n.Name)).compute()
	}
	m := networkLink.FindStringSubmatch(n.Network)
	if m == nil || ProjectNumber(cmp.Or(m[1], c.project)) != c.scope() {
		return invalid("resource.network", n.Network, "Must be the URL of a network in this project.").compute()
	}
	network := s.networks.Get(c.scope(), m[2])
	switch {
	case network == nil:
		return notFound(n.Network).compute()
	case network.IPv4Range != "":
		return invalid("resource.network", n.Network, "A legacy network has no subnetworks.").compute()
	case s.busy(c.scope(), "networks", network.Name):
		return notReady(n.Network).compute()
	}
	n.Kind, n.ID, n.CreationTimestamp, n.Network = "compute#subnetwork", rand.Int64(), s.world.Now(), network.SelfLink
	return s.writeSubnetwork(c, &n)
}

func (s *Service) writeSubnetwork(c call, n *Subnetwork) sim.Response {
	if p := s.checkRanges(c.scope(), n); p != nil {
		return p.compute()
	}
	if n.LogConfig != nil {
		n.EnableFlowLogs = &n.LogConfig.Enable
	}
	n.GatewayAddress, n.Fingerprint = n.spans()[0].Addr().Next().String(), base64.StdEncoding.EncodeToString([]byte(sim.RandomID(8)))
	return s.computeOperation(s.start(c, operation{Collection: "subnetworks", ID: n.key(), Subnetwork: n}))
}

// changeSubnetwork starts an operation that leaves the subnetwork as edit makes it. in is the request's body, if it has one.
func (s *Service) changeSubnetwork(edit func(n *Subnetwork, in Subnetwork) *problem) handler {
	return s.once(func(c call) sim.Response {
		current := s.subnetworks.Get(c.scope(), c.region+"/"+c.name)
		if current == nil {
			return notFound(c.path("subnetworks", c.name)).compute()
		}
		if s.busy(c.scope(), "subnetworks", current.key()) {
			return notReady(c.path("subnetworks", c.name)).compute()
		}
		var in Subnetwork
		if p := c.decode(&in); p != nil && c.Body != "" {
			return p.compute()
		}
		n := *current
		if p := edit(&n, in); p != nil {
			return p.compute()
		}
		return s.writeSubnetwork(c, &n)
	})
}

func patchSubnetwork(n *Subnetwork, in Subnetwork) *problem {
	if in.Fingerprint != n.Fingerprint {
		return &problem{http.StatusPreconditionFailed, "conditionNotMet", "Supplied fingerprint does not match current metadata fingerprint."}
	}
	if cmp.Or(in.Range, n.Range) != n.Range || cmp.Or(in.Description, n.Description) != n.Description || (in.LogConfig != nil && in.SecondaryRanges != nil) {
		return invalid("resource", n.Name, "Only one mutable field can be modified at a time.")
	}
	if n.LogConfig = cmp.Or(in.LogConfig, n.LogConfig); in.SecondaryRanges == nil {
		return nil
	}
	lacks := func(list, of []SecondaryRange) bool {
		return slices.ContainsFunc(of, func(r SecondaryRange) bool { return !slices.Contains(list, r) })
	}
	if lacks(in.SecondaryRanges, n.SecondaryRanges) && lacks(n.SecondaryRanges, in.SecondaryRanges) {
		return invalid("resource.secondaryIpRanges", "", "Cannot add and remove secondary IP ranges in the same request.")
	}
	n.SecondaryRanges = in.SecondaryRanges
	return nil
}

func expandSubnetwork(n *Subnetwork, in Subnetwork) *problem {
	if from, to := n.spans()[0], in.spans()[0]; !to.Overlaps(from) || to.Bits() >= from.Bits() {
		return invalid("ipCidrRange", in.Range, "The new range must be a superset of the old one.")
	}
	n.Range = in.Range
	return nil
}

func setPrivateAccess(n *Subnetwork, in Subnetwork) *problem {
	n.PrivateIPGoogleAccess = in.PrivateIPGoogleAccess
	return nil
}

func leaveSubnetwork(*Subnetwork, Subnetwork) *problem { return nil }

func (s *Service) finishSubnetwork(op *operation) *Failure {
	n := op.Subnetwork
	if op.Method == "subnetworks.delete" {
		n = nil
	} else if s.networks.Get(op.Scope, path.Base(n.Network)) == nil {
		return &Failure{"RESOURCE_NOT_FOUND", http.StatusNotFound, notFound(n.Network).message}
	} else if p := s.checkRanges(op.Scope, n); p != nil {
		return &Failure{"INVALID_USAGE", p.status, p.message} // Another operation took the range meanwhile.
	}
	s.subnetworks.Put(op.Scope, op.ID, n)
	return nil
}

// withSubnetworks returns a network as a read shows it.
func (s *Service) withSubnetworks(scope string, stored *Network) *Network {
	n := *stored
	n.Subnetworks = slices.Clone(n.Subnetworks)
	for _, sub := range s.subnetworksOf(scope, n.SelfLink) {
		n.Subnetworks = append(n.Subnetworks, sub.SelfLink)
	}
	return &n
}
