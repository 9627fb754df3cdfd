package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

// expectSnapshotPassword fails the test unless the record of the snapshot orders-last has its password.
func (s *site) expectSnapshotPassword(in stores.Contents) {
	s.t.Helper()
	want := s.cloud.RDS.SnapshotPassword("orders-last")
	for _, record := range in.Under("trimtab.snapshot.orders-last-") {
		if record["password"] == want && want != "" {
			return
		}
	}
	s.t.Errorf("no record of the snapshot has its password %q: %v", want, in)
}

func TestRefusedDeletionKeepsThePasswordOfTheSnapshotThatHasTheName(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(leavingSnapshot(cluster("orders")))
	s.OK("delete", "-f", "db.yaml", "--yes")
	s.OK("apply", "-f", "db.yaml")

	s.Run("delete", "-f", "db.yaml", "--yes").Exits(1).Prints("orders-last")
	s.liveCluster("orders")
	kept := s.keptSecrets()
	s.expectSnapshotPassword(kept)
	if !kept.Under("trimtab.dbcluster.").Holds(s.cloud.RDS.Password("orders")) {
		t.Error("the second cluster's password is not in its record")
	}
}

func TestTeardownWithNoStateLeavesOnlyTheSnapshotsPasswordInTheStore(t *testing.T) {
	t.Parallel()
	for name, killed := range map[string]bool{"whole": false, "killed": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, stateless)
			s.given(leavingSnapshot(storedCluster("orders")))
			if killed {
				s.killAfter("DeleteDBCluster", "delete", "-f", "db.yaml", "--yes")
				s.expectSnapshotPassword(s.entries())
			}
			s.OK("delete", "-f", "db.yaml", "--yes")
			checkClusters(t, s.cloud)
			s.expectSnapshotPassword(s.entries())
			if left := s.entries().Names(); len(left) != 1 {
				t.Errorf("the store holds %v, want only the snapshot's record", left)
			}
		})
	}
}

func TestPasswordsOutliveTheirNamespace(t *testing.T) {
	t.Parallel()
	s := newSite(t, underUp)
	namespaced := strings.NewReplacer("rds.aws.", "rds.aws.m.", "metadata:", "metadata:\n  namespace: shop", "namespace: shop, ", "").Replace
	s.given(namespaced(leavingSnapshot(cluster("orders")) + withSpecLine(cluster("archive"), "managementPolicies: [Observe, Create, Update]")))

	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(s.Dir, ".trimtab", "kubeconfig"))
	must(t, err)
	core, err := corev1.NewForConfig(config)
	must(t, err)
	must(t, core.Namespaces().Delete(t.Context(), "shop", metav1.DeleteOptions{}))
	binary.Eventually(t, "the namespace is gone", func() bool {
		_, err := core.Namespaces().Get(t.Context(), "shop", metav1.GetOptions{})
		return apierrors.IsNotFound(err)
	})

	checkClusters(t, s.cloud, "archive")
	kept := s.keptSecrets()
	s.expectSnapshotPassword(kept)
	if !kept.Under("trimtab.dbcluster.").Holds(s.cloud.RDS.Password("archive")) {
		t.Errorf("the orphaned cluster's password is not kept: crossplane-system holds %v", kept.Names())
	}
}
