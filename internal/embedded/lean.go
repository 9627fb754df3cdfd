package embedded

import (
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ManagedCategory holds the kinds whose objects stand for cloud resources.
const ManagedCategory = "managed"

// definitions returns the CRDs as the API server is to have them. Reading whole schemas
// and compiling their rules would take most of a command's time, so a lean plane
// has only what its work needs. coming are the kinds that are about to get objects.
func (p *Plane) definitions(coming []schema.GroupVersionKind) []*extv1.CustomResourceDefinition {
	o := p.options
	crds := make([]*extv1.CustomResourceDefinition, len(o.CRDs))
	for i, crd := range o.CRDs {
		k := kindsOf(crd, nil)[0]
		// Controllers make objects of their own, but none of a managed kind.
		mayGain := slices.Contains(coming, k.gvk) || (!o.Purpose.OnlyReads() && !slices.Contains(crd.Spec.Names.Categories, ManagedCategory))
		switch {
		case !o.Lean:
			crds[i] = o.Schemas.whole(crd)
		case mayGain || p.Holds(k.resource):
			crds[i] = withoutRules(o.Schemas.whole(crd))
		default:
			crds[i] = closed(crd)
		}
	}
	return crds
}

// Schemas returns the whole definition of a kind.
type Schemas func(schema.GroupVersionKind) *extv1.CustomResourceDefinition

// whole returns crd, or its whole definition if it is only an outline.
func (s Schemas) whole(crd *extv1.CustomResourceDefinition) *extv1.CustomResourceDefinition {
	v := crd.Spec.Versions[0]
	if v.Schema != nil {
		return crd
	}
	return s(schema.GroupVersionKind{Group: crd.Spec.Group, Version: v.Name, Kind: crd.Spec.Names.Kind})
}

// closed returns a definition under which a kind can be listed and watched, and no object stored.
func closed(crd *extv1.CustomResourceDefinition) *extv1.CustomResourceDefinition {
	crd = crd.DeepCopy()
	for i := range crd.Spec.Versions {
		crd.Spec.Versions[i].Schema = &extv1.CustomResourceValidation{
			OpenAPIV3Schema: &extv1.JSONSchemaProps{Type: "object", MaxProperties: new(int64(0))},
		}
	}
	return crd
}

// withoutRules returns a definition with no CEL rules and no descriptions.
func withoutRules(crd *extv1.CustomResourceDefinition) *extv1.CustomResourceDefinition {
	crd = crd.DeepCopy()
	for _, v := range crd.Spec.Versions {
		dropRules(v.Schema.OpenAPIV3Schema)
	}
	return crd
}

func dropRules(s *extv1.JSONSchemaProps) {
	if s == nil {
		return
	}
	s.XValidations, s.Description = nil, ""
	for name, member := range s.Properties {
		dropRules(&member)
		s.Properties[name] = member
	}
	if s.Items != nil {
		dropRules(s.Items.Schema)
	}
	if s.AdditionalProperties != nil {
		dropRules(s.AdditionalProperties.Schema)
	}
}
