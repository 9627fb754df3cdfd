//go:build interop && linux

package interop

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/cluster"
	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

// TestCluster shares one cluster among its steps, since starting one is slow.
// Each step can run alone. The order matters in that CRDs are only ever added,
// until the last steps delete them.
func TestCluster(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t)
	for _, step := range []struct {
		name string
		run  func(inCluster)
	}{
		{"ArtefactsAreSound", inCluster.artefacts},
		{"KindsStartWhenTheirCRDsArrive", inCluster.safeStart},
		{"GitOpsToolsWaitForTheControllerAndSpareTheCRDs", inCluster.gitOps},
		{"TenantsStayInTheirNamespaces", inCluster.tenancy},
		{"KilledLeaderLeavesOneResourceEach", inCluster.failover},
		{"ShardsKeepToTheirOwnObjects", inCluster.shards},
		{"TakeOverWritesNothing", inCluster.takeOver},
		{"EveryExampleConvergesAndDeletes", inCluster.examples},
		{"EmbeddedPlaneMovesIntoTheCluster", inCluster.move},
		{"MemoryIgnoresUnrelatedSecrets", inCluster.memory},
		{"UninstallingDeletesNothing", inCluster.uninstall},
		{"CRDsDeletedWithNoControllerOrphanToo", inCluster.uninstallUnattended},
	} {
		t.Run(step.name, func(t *testing.T) {
			e := newInCluster(t, c)
			before := len(c.Requests(t))
			step.run(e)
			for _, r := range c.Requests(t)[before:] {
				if r.ResponseStatus.Code == http.StatusForbidden {
					t.Errorf("the chart's RBAC does not let %s %s %s: %s", r.User.Username, r.Verb, r.RequestURI, r.ResponseStatus.Message)
				}
			}
		})
	}
}

// inCluster is one step's view: the shared cluster, and a cloud of its own.
type inCluster struct {
	*cluster.Cluster
	t        *testing.T
	cloud    *sandbox.Cloud
	cloudURL string
	// elsewhere is a server that nothing may call. It is also the pods' proxy
	// and metadata server, so that no mistake can reach beyond loopback.
	elsewhere string
}

func newInCluster(t *testing.T, c *cluster.Cluster) inCluster {
	cloud, err := sandbox.New(sandbox.Options{Transition: new(100 * time.Millisecond)})
	cluster.Must(t, err)
	t.Cleanup(func() { cluster.Must(t, cloud.Close()) })
	url, err := cloud.Listen(t.Context(), "127.0.0.1:0")
	cluster.Must(t, err)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("the provider called %s%s", r.Host, r.URL.Path)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(elsewhere.Close)
	return inCluster{Cluster: c, t: t, cloud: cloud, cloudURL: url, elsewhere: elsewhere.URL}
}

func (e inCluster) must(err error) {
	e.t.Helper()
	cluster.Must(e.t, err)
}

// env gives a process an identity of its own in the step's cloud.
func (e inCluster) env() []string {
	return append(binary.AWSEnv(e.cloudURL),
		"HTTP_PROXY="+e.elsewhere, "HTTPS_PROXY="+e.elsewhere, "GCE_METADATA_HOST="+strings.TrimPrefix(e.elsewhere, "http://"))
}

func (e inCluster) pod(release string, env ...string) *cluster.Pod {
	e.t.Helper()
	return e.StartPod(e.t, release, append(e.env(), env...)...)
}

func (e inCluster) apply(format string, args ...any) []cluster.Object {
	e.t.Helper()
	return e.Apply(e.t, fmt.Sprintf(format, args...))
}

// trimtab runs the command against the cluster.
func (e inCluster) trimtab(args ...string) binary.Result {
	e.t.Helper()
	return binary.NewUser(e.t, e.env()...).Run(append(args, "--kubeconfig", e.Kubeconfig)...)
}

const podIdentityConfig = `
apiVersion: aws.m.crossplane.io/v1beta1
kind: ClusterProviderConfig
metadata: {name: default}
spec: {credentials: {source: InjectedIdentity}}
`

const googleProject = "shop-project"

// legacyConfigs takes the cloud's URL.
const legacyConfigs = `
apiVersion: aws.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec: {credentials: {source: InjectedIdentity}}
---
apiVersion: gcp.crossplane.io/v1beta1
kind: ProviderConfig
metadata: {name: default}
spec: {projectID: ` + googleProject + `, credentials: {source: None}, clientOptions: {endpoint: %q, withoutAuthentication: true}}
`

// namespacedShare takes a namespace, a name, and more metadata.
const namespacedShare = `
---
apiVersion: ram.aws.m.crossplane.io/v1alpha1
kind: ResourceShare
metadata: {namespace: %[1]s, name: %[2]s, %[3]s}
spec: {forProvider: {region: us-east-1, name: %[1]s-%[2]s}}
`

// namespacedDatabase takes a namespace and a name.
const namespacedDatabase = `
---
apiVersion: rds.aws.m.crossplane.io/v1alpha1
kind: DBCluster
metadata: {namespace: %[1]s, name: %[2]s}
spec:
  forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, skipFinalSnapshot: true}
  writeConnectionSecretToRef: {name: %[2]s}
`

func (e inCluster) crds() (crds []cluster.Object) {
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("apiextensions.k8s.io/v1")
	list.SetKind("CustomResourceDefinitionList")
	e.must(e.Client.List(e.t.Context(), list))
	for i := range list.Items {
		crds = append(crds, &list.Items[i])
	}
	return crds
}

func (e inCluster) artefacts() {
	t := e.t
	e.Helm(t, "lint", "--strict", e.Chart()).Exits(0)
	e.Helm(t, "template", e.Chart(), "--set", "kinds={Bucket}").Exits(1).Prints(`"bucket" is not one of`)
	e.Helm(t, "template", e.Chart(), "--set", "legacyKinds=true", "--show-only", "templates/rbac.yaml", "--show-only", "templates/rbac-crossplane.yaml").Exits(0).Omits("*")
	e.Helm(t, "template", e.Chart(), "--set", "kinds={ResourceShare},monitoring.alerts=true").Exits(0).
		Prints("name: resourceshares.ram.aws.m.crossplane.io", "alert: ").Omits("name: dbclusters.", "providerconfigs.gcp.", "name: resourceshares.ram.aws.crossplane.io")
	const vpcs = "name: vpcs.ec2.aws.crossplane.io"
	e.Helm(t, "template", e.Chart(), "--set", "legacyKinds=true").Exits(0).Prints("name: vpcs.ec2.aws.m.crossplane.io").Omits(vpcs)
	e.Helm(t, "template", e.Chart(), "--set", "legacyKinds=true,kinds={VPC}").Exits(0).Prints(vpcs)
	cluster.Run(t, "env", "-C", e.Artefact("."), "sha256sum", "--check", "checksums.txt")

	image, root := e.Image()
	roots, err := os.ReadFile(filepath.Join(root, "etc/ssl/certs/ca-certificates.crt"))
	if image.User != "65532:65532" || strings.Count(string(roots), "BEGIN CERTIFICATE") < 50 {
		t.Errorf("the image runs as %q, with %d bytes of roots (%v)", image.User, len(roots), err)
	}
	for name, legacy := range map[string]bool{"provider-trimtab": false, "provider-trimtab-legacy": true} {
		dir := t.TempDir()
		cluster.Run(t, "tar", "-xf", e.Artefact(name+"_"+cluster.Version+"_linux_"+runtime.GOARCH+".xpkg"), "-C", dir)
		text := cluster.Run(t, "sh", "-c", `cd "$0"; cat sha256:*; for l in *.tar.gz; do tar -xzOf "$l" package.yaml 2>/dev/null; done; true`, dir)
		for part, want := range map[string]bool{
			"- safe-start": true, "name: dbclusters.rds.aws.m.crossplane.io": true,
			"name: dbclusters.rds.aws.crossplane.io": legacy, "TRIMTAB_LEGACY_KINDS=true": legacy,
		} {
			if strings.Contains(text, part) != want {
				t.Errorf("%s holds %q: %t, want %t", name, part, !want, want)
			}
		}
	}
}

func (e inCluster) safeStart() {
	t := e.t
	e.Install(t, "trimtab", "crds.install=false")
	pod := e.pod("trimtab")
	pod.Await("Waiting for a CRD")
	// As under an activation policy that names one kind. Crossplane installs provider configs and usages unasked.
	for _, crd := range crds.All() {
		if crd.Name == "resourceshares.ram.aws.m.crossplane.io" || (crd.Spec.Group == "aws.m.crossplane.io" && crd.Spec.Names.Kind != "StoreConfig") {
			text, err := json.Marshal(crd)
			e.must(err)
			e.Apply(t, string(text))
		}
	}
	e.apply(podIdentityConfig)
	share := e.apply(namespacedShare, "early", "share", "")
	e.AwaitSettled(t, share...)
	e.Patch(t, share[0], `{"spec":{"publishConnectionDetailsTo":{"name":"share"}}}`)
	e.AwaitRefusal(t, share[0], "ManagedResourceActivationPolicy")

	e.Install(t, "trimtab")
	store := e.apply("{apiVersion: aws.m.crossplane.io/v1alpha1, kind: StoreConfig, metadata: {namespace: early, name: default}, spec: {defaultScope: early}}")
	e.awaitHealth(kstatus.CurrentStatus, store[0], share[0])
	for _, crd := range e.crds() {
		if !strings.HasSuffix(crd.GetName(), ".m.crossplane.io") {
			t.Errorf("the default chart installs %s, which is another provider's", crd.GetName())
		}
	}
	e.checkAlertsHaveTheirMetrics(pod)
	e.Delete(t, share[0], store[0])
	result := pod.Stop(syscall.SIGTERM).Exits(0)
	for line := range strings.Lines(result.Stderr) {
		if !strings.HasPrefix(line, `{"time":`) {
			t.Errorf("this log line is not JSON: %s", line)
		}
	}
}

func (e inCluster) examples() {
	t := e.t
	e.Install(t, "trimtab", "legacyKinds=true,allLegacyKinds=true,sqlKinds=true") // The largest release, which has to fit into one Secret.
	e.pod("trimtab", "VAULT_TOKEN="+stores.VaultRootToken)
	configs := e.apply(legacyConfigs, e.cloudURL)
	dir := t.TempDir()
	e.must(os.CopyFS(dir, os.DirFS(binary.Root("examples"))))
	cluster.Run(t, "sed", "-i", "s|http://127.0.0.1:8200|"+stores.StartVault(t).Address()+"|", filepath.Join(dir, "vault/vault.yaml"))
	examples, err := os.ReadDir(dir)
	e.must(err)
	// The application needs a real PostgreSQL, and has its test in package sql. The environments have theirs in test/cli.
	for _, example := range slices.DeleteFunc(examples, func(d os.DirEntry) bool { return !d.IsDir() || d.Name() == "application" || d.Name() == "environments" }) {
		e.cloud.ResetCalls()
		e.trimtab("apply", "-f", filepath.Join(dir, example.Name())).Exits(0)
		if e.cloud.Writes() == 0 {
			t.Errorf("%s made nothing", example.Name())
		}
		e.trimtab("delete", "--yes", "-f", filepath.Join(dir, example.Name())).Exits(0)
	}
	shares, err := e.cloud.RAM.Shares()
	e.must(err)
	iam, err := e.cloud.IAM.Inventory()
	e.must(err)
	google, err := e.cloud.Google.Inventory(googleProject)
	e.must(err)
	if clusters := e.cloud.RDS.Clusters(); len(shares)+len(clusters)+len(iam.Users)+len(google.Networks)+len(google.Addresses) > 0 {
		t.Errorf("left in the cloud: %d shares, %d clusters, %+v, %+v", len(shares), len(clusters), iam, google)
	}
	e.Delete(t, configs...)
}

// awaitFreshLook has the controller compare the objects with the cloud, and expects them settled.
func (e inCluster) awaitFreshLook(objects ...cluster.Object) {
	e.t.Helper()
	request := time.Now().Format(time.RFC3339Nano)
	for _, o := range objects {
		e.Patch(e.t, o, `{"metadata":{"annotations":{"crossplane.io/reconcile-requested-at":"`+request+`"}}}`)
		cluster.Eventually(e.t, func() error {
			handled, _, _ := unstructured.NestedString(e.Refresh(e.t, o).Object, "status", "lastHandledReconcileAt")
			return cluster.Unless(handled == request, "%s was not looked at", o.GetName())
		})
	}
	e.AwaitSettled(e.t, objects...)
}
