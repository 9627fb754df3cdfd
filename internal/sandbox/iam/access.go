package iam

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const createLinkedRole = "iam:CreateServiceLinkedRole"

// access holds what decides a call besides the policies that are attached in IAM.
type access struct {
	// confined holds the documents that Confine gave, by the principal's ARN in the empty scope.
	confined *sim.Table[[]string]
	// linkedRoles holds the service-linked roles, by account and ARN.
	linkedRoles *sim.Table[struct{}]
}

func newAccess(w *sim.World) access {
	return access{sim.NewTable[[]string](w, "iam/confined"), sim.NewTable[struct{}](w, "iam/linked-roles")}
}

// EnforcePolicies makes the calls of users and roles depend on their policies, as in the awkward mode.
func (s *Service) EnforcePolicies(on bool) { s.world.Enforce(on) }

// Confine gives a user or a role these policies in place of all others, at once. IAM
// need not hold the principal: it may be a role that is implied, or MintUser's.
func (s *Service) Confine(principalARN string, policies ...string) error {
	if _, err := parsePolicies(policies); err != nil {
		return err
	}
	return s.world.Do(func() { s.confined.Put("", principalARN, new(append([]string{}, policies...))) })
}

// MintUser returns the key of a user that IAM does not list, and that may do only what Confine gives it.
func (s *Service) MintUser(account, name string) (c sim.Credentials, err error) {
	user := sim.Caller{Account: account}.GlobalARN("iam", "user/"+name)
	err = s.world.Do(func() { c = s.world.Issue(sim.Credentials{Account: account, ARN: user}) })
	return c, err
}

// Refused is the sim.Guard function of every AWS service. A call that passes makes the service-linked role that it lacked.
func (s *Service) Refused(c sim.Call) *sim.Check {
	layers := s.policiesOf(c)
	var linked []string
	for _, check := range c.Checks {
		if check.Action == createLinkedRole {
			if s.linkedRoles.Get(c.Account, check.Resource) != nil {
				continue
			}
			linked = append(linked, check.Resource)
		}
		if slices.ContainsFunc(layers, func(documents []document) bool { return !permits(documents, check) }) {
			return &check
		}
	}
	for _, role := range linked {
		s.linkedRoles.Put(c.Account, role, &struct{}{})
	}
	return nil
}

// policiesOf returns the sets of policies that each have to allow a call: the
// caller's own, and its permissions boundary. An account's root has none.
func (s *Service) policiesOf(c sim.Call) [][]document {
	key := s.signer(c.Caller)
	name, table := key.ARN, s.users
	if key.RoleARN != "" {
		name, table = key.RoleARN, s.roles
	}
	if texts := s.confined.Get("", name); texts != nil {
		documents, _ := parsePolicies(*texts) // Confine has checked them.
		return [][]document{documents}
	}
	p := table.Get(c.Account, baseName(name))
	switch {
	case name == "" || (p == nil && s.isImplied(key.RoleARN)):
		return nil
	case p == nil:
		return [][]document{nil}
	}
	own := s.managed(c, p.Attached...)
	for _, inline := range p.Inline {
		d, _ := parseDocument(inline.Document, false) // It was checked when it was stored.
		own = append(own, d)
	}
	if p.Boundary == "" {
		return [][]document{own}
	}
	return [][]document{own, s.managed(c, p.Boundary)}
}

func (s *Service) managed(c sim.Call, arns ...string) (documents []document) {
	for _, name := range arns {
		if p, err := s.findPolicy(&sim.Request{Call: c}, &name); err == nil {
			// A policy's versions were checked when they were stored.
			version, _ := p.version(p.Default)
			d, _ := parseDocument(version.Document, false)
			documents = append(documents, d)
		}
	}
	return documents
}

// Checks is IAM's sim.Guard function.
func (s *Service) Checks(c sim.Call) []sim.Check {
	action, get := "iam:"+c.Operation, c.Params.Get
	resource, noun := "*", ""
	under := func(name string) string {
		if path := get("Path"); path != "" {
			return c.GlobalARN("iam", strings.ToLower(noun)+path+name)
		}
		return c.GlobalARN("iam", strings.ToLower(noun)+"/"+name)
	}
	// IAM checks a principal that does not exist as if it had no path.
	principal := func(t principals, name string) string {
		if p := t.Get(c.Account, strings.ToLower(name)); p != nil && c.Operation != "Create"+noun {
			return p.ARN
		}
		return under(name)
	}
	switch {
	case c.Params.Has("RoleName"):
		noun = "Role"
		resource = principal(s.roles, get("RoleName"))
	case c.Params.Has("UserName"):
		noun = "User"
		resource = principal(s.users, get("UserName"))
	case c.Params.Has("PolicyArn"):
		resource = get("PolicyArn")
	case c.Operation == "CreatePolicy":
		noun = "Policy"
		resource = under(get("PolicyName"))
	case c.Params.Has("AccessKeyId"):
		if key := s.world.Keys().Get("", get("AccessKeyId")); key != nil && key.Account == c.Account && !key.Disabled {
			resource = key.ARN
		}
	}
	checks := sim.Checks(action, resource)
	switch {
	case c.Params.Has("PolicyArn") && noun != "":
		checks[0].Context = map[string]string{"iam:policyarn": get("PolicyArn")}
	case c.Params.Has("PermissionsBoundary"):
		checks[0].Context = map[string]string{"iam:permissionsboundary": get("PermissionsBoundary")}
	case c.Params.Has("NewPath"):
		checks = append(checks, sim.Checks(action, c.GlobalARN("iam", "user"+get("NewPath")+get("UserName")))...)
	}
	if c.Operation == "Create"+noun && c.Params.Has("Tags.member.1.Key") {
		checks = append(checks, sim.Checks("iam:Tag"+noun, resource)...)
	}
	return checks
}

// SessionChecks is STS's sim.Guard function. Within one account, a trust policy that names the caller itself is enough.
func (s *Service) SessionChecks(c sim.Call) (checks []sim.Check) {
	target, err := arn.Parse(c.Params.Get("RoleArn"))
	if c.Operation != "AssumeRole" || err != nil {
		return nil
	}
	if role := s.roles.Get(c.Account, baseName(target.Resource)); role != nil && target.AccountID == c.Account {
		trust, _ := parseDocument(role.Trust, true) // It was checked when it was stored.
		caller := []string{"*", c.ARN, s.signer(c.Caller).RoleARN}
		if allows(trust.Statements, "sts:AssumeRole", func(st statement) bool {
			return slices.ContainsFunc(st.Principal["AWS"], func(name string) bool { return slices.Contains(caller, name) })
		}) {
			return nil
		}
	}
	checks = sim.Checks("sts:AssumeRole", target.String())
	if c.Params.Has("Tags.member.1.Key") {
		checks = append(checks, sim.Checks("sts:TagSession", target.String())...)
	}
	return checks
}
