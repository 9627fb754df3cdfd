package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// row is one line of a table of fields.
type row struct{ Path, Type, Class, Text string }

// fields lists the properties of an object, each followed by its own.
func fields(prefix string, object extv1.JSONSchemaProps) []row {
	var rows []row
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		item, suffix := field, ""
		if field.Items != nil {
			item, suffix = *field.Items.Schema, "[]"
		}
		shared := sharedType(item)
		r := row{Path: prefix + name, Type: suffix + cmp.Or(shared, typeName(item)), Text: describe(name, field, item)}
		if slices.Contains(object.Required, name) {
			r.Type += ", required"
		}
		rows = append(rows, r)
		if shared == "" && !refused(field) {
			rows = append(rows, fields(r.Path+suffix+".", item)...)
		}
	}
	return rows
}

// sharedType names the shapes that the index explains once.
func sharedType(s extv1.JSONSchemaProps) string {
	has := func(name string) bool { _, ok := s.Properties[name]; return ok }
	switch {
	case has("matchControllerRef"):
		return "Selector"
	case has("name") && has("policy"):
		return "Reference"
	case has("lastTransitionTime"):
		return "Condition"
	}
	return ""
}

func typeName(s extv1.JSONSchemaProps) string {
	if s.AdditionalProperties != nil {
		return "map"
	}
	return s.Type
}

func refused(s extv1.JSONSchemaProps) bool {
	return slices.ContainsFunc(s.XValidations, func(r extv1.ValidationRule) bool { return r.Rule == "false" })
}

func describe(name string, field, item extv1.JSONSchemaProps) string {
	text := strings.Join(strings.Fields(field.Description), " ")
	// Go comments start with the Go name, which is not the manifest's.
	if first, rest, _ := strings.Cut(text, " "); strings.EqualFold(first, name) {
		text = "`" + name + "` " + rest
	}
	var values []string
	for _, value := range item.Enum {
		values = append(values, literal(value))
	}
	if values != nil {
		text += " Values: " + strings.Join(values, ", ") + "."
	}
	if field.Minimum != nil && field.Maximum != nil {
		text += fmt.Sprintf(" From %v to %v.", *field.Minimum, *field.Maximum)
	}
	if field.Default != nil {
		text += " Default: " + literal(*field.Default) + "."
	}
	if !refused(field) {
		for _, rule := range rules(field) {
			text += " Rule: " + rule + "."
		}
	}
	return strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(strings.TrimSpace(text))
}

func literal(value extv1.JSON) string { return "`" + strings.Trim(string(value.Raw), `"`) + "`" }

func rules(s extv1.JSONSchemaProps) []string {
	var messages []string
	for _, rule := range s.XValidations {
		if rule.Message != "" {
			messages = append(messages, rule.Message)
		}
	}
	return messages
}
