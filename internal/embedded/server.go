package embedded

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle"
	"k8s.io/apiserver/pkg/authentication/authenticatorfactory"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/endpoints/discovery/aggregated"
	genericserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	basecompatibility "k8s.io/component-base/compatibility"
	"k8s.io/kubernetes/pkg/api/legacyscheme"

	"github.com/trimtab-cloud/trimtab/internal/embedded/etcdapi"
	"github.com/trimtab-cloud/trimtab/internal/state"
)

// startTimeout is only ever reached on a machine that has all but stopped.
const startTimeout = 2 * time.Minute

func systemNamespaces() []string { return []string{metav1.NamespaceDefault, metav1.NamespaceSystem} }

type server struct {
	admin *rest.Config
	stop  func() error
}

type serverOptions struct {
	kinds              ownKinds
	lean, serveOpenAPI bool
}

func startServer(ctx context.Context, store *state.Store, o serverOptions) (*server, error) {
	// The server's start-up hooks end the process if they are cancelled, so an
	// interrupt has to wait for them.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	listener, err := listen(ctx)
	if err != nil {
		cancel()
		return nil, err
	}
	run, admin, err := assemble(etcdapi.NewClient(ctx, store), listener, o)
	if err != nil {
		cancel()
		return nil, errors.Join(err, listener.Close())
	}
	done := make(chan error, 1)
	go func() {
		defer cancel()
		done <- run(ctx)
	}()
	s := &server{admin: admin, stop: func() error { cancel(); return <-done }}
	if err := s.await(ctx); err != nil {
		return nil, errors.Join(err, s.stop())
	}
	return s, nil
}

func (s *server) await(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for err := probe(ctx, s.admin); err != nil; err = probe(ctx, s.admin) {
		if pause(ctx, 20*time.Millisecond) != nil {
			return fmt.Errorf("not ready: %w", err)
		}
	}
	client, err := kubernetes.NewForConfig(s.admin)
	if err != nil {
		return err
	}
	for _, name := range systemNamespaces() {
		_, err := client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if err != nil && !apierrors.IsAlreadyExists(err) {
			return fmt.Errorf("create namespace %s: %w", name, err)
		}
	}
	return nil
}

// baseConfig is what the built-in and the custom resources' servers share. One
// random token opens everything; a request without it gets nothing.
func baseConfig(listener net.Listener) (*genericserver.RecommendedConfig, *rest.Config, error) {
	certPEM, keyPEM, err := newCertificate(listener.Addr().(*net.TCPAddr).IP)
	if err != nil {
		return nil, nil, err
	}
	cert, err := dynamiccertificates.NewStaticCertKeyContent("serving", certPEM, keyPEM)
	if err != nil {
		return nil, nil, err
	}
	admin := clientConfig("https://"+listener.Addr().String(), certPEM, rand.Text())

	c := genericserver.NewRecommendedConfig(legacyscheme.Codecs)
	c.EffectiveVersion = releaseVersion{compatibility.DefaultBuildEffectiveVersion()}
	c.ExternalAddress = listener.Addr().String()
	c.SecureServing = &genericserver.SecureServingInfo{Listener: listener, Cert: cert, HTTP2MaxStreamsPerConnection: 1000}
	c.LoopbackClientConfig = clientConfig(admin.Host, certPEM, rand.Text())
	c.LoopbackClientConfig.ContentType = runtime.ContentTypeProtobuf
	c.Authentication.Authenticator = authenticatorfactory.NewFromTokens(map[string]*user.DefaultInfo{
		admin.BearerToken: {Name: adminName, Groups: []string{user.SystemPrivilegedGroup, user.AllAuthenticated}},
	}, nil)
	c.Authorization.Authorizer = authorizerfactory.NewAlwaysAllowAuthorizer()
	c.RuleResolver = authorizerfactory.NewAlwaysAllowAuthorizer()
	c.AggregatedDiscoveryGroupManager = aggregated.NewResourceManager("apis")
	c.MaxRequestsInFlight, c.MaxMutatingRequestsInFlight = 0, 0
	c.EnableProfiling = false

	client, err := kubernetes.NewForConfig(c.LoopbackClientConfig)
	if err != nil {
		return nil, nil, err
	}
	c.SharedInformerFactory = informers.NewSharedInformerFactory(client, 0)
	namespaces, err := lifecycle.NewLifecycle(sets.New(systemNamespaces()...))
	if err != nil {
		return nil, nil, err
	}
	namespaces.SetExternalKubeClientSet(client)
	namespaces.SetExternalKubeInformerFactory(c.SharedInformerFactory)
	c.AdmissionControl = namespaces
	return c, admin, nil
}

// releaseVersion fills in the version that Kubernetes' own build sets through
// the linker. kubectl cannot parse the placeholder.
type releaseVersion struct {
	basecompatibility.EffectiveVersion
}

func (v releaseVersion) Info() *version.Info {
	info := v.EffectiveVersion.Info()
	info.GitVersion, info.GitCommit = KubernetesVersion()+"+trimtab", ""
	return info
}

// listen opens a loopback port whose connections all end with ctx. A graceful
// shutdown would wait a minute for clients' watches.
func listen(ctx context.Context) (net.Listener, error) {
	l, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	return boundListener{l, ctx}, nil
}

type boundListener struct {
	net.Listener
	life context.Context
}

func (l boundListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	return boundConn{conn, context.AfterFunc(l.life, func() { _ = conn.Close() })}, nil
}

type boundConn struct {
	net.Conn
	unbind func() bool
}

func (c boundConn) Close() error {
	c.unbind()
	return c.Conn.Close()
}
