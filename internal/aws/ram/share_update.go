package ram

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/ram/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ram/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/aws"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// Update revokes first, so that nothing that goes wrong with the rest keeps
// access open, and sets permissions before it grants, so that nobody gets the
// old ones for a moment.
func (c shareClient) Update(ctx context.Context, r shareRequest, have shareRemote, delta kind.Delta[shareSpec]) (kind.Result, error) {
	arn := have.ID
	settled, inFlight := splitInFlight(delta.Remove, have.Status)
	if err := c.disassociate(ctx, arn, stepToken(r.Token, "settled"), settled); err != nil {
		return kind.Result{}, err
	}
	// AWS may refuse these until their association has ended. That holds up no
	// other change, except one that would give them more.
	refused := c.disassociate(ctx, arn, stepToken(r.Token, "in flight"), inFlight)
	if refused != nil && (!aws.HasCode(refused, codeWrongState) || widens(inFlight, delta.Set)) {
		return kind.Result{}, refused
	}
	if err := c.updateSettings(ctx, arn, r.Token, delta.Set); err != nil {
		return kind.Result{}, err
	}
	var untag []string
	for _, t := range delta.Remove.Tags {
		untag = append(untag, t.Key)
	}
	if err := c.retag(ctx, arn, aws.TagMap(delta.Set.Tags, kind.Mark{}), untag); err != nil {
		return kind.Result{}, err
	}
	if err := c.updatePermissions(ctx, arn, r.Token, delta); err != nil {
		return kind.Result{}, err
	}
	if add := delta.Set; hasEntities(add) {
		_, err := c.api.AssociateResourceShare(ctx, &ram.AssociateResourceShareInput{
			ResourceShareArn: &arn, ClientToken: stepToken(r.Token, "associate"),
			Principals: distinct(add.Principals), ResourceArns: distinct(add.ResourceARNs), Sources: distinct(add.Sources),
		})
		if err != nil {
			allowed := have.Have.AllowExternalPrincipals
			if r.Want.AllowExternalPrincipals != nil {
				allowed = r.Want.AllowExternalPrincipals
			}
			return kind.Result{}, fmt.Errorf("add to the share: %w", explain(err, allowed, add.Principals))
		}
	}
	return kind.Result{}, refused
}

func hasEntities(s shareSpec) bool { return len(s.Principals)+len(s.ResourceARNs)+len(s.Sources) > 0 }

// widens reports whether adding would join a principal and a resource that no spec has had together.
func widens(leaving, adding shareSpec) bool {
	return len(leaving.Principals) > 0 && len(adding.ResourceARNs) > 0 || len(leaving.ResourceARNs) > 0 && len(adding.Principals) > 0
}

// splitInFlight sets apart the entities that AWS is still working on. An
// invitation is not among them: it can be withdrawn at any time.
func splitInFlight(remove shareSpec, status shareStatus) (settled, inFlight shareSpec) {
	split := func(ids []string, states []v1alpha1.Association) (settled, inFlight []string) {
		removed := setOf(ids)
		for _, a := range states {
			switch {
			case !removed[a.ID]:
			case a.Status == string(types.ResourceShareAssociationStatusAssociated), a.InvitationPending:
				settled = append(settled, a.ID)
			default:
				inFlight = append(inFlight, a.ID)
			}
		}
		return settled, inFlight
	}
	settled.Principals, inFlight.Principals = split(remove.Principals, status.Principals)
	settled.ResourceARNs, inFlight.ResourceARNs = split(remove.ResourceARNs, status.Resources)
	settled.Sources, inFlight.Sources = split(remove.Sources, status.Sources)
	return settled, inFlight
}

func (c shareClient) disassociate(ctx context.Context, arn string, token *string, s shareSpec) error {
	if !hasEntities(s) {
		return nil
	}
	_, err := c.api.DisassociateResourceShare(ctx, &ram.DisassociateResourceShareInput{
		ResourceShareArn: &arn, ClientToken: token, Principals: s.Principals, ResourceArns: s.ResourceARNs, Sources: s.Sources,
	})
	if err != nil {
		return fmt.Errorf("withdraw %s: %w", someOf(slices.Concat(s.Principals, s.ResourceARNs, s.Sources)), err)
	}
	return nil
}

func (c shareClient) updateSettings(ctx context.Context, arn, token string, set shareSpec) error {
	in := &ram.UpdateResourceShareInput{ResourceShareArn: &arn, ClientToken: stepToken(token, "settings"), AllowExternalPrincipals: set.AllowExternalPrincipals}
	if set.Name != "" {
		in.Name = &set.Name
	}
	if in.Name == nil && in.AllowExternalPrincipals == nil {
		return nil
	}
	if _, err := c.api.UpdateResourceShare(ctx, in); err != nil {
		return fmt.Errorf("update the share: %w", err)
	}
	return nil
}

func (c shareClient) retag(ctx context.Context, arn string, set map[string]string, remove []string) error {
	if len(remove) > 0 {
		if _, err := c.api.UntagResource(ctx, &ram.UntagResourceInput{ResourceShareArn: &arn, TagKeys: remove}); err != nil {
			return fmt.Errorf("untag the share: %w", err)
		}
	}
	if len(set) > 0 {
		if _, err := c.api.TagResource(ctx, &ram.TagResourceInput{ResourceShareArn: &arn, Tags: sdkTags(set)}); err != nil {
			return fmt.Errorf("tag the share: %w", err)
		}
	}
	return nil
}

func (c shareClient) updatePermissions(ctx context.Context, arn, token string, delta kind.Delta[shareSpec]) error {
	for _, permission := range distinct(delta.Set.PermissionARNs) {
		if err := c.attach(ctx, arn, token, permission); err != nil {
			return err
		}
	}
	if len(delta.Remove.PermissionARNs) == 0 {
		return nil
	}
	// Those that were just replaced are gone already.
	attached, err := c.permissions(ctx, arn)
	if err != nil {
		return err
	}
	for _, p := range attached {
		if slices.Contains(delta.Remove.PermissionARNs, sdk.ToString(p.Arn)) {
			if err := c.detach(ctx, arn, token, p); err != nil {
				return err
			}
		}
	}
	return nil
}

// attach takes the place of the permission for the same type of resource, if there is one.
func (c shareClient) attach(ctx context.Context, arn, token, permission string) error {
	_, err := c.api.AssociateResourceSharePermission(ctx, &ram.AssociateResourceSharePermissionInput{
		ResourceShareArn: &arn, PermissionArn: &permission, Replace: new(true), ClientToken: stepToken(token, "attach", permission),
	})
	if err != nil {
		return fmt.Errorf("attach permission %s: %w", permission, err)
	}
	return nil
}

// detach removes a permission. A type of resource that is still shared needs
// one, and gets AWS's default, as it would in a new share with this spec.
func (c shareClient) detach(ctx context.Context, arn, token string, p types.ResourceSharePermissionSummary) error {
	_, refused := c.api.DisassociateResourceSharePermission(ctx, &ram.DisassociateResourceSharePermissionInput{
		ResourceShareArn: &arn, PermissionArn: p.Arn, ClientToken: stepToken(token, "detach", *p.Arn),
	})
	if refused == nil {
		return nil
	}
	if aws.HasCode(refused, codeNotPermitted, codeWrongState) {
		in := &ram.ListPermissionsInput{ResourceType: p.ResourceType, MaxResults: new(pageSize)}
		choices, err := collect(ctx, "permissions", ram.NewListPermissionsPaginator(c.api, in),
			func(p *ram.ListPermissionsOutput) []types.ResourceSharePermissionSummary { return p.Permissions })
		if err != nil {
			return err
		}
		for _, choice := range choices {
			if sdk.ToBool(choice.IsResourceTypeDefault) {
				return c.attach(ctx, arn, token, sdk.ToString(choice.Arn))
			}
		}
	}
	return fmt.Errorf("remove permission %s: %w", *p.Arn, refused)
}
