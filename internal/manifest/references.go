package manifest

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
)

// Use is one object's need of another.
type Use struct {
	// Field is the path of the reference.
	Field string
	// Target has no name for a selector.
	Target      Key
	MatchLabels map[string]string
}

// KeyOf returns the identity of an object that knows its own kind.
func KeyOf(o resource.Object) Key {
	return Key{GroupKind: o.GetObjectKind().GroupVersionKind().GroupKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// SecretKey returns the identity of a Secret.
func SecretKey(namespace, name string) Key {
	return Key{GroupKind: schema.GroupKind{Kind: "Secret"}, Namespace: namespace, Name: name}
}

// ConfigKey returns the identity of a config.
func ConfigKey(k binding.ConfigKey) Key {
	return Key{GroupKind: k.GVK(k.Kind).GroupKind(), Namespace: k.Namespace, Name: k.Name}
}

// Uses returns the objects and configs that a managed object refers to.
func Uses(mg common.Managed, links []binding.Link) []Use {
	family := binding.FamilyOf(KeyOf(mg).Group)
	uses := []Use{{Field: "spec.providerConfigRef", Target: ConfigKey(binding.ProviderConfigOf(family.Cloud, mg))}}
	if store, publishes := binding.StoreConfigOf(family, mg); publishes {
		uses = append(uses, Use{Field: "spec.publishConnectionDetailsTo.configRef", Target: ConfigKey(store)})
	}
	for _, m := range binding.Mentions(mg, links) {
		target := Key{GroupKind: m.Kind, Namespace: mg.GetNamespace(), Name: m.Name}
		uses = append(uses, Use{Field: "spec.forProvider." + m.Field, Target: target, MatchLabels: m.MatchLabels})
	}
	return uses
}

// Publishes returns the connection Secret and the ProviderConfig that a managed object writes.
func Publishes(mg common.Managed) (keys []Key) {
	switch mg := mg.(type) {
	case resource.LegacyManaged:
		if to := mg.GetWriteConnectionSecretToReference(); to != nil {
			keys = append(keys, SecretKey(to.Namespace, to.Name))
		}
	case resource.ModernManaged:
		if to := mg.GetWriteConnectionSecretToReference(); to != nil {
			keys = append(keys, SecretKey(mg.GetNamespace(), to.Name))
		}
	}
	if own := KeyOf(mg); binding.PublishedName(mg) != "" && (own.Kind == "Role" || own.Kind == "AccessKey") {
		keys = append(keys, ConfigKey(binding.FamilyOf(own.Group).Key(binding.KindProviderConfig, own.Namespace, binding.PublishedName(mg))))
	}
	return keys
}

// Secrets returns the Secrets that an object of any kind reads. A reference with a
// name and a key selects one.
func Secrets(u *unstructured.Unstructured) iter.Seq[Use] {
	return func(yield func(Use) bool) {
		var walk func(path string, value any) bool
		walk = func(path string, value any) bool {
			members, _ := value.(map[string]any)
			if name, named := members["name"].(string); named && members["key"] != nil && strings.HasSuffix(path, "Ref") {
				namespace, _ := members["namespace"].(string)
				return yield(Use{Field: path, Target: SecretKey(cmp.Or(namespace, u.GetNamespace()), name)})
			}
			for name, member := range members {
				if _, nested := member.(map[string]any); nested && !walk(path+"."+name, member) {
					return false
				}
			}
			return true
		}
		walk("spec", u.Object["spec"])
	}
}

// findLooseEnds warns of references that lead outside the files, once for each target.
func (l *loader) findLooseEnds() {
	known := map[Key]bool{}
	// byLabel holds the objects of each kind and namespace under each of their labels, and all under none.
	byLabel := map[labelKey][]labels.Set{}
	for _, o := range l.objects {
		known[o.Key()] = true
		if o.managed != nil {
			for _, key := range Publishes(o.managed) {
				known[key] = true
			}
		}
		set := o.GetLabels()
		group := Key{GroupKind: o.Key().GroupKind, Namespace: o.Key().Namespace}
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
	group       Key
	name, value string
}

func anyMatches(byLabel map[labelKey][]labels.Set, use Use) bool {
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
func (o Object) uses() (uses []Use) {
	k, mg := o.Managed()
	if mg != nil {
		uses = slices.DeleteFunc(Uses(mg, k.Info().Links), func(u Use) bool {
			return strings.HasSuffix(u.Target.Kind, binding.KindProviderConfig) && u.Target.Name == "default" && u.Target.Namespace == ""
		})
		if k.MakesSecret(mg) {
			return uses
		}
	}
	for use := range Secrets(o.Unstructured) {
		if use.Target.Namespace = cmp.Or(use.Target.Namespace, o.Key().Namespace); use.Target.Namespace != "" {
			uses = append(uses, use)
		}
	}
	return uses
}

// suggestTarget looks through all objects, so only the first few warnings get a suggestion.
func (l *loader) suggestTarget(target Key) string {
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
