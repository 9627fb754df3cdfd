package rds

import (
	"context"
	"iter"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var instanceGroupNoun = aws.Noun{Name: "DB parameter group", NotFound: []string{parameterGroupNotFound}}

type (
	instanceGroupSpec   = v1alpha1.DBParameterGroupParameters
	instanceGroupStatus = v1alpha1.DBParameterGroupObservation
)

// InstanceParameterGroup defines DBParameterGroup.
func InstanceParameterGroup() kind.Definition[instanceGroupSpec, instanceGroupStatus] {
	return groupDefinition[instanceGroupSpec, instanceGroupStatus](instanceGroupNoun)
}

// NewInstanceParameterGroupClient reaches the instance parameter groups of a session's account and region.
func NewInstanceParameterGroupClient(s *aws.Session) kind.Client[instanceGroupSpec, instanceGroupStatus] {
	return groupClient[instanceGroupSpec, instanceGroupStatus]{newService(s), instanceGroups(newService(s))}
}

type instanceGroups service

func (instanceGroups) noun() aws.Noun { return instanceGroupNoun }

func (instanceGroups) arn(s instanceGroupStatus) string { return s.DBParameterGroupARN }

func (instanceGroups) status(g groupRow) instanceGroupStatus {
	return instanceGroupStatus{DBParameterGroupName: g.name, DBParameterGroupARN: g.arn, DBParameterGroupFamily: g.family}
}

func (c instanceGroups) describe(ctx context.Context, id *string) iter.Seq2[groupRow, error] {
	in := &sdk.DescribeDBParameterGroupsInput{DBParameterGroupName: id}
	return aws.Rows(ctx, sdk.NewDescribeDBParameterGroupsPaginator(c.api, in), func(page *sdk.DescribeDBParameterGroupsOutput) (groups []groupRow) {
		for _, g := range page.DBParameterGroups {
			groups = append(groups, groupRow{value(g.DBParameterGroupName), value(g.DBParameterGroupArn), value(g.DBParameterGroupFamily), value(g.Description)})
		}
		return groups
	})
}

func (c instanceGroups) parameters(ctx context.Context, id string, source *string, filters []types.Filter) iter.Seq2[types.Parameter, error] {
	in := &sdk.DescribeDBParametersInput{DBParameterGroupName: &id, Source: source, Filters: filters}
	return aws.Rows(ctx, sdk.NewDescribeDBParametersPaginator(c.api, in),
		func(page *sdk.DescribeDBParametersOutput) []types.Parameter { return page.Parameters })
}

func (c instanceGroups) create(ctx context.Context, g groupRow, tags []types.Tag) error {
	_, err := c.api.CreateDBParameterGroup(ctx, &sdk.CreateDBParameterGroupInput{
		DBParameterGroupName: &g.name, DBParameterGroupFamily: &g.family, Description: &g.description, Tags: tags,
	})
	return err
}

func (c instanceGroups) modify(ctx context.Context, id string, parameters []types.Parameter) error {
	_, err := c.api.ModifyDBParameterGroup(ctx, &sdk.ModifyDBParameterGroupInput{DBParameterGroupName: &id, Parameters: parameters})
	return err
}

func (c instanceGroups) reset(ctx context.Context, id string, parameters []types.Parameter) error {
	_, err := c.api.ResetDBParameterGroup(ctx, &sdk.ResetDBParameterGroupInput{DBParameterGroupName: &id, Parameters: parameters, ResetAllParameters: new(false)})
	return err
}

func (c instanceGroups) remove(ctx context.Context, id string) error {
	_, err := c.api.DeleteDBParameterGroup(ctx, &sdk.DeleteDBParameterGroupInput{DBParameterGroupName: &id})
	if !aws.HasCode(err, "InvalidDBParameterGroupState") {
		return err
	}
	uses := func(row types.DBInstance) bool {
		return slices.ContainsFunc(row.DBParameterGroups, func(g types.DBParameterGroupStatus) bool { return value(g.DBParameterGroupName) == id })
	}
	return usedBy(err, instanceNoun, service(c).instances(ctx, &sdk.DescribeDBInstancesInput{}), uses,
		func(row types.DBInstance) *string { return row.DBInstanceIdentifier })
}
