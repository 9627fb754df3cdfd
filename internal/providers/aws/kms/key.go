package kms

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"

	"github.com/trimtab-cloud/trimtab/apis/aws/kms/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws/document"
)

type (
	keySpec    = v1alpha1.KeyParameters
	keyStatus  = v1alpha1.KeyObservation
	keyRemote  = kind.Remote[keySpec, keyStatus]
	keyRequest = kind.Request[keySpec]
	keyDelta   = kind.Delta[keySpec]
)

// Key defines the Key kind.
func Key() kind.Definition[keySpec, keyStatus] {
	return kind.Definition[keySpec, keyStatus]{
		Validate: validateKey,
		// This also keeps a key that is slow to show from getting a twin.
		CheckNewID: func(id string, _ keySpec) error {
			if id != "" {
				return fmt.Errorf("the key %s is not found, and a new one could not read what it encrypted: "+
					"check the id and the region, or delete this object and apply it with no external name", id)
			}
			return nil
		},
		// An id and its ARN are one key.
		Alias:  func(id string, _ keySpec) string { return id[strings.LastIndex(id, "/")+1:] },
		Lookup: func(want keySpec) *common.Lookup { return want.Lookup },
		// Calling off a deletion leaves a key disabled. With this, a restart in between still enables it.
		Imply: func(want keySpec) keySpec {
			want.Enabled = cmp.Or(want.Enabled, new(true))
			return want
		},
		Respell:     respellKey,
		CheckCreate: func(want keySpec) error { return checkRotation(want, want) },
		CheckUpdate: checkKeyUpdate,
		CheckDelete: func(_ keySpec, have keyRemote) error { return checkManager(have) },
		Steps: func(want keySpec, have keyRemote, delta keyDelta, _ bool) []kind.Step {
			return aws.Steps(keyClient{}.calls(want, have, delta))
		},
		TakesTies:   true,
		CostlyList:  true,
		Permissions: keyPermissions(),
	}
}

func validateKey(id string, want keySpec) error {
	switch {
	case id != "" && !keyName.MatchString(id):
		return fmt.Errorf("the external name of a Key is its id or ARN, not %q: give that, or remove the annotation. To find a key by its alias, use lookup", id)
	case sdk.ToBool(want.BypassPolicyLockoutSafetyCheck):
		return errors.New("bypassPolicyLockoutSafetyCheck is refused, since only AWS Support can recover a key that is locked: remove it, and let the policy admit this identity")
	case want.Policy != nil:
		return document.Check("policy", *want.Policy)
	}
	return nil
}

func respellKey(want, have keySpec) keySpec {
	if want.Policy != nil && have.Policy != nil {
		have.Policy = new(document.Respell(*want.Policy, *have.Policy))
	}
	if want.Description != nil && have.Description == nil {
		have.Description = new("")
	}
	have.CustomerMasterKeySpec = have.KeySpec
	return have
}

func specOf(p keySpec) string {
	return *cmp.Or(p.KeySpec, p.CustomerMasterKeySpec, nonEmpty(types.KeySpecSymmetricDefault))
}

// rotates reports whether KMS can replace a key's material by itself.
func rotates(p keySpec) bool {
	return specOf(p) == string(types.KeySpecSymmetricDefault) && (p.Origin == nil || *p.Origin == string(types.OriginTypeAwsKms))
}

func checkRotation(want, key keySpec) error {
	if sdk.ToBool(want.EnableKeyRotation) && !rotates(key) {
		return errors.New("enableKeyRotation is only for a key whose keySpec is SYMMETRIC_DEFAULT and whose origin is AWS_KMS: remove it")
	}
	return nil
}

func checkManager(have keyRemote) error {
	if have.Status.KeyManager == string(types.KeyManagerTypeAws) {
		return errors.New("AWS manages this key, and nobody else can change or delete it: set managementPolicies: [Observe]")
	}
	return nil
}

func checkKeyUpdate(want keySpec, have keyRemote, delta keyDelta) error {
	staysDisabled := have.Status.KeyState == string(types.KeyStateDisabled) && !sdk.ToBool(want.Enabled)
	if delta.Set.EnableKeyRotation != nil && staysDisabled {
		return errors.New("KMS does not change enableKeyRotation of a disabled key: enable the key, or restore the old value")
	}
	return cmp.Or(checkManager(have), checkRotation(want, have.Have))
}

func commonTags(tags []v1alpha1.Tag) (all []common.Tag) {
	for _, tag := range tags {
		all = append(all, common.Tag(tag))
	}
	return all
}
