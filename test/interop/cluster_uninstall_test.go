//go:build interop && linux

package interop

import (
	"slices"
	"strings"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/cluster"
)

// takeInstallationRecord removes the record of the installation's name, and returns the name.
func (e inCluster) takeInstallationRecord() string {
	var record corev1.ConfigMap
	e.must(e.Client.Get(e.t.Context(), client.ObjectKey{Namespace: cluster.Namespace, Name: "trimtab-installation"}, &record))
	e.must(e.Client.Delete(e.t.Context(), &record))
	return record.Data["name"]
}

// checkOrphaned expects no cloud write, and the database's password to have outlived its object.
func (e inCluster) checkOrphaned(namespace, name string) {
	e.t.Helper()
	if writes := e.cloud.Writes(); writes > 0 {
		e.t.Errorf("%d cloud writes: %v", writes, e.cloud.Stats().Operations)
	}
	cluster.Eventually(e.t, func() error {
		var left, records corev1.SecretList
		e.must(e.Client.List(e.t.Context(), &left, client.InNamespace(namespace)))
		e.must(e.Client.List(e.t.Context(), &records, client.InNamespace(cluster.Namespace)))
		kept := slices.ContainsFunc(records.Items, func(s corev1.Secret) bool {
			return string(s.Data["password"]) == e.cloud.RDS.Password(name) && s.OwnerReferences == nil
		})
		return cluster.Unless(kept && len(left.Items) == 0, "the tenant has %d Secrets left, and the controller keeps the password: %t", len(left.Items), kept)
	})
}

func (e inCluster) uninstall() {
	t := e.t
	e.Install(t, "trimtab", "legacyKinds=true")
	pod := e.pod("trimtab")
	e.apply(podIdentityConfig)
	e.apply(legacyConfigs, e.cloudURL)
	objects := append(e.apply(namespacedDatabase, "kept", "kept"), e.apply(namespacedShare, "kept", "kept", "")...)
	e.trimtab("apply", "-f", binary.Root("examples/team-account"), "-f", binary.Root("examples/private-service-access")).Exits(0)
	e.AwaitSettled(t, objects...)
	e.cloud.ResetCalls()

	pod.Stop(syscall.SIGTERM).Exits(0)
	crds, name := e.crds(), e.takeInstallationRecord()
	e.Uninstall(t, "trimtab")
	if left := e.crds(); len(left) != len(crds) || e.Refresh(t, objects[0]).GetDeletionTimestamp() != nil {
		t.Fatalf("helm uninstall left %d of %d CRDs", len(left), len(crds))
	}
	e.Install(t, "trimtab", "legacyKinds=true")
	pod = e.pod("trimtab")
	pod.Await(`"installation":"` + name + `"`)
	e.awaitFreshLook(objects...)

	// The server deletes five CRDs at a time, and those of configs wait for their
	// users. So that they do not take all five turns, most of them go last.
	rank := func(crd cluster.Object) int {
		_, group, _ := strings.Cut(crd.GetName(), ".")
		return map[string]int{"aws.m.crossplane.io": -1, "aws.crossplane.io": 1, "gcp.crossplane.io": 1}[group]
	}
	slices.SortStableFunc(crds, func(a, b cluster.Object) int { return rank(a) - rank(b) })
	e.Delete(t, crds...)
	e.checkOrphaned("kept", "kept")
	pod.Stop(syscall.SIGTERM).Exits(0)
	e.Uninstall(t, "trimtab")
}

// uninstallUnattended deletes the CRDs while no controller runs, as removing a
// package does. One of them is forced out, which leaves its deleted objects in
// etcd, to show again once the CRD is back.
func (e inCluster) uninstallUnattended() {
	const kinds = "kinds={DBCluster,ResourceShare}"
	t := e.t
	e.Install(t, "trimtab", kinds)
	pod := e.pod("trimtab")
	e.apply(podIdentityConfig)
	objects := append(e.apply(namespacedDatabase, "forced", "forced"), e.apply(namespacedShare, "forced", "waits", "")...)
	e.AwaitSettled(t, objects...)
	pod.Stop(syscall.SIGTERM).Exits(0)
	e.Uninstall(t, "trimtab")
	e.cloud.ResetCalls()

	var forced cluster.Object
	for _, crd := range e.crds() {
		e.must(e.Client.Delete(t.Context(), crd))
		if crd.GetName() == "dbclusters.rds.aws.m.crossplane.io" {
			forced = crd
		}
	}
	for _, o := range objects {
		cluster.Eventually(t, func() error {
			return cluster.Unless(e.Refresh(t, o).GetDeletionTimestamp() != nil, "%s is not being deleted", o.GetName())
		})
	}
	e.Patch(t, forced, `{"metadata":{"finalizers":null}}`)
	e.Delete(t, forced)

	e.Install(t, "trimtab", kinds)
	e.pod("trimtab")
	e.AwaitGone(t, objects...)
	e.checkOrphaned("forced", "forced")
}
