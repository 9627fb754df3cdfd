package e2e

import (
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

func TestTenantsCannotBorrowTheControllersCredentials(t *testing.T) {
	e := newEnv(t, withKinds("ResourceShare", "GlobalAddress"))
	const (
		borrowed = "a namespaced config cannot use the controller"
		foreign  = "reaches only the Secrets of its own namespace"
		role     = "roleARN: 'arn:aws:iam::222222222222:role/OrganizationAccountAccessRole'"
		file     = "{source: Filesystem, fs: {path: absent}}"
		variable = "{source: Environment, env: {name: ABSENT}}"
	)
	kubeconfig := func(user string) string {
		return "{kind: Config, apiVersion: v1, users: [{name: a, user: {" + user + "}}]}"
	}
	e.Apply(secretDoc("default", "keys", e.keysFor(teamAccount)) +
		secretDoc("tenant", "process", e.keysFor(teamAccount)+"credential_process = true") +
		secretDoc("tenant", "exec", kubeconfig("exec: {command: 'true'}")) + secretDoc("tenant", "file", kubeconfig("tokenFile: absent")) +
		document("aws", "v1beta1", binding.KindClusterProviderConfig, "shared", "credentials: {source: InjectedIdentity}"))

	configs := map[string][2]string{
		"identity": {"credentials: {source: InjectedIdentity}", borrowed},
		"env":      {"credentials: " + variable, borrowed},
		"file":     {"credentials: " + file, borrowed},
		"secret":   {"credentials: " + fromSecret("default", "keys"), foreign},
		"process":  {"credentials: " + fromSecret("tenant", "process"), "credential_process is not allowed"},
		"web":      {"credentials: {source: None}, assumeRoleWithWebIdentity: {" + role + "}", borrowed},
		"web-file": {"credentials: {source: None}, assumeRoleWithWebIdentity: {" + role + ", tokenConfig: " + file + "}", borrowed},
		"built-on": {
			"credentials: {source: ProviderConfig, providerConfigRef: {kind: ClusterProviderConfig, name: shared}}, assumeRole: {" + role + "}",
			"cannot build on ClusterProviderConfig/shared",
		},
	}
	vault := func(settings string) string {
		return "type: Vault, defaultScope: a, vault: {server: '" + e.URL + "', mountPath: secret, " + settings + "}"
	}
	stores := map[string][2]string{
		"namespace":   {"defaultScope: default", "reaches only its own namespace"},
		"kube-file":   {"defaultScope: a, kubernetes: {auth: " + file + "}", borrowed},
		"kube-exec":   {"defaultScope: a, kubernetes: {auth: " + fromSecret("tenant", "exec") + "}", "exec in the kubeconfig is refused"},
		"kube-token":  {"defaultScope: a, kubernetes: {auth: " + fromSecret("tenant", "file") + "}", "tokenFile in the kubeconfig is refused"},
		"vault-env":   {vault("auth: {method: Token, token: " + variable + "}"), borrowed},
		"vault-other": {vault("auth: {method: Token, token: " + fromSecret("default", "keys") + "}"), foreign},
		"vault-pod":   {vault("auth: {method: Kubernetes, kubernetes: {role: a}}"), borrowed},
		"vault-ca":    {vault("auth: {method: Token, token: {source: None}}, caBundle: " + file), borrowed},
		"shared": {
			"type: SecretsManager, defaultScope: a, secretsManager: {region: us-east-1, providerConfigRef: {kind: ClusterProviderConfig, name: shared}}",
			"only with a ProviderConfig of its own namespace",
		},
	}
	for name, c := range configs {
		e.Apply(awsConfigDoc("tenant/"+name, c[0]) + shareDoc("tenant/"+name, name))
	}
	for name, c := range stores {
		e.Apply(storeDoc("tenant/"+name, c[0]))
	}
	e.Apply(document("gcp", "v1beta1", "ProviderConfig", "tenant/identity", "projectID: shop, credentials: {source: InjectedIdentity}") +
		shareDoc("neighbour/stray", "process"))

	for name, c := range configs {
		e.statusHolds("ProviderConfig/tenant/"+name, c[1])
		e.statusHolds("ResourceShare/tenant/"+name, c[1])
	}
	for name, c := range stores {
		e.statusHolds("StoreConfig/tenant/"+name, c[1])
	}
	e.statusHolds("ProviderConfig.gcp/tenant/identity", borrowed)
	e.statusHolds("ResourceShare/neighbour/stray", "ProviderConfig/neighbour/process of aws.m.crossplane.io does not exist")
	if writes, held := e.CloudWrites(), e.Object("Secret/default/keys").GetFinalizers(); len(writes) > 0 || len(held) > 0 || e.Cloud.Calls("AssumeRole") > 0 {
		t.Errorf("refused configs wrote %v, held %v and assumed %d roles", writes, held, e.Cloud.Calls("AssumeRole"))
	}
}

func TestTenantsPublishedRoleLeadsNoFurther(t *testing.T) {
	e := newEnv(t, withKinds("Role"))
	role := func(name, spec string) string { return iamDoc("Role", name, "forProvider: {"+trustEveryone+"}, "+spec) }
	e.Settled(e.Apply(role("admin", "") + role("tenant/own", "publishProviderConfigTo: {}"))...)
	e.statusHolds("ProviderConfig/tenant/own", "reason: Available", sandbox.DefaultAccount)
	assumed := e.Cloud.Calls("AssumeRole")

	// Anyone may observe a role, but that gives no right to act as it.
	e.Apply(role("tenant/admin", "managementPolicies: [Observe], publishProviderConfigTo: {}"))
	e.statusHolds("ProviderConfig/tenant/admin", "lacks the mark of Role/tenant/admin")

	// An endpoint would receive the ClusterProviderConfig's own sign-in.
	e.Apply(awsConfigDoc("tenant/redirected",
		"credentials: {source: ProviderConfig, providerConfigRef: {name: own}}, endpoint: {url: {type: Static, static: '"+e.URL+"'}}"))
	e.statusHolds("ProviderConfig/tenant/redirected", "endpoint is refused")

	// A paused Role no longer undoes edits of its config.
	e.Annotate("Role/tenant/own", "crossplane.io/paused", "true")
	e.statusHolds("Role/tenant/own", "ReconcilePaused")
	arn := binding.StringField(e.Get("Role/admin"), "status.atProvider.arn")
	e.Patch("ProviderConfig/tenant/own", "spec: {assumeRole: {roleARN: '"+arn+"'}}")
	e.statusHolds("ProviderConfig/tenant/own", "lacks the mark of Role/tenant/own")

	for _, call := range e.Cloud.Log("AssumeRole")[assumed:] {
		if !strings.HasSuffix(call.Params.Get("RoleArn"), "/own") {
			t.Errorf("assumed %s", call.Params.Get("RoleArn"))
		}
	}
}

func TestTenantCannotAddToAnotherTenantsUser(t *testing.T) {
	e := newEnv(t, withKinds("User", "AccessKey", "UserPolicyAttachment"))
	e.Settled(e.Apply(iamDoc("User", "tenant/app", "forProvider: {}"))...)
	writes := len(e.CloudWrites())
	refs := e.Apply(iamDoc("AccessKey", "neighbour/key", "forProvider: {userName: app}") +
		iamDoc("UserPolicyAttachment", "neighbour/rights", "forProvider: {userName: app, policyArn: '"+awsPolicies+"ReadOnlyAccess'}"))
	for _, ref := range refs {
		e.Says(ref, common.OutlookStuck, "belongs to User/tenant/app")
	}
	e.Delete(refs...)
	e.Gone(refs...)
	if got := e.CloudWrites()[writes:]; len(got) > 0 {
		t.Errorf("wrote %v", got)
	}
}
