//go:build interop && linux

package interop

import (
	"strings"

	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/trimtab-cloud/trimtab/test/internal/cluster"
)

func (e inCluster) awaitHealth(want kstatus.Status, objects ...cluster.Object) {
	e.t.Helper()
	for _, o := range objects {
		cluster.Eventually(e.t, func() error {
			got, err := kstatus.Compute(e.Refresh(e.t, o))
			e.must(err)
			return cluster.Unless(got.Status == want, "kstatus calls %s %s %s: %s", o.GetKind(), o.GetName(), got.Status, got.Message)
		})
	}
}

// gitOps checks what takes a real server. The engine's tests go through each outlook.
func (e inCluster) gitOps() {
	t := e.t
	e.Install(t, "trimtab")
	for _, crd := range e.crds() {
		if options := crd.GetAnnotations()["argocd.argoproj.io/sync-options"]; !strings.Contains(options, "Prune=false") {
			t.Errorf("Argo CD would prune %s, with its objects", crd.GetName())
		}
	}
	objects := append(e.Apply(t, strings.Replace(podIdentityConfig, "default", "gitops", 1)), e.apply(namespacedShare, "gitops", "share", "")...)
	for _, o := range objects {
		// These are the server's answers to the creates, which is the first that a tool sees.
		if got, err := kstatus.Compute(o); err != nil || got.Status != kstatus.InProgressStatus || o.Object["status"] == nil {
			t.Errorf("with no controller, %s has the status %v, and kstatus says %v, %v", o.GetKind(), o.Object["status"], got, err)
		}
	}
	e.apply(podIdentityConfig)
	e.pod("trimtab")
	e.awaitHealth(kstatus.CurrentStatus, objects...)
	e.Patch(t, objects[1], `{"metadata":{"annotations":{"crossplane.io/paused":"true"}}}`)
	e.awaitHealth(kstatus.FailedStatus, objects[1])
	e.Patch(t, objects[1], `{"metadata":{"annotations":{"crossplane.io/paused":null}}}`)
	e.Delete(t, objects...)
}
