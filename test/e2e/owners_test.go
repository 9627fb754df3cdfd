package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	ordersARN   = "arn:aws:rds:us-east-1:" + sandbox.DefaultAccount + ":cluster:orders"
	newDatabase = "masterUsername: app, autogeneratePassword: true"
	takeOrders  = common.AnnotationTakeOwnership + ": 'true', " + nameOrders
	nameOrders  = meta.AnnotationKeyExternalName + ": orders"
)

// auroraDoc, like the other manifests here, takes NAME or NAMESPACE/NAME.
func auroraDoc(kind, name, fields string) string {
	return document("rds.aws", "v1alpha1", kind, name, "forProvider: {region: us-east-1, engine: aurora-postgresql, applyImmediately: true, "+fields+"}")
}

func readerDoc(name string) string {
	return auroraDoc("DBInstance", name, "dbClusterIdentifier: orders, dbInstanceClass: db.r6g.large")
}

func cloneDoc(name, source string) string {
	return auroraDoc("DBCluster", name, "restoreFrom: {source: PointInTime, pointInTime: {useLatestRestorableTime: true, "+source+"}}")
}

func restoreDoc(name, snapshot string) string {
	return auroraDoc("DBCluster", name, "restoreFrom: {source: Snapshot, snapshot: {snapshotIdentifier: "+snapshot+"}}")
}

func shareOfOrders(name string) string {
	return document("ram.aws", "v1alpha1", "ResourceShare", name, "forProvider: {region: us-east-1, name: leak, allowExternalPrincipals: true, "+
		"principals: ['444455556666'], resourceARNs: ['"+ordersARN+"']}")
}

func annotated(manifest, annotations string) string {
	return strings.Replace(manifest, "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1)
}

func withSpec(manifest, fields string) string {
	return strings.Replace(manifest, "spec: {", "spec: {"+fields+", ", 1)
}

// refuses checks that the objects are refused: by a plan with each of the options,
// and by the controller. It then deletes them, and checks that nothing was written.
func (e *env) refuses(manifests, says string, plans ...plan.Options) {
	e.t.Helper()
	writes, files := len(e.CloudWrites()), e.parse(manifests)
	for _, o := range plans {
		p := e.Plan(files, o)
		for _, file := range files {
			if step := e.StepFor(p, refOf(file), plan.Blocked); !strings.Contains(step.Reason, says) {
				e.t.Errorf("the plan of %s says %q, want %q", refOf(file), step.Reason, says)
			}
		}
	}
	refs := e.Apply(manifests)
	for _, ref := range refs {
		e.Says(ref, common.OutlookStuck, says)
	}
	e.Delete(refs...)
	e.Gone(refs...)
	if got := e.CloudWrites()[writes:]; len(got) > 0 {
		e.t.Fatalf("refused objects wrote %v", got)
	}
}

func (e *env) unallow(ref string) {
	e.t.Helper()
	e.Patch(ref, "metadata: {annotations: {"+common.AnnotationAllowNamespaces+": null}}")
}

func (e *env) awaitOrdersTag(key, value string) {
	e.t.Helper()
	e.Eventually(fmt.Sprintf("the tag %s to be %q", key, value), func() bool {
		got := ""
		for _, tag := range e.dbCluster("orders").TagList {
			if *tag.Key == key {
				got = *tag.Value
			}
		}
		return got == value
	})
}

func TestANamespaceTakesOnlyWhatIsHandedOverToIt(t *testing.T) {
	for name, owner := range map[string]string{"from the cluster scope": "orders", "from a namespace": "shop/orders"} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t, withKinds("DBCluster"))
			kept := withSpec(auroraDoc("DBCluster", owner, newDatabase), "managementPolicies: [Observe, Create, Update, LateInitialize]")
			taker := annotated(auroraDoc("DBCluster", "other/mine", newDatabase), takeOrders)
			ref := e.Apply(annotated(kept, common.AnnotationAllowNamespaces+": other"))[0]
			e.Settled(ref)
			e.refuses(taker, "cannot be taken from "+ref, e.withState(), e.withNoState())

			e.Delete(ref)
			e.Gone(ref)
			e.refuses(taker, common.AnnotationHandOverTo+"=other", e.withState())

			e.Settled(e.Apply(annotated(kept, common.AnnotationHandOverTo+": other"))...)
			e.Delete(ref)
			e.Gone(ref)
			e.refuses(strings.Replace(taker, "namespace: other", "namespace: third", 1), "cannot be taken")
			e.Settled(e.Apply(taker)...)
			e.awaitOrdersTag("trimtab.io/object", "DBCluster/other/mine")
			e.awaitOrdersTag(common.AnnotationHandOverTo, "")
		})
	}
}

func TestANamespaceReachesAnotherOwnersClusterOnlyIfAllowed(t *testing.T) {
	for name, owner := range map[string]string{"of the cluster scope": "orders", "of a namespace": "shop/orders"} {
		t.Run(name, func(t *testing.T) {
			e := newEnv(t, withKinds("DBCluster", "DBInstance", "ResourceShare"))
			ref := e.Apply(auroraDoc("DBCluster", owner, newDatabase))[0]
			e.Settled(ref)
			joined := readerDoc("other/reader") + shareOfOrders("other/leak")
			e.refuses(joined+
				cloneDoc("other/by-name", "sourceDBClusterIdentifier: ORDERS")+
				cloneDoc("other/by-arn", "sourceDBClusterIdentifier: '"+ordersARN+"'")+
				cloneDoc("other/by-id", "sourceDBClusterResourceId: "+*e.dbCluster("orders").DbClusterResourceId)+
				auroraDoc("DBCluster", "other/replica", "replicationSourceIdentifier: '"+ordersARN+"'"),
				"belongs to "+ref, e.withState(), e.withNoState())

			e.Annotate(ref, common.AnnotationAllowNamespaces, "third, other")
			e.awaitOrdersTag(common.AnnotationAllowNamespaces, "other third")
			e.StepFor(e.Plan(e.parse(joined), e.withNoState()), "DBInstance/other/reader", plan.Create)
			refs := e.Apply(joined)
			e.Settled(refs...)

			// What exists stays, and can be changed and deleted, but not opened further.
			e.unallow(ref)
			e.awaitOrdersTag(common.AnnotationAllowNamespaces, "")
			e.Edit(refs[0], "promotionTier: 5")
			e.Settled(refs...)
			e.Edit(refs[0], "publiclyAccessible: true")
			e.Edit(refs[1], "principals: ['444455556666', '777788889999']")
			e.Says(refs[0], common.OutlookStuck, "may not add to it")
			e.Says(refs[1], common.OutlookStuck, "may not share it")
			e.Edit(refs[1], "principals: []")
			e.Settled(refs[1])
			e.Delete(refs...)
			e.Gone(refs...)
		})
	}
}

func TestASnapshotBelongsToItsClustersOwner(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	ref := e.Apply(auroraDoc("DBCluster", "shop/orders", newDatabase+", finalDBSnapshotIdentifier: last") +
		auroraDoc("DBCluster", "shop/untagged", newDatabase+", copyTagsToSnapshot: false"))
	e.Settled(ref...)
	_, err := e.rdsAPI().CreateDBClusterSnapshot(e.ctx, &rds.CreateDBClusterSnapshotInput{DBClusterIdentifier: new("untagged"), DBClusterSnapshotIdentifier: new("monday")})
	must(t, err)
	e.refuses(restoreDoc("other/copy", "monday"), "belongs to "+ref[1], e.withNoState())

	e.Delete(ref[0])
	e.Gone(ref[0])
	// A new cluster of the same name gives no right to the old one's data.
	e.Settled(e.Apply(auroraDoc("DBCluster", "other/orders", newDatabase))...)
	e.refuses(restoreDoc("other/copy", "last"), "belongs to "+ref[0], e.withNoState())
	e.Settled(e.Apply(restoreDoc("shop/copy", "last"))...)
}

func TestAnAdoptedResourceIsGuardedBeforeItHasAMark(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBInstance"))
	e.outsideCluster("orders", "the-old-password")
	e.Settled(e.Apply(annotated(auroraDoc("DBCluster", "orders", ""), nameOrders))...)
	e.awaitOrdersTag("trimtab.io/object", "")
	e.refuses(readerDoc("other/reader")+annotated(auroraDoc("DBCluster", "other/mine", ""), takeOrders), "DBCluster/orders", e.withState())

	// A manifest that brings along the annotations of a claim does not oust the owner, whichever uid it gets.
	var claims string
	for i := range 8 {
		claims += annotated(auroraDoc("DBCluster", fmt.Sprint("other/copied", i), ""), nameOrders+", "+common.AnnotationLocation+": "+sandbox.DefaultAccount+"/us-east-1")
	}
	e.refuses(claims, "already managed by")
	if got := e.Get("DBCluster/orders").GetStatus().Trimtab.ExternalName; got != "orders" {
		t.Errorf("the owner now manages %q", got)
	}
}

func TestAPlanKeepsApartTheOwnersThatItCreates(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBInstance"))
	const reader = "DBInstance/other/reader"
	owner, member := auroraDoc("DBCluster", "shop/orders", newDatabase), readerDoc("other/reader")
	e.StepFor(e.Plan(e.parse(member+owner), e.withNoState()), reader, plan.Blocked)
	e.StepFor(e.Plan(e.parse(member+annotated(owner, common.AnnotationAllowNamespaces+": '*'")), e.withNoState()), reader, plan.Create)

	// Stored first, the member waits, and is refused once the cluster has an owner.
	e.Apply(member)
	e.Says(reader, common.OutlookWaiting, "does not exist")
	e.Apply(owner)
	e.Says(reader, common.OutlookStuck, "belongs to DBCluster/shop/orders")
	if n := e.Cloud.Calls("CreateDBInstance"); n > 0 {
		t.Errorf("sent %d creates", n)
	}
}

func TestObservingAnotherOwnersClusterGivesNoPasswordAndNoRight(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBInstance"))
	e.Settled(e.Apply(auroraDoc("DBCluster", "shop/orders", newDatabase))...)
	e.Settled(e.Apply(withSpec(auroraDoc("DBCluster", "other/orders", newDatabase), "managementPolicies: [Observe], writeConnectionSecretToRef: {name: seen}"))...)
	if seen := e.Secret("other", "seen"); seen["endpoint"] == "" || seen["password"] != "" {
		t.Errorf("published the endpoint %q, and a password: %t", seen["endpoint"], seen["password"] != "")
	}
	e.refuses(auroraDoc("DBInstance", "other/reader", "dbClusterIdentifierRef: {name: orders}, dbInstanceClass: db.r6g.large"),
		"belongs to DBCluster/shop/orders", e.withState())
}

func TestANamespaceNeitherAddsToNorAdoptsFromAnotherOwnersIdentity(t *testing.T) {
	e := newEnv(t, withKinds("User", "Role", "AccessKey", "UserPolicyAttachment", "RolePolicyAttachment", "DBCluster"))
	const policy = awsPolicies + "ReadOnlyAccess"
	key := func(name string) string { return iamDoc("AccessKey", name, "forProvider: {userName: app}") }
	rights := func(name string) string {
		return iamDoc("UserPolicyAttachment", name, "forProvider: {userName: app, policyArn: '"+policy+"'}")
	}
	e.Settled(e.Apply(iamDoc("User", "app", "forProvider: {}") + iamDoc("Role", "app", "forProvider: {"+trustEveryone+"}"))...)
	e.refuses(key("other/key")+rights("other/rights"), "belongs to User/app", e.withNoState())
	e.refuses(iamDoc("RolePolicyAttachment", "other/rights", "forProvider: {roleName: APP, policyArn: '"+policy+"'}")+
		auroraDoc("DBCluster", "other/db", newDatabase+", associatedRoles: [{featureName: s3Import, roleARN: '"+binding.StringField(e.Get("Role/app"), "status.atProvider.arn")+"'}]"),
		"belongs to Role/app", e.withNoState())

	const orphan = "deletionPolicy: Orphan"
	left := e.Apply(withSpec(key("key"), orphan) + withSpec(rights("rights"), orphan))
	e.Settled(left...)
	keyID := meta.GetExternalName(e.Get(left[0]))
	e.Delete(left...)
	e.Gone(left...)
	e.refuses(annotated(key("other/key"), meta.AnnotationKeyExternalName+": "+keyID)+
		annotated(rights("other/rights"), meta.AnnotationKeyExternalName+": 'app/"+policy+"', "+common.AnnotationTakeOwnership+": 'true'"),
		"belongs to User/app", e.withNoState())

	// An attachment that is allowed is found again with no stored state.
	e.Annotate("User/app", common.AnnotationAllowNamespaces, "other")
	e.Refresh("User/app")
	e.StepFor(e.Plan(e.parse(rights("other/rights")), e.withNoState()), "UserPolicyAttachment/other/rights", plan.None)
}

func TestANetworkAllowsThroughItsObjectWhatItsFixedMarkCannotSay(t *testing.T) {
	e := newEnv(t, withKinds("Network", "GlobalAddress", "Connection"))
	e.Settled(e.Apply(googleNetwork + googleRange("first"))...)
	added := document("compute.gcp", "v1beta1", "GlobalAddress", "other/range", "forProvider: {addressType: INTERNAL, purpose: VPC_PEERING, prefixLength: 16, network: main}") +
		document("servicenetworking.gcp", "v1beta1", "Connection", "other/sql",
			"forProvider: {parent: services/servicenetworking.googleapis.com, network: main, reservedPeeringRanges: [first]}")
	e.refuses(added, "belongs to Network/main", e.withState(), e.withNoState())
	e.Annotate("Network/main", common.AnnotationAllowNamespaces, "*")
	e.Settled(e.Apply(added)...)
}

func TestAnOwnerIsReadBeforeAWriteAndNeverOnAQuietPoll(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "ResourceShare"))
	e.Settled(e.Apply(auroraDoc("DBCluster", "shop/orders", newDatabase))...)
	e.Annotate("DBCluster/shop/orders", meta.AnnotationKeyReconciliationPaused, "true")
	e.Says("DBCluster/shop/orders", common.OutlookStuck, "ReconcilePaused")

	e.Cloud.Inject(sim.Fault{Operation: "DescribeDBClusters", Failure: sim.Deny})
	share := e.Apply(shareOfOrders("shop/share"))[0]
	e.Says(share, common.OutlookStuck, "find out who owns")
	if slices.Contains(e.CloudWrites(), "CreateResourceShare") {
		t.Fatal("shared a cluster whose owner could not be read")
	}
	e.Stop() // A retry that the refresh overtakes would read the cluster too.
	e.Cloud.ClearFaults()
	e.Cloud.ResetCalls()
	e.Refresh(share)
	e.Quiet(3, share)
	if n := e.Cloud.Calls("DescribeDBClusters"); n != 1 {
		t.Errorf("read the cluster %d times, want once", n)
	}
}
