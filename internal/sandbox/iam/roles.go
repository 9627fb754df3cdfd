package iam

import (
	"cmp"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	hour       = 3600
	maxSession = 12 * hour
)

func (s *Service) handleRoles() {
	t := s.roles
	query.Handle(&s.API, s.createRole)
	query.Handle(&s.API, s.getRole)
	query.Handle(&s.API, func(r *sim.Request, in *sdk.UpdateRoleInput) (*sdk.UpdateRoleOutput, error) {
		return &sdk.UpdateRoleOutput{}, t.update(r, in.RoleName, describe(in.Description, in.MaxSessionDuration))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.UpdateAssumeRolePolicyInput) (*sdk.UpdateAssumeRolePolicyOutput, error) {
		return &sdk.UpdateAssumeRolePolicyOutput{}, t.update(r, in.RoleName, s.trust(r, in.PolicyDocument))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DeleteRoleInput) (*sdk.DeleteRoleOutput, error) {
		return &sdk.DeleteRoleOutput{}, s.remove(t, r, in.RoleName)
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.TagRoleInput) (*sdk.TagRoleOutput, error) {
		return &sdk.TagRoleOutput{}, t.update(r, in.RoleName, tag(in.Tags))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.UntagRoleInput) (*sdk.UntagRoleOutput, error) {
		return &sdk.UntagRoleOutput{}, t.update(r, in.RoleName, untag(in.TagKeys))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListRoleTagsInput) (*sdk.ListRoleTagsOutput, error) {
		tags, err := t.tags(r, in.RoleName)
		return &sdk.ListRoleTagsOutput{Tags: tags}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.PutRolePermissionsBoundaryInput) (*sdk.PutRolePermissionsBoundaryOutput, error) {
		return &sdk.PutRolePermissionsBoundaryOutput{}, t.update(r, in.RoleName, s.bound(r, in.PermissionsBoundary))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DeleteRolePermissionsBoundaryInput) (*sdk.DeleteRolePermissionsBoundaryOutput, error) {
		return &sdk.DeleteRolePermissionsBoundaryOutput{}, t.update(r, in.RoleName, s.bound(r, nil))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.AttachRolePolicyInput) (*sdk.AttachRolePolicyOutput, error) {
		return &sdk.AttachRolePolicyOutput{}, t.update(r, in.RoleName, s.attach(r, in.PolicyArn))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DetachRolePolicyInput) (*sdk.DetachRolePolicyOutput, error) {
		return &sdk.DetachRolePolicyOutput{}, t.update(r, in.RoleName, s.detach(in.PolicyArn))
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListAttachedRolePoliciesInput) (*sdk.ListAttachedRolePoliciesOutput, error) {
		items, next, err := t.attached(r, in.RoleName, in.Marker, in.MaxItems)
		return &sdk.ListAttachedRolePoliciesOutput{AttachedPolicies: items, Marker: next, IsTruncated: next != nil}, err
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListRolesInput) (*sdk.ListRolesOutput, error) {
		items, next, err := page(r, t.under(r, in.PathPrefix), (*principal).key, in.Marker, in.MaxItems, listedRole)
		return &sdk.ListRolesOutput{Roles: items, Marker: next, IsTruncated: next != nil}, err
	})
}

// listedRole leaves out what only GetRole reports.
func listedRole(p *principal) types.Role {
	return types.Role{
		RoleName: &p.Name, RoleId: &p.ID, Arn: &p.ARN, Path: &p.Path, CreateDate: &p.Created,
		AssumeRolePolicyDocument: encoded(p.Trust), Description: p.Description, MaxSessionDuration: &p.MaxSession,
	}
}

func showRole(p *principal) *types.Role {
	role := listedRole(p)
	role.Tags, role.PermissionsBoundary, role.RoleLastUsed = p.Tags, p.showBoundary(), &p.LastUsed
	return &role
}

func describe(description *string, session *int32) func(*principal) error {
	return func(p *principal) error {
		p.Description, p.MaxSession = cmp.Or(description, p.Description), *cmp.Or(session, &p.MaxSession)
		if p.MaxSession < hour || p.MaxSession > maxSession || len(aws.ToString(description)) > 1000 {
			return invalid("MaxSessionDuration must be from %d to %d, and Description at most 1000 characters.", hour, maxSession)
		}
		return nil
	}
}

func (s *Service) trust(r *sim.Request, document *string) func(*principal) error {
	return func(p *principal) (err error) {
		p.Trust, err = s.trustPolicy(r.Caller, aws.ToString(document))
		return err
	}
}

func (s *Service) createRole(r *sim.Request, in *sdk.CreateRoleInput) (*sdk.CreateRoleOutput, error) {
	p, err := s.create(s.roles, r, in.RoleName, in.Path, s.trust(r, in.AssumeRolePolicyDocument),
		describe(in.Description, cmp.Or(in.MaxSessionDuration, new(int32(hour)))), s.bound(r, in.PermissionsBoundary), tag(in.Tags))
	return &sdk.CreateRoleOutput{Role: showRole(p)}, err
}

func (s *Service) getRole(r *sim.Request, in *sdk.GetRoleInput) (*sdk.GetRoleOutput, error) {
	p, err := s.roles.find(r, in.RoleName)
	if err != nil {
		return nil, err
	}
	role := showRole(p)
	if s.world.Awkward() && p.LastUsed.LastUsedDate == nil {
		role.RoleLastUsed = nil
	}
	// For a moment a new role may have its id for an ARN.
	if s.world.Awkward() && !s.world.Reached(p.Named) {
		role.Arn = role.RoleId
	}
	return &sdk.GetRoleOutput{Role: role}, nil
}
