//go:build interop

package interop

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"filippo.io/age"
	"github.com/aws/aws-sdk-go-v2/service/kms"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/moto"
)

func TestStateInMotosS3UnderAKMSKey(t *testing.T) {
	t.Parallel()
	server := moto.Start(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	store, keys := s3.NewFromConfig(server.Config), kms.NewFromConfig(server.Config)
	_, err := store.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("acme")})
	must(err)
	key, err := keys.CreateKey(t.Context(), &kms.CreateKeyInput{})
	must(err)
	machine := func() *binary.User {
		return binary.NewUser(t, append(binary.AWSEnv(server.URL), "TRIMTAB_STATE=s3://acme/prod", "TRIMTAB_STATE_KMS_KEY="+*key.KeyMetadata.Arn)...)
	}

	first, second := machine(), machine()
	first.OK("apply", "-f", first.Write("db.yaml", `{apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBCluster, metadata: {name: orders},
  spec: {writeConnectionSecretToRef: {namespace: shop, name: orders},
    forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, skipFinalSnapshot: true}}}`))
	var password string
	for _, call := range server.TakeWrites() {
		password += call.Form.Get("MasterUserPassword")
	}
	if password == "" {
		t.Fatal("no password was sent")
	}
	second.OK("get").Prints("orders")
	second.OK("connection", "dbcluster", "orders", "-o", "json").Prints(password)

	listed, err := store.ListObjectsV2(t.Context(), &s3.ListObjectsV2Input{Bucket: new("acme")})
	if must(err); len(listed.Contents) < 3 {
		t.Fatalf("the bucket has %d files", len(listed.Contents))
	}
	for _, file := range listed.Contents {
		out, err := store.GetObject(t.Context(), &s3.GetObjectInput{Bucket: new("acme"), Key: file.Key})
		must(err)
		data, err := io.ReadAll(out.Body)
		if must(err); bytes.Contains(data, []byte(password)) || bytes.Contains(data, []byte("orders")) {
			t.Errorf("%s is not encrypted", *file.Key)
		}
	}

	second.With("TRIMTAB_STATE_KMS_KEY=", "TRIMTAB_STATE_PASSPHRASE=guess").Run("get").Exits(1).Prints(*key.KeyMetadata.Arn, "pass --state-kms-key")
	second.Run("get", "--state", "s3://amce/prod").Exits(1).Prints("does not exist")
	backup := second.OK("export").Omits("orders").Stdout
	second.OK("validate", "-f", second.Write("backup.yaml", backup))

	absent := strings.Replace(*key.KeyMetadata.Arn, *key.KeyMetadata.KeyId, "00000000-0000-0000-0000-000000000000", 1)
	second.Run("state", "rekey", "--new-kms-key", absent).Exits(1).Prints("kms:Encrypt", "NotFoundException")

	// What someone with an age key exports, a job with only the KMS key can open.
	identity, err := age.GenerateX25519Identity()
	must(err)
	second.OK("state", "rekey", "--new-kms-key", *key.KeyMetadata.Arn, "--new-identity", identity.String())
	laptop := second.With("TRIMTAB_STATE_KMS_KEY=", "TRIMTAB_STATE_IDENTITY=\uFEFF"+identity.String())
	first.OK("validate", "-f", first.Write("backup.yaml", laptop.OK("export").Stdout))
	second.With("TRIMTAB_NEW_PASSPHRASE=correct horse").OK("state", "rekey")
	first.Run("get").Exits(1).Prints("is encrypted with a passphrase")
}
