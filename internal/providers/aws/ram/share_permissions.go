package ram

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/ram/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

func (c shareClient) updatePermissions(ctx context.Context, r shareRequest, arn string, delta kind.Delta[shareSpec]) error {
	if len(delta.Set.PermissionARNs) > 0 {
		if err := c.checkOnePerType(ctx, r.Want.PermissionARNs); err != nil {
			return err
		}
	}
	for _, permission := range distinct(delta.Set.PermissionARNs) {
		if err := c.attach(ctx, arn, r.Token, permission); err != nil {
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
			if err := c.detach(ctx, arn, r.Token, p); err != nil {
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
	return aws.Wrap(err, "attach permission %s", permission)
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
		usual, err := c.defaultPermission(ctx, p.ResourceType)
		if err != nil {
			return err
		}
		if usual != "" {
			return c.attach(ctx, arn, token, usual)
		}
	}
	return fmt.Errorf("remove permission %s: %w", *p.Arn, refused)
}

// defaultPermission returns the ARN of the permission that AWS attaches for a type
// of resource, or "". The list of a share's own permissions does not say which that is.
func (c shareClient) defaultPermission(ctx context.Context, resourceType *string) (string, error) {
	choices, err := c.available(ctx, resourceType)
	for _, choice := range choices {
		if sdk.ToBool(choice.IsResourceTypeDefault) {
			return sdk.ToString(choice.Arn), nil
		}
	}
	return "", err
}

// available returns the permissions that exist for a type of resource, or for all.
func (c shareClient) available(ctx context.Context, resourceType *string) ([]types.ResourceSharePermissionSummary, error) {
	in := &ram.ListPermissionsInput{ResourceType: resourceType, MaxResults: new(pageSize)}
	return collect(ctx, "permissions", ram.NewListPermissionsPaginator(c.api, in),
		func(p *ram.ListPermissionsOutput) []types.ResourceSharePermissionSummary { return p.Permissions })
}

// checkOnePerType refuses permissions that would replace each other for ever.
func (c shareClient) checkOnePerType(ctx context.Context, permissions []string) error {
	wanted := setOf(permissions)
	if len(wanted) < 2 {
		return nil
	}
	all, err := c.available(ctx, nil)
	byType := map[string]string{}
	for _, p := range all {
		arn, typ := sdk.ToString(p.Arn), strings.ToLower(sdk.ToString(p.ResourceType))
		if !wanted[arn] {
			continue
		}
		if other := byType[typ]; other != "" && other != arn {
			return kind.Invalid.Errorf("permissionARNs: %s and %s are both for %s, and a share has one permission for each type of resource: keep one",
				other, arn, sdk.ToString(p.ResourceType))
		}
		byType[typ] = arn
	}
	return err
}
