package jsonschema

import (
	"slices"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// convert turns a CRD's schema into one that refuses unknown fields.
func convert(p extv1.JSONSchemaProps) *Schema {
	s := &Schema{
		Description: p.Description, Default: p.Default, Pattern: p.Pattern, Minimum: p.Minimum, Maximum: p.Maximum,
		MinLength: p.MinLength, MaxLength: p.MaxLength, MinItems: p.MinItems, MaxItems: p.MaxItems,
		MinProperties: p.MinProperties, MaxProperties: p.MaxProperties,
		UniqueItems: p.XListType != nil && *p.XListType == "set",
		Enum:        slices.Clone(p.Enum),
	}
	if p.ExclusiveMinimum {
		s.Minimum, s.ExclusiveMinimum = nil, p.Minimum
	}
	if p.ExclusiveMaximum {
		s.Maximum, s.ExclusiveMaximum = nil, p.Maximum
	}
	switch {
	case p.XIntOrString:
		s.Type = []string{"integer", "string"}
	case p.Type != "":
		s.Type = []string{p.Type}
	}
	switch {
	case p.Items != nil:
		s.Items = convert(*p.Items.Schema)
	case p.AdditionalProperties != nil && p.AdditionalProperties.Schema != nil:
		s.AdditionalProperties = convert(*p.AdditionalProperties.Schema)
	case p.Type == "object" && (p.XPreserveUnknownFields == nil || !*p.XPreserveUnknownFields):
		s.AdditionalProperties = nothing
	}
	s.Properties = map[string]*Schema{}
	for name, member := range p.Properties {
		// The API server fills in a default before it looks for what is required, and takes null as absent.
		if s.Properties[name] = convert(member); slices.Contains(p.Required, name) && member.Default == nil {
			s.Required = append(s.Required, name)
		} else {
			s.Properties[name].allowNull()
		}
	}
	slices.Sort(s.Required)
	return s
}

func (s *Schema) allowNull() {
	if s.Type != nil {
		s.Type = append(s.Type, "null")
	}
	if s.Enum != nil {
		s.Enum = append(s.Enum, extv1.JSON{Raw: []byte("null")})
	}
}

// metadata spells out what a CRD leaves to the API server.
func metadata() *Schema {
	text := extv1.JSONSchemaProps{Type: "string"}
	texts := extv1.JSONSchemaProps{Type: "object", AdditionalProperties: &extv1.JSONSchemaPropsOrBool{Schema: &text}}
	s := convert(extv1.JSONSchemaProps{Type: "object", Required: []string{"name"}, Properties: map[string]extv1.JSONSchemaProps{
		"name": text, "namespace": text, "labels": texts, "annotations": texts,
		"finalizers": {Type: "array", Items: &extv1.JSONSchemaPropsOrArray{Schema: &text}},
	}})
	for _, name := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
		"deletionGracePeriodSeconds", "managedFields", "ownerReferences", "selfLink", "generateName",
	} {
		s.Properties[name] = &Schema{}
	}
	return s
}
