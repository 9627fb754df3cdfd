package iam

import (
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

const (
	notePrefix = kind.MarkPrefix + "access-key-"
	// mintWindow is how far a key's date may lie from the start of its create:
	// the call's time-out, and the difference between our clock and IAM's.
	mintWindow = 2 * time.Minute
)

// A note is what one owner records about its key, in a tag on the user, since
// keys have no tags and creating one takes no idempotency token.
type note struct {
	// key is the id, once it is known.
	key string
	// Until then, began is when the create began, and before are the keys that the user had.
	began  time.Time
	before []string
}

func noteTag(o kind.Owner) string { return notePrefix + kind.Fingerprint(o.Installation, o.Object) }

func (n note) String() string {
	if n.key != "" {
		return n.key
	}
	return strings.Join(append([]string{n.began.UTC().Format(time.RFC3339)}, n.before...), " ")
}

func parseNote(text string) note {
	words := strings.Split(text, " ")
	began, err := time.Parse(time.RFC3339, words[0])
	if err != nil {
		return note{key: text}
	}
	return note{began: began, before: words[1:]}
}

// couldBe reports whether the note names the key, or is of a create that may have made it.
func (n note) couldBe(k types.AccessKeyMetadata) bool {
	id := sdk.ToString(k.AccessKeyId)
	return n.key == id || (!n.began.IsZero() && !slices.Contains(n.before, id))
}

func madeAround(k types.AccessKeyMetadata, t time.Time) bool {
	return sdk.ToTime(k.CreateDate).Sub(t).Abs() <= mintWindow
}

// Find follows the owner's note. A key is Claimed, and so may be replaced, only
// if its secret cannot have reached anyone.
func (c keyClient) Find(ctx context.Context, r keyRequest) (keyRemote, error) {
	name, tag := r.Want.UserName, noteTag(r.Mark.Owner)
	if !namePattern.MatchString(name) {
		return keyRemote{}, kind.ErrNotFound // A reference has yet to supply it.
	}
	user, err := c.users.read(ctx, name)
	if err != nil {
		return keyRemote{}, err
	}
	own, others := splitNotes(tagType.Map(user.Tags), tag)
	if own == nil {
		return keyRemote{}, kind.ErrNotFound
	}
	keys, err := c.users.keys(ctx, name)
	if err != nil {
		return keyRemote{}, err
	}
	keys = slices.DeleteFunc(keys, func(k types.AccessKeyMetadata) bool {
		return !own.couldBe(k) || slices.ContainsFunc(others, func(n note) bool { return n.key == sdk.ToString(k.AccessKeyId) })
	})
	if len(keys) == 0 {
		return keyRemote{}, kind.ErrNotFound
	}
	key := observeKey(keys[0])
	key.Mark = kind.Mark{Owner: r.Mark.Owner}
	if own.key != "" {
		key.Claimed = madeAround(keys[0], r.CreateStarted)
		return key, nil
	}
	if key.Claimed, err = c.provablyLost(ctx, keys, *own, others); key.Claimed || err != nil {
		return key, err
	}
	return keyRemote{}, kind.Blocked.Errorf("the answer to a create was lost, and nothing proves that it made %s of user %q: "+
		"delete that key if nobody uses it, or else remove the user's tag %s", strings.Join(keyIDs(keys), " or "), name, tag)
}

func splitNotes(tags map[string]string, ownTag string) (own *note, others []note) {
	for tag, text := range tags {
		switch {
		case tag == ownTag:
			own = new(parseNote(text))
		case strings.HasPrefix(tag, notePrefix):
			others = append(others, parseNote(text))
		}
	}
	return own, others
}

// provablyLost reports whether exactly one key appeared during an unfinished
// create, which no other create can have made and nobody has used.
func (c keyClient) provablyLost(ctx context.Context, keys []types.AccessKeyMetadata, own note, others []note) (bool, error) {
	k := keys[0]
	contested := slices.ContainsFunc(others, func(n note) bool { return n.couldBe(k) && madeAround(k, n.began) })
	if len(keys) > 1 || contested || !madeAround(k, own.began) {
		return false, nil
	}
	out, err := c.api.GetAccessKeyLastUsed(ctx, &iam.GetAccessKeyLastUsedInput{AccessKeyId: k.AccessKeyId})
	if err != nil {
		return false, aws.Wrap(err, "see whether access key %s was used", sdk.ToString(k.AccessKeyId))
	}
	return out.AccessKeyLastUsed == nil || out.AccessKeyLastUsed.LastUsedDate == nil, nil
}
