package catalog_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

func TestTenantsConfigReachesOnlyTheHostsThatAreListed(t *testing.T) {
	const own = "{source: Secret, secretRef: {name: own, key: key}}"
	kubeconfig := func(cluster string) string {
		return "{current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {" + cluster + "}}]}"
	}
	// URL stands for the test's server, and LISTED for another of its own, which is always allowed.
	for name, c := range map[string]struct{ cloud, kind, spec, secret string }{
		"AWS":     {"aws", binding.KindProviderConfig, "credentials: {source: None}, endpoint: {url: {type: Static, static: 'URL'}}", ""},
		"Google":  {"gcp", binding.KindProviderConfig, "projectID: tenant, credentials: {source: None}, clientOptions: {endpoint: 'URL'}", ""},
		"Vault":   {"aws", binding.KindStoreConfig, "type: Vault, defaultScope: a, vault: {server: 'URL', mountPath: secret, auth: {token: " + own + "}}", "token"},
		"cluster": {"aws", binding.KindStoreConfig, "defaultScope: a, kubernetes: {auth: " + own + "}", kubeconfig("server: 'URL'")},
		"proxy":   {"aws", binding.KindStoreConfig, "defaultScope: a, kubernetes: {auth: " + own + "}", kubeconfig("server: 'LISTED', proxy-url: 'URL'")},
	} {
		t.Run(name, func(t *testing.T) {
			var called atomic.Bool
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				called.Store(true)
				w.WriteHeader(http.StatusForbidden)
			}))
			defer server.Close()
			listed := httptest.NewServer(http.NotFoundHandler())
			defer listed.Close()
			fill := strings.NewReplacer("URL", server.URL, "LISTED", listed.URL).Replace

			held, key := holding(t), binding.Family{Cloud: c.cloud, Namespaced: true}.Key(c.kind, "tenant", "own")
			cfg := &unstructured.Unstructured{}
			must(t, yaml.Unmarshal([]byte(fill("{metadata: {namespace: tenant, name: own}, spec: {"+c.spec+"}}")), &cfg.Object))
			cfg.SetGroupVersionKind(key.GVK(c.kind))
			must(t, held.Create(t.Context(), cfg))
			must(t, held.Create(t.Context(), &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: "tenant", Name: "own"}, Data: map[string][]byte{"key": []byte(fill(c.secret))},
			}))
			check := func(patterns ...string) error {
				hosts, err := binding.ParseHosts(append(patterns, listed.Listener.Addr().String()))
				must(t, err)
				clouds, _ := catalog.Connect(held, binding.CloudOptions{TenantHosts: hosts}, "system")
				if c.kind == binding.KindStoreConfig {
					return publish.NewStores(held, clouds).Check(t.Context(), key)
				}
				return clouds.Check(t.Context(), key, &config.Status{})
			}

			if err := check(); err == nil || !strings.Contains(err.Error(), "--tenant-hosts") || publish.Unusable(err) || called.Load() {
				t.Errorf("unlisted: got %v, and the server was called: %t", err, called.Load())
			}
			if err := check(server.Listener.Addr().String()); !called.Load() {
				t.Errorf("listed: the server was not called: %v", err)
			}
		})
	}
}
