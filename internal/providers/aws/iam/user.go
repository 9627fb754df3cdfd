package iam

import (
	"cmp"
	"context"
	"iter"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type (
	userSpec    = v1beta1.UserParameters
	userStatus  = v1beta1.UserObservation
	userRemote  = kind.Remote[userSpec, userStatus]
	userRequest = kind.Request[userSpec]
)

// User defines the User kind.
func User() kind.Definition[userSpec, userStatus] {
	return kind.Definition[userSpec, userStatus]{
		UngroupedMark: true,
		Validate: func(id string, want userSpec) error {
			return cmp.Or(checkName("user", id), checkBoundary(want.PermissionsBoundary), checkTags(want.Tags))
		},
		Respell: func(want, have userSpec) userSpec {
			have.PermissionsBoundary = respellEmpty(want.PermissionsBoundary, have.PermissionsBoundary)
			return have
		},
		CostlyList:  true,
		TakesTies:   true,
		Permissions: userPermissions(),
	}
}

type userClient struct{ api *iam.Client }

// NewUserClient reaches the users of the session's account.
func NewUserClient(s *aws.Session) kind.Client[userSpec, userStatus] {
	return userClient{aws.Client(s, iam.NewFromConfig)}
}

func (c userClient) read(ctx context.Context, name string) (*types.User, error) {
	out, err := c.api.GetUser(ctx, &iam.GetUserInput{UserName: &name})
	if err != nil {
		return nil, missing(err, "get user %q", name)
	}
	return out.User, nil
}

func (c userClient) Get(ctx context.Context, id string, _ userSpec) (userRemote, error) {
	user, err := c.read(ctx, id)
	if err != nil {
		return userRemote{}, err
	}
	return observeUser(*user), nil
}

func observeUser(user types.User) userRemote {
	r := userRemote{
		ID: sdk.ToString(user.UserName), UID: sdk.ToString(user.UserId), Phase: kind.Available,
		Have:    userSpec{Path: user.Path, PermissionsBoundary: boundaryARN(user.PermissionsBoundary)},
		Status:  userStatus{ARN: sdk.ToString(user.Arn), UserID: sdk.ToString(user.UserId)},
		Details: map[string]string{detailARN: sdk.ToString(user.Arn)},
	}
	r.Have.Tags, r.Mark = tagType.Split(user.Tags)
	return r
}

func (c userClient) List(ctx context.Context) iter.Seq2[userRemote, error] {
	return getEach(ctx, c, c.names)
}

func (c userClient) names(ctx context.Context) ([]string, error) {
	names, err := aws.Collect(ctx, iam.NewListUsersPaginator(c.api, &iam.ListUsersInput{MaxItems: new(pageSize)}), func(p *iam.ListUsersOutput) (names []string) {
		for _, user := range p.Users {
			names = append(names, sdk.ToString(user.UserName))
		}
		return names
	})
	return names, aws.Wrap(err, "list users")
}

func (c userClient) Create(ctx context.Context, r userRequest) (kind.Result, error) {
	_, err := c.api.CreateUser(ctx, &iam.CreateUserInput{
		UserName: &r.ID, Path: r.Want.Path, PermissionsBoundary: nonEmpty(r.Want.PermissionsBoundary), Tags: tagType.Marked(r.Want.Tags, r.Mark),
	})
	return kind.Result{}, aws.Wrap(err, "create user %q", r.ID)
}

func (c userClient) Update(ctx context.Context, r userRequest, _ userRemote, delta kind.Delta[userSpec]) (kind.Result, error) {
	if err := c.setBoundary(ctx, r.ID, delta.Set.PermissionsBoundary); err != nil {
		return kind.Result{}, aws.Wrap(err, "set the permissions boundary")
	}
	if delta.Set.Path != nil {
		if _, err := c.api.UpdateUser(ctx, &iam.UpdateUserInput{UserName: &r.ID, NewPath: delta.Set.Path}); err != nil {
			return kind.Result{}, aws.Wrap(err, "move user %q", r.ID)
		}
	}
	return kind.Result{}, c.tagger(r.ID).Update(ctx, delta.Set.Tags, delta.Remove.Tags)
}

func (c userClient) setBoundary(ctx context.Context, name string, arn *string) (err error) {
	switch {
	case arn == nil:
	case *arn == "":
		_, err = c.api.DeleteUserPermissionsBoundary(ctx, &iam.DeleteUserPermissionsBoundaryInput{UserName: &name})
	default:
		_, err = c.api.PutUserPermissionsBoundary(ctx, &iam.PutUserPermissionsBoundaryInput{UserName: &name, PermissionsBoundary: arn})
	}
	return err
}

func (c userClient) SetMark(ctx context.Context, have userRemote, m kind.Mark) (kind.Result, error) {
	return c.tagger(have.ID).SetMark(ctx, have.Mark, m)
}

func (c userClient) tagger(name string) aws.Tagger {
	return aws.Tagger{
		Add: func(ctx context.Context, tags map[string]string) error {
			_, err := c.api.TagUser(ctx, &iam.TagUserInput{UserName: &name, Tags: tagType.List(tags)})
			return err
		},
		Remove: func(ctx context.Context, keys []string) error {
			_, err := c.api.UntagUser(ctx, &iam.UntagUserInput{UserName: &name, TagKeys: keys})
			return err
		},
	}
}

func (c userClient) Delete(ctx context.Context, r userRequest, _ userRemote) (kind.Result, error) {
	_, err := c.api.DeleteUser(ctx, &iam.DeleteUserInput{UserName: &r.ID})
	if aws.HasCode(err, codeConflict) {
		// If these fail, IAM's own words will do.
		blockers, _ := c.attached(ctx, r.ID)
		keys, _ := c.keys(ctx, r.ID)
		if blockers = append(blockers, keyIDs(keys)...); len(blockers) > 0 {
			return kind.Result{}, kind.Blocked.Errorf("the user still has policies or access keys: remove %s", strings.Join(blockers, ", "))
		}
	}
	return kind.Result{}, missing(err, "delete user %q", r.ID)
}

func (c userClient) keys(ctx context.Context, name string) ([]types.AccessKeyMetadata, error) {
	keys, err := aws.Collect(ctx, iam.NewListAccessKeysPaginator(c.api, &iam.ListAccessKeysInput{UserName: &name}),
		func(p *iam.ListAccessKeysOutput) []types.AccessKeyMetadata { return p.AccessKeyMetadata })
	return keys, missing(err, "list the access keys of user %q", name)
}

func (c userClient) mark(ctx context.Context, name string) (kind.Mark, error) {
	user, err := c.Get(ctx, name, userSpec{})
	return user.Mark, err
}

func (c userClient) attached(ctx context.Context, name string) ([]string, error) {
	arns, err := aws.Collect(ctx, iam.NewListAttachedUserPoliciesPaginator(c.api, &iam.ListAttachedUserPoliciesInput{UserName: &name}),
		func(p *iam.ListAttachedUserPoliciesOutput) []string { return policyARNs(p.AttachedPolicies) })
	return arns, missing(err, "list the policies of user %q", name)
}

func (c userClient) attach(ctx context.Context, name, arn string) error {
	_, err := c.api.AttachUserPolicy(ctx, &iam.AttachUserPolicyInput{UserName: &name, PolicyArn: &arn})
	return err
}

func (c userClient) detach(ctx context.Context, name, arn string) error {
	_, err := c.api.DetachUserPolicy(ctx, &iam.DetachUserPolicyInput{UserName: &name, PolicyArn: &arn})
	return err
}
