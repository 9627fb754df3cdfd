package iam

import (
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const maxKeys = 2

func (s *Service) handleKeys() {
	query.Handle(&s.API, s.createKey)
	query.Handle(&s.API, s.listKeys)
	query.Handle(&s.API, s.updateKey)
	query.Handle(&s.API, s.deleteKey)
	query.Handle(&s.API, s.keyLastUsed)
}

func (s *Service) editKey(id string, edit func(*sim.Credentials)) {
	c := s.world.Keys().Get("", id)
	edit(c)
	s.world.Keys().Put("", id, c)
}

func (p *principal) keyIndex(id *string) (int, error) {
	i := slices.IndexFunc(p.Keys, func(k types.AccessKeyMetadata) bool { return *k.AccessKeyId == aws.ToString(id) })
	if i < 0 {
		return 0, noSuchEntity("access key with id", aws.ToString(id))
	}
	return i, nil
}

func (s *Service) createKey(r *sim.Request, in *sdk.CreateAccessKeyInput) (*sdk.CreateAccessKeyOutput, error) {
	out := &sdk.CreateAccessKeyOutput{}
	return out, s.users.update(r, userOrCaller(r, in.UserName), func(p *principal) error {
		if len(p.Keys) == maxKeys {
			return conflict("LimitExceeded", "Cannot exceed quota for AccessKeysPerUser: %d", maxKeys)
		}
		c := s.world.Issue(sim.Credentials{Account: r.Account, ARN: p.ARN, UserID: p.ID, NotBefore: s.world.Propagated()})
		k := types.AccessKeyMetadata{
			AccessKeyId: &c.AccessKeyID, UserName: &p.Name, Status: types.StatusTypeActive, CreateDate: new(s.world.Now().Truncate(time.Second)),
		}
		p.Keys = append(slices.Clone(p.Keys), k)
		slices.SortFunc(p.Keys, func(a, b types.AccessKeyMetadata) int { return strings.Compare(*a.AccessKeyId, *b.AccessKeyId) })
		out.AccessKey = &types.AccessKey{
			AccessKeyId: k.AccessKeyId, UserName: k.UserName, Status: k.Status, CreateDate: k.CreateDate, SecretAccessKey: &c.SecretAccessKey,
		}
		return nil
	})
}

func (s *Service) listKeys(r *sim.Request, in *sdk.ListAccessKeysInput) (*sdk.ListAccessKeysOutput, error) {
	p, err := s.users.find(r, userOrCaller(r, in.UserName))
	if err != nil {
		return nil, err
	}
	items, next, err := page(r, p.Keys, func(k types.AccessKeyMetadata) string { return *k.AccessKeyId }, in.Marker, in.MaxItems,
		func(k types.AccessKeyMetadata) types.AccessKeyMetadata { return k })
	return &sdk.ListAccessKeysOutput{AccessKeyMetadata: items, Marker: next, IsTruncated: next != nil}, err
}

func (s *Service) updateKey(r *sim.Request, in *sdk.UpdateAccessKeyInput) (*sdk.UpdateAccessKeyOutput, error) {
	if in.Status != types.StatusTypeActive && in.Status != types.StatusTypeInactive {
		return nil, invalid("Status must be Active or Inactive.")
	}
	return &sdk.UpdateAccessKeyOutput{}, s.users.update(r, userOrCaller(r, in.UserName), func(p *principal) error {
		i, err := p.keyIndex(in.AccessKeyId)
		if err == nil {
			p.Keys[i].Status = in.Status
			s.editKey(*in.AccessKeyId, func(c *sim.Credentials) { c.Disabled = in.Status == types.StatusTypeInactive })
		}
		return err
	})
}

func (s *Service) deleteKey(r *sim.Request, in *sdk.DeleteAccessKeyInput) (*sdk.DeleteAccessKeyOutput, error) {
	return &sdk.DeleteAccessKeyOutput{}, s.users.update(r, userOrCaller(r, in.UserName), func(p *principal) error {
		i, err := p.keyIndex(in.AccessKeyId)
		if err == nil {
			p.Keys = slices.Delete(slices.Clone(p.Keys), i, i+1)
			s.editKey(*in.AccessKeyId, func(c *sim.Credentials) { c.Disabled = true })
		}
		return err
	})
}

func (s *Service) keyLastUsed(r *sim.Request, in *sdk.GetAccessKeyLastUsedInput) (*sdk.GetAccessKeyLastUsedOutput, error) {
	id := aws.ToString(in.AccessKeyId)
	c := s.world.Keys().Get("", id)
	if c == nil || c.Account != r.Account || s.users.Get(c.Account, baseName(c.ARN)) == nil {
		return nil, noSuchEntity("access key with id", id)
	}
	p := s.users.Get(c.Account, baseName(c.ARN))
	used := &types.AccessKeyLastUsed{Region: new("N/A"), ServiceName: new("N/A")}
	if !c.LastUsed.IsZero() {
		used.LastUsedDate = &c.LastUsed
	}
	_, err := p.keyIndex(&id)
	return &sdk.GetAccessKeyLastUsedOutput{UserName: &p.Name, AccessKeyLastUsed: used}, err
}
