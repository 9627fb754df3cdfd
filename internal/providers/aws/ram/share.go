package ram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/ram/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/ram/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

type (
	shareSpec    = v1alpha1.ResourceShareParameters
	shareStatus  = v1alpha1.ResourceShareObservation
	shareRemote  = kind.Remote[shareSpec, shareStatus]
	shareRequest = kind.Request[shareSpec]
)

const (
	// clockSkew is how far AWS's clock may be from the one that timed a create.
	clockSkew = time.Minute
	// createSpan is far longer than a create call can take, retries included.
	createSpan = 10 * time.Minute
	// maxSpentTokens bounds the walk past tokens whose shares were deleted.
	maxSpentTokens = 10
)

// Share defines the ResourceShare kind.
func Share() kind.Definition[shareSpec, shareStatus] {
	return kind.Definition[shareSpec, shareStatus]{
		UngroupedMark: true,
		Validate:      validateShare,
		Alias:         shareAlias,
		Warnings:      shareWarnings,
		Steps:         shareSteps,
		Ties:          shareTies,
		CheckCreate:   func(want shareSpec) error { return cmp.Or(checkOwners(want.ResourceARNs), checkRoomForMark(want)) },
		CheckUpdate: func(_ shareSpec, have shareRemote, delta kind.Delta[shareSpec]) error {
			return cmp.Or(checkWritable(have), checkOwners(delta.Set.ResourceARNs))
		},
		CheckDelete: func(_ shareSpec, have shareRemote) error { return checkWritable(have) },
		Permissions: sharePermissions(),
	}
}

// shareAlias is the name, by which Find looks. Shares that are known by their ARNs may have the same.
func shareAlias(id string, want shareSpec) string {
	if id != "" {
		return ""
	}
	return want.Name
}

func checkWritable(have shareRemote) error {
	if s := have.Status.ResourceShare; s != nil && s.FeatureSet == string(types.ResourceShareFeatureSetCreatedFromPolicy) {
		return errors.New("AWS made this share from a resource policy, so it is read-only: promote it to a standard share, or only observe it")
	}
	return nil
}

type shareClient struct {
	api     *ram.Client
	account string
	now     func() time.Time
}

// NewShareClient reaches the shares that the session's account owns.
func NewShareClient(s *aws.Session) kind.Client[shareSpec, shareStatus] {
	return shareClient{api: aws.Client(s, ram.NewFromConfig), account: s.Account, now: time.Now}
}

// Find looks by mark, and then by name. AWS allows two shares of one name, but
// a second one is nearly always the first one's twin, so it counts as a clash.
func (c shareClient) Find(ctx context.Context, r shareRequest) (shareRemote, error) {
	var byMark ram.GetResourceSharesInput
	for _, t := range tagType.List(kind.Mark{Owner: r.Mark.Owner}.Tags()) {
		byMark.TagFilters = append(byMark.TagFilters, types.TagFilter{TagKey: t.Key, TagValues: []string{*t.Value}})
	}
	marked, err := c.search(ctx, byMark, func(s types.ResourceShare) bool {
		_, mark := tagType.Split(s.Tags)
		return mark.Marked() && mark.Owner == r.Mark.Owner
	})
	if err != nil {
		return shareRemote{}, err
	}
	if len(marked) > 0 {
		return c.read(ctx, marked[0], r.Want)
	}
	named, err := c.search(ctx, ram.GetResourceSharesInput{Name: &r.Want.Name}, func(s types.ResourceShare) bool {
		return sdk.ToString(s.Name) == r.Want.Name
	})
	if err != nil {
		return shareRemote{}, err
	}
	if len(named) == 0 {
		return shareRemote{}, kind.ErrNotFound
	}
	return c.claim(ctx, r, named)
}

// search returns the account's matching shares that are not on their way out, oldest first.
func (c shareClient) search(ctx context.Context, in ram.GetResourceSharesInput, match func(types.ResourceShare) bool) ([]types.ResourceShare, error) {
	in.ResourceOwner = types.ResourceOwnerSelf
	shares, err := getShares(ctx, c.api, in)
	shares = slices.DeleteFunc(shares, func(s types.ResourceShare) bool { return s.Status == types.ResourceShareStatusDeleting || !match(s) })
	slices.SortStableFunc(shares, func(a, b types.ResourceShare) int {
		return sdk.ToTime(a.CreationTime).Compare(sdk.ToTime(b.CreationTime))
	})
	return shares, err
}

// claim picks, among shares of the wanted name, the one that an interrupted
// create of another provider left unmarked: the only one made at that moment,
// which grants nothing that the spec does not. Any other is returned unclaimed.
func (c shareClient) claim(ctx context.Context, r shareRequest, named []types.ResourceShare) (shareRemote, error) {
	timely := slices.DeleteFunc(slices.Clone(named), func(s types.ResourceShare) bool {
		_, mark := tagType.Split(s.Tags)
		after := sdk.ToTime(s.CreationTime).Sub(r.CreateStarted)
		return r.CreateStarted.IsZero() || mark.Marked() || after < -clockSkew || after > createSpan
	})
	if len(timely) != 1 {
		return c.read(ctx, named[0], r.Want)
	}
	found, err := c.read(ctx, timely[0], r.Want)
	found.Claimed = err == nil && within(found.Have.Principals, r.Want.Principals) && within(found.Have.ResourceARNs, r.Want.ResourceARNs)
	return found, err
}

// Create walks past tokens that are used up, always in the same order, so that
// a repeat arrives at the same share.
func (c shareClient) Create(ctx context.Context, r shareRequest) (kind.Result, error) {
	in := &ram.CreateResourceShareInput{
		Name: &r.Want.Name,
		// AWS's default is true.
		AllowExternalPrincipals: new(sdk.ToBool(r.Want.AllowExternalPrincipals)),
		Principals:              distinct(r.Want.Principals),
		ResourceArns:            distinct(r.Want.ResourceARNs),
		Sources:                 distinct(r.Want.Sources),
		PermissionArns:          distinct(r.Want.PermissionARNs),
		Tags:                    tagType.Marked(r.Want.Tags, r.Mark),
		ClientToken:             new(cmp.Or(sdk.ToString(r.Want.ClientToken), r.Token)),
	}
	for range maxSpentTokens {
		out, err := c.api.CreateResourceShare(ctx, in)
		switch reused := aws.HasCode(err, codeTokenReused); {
		case reused && *in.ClientToken == sdk.ToString(r.Want.ClientToken):
			in.ClientToken = &r.Token
		case reused:
			return kind.Result{}, kind.NotYet.For(aws.Lag).Errorf("an earlier create, with other settings, has made a share that AWS does not list yet: %w", err)
		case err != nil:
			return kind.Result{}, fmt.Errorf("create resource share %q: %w", r.Want.Name, err)
		case out.ResourceShare == nil:
			return kind.Result{}, fmt.Errorf("create resource share %q: the answer names no share", r.Want.Name)
		case c.isGone(ctx, *out.ResourceShare):
			in.ClientToken = stepToken(r.Token, sdk.ToString(out.ResourceShare.ResourceShareArn))
		default:
			return kind.Result{ID: sdk.ToString(out.ResourceShare.ResourceShareArn)}, nil
		}
	}
	return kind.Result{}, kind.NotYet.For(aws.Lag).Errorf("create resource share %q: AWS keeps answering with a deleted share", r.Want.Name)
}

// isGone reports whether a create answered with a share that was deleted since.
// AWS may repeat its first answer word for word, so an old share is looked up.
func (c shareClient) isGone(ctx context.Context, s types.ResourceShare) bool {
	if s.Status == types.ResourceShareStatusDeleted || s.Status == types.ResourceShareStatusDeleting {
		return true
	}
	if s.CreationTime == nil || c.now().Sub(*s.CreationTime) < createSpan {
		return false
	}
	_, err := getShare(ctx, c.api, types.ResourceOwnerSelf, sdk.ToString(s.ResourceShareArn))
	return errors.Is(err, kind.ErrNotFound)
}

func (c shareClient) SetMark(ctx context.Context, have shareRemote, m kind.Mark) (kind.Result, error) {
	return c.tagger(have.ID).SetMark(ctx, have.Mark, m)
}

func (c shareClient) Delete(ctx context.Context, r shareRequest, have shareRemote) (kind.Result, error) {
	_, err := c.api.DeleteResourceShare(ctx, &ram.DeleteResourceShareInput{ResourceShareArn: &have.ID, ClientToken: stepToken(r.Token, "delete")})
	if err != nil && !aws.HasCode(err, codeUnknown) {
		return kind.Result{}, fmt.Errorf("delete resource share: %w", err)
	}
	return kind.Result{}, nil
}

// distinct returns the values in order, each once.
func distinct(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}

func setOf(values []string) map[string]bool {
	set := make(map[string]bool, len(values))
	for _, v := range values {
		set[v] = true
	}
	return set
}

func within(some, all []string) bool {
	set := setOf(all)
	return !slices.ContainsFunc(some, func(v string) bool { return !set[v] })
}
