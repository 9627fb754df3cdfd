//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

func TestKubectlWorksWhileUpRuns(t *testing.T) {
	u := binary.NewUser(t)
	up := u.Start("up", "--sandbox").Await("KUBECONFIG")
	u.Env = append(u.Env, "KUBECONFIG="+filepath.Join(u.Dir, ".trimtab", "kubeconfig"))
	kubectl := func(args ...string) binary.Result { return u.StartProgram("kubectl", args...).Wait() }
	quickstart, timeout := binary.Root("examples", "quickstart"), "--timeout="+binary.Patience.String()

	kubectl("version").Exits(0).Prints("Server Version: v1.")
	kubectl("apply", "-f", quickstart).Exits(0).Prints("dbcluster.rds.aws.crossplane.io/orders created")
	kubectl("wait", "--for=condition=Ready", timeout, "-f", quickstart).Exits(0)
	kubectl("get", "managed").Exits(0).Prints("READY", "/orders", "/orders-for-analytics", "/storefront")
	kubectl("explain", "dbcluster.spec.forProvider.engine").Exits(0).Prints("FIELD: engine <string>")

	u.Stdin = "---\n{apiVersion: compute.gcp.crossplane.io/v1beta1, kind: Network, metadata: {name: typo}, spec: {forProvider: {routing: {}}}}"
	kubectl("apply", "-f", "-").Exits(1).Prints(`unknown field "spec.forProvider.routing"`)

	kubectl("delete", timeout, "-f", quickstart).Exits(0)
	kubectl("wait", "--for=delete", timeout, "secret/orders-database").Exits(0)
	up.Stop(os.Interrupt).Exits(0)
}
