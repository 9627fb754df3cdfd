package kms

import (
	"context"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/document"
)

// Create leaves rotation, and a key that is to be disabled, to the update that follows.
func (c keyClient) Create(ctx context.Context, r keyRequest) (kind.Result, error) {
	want := r.Want
	in := &kms.CreateKeyInput{
		Description: want.Description, KeySpec: types.KeySpec(specOf(want)), KeyUsage: types.KeyUsageType(sdk.ToString(want.KeyUsage)),
		MultiRegion: want.MultiRegion, Origin: types.OriginType(sdk.ToString(want.Origin)), CustomKeyStoreId: want.CustomKeyStoreID,
		XksKeyId: want.XksKeyID, Tags: tagType.Marked(commonTags(want.Tags), r.Mark),
	}
	if want.Policy != nil {
		if _, err := c.checkLockout(ctx, want, ""); err != nil {
			return kind.Result{}, err
		}
		in.Policy = document.Sendable(*want.Policy)
	}
	out, err := c.api.CreateKey(ctx, in)
	if err != nil {
		return kind.Result{}, aws.Wrap(err, "create the key")
	}
	return kind.Result{ID: sdk.ToString(out.KeyMetadata.KeyId)}, nil
}

func (c keyClient) Update(ctx context.Context, r keyRequest, have keyRemote, delta keyDelta) (kind.Result, error) {
	calls := c.calls(r.Want, have, delta)
	if have.Phase == kind.Scheduled {
		// The mark has to be written before the rest, and until now KMS took no tags.
		return kind.Result{Partial: true}, calls[0].Send(ctx)
	}
	return kind.Result{}, aws.SendAll(ctx, calls)
}

// calls enables first and disables last, since KMS changes the rotation only of an enabled key.
func (c keyClient) calls(want keySpec, have keyRemote, delta keyDelta) (calls []aws.Call) {
	set, id := delta.Set, &have.ID
	add := func(applies bool, summary string, send func(context.Context) error) {
		if applies {
			calls = append(calls, aws.NewCall(summary, func(ctx context.Context) error { return aws.Wrap(send(ctx), "%s", summary) }))
		}
	}
	add(have.Phase == kind.Scheduled, "call off the key's deletion", func(ctx context.Context) error {
		return failure(c.api.CancelKeyDeletion(ctx, &kms.CancelKeyDeletionInput{KeyId: id}))
	})
	add(sdk.ToBool(set.Enabled), "enable the key", func(ctx context.Context) error {
		return failure(c.api.EnableKey(ctx, &kms.EnableKeyInput{KeyId: id}))
	})
	add(set.Description != nil, "change the description", func(ctx context.Context) error {
		return failure(c.api.UpdateKeyDescription(ctx, &kms.UpdateKeyDescriptionInput{KeyId: id, Description: set.Description}))
	})
	add(set.EnableKeyRotation != nil, "switch the rotation", func(ctx context.Context) error {
		if *set.EnableKeyRotation {
			return failure(c.api.EnableKeyRotation(ctx, &kms.EnableKeyRotationInput{KeyId: id}))
		}
		return failure(c.api.DisableKeyRotation(ctx, &kms.DisableKeyRotationInput{KeyId: id}))
	})
	add(set.Policy != nil, "replace the policy", func(ctx context.Context) error {
		if _, err := c.checkLockout(ctx, want, have.Status.ARN); err != nil {
			return err
		}
		return failure(c.api.PutKeyPolicy(ctx, &kms.PutKeyPolicyInput{KeyId: id, PolicyName: new(policyName), Policy: document.Sendable(*set.Policy)}))
	})
	calls = append(calls, c.tagger(have.ID).Calls(commonTags(set.Tags), commonTags(delta.Remove.Tags))...)
	if disables(have, delta) {
		add(true, "disable the key", func(ctx context.Context) error {
			return failure(c.api.DisableKey(ctx, &kms.DisableKeyInput{KeyId: id}))
		})
		calls[len(calls)-1].Outages = []kind.Outage{{Key: "enabled", Why: "nothing that the key encrypts can be read while it is disabled"}}
	}
	return calls
}

func disables(have keyRemote, delta keyDelta) bool {
	return delta.Set.Enabled != nil && !*delta.Set.Enabled && have.Phase != kind.Scheduled
}

// failure drops an answer that holds nothing of use.
func failure[Answer any](_ Answer, err error) error { return err }

func (c keyClient) SetMark(ctx context.Context, have keyRemote, m kind.Mark) (kind.Result, error) {
	return c.tagger(have.ID).SetMark(ctx, have.Mark, m)
}

func (c keyClient) tagger(id string) aws.Tagger {
	return aws.Tagger{
		Add: func(ctx context.Context, tags map[string]string) error {
			defer c.owners.forget(id)
			return failure(c.api.TagResource(ctx, &kms.TagResourceInput{KeyId: &id, Tags: tagType.List(tags)}))
		},
		Remove: func(ctx context.Context, keys []string) error {
			return failure(c.api.UntagResource(ctx, &kms.UntagResourceInput{KeyId: &id, TagKeys: keys}))
		},
	}
}

// Delete schedules the deletion. The engine has just asked Dependants and Backups.
func (c keyClient) Delete(ctx context.Context, r keyRequest, have keyRemote) (kind.Result, error) {
	_, err := c.api.ScheduleKeyDeletion(ctx, &kms.ScheduleKeyDeletionInput{KeyId: &have.ID, PendingWindowInDays: r.Want.PendingWindowInDays})
	// The code also stands for states in which a key cannot be scheduled.
	if aws.HasCode(err, codeInvalidState) && strings.Contains(err.Error(), "pending deletion") {
		return kind.Result{}, nil
	}
	return kind.Result{}, missing(err, "schedule the deletion of key %s", have.ID)
}
