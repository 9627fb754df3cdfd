package catalog_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/importer"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/publish"
	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

func TestMarksTellAllKindsApart(t *testing.T) {
	seen := map[string]engine.Info{}
	for _, k := range catalog.All() {
		// The names of records hold it in lower case.
		name := strings.ToLower(k.Info().MarkedAs)
		if other, taken := seen[name]; taken {
			t.Errorf("%s and %s are both marked as %s", other.Cluster, k.Info().Cluster, name)
		}
		seen[name] = k.Info()
	}
}

func TestEveryKindLeadsToItsProvidersConfigs(t *testing.T) {
	for _, k := range catalog.All() {
		for _, namespaced := range []bool{false, true} {
			family := binding.FamilyOf(k.Info().GVK(namespaced).Group)
			want := binding.Family{Cloud: catalog.ProviderOf(k).Info().Name, Namespaced: namespaced}
			if family != want || !slices.Contains(family.Kinds(), binding.KindProviderConfig) {
				t.Errorf("%s: got family %v with %v, want %v", k.Info().GVK(namespaced), family, family.Kinds(), want)
			}
		}
		// This panics on an import tag that is misspelt.
		importer.Parameters(k, k.New(false))
	}
}

// serve starts a sandbox and returns its URL.
func serve(t *testing.T) (*sandbox.Cloud, string) {
	t.Helper()
	cloud, err := sandbox.New(sandbox.Options{})
	must(t, err)
	server := httptest.NewServer(cloud)
	t.Cleanup(server.Close)
	return cloud, server.URL
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// holding returns a client with configs named default, each given as its apiVersion, kind and spec.
func holding(t *testing.T, configs ...[3]string) client.Client {
	t.Helper()
	builder := fake.NewClientBuilder().WithScheme(apis.NewScheme())
	for _, c := range configs {
		var spec map[string]any
		must(t, yaml.Unmarshal([]byte(c[2]), &spec))
		builder.WithObjects(&unstructured.Unstructured{Object: map[string]any{
			"apiVersion": c[0], "kind": c[1], "metadata": map[string]any{"name": "default"}, "spec": spec,
		}})
	}
	return builder.Build()
}

func kindNamed(t *testing.T, word string) engine.Kind {
	t.Helper()
	kinds, err := importer.KindsNamed(catalog.All(), []string{word})
	must(t, err)
	return kinds[0]
}

func TestAnotherProcessesCredentialsAreNotUsed(t *testing.T) {
	cloud, url := serve(t)
	const aws, gcp, stores = "aws.crossplane.io/v1beta1", "gcp.crossplane.io/v1beta1", "aws.crossplane.io/v1alpha1"
	const role, token = "roleARN: 'arn:aws:iam::111122223333:role/a'", "tokenConfig: {source: Secret, secretRef: {namespace: a, name: a, key: a}}"
	file := "{source: Filesystem, fs: {path: " + t.TempDir() + "/absent}}"
	vault := "{type: Vault, defaultScope: a, vault: {server: '" + url + "', mountPath: secret, auth: "
	for name, c := range map[string][3]string{
		"identity":        {aws, "ProviderConfig", "credentials: {source: InjectedIdentity}"},
		"variable":        {aws, "ProviderConfig", "credentials: {source: Environment, env: {name: TRIMTAB_TEST_KEYS}}"},
		"file":            {aws, "ProviderConfig", "credentials: " + file},
		"default token":   {aws, "ProviderConfig", "{credentials: {source: None}, assumeRoleWithWebIdentity: {" + role + "}}"},
		"default role":    {aws, "ProviderConfig", "{credentials: {source: None}, assumeRoleWithWebIdentity: {" + token + "}}"},
		"Google identity": {gcp, "ProviderConfig", "credentials: {source: InjectedIdentity}"},
		"Google file":     {gcp, "ProviderConfig", "credentials: " + file},
		"Vault token":     {stores, "StoreConfig", vault + "{method: Token, token: " + file + "}}}"},
		"kubeconfig":      {stores, "StoreConfig", "{defaultScope: a, kubernetes: {auth: " + file + "}}"},
	} {
		t.Run(name, func(t *testing.T) {
			held := holding(t, c)
			clouds, _ := catalog.Connect(held, binding.CloudOptions{Foreign: true, SandboxURL: url}, "")
			group, _, _ := strings.Cut(c[0], "/")
			key := binding.FamilyOf(group).Key(c[1], "", "default")
			var err error
			if key.Kind == binding.KindStoreConfig {
				err = publish.NewStores(held, clouds).Check(t.Context(), key)
			} else {
				_, err = clouds.Connect(t.Context(), key, "")
			}
			if !errors.Is(err, binding.ErrControllersCredentials) || kind.ClassOf(err) != kind.Blocked || cloud.Stats().Total != 0 {
				t.Errorf("got %v after %d calls", err, cloud.Stats().Total)
			}
		})
	}
}

func TestRegionsOfAnAccount(t *testing.T) {
	_, url := serve(t)
	clouds, _ := catalog.Connect(holding(t), binding.CloudOptions{SandboxURL: url, ReadOnly: true}, "")
	env := &engine.Env{Clouds: clouds}
	regional, global := kindNamed(t, "dbcluster"), kindNamed(t, "roles.iam")
	home, all, err := regional.Regions(t.Context(), env, regional.New(false))
	if err != nil || home != "us-east-1" || !slices.IsSorted(all) || !slices.Contains(all, home) || !slices.Contains(all, "eu-west-1") {
		t.Errorf("got %q, %q, %v", home, all, err)
	}
	if home, all, err := global.Regions(t.Context(), env, global.New(false)); home != "" || all != nil || err != nil {
		t.Errorf("a global kind gave %q, %q, %v", home, all, err)
	}
}

// renamed is a kind under another group.
type renamed struct {
	engine.Kind

	info engine.Info
}

func (r renamed) Info() engine.Info { return r.info }

func TestImportTellsKindsOfOneNameApart(t *testing.T) {
	twin := renamed{info: kindNamed(t, "role").Info()}
	twin.info.Cluster.Group, twin.info.Cloud, twin.info.MarkedAs = "db.example.io", "example", "Role.db.example.io"
	served := append(catalog.All(), twin)
	if _, err := importer.KindsNamed(served, []string{"role"}); err == nil || !strings.Contains(err.Error(), "role.db.example.io") {
		t.Errorf("got %v, want the choices", err)
	}
	if kinds, err := importer.KindsNamed(served, []string{"Roles.db"}); err != nil || len(kinds) != 1 || kinds[0].Info().Cloud != "example" {
		t.Errorf("got %d kinds, %v", len(kinds), err)
	}
}

func TestImportFollowsTheTagsOfAKind(t *testing.T) {
	for _, c := range []struct{ kind, id, have, want, name string }{
		{"dbinstance", "one", "{engine: aurora, promotionTier: 1, autoMinorVersionUpgrade: true, dbParameterGroupName: default.x, storageType: io1}", "{engine: aurora}", "one"},
		{"dbinstance", "one", "{engine: mysql, optionGroupName: 'default:mysql-8-0', storageType: io1}", "{engine: mysql, storageType: io1}", "one"},
		{"dbinstance", "one", "{promotionTier: 0, autoMinorVersionUpgrade: false}", "{promotionTier: 0, autoMinorVersionUpgrade: false}", "one"},
		{"network", "projects/p/global/networks/main", "{mtu: 1460, autoCreateSubnetworks: false}", "{autoCreateSubnetworks: false}", "main"},
		{"policy", "arn:aws:iam::111122223333:policy/x", `{name: Read_All, path: /, document: '{"a":1}'}`, `{name: Read_All, document: "{\n  \"a\": 1\n}\n"}`, "read-all"},
		{"accesskey", "AKIA1", "{userName: app}", "{userName: app}", "app-key"},
		{"rolepolicyattachment", "app/arn:aws:iam::aws:policy/job/Read", "{}", "{}", "app-read"},
	} {
		k := kindNamed(t, c.kind)
		mg := k.New(false)
		must(t, yaml.Unmarshal([]byte("spec: {forProvider: "+c.have+"}"), mg))
		meta.SetExternalName(mg, c.id)
		var want map[string]any
		must(t, yaml.Unmarshal([]byte(c.want), &want))
		got := importer.Parameters(k, mg)
		// Required fields are printed even if they are empty.
		maps.DeleteFunc(got, func(_ string, value any) bool { return value == "" })
		if fmt.Sprint(got) != fmt.Sprint(want) || importer.NameFor(mg) != c.name {
			t.Errorf("%s %s: got %v named %s, want %v named %s", c.kind, c.have, got, importer.NameFor(mg), want, c.name)
		}
	}
}
