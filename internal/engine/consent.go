package engine

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// everyNamespace is how an annotation spells kind.EveryNamespace.
const everyNamespace = "*"

// party returns what an object says of itself and of other owners.
func (k *typed[P, O]) party(env *Env, mg common.Managed) decide.Party {
	return decide.Party{
		Owner: k.owner(env, mg), Set: mg.GetLabels()[common.LabelSet], Consent: consentOf(mg),
		AddsToSets: namesIn(mg, common.AnnotationAddsToSets),
	}
}

func consentOf(mg common.Managed) kind.Consent {
	allowed := namesIn(mg, common.AnnotationAllowNamespaces)
	if slices.Contains(allowed, everyNamespace) {
		allowed = []string{kind.EveryNamespace}
	}
	return kind.Consent{Namespaces: strings.Join(allowed, " "), Heir: annotation(mg, common.AnnotationHandOverTo)}
}

// namesIn returns the sorted names that an annotation lists.
func namesIn(mg common.Managed, key string) []string {
	names := strings.FieldsFunc(annotation(mg, key), func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
	slices.Sort(names)
	return slices.Compact(names)
}

// consentProblem is annotationProblem for the annotations about other owners.
func (k *typed[P, O]) consentProblem(mg common.Managed, key string) string {
	names := namesIn(mg, key)
	firstThat := func(problems func(string) []string) int {
		return slices.IndexFunc(names, func(name string) bool { return len(problems(name)) > 0 })
	}
	switch value := annotation(mg, key); {
	case value == "":
	case key == common.AnnotationAddsToSets && k.def.Ties == nil:
		return "does nothing here, since this kind adds to no other resource: remove it"
	case key == common.AnnotationAddsToSets:
		if i := firstThat(validation.IsValidLabelValue); i >= 0 {
			return fmt.Sprintf("has %q, which can name no set: list the sets' names, with commas between them", names[i])
		}
	case !k.marked:
		return "does nothing here, since this kind follows the resource that it is on: put it on that resource's object"
	case key == common.AnnotationHandOverTo:
		if len(validation.IsDNS1123Label(value)) > 0 {
			return fmt.Sprintf("is %q: give the name of one namespace", value)
		}
	case !k.def.TakesTies:
		return "does nothing here, since no object can add to, copy or share a resource of this kind, and any may use it: remove it"
	case slices.Equal(names, []string{everyNamespace}):
	case len(consentOf(mg).Namespaces) > kind.MaxConsent:
		return fmt.Sprintf("is kept in a tag: list namespaces of up to %d characters in all, or use %q", kind.MaxConsent, everyNamespace)
	default:
		if i := firstThat(validation.IsDNS1123Label); i >= 0 {
			return fmt.Sprintf("has %q, which can name no namespace: list names with commas between them, or use %q alone", names[i], everyNamespace)
		}
	}
	return ""
}
