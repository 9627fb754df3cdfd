package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// plainCluster is a DBCluster with a generated password. more goes into its spec.
func plainCluster(name string, more ...string) string {
	return fmt.Sprintf(`
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: %[1]s}
spec:
  forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, backupRetentionPeriod: 7, applyImmediately: true, skipFinalSnapshot: true}
  writeConnectionSecretToRef: {namespace: default, name: %[1]s}
  %[2]s
`, name, strings.Join(more, "\n  "))
}

func plainClusters(n int) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(plainCluster(fmt.Sprint("db", i)))
	}
	return b.String()
}

const plainRef = "DBCluster/db"

// withPlainCluster returns an env in which plainRef has settled.
func withPlainCluster(t *testing.T, options ...option) *env {
	t.Helper()
	e := newEnv(t, append(options, withKinds("DBCluster"))...)
	e.Settled(e.Apply(plainCluster("db"))...)
	return e
}

func (e *env) setRetention(id string, days int32) {
	must(e.t, e.Cloud.RDS.EditCluster(id, func(c *types.DBCluster) { c.BackupRetentionPeriod = &days }))
}

func (e *env) retention(id string) int32 {
	c, _ := e.Cloud.RDS.Cluster(id)
	return *c.BackupRetentionPeriod
}

// disown makes plainRef's database look like one that somebody else made.
func (e *env) disown() {
	e.t.Helper()
	e.Patch(plainRef, "spec: {deletionPolicy: Orphan}")
	e.Delete(plainRef)
	e.Gone(plainRef, "Secret/default/db")
	for _, s := range e.Kept() {
		must(e.t, e.client.Delete(e.ctx, &s))
	}
	must(e.t, e.Cloud.RDS.EditCluster("db", func(c *types.DBCluster) { c.TagList = nil }))
	e.Cloud.ResetCalls()
}

func (e *env) checkNoCloudWrites() {
	e.t.Helper()
	if writes := e.CloudWrites(); len(writes) > 0 {
		e.t.Fatalf("wrote to the cloud: %v", writes)
	}
}

func (e *env) checkPassword() {
	e.t.Helper()
	const id = "db"
	if got := e.Secret("default", id)["password"]; got == "" || got != e.Cloud.RDS.Password(id) {
		e.t.Fatalf("published the password %q, and the cloud has %q", got, e.Cloud.RDS.Password(id))
	}
}

func TestADeletedSecretReturnsWithoutAPoll(t *testing.T) {
	e := withPlainCluster(t, func(e *env) { e.Options.Poll = time.Hour })
	e.Delete("Secret/default/db")
	e.Eventually("the Secret", func() bool { return e.Secret("default", "db") != nil })
	e.checkPassword()
}

func TestThePasswordSurvivesACrashAfterTheCreate(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	e.Cloud.Inject(sim.Fault{Operation: "CreateDBCluster", After: func(sim.Call) { e.Kill() }})
	e.Apply(plainCluster("db"))
	e.AwaitKill()
	e.Settled(plainRef)
	e.checkPassword()
	if got := e.CloudWrites(); !slices.Equal(got, []string{"CreateDBCluster"}) {
		t.Fatalf("wrote %v", got)
	}
}

func TestALostPasswordIsRecoveredOrNamesTheReset(t *testing.T) {
	e := withPlainCluster(t)
	must(t, e.client.Delete(e.ctx, &e.Kept()[0]))
	e.Says(plainRef, common.OutlookSettled, "Unverified")
	e.checkPassword()

	e.Stop()
	must(t, e.client.Delete(e.ctx, &e.Kept()[0]))
	e.Delete("Secret/default/db")
	e.Cloud.ResetCalls()
	e.Says(plainRef, common.OutlookSettled, "Lost", common.AnnotationPasswordRevision)
	if password, published := e.Secret("default", "db")["password"]; published {
		t.Fatalf("published the password %q", password)
	}
	e.checkNoCloudWrites()

	e.Annotate(plainRef, common.AnnotationPasswordRevision, "2")
	e.Says(plainRef, common.OutlookSettled, "Verified")
	e.checkPassword()
}

func TestAGeneratedPasswordOutlivesItsObjectOnlyWhileItOpensSomething(t *testing.T) {
	for patch, kept := range map[string]int{
		"spec: {}":                       0,
		"spec: {deletionPolicy: Orphan}": 1,
		"spec: {forProvider: {skipFinalSnapshot: null}}": 1,
	} {
		t.Run(patch, func(t *testing.T) {
			e := withPlainCluster(t)
			password := e.Cloud.RDS.Password("db")
			e.Patch(plainRef, patch)
			e.Delete(plainRef)
			e.Gone(plainRef, "Secret/default/db")
			if got := e.Kept(); len(got) != kept || (kept > 0 && string(got[0].Data["password"]) != password) {
				t.Fatalf("kept %d records, want %d with the password", len(got), kept)
			}
		})
	}
}

func TestAClashOfNamesIsRefusedUntilTheUserNamesTheResource(t *testing.T) {
	e := withPlainCluster(t)
	e.disown()
	e.Apply(plainCluster("db"))
	e.Says(plainRef, common.OutlookStuck, "already exists", meta.AnnotationKeyExternalName)
	e.Delete(plainRef)
	e.Gone(plainRef)

	e.Apply(plainCluster("db"))
	e.Says(plainRef, common.OutlookStuck, "already exists")
	e.Annotate(plainRef, meta.AnnotationKeyExternalName, "db")
	e.Settled(plainRef)
	e.checkNoCloudWrites()

	e.Edit(plainRef, "backupRetentionPeriod: 9")
	e.Settled(plainRef)
	if got, want := e.CloudWrites(), []string{"AddTagsToResource", "ModifyDBCluster"}; !slices.Equal(got, want) {
		t.Fatalf("wrote %v, want the mark and then the change", got)
	}
}

func TestAnEditedExternalNameLeavesNoResourceBehind(t *testing.T) {
	e := withPlainCluster(t)
	e.Cloud.ResetCalls()
	e.Annotate(plainRef, meta.AnnotationKeyExternalName, "other")
	e.Says(plainRef, common.OutlookStuck, `cannot change from "db" to "other"`)
	e.Delete(plainRef)
	e.Polls(3, plainRef)
	e.checkNoCloudWrites()

	e.Annotate(plainRef, meta.AnnotationKeyExternalName, "db")
	e.Gone(plainRef)
	if left := e.Cloud.RDS.Clusters(); len(left) > 0 {
		t.Fatalf("%d clusters are left", len(left))
	}
}

func TestOnlyTheServicesOwnAnswerProvesAbsence(t *testing.T) {
	e := withPlainCluster(t)
	for _, failure := range []sim.Failure{sim.Deny, sim.HTML} {
		e.Cloud.ResetCalls()
		remove := e.Cloud.Inject(sim.Fault{Operation: "DescribeDBClusters", Failure: failure})
		e.Says(plainRef, common.OutlookStuck, string(xpv2.ReasonReconcileError))
		e.checkNoCloudWrites()
		remove()
		e.Refresh(plainRef)
	}
	e.Cloud.Inject(sim.Fault{Operation: "DescribeDBClusters", Failure: sim.Deny})
	e.Delete(plainRef)
	e.Says(plainRef, common.OutlookStuck, string(xpv2.ReasonDeleting))
}

func TestCredentialsForAnotherAccountProveNothing(t *testing.T) {
	e := withPlainCluster(t)
	e.Cloud.ResetCalls()
	e.Apply(`
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec:
  credentials: {source: InjectedIdentity}
  assumeRoleARN: arn:aws:iam::222222222222:role/OrganizationAccountAccessRole
`)
	e.Says(plainRef, common.OutlookWaiting, sandbox.DefaultAccount, "222222222222")
	e.Delete(plainRef)
	e.Says(plainRef, common.OutlookWaiting, string(xpv2.ReasonDeleting), "222222222222")
	e.checkNoCloudWrites()
}

func TestPoliciesAndPauseKeepHandsOff(t *testing.T) {
	e := withPlainCluster(t)
	e.Cloud.ResetCalls()
	e.Annotate(plainRef, meta.AnnotationKeyReconciliationPaused, "true")
	e.Says(plainRef, common.OutlookStuck, string(xpv2.ReasonReconcilePaused))
	e.setRetention("db", 3)
	e.Patch(plainRef, "{metadata: {annotations: {crossplane.io/paused: null}}, spec: {managementPolicies: [Observe]}}")
	e.Says(plainRef, common.OutlookStuck, string(common.ReasonRestricted), "backupRetentionPeriod: 3 -> 7")
	if e.Get(plainRef).GetCondition(xpv2.TypeSynced).Status != corev1.ConditionFalse {
		t.Fatal("a differing resource was called synced")
	}
	e.Quiet(5, plainRef)
	e.Delete(plainRef)
	e.Gone(plainRef)
	// The one write records in the mark that the resource is to be kept.
	if tagged := e.Cloud.Log("AddTagsToResource"); len(e.CloudWrites()) != 1 || len(tagged) != 1 || tagged[0].Params.Get("Tags.Tag.1.Key") != "trimtab.io/on-delete" {
		t.Errorf("wrote %v", e.CloudWrites())
	}
}

func TestARefusedCreateBacksOffAndLeavesTheRegionOpen(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"), func(e *env) { e.Options.Retry = time.Second })
	e.Cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Code: "InvalidParameterCombination", Times: 1})
	e.Apply(plainCluster("db"))
	e.Says(plainRef, common.OutlookStuck, "InvalidParameterCombination")
	e.Stop()
	e.Polls(1, plainRef)
	if n := e.Cloud.Calls("CreateDBCluster"); n != 1 {
		t.Fatalf("%d creates, want the back-off to outlast a restart", n)
	}
	e.Edit(plainRef, "region: eu-west-1")
	e.Settled(plainRef)
	e.checkPassword()
}

func TestARemovedTagGoesEvenAfterAllStateIsLost(t *testing.T) {
	e := withPlainCluster(t)
	e.Edit(plainRef, "tags: [{key: team, value: a}]")
	e.Settled(plainRef)
	e.Patch(plainRef, "spec: {deletionPolicy: Orphan}")
	e.Delete(plainRef)
	e.Gone(plainRef)
	must(t, e.Cloud.RDS.EditCluster("db", func(c *types.DBCluster) {
		c.TagList = append(c.TagList, types.Tag{Key: new("theirs"), Value: new("b")})
	}))
	e.Settled(e.Apply(plainCluster("db"))...)
	c, _ := e.Cloud.RDS.Cluster("db")
	has := func(key string) bool {
		return slices.ContainsFunc(c.TagList, func(tag types.Tag) bool { return *tag.Key == key })
	}
	if has("team") || !has("theirs") {
		t.Fatalf("team is there: %v; theirs is there: %v", has("team"), has("theirs"))
	}
}

func TestQuietPollsShareOneList(t *testing.T) {
	const objects, polls = 12, 3
	e := newEnv(t, withKinds("DBCluster"), func(e *env) { e.Options.Poll = 500 * time.Millisecond })
	refs := e.Apply(plainClusters(objects))
	e.Settled(refs...)
	e.Quiet(1, refs...)
	e.Cloud.ResetCalls()
	e.Polls(polls, refs...)
	for _, call := range e.Cloud.Log() {
		if !call.List {
			t.Fatalf("a quiet poll called %s for one resource", call.Operation)
		}
	}

	// A list that lacks a row proves nothing, and one that shows drift only prompts a direct read.
	e.Cloud.Inject(sim.Fault{Match: func(c sim.Call) bool { return c.List }, Failure: sim.TruncateList})
	e.setRetention("db0", 3)
	e.Eventually("the repair", func() bool { return e.retention("db0") == 7 })
	e.Polls(2, refs...)
	if got := e.CloudWrites(); !slices.Equal(got, []string{"ModifyDBCluster"}) {
		t.Fatalf("wrote %v", got)
	}
}

func TestACreateTakesFewAPIWrites(t *testing.T) {
	e := withPlainCluster(t, withSandbox(sandbox.Options{Transition: new(time.Duration(0))}))
	before := len(e.APIWrites())
	e.Settled(e.Apply(plainCluster("second"))...)
	if writes := e.APIWrites()[before:]; len(writes) > 9 {
		t.Fatalf("%d writes:\n%s", len(writes), strings.Join(writes, "\n"))
	}
}

func TestAnAccountThatHangsHoldsUpNoOther(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	release := make(chan struct{})
	defer close(release)
	e.Cloud.Inject(sim.Fault{Service: "rds", Match: func(c sim.Call) bool { return c.Account != sandbox.DefaultAccount }, Before: func(sim.Call) { <-release }})
	manifests := `
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: slow}
spec:
  credentials: {source: InjectedIdentity}
  assumeRoleARN: arn:aws:iam::222222222222:role/OrganizationAccountAccessRole
`
	for i := range 20 {
		manifests += plainCluster(fmt.Sprint("slow", i), "providerConfigRef: {name: slow}")
	}
	slow := e.Apply(manifests)
	e.Eventually("the slow account's calls", func() bool { return e.Cloud.Calls("AssumeRole") > 0 })
	e.Settled(e.Apply(plainCluster("db"))...)
	if n := e.Passes(slow[0]); n > 0 {
		t.Fatalf("the healthy account went only after %d passes over the slow one had timed out", n)
	}
}
