package iam

import (
	"context"
	"iter"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var (
	_ kind.Glancer[roleSpec, roleStatus]                     = roleClient{}
	_ kind.Glancer[userSpec, userStatus]                     = userClient{}
	_ kind.Glancer[inlineSpec, inlineStatus]                 = inlineClient{}
	_ kind.Glancer[policySpec, policyStatus]                 = policyClient{}
	_ kind.Glancer[roleAttachmentSpec, roleAttachmentStatus] = attachmentClient[roleAttachmentSpec, roleAttachmentStatus]{}
)

func fold(name *string) string { return strings.ToLower(sdk.ToString(name)) }

type detailsPage = iam.GetAccountAuthorizationDetailsOutput

// details finds a role or a user in the account's authorisation details, which hold its tags and policies too.
func details[Row any](ctx context.Context, api *iam.Client, entity types.EntityType, name string, rows func(*detailsPage) []Row, nameOf func(Row) string) (Row, bool, error) {
	return observe.Row(ctx, "details", fold(&name), func(ctx context.Context) iter.Seq2[Row, error] {
		in := &iam.GetAccountAuthorizationDetailsInput{Filter: []types.EntityType{entity}, MaxItems: new(pageSize)}
		return aws.Rows(ctx, iam.NewGetAccountAuthorizationDetailsPaginator(api, in), rows)
	}, nameOf)
}

func (c roleClient) details(ctx context.Context, name string) (types.RoleDetail, bool, error) {
	return details(ctx, c.api, types.EntityTypeRole, name,
		func(p *detailsPage) []types.RoleDetail { return p.RoleDetailList }, func(r types.RoleDetail) string { return fold(r.RoleName) })
}

func (c userClient) details(ctx context.Context, name string) (types.UserDetail, bool, error) {
	return details(ctx, c.api, types.EntityTypeUser, name,
		func(p *detailsPage) []types.UserDetail { return p.UserDetailList }, func(u types.UserDetail) string { return fold(u.UserName) })
}

// Glance needs the plain list too, since the details lack the description and the length of a session.
func (c roleClient) Glance(ctx context.Context, id string, _ roleSpec, _ *roleRemote) (roleRemote, bool, error) {
	detail, hasDetail, err := c.details(ctx, id)
	if err != nil {
		return roleRemote{}, false, err
	}
	role, listed, err := observe.Row(ctx, "roles", fold(&id), c.all, func(r types.Role) string { return fold(r.RoleName) })
	if !hasDetail || !listed || sdk.ToString(role.RoleId) != sdk.ToString(detail.RoleId) {
		return roleRemote{}, false, err
	}
	role.Tags, role.PermissionsBoundary, role.RoleLastUsed = detail.Tags, detail.PermissionsBoundary, detail.RoleLastUsed
	r, err := observeRole(role)
	return r, true, err
}

func (c roleClient) all(ctx context.Context) iter.Seq2[types.Role, error] {
	return aws.Rows(ctx, iam.NewListRolesPaginator(c.api, &iam.ListRolesInput{MaxItems: new(pageSize)}), func(p *iam.ListRolesOutput) []types.Role { return p.Roles })
}

func (c userClient) Glance(ctx context.Context, id string, _ userSpec, _ *userRemote) (userRemote, bool, error) {
	u, listed, err := c.details(ctx, id)
	return observeUser(types.User{UserName: u.UserName, UserId: u.UserId, Arn: u.Arn, Path: u.Path, PermissionsBoundary: u.PermissionsBoundary, Tags: u.Tags}), listed, err
}

func markOf(tags []types.Tag) kind.Mark { return kind.MarkFromTags(tagType.Map(tags)) }

func (c roleClient) listed(ctx context.Context, name string) ([]string, kind.Mark, bool, error) {
	role, has, err := c.details(ctx, name)
	return policyARNs(role.AttachedManagedPolicies), markOf(role.Tags), has, err
}

func (c userClient) listed(ctx context.Context, name string) ([]string, kind.Mark, bool, error) {
	user, has, err := c.details(ctx, name)
	return policyARNs(user.AttachedManagedPolicies), markOf(user.Tags), has, err
}

func (c attachmentClient[P, O]) Glance(ctx context.Context, id string, want P, _ *kind.Remote[P, O]) (kind.Remote[P, O], bool, error) {
	a := c.named(id, want)
	arns, mark, has, err := c.holders.listed(ctx, a.name)
	i := slices.IndexFunc(arns, func(arn string) bool { return strings.EqualFold(arn, a.policy) })
	if !has || i < 0 {
		return kind.Remote[P, O]{}, false, err
	}
	return c.observe(attachment{a.name, arns[i]}, mark), true, nil
}

func (c inlineClient) Glance(ctx context.Context, id string, _ inlineSpec, _ *inlineRemote) (inlineRemote, bool, error) {
	roleName, name := splitInline(id)
	role, listed, err := c.roles.details(ctx, roleName)
	i := slices.IndexFunc(role.RolePolicyList, func(p types.PolicyDetail) bool { return fold(p.PolicyName) == fold(&name) })
	if !listed || i < 0 {
		return inlineRemote{}, false, err
	}
	r, err := observeInline(sdk.ToString(role.RoleName), sdk.ToString(role.RolePolicyList[i].PolicyName), role.RolePolicyList[i].PolicyDocument)
	r.Mark = markOf(role.Tags)
	return r, true, err
}

// Glance takes the default version for the sign of a new document, since a version never changes.
func (c policyClient) Glance(ctx context.Context, id string, _ policySpec, last *policyRemote) (policyRemote, bool, error) {
	if last == nil {
		return policyRemote{}, false, nil
	}
	row, listed, err := observe.Row(ctx, "policies", id, c.all, func(p types.Policy) string { return sdk.ToString(p.Arn) })
	r := observePolicy(row)
	r.Have, r.Mark = last.Have, last.Mark
	return r, listed && r.UID == last.UID && r.Status.DefaultVersionID == last.Status.DefaultVersionID, err
}

func (c policyClient) all(ctx context.Context) iter.Seq2[types.Policy, error] {
	in := &iam.ListPoliciesInput{Scope: types.PolicyScopeTypeLocal, MaxItems: new(pageSize)}
	return aws.Rows(ctx, iam.NewListPoliciesPaginator(c.api, in), func(p *iam.ListPoliciesOutput) []types.Policy { return p.Policies })
}
