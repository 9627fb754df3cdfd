package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"golang.org/x/text/encoding/unicode"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	teamAccount  = "222222222222"
	otherAccount = "333333333333"
)

// document writes a manifest. name is namespace/name for the namespaced twin of group.
func document(group, version, kind, name, spec string) string {
	namespace, local, namespaced := strings.Cut(name, "/")
	if namespaced {
		name = local + ", namespace: " + namespace
	}
	if namespaced || kind == binding.KindClusterProviderConfig {
		group += ".m"
	}
	return fmt.Sprintf("\n---\napiVersion: %s.crossplane.io/%s\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", group, version, kind, name, spec)
}

func awsConfigDoc(name, spec string) string {
	return document("aws", "v1beta1", "ProviderConfig", name, spec)
}

func secretDoc(namespace, name, value string) string {
	return fmt.Sprintf("\n---\napiVersion: v1\nkind: Secret\nmetadata: {namespace: %s, name: %s}\nstringData: {value: %q}\n", namespace, name, value)
}

func fromSecret(namespace, name string) string {
	return fmt.Sprintf("{source: Secret, secretRef: {namespace: %s, name: %s, key: value}}", namespace, name)
}

func databaseDoc(name, spec string) string {
	return document("rds.aws", "v1alpha1", "DBCluster", name,
		"forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, skipFinalSnapshot: true}, "+spec)
}

func usingConfig(name, config string) string {
	if strings.Contains(name, "/") {
		return "providerConfigRef: {kind: ProviderConfig, name: " + config + "}"
	}
	return "providerConfigRef: {name: " + config + "}"
}

func shareDoc(name, config string) string {
	return document("ram.aws", "v1alpha1", "ResourceShare", name,
		"forProvider: {region: us-east-1, name: "+filepath.Base(name)+"}, "+usingConfig(name, config))
}

func assuming(account string) string {
	return "assumeRole: {roleARN: 'arn:aws:iam::" + account + ":role/OrganizationAccountAccessRole'}"
}

// keysFor returns a credentials file for an account of the sandbox.
func (e *env) keysFor(account string) string {
	c, err := e.Cloud.Mint(account)
	must(e.t, err)
	return "[default]\naws_access_key_id = " + c.AccessKeyID + "\naws_secret_access_key = " + c.SecretAccessKey + "\n"
}

// withoutSandboxMode makes the configs' own credentials and endpoints count. It returns the endpoint to give them.
func (e *env) withoutSandboxMode() string {
	e.Options.Clouds = binding.CloudOptions{}
	return ", endpoint: {url: {type: Static, static: '" + e.URL + "'}}"
}

// statusHolds waits until the status of an object of any kind holds all the texts.
func (e *env) statusHolds(ref string, texts ...string) {
	e.t.Helper()
	e.Eventually(fmt.Sprintf("the status of %s to hold %q", ref, texts), func() bool {
		obj := e.Object(ref)
		if obj == nil {
			return false
		}
		status, _ := yaml.Marshal(obj.Object["status"])
		flat := strings.Join(strings.Fields(string(status)), " ")
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(flat, text) })
	}, ref)
}

func (e *env) accountOf(ref string) string {
	account, _, _ := strings.Cut(e.Get(ref).GetAnnotations()[common.AnnotationLocation], "/")
	return account
}

func TestCredentialsComeFromEverySource(t *testing.T) {
	e := newEnv(t, withKinds("ResourceShare"))
	endpoint, dir := e.withoutSandboxMode(), t.TempDir()
	must(t, os.WriteFile(dir+"/keys", []byte(e.keysFor(teamAccount)), 0o600))
	must(t, os.WriteFile(dir+"/token", []byte("a.b.c\n"), 0o600))
	saved, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(e.keysFor(otherAccount), "\n", "\r\n"))
	must(t, err)
	must(t, os.WriteFile(dir+"/utf16", []byte(saved), 0o600))
	// t.Setenv refuses a parallel test, and no other test reads this name.
	must(t, os.Setenv("EVERY_SOURCE_KEYS", e.keysFor(otherAccount)))
	e.Apply(secretDoc("default", "keys", e.keysFor(teamAccount)))
	secret := "credentials: " + fromSecret("default", "keys")
	role := func(account string) string {
		return "'arn:aws:iam::" + account + ":role/OrganizationAccountAccessRole'"
	}
	configs := map[string]struct{ spec, account string }{
		"secret": {secret + endpoint, teamAccount},
		"file":   {"credentials: {source: Filesystem, fs: {path: " + dir + "/keys}}" + endpoint, teamAccount},
		"utf16":  {"credentials: {source: Filesystem, fs: {path: " + dir + "/utf16}}" + endpoint, otherAccount},
		"env":    {"credentials: {source: Environment, env: {name: EVERY_SOURCE_KEYS}}" + endpoint, otherAccount},
		"older":  {secret + ", externalID: ticket, assumeRoleARN: " + role(otherAccount) + endpoint, otherAccount},
		"chain":  {secret + ", assumeRoleChain: [{roleARN: " + role(otherAccount) + "}], " + assuming("444444444444") + endpoint, "444444444444"},
		"built":  {"credentials: {source: ProviderConfig, providerConfigRef: {name: older}}, " + assuming("555555555555"), "555555555555"},
		"web": {"credentials: {source: InjectedIdentity}, assumeRoleWithWebIdentity: {roleARN: " + role("666666666666") +
			", tokenConfig: {source: Filesystem, fs: {path: " + dir + "/token}}}" + endpoint, "666666666666"},
	}
	for name, c := range configs {
		e.Apply(awsConfigDoc(name, c.spec) + shareDoc(name, name))
	}
	for name, c := range configs {
		e.Settled("ResourceShare/" + name)
		e.statusHolds("ProviderConfig/"+name, c.account, "reason: Available", "users:")
		if got := e.accountOf("ResourceShare/" + name); got != c.account {
			t.Errorf("%s acted in account %s, want %s", name, got, c.account)
		}
	}

	// New keys take effect without a restart.
	keys := e.keysFor(teamAccount)
	signers := func() (n int) {
		for _, call := range e.Cloud.Log("GetCallerIdentity") {
			if strings.Contains(keys, call.AccessKey) {
				n++
			}
		}
		return n
	}
	must(t, os.WriteFile(dir+"/keys", []byte(keys), 0o600))
	e.Eventually("the file's new key to be used", func() bool { return signers() > 0 })
	keys = e.keysFor(teamAccount)
	e.Apply(secretDoc("default", "keys", keys))
	e.Eventually("the Secret's new key to be used", func() bool { return signers() > 0 })
}

func TestConfigsSayWhyTheyDoNotWork(t *testing.T) {
	e := newEnv(t, withKinds("ResourceShare"))
	endpoint := e.withoutSandboxMode()
	e.Cloud.Inject(sim.Fault{Failure: sim.BadCredentials})
	builtOn := func(base string) string {
		return "credentials: {source: ProviderConfig, providerConfigRef: {name: " + base + "}}"
	}
	e.Apply(secretDoc("default", "keys", e.keysFor(teamAccount)) + shareDoc("lost", "absent") + shareDoc("circular", "a") +
		awsConfigDoc("wrong", "credentials: "+fromSecret("default", "keys")+endpoint) +
		awsConfigDoc("no-secret", "credentials: "+fromSecret("default", "absent")+endpoint) +
		awsConfigDoc("a", builtOn("b")) + awsConfigDoc("b", builtOn("a")))

	e.statusHolds("ProviderConfig/wrong", "Unavailable", "InvalidClientTokenId", "check the credentials")
	e.statusHolds("ProviderConfig/no-secret", "Secret default/absent does not exist")
	e.Says("ResourceShare/lost", common.OutlookWaiting, "ProviderConfig/absent of aws.crossplane.io does not exist")
	e.Says("ResourceShare/circular", common.OutlookWaiting, "cycle, ProviderConfig/a needs ProviderConfig/b needs ProviderConfig/a")
	e.Cloud.ClearFaults()
	e.statusHolds("ProviderConfig/wrong", "reason: Available", teamAccount)
}

func TestConfigFollowsTheOneThatItBuildsOn(t *testing.T) {
	e := newEnv(t, withKinds("User"))
	const identity = "credentials: {source: InjectedIdentity}, "
	e.Apply(awsConfigDoc("base", identity+assuming(teamAccount)) + awsConfigDoc("built", "credentials: {source: ProviderConfig, providerConfigRef: {name: base}}"))
	e.statusHolds("ProviderConfig/built", teamAccount)
	e.Apply(awsConfigDoc("base", identity+assuming(otherAccount)))
	e.statusHolds("ProviderConfig/built", otherAccount)
}

func TestConfigFieldsThatWouldDoNothingAreRefused(t *testing.T) {
	e := newEnv(t, withKinds("DBCluster"))
	const identity, role = "credentials: {source: InjectedIdentity}, ", "roleARN: 'arn:aws:iam::222222222222:role/a'"
	url := "url: {type: Static, static: '" + e.URL + "'"
	for spec, want := range map[string]string{
		"credentials: {source: InjectedIdentity, secretRef: {namespace: a, name: a, key: a}}":   "source Secret and secretRef go together",
		"credentials: {source: Environment, env: {name: A}, fs: {path: a}}":                     "source Filesystem and fs go together",
		identity + "externalID: ticket":                                                         "externalID needs a role",
		identity + "assumeRole: {" + role + ", tags: [{key: a, value: b}, {key: a, value: c}]}": "duplicate",
		identity + "endpoint: {" + url + ", dynamic: {protocol: http, host: localhost}}}":       "only static for type Static",
		identity + "endpoint: {" + url + "}, partitionId: china}":                               "spec.endpoint.partitionId",
		identity + "endpoint: {" + url + "}, signingMethod: s3v4}":                              "can only be v4",
	} {
		if err := e.TryApply(awsConfigDoc("a", spec)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
	const optional = "{name: a, policy: {resolution: Optional}}"
	e.Apply(databaseDoc("config", "providerConfigRef: "+optional) + databaseDoc("store", "publishConnectionDetailsTo: {name: a, configRef: "+optional+"}"))
	e.Says("DBCluster/config", common.OutlookStuck, "spec.providerConfigRef.policy.resolution cannot be Optional")
	e.Says("DBCluster/store", common.OutlookStuck, "configRef.policy.resolution cannot be Optional")
}

func TestGoogleConfigShowsItsProject(t *testing.T) {
	e := newEnv(t, withKinds("GlobalAddress"))
	e.withoutSandboxMode()
	e.Apply(secretDoc("default", "token", "ya29.token\n") + document("gcp", "v1beta1", "ProviderConfig", "default",
		"projectID: shop-prod, clientOptions: {endpoint: '"+e.URL+"'}, credentials: "+fromSecret("default", "token")))
	e.Settled(e.Apply(document("compute.gcp", "v1beta1", "GlobalAddress", "front", "forProvider: {}"))...)
	e.statusHolds("ProviderConfig.gcp/default", "project: shop-prod", "reason: Available", "users: 1")
	if got := e.Cloud.Log()[0].AccessKey; got != "ya29.token" {
		t.Errorf("called with token %q", got)
	}
}

func TestConfigAndItsSecretOutliveTheirUsers(t *testing.T) {
	for _, scope := range []string{"", "default/"} {
		t.Run("in "+scope, func(t *testing.T) {
			e := newEnv(t, withKinds("DBCluster"))
			config, cluster := "ProviderConfig/"+scope+"team", "DBCluster/"+scope+"db"
			e.Settled(e.Apply(secretDoc("default", "keys", e.keysFor(teamAccount)) +
				awsConfigDoc(scope+"team", "credentials: "+fromSecret("default", "keys")+e.withoutSandboxMode()) +
				databaseDoc(scope+"db", usingConfig(scope, "team")))...)
			e.Eventually("the Secret to be held", func() bool { return len(e.Object("Secret/default/keys").GetFinalizers()) > 0 })

			e.Cloud.SetTransition(time.Hour)
			e.Delete("Secret/default/keys", config)
			must(t, e.client.Delete(e.ctx, e.blank(cluster), client.PropagationPolicy(metav1.DeletePropagationForeground)))
			e.statusHolds(config, "still used by "+cluster)
			e.Eventually("the delete call", func() bool { return e.Cloud.Calls("DeleteDBCluster") > 0 }, cluster)
			e.Polls(10, cluster)
			if e.Object(config) == nil || e.Object("Secret/default/keys") == nil {
				t.Fatal("the credentials went before their user")
			}
			e.Cloud.Advance(2 * time.Hour)
			e.Gone(cluster, config, "Secret/default/keys")
			if left := e.Cloud.RDS.Clusters(); len(left) > 0 {
				t.Errorf("left in the cloud: %v", left)
			}
		})
	}
}

func TestConfigIsReleasedWhenItsUsersVanishOrMove(t *testing.T) {
	e := newEnv(t, withKinds("ResourceShare"))
	const spec = "credentials: {source: InjectedIdentity}"
	e.Settled(e.Apply(awsConfigDoc("old", spec) + awsConfigDoc("new", spec) + shareDoc("mover", "old") + shareDoc("vanisher", "old"))...)
	e.statusHolds("ProviderConfig/old", "users: 2")
	e.Delete("ProviderConfig/old")
	e.statusHolds("ProviderConfig/old", "still used by ResourceShare/mover, ResourceShare/vanisher")
	e.Apply(shareDoc("latecomer", "old"))
	e.Says("ResourceShare/latecomer", common.OutlookWaiting, "takes no new users")

	e.Stop()
	e.Patch("ResourceShare/vanisher", "metadata: {finalizers: null}")
	e.Delete("ResourceShare/vanisher", "ResourceShare/latecomer")
	e.Patch("ResourceShare/mover", "spec: {providerConfigRef: {name: new}}")
	e.Gone("ProviderConfig/old")
	e.statusHolds("ProviderConfig/new", "users: 1")
	usages := &unstructured.UnstructuredList{}
	usages.SetGroupVersionKind(binding.Family{Cloud: "aws"}.GVK(binding.KindUsage))
	must(t, e.client.List(e.ctx, usages))
	if len(usages.Items) != 1 {
		t.Errorf("%d usages are left, want 1", len(usages.Items))
	}
}

func TestManyResourcesShareOneRoleSession(t *testing.T) {
	const valid, invalid = 200, 10
	e := newEnv(t, withKinds("User"))
	// No poll comes, however long the test takes.
	e.Options.Poll, e.Options.Retry = 24*time.Hour, 200*time.Millisecond
	stopThrottling := e.Cloud.Inject(sim.Fault{Service: "iam", Failure: sim.Throttle, Rate: 0.3, Seed: 4, Times: 30})
	e.Cloud.Inject(sim.Fault{Operation: "CreateUser", Code: "InvalidInput", Match: func(c sim.Call) bool { return c.Mentions("invalid-") }})
	manifests := awsConfigDoc("team", "credentials: {source: InjectedIdentity}, "+assuming(teamAccount))
	for i := range valid + invalid {
		name := fmt.Sprintf("user-%d", i)
		if i < invalid {
			name = fmt.Sprintf("invalid-%d", i)
		}
		manifests += document("iam.aws", "v1beta1", "User", name, "forProvider: {}, providerConfigRef: {name: team}")
	}
	refs := e.Apply(manifests)

	// Throttles slow the calls down to a rate that depends on the machine. So the
	// wait for the users is bounded in calls, and only the wait for one call in time.
	const mostCalls = 50 * (valid + invalid)
	for _, ref := range refs[invalid:] {
		for settled := false; !settled; {
			calls := e.Cloud.Stats().Total
			if calls > mostCalls {
				t.Fatalf("%s has not settled after %d calls\n%s", ref, calls, e.dump([]string{ref}))
			}
			e.Eventually(ref+" to settle, or another call", func() bool {
				mg := e.Get(ref)
				settled = engine.Quiet(mg) && mg.GetCondition(xpv2.TypeReady).Status == "True"
				return settled || e.Cloud.Stats().Total > calls
			}, ref)
		}
	}

	stopThrottling()
	for _, ref := range refs[:invalid] {
		// The status is read once: on a slow machine a retry comes due, and a throttle of it has a short back-off.
		var w *common.Write
		e.Eventually(ref+" to be refused", func() bool {
			mg := e.Get(ref)
			status, synced := mg.GetStatus().Trimtab, mg.GetCondition(xpv2.TypeSynced)
			w = status.Write
			return w != nil && strings.Contains(w.Error, "InvalidInput") && status.Outlook == common.OutlookStuck &&
				synced.Status == "False" && strings.Contains(synced.Message, "InvalidInput")
		}, ref)
		if backOff := w.RetryAt.Sub(w.At.Time); backOff < 100*e.Options.Retry {
			t.Errorf("%s is tried again after %s", ref, backOff)
		}
	}
	if n := len(e.Cloud.Log("AssumeRole", "GetCallerIdentity")); n != 1 {
		t.Errorf("got %d calls to STS, want 1", n)
	}
}
