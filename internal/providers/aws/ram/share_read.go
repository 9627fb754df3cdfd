package ram

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/ram/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ram/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

const (
	// retryFailedAfter is how long a failed association counts as made. Its
	// cause may pass, but asking again at once would only fail again.
	retryFailedAfter = 5 * time.Minute
	// invitedAfter is when an account that is still associating is taken to be
	// invited though AWS does not call it external, as in an organization that
	// has not enabled sharing. Without an invitation it takes seconds.
	invitedAfter = 2 * time.Minute
	// maxNamed bounds the entities that one message names.
	maxNamed = 5
)

func (c shareClient) Get(ctx context.Context, id string, want shareSpec) (shareRemote, error) {
	// Another account's share would be "unknown" here, which proves nothing.
	if owner := ownerOf(id); owner != "" && owner != c.account {
		return shareRemote{}, kind.Blocked.Errorf("the share %s belongs to account %s, but the provider config leads to %s: "+
			"use a config for the owner, or a ResourceShareAccepter to receive it", id, owner, c.account)
	}
	share, err := getShare(ctx, c.api, types.ResourceOwnerSelf, id)
	if err != nil {
		return shareRemote{}, err
	}
	return c.read(ctx, share, want)
}

func (c shareClient) read(ctx context.Context, share types.ResourceShare, want shareSpec) (shareRemote, error) {
	if share.Status == types.ResourceShareStatusDeleting {
		return c.remote(share, nil, want), nil
	}
	arn := sdk.ToString(share.ResourceShareArn)
	associations, err := c.associations(ctx, arn)
	if err != nil {
		return shareRemote{}, err
	}
	permissions, err := c.permissions(ctx, arn)
	if err != nil {
		return shareRemote{}, err
	}
	r := c.remote(share, associations[arn], want)
	for _, p := range permissions {
		permission := sdk.ToString(p.Arn)
		r.Status.PermissionARNs = append(r.Status.PermissionARNs, permission)
		// A default that AWS attached cannot be taken off, so it is no stranger.
		if !slices.Contains(want.PermissionARNs, permission) {
			usual, err := c.defaultPermission(ctx, p.ResourceType)
			if err != nil {
				return shareRemote{}, err
			}
			if usual == permission {
				continue
			}
		}
		r.Have.PermissionARNs = append(r.Have.PermissionARNs, permission)
	}
	r.Status.PermissionARNs, r.Have.PermissionARNs = distinct(r.Status.PermissionARNs), distinct(r.Have.PermissionARNs)
	return r, nil
}

// List takes five calls, and one more for each 500 rows, however many shares there are.
func (c shareClient) List(ctx context.Context) iter.Seq2[shareRemote, error] {
	return each(func() ([]shareRemote, error) {
		shares, err := getShares(ctx, c.api, ram.GetResourceSharesInput{ResourceOwner: types.ResourceOwnerSelf})
		if err != nil || len(shares) == 0 {
			return nil, err
		}
		associations, err := c.associations(ctx)
		if err != nil {
			return nil, err
		}
		permissions, err := c.allPermissions(ctx)
		if err != nil {
			return nil, err
		}
		rows := make([]shareRemote, len(shares))
		for i, share := range shares {
			arn := sdk.ToString(share.ResourceShareArn)
			rows[i] = c.row(share, associations[arn], distinct(permissions[arn]))
		}
		return rows, nil
	})
}

// row is a share read without its spec. It cannot tell whether a failed
// association matters, nor which permissions are AWS's defaults.
func (c shareClient) row(share types.ResourceShare, associations []types.ResourceShareAssociation, permissions []string) shareRemote {
	r := c.remote(share, associations, shareSpec{})
	r.Have.PermissionARNs, r.Status.PermissionARNs = permissions, permissions
	failed := slices.DeleteFunc(associations, func(a types.ResourceShareAssociation) bool {
		return a.Status != types.ResourceShareAssociationStatusFailed
	})
	r.Covers = func(want shareSpec) bool {
		return (len(failed) == 0 || !slices.ContainsFunc(failed, declaredIn(want))) &&
			(want.PermissionARNs == nil || within(permissions, want.PermissionARNs))
	}
	return r
}

// each yields the rows of a list that has to be read whole.
func each[T any](list func() ([]T, error)) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		rows, err := list()
		if err != nil {
			var none T
			yield(none, err)
			return
		}
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// associations returns those of the named shares, or of all, by share and sorted by entity.
func (c shareClient) associations(ctx context.Context, arns ...string) (map[string][]types.ResourceShareAssociation, error) {
	byShare := map[string][]types.ResourceShareAssociation{}
	for _, typ := range []types.ResourceShareAssociationType{
		types.ResourceShareAssociationTypePrincipal, types.ResourceShareAssociationTypeResource, types.ResourceShareAssociationTypeSource,
	} {
		in := &ram.GetResourceShareAssociationsInput{AssociationType: typ, ResourceShareArns: arns, MaxResults: new(pageSize)}
		rows, err := collect(ctx, "the associations of resource shares", ram.NewGetResourceShareAssociationsPaginator(c.api, in),
			func(p *ram.GetResourceShareAssociationsOutput) []types.ResourceShareAssociation {
				return p.ResourceShareAssociations
			})
		if typ == types.ResourceShareAssociationTypeSource && aws.HasCode(err, "InvalidParameterException", "ValidationException") {
			// The API's model has this type, but its documentation does not.
			rows, err = c.sources(ctx, arns)
		}
		if err != nil {
			return nil, err
		}
		slices.SortFunc(rows, func(a, b types.ResourceShareAssociation) int {
			return strings.Compare(sdk.ToString(a.AssociatedEntity), sdk.ToString(b.AssociatedEntity))
		})
		for _, a := range rows {
			if arn := sdk.ToString(a.ResourceShareArn); a.Status != types.ResourceShareAssociationStatusDisassociated {
				byShare[arn] = append(byShare[arn], a)
			}
		}
	}
	return byShare, nil
}

func (c shareClient) sources(ctx context.Context, arns []string) ([]types.ResourceShareAssociation, error) {
	in := &ram.ListSourceAssociationsInput{ResourceShareArns: arns, MaxResults: new(pageSize)}
	return collect(ctx, "the sources of resource shares", ram.NewListSourceAssociationsPaginator(c.api, in),
		func(p *ram.ListSourceAssociationsOutput) (rows []types.ResourceShareAssociation) {
			for _, s := range p.SourceAssociations {
				rows = append(rows, types.ResourceShareAssociation{
					ResourceShareArn: s.ResourceShareArn, AssociationType: types.ResourceShareAssociationTypeSource, AssociatedEntity: s.SourceId,
					Status: types.ResourceShareAssociationStatus(sdk.ToString(s.Status)), StatusMessage: s.StatusMessage, LastUpdatedTime: s.LastUpdatedTime,
				})
			}
			return rows
		})
}

func (c shareClient) permissions(ctx context.Context, arn string) ([]types.ResourceSharePermissionSummary, error) {
	in := &ram.ListResourceSharePermissionsInput{ResourceShareArn: &arn, MaxResults: new(pageSize)}
	return collect(ctx, "the share's permissions", ram.NewListResourceSharePermissionsPaginator(c.api, in),
		func(p *ram.ListResourceSharePermissionsOutput) []types.ResourceSharePermissionSummary {
			return p.Permissions
		})
}

func (c shareClient) allPermissions(ctx context.Context) (map[string][]string, error) {
	in := &ram.ListPermissionAssociationsInput{MaxResults: new(pageSize)}
	rows, err := collect(ctx, "the permissions of resource shares", ram.NewListPermissionAssociationsPaginator(c.api, in),
		func(p *ram.ListPermissionAssociationsOutput) []types.AssociatedPermission { return p.Permissions })
	byShare := map[string][]string{}
	for _, p := range rows {
		if arn := sdk.ToString(p.ResourceShareArn); sdk.ToString(p.Status) != string(types.ResourceShareAssociationStatusDisassociated) {
			byShare[arn] = append(byShare[arn], sdk.ToString(p.Arn))
		}
	}
	return byShare, err
}

func declaredIn(want shareSpec) func(types.ResourceShareAssociation) bool {
	lists := map[types.ResourceShareAssociationType]map[string]bool{
		types.ResourceShareAssociationTypePrincipal: setOf(want.Principals),
		types.ResourceShareAssociationTypeResource:  setOf(want.ResourceARNs),
		types.ResourceShareAssociationTypeSource:    setOf(want.Sources),
	}
	return func(a types.ResourceShareAssociation) bool {
		return lists[a.AssociationType][sdk.ToString(a.AssociatedEntity)]
	}
}

// remote translates a share and its associations, without the permissions.
func (c shareClient) remote(share types.ResourceShare, associations []types.ResourceShareAssociation, want shareSpec) shareRemote {
	arn := sdk.ToString(share.ResourceShareArn)
	r := shareRemote{
		ID: arn, UID: arn, Details: map[string]string{keyARN: arn},
		Have:   shareSpec{Name: sdk.ToString(share.Name), AllowExternalPrincipals: new(sdk.ToBool(share.AllowExternalPrincipals))},
		Status: shareStatus{ResourceShare: observeShare(share)},
	}
	r.Have.Tags, r.Mark = tagType.Split(share.Tags)
	declared := declaredIn(want)
	for _, a := range associations {
		failed := a.Status == types.ResourceShareAssociationStatusFailed
		if failed && !declared(a) {
			continue // It grants nothing, and nobody waits for it.
		}
		have, status := &r.Have.Principals, &r.Status.Principals
		switch a.AssociationType {
		case types.ResourceShareAssociationTypeResource:
			have, status = &r.Have.ResourceARNs, &r.Status.Resources
		case types.ResourceShareAssociationTypeSource:
			have, status = &r.Have.Sources, &r.Status.Sources
		}
		age := c.now().Sub(sdk.ToTime(a.LastUpdatedTime))
		*status = append(*status, observeAssociation(a, age))
		if a.Status != types.ResourceShareAssociationStatusDisassociating && (!failed || age < retryFailedAfter) {
			*have = append(*have, sdk.ToString(a.AssociatedEntity))
		}
	}
	r.Phase, r.Message = sharePhase(share)
	if r.Phase == kind.Available {
		r.Phase, r.Message, r.Notices = associationPhase(slices.Concat(r.Status.Principals, r.Status.Resources, r.Status.Sources))
	}
	return r
}

func observeAssociation(a types.ResourceShareAssociation, age time.Duration) v1alpha1.Association {
	o := v1alpha1.Association{
		ID: sdk.ToString(a.AssociatedEntity), Status: string(a.Status), Message: sdk.ToString(a.StatusMessage), External: sdk.ToBool(a.External),
	}
	o.InvitationPending = a.AssociationType == types.ResourceShareAssociationTypePrincipal && invitable.MatchString(o.ID) &&
		a.Status == types.ResourceShareAssociationStatusAssociating && (o.External || age > invitedAfter)
	return o
}

// associationPhase is the phase of an active share. An open invitation holds
// nothing up, because the next move is the receiver's.
func associationPhase(all []v1alpha1.Association) (phase kind.Phase, message string, notices []string) {
	var invited, moving, broken []string
	for _, a := range all {
		state := withReason(a.ID+" is "+a.Status, a.Message)
		switch status := types.ResourceShareAssociationStatus(a.Status); {
		case status == types.ResourceShareAssociationStatusAssociated:
		case a.InvitationPending:
			invited = append(invited, a.ID)
		case status == types.ResourceShareAssociationStatusFailed:
			broken = append(broken, fmt.Sprintf("%s (tried again every %.0f minutes)", state, retryFailedAfter.Minutes()))
		case status == types.ResourceShareAssociationStatusSuspended:
			broken = append(broken, state)
		default:
			moving = append(moving, state)
		}
	}
	if len(invited) > 0 {
		notices = []string{"invited, and yet to accept: " + someOf(invited)}
	}
	switch {
	case len(moving) > 0:
		return kind.Settling, someOf(append(broken, moving...)), notices
	case len(broken) > 0:
		return kind.Degraded, someOf(broken), notices
	}
	return kind.Available, "", notices
}

func someOf(items []string) string {
	if len(items) > maxNamed {
		return fmt.Sprintf("%s; and %d more", strings.Join(items[:maxNamed], "; "), len(items)-maxNamed)
	}
	return strings.Join(items, "; ")
}
