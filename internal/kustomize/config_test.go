package kustomize_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/kustomize"
)

// refused are the references that a kind has only to refuse them by name.
var refused = regexp.MustCompile(`^spec/(providerRef|plugin/configRef|forProvider/(restoreFrom/s3/|sourceDBClusterID)(bucketName|ingestionRoleARN)?(Ref|Selector))$`)

func TestEveryReferenceSelectorAndSecretFieldIsCovered(t *testing.T) {
	naming, covered := regexp.MustCompile(`(Ref|Refs|To)$`), 0
	for _, gvk := range crds.Kinds() {
		var walk func(path string, s extv1.JSONSchemaProps)
		walk = func(path string, s extv1.JSONSchemaProps) {
			if s.Items != nil {
				s = *s.Items.Schema
			}
			for name, member := range s.Properties {
				isSecret := strings.Contains(strings.ToLower(path), "secret")
				names := name == "matchLabels" || naming.MatchString(path) && slices.Contains([]string{"name", "namespace"}, name) && (name == "name" || isSecret)
				if names && !refused.MatchString(path) {
					if covered++; !strings.Contains(kustomize.Config(), fmt.Sprintf("{group: %s, kind: %s, path: %s/%s}", gvk.Group, gvk.Kind, path, name)) {
						t.Errorf("%s: %s/%s would not follow an overlay", gvk.GroupKind(), path, name)
					}
				}
				walk(path+"/"+name, member)
			}
		}
		walk("spec", crds.For(gvk).Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
	}
	if covered < len(crds.Kinds()) {
		t.Errorf("found only %d fields", covered)
	}
}
