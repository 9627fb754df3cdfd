package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// findLooseEnds warns of references that lead outside the files, once for each target.
func (l *loader) findLooseEnds() {
	known := map[graph.Key]bool{}
	// byLabel holds the objects of each kind and namespace under each of their labels, and all under none.
	byLabel := map[labelKey][]labels.Set{}
	for _, o := range l.objects {
		known[o.Key()] = true
		if o.managed != nil {
			for _, key := range graph.Of(o.managed).Publishes {
				known[key] = true
			}
		}
		set := o.GetLabels()
		group := graph.Key{GroupKind: o.Key().GroupKind, Namespace: o.Key().Namespace}
		byLabel[labelKey{group: group}] = append(byLabel[labelKey{group: group}], set)
		for name, value := range set {
			byLabel[labelKey{group, name, value}] = append(byLabel[labelKey{group, name, value}], set)
		}
	}
	for _, o := range l.objects {
		for _, use := range o.uses() {
			if use.Target.Name == "" && !anyMatches(byLabel, use) {
				l.warn(o.problem(use.Field, "no %s in these files matches the selector, so one has to exist already", use.Target.Kind))
			} else if use.Target.Name != "" && !known[use.Target] {
				known[use.Target] = true
				l.warn(o.problem(use.Field, "%s is not in these files, so it has to exist already%s", use.Target, l.suggestTarget(use.Target)))
			}
		}
	}
}

type labelKey struct {
	group       graph.Key
	name, value string
}

func anyMatches(byLabel map[labelKey][]labels.Set, use graph.Use) bool {
	candidates := byLabel[labelKey{group: use.Target}]
	for name, value := range use.MatchLabels {
		if fewer := byLabel[labelKey{use.Target, name, value}]; len(fewer) < len(candidates) {
			candidates = fewer
		}
	}
	selector := labels.SelectorFromValidatedSet(use.MatchLabels)
	return slices.ContainsFunc(candidates, func(set labels.Set) bool { return selector.Matches(set) })
}

// uses leaves out what may be absent: the default ProviderConfig, and the Secret
// of a password that is then generated.
func (o Object) uses() (uses []graph.Use) {
	k, mg := o.Managed()
	if mg != nil {
		return slices.DeleteFunc(graph.Of(mg).Uses, func(u graph.Use) bool {
			implied := strings.HasSuffix(u.Target.Kind, binding.KindProviderConfig) && u.Target.Name == "default" && u.Target.Namespace == ""
			return implied || (u.Target.IsSecret() && (k.MakesSecret(mg) || u.Target.Namespace == ""))
		})
	}
	for _, use := range graph.Secrets(o.Unstructured) {
		if use.Target.Namespace = cmp.Or(use.Target.Namespace, o.Key().Namespace); use.Target.Namespace != "" {
			uses = append(uses, use)
		}
	}
	return uses
}

// suggestTarget looks through all objects, so only the first few warnings get a suggestion.
func (l *loader) suggestTarget(target graph.Key) string {
	const mostSuggestions = 50
	if l.suggestions++; l.suggestions > mostSuggestions {
		return ""
	}
	names := map[string]bool{}
	for _, o := range l.objects {
		if key := o.Key(); key.GroupKind == target.GroupKind && key.Namespace == target.Namespace {
			names[key.Name] = true
		}
	}
	if meant := nearest(target.Name, slices.Sorted(maps.Keys(names))); meant != "" {
		return fmt.Sprintf(": did you mean %s?", meant)
	}
	return ""
}
