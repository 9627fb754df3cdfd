package iam

import (
	"cmp"

	sdk "github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/query"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// handleUnserved lists a role's instance profiles and a user's groups.
// The sandbox cannot make any, but clients ask when they read or delete a principal.
func (s *Service) handleUnserved() {
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListInstanceProfilesForRoleInput) (*sdk.ListInstanceProfilesForRoleOutput, error) {
		return &sdk.ListInstanceProfilesForRoleOutput{InstanceProfiles: []types.InstanceProfile{}}, s.roles.checkListing(r, in.RoleName, in.Marker, in.MaxItems)
	})
	query.Handle(&s.API, func(r *sim.Request, in *sdk.ListGroupsForUserInput) (*sdk.ListGroupsForUserOutput, error) {
		return &sdk.ListGroupsForUserOutput{Groups: []types.Group{}}, s.users.checkListing(r, in.UserName, in.Marker, in.MaxItems)
	})
}

// checkListing refuses an unknown principal and bad paging, as a list with entries does.
func (t principals) checkListing(r *sim.Request, name, marker *string, size *int32) error {
	same := func(entry string) string { return entry }
	_, _, pageErr := page(r, nil, same, marker, size, same)
	_, findErr := t.find(r, name)
	return cmp.Or(pageErr, findErr)
}
