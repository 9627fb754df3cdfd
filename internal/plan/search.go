package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/importer"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const defaultConfig = "default"

// search is one list of one kind.
type search struct {
	kind   engine.Kind
	config binding.ConfigKey
	region string
	// unused says that neither the files nor the flags name the region.
	unused bool
}

// sighting is a resource that bears this installation's and this set's mark.
type sighting struct {
	search
	engine.Found
}

// searches covers each kind with each config that the files use, in every region.
func (p *planner) searches(ctx context.Context) (searches []search) {
	configs, used := sets.New[binding.ConfigKey](), sets.New(p.Regions...)
	for _, e := range p.declared {
		switch family := binding.FamilyOf(e.key.Group); {
		case e.managed != nil:
			configs.Insert(binding.ProviderConfigOf(family.Cloud, e.managed))
			if e.kind.Info().Regional {
				used.Insert(e.findings.Location.Region)
			}
		case e.key.Kind == binding.KindProviderConfig || e.key.Kind == binding.KindClusterProviderConfig:
			configs.Insert(family.Key(e.key.Kind, e.key.Namespace, e.key.Name))
		}
	}
	used.Delete("")
	for _, k := range catalog.All() {
		// A region that is asked for is searched even if the files have nothing left on its cloud.
		cloud := string(k.Info().Cloud)
		if len(p.Regions) > 0 && k.Info().Regional && !slices.ContainsFunc(configs.UnsortedList(), func(c binding.ConfigKey) bool { return c.Cloud == cloud }) {
			configs.Insert(binding.Family{Cloud: cloud}.Key(binding.KindProviderConfig, "", defaultConfig))
		}
	}

	places := sets.New[string]()
	for config := range configs {
		var regions []string
		for _, k := range catalog.All() {
			switch {
			case config.Cloud != string(k.Info().Cloud):
			case !k.Info().Regional:
				searches = append(searches, search{kind: k, config: config})
				places.Insert(config.Cloud)
			default:
				if regions == nil {
					regions = p.regionsOf(ctx, k, config, used)
				}
				for _, region := range regions {
					searches = append(searches, search{k, config, region, !used.Has(region)})
					places.Insert(config.Cloud + " " + region)
				}
			}
		}
		if len(regions) > 0 {
			places.Delete(config.Cloud)
		}
	}
	p.searched = sets.List(places)
	return searches
}

// regionsOf returns the regions to search with a config. The last resource of a
// region takes the region's name out of the files, so that is all of them.
func (p *planner) regionsOf(ctx context.Context, k engine.Kind, config binding.ConfigKey, used sets.Set[string]) []string {
	if len(p.Regions) > 0 {
		return sets.List(used)
	}
	home, all, err := k.Regions(ctx, p.state.Env, importer.Blank(k, config, config.Namespace))
	if err != nil && home != "" {
		p.warn("the regions of %s cannot be listed, so this run cannot know of resources to prune in regions that the files no longer use: "+
			"name those with --prune-region (%s)", config, err)
	}
	return sets.List(used.Clone().Insert(all...).Insert(home).Delete(""))
}

// sightings lists the clouds. A role without the right to list some kind or
// region can still prune the others, so a refusal is a warning.
func (p *planner) sightings(ctx context.Context) (map[resource][]sighting, error) {
	var mu sync.Mutex
	seen := map[resource][]sighting{}
	refused := map[binding.ConfigKey][]refusal{}
	err := each(ctx, p.searches(ctx), func(ctx context.Context, s search) error {
		found, err := p.survey(ctx, s)
		if err != nil && kind.ClassOf(err).Transient() && !s.unused {
			return fmt.Errorf("look for %s resources to prune: %w", s.kind.Info().Cluster.Kind, err)
		}
		mu.Lock()
		defer mu.Unlock()
		if err != nil {
			refused[s.config] = append(refused[s.config], refusal{s, err})
		}
		for _, f := range found {
			id := resourceOf(s.kind, f.Location.String(), meta.GetExternalName(f.Object))
			seen[id] = append(seen[id], sighting{s, f})
		}
		return nil
	})
	for config, refusals := range refused {
		p.warnOfRefusals(config, refusals)
	}
	return seen, err
}

// refusal is a search that failed.
type refusal struct {
	search
	cause error
}

// warnOfRefusals names the kinds that could not be listed where the files are,
// and the other regions in which any further kind could not.
func (p *planner) warnOfRefusals(config binding.ConfigKey, refusals []refusal) {
	slices.SortFunc(refusals, func(a, b refusal) int { return strings.Compare(a.cause.Error(), b.cause.Error()) })
	causes := map[string]error{}
	for _, unused := range []bool{false, true} {
		for _, r := range refusals {
			switch name := r.kind.Info().Cluster.Kind; {
			case !r.unused:
				causes[name] = r.cause
			case unused && causes[name] == nil:
				causes["region "+r.region] = r.cause
			}
		}
	}
	names := slices.Sorted(maps.Keys(causes))
	p.warn("with %s, this run cannot know of these, and does not prune them: %s. For %s: %s", config, strings.Join(names, ", "), names[0], causes[names[0]])
}

// survey returns the set's resources that one search finds.
func (p *planner) survey(ctx context.Context, s search) (members []engine.Found, err error) {
	for found, err := range s.kind.Survey(ctx, p.state.Env, importer.Blank(s.kind, s.config, s.config.Namespace), s.region) {
		if err != nil {
			return members, err
		}
		if s.kind.Info().LeftByOthers && !(sighting{s, found}).ownsMark() {
			continue
		}
		if found.Mark.Installation == p.Installation && found.Mark.Set == p.Set && !found.Mark.Orphan && !catalog.MarkedBySibling(s.kind, found.Mark) {
			members = append(members, found)
		}
	}
	return members, nil
}
