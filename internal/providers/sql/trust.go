package sql

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// TLSMode says how far a server is trusted, in libpq's words.
type TLSMode string

// The modes.
const (
	Disable    TLSMode = "disable"
	Prefer     TLSMode = "prefer"
	Require    TLSMode = "require"
	VerifyCA   TLSMode = "verify-ca"
	VerifyFull TLSMode = "verify-full"
)

const (
	// keyOwnAuthority is where a Cloud SQL instance publishes the authority that signs its certificate alone.
	keyOwnAuthority = "serverCACertificateCert"

	rdsSuffix = ".rds.amazonaws.com"
	maxBundle = 4 << 20
)

// rdsBundle holds RDS's authorities, which no system trusts.
var rdsBundle = &bundle{url: "https://truststore.pki.rds.amazonaws.com/global/global-bundle.pem"}

// trust is the TLS part of a config, with its Secrets read.
type trust struct {
	mode              TLSMode
	authorities, cert string
	key               kind.Secret
}

func readTrust(ctx context.Context, cfg kind.Config, s Settings, details kind.Details) (trust, error) {
	var errs []error
	read := func(pem *config.PEM) kind.Secret {
		if pem == nil {
			return ""
		}
		text, err := cfg.Credential(ctx, &config.Source{Source: xpv2.CredentialsSourceSecret, Selectors: config.Selectors{SecretRef: &pem.SecretRef}})
		errs = append(errs, err)
		return text
	}
	given := Value(s.TLS)
	t := trust{mode: s.Mode, authorities: string(read(given.CACert)), cert: string(read(given.ClientCert)), key: read(given.ClientKey)}
	if own := details[keyOwnAuthority]; given.CACert == nil && own != "" {
		if t.authorities = string(own); t.mode == VerifyFull {
			t.mode = VerifyCA // Its certificate names no address, and the authority has no other server.
		}
	}
	return t, errors.Join(errs...)
}

// secure sets the server's TLS from its trust.
func (s *Server) secure() error {
	t := s.trust
	if s.Optional = t.mode == Prefer; t.mode == Disable {
		return nil
	}
	// Go's own check cannot leave out the name, nor fetch its authorities only once it needs them.
	s.TLS = &tls.Config{ServerName: s.Host, MinVersion: tls.VersionTLS12, InsecureSkipVerify: true} //nolint:gosec // VerifyConnection does it.
	if t.cert != "" {
		pair, err := tls.X509KeyPair([]byte(t.cert), []byte(t.key))
		if err != nil {
			return kind.Invalid.Errorf("tlsConfig.clientCert and clientKey: %w", err)
		}
		s.TLS.Certificates = []tls.Certificate{pair}
	}
	roots := x509.SystemCertPool
	switch given := x509.NewCertPool(); {
	case given.AppendCertsFromPEM([]byte(t.authorities)):
		roots = func() (*x509.CertPool, error) { return given, nil } //nolint:unparam // The system's can fail.
	case t.authorities != "":
		return kind.Invalid.Errorf("tlsConfig.caCert holds no certificate in PEM")
	}
	if t.mode != VerifyCA && t.mode != VerifyFull {
		return nil
	}
	s.TLS.VerifyConnection = func(state tls.ConnectionState) error {
		err := s.verify(state.PeerCertificates, roots)
		if err != nil && t.authorities == "" && strings.HasSuffix(strings.ToLower(s.Host), rdsSuffix) {
			err = s.verify(state.PeerCertificates, rdsBundle.pool)
		}
		return err
	}
	return nil
}

func (s *Server) verify(chain []*x509.Certificate, roots func() (*x509.CertPool, error)) (err error) {
	o := x509.VerifyOptions{Intermediates: x509.NewCertPool()}
	if s.trust.mode == VerifyFull {
		o.DNSName = s.Host
	}
	for _, cert := range chain[1:] {
		o.Intermediates.AddCert(cert)
	}
	if o.Roots, err = roots(); err == nil {
		_, err = chain[0].Verify(o)
	}
	if err != nil {
		return kind.Blocked.Errorf("the certificate of %s is not trusted: %w. Give its authority in the config's tlsConfig.caCert, or in the file that SSL_CERT_FILE names", s.Address, err)
	}
	return nil
}

// bundle is some published authorities, and is fetched once.
type bundle struct {
	url string

	mu    sync.Mutex
	roots *x509.CertPool
}

func (b *bundle) pool() (*x509.CertPool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.roots != nil {
		return b.roots, nil
	}
	roots := x509.NewCertPool()
	answer, err := (&http.Client{Timeout: dialTimeout}).Get(b.url) //nolint:noctx // A handshake's callback has none.
	if err != nil {
		return nil, fmt.Errorf("fetch the cloud's authorities: %w", err)
	}
	defer func() { _ = answer.Body.Close() }()
	if pem, _ := io.ReadAll(io.LimitReader(answer.Body, maxBundle)); !roots.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("%s gave no certificates", b.url)
	}
	b.roots = roots
	return roots, nil
}
