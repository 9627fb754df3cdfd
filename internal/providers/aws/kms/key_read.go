package kms

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/kms/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/aws/kms/v1alpha1"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
)

// policyName is the only one that KMS takes.
const policyName = "default"

type keyClient struct {
	service
	// session also reaches RDS, for what needs a key, and STS, for whom a policy has to admit.
	session *aws.Session
	owners  *owners
}

// NewKeyClient reaches the keys of a session's account and region.
func NewKeyClient(s *aws.Session) kind.Client[keySpec, keyStatus] {
	return keyClient{newService(s), s, aws.Client(s, newOwners)}
}

func (c keyClient) Get(ctx context.Context, id string, want keySpec) (keyRemote, error) {
	meta, err := c.describe(ctx, id)
	if err != nil {
		return keyRemote{}, err
	}
	var tags map[string]string
	// KMS tells another account nothing more of a key, and those that AWS manages have no tags.
	if c.ownKey(meta) {
		if tags, err = c.tags(ctx, id); err != nil {
			return keyRemote{}, err
		}
	}
	return c.read(ctx, meta, tags, want)
}

func (c keyClient) ownKey(meta *types.KeyMetadata) bool {
	return meta.KeyManager != types.KeyManagerTypeAws && sdk.ToString(meta.AWSAccountId) == c.session.Account
}

// read completes what is known of a key. A look-up is spared the reads that its spec does not ask for.
func (c keyClient) read(ctx context.Context, meta *types.KeyMetadata, tags map[string]string, want keySpec) (keyRemote, error) {
	r, whole := withTags(observeKey(meta, want), tags), want.Lookup == nil && c.ownKey(meta)
	r, err := c.withPolicy(ctx, r, want, whole)
	if err != nil {
		return r, err
	}
	return c.withRotation(ctx, r, want, whole)
}

func withTags(r keyRemote, tags map[string]string) keyRemote {
	own, mark := aws.SplitTags(tags)
	r.Have.Tags, r.Mark = nil, mark
	for _, tag := range own {
		r.Have.Tags = append(r.Have.Tags, v1alpha1.Tag(tag))
	}
	return r
}

func (c keyClient) withPolicy(ctx context.Context, r keyRemote, want keySpec, whole bool) (keyRemote, error) {
	if whole || want.Policy != nil {
		out, err := c.api.GetKeyPolicy(ctx, &kms.GetKeyPolicyInput{KeyId: &r.ID, PolicyName: new(policyName)})
		if err == nil {
			r.Have.Policy = out.Policy
		} else if want.Policy != nil || !shutOut(err) {
			return r, aws.Wrap(err, "get the policy of key %s", r.ID)
		}
	}
	return r, nil
}

func (c keyClient) withRotation(ctx context.Context, r keyRemote, want keySpec, whole bool) (keyRemote, error) {
	switch {
	case !rotates(r.Have):
		r.Have.EnableKeyRotation = new(false)
	case r.Phase == kind.Scheduled:
		// KMS calls rotation off until the deletion is.
	case whole || want.EnableKeyRotation != nil:
		out, err := c.api.GetKeyRotationStatus(ctx, &kms.GetKeyRotationStatusInput{KeyId: &r.Status.ARN})
		if err == nil {
			r.Have.EnableKeyRotation = &out.KeyRotationEnabled
		} else if want.EnableKeyRotation != nil || !shutOut(err) {
			return r, aws.Wrap(err, "get the rotation of key %s", r.ID)
		}
	}
	return r, nil
}

func observeKey(meta *types.KeyMetadata, want keySpec) keyRemote {
	r := keyRemote{ID: sdk.ToString(meta.KeyId), Status: statusOf(meta), Have: keySpec{
		Description: nonEmpty(sdk.ToString(meta.Description)), KeySpec: nonEmpty(meta.KeySpec), Origin: nonEmpty(meta.Origin),
		KeyUsage: nonEmpty(cmp.Or(meta.KeyUsage, types.KeyUsageTypeEncryptDecrypt)), MultiRegion: new(sdk.ToBool(meta.MultiRegion)),
		CustomKeyStoreID: meta.CustomKeyStoreId, Enabled: want.Enabled,
	}}
	if xks := meta.XksKeyConfiguration; xks != nil {
		r.Have.XksKeyID = xks.Id
	}
	// In the states that follow Enabled and Disabled, no call could change Enabled.
	switch state := meta.KeyState; {
	case state == types.KeyStateEnabled:
		r.Phase, r.Have.Enabled = kind.Available, new(true)
	case state == types.KeyStateDisabled:
		r.Phase, r.Message, r.Have.Enabled = kind.Degraded, "the key is disabled", new(false)
		if want.Enabled != nil && !*want.Enabled {
			r.Phase = kind.Available
		}
	case scheduled(state):
		r.Phase, r.Message, r.Have.Enabled = kind.Scheduled, "the key is scheduled for deletion", nil
		if date := meta.DeletionDate; date != nil {
			r.Message += " on " + date.UTC().Format(time.DateOnly)
		}
		r.Notices = []string{r.Message + ", unless an update calls that off"}
	case state == types.KeyStatePendingImport:
		r.Phase, r.Message = kind.Degraded, "the key has no material: import it with `aws kms import-key-material`"
	case state == types.KeyStateUnavailable:
		r.Phase, r.Message = kind.Degraded, "the key's custom key store is disconnected"
	case state == types.KeyStateUpdating:
		r.Phase, r.Message = kind.Busy, "the key's primary region is changing"
	default:
		r.Phase, r.Message = kind.Interrupted, fmt.Sprintf("the key's state is %s", state)
	}
	return r
}

func statusOf(meta *types.KeyMetadata) keyStatus {
	s := keyStatus{
		ARN: sdk.ToString(meta.Arn), AWSAccountID: sdk.ToString(meta.AWSAccountId), CloudHsmClusterID: sdk.ToString(meta.CloudHsmClusterId),
		CreationDate: timeOf(meta.CreationDate), DeletionDate: timeOf(meta.DeletionDate), ValidTo: timeOf(meta.ValidTo), Enabled: &meta.Enabled,
		KeyID: sdk.ToString(meta.KeyId), KeyManager: string(meta.KeyManager), KeyState: string(meta.KeyState),
		ExpirationModel: string(meta.ExpirationModel), PendingDeletionWindowInDays: meta.PendingDeletionWindowInDays,
		EncryptionAlgorithms: sorted(meta.EncryptionAlgorithms), MacAlgorithms: sorted(meta.MacAlgorithms), SigningAlgorithms: sorted(meta.SigningAlgorithms),
	}
	if xks := meta.XksKeyConfiguration; xks != nil {
		s.XksKeyConfiguration = &v1alpha1.XksKeyConfiguration{ID: sdk.ToString(xks.Id)}
	}
	if related := meta.MultiRegionConfiguration; related != nil {
		s.MultiRegionConfiguration = relatedKeys(related)
	}
	return s
}

func relatedKeys(related *types.MultiRegionConfiguration) *v1alpha1.MultiRegionConfiguration {
	keyOf := func(k types.MultiRegionKey) v1alpha1.MultiRegionKey {
		return v1alpha1.MultiRegionKey{ARN: sdk.ToString(k.Arn), Region: sdk.ToString(k.Region)}
	}
	c := &v1alpha1.MultiRegionConfiguration{MultiRegionKeyType: string(related.MultiRegionKeyType)}
	if related.PrimaryKey != nil {
		c.PrimaryKey = new(keyOf(*related.PrimaryKey))
	}
	for _, replica := range related.ReplicaKeys {
		c.ReplicaKeys = append(c.ReplicaKeys, keyOf(replica))
	}
	slices.SortFunc(c.ReplicaKeys, func(a, b v1alpha1.MultiRegionKey) int { return cmp.Compare(a.ARN, b.ARN) })
	return c
}

func sorted[T ~string](values []T) (texts []string) {
	for _, value := range values {
		texts = append(texts, string(value))
	}
	slices.Sort(texts)
	return texts
}

func timeOf(t *time.Time) *metav1.Time {
	if t == nil {
		return nil
	}
	return new(metav1.NewTime(*t).Rfc3339Copy())
}
