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
	DB   types.DBSubnetGroup
	Tags []types.Tag
}

func (s *Service) handleSubnetGroups() {
	query.Handle(&s.API, s.createSubnetGroup)
	query.Handle(&s.API, s.describeSubnetGroups)
	query.Handle(&s.API, s.modifySubnetGroup)
	query.Handle(&s.API, s.deleteSubnetGroup)
}

func subnetGroupNotFound(name *string) error {
	return notFound("DBSubnetGroupNotFoundFault", "DB subnet group", name)
}

// subnets stands in for EC2: every well-formed id exists, and a group's subnets take the zones in turn.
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
		DBSubnetGroupName: &name, DBSubnetGroupArn: new(r.RegionalARN("rds", "subgrp:"+name)), DBSubnetGroupDescription: in.DBSubnetGroupDescription,
		SubnetGroupStatus: new("Complete"), Subnets: list, SupportedNetworkTypes: []string{"IPV4"}, VpcId: new("vpc-" + digest(r.Scope())[:17]),
	}}
	s.subnetGroups.Put(r.Scope(), name, g)
	return &sdk.CreateDBSubnetGroupOutput{DBSubnetGroup: &g.DB}, nil
}

func (s *Service) describeSubnetGroups(r *sim.Request, in *sdk.DescribeDBSubnetGroupsInput) (*sdk.DescribeDBSubnetGroupsOutput, error) {
	ids := s.subnetGroups.IDs(r.Scope())
	if name := in.DBSubnetGroupName; name != nil {
		if ids = []string{key(r.Caller, name)}; s.subnetGroups.Get(r.Scope(), ids[0]) == nil {
			return nil, subnetGroupNotFound(name)
		}
	}
	items, next, err := page(r, ids, in.Marker, in.MaxRecords, func(id string) *types.DBSubnetGroup { return &s.subnetGroups.Get(r.Scope(), id).DB })
	return &sdk.DescribeDBSubnetGroupsOutput{DBSubnetGroups: items, Marker: next}, err
}

func (s *Service) modifySubnetGroup(r *sim.Request, in *sdk.ModifyDBSubnetGroupInput) (*sdk.ModifyDBSubnetGroupOutput, error) {
	name := key(r.Caller, in.DBSubnetGroupName)
	g := s.subnetGroups.Get(r.Scope(), name)
	if g == nil {
		return nil, subnetGroupNotFound(in.DBSubnetGroupName)
	}
	list, err := subnets(r.Region, in.SubnetIds)
	if err != nil {
		return nil, err
	}
	g.DB.Subnets = list
	set(&g.DB.DBSubnetGroupDescription, in.DBSubnetGroupDescription)
	s.subnetGroups.Put(r.Scope(), name, g)
	return &sdk.ModifyDBSubnetGroupOutput{DBSubnetGroup: &g.DB}, nil
}

func (s *Service) deleteSubnetGroup(r *sim.Request, in *sdk.DeleteDBSubnetGroupInput) (*sdk.DeleteDBSubnetGroupOutput, error) {
	name := key(r.Caller, in.DBSubnetGroupName)
	if s.subnetGroups.Get(r.Scope(), name) == nil {
		return nil, subnetGroupNotFound(in.DBSubnetGroupName)
	}
	for _, c := range s.allClusters(r.Scope()) {
		if *c.DB.DBSubnetGroup == name {
			return nil, refused("InvalidDBSubnetGroupStateFault", "Cannot delete the subnet group %s: DB cluster %s is still using it.", name, c.id())
		}
	}
	s.subnetGroups.Delete(r.Scope(), name)
	return &sdk.DeleteDBSubnetGroupOutput{}, nil
}
