package ec2

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ec2/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// localTarget is the gateway of the routes within a VPC, which EC2 makes and nobody can delete.
const localTarget = "local"

func destinationOf(r v1beta1.Route) string {
	return canonicalRange(value(r.DestinationCIDRBlock) + value(r.DestinationIPv6CIDRBlock))
}

// targetsOf counts an instance and its network interface as one, since EC2 reports both.
func targetsOf(r v1beta1.Route) (ids []string) {
	for _, id := range []*string{
		r.GatewayID, r.NATGatewayID, r.EgressOnlyInternetGatewayID, cmp.Or(r.NetworkInterfaceID, r.InstanceID),
		r.LocalGatewayID, r.TransitGatewayID, r.VPCPeeringConnectionID,
	} {
		if id != nil {
			ids = append(ids, *id)
		}
	}
	return ids
}

func checkDestinations(routes []v1beta1.Route) error {
	for _, r := range routes {
		v4, v6 := value(r.DestinationCIDRBlock), value(r.DestinationIPv6CIDRBlock)
		if (v4 == "") == (v6 == "") {
			return errors.New("each of the routes needs either destinationCidrBlock or destinationIpv6CidrBlock")
		}
		err := cmp.Or(ipv4.check("routes.destinationCidrBlock", v4), ipv6.check("routes.destinationIpv6CidrBlock", v6), aws.CheckExpanded("routes", targetsOf(r)...))
		if err != nil {
			return err
		}
	}
	spelling := func(r v1beta1.Route) string { return value(r.DestinationCIDRBlock) + value(r.DestinationIPv6CIDRBlock) }
	return aws.CheckDistinct("routes", routes, spelling, canonicalRange)
}

func checkTarget(r v1beta1.Route) error {
	switch targets := targetsOf(r); len(targets) {
	case 0:
		// A reference may yet supply it.
		return kind.Blocked.Errorf("the route to %s needs a target, such as gatewayId", destinationOf(r))
	case 1:
		return nil
	default:
		return kind.Invalid.Errorf("the route to %s has the targets %s: keep one", destinationOf(r), strings.Join(targets, " and "))
	}
}

// managedRoutes spells a spec's routes as EC2 does. It drops the local ones, which provider-aws copies into a spec.
func managedRoutes(want tableSpec) []v1beta1.Route {
	if want.Routes == nil || value(want.IgnoreRoutes) {
		return nil
	}
	routes := []v1beta1.Route{}
	for _, r := range want.Routes {
		if value(r.GatewayID) != localTarget {
			r.DestinationCIDRBlock, r.DestinationIPv6CIDRBlock = canonicalOrNil(r.DestinationCIDRBlock), canonicalOrNil(r.DestinationIPv6CIDRBlock)
			routes = append(routes, r)
		}
	}
	return routes
}

// readRoutes puts every route into the status, and those that a spec can manage into Have.
func readRoutes(rows []types.Route, t *table) {
	for _, row := range sortedBy(rows, func(r types.Route) string {
		return value(r.DestinationCidrBlock) + value(r.DestinationIpv6CidrBlock) + value(r.DestinationPrefixListId) + " " + string(r.Origin)
	}) {
		t.Status.Routes = append(t.Status.Routes, v1beta1.RouteState{
			State: string(row.State), DestinationCIDRBlock: value(row.DestinationCidrBlock), DestinationIPv6CIDRBlock: value(row.DestinationIpv6CidrBlock),
			DestinationPrefixListID: value(row.DestinationPrefixListId), GatewayID: value(row.GatewayId), NATGatewayID: value(row.NatGatewayId),
			EgressOnlyInternetGatewayID: value(row.EgressOnlyInternetGatewayId), InstanceID: value(row.InstanceId), LocalGatewayID: value(row.LocalGatewayId),
			NetworkInterfaceID: value(row.NetworkInterfaceId), TransitGatewayID: value(row.TransitGatewayId), VPCPeeringConnectionID: value(row.VpcPeeringConnectionId),
		})
		byHand := row.Origin == types.RouteOriginCreateRoute || row.Origin == ""
		if !byHand || value(row.GatewayId) == localTarget || row.DestinationPrefixListId != nil {
			continue
		}
		r := v1beta1.Route{
			DestinationCIDRBlock: canonicalOrNil(row.DestinationCidrBlock), DestinationIPv6CIDRBlock: canonicalOrNil(row.DestinationIpv6CidrBlock),
			GatewayID: row.GatewayId, NATGatewayID: row.NatGatewayId, EgressOnlyInternetGatewayID: row.EgressOnlyInternetGatewayId, InstanceID: row.InstanceId,
			LocalGatewayID: row.LocalGatewayId, NetworkInterfaceID: row.NetworkInterfaceId, TransitGatewayID: row.TransitGatewayId, VPCPeeringConnectionID: row.VpcPeeringConnectionId,
		}
		if t.Have.Routes = append(t.Have.Routes, r); row.State == types.RouteStateBlackhole {
			t.Notices = append(t.Notices, fmt.Sprintf("the route to %s leads nowhere, because its target has gone", destinationOf(r)))
		}
	}
}

// routeOutage returns the outage of changing a route, unless no traffic takes that.
func routeOutage(have table, destination, what string) []kind.Outage {
	dead := slices.ContainsFunc(have.Status.Routes, func(r v1beta1.RouteState) bool {
		return r.DestinationCIDRBlock+r.DestinationIPv6CIDRBlock == destination && r.State == string(types.RouteStateBlackhole)
	})
	if dead || len(have.Status.Associations) == 0 {
		return nil
	}
	return []kind.Outage{{Key: "routes " + destination, Why: "the route to " + destination + " " + what}}
}

// setRoute adds a route, or gives the one with its destination another target.
func (a *api) setRoute(have table, r v1beta1.Route) aws.Call {
	destination, target := destinationOf(r), strings.Join(targetsOf(r), ", ")
	var endpointID *string
	if strings.HasPrefix(value(r.GatewayID), "vpce-") {
		endpointID, r.GatewayID = r.GatewayID, nil // EC2 reports an endpoint as a gateway, but does not take it as one.
	}
	if r.NetworkInterfaceID != nil {
		r.InstanceID = nil
	}
	if !slices.ContainsFunc(have.Have.Routes, func(old v1beta1.Route) bool { return destinationOf(old) == destination }) {
		return step("add the route to "+destination+" through "+target, func(ctx context.Context) error {
			return a.createRoute.send(ctx, &sdk.CreateRouteInput{
				RouteTableId: &have.ID, DestinationCidrBlock: r.DestinationCIDRBlock, DestinationIpv6CidrBlock: r.DestinationIPv6CIDRBlock,
				GatewayId: r.GatewayID, VpcEndpointId: endpointID, NatGatewayId: r.NATGatewayID, EgressOnlyInternetGatewayId: r.EgressOnlyInternetGatewayID,
				InstanceId: r.InstanceID, LocalGatewayId: r.LocalGatewayID, NetworkInterfaceId: r.NetworkInterfaceID,
				TransitGatewayId: r.TransitGatewayID, VpcPeeringConnectionId: r.VPCPeeringConnectionID,
			})
		})
	}
	return step("send the route to "+destination+" through "+target, func(ctx context.Context) error {
		return a.replaceRoute.send(ctx, &sdk.ReplaceRouteInput{
			RouteTableId: &have.ID, DestinationCidrBlock: r.DestinationCIDRBlock, DestinationIpv6CidrBlock: r.DestinationIPv6CIDRBlock,
			GatewayId: r.GatewayID, VpcEndpointId: endpointID, NatGatewayId: r.NATGatewayID, EgressOnlyInternetGatewayId: r.EgressOnlyInternetGatewayID,
			InstanceId: r.InstanceID, LocalGatewayId: r.LocalGatewayID, NetworkInterfaceId: r.NetworkInterfaceID,
			TransitGatewayId: r.TransitGatewayID, VpcPeeringConnectionId: r.VPCPeeringConnectionID,
		})
	}, routeOutage(have, destination, "gets another target")...)
}

func (a *api) removeRoute(have table, r v1beta1.Route) aws.Call {
	return step("delete the route to "+destinationOf(r), func(ctx context.Context) error {
		return a.deleteRoute.send(ctx, &sdk.DeleteRouteInput{
			RouteTableId: &have.ID, DestinationCidrBlock: r.DestinationCIDRBlock, DestinationIpv6CidrBlock: r.DestinationIPv6CIDRBlock,
		})
	}, routeOutage(have, destinationOf(r), "is deleted")...)
}
