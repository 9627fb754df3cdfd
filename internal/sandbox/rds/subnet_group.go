package rds

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const maxSubnets = 20

var subnetGroupPattern = regexp.MustCompile(`^[a-z][a-z0-9._ -]{0,254}$`)

type subnetGroup struct {
	DB    types.DBSubnetGroup
	Tags  []types.Tag
	Stale stale[subnetGroup] `json:",omitzero"`
}

func (s *Service) handleSubnetGroups() {
	s.subnetGroups = newResource(s, "rds/subnet-groups", "subgrp", "DBSubnetGroupNotFoundFault", "DB subnet group", func(g *subnetGroup) *[]types.Tag { return &g.Tags })
	s.subnetGroups.lag = func(g *subnetGroup) *stale[subnetGroup] { return &g.Stale }
	query.Handle(&s.API, s.createSubnetGroup)
	query.Handle(&s.API, s.modifySubnetGroup)
	query.Handle(&s.API, s.deleteSubnetGroup)
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DescribeDBSubnetGroupsInput) (*sdk.DescribeDBSubnetGroupsOutput, error) {
		items, next, err := describe(s.subnetGroups, r, in.DBSubnetGroupName, in.Marker, in.MaxRecords, func(g *subnetGroup) *types.DBSubnetGroup { return &g.DB })
		return &sdk.DescribeDBSubnetGroupsOutput{DBSubnetGroups: items, Marker: next}, err
	})
}

// subnets takes every well-formed id, and gives the subnets the zones in turn. place corrects that for those that EC2 knows.
func subnets(region string, ids []string) ([]types.Subnet, error) {
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))
	zones := fillZones(region, nil)
	var list []types.Subnet
	for i, id := range ids {
		if !strings.HasPrefix(id, "subnet-") {
			return nil, refused("InvalidSubnet", "Subnet %s is invalid.", id)
		}
		list = append(list, types.Subnet{
			SubnetIdentifier: &id, SubnetStatus: new("Active"), SubnetAvailabilityZone: &types.AvailabilityZone{Name: &zones[i%len(zones)]},
		})
	}
	switch {
	case len(list) < 2:
		return nil, refused("DBSubnetGroupDoesNotCoverEnoughAZs", "A DB subnet group must cover at least 2 availability zones.")
	case len(list) > maxSubnets:
		return nil, refused("DBSubnetQuotaExceededFault", "A DB subnet group holds at most %d subnets.", maxSubnets)
	}
	return list, nil
}

func (s *Service) createSubnetGroup(r *sim.Request, in *sdk.CreateDBSubnetGroupInput) (*sdk.CreateDBSubnetGroupOutput, error) {
	name := strings.ToLower(val(in.DBSubnetGroupName))
	switch {
	case !subnetGroupPattern.MatchString(name) || name == defaultSubnetGroup:
		return nil, invalidValue("Invalid DB subnet group name: %s", name)
	case val(in.DBSubnetGroupDescription) == "":
		return nil, invalidValue("The parameter DBSubnetGroupDescription must be provided and must not be blank.")
	case s.subnetGroups.Get(r.Scope(), name) != nil:
		return nil, refused("DBSubnetGroupAlreadyExists", "The DB subnet group %s already exists.", name)
	}
	list, subnetErr := subnets(r.Region, in.SubnetIds)
	tags, tagErr := withTags(nil, in.Tags)
	if err := cmp.Or(subnetErr, tagErr); err != nil {
		return nil, err
	}
	g := &subnetGroup{Tags: tags, DB: types.DBSubnetGroup{
		DBSubnetGroupName: &name, DBSubnetGroupArn: new(s.subnetGroups.arn(r.Caller, name)), DBSubnetGroupDescription: in.DBSubnetGroupDescription,
		SubnetGroupStatus: new("Complete"), Subnets: list, SupportedNetworkTypes: []string{"IPV4"}, VpcId: new("vpc-" + digest(r.Scope())[:17]),
	}}
	if err := s.place(r.Scope(), &g.DB); err != nil {
		return nil, err
	}
	g.Stale.lagBehind(s, nil)
	s.subnetGroups.Put(r.Scope(), name, g)
	return &sdk.CreateDBSubnetGroupOutput{DBSubnetGroup: &g.DB}, nil
}

func (s *Service) modifySubnetGroup(r *sim.Request, in *sdk.ModifyDBSubnetGroupInput) (*sdk.ModifyDBSubnetGroupOutput, error) {
	g, findErr := s.subnetGroups.find(r.Caller, in.DBSubnetGroupName)
	list, err := subnets(r.Region, in.SubnetIds)
	if err := cmp.Or(findErr, err); err != nil {
		return nil, err
	}
	changed := g.DB
	changed.Subnets, changed.DBSubnetGroupDescription = list, cmp.Or(in.DBSubnetGroupDescription, g.DB.DBSubnetGroupDescription)
	if err := s.place(r.Scope(), &changed); err != nil {
		return nil, err
	}
	s.subnetGroups.keepForReads(g)
	g.DB = changed
	s.subnetGroups.Put(r.Scope(), *g.DB.DBSubnetGroupName, g)
	return &sdk.ModifyDBSubnetGroupOutput{DBSubnetGroup: &g.DB}, nil
}

func (s *Service) deleteSubnetGroup(r *sim.Request, in *sdk.DeleteDBSubnetGroupInput) (*sdk.DeleteDBSubnetGroupOutput, error) {
	if err := s.checkUnusedByAlone(r, in.DBSubnetGroupName, "InvalidDBSubnetGroupStateFault", func(m *instance) string { return m.Own.SubnetGroup }); err != nil {
		return nil, err
	}
	uses := func(c *cluster, group string) bool { return *c.DB.DBSubnetGroup == group }
	return &sdk.DeleteDBSubnetGroupOutput{}, s.subnetGroups.removeUnused(r, in.DBSubnetGroupName, "InvalidDBSubnetGroupStateFault", s.allClusters(r.Scope()), uses)
}
