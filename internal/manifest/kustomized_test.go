package manifest_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-cloud/trimtab/internal/kustomize"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

type tree = map[string]string

const (
	baseFile, overlayFile, objectsFile = "base/kustomization.yaml", "dev/kustomization.yaml", "base/objects.yaml"

	devOverlay  = "namePrefix: dev-\nresources: [../base]\n"
	baseCluster = `apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: orders
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    masterUsername: app
    autogeneratePassword: true
`
	baseConfig = "{apiVersion: aws.crossplane.io/v1beta1, kind: ProviderConfig, metadata: {name: default}, spec: {credentials: {source: Secret, secretRef: {namespace: default, name: aws, key: k}}}}\n"
)

// layOut writes a base and an overlay, with files in place of the usual ones, and makes that the working directory.
func layOut(t *testing.T, files tree) {
	t.Helper()
	t.Chdir(t.TempDir())
	all := tree{baseFile: "resources: [objects.yaml]\n", overlayFile: devOverlay, objectsFile: baseCluster}
	maps.Copy(all, files)
	for path, text := range all {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// loadOverlay returns each object as JSON, and all that a user would be told.
func loadOverlay(t *testing.T, files tree) (objects []string, said string) {
	t.Helper()
	layOut(t, files)
	loaded, warnings, err := manifest.Input{}.Load([]string{manifest.Kustomized + "dev"})
	for _, o := range loaded {
		text, _ := o.MarshalJSON()
		objects = append(objects, string(text))
	}
	for _, w := range warnings {
		said += "Warning: " + w.String() + "\n"
	}
	if err != nil {
		said += "Error: " + err.Error()
	}
	return objects, said
}

func expectAll(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

var everyWayOfNaming = strings.Join([]string{
	baseCluster + `    kmsKeyIDRef: {name: outside}
    vpcSecurityGroupIDRefs: [{name: db}, {name: outside}]
    masterUserPasswordSecretRef: {namespace: default, name: master, key: password}
  providerConfigRef: {name: default}
  writeConnectionSecretToRef: &connection {namespace: default, name: connection}
  publishConnectionDetailsTo: {name: entry, configRef: {name: store}}
  publishProviderConfigTo: {name: server}
`, baseConfig,
	"{apiVersion: v1, kind: Secret, metadata: {name: aws, namespace: default}, stringData: {k: v}}\n",
	"{apiVersion: aws.crossplane.io/v1alpha1, kind: StoreConfig, metadata: {name: store}, spec: {type: Kubernetes, defaultScope: default}}\n",
	`{apiVersion: ec2.aws.crossplane.io/v1beta1, kind: SecurityGroup, metadata: {name: db}, spec: {providerConfigRef: {name: shared}, forProvider: {region: us-east-1,
  groupName: db, description: d, vpcId: vpc-1, ingress: [{ipProtocol: "-1", userIdGroupPairs: [{groupIdRef: {name: db}}]}]}}}
`, `{apiVersion: ram.aws.crossplane.io/v1alpha1, kind: ResourceShare, metadata: {name: share}, spec: {providerConfigRef: {name: default},
  forProvider: {region: us-east-1, name: share, resourceRefs: [{kind: DBCluster, name: orders}]}}}
`, `{apiVersion: postgresql.sql.crossplane.io/v1alpha1, kind: Role, metadata: {name: app}, spec: {providerConfigRef: {name: server},
  forProvider: {passwordSecretRef: {namespace: default, name: generated, key: password}}}}
`, `{apiVersion: postgresql.sql.crossplane.io/v1alpha1, kind: ProviderConfig, metadata: {name: by-hand},
  spec: {credentials: {source: PostgreSQLConnectionSecret, connectionSecretRef: {namespace: default, name: connection}}}}
`, "{apiVersion: postgresql.sql.m.crossplane.io/v1alpha1, kind: Role, metadata: {name: owner}, spec: {providerConfigRef: {kind: ProviderConfig, name: other}, forProvider: {}}}\n",
	"{apiVersion: postgresql.sql.m.crossplane.io/v1alpha1, kind: Database, metadata: {name: shop}, spec: {providerConfigRef: {kind: ProviderConfig, name: other}, forProvider: {ownerRef: {name: owner}}}}\n",
}, "---\n")

var everyWayOverlay = tree{
	objectsFile: everyWayOfNaming,
	overlayFile: devOverlay + "nameSuffix: -eu\nnamespace: team\nsecretGenerator: [{name: generated, literals: [password=x]}]\n",
}

func TestAffixesFollowEveryWayOfNaming(t *testing.T) {
	objects, said := loadOverlay(t, everyWayOverlay)
	expectAll(t, strings.Join(objects, "")+said,
		`"kmsKeyIDRef":{"name":"outside"}`, `"providerConfigRef":{"name":"shared"}`,
		`"vpcSecurityGroupIDRefs":[{"name":"dev-db-eu"},{"name":"outside"}]`, `"groupIdRef":{"name":"dev-db-eu"}`,
		`"resourceRefs":[{"kind":"DBCluster","name":"dev-orders-eu"}]`, `"ownerRef":{"name":"dev-owner-eu"}`,
		`"masterUserPasswordSecretRef":{"key":"password","name":"dev-master-eu","namespace":"team"}`,
		`"secretRef":{"key":"k","name":"dev-aws-eu","namespace":"team"}`, `"passwordSecretRef":{"key":"password","name":"dev-generated-eu-`,
		`"writeConnectionSecretToRef":{"name":"dev-connection-eu","namespace":"team"}`, `"connectionSecretRef":{"name":"dev-connection-eu","namespace":"team"}`,
		`"publishProviderConfigTo":{"name":"dev-server-eu"}`, `"providerConfigRef":{"name":"dev-server-eu"}`, `"providerConfigRef":{"name":"dev-default-eu"}`,
		`"publishConnectionDetailsTo":{"configRef":{"name":"dev-store-eu"},"name":"dev-entry-eu"}`)
	if strings.Contains(said, "cluster-scoped") {
		t.Errorf("the namespace that kustomize gives to every object draws a warning:\n%s", said)
	}
}

func TestPlainKustomizeWithThePrintedFileMakesTheSameObjects(t *testing.T) {
	want, _ := loadOverlay(t, everyWayOverlay)
	files := maps.Clone(everyWayOverlay)
	files[baseFile], files["base/trimtab.yaml"] = "resources: [objects.yaml]\nconfigurations: [trimtab.yaml]\n", kustomize.Config()
	if both, said := loadOverlay(t, files); len(want) == 0 || !cmp.Equal(want, both) {
		t.Fatalf("-k with the file differs: %s%s", said, cmp.Diff(want, both))
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), "dev")
	if err != nil {
		t.Fatal(err)
	}
	text, _ := built.AsYaml()
	plain, _, err := manifest.Input{Stdin: strings.NewReader(string(text))}.Load([]string{"-"})
	if err != nil || len(plain) != len(want) {
		t.Fatalf("got %d objects and %v", len(plain), err)
	}
	for i, o := range plain {
		if got, _ := o.MarshalJSON(); string(got) != want[i] {
			t.Errorf("kustomize made %s and -k made %s", got, want[i])
		}
	}
}

func TestKustomizationsAsPeopleSaveThem(t *testing.T) {
	clean := tree{
		baseFile: "resources:\n- objects.yaml\n", objectsFile: baseCluster + "---\n" + strings.Replace(baseCluster, "orders", "second", 1),
		overlayFile:      devOverlay + "patches:\n- path: patch.yaml\nsecretGenerator:\n- name: s\n  envs: [s.env]\n",
		"dev/patch.yaml": baseCluster + "    port: 6000\n", "dev/s.env": "a=b\nc=d\n",
	}
	want, said := loadOverlay(t, clean)
	expectAll(t, strings.Join(want, "")+said, `"port":6000`, `"a":"Yg=="`)
	yamlOnly := func(change func(string) string) func(string) string {
		return func(text string) string {
			if strings.HasPrefix(text, "a=") {
				return text
			}
			return change(text)
		}
	}
	for name, change := range map[string]func(string) string{
		"BOM":  func(text string) string { return "\ufeff" + text },
		"CRLF": func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") },
		"CR":   func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
		"UTF-16": func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return text
		},
		"empty documents": yamlOnly(func(text string) string { return "---\n# nothing\n---\n---\n" + text + "---\n# nothing\n---\n" }),
		"JSON": yamlOnly(func(text string) string {
			documents := strings.Split(text, "---\n")
			for i, document := range documents {
				data, _ := yaml.YAMLToJSON([]byte(document))
				documents[i] = string(data)
			}
			return strings.Join(documents, "\n---\n")
		}),
	} {
		files := tree{}
		for path, text := range clean {
			files[path] = change(text)
		}
		if got, said := loadOverlay(t, files); !cmp.Equal(want, got) {
			t.Errorf("%s: %s%s", name, said, cmp.Diff(want, got))
		}
	}
}

func TestValuesComeThroughAsWritten(t *testing.T) {
	objects, said := loadOverlay(t, tree{
		objectsFile: baseCluster + "    engineVersion: '15.10'\n    tags: [{key: account, value: 0123}]\n    masterUserPasswordSecretRef: {namespace: default, name: &s s, key: k}\n" +
			"  writeConnectionSecretToRef: {namespace: default, name: c}\n  publishProviderConfigTo: {name: *s}\n",
		overlayFile: devOverlay + "patches: [{target: {kind: DBCluster}, patch: '- {op: add, path: /spec/forProvider/port, value: 6000}'}]\n" +
			"secretGenerator: [{name: raw, files: [raw]}]\n",
		"dev/raw": "\xff\xfe\r\n",
	})
	expectAll(t, strings.Join(objects, "")+said, `"engineVersion":"15.10"`, `"value":"0123"`, `"raw":"//4NCg=="`, `"name":"dev-s"`)
	if all := strings.Join(objects, ""); strings.Contains(all, "dev-dev-") {
		t.Errorf("an alias got the prefix twice: %s", all)
	}
}

func TestNothingIsFetchedOrRun(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	url := strings.Replace(server.URL, "//", "//me:hunter2@", 1) + "/x.yaml"
	const builtin = "{apiVersion: builtin, metadata: {name: p}, kind: "
	for line, want := range map[string]string{
		"bases: [URL]":      "resources: " + server.URL + "/x.yaml is remote",
		"components: [URL]": "components: http", "crds: [URL]": "crds: http", "configurations: [URL]": "configurations: http",
		"openapi: {path: URL}": "openapi: http", "patches: [{path: URL}]": "patches: http", "patchesJson6902: [{path: URL}]": "patches: http",
		"patchesStrategicMerge: [URL]": "is remote", "replacements: [{path: URL}]": "is remote", "transformers: [URL]": "is remote",
		"secretGenerator: [{name: s, files: [k=URL]}]": "is remote", "configMapGenerator: [{name: s, env: URL}]": "is remote",
		"components: ['file:///nowhere/repo.git']":                          "is remote",
		"transformers: ['" + builtin + "PatchTransformer, path: \"URL\"}']": "PatchTransformer: http",
		"generators: ['" + builtin + "HelmChartInflationGenerator}']":       "the plugin HelmChartInflationGenerator",
		"helmCharts: [{name: redis}]":                                       `the chart "redis" needs helm`,
		"generators: [exec.yaml]":                                           "base/exec.yaml:2: the plugin Sops (example.com/v1) is a program",
		"validators: [../dev]":                                              "is a directory of plugins",
	} {
		_, said := loadOverlay(t, tree{
			baseFile:         "resources: [objects.yaml]\n" + strings.ReplaceAll(line, "URL", url) + "\n",
			"base/exec.yaml": "apiVersion: example.com/v1\nkind: Sops\nmetadata: {name: s, annotations: {config.kubernetes.io/function: 'exec: {path: ./absent}'}}\n",
		})
		if expectAll(t, said, "Error: base/", want); strings.Contains(said, "hunter2") {
			t.Errorf("a token is shown: %s", said)
		}
	}
}

func TestKustomizeFaultsNameTheirPlaceAndQuoteNoSecret(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {password: hunter2}\n"
	bomb := "a0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for want, files := range map[string]tree{
		"base/objects.yaml:11: DBCluster/dev-orders: spec.forProvider.prot":  {objectsFile: baseCluster + "    prot: 1\n"},
		"base/objects.yaml:11: the line is indented with a tab":              {objectsFile: baseCluster + "\tport: 1\n"},
		"base/objects.yaml:11: a key is given twice":                         {objectsFile: baseCluster + secret},
		"base/objects.yaml:1: expected an object":                            {objectsFile: strings.Replace(secret, "kind: Secret\n", "", 1)},
		"base/objects.yaml:1: the input exceeds":                             {objectsFile: bomb},
		"an alias contains itself":                                           {objectsFile: "a: &a [*a]\n"},
		"base/kustomization.yaml:1: resources: gone.yaml does not exist":     {baseFile: "resources: [gone.yaml]\n"},
		`dev/kustomization.yaml: invalid Kustomization: unknown field "nam"`: {overlayFile: devOverlay + "nam: x\n"},
		"dev/kustomization.yaml: a kustomization is one document":            {overlayFile: devOverlay + "---\n" + devOverlay},
		"dev: the kustomization makes no objects":                            {objectsFile: "# nothing\n"},
		"engineVersion: kustomize reads this as a number":                    {objectsFile: baseCluster + "    engineVersion: 15.10\n"},
		"kind should be Kustomization":                                       {overlayFile: devOverlay + "kind: Overlay\n"},
		"cycle detected":                                                     {baseFile: "resources: [../dev]\n"},
		"already registered id: DBCluster":                                   {overlayFile: "resources: [../base, again.yaml]\n", "dev/again.yaml": baseCluster},
		"no matches for Id Secret":                                           {overlayFile: devOverlay + "patches: [{path: p.yaml}]\n", "dev/p.yaml": secret},
		"unable to parse SM or JSON patch":                                   {overlayFile: devOverlay + "patches: [{patch: 'password: hunter2'}]\n"},
		"in base: loading KV pairs: write each literal as KEY=VALUE":         {baseFile: "secretGenerator: [{name: s, literals: [hunter2]}]\n"},
		"invalid Kustomization":                                              {overlayFile: devOverlay + "secretGenerator: [{name: s, literals: password=hunter2}]\n"},
		"loading KV pairs":                                                   {overlayFile: devOverlay + "secretGenerator: [{name: s, envs: [e]}]\n", "dev/e": "a=hunter2\xff\n"},
	} {
		_, said := loadOverlay(t, files)
		if strings.Contains(said, "hunter2") {
			t.Errorf("a password is shown: %s", said)
		}
		expectAll(t, said, want)
	}
}

func TestWhatOverlaysWouldShareIsCaught(t *testing.T) {
	const (
		vpc      = "{apiVersion: ec2.aws.crossplane.io/v1beta1, kind: VPC, metadata: {name: shop, labels: {a: b}}, spec: {forProvider: {region: us-east-1, cidrBlock: 10.0.0.0/16}}}\n---\n"
		selector = vpc + "{apiVersion: ec2.aws.crossplane.io/v1beta1, kind: InternetGateway, metadata: {name: out}, spec: {forProvider: {region: us-east-1, vpcIdSelector: {matchLabels: {a: b}}}}}\n"
		team     = baseCluster + "  providerConfigRef: {name: team}\n---\n" +
			"{apiVersion: iam.aws.crossplane.io/v1beta1, kind: AccessKey, metadata: {name: key}, spec: {forProvider: {userName: u}, writeConnectionSecretToRef: {namespace: default, name: key}, publishProviderConfigTo: {name: team}}}\n"
		standIn = "---\n{apiVersion: aws.crossplane.io/v1beta1, kind: ProviderConfig, metadata: {name: team, annotations: {config.kubernetes.io/local-config: 'true'}}}\n"
	)
	adopting := strings.Replace(baseCluster, "  name: orders\n", "  name: orders\n  annotations: {crossplane.io/external-name: legacy}\n", 1)
	const (
		claimed    = `every overlay of this base would manage "legacy"`
		usesMain   = "  providerConfigRef: {name: main}\n---\n"
		mainConfig = "{apiVersion: aws.crossplane.io/v1beta1, kind: ProviderConfig, metadata: {name: main}, spec: {credentials: {source: Secret, secretRef: {namespace: default, name: aws, key: k}}}}\n" +
			"---\n{apiVersion: v1, kind: Secret, metadata: {name: aws, namespace: default}, stringData: {k: v}}\n"
		member = baseCluster + "---\n{apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBInstance, metadata: {name: m}, spec: {forProvider: " +
			"{region: us-east-1, engine: aurora-postgresql, dbInstanceClass: db.r6g.large, %s}}}\n"
		group    = "{apiVersion: ec2.aws.crossplane.io/v1beta1, kind: SecurityGroup, metadata: {name: db}, spec: {forProvider: {region: us-east-1, groupName: db, description: d, vpcIdRef: {name: shop}, %s}}}\n---\n" + vpc
		database = "{apiVersion: postgresql.sql.crossplane.io/v1alpha1, kind: Database, metadata: {name: shop, annotations: {crossplane.io/external-name: legacy}}, spec: {providerConfigRef: {name: server}, forProvider: {}}}\n---\n"
		server   = "{apiVersion: postgresql.sql.crossplane.io/v1alpha1, kind: ProviderConfig, metadata: {name: server}, spec: {credentials: {source: PostgreSQLConnectionSecret, connectionSecretRef: {namespace: default, name: s}}}}\n---\n" +
			"{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: default}, stringData: {endpoint: a}}\n"
	)
	patch := func(kind, op, path, value string) string {
		return fmt.Sprintf("%spatches: [{target: {kind: %s}, patch: '- {op: %s, path: %s, value: %s}'}]\n", devOverlay, kind, op, path, value)
	}
	withConfig := adopting + usesMain + mainConfig
	for name, c := range map[string]struct {
		files tree
		want  string
	}{
		"a config in the base":            {tree{objectsFile: withConfig}, claimed},
		"a config that is only moved":     {tree{objectsFile: withConfig, overlayFile: devOverlay + "namespace: dev\nlabels: [{pairs: {env: dev}}]\n"}, claimed},
		"a config's stand-in":             {tree{objectsFile: adopting + "  providerConfigRef: {name: team}\n" + standIn}, claimed},
		"a patch to the base's config":    {tree{objectsFile: adopting + "---\n" + mainConfig, overlayFile: patch("DBCluster", "add", "/spec/providerConfigRef", "{name: main}")}, claimed},
		"a config that is patched":        {tree{objectsFile: withConfig, overlayFile: patch("ProviderConfig", "add", "/spec/credentials/secretRef/key", "dev")}, ""},
		"a config that is added":          {tree{objectsFile: adopting + usesMain, overlayFile: "namePrefix: dev-\nresources: [../base, c.yaml]\n", "dev/c.yaml": mainConfig}, ""},
		"a config that is chosen":         {tree{objectsFile: withConfig + "---\n" + baseConfig + "---\n" + strings.Replace(baseConfig, "name: default}", "name: second}", 1), overlayFile: patch("DBCluster", "replace", "/spec/providerConfigRef/name", "second")}, ""},
		"a region that is patched":        {tree{objectsFile: withConfig, overlayFile: patch("DBCluster", "replace", "/spec/forProvider/region", "eu-west-1")}, ""},
		"a server in the base":            {tree{objectsFile: database + server}, "every overlay of this base would manage"},
		"a server that is patched":        {tree{objectsFile: database + server, overlayFile: patch("Secret", "replace", "/stringData/endpoint", "b")}, ""},
		"a server that is published":      {tree{objectsFile: database + baseCluster + "  writeConnectionSecretToRef: {namespace: default, name: s}\n  publishProviderConfigTo: {name: server}\n"}, ""},
		"a value beside a reference":      {tree{objectsFile: fmt.Sprintf(member, "dbClusterIdentifier: live, dbClusterIdentifierRef: {name: orders}")}, `spec.forProvider.dbClusterIdentifier: "live" is the same in every overlay, though dbClusterIdentifierRef leads to this one's DBCluster/dev-orders`},
		"a value that gives way":          {tree{objectsFile: fmt.Sprintf(member, "dbClusterIdentifier: orders, dbClusterIdentifierRef: {name: orders, policy: {resolve: Always}}")}, ""},
		"a value by a patch":              {tree{objectsFile: fmt.Sprintf(member, "dbClusterIdentifierRef: {name: orders}"), overlayFile: patch("DBInstance", "add", "/spec/forProvider/dbClusterIdentifier", "live")}, ""},
		"a renamed object's old name":     {tree{objectsFile: fmt.Sprintf(member, "dbClusterIdentifier: orders")}, "renamed it to DBCluster/dev-orders: use dbClusterIdentifierRef"},
		"a name from outside":             {tree{objectsFile: fmt.Sprintf(member, "dbClusterIdentifier: live")}, ""},
		"values beside references":        {tree{objectsFile: fmt.Sprintf(group, "") + baseCluster + "    vpcSecurityGroupIDs: [sg-0a]\n    vpcSecurityGroupIDRefs: [{name: db}]\n"}, `vpcSecurityGroupIDs: "sg-0a" is the same`},
		"a value in a list's entry":       {tree{objectsFile: fmt.Sprintf(group, "ingress: [{ipProtocol: '-1', userIdGroupPairs: [{groupId: sg-0a, groupIdRef: {name: db}}]}]")}, `ingress[0].userIdGroupPairs[0].groupId: "sg-0a" is the same`},
		"a value beside a selector":       {tree{objectsFile: strings.Replace(selector, "vpcIdSelector", "vpcId: vpc-0a, vpcIdSelector", 1)}, `"vpc-0a" is the same in every overlay, though vpcIdSelector`},
		"the label of another overlay":    {tree{objectsFile: selector, overlayFile: devOverlay + "labels: [{pairs: {env: production}, includeSelectors: true}]\n"}, "no label in it is like this overlay's prefix"},
		"an external name in the base":    {tree{objectsFile: adopting}, `Error: base/objects.yaml:5: DBCluster/dev-orders: metadata.annotations.crossplane.io/external-name: every overlay of this base would manage "legacy"`},
		"an external name by a patch":     {tree{overlayFile: devOverlay + "patches: [{path: p.yaml}]\n", "dev/p.yaml": adopting}, ""},
		"an external name in the overlay": {tree{overlayFile: "namePrefix: dev-\nresources: [o.yaml]\n", "dev/o.yaml": adopting}, ""},
		"an observed resource":            {tree{objectsFile: adopting + "  managementPolicies: [Observe]\n"}, ""},
		"a final snapshot's name":         {tree{objectsFile: baseCluster + "    finalDBSnapshotIdentifier: last\n"}, `Warning: base/objects.yaml:1: DBCluster/dev-orders: the name "last" gets no prefix`},
		"only a namespace":                {tree{overlayFile: "namespace: dev\nresources: [../base]\n"}, "is the same object in every overlay"},
		"a selector":                      {tree{objectsFile: selector}, "would also select the VPC of every other overlay"},
		"a narrowed selector":             {tree{objectsFile: selector, overlayFile: devOverlay + "labels: [{pairs: {env: dev}, includeSelectors: true}]\n"}, ""},
		"the implied config":              {tree{objectsFile: baseCluster + "---\n" + baseConfig}, "leads to ProviderConfig/default, which this kustomization has renamed to dev-default: kustomize renames only what is written"},
		"a published config":              {tree{objectsFile: team}, "add a ProviderConfig named team to the base"},
		"a published config's stand-in":   {tree{objectsFile: team + standIn}, ""},
		"a hash in another namespace": {tree{
			objectsFile: baseCluster + "    masterUserPasswordSecretRef: {namespace: shop, name: s, key: k}\n",
			overlayFile: devOverlay + "secretGenerator: [{name: s, namespace: shop, literals: [k=v]}]\n",
		}, "only within one namespace"},
	} {
		if _, said := loadOverlay(t, c.files); !strings.Contains(said, c.want) || c.want == "" && said != "" {
			t.Errorf("%s: got %q, want %q", name, said, c.want)
		}
	}

	for label, want := range map[string]string{"dev": "also selects VPC/dev-shop of another overlay", "dev2": ""} {
		const labelled = "labels: [{pairs: {env: %s}, includeSelectors: true}]\n"
		layOut(t, tree{
			objectsFile: selector, overlayFile: devOverlay + fmt.Sprintf(labelled, "dev"),
			"dev2/kustomization.yaml": "namePrefix: dev2-\nresources: [../base]\n" + fmt.Sprintf(labelled, label),
		})
		_, _, err := manifest.Input{}.Load([]string{manifest.Kustomized + "dev", manifest.Kustomized + "dev2"})
		if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("two overlays, the second labelled %s: got %v, want %q", label, err, want)
		}
	}
}
