package rds

import (
	"context"
	"iter"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var subnetGroupNoun = aws.Noun{Name: "DB subnet group", NotFound: []string{"DBSubnetGroupNotFoundFault"}}

type (
	subnetGroupSpec   = v1beta1.DBSubnetGroupParameters
	subnetGroupStatus = v1beta1.DBSubnetGroupObservation
	subnetGroup       = kind.Remote[subnetGroupSpec, subnetGroupStatus]
)

// SubnetGroup defines DBSubnetGroup.
func SubnetGroup() kind.Definition[subnetGroupSpec, subnetGroupStatus] {
	return kind.Definition[subnetGroupSpec, subnetGroupStatus]{
		UngroupedMark: true,
		CostlyList:    true,
		Validate: func(id string, want subnetGroupSpec) error {
			if len(id) > maxGroupName || !subnetGroupName.MatchString(id) {
				return illegalName(subnetGroupNoun, id, "up to 255 letters, digits, spaces and '._-', with a letter first")
			}
			return aws.CheckExpanded("subnetIds", want.SubnetIDs...)
		},
		CheckNewID: func(id string, _ subnetGroupSpec) error {
			if strings.EqualFold(id, "default") {
				return illegalName(subnetGroupNoun, id, "a name that RDS does not reserve")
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
		Permissions: subnetGroupPermissions(),
	}
}

// checkSubnets returns Blocked and not Invalid, because a selector may yet find more subnets.
func checkSubnets(want subnetGroupSpec) error {
	if len(want.SubnetIDs) < 2 {
		return kind.Blocked.Errorf("subnetIds needs subnets in at least two availability zones, and holds %d", len(want.SubnetIDs))
	}
	return nil
}

type subnetGroupClient struct {
	service
	aws.Reader[types.DBSubnetGroup, subnetGroupSpec, subnetGroupStatus]
}

// NewSubnetGroupClient reaches the subnet groups of a session's account and region.
func NewSubnetGroupClient(s *aws.Session) kind.Client[subnetGroupSpec, subnetGroupStatus] {
	c := subnetGroupClient{service: newService(s)}
	c.Noun, c.Read = subnetGroupNoun, c.readSubnetGroup
	c.Listed = func(row types.DBSubnetGroup) bool { return value(row.DBSubnetGroupName) != "default" }
	c.Describe = func(ctx context.Context, id *string) iter.Seq2[types.DBSubnetGroup, error] {
		return aws.Rows(ctx, sdk.NewDescribeDBSubnetGroupsPaginator(c.api, &sdk.DescribeDBSubnetGroupsInput{DBSubnetGroupName: id}),
			func(page *sdk.DescribeDBSubnetGroupsOutput) []types.DBSubnetGroup { return page.DBSubnetGroups })
	}
	return c
}

func (s service) readSubnetGroup(ctx context.Context, row types.DBSubnetGroup) (g subnetGroup, err error) {
	g = translateSubnetGroup(row)
	g.Have.Tags, g.Mark, err = s.readTags(ctx, row.DBSubnetGroupArn)
	return g, err
}

func translateSubnetGroup(row types.DBSubnetGroup) subnetGroup {
	g := subnetGroup{ID: value(row.DBSubnetGroupName), Phase: kind.Available, Have: subnetGroupSpec{Description: value(row.DBSubnetGroupDescription)}}
	g.Status = subnetGroupStatus{ARN: value(row.DBSubnetGroupArn), State: value(row.SubnetGroupStatus), VPCID: value(row.VpcId)}
	if !strings.EqualFold(g.Status.State, "Complete") {
		g.Phase, g.Message = kind.Degraded, "the subnet group has the status "+g.Status.State+": check that its subnets exist"
	}
	row.Subnets = slices.Clone(row.Subnets) // The row of a list is shared.
	sortBy(row.Subnets, func(n types.Subnet) string { return value(n.SubnetIdentifier) })
	for _, n := range row.Subnets {
		g.Have.SubnetIDs = append(g.Have.SubnetIDs, value(n.SubnetIdentifier))
		g.Status.Subnets = append(g.Status.Subnets, v1beta1.Subnet{SubnetID: value(n.SubnetIdentifier), SubnetStatus: value(n.SubnetStatus)})
	}
	return g
}

func (c subnetGroupClient) Create(ctx context.Context, r kind.Request[subnetGroupSpec]) (kind.Result, error) {
	_, err := c.api.CreateDBSubnetGroup(ctx, &sdk.CreateDBSubnetGroupInput{
		DBSubnetGroupName: &r.ID, DBSubnetGroupDescription: &r.Want.Description, SubnetIds: r.Want.SubnetIDs, Tags: tagType.Marked(r.Want.Tags, r.Mark),
	})
	return c.Noun.Wrote("create", r.ID, err)
}

func (c subnetGroupClient) Update(ctx context.Context, r kind.Request[subnetGroupSpec], have subnetGroup, delta kind.Delta[subnetGroupSpec]) (kind.Result, error) {
	set := delta.Set
	if err := c.tagger(have.Status.ARN).Update(ctx, set.Tags, delta.Remove.Tags); err != nil || (set.Description == "" && set.SubnetIDs == nil) {
		return kind.Result{}, err
	}
	if set.SubnetIDs == nil {
		set.SubnetIDs = have.Have.SubnetIDs // RDS requires the subnets even where they stay.
	}
	_, err := c.api.ModifyDBSubnetGroup(ctx, &sdk.ModifyDBSubnetGroupInput{DBSubnetGroupName: &r.ID, DBSubnetGroupDescription: nonEmpty(&set.Description), SubnetIds: set.SubnetIDs})
	return c.Noun.Wrote("modify", r.ID, err)
}

func (c subnetGroupClient) SetMark(ctx context.Context, have subnetGroup, m kind.Mark) (kind.Result, error) {
	return c.tagger(have.Status.ARN).SetMark(ctx, have.Mark, m)
}

func (c subnetGroupClient) Delete(ctx context.Context, r kind.Request[subnetGroupSpec], have subnetGroup) (kind.Result, error) {
	_, err := c.api.DeleteDBSubnetGroup(ctx, &sdk.DeleteDBSubnetGroupInput{DBSubnetGroupName: &r.ID})
	if aws.HasCode(err, "InvalidDBSubnetGroupStateFault") {
		err = c.usedByClusters(ctx, err, func(row types.DBCluster) bool { return value(row.DBSubnetGroup) == have.ID })
	}
	if aws.HasCode(err, "InvalidDBSubnetGroupStateFault") {
		uses := func(row types.DBInstance) bool { return value(value(row.DBSubnetGroup).DBSubnetGroupName) == have.ID }
		err = usedBy(err, instanceNoun, c.instances(ctx, &sdk.DescribeDBInstancesInput{}), uses, func(row types.DBInstance) *string { return row.DBInstanceIdentifier })
	}
	return c.Noun.Deleted(r.ID, err)
}
