package e2e

import (
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
)

func TestASafeguardThatWouldBeIgnoredHoldsUpTheDeletion(t *testing.T) {
	e := withPlainCluster(t)
	e.Cloud.ResetCalls()
	e.Patch(plainRef, "spec: {deletionPolicy: Orphan, managementPolicies: [Observe, Create, Update, Delete]}")
	e.Delete(plainRef)
	e.Says(plainRef, common.OutlookStuck, "Deleting", "deletionPolicy is Orphan", "lists Delete")

	e.Patch(plainRef, "{metadata: {annotations: {crossplane.io/paused: 'True'}}, spec: {deletionPolicy: Delete}}")
	e.Says(plainRef, common.OutlookStuck, "does not pause")

	e.Patch(plainRef, "spec: {deletionPolicy: Orphan, managementPolicies: ['*']}")
	e.Gone(plainRef)
	e.checkNoCloudWrites()
}

func TestAnAnnotationThatWouldDoNothingIsRefused(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster", "DBSubnetGroup"))
	e.Settled(e.Apply(plainCluster("db") + rdsObject("DBSubnetGroup", "private", "description: d, subnetIds: [subnet-a, subnet-b]"))...)
	e.Edit(plainRef, "autogeneratePassword: null")
	for _, c := range []struct{ ref, key, value, says string }{
		{plainRef, meta.AnnotationKeyPollInterval, "30", "such as 30s"},
		{plainRef, common.AnnotationTakeOwnership, "yes", `use "true"`},
		{plainRef, common.AnnotationAllowNamespaces, "shop, Billing", `"Billing", which can name no namespace`},
		{"DBSubnetGroup/private", common.AnnotationAllowNamespaces, "shop", "any may use it"},
		{plainRef, common.AnnotationHandOverTo, "*", "one namespace"},
		{"DBSubnetGroup/private", common.AnnotationAddsToSets, "prod", "adds to no other resource"},
		{plainRef, "trimtab.io/pasword-revision", "2", "is unknown"},
		{plainRef, common.AnnotationPasswordRevision, "2", "no password to set"},
		{"DBSubnetGroup/private", common.AnnotationPasswordRevision, "2", "this kind has no password"},
	} {
		e.Annotate(c.ref, c.key, c.value)
		e.Says(c.ref, common.OutlookStuck, c.key, c.says)
		e.Patch(c.ref, "metadata: {annotations: {"+c.key+": null}}")
		e.Settled(c.ref)
	}
}

func TestAGeneratedPasswordIsKeptWhateverTheSpecSaysLater(t *testing.T) {
	const missing = "autogeneratePassword: null, masterUserPasswordSecretRef: {namespace: default, name: missing, key: password}"
	for name, patch := range map[string]string{
		"snapshot with no source":        "spec: {forProvider: {autogeneratePassword: null, skipFinalSnapshot: null}}",
		"snapshot with a missing Secret": "spec: {forProvider: {" + missing + ", skipFinalSnapshot: null}}",
		"orphan with a missing Secret":   "spec: {deletionPolicy: Orphan, forProvider: {" + missing + "}}",
	} {
		t.Run(name, func(t *testing.T) {
			e := withPlainCluster(t)
			password := e.Cloud.RDS.Password("db")
			e.Patch(plainRef, patch)
			e.Delete(plainRef)
			e.Gone(plainRef)
			if got := e.Kept(); len(got) != 1 || string(got[0].Data["password"]) != password {
				t.Fatalf("kept %d records, want one with the password", len(got))
			}
		})
	}
}

func TestTheUsersOwnPasswordIsNotLeftBehind(t *testing.T) {
	for _, patch := range []string{"spec: {deletionPolicy: Orphan}", "spec: {forProvider: {skipFinalSnapshot: null}}"} {
		t.Run(patch, func(t *testing.T) {
			e := newEnv(t, withKinds("DBCluster"))
			e.Apply("apiVersion: v1\nkind: Secret\nmetadata: {namespace: default, name: mine}\nstringData: {password: swordfish}")
			e.Settled(e.Apply(rdsObject("DBCluster", "db", "engine: aurora-postgresql, masterUsername: app, skipFinalSnapshot: true, "+
				"masterUserPasswordSecretRef: {namespace: default, name: mine, key: password}"))...)
			e.Patch(plainRef, patch)
			e.Delete("Secret/default/mine", plainRef)
			e.Gone(plainRef)
			if got := e.Kept(); len(got) != 0 {
				t.Fatalf("kept %d records, want none", len(got))
			}
		})
	}
}
