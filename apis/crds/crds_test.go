package crds_test

import (
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"

	"github.com/trimtab-cloud/trimtab/apis"
	"github.com/trimtab-cloud/trimtab/apis/crds"
)

// The embedded plane trusts the CRDs, so only this test sees what a cluster
// would refuse, such as a rule that costs too much.
func TestAClusterWouldAcceptEveryDefinition(t *testing.T) {
	scheme := apis.NewScheme()
	if len(crds.Kinds()) == 0 {
		t.Fatal("there are no definitions")
	}
	for _, gvk := range crds.Kinds() {
		if !scheme.Recognizes(gvk) {
			t.Errorf("%s has a definition and no type: run go generate ./...", gvk)
		}
		published := crds.For(gvk)
		extv1.SetObjectDefaults_CustomResourceDefinition(published)
		var crd apiextensions.CustomResourceDefinition
		if err := extv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(published, &crd, nil); err != nil {
			t.Fatal(err)
		}
		for _, err := range validation.ValidateCustomResourceDefinition(t.Context(), &crd) {
			t.Errorf("%s: %s: %s", crd.Name, err.Field, err.Detail)
		}
	}
}
