//go:build interop

package interop

import (
	"testing"

	vault "github.com/hashicorp/vault/api"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
	"github.com/trimtab-cloud/trimtab/test/internal/binary"
	"github.com/trimtab-cloud/trimtab/test/internal/stores"
)

func TestVaultTokensAreRenewedAndOutlastADenial(t *testing.T) {
	t.Parallel()
	v, u := stores.StartVault(t), binary.NewUser(t)
	front := newVaultFront(t, v)
	jwt, _ := enableKubernetesAuth(t, v)
	held := fake.NewClientBuilder().WithScheme(apis.NewScheme()).Build()
	clouds, _ := catalog.Connect(held, binding.CloudOptions{}, "system")
	all := publish.NewStores(held, clouds)
	store := func(scope, auth string) binding.ConfigKey {
		cfg := &unstructured.Unstructured{}
		succeeds(t, yaml.Unmarshal([]byte("{apiVersion: aws.crossplane.io/v1alpha1, kind: StoreConfig, metadata: {name: "+scope+"}, spec: {type: Vault, "+
			"defaultScope: "+scope+", vault: {server: '"+front.URL+"', mountPath: secret, auth: "+auth+"}}}"), cfg))
		succeeds(t, held.Create(t.Context(), cfg))
		return binding.Family{Cloud: "aws"}.Key(binding.KindStoreConfig, "", scope)
	}
	file := func(name, text string) string {
		u.Write(name, text)
		return "{source: Filesystem, fs: {path: '" + u.Dir + "/" + name + "'}}"
	}

	outOfScope := store("other", "{kubernetes: {role: trimtab, serviceAccountTokenSource: "+file("jwt", jwt)+"}}")
	for range 30 {
		if err := all.Check(t.Context(), outOfScope); kind.ClassOf(err) != kind.Denied {
			t.Fatalf("got %v", err)
		}
	}
	if signIns := front.count("PUT /v1/auth/kubernetes/login"); signIns == 0 || signIns > 5 {
		t.Errorf("30 denials led to %d sign-ins", signIns)
	}

	token, err := v.Auth().Token().Create(&vault.TokenCreateRequest{Policies: []string{"shop"}, Period: "1h"})
	succeeds(t, err)
	succeeds(t, all.Check(t.Context(), store("shop", "{token: "+file("token", token.Auth.ClientToken)+"}")))
	if self, err := v.Auth().Token().Lookup(token.Auth.ClientToken); err != nil || self.Data["last_renewal_time"] == nil {
		t.Errorf("a periodic token was not renewed: %v", err)
	}
}
