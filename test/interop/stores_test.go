//go:build interop

package interop

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	vault "github.com/hashicorp/vault/api"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/moto"
	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// enableKubernetesAuth adds a role that may only use the scope shop. It returns a
// service account's token, which a stand-in for the API server vouches for.
func enableKubernetesAuth(t *testing.T, c *vault.Client) (token string, reviews *atomic.Int64) {
	t.Helper()
	reviews = &atomic.Int64{}
	reviewer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		reviews.Add(1)
		_, _ = io.WriteString(w, `{"status":{"authenticated":true,"user":{"username":"system:serviceaccount:ops:trimtab","uid":"1"}}}`)
	}))
	t.Cleanup(reviewer.Close)
	succeeds(t, c.Sys().EnableAuthWithOptions("kubernetes", &vault.EnableAuthOptions{Type: "kubernetes"}))
	succeeds(t, c.Sys().PutPolicy("shop", `
path "secret/data/shop/*"     { capabilities = ["create", "read", "update"] }
path "secret/metadata/shop/*" { capabilities = ["create", "read", "update", "delete"] }`))
	_, err := c.Logical().Write("auth/kubernetes/config", map[string]any{"kubernetes_host": reviewer.URL, "disable_local_ca_jwt": true})
	succeeds(t, err)
	_, err = c.Logical().Write("auth/kubernetes/role/trimtab", map[string]any{
		"bound_service_account_names": "trimtab", "bound_service_account_namespaces": "ops", "token_policies": "shop",
	})
	succeeds(t, err)
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	return encode(`{"alg":"RS256"}`) + "." +
		encode(`{"iss":"test","sub":"trimtab","kubernetes.io":{"namespace":"ops","serviceaccount":{"name":"trimtab","uid":"1"}}}`) + "." + encode("unchecked"), reviews
}

// A vaultFront counts the requests that pass through it, by method and path.
type vaultFront struct {
	URL string

	mu    sync.Mutex
	calls map[string]int
}

func newVaultFront(t *testing.T, v *vault.Client) *vaultFront {
	target, err := url.Parse(v.Address())
	succeeds(t, err)
	f, proxy := &vaultFront{calls: map[string]int{}}, httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		f.calls[r.Method+" "+r.URL.Path]++
		f.mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

// count sums the requests that begin with a prefix.
func (f *vaultFront) count(prefix string) (n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for call, times := range f.calls {
		if strings.HasPrefix(call, prefix) {
			n += times
		}
	}
	return n
}

// A storeUnderTest is a StoreConfig, and a look at the entry that a cluster of the same name has in it.
type storeUnderTest struct {
	name, spec string
	// polls counts Trimtab's reads of the entry.
	polls func() int
	read  func() (password string, versions int)
}

func (s storeUnderTest) manifest(revision string) string {
	return fmt.Sprintf(`---
apiVersion: aws.crossplane.io/v1alpha1
kind: StoreConfig
metadata: {name: %[1]s}
spec: {defaultScope: shop, %[2]s}
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: %[1]s, annotations: {trimtab.io/password-revision: "%[3]s"}}
spec:
  forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, skipFinalSnapshot: true}
  publishConnectionDetailsTo: {name: %[1]s, configRef: {name: %[1]s}, metadata: {labels: {team: shop}}}
`, s.name, s.spec, revision)
}

func realStores(t *testing.T, v *vault.Client, front *vaultFront, server *moto.Server) []storeUnderTest {
	reads := func(path string) func() int {
		return func() int { return front.count("GET /v1/" + path) }
	}
	inVault := func(settings string) string {
		return "type: Vault, vault: {server: '" + front.URL + "', " + settings + "}"
	}
	version2 := func(name string) func() (string, int) {
		return func() (string, int) {
			if entry, err := v.KVv2("secret").Get(t.Context(), "shop/"+name); err == nil {
				return fmt.Sprint(entry.Data["password"]), entry.VersionMetadata.Version
			}
			return "", 0
		}
	}
	const tokenFile = "auth: {method: Token, token: {source: Filesystem, fs: {path: token}}}"
	return []storeUnderTest{
		{"current", inVault("mountPath: secret/, " + tokenFile), reads("secret/data/shop/current"), version2("current")},
		{"pod", inVault("mountPath: secret, auth: {method: Kubernetes, kubernetes: {role: trimtab, serviceAccountTokenSource: {source: Filesystem, fs: {path: jwt}}}}"), reads("secret/data/shop/pod"), version2("pod")},
		{"older", inVault("mountPath: older, version: v1, " + tokenFile), reads("older/shop/older"), func() (string, int) {
			if entry, err := v.KVv1("older").Get(t.Context(), "shop/older"); err == nil {
				return fmt.Sprint(entry.Data["password"]), 0
			}
			return "", 0
		}},
		{"aws", "type: SecretsManager, secretsManager: {region: us-east-1, providerConfigRef: {name: moto}}", func() int {
			return server.Count("GetSecretValue") / 2 // The entry, and the record.
		}, func() (string, int) {
			api := secretsmanager.NewFromConfig(server.Config)
			value, err := api.GetSecretValue(t.Context(), &secretsmanager.GetSecretValueInput{SecretId: new("shop/aws")})
			if err != nil {
				return "", 0
			}
			versions, err := api.ListSecretVersionIds(t.Context(), &secretsmanager.ListSecretVersionIdsInput{SecretId: value.ARN, IncludeDeprecated: new(true)})
			succeeds(t, err)
			var details struct{ Password string }
			succeeds(t, json.Unmarshal([]byte(*value.SecretString), &details))
			return details.Password, len(versions.Versions)
		}},
	}
}

// The clusters are the sandbox's, which can say what their passwords are.
func TestRealStoresPublishRotateAndRemove(t *testing.T) {
	t.Parallel()
	v, server := stores.StartVault(t), moto.Start(t)
	toVault := newVaultFront(t, v)
	succeeds(t, v.Sys().Mount("older", &vault.MountInput{Type: "kv"}))
	jwt, reviews := enableKubernetesAuth(t, v)
	cloud, err := sandbox.New(sandbox.Options{Transition: new(time.Duration(0))})
	succeeds(t, err)
	front := httptest.NewServer(cloud)
	defer front.Close()

	u := binary.NewUser(t, append(binary.AWSEnv(front.URL), "TRIMTAB_LOG_LEVEL=debug")...)
	u.Write("jwt", jwt)
	u.Write("token", "expired\n")
	all := realStores(t, v, toVault, server)
	manifests := func(revision string) string {
		text := "apiVersion: aws.crossplane.io/v1beta1\nkind: ProviderConfig\nmetadata: {name: moto}\n" +
			"spec: {credentials: {source: None}, endpoint: {url: {type: Static, static: '" + server.URL + "'}}}\n"
		for _, s := range all {
			text += s.manifest(revision)
		}
		return u.Write("stack.yaml", text)
	}
	secrets, output := []string{stores.VaultRootToken, jwt}, ""
	run := func(args ...string) {
		result := u.OK(args...)
		output += result.Stdout + result.Stderr
	}
	check := func(versions int) {
		t.Helper()
		for _, s := range all {
			password, n := s.read()
			if password == "" || password != cloud.RDS.Password(s.name) || (n != versions && s.name != "older") {
				t.Fatalf("%s holds %q in %d versions, want %q in %d", s.name, password, n, cloud.RDS.Password(s.name), versions)
			}
			secrets = append(secrets, password)
		}
	}

	up := u.Start("up", "--poll", "1s").Await("is up")
	output += u.Run("apply", "-f", manifests("1")).Exits(1).Prints("permission denied").Stderr
	u.Write("token", stores.VaultRootToken+"\n")
	run("apply", "-f", "stack.yaml")
	check(1)
	server.TakeWrites()
	written, signIns := toVault.count("P"), reviews.Load() // PUT, POST and PATCH.
	awaitPolls(t, all, 20)
	if writes := server.TakeWrites(); len(writes) > 0 || toVault.count("P") != written || signIns == 0 {
		t.Errorf("quiet polls wrote %v to Secrets Manager and %d times to Vault, after %d sign-ins", writes, toVault.count("P")-written, signIns)
	}
	check(1)
	run("apply", "-f", manifests("2"))
	check(2)
	run("get", "secrets", "-A", "-o", "wide")
	run("get", "dbclusters", "-o", "yaml")
	run("describe", "dbcluster", "current")
	run("plan", "-f", manifests("3"))
	run("delete", "--yes", "-f", "stack.yaml")
	output += up.Stop(os.Interrupt).Stderr

	for _, path := range []string{"secret/metadata/shop", "older/shop"} {
		if left, err := v.Logical().List(path); err != nil || left != nil {
			t.Errorf("left in %s: %v, %v", path, left, err)
		}
	}
	if left, err := secretsmanager.NewFromConfig(server.Config).ListSecrets(t.Context(), nil); err != nil || len(left.SecretList) > 0 {
		t.Errorf("left in Secrets Manager: %v, %v", left, err)
	}
	checkNoLeak(t, u, output, secrets)
}

func awaitPolls(t *testing.T, all []storeUnderTest, n int) {
	t.Helper()
	until := make([]int, len(all))
	for i, s := range all {
		until[i] = s.polls() + n
	}
	for i, s := range all {
		binary.Eventually(t, "each store has been polled", func() bool { return s.polls() >= until[i] })
	}
}

// checkNoLeak searches the commands' output and the log files.
func checkNoLeak(t *testing.T, u *binary.User, output string, secrets []string) {
	t.Helper()
	logs, _ := filepath.Glob(filepath.Join(u.Dir, ".trimtab", "*.log*"))
	for _, name := range logs {
		text, err := os.ReadFile(name)
		succeeds(t, err)
		output += string(text)
	}
	if !regexp.MustCompile(`level\W+DEBUG`).MatchString(output) {
		t.Error("no debug log was searched")
	}
	for _, secret := range secrets {
		if strings.Contains(output, secret) {
			t.Errorf("%q leaked", secret)
		}
	}
}

func TestVaultExampleAndItsMistakes(t *testing.T) {
	t.Parallel()
	v := stores.StartVault(t)
	succeeds(t, v.Sys().Mount("older", &vault.MountInput{Type: "kv"}))
	example, err := os.ReadFile(binary.Root("examples/vault/vault.yaml"))
	succeeds(t, err)
	u := binary.NewUser(t, "VAULT_TOKEN="+stores.VaultRootToken)
	const exampleServer = "http://127.0.0.1:8200"
	if !strings.Contains(string(example), "server: "+exampleServer) {
		t.Fatal("the example names another server, which this test would not replace")
	}
	u.Write("vault.yaml", strings.ReplaceAll(string(example), exampleServer, v.Address()))
	apply := func() binary.Result { return u.Run("apply", "--sandbox", "-f", "vault.yaml") }

	var mistakes strings.Builder
	explanations := map[string]string{
		"absent/":                  "no handler for route",
		"secret/\n    version: v1": "it is a key-value engine v2: set vault.version",
		"older/":                   "it is a key-value engine v1: set vault.version",
		"secret/teams/":            `the engine is mounted at "secret/"`,
		"cubbyhole/":               "give a key-value engine",
	}
	for mount := range explanations {
		name := fmt.Sprint("name: n", mistakes.Len())
		mistakes.WriteString("---\n" + strings.NewReplacer("mountPath: secret/", "mountPath: "+mount, "name: vault", name, "name: invoices", name,
			exampleServer, v.Address()).Replace(string(example)))
	}
	u.Run("apply", "--sandbox", "-f", u.Write("mistakes.yaml", mistakes.String())).Exits(1).Prints(slices.Collect(maps.Values(explanations))...)
	u.OK("delete", "--yes", "--sandbox", "-f", "mistakes.yaml")
	if written, err := v.Logical().List("older"); err != nil || written != nil {
		t.Errorf("a wrong version wrote %v, %v", written, err)
	}

	kv := v.KVv2("secret")
	_, err = kv.Put(t.Context(), "shop/invoices", map[string]any{"password": "theirs"})
	succeeds(t, err)
	apply().Exits(1).Prints(`entry "invoices" exists`)
	if entry, err := kv.Get(t.Context(), "shop/invoices"); err != nil || entry.Data["password"] != "theirs" {
		t.Fatalf("their entry became %v, %v", entry, err)
	}
	succeeds(t, kv.DeleteMetadata(t.Context(), "shop/invoices"))
	apply().Exits(0)
	first, err := kv.Get(t.Context(), "shop/invoices")
	succeeds(t, err)

	succeeds(t, kv.Delete(t.Context(), "shop/invoices"))
	apply().Exits(0)
	if again, err := kv.Get(t.Context(), "shop/invoices"); err != nil || again.Data["password"] != first.Data["password"] {
		t.Errorf("a deleted version came back as %v, %v", again, err)
	}

	// As when the mount's delete_version_after runs out, the entry and the record both go.
	versions := map[string]int{}
	for name := range stores.InVault(t, v, "secret", "v2", "shop") {
		latest, err := kv.Get(t.Context(), "shop/"+name)
		succeeds(t, err)
		succeeds(t, kv.Delete(t.Context(), "shop/"+name))
		if name != "invoices" {
			versions["shop/"+name] = latest.VersionMetadata.Version
		}
	}
	refusal := apply().Exits(1)
	if entry, err := kv.Get(t.Context(), "shop/invoices"); err != nil || entry.Data != nil || len(versions) != 1 {
		t.Errorf("with the records %v deleted, the entry became %v, %v", versions, entry, err)
	}
	for record, version := range versions {
		refusal.Prints(fmt.Sprintf("vault kv undelete -versions=%d secret/%s", version, record))
		succeeds(t, kv.Undelete(t.Context(), record, []int{version}))
	}
	apply().Exits(0)
	if again, err := kv.Get(t.Context(), "shop/invoices"); err != nil || again.Data["password"] != first.Data["password"] {
		t.Errorf("after the undelete, the entry is %v, %v", again, err)
	}
	u.OK("delete", "--yes", "--sandbox", "-f", "vault.yaml")
}
