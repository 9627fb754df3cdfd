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
	return s.world.Try(func() error {
		sh := s.byARN(arn)
		if sh == nil {
			return fmt.Errorf("no share %s", arn)
		}
		sh.Status, sh.Message = failed, message
		s.save(sh)
		return nil
	})
}
