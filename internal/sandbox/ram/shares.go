package ram

import (
	"maps"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const maxTags = 50

type tag struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

type shareView struct {
	Arn             string  `json:"resourceShareArn"`
	Name            string  `json:"name"`
	Owner           string  `json:"owningAccountId"`
	AllowExternal   bool    `json:"allowExternalPrincipals"`
	Status          string  `json:"status"`
	StatusMessage   string  `json:"statusMessage,omitempty"`
	Tags            []tag   `json:"tags,omitempty"`
	CreationTime    float64 `json:"creationTime"`
	LastUpdatedTime float64 `json:"lastUpdatedTime"`
	FeatureSet      string  `json:"featureSet"`
}

type shareOutput struct {
	ResourceShare shareView `json:"resourceShare"`
}

// view is the share as an account sees it: only the owner sees the tags.
func (sh *share) view(account string) shareView {
	v := shareView{
		Arn: sh.ARN, Name: sh.Name, Owner: sh.Owner, AllowExternal: sh.AllowExternal, Status: sh.Status, StatusMessage: sh.Message,
		CreationTime: epoch(sh.Created), LastUpdatedTime: epoch(sh.Updated), FeatureSet: "STANDARD",
	}
	if sh.FromPolicy {
		v.FeatureSet = "CREATED_FROM_POLICY"
	}
	if account == sh.Owner {
		for _, key := range slices.Sorted(maps.Keys(sh.Tags)) {
			v.Tags = append(v.Tags, tag{key, sh.Tags[key]})
		}
	}
	return v
}

// lookUp returns a share that the caller owns or has received.
func (s *Service) lookUp(r *sim.Request, arn string) (*share, error) {
	a, ok := parseARN(arn)
	if !ok || a.service != "ram" || !strings.HasPrefix(a.resource, "resource-share/") {
		return nil, fail("MalformedArnException", "The resource share ARN %s is malformed.", arn)
	}
	sh := s.byARN(arn)
	if sh == nil || a.region != r.Region || sh.Owner != r.Account && !s.reaches(sh, r.Account) {
		return nil, unknownShare(arn)
	}
	return sh, nil
}

func unknownShare(arn string) error {
	return fail("UnknownResourceException", "ResourceShare %s could not be found.", arn)
}

func readOnly(sh *share) error {
	return fail("OperationNotPermittedException", "Resource share %s was created from a policy and cannot be changed.", sh.ARN)
}

// changeable returns a share that the caller may change.
func (s *Service) changeable(r *sim.Request, arn string) (*share, error) {
	sh, err := s.lookUp(r, arn)
	switch {
	case err != nil:
		return nil, err
	case sh.Owner != r.Account:
		return nil, fail("OperationNotPermittedException", "Only the owner can change resource share %s.", arn)
	case sh.FromPolicy:
		return nil, readOnly(sh)
	case sh.Status != active:
		return nil, fail("InvalidStateTransitionException", "Resource share %s is %s.", arn, sh.Status)
	}
	return sh, nil
}

// selected returns the shares that the caller owns, or else has received:
// those named, or all of them.
func (s *Service) selected(r *sim.Request, owner string, arns []string) ([]*share, error) {
	own := owner == "SELF"
	if !own && owner != "OTHER-ACCOUNTS" {
		return nil, fail("InvalidParameterException", "resourceOwner must be SELF or OTHER-ACCOUNTS.")
	}
	if len(arns) == 0 {
		all := s.loadAll(func(account, region string) bool { return region == r.Region && (account == r.Account) == own })
		return slices.DeleteFunc(all, func(sh *share) bool { return !own && !s.reaches(sh, r.Account) }), nil
	}
	var named []*share
	for _, arn := range slices.Compact(slices.Sorted(slices.Values(arns))) {
		sh, err := s.lookUp(r, arn)
		if err != nil {
			return nil, err
		}
		if (sh.Owner == r.Account) != own {
			return nil, unknownShare(arn)
		}
		named = append(named, sh)
	}
	return named, nil
}

type createInput struct {
	entities
	Name                    string
	AllowExternalPrincipals *bool
	PermissionArns          []string
	Tags                    []tag
}

func (s *Service) createShare(r *sim.Request, in createInput) (out shareOutput, err error) {
	if in.Name == "" {
		return out, fail("MissingRequiredParameterException", "A resource share needs a name.")
	}
	now := s.world.Now()
	sh := &share{
		ARN: r.RegionalARN("ram", "resource-share/"+sim.UUID()), Name: in.Name, Owner: r.Account, Scope: r.Scope(),
		AllowExternal: in.AllowExternalPrincipals == nil || *in.AllowExternalPrincipals,
		Status:        pending, Created: now, Updated: now, Due: s.world.Due(), Permissions: map[string]string{},
	}
	if sh.Tags, err = withTags(nil, in.Tags); err != nil {
		return out, err
	}
	for _, arn := range in.PermissionArns {
		if err := sh.attach(arn, false); err != nil {
			return out, err
		}
	}
	if _, err := s.add(r, sh, in.entities); err != nil {
		return out, err
	}
	return shareOutput{sh.view(r.Account)}, nil
}

type updateInput struct {
	ResourceShareArn        string
	Name                    *string
	AllowExternalPrincipals *bool
}

func (s *Service) updateShare(r *sim.Request, in updateInput) (shareOutput, error) {
	sh, err := s.changeable(r, in.ResourceShareArn)
	if err != nil {
		return shareOutput{}, err
	}
	if in.Name != nil {
		sh.Name = *in.Name
	}
	if in.AllowExternalPrincipals != nil {
		sh.AllowExternal = *in.AllowExternalPrincipals
	}
	sh.Updated = s.world.Now()
	s.save(sh)
	return shareOutput{sh.view(r.Account)}, nil
}

func (s *Service) deleteShare(r *sim.Request, in envelope) (returnValue, error) {
	found, err := s.selected(r, "SELF", []string{in.ResourceShareArn})
	if err != nil {
		return returnValue{}, err
	}
	if found[0].FromPolicy {
		return returnValue{}, readOnly(found[0])
	}
	s.remove(found[0])
	return returnValue{true}, nil
}

func (s *Service) remove(sh *share) {
	if !sh.live() {
		return
	}
	for _, a := range sh.Associations {
		s.withdraw(sh, a)
	}
	sh.Status, sh.Updated, sh.Due = deleting, s.world.Now(), s.world.Due()
	s.save(sh)
}

type tagFilter struct {
	TagKey    string
	TagValues []string
}

type getSharesInput struct {
	paging
	ResourceOwner, Name, ResourceShareStatus, PermissionArn string
	ResourceShareArns                                       []string
	TagFilters                                              []tagFilter
}

func (in getSharesInput) matches(sh *share) bool {
	for _, f := range in.TagFilters {
		if value, ok := sh.Tags[f.TagKey]; !ok || len(f.TagValues) > 0 && !slices.Contains(f.TagValues, value) {
			return false
		}
	}
	return passes(in.Name, sh.Name) && passes(in.ResourceShareStatus, sh.Status) &&
		(in.PermissionArn == "" || slices.Contains(sh.permissionARNs(), in.PermissionArn))
}

// passes reports whether a value gets through an optional filter.
func passes(filter, value string) bool { return filter == "" || filter == value }

type getSharesOutput struct {
	ResourceShares []shareView `json:"resourceShares"`
	NextToken      string      `json:"nextToken,omitempty"`
}

func (s *Service) getShares(r *sim.Request, in getSharesInput) (out getSharesOutput, err error) {
	if len(in.TagFilters) > 0 && in.ResourceOwner != "SELF" {
		return out, fail("InvalidParameterException", "Tag filters work only with the resource owner SELF.")
	}
	shares, err := s.selected(r, in.ResourceOwner, in.ResourceShareArns)
	if err != nil {
		return out, err
	}
	var views []shareView
	for _, sh := range shares {
		if in.matches(sh) {
			views = append(views, sh.view(r.Account))
		}
	}
	out.ResourceShares, out.NextToken, err = page(r, in.paging, views, func(v shareView) string { return v.Arn })
	return out, err
}

type tagInput struct {
	ResourceShareArn string
	Tags             []tag
	TagKeys          []string
}

func withTags(have map[string]string, add []tag) (map[string]string, error) {
	tags := map[string]string{}
	maps.Copy(tags, have)
	for _, t := range add {
		if t.Key == "" || strings.HasPrefix(t.Key, "aws:") || len([]rune(t.Key)) > 128 || len([]rune(t.Value)) > 256 {
			return nil, fail("InvalidParameterException", "The tag %q is not valid.", t.Key)
		}
		tags[t.Key] = t.Value
	}
	if len(tags) > maxTags {
		return nil, fail("TagLimitExceededException", "A resource share has at most %d tags.", maxTags)
	}
	return tags, nil
}

func (s *Service) tag(r *sim.Request, in tagInput) (out struct{}, err error) {
	sh, err := s.changeable(r, in.ResourceShareArn)
	if err != nil {
		return out, err
	}
	tags, err := withTags(sh.Tags, in.Tags)
	if err != nil {
		return out, err
	}
	sh.Tags = tags
	s.save(sh)
	return out, nil
}

func (s *Service) untag(r *sim.Request, in tagInput) (out struct{}, err error) {
	sh, err := s.changeable(r, in.ResourceShareArn)
	if err != nil {
		return out, err
	}
	for _, key := range in.TagKeys {
		delete(sh.Tags, key)
	}
	s.save(sh)
	return out, nil
}
