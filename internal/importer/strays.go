package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

// Strays returns the resources of a kind that bear the installation's mark and that no object
// stands for, such as final snapshots. It looks in every region of each config that is stored
// or in use. The error names the places that could not be listed.
func Strays(ctx context.Context, k engine.Kind, o preview.Options) ([]engine.Found, error) {
	state := preview.New(o)
	configs, managed, err := surroundings(ctx, state, k)
	if err != nil {
		return nil, err
	}
	var (
		mu       sync.Mutex
		lists    sync.WaitGroup
		strays   []engine.Found
		failures []error
	)
	for config := range configs {
		like := Blank(k, config, config.Namespace)
		home, regions, err := k.Regions(ctx, state.Env, like)
		if err != nil {
			mu.Lock()
			failures = append(failures, fmt.Errorf("%s: %w", config, err))
			mu.Unlock()
		}
		for region := range sets.New(regions...).Insert(home).Delete("") {
			lists.Go(func() {
				for found, err := range k.Survey(ctx, state.Env, like, region) {
					mu.Lock()
					if key := placeOf(found.Location.String(), found.Object); err != nil {
						failures = append(failures, fmt.Errorf("%s in %s: %w", config, region, err))
					} else if found.Mark.Installation == o.Installation && !managed.Has(key) {
						managed.Insert(key) // Two configs may lead to one account.
						strays = append(strays, found)
					}
					mu.Unlock()
				}
			})
		}
	}
	lists.Wait()
	slices.SortFunc(strays, func(a, b engine.Found) int {
		return cmp.Compare(placeOf(a.Location.String(), a.Object), placeOf(b.Location.String(), b.Object))
	})
	slices.SortFunc(failures, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	return strays, errors.Join(failures...)
}

func placeOf(location string, mg common.Managed) string {
	if mg == nil {
		return ""
	}
	return location + " " + strings.ToLower(meta.GetExternalName(mg))
}

// surroundings returns the configs of k's cloud, and the places of the resources that objects of k stand for.
func surroundings(ctx context.Context, state *preview.State, k engine.Kind) (sets.Set[binding.ConfigKey], sets.Set[string], error) {
	family := binding.Family{Cloud: string(k.Info().Cloud)}
	configs, managed := sets.New[binding.ConfigKey](), sets.New[string]()
	stored, err := state.Select(ctx, family.GVK(binding.KindProviderConfig))
	if err != nil {
		return nil, nil, err
	}
	for _, config := range stored {
		configs.Insert(family.Key(binding.KindProviderConfig, "", config.GetName()))
	}
	for _, other := range catalog.All() {
		for _, namespaced := range []bool{false, true} {
			if other.Info().Cloud != k.Info().Cloud {
				continue
			}
			objects, err := state.Select(ctx, other.Info().GVK(namespaced))
			if err != nil {
				return nil, nil, err
			}
			for _, o := range objects {
				mg := o.(common.Managed)
				if configs.Insert(binding.ProviderConfigOf(family.Cloud, mg)); other.Info().Cluster == k.Info().Cluster {
					managed.Insert(placeOf(mg.GetAnnotations()[common.AnnotationLocation], mg))
				}
			}
		}
	}
	if len(configs) == 0 {
		configs.Insert(family.Key(binding.KindProviderConfig, "", defaultConfig))
	}
	return configs, managed, nil
}
