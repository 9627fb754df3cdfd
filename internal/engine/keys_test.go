package engine_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const keyedCluster = "engine: aurora-postgresql, masterUsername: app, "

// key settles a new key, and returns it with its id.
func (e *estate) key(name, fields string) (*tenant, string) {
	e.Helper()
	o := e.add("Key", name, fields)
	e.settle()
	return o, meta.GetExternalName(o)
}

// holdsKeys expects so many keys in use, and so many that are scheduled for deletion.
func (e *estate) holdsKeys(inUse, scheduled int) {
	e.Helper()
	inventory, err := e.cloud.KMS.Inventory()
	e.must(err)
	if len(inventory.Keys) != inUse || len(inventory.Scheduled) != scheduled {
		e.Fatalf("KMS holds %+v, want %d keys in use and %d scheduled", inventory, inUse, scheduled)
	}
}

func (e *estate) lookUpKey(name, lookup string) *tenant {
	o := e.add("Key", name, "lookup: "+lookup)
	o.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve})
	return o
}

func TestKeyWhoseCreateLostItsAnswerGetsNoTwin(t *testing.T) {
	for name, lists := range map[string]sim.Fault{
		"reads lag":          {Operation: "ListKeys", Failure: sim.EmptyFirstPage},
		"lists are cut":      {Operation: "ListKeys", Failure: sim.TruncateList, Rate: 0.5, Seed: 1},
		"tags cannot be had": {Operation: "ListResourceTags", Failure: sim.ServerError, Times: 3},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t)
			e.cloud.Inject(sim.Fault{Operation: "CreateKey", Failure: sim.LoseResponse, Times: 1})
			e.cloud.Inject(lists)
			_, id := e.key("db", "enableKeyRotation: true")
			e.later(time.Hour)
			if e.holdsKeys(1, 0); id == "" || e.cloud.Calls("CreateKey") != 1 {
				t.Errorf("the object has the key %q after %d creates", id, e.cloud.Calls("CreateKey"))
			}
		})
	}
}

func TestKeyIsNotScheduledWhileADatabaseNeedsIt(t *testing.T) {
	for name, fields := range map[string]string{
		"storage":              "autogeneratePassword: true, kmsKeyID: ",
		"Performance Insights": "autogeneratePassword: true, enablePerformanceInsights: true, performanceInsightsKMSKeyID: ",
		"managed secret":       "manageMasterUserPassword: true, masterUserSecretKMSKeyID: ",
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t)
			key, id := e.key("db", "")
			db := e.add("DBCluster", "orders", keyedCluster+"skipFinalSnapshot: true, "+fields+id)
			e.settle()

			e.delete(key)
			e.rest()
			e.expect(key, common.OutlookWaiting, `still needed by the DB cluster "orders"`)
			e.holdsKeys(1, 0)

			e.delete(db)
			e.settle()
			e.holdsKeys(0, 1)
		})
	}
}

func TestKeyStaysForBackupsAndIsTheSameWhenDeclaredAgain(t *testing.T) {
	for name, fields := range map[string]string{
		"final snapshot":  "",
		"retained backup": "skipFinalSnapshot: true, deleteAutomatedBackups: false, ",
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t)
			key, id := e.key("db", "")
			db := e.add("DBCluster", "orders", keyedCluster+fields+"autogeneratePassword: true, kmsKeyID: "+id)
			e.settle()
			e.delete(key, db)
			e.settle()
			e.holdsKeys(1, 0)

			key, again := e.key("db", "")
			if again != id {
				t.Errorf("the key was %s, and is now %s", id, again)
			}
			e.delete(key)
			e.settle()
			e.holdsKeys(1, 0)
		})
	}
}

func TestKeyIsNotScheduledWhileItsUsersCannotBeListed(t *testing.T) {
	e := newEstate(t)
	key, _ := e.key("db", "")
	e.delete(key)
	// Each fault strikes one pass.
	for _, operation := range []string{
		"DescribeDBClusters", "DescribeDBInstances", "DescribeDBClusterSnapshots", "DescribeDBSnapshots",
		"DescribeDBInstanceAutomatedBackups", "DescribeDBClusterAutomatedBackups", "ListGrants",
	} {
		e.cloud.Inject(sim.Fault{Operation: operation, Failure: sim.Deny, Times: 1})
		if e.step(); !strings.Contains(key.says(), "cannot be checked") {
			t.Fatalf("with %s denied: %s", operation, key.says())
		}
		e.holdsKeys(1, 0)
	}
	e.rest()
	e.later(time.Hour)
	e.settle()
	e.holdsKeys(0, 1)
}

func TestKeyThatIsPendingDeletionComesBack(t *testing.T) {
	e := newEstate(t)
	key, id := e.key("db", "enableKeyRotation: true")
	e.delete(key)
	e.settle()
	e.holdsKeys(0, 1)
	e.takeWrites()

	key, again := e.key("db", "enableKeyRotation: true")
	e.wrote(map[string]int{"CancelKeyDeletion": 1, "EnableKey": 1})
	if e.holdsKeys(1, 0); again != id {
		t.Errorf("the key was %s, and is now %s", id, again)
	}

	// A key of another type is another key.
	e.delete(key)
	e.settle()
	e.key("db", "keySpec: RSA_2048, keyUsage: SIGN_VERIFY")
	e.holdsKeys(1, 1)
}

func TestKeyIsLookedUpByTagsOrByAlias(t *testing.T) {
	e := newEstate(t)
	_, id := e.key("a", "tags: [{tagKey: team, tagValue: shop}, {tagKey: use, tagValue: db}]")
	e.key("b", "tags: [{tagKey: team, tagValue: shop}, {tagKey: use, tagValue: dbs}]")
	e.add("Alias", "orders", "targetKeyId: "+id)
	e.settle()
	e.later(time.Hour)
	e.takeWrites()

	found := []*tenant{e.lookUpKey("tags", "{tags: {use: db}}"), e.lookUpKey("name", "{name: orders}"), e.lookUpKey("prefixed", "{name: alias/orders}")}
	several, none := e.lookUpKey("several", "{tags: {team: shop}}"), e.lookUpKey("none", "{name: orders, tags: {use: dbs}}")
	e.rest()
	for _, o := range found {
		if e.expect(o, common.OutlookSettled); meta.GetExternalName(o) != id {
			t.Errorf("%s found %q, want %s", o.GetName(), meta.GetExternalName(o), id)
		}
	}
	if slices.Contains([]common.Outlook{several.outlook(), none.outlook()}, common.OutlookSettled) {
		t.Errorf("several: %s\nnone: %s", several.says(), none.says())
	}
	e.wrote(nil)
}

func TestInlinePoliciesOfOneNameKeepToTheirRoles(t *testing.T) {
	const (
		trust = `assumeRolePolicyDocument: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "rds.amazonaws.com"}}]}'`
		reads = `document: {Version: "2012-10-17", Statement: [{Effect: Allow, Action: ["s3:GetObject"], Resource: "*"}]}`
	)
	e := newEstate(t)
	a, b := e.add("Role", "a", trust), e.add("Role", "b", trust)
	e.settle()
	ofA, ofB := e.add("RolePolicy", "of-a", "roleName: a, "+reads), e.add("RolePolicy", "of-b", "roleName: b, "+reads)
	meta.SetExternalName(ofA, "reads")
	meta.SetExternalName(ofB, "reads")
	e.settle()
	e.wrote(map[string]int{"CreateRole": 2, "PutRolePolicy": 2})

	e.edit(ofA, `document: {Version: "2012-10-17", Statement: {Effect: Allow, Action: "S3:GetObject", Resource: ["*"]}}`)
	e.settle()
	e.wrote(nil)

	e.edit(ofA, "roleName: c")
	e.rest()
	e.expect(ofA, common.OutlookStuck, "roleName")
	e.wrote(nil)

	e.delete(ofA, ofB, a, b)
	e.settle()
	if inventory, err := e.cloud.IAM.Inventory(); err != nil || len(inventory.Inline)+len(inventory.Roles) > 0 {
		t.Errorf("IAM holds %+v: %v", inventory, err)
	}
}

func TestQuietPollsDoNotFollowAnAliasAgain(t *testing.T) {
	e := newEstate(t)
	_, id := e.key("db", "")
	e.add("Alias", "db", "targetKeyId: "+id)
	e.settle()
	e.later(time.Hour)
	e.objects = nil // Their own polls would count.
	e.cloud.ResetCalls()

	var clusters []*tenant
	for _, name := range []string{"a", "b", "c"} {
		clusters = append(clusters, e.add("DBCluster", name, keyedCluster+"autogeneratePassword: true, kmsKeyID: alias/db"))
	}
	e.settle()
	e.add("DBInstance", "writer", memberFields+"a, enablePerformanceInsights: true, performanceInsightsKMSKeyID: alias/db")
	e.settle()
	for range 3 {
		e.later(time.Minute)
	}
	if calls, notices := e.cloud.Calls("DescribeKey"), clusters[0].GetStatus().Trimtab.Notices; calls != 1 || notices != nil {
		t.Errorf("the alias was followed %d times, with the notices %q", calls, notices)
	}
}

func TestNewClusterWaitsForTheAliasThatItNames(t *testing.T) {
	e := newEstate(t)
	_, id := e.key("db", "")
	alias := e.add("Alias", "db", "targetKeyId: "+id)
	state, _ := e.env.Reader.(undeletable)
	e.must(state.Create(t.Context(), alias.Managed))
	alias.due = alias.due.Add(time.Minute)
	db := e.add("DBCluster", "orders", keyedCluster+"autogeneratePassword: true, kmsKeyID: alias/db")
	e.step()
	e.expect(db, common.OutlookWaiting, "kmsKeyID", "Alias/db")

	e.rest()
	e.must(state.Update(t.Context(), alias.Managed))
	e.settle()
	if made, _ := e.cloud.RDS.Cluster("orders"); !strings.HasSuffix(*made.KmsKeyId, id) {
		t.Errorf("the cluster has the key %s, want %s", *made.KmsKeyId, id)
	}
}

func TestNewKeysDoNotEachReadAllTheOthers(t *testing.T) {
	const keys = 20
	e := newEstate(t)
	for i := range keys {
		e.add("Key", "key-"+string(rune('a'+i)), "")
	}
	e.settle()
	if e.holdsKeys(keys, 0); e.cloud.Calls("ListResourceTags") > 5*keys {
		t.Errorf("%d keys took %d reads of tags", keys, e.cloud.Calls("ListResourceTags"))
	}
}
