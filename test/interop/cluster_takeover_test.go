//go:build interop && linux

package interop

import (
	"os"
	"regexp"
	"slices"
	"syscall"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/cluster"
)

// takeOver follows docs/moving-in.md.
func (e inCluster) takeOver() {
	const partner, former = "210987654321", "333333333333"
	t := e.t
	revision, unserved := e.inheritCRDs()
	crossplane := e.installCrossplane(revision)
	e.must(e.cloud.RAM.JoinOrganization("o-home", "123456789012", partner, former))
	configs := e.apply(legacyConfigs, e.cloudURL)
	stale := e.inheritShare("stale", true, partner, former)
	equal := slices.Concat(e.inheritAurora(), e.inheritIdentities(), e.inheritPrivateAccess(),
		[]cluster.Object{e.inheritShare("equal", true, partner), e.inheritShare("half-made", false, partner)})
	database := equal[0]
	secrets, generation := e.inheritedSecrets(database), database.GetGeneration()
	e.cloud.ResetCalls()

	alone := e.inherit(rdsVersion, "DBInstance", "alone", "alone", "forProvider: {region: us-east-1, engine: custom-oracle-ee, dbInstanceClass: db.t3.micro}")
	preview := e.trimtab("plan").Exits(1).Omits(inheritedPassword, "overrides its reference", "paused")
	// An object whose Secret gains keys is an update.
	preview.Prints("0 to create, 4 to update, 0 to delete, 12 to adopt, 4 blocked", "Bucket/old", "DBInstance/alone", "custom-oracle-ee", "SecurityGroup/old", "ResourceShare/stale", former)
	e.Patch(t, alone, `{"metadata":{"finalizers":null},"spec":{"managementPolicies":[]}}`)
	e.trimtab("plan").Exits(1).Prints("it is paused")
	e.Delete(t, alone)

	e.Install(t, "trimtab", "legacyKinds=true")
	e.pod("trimtab")
	e.AwaitSettled(t, equal...)
	e.AwaitRefusal(t, stale, former)
	e.trimtab("get").Exits(0).Prints("stale").Omits("securitygroup")
	e.trimtab("delete", "securitygroup.ec2.aws.crossplane.io", "old", "--yes").Exits(1).Prints("another provider serves SecurityGroup/old")

	e.runFromGuide(`kubectl get crd .*\n.*ownerReferences.*`).Exits(0)
	crossplane.removeOldPackage(revision)
	e.AwaitGone(t, unserved)
	e.awaitFreshLook(equal...)
	if diff := cmp.Diff(secrets, e.inheritedSecrets(database)); diff != "" || e.cloud.Writes() > 0 || database.GetGeneration() != generation {
		t.Fatalf("the take-over called %v, left the spec as %v, and changed the Secrets by:\n%s", e.cloud.Stats().Operations, database.Object["spec"], diff)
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
	if diff := cmp.Diff(secrets, e.inheritedSecrets(database)); diff != "" || e.cloud.RDS.Password("old") != inheritedPassword {
		t.Errorf("the first change reset the password, or changed the Secrets by:\n%s", diff)
	}
	crossplane.compose()
	crossplane.checkPackageRights()
	e.Delete(t, slices.Concat(equal, configs, []cluster.Object{stale})...)
	if left := e.cloud.RDS.Clusters(); len(left) > 0 {
		t.Error("deleting the inherited object left its database")
	}
}

// inheritedSecrets returns the connection Secrets and the password cache, by name.
func (e inCluster) inheritedSecrets(database cluster.Object) map[string]map[string]string {
	var published corev1.SecretList
	e.must(e.Client.List(e.t.Context(), &published, client.InNamespace("inherited")))
	all := map[string]map[string]string{"cache": e.Secret(e.t, cluster.Namespace, "dbcluster."+string(database.GetUID()))}
	for _, s := range published.Items {
		all[s.Name] = e.Secret(e.t, s.Namespace, s.Name)
	}
	return all
}

// runFromGuide runs the command of docs/moving-in.md that matches pattern.
func (e inCluster) runFromGuide(pattern string) binary.Result {
	guide, err := os.ReadFile(binary.Root("docs/moving-in.md"))
	e.must(err)
	command := regexp.MustCompile(pattern).Find(guide)
	if command == nil {
		e.t.Fatalf("the guide has no command like %s", pattern)
	}
	return binary.NewUser(e.t, "KUBECONFIG="+e.Kubeconfig).StartProgram("sh", "-c", string(command)).Wait()
}

// move also runs the controller from the user's machine, which no other step does.
func (e inCluster) move() {
	t := e.t
	laptop := binary.NewUser(t, e.env()...)
	example := binary.Root("examples/team-account")
	laptop.OK("apply", "-f", example)
	backup := laptop.Write("backup.yaml", laptop.OK("export").Stdout)
	password := e.cloud.RDS.Password("payments")
	e.cloud.ResetCalls()

	e.Install(t, "trimtab", "legacyKinds=true")
	configs := e.apply(legacyConfigs, e.cloudURL)
	controller := laptop.Start("controller", "--kubeconfig", e.Kubeconfig, "--legacy-kinds", "--metrics-address=0", "--health-address=0")
	laptop.OK("apply", "-f", backup, "--kubeconfig", e.Kubeconfig)
	if got := e.Secret(t, "default", "payments-database")["password"]; got == "" || got != password || e.cloud.Writes() > 0 {
		t.Errorf("the password came along: %t; the move called %v", got == password, e.cloud.Stats().Operations)
	}
	laptop.OK("delete", "--yes", "-f", example, "--kubeconfig", e.Kubeconfig)
	if left := e.cloud.RDS.Clusters(); len(left) > 0 {
		t.Error("the cluster's controller does not own the database")
	}
	e.Delete(t, configs...)
	controller.Stop(syscall.SIGTERM).Exits(0)
}
