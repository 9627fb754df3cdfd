package iam

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/document"
)

// maxVersions is IAM's limit for one policy.
const maxVersions = 5

type (
	policySpec    = v1beta1.PolicyParameters
	policyStatus  = v1beta1.PolicyObservation
	policyRemote  = kind.Remote[policySpec, policyStatus]
	policyRequest = kind.Request[policySpec]
)

// Policy defines the Policy kind.
func Policy() kind.Definition[policySpec, policyStatus] {
	return kind.Definition[policySpec, policyStatus]{
		UngroupedMark: true,
		Validate: func(id string, want policySpec) error {
			if id != "" && !policyARN.MatchString(id) {
				return fmt.Errorf("the external name of a Policy is its ARN, not %q: give the ARN or remove the annotation", id)
			}
			return document.Check("document", want.Document)
		},
		CheckNewID: func(id string, want policySpec) error {
			if id != "" && !strings.EqualFold(path.Base(id), want.Name) {
				return fmt.Errorf("the external name %q does not exist, and a policy named %q cannot have it: correct one of the two, or remove the annotation", id, want.Name)
			}
			return nil
		},
		Alias: func(_ string, want policySpec) string { return strings.ToLower(want.Name) },
		Respell: func(want, have policySpec) policySpec {
			have.Document, have.Description = document.Respell(want.Document, have.Document), respellEmpty(want.Description, have.Description)
			return have
		},
		CostlyList:  true,
		Permissions: policyPermissions(),
	}
}

type policyClient struct {
	api                *iam.Client
	partition, account string
}

// NewPolicyClient reaches the managed policies of the session's account.
func NewPolicyClient(s *aws.Session) kind.Client[policySpec, policyStatus] {
	return policyClient{aws.Client(s, iam.NewFromConfig), s.Partition, s.Account}
}

func (c policyClient) Get(ctx context.Context, id string, _ policySpec) (policyRemote, error) {
	out, err := c.api.GetPolicy(ctx, &iam.GetPolicyInput{PolicyArn: &id})
	if err != nil {
		return policyRemote{}, missing(err, "get policy %q", id)
	}
	p := out.Policy
	version, err := c.api.GetPolicyVersion(ctx, &iam.GetPolicyVersionInput{PolicyArn: p.Arn, VersionId: p.DefaultVersionId})
	if err != nil {
		// A version that is missing does not prove the policy gone.
		return policyRemote{}, aws.Wrap(err, "get the document of policy %q", id)
	}
	r := observePolicy(*p)
	r.Have.Document, err = decodeDocument(version.PolicyVersion.Document)
	return r, err
}

func observePolicy(p types.Policy) policyRemote {
	r := policyRemote{
		ID: sdk.ToString(p.Arn), UID: sdk.ToString(p.PolicyId), Phase: kind.Available,
		Have: policySpec{Name: sdk.ToString(p.PolicyName), Description: nonEmpty(p.Description), Path: p.Path},
		Status: policyStatus{
			ARN: sdk.ToString(p.Arn), PolicyID: sdk.ToString(p.PolicyId), DefaultVersionID: sdk.ToString(p.DefaultVersionId), IsAttachable: p.IsAttachable,
			AttachmentCount: sdk.ToInt32(p.AttachmentCount), PermissionsBoundaryUsageCount: sdk.ToInt32(p.PermissionsBoundaryUsageCount),
		},
		Details: map[string]string{detailARN: sdk.ToString(p.Arn)},
	}
	r.Have.Tags, r.Mark = tagType.Split(p.Tags)
	return r
}

// Find needs no search, since the ARN follows from the path and the name.
func (c policyClient) Find(ctx context.Context, r policyRequest) (policyRemote, error) {
	resource := "policy" + cmp.Or(sdk.ToString(r.Want.Path), "/") + r.Want.Name
	return c.Get(ctx, arn.ARN{Partition: c.partition, Service: "iam", AccountID: c.account, Resource: resource}.String(), r.Want)
}

func (c policyClient) List(ctx context.Context) iter.Seq2[policyRemote, error] {
	return getEach(ctx, c, c.arns)
}

func (c policyClient) arns(ctx context.Context) ([]string, error) {
	var arns []string
	for policy, err := range c.all(ctx) {
		if err != nil {
			return nil, aws.Wrap(err, "list policies")
		}
		arns = append(arns, sdk.ToString(policy.Arn))
	}
	return arns, nil
}

func (c policyClient) Create(ctx context.Context, r policyRequest) (kind.Result, error) {
	want := r.Want
	out, err := c.api.CreatePolicy(ctx, &iam.CreatePolicyInput{
		PolicyName: &want.Name, PolicyDocument: document.Sendable(want.Document), Description: want.Description, Path: want.Path,
		Tags: tagType.Marked(want.Tags, r.Mark),
	})
	if err != nil {
		return kind.Result{}, aws.Wrap(err, "create policy %q", want.Name)
	}
	return kind.Result{ID: sdk.ToString(out.Policy.Arn)}, nil
}

func (c policyClient) Update(ctx context.Context, _ policyRequest, have policyRemote, delta kind.Delta[policySpec]) (kind.Result, error) {
	if delta.Set.Document != "" {
		// The default version and the new one take two of the places.
		if err := c.prune(ctx, have.ID, maxVersions-2); err != nil {
			return kind.Result{}, err
		}
		in := &iam.CreatePolicyVersionInput{PolicyArn: &have.ID, PolicyDocument: document.Sendable(delta.Set.Document), SetAsDefault: true}
		if _, err := c.api.CreatePolicyVersion(ctx, in); err != nil {
			return kind.Result{}, aws.Wrap(err, "add a version to the policy")
		}
	}
	return kind.Result{}, c.tagger(have.ID).Update(ctx, delta.Set.Tags, delta.Remove.Tags)
}

// prune deletes all but the default version and the newest keep others.
func (c policyClient) prune(ctx context.Context, id string, keep int) error {
	versions, err := aws.Collect(ctx, iam.NewListPolicyVersionsPaginator(c.api, &iam.ListPolicyVersionsInput{PolicyArn: &id}),
		func(p *iam.ListPolicyVersionsOutput) []types.PolicyVersion { return p.Versions })
	if err != nil {
		return aws.Wrap(err, "list the policy's versions")
	}
	versions = slices.DeleteFunc(versions, func(v types.PolicyVersion) bool { return v.IsDefaultVersion })
	slices.SortFunc(versions, func(a, b types.PolicyVersion) int { return cmp.Compare(versionNumber(b), versionNumber(a)) })
	for _, v := range versions[min(keep, len(versions)):] {
		_, err := c.api.DeletePolicyVersion(ctx, &iam.DeletePolicyVersionInput{PolicyArn: &id, VersionId: v.VersionId})
		if err != nil && !aws.HasCode(err, codeNoSuchEntity) {
			return aws.Wrap(err, "delete version %s of the policy", sdk.ToString(v.VersionId))
		}
	}
	return nil
}

// versionNumber orders versions better than their dates, which count whole seconds.
func versionNumber(v types.PolicyVersion) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(sdk.ToString(v.VersionId), "v"))
	return n
}

func (c policyClient) SetMark(ctx context.Context, have policyRemote, m kind.Mark) (kind.Result, error) {
	return c.tagger(have.ID).SetMark(ctx, have.Mark, m)
}

func (c policyClient) tagger(id string) aws.Tagger {
	return aws.Tagger{
		Add: func(ctx context.Context, tags map[string]string) error {
			_, err := c.api.TagPolicy(ctx, &iam.TagPolicyInput{PolicyArn: &id, Tags: tagType.List(tags)})
			return err
		},
		Remove: func(ctx context.Context, keys []string) error {
			_, err := c.api.UntagPolicy(ctx, &iam.UntagPolicyInput{PolicyArn: &id, TagKeys: keys})
			return err
		},
	}
}

func (c policyClient) Delete(ctx context.Context, _ policyRequest, have policyRemote) (kind.Result, error) {
	// A policy that has to stay keeps its old versions too.
	if s := have.Status; s.AttachmentCount+s.PermissionsBoundaryUsageCount > 0 {
		return kind.Result{}, kind.Blocked.Errorf("the policy is still in use (attachments: %d, permissions boundaries: %d): "+
			"`aws iam list-entities-for-policy --policy-arn %s` shows by whom", s.AttachmentCount, s.PermissionsBoundaryUsageCount, have.ID)
	}
	if err := c.prune(ctx, have.ID, 0); err != nil {
		return kind.Result{}, err
	}
	_, err := c.api.DeletePolicy(ctx, &iam.DeletePolicyInput{PolicyArn: &have.ID})
	return kind.Result{}, missing(err, "delete policy %q", have.ID)
}
