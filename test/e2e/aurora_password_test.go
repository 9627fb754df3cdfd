package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const ownPasswordFields = "engine: aurora-postgresql, masterUsername: app, skipFinalSnapshot: true, " +
	"masterUserPasswordSecretRef: {namespace: default, name: master, key: password}"

func masterSecret(password string) string {
	return "---\napiVersion: v1\nkind: Secret\nmetadata: {namespace: default, name: master}\nstringData: {password: '" + password + "'}\n"
}

// outsideCluster makes a cluster as someone else would.
func (e *env) outsideCluster(id, password string) {
	e.t.Helper()
	_, err := e.rdsAPI().CreateDBCluster(e.ctx, &rds.CreateDBClusterInput{
		DBClusterIdentifier: &id, Engine: new("aurora-postgresql"), MasterUsername: new("app"), MasterUserPassword: &password,
	})
	must(e.t, err)
	e.Eventually(id+" to be available", func() bool { return *e.dbCluster(id).Status == "available" })
}

// awaitPublished waits for the password of orders to change, and checks that it is never ahead of the cloud.
func (e *env) awaitPublished(next, before string) {
	e.t.Helper()
	e.Eventually(next+" to be published", func() bool {
		published := e.Secret("default", "orders")["password"]
		if published != before && published != e.Cloud.RDS.Password("orders") {
			e.t.Fatalf("published %q before the cloud took it", published)
		}
		return published == next
	}, ordersCluster)
	e.Settled(ordersCluster)
	e.Quiet(5, ordersCluster)
}

func TestAuroraPublishesNothingBeforeTheEndpointIsKnown(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Cloud.RDS.DelayEndpoint(4)
	watcher, err := client.NewWithWatch(e.Config, client.Options{Scheme: apis.NewScheme()})
	must(t, err)
	versions, err := watcher.Watch(e.ctx, &corev1.SecretList{}, client.InNamespace("default"), client.MatchingFields{"metadata.name": "orders"})
	must(t, err)
	defer versions.Stop()

	e.Settled(e.Apply(rdsObject("DBCluster", "orders", postgresFields+", port: 5433"))...)
	db := e.dbCluster("orders")
	want := map[string]string{
		"endpoint": *db.Endpoint, "readerEndpoint": *db.ReaderEndpoint, "port": "5433", "username": "app", "password": e.Cloud.RDS.Password("orders"),
	}
	if got := e.Secret("default", "orders"); !maps.Equal(got, want) {
		t.Fatalf("at Ready the Secret holds %v, want %v", got, want)
	}
	first, _ := (<-versions.ResultChan()).Object.(*corev1.Secret)
	if first == nil || string(first.Data["endpoint"]) != want["endpoint"] || string(first.Data["port"]) != "5433" {
		t.Errorf("the Secret's first version is incomplete: %v", first)
	}
	e.checkSent("ModifyDBCluster")
}

func TestAuroraRestoreSetsThePasswordOnceAndPublishesItAfter(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.outsideCluster("source", "password-A")
	_, err := e.rdsAPI().CreateDBClusterSnapshot(e.ctx, &rds.CreateDBClusterSnapshotInput{DBClusterIdentifier: new("source"), DBClusterSnapshotIdentifier: new("nightly")})
	must(t, err)
	e.Eventually("the snapshot", func() bool { return *e.Cloud.RDS.Snapshots()[0].Status == "available" })

	e.Cloud.Inject(sim.Fault{Operation: "RestoreDBClusterFromSnapshot", Times: 1, After: func(sim.Call) { e.Kill() }})
	e.Apply(masterSecret("password-B") + rdsObject("DBCluster", "orders", ownPasswordFields+`, backupRetentionPeriod: 14, engineVersion: "16",
  preferredMaintenanceWindow: "sun:05:00-sun:06:00", restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: nightly}}`))
	e.AwaitKill()

	e.awaitPublished("password-B", "")
	e.Apply(masterSecret("password-C"))
	e.awaitPublished("password-C", "password-B")

	e.checkSent("ModifyDBCluster", "ApplyImmediately MasterUserPassword PreferredMaintenanceWindow", "MasterUserPassword")
	if restores, days := e.Cloud.Calls("RestoreDBClusterFromSnapshot"), *e.dbCluster("orders").BackupRetentionPeriod; restores != 1 || days != 14 {
		t.Errorf("%d restores gave a retention of %d, want one and 14", restores, days)
	}
}

func TestAuroraSecretEditRotatesWithoutAPoll(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"), func(e *env) { e.Options.Poll = time.Hour })
	e.Settled(e.Apply(masterSecret("password-A") + rdsObject("DBCluster", "orders", ownPasswordFields+", applyImmediately: true"))...)
	e.Apply(masterSecret("password-B"))
	e.awaitPassword("orders", "password-A")
	e.Refresh(ordersCluster)
	e.checkSent("ModifyDBCluster", "MasterUserPassword")

	e.Apply(masterSecret("short"))
	e.Says(ordersCluster, common.OutlookStuck, "8 to 99 characters")
	if published := e.Secret("default", "orders")["password"]; published != "password-B" {
		t.Errorf("an illegal password replaced the published one with %q", published)
	}
}

func TestAuroraRestoreFromS3TakesThePasswordAtOnce(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", `engine: aurora-mysql, masterUsername: app, autogeneratePassword: true, restoreFrom: {source: S3,
  s3: {bucketName: backups, ingestionRoleARN: "`+rdsRole+`restore", sourceEngine: mysql, sourceEngineVersion: "8.0.39"}}`))...)
	e.awaitPassword("orders", "")
	if writes := e.CloudWrites(); !slices.Equal(writes, []string{"RestoreDBClusterFromS3"}) {
		t.Errorf("wrote %v, want the restore alone", writes)
	}
}

func TestAuroraAdoptionNeverResetsThePassword(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.outsideCluster("legacy", "the-old-password")
	e.Cloud.ResetCalls()
	manifest := rdsObject("DBCluster", "orders", ownPasswordFields)
	e.Settled(e.Apply(masterSecret("perhaps-the-same") + strings.Replace(manifest, "{name: orders}", "{name: orders, annotations: {"+meta.AnnotationKeyExternalName+": Legacy}}", 1))...)
	e.Says(ordersCluster, common.OutlookSettled, string(common.ReasonUnverified))
	e.Quiet(5, ordersCluster)
	if writes, published := e.CloudWrites(), e.Secret("default", "orders")["password"]; len(writes) > 0 || published != "perhaps-the-same" {
		t.Fatalf("adoption wrote %v and published %q", writes, published)
	}

	e.Annotate(ordersCluster, common.AnnotationPasswordRevision, "1")
	e.Says(ordersCluster, common.OutlookSettled, string(common.ReasonVerified))
	if got := e.Cloud.RDS.Password("legacy"); got != "perhaps-the-same" {
		t.Errorf("after the explicit reset the password is %q", got)
	}
}

func TestAuroraPasswordPassesToRDSAndBack(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Settled(e.Apply(masterSecret("our-password") + rdsObject("DBCluster", "orders", ownPasswordFields))...)

	e.Edit(ordersCluster, "masterUserPasswordSecretRef: null, manageMasterUserPassword: true")
	e.Settled(ordersCluster)
	e.Quiet(3, ordersCluster)
	if s := e.Secret("default", "orders"); s["password"] != "" || s["masterUserSecretARN"] != *e.dbCluster("orders").MasterUserSecret.SecretArn {
		t.Fatalf("published %v, want the secret's ARN and no password", s)
	}

	e.Edit(ordersCluster, "manageMasterUserPassword: false")
	e.Says(ordersCluster, common.OutlookStuck, "needs a password")
	e.Edit(ordersCluster, "manageMasterUserPassword: null, autogeneratePassword: true")
	ours := e.awaitPassword("orders", "")
	e.Settled(ordersCluster)
	e.Quiet(3, ordersCluster)

	_, err := e.rdsAPI().ModifyDBCluster(e.ctx, &rds.ModifyDBClusterInput{DBClusterIdentifier: new("orders"), ManageMasterUserPassword: new(true)})
	must(t, err)
	e.Eventually("the password to be taken back", func() bool { return e.dbCluster("orders").MasterUserSecret == nil }, ordersCluster)
	e.Refresh(ordersCluster)
	if s := e.Secret("default", "orders"); s["password"] != e.Cloud.RDS.Password("orders") || s["masterUserSecretARN"] != "" || ours == "our-password" {
		t.Errorf("after the takeover was undone the Secret holds %v", s)
	}
}

func TestAuroraSecondaryIsSentNoCredentials(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "GlobalCluster"))
	e.Settled(e.Apply(globalWithPrimary())...)
	e.Settled(e.Apply(rdsObject("DBCluster", "orders", "engine: aurora-postgresql, globalClusterIdentifier: world, autogeneratePassword: true"))...)
	if sent := e.Cloud.Log("CreateDBCluster")[1].Params; sent.Has("MasterUserPassword") || sent.Has("MasterUsername") {
		t.Errorf("sent %v", slices.Sorted(maps.Keys(sent)))
	}
}
