package rds

import (
	"context"
	"iter"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var clusterGroupNoun = aws.Noun{Name: "DB cluster parameter group", NotFound: []string{parameterGroupNotFound, clusterGroupNotFound}}

type (
	clusterGroupSpec   = v1alpha1.DBClusterParameterGroupParameters
	clusterGroupStatus = v1alpha1.DBClusterParameterGroupObservation
)

// ClusterParameterGroup defines DBClusterParameterGroup.
func ClusterParameterGroup() kind.Definition[clusterGroupSpec, clusterGroupStatus] {
	return groupDefinition[clusterGroupSpec, clusterGroupStatus](clusterGroupNoun)
}

// NewClusterParameterGroupClient reaches the cluster parameter groups of a session's account and region.
func NewClusterParameterGroupClient(s *aws.Session) kind.Client[clusterGroupSpec, clusterGroupStatus] {
	return groupClient[clusterGroupSpec, clusterGroupStatus]{newService(s), clusterGroups(newService(s))}
}

type clusterGroups service

func (clusterGroups) noun() aws.Noun { return clusterGroupNoun }

func (clusterGroups) arn(s clusterGroupStatus) string { return s.DBClusterParameterGroupARN }

func (clusterGroups) status(g groupRow) clusterGroupStatus {
	return clusterGroupStatus{DBClusterParameterGroupName: g.name, DBClusterParameterGroupARN: g.arn, DBParameterGroupFamily: g.family}
}

func (c clusterGroups) describe(ctx context.Context, id *string) iter.Seq2[groupRow, error] {
	in := &sdk.DescribeDBClusterParameterGroupsInput{DBClusterParameterGroupName: id}
	return aws.Rows(ctx, sdk.NewDescribeDBClusterParameterGroupsPaginator(c.api, in), func(page *sdk.DescribeDBClusterParameterGroupsOutput) (groups []groupRow) {
		for _, g := range page.DBClusterParameterGroups {
			groups = append(groups, groupRow{value(g.DBClusterParameterGroupName), value(g.DBClusterParameterGroupArn), value(g.DBParameterGroupFamily), value(g.Description)})
		}
		return groups
	})
}

func (c clusterGroups) parameters(ctx context.Context, id string, source *string, filters []types.Filter) iter.Seq2[types.Parameter, error] {
	in := &sdk.DescribeDBClusterParametersInput{DBClusterParameterGroupName: &id, Source: source, Filters: filters}
	return aws.Rows(ctx, sdk.NewDescribeDBClusterParametersPaginator(c.api, in),
		func(page *sdk.DescribeDBClusterParametersOutput) []types.Parameter { return page.Parameters })
}

func (c clusterGroups) create(ctx context.Context, g groupRow, tags []types.Tag) error {
	_, err := c.api.CreateDBClusterParameterGroup(ctx, &sdk.CreateDBClusterParameterGroupInput{
		DBClusterParameterGroupName: &g.name, DBParameterGroupFamily: &g.family, Description: &g.description, Tags: tags,
	})
	return err
}

func (c clusterGroups) modify(ctx context.Context, id string, parameters []types.Parameter) error {
	_, err := c.api.ModifyDBClusterParameterGroup(ctx, &sdk.ModifyDBClusterParameterGroupInput{DBClusterParameterGroupName: &id, Parameters: parameters})
	return err
}

func (c clusterGroups) reset(ctx context.Context, id string, parameters []types.Parameter) error {
	_, err := c.api.ResetDBClusterParameterGroup(ctx, &sdk.ResetDBClusterParameterGroupInput{DBClusterParameterGroupName: &id, Parameters: parameters, ResetAllParameters: new(false)})
	return err
}

func (c clusterGroups) remove(ctx context.Context, id string) error {
	_, err := c.api.DeleteDBClusterParameterGroup(ctx, &sdk.DeleteDBClusterParameterGroupInput{DBClusterParameterGroupName: &id})
	if !aws.HasCode(err, "InvalidDBParameterGroupState") {
		return err
	}
	return service(c).usedByClusters(ctx, err, func(row types.DBCluster) bool { return value(row.DBClusterParameterGroup) == id })
}
