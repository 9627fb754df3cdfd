package rds

import (
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// markStale flags, for a reboot, the instances whose own or cluster's group is the given one.
func (s *Service) markStale(ofCluster bool) func(scope, group string) {
	return func(scope, group string) {
		for _, m := range s.standAlones(scope) {
			if !ofCluster && m.Group == group {
				m.GroupStale = true
				s.putInstance(m)
			}
		}
		ids := s.indexes.clustersByParameterGroup.IDs(scope, group)
		if !ofCluster {
			ids = s.clusters.IDs(scope)
		}
		for _, c := range s.clustersNamed(scope, ids) {
			for _, m := range s.members(c) {
				switch {
				case ofCluster && *c.DB.DBClusterParameterGroup == group:
					m.ClusterGroupStale = true
				case !ofCluster && m.Group == group:
					m.GroupStale = true
				default:
					continue
				}
				s.putInstance(m)
			}
		}
	}
}

func (s *Service) handleClusterParameterGroups() {
	t, stale := s.clusterGroups, s.markStale(true)
	show := func(g *parameterGroup) *types.DBClusterParameterGroup {
		return &types.DBClusterParameterGroup{
			DBClusterParameterGroupName: &g.Name, DBClusterParameterGroupArn: &g.ARN, DBParameterGroupFamily: &g.Family, Description: &g.Description,
		}
	}
	query.Handle(&s.API, func(r *sim.Request, in *sdk.CreateDBClusterParameterGroupInput) (*sdk.CreateDBClusterParameterGroupOutput, error) {
		g, err := t.create(r, in.DBClusterParameterGroupName, in.DBParameterGroupFamily, in.Description, in.Tags)
		if err != nil {
			return nil, err
		}
		return &sdk.CreateDBClusterParameterGroupOutput{DBClusterParameterGroup: show(g)}, nil
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DescribeDBClusterParameterGroupsInput) (*sdk.DescribeDBClusterParameterGroupsOutput, error) {
		items, next, err := describe(t.resource, r, in.DBClusterParameterGroupName, in.Marker, in.MaxRecords, show)
		return &sdk.DescribeDBClusterParameterGroupsOutput{DBClusterParameterGroups: items, Marker: next}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DescribeDBClusterParametersInput) (*sdk.DescribeDBClusterParametersOutput, error) {
		items, next, err := t.parameters(r, in.DBClusterParameterGroupName, in.Source, in.Filters, in.Marker, in.MaxRecords)
		return &sdk.DescribeDBClusterParametersOutput{Parameters: items, Marker: next}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ModifyDBClusterParameterGroupInput) (*sdk.ModifyDBClusterParameterGroupOutput, error) {
		name := in.DBClusterParameterGroupName
		return &sdk.ModifyDBClusterParameterGroupOutput{DBClusterParameterGroupName: name}, t.change(r, name, in.Parameters, false, stale)
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ResetDBClusterParameterGroupInput) (*sdk.ResetDBClusterParameterGroupOutput, error) {
		name := in.DBClusterParameterGroupName
		return &sdk.ResetDBClusterParameterGroupOutput{DBClusterParameterGroupName: name}, t.reset(r, name, in.Parameters, val(in.ResetAllParameters), stale)
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DeleteDBClusterParameterGroupInput) (*sdk.DeleteDBClusterParameterGroupOutput, error) {
		uses := func(c *cluster, group string) bool { return *c.DB.DBClusterParameterGroup == group }
		return &sdk.DeleteDBClusterParameterGroupOutput{}, t.remove(r, in.DBClusterParameterGroupName, s.allClusters(r.Scope()), uses)
	})
}

func (s *Service) handleParameterGroups() {
	t, stale := s.instanceGroups, s.markStale(false)
	show := func(g *parameterGroup) *types.DBParameterGroup {
		return &types.DBParameterGroup{DBParameterGroupName: &g.Name, DBParameterGroupArn: &g.ARN, DBParameterGroupFamily: &g.Family, Description: &g.Description}
	}
	query.Handle(&s.API, func(r *sim.Request, in *sdk.CreateDBParameterGroupInput) (*sdk.CreateDBParameterGroupOutput, error) {
		g, err := t.create(r, in.DBParameterGroupName, in.DBParameterGroupFamily, in.Description, in.Tags)
		if err != nil {
			return nil, err
		}
		return &sdk.CreateDBParameterGroupOutput{DBParameterGroup: show(g)}, nil
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DescribeDBParameterGroupsInput) (*sdk.DescribeDBParameterGroupsOutput, error) {
		items, next, err := describe(t.resource, r, in.DBParameterGroupName, in.Marker, in.MaxRecords, show)
		return &sdk.DescribeDBParameterGroupsOutput{DBParameterGroups: items, Marker: next}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DescribeDBParametersInput) (*sdk.DescribeDBParametersOutput, error) {
		items, next, err := t.parameters(r, in.DBParameterGroupName, in.Source, in.Filters, in.Marker, in.MaxRecords)
		return &sdk.DescribeDBParametersOutput{Parameters: items, Marker: next}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ModifyDBParameterGroupInput) (*sdk.ModifyDBParameterGroupOutput, error) {
		name := in.DBParameterGroupName
		return &sdk.ModifyDBParameterGroupOutput{DBParameterGroupName: name}, t.change(r, name, in.Parameters, false, stale)
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ResetDBParameterGroupInput) (*sdk.ResetDBParameterGroupOutput, error) {
		name := in.DBParameterGroupName
		return &sdk.ResetDBParameterGroupOutput{DBParameterGroupName: name}, t.reset(r, name, in.Parameters, val(in.ResetAllParameters), stale)
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DeleteDBParameterGroupInput) (*sdk.DeleteDBParameterGroupOutput, error) {
		if err := s.checkUnusedByAlone(r, in.DBParameterGroupName, "InvalidDBParameterGroupState", func(m *instance) string { return m.Group }); err != nil {
			return nil, err
		}
		uses := func(c *cluster, group string) bool {
			return val(c.PendingInstanceGroup) == group || slices.ContainsFunc(s.members(c), func(m *instance) bool { return m.Group == group })
		}
		return &sdk.DeleteDBParameterGroupOutput{}, t.remove(r, in.DBParameterGroupName, s.allClusters(r.Scope()), uses)
	})
}
