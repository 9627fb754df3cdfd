package iam

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/iam/v1beta1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// maxKeys is IAM's limit for one user.
const maxKeys = 2

type (
	keySpec    = v1beta1.AccessKeyParameters
	keyStatus  = v1beta1.AccessKeyObservation
	keyRemote  = kind.Remote[keySpec, keyStatus]
	keyRequest = kind.Request[keySpec]
)

// AccessKey defines the AccessKey kind.
func AccessKey() kind.Definition[keySpec, keyStatus] {
	return kind.Definition[keySpec, keyStatus]{
		UngroupedMark: true,
		Validate: func(id string, want keySpec) error {
			// It is not quoted, because it may be the secret key.
			if id != "" && (!keyID.MatchString(id) || id != strings.ToUpper(id)) {
				return errors.New("the external name of an AccessKey is its id, such as AKIAIOSFODNN7EXAMPLE: give that, or remove the annotation")
			}
			return aws.CheckExpanded("userName", want.UserName)
		},
		// Without a name IAM would mint a key for the caller.
		CheckCreate: func(want keySpec) error {
			if want.UserName == "" {
				return errors.New("spec.forProvider.userName is empty: name the user that the key acts as")
			}
			return nil
		},
		ActsAs:      func(_ string, want keySpec) string { return userIdentity(want.UserName) },
		Ties:        keyTies,
		CostlyList:  true,
		Permissions: keyPermissions(),
	}
}

// keyTies counts a key that is switched on again as a new one.
func keyTies(want keySpec, have *keyRemote, delta kind.Delta[keySpec]) []kind.Tie {
	switch {
	case have == nil:
		return []kind.Tie{aws.ToUser.Tie("userName", kind.AddsTo, want.UserName)}
	case delta.Set.Status == string(types.StatusTypeActive):
		return []kind.Tie{aws.ToUser.Tie("accessKeyStatus", kind.AddsTo, have.Have.UserName)}
	}
	return nil
}

type keyClient struct {
	api   *iam.Client
	users userClient
}

// NewAccessKeyClient reaches the access keys of the account's users.
func NewAccessKeyClient(s *aws.Session) kind.Client[keySpec, keyStatus] {
	api := aws.Client(s, iam.NewFromConfig)
	return keyClient{api, userClient{api}}
}

func keyIDs(keys []types.AccessKeyMetadata) []string {
	ids := make([]string, len(keys))
	for i, k := range keys {
		ids[i] = sdk.ToString(k.AccessKeyId)
	}
	return ids
}

func observeKey(k types.AccessKeyMetadata) keyRemote {
	id, user := sdk.ToString(k.AccessKeyId), sdk.ToString(k.UserName)
	return keyRemote{
		ID: id, Phase: kind.Available, Details: map[string]string{"username": id},
		Have:   keySpec{UserName: user, Status: string(k.Status)},
		Status: keyStatus{AccessKeyID: id, UserName: user, Status: string(k.Status), CreateDate: timeOf(k.CreateDate)},
	}
}

func (c keyClient) Get(ctx context.Context, id string, want keySpec) (keyRemote, error) {
	if want.UserName != "" {
		if key, err := c.keyOf(ctx, want.UserName, id); !errors.Is(err, kind.ErrNotFound) {
			return key, err
		}
	}
	// The key may be another user's, after an edit of userName.
	used, err := c.api.GetAccessKeyLastUsed(ctx, &iam.GetAccessKeyLastUsedInput{AccessKeyId: &id})
	switch {
	case want.UserName != "" && aws.HasCode(err, "AccessDenied"):
		// Rights that cover only some users never cover a key that has none. The user's own list stands.
		return keyRemote{}, kind.ErrNotFound
	case err != nil:
		return keyRemote{}, missing(err, "find the user of access key %s", id)
	}
	return c.keyOf(ctx, sdk.ToString(used.UserName), id)
}

func (c keyClient) keyOf(ctx context.Context, user, id string) (keyRemote, error) {
	keys, err := c.users.keys(ctx, user)
	if err != nil {
		return keyRemote{}, err
	}
	for _, k := range keys {
		if sdk.ToString(k.AccessKeyId) == id {
			return observeKey(k), nil
		}
	}
	return keyRemote{}, kind.ErrNotFound
}

// List gives each key its user's mark, so that a prune by marks sees it.
func (c keyClient) List(ctx context.Context) iter.Seq2[keyRemote, error] {
	return expand(ctx, c.users.names, func(user string) (rows []keyRemote, err error) {
		keys, err := c.users.keys(ctx, user)
		if len(keys) == 0 || err != nil {
			return nil, err
		}
		mark, err := c.users.mark(ctx, user)
		for _, k := range keys {
			row := observeKey(k)
			row.Mark = mark
			rows = append(rows, row)
		}
		return rows, err
	})
}

// Create notes on the user that it is about to mint a key, and then which key it was.
func (c keyClient) Create(ctx context.Context, r keyRequest) (kind.Result, error) {
	user := r.Want.UserName
	keys, err := c.users.keys(ctx, user)
	switch {
	case errors.Is(err, kind.ErrNotFound):
		return kind.Result{}, kind.Blocked.Errorf("user %q does not exist", user)
	case err != nil:
		return kind.Result{}, err
	case len(keys) >= maxKeys:
		return kind.Result{}, kind.Blocked.Errorf("user %q already has the two access keys that IAM allows: delete %s", user, strings.Join(keyIDs(keys), " or "))
	}
	tags := c.users.tagger(user)
	own := note{tag: noteTag(r.Mark.Owner) + "-" + strings.ToLower(rand.Text()[:8]), began: r.Now, before: keyIDs(keys)}
	if err := tags.Add(ctx, own.tags()); err != nil {
		return kind.Result{}, fmt.Errorf("note the new key on user %q: %w", user, err)
	}
	// A note that stays only holds up the next create for a while.
	withdraw := func() { _ = tags.Remove(ctx, []string{own.tag}) }
	if err := c.takeTurn(ctx, r, own); err != nil {
		withdraw()
		return kind.Result{}, err
	}
	out, err := c.api.CreateAccessKey(ctx, &iam.CreateAccessKeyInput{UserName: &user})
	if err != nil {
		if kind.ClassOf(aws.Classify(err)) != kind.Passing {
			withdraw()
		}
		return kind.Result{}, aws.Wrap(err, "create an access key for user %q", user)
	}
	id, secret := sdk.ToString(out.AccessKey.AccessKeyId), sdk.ToString(out.AccessKey.SecretAccessKey)
	// The secret must reach the engine even if this fails; the first note still leads to the key.
	own.key = id
	_ = tags.Add(ctx, own.tags())
	return kind.Result{ID: id, Issued: KeyDetails(id, kind.Secret(secret))}, nil
}

// KeyDetails returns the connection details of an access key.
func KeyDetails(id string, secret kind.Secret) kind.Details {
	return kind.Details{
		"username":    kind.Secret(id),
		"password":    secret,
		"credentials": "[default]\naws_access_key_id = " + kind.Secret(id) + "\naws_secret_access_key = " + secret + "\n",
	}
}

// takeTurn reads the notes back until they show its own, and so all earlier ones.
// Of two runs that note a create at once, at least one then sees the other.
func (c keyClient) takeTurn(ctx context.Context, r keyRequest, mine note) error {
	var own, others []note
	shown, err := aws.AwaitRead(ctx, func() (_ bool, err error) {
		own, others, err = c.notes(ctx, r.Want.UserName, r.Mark.Owner)
		// Another run's open note settles the matter too.
		return slices.ContainsFunc(own, func(n note) bool { return n.tag == mine.tag || r.Running(n.began) }), err
	})
	if err != nil {
		return err
	}
	if !shown {
		return kind.NotYet.For(aws.Lag).Errorf("IAM does not show the note of the new key on user %q yet", r.Want.UserName)
	}
	own = slices.DeleteFunc(own, func(n note) bool { return n.tag == mine.tag })
	switch _, err := c.follow(ctx, r, own, others); {
	case err == nil || errors.Is(err, kind.ErrUnderway):
		return kind.ErrRaced
	case !errors.Is(err, kind.ErrNotFound):
		return err
	}
	// Earlier creates came to nothing, and their notes must not lead to this one's key.
	return c.dropNotes(ctx, r.Want.UserName, tagsOf(own, note.open))
}

func (c keyClient) dropNotes(ctx context.Context, user string, tags []string) error {
	if len(tags) == 0 {
		return nil
	}
	return aws.Wrap(c.users.tagger(user).Remove(ctx, tags), "remove notes of keys from user %q", user)
}

// Confirm implements kind.Issuer.
func (c keyClient) Confirm(ctx context.Context, r keyRequest) error {
	user, confirmed := r.Want.UserName, note{tag: noteTag(r.Mark.Owner), key: r.ID}
	if err := c.users.tagger(user).Add(ctx, confirmed.tags()); err != nil {
		return aws.Wrap(err, "note on user %q that the key's secret is stored", user)
	}
	// The confirmed note outranks any that stay, and a create that is still open will find it.
	own, _, _ := c.notes(ctx, user, r.Mark.Owner)
	_ = c.dropNotes(ctx, user, tagsOf(own, func(n note) bool { return n.open() && n.tag != confirmed.tag }))
	return nil
}

func (c keyClient) Update(ctx context.Context, _ keyRequest, have keyRemote, delta kind.Delta[keySpec]) (kind.Result, error) {
	_, err := c.api.UpdateAccessKey(ctx, &iam.UpdateAccessKeyInput{
		UserName: &have.Have.UserName, AccessKeyId: &have.ID, Status: types.StatusType(delta.Set.Status),
	})
	return kind.Result{}, aws.Wrap(err, "update access key %s", have.ID)
}

func (c keyClient) Delete(ctx context.Context, r keyRequest, have keyRemote) (kind.Result, error) {
	user := have.Have.UserName
	// The notes are read first, so that none of a later create is taken for this key's.
	own, _, _ := c.notes(ctx, user, r.Mark.Owner)
	if _, err := c.api.DeleteAccessKey(ctx, &iam.DeleteAccessKeyInput{UserName: &user, AccessKeyId: &have.ID}); err != nil {
		return kind.Result{}, missing(err, "delete access key %s", have.ID)
	}
	// The note of a key that is gone leads nowhere.
	_ = c.dropNotes(ctx, user, tagsOf(own, func(n note) bool { return n.key == have.ID || (n.key == "" && !r.Running(n.began)) }))
	return kind.Result{}, nil
}
