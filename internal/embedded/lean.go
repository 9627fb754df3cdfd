package embedded

import (
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// ManagedCategory holds the kinds whose objects stand for cloud resources.
const ManagedCategory = "managed"

// Lean is for a command that checks what it stores against the CRDs' rules: the API
// server leaves them out. It also refuses the first object of a kind that it does not expect.
type Lean struct {
	// Family names the family of an API group. Controllers make objects, such as configs, only
	// in a family that has objects, and none of a managed kind.
	Family func(group string) string
}

// Idle returns the kinds of a lean plane that have no object and can get none. They need no controller.
func (p *Plane) Idle() []schema.GroupVersionKind {
	var kinds []schema.GroupVersionKind
	for _, k := range p.idle {
		kinds = append(kinds, k.gvk)
	}
	return kinds
}

// definitions returns the CRDs as the API server is to have them, and notes the idle kinds. Reading
// whole schemas and compiling their rules would take most of a command's time, so a lean
// plane has only what its work needs. coming are the kinds that are about to get objects.
func (p *Plane) definitions(coming []schema.GroupVersionKind) (crds []*extv1.CustomResourceDefinition) {
	o := p.options
	if o.Lean == nil {
		for _, crd := range o.CRDs {
			crds = append(crds, o.Schemas.whole(crd))
		}
		return crds
	}
	inUse := func(k storedKind) bool {
		return o.Purpose == Watch || slices.Contains(coming, k.gvk) || p.store.HasUnder(k.directory(""))
	}
	families := sets.New[string]()
	for _, crd := range o.CRDs {
		if inUse(kindsOf(crd, nil)[0]) {
			families.Insert(o.Lean.Family(crd.Spec.Group))
		}
	}
	for _, crd := range o.CRDs {
		k := kindsOf(crd, nil)[0]
		madeByControllers := !o.Purpose.OnlyReads() && !slices.Contains(crd.Spec.Names.Categories, ManagedCategory)
		if inUse(k) || (madeByControllers && families.Has(o.Lean.Family(k.gvk.Group))) {
			crds = append(crds, withoutRules(o.Schemas.whole(crd)))
		} else {
			crds, p.idle = append(crds, closed(crd)), append(p.idle, k)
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
