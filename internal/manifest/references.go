package manifest

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// relations is what the checks across objects need to know of one.
type relations struct {
	labels labels.Set
	// uses leaves out what may be absent: the default ProviderConfig, and the Secret
	// of a password that is then generated.
	uses []graph.Use
	// allUses leaves nothing out, and is kept only for what a kustomization has built.
	allUses   []graph.Use
	publishes []graph.Key
	holdings  holdings
}

func (d *draft) relate(u *unstructured.Unstructured, offline bool) {
	if d.labels = u.GetLabels(); d.managed == nil {
		d.uses = slices.DeleteFunc(graph.Secrets(u), func(use graph.Use) bool { return use.Target.Namespace == "" })
		if d.origin.build != nil {
			d.allUses = d.uses
		}
		return
	}
	k, _ := catalog.For(d.key.GroupKind)
	node := graph.Of(d.managed)
	d.publishes = node.Publishes
	if d.origin.build != nil {
		d.allUses = slices.Clone(node.Uses)
		d.checkInherited(k)
	}
	d.uses = slices.DeleteFunc(node.Uses, func(u graph.Use) bool {
		implied := strings.HasSuffix(u.Target.Kind, binding.KindProviderConfig) && u.Target.Name == "default" && u.Target.Namespace == ""
		return implied || (u.Target.IsSecret() && (k.MakesSecret(d.managed) || u.Target.Namespace == ""))
	})
	if offline {
		d.holdings = holdingsOf(k, d.managed)
	}
}

// findLooseEnds warns of references that lead outside the files, once for each target.
func (l *loader) findLooseEnds() {
	known, index := map[graph.Key]bool{}, labelIndex{}
	for _, d := range l.drafts {
		known[d.key] = true
		for _, key := range d.publishes {
			known[key] = true
		}
	}
	for _, d := range l.drafts {
		for _, use := range d.uses {
			switch {
			case l.moreWarnings:
				return
			case use.Target.Name == "" && !index.anyMatches(l.drafts, use):
				l.warn(d.problem(use.Field, "no %s in these files matches the selector, so one has to exist already", use.Target.Kind))
			case use.Target.Name != "" && !known[use.Target]:
				known[use.Target] = true
				l.warn(d.problem(use.Field, "%s is not in these files, so it has to exist already%s", use.Target, l.suggestTarget(use.Target)))
			}
		}
	}
}

// labelIndex holds the objects of each kind and namespace under each of their labels, and all under none.
type labelIndex map[labelKey][]labels.Set

type labelKey struct {
	group       graph.Key
	name, value string
}

// anyMatches fills the index when the first selector needs it.
func (index labelIndex) anyMatches(drafts []*draft, use graph.Use) bool {
	if len(index) == 0 {
		for _, d := range drafts {
			group := graph.Key{GroupKind: d.key.GroupKind, Namespace: d.key.Namespace}
			index[labelKey{group: group}] = append(index[labelKey{group: group}], d.labels)
			for name, value := range d.labels {
				index[labelKey{group, name, value}] = append(index[labelKey{group, name, value}], d.labels)
			}
		}
	}
	candidates := index[labelKey{group: use.Target}]
	for name, value := range use.MatchLabels {
		if fewer := index[labelKey{use.Target, name, value}]; len(fewer) < len(candidates) {
			candidates = fewer
		}
	}
	selector := labels.SelectorFromValidatedSet(use.MatchLabels)
	return slices.ContainsFunc(candidates, func(set labels.Set) bool { return selector.Matches(set) })
}

// suggestTarget looks through all objects, so in a large input only the first few warnings get a suggestion.
func (l *loader) suggestTarget(target graph.Key) string {
	const mostCompared = 100_000
	if l.compared += len(l.drafts); l.compared > mostCompared {
		return ""
	}
	var names []string
	for _, d := range l.drafts {
		if d.key.GroupKind == target.GroupKind && d.key.Namespace == target.Namespace {
			names = append(names, d.key.Name)
		}
	}
	slices.Sort(names)
	if meant := nearest(target.Name, names); meant != "" {
		return fmt.Sprintf(": did you mean %s?", meant)
	}
	return ""
}
