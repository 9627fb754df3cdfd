package iam

import (
	"path"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// authorizationDetails pages users and roles together, the users first.
func (s *Service) authorizationDetails(r *sim.Request, in *sdk.GetAccountAuthorizationDetailsInput) (*sdk.GetAccountAuthorizationDetailsOutput, error) {
	type entity struct {
		*principal
		isRole bool
	}
	if len(in.Filter) == 0 || slices.ContainsFunc(in.Filter, func(t types.EntityType) bool { return t != types.EntityTypeUser && t != types.EntityTypeRole }) {
		return nil, invalid("The sandbox gives the details of the entity types User and Role only.")
	}
	var all []entity
	add := func(of types.EntityType, table principals) {
		for _, p := range table.All(r.Account) {
			if slices.Contains(in.Filter, of) {
				all = append(all, entity{p, of == types.EntityTypeRole})
			}
		}
	}
	add(types.EntityTypeUser, s.users)
	add(types.EntityTypeRole, s.roles)
	key := func(e entity) string {
		if e.isRole {
			return "2" + e.key()
		}
		return "1" + e.key()
	}
	shown, next, err := page(r, all, key, in.Marker, in.MaxItems, func(e entity) entity { return e })
	out := &sdk.GetAccountAuthorizationDetailsOutput{Marker: next, IsTruncated: next != nil}
	for _, e := range shown {
		if e.isRole {
			out.RoleDetailList = append(out.RoleDetailList, roleDetail(e.principal))
		} else {
			out.UserDetailList = append(out.UserDetailList, userDetail(e.principal))
		}
	}
	return out, err
}

// roleDetail has no description and no length of a session, as in IAM.
func roleDetail(p *principal) types.RoleDetail {
	d := types.RoleDetail{
		RoleName: &p.Name, RoleId: &p.ID, Arn: &p.ARN, Path: &p.Path, CreateDate: &p.Created, AssumeRolePolicyDocument: encoded(p.Trust),
		Tags: p.Tags, PermissionsBoundary: p.showBoundary(), RoleLastUsed: &p.LastUsed, AttachedManagedPolicies: attachedPolicies(p),
	}
	for _, inline := range p.Inline {
		d.RolePolicyList = append(d.RolePolicyList, types.PolicyDetail{PolicyName: &inline.Name, PolicyDocument: encoded(inline.Document)})
	}
	return d
}

func userDetail(p *principal) types.UserDetail {
	return types.UserDetail{
		UserName: &p.Name, UserId: &p.ID, Arn: &p.ARN, Path: &p.Path, CreateDate: &p.Created,
		Tags: p.Tags, PermissionsBoundary: p.showBoundary(), AttachedManagedPolicies: attachedPolicies(p),
	}
}

func attachedPolicies(p *principal) (all []types.AttachedPolicy) {
	for _, arn := range p.Attached {
		all = append(all, attachedPolicy(arn))
	}
	return all
}

func attachedPolicy(arn string) types.AttachedPolicy {
	return types.AttachedPolicy{PolicyArn: &arn, PolicyName: new(path.Base(arn))}
}
