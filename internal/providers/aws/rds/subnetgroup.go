package rds

import (
	"context"
	"iter"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	subnetGroupNoun     = "DB subnet group"
	subnetGroupNotFound = "DBSubnetGroupNotFoundFault"
)

type (
	subnetGroupSpec   = v1beta1.DBSubnetGroupParameters
	subnetGroupStatus = v1beta1.DBSubnetGroupObservation
	subnetGroup       = kind.Remote[subnetGroupSpec, subnetGroupStatus]
)

// SubnetGroup defines DBSubnetGroup.
func SubnetGroup() kind.Definition[subnetGroupSpec, subnetGroupStatus] {
	return kind.Definition[subnetGroupSpec, subnetGroupStatus]{
		UngroupedMark: true,
		Validate: func(id string, _ subnetGroupSpec) error {
			if len(id) > maxGroupName || !subnetGroupName.MatchString(id) {
				return illegalName(subnetGroupNoun, id, "up to 255 letters, digits, spaces and '._-', with a letter first")
			}
			return nil
		},
		CheckCreate: checkSubnets,
		CheckUpdate: func(_ subnetGroupSpec, _ subnetGroup, delta kind.Delta[subnetGroupSpec]) error {
			if delta.Set.SubnetIDs == nil {
				return nil
			}
			return checkSubnets(delta.Set)
		},
		CostlyList: true,
		Actions: withTagActions("rds:DescribeDBSubnetGroups", "rds:DescribeDBClusters", "rds:ListTagsForResource",
			"rds:CreateDBSubnetGroup", "rds:ModifyDBSubnetGroup", "rds:DeleteDBSubnetGroup"),
	}
}

func checkSubnets(want subnetGroupSpec) error {
	if len(want.SubnetIDs) < 2 {
		// A selector may yet find more.
		return kind.Blocked.Errorf("subnetIds needs subnets in at least two availability zones, and holds %d", len(want.SubnetIDs))
	}
	return nil
}

type subnetGroupClient struct{ service }

// NewSubnetGroupClient reaches the subnet groups of a session's account and region.
func NewSubnetGroupClient(s *aws.Session) kind.Client[subnetGroupSpec, subnetGroupStatus] {
	return subnetGroupClient{newService(s)}
}

func (c subnetGroupClient) describe(ctx context.Context, id *string) iter.Seq2[types.DBSubnetGroup, error] {
	return rows(ctx, sdk.NewDescribeDBSubnetGroupsPaginator(c.api, &sdk.DescribeDBSubnetGroupsInput{DBSubnetGroupName: id}),
		func(page *sdk.DescribeDBSubnetGroupsOutput) []types.DBSubnetGroup { return page.DBSubnetGroups })
}

func (c subnetGroupClient) Get(ctx context.Context, id string, _ subnetGroupSpec) (subnetGroup, error) {
	row, err := only(c.describe(ctx, &id), subnetGroupNoun, id, subnetGroupNotFound)
	if err != nil {
		return subnetGroup{}, err
	}
	return c.read(ctx, row)
}

func (c subnetGroupClient) List(ctx context.Context) iter.Seq2[subnetGroup, error] {
	return remotes(c.describe(ctx, nil), subnetGroupNoun,
		func(row types.DBSubnetGroup) bool { return value(row.DBSubnetGroupName) != "default" },
		func(row types.DBSubnetGroup) (subnetGroup, error) { return c.read(ctx, row) })
}

func (c subnetGroupClient) read(ctx context.Context, row types.DBSubnetGroup) (g subnetGroup, err error) {
	g = subnetGroup{
		ID:     value(row.DBSubnetGroupName),
		Have:   subnetGroupSpec{Description: value(row.DBSubnetGroupDescription)},
		Status: subnetGroupStatus{ARN: value(row.DBSubnetGroupArn), State: value(row.SubnetGroupStatus), VPCID: value(row.VpcId)},
		Phase:  kind.Available,
	}
	if !strings.EqualFold(g.Status.State, "Complete") {
		g.Phase, g.Message = kind.Degraded, "the subnet group has the status "+g.Status.State+": check that its subnets exist"
	}
	sortBy(row.Subnets, func(s types.Subnet) string { return value(s.SubnetIdentifier) })
	for _, s := range row.Subnets {
		g.Have.SubnetIDs = append(g.Have.SubnetIDs, value(s.SubnetIdentifier))
		g.Status.Subnets = append(g.Status.Subnets, v1beta1.Subnet{SubnetID: value(s.SubnetIdentifier), SubnetStatus: value(s.SubnetStatus)})
	}
	g.Have.Tags, g.Mark, err = c.readTags(ctx, row.DBSubnetGroupArn)
	return g, err
}

func (c subnetGroupClient) Create(ctx context.Context, r kind.Request[subnetGroupSpec]) (kind.Result, error) {
	if strings.EqualFold(r.ID, "default") {
		return kind.Result{}, illegalName(subnetGroupNoun, r.ID, "a name that RDS does not reserve")
	}
	_, err := c.api.CreateDBSubnetGroup(ctx, &sdk.CreateDBSubnetGroupInput{
		DBSubnetGroupName:        &r.ID,
		DBSubnetGroupDescription: &r.Want.Description,
		SubnetIds:                r.Want.SubnetIDs,
		Tags:                     markedTags(r.Want.Tags, r.Mark),
	})
	return kind.Result{}, wrap(err, "create %s %q", subnetGroupNoun, r.ID)
}

func (c subnetGroupClient) Update(ctx context.Context, r kind.Request[subnetGroupSpec], have subnetGroup, delta kind.Delta[subnetGroupSpec]) (kind.Result, error) {
	set := delta.Set
	if err := c.updateTags(ctx, have.Status.ARN, set.Tags, delta.Remove.Tags); err != nil || (set.Description == "" && set.SubnetIDs == nil) {
		return kind.Result{}, err
	}
	in := &sdk.ModifyDBSubnetGroupInput{DBSubnetGroupName: &r.ID, DBSubnetGroupDescription: nonEmpty(&set.Description), SubnetIds: set.SubnetIDs}
	if in.SubnetIds == nil {
		// RDS requires the subnets even where they stay.
		in.SubnetIds = have.Have.SubnetIDs
	}
	_, err := c.api.ModifyDBSubnetGroup(ctx, in)
	return kind.Result{}, wrap(err, "modify %s %q", subnetGroupNoun, r.ID)
}

func (c subnetGroupClient) SetMark(ctx context.Context, have subnetGroup, m kind.Mark) (kind.Result, error) {
	return c.setMark(ctx, have.Status.ARN, have.Mark, m)
}

func (c subnetGroupClient) Delete(ctx context.Context, r kind.Request[subnetGroupSpec], have subnetGroup) (kind.Result, error) {
	_, err := c.api.DeleteDBSubnetGroup(ctx, &sdk.DeleteDBSubnetGroupInput{DBSubnetGroupName: &r.ID})
	if aws.HasCode(err, "InvalidDBSubnetGroupStateFault") {
		err = c.usedByClusters(ctx, err, func(row types.DBCluster) bool { return value(row.DBSubnetGroup) == have.ID })
	}
	return deleted(err, subnetGroupNoun, r.ID, subnetGroupNotFound)
}

func (s service) usedByClusters(ctx context.Context, refusal error, uses func(types.DBCluster) bool) error {
	return usedBy(refusal, clusterNoun, s.clusters(ctx, nil), uses,
		func(row types.DBCluster) *string { return row.DBClusterIdentifier })
}

// usedBy replaces RDS's refusal to delete a group with the names of its users,
// if they can be found.
func usedBy[Row any](refusal error, noun string, all iter.Seq2[Row, error], uses func(Row) bool, name func(Row) *string) error {
	const most = 10
	users, err := names(all, func(row Row) string {
		if !uses(row) {
			return ""
		}
		return value(name(row))
	})
	if err != nil || users == nil {
		return refusal
	}
	if len(users) > most {
		users = append(users[:most], "and others")
	}
	return kind.Blocked.Errorf("waiting for each %s that uses it to go: %s", noun, strings.Join(users, ", "))
}
