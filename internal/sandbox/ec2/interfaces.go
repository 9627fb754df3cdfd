package ec2

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

type networkInterface struct {
	ID          string         `xml:"networkInterfaceId"`
	SubnetID    string         `xml:"subnetId"`
	VPCID       string         `xml:"vpcId"`
	Zone        string         `xml:"availabilityZone"`
	Description string         `xml:"description"`
	Status      string         `xml:"status"`
	ByService   bool           `xml:"requesterManaged"`
	Groups      []grant        `xml:"groupSet>item"`
	Public      *publicAddress `xml:"association"`
}

type publicAddress struct {
	IP string `xml:"publicIp"`
}

func (n *networkInterface) groupIDs() []string {
	return each(n.Groups, func(g grant) string { return g.Group })
}

func interfaceID(key string) string {
	sum := sha256.Sum256([]byte(key))
	return fmt.Sprintf("eni-%s%x", signature, sum[:6])
}

// interfacesNear returns those of other services and those that a control has added, in the order
// of their ids. Given the id of a subnet or a security group, it may leave out those that do not use it.
func (s *Service) interfacesNear(scope, using string) (all []*networkInterface) {
	var uses []sim.NetworkInterface
	if s.Tenants != nil {
		uses = s.Tenants(scope, using)
	}
	for _, use := range s.interfaces.All(scope) {
		uses = append(uses, *use)
	}
	for _, use := range uses {
		at, _ := s.Locate(scope, use.SubnetID)
		n := &networkInterface{
			ID: interfaceID(use.Key), SubnetID: use.SubnetID, VPCID: at.VPCID, Zone: at.Zone, Description: use.Description, Status: "in-use", ByService: use.ByService,
		}
		for _, id := range use.GroupIDs {
			n.Groups = append(n.Groups, grant{Group: id})
		}
		if use.Public {
			n.Public = &publicAddress{"203.0.113.10"}
		}
		all = append(all, n)
	}
	slices.SortFunc(all, func(a, b *networkInterface) int { return strings.Compare(a.ID, b.ID) })
	return all
}

func (s *Service) interfacesIn(scope, subnetID string) []*networkInterface {
	return slices.DeleteFunc(s.interfacesNear(scope, subnetID), func(n *networkInterface) bool { return n.SubnetID != subnetID })
}

func (s *Service) describeInterfaces(r request) (answer, error) {
	const maxPage = 1000
	var using string
	for _, f := range r.members("Filter") {
		if id, is := exactly(f); is && !r.has("NetworkInterfaceId.1") && (f.get("Name") == "subnet-id" || f.get("Name") == "group-id") {
			using = id
		}
	}
	all := s.interfacesNear(r.Scope(), using)
	if ids := r.list("NetworkInterfaceId"); ids != nil {
		if all = slices.DeleteFunc(all, func(n *networkInterface) bool { return !slices.Contains(ids, n.ID) }); len(all) < len(ids) {
			return nil, refused("InvalidNetworkInterfaceID.NotFound", "One of the network interface IDs %v does not exist", ids)
		}
	}
	return listed(r, "networkInterfaceSet", maxPage, all, func(n *networkInterface) string { return n.ID }, func(n *networkInterface) fields {
		return fields{
			"network-interface-id": {n.ID}, "subnet-id": {n.SubnetID}, "vpc-id": {n.VPCID}, "group-id": n.groupIDs(),
			"description": {n.Description}, "status": {n.Status},
		}
	}, func(n *networkInterface) *networkInterface { return n })
}

// Locate tells another service where a subnet or a security group is. It reports false
// only for an id that the sandbox issued and that the scope does not hold. Call it inside Do.
func (s *Service) Locate(scope, id string) (at sim.Placement, exists bool) {
	if n := s.subnets.Get(scope, id); n != nil {
		return sim.Placement{VPCID: n.VPCID, Zone: n.Zone}, true
	}
	if g := s.groups.Get(scope, id); g != nil {
		return sim.Placement{VPCID: g.VPCID}, true
	}
	return at, !issued(id)
}
