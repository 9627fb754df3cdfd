package controller

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// One index answers all questions; the keys cannot be mistaken for each other.
const (
	relationsIndex = "relations"
	leavingKey     = "leaving"
)

func usesKey(key graph.Key) string { return "uses " + key.Group + "/" + key.String() }

func relations(o client.Object) (keys []string) {
	for _, key := range graph.Of(o).IndexKeys() {
		keys = append(keys, usesKey(key))
	}
	if mg, is := o.(common.Managed); is {
		k, _ := catalog.For(graph.KeyOf(mg).GroupKind)
		keys = append(keys, engine.Claims(k, mg)...)
		if meta.WasDeleted(mg) {
			keys = append(keys, leavingKey)
		}
	}
	return keys
}

// hasNeighbours is true of the managed kinds and the configs.
func hasNeighbours(gvk schema.GroupVersionKind) bool { return gvk.Kind != binding.KindUsage }

// index makes a kind's objects known as neighbours.
func (c *trackingClient) index(ctx context.Context, gvk schema.GroupVersionKind) error {
	made, err := c.Scheme().New(gvk)
	empty, is := made.(client.Object)
	if !is {
		return fmt.Errorf("%s has no type: %w", gvk.Kind, err)
	}
	return c.cache.IndexField(ctx, empty, relationsIndex, func(o client.Object) []string {
		if o.GetObjectKind().GroupVersionKind() != gvk {
			// A decoder may leave the kind out, and the cache's own object must not be changed.
			o, _ = o.DeepCopyObject().(client.Object)
			o.GetObjectKind().SetGroupVersionKind(gvk)
		}
		return relations(o)
	})
}

// neighbours implements engine.Neighbours on the informers, which hold every shard's objects.
type neighbours struct {
	client *trackingClient
	// acts is false of an object that this controller leaves alone for good.
	acts func(common.Managed) bool
}

func (n neighbours) Claimants(ctx context.Context, k engine.Info, claim string) ([]common.Managed, error) {
	siblings := catalog.Siblings(k)
	return find[common.Managed](ctx, n.client, func(gvk schema.GroupVersionKind) bool {
		return slices.ContainsFunc(siblings, func(other engine.Kind) bool { return sameKind(other.Info())(gvk) })
	}, claim)
}

func (n neighbours) Publishers(ctx context.Context, claim string) ([]common.Managed, error) {
	return find[common.Managed](ctx, n.client, func(schema.GroupVersionKind) bool { return true }, claim)
}

func (n neighbours) Leaving(ctx context.Context, k engine.Info) ([]common.Managed, error) {
	leaving, err := find[common.Managed](withReads(ctx, nil), n.client, sameKind(k), leavingKey)
	return slices.DeleteFunc(leaving, func(mg common.Managed) bool { return !n.acts(mg) }), err
}

func (n neighbours) Fellows(ctx context.Context, k engine.Info, claim string) ([]common.Managed, error) {
	fellows, err := find[common.Managed](ctx, n.client, sameKind(k), claim)
	return slices.DeleteFunc(fellows, func(mg common.Managed) bool { return !n.acts(mg) }), err
}

func (n neighbours) Acts(mg common.Managed) bool { return n.acts(mg) }

// Joining is false: a controller goes by the members that the cloud has.
func (neighbours) Joining(engine.Info, kind.Location, string) bool { return false }

func (n neighbours) Dependants(ctx context.Context, mg common.Managed) (names []string, err error) {
	own := graph.Of(mg)
	users, err := graph.Users(own, func(key graph.Key) ([]graph.Node, error) {
		objects, err := find[client.Object](ctx, n.client, func(schema.GroupVersionKind) bool { return true }, usesKey(key))
		var nodes []graph.Node
		for _, o := range objects {
			if node := graph.Of(o); !meta.WasDeleted(o) || !own.MayBeInCycle() || !node.CanGoAfter(key) {
				nodes = append(nodes, node)
			}
		}
		return nodes, err
	})
	for _, user := range users {
		if user.Managed {
			names = append(names, user.Key.String())
		}
	}
	return names, err
}

func sameKind(k engine.Info) func(schema.GroupVersionKind) bool {
	return func(gvk schema.GroupVersionKind) bool { return gvk == k.Cluster || gvk == k.Namespaced }
}

// find returns the objects under an index key. The asker wakes when one of them changes.
func find[T client.Object](ctx context.Context, c *trackingClient, among func(schema.GroupVersionKind) bool, key string) (found []T, err error) {
	for _, l := range c.cache.posted() {
		gvk := l.gvk
		if !hasNeighbours(gvk) || !among(gvk) {
			continue
		}
		if has, err := l.hasObjects(ctx); err != nil {
			return nil, err
		} else if !has {
			continue
		}
		empty, err := c.Scheme().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
		list, is := empty.(client.ObjectList)
		if !is {
			return nil, fmt.Errorf("%s has no list type: %w", gvk.Kind, err)
		}
		if err := c.cache.List(ctx, list, client.MatchingFields{relationsIndex: key}); err != nil {
			return nil, err
		}
		err = apimeta.EachListItem(list, func(item runtime.Object) error {
			o, _ := item.(T)
			o.GetObjectKind().SetGroupVersionKind(gvk)
			found = append(found, o)
			_, err := c.source(ctx, o, client.ObjectKeyFromObject(o))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
