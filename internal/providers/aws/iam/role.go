package iam

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/document"
)

type (
	roleSpec    = v1beta1.RoleParameters
	roleStatus  = v1beta1.RoleObservation
	roleRemote  = kind.Remote[roleSpec, roleStatus]
	roleRequest = kind.Request[roleSpec]
)

// Role defines the Role kind.
func Role() kind.Definition[roleSpec, roleStatus] {
	return kind.Definition[roleSpec, roleStatus]{
		UngroupedMark: true,
		Validate: func(id string, want roleSpec) error {
			return cmp.Or(checkName("role", id), document.Check("assumeRolePolicyDocument", want.AssumeRolePolicyDocument),
				checkBoundary(want.PermissionsBoundary), checkTags(want.Tags))
		},
		CheckCreate: func(want roleSpec) error {
			if path := sdk.ToString(want.Path); belongsToAWS(path) {
				return fmt.Errorf("path: only AWS makes and deletes roles in %q: choose another", path)
			}
			return nil
		},
		Respell: func(want, have roleSpec) roleSpec {
			have.AssumeRolePolicyDocument = document.Respell(want.AssumeRolePolicyDocument, have.AssumeRolePolicyDocument)
			have.Description = respellEmpty(want.Description, have.Description)
			have.PermissionsBoundary = respellEmpty(want.PermissionsBoundary, have.PermissionsBoundary)
			return have
		},
		ActsAs:      func(id string, _ roleSpec) string { return roleIdentity(id) },
		CostlyList:  true,
		TakesTies:   true,
		Permissions: rolePermissions(),
	}
}

func belongsToAWS(path string) bool {
	return strings.HasPrefix(path, "/aws-service-role/") || strings.HasPrefix(path, "/aws-reserved/")
}

type roleClient struct{ api *iam.Client }

// NewRoleClient reaches the roles of the session's account.
func NewRoleClient(s *aws.Session) kind.Client[roleSpec, roleStatus] {
	return roleClient{aws.Client(s, iam.NewFromConfig)}
}

func (c roleClient) Get(ctx context.Context, id string, _ roleSpec) (roleRemote, error) {
	out, err := c.api.GetRole(ctx, &iam.GetRoleInput{RoleName: &id})
	if err != nil {
		return roleRemote{}, missing(err, "get role %q", id)
	}
	return observeRole(*out.Role)
}

func observeRole(role types.Role) (r roleRemote, err error) {
	r = roleRemote{
		ID: sdk.ToString(role.RoleName), UID: sdk.ToString(role.RoleId), Phase: kind.Available,
		Have: roleSpec{
			Description: nonEmpty(role.Description), MaxSessionDuration: role.MaxSessionDuration,
			Path: role.Path, PermissionsBoundary: boundaryARN(role.PermissionsBoundary),
		},
		Status:  roleStatus{ARN: sdk.ToString(role.Arn), RoleID: sdk.ToString(role.RoleId), CreateDate: timeOf(role.CreateDate)},
		Details: map[string]string{detailARN: sdk.ToString(role.Arn)},
	}
	if !strings.HasPrefix(r.Status.ARN, "arn:") {
		// For a moment IAM may give a new role's id in place of its ARN.
		r.Phase, r.Message, r.Status.ARN, r.Details = kind.Creating, "IAM does not show its ARN yet", "", nil
	}
	if used := role.RoleLastUsed; used != nil && used.LastUsedDate != nil {
		r.Status.RoleLastUsed = &v1beta1.RoleLastUsed{LastUsedDate: timeOf(used.LastUsedDate), Region: sdk.ToString(used.Region)}
	}
	r.Have.Tags, r.Mark = tagType.Split(role.Tags)
	r.Have.AssumeRolePolicyDocument, err = decodeDocument(role.AssumeRolePolicyDocument)
	return r, err
}

func (c roleClient) List(ctx context.Context) iter.Seq2[roleRemote, error] {
	return getEach(ctx, c, c.names)
}

// names leaves out the roles that AWS's services own, which nobody else can change.
func (c roleClient) names(ctx context.Context) ([]string, error) {
	var names []string
	for role, err := range c.all(ctx) {
		if err != nil {
			return nil, aws.Wrap(err, "list roles")
		}
		if !belongsToAWS(sdk.ToString(role.Path)) {
			names = append(names, sdk.ToString(role.RoleName))
		}
	}
	return names, nil
}

func (c roleClient) Create(ctx context.Context, r roleRequest) (kind.Result, error) {
	want := r.Want
	_, err := c.api.CreateRole(ctx, &iam.CreateRoleInput{
		RoleName: &r.ID, AssumeRolePolicyDocument: document.Sendable(want.AssumeRolePolicyDocument), Description: want.Description,
		MaxSessionDuration: want.MaxSessionDuration, Path: want.Path, PermissionsBoundary: nonEmpty(want.PermissionsBoundary),
		Tags: tagType.Marked(want.Tags, r.Mark),
	})
	return kind.Result{}, aws.Wrap(err, "create role %q", r.ID)
}

func (c roleClient) Update(ctx context.Context, r roleRequest, have roleRemote, delta kind.Delta[roleSpec]) (kind.Result, error) {
	set := delta.Set
	// The boundary goes first, so that a wider trust never meets the old one.
	if err := c.setBoundary(ctx, r.ID, set.PermissionsBoundary); err != nil {
		return kind.Result{}, aws.Wrap(err, "set the permissions boundary")
	}
	if text := set.AssumeRolePolicyDocument; text != "" {
		if _, err := c.api.UpdateAssumeRolePolicy(ctx, &iam.UpdateAssumeRolePolicyInput{RoleName: &r.ID, PolicyDocument: document.Sendable(text)}); err != nil {
			return kind.Result{}, aws.Wrap(err, "update the trust policy")
		}
	}
	if err := c.tagger(r.ID).Update(ctx, set.Tags, delta.Remove.Tags); err != nil {
		return kind.Result{}, err
	}
	if set.Description == nil && set.MaxSessionDuration == nil {
		return kind.Result{}, nil
	}
	// IAM may put back the default of whichever of the two is left out.
	_, err := c.api.UpdateRole(ctx, &iam.UpdateRoleInput{
		RoleName: &r.ID, Description: cmp.Or(set.Description, have.Have.Description),
		MaxSessionDuration: cmp.Or(set.MaxSessionDuration, have.Have.MaxSessionDuration),
	})
	return kind.Result{}, aws.Wrap(err, "update role %q", r.ID)
}

func (c roleClient) setBoundary(ctx context.Context, name string, arn *string) (err error) {
	switch {
	case arn == nil:
	case *arn == "":
		_, err = c.api.DeleteRolePermissionsBoundary(ctx, &iam.DeleteRolePermissionsBoundaryInput{RoleName: &name})
	default:
		_, err = c.api.PutRolePermissionsBoundary(ctx, &iam.PutRolePermissionsBoundaryInput{RoleName: &name, PermissionsBoundary: arn})
	}
	return err
}

func (c roleClient) SetMark(ctx context.Context, have roleRemote, m kind.Mark) (kind.Result, error) {
	return c.tagger(have.ID).SetMark(ctx, have.Mark, m)
}

func (c roleClient) tagger(name string) aws.Tagger {
	return aws.Tagger{
		Add: func(ctx context.Context, tags map[string]string) error {
			_, err := c.api.TagRole(ctx, &iam.TagRoleInput{RoleName: &name, Tags: tagType.List(tags)})
			return err
		},
		Remove: func(ctx context.Context, keys []string) error {
			_, err := c.api.UntagRole(ctx, &iam.UntagRoleInput{RoleName: &name, TagKeys: keys})
			return err
		},
	}
}

func (c roleClient) Delete(ctx context.Context, r roleRequest, _ roleRemote) (kind.Result, error) {
	_, err := c.api.DeleteRole(ctx, &iam.DeleteRoleInput{RoleName: &r.ID})
	if aws.HasCode(err, codeConflict) {
		// If these fail, IAM's own words will do.
		if arns, _ := c.attached(ctx, r.ID); len(arns) > 0 {
			return kind.Result{}, kind.Blocked.Errorf("the role still has policies attached: detach %s", strings.Join(arns, ", "))
		}
		if names, _ := c.inline(ctx, r.ID); len(names) > 0 {
			return kind.Result{}, kind.Blocked.Errorf("the role still has inline policies: delete %s", strings.Join(names, ", "))
		}
	}
	return kind.Result{}, missing(err, "delete role %q", r.ID)
}

func (c roleClient) mark(ctx context.Context, name string) (kind.Mark, error) {
	role, err := c.Get(ctx, name, roleSpec{})
	return role.Mark, err
}

func (c roleClient) attached(ctx context.Context, name string) ([]string, error) {
	arns, err := aws.Collect(ctx, iam.NewListAttachedRolePoliciesPaginator(c.api, &iam.ListAttachedRolePoliciesInput{RoleName: &name}),
		func(p *iam.ListAttachedRolePoliciesOutput) []string { return policyARNs(p.AttachedPolicies) })
	return arns, missing(err, "list the policies of role %q", name)
}

func (c roleClient) inline(ctx context.Context, name string) ([]string, error) {
	names, err := aws.Collect(ctx, iam.NewListRolePoliciesPaginator(c.api, &iam.ListRolePoliciesInput{RoleName: &name}),
		func(p *iam.ListRolePoliciesOutput) []string { return p.PolicyNames })
	return names, missing(err, "list the inline policies of role %q", name)
}

func (c roleClient) attach(ctx context.Context, name, arn string) error {
	_, err := c.api.AttachRolePolicy(ctx, &iam.AttachRolePolicyInput{RoleName: &name, PolicyArn: &arn})
	return err
}

func (c roleClient) detach(ctx context.Context, name, arn string) error {
	_, err := c.api.DetachRolePolicy(ctx, &iam.DetachRolePolicyInput{RoleName: &name, PolicyArn: &arn})
	return err
}
