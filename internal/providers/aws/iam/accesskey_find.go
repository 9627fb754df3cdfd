package iam

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// mintWindow is how far a key's date may lie from the start of its create:
// the call's time-out, and the difference between our clock and IAM's.
const mintWindow = 2 * time.Minute

func madeAround(k types.AccessKeyMetadata, t time.Time) bool {
	return sdk.ToTime(k.CreateDate).Sub(t).Abs() <= mintWindow
}

// Find follows the owner's notes.
func (c keyClient) Find(ctx context.Context, r keyRequest) (keyRemote, error) {
	if !namePattern.MatchString(r.Want.UserName) {
		return keyRemote{}, kind.ErrNotFound // A reference has yet to supply it.
	}
	own, others, err := c.notes(ctx, r.Want.UserName, r.Mark.Owner)
	if err != nil {
		return keyRemote{}, err
	}
	return c.follow(ctx, r, own, others)
}

func (c keyClient) notes(ctx context.Context, name string, owner kind.Owner) (own, others []note, err error) {
	user, err := c.users.read(ctx, name)
	if err != nil {
		return nil, nil, err
	}
	own, others = splitNotes(tagType.Map(user.Tags), owner)
	return own, others, nil
}

// follow returns the key that the notes lead to. One of a create that nobody
// finished is Unconfirmed, and so may be replaced, only with proof that it is that create's.
func (c keyClient) follow(ctx context.Context, r keyRequest, own, others []note) (keyRemote, error) {
	if len(own) == 0 {
		return keyRemote{}, kind.ErrNotFound
	}
	all, err := c.users.keys(ctx, r.Want.UserName)
	if err != nil {
		return keyRemote{}, err
	}
	var unproven error
	for _, n := range own {
		keys := slices.DeleteFunc(slices.Clone(all), func(k types.AccessKeyMetadata) bool {
			return !n.couldBe(k) || slices.ContainsFunc(others, func(n note) bool { return n.key == sdk.ToString(k.AccessKeyId) })
		})
		if r.Running(n.began) && (n.key == "" || len(keys) > 0) {
			return keyRemote{}, kind.ErrUnderway
		}
		if len(keys) == 0 {
			continue
		}
		proven := n.key != ""
		if !proven {
			if proven, err = c.provablyLost(ctx, keys, n, others); err != nil {
				return keyRemote{}, err
			}
		}
		if proven {
			key := observeKey(keys[0])
			key.Mark, key.Unconfirmed = kind.Mark{Owner: r.Mark.Owner}, n.open()
			return key, nil
		}
		unproven = kind.Blocked.Errorf("the answer to a create was lost, and nothing proves that it made %s of user %q: "+
			"delete that key if nobody uses it, or else remove the user's tag %s", strings.Join(keyIDs(keys), " or "), r.Want.UserName, n.tag)
	}
	return keyRemote{}, cmp.Or(unproven, kind.ErrNotFound)
}

// provablyLost reports whether exactly one key appeared during an unfinished
// create, which no other create can have made and nobody has used.
func (c keyClient) provablyLost(ctx context.Context, keys []types.AccessKeyMetadata, own note, others []note) (bool, error) {
	k := keys[0]
	contested := slices.ContainsFunc(others, func(n note) bool { return n.open() && n.couldBe(k) && madeAround(k, n.began) })
	if len(keys) > 1 || contested || !madeAround(k, own.began) {
		return false, nil
	}
	out, err := c.api.GetAccessKeyLastUsed(ctx, &iam.GetAccessKeyLastUsedInput{AccessKeyId: k.AccessKeyId})
	if err != nil {
		return false, aws.Wrap(err, "see whether access key %s was used", sdk.ToString(k.AccessKeyId))
	}
	return out.AccessKeyLastUsed == nil || out.AccessKeyLastUsed.LastUsedDate == nil, nil
}
