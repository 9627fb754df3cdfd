package iam

import (
	"path"
	"strings"
)

// TooNew reports whether a role exists, and other services cannot see it yet. Call it inside World.Do.
func (s *Service) TooNew(account, nameOrARN string) bool {
	role := s.roles.Get(account, strings.ToLower(path.Base(nameOrARN)))
	return role != nil && !s.world.Reached(role.Usable)
}
