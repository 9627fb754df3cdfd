package plan

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/takeover"
)

// stageStored takes the stored objects as they are, as a controller that starts on them would.
func (p *planner) stageStored(ctx context.Context) error {
	for _, k := range catalog.All() {
		for _, namespaced := range []bool{false, true} {
			objects, err := p.state.Select(ctx, k.Info().GVK(namespaced))
			if err != nil {
				return err
			}
			for _, stored := range objects {
				p.declare(stored, k)
			}
		}
	}
	return p.blockUnserved(ctx)
}

// declare adds a stored object as if a file held it.
func (p *planner) declare(stored client.Object, k engine.Kind) *entry {
	e := &entry{key: graph.KeyOf(stored), stored: stored, applied: stored, kind: k}
	e.begin(None)
	e.step.Cloud = true
	p.entries[e.key], p.declared = e, append(p.declared, e)
	return e
}

// blockUnserved adds the objects of the replaced providers' other kinds,
// which nothing would manage once those providers are gone.
func (p *planner) blockUnserved(ctx context.Context) error {
	crds := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinitionList"}}
	if err := p.Stored.List(ctx, crds); apierrors.IsForbidden(err) {
		p.warn("you may not list CRDs, so objects of kinds that Trimtab does not serve are not shown")
		return nil
	} else if err != nil {
		return fmt.Errorf("list the CRDs: %w", err)
	}
	var resources []schema.GroupResource
	for _, crd := range crds.Items {
		if r := schema.ParseGroupResource(crd.Name); takeover.Replaces(r) {
			resources = append(resources, r)
		}
	}
	for _, r := range resources {
		objects, err := p.unserved(ctx, r)
		if err != nil {
			return fmt.Errorf("list %s: %w", r, err)
		}
		for _, o := range objects {
			p.declare(o, nil).step.block("Trimtab does not serve this kind: keep the provider that does, or orphan and delete the object")
		}
	}
	return nil
}

// unserved returns a resource's objects, or none if it is one of Trimtab's.
func (p *planner) unserved(ctx context.Context, r schema.GroupResource) ([]client.Object, error) {
	gvk, err := p.Stored.RESTMapper().KindFor(r.WithVersion(""))
	if _, served := catalog.For(gvk.GroupKind()); err != nil || served {
		return nil, err
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	if err := p.Stored.List(ctx, list); err != nil {
		return nil, err
	}
	objects := make([]client.Object, len(list.Items))
	for i := range list.Items {
		list.Items[i].SetGroupVersionKind(gvk)
		objects[i] = &list.Items[i]
	}
	return objects, nil
}
