package embedded

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/cached"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
)

// lazyDocuments keeps the OpenAPI v3 documents of the custom resources, and builds them only once
// a client asks. Kubernetes' own controller builds them all at the start, twice.
type lazyDocuments struct {
	// sources tells which CRDs, of which generation, each document is of.
	sources map[schema.GroupVersion]string
}

func (d *lazyDocuments) update(service *handler3.OpenAPIService, crds []*extv1.CustomResourceDefinition) {
	slices.SortFunc(crds, func(a, b *extv1.CustomResourceDefinition) int { return strings.Compare(a.Name, b.Name) })
	members, sources := map[schema.GroupVersion][]*extv1.CustomResourceDefinition{}, map[schema.GroupVersion]string{}
	for _, crd := range crds {
		for _, v := range crd.Spec.Versions {
			if gv := (schema.GroupVersion{Group: crd.Spec.Group, Version: v.Name}); v.Served && apihelpers.IsCRDConditionTrue(crd, extv1.Established) {
				members[gv] = append(members[gv], crd)
				sources[gv] += fmt.Sprintln(crd.UID, crd.Generation)
			}
		}
	}
	for gv := range d.sources {
		if members[gv] == nil {
			service.DeleteGroupVersion("apis/" + gv.String())
		}
	}
	for gv, source := range sources {
		if source != d.sources[gv] {
			service.UpdateGroupVersionLazy("apis/"+gv.String(), cached.Once(cached.Func(func() (*spec3.OpenAPI, string, error) {
				document, err := documentOf(members[gv], gv.Version)
				return document, source, err
			})))
		}
	}
	d.sources = sources
}

func documentOf(crds []*extv1.CustomResourceDefinition, version string) (*spec3.OpenAPI, error) {
	parts := make([]*spec3.OpenAPI, len(crds))
	for i, crd := range crds {
		var err error
		if parts[i], err = builder.BuildOpenAPIV3(crd, version, builder.Options{IncludeSelectableFields: true}); err != nil {
			return nil, fmt.Errorf("describe %s: %w", crd.Name, err)
		}
	}
	return builder.MergeSpecsV3(parts...)
}
