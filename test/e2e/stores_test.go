package e2e

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/providers/aws"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const toEntry = "publishConnectionDetailsTo: {name: db}"

func storeDoc(name, spec string) string {
	return document("aws", "v1alpha1", "StoreConfig", name, spec)
}

func toText(values ...any) string {
	text, _ := json.Marshal(values)
	return string(text)
}

// secretsHolding names the Secrets in which a text occurs.
func (e *env) secretsHolding(text string) (names []string) {
	var list corev1.SecretList
	must(e.t, e.client.List(e.ctx, &list))
	for _, secret := range list.Items {
		if strings.Contains(toText(e.Secret(secret.Namespace, secret.Name)), text) {
			names = append(names, secret.Name)
		}
	}
	return names
}

func TestPasswordLivesInVaultAloneAndSurvivesAnOutage(t *testing.T) {
	for _, scope := range []string{"", "default/"} {
		t.Run("in "+scope, func(t *testing.T) {
			e, vault := newEnv(t, withKinds("DBCluster")), newFakeVault(t)
			vault.Down.Store(true)
			e.Cloud.Inject(sim.Fault{Operation: "CreateDBCluster", Times: 1, After: func(sim.Call) { vault.Down.Store(true) }})
			cluster, store := e.Apply(vault.Config(scope+"default", "token") + databaseDoc(scope+"db", toEntry))[0], "StoreConfig/"+scope+"default"
			e.statusHolds(cluster, "Vault is sealed")
			if writes := e.CloudWrites(); len(writes) > 0 {
				t.Fatalf("wrote %v with nowhere to keep the password", writes)
			}

			vault.Down.Store(false)
			e.Eventually("the create, and the second outage", vault.Down.Load, cluster)
			e.Polls(2, cluster)
			e.Stop()
			vault.Down.Store(false)
			e.Settled(cluster)
			password := e.Cloud.RDS.Password("db")
			if got := vault.Entries()["shop/db"].Data; got["password"] != password || got["endpoint"] == "" || len(e.secretsHolding(password)) > 0 {
				t.Fatalf("the entry is %v, and the password is in Secrets %v", got, e.secretsHolding(password))
			}
			before := toText(vault.Entries())
			e.Polls(20, cluster)

			e.Patch(cluster, "spec: {managementPolicies: [Observe, Create, Update, LateInitialize]}")
			e.Delete(cluster)
			e.Gone(cluster)
			e.Settled(e.Apply(databaseDoc(scope+"db", toEntry))...)
			if after := toText(vault.Entries()); after != before || e.Cloud.RDS.Password("db") != password {
				t.Fatalf("polls, orphaning and coming back changed the store from %s to %s", before, after)
			}

			e.Eventually("the token to be held", func() bool { return len(e.Object("Secret/default/vault-token").GetFinalizers()) > 0 }, store)
			e.Delete("Secret/default/vault-token", store, cluster)
			e.Gone(cluster, store, "Secret/default/vault-token")
			if left := vault.Entries(); len(left) > 0 {
				t.Errorf("left in Vault: %v", left)
			}
		})
	}
}

func TestPasswordFollowsEditsOfWhereItIsPublished(t *testing.T) {
	e, vault := newEnv(t, withKinds("DBCluster")), newFakeVault(t)
	const cluster = "DBCluster/db"
	e.Settled(e.Apply(vault.Config("default", "token") + storeDoc("local", "defaultScope: default") + databaseDoc("db", ""))...)
	password := e.Cloud.RDS.Password("db")
	for _, step := range []struct {
		target           string
		inVault, secrets int
	}{
		{"{name: db}", 2, 0},
		{"{name: renamed}", 2, 0},
		{"{configRef: {name: local}, metadata: {labels: {team: shop}, annotations: {note: a}, type: Opaque}}", 0, 2},
	} {
		e.Patch(cluster, "spec: {publishConnectionDetailsTo: "+step.target+"}")
		e.Settled(cluster)
		n := 0
		for _, entry := range vault.Entries() {
			if entry.Data["password"] == password {
				n++
			}
		}
		if secrets := e.secretsHolding(password); n != step.inVault || len(secrets) != step.secrets {
			t.Fatalf("after %s the password is in %d entries and in Secrets %v", step.target, n, secrets)
		}
	}
	entry := e.Object("Secret/default/renamed")
	if entry.GetLabels()["team"] != "shop" || entry.GetAnnotations()["note"] != "a" || entry.Object["type"] != "Opaque" || e.Cloud.RDS.Password("db") != password {
		t.Errorf("got the entry %v", entry.Object["metadata"])
	}
	e.Quiet(3, cluster)
}

func TestFormerStoreStaysUntilThePasswordHasMovedOut(t *testing.T) {
	e, vault := newEnv(t, withKinds("DBCluster")), newFakeVault(t)
	const cluster = "DBCluster/db"
	e.Settled(e.Apply(vault.Config("default", "token") + storeDoc("local", "defaultScope: default") + databaseDoc("db", toEntry))...)
	e.statusHolds("StoreConfig/default", "users: 1")
	vault.Down.Store(true)
	e.Patch(cluster, "spec: {publishConnectionDetailsTo: {configRef: {name: local}}}")
	e.statusHolds("StoreConfig/local", "users: 1")
	e.Delete("StoreConfig/default")
	e.statusHolds("StoreConfig/default", "still used by "+cluster)

	vault.Down.Store(false)
	e.Settled(cluster)
	e.Gone("StoreConfig/default")
	if got := e.Secret("default", "db")["password"]; got != e.Cloud.RDS.Password("db") || len(vault.Entries()) > 0 {
		t.Errorf("the new entry holds %q, and Vault %v", got, vault.Entries())
	}
}

func TestEntryStaysWhileItsNewNameIsTaken(t *testing.T) {
	e := newEnv(t, withKinds("User"))
	user := e.Apply(storeDoc("default", "defaultScope: default") + secretDoc("default", "taken", "theirs") + iamDoc("User", "app", "forProvider: {}, "+toEntry))[0]
	e.Settled(user)
	e.Patch(user, "spec: {publishConnectionDetailsTo: {name: taken}}")
	e.Says(user, common.OutlookWaiting, `entry "taken" exists`)
	if e.Secret("default", "db")["arn"] == "" {
		t.Error("the old entry went with no new one in its place")
	}
	e.Delete(user)
	e.Gone(user, "Secret/default/db")
}

func TestObjectThatNeverReachedTheCloudGoesWithoutItsStore(t *testing.T) {
	e, vault := newEnv(t, withKinds("DBCluster")), newFakeVault(t)
	vault.Down.Store(true)
	cluster := e.Apply(vault.Config("default", "token") + databaseDoc("db", toEntry))[0]
	e.statusHolds(cluster, "Vault is sealed")
	e.Delete(cluster)
	e.Gone(cluster)
}

func TestSandboxLeavesTheEntryOfItsRealNamesakeAlone(t *testing.T) {
	e, vault := newEnv(t, withKinds("User")), newFakeVault(t)
	manifests := vault.Config("default", "token") + iamDoc("User", "app", "forProvider: {}, "+toEntry)
	e.Settled(e.Apply(awsConfigDoc("default", "credentials: {source: None}"+e.withoutSandboxMode()) + manifests)...)
	before := toText(vault.Entries())
	e.Stop()
	must(t, e.wipe())

	e.Options.Clouds.SandboxURL = e.URL
	user := e.Apply(manifests)[0]
	e.Says(user, common.OutlookWaiting, "so it is left alone")
	e.Delete(user)
	e.Gone(user)
	if after := toText(vault.Entries()); after != before {
		t.Errorf("changed from %s to %s", before, after)
	}
}

func TestVaultIsReachedWithItsCABundleAndNamespace(t *testing.T) {
	e, vault := newEnv(t, withKinds("User")), newFakeVault(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Vault-Namespace") != "teams/shop" || r.Header.Get("X-Vault-Token") != "token" {
			t.Errorf("got the headers %v", r.Header)
		}
		vault.handler.ServeHTTP(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	user := e.Apply(secretDoc("default", "token", "\ufefftoken\r\n") + secretDoc("default", "ca", string(ca)) + iamDoc("User", "app", "forProvider: {}, "+toEntry) +
		storeDoc("default", "type: Vault, defaultScope: shop, vault: {server: '"+server.URL+"', namespace: teams/shop, mountPath: secret, "+
			"auth: {method: Token, token: "+fromSecret("default", "token")+"}}"))[0]
	e.Says(user, common.OutlookWaiting, "certificate")
	e.Patch("StoreConfig/default", "spec: {vault: {caBundle: "+fromSecret("default", "ca")+"}}")
	e.Settled(user)
	if vault.Entries()["shop/db"].Data["arn"] == "" {
		t.Errorf("Vault holds %v", vault.Entries())
	}
}

func TestEntryMetadataThatCannotApplyIsRefused(t *testing.T) {
	e, vault := newEnv(t, withKinds("User")), newFakeVault(t)
	e.Apply(vault.Config("vault", "token") + storeDoc("default", "defaultScope: default"))
	for name, c := range map[string][2]string{
		"token":    {"metadata: {type: kubernetes.io/service-account-token}", "would have Kubernetes issue a token"},
		"reserved": {"metadata: {labels: {trimtab.io/kept: 'true'}}", "is reserved"},
		"vault":    {"metadata: {annotations: {a: b}}, configRef: {name: vault}", "Kubernetes stores only"},
	} {
		user := e.Apply(iamDoc("User", name, "forProvider: {}, publishConnectionDetailsTo: {name: "+name+", "+c[0]+"}"))[0]
		e.Says(user, common.OutlookStuck, c[1])
	}
}

func TestEntryInAnotherCluster(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	other := &env{plane: takePlane(t, false), t: t, ctx: e.ctx}
	c := other.Config
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: "a",
		Contexts:       map[string]*clientcmdapi.Context{"a": {Cluster: "a", AuthInfo: "a"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"a": {Server: c.Host, CertificateAuthorityData: c.CAData, TLSServerName: c.ServerName}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{"a": {Token: c.BearerToken, ClientCertificateData: c.CertData, ClientKeyData: c.KeyData}},
	})
	must(t, err)
	refs := e.Apply(secretDoc("default", "kubeconfig", string(kubeconfig)) + databaseDoc("db", toEntry) +
		storeDoc("default", "defaultScope: default, kubernetes: {auth: "+fromSecret("default", "kubeconfig")+"}"))
	e.Settled(refs...)
	password := e.Cloud.RDS.Password("db")
	if other.Secret("default", "db")["password"] != password || len(e.secretsHolding(password)) > 0 {
		t.Errorf("the password is here in %v and there in %v", e.secretsHolding(password), other.secretsHolding(password))
	}
	e.Delete(refs...)
	e.Gone(refs...)
	if left := other.secretsHolding(password); len(left) > 0 {
		t.Errorf("left in the other cluster: %v", left)
	}
}

func TestSecretsManagerEntryIsOwnedAndComesBack(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	session, err := aws.NewConnector(aws.Options{SandboxURL: e.URL}).Session(e.ctx, aws.Settings{}, "eu-west-1")
	must(t, err)
	api := aws.Client(session, secretsmanager.NewFromConfig)
	valueOf := func(id string) string {
		if out, err := api.GetSecretValue(e.ctx, &secretsmanager.GetSecretValueInput{SecretId: &id}); err == nil {
			return *out.SecretString
		}
		return ""
	}
	_, err = api.CreateSecret(e.ctx, &secretsmanager.CreateSecretInput{Name: new("shop/taken"), SecretString: new("theirs")})
	must(t, err)
	refs := e.Apply(storeDoc("default", "type: SecretsManager, defaultScope: shop, secretsManager: {region: eu-west-1, kmsKeyId: alias/shop}") +
		databaseDoc("db", toEntry) + databaseDoc("clash", "publishConnectionDetailsTo: {name: taken}"))
	e.Says(refs[1], common.OutlookWaiting, `entry "taken" exists`)
	e.Settled(refs[0])
	e.Quiet(3, refs[0])
	if described, err := api.DescribeSecret(e.ctx, &secretsmanager.DescribeSecretInput{SecretId: new("shop/db")}); err != nil || toText(described.KmsKeyId) != `["alias/shop"]` {
		t.Errorf("not encrypted with the store's key: %s, %v", toText(described), err)
	}

	_, err = api.DeleteSecret(e.ctx, &secretsmanager.DeleteSecretInput{SecretId: new("shop/db")})
	must(t, err)
	e.Eventually("the entry to be restored", func() bool {
		return strings.Contains(valueOf("shop/db"), `"password":"`+e.Cloud.RDS.Password("db")+`"`)
	}, refs[0])

	// A refusal by the store does not show that there is nothing to remove.
	mend := e.Cloud.Inject(sim.Fault{Operation: "GetSecretValue", Code: "DecryptionFailure"})
	e.Delete(refs...)
	e.statusHolds(refs[0], "DecryptionFailure", "reason: Deleting")
	mend()
	e.Gone(refs...)
	if ours, theirs := valueOf("shop/db"), valueOf("shop/taken"); ours != "" || theirs != "theirs" {
		t.Errorf("left %q of ours and %q of theirs", ours, theirs)
	}
}

func TestBadStoresAndNamesAreRefused(t *testing.T) {
	e := newEnv(t)
	vault := func(mount string) string {
		return storeDoc("a", "type: Vault, defaultScope: a, vault: {server: '"+e.URL+"', mountPath: '"+mount+"', auth: {method: Token, token: {source: None}}}")
	}
	for manifest, want := range map[string]string{
		storeDoc("a", "defaultScope: a, type: Plugin, plugin: {endpoint: a}"): "built-in types Kubernetes, Vault and SecretsManager",
		storeDoc("a", "defaultScope: a, type: Vault"):                         "type Vault and the vault block go together",
		storeDoc("a", "defaultScope: a/../b"):                                 "spec.defaultScope",
		vault("secret/../sys"):                                                "spec.vault.mountPath",
		databaseDoc("a", "publishConnectionDetailsTo: {name: ../b}"):          "cannot leave the store's scope",
		databaseDoc("a", "publishConnectionDetailsTo: {name: a/b}"):           "cannot leave the store's scope",
		databaseDoc("a", "publishConnectionDetailsTo: {name: '%2e%2e'}"):      "cannot leave the store's scope",
	} {
		if err := e.TryApply(manifest); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", manifest, err, want)
		}
	}
}
