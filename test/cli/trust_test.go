package cli_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// TestClustersConfigsGetNothingOfThisMachineUnlessTrusted gives the configs in files, which a plan takes as the cluster's own.
func TestClustersConfigsGetNothingOfThisMachineUnlessTrusted(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(server.Close)
	s := newSite(t, inCluster)
	s.Env = append(s.Env, "TOKEN=swordfish")

	document := func(apiVersion, kind, name, rest string) string {
		return "---\n{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {name: " + name + "}, " + strings.ReplaceAll(rest, "§", server.URL) + "}\n"
	}
	aws := func(name, spec string) string {
		return document("aws.crossplane.io/v1beta1", "ProviderConfig", name, "spec: {"+spec+"}")
	}
	user := func(spec string) string {
		return document("iam.aws.crossplane.io/v1beta1", "User", "app", "spec: {forProvider: {}, "+spec+"}")
	}
	google := func(spec string) string {
		return document("gcp.crossplane.io/v1beta1", "ProviderConfig", "default", "spec: {projectID: shop, "+spec+"}") +
			document("compute.gcp.crossplane.io/v1beta1", "Network", "main", "spec: {forProvider: {}}")
	}
	const (
		own        = "credentials: {source: InjectedIdentity}"
		endpoint   = ", endpoint: {url: {type: Static, static: '§'}}"
		variable   = "{source: Environment, env: {name: TOKEN}}"
		fromSecret = "{source: Secret, secretRef: {namespace: default, name: given, key: a}}"
	)
	given := func(text string) string { return document("v1", "Secret", "given", "stringData: {a: '"+text+"'}") }
	store := func(spec string) string {
		return aws("default", own) + withSpecLine(cluster("orders"), "publishConnectionDetailsTo: {name: orders}") +
			document("aws.crossplane.io/v1alpha1", "StoreConfig", "default", "spec: {defaultScope: a, "+spec+"}")
	}
	files := map[string]string{
		"aws":          aws("default", own+endpoint) + user(""),
		"aws chain":    aws("base", own) + aws("default", "credentials: {source: ProviderConfig, providerConfigRef: {name: base}}"+endpoint) + user(""),
		"web identity": aws("default", "credentials: {source: None}, assumeRoleWithWebIdentity: {roleARN: 'arn:aws:iam::111122223333:role/a', tokenConfig: "+variable+"}"+endpoint) + user(""),
		"google":       google("credentials: " + variable + ", clientOptions: {endpoint: '§'}"),
		"google file": google("credentials: "+fromSecret+", clientOptions: {endpoint: '§'}") +
			given(`{"type": "external_account", "audience": "a", "subject_token_type": "a", "token_url": "§", "credential_source": {"file": "token"}}`),
		"vault": store("type: Vault, vault: {server: '§', mountPath: secret, auth: {method: Token, token: " + variable + "}}"),
		"kubeconfig": store("type: Kubernetes, kubernetes: {auth: "+fromSecret+"}") +
			given(`{"current-context": "a", "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}], `+
				`"clusters": [{"name": "a", "cluster": {"server": "§"}}], "users": [{"name": "a", "user": {"tokenFile": "token"}}]}`),
	}
	must(t, os.WriteFile(filepath.Join(s.Dir, "token"), []byte("swordfish"), 0o600))
	for name, text := range files {
		s.Run("plan", "-f", s.Write(name+".yaml", text)).Exits(1).Prints("--trust-cluster")
		if requests.Swap(0) > 0 {
			t.Errorf("%s: the server was called", name)
		}
	}
	if s.Run("plan", "-f", "google.yaml", "--trust-cluster").Omits("--trust-cluster"); requests.Load() == 0 {
		t.Error("the trusted endpoint was not called")
	}
}
