package sandbox_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/rds"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

func TestKeyDecryptsOnlyWhileItIsEnabled(t *testing.T) {
	t.Parallel()
	f := start(t, sandbox.Options{})
	api, ctx := kms.NewFromConfig(f.config), t.Context()
	id := must(api.CreateKey(ctx, nil)).KeyMetadata.KeyId
	must(api.CreateAlias(ctx, &kms.CreateAliasInput{AliasName: new("alias/state"), TargetKeyId: id}))
	purpose := map[string]string{"for": "state"}
	blob := must(api.Encrypt(ctx, &kms.EncryptInput{KeyId: new("alias/state"), Plaintext: []byte("text"), EncryptionContext: purpose})).CiphertextBlob
	in := &kms.DecryptInput{CiphertextBlob: blob, EncryptionContext: purpose}
	equal(t, "the text", string(must(api.Decrypt(ctx, in)).Plaintext), "text")
	equal(t, "with no context", code(api.Decrypt(ctx, &kms.DecryptInput{CiphertextBlob: blob})), "InvalidCiphertextException")

	must(api.ScheduleKeyDeletion(ctx, &kms.ScheduleKeyDeletionInput{KeyId: id}))
	equal(t, "pending deletion", code(api.Decrypt(ctx, in)), "KMSInvalidStateException")
	must(api.CancelKeyDeletion(ctx, &kms.CancelKeyDeletionInput{KeyId: id}))
	equal(t, "called off", code(api.Decrypt(ctx, in)), "DisabledException")
	must(api.EnableKey(ctx, &kms.EnableKeyInput{KeyId: id}))
	equal(t, "enabled", code(api.Decrypt(ctx, in)), "")
}

func TestRDSChecksKeysWithKMS(t *testing.T) {
	t.Parallel()
	f := start(t, sandbox.Options{})
	api, ctx := kms.NewFromConfig(f.config), t.Context()
	key := must(api.CreateKey(ctx, nil)).KeyMetadata
	must(api.CreateAlias(ctx, &kms.CreateAliasInput{AliasName: new("alias/db"), TargetKeyId: key.KeyId}))
	create := func(id, key string) (*rds.CreateDBClusterOutput, error) {
		return f.db.CreateDBCluster(ctx, clusterInput(id, func(in *rds.CreateDBClusterInput) { in.StorageEncrypted, in.KmsKeyId = new(true), &key }))
	}
	equal(t, "the key of an alias", must(create("a", "alias/db")).DBCluster.KmsKeyId, key.Arn)
	equal(t, "a key that it did not issue", code(create("b", "1234abcd-12ab-34cd-56ef-1234567890ab")), "")

	must(api.DisableKey(ctx, &kms.DisableKeyInput{KeyId: key.KeyId}))
	equal(t, "a disabled key", code(create("c", *key.KeyId)), "KMSKeyNotAccessibleFault")
}
