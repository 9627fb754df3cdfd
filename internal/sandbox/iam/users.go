package iam

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func (s *Service) handleUsers() {
	t := s.users
	query.Handle(&s.API, s.createUser)
	query.Handle(&s.API, s.getUser)
	query.Handle(&s.API, s.updateUser)
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DeleteUserInput) (*sdk.DeleteUserOutput, error) {
		return &sdk.DeleteUserOutput{}, s.remove(t, r, in.UserName)
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.TagUserInput) (*sdk.TagUserOutput, error) {
		return &sdk.TagUserOutput{}, t.update(r, in.UserName, tag(in.Tags))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.UntagUserInput) (*sdk.UntagUserOutput, error) {
		return &sdk.UntagUserOutput{}, t.update(r, in.UserName, untag(in.TagKeys))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListUserTagsInput) (*sdk.ListUserTagsOutput, error) {
		tags, err := t.tags(r, in.UserName)
		return &sdk.ListUserTagsOutput{Tags: tags}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.PutUserPermissionsBoundaryInput) (*sdk.PutUserPermissionsBoundaryOutput, error) {
		return &sdk.PutUserPermissionsBoundaryOutput{}, t.update(r, in.UserName, s.bound(r, in.PermissionsBoundary))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DeleteUserPermissionsBoundaryInput) (*sdk.DeleteUserPermissionsBoundaryOutput, error) {
		return &sdk.DeleteUserPermissionsBoundaryOutput{}, t.update(r, in.UserName, s.bound(r, nil))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.AttachUserPolicyInput) (*sdk.AttachUserPolicyOutput, error) {
		return &sdk.AttachUserPolicyOutput{}, t.update(r, in.UserName, s.attach(r, in.PolicyArn))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DetachUserPolicyInput) (*sdk.DetachUserPolicyOutput, error) {
		return &sdk.DetachUserPolicyOutput{}, t.update(r, in.UserName, s.detach(in.PolicyArn))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListAttachedUserPoliciesInput) (*sdk.ListAttachedUserPoliciesOutput, error) {
		items, next, err := t.attached(r, in.UserName, in.Marker, in.MaxItems)
		return &sdk.ListAttachedUserPoliciesOutput{AttachedPolicies: items, Marker: next, IsTruncated: next != nil}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListUsersInput) (*sdk.ListUsersOutput, error) {
		items, next, err := page(r, t.under(r, in.PathPrefix), (*principal).key, in.Marker, in.MaxItems, listedUser)
		return &sdk.ListUsersOutput{Users: items, Marker: next, IsTruncated: next != nil}, err
	})
}

// listedUser leaves out what only GetUser reports.
func listedUser(p *principal) types.User {
	return types.User{UserName: &p.Name, UserId: &p.ID, Arn: &p.ARN, Path: &p.Path, CreateDate: &p.Created}
}

func showUser(p *principal) *types.User {
	user := listedUser(p)
	user.Tags, user.PermissionsBoundary = p.Tags, p.showBoundary()
	return &user
}

func (s *Service) createUser(r *sim.Request, in *sdk.CreateUserInput) (*sdk.CreateUserOutput, error) {
	p, err := s.create(s.users, r, in.UserName, in.Path, s.bound(r, in.PermissionsBoundary), tag(in.Tags))
	return &sdk.CreateUserOutput{User: showUser(p)}, err
}

// userOrCaller is for the calls whose user name defaults to the signing user's.
func userOrCaller(r *sim.Request, name *string) *string { return cmp.Or(name, new(baseName(r.ARN))) }

func (s *Service) getUser(r *sim.Request, in *sdk.GetUserInput) (*sdk.GetUserOutput, error) {
	p, err := s.users.find(r, userOrCaller(r, in.UserName))
	if err != nil {
		return nil, err
	}
	return &sdk.GetUserOutput{User: showUser(p)}, nil
}

func (s *Service) updateUser(r *sim.Request, in *sdk.UpdateUserInput) (*sdk.UpdateUserOutput, error) {
	if in.NewUserName != nil {
		return nil, invalid("The sandbox does not simulate renaming a user.")
	}
	return &sdk.UpdateUserOutput{}, s.users.update(r, in.UserName, func(p *principal) error {
		p.Path = cmp.Or(aws.ToString(in.NewPath), p.Path)
		if err := checkPath(p.Path); err != nil {
			return err
		}
		p.ARN = r.GlobalARN("iam", "user"+p.Path+p.Name)
		for _, k := range p.Keys {
			s.editKey(*k.AccessKeyId, func(c *sim.Credentials) { c.ARN = p.ARN })
		}
		return nil
	})
}
