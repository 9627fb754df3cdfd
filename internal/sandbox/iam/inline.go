package iam

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/iam"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// maxInlineSize counts the characters other than white space, in all of a role's inline policies.
const maxInlineSize = 10240

type inlinePolicy struct{ Name, Document string }

func (p inlinePolicy) key() string { return strings.ToLower(p.Name) }

func (p *principal) findInline(name *string) (int, error) {
	i := slices.IndexFunc(p.Inline, func(other inlinePolicy) bool { return strings.EqualFold(other.Name, aws.ToString(name)) })
	if i < 0 {
		return i, noSuchEntity("role policy with name", aws.ToString(name))
	}
	return i, nil
}

func (s *Service) handleInlinePolicies() {
	query.Handle(&s.API, func(r *sim.Request, in *sdk.PutRolePolicyInput) (*sdk.PutRolePolicyOutput, error) {
		return &sdk.PutRolePolicyOutput{}, s.roles.update(r, in.RoleName, inlinePolicy{aws.ToString(in.PolicyName), aws.ToString(in.PolicyDocument)}.put)
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.DeleteRolePolicyInput) (*sdk.DeleteRolePolicyOutput, error) {
		return &sdk.DeleteRolePolicyOutput{}, s.roles.update(r, in.RoleName, func(p *principal) error {
			i, err := p.findInline(in.PolicyName)
			if err == nil {
				p.Inline = slices.Delete(slices.Clone(p.Inline), i, i+1)
			}
			return err
		})
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.GetRolePolicyInput) (*sdk.GetRolePolicyOutput, error) {
		p, err := s.roles.find(r, in.RoleName)
		if err != nil {
			return nil, err
		}
		i, err := p.findInline(in.PolicyName)
		if err != nil {
			return nil, err
		}
		return &sdk.GetRolePolicyOutput{RoleName: &p.Name, PolicyName: &p.Inline[i].Name, PolicyDocument: s.shownPolicy(p.Inline[i].Document)}, nil
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListRolePoliciesInput) (*sdk.ListRolePoliciesOutput, error) {
		p, err := s.roles.find(r, in.RoleName)
		if err != nil {
			return nil, err
		}
		names, next, err := page(r, p.Inline, inlinePolicy.key, in.Marker, in.MaxItems, func(p inlinePolicy) string { return p.Name })
		return &sdk.ListRolePoliciesOutput{PolicyNames: names, Marker: next, IsTruncated: next != nil}, err
	})
}

func (p inlinePolicy) put(role *principal) error {
	if err := checkName(p.Name, 128); err != nil {
		return err
	}
	if _, err := parseDocument(p.Document, false); err != nil {
		return err
	}
	role.Inline = append(slices.DeleteFunc(slices.Clone(role.Inline), func(other inlinePolicy) bool { return other.key() == p.key() }), p)
	slices.SortFunc(role.Inline, func(a, b inlinePolicy) int { return strings.Compare(a.key(), b.key()) })
	size := 0
	for _, each := range role.Inline {
		size += len(strings.Join(strings.Fields(each.Document), ""))
	}
	if size > maxInlineSize {
		return conflict("LimitExceeded", "Maximum policy size of %d bytes exceeded for role %s", maxInlineSize, role.Name)
	}
	return nil
}
