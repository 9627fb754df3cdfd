package binding

import (
	"context"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	kmeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Definition returns the metadata of a kind's CRD, or nil if there is none. r
// has to read the server: a cache could show the objects' deletion first.
func Definition(ctx context.Context, r client.Reader, mapper kmeta.RESTMapper, gk schema.GroupKind) (*metav1.PartialObjectMetadata, error) {
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	mapping, err := mapper.RESTMapping(gk)
	if err == nil {
		err = r.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd)
	}
	switch {
	case kmeta.IsNoMatchError(err) || kerrors.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("check that the CRD of %s is not being deleted: %w", gk, err)
	}
	return crd, nil
}

// uninstalled reports whether a target is missing because its whole kind goes.
// That says nothing of its resource, so the value that it gave stands.
func (r Resolver) uninstalled(ctx context.Context, t target) (bool, error) {
	mapper, maps := r.Reader.(interface{ RESTMapper() kmeta.RESTMapper })
	if !maps || r.Preview {
		return false, nil
	}
	crd, err := Definition(ctx, r.Reader, mapper.RESTMapper(), t.gvk.GroupKind())
	return err == nil && (crd == nil || meta.WasDeleted(crd)), err
}
