// Package rig holds what the benchmark and the fault suite share: a front for
// the API server, child processes, and objects written as YAML.
package rig

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Upstream passes requests to an API server that may move.
type Upstream struct {
	proxy atomic.Pointer[httputil.ReverseProxy]
}

// Point sends requests from now on to this server, with these credentials.
func (u *Upstream) Point(config *rest.Config) error {
	target, err := url.Parse(config.Host)
	if err != nil {
		return err
	}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return err
	}
	u.proxy.Store(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
	})
	return nil
}

func (u *Upstream) ServeHTTP(w http.ResponseWriter, r *http.Request) { u.proxy.Load().ServeHTTP(w, r) }

// Front is an API server's stand-in on loopback, through which a controller's
// requests can be counted or spoilt.
type Front struct {
	Config *rest.Config
	server *httptest.Server
}

// NewFront serves h as an API server would: over TLS and HTTP/2.
func NewFront(h http.Handler) *Front {
	server := httptest.NewUnstartedServer(h)
	server.EnableHTTP2 = true
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return &Front{server: server, Config: &rest.Config{Host: server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: ca}, QPS: -1}}
}

// WriteKubeconfig writes a file that leads to the front.
func (f *Front) WriteKubeconfig(path string) error {
	const name = "front"
	return clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: f.Config.Host, CertificateAuthorityData: f.Config.CAData}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name}},
		CurrentContext: name,
	}, path)
}

// Close stops the front, and breaks off its watches.
func (f *Front) Close() {
	f.server.CloseClientConnections()
	f.server.Close()
}
