package kms

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"

	"github.com/trimtab-cloud/trimtab/apis/aws/kms/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// reservedAliases start the names of the keys that AWS manages.
const reservedAliases = "aws/"

var aliasName = regexp.MustCompile(`^[\w/-]{1,250}$`)

type (
	aliasSpec    = v1alpha1.AliasParameters
	aliasStatus  = v1alpha1.AliasObservation
	aliasRemote  = kind.Remote[aliasSpec, aliasStatus]
	aliasRequest = kind.Request[aliasSpec]
)

// Alias defines the Alias kind. An alias has no tags, so its key's mark stands for its own.
func Alias() kind.Definition[aliasSpec, aliasStatus] {
	return kind.Definition[aliasSpec, aliasStatus]{
		Validate: validateAlias,
		CheckCreate: func(want aliasSpec) error {
			if want.TargetKeyID == "" {
				return errors.New("a new alias needs targetKeyId, targetKeyIdRef or targetKeyIdSelector")
			}
			return nil
		},
		Respell: func(want, have aliasSpec) aliasSpec {
			if aws.SameKey(want.TargetKeyID, have.TargetKeyID) {
				have.TargetKeyID = want.TargetKeyID
			}
			return have
		},
		// Policies can admit callers to a key by its aliases.
		Ties: func(want aliasSpec, _ *aliasRemote, _ kind.Delta[aliasSpec]) []kind.Tie {
			return []kind.Tie{aws.ToKey.Tie("targetKeyId", kind.AddsTo, want.TargetKeyID)}
		},
		CostlyList:  true,
		Permissions: aliasPermissions(),
	}
}

func validateAlias(id string, want aliasSpec) error {
	switch name, prefixed := strings.CutPrefix(id, aws.AliasPrefix); {
	case prefixed:
		return fmt.Errorf("the external name of an Alias leaves out %s: make it %q", aws.AliasPrefix, name)
	case !aliasName.MatchString(id) || strings.HasPrefix(id, reservedAliases):
		return fmt.Errorf("%q cannot name an alias, which has letters, digits and characters of /_- and does not begin with %s: "+
			"rename the object or set crossplane.io/external-name", id, reservedAliases)
	case want.TargetKeyID != "" && !keyName.MatchString(want.TargetKeyID):
		return fmt.Errorf("targetKeyId: %q is not the id or the ARN of a key", want.TargetKeyID)
	}
	return nil
}

type aliasClient struct {
	service
	session *aws.Session
}

// NewAliasClient reaches the aliases of a session's account and region.
func NewAliasClient(s *aws.Session) kind.Client[aliasSpec, aliasStatus] {
	return aliasClient{newService(s), s}
}

func (c aliasClient) observe(id, key string, tags map[string]string) aliasRemote {
	return aliasRemote{
		ID: id, Phase: kind.Available, Mark: kind.MarkFromTags(tags), Have: aliasSpec{TargetKeyID: key},
		Status: aliasStatus{ARN: aws.ARN(c.session.Location(), "kms", aws.AliasPrefix+id), AliasName: aws.AliasPrefix + id, TargetKeyID: key},
	}
}

// Get asks for the alias's key, since no other call reads one alias and so proves its absence.
func (c aliasClient) Get(ctx context.Context, id string, _ aliasSpec) (aliasRemote, error) {
	if strings.HasPrefix(id, reservedAliases) {
		// That call would make the key of one that is not in use yet.
		return aliasRemote{}, kind.Invalid.Wrap(validateAlias(id, aliasSpec{}))
	}
	meta, err := c.describe(ctx, aws.AliasPrefix+id)
	if err != nil {
		return aliasRemote{}, err
	}
	tags, err := c.tags(ctx, sdk.ToString(meta.KeyId))
	r := c.observe(id, sdk.ToString(meta.KeyId), tags)
	if scheduled(meta.KeyState) {
		r.Notices = []string{"its key is scheduled for deletion, and will take the alias along"}
	}
	return r, err
}

func (c aliasClient) List(ctx context.Context) iter.Seq2[aliasRemote, error] {
	return func(yield func(aliasRemote, error) bool) {
		for row, err := range c.aliases(ctx) {
			id, key := strings.TrimPrefix(sdk.ToString(row.AliasName), aws.AliasPrefix), sdk.ToString(row.TargetKeyId)
			var tags map[string]string
			if err == nil && !strings.HasPrefix(id, reservedAliases) {
				tags, err = c.tags(ctx, key)
			}
			if strings.HasPrefix(id, reservedAliases) || errors.Is(err, kind.ErrNotFound) || shutOut(err) {
				continue
			}
			if !yield(c.observe(id, key, tags), aws.Wrap(err, "list aliases")) || err != nil {
				return
			}
		}
	}
}

func (c aliasClient) Create(ctx context.Context, r aliasRequest) (kind.Result, error) {
	_, err := c.api.CreateAlias(ctx, &kms.CreateAliasInput{AliasName: new(aws.AliasPrefix + r.ID), TargetKeyId: &r.Want.TargetKeyID})
	return kind.Result{}, aws.Wrap(err, "create alias %q", r.ID)
}

func (c aliasClient) Update(ctx context.Context, r aliasRequest, _ aliasRemote, delta kind.Delta[aliasSpec]) (kind.Result, error) {
	_, err := c.api.UpdateAlias(ctx, &kms.UpdateAliasInput{AliasName: new(aws.AliasPrefix + r.ID), TargetKeyId: &delta.Set.TargetKeyID})
	return kind.Result{}, aws.Wrap(err, "update alias %q", r.ID)
}

func (c aliasClient) Delete(ctx context.Context, r aliasRequest, _ aliasRemote) (kind.Result, error) {
	_, err := c.api.DeleteAlias(ctx, &kms.DeleteAliasInput{AliasName: new(aws.AliasPrefix + r.ID)})
	return kind.Result{}, missing(err, "delete alias %q", r.ID)
}
