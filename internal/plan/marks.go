package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/importer"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	fields "github.com/trimtab-cloud/trimtab/internal/schema"
)

const noteFoundByMark = "found by its mark: no stored object records it"

// findMarkedMembers finds the set's resources that no object stands for.
func (p *planner) findMarkedMembers(ctx context.Context) error {
	seen, err := p.sightings(ctx)
	if err != nil {
		return err
	}
	recorded, owners, err := p.recorded(ctx)
	if err != nil {
		return err
	}
	// Which resource an object stands for is not known if it could not be examined.
	unexamined, managers := sets.New[string](), p.managers()
	for _, e := range p.declared {
		if e.managed != nil && (e.step.Action == Blocked || e.unread) {
			unexamined.Insert(markedName(e.kind, e.key))
		}
	}
	maps.DeleteFunc(seen, func(id resource, all []sighting) bool {
		return managers[id] != nil || recorded[id] || unexamined.Has(all[0].Mark.Object)
	})

	going, spared := map[kind.Owner]bool{}, map[kind.Owner]bool{}
	copies := sets.New[resource]()
	for id, all := range seen {
		switch s := all[0]; {
		case !s.ownsMark():
		case owners[s.Mark.Object]:
			spared[s.Mark.Owner] = true
			p.spare(s, "it bears the mark of "+s.Mark.Object+", which now stands for another resource")
		case fields.NamesAnother(s.Mark.Declared, meta.GetExternalName(s.Object)):
			copies.Insert(id)
			p.spare(s, "its mark was written for a resource of another name, so it may be someone's restore of that one")
		case s.kind.Info().FixedMark:
			spared[s.Mark.Owner] = true
			p.spare(s, "its mark cannot be rewritten, so it may have been orphaned or moved to another set since it was made")
		default:
			going[s.Mark.Owner] = true
		}
	}
	for id, all := range seen {
		s := all[0]
		if copies.Has(id) {
			continue
		}
		if spared[s.Mark.Owner] {
			if !s.ownsMark() {
				p.spare(s, "it is on "+s.Mark.Object+", which stays")
			}
			continue
		}
		mg, err := standIn(all, p.Set)
		if err != nil {
			return err
		}
		if p.entries[graph.KeyOf(mg)] != nil {
			p.spare(s, "another resource bears the same mark, and goes first")
			continue
		}
		if e := p.leave(mg); going[s.Mark.Owner] {
			e.step.Notes = append(e.step.Notes, noteFoundByMark)
		} else {
			// Leaving it in silence would keep rights or a key alive that the files have taken away.
			e.step.ExternalName = meta.GetExternalName(mg)
			e.step.block(fmt.Sprintf("%q is on %s and not in the files. It has no mark of its own, so only a stored state could tell whose it is: "+
				"remove it with `trimtab delete -f` and its old manifest, with names in place of references, or keep it by adding what `trimtab import` prints for it", e.step.ExternalName, s.Mark.Object))
		}
	}
	return nil
}

// markedName is an object's name in a mark.
func markedName(k engine.Kind, key graph.Key) string {
	return kind.NewOwner("", k.Info().MarkedAs, key.Namespace, key.Name).Object
}

func (p *planner) spare(s sighting, why string) {
	kindName := s.kind.Info().Cluster.Kind
	p.warn("%s %q is not in the files, and is not pruned: %s. To delete it, import it with --manage, apply that and delete it",
		kindName, meta.GetExternalName(s.Object), why)
}

// ownsMark is false for a resource that only repeats its parent's mark.
func (s sighting) ownsMark() bool {
	kindName, _, _ := s.Mark.Split()
	return kindName == s.kind.Info().MarkedAs
}

// recorded returns the resources and the owner names of all objects, stored or in the files.
func (p *planner) recorded(ctx context.Context) (resources map[resource]bool, owners map[string]bool, err error) {
	resources, owners = map[resource]bool{}, map[string]bool{}
	for _, k := range catalog.All() {
		for _, gvk := range []schema.GroupVersionKind{k.Info().Cluster, k.Info().Namespaced} {
			objects, err := p.state.Select(ctx, gvk)
			if err != nil {
				return nil, nil, err
			}
			for _, o := range objects {
				tied, _ := engine.TiedName(o.(common.Managed))
				for _, id := range []string{meta.GetExternalName(o), tied} {
					resources[resourceOf(k, o.GetAnnotations()[common.AnnotationLocation], id)] = true
				}
				owners[markedName(k, graph.KeyOf(o))] = true
			}
		}
	}
	return resources, owners, nil
}

// standIn makes an object that owns a resource and may only delete it.
func standIn(all []sighting, set string) (common.Managed, error) {
	s := all[0]
	_, namespace, name := s.Mark.Split()
	if !s.ownsMark() {
		name = importer.NameFor(s.Object) + "-" + kind.Fingerprint(meta.GetExternalName(s.Object))
	}
	// The recorded location keeps the default config from acting in another account.
	family := binding.Family{Cloud: s.config.Cloud, Namespaced: namespace != ""}
	config := binding.ProviderConfigOf(family.Cloud, s.kind.New(family.Namespaced))
	slices.SortFunc(all, func(a, b sighting) int { return compareConfigs(a.config, b.config) })
	if i := slices.IndexFunc(all, func(o sighting) bool {
		return o.config.Family == family && (o.config.Namespace == "" || o.config.Namespace == namespace)
	}); i >= 0 {
		config = all[i].config
	}
	mg := importer.Blank(s.kind, config, namespace)
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(mg)
	if err != nil {
		return nil, err
	}
	content["spec"].(map[string]any)["forProvider"] = importer.Parameters(s.kind, s.Object)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(content, mg); err != nil {
		return nil, fmt.Errorf("%s: %w", graph.KeyOf(mg), err)
	}
	mg.SetName(name)
	mg.SetLabels(map[string]string{common.LabelSet: set})
	mg.SetAnnotations(map[string]string{
		meta.AnnotationKeyExternalName: meta.GetExternalName(s.Object),
		common.AnnotationInstallation:  s.Mark.Installation,
		common.AnnotationLocation:      s.Location.String(),
	})
	mg.SetFinalizers([]string{managed.FinalizerName})
	mg.SetManagementPolicies(xpv2.ManagementPolicies{xpv2.ManagementActionObserve, xpv2.ManagementActionDelete})
	return mg, nil
}

// compareConfigs puts the default config first: a published one may be about to go.
func compareConfigs(a, b binding.ConfigKey) int {
	rank := func(k binding.ConfigKey) string {
		if k.Name == defaultConfig {
			return ""
		}
		return k.String()
	}
	return strings.Compare(rank(a), rank(b))
}
