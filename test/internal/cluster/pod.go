//go:build interop && linux

package cluster

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

// Namespace holds the releases.
const Namespace = "crossplane-system"

// Chart returns the path of the packed chart.
func (c *Cluster) Chart() string { return c.Artefact("trimtab-" + Version + ".tgz") }

// Helm runs helm against the cluster.
func (c *Cluster) Helm(t *testing.T, args ...string) binary.Result {
	t.Helper()
	return binary.NewUser(t, "KUBECONFIG="+c.Kubeconfig, "HELM_NAMESPACE="+Namespace).StartProgram("helm", args...).Wait()
}

// Install installs or upgrades a release with the given --set values.
func (c *Cluster) Install(t *testing.T, release string, values ...string) {
	t.Helper()
	set := strings.Join(append([]string{"poll=5s"}, values...), ",")
	if c.installed[release] != set {
		c.Helm(t, "upgrade", "--install", "--create-namespace", "--take-ownership", "--force-conflicts", release, c.Chart(), "--set", set).Exits(0)
		c.installed[release] = set
	}
}

// Uninstall removes a release.
func (c *Cluster) Uninstall(t *testing.T, release string) {
	t.Helper()
	c.Helm(t, "uninstall", release).Exits(0)
	delete(c.installed, release)
}

// Pod is one running replica.
type Pod struct {
	*binary.Process
	metrics string
}

// StartPod does a kubelet's job: it runs the image's entry point with the
// Deployment's arguments and its ServiceAccount's token, and waits for its probes.
// The process runs as the image's user and sees only the image's files, unless
// the binary may not be static or the machine allows no user namespaces.
func (c *Cluster) StartPod(t *testing.T, release string, env ...string) *Pod {
	t.Helper()
	if binary.Prebuilt("provider") != "" || exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--root=/", "true").Run() != nil {
		t.Log("the pod sees the machine's files")
		return c.StartOpenPod(t, release, env...)
	}
	container, token := c.podOf(t, release)
	root := t.TempDir()
	Run(t, "cp", "--archive", "--link", c.release.rootFS+"/.", root)
	account := filepath.Join(root, "var/run/secrets/kubernetes.io/serviceaccount")
	Must(t, os.MkdirAll(account, 0o755))
	Must(t, os.WriteFile(filepath.Join(account, "token"), []byte(token), 0o600))
	Must(t, os.Link(c.authority(), filepath.Join(account, "ca.crt")))

	user, group, _ := strings.Cut(c.release.image.User, ":")
	host, port, _ := net.SplitHostPort(strings.TrimPrefix(c.server, "https://"))
	command := slices.Concat([]string{"unshare", "--map-user=" + user, "--map-group=" + group, "--root=" + root}, c.release.image.Entrypoint)
	return c.start(t, command, container, append(env, "KUBERNETES_SERVICE_HOST="+host, "KUBERNETES_SERVICE_PORT="+port))
}

// StartOpenPod is StartPod with the machine's files and programs within reach.
func (c *Cluster) StartOpenPod(t *testing.T, release string, env ...string) *Pod {
	t.Helper()
	container, token := c.podOf(t, release)
	command := []string{filepath.Join(c.release.rootFS, c.release.image.Entrypoint[0])}
	return c.start(t, command, container, append(env, "TRIMTAB_KUBECONFIG="+c.writeKubeconfig(t, token)))
}

// podOf returns a release's container, and a token of its ServiceAccount.
func (c *Cluster) podOf(t *testing.T, release string) (corev1.Container, string) {
	t.Helper()
	var deployment appsv1.Deployment
	Must(t, c.Client.Get(t.Context(), client.ObjectKey{Namespace: Namespace, Name: release}, &deployment))
	spec := deployment.Spec.Template.Spec
	account, token := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: spec.ServiceAccountName}}, &authv1.TokenRequest{}
	Must(t, c.Client.SubResource("token").Create(t.Context(), account, token))
	return spec.Containers[0], token.Status.Token
}

func (c *Cluster) start(t *testing.T, command []string, container corev1.Container, env []string) *Pod {
	t.Helper()
	health, p := FreeAddress(t), &Pod{metrics: FreeAddress(t)}
	u := binary.NewUser(t, slices.Concat(c.release.image.Env, env, []string{"TRIMTAB_HEALTH_ADDRESS=" + health, "TRIMTAB_METRICS_ADDRESS=" + p.metrics})...)
	p.Process = u.StartProgram(command[0], slices.Concat(command[1:], container.Args)...)
	t.Cleanup(func() {
		// A signal that it can handle gives up the lease.
		if result := p.Stop(syscall.SIGTERM); t.Failed() {
			lines := slices.DeleteFunc(slices.Collect(strings.Lines(result.Stderr)), func(line string) bool {
				return strings.Contains(line, `"level":"INFO"`) && !strings.Contains(line, `"reason"`)
			})
			t.Logf("the last events and errors of %v:\n%s", container.Args, strings.Join(lines[max(0, len(lines)-8):], ""))
		}
	})
	p.Await(`"Starting"`)
	for _, probe := range []*corev1.Probe{container.LivenessProbe, container.ReadinessProbe} {
		Eventually(t, func() error {
			_, err := get(t, "http://"+health+probe.HTTPGet.Path)
			return err
		})
	}
	return p
}

// Metrics returns the pod's Prometheus metrics.
func (p *Pod) Metrics(t *testing.T) string {
	text, err := get(t, "http://"+p.metrics+"/metrics")
	Must(t, err)
	return text
}

// Leads reports whether the pod holds its lease.
func (p *Pod) Leads(t *testing.T) bool {
	return regexp.MustCompile(`(?m)^leader_election_master_status\{.*\} 1$`).MatchString(p.Metrics(t))
}

// Memory returns one figure of /proc/PID/status, such as VmRSS, in bytes.
func (p *Pod) Memory(t *testing.T, figure string) int {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	Must(t, err)
	kB, err := strconv.Atoi(string(regexp.MustCompile(figure + `:\s+(\d+) kB`).FindSubmatch(status)[1]))
	Must(t, err)
	return kB << 10
}

func get(t *testing.T, url string) (string, error) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	Must(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close() //nolint:errcheck // It is only read.
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	return string(body), Unless(response.StatusCode == http.StatusOK, "%s: %s: %s", url, response.Status, body)
}
