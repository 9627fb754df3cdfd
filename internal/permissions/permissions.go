// Package permissions works out, from manifests alone, what each identity has to
// be allowed in order to plan or apply them.
package permissions

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/observe"
	"github.com/trimtab-cloud/trimtab/internal/publish"
)

// The commands that a Grant can be for. The one for Apply also covers planning and deleting.
const (
	Plan  = "plan"
	Apply = "apply"
)

// Grant is what one identity needs for one command.
type Grant struct {
	// Identity is a provider's name for the credentials that its SDK finds, PROVIDER/CONFIG
	// for those of a config, and otherwise the cloud's own name for the identity.
	Identity string `json:"identity"`
	Provider string `json:"provider"`
	For      string `json:"for"`
	// Documents are several where one would be too long, or they are granted in different places.
	Documents []kind.Document `json:"documents"`
}

// Options say what the commands will be asked to do.
type Options struct {
	// Prune adds the reads with which a prune or an import lists every kind, and the final snapshots of a prune by marks.
	Prune bool
}

// files holds the objects, and gathers their needs.
type files struct {
	managed []common.Managed
	byKey   map[graph.Key]common.Managed
	// byKind holds the objects of a kind and namespace, by name.
	byKind     map[graph.Key][]common.Managed
	configs    map[binding.ConfigKey]config.Object
	publishers map[binding.ConfigKey]common.Managed

	actors   map[binding.ConfigKey]*identity
	needs    map[identityKey][]kind.Need
	warnings map[string]bool
}

// Of returns the grants for some objects, sorted, and says what the files do not show.
func Of(objects []manifest.Object, o Options) (grants []Grant, warnings []string, err error) {
	f, err := index(objects)
	if err != nil {
		return nil, nil, err
	}
	// Applying a config signs in with it, whether or not anything uses it.
	for key, cfg := range f.configs {
		if store, isStore := cfg.(config.Store); isStore {
			err = f.addStore(key, store, nil, nil, false)
		} else {
			_, err = f.actor(key)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	for _, mg := range f.managed {
		if err := f.add(mg, o); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", graph.KeyOf(mg), err)
		}
	}
	if o.Prune {
		f.addListing()
	}
	return f.grants(), slices.Sorted(maps.Keys(f.warnings)), nil
}

func index(objects []manifest.Object) (*files, error) {
	f := &files{
		byKey: map[graph.Key]common.Managed{}, byKind: map[graph.Key][]common.Managed{},
		configs: map[binding.ConfigKey]config.Object{}, publishers: map[binding.ConfigKey]common.Managed{},
		actors: map[binding.ConfigKey]*identity{}, needs: map[identityKey][]kind.Need{}, warnings: map[string]bool{},
	}
	for _, o := range slices.SortedFunc(slices.Values(objects), func(a, b manifest.Object) int { return a.Key().Compare(b.Key()) }) {
		key := o.Key()
		family := binding.FamilyOf(key.Group)
		if _, mg := o.Managed(); mg != nil {
			group := graph.Key{GroupKind: key.GroupKind, Namespace: key.Namespace}
			f.managed, f.byKey[key], f.byKind[group] = append(f.managed, mg), mg, append(f.byKind[group], mg)
			if name := binding.PublishedName(mg); name != "" && kindOf(mg).Traits(mg).ActsAs != "" {
				f.publishers[family.Key(binding.KindProviderConfig, key.Namespace, name)] = mg
			}
		} else if slices.Contains(family.Kinds(), key.Kind) {
			cfg := binding.NewTypes().NewConfig(family, key.Kind)
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(o.Defaulted().Object, cfg); err != nil {
				return nil, fmt.Errorf("%s:%d: %s: %w", o.File, o.Line, key, err)
			}
			f.configs[family.Key(key.Kind, key.Namespace, key.Name)] = cfg
		}
	}
	return f, nil
}

func kindOf(mg common.Managed) engine.Kind {
	k, _ := catalog.For(graph.KeyOf(mg).GroupKind)
	return k
}

func configOf(mg common.Managed) binding.ConfigKey {
	return binding.ProviderConfigOf(string(kindOf(mg).Info().Cloud), mg)
}

func (f *files) add(mg common.Managed, o Options) error {
	who, err := f.actor(configOf(mg))
	if err != nil {
		return err
	}
	k := kindOf(mg)
	crowd := len(f.byKind[graph.Key{GroupKind: graph.KeyOf(mg).GroupKind, Namespace: mg.GetNamespace()}]) >= observe.FewestForList
	f.need(who, inBulkIf(crowd, k.Needs(mg, who.account, func(link binding.Link, m binding.Mention) []string { return f.values(mg, link, m) })))
	if o.Prune {
		f.need(who, k.PruneNeeds(mg, who.account))
	}

	key, publishes := binding.StoreConfigOf(binding.FamilyOf(graph.KeyOf(mg).Group), mg)
	if !publishes {
		return nil
	}
	store, known := f.configs[key].(config.Store)
	if !known {
		f.warnings[fmt.Sprintf("%s is not in these files, so what its store needs is left out: add its file with -f", key)] = true
		return nil
	}
	return f.addStore(key, store, []string{mg.GetPublishing().PublishConnectionDetailsTo.Name}, k.RecordNames(mg), crowd)
}

// inBulkIf leaves out the wide rights that lists take, unless there are enough resources for a list to pay.
func inBulkIf(crowd bool, needs []kind.Need) (kept []kind.Need) {
	for _, n := range needs {
		if crowd && n.For&kind.ToWatch != 0 {
			n.For |= kind.ToPlan
		}
		if n.For &^= kind.ToWatch; n.For != 0 {
			kept = append(kept, n)
		}
	}
	return kept
}

// values returns what a reference or a selector leads to in the files, or else a wildcard.
func (f *files) values(user common.Managed, link binding.Link, m binding.Mention) (values []string) {
	key := graph.Key{GroupKind: m.Kind, Namespace: user.GetNamespace(), Name: m.Name}
	var targets []common.Managed
	if target := f.byKey[key]; target != nil {
		targets = append(targets, target)
	}
	selector := labels.SelectorFromValidatedSet(m.MatchLabels)
	for _, candidate := range f.byKind[key] { // Only a selector's key, which has no name, finds any.
		if selector.Matches(labels.Set(candidate.GetLabels())) {
			targets = append(targets, candidate)
		}
	}
	for _, target := range targets {
		// A target whose config leads nowhere is reported in its own turn.
		if who, err := f.actor(configOf(target)); err == nil {
			values = append(values, kindOf(target).Address(target, who.account, link))
		}
	}
	if values == nil {
		return []string{kind.AnyText}
	}
	return values
}

// addStore adds nothing for a store that is no cloud's own.
func (f *files) addStore(key binding.ConfigKey, store config.Store, entries, records []string, crowd bool) error {
	base, inCloud := binding.BaseOf(key, store)
	if !inCloud {
		return nil
	}
	who, err := f.actor(base)
	if err != nil {
		return fmt.Errorf("%s: %w", key, err)
	}
	f.need(who, inBulkIf(crowd, publish.StoreNeeds(authorityOf(base.Cloud).(kind.StoreAuthority), store.GetSpec(), who.account, entries, records)))
	return nil
}

func (f *files) addListing() {
	for _, who := range f.actors {
		for _, k := range catalog.All() {
			for _, p := range k.Info().Permissions {
				if string(k.Info().Cloud) == who.provider && p.For&kind.ToList != 0 {
					f.need(who, kind.Needs(kind.ToPlan, []kind.Resource{{Name: kind.AnyText}}, p.Actions...))
				}
			}
		}
	}
}

func (f *files) need(who *identity, needs []kind.Need) {
	if len(needs) > 0 {
		f.needs[who.identityKey] = append(f.needs[who.identityKey], needs...)
	}
}

func (f *files) grants() (grants []Grant) {
	for _, who := range slices.SortedFunc(maps.Keys(f.needs), identityKey.compare) {
		all, cloud := f.needs[who], authorityOf(who.provider)
		reads := slices.DeleteFunc(slices.Clone(all), func(n kind.Need) bool { return n.For&kind.ToPlan == 0 })
		grants = append(grants,
			Grant{who.name, who.provider, Plan, cloud.Documents("Trimtab "+Plan, reads)},
			Grant{who.name, who.provider, Apply, cloud.Documents("Trimtab "+Apply, all)})
	}
	return grants
}
