package kms

import (
	"context"
	"iter"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/observe"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var (
	_ kind.Glancer[keySpec, keyStatus]     = keyClient{}
	_ kind.Glancer[aliasSpec, aliasStatus] = aliasClient{}
)

const keyType = "kms:key"

func (s service) keys(ctx context.Context) iter.Seq2[types.KeyListEntry, error] {
	return aws.Rows(ctx, kms.NewListKeysPaginator(s.api, &kms.ListKeysInput{Limit: new(int32(1000))}), func(p *kms.ListKeysOutput) []types.KeyListEntry { return p.Keys })
}

func (s service) aliases(ctx context.Context) iter.Seq2[types.AliasListEntry, error] {
	return aws.Rows(ctx, kms.NewListAliasesPaginator(s.api, &kms.ListAliasesInput{Limit: new(int32(100))}), func(p *kms.ListAliasesOutput) []types.AliasListEntry { return p.Aliases })
}

// Glance reads a declared policy every time, since no list shows it and it decides who may use the key.
func (c keyClient) Glance(ctx context.Context, id string, want keySpec, last *keyRemote) (r keyRemote, listed bool, err error) {
	row, listed, err := observe.Row(ctx, "keys", id, c.keys, func(k types.KeyListEntry) string { return sdk.ToString(k.KeyId) })
	if !listed {
		return r, false, err
	}
	tags, tagged, err := c.session.ListedTags(ctx, keyType, sdk.ToString(row.KeyArn))
	switch {
	case err != nil || (last == nil && !tagged):
		return r, false, err
	case last != nil:
		r = *last
	default:
		meta, err := c.describe(ctx, id)
		if err == nil {
			r, err = c.withRotation(ctx, observeKey(meta, want), want, false)
		}
		if err != nil {
			return r, false, err
		}
	}
	if tagged {
		r = withTags(r, tags)
	}
	r, err = c.withPolicy(ctx, r, want, false)
	return r, true, err
}

func (c aliasClient) Glance(ctx context.Context, id string, _ aliasSpec, last *aliasRemote) (aliasRemote, bool, error) {
	row, listed, err := observe.Row(ctx, "aliases", aws.AliasPrefix+id, c.aliases, func(a types.AliasListEntry) string { return sdk.ToString(a.AliasName) })
	if !listed {
		return aliasRemote{}, false, err
	}
	key := sdk.ToString(row.TargetKeyId)
	tags, tagged, err := c.session.ListedTags(ctx, keyType, aws.ARN(c.session.Location(), "kms", "key/"+key))
	if !tagged && last != nil && last.Have.TargetKeyID == key {
		return *last, true, err
	}
	return c.observe(id, key, tags), tagged, err
}
