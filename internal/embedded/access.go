package embedded

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"

	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const adminName = "trimtab"

// newCertificate makes a serving certificate for one run, so that a stale
// kubeconfig trusts nobody who later listens on the same port. The libraries'
// helpers make RSA keys, which would add half a second to every command.
func newCertificate(ip net.IP) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: adminName},
		IPAddresses:           []net.IP{ip},
		NotBefore:             time.Now().AddDate(0, 0, -1),
		NotAfter:              time.Now().AddDate(10, 0, 0),
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
		IsCA:                  true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: certutil.CertificateBlockType, Bytes: der}), keyPEM, err
}

func clientConfig(host string, ca []byte, token string) *rest.Config {
	return &rest.Config{
		Host:               host,
		BearerToken:        token,
		TLSClientConfig:    rest.TLSClientConfig{CAData: ca},
		QPS:                -1,
		DisableCompression: true,
		// The server would warn of Crossplane's finalizer names on every write.
		WarningHandlerWithContext: rest.NoWarnings{},
	}
}

func kubeconfigOf(c *rest.Config) ([]byte, error) {
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{adminName: {Server: c.Host, CertificateAuthorityData: c.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{adminName: {Token: c.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{adminName: {Cluster: adminName, AuthInfo: adminName}},
		CurrentContext: adminName,
	})
}

// served returns the way to the plane that wrote the kubeconfig, if it answers.
func served(ctx context.Context, kubeconfig string) (*rest.Config, bool) {
	config := announced(kubeconfig)
	return config, config != nil && probe(ctx, config) == nil
}

// seemsServed does not wait for a busy or suspended process. One that has ended refuses the connection at once.
func seemsServed(ctx context.Context, kubeconfig string) bool {
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	config := announced(kubeconfig)
	return config != nil && (probe(ctx, config) == nil || ctx.Err() != nil)
}

func announced(kubeconfig string) *rest.Config {
	file, err := clientcmd.LoadFromFile(kubeconfig)
	if err != nil {
		return nil
	}
	cluster, user := file.Clusters[adminName], file.AuthInfos[adminName]
	if cluster == nil || user == nil {
		return nil
	}
	return clientConfig(cluster.Server, cluster.CertificateAuthorityData, user.Token)
}

func probe(ctx context.Context, config *rest.Config) error {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return err
	}
	// A suspended process accepts connections and never answers.
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error()
}
