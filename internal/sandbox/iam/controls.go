package iam

import "strings"

// ImplyRoles makes every role that IAM does not hold act as AccessRole does, so
// that configs written for real accounts work unchanged. Call it before serving.
func (s *Service) ImplyRoles() { s.implyRoles = true }

// isImplied reports whether a role of this ARN can be assumed although IAM does not hold it.
func (s *Service) isImplied(roleARN string) bool {
	return strings.HasSuffix(roleARN, ":role/"+AccessRole) || (s.implyRoles && strings.Contains(roleARN, ":role/"))
}

// Inventory names what exists in all accounts.
type Inventory struct {
	// Roles, Users and Policies are ARNs, and Keys are access key ids.
	Roles, Users, Policies, Keys []string
	// Attachments are a principal's ARN, a space and a policy's ARN.
	Attachments []string
	// Inline policies are a role's ARN, a space and the policy's name.
	Inline []string
}

// Inventory returns what exists now.
func (s *Service) Inventory() (inv Inventory, err error) {
	collect := func(t principals, arns *[]string) {
		for _, account := range t.Scopes() {
			for _, p := range t.All(account) {
				*arns = append(*arns, p.ARN)
				for _, k := range p.Keys {
					inv.Keys = append(inv.Keys, *k.AccessKeyId)
				}
				for _, inline := range p.Inline {
					inv.Inline = append(inv.Inline, p.ARN+" "+inline.Name)
				}
				for _, arn := range p.Attached {
					inv.Attachments = append(inv.Attachments, p.ARN+" "+arn)
				}
			}
		}
	}
	err = s.world.Do(func() {
		collect(s.roles, &inv.Roles)
		collect(s.users, &inv.Users)
		for _, account := range s.policies.Scopes() {
			for _, p := range s.policies.All(account) {
				inv.Policies = append(inv.Policies, p.ARN)
			}
		}
	})
	return inv, err
}
