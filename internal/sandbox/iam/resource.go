package iam

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// ResourcePolicy checks the policy of another service's resource, and returns it as AWS rewrites it. Call it inside World.Do.
func (s *Service) ResourcePolicy(c sim.Caller, text string) (string, error) {
	d, err := decodeDocument(text)
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(d.Statements, func(st statement) bool { return !st.hasPrincipal() }) {
		return "", malformed("Policy contains a statement with no principal.")
	}
	if s.resolvePrincipals(c, d) != "" {
		return "", malformed("Policy contains a statement with one or more invalid principals.")
	}
	if s.world.Awkward() {
		d.respell()
	}
	rewritten, err := json.MarshalIndent(d, "", "  ")
	return string(rewritten), err
}

// Admits reports whether what ResourcePolicy returned passes a check, for the caller or for its account. Call it inside World.Do.
func (s *Service) Admits(c sim.Caller, text string, check sim.Check) bool {
	d, _ := decodeDocument(text)
	principal := cmp.Or(s.signer(c).RoleARN, c.ARN)
	isCaller := func(name string) bool {
		return slices.Contains([]string{"*", c.GlobalARN("iam", "root"), principal, c.ARN}, name)
	}
	d.Statements = slices.DeleteFunc(d.Statements, func(st statement) bool {
		if len(st.NotPrincipal) > 0 {
			return slices.ContainsFunc(st.NotPrincipal["AWS"], isCaller)
		}
		return !slices.ContainsFunc(st.Principal["AWS"], isCaller)
	})
	context := map[string]string{"aws:principalarn": principal, "aws:principalaccount": c.Account}
	maps.Copy(context, check.Context)
	check.Context = context
	return permits([]document{d}, check)
}
