package plan

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured/unstructuredscheme"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

const repeated = `apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: orders, labels: {team: shop}, annotations: {note: x}}
spec:
  deletionPolicy: Orphan
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    deletionProtection: false
    serverlessV2ScalingConfiguration: {minCapacity: 0.5, maxCapacity: 8}
    tags: [{key: a, value: b}, {key: c, value: d}]
`

func TestOnlyAManifestThatEditsNothingRepeats(t *testing.T) {
	types := apis.NewScheme()
	load := func(text string) manifest.Object {
		objects, _, err := manifest.Input{Stdin: strings.NewReader(text)}.Load([]string{"-"})
		if err != nil {
			t.Fatal(err)
		}
		return objects[0]
	}
	stored := storeWithPermit(t, load(repeated))
	for _, edit := range [][2]string{
		{"", ""},
		{"maxCapacity: 8", "maxCapacity: 9"},
		{"deletionProtection: false", "deletionProtection: true"},
		{"deletionProtection: false", ""},
		{"deletionProtection: false", "deletionProtection: false\n    port: 5433"},
		{"deletionPolicy: Orphan", ""},
		{"serverlessV2ScalingConfiguration", "#"},
		{", {key: c, value: d}", ""},
		{"{key: c, value: d}", "{key: c}"},
		{"{team: shop}", "{}"},
		{"{team: shop}", "{team: other}"},
		{", annotations: {note: x}", ""},
	} {
		o := load(strings.Replace(repeated, edit[0], edit[1], 1))
		full, err := layOver(merged{manifest: o.Unstructured}, types, o, stored)
		if got, want := repeats(types, o, stored), edit[0] == ""; err != nil || got != want || full.edits == want {
			t.Errorf("%q: it repeats: %t, and a merge edits: %t, %v", edit, got, full.edits, err)
		}
	}
}

// storeWithPermit returns what the server holds after a first apply.
func storeWithPermit(t *testing.T, o manifest.Object) client.Object {
	t.Helper()
	types, gvk, sent, empty := apis.NewScheme(), o.GroupVersionKind(), o.DeepCopy(), &unstructured.Unstructured{}
	empty.SetGroupVersionKind(gvk)
	sent.SetAnnotations(map[string]string{"note": "x", common.AnnotationPermit: "{}"})
	manager, err := managedfields.NewDefaultCRDFieldManager(managedfields.NewDeducedTypeConverter(), oneVersion{types},
		unstructuredscheme.NewUnstructuredDefaulter(), unstructuredscheme.NewUnstructuredCreator(), gvk, gvk.GroupVersion(), "", nil)
	if err != nil {
		t.Fatal(err)
	}
	applied, err := manager.Apply(empty, sent, FieldManager, true)
	if err != nil {
		t.Fatal(err)
	}
	o.Unstructured = applied.(*unstructured.Unstructured)
	stored, err := typed(types, o)
	if err != nil {
		t.Fatal(err)
	}
	return stored
}
