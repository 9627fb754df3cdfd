package ram

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/ram/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ram/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type (
	accepterSpec    = v1alpha1.ResourceShareAccepterParameters
	accepterStatus  = v1alpha1.ResourceShareAccepterObservation
	accepterRemote  = kind.Remote[accepterSpec, accepterStatus]
	accepterRequest = kind.Request[accepterSpec]
)

// Accepter defines the ResourceShareAccepter kind. It exists while the receiver
// can see the share: invitations come late and vanish, so they prove nothing.
func Accepter() kind.Definition[accepterSpec, accepterStatus] {
	return kind.Definition[accepterSpec, accepterStatus]{
		UngroupedMark: true,
		Name:          func(want accepterSpec) string { return sdk.ToString(want.ResourceShareARN) },
		Validate:      validateAccepter,
		CheckNewID:    checkNewAccepter,
		Permissions:   accepterPermissions(),
	}
}

type accepterClient struct {
	api     *ram.Client
	account string
}

// NewAccepterClient reaches the shares that the session's account has received.
func NewAccepterClient(s *aws.Session) kind.Client[accepterSpec, accepterStatus] {
	return accepterClient{api: aws.Client(s, ram.NewFromConfig), account: s.Account}
}

func (c accepterClient) Get(ctx context.Context, id string, _ accepterSpec) (accepterRemote, error) {
	share, err := getShare(ctx, c.api, types.ResourceOwnerOtherAccounts, id)
	if err != nil {
		return accepterRemote{}, err
	}
	if unaccepted(share) {
		return accepterRemote{}, kind.ErrNotFound
	}
	resources, err := c.resources(ctx, id)
	if err != nil {
		return accepterRemote{}, err
	}
	return received(share, resources[id]), nil
}

func (c accepterClient) List(ctx context.Context) iter.Seq2[accepterRemote, error] {
	return each(func() ([]accepterRemote, error) {
		shares, err := getShares(ctx, c.api, ram.GetResourceSharesInput{ResourceOwner: types.ResourceOwnerOtherAccounts})
		if err != nil || len(shares) == 0 {
			return nil, err
		}
		resources, err := c.resources(ctx)
		var rows []accepterRemote
		for _, share := range slices.DeleteFunc(shares, unaccepted) {
			rows = append(rows, received(share, resources[sdk.ToString(share.ResourceShareArn)]))
		}
		return rows, err
	})
}

func unaccepted(s types.ResourceShare) bool { return s.Status == types.ResourceShareStatusPending }

// resources returns those of the named shares, or of all, by share.
func (c accepterClient) resources(ctx context.Context, arns ...string) (map[string][]string, error) {
	in := &ram.ListResourcesInput{ResourceOwner: types.ResourceOwnerOtherAccounts, ResourceShareArns: arns, MaxResults: new(pageSize)}
	rows, err := collect(ctx, "shared resources", ram.NewListResourcesPaginator(c.api, in),
		func(p *ram.ListResourcesOutput) []types.Resource { return p.Resources })
	byShare := map[string][]string{}
	for _, r := range rows {
		share := sdk.ToString(r.ResourceShareArn)
		byShare[share] = append(byShare[share], sdk.ToString(r.Arn))
	}
	return byShare, err
}

func received(share types.ResourceShare, resources []string) accepterRemote {
	r := accepterRemote{
		ID: sdk.ToString(share.ResourceShareArn),
		// The receiver cannot see the share's tags, so there is no mark to go by.
		Claimed: true,
		Details: map[string]string{keyARN: sdk.ToString(share.ResourceShareArn)},
		Have:    accepterSpec{ResourceShareARN: share.ResourceShareArn},
		Status:  accepterStatus{ResourceShare: observeShare(share), ResourceARNs: distinct(resources)},
	}
	r.Phase, r.Message = sharePhase(share)
	return r
}

// Create accepts the newest invitation to the share.
func (c accepterClient) Create(ctx context.Context, r accepterRequest) (kind.Result, error) {
	if ownerOf(r.ID) == c.account {
		return kind.Result{}, kind.Invalid.Errorf("account %s owns this share: point providerConfigRef at the account that receives it", c.account)
	}
	invitations, err := c.invitations(ctx, r.ID)
	if err != nil {
		return kind.Result{}, err
	}
	if len(invitations) == 0 {
		return kind.Result{}, kind.NotYet.For(aws.Lag).Errorf("no invitation to the share has reached account %s yet: "+
			"the share must list that account among its principals", c.account)
	}
	slices.SortFunc(invitations, func(a, b types.ResourceShareInvitation) int {
		return sdk.ToTime(b.InvitationTimestamp).Compare(sdk.ToTime(a.InvitationTimestamp))
	})
	for _, invitation := range invitations {
		if invitation.Status == types.ResourceShareInvitationStatusPending {
			return kind.Result{ID: r.ID}, c.accept(ctx, invitation, r.Token)
		}
	}
	if invitations[0].Status == types.ResourceShareInvitationStatusAccepted {
		return kind.Result{}, kind.Blocked.For(aws.Lag).Errorf("account %s accepted its last invitation and cannot see the share: "+
			"waiting for AWS to grant the access or, if that was revoked, for the owner to invite it again", c.account)
	}
	return kind.Result{}, kind.Blocked.Errorf("account %s has no access to the share, and its last invitation is %s: waiting for the owner to invite it again",
		c.account, invitations[0].Status)
}

func (c accepterClient) invitations(ctx context.Context, share string) ([]types.ResourceShareInvitation, error) {
	in := &ram.GetResourceShareInvitationsInput{ResourceShareArns: []string{share}, MaxResults: new(pageSize)}
	invitations, err := collect(ctx, "invitations", ram.NewGetResourceShareInvitationsPaginator(c.api, in),
		func(p *ram.GetResourceShareInvitationsOutput) []types.ResourceShareInvitation {
			return p.ResourceShareInvitations
		})
	if aws.HasCode(err, codeUnknown, "ResourceShareInvitationArnNotFoundException") {
		err = nil
	}
	return invitations, err
}

func (c accepterClient) accept(ctx context.Context, invitation types.ResourceShareInvitation, token string) error {
	id := invitation.ResourceShareInvitationArn
	_, err := c.api.AcceptResourceShareInvitation(ctx, &ram.AcceptResourceShareInvitationInput{
		ResourceShareInvitationArn: id, ClientToken: stepToken(token, sdk.ToString(id)),
	})
	switch {
	case err == nil, aws.HasCode(err, "ResourceShareInvitationAlreadyAcceptedException"):
		return nil
	case aws.HasCode(err, "ResourceShareInvitationExpiredException", "ResourceShareInvitationAlreadyRejectedException"):
		return kind.Blocked.Errorf("accept the invitation: %w: waiting for the owner to send another", err)
	}
	return fmt.Errorf("accept the invitation: %w", err)
}

// Update has nothing to send: no field of an accepter can change.
func (accepterClient) Update(context.Context, accepterRequest, accepterRemote, kind.Delta[accepterSpec]) (kind.Result, error) {
	return kind.Result{}, nil
}

// Delete leaves the share. AWS forbids that within an organization and for
// some types of resource, and then only the owner can end the access.
func (c accepterClient) Delete(ctx context.Context, r accepterRequest, have accepterRemote) (kind.Result, error) {
	_, err := c.api.DisassociateResourceShare(ctx, &ram.DisassociateResourceShareInput{
		ResourceShareArn: &have.ID, Principals: []string{c.account}, ClientToken: stepToken(r.Token, "leave"),
	})
	switch {
	case aws.HasCode(err, codeNotPermitted):
		return kind.Result{Released: true, Remains: fmt.Sprintf("AWS does not let account %s leave the share, so %s", c.account, accessStays(have))}, nil
	case err != nil && !aws.HasCode(err, codeUnknown):
		return kind.Result{}, fmt.Errorf("leave the share: %w", err)
	}
	return kind.Result{}, nil
}

// WhatRemains goes by signs, since AWS cannot be asked whether an account may leave.
func (c accepterClient) WhatRemains(ctx context.Context, have accepterRemote) (string, error) {
	if slices.ContainsFunc(have.Status.ResourceARNs, func(arn string) bool { return strings.Contains(arn, ":subnet/") }) {
		return "AWS does not let an account leave a share of subnets, so " + accessStays(have), nil
	}
	invitations, err := c.invitations(ctx, have.ID)
	if err != nil || slices.ContainsFunc(invitations, func(i types.ResourceShareInvitation) bool {
		return i.Status == types.ResourceShareInvitationStatusAccepted
	}) {
		return "", err
	}
	return fmt.Sprintf("AWS lists no invitation that account %s accepted: if it has the share through an organization it cannot leave, and %s", c.account, accessStays(have)), nil
}

func accessStays(have accepterRemote) string {
	return fmt.Sprintf("its access stays until the owner, account %s, ends it", ownerOf(have.ID))
}
