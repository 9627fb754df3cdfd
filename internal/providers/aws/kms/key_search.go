package kms

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

var (
	_ kind.Finder[keySpec, keyStatus] = keyClient{}
	_ kind.Seeker[keySpec, keyStatus] = keyClient{}
)

// listsAfterLoss is how often the keys are listed after a create with no answer, where one stale list would mean a twin.
const listsAfterLoss = 3

// taggedKey is a key as a search sees it.
type taggedKey struct {
	meta *types.KeyMetadata
	tags map[string]string
}

// search returns the account's own keys whose tags fit, the oldest first. KMS cannot
// filter, so it makes a call for each key of the region, and another for each that fits.
func (c keyClient) search(ctx context.Context, fits func(tags map[string]string) bool) ([]taggedKey, error) {
	ids, err := c.ids(ctx, 1)
	if err != nil {
		return nil, err
	}
	return c.searchAmong(ctx, ids, func(_ string, tags map[string]string) bool { return fits(tags) })
}

// ids returns the keys that any of some lists shows.
func (c keyClient) ids(ctx context.Context, lists int) (ids []string, _ error) {
	for range lists {
		for row, err := range c.keys(ctx) {
			if err != nil {
				return nil, aws.Wrap(err, "list keys")
			}
			ids = append(ids, sdk.ToString(row.KeyId))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids), nil
}

func (c keyClient) searchAmong(ctx context.Context, ids []string, fits func(id string, tags map[string]string) bool) (found []taggedKey, err error) {
	for _, id := range ids {
		var key taggedKey
		if key.tags, err = c.tags(ctx, id); err == nil && fits(id, key.tags) {
			key.meta, err = c.describe(ctx, id)
		}
		switch {
		case errors.Is(err, kind.ErrNotFound), shutOut(err):
			// Trimtab sets no policy that shuts it out, so this key is another's.
		case err != nil:
			return nil, err
		case key.meta != nil && c.ownKey(key.meta):
			found = append(found, key)
		}
	}
	slices.SortStableFunc(found, func(a, b taggedKey) int {
		return sdk.ToTime(a.meta.CreationDate).Compare(sdk.ToTime(b.meta.CreationDate))
	})
	return found, nil
}

// List leaves out the keys that AWS manages, and those that are scheduled for deletion.
func (c keyClient) List(ctx context.Context) iter.Seq2[keyRemote, error] {
	return func(yield func(keyRemote, error) bool) {
		keys, err := c.search(ctx, func(map[string]string) bool { return true })
		if err != nil {
			yield(keyRemote{}, err)
			return
		}
		for _, key := range keys {
			if scheduled(key.meta.KeyState) {
				continue
			}
			// A prune needs only the mark. An import reads the rest.
			row := observeKey(key.meta, keySpec{})
			row.Mark, row.Covers = kind.MarkFromTags(key.tags), func(keySpec) bool { return false }
			if !yield(row, nil) {
				return
			}
		}
	}
}

// Find goes by the mark. Failing a key in use, it takes the latest one that is scheduled
// for deletion, unless the spec describes another type of key.
func (c keyClient) Find(ctx context.Context, r keyRequest) (keyRemote, error) {
	unanswered, lists := !r.CreateStarted.IsZero(), 1
	if unanswered {
		lists = listsAfterLoss
	}
	ids, err := c.ids(ctx, lists)
	if err != nil {
		return keyRemote{}, err
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return c.owners.isAnothers(id, r.Mark.Owner, r.Now) })
	keys, err := c.searchAmong(ctx, ids, func(id string, tags map[string]string) bool {
		mark := kind.MarkFromTags(tags)
		c.owners.note(id, mark, r.Now)
		return (r.Mark.Marked() && mark.Owner == r.Mark.Owner) || (unanswered && len(tags) == 0)
	})
	if err != nil {
		return keyRemote{}, err
	}
	var fallback *taggedKey
	absence := kind.ErrNotFound
	for _, key := range keys {
		switch made := sdk.ToTime(key.meta.CreationDate); {
		case len(key.tags) == 0:
			// A new key's tags can show later than the key does.
			if made.Sub(r.CreateStarted).Abs() < aws.Lag && r.Now.Sub(made) < aws.Spread {
				absence = kind.ErrUnderway
			}
		case !scheduled(key.meta.KeyState):
			return c.read(ctx, key.meta, key.tags, r.Want)
		case sameType(r.Want, observeKey(key.meta, r.Want).Have):
			fallback = &key
		}
	}
	if fallback == nil {
		return keyRemote{}, absence
	}
	return c.read(ctx, fallback.meta, fallback.tags, r.Want)
}

// sameType reports whether a create of want would make a key like have.
func sameType(want, have keySpec) bool {
	same := func(a, b *string, usual string) bool { return *cmp.Or(a, &usual) == *cmp.Or(b, &usual) }
	return specOf(want) == specOf(have) && sdk.ToBool(want.MultiRegion) == sdk.ToBool(have.MultiRegion) &&
		same(want.KeyUsage, have.KeyUsage, string(types.KeyUsageTypeEncryptDecrypt)) && same(want.Origin, have.Origin, string(types.OriginTypeAwsKms)) &&
		same(want.CustomKeyStoreID, have.CustomKeyStoreID, "") && same(want.XksKeyID, have.XksKeyID, "")
}

// Seek takes a look-up's name for an alias, with or without its prefix.
func (c keyClient) Seek(ctx context.Context, want keySpec) (found []keyRemote, err error) {
	fits := func(tags map[string]string) bool {
		for key, value := range want.Lookup.Tags {
			if have, has := tags[key]; !has || have != value {
				return false
			}
		}
		return true
	}
	var keys []taggedKey
	if name := want.Lookup.Name; name == "" {
		keys, err = c.search(ctx, fits)
	} else {
		keys, err = c.withAlias(ctx, aws.AliasPrefix+strings.TrimPrefix(name, aws.AliasPrefix))
	}
	if err != nil {
		return nil, err
	}
	for _, key := range keys {
		if scheduled(key.meta.KeyState) || !fits(key.tags) {
			continue
		}
		row, err := c.read(ctx, key.meta, key.tags, want)
		if err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, nil
}

func (c keyClient) withAlias(ctx context.Context, alias string) ([]taggedKey, error) {
	var key taggedKey
	var err error
	if key.meta, err = c.describe(ctx, alias); err == nil && c.ownKey(key.meta) {
		key.tags, err = c.tags(ctx, sdk.ToString(key.meta.KeyId))
	}
	if errors.Is(err, kind.ErrNotFound) {
		return nil, nil
	}
	return []taggedKey{key}, err
}
