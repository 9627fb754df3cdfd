package ram

import (
	"fmt"
	"maps"
)

// Share is a share as it stands.
type Share struct {
	ARN, Name, Owner, Status string
	AllowExternalPrincipals  bool
	Tags                     map[string]string
	// Principals, Resources and Sources are those that are ASSOCIATED, in order.
	Principals, Resources, Sources []string
	Permissions                    []string
}

// Shares returns the shares of every account and region that are not deleted.
func (s *Service) Shares() (shares []Share, err error) {
	err = s.world.Do(func() {
		for _, sh := range s.loadAll(func(string, string) bool { return true }) {
			if sh.Status != deleted {
				shares = append(shares, Share{
					ARN: sh.ARN, Name: sh.Name, Owner: sh.Owner, Status: sh.Status, AllowExternalPrincipals: sh.AllowExternal, Tags: maps.Clone(sh.Tags),
					Principals: sh.entities(principal), Resources: sh.entities(resource), Sources: sh.entities(source), Permissions: sh.permissionARNs(),
				})
			}
		}
	})
	return shares, err
}

// JoinOrganization puts accounts into an organization, such as o-a1b2c3d4e5,
// within which shares need no invitation.
func (s *Service) JoinOrganization(organization string, accounts ...string) error {
	return s.world.Do(func() {
		for _, account := range accounts {
			s.members.Put("", account, &member{Organization: organization})
		}
	})
}

// FailAssociations makes new associations of a principal, resource or source
// end in FAILED with this message. An empty message ends that.
func (s *Service) FailAssociations(entity, message string) error {
	return s.world.Do(func() {
		if message == "" {
			s.failures.Delete("", entity)
		} else {
			s.failures.Put("", entity, &message)
		}
	})
}

// FailShare gives a share the status FAILED.
func (s *Service) FailShare(arn, message string) error {
	return s.edit(arn, func(sh *share) { sh.Status, sh.Message = failed, message })
}

// MakeFromPolicy turns a share into one that AWS made from a resource policy, which is read-only.
func (s *Service) MakeFromPolicy(arn string) error {
	return s.edit(arn, func(sh *share) { sh.FromPolicy = true })
}

// Suspend gives a share's association with an entity the status SUSPENDED, in which it grants nothing.
func (s *Service) Suspend(arn, entity string) error {
	return s.edit(arn, func(sh *share) {
		for _, a := range sh.Associations {
			if a.Entity == entity {
				a.Status = suspended
			}
		}
	})
}

func (s *Service) edit(arn string, change func(*share)) error {
	return s.world.Try(func() error {
		sh := s.byARN(arn)
		if sh == nil {
			return fmt.Errorf("no share %s", arn)
		}
		change(sh)
		s.save(sh)
		return nil
	})
}
