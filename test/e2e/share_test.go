package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ram"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	ramapi "github.com/trimtab-cloud/trimtab/apis/aws/ram/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	simram "github.com/trimtab-cloud/trimtab/internal/sandbox/ram"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func newShareEnv(t *testing.T) *env {
	e := newEnv(t, withKinds("ResourceShare", "ResourceShareAccepter"))
	e.Options.Legacy = true
	must(t, e.Cloud.RAM.JoinOrganization("o-home", sandbox.DefaultAccount, shareInsider, shareOtherInsider))
	return e
}

func (e *env) checkSees(account string, want ...string) {
	e.t.Helper()
	if got := e.sharedWith(account); !slices.Equal(got, want) {
		e.t.Fatalf("account %s sees %v, want %v\n%s", account, got, want, e.dump([]string{shareRef}))
	}
}

func (e *env) awaitSees(account string, want ...string) {
	e.t.Helper()
	e.Eventually(fmt.Sprintf("account %s to see %v", account, want), func() bool { return slices.Equal(e.sharedWith(account), want) }, shareRef, accepterRef)
}

func (e *env) shareARN() *string { return new(meta.GetExternalName(e.Get(shareRef))) }

func TestShareAcrossTwoAccounts(t *testing.T) {
	e := newShareEnv(t)
	e.Apply(shareManifest("network", "allowExternalPrincipals: true, principals: [%q, %q], resourceARNs: [%q]", shareInsider, shareOutsider, sharedGateway))
	e.Says(shareRef, common.OutlookSettled, "yet to accept: "+shareOutsider)
	status := e.Get(shareRef).(*ramapi.ResourceShare).Status.AtProvider
	if diff := cmp.Diff([]ramapi.Association{
		{ID: shareOutsider, Status: "ASSOCIATING", External: true, InvitationPending: true},
		{ID: shareInsider, Status: "ASSOCIATED"},
		{ID: sharedGateway, Status: "ASSOCIATED"},
	}, slices.Concat(status.Principals, status.Resources)); diff != "" {
		t.Error(diff)
	}
	e.checkSees(shareInsider, sharedGateway)
	e.checkSees(shareOutsider)

	e.Settled(e.Apply(receiverConfig(shareOutsider) + accepterManifest)...)
	e.checkSees(shareOutsider, sharedGateway)

	e.Edit(shareRef, fmt.Sprintf("principals: [%q, %q], resourceARNs: [%q, %q]", shareOtherInsider, shareOutsider, sharedGateway, sharedPool))
	e.Settled(shareRef)
	e.checkSees(shareInsider)
	e.checkSees(shareOtherInsider, sharedPool, sharedGateway)
	e.checkSees(shareOutsider, sharedPool, sharedGateway)

	e.Edit(shareRef, fmt.Sprintf("principals: [%q]", shareOtherInsider))
	e.Settled(shareRef)
	e.checkSees(shareOutsider)
	e.Says(accepterRef, common.OutlookWaiting, "invite it again")

	e.Edit(shareRef, fmt.Sprintf("principals: [%q]", shareOutsider))
	e.Settled(shareRef, accepterRef)
	e.checkSees(shareOutsider, sharedPool, sharedGateway)

	e.Delete(shareRef, accepterRef)
	e.Gone(shareRef, accepterRef)
	e.checkSees(shareOutsider)
	if left := e.shares(); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestShareListsAreExactWhileDeclared(t *testing.T) {
	e := newShareEnv(t)
	e.Settled(e.Apply(shareManifest("network", "principals: [%q], resourceARNs: [%q]", shareInsider, sharedGateway))...)
	addStranger := func() {
		_, err := e.ramAs(sandbox.DefaultAccount).AssociateResourceShare(e.ctx,
			&ram.AssociateResourceShareInput{ResourceShareArn: e.shareARN(), Principals: []string{shareOtherInsider}})
		must(t, err)
	}
	addStranger()
	e.Refresh(shareRef)
	e.checkSees(shareOtherInsider)

	e.Edit(shareRef, "principals: null")
	e.Settled(shareRef)
	e.checkSees(shareInsider)

	addStranger()
	e.Refresh(shareRef)
	e.checkSees(shareOtherInsider, sharedGateway)

	e.Edit(shareRef, "principals: []")
	e.Settled(shareRef)
	e.checkSees(shareOtherInsider)
}

func TestShareRepairsOneAssociationWhileAnotherFails(t *testing.T) {
	e := newShareEnv(t)
	must(t, e.Cloud.RAM.FailAssociations(sharedPool, "The pool is being deleted."))
	e.Apply(shareManifest("network", "principals: [%q], resourceARNs: [%q, %q]", shareInsider, sharedGateway, sharedPool))
	e.Says(shareRef, common.OutlookStuck, sharedPool, "The pool is being deleted.")
	if ready := e.Get(shareRef).GetCondition(xpv2.TypeReady); ready.Status != corev1.ConditionFalse {
		t.Errorf("Ready is %s", ready.Status)
	}
	e.Quiet(5, shareRef)

	_, err := e.ramAs(sandbox.DefaultAccount).DisassociateResourceShare(e.ctx,
		&ram.DisassociateResourceShareInput{ResourceShareArn: e.shareARN(), Principals: []string{shareInsider}})
	must(t, err)
	e.awaitSees(shareInsider, sharedGateway)

	e.Edit(shareRef, fmt.Sprintf("resourceARNs: [%q]", sharedGateway))
	e.Settled(shareRef)
}

func TestShareWithdrawsAnInvitationAtOnceAndAnAssociationWhenItCan(t *testing.T) {
	e := newShareEnv(t)
	e.Settled(e.Apply(shareManifest("network", "allowExternalPrincipals: true, principals: [%q], resourceARNs: [%q]", shareOutsider, sharedGateway))...)
	invitations := func() int {
		out, err := e.ramAs(shareOutsider).GetResourceShareInvitations(e.ctx, &ram.GetResourceShareInvitationsInput{})
		must(t, err)
		return len(out.ResourceShareInvitations)
	}
	if invitations() != 1 {
		t.Fatal("no invitation was sent")
	}
	e.Cloud.SetTransition(time.Minute)
	e.Edit(shareRef, fmt.Sprintf("principals: [%q, %q]", shareOutsider, shareInsider))
	e.Says(shareRef, common.OutlookProgressing, shareInsider+" is ASSOCIATING")

	e.Edit(shareRef, "principals: []")
	e.Says(shareRef, common.OutlookProgressing, "withdraw "+shareInsider)
	if invitations() != 0 {
		t.Error("the invitation waits for the other principal")
	}
	e.Cloud.SetTransition(0)
	e.Cloud.Advance(time.Minute)
	e.Settled(shareRef)
	e.checkSees(shareInsider)
}

func TestShareKeepsItsAssociationsThroughARenameAndASwap(t *testing.T) {
	e := newShareEnv(t)
	e.Settled(e.Apply(shareManifest("network", "principals: [%q], resourceARNs: [%q, %q]", shareInsider, sharedPool, sharedGateway))...)
	want := e.shares()[0]
	e.Cloud.ResetCalls()
	e.Edit(shareRef, fmt.Sprintf("name: renamed, permissionARNs: [%q]", poolImportPermission))
	e.Settled(shareRef)

	got := e.shares()[0]
	want.Name, want.Tags = "renamed", got.Tags
	want.Permissions = []string{"arn:aws:ram::aws:permission/AWSRAMDefaultPermissionTransitGateway", poolImportPermission}
	if diff := cmp.Diff(want, got); diff != "" || len(e.Cloud.Log("AssociateResourceShare", "DisassociateResourceShare")) > 0 {
		t.Errorf("wrote %v:\n%s", e.CloudWrites(), diff)
	}
	e.Quiet(3, shareRef)
}

func TestShareSurvivesEmptyPagesAndIsRemadeWhenDeleted(t *testing.T) {
	e := newShareEnv(t)
	e.Options.AlwaysBatch = true
	e.Cloud.Inject(sim.Fault{Failure: sim.EmptyFirstPage})
	e.Cloud.Inject(sim.Fault{Operation: "CreateResourceShare", Failure: sim.LoseResponse, Times: 1})
	e.Settled(e.Apply(shareManifest("network", "clientToken: chosen"))...)
	e.Quiet(3, shareRef)
	if creates := e.Cloud.Calls("CreateResourceShare"); creates != 1 {
		t.Fatalf("%d creates, want 1", creates)
	}

	first := e.shareARN()
	_, err := e.ramAs(sandbox.DefaultAccount).DeleteResourceShare(e.ctx, &ram.DeleteResourceShareInput{ResourceShareArn: first})
	must(t, err)
	e.Eventually("a new share", func() bool { return *e.shareARN() != *first }, shareRef)
	e.Settled(shareRef)
	if shares := e.shares(); len(shares) != 1 || shares[0].ARN != *e.shareARN() {
		t.Errorf("the cloud holds %v", shares)
	}
}

func TestShareThatFailedSaysWhyAndCanBeDeleted(t *testing.T) {
	e := newShareEnv(t)
	e.Settled(e.Apply(shareManifest("network", ""))...)
	must(t, e.Cloud.RAM.FailShare(*e.shareARN(), "Something broke."))
	e.Says(shareRef, common.OutlookStuck, "FAILED", "Something broke.")
	e.Delete(shareRef)
	e.Gone(shareRef)
}

func TestShareInvitesAgainWhenAnInvitationLapses(t *testing.T) {
	e := newShareEnv(t)
	e.Settled(e.Apply(shareManifest("network", "allowExternalPrincipals: true, principals: [%q], resourceARNs: [%q]", shareOutsider, sharedGateway))...)
	e.Cloud.Advance(simram.InvitationLife)
	e.Settled(e.Apply(receiverConfig(shareOutsider) + accepterManifest)...)
	e.checkSees(shareOutsider, sharedGateway)
}

func TestAccepterFollowsAShareThatIsMadeAnew(t *testing.T) {
	e := newShareEnv(t)
	e.Settled(e.Apply(receiverConfig(shareOutsider) + accepterManifest +
		shareManifest("network", "allowExternalPrincipals: true, principals: [%q], resourceARNs: [%q]", shareOutsider, sharedGateway))...)
	_, err := e.ramAs(sandbox.DefaultAccount).DeleteResourceShare(e.ctx, &ram.DeleteResourceShareInput{ResourceShareArn: e.shareARN()})
	must(t, err)
	e.awaitSees(shareOutsider, sharedGateway)
	e.Settled(shareRef, accepterRef)
	if got := meta.GetExternalName(e.Get(accepterRef)); got != *e.shareARN() {
		t.Errorf("the accepter stands for %s, want %s", got, *e.shareARN())
	}
}

func TestAccepterThatCannotLeaveStillGoes(t *testing.T) {
	for name, account := range map[string]string{"within the organization": shareInsider, "a subnet": shareOutsider} {
		t.Run(name, func(t *testing.T) {
			e := newShareEnv(t)
			e.Settled(e.Apply(receiverConfig(account) + accepterManifest +
				shareManifest("network", "allowExternalPrincipals: true, principals: [%q], resourceARNs: [%q]", account, sharedSubnet))...)
			e.Delete(accepterRef)
			e.Gone(accepterRef)
			e.checkSees(account, sharedSubnet)
		})
	}
}

func TestMalformedShareMakesNoCloudCall(t *testing.T) {
	e := newShareEnv(t)
	e.Apply(shareManifest("network", "principals: ['1234'], resourceARNs: [orders]"))
	e.Says(shareRef, common.OutlookStuck, "principals[0]", "resourceARNs[0]")
	if calls := e.Cloud.Stats(); calls.Total > 0 {
		t.Errorf("called %v", calls.Operations)
	}
}

func TestQuietPollsOfManySharesCostAFewCalls(t *testing.T) {
	e := newShareEnv(t)
	e.Options.Poll = 500 * time.Millisecond
	var refs []string
	for i := range 20 {
		refs = append(refs, e.Apply(shareManifest(fmt.Sprint("share-", i), "principals: [%q], resourceARNs: [%q]", shareInsider, sharedGateway))...)
	}
	e.Settled(refs...)
	e.Polls(2, refs...)
	e.Cloud.ResetCalls()
	e.Polls(2, refs...)
	// Read one by one, a single poll of them would take 100.
	if calls := e.Cloud.Stats(); calls.Total >= 50 {
		t.Errorf("two polls took %v", calls.Operations)
	}
}
