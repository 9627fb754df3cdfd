package iam

import (
	"cmp"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	maxVersions = 5
	// maxPolicySize counts the characters other than white space.
	maxPolicySize   = 6144
	allowEverything = `{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"*","Resource":"*"}]}`
)

type policy struct {
	Name, ID, ARN, Path string
	Description         *string
	Created             time.Time
	Tags                []types.Tag
	// Versions are newest first. Their numbers are never used again.
	Versions    []policyVersion
	LastVersion int
	Default     string
}

type policyVersion struct {
	ID, Document string
	Created      time.Time
}

func (p *policy) key() string { return strings.ToLower(p.Name) }

func (p *policy) version(id string) (policyVersion, error) {
	for _, v := range p.Versions {
		if v.ID == id {
			return v, nil
		}
	}
	return policyVersion{}, noSuchEntity("policy version", id)
}

func (p *policy) addVersion(text *string, now time.Time, asDefault bool) error {
	if _, err := parseDocument(aws.ToString(text), false); err != nil {
		return err
	}
	if len(p.Versions) == maxVersions || len(strings.Join(strings.Fields(*text), "")) > maxPolicySize {
		return conflict("LimitExceeded", "A managed policy can have up to %d versions, each of up to %d characters.", maxVersions, maxPolicySize)
	}
	p.LastVersion++
	v := policyVersion{"v" + strconv.Itoa(p.LastVersion), *text, now}
	p.Versions = append([]policyVersion{v}, p.Versions...)
	if asDefault {
		p.Default = v.ID
	}
	return nil
}

func (p *policy) showVersion(v policyVersion) types.PolicyVersion {
	return types.PolicyVersion{VersionId: &v.ID, CreateDate: &v.Created, IsDefaultVersion: v.ID == p.Default}
}

// findPolicy takes any name under the account "aws" for an AWS managed policy that allows everything.
func (s *Service) findPolicy(r *sim.Request, arnOrNil *string) (*policy, error) {
	arn := aws.ToString(arnOrNil)
	if strings.HasPrefix(arn, "arn:"+r.Partition()+":iam::aws:policy/") {
		return &policy{Name: path.Base(arn), ID: "ANPAAWSMANAGEDPOLICY", ARN: arn, Path: "/", Default: "v1", Versions: []policyVersion{{ID: "v1", Document: allowEverything}}}, nil
	}
	if !strings.HasPrefix(arn, "arn:") {
		return nil, sim.Errorf(http.StatusBadRequest, "InvalidInput", "ARN %s is not valid.", arn)
	}
	if p := s.policies.Get(r.Account, baseName(arn)); p != nil && strings.EqualFold(p.ARN, arn) {
		return p, nil
	}
	return nil, noSuchEntity("policy", arn)
}

// updatePolicy stores a changed copy of a policy, unless the change fails.
func (s *Service) updatePolicy(r *sim.Request, arn *string, change func(*policy) error) error {
	stored, err := s.findPolicy(r, arn)
	if err != nil {
		return err
	}
	if stored.Created.IsZero() {
		return denied("An AWS managed policy cannot be changed.")
	}
	p := *stored
	if err = change(&p); err == nil {
		s.policies.Put(r.Account, p.key(), &p)
	}
	return err
}

// holders returns the principals that have a policy attached, and counts those that it bounds.
func (t principals) holders(account, arn string) (attached []*principal, bounded int) {
	for _, p := range t.All(account) {
		if slices.Contains(p.Attached, arn) {
			attached = append(attached, p)
		}
		if p.Boundary == arn {
			bounded++
		}
	}
	return attached, bounded
}

// listedPolicy leaves out what only GetPolicy reports.
func (s *Service) listedPolicy(account string, p *policy) types.Policy {
	roles, boundRoles := s.roles.holders(account, p.ARN)
	users, boundUsers := s.users.holders(account, p.ARN)
	return types.Policy{
		PolicyName: &p.Name, PolicyId: &p.ID, Arn: &p.ARN, Path: &p.Path, DefaultVersionId: &p.Default, IsAttachable: true,
		CreateDate: &p.Created, UpdateDate: &p.Versions[0].Created,
		AttachmentCount: new(int32(len(roles) + len(users))), PermissionsBoundaryUsageCount: new(int32(boundRoles + boundUsers)),
	}
}

func (s *Service) handlePolicies() {
	query.Handle(&s.API, s.createPolicy)
	query.Handle(&s.API, s.getPolicy)
	query.Handle(&s.API, s.listPolicies)
	query.Handle(&s.API, s.deletePolicy)
	query.Handle(&s.API, s.createPolicyVersion)
	query.Handle(&s.API, s.getPolicyVersion)
	query.Handle(&s.API, s.listPolicyVersions)
	query.Handle(&s.API, s.deletePolicyVersion)
	query.Handle(&s.API, func(r *sim.Request, in *sdk.SetDefaultPolicyVersionInput) (*sdk.SetDefaultPolicyVersionOutput, error) {
		return &sdk.SetDefaultPolicyVersionOutput{}, s.updatePolicy(r, in.PolicyArn, func(p *policy) error {
			v, err := p.version(aws.ToString(in.VersionId))
			p.Default = v.ID
			return err
		})
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.TagPolicyInput) (*sdk.TagPolicyOutput, error) {
		return &sdk.TagPolicyOutput{}, s.updatePolicy(r, in.PolicyArn, func(p *policy) (err error) {
			p.Tags, err = withTags(p.Tags, in.Tags)
			return err
		})
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.UntagPolicyInput) (*sdk.UntagPolicyOutput, error) {
		return &sdk.UntagPolicyOutput{}, s.updatePolicy(r, in.PolicyArn, func(p *policy) error {
			p.Tags = withoutTags(p.Tags, in.TagKeys...)
			return nil
		})
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListPolicyTagsInput) (*sdk.ListPolicyTagsOutput, error) {
		p, err := s.findPolicy(r, in.PolicyArn)
		if err != nil {
			return nil, err
		}
		return &sdk.ListPolicyTagsOutput{Tags: append([]types.Tag{}, p.Tags...)}, nil
	})
}

func (s *Service) createPolicy(r *sim.Request, in *sdk.CreatePolicyInput) (*sdk.CreatePolicyOutput, error) {
	p := &policy{
		Name: aws.ToString(in.PolicyName), Path: cmp.Or(aws.ToString(in.Path), "/"), ID: "ANPA" + sim.RandomID(17),
		Description: in.Description, Created: s.world.Now().Truncate(time.Second),
	}
	p.ARN = r.GlobalARN("iam", "policy"+p.Path+p.Name)
	var tagErr error
	p.Tags, tagErr = withTags(nil, in.Tags)
	if err := cmp.Or(checkName(p.Name, 128), checkPath(p.Path), tagErr, p.addVersion(in.PolicyDocument, p.Created, true)); err != nil {
		return nil, err
	}
	if s.policies.Get(r.Account, p.key()) != nil {
		return nil, conflict("EntityAlreadyExists", "A policy called %s already exists. Duplicate names are not allowed.", p.Name)
	}
	s.policies.Put(r.Account, p.key(), p)
	return &sdk.CreatePolicyOutput{Policy: new(s.listedPolicy(r.Account, p))}, nil
}

func (s *Service) getPolicy(r *sim.Request, in *sdk.GetPolicyInput) (*sdk.GetPolicyOutput, error) {
	p, err := s.findPolicy(r, in.PolicyArn)
	if err != nil {
		return nil, err
	}
	shown := s.listedPolicy(r.Account, p)
	shown.Description, shown.Tags = p.Description, p.Tags
	return &sdk.GetPolicyOutput{Policy: &shown}, nil
}

func (s *Service) listPolicies(r *sim.Request, in *sdk.ListPoliciesInput) (*sdk.ListPoliciesOutput, error) {
	show := func(p *policy) types.Policy { return s.listedPolicy(r.Account, p) }
	all := slices.DeleteFunc(s.policies.All(r.Account), func(p *policy) bool {
		return in.Scope == types.PolicyScopeTypeAws || !strings.HasPrefix(p.Path, aws.ToString(in.PathPrefix)) ||
			in.OnlyAttached && *show(p).AttachmentCount == 0
	})
	items, next, err := page(r, all, (*policy).key, in.Marker, in.MaxItems, show)
	return &sdk.ListPoliciesOutput{Policies: items, Marker: next, IsTruncated: next != nil}, err
}

func (s *Service) deletePolicy(r *sim.Request, in *sdk.DeletePolicyInput) (*sdk.DeletePolicyOutput, error) {
	err := s.updatePolicy(r, in.PolicyArn, func(p *policy) error {
		if use := s.listedPolicy(r.Account, p); *use.AttachmentCount+*use.PermissionsBoundaryUsageCount > 0 {
			return conflict("DeleteConflict", "Cannot delete a policy attached to entities.")
		}
		if len(p.Versions) > 1 {
			return conflict("DeleteConflict", "This policy has more than one version. Delete the other versions first.")
		}
		return nil
	})
	if err == nil {
		s.policies.Delete(r.Account, baseName(*in.PolicyArn))
	}
	return &sdk.DeletePolicyOutput{}, err
}

func (s *Service) createPolicyVersion(r *sim.Request, in *sdk.CreatePolicyVersionInput) (*sdk.CreatePolicyVersionOutput, error) {
	out := &sdk.CreatePolicyVersionOutput{}
	return out, s.updatePolicy(r, in.PolicyArn, func(p *policy) error {
		err := p.addVersion(in.PolicyDocument, s.world.Now().Truncate(time.Second), in.SetAsDefault)
		out.PolicyVersion = new(p.showVersion(p.Versions[0]))
		return err
	})
}

func (s *Service) getPolicyVersion(r *sim.Request, in *sdk.GetPolicyVersionInput) (*sdk.GetPolicyVersionOutput, error) {
	p, err := s.findPolicy(r, in.PolicyArn)
	if err != nil {
		return nil, err
	}
	v, err := p.version(aws.ToString(in.VersionId))
	shown := p.showVersion(v)
	shown.Document = s.shownPolicy(v.Document)
	return &sdk.GetPolicyVersionOutput{PolicyVersion: &shown}, err
}

func (s *Service) listPolicyVersions(r *sim.Request, in *sdk.ListPolicyVersionsInput) (*sdk.ListPolicyVersionsOutput, error) {
	p, err := s.findPolicy(r, in.PolicyArn)
	if err != nil {
		return nil, err
	}
	out := &sdk.ListPolicyVersionsOutput{}
	for _, v := range p.Versions {
		out.Versions = append(out.Versions, p.showVersion(v))
	}
	return out, nil
}

func (s *Service) deletePolicyVersion(r *sim.Request, in *sdk.DeletePolicyVersionInput) (*sdk.DeletePolicyVersionOutput, error) {
	return &sdk.DeletePolicyVersionOutput{}, s.updatePolicy(r, in.PolicyArn, func(p *policy) error {
		doomed, err := p.version(aws.ToString(in.VersionId))
		if doomed.ID == p.Default {
			return conflict("DeleteConflict", "Cannot delete the default version of a policy.")
		}
		p.Versions = slices.DeleteFunc(slices.Clone(p.Versions), func(v policyVersion) bool { return v.ID == doomed.ID })
		return err
	})
}
