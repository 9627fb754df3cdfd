package e2e

import (
	"fmt"
	"testing"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/plan"
)

// inheritAccessKey mints a key as provider-aws would, and leaves its object with the create still open.
func (e *env) inheritAccessKey() (ref string, key *types.AccessKey) {
	api := iam.NewFromConfig(sdk.Config{Region: "us-east-1", BaseEndpoint: &e.URL, Credentials: credentials.NewStaticCredentialsProvider("old", "old", "")})
	_, err := api.CreateUser(e.ctx, &iam.CreateUserInput{UserName: new("old")})
	must(e.t, err)
	out, err := api.CreateAccessKey(e.ctx, &iam.CreateAccessKeyInput{UserName: new("old")})
	must(e.t, err)
	e.Cloud.ResetCalls()
	return e.Apply(fmt.Sprintf(`
apiVersion: iam.aws.crossplane.io/v1beta1
kind: AccessKey
metadata:
  name: old
  finalizers: [finalizer.managedresource.crossplane.io]
  annotations: {crossplane.io/external-name: old, crossplane.io/external-create-pending: %q}
spec: {forProvider: {userName: old}, writeConnectionSecretToRef: {namespace: default, name: old}}
`, time.Now().Format(time.RFC3339)))[0], out.AccessKey
}

func TestAKeyThatAnotherProviderHalfMadeIsNotMintedAgainUnasked(t *testing.T) {
	e := newEnv(t, withKinds("AccessKey"))
	ref, _ := e.inheritAccessKey()
	e.Says(ref, common.OutlookStuck, common.AnnotationAcknowledge)
	if writes := e.CloudWrites(); len(writes) > 0 {
		t.Fatalf("the take-over called %v", writes)
	}
	e.Annotate(ref, common.AnnotationAcknowledge, "true")
	e.Settled(ref)
}

func TestAnInheritedKeyOutlivesItsConnectionSecret(t *testing.T) {
	e := newEnv(t, withKinds("AccessKey"))
	ref, key := e.inheritAccessKey()
	e.Annotate(ref, "crossplane.io/external-name", *key.AccessKeyId)
	e.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata:
  namespace: default
  name: old
  ownerReferences: [{apiVersion: iam.aws.crossplane.io/v1beta1, kind: AccessKey, name: old, uid: %s, controller: true}]
stringData: {username: %s, password: %q}
`, e.Object(ref).GetUID(), *key.AccessKeyId, *key.SecretAccessKey))
	e.Settled(ref)
	e.Delete("Secret/default/old")
	e.Eventually("the key to be published again", func() bool { return e.Secret("default", "old")["password"] == *key.SecretAccessKey }, ref)
}

func TestAnObjectThatWentBackToAnotherProviderIsHeldAgain(t *testing.T) {
	e := newEnv(t, withKinds("Role"))
	ref := e.Apply(iamDoc("Role", "app", "forProvider: {"+trustEveryone+", description: first}"))[0]
	e.Settled(ref)
	e.Stop()
	// The other provider keeps the annotations and the conditions, and does not know the rest.
	e.Edit(ref, "description: second")
	must(t, e.client.Status().Patch(e.ctx, e.blank(ref), client.RawPatch(client.Merge.Type(), []byte(`{"status":{"trimtab":null}}`))))
	e.Cloud.ResetCalls()

	e.Start()
	e.Says(ref, common.OutlookStuck, common.AnnotationAcknowledge)
	e.Edit(ref, "description: a-later-pass")
	e.Says(ref, common.OutlookStuck, "a-later-pass", common.AnnotationAcknowledge)
	if writes := e.CloudWrites(); len(writes) > 0 {
		t.Fatalf("the second take-over called %v", writes)
	}
	e.Edit(ref, "description: first")
	e.Settled(ref)
	e.Edit(ref, "description: third")
	e.Settled(ref)
}

func TestASelectionDoesNotShrinkWhileItsKindIsUninstalled(t *testing.T) {
	e := newEnv(t, withPrivatePlane, withKinds("Network", "GlobalAddress", "Connection"))
	refs := e.Apply(googleNetwork + googleRange("one") + googleRange("two"))
	e.Settled(refs...)
	// Any selector sees the objects go one by one, for a moment. This one would shrink for good.
	connection := e.Apply(googleConnection("sql", `networkRef: {name: main}, allowRangeRemoval: true, reservedPeeringRanges: [one],
    reservedPeeringRangeSelector: {policy: {resolve: Always, resolution: Optional}}`))[0]
	e.Settled(connection)
	writes := len(e.CloudWrites())

	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	crd.Name = "globaladdresses.compute.gcp.crossplane.io"
	must(t, e.client.Delete(e.ctx, crd))
	e.Gone(refs[1:]...)
	e.Refresh(connection)
	if more := e.CloudWrites()[writes:]; len(more) > 0 {
		t.Errorf("deleting the CRD called %v", more)
	}
}

// movedCluster is the twin of "Move one object" in docs/moving-in.md.
const movedCluster = `---
apiVersion: rds.aws.m.crossplane.io/v1alpha1
kind: DBCluster
metadata: {namespace: default, name: orders, annotations: {crossplane.io/external-name: legacy}}
spec:
  forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, masterUserPasswordSecretRef: {name: master, key: password}}
  writeConnectionSecretToRef: {name: orders}
`

func TestAnOrphanedClusterMovesToItsNamespacedTwin(t *testing.T) {
	const twin = "DBCluster/default/orders"
	e := newEnv(t, withKinds("DBCluster"))
	e.outsideCluster("legacy", "the-old-password")
	e.Cloud.ResetCalls()

	manifests := masterSecret("the-old-password") + movedCluster
	e.StepFor(e.Plan(e.parse(manifests), e.withState()), twin, plan.Adopt)
	e.Apply(manifests)
	e.Settled(twin)
	e.Quiet(5, twin)
	if writes, published := e.CloudWrites(), e.Secret("default", "orders")["password"]; len(writes) > 0 || published != "the-old-password" {
		t.Fatalf("the move wrote %v and published %q", writes, published)
	}

	e.Apply(masterSecret("the-new-password") + movedCluster)
	e.Eventually("the twin to rotate the password", func() bool { return e.Secret("default", "orders")["password"] == "the-new-password" }, twin)
	if got := e.Cloud.RDS.Password("legacy"); got != "the-new-password" {
		t.Errorf("after the rotation the cloud holds %q", got)
	}
}
