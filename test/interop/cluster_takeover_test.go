//go:build interop && linux

package interop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	rdstypes "github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/cluster"
)

func setRetention(days int32) func(*rdstypes.DBCluster) {
	return func(db *rdstypes.DBCluster) { db.BackupRetentionPeriod = &days }
}

const inheritedPassword = "generated-by-provider-aws"

// inheritedConfigs takes the cloud's URL.
const inheritedConfigs = `
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: default, finalizers: [in-use.crossplane.io]}
spec: {credentials: {source: InjectedIdentity}}
---
apiVersion: gcp.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: default, finalizers: [in-use.crossplane.io]}
spec: {projectID: old-project, credentials: {source: None}, clientOptions: {endpoint: %q, withoutAuthentication: true}}
`

// inheritCRDs installs the cluster-scoped CRDs as another manager, with schemas that differ from the chart's.
func (e inCluster) inheritCRDs() {
	for _, crd := range crds.All() {
		if !strings.HasSuffix(crd.Name, ".m.crossplane.io") {
			crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Description = "The old provider's."
			text, err := json.Marshal(crd)
			e.must(err)
			e.Apply(e.t, string(text))
		}
	}
}

// inherit makes an object as the old provider left it, with its usage. With no
// external name, its create is half finished.
func (e inCluster) inherit(apiVersion, kind, name, externalName, spec string) cluster.Object {
	now := time.Now().UTC().Format(time.RFC3339)
	annotations := fmt.Sprintf("crossplane.io/external-create-pending: %q", now)
	if externalName != "" {
		annotations += fmt.Sprintf(", crossplane.io/external-create-succeeded: %q, crossplane.io/external-name: %q", now, externalName)
	}
	o := e.apply(`
apiVersion: %s
kind: %s
metadata: {name: %s, finalizers: [finalizer.managedresource.crossplane.io], annotations: {%s}}
spec: {%s}
`, apiVersion, kind, name, annotations, spec)[0]
	status := fmt.Sprintf(`{"status":{"conditions":[{"type":"Ready","status":"True","reason":"Available","lastTransitionTime":%[1]q},
		{"type":"Synced","status":"True","reason":"ReconcileSuccess","lastTransitionTime":%[1]q}]}}`, now)
	e.must(e.Client.Status().Patch(e.t.Context(), o, client.RawPatch(types.MergePatchType, []byte(status))))
	_, configVersion, _ := strings.Cut(o.GroupVersionKind().Group, ".")
	e.apply(`
apiVersion: %s/v1beta1
kind: ProviderConfigUsage
metadata: {name: %s, labels: {crossplane.io/provider-config: default}, %s}
providerConfigRef: {name: default}
resourceRef: {apiVersion: %s, kind: %s, name: %s}
`, configVersion, o.GetUID(), controlledBy(o), apiVersion, kind, name)
	return o
}

func controlledBy(o cluster.Object) string {
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true, blockOwnerDeletion: true}]",
		o.GetAPIVersion(), o.GetKind(), o.GetName(), o.GetUID())
}

func (e inCluster) awsConfig() sdk.Config {
	return sdk.Config{Region: "us-east-1", BaseEndpoint: &e.cloudURL, Credentials: credentials.NewStaticCredentialsProvider("old", "old", "")}
}

func (e inCluster) inheritDatabase() cluster.Object {
	_, err := rds.NewFromConfig(e.awsConfig()).CreateDBCluster(e.t.Context(), &rds.CreateDBClusterInput{
		DBClusterIdentifier: new("old"), Engine: new("aurora-postgresql"), MasterUsername: new("app"), MasterUserPassword: new(inheritedPassword),
	})
	e.must(err)
	var db rdstypes.DBCluster
	cluster.Eventually(e.t, func() error {
		db, _ = e.cloud.RDS.Cluster("old")
		return cluster.Unless(sdk.ToString(db.Status) == "available", "the cluster is not available")
	})
	o := e.inherit("rds.aws.crossplane.io/v1alpha1", "DBCluster", "old", "old", fmt.Sprintf(`writeConnectionSecretToRef: {namespace: default, name: old},
  forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, skipFinalSnapshot: true,
    engineVersion: %q, port: %d, backupRetentionPeriod: 1, preferredBackupWindow: %q, preferredMaintenanceWindow: %q, availabilityZones: [%s]}`,
		*db.EngineVersion, *db.Port, *db.PreferredBackupWindow, *db.PreferredMaintenanceWindow, strings.Join(db.AvailabilityZones, ",")))
	e.apply(`
apiVersion: v1
kind: Secret
metadata: {namespace: crossplane-system, name: dbcluster.%s}
stringData: {dbMasterUserPassword: %[2]s}
---
apiVersion: v1
kind: Secret
metadata: {namespace: default, name: old, %s}
type: connection.crossplane.io/v1alpha1
stringData: {password: %[2]s, username: app, endpoint: %[4]s, readerEndpoint: %s, port: "%d"}
`, o.GetUID(), inheritedPassword, controlledBy(o), *db.Endpoint, *db.ReaderEndpoint, *db.Port)
	return o
}

// inheritShare makes a share with these principals, and an object that declares only the first.
func (e inCluster) inheritShare(name string, finished bool, principals ...string) cluster.Object {
	out, err := ram.NewFromConfig(e.awsConfig()).CreateResourceShare(e.t.Context(), &ram.CreateResourceShareInput{Name: &name, Principals: principals})
	e.must(err)
	arn := ""
	if finished {
		arn = *out.ResourceShare.ResourceShareArn
	}
	return e.inherit("ram.aws.crossplane.io/v1alpha1", "ResourceShare", name, arn,
		fmt.Sprintf("forProvider: {region: us-east-1, name: %s, principals: [%q]}", name, principals[0]))
}

func (e inCluster) inheritAddress() cluster.Object {
	request, err := http.NewRequestWithContext(e.t.Context(), http.MethodPost,
		e.cloudURL+"/compute/v1/projects/old-project/global/addresses", strings.NewReader(`{"name":"old"}`))
	e.must(err)
	response, err := http.DefaultClient.Do(request)
	e.must(err)
	e.must(response.Body.Close())
	return e.inherit("compute.gcp.crossplane.io/v1beta1", "GlobalAddress", "old", "old", "forProvider: {addressType: EXTERNAL}")
}

func (e inCluster) takeOver() {
	const partner, former = "210987654321", "333333333333"
	t := e.t
	e.inheritCRDs()
	e.must(e.cloud.RAM.JoinOrganization("o-home", "123456789012", partner, former))
	configs := e.apply(inheritedConfigs, e.cloudURL)
	database, stale := e.inheritDatabase(), e.inheritShare("stale", true, partner, former)
	equal := []cluster.Object{database, e.inheritShare("equal", true, partner), e.inheritShare("half-made", false, partner), e.inheritAddress()}
	secrets := func() []map[string]string {
		return []map[string]string{e.Secret(t, "default", "old"), e.Secret(t, cluster.Namespace, "dbcluster."+string(database.GetUID()))}
	}
	before := secrets()
	e.cloud.ResetCalls()

	e.trimtab("plan").Prints("stale", former).Omits(inheritedPassword)
	e.Install(t, "trimtab", "legacyKinds=true")
	e.pod("trimtab")
	e.awaitFreshLook(equal...)
	e.AwaitRefusal(t, stale, former)
	if diff := cmp.Diff(before, secrets()); diff != "" || e.cloud.Writes() > 0 {
		t.Fatalf("the take-over called %v, and changed the Secrets by:\n%s", e.cloud.Stats().Operations, diff)
	}

	e.Patch(t, stale, `{"metadata":{"annotations":{"trimtab.io/acknowledge-differences":"true"}}}`)
	e.Patch(t, database, `{"spec":{"forProvider":{"backupRetentionPeriod":9,"applyImmediately":true}}}`)
	e.AwaitSettled(t, stale, database)
	shares, err := e.cloud.RAM.Shares()
	e.must(err)
	for _, share := range shares {
		if len(shares) != 3 || !slices.Equal(share.Principals, []string{partner}) {
			t.Errorf("%s, one of %d shares, reaches %v", share.Name, len(shares), share.Principals)
		}
	}
	if diff := cmp.Diff(before, secrets()); diff != "" || e.cloud.RDS.Password("old") != inheritedPassword {
		t.Errorf("the first change reset the password, or changed the Secrets by:\n%s", diff)
	}
	e.Delete(t, append(equal, stale)...)
	e.Delete(t, configs...)
}

func (e inCluster) move() {
	t := e.t
	laptop := binary.NewUser(t, e.env()...)
	config := strings.NewReplacer(".m.", ".", "ClusterProviderConfig", "ProviderConfig").Replace(podIdentityConfig)
	laptop.OK("apply", "-f", laptop.Write("config.yaml", config), "-f", binary.Root("examples/share"))
	backup := laptop.Write("backup.yaml", laptop.OK("export").Stdout)
	password := e.cloud.RDS.Password("ledger")
	e.cloud.ResetCalls()

	e.Install(t, "trimtab", "legacyKinds=true")
	e.pod("trimtab")
	laptop.OK("apply", "-f", backup, "--kubeconfig", e.Kubeconfig)
	if got := e.Secret(t, "default", "ledger-database")["password"]; got == "" || got != password || e.cloud.Writes() > 0 {
		t.Errorf("the password came along: %t; the move called %v", got == password, e.cloud.Stats().Operations)
	}
	laptop.OK("delete", "--yes", "-f", "config.yaml", "-f", binary.Root("examples/share"), "--kubeconfig", e.Kubeconfig)
	if left := e.cloud.RDS.Clusters(); len(left) > 0 {
		t.Error("the cluster's controller does not own the database")
	}
}
