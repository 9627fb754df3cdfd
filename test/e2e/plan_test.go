package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/plan"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// planShows fails the test unless the plan's text holds each of lines.
func planShows(t *testing.T, p *plan.Plan, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !strings.Contains(p.Text(false), line) {
			t.Errorf("want %q in:\n%s", line, p.Text(false))
		}
	}
}

func TestPlanTellsDriftFromEditsAndMarksTheirCost(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	orders := func(fields string) planFiles {
		return e.parse(rdsObject("DBCluster", "orders", "engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, copyTagsToSnapshot: true, "+fields))
	}
	e.ApplyInSet(plannedSet, orders("port: 5432, backupRetentionPeriod: 7"))
	e.Stop()
	must(t, e.Cloud.RDS.EditCluster("orders", func(c *types.DBCluster) { c.CopyTagsToSnapshot = new(false) }))

	planShows(t, e.Plan(orders("port: 5433, backupRetentionPeriod: 14, skipFinalSnapshot: true"), e.withState()),
		"    port: 5432 -> 5433  [outage]\n",
		"    backupRetentionPeriod: 7 -> 14  [waits for the maintenance window]\n",
		"    copyTagsToSnapshot: false -> true  [drift: changed outside Trimtab]\n",
		"    spec.forProvider.skipFinalSnapshot: (none) -> true  [not sent to the cloud]\n",
		"Caution: Applying this interrupts 1 resource.")

	must(t, e.Cloud.RDS.RemoveCluster("orders"))
	planShows(t, e.Plan(orders("port: 5432"), e.withState()), "! DBCluster/orders", "but it existed")
}

func TestPlanMasksSecrets(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	files := func(password string) planFiles {
		return e.parse("---\n{apiVersion: v1, kind: Secret, metadata: {namespace: default, name: master}, stringData: {password: " + password + "}}\n" +
			rdsObject("DBCluster", "orders", "engine: aurora-postgresql, masterUsername: app, masterUserPasswordSecretRef: {namespace: default, name: master, key: password}"))
	}
	e.ApplyInSet(plannedSet, files("first-swordfish"))
	p := e.Plan(files("second-swordfish"), e.withState())
	planShows(t, p, "masterUserPassword: (sensitive, changed)", "data.password: (sensitive, changed)")
	asJSON, err := json.Marshal(p)
	must(t, err)
	if all := string(asJSON) + p.Text(false) + p.Markdown(); strings.Contains(all, "swordfish") || strings.Contains(all, "LXN3b3JkZmlz") {
		t.Errorf("a password is shown:\n%s", all)
	}
}

func TestPlanLeavesTheSecretStoreAlone(t *testing.T) {
	e, vault := newEnv(t, withKinds("DBCluster")), newFakeVault(t)
	files := func(entry string) planFiles {
		return e.parse(vault.Config("default", "token") + databaseDoc("db", "publishConnectionDetailsTo: {name: "+entry+"}"))
	}
	e.ApplyInSet(plannedSet, files("db"))
	e.Stop()
	before := toText(vault.Entries())
	e.PlanIsEmpty("after an apply", files("db"), e.withState())
	e.PlanIsEmpty("with no state", files("db"), e.withNoState())
	e.StepFor(e.Plan(files("moved"), e.withState()), "DBCluster/db", plan.Update)
	if after := toText(vault.Entries()); after != before || !strings.Contains(after, e.Cloud.RDS.Password("db")) {
		t.Errorf("Vault held %s, and now %s", before, after)
	}
}

func TestPlanOutwaitsThrottlingAndNeverTakesAFailureForAbsence(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	files := e.parse(rdsObject("DBCluster", "orders", postgresFields))
	e.ApplyInSet(plannedSet, files)
	e.Stop()
	e.Cloud.Inject(sim.Fault{Operation: "DescribeDBClusters", Failure: sim.Throttle, Times: 5})
	e.PlanIsEmpty("once the throttling has ended", files, e.withNoState())

	e.Cloud.Inject(sim.Fault{Match: func(c sim.Call) bool { return c.Service == "ram" }, Failure: sim.Deny})
	if p := e.Plan(files, pruning(e.withNoState())); len(p.Warnings) != 1 || !strings.Contains(p.Warnings[0], "prune them: ResourceShare, ResourceShareAccepter.") {
		t.Errorf("want one warning of the kinds that may not be listed:\n%s", p.Text(false))
	}

	e.Cloud.Inject(sim.Fault{Operation: "DescribeDBClusters", Failure: sim.ServerError})
	e.StepFor(e.Plan(files, e.withNoState()), ordersCluster, plan.Blocked)
}

func TestPruneSaysWhatItDestroysKeepsAndRefuses(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBClusterParameterGroup"))
	const own = "engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true"
	stays := rdsObject("DBCluster", "stays", own+", dbClusterParameterGroupNameRef: {name: used}")
	orphan := strings.Replace(rdsObject("DBCluster", "orphan", own), "spec: {", "spec: {deletionPolicy: Orphan, ", 1)
	e.ApplyInSet(plannedSet, e.parse(stays+orphan+rdsObject("DBClusterParameterGroup", "used", postgres16Group)+
		rdsObject("DBCluster", "scratch", postgresFields)+rdsObject("DBCluster", "saved", own)+rdsObject("DBCluster", "guarded", own+", deletionProtection: true")))
	e.ApplyInSet("other", e.parse(rdsObject("DBCluster", "theirs", own)))

	planShows(t, e.Plan(e.parse(stays), pruning(e.withState())),
		"- DBCluster/scratch  [DESTROYS DATA: no final snapshot]",
		"- DBCluster/saved  [final snapshot saved-final-",
		"- DBCluster/orphan  [release",
		"! DBCluster/guarded  [blocked]\n    the cluster has deletion protection",
		"! DBClusterParameterGroup/used  [blocked]\n    DBCluster/stays stays and uses",
		"Plan: 0 to create, 0 to update, 2 to delete, 1 to release, 2 blocked.",
		"destroys the data of 1 resource")

	// With only the marks to go by, skipFinalSnapshot is not known, and so no data is destroyed.
	planShows(t, e.Plan(e.parse(stays+rdsObject("DBClusterParameterGroup", "used", postgres16Group)), pruning(e.withNoState())),
		"- DBCluster/scratch  [final snapshot scratch-final-", "Plan: 0 to create, 0 to update, 2 to delete, 1 blocked.", "regions of aws")
}

func TestResourceLeavesItsSetOnlyOnRequest(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	files := e.parse(rdsObject("DBCluster", "orders", postgresFields))
	e.ApplyInSet("other", files)
	unnamed := e.withNoState()
	unnamed.Set = ""
	e.PlanIsEmpty("with no set and no state", files, unnamed)
	for _, o := range []plan.Options{e.withState(), e.withNoState()} {
		planShows(t, e.Plan(files, o), `it is in set "other"`)
	}
	files[0].SetAnnotations(map[string]string{common.AnnotationTakeOwnership: "true"})
	for _, o := range []plan.Options{e.withState(), e.withNoState()} {
		planShows(t, e.Plan(files, o), `trimtab.io/set: "other" -> "prod"`)
	}
}

func TestPruneByMarksTakesAUsersKeyAndAttachmentWithIt(t *testing.T) {
	e := newEnv(t, withKinds("User", "AccessKey", "UserPolicyAttachment"))
	stays := iamObject("User", "stays", "")
	e.ApplyInSet(plannedSet, e.parse(stays+iamObject("User", "app", "")+iamObject("AccessKey", "key", "userNameRef: {name: app}")+
		iamObject("UserPolicyAttachment", "rights", "userNameRef: {name: app}, policyArn: '"+awsPolicies+"ReadOnlyAccess'")))
	var kinds []string
	for _, step := range e.Plan(e.parse(stays), pruning(e.withNoState())).Steps {
		if step.Action == plan.Delete {
			kinds = append(kinds, step.Kind)
		}
	}
	if want := []string{"AccessKey", "User", "UserPolicyAttachment"}; !slices.Equal(kinds, want) {
		t.Errorf("prunes %v, want %v", kinds, want)
	}
}

func TestPruneKeepsANamespaceThatHoldsAnotherSetsSecret(t *testing.T) {
	e := newEnv(t, withKinds("User"), withPrivatePlane)
	e.ApplyInSet(plannedSet, e.parse("---\n{apiVersion: v1, kind: Namespace, metadata: {name: empty}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: shared}}"))
	e.ApplyInSet("other", e.parse("---\n{apiVersion: v1, kind: Secret, metadata: {namespace: shared, name: theirs}}"))
	p := e.Plan(nil, pruning(e.withState()))
	if e.StepFor(p, "Namespace/empty", plan.Delete); e.StepFor(p, "Namespace/shared", plan.None).Work.Remove {
		t.Errorf("got:\n%s", p.Text(false))
	}
}
