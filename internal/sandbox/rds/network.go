package rds

import (
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// Network is what RDS asks of EC2.
type Network interface {
	// Locate reports false only for a subnet or a security group that is known not to exist.
	Locate(scope, id string) (at sim.Placement, exists bool)
}

// place gives a subnet group the zones and the VPC of those subnets that EC2 knows.
func (s *Service) place(scope string, g *types.DBSubnetGroup) error {
	var vpcID string
	zones, allKnown := map[string]bool{}, true
	for i, n := range g.Subnets {
		at, exists := s.Network.Locate(scope, *n.SubnetIdentifier)
		switch {
		case !exists:
			return refused("InvalidSubnet", "Subnet %s is invalid.", *n.SubnetIdentifier)
		case at.VPCID == "":
			allKnown = false
			continue
		case vpcID != "" && vpcID != at.VPCID:
			return refused("InvalidSubnet", "The subnets belong to different VPCs.")
		}
		vpcID, zones[at.Zone] = at.VPCID, true
		g.Subnets[i].SubnetAvailabilityZone, g.VpcId = &types.AvailabilityZone{Name: &at.Zone}, &at.VPCID
	}
	if allKnown && len(zones) < 2 {
		return refused("DBSubnetGroupDoesNotCoverEnoughAZs", "A DB subnet group must cover at least 2 availability zones.")
	}
	return nil
}

// vpcOf returns a subnet group's VPC, if EC2 knows that.
func (s *Service) vpcOf(scope string, g *subnetGroup) string {
	if g == nil {
		return ""
	}
	at, _ := s.Network.Locate(scope, *g.DB.Subnets[0].SubnetIdentifier)
	return at.VPCID
}

// checkSecurityGroups refuses a call whose groups have gone, or lie outside the VPC of the subnet group that it names.
func (s *Service) checkSecurityGroups(r *sim.Request) error {
	vpcID := s.vpcOf(r.Scope(), s.subnetGroups.Get(r.Scope(), strings.ToLower(r.Params.Get("DBSubnetGroupName"))))
	for _, id := range securityGroupsIn(r.Params) {
		switch at, exists := s.Network.Locate(r.Scope(), id); {
		case !exists:
			return invalidValue("Invalid security group , groupId= %s, groupName=.", id)
		case vpcID != "" && at.VPCID != "" && at.VPCID != vpcID:
			return invalidCombination("The DB instance and EC2 security group are in different VPCs. The DB instance is in %s and the EC2 security group is in %s", vpcID, at.VPCID)
		}
	}
	return nil
}

func securityGroupsIn(params url.Values) (ids []string) {
	for name, values := range params {
		if strings.HasPrefix(name, "VpcSecurityGroupIds.") {
			ids = append(ids, values...)
		}
	}
	slices.Sort(ids)
	return ids
}

// Interfaces returns the network interfaces that RDS has in a scope: one for each instance, and one that
// holds the groups of a cluster with no member. In the awkward mode a deleted cluster's stays for a while.
// Given the id of a subnet or a security group, it leaves out the clusters that do not use it. Call it inside Do.
func (s *Service) Interfaces(scope, using string) (all []sim.NetworkInterface) {
	add := func(key, subnetGroupName, zone string, groups []types.VpcSecurityGroupMembership, public bool) {
		n := sim.NetworkInterface{Key: scope + "/" + key, Description: "RDSNetworkInterface", Public: public, ByService: true}
		if g := s.subnetGroups.Get(scope, subnetGroupName); g != nil {
			inZone := slices.IndexFunc(g.DB.Subnets, func(n types.Subnet) bool { return *n.SubnetAvailabilityZone.Name == zone })
			n.SubnetID = *g.DB.Subnets[max(inZone, 0)].SubnetIdentifier
		}
		for _, g := range groups {
			n.GroupIDs = append(n.GroupIDs, *g.VpcSecurityGroupId)
		}
		all = append(all, n)
	}
	clusters := s.clustersUsing(scope, using)
	if using == "" {
		clusters = s.clusters.IDs(scope)
	}
	instances := slices.Clone(s.indexes.instancesByCluster.IDs(scope, ""))
	for _, id := range clusters {
		instances = append(instances, s.indexes.instancesByCluster.IDs(scope, id)...)
	}
	served := map[string]bool{}
	for _, id := range instances {
		if m, c := s.member(scope, id); m != nil {
			db := s.showInstance(m, c)
			served[val(db.DBClusterIdentifier)] = true
			add("db:"+id, val(val(db.DBSubnetGroup).DBSubnetGroupName), val(db.AvailabilityZone), db.VpcSecurityGroups, val(db.PubliclyAccessible))
		}
	}
	for _, c := range s.clustersNamed(scope, clusters) {
		if !served[c.id()] {
			add("cluster:"+c.id(), *c.DB.DBSubnetGroup, "", c.DB.VpcSecurityGroups, false)
		}
	}
	for _, key := range s.held.IDs(scope) {
		if name, is := strings.CutPrefix(key, "subgrp:"); is && !s.world.Reached(*s.held.Get(scope, key)) {
			add(key, name, "", nil, false)
		}
	}
	return all
}
