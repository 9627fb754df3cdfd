package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

func labelledSubnetGroup(name, owner string) string {
	return fmt.Sprintf(`
---
apiVersion: database.aws.crossplane.io/v1beta1
kind: DBSubnetGroup
metadata:
  name: %s
  labels: {tier: data}
  ownerReferences: [%s]
spec:
  forProvider: {region: us-east-1, description: d, subnetIds: [subnet-0a, subnet-0b, subnet-0c]}
`, name, owner)
}

func (e *env) checkSubnetGroup(want string) {
	e.t.Helper()
	if c, _ := e.Cloud.RDS.Cluster("db"); *c.DBSubnetGroup != want {
		e.t.Fatalf("the cluster is in the subnet group %s, want %s", *c.DBSubnetGroup, want)
	}
}

func TestADependantWaitsForItsTargetAndHoldsUpItsDeletion(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBSubnetGroup"))
	e.Apply(plainCluster("db"))
	e.Edit(plainRef, "dbSubnetGroupNameRef: {name: net}")
	e.Says(plainRef, common.OutlookWaiting, "DBSubnetGroup/net")
	group := e.Apply(labelledSubnetGroup("net", ""))[0]
	e.Settled(plainRef)
	e.checkSubnetGroup("net")

	e.Delete(group)
	e.Says(group, common.OutlookWaiting, plainRef)
	e.Delete(plainRef)
	e.Gone(plainRef, group)
}

func TestASelectorKeepsItsChoice(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBSubnetGroup"))
	e.Apply(plainCluster("db") + labelledSubnetGroup("second", ""))
	e.Edit(plainRef, "dbSubnetGroupNameSelector: {matchLabels: {tier: data}}")
	e.Settled(plainRef)
	e.Settled(e.Apply(labelledSubnetGroup("first", ""))...)
	e.Refresh(plainRef)
	e.checkSubnetGroup("second")
}

func TestASelectorCanAskForTheSameController(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBSubnetGroup"))
	owner := fmt.Sprintf("{apiVersion: v1, kind: Namespace, name: default, uid: %s, controller: true}", e.Object("Namespace/default").GetUID())
	e.Apply(plainCluster("db") + labelledSubnetGroup("a-stranger", "") + labelledSubnetGroup("sibling", owner))
	e.Patch(plainRef, "metadata: {ownerReferences: ["+owner+"]}")
	e.Edit(plainRef, "dbSubnetGroupNameSelector: {matchLabels: {tier: data}, matchControllerRef: true}")
	e.Settled(plainRef)
	e.checkSubnetGroup("sibling")
}

func TestAnOptionalReferenceNeedNotResolve(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBSubnetGroup"))
	e.Apply(plainCluster("db"))
	e.Edit(plainRef, "dbSubnetGroupNameRef: {name: missing, policy: {resolution: Optional}}")
	e.Settled(plainRef)
}

func TestADependantWakesWhenItsTargetChanges(t *testing.T) {
	// No timer fires during this test, so only a wake-up can bring the second message.
	e := newEnv(t, withKinds("DBCluster", "DBSubnetGroup"), func(e *env) { e.Options.Poll, e.Options.Retry = time.Hour, time.Hour })
	e.Apply(plainCluster("db"))
	e.Edit(plainRef, "dbSubnetGroupNameRef: {name: net}")
	e.Says(plainRef, common.OutlookWaiting, "which does not exist")
	e.Apply(labelledSubnetGroup("net", ""))
	e.Says(plainRef, common.OutlookWaiting, "to be Ready")
}
