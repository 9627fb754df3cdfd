package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/reconciler/managed"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/importer"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

const defaultConfig = "default"

// search is one list of one kind.
type search struct {
	kind   engine.Kind
	config binding.ConfigKey
	region string
}

// sighting is a resource that bears this installation's and this set's mark.
type sighting struct {
	search
	engine.Found
}

// searches covers each kind with each config and in each region that the files use.
func (p *planner) searches(ctx context.Context) (searches []search) {
	configs, regions := sets.New[binding.ConfigKey](), sets.New(p.Regions...)
	for _, e := range p.ordered {
		key := e.source.Key()
		switch family := binding.FamilyOf(key.Group); {
		case e.managed != nil:
			configs.Insert(binding.ProviderConfigOf(family.Cloud, e.managed))
			regions.Insert(e.findings.Location.Region)
		case key.Kind == binding.KindProviderConfig || key.Kind == binding.KindClusterProviderConfig:
			configs.Insert(family.Key(key.Kind, key.Namespace, key.Name))
		}
	}
	isAWS := func(config binding.ConfigKey) bool { return config.Cloud == "aws" }
	if len(p.Regions) > 0 && !slices.ContainsFunc(configs.UnsortedList(), isAWS) {
		configs.Insert(binding.Family{Cloud: "aws"}.Key(binding.KindProviderConfig, "", defaultConfig))
	}
	regions.Delete("")
	places := sets.New[string]()
	for config := range configs {
		regional := sets.List(regions)
		if !isAWS(config) {
			places.Insert(config.Cloud)
		} else if len(regional) == 0 {
			regional = p.defaultRegion(ctx, config)
		}
		for _, k := range catalog.All() {
			switch {
			case config.Cloud != string(k.Info().Cloud):
			case k.Info().Regional:
				for _, region := range regional {
					searches = append(searches, search{k, config, region})
					places.Insert(config.Cloud + " " + region)
				}
			default:
				searches = append(searches, search{k, config, ""})
			}
		}
	}
	p.searched = sets.List(places)
	return searches
}

// defaultRegion is empty for a config that does not work, which the searches for global kinds report.
func (p *planner) defaultRegion(ctx context.Context, config binding.ConfigKey) []string {
	if session, err := p.state.Env.Clouds.Connect(ctx, config, ""); err == nil {
		return []string{session.DefaultRegion()}
	}
	return nil
}

// sightings lists the clouds. A role without the right to list some kind can
// still prune the others, so a refusal is a warning.
func (p *planner) sightings(ctx context.Context) (map[resource][]sighting, error) {
	var mu sync.Mutex
	seen := map[resource][]sighting{}
	refused := map[binding.ConfigKey]map[string]error{}
	err := each(ctx, p.searches(ctx), func(ctx context.Context, s search) error {
		for found, err := range s.kind.Survey(ctx, p.state.Env, importer.Blank(s.kind, s.config, s.config.Namespace), s.region) {
			if err != nil && kind.ClassOf(err) < kind.Denied {
				return fmt.Errorf("look for %s resources to prune: %w", s.kind.Info().Cluster.Kind, err)
			}
			mu.Lock()
			if err != nil {
				if refused[s.config] == nil {
					refused[s.config] = map[string]error{}
				}
				refused[s.config][s.kind.Info().Cluster.Kind] = err
			} else if found.Mark.Installation == p.Installation && found.Mark.Set == p.Set && !found.Mark.Orphan && found.Phase != kind.Deleting {
				id := resourceOf(s.kind, found.Location.String(), meta.GetExternalName(found.Object))
				seen[id] = append(seen[id], sighting{s, found})
			}
			mu.Unlock()
		}
		return nil
	})
	for config, causes := range refused {
		kinds := slices.Sorted(maps.Keys(causes))
		p.warnings = append(p.warnings, fmt.Sprintf("with %s, these kinds could not be searched for resources to prune: %s. For %s: %s",
			config, strings.Join(kinds, ", "), kinds[0], causes[kinds[0]]))
	}
	return seen, err
}

// markedMembers returns objects for the set's resources that no object stands for.
func (p *planner) markedMembers(ctx context.Context, stays remaining) (members []client.Object, err error) {
	seen, err := p.sightings(ctx)
	if err != nil {
		return nil, err
	}
	recorded, owners, err := p.recorded(ctx)
	if err != nil {
		return nil, err
	}
	// Which resource a blocked object stands for may not be known.
	blocked := sets.New[string]()
	for _, e := range p.ordered {
		if e.step.Action == Blocked {
			blocked.Insert(kind.NewOwner("", e.step.Kind, e.step.Namespace, e.step.Name).Object)
		}
	}
	maps.DeleteFunc(seen, func(id resource, all []sighting) bool {
		return stays.managers[id] != nil || recorded[id] || blocked.Has(all[0].Mark.Object)
	})
	going := map[kind.Owner]bool{}
	for id, all := range seen {
		switch s := all[0]; {
		case !s.ownsMark():
		case owners[s.Mark.Object]:
			p.spare(s, "it bears the mark of "+s.Mark.Object+", which now stands for another resource")
			delete(seen, id)
		case s.kind.Info().FixedMark:
			p.spare(s, "its mark cannot be rewritten, so it may have been orphaned or moved to another set since it was made")
			delete(seen, id)
		default:
			going[s.Mark.Owner] = true
		}
	}
	for _, all := range seen {
		if s := all[0]; !going[s.Mark.Owner] {
			p.spare(s, "it is on "+s.Mark.Object+" and has no mark of its own, so it may be someone else's")
			continue
		}
		mg, err := standIn(all, p.Set)
		if err != nil {
			return nil, err
		}
		members = append(members, mg)
	}
	return members, nil
}

func (p *planner) spare(s sighting, why string) {
	kindName := s.kind.Info().Cluster.Kind
	p.warnings = append(p.warnings, fmt.Sprintf("%s %q is not in the files, and is not pruned: %s. To delete it, import it with --manage, apply that and delete it",
		kindName, meta.GetExternalName(s.Object), why))
}

// warnOfStaleMarks names the resources whose policies forbid both their deletion and recording that in the mark.
func (p *planner) warnOfStaleMarks() {
	for _, e := range p.ordered {
		mark := e.findings.Mark
		if !p.ByMarks || !mark.Marked() || mark.Owner != e.findings.NewMark.Owner || mark.Set == "" || mark.Orphan || e.kind.Info().FixedMark {
			continue
		}
		if policy := engine.PolicyOf(e.managed); !policy.Delete && !policy.Update {
			p.warnings = append(p.warnings, e.step.Object()+": its mark still lets a prune delete it once it has left the files: "+
				"first apply it with managementPolicies [Observe, Create, Update, LateInitialize]")
		}
	}
}

// ownsMark is false for a resource that only repeats its parent's mark.
func (s sighting) ownsMark() bool {
	kindName, _, _ := s.Mark.Split()
	return kindName == s.kind.Info().Cluster.Kind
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
				resources[resourceOf(k, o.GetAnnotations()[common.AnnotationLocation], meta.GetExternalName(o))] = true
				owners[kind.NewOwner("", gvk.Kind, o.GetNamespace(), o.GetName()).Object] = true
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
		return nil, fmt.Errorf("%s: %w", manifest.KeyOf(mg), err)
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
