package cli_test

import (
	"path/filepath"
	"syscall"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A command's own API server has no rules, so the plan has to find this.
func TestManifestThatBreaksARuleWithAFieldFromKubectlIsBlocked(t *testing.T) {
	t.Parallel()
	s := newSite(t, withState)
	s.given(cluster("orders"))
	s.OK("get", "crd", "dbclusters.rds.aws.crossplane.io", "-o", "yaml").Prints("x-kubernetes-validations")

	up := s.Start("up").Await("KUBECONFIG")
	config, err := clientcmd.BuildConfigFromFlags("", filepath.Join(s.Dir, ".trimtab", "kubeconfig"))
	must(t, err)
	kubectl, err := client.New(config, client.Options{})
	must(t, err)
	edit := func(fields string) error {
		orders := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "rds.aws.crossplane.io/v1alpha1", "kind": "DBCluster"}}
		orders.SetName("orders")
		return kubectl.Patch(t.Context(), orders, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"forProvider": {`+fields+`}}}`)))
	}
	if edit(`"manageMasterUserPassword": true`) == nil {
		t.Error("up kept the definition without rules that the command left")
	}
	must(t, edit(`"preferredBackupWindow": "03:00-04:00"`))
	up.Stop(syscall.SIGTERM).Exits(0)

	s.cloud.ResetCalls()
	s.Write("db.yaml", cluster("orders", "preferredMaintenanceWindow: mon:03:00-mon:04:00"))
	s.Run("apply", "-f", "db.yaml").Exits(1).Prints("such as kubectl", "overlap")
	s.expectNoWrites()
}
