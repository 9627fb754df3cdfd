package rds

import (
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	roleActive  = "ACTIVE"
	rolePending = "PENDING"
	roleDeleted = "DELETED"
)

// Roles is what RDS knows of IAM.
type Roles interface {
	// TooNew reports whether a role exists, and other services cannot see it yet.
	TooNew(account, nameOrARN string) bool
}

// checkRoles refuses a call that hands RDS a role which IAM has yet to spread.
// One that IAM does not hold is taken to exist.
func (s *Service) checkRoles(r *sim.Request) error {
	if r.Operation == "RemoveRoleFromDBCluster" {
		return nil
	}
	for name := range r.Params {
		if (strings.HasSuffix(name, "RoleArn") || name == "DomainIAMRoleName") && s.roles.TooNew(r.Account, r.Params.Get(name)) {
			return invalidValue("IAM role ARN value is invalid or does not include the required permissions for: %s", r.Params.Get(name))
		}
	}
	return nil
}

// changeRole lists a role in its new status. In the awkward mode an added one is
// pending for a while, and a removed one stays listed.
func (s *Service) changeRole(c *cluster, arn, feature *string, status string) {
	c.DB.AssociatedRoles = slices.DeleteFunc(slices.Clone(c.DB.AssociatedRoles), func(role types.DBClusterRole) bool { return val(role.RoleArn) == val(arn) })
	switch {
	case s.world.Awkward() && status == roleActive:
		status, c.RolesDue = rolePending, s.world.Due()
	case !s.world.Awkward() && status == roleDeleted:
		return
	}
	c.DB.AssociatedRoles = append(c.DB.AssociatedRoles, types.DBClusterRole{RoleArn: arn, FeatureName: feature, Status: &status})
}

func (s *Service) showRoles(c *cluster) []types.DBClusterRole {
	roles := slices.Clone(c.DB.AssociatedRoles)
	for i, role := range roles {
		if val(role.Status) == rolePending && s.world.Reached(c.RolesDue) {
			roles[i].Status = new(roleActive)
		}
	}
	return roles
}
