//go:build interop && linux

package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/test/internal/cluster"
)

// An attempt is YAML whose last object must be refused. NS stands for its namespace.
type tenantAttempt struct{ name, yaml, refusal string }

func tenantObject(apiVersion, kind, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {namespace: NS, name: NS}, spec: {%s}}\n", apiVersion, kind, spec)
}

func tenantSecret(value string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Secret, metadata: {namespace: NS, name: own}, stringData: {key: %q}}\n", value)
}

const (
	tenantsOwnConfig = "providerConfigRef: {kind: ProviderConfig, name: NS}"
	tenantsOwnSecret = "{source: Secret, secretRef: {name: own, key: key}}"
)

func tenantShare(forProvider, rest string) string {
	return tenantObject("ram.aws.m.crossplane.io/v1alpha1", "ResourceShare", "forProvider: {region: us-east-1, name: NS, "+forProvider+"}, "+rest)
}

func tenantDatabase(forProvider, rest string) string {
	return tenantObject("rds.aws.m.crossplane.io/v1alpha1", "DBCluster",
		"forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, skipFinalSnapshot: true, "+forProvider+"}, "+rest)
}

// tenantAttempts lists the routes out of a namespace. file, url and command
// belong to the test, which sees whether they are used.
func tenantAttempts(file, url, command string) []tenantAttempt {
	aws := func(spec string) string {
		return tenantObject("aws.m.crossplane.io/v1beta1", "ProviderConfig", spec) + tenantShare("", tenantsOwnConfig)
	}
	gcp := func(credentials string) string {
		return tenantObject("gcp.m.crossplane.io/v1beta1", "ProviderConfig", "projectID: tenant-project, credentials: "+credentials) +
			tenantObject("compute.gcp.m.crossplane.io/v1beta1", "GlobalAddress", "forProvider: {}, "+tenantsOwnConfig)
	}
	ini := func(line string) string {
		return tenantSecret("[default]\n"+line+"\n") + aws("credentials: "+tenantsOwnSecret)
	}
	external := func(source string) string {
		return tenantSecret(`{"type":"external_account","audience":"a","subject_token_type":"b","token_url":"`+url+`","credential_source":`+source+`}`) + gcp(tenantsOwnSecret)
	}
	store := func(spec string) string {
		return tenantObject("aws.m.crossplane.io/v1alpha1", "StoreConfig", spec) +
			tenantDatabase("autogeneratePassword: true", "publishConnectionDetailsTo: {name: entry, configRef: {name: NS}}")
	}
	vault := func(auth string) string {
		return store("type: Vault, defaultScope: NS, vault: {server: '" + url + "', mountPath: secret, auth: " + auth + "}")
	}
	fromFile, fromEnv := "{source: Filesystem, fs: {path: '"+file+"'}}", "{source: Environment, env: {name: POD_KEYS}}"
	const role = "roleARN: 'arn:aws:iam::123456789012:role/OrganizationAccountAccessRole'"
	return []tenantAttempt{
		{"others-password", tenantDatabase("masterUserPasswordSecretRef: {namespace: landlord, name: own, key: key}", ""), "its own namespace"},
		{"others-credentials", aws("credentials: {source: Secret, secretRef: {namespace: landlord, name: own, key: key}}"), "its own namespace"},
		{"others-config", tenantShare("", "providerConfigRef: {kind: ProviderConfig, name: landlord}"), "does not exist"},
		{"others-object", tenantShare("resourceRefs: [{kind: DBCluster, name: landlord}]", ""), "does not exist"},
		{"aws-identity", aws("credentials: {source: InjectedIdentity}"), "a namespaced config cannot"},
		{"aws-environment", aws("credentials: " + fromEnv), "a namespaced config cannot"},
		{"aws-file", aws("credentials: " + fromFile), "a namespaced config cannot"},
		{"aws-web-identity", aws("credentials: {source: None}, assumeRoleWithWebIdentity: {" + role + "}"), "a namespaced config cannot"},
		{"aws-token-file", aws("credentials: {source: None}, assumeRoleWithWebIdentity: {" + role + ", tokenConfig: " + fromFile + "}"), "a namespaced config cannot"},
		{"aws-cluster-config", aws("credentials: {source: ProviderConfig, providerConfigRef: {kind: ClusterProviderConfig, name: default}}, assumeRole: {" + role + "}"), "a namespaced config cannot"},
		{"aws-endpoint", aws("credentials: {source: None}, endpoint: {url: {type: Static, static: '" + url + "'}}"), "--tenant-hosts"},
		{"ini-command", ini("credential_process = " + command), "credential_process"},
		{"ini-file", ini("web_identity_token_file = " + file), "web_identity_token_file"},
		{"ini-environment", ini("credential_source = Environment"), "credential_source"},
		{"gcp-identity", gcp("{source: InjectedIdentity}"), "a namespaced config cannot"},
		{"gcp-file", gcp(fromFile), "a namespaced config cannot"},
		{"json-file", external(`{"file":"` + file + `"}`), "can name a file, URL or command"},
		{"json-url", external(`{"url":"` + url + `"}`), "can name a file, URL or command"},
		{"json-command", external(`{"executable":{"command":"` + command + `"}}`), "can name a file, URL or command"},
		{"store-token-file", vault("{method: Token, token: " + fromFile + "}"), "a namespaced config cannot"},
		{"store-pod-token", vault("{method: Kubernetes, kubernetes: {role: any}}"), "a namespaced config cannot"},
		{"store-others-namespace", store("type: Kubernetes, defaultScope: landlord"), "its own namespace"},
	}
}

func (e inCluster) tenancy() {
	t := e.t
	const keys = "[default]\naws_access_key_id = pod\naws_secret_access_key = pod\n"
	file, ran := filepath.Join(t.TempDir(), "keys"), filepath.Join(t.TempDir(), "ran")
	e.must(os.WriteFile(file, []byte(keys), 0o600))
	e.Install(t, "trimtab")
	e.StartOpenPod(t, "trimtab", append(e.env(), "POD_KEYS="+keys, "GOOGLE_APPLICATION_CREDENTIALS="+file, "GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES=1")...)
	e.apply(podIdentityConfig)
	in := func(namespace, yaml string) []cluster.Object {
		return e.Apply(t, strings.ReplaceAll(yaml, "NS", namespace))
	}
	// What is refused below works within one namespace.
	landlord := in("landlord", tenantSecret(keys)+tenantObject("aws.m.crossplane.io/v1beta1", "ProviderConfig", "credentials: "+tenantsOwnSecret)+
		tenantDatabase("autogeneratePassword: true", tenantsOwnConfig)+tenantShare("resourceRefs: [{kind: DBCluster, name: NS}]", tenantsOwnConfig))
	e.AwaitSettled(t, landlord[2:]...)
	e.cloud.ResetCalls()

	claim := func(annotations string) string {
		return strings.Replace(tenantDatabase("", ""), "name: NS}", "name: NS, annotations: {crossplane.io/external-name: landlord, "+annotations+"}}", 1)
	}
	attempts := append(tenantAttempts(file, e.elsewhere, "/usr/bin/touch "+ran),
		tenantAttempt{"others-resource", claim(""), "belongs to DBCluster/landlord/landlord"},
		tenantAttempt{"others-resource-by-force", claim("trimtab.io/take-ownership: 'true'"), "cannot be taken"})
	var all []cluster.Object
	for _, a := range attempts {
		t.Run(a.name, func(t *testing.T) {
			objects := e.Apply(t, strings.ReplaceAll(a.yaml, "NS", a.name))
			e.AwaitRefusal(t, objects[len(objects)-1], a.refusal)
			all = append(all, objects...)
		})
	}
	slices.Reverse(all)
	e.Delete(t, all...)
	if _, err := os.Stat(ran); err == nil || e.cloud.Writes() > 0 {
		t.Errorf("a tenant's command ran (%t), or the cloud was written to: %v", err == nil, e.cloud.Stats().Operations)
	}
	e.Delete(t, landlord[2:]...)
	e.Delete(t, landlord[:2]...)
}
