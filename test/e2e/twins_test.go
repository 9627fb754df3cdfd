package e2e

import (
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

func TestControllerMakesNothingForATwinUntilTheFirstHasGone(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "User"))
	keeping := func(name string) string {
		return rdsObject("DBCluster", name, "engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, finalDBSnapshotIdentifier: last")
	}
	e.Settled(e.Apply(keeping("orders") + iamObject("User", "app", ""))...)
	e.Apply(keeping("billing") + strings.Replace(iamObject("User", "other", ""), "default, name: other", "default, name: app", 1))
	e.Says("DBCluster/billing", common.OutlookStuck, `the final snapshot "last" would also be taken by DBCluster/orders`)
	e.Says("User/other", common.OutlookStuck, "Secret/default/app would also be written by User/app")
	if clusters, users := e.Cloud.Calls("CreateDBCluster"), e.Cloud.Calls("CreateUser"); clusters != 1 || users != 1 {
		t.Errorf("got %d clusters and %d users, want one of each", clusters, users)
	}

	e.Edit("DBCluster/orders", "finalDBSnapshotIdentifier: another")
	e.Settled("DBCluster/billing")
}

func TestDeletingATwinUnderAnOldExternalNameLeavesTheAttachment(t *testing.T) {
	e := newEnv(t, withKinds("User", "UserPolicyAttachment"))
	const rights = "userName: app, policyArn: '" + awsPolicies + "ReadOnlyAccess'"
	e.Settled(e.Apply(iamObject("User", "app", ""))...)
	e.Settled(e.Apply(iamObject("UserPolicyAttachment", "rights", rights))...)
	e.Apply(strings.Replace(iamObject("UserPolicyAttachment", "twin", rights), "{name: twin}", "{name: twin, annotations: {crossplane.io/external-name: twin}}", 1))
	e.Says("UserPolicyAttachment/twin", common.OutlookStuck, "already managed by UserPolicyAttachment/rights")
	e.Delete("UserPolicyAttachment/twin")
	e.Gone("UserPolicyAttachment/twin")
	if n := e.Cloud.Calls("DetachUserPolicy"); n != 0 {
		t.Errorf("got %d calls of DetachUserPolicy", n)
	}
}
