package iam

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const maxAttached = 10

// principal is a role or a user.
type principal struct {
	Name, ID, ARN, Path string
	Created, Usable     time.Time
	Tags                []types.Tag
	Boundary            string
	// Attached are the ARNs of its managed policies, sorted.
	Attached []string
	// Detached is when its last detachment has spread.
	Detached time.Time `json:",omitzero"`

	// Of a role.
	Trust       string
	Description *string
	MaxSession  int32
	LastUsed    types.RoleLastUsed
	// Inline are its inline policies, sorted by key.
	Inline []inlinePolicy `json:",omitempty"`
	// Named is when reads begin to show its ARN.
	Named time.Time `json:",omitzero"`

	// Of a user.
	Keys []types.AccessKeyMetadata
}

func (p *principal) key() string { return strings.ToLower(p.Name) }

func (p *principal) showBoundary() *types.AttachedPermissionsBoundary {
	if p.Boundary == "" {
		return nil
	}
	return &types.AttachedPermissionsBoundary{PermissionsBoundaryArn: &p.Boundary, PermissionsBoundaryType: "Policy"}
}

// principals are the roles, or the users.
type principals struct {
	*sim.Table[principal]
	kind, idPrefix string
}

func (t principals) find(r *sim.Request, name *string) (*principal, error) {
	if err := checkName(aws.ToString(name), 64); err != nil {
		return nil, err
	}
	if p := t.Get(r.Account, strings.ToLower(*name)); p != nil {
		return p, nil
	}
	return nil, noSuchEntity(t.kind+" with name", *name)
}

// update stores a changed copy of a principal, unless a change fails.
func (t principals) update(r *sim.Request, name *string, changes ...func(*principal) error) error {
	stored, err := t.find(r, name)
	if err != nil {
		return err
	}
	return t.store(r, new(*stored), changes...)
}

func (t principals) store(r *sim.Request, p *principal, changes ...func(*principal) error) error {
	for _, change := range changes {
		if err := change(p); err != nil {
			return err
		}
	}
	t.Put(r.Account, p.key(), p)
	return nil
}

func (s *Service) create(t principals, r *sim.Request, name, under *string, changes ...func(*principal) error) (*principal, error) {
	p := &principal{
		Name: aws.ToString(name), Path: cmp.Or(aws.ToString(under), "/"), ID: t.idPrefix + sim.RandomID(17),
		Created: s.world.Now().Truncate(time.Second), Usable: s.world.Propagated(), Named: s.world.Now().Add(2 * s.world.Lag()),
	}
	p.ARN = r.GlobalARN("iam", t.kind+p.Path+p.Name)
	if err := cmp.Or(checkName(p.Name, 64), checkPath(p.Path)); err != nil {
		return p, err
	}
	if t.Get(r.Account, p.key()) != nil {
		return p, conflict("EntityAlreadyExists", "A %s with the name %s already exists.", t.kind, p.Name)
	}
	return p, t.store(r, p, changes...)
}

func (s *Service) remove(t principals, r *sim.Request, name *string) error {
	p, err := t.find(r, name)
	switch {
	case err != nil:
		return err
	case len(p.Attached) > 0, s.world.Awkward() && !s.world.Reached(p.Detached):
		return conflict("DeleteConflict", "Cannot delete entity, must detach all policies first.")
	case len(p.Inline) > 0:
		return conflict("DeleteConflict", "Cannot delete entity, must delete policies first.")
	case len(p.Keys) > 0:
		return conflict("DeleteConflict", "Cannot delete entity, must delete access keys first.")
	}
	t.Delete(r.Account, p.key())
	return nil
}

func (t principals) under(r *sim.Request, pathPrefix *string) []*principal {
	return slices.DeleteFunc(t.All(r.Account), func(p *principal) bool { return !strings.HasPrefix(p.Path, aws.ToString(pathPrefix)) })
}

func (t principals) tags(r *sim.Request, name *string) ([]types.Tag, error) {
	p, err := t.find(r, name)
	if err != nil {
		return nil, err
	}
	return append([]types.Tag{}, p.Tags...), nil
}

func (t principals) attached(r *sim.Request, name, marker *string, size *int32) ([]types.AttachedPolicy, *string, error) {
	p, err := t.find(r, name)
	if err != nil {
		return nil, nil, err
	}
	return page(r, p.Attached, func(arn string) string { return arn }, marker, size, attachedPolicy)
}

func tag(tags []types.Tag) func(*principal) error {
	return func(p *principal) (err error) {
		p.Tags, err = withTags(p.Tags, tags)
		return err
	}
}

func untag(keys []string) func(*principal) error {
	return func(p *principal) error {
		p.Tags = withoutTags(p.Tags, keys...)
		return nil
	}
}

// bound sets the permissions boundary; nil removes it.
func (s *Service) bound(r *sim.Request, arn *string) func(*principal) error {
	return func(p *principal) (err error) {
		if p.Boundary = aws.ToString(arn); arn != nil {
			_, err = s.findPolicy(r, arn)
		}
		return err
	}
}

func (s *Service) attach(r *sim.Request, arn *string) func(*principal) error {
	return func(p *principal) error {
		found, err := s.findPolicy(r, arn)
		if err != nil || slices.Contains(p.Attached, found.ARN) {
			return err
		}
		if len(p.Attached) == maxAttached {
			return conflict("LimitExceeded", "Cannot exceed quota for attached policies: %d", maxAttached)
		}
		p.Attached = slices.Sorted(slices.Values(append(slices.Clone(p.Attached), found.ARN)))
		return nil
	}
}

func (s *Service) detach(arn *string) func(*principal) error {
	return func(p *principal) error {
		i := slices.Index(p.Attached, aws.ToString(arn))
		if i < 0 {
			return noSuchEntity("attached policy", aws.ToString(arn))
		}
		p.Attached, p.Detached = slices.Delete(slices.Clone(p.Attached), i, i+1), s.world.Propagated()
		return nil
	}
}
