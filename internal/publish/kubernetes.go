package publish

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// storeTimeout bounds one request, so that a store that is down holds no worker for long.
const storeTimeout = 10 * time.Second

// kubernetes is one namespace of a cluster.
type kubernetes struct {
	client        client.Client
	namespace     string
	makeNamespace bool
}

func (s *Stores) connectKubernetes(ctx context.Context, key binding.ConfigKey, spec *config.KubernetesStore, scope string) (backend, error) {
	if spec == nil || spec.Auth.Source == xpv2.CredentialsSourceNone {
		if key.Namespace != "" && scope != key.Namespace {
			return nil, kind.Invalid.Errorf("defaultScope %q is refused: in this cluster a namespaced store reaches only its own namespace, %s", scope, key.Namespace)
		}
		return kubernetes{s.client, scope, s.clouds.Options().Ambient}, nil
	}
	kubeconfig, err := s.clouds.Value(ctx, key.Namespace, &spec.Auth)
	if err != nil {
		return nil, err
	}
	return s.cached(key, scope+"\x00"+string(kubeconfig), func() (backend, error) {
		cfg, err := restConfig(kubeconfig, func(field string) error {
			switch {
			case key.Namespace != "":
				return kind.Invalid.Errorf("%s in the kubeconfig is refused: a namespaced store cannot name a file or a command; give the token or the certificates inline", field)
			case config.IsLocal(spec.Auth.Source):
				return nil
			}
			return s.clouds.CheckTrust(field + " in the kubeconfig names a file or a program of this machine")
		})
		if err != nil {
			return nil, err
		}
		if err := s.checkServer(key, cfg); err != nil {
			return nil, fmt.Errorf("the kubeconfig of kubernetes.auth: %w", err)
		}
		mapper := apimeta.NewDefaultRESTMapper(nil)
		mapper.Add(corev1.SchemeGroupVersion.WithKind("Secret"), apimeta.RESTScopeNamespace)
		c, err := client.New(cfg, client.Options{Scheme: s.client.Scheme(), Mapper: mapper})
		return kubernetes{client: c, namespace: scope}, kind.Blocked.Wrap(err)
	})
}

// checkServer checks the cluster's address, and that of its proxy.
func (s *Stores) checkServer(key binding.ConfigKey, cfg *rest.Config) error {
	if err := s.clouds.CheckHost(key.Namespace, cfg.Host); err != nil || cfg.Proxy == nil {
		return err
	}
	proxy, err := cfg.Proxy(nil) // A kubeconfig's proxy is the same for every request.
	if err != nil {
		return err
	}
	return s.clouds.CheckHost(key.Namespace, proxy.String())
}

func restConfig(kubeconfig kind.Secret, checkBorrowed func(field string) error) (*rest.Config, error) {
	file, err := clientcmd.Load([]byte(kubeconfig))
	if err != nil {
		// The parser's message may quote a token.
		return nil, kind.Blocked.Errorf("kubernetes.auth does not hold a kubeconfig")
	}
	if field := borrowedField(file); field != "" {
		if err := checkBorrowed(field); err != nil {
			return nil, err
		}
	}
	cfg, err := clientcmd.NewNonInteractiveClientConfig(*file, "", &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, kind.Blocked.Errorf("the kubeconfig of kubernetes.auth: %w", err)
	}
	cfg.Timeout, cfg.QPS = storeTimeout, -1
	return cfg, nil
}

// borrowedField names a setting that would use the controller's files or programs.
func borrowedField(file *clientcmdapi.Config) string {
	for _, user := range file.AuthInfos {
		switch {
		case user.Exec != nil:
			return "exec"
		case user.AuthProvider != nil:
			return "auth-provider"
		case user.TokenFile != "":
			return "tokenFile"
		case user.ClientCertificate != "":
			return "client-certificate"
		case user.ClientKey != "":
			return "client-key"
		}
	}
	for _, cluster := range file.Clusters {
		if cluster.CertificateAuthority != "" {
			return "certificate-authority"
		}
	}
	return ""
}

type kubernetesSlot struct {
	kubernetes

	name   string
	secret *corev1.Secret // nil if absent
}

func (k kubernetes) open(ctx context.Context, name string) (slot, error) {
	secret, err := getSecret(ctx, k.client, client.ObjectKey{Namespace: k.namespace, Name: name})
	return kubernetesSlot{k, name, secret}, err
}

func (k kubernetesSlot) entry() (entry, bool) {
	if k.secret == nil {
		return entry{}, false
	}
	return entry{details: detailsOf(k.secret.Data), owner: kind.MarkFromTags(k.secret.Annotations).Owner, labels: k.secret.Labels}, true
}

func (k kubernetesSlot) holds(e entry) (bool, error) {
	if corev1.SecretType(e.secretType) == corev1.SecretTypeServiceAccountToken {
		return false, kind.Invalid.Errorf("publishConnectionDetailsTo.metadata.type cannot be %s, which would have Kubernetes issue a token", e.secretType)
	}
	return k.secret != nil && equality.Semantic.DeepEqual(k.secret, k.secretWith(e)), nil
}

func (kubernetesSlot) conditional() bool          { return true }
func (kubernetesSlot) removesConditionally() bool { return true }

func (k kubernetesSlot) put(ctx context.Context, e entry) error {
	return putSecret(ctx, k.client, k.secret, k.secretWith(e), k.makeNamespace)
}

// secretWith returns the slot's Secret as it is once it holds e.
func (k kubernetesSlot) secretWith(e entry) *corev1.Secret {
	want := k.secret.DeepCopy()
	if want == nil {
		want = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.namespace, Name: k.name}}
		if !isRecord(e) {
			want.Type = resource.SecretTypeConnection
		}
	}
	want.Data, want.Type = reveal[[]byte](e.details), cmp.Or(corev1.SecretType(e.secretType), want.Type)
	want.Labels = labels.Merge(want.Labels, e.labels)
	want.Annotations = labels.Merge(want.Annotations, e.annotations)
	meta.AddAnnotations(want, kind.Mark{Owner: e.owner}.Tags())
	return want
}

func (k kubernetesSlot) remove(ctx context.Context) error {
	if err := client.IgnoreNotFound(k.client.Delete(ctx, k.secret, client.Preconditions{UID: &k.secret.UID, ResourceVersion: &k.secret.ResourceVersion})); err != nil {
		return fmt.Errorf("delete Secret %s/%s: %w", k.namespace, k.name, err)
	}
	return nil
}
