package ec2

import (
	"cmp"
	"slices"
)

type gateway struct {
	ID          string       `xml:"internetGatewayId"`
	Owner       string       `xml:"ownerId"`
	Attachments []attachment `xml:"attachmentSet>item"`
	Tags        []tag        `xml:"tagSet>item"`
}

type attachment struct {
	VPCID string `xml:"vpcId"`
	State string `xml:"state"`
}

func (g *gateway) vpcID() string {
	if len(g.Attachments) == 0 {
		return ""
	}
	return g.Attachments[0].VPCID
}

func (s *Service) handleGateways() {
	s.gateways = serve(s, "DescribeInternetGateways", collection[gateway]{
		resourceType: "internet-gateway", prefix: "igw", idParam: "InternetGatewayId", setName: "internetGatewaySet", code: "InvalidInternetGatewayID", maxPage: 1000,
		identify: func(g *gateway) (string, *[]tag) { return g.ID, &g.Tags },
		show:     func(_ string, g gateway) gateway { return g },
		fields: func(g *gateway) fields {
			return fields{"internet-gateway-id": {g.ID}, "owner-id": {g.Owner}, "attachment.vpc-id": each(g.Attachments, func(a attachment) string { return a.VPCID })}
		},
	})
	s.operations["CreateInternetGateway"] = s.createGateway
	s.operations["AttachInternetGateway"] = s.attachGateway
	s.operations["DetachInternetGateway"] = s.detachGateway
	s.operations["DeleteInternetGateway"] = s.deleteGateway
}

func (s *Service) gatewayOf(scope, vpcID string) *gateway {
	return cmp.Or(s.gateways.where(scope, func(g *gateway) bool { return g.vpcID() == vpcID })...)
}

func (s *Service) createGateway(r request) (answer, error) {
	tags, err := s.gateways.newTags(r)
	if err != nil {
		return nil, err
	}
	g := &gateway{ID: newID("igw"), Owner: r.Account, Tags: tags}
	s.gateways.store(r.Scope(), g)
	return answer{"internetGateway": g}, nil
}

func (s *Service) attachGateway(r request) (answer, error) {
	vpcID := r.get("VpcId")
	g, findErr := s.gateways.find(r.Scope(), r.get("InternetGatewayId"))
	_, vpcErr := s.vpcs.refer(r.Scope(), vpcID)
	switch err := cmp.Or(findErr, vpcErr); {
	case err != nil:
		return nil, err
	case g.vpcID() != "":
		return nil, refused("Resource.AlreadyAssociated", "resource %s is already attached to network %s", g.ID, g.vpcID())
	case s.gatewayOf(r.Scope(), vpcID) != nil:
		return nil, invalidValue("Network %s already has an internet gateway attached", vpcID)
	}
	g.Attachments = []attachment{{vpcID, "available"}}
	s.gateways.store(r.Scope(), g)
	return done(nil)
}

func (s *Service) detachGateway(r request) (answer, error) {
	vpcID := r.get("VpcId")
	g, err := s.gateways.find(r.Scope(), r.get("InternetGatewayId"))
	switch err := cmp.Or(r.need("VpcId"), err); {
	case err != nil:
		return nil, err
	case g.vpcID() != vpcID:
		return nil, refused("Gateway.NotAttached", "resource %s is not attached to network %s", g.ID, vpcID)
	case slices.ContainsFunc(s.interfacesNear(r.Scope(), ""), func(n *networkInterface) bool { return n.VPCID == vpcID && n.Public != nil }):
		return nil, refused("DependencyViolation", "Network %s has some mapped public address(es). Please unmap those public address(es) before detaching the gateway.", vpcID)
	}
	g.Attachments = nil
	s.gateways.store(r.Scope(), g)
	return done(nil)
}

func (s *Service) deleteGateway(r request) (answer, error) {
	g, err := s.gateways.find(r.Scope(), r.get("InternetGatewayId"))
	if err != nil {
		return nil, err
	}
	if g.vpcID() != "" {
		return nil, held("internetGateway", g.ID)
	}
	s.gateways.Delete(r.Scope(), g.ID)
	return done(nil)
}
