package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

func TestSecretsReachNoLogEventStatusOrMetric(t *testing.T) {
	e, vault := newEnv(t, withKinds("DBCluster", "User", "AccessKey")), newFakeVault(t)
	endpoint := e.withoutSandboxMode()
	planted := []string{"planted-key", "planted-token", "planted-password", "planted-garbage"}
	for _, call := range []string{"CreateDBCluster", "CreateAccessKey", "DeleteDBCluster"} {
		e.Cloud.Inject(sim.Fault{Operation: call, Failure: sim.ServerError, Times: 1})
	}
	garbage := fromSecret("default", "garbage")
	refs := e.Apply(secretDoc("default", "root", "[default]\naws_access_key_id=A\naws_secret_access_key=planted-key") +
		secretDoc("default", "password", "planted-password") + secretDoc("default", "garbage", "{planted-garbage: [") +
		awsConfigDoc("default", "credentials: "+fromSecret("default", "root")+endpoint) + awsConfigDoc("garbage", "credentials: "+garbage+endpoint) +
		document("gcp", "v1beta1", "ProviderConfig", "garbage", "projectID: shop, clientOptions: {endpoint: '"+e.URL+"'}, credentials: "+garbage) +
		storeDoc("garbage", "defaultScope: a, kubernetes: {auth: "+garbage+"}") + vault.Config("default", "planted-token") +
		iamDoc("User", "app", "forProvider: {}") +
		iamDoc("AccessKey", "team", "forProvider: {userNameRef: {name: app}}, publishProviderConfigTo: {}, "+secretTarget("", "key")) +
		databaseDoc("db", toEntry+", providerConfigRef: {name: team}") +
		strings.Replace(databaseDoc("own", secretTarget("", "own")), "autogeneratePassword: true",
			"masterUserPasswordSecretRef: {namespace: default, name: password, key: value}", 1))

	var seen strings.Builder
	look := func(refs ...string) {
		for _, ref := range refs {
			seen.WriteString(toText(e.Object(ref)))
		}
	}
	for _, ref := range []string{"ProviderConfig/garbage", "StoreConfig/garbage"} {
		e.statusHolds(ref, "Unavailable")
		look(ref)
	}
	e.Settled(refs...)
	planted = append(planted, e.Cloud.RDS.Password("db"), e.Secret("default", "key")["password"])
	vault.Down.Store(true)
	e.statusHolds("DBCluster/db", "Vault is sealed")
	look(append(refs, "ProviderConfig/team", "ProviderConfig/default", "StoreConfig/default")...)
	vault.Down.Store(false)
	e.Delete(refs...)
	e.Gone(refs...)

	var events corev1.EventList
	must(t, e.client.List(e.ctx, &events))
	metrics, err := e.Metrics.Gather()
	must(t, err)
	seen.WriteString(toText(events) + fmt.Sprint(metrics) + e.Logs())
	for _, expected := range []string{"trimtab_cloud_calls_total", "level=DEBUG", "CreatedExternalResource"} {
		if !strings.Contains(seen.String(), expected) {
			t.Errorf("nothing holds %q, so too little was searched", expected)
		}
	}
	for _, secret := range planted {
		if strings.Contains(seen.String(), secret) || strings.Contains(seen.String(), base64.RawStdEncoding.EncodeToString([]byte(secret))) {
			t.Errorf("%q leaked", secret)
		}
	}
}
