package sql

import (
	"crypto/tls"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestServerIsTrustedAsFarAsItsModeSays(t *testing.T) {
	database := httptest.NewTLSServer(http.NotFoundHandler()) // Its certificate is its own authority, and names 127.0.0.1.
	defer database.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: database.Certificate().Raw}))
	published := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte(authority)) }))
	defer published.Close()
	defer func(was *bundle) { rdsBundle = was }(rdsBundle)
	rdsBundle = &bundle{url: published.URL}

	for _, c := range []struct {
		mode                       TLSMode
		host, authorities, refusal string
	}{
		{VerifyFull, "127.0.0.1", authority, ""},
		{VerifyFull, "127.0.0.1", "", "unknown authority"},
		{VerifyFull, "other.test", authority, "other.test"},
		{VerifyCA, "other.test", authority, ""},
		{VerifyCA, "other.test", "", "unknown authority"},
		{VerifyCA, "db" + rdsSuffix, "", ""},
		{VerifyFull, "db" + rdsSuffix, "", "db" + rdsSuffix},
		{Require, "other.test", "", ""},
		{VerifyFull, "127.0.0.1", "no PEM", "holds no certificate"},
	} {
		s := &Server{Host: c.host, trust: trust{mode: c.mode, authorities: c.authorities}}
		err := s.secure()
		if err == nil {
			conn, failure := (&tls.Dialer{Config: s.TLS}).DialContext(t.Context(), "tcp", database.Listener.Addr().String())
			if err = failure; err == nil {
				_ = conn.Close()
			}
		}
		if (err != nil) != (c.refusal != "") || (err != nil && !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s of %s: got %v, want %q", c.mode, c.host, err, c.refusal)
		}
	}
}
