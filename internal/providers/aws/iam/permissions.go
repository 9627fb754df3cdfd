package iam

import (
	"cmp"

	sdk "github.com/aws/aws-sdk-go-v2/aws"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const withBoundary = "With `permissionsBoundary`"

func rolePermissions() kind.Permissions[roleSpec] {
	role := func(s kind.Subject[roleSpec]) []kind.Resource { return aws.Principals(s.At, "role", s.ID) }
	return kind.Permissions[roleSpec]{
		// An adopted role's path need not be in its spec, so the name says more than a guess at the ARN.
		Address: func(s kind.Subject[roleSpec]) string { return s.ID },
		Rules: []kind.Rule[roleSpec]{
			{For: kind.ToPlan | kind.ToList, Actions: []string{"iam:GetRole"}, On: role},
			{For: kind.ToList | kind.ToWatch, Actions: []string{"iam:ListRoles"}, On: kind.Everything[roleSpec]},
			detailsRule[roleSpec](),
			{For: kind.ToCreate, Actions: []string{"iam:CreateRole"}, On: role},
			{For: kind.ToUpdate, Actions: []string{"iam:UpdateAssumeRolePolicy"}, On: role},
			{
				For: kind.ToUpdate, Actions: []string{"iam:UpdateRole"}, When: "With `description` or `maxSessionDuration`",
				On: kind.If(func(p roleSpec) bool { return p.Description != nil || p.MaxSessionDuration != nil }, role),
			},
			{
				For: kind.ToUpdate, Actions: []string{"iam:PutRolePermissionsBoundary"}, When: withBoundary,
				On: kind.If(func(p roleSpec) bool { return nonEmpty(p.PermissionsBoundary) != nil }, role),
			},
			{
				For: kind.ToUpdate, Actions: []string{"iam:DeleteRolePermissionsBoundary"}, When: withBoundary + " empty",
				On: kind.If(func(p roleSpec) bool { return isEmpty(p.PermissionsBoundary) }, role),
			},
			{For: kind.ToDelete, Actions: []string{"iam:DeleteRole", "iam:ListAttachedRolePolicies", "iam:ListRolePolicies"}, On: role},
			{For: kind.ToWrite, Actions: []string{"iam:TagRole", "iam:UntagRole"}, On: role},
		},
	}
}

func detailsRule[P any]() kind.Rule[P] {
	return kind.Rule[P]{For: kind.ToWatch, Actions: []string{"iam:GetAccountAuthorizationDetails"}, On: kind.Everything[P]}
}

func isEmpty(s *string) bool { return s != nil && *s == "" }

func userPermissions() kind.Permissions[userSpec] {
	user := func(s kind.Subject[userSpec]) []kind.Resource { return aws.Principals(s.At, "user", s.ID) }
	return kind.Permissions[userSpec]{Rules: []kind.Rule[userSpec]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"iam:GetUser"}, On: user},
		{For: kind.ToList, Actions: []string{"iam:ListUsers"}, On: kind.Everything[userSpec]},
		detailsRule[userSpec](),
		{For: kind.ToCreate, Actions: []string{"iam:CreateUser"}, On: user},
		{For: kind.ToUpdate, Actions: []string{"iam:UpdateUser"}, When: "With `path`", On: kind.If(func(p userSpec) bool { return p.Path != nil }, user)},
		{
			For: kind.ToUpdate, Actions: []string{"iam:PutUserPermissionsBoundary"}, When: withBoundary,
			On: kind.If(func(p userSpec) bool { return nonEmpty(p.PermissionsBoundary) != nil }, user),
		},
		{
			For: kind.ToUpdate, Actions: []string{"iam:DeleteUserPermissionsBoundary"}, When: withBoundary + " empty",
			On: kind.If(func(p userSpec) bool { return isEmpty(p.PermissionsBoundary) }, user),
		},
		{For: kind.ToDelete, Actions: []string{"iam:DeleteUser", "iam:ListAccessKeys", "iam:ListAttachedUserPolicies"}, On: user},
		{For: kind.ToWrite, Actions: []string{"iam:TagUser", "iam:UntagUser"}, On: user},
	}}
}

func policyPermissions() kind.Permissions[policySpec] {
	address := func(s kind.Subject[policySpec]) string {
		if s.ID != kind.AnyText {
			return s.ID
		}
		return aws.GlobalARN(s.At, "iam", "policy"+cmp.Or(sdk.ToString(s.Want.Path), "/")+s.Want.Name)
	}
	policy := func(s kind.Subject[policySpec]) []kind.Resource { return aws.Resources(address(s)) }
	return kind.Permissions[policySpec]{Address: address, Rules: []kind.Rule[policySpec]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"iam:GetPolicy", "iam:GetPolicyVersion"}, On: policy},
		{For: kind.ToList | kind.ToWatch, Actions: []string{"iam:ListPolicies"}, On: kind.Everything[policySpec]},
		{For: kind.ToCreate, Actions: []string{"iam:CreatePolicy"}, On: policy},
		{For: kind.ToUpdate, Actions: []string{"iam:CreatePolicyVersion"}, On: policy},
		{For: kind.ToUpdate | kind.ToDelete, Actions: []string{"iam:DeletePolicyVersion", "iam:ListPolicyVersions"}, On: policy},
		{For: kind.ToDelete, Actions: []string{"iam:DeletePolicy"}, On: policy},
		{For: kind.ToWrite, Actions: []string{"iam:TagPolicy", "iam:UntagPolicy"}, On: policy},
	}}
}

func keyPermissions() kind.Permissions[keySpec] {
	user := func(s kind.Subject[keySpec]) []kind.Resource {
		return aws.Principals(s.At, "user", cmp.Or(s.Want.UserName, kind.AnyText))
	}
	return kind.Permissions[keySpec]{Rules: []kind.Rule[keySpec]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"iam:GetUser", "iam:ListAccessKeys"}, On: user},
		{For: kind.ToPlan, Actions: []string{"iam:GetAccessKeyLastUsed"}, On: user},
		{For: kind.ToList, Actions: []string{"iam:ListUsers"}, On: kind.Everything[keySpec]},
		{For: kind.ToCreate, Actions: []string{"iam:CreateAccessKey"}, On: user},
		{
			For: kind.ToCreate | kind.ToUpdate, Actions: []string{"iam:UpdateAccessKey"}, When: "With `accessKeyStatus`",
			On: kind.If(func(p keySpec) bool { return p.Status != "" }, user),
		},
		// A create replaces a key whose secret was lost.
		{For: kind.ToCreate | kind.ToDelete, Actions: []string{"iam:DeleteAccessKey", "iam:TagUser", "iam:UntagUser"}, On: user},
	}}
}

func inlinePermissions() kind.Permissions[inlineSpec] {
	role := func(s kind.Subject[inlineSpec]) []kind.Resource {
		name, _ := splitInline(s.ID)
		return aws.Principals(s.At, "role", cmp.Or(name, s.Want.RoleName, kind.AnyText))
	}
	return kind.Permissions[inlineSpec]{Rules: []kind.Rule[inlineSpec]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"iam:GetRole", "iam:GetRolePolicy"}, On: role},
		{For: kind.ToList, Actions: []string{"iam:ListRolePolicies", "iam:ListRoles"}, On: kind.Everything[inlineSpec]},
		detailsRule[inlineSpec](),
		{For: kind.ToCreate | kind.ToUpdate, Actions: []string{"iam:PutRolePolicy"}, On: role},
		{For: kind.ToDelete, Actions: []string{"iam:DeleteRolePolicy"}, On: role},
	}}
}

// attachmentPermissions serves both kinds. title is Role or User, as in an action, and noun the same as in an ARN.
func attachmentPermissions[P any](title, noun string, of func(P) attachment) kind.Permissions[P] {
	ends := func(s kind.Subject[P]) attachment {
		if a, names := parseAttachment(s.ID); names {
			return a
		}
		return of(s.Want)
	}
	holder := func(s kind.Subject[P]) []kind.Resource {
		return aws.Principals(s.At, noun, cmp.Or(ends(s).name, kind.AnyText))
	}
	// Whoever may attach any policy may attach the administrator's.
	withPolicy := func(s kind.Subject[P]) []kind.Resource {
		all := holder(s)
		if policy := ends(s).policy; policy != kind.AnyText && policy != "" {
			for i := range all {
				all[i].Only = kind.Condition{Operator: "ArnLike", Key: "iam:PolicyARN", Value: policy}
			}
		}
		return all
	}
	return kind.Permissions[P]{Rules: []kind.Rule[P]{
		{For: kind.ToPlan | kind.ToList, Actions: []string{"iam:Get" + title, "iam:ListAttached" + title + "Policies"}, On: holder},
		{For: kind.ToList, Actions: []string{"iam:List" + title + "s"}, On: kind.Everything[P]},
		detailsRule[P](),
		{For: kind.ToCreate, Actions: []string{"iam:Attach" + title + "Policy"}, On: withPolicy},
		{For: kind.ToDelete, Actions: []string{"iam:Detach" + title + "Policy"}, On: withPolicy},
	}}
}
