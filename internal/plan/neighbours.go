package plan

import (
	"context"
	"slices"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// neighbours implements engine.Neighbours from what the plan knows.
type neighbours struct {
	*planner
	// claims holds a func() (map[string][]common.Managed, error) for each kind.
	claims sync.Map
	// created holds the graph.Key of each object whose resource the plan creates,
	// and as a resource each group that gets a member by that.
	created sync.Map
	// going holds, by kind, the objects that the plan deletes.
	going map[schema.GroupVersionKind][]common.Managed
}

func (n *neighbours) create(e *entry) {
	n.created.Store(e.key, true)
	if group := e.findings.MemberOf; group != "" {
		n.created.Store(resourceOf(e.kind, e.step.Location, group), true)
	}
}

func (n *neighbours) pending(o client.Object) bool {
	_, created := n.created.Load(graph.KeyOf(o))
	return created
}

// Claimants goes by the claims of the objects as they were before the plan.
func (n *neighbours) Claimants(ctx context.Context, k engine.Info, claim string) (claimants []common.Managed, err error) {
	for _, sibling := range catalog.Siblings(k) {
		found, err := n.holders(ctx, sibling.Info(), claim)
		if err != nil {
			return nil, err
		}
		claimants = append(claimants, found...)
	}
	return slices.DeleteFunc(claimants, func(mg common.Managed) bool { return mg.GetResourceVersion() == "" }), nil
}

func (n *neighbours) Publishers(ctx context.Context, claim string) (publishers []common.Managed, err error) {
	for _, k := range catalog.All() {
		found, err := n.holders(ctx, k.Info(), claim)
		if err != nil {
			return nil, err
		}
		publishers = append(publishers, found...)
	}
	return publishers, nil
}

// holders returns the stored and the declared objects of a kind that have a claim.
func (n *neighbours) holders(ctx context.Context, info engine.Info, claim string) ([]common.Managed, error) {
	index, _ := n.claims.LoadOrStore(info.Cluster, sync.OnceValues(func() (map[string][]common.Managed, error) {
		k, _ := catalog.For(info.Cluster.GroupKind())
		byClaim := map[string][]common.Managed{}
		for _, gvk := range []schema.GroupVersionKind{info.Cluster, info.Namespaced} {
			objects, err := n.selectVisible(ctx, gvk)
			if err != nil {
				return nil, err
			}
			for _, o := range objects {
				mg := o.(common.Managed)
				for _, claim := range engine.Claims(k, mg) {
					byClaim[claim] = append(byClaim[claim], mg)
				}
			}
		}
		return byClaim, nil
	}))
	byClaim, err := index.(func() (map[string][]common.Managed, error))()
	return slices.Clone(byClaim[claim]), err
}

func (n *neighbours) Leaving(_ context.Context, k engine.Info) ([]common.Managed, error) {
	return append([]common.Managed(nil), n.going[k.Cluster]...), nil
}

func (n *neighbours) Fellows(ctx context.Context, k engine.Info, claim string) ([]common.Managed, error) {
	fellows, err := n.holders(ctx, k, claim)
	return slices.DeleteFunc(fellows, func(mg common.Managed) bool { return !n.Acts(mg) }), err
}

// Acts is true of the objects of the files, and of all if a controller runs on.
func (n *neighbours) Acts(mg common.Managed) bool {
	e := n.entries[graph.KeyOf(mg)]
	return n.Controlled || (e != nil && !e.leaves)
}

func (n *neighbours) Joining(k engine.Info, at kind.Location, group string) bool {
	_, joins := n.created.Load(resource{k.Resource, at.String(), strings.ToLower(group)})
	return joins
}

// Dependants is left to examineDeletions, which knows which of them go too.
func (*neighbours) Dependants(context.Context, common.Managed) ([]string, error) { return nil, nil }

// selectVisible treats a kind that the user may not list as empty.
func (p *planner) selectVisible(ctx context.Context, gvk schema.GroupVersionKind, options ...client.ListOption) ([]client.Object, error) {
	objects, err := p.state.Select(ctx, gvk, options...)
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return objects, err
}
