package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/manifest"
	"github.com/trimtab-cloud/trimtab/internal/preview"
)

// usesOf returns what an object refers to. k is nil unless it is a managed one.
func usesOf(o client.Object, k engine.Kind) []manifest.Use {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(o) // it came from JSON
	uses := slices.Collect(manifest.Secrets(&unstructured.Unstructured{Object: content}))
	switch o := o.(type) {
	case common.Managed:
		uses = append(uses, manifest.Uses(o, k.Info().Links)...)
	case config.Object:
		key := manifest.KeyOf(o)
		if base, has := binding.BaseOf(binding.FamilyOf(key.Group).Key(key.Kind, key.Namespace, key.Name), o); has {
			uses = append(uses, manifest.Use{Target: manifest.ConfigKey(base)})
		}
	}
	return uses
}

// publishesFor reports whether e writes a Secret or a config that user reads.
func (e *entry) publishesFor(user *entry) bool {
	published := manifest.Publishes(e.managed)
	return slices.ContainsFunc(user.uses, func(u manifest.Use) bool { return slices.Contains(published, u.Target) })
}

// waves groups the managed objects so that each comes after what it refers to,
// and after whatever publishes its credentials.
func (p *planner) waves() [][]*entry {
	// A selector needs every object of a kind, for which one stand-in entry waits.
	providers := map[manifest.Key]*entry{}
	for _, e := range p.ordered {
		key := e.source.Key()
		providers[key] = e
		if key.Name = ""; providers[key] == nil {
			providers[key] = &entry{}
		}
		providers[key].needs = append(providers[key].needs, e)
	}
	for _, e := range p.ordered {
		if e.managed != nil {
			for _, key := range manifest.Publishes(e.managed) {
				providers[key] = e
			}
		}
	}
	for _, e := range p.ordered {
		for _, use := range e.uses {
			if provider := providers[use.Target]; provider != nil && provider != e {
				e.needs = append(e.needs, provider)
			}
		}
	}

	var waves [][]*entry
	depths := map[*entry]int{}
	var place func(e *entry) int
	place = func(e *entry) int {
		if depth, seen := depths[e]; seen {
			return depth
		}
		depths[e] = 0 // ends a cycle, which the engine then names
		depth := 0
		for _, need := range e.needs {
			depth = max(depth, place(need))
		}
		if e.managed != nil {
			if depth == len(waves) {
				waves = append(waves, nil)
			}
			waves[depth] = append(waves[depth], e)
			depth++
		}
		depths[e] = depth
		return depth
	}
	for _, e := range p.ordered {
		place(e)
	}
	return waves
}

// resource identifies a cloud resource.
type resource struct {
	kind         schema.GroupKind
	location, id string
}

func resourceOf(k engine.Kind, location, id string) resource {
	return resource{k.Info().Cluster.GroupKind(), location, strings.ToLower(id)}
}

func (e *entry) resource() resource {
	return resourceOf(e.kind, e.findings.Location.String(), e.step.ExternalName)
}

// blockRivals finds new objects that would manage the same resource.
func (p *planner) blockRivals() {
	first := map[resource]*entry{}
	for _, e := range p.ordered {
		if e.managed == nil || e.step.ExternalName == "" || e.step.Action == Blocked || engine.PolicyOf(e.managed).OnlyObserves() {
			continue
		}
		if other := first[e.resource()]; other == nil {
			first[e.resource()] = e
		} else if !e.findings.Mark.Marked() {
			e.step.block(fmt.Sprintf("%q would also be managed by %s: remove one of the two objects", e.step.ExternalName, other.step.Object()))
		}
	}
}

// neighbours knows the claims of the objects as they were before the plan.
type neighbours struct {
	state  *preview.State
	claims sync.Map // schema.GroupVersionKind to func() (map[string][]common.Managed, error)
}

func (n *neighbours) Claimants(ctx context.Context, k engine.Info, claim string) ([]common.Managed, error) {
	index, _ := n.claims.LoadOrStore(k.Cluster, sync.OnceValues(func() (map[string][]common.Managed, error) {
		byClaim := map[string][]common.Managed{}
		for _, gvk := range []schema.GroupVersionKind{k.Cluster, k.Namespaced} {
			objects, err := selectVisible(ctx, n.state, gvk)
			if err != nil {
				return nil, err
			}
			for _, o := range objects {
				if mg := o.(common.Managed); mg.GetResourceVersion() != "" {
					byClaim[engine.Claim(mg)] = append(byClaim[engine.Claim(mg)], mg)
				}
			}
		}
		return byClaim, nil
	}))
	byClaim, err := index.(func() (map[string][]common.Managed, error))()
	return byClaim[claim], err
}

// Leaving matters only to a deletion that is carried out.
func (*neighbours) Leaving(context.Context, engine.Info) ([]common.Managed, error) { return nil, nil }

// Dependants is left to prune, which knows which of them go too.
func (*neighbours) Dependants(context.Context, engine.Info, common.Managed) ([]string, error) {
	return nil, nil
}
