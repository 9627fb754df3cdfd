package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/internal/takeover"
	"github.com/trimtab-cloud/trimtab/internal/takeover/translate"
)

// maxNameLength is beyond any field's or kind's name. Longer text is no misspelling.
const maxNameLength = 80

// nearest returns the candidate that name may be a misspelling of, or "".
func nearest(name string, candidates []string) string {
	if len(name) > maxNameLength {
		return ""
	}
	best, bestDistance := "", len(name)/3+2
	for _, candidate := range candidates {
		if len(candidate) > 2*maxNameLength {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	return best
}

func (c *converter) refuseUnknown(e entry, s *structural.Structural, parent string) {
	name, path := e.key.Value, join(parent, e.key.Value)
	// A password that slipped out of its place reads as a key, and a suggestion would hint at it.
	switch home := findField(c.schema.written, name); {
	case home != "":
	case c.secret && (name == "data" || name == "stringData"):
	case c.secret:
		c.refuse(e.key, parent, "unknown field: expected one of %s; indent a Secret's entries under data or stringData, and "+quoteValues,
			strings.Join(fieldNames(s), ", "))
		return
	case strings.Contains(name, ":") || isNull(e.value) && e.value.Value == "" && nearest(name, fieldNames(s)) == "":
		c.refuse(e.key, parent, "unknown field with no value: put a space after each colon, and "+quoteValues)
		return
	}
	advice := servedElsewhere(path)
	if advice == "" {
		var meant string
		if advice, meant = adviseOnUnknown(name, s, c.schema.written); meant != "" {
			c.refused = append(c.refused, join(parent, meant))
		}
	}
	c.refuse(e.key, path, "%s", advice)
}

// servedElsewhere explains a field that older providers, or the other scope, accept.
func servedElsewhere(path string) string {
	switch path {
	case "spec.deletionPolicy":
		return "only cluster-scoped resources have it: to keep the resource, set managementPolicies: [Observe, Create, Update, LateInitialize]"
	case "spec.writeConnectionSecretToRef.namespace":
		return "a namespaced object writes to its own namespace: remove the field"
	}
	return takeover.RetiredField(path)
}

// adviseOnUnknown also returns the sibling that was probably meant.
func adviseOnUnknown(name string, s, root *structural.Structural) (advice, meant string) {
	names := fieldNames(s)
	meant = nearest(name, names)
	if strings.ContainsAny(name, "\u00a0\ufeff\u200b") {
		return "the name holds an invisible character, such as a non-breaking space: retype the line", meant
	}
	if home := findField(root, name); home != "" && !strings.EqualFold(name, meant) {
		return "unknown field here: it belongs at " + home + ", so check the indentation", ""
	}
	switch {
	case meant != "":
		return fmt.Sprintf("unknown field: did you mean %s?", meant), meant
	case len(names) <= 10:
		return "unknown field: expected one of " + strings.Join(names, ", "), ""
	}
	return "unknown field: remove it, or look the name up in the kind's reference page", ""
}

// findField looks for name at the levels that a slip of indentation confuses.
func findField(root *structural.Structural, name string) string {
	spec := root.Properties["spec"]
	for _, level := range []struct {
		path   string
		schema structural.Structural
	}{{"spec.forProvider", spec.Properties["forProvider"]}, {"spec", spec}, {"metadata", root.Properties["metadata"]}, {"", *root}} {
		if member, ok := level.schema.Properties[name]; ok && member.Type != leftOut {
			return join(level.path, name)
		}
	}
	return ""
}

func fieldNames(s *structural.Structural) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.Properties)), func(name string) bool { return s.Properties[name].Type == leftOut })
}

func explainMissingType(top entries) string {
	missing := slices.DeleteFunc([]string{"apiVersion", "kind"}, func(name string) bool { return top.text(name) != "" })
	if len(missing) == 1 {
		return missing[0] + " is missing: add it, or check its spelling"
	}
	return "an object needs apiVersion and kind: add them or, if this is no manifest, move the file"
}

func (s *schemas) explainUnknown(apiVersion, kind string) string {
	group, _, _ := strings.Cut(apiVersion, "/")
	var versions, kinds []string
	for _, gvk := range s.kinds {
		if gvk.Kind == kind && gvk.Group == group {
			message := fmt.Sprintf("%s is not served: use apiVersion %s", apiVersion, gvk.GroupVersion())
			if translate.Advice(apiVersion, kind) != "" {
				message += ", or let `trimtab convert` bring the object up to date"
			}
			return message
		}
		if gvk.Kind == kind {
			versions = append(versions, gvk.GroupVersion().String())
		}
		if gvk.GroupVersion().String() == apiVersion {
			kinds = append(kinds, gvk.Kind)
		}
	}
	if strings.ContainsFunc(apiVersion+kind, func(r rune) bool { return r > unicode.MaxASCII }) {
		return "apiVersion or kind holds a character that is not ASCII, which may only look like one: retype both"
	}
	message := fmt.Sprintf("Trimtab does not serve the kind %s of %s", kind, apiVersion)
	if advice := translate.Advice(apiVersion, kind); advice != "" {
		return message + ": " + advice
	}
	if len(versions) > 0 {
		return fmt.Sprintf("%s: its own %s is in %s", message, kind, strings.Join(versions, ", "))
	}
	if meant := nearest(kind, kinds); meant != "" && levenshtein.ComputeDistance(strings.ToLower(kind), strings.ToLower(meant)) <= 2 {
		return fmt.Sprintf("%s: did you mean %s?", message, meant)
	}
	return message + ": move the object out of these files, and apply it with the tool that serves it"
}

func suggestNamespaced(gvk schema.GroupVersionKind) string {
	group, ours := strings.CutSuffix(gvk.Group, ".crossplane.io")
	if !ours || strings.Count(group, ".") != 1 || strings.HasSuffix(group, ".m") {
		return ""
	}
	return fmt.Sprintf(": its namespaced form is in %s.m.crossplane.io/%s", group, gvk.Version)
}

func suggestSeparator(path string) string {
	if path == "" {
		return ", or put a line with --- between two objects"
	}
	return ""
}

func describe(n *yaml.Node) string {
	switch {
	case n.Kind == yaml.MappingNode:
		return "a mapping"
	case n.Kind == yaml.SequenceNode:
		return "a list"
	case isNull(n):
		return "nothing"
	}
	return "a single value"
}

func describeSchema(s *structural.Structural) string {
	switch s.Type {
	case "object":
		if names := fieldNames(s); 0 < len(names) && len(names) <= 4 {
			return "a mapping with " + strings.Join(names, ", ")
		}
		return "a mapping (key: value)"
	case "array":
		return "a list (each entry after a dash) in which each is " + describeSchema(s.Items)
	case "string":
		return "text (quote it if it starts with { or [)"
	case "boolean":
		return "true or false"
	}
	return "a number"
}
