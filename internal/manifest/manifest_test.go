package manifest_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

// cluster ends inside spec.forProvider, on line 9.
const cluster = `apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: orders
spec:
  forProvider:
    region: eu-west-1
    engine: aurora-postgresql
    skipFinalSnapshot: true
`

// secret ends on line 5.
const secret = `apiVersion: v1
kind: Secret
metadata:
  name: db
  namespace: shop
`

func load(text string) ([]manifest.Object, manifest.Problems, error) {
	return manifest.Input{Stdin: strings.NewReader(text)}.Load([]string{"-"})
}

func mustLoad(t testing.TB, text string) []map[string]any {
	t.Helper()
	objects, _, err := load(text)
	if err != nil {
		t.Fatal(err)
	}
	var contents []map[string]any
	for _, o := range objects {
		contents = append(contents, o.Object)
	}
	return contents
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(cluster, from, to, 1) }
	namespaced := edit("rds.aws.", "rds.aws.m.")
	for name, c := range map[string]struct {
		text string
		line int
		want string
	}{
		"misspelt field":            {cluster + "    vpcSecurityGroupID: [sg-1]\n", 10, "did you mean vpcSecurityGroupIDs?"},
		"misspelt required field":   {edit("forProvider", "forprovider"), 6, "did you mean forProvider?"},
		"misplaced field":           {cluster + "    deletionPolicy: Orphan\n", 10, "belongs at spec.deletionPolicy"},
		"reclaimPolicy":             {cluster + "  reclaimPolicy: Retain\n", 10, "deletionPolicy: Orphan"},
		"old version":               {edit("v1alpha1", "v1alpha3"), 1, "use apiVersion rds.aws.crossplane.io/v1alpha1"},
		"providerRef":               {cluster + "  providerRef: {name: aws}\n", 10, "use providerConfigRef"},
		"leading zero in a number":  {cluster + "    backupRetentionPeriod: 010\n", 10, "remove the zero"},
		"namespaced deletionPolicy": {namespaced + "  deletionPolicy: Orphan\n", 10, "managementPolicies"},
		"kind of another provider":  {edit("DBCluster", "OptionGroup"), 1, "does not serve the kind OptionGroup"},
		"misspelt kind":             {edit("DBCluster", "DbCluster"), 1, "did you mean DBCluster?"},
		"misspelt apiVersion":       {edit("apiVersion", "apiversion"), 1, "apiVersion is missing"},
		"quoted number":             {cluster + "    port: \"5432\"\n", 10, "expected a number"},
		"quoted boolean":            {cluster + "    deletionProtection: \"no\"\n", 10, "true or false"},
		"value for a list":          {cluster + "    vpcSecurityGroupIDs: sg-1\n", 10, "expected a list"},
		"value outside an enum":     {cluster + "  deletionPolicy: Retain\n", 10, `"Orphan"`},
		"rule of the schema":        {cluster + "    tags:\n    - key: aws:x\n", 11, "reserved"},
		"field given twice":         {cluster + "    engine: aurora-mysql\n", 10, "first on line 8"},
		"object given twice":        {cluster + "---\n" + cluster, 14, "already defined at <stdin>:1"},
		"illegal name":              {edit("orders", "Orders"), 4, "lowercase"},
		"Secret with no namespace":  {cluster + "    masterUserPasswordSecretRef: {name: a, key: b}\n", 10, "masterUserPasswordSecretRef.namespace: is required"},
		"tab":                       {cluster + "\tport: 1\n", 10, "tab"},
		"non-breaking space":        {edit("kind: ", "kind:\u00a0"), 2, "non-breaking space"},
		"code fence":                {"```yaml\n" + cluster + "```\n", 1, "Markdown code fence"},
		"full-width letters":        {edit("DBC", "ＤＢC"), 1, "not ASCII"},
		"Latin-1":                   {cluster + "    # caf\xe9\n", 10, "save it as UTF-8"},
		"unfilled template":         {cluster + "    databaseName: {{ .Values.name }}\n", 10, "expected text"},
		"prose":                     {"hello\n", 1, "expected an object"},
		"nothing but comments":      {"# soon\n---\n", 0, "holds no objects"},
		"JSON":                      {"{\"apiVersion\": \"v1\",\n\"kind\": \"Namespace\",\n\"metadata\": {\n\"nam\": \"a\"}}", 4, "did you mean name?"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := load(c.text)
			problems, _ := errors.AsType[manifest.Problems](err)
			if len(problems) != 1 || problems[0].Line != c.line || !strings.Contains(problems[0].String(), c.want) {
				t.Errorf("got:\n%v\nwant one problem on line %d with %q", err, c.line, c.want)
			}
		})
	}
}

func TestValidateRefusesWhatCannotBeCreatedUnlessItIsNamed(t *testing.T) {
	const address = "apiVersion: compute.gcp.crossplane.io/v1beta1\nkind: GlobalAddress\nmetadata: {name: a, %s}\n" +
		"spec: {forProvider: {addressType: INTERNAL, purpose: VPC_PEERING, prefixLength: 16, %s}}\n"
	const group = "apiVersion: database.aws.crossplane.io/v1beta1\nkind: DBSubnetGroup\nmetadata: {name: a}\n" +
		"spec: {forProvider: {region: us-east-1, description: a, %s}}\n"
	for text, want := range map[string]string{
		fmt.Sprintf(address, "", ""):                                                "needs network",
		fmt.Sprintf(address, "", "networkRef: {name: main}"):                        "",
		fmt.Sprintf(address, "annotations: {crossplane.io/external-name: old}", ""): "",
		fmt.Sprintf(group, "subnetIds: [subnet-a]"):                                 "at least two",
		fmt.Sprintf(group, "subnetIdSelector: {matchLabels: {a: b}}"):               "",
		cluster + "    preferredBackupWindow: 02:00-02:10\n":                        "30 minutes",
	} {
		_, _, err := manifest.Input{Stdin: strings.NewReader(text)}.Validate([]string{"-"})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%sgot %v, want %q", text, err, want)
		}
	}
}

func TestReferenceOutsideTheFilesIsAWarning(t *testing.T) {
	_, warnings, err := load(cluster + "    masterUserPasswordSecretRef: {namespace: shop, name: dv, key: a}\n---\n" + secret)
	if want := "<stdin>:10: DBCluster/orders: spec.forProvider.masterUserPasswordSecretRef: Secret/shop/dv is not in these files, " +
		"so it has to exist already: did you mean db?"; err != nil || warnings.Error() != want {
		t.Errorf("got %v and the warnings %v", err, warnings)
	}
}

func TestAllFaultsAreReportedAtOnce(t *testing.T) {
	_, _, err := load(cluster + "    prot: 1\n  deletionPolicy: Keep\n---\n" + secret + "data: {a: '%'}\n")
	problems, _ := errors.AsType[manifest.Problems](err)
	var lines []int
	for _, p := range problems {
		lines = append(lines, p.Line)
	}
	if diff := cmp.Diff([]int{10, 11, 18}, lines); diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestUnquotedTextIsKeptAsTyped(t *testing.T) {
	objects, warnings, err := load(cluster + "    engineVersion: 15.10\n    tags:\n    - {key: account, value: 012345678901}\n    - {key: country, value: no}\n")
	if err != nil {
		t.Fatal(err)
	}
	got, _ := json.Marshal(objects[0].Object)
	for _, want := range []string{`"engineVersion":"15.10"`, `"value":"012345678901"`, `"value":"no"`} {
		if !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %s", got, want)
		}
	}
	if !strings.Contains(warnings.Error(), ":10: DBCluster/orders: spec.forProvider.engineVersion: kept as typed") {
		t.Errorf("got warnings %v", warnings)
	}
}

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	clean := cluster + "    tags:\n    - {key: owner, value: Zoë}\n"
	want := mustLoad(t, clean)
	asJSON, _ := json.MarshalIndent(want[0], "", "\t")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"BOM":             "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"trailing spaces": strings.ReplaceAll(clean, "\n", "  \n"),
		"empty documents": "---\n# first\n---\n" + clean + "---\n...\n",
		"null field":      clean + "    port:\n",
		"JSON":            "\ufeff" + string(asJSON),
		"JSON array":      "[" + string(asJSON) + "]",
		"List":            "apiVersion: v1\nkind: List\nmetadata: {resourceVersion: ''}\nitems:\n- " + strings.ReplaceAll(clean, "\n", "\n  "),
		"merge keys":      strings.Replace(clean, "    region: eu-west-1\n", "    <<: [{region: eu-west-1, engine: x}, {region: y}]\n", 1),
		"kubectl get": strings.Replace(clean, "metadata:\n", "metadata:\n  uid: 1-2\n  resourceVersion: '7'\n  generation: 2\n"+
			"  finalizers: [finalizer.managedresource.crossplane.io]\n  ownerReferences: [{uid: x}]\n  managedFields: [{manager: a}]\n", 1) + "status: {atProvider: {gone: 1}}\n",
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, mustLoad(t, text)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestJSONStreamsAndEscapes(t *testing.T) {
	const line = `{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"%s","annotations":{"a":"\ud83d\ude00\/"}}}` + "\n"
	objects := mustLoad(t, fmt.Sprintf(line, "a")+fmt.Sprintf(line, "b"))
	if got, _, _ := unstructured.NestedString(objects[len(objects)-1], "metadata", "annotations", "a"); len(objects) != 2 || got != "😀/" {
		t.Errorf("got %v", objects)
	}
}

func TestAnEmptyListDiffersFromNone(t *testing.T) {
	o := mustLoad(t, cluster+"    tags: []\n")[0]
	if tags, found, _ := unstructured.NestedSlice(o, "spec", "forProvider", "tags"); !found || len(tags) != 0 {
		t.Errorf("got %v", o)
	}
}

func TestDirectoriesAreReadOnceAndWhole(t *testing.T) {
	dir, elsewhere := t.TempDir(), t.TempDir()
	for path, text := range map[string]string{
		filepath.Join(dir, "db", "cluster.YML"):    cluster,
		filepath.Join(dir, "README.md"):            "prose",
		filepath.Join(dir, ".github", "plan.yaml"): "on: push",
		filepath.Join(elsewhere, "secret.yaml"):    secret,
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(os.Symlink(elsewhere, filepath.Join(dir, "linked")), os.Symlink(dir, filepath.Join(dir, "loop"))); err != nil {
		t.Fatal(err)
	}
	if objects, _, err := (manifest.Input{}).Load([]string{dir, filepath.Join(dir, "db", "cluster.YML")}); len(objects) != 2 {
		t.Errorf("got %d objects and %v, want 2", len(objects), err)
	}
	for _, path := range []string{t.TempDir(), filepath.Join(dir, "typo"), ""} {
		if _, _, err := (manifest.Input{}).Load([]string{dir, path}); err == nil {
			t.Errorf("%q was accepted", path)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(cluster + "    tags: [&t {key: a}, {<<: *t, key: b}]\n    port: 1e3\n")
	f.Add(secret + "data: {a: YQ==}\n---\nkind: List\nitems: [{}]\n")
	f.Add(`[{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"a","labels":{"a":null}}}] {}`)
	f.Fuzz(func(t *testing.T, text string) {
		objects, _, err := load(text)
		if (err == nil) == (len(objects) == 0) {
			t.Fatalf("got %d objects and %v", len(objects), err)
		}
		if err != nil && strings.ContainsAny(err.Error(), "\x1b\r") {
			t.Fatalf("%q is not safe for a terminal", err)
		}
	})
}

func BenchmarkLoad(b *testing.B) {
	for _, n := range []int{1, 1000, 10_000} {
		var text strings.Builder
		for i := range n {
			text.WriteString("---\n" + strings.Replace(cluster, "orders", fmt.Sprint("orders-", i), 1) + "    tags: [{key: team, value: shop}]\n")
		}
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				mustLoad(b, text.String())
			}
		})
	}
}
