//go:build interop && linux

// Package cluster runs a real Kubernetes control plane on loopback, and stands
// in for the kubelet that it lacks.
package cluster

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/trimtab-cloud/trimtab/test/internal/binary"
)

const auditPolicy = `
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    userGroups: [system:serviceaccounts]
`

// Cluster is etcd, kube-apiserver with RBAC, and kube-controller-manager.
type Cluster struct {
	// Client and Kubeconfig are an administrator's.
	Client     client.Client
	Kubeconfig string

	dir, server string
	release     *artefacts
	installed   map[string]string // the settings, by release
}

// Start starts a cluster that ends with the test.
func Start(t *testing.T) *Cluster {
	ctrllog.SetLogger(logr.Discard())
	u := binary.NewUser(t)
	address := FreeAddress(t)
	_, port, _ := net.SplitHostPort(address)
	c := &Cluster{dir: u.Dir, server: "https://" + address, installed: map[string]string{}, release: buildRelease(t)}
	token := rand.Text()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	Must(t, err)
	keyFile := u.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	u.StartProgram("kube-apiserver",
		"--etcd-servers="+startEtcd(t), "--cert-dir=certs", "--bind-address=127.0.0.1", "--secure-port="+port,
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24",
		"--token-auth-file="+u.Write("tokens.csv", token+",admin,admin,system:masters"),
		"--service-account-issuer="+c.server, "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile,
		"--authorization-mode=RBAC", "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
		"--audit-policy-file="+u.Write("audit.yaml", auditPolicy), "--audit-log-path=audit.log",
	).Await("Serving securely")

	c.Kubeconfig = c.writeKubeconfig(t, token)
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig)
	Must(t, err)
	config.QPS = -1
	c.Client, err = client.New(config, client.Options{})
	Must(t, err)
	Eventually(t, func() error { return c.Client.Get(t.Context(), client.ObjectKey{Name: "default"}, &corev1.Namespace{}) })
	u.StartProgram("kube-controller-manager", "--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false",
		"--controllers=garbage-collector-controller,namespace-controller,clusterrole-aggregation-controller", "--kube-api-qps=200", "--kube-api-burst=400")
	return c
}

func startEtcd(t *testing.T) string {
	endpoint := url.URL{Scheme: "http", Host: FreeAddress(t)}
	config := embed.NewConfig()
	config.Dir, config.UnsafeNoFsync = t.TempDir(), true
	config.ListenClientUrls, config.AdvertiseClientUrls, config.ListenPeerUrls = []url.URL{endpoint}, []url.URL{endpoint}, nil
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
	etcd, err := embed.StartEtcd(config)
	Must(t, err)
	t.Cleanup(etcd.Close)
	<-etcd.Server.ReadyNotify()
	return endpoint.String()
}

func (c *Cluster) authority() string { return filepath.Join(c.dir, "certs/apiserver.crt") }

func (c *Cluster) writeKubeconfig(t *testing.T, token string) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	Must(t, clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{"test": {Server: c.server, CertificateAuthority: c.authority()}},
		AuthInfos:      map[string]*api.AuthInfo{"test": {Token: token}},
		Contexts:       map[string]*api.Context{"test": {Cluster: "test", AuthInfo: "test"}},
		CurrentContext: "test",
	}, path))
	return path
}

// Request is one call that a ServiceAccount made.
type Request struct {
	Verb           string
	RequestURI     string
	User           struct{ Username string }
	ResponseStatus metav1.Status
}

// Requests returns what the ServiceAccounts have asked of the API server.
func (c *Cluster) Requests(t *testing.T) []Request {
	log, err := os.ReadFile(filepath.Join(c.dir, "audit.log"))
	Must(t, err)
	var requests []Request
	for line := range strings.Lines(string(log)) {
		if strings.HasSuffix(line, "\n") {
			var r Request
			Must(t, json.Unmarshal([]byte(line), &r))
			requests = append(requests, r)
		}
	}
	return requests
}

// FreeAddress returns a loopback address that nothing listens on.
func FreeAddress(t *testing.T) string {
	l, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	Must(t, err)
	Must(t, l.Close())
	return l.Addr().String()
}

// Must ends the test on an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually waits until check returns nil.
func Eventually(t *testing.T, check func() error) {
	t.Helper()
	deadline := time.Now().Add(binary.Patience)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(pause)
	}
}

// Unless returns an error unless ok.
func Unless(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return fmt.Errorf(format, args...)
}
