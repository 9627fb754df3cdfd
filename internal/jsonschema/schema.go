// Package jsonschema derives JSON Schemas from the CRDs, for editors and kubeconform.
package jsonschema

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/crds"
)

// AllFile is the name under which WriteDir stores All.
const AllFile = "trimtab.json"

const draft = "http://json-schema.org/draft-07/schema#"

// Schema is a JSON Schema of draft 7, the latest that editors fully know.
type Schema struct {
	Draft       string       `json:"$schema,omitempty"`
	Ref         string       `json:"$ref,omitempty"`
	Title       string       `json:"title,omitempty"`
	Description string       `json:"description,omitempty"`
	Type        []string     `json:"type,omitempty"`
	Enum        []extv1.JSON `json:"enum,omitempty"`
	Default     *extv1.JSON  `json:"default,omitempty"`

	Pattern          string   `json:"pattern,omitempty"`
	MinLength        *int64   `json:"minLength,omitempty"`
	MaxLength        *int64   `json:"maxLength,omitempty"`
	Minimum          *float64 `json:"minimum,omitempty"`
	Maximum          *float64 `json:"maximum,omitempty"`
	ExclusiveMinimum *float64 `json:"exclusiveMinimum,omitempty"`
	ExclusiveMaximum *float64 `json:"exclusiveMaximum,omitempty"`

	Items       *Schema `json:"items,omitempty"`
	MinItems    *int64  `json:"minItems,omitempty"`
	MaxItems    *int64  `json:"maxItems,omitempty"`
	UniqueItems bool    `json:"uniqueItems,omitempty"`

	Required             []string           `json:"required,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`
	MinProperties        *int64             `json:"minProperties,omitempty"`
	MaxProperties        *int64             `json:"maxProperties,omitempty"`

	AllOf       []*Schema          `json:"allOf,omitempty"`
	If          *Schema            `json:"if,omitempty"`
	Then        *Schema            `json:"then,omitempty"`
	Definitions map[string]*Schema `json:"definitions,omitempty"`
}

// nothing is the schema that no value fits.
var nothing = &Schema{}

// MarshalJSON writes nothing as false.
func (s *Schema) MarshalJSON() ([]byte, error) {
	if s == nothing {
		return []byte("false"), nil
	}
	type plain Schema
	return json.Marshal((*plain)(s))
}

// Print writes the schema as indented JSON.
func (s *Schema) Print(w io.Writer) error {
	whole := *s
	whole.Draft = draft
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(&whole)
}

// For returns the schema of one of crds.Kinds.
func For(gvk schema.GroupVersionKind) *Schema {
	published := crds.For(gvk).Spec.Versions[0].Schema.OpenAPIV3Schema
	delete(published.Properties, "status")
	s := convert(*published)
	s.Title, s.Required = gvk.Kind, append([]string{"apiVersion", "kind", "metadata"}, s.Required...)
	s.Properties["apiVersion"], s.Properties["kind"] = oneOf(gvk.GroupVersion().String()), oneOf(gvk.Kind)
	s.Properties["metadata"], s.Properties["status"] = metadata(), &Schema{Description: "Written by the controller, and not applied."}
	return s
}

// All returns one schema for any manifest, which chooses by apiVersion and kind. It lets other groups' objects pass.
func All() *Schema {
	all := &Schema{Title: "Trimtab", Definitions: map[string]*Schema{}}
	kinds := map[string][]string{}
	for _, gvk := range crds.Kinds() {
		apiVersion, name := gvk.GroupVersion().String(), gvk.GroupKind().String()
		kinds[apiVersion], all.Definitions[name] = append(kinds[apiVersion], gvk.Kind), For(gvk)
		all.AllOf = append(all.AllOf, &Schema{
			If:   having(map[string]*Schema{"apiVersion": oneOf(apiVersion), "kind": oneOf(gvk.Kind)}),
			Then: &Schema{Ref: "#/definitions/" + name},
		})
	}
	for _, apiVersion := range slices.Sorted(maps.Keys(kinds)) {
		all.AllOf = append(all.AllOf, &Schema{
			If:   having(map[string]*Schema{"apiVersion": oneOf(apiVersion)}),
			Then: having(map[string]*Schema{"kind": oneOf(kinds[apiVersion]...)}),
		})
	}
	return all
}

func having(members map[string]*Schema) *Schema {
	return &Schema{Type: []string{"object"}, Required: slices.Sorted(maps.Keys(members)), Properties: members}
}

func oneOf(names ...string) *Schema {
	s := &Schema{Type: []string{"string"}}
	for _, name := range names {
		s.Enum = append(s.Enum, extv1.JSON{Raw: []byte(strconv.Quote(name))})
	}
	return s
}

// WriteDir writes AllFile, and each kind's schema as GROUP/kind_version.json, where kubeconform can be told to look.
func WriteDir(dir string) (kinds int, err error) {
	all := All()
	for _, gvk := range crds.Kinds() {
		path := filepath.Join(dir, gvk.Group, strings.ToLower(gvk.Kind)+"_"+gvk.Version+".json")
		if err := all.Definitions[gvk.GroupKind().String()].write(path); err != nil {
			return 0, err
		}
	}
	return len(all.Definitions), all.write(filepath.Join(dir, AllFile))
}

func (s *Schema) write(path string) error {
	var text strings.Builder
	if err := s.Print(&text); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text.String()), 0o644)
}
