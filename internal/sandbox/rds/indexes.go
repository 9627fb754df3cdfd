package rds

import (
	"slices"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// indexes keep a call about one resource from reading all the others.
type indexes struct {
	// instancesByCluster has the stand-alone instances under "".
	instancesByCluster                                                       *sim.Index[instance]
	clustersBySubnetGroup, clustersBySecurityGroup, clustersByParameterGroup *sim.Index[cluster]
	groupsBySubnet                                                           *sim.Index[subnetGroup]
}

func (s *Service) declareIndexes() {
	s.indexes = indexes{
		instancesByCluster:       s.instances.Index(func(m *instance) []string { return []string{val(m.DB.DBClusterIdentifier)} }),
		clustersBySubnetGroup:    s.clusters.Index(func(c *cluster) []string { return []string{val(c.DB.DBSubnetGroup)} }),
		clustersByParameterGroup: s.clusters.Index(func(c *cluster) []string { return []string{val(c.DB.DBClusterParameterGroup)} }),
		clustersBySecurityGroup: s.clusters.Index(func(c *cluster) (ids []string) {
			for _, g := range c.DB.VpcSecurityGroups {
				ids = append(ids, val(g.VpcSecurityGroupId))
			}
			return ids
		}),
		groupsBySubnet: s.subnetGroups.Index(func(g *subnetGroup) (ids []string) {
			for _, n := range g.DB.Subnets {
				ids = append(ids, val(n.SubnetIdentifier))
			}
			return ids
		}),
	}
}

// clustersUsing returns the ids of the clusters that have a security group, or a subnet in their group.
func (s *Service) clustersUsing(scope, id string) []string {
	ids := slices.Clone(s.indexes.clustersBySecurityGroup.IDs(scope, id))
	for _, group := range s.indexes.groupsBySubnet.IDs(scope, id) {
		ids = append(ids, s.indexes.clustersBySubnetGroup.IDs(scope, group)...)
	}
	return ids
}

// instanceCandidates returns the ids of all instances that can pass the filters.
func (s *Service) instanceCandidates(c sim.Caller, filters []types.Filter) []string {
	for _, f := range filters {
		if val(f.Name) == "db-cluster-id" && len(f.Values) == 1 {
			return s.indexes.instancesByCluster.IDs(c.Scope(), key(c, &f.Values[0]))
		}
	}
	return s.instances.IDs(c.Scope())
}
