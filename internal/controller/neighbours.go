package controller

import (
	"context"
	"fmt"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"github.com/crossplane/crossplane-runtime/v2/pkg/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// One index answers all three questions; the keys cannot be mistaken for each other.
const (
	relationsIndex = "relations"
	leavingKey     = "leaving"
)

func usesKey(gk schema.GroupKind, name string) string { return "uses " + gk.String() + "/" + name }

func relations(obj client.Object) []string {
	mg, is := obj.(common.Managed)
	if !is {
		return nil
	}
	var keys []string
	if claim := engine.Claim(mg); claim != "" {
		keys = append(keys, claim)
	}
	if meta.WasDeleted(mg) {
		keys = append(keys, leavingKey)
	}
	for _, ref := range mg.GetStatus().Trimtab.References {
		keys = append(keys, usesKey(schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind(), ref.Name))
	}
	return keys
}

// index makes a managed kind's objects known as neighbours.
func (c *trackingClient) index(mg common.Managed) error {
	gvk := mg.GetObjectKind().GroupVersionKind()
	if err := c.mgr.GetFieldIndexer().IndexField(context.Background(), mg, relationsIndex, relations); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.indexed = append(c.indexed, gvk)
	return nil
}

// neighbours implements engine.Neighbours on the informers, which hold every shard's objects.
type neighbours struct{ client *trackingClient }

func (n neighbours) Claimants(ctx context.Context, k engine.Info, claim string) ([]common.Managed, error) {
	return n.find(ctx, sameKind(k), claim, "")
}

func (n neighbours) Leaving(ctx context.Context, k engine.Info) ([]common.Managed, error) {
	return n.find(withReads(ctx, nil), sameKind(k), leavingKey, "")
}

func (n neighbours) Dependants(ctx context.Context, k engine.Info, mg common.Managed) ([]string, error) {
	key := usesKey(k.GVK(mg.GetNamespace() != "").GroupKind(), mg.GetName())
	users, err := n.find(ctx, func(schema.GroupVersionKind) bool { return true }, key, mg.GetNamespace())
	names := make([]string, len(users))
	for i, user := range users {
		names[i] = user.GetObjectKind().GroupVersionKind().Kind + "/" + user.GetName()
	}
	slices.Sort(names)
	return names, err
}

func sameKind(k engine.Info) func(schema.GroupVersionKind) bool {
	return func(gvk schema.GroupVersionKind) bool { return gvk == k.Cluster || gvk == k.Namespaced }
}

// find returns the objects under an index key. The asker wakes when one of them changes.
func (n neighbours) find(ctx context.Context, among func(schema.GroupVersionKind) bool, key, namespace string) ([]common.Managed, error) {
	c := n.client
	c.mu.RLock()
	kinds := slices.DeleteFunc(slices.Clone(c.indexed), func(gvk schema.GroupVersionKind) bool { return !among(gvk) })
	c.mu.RUnlock()
	var found []common.Managed
	for _, gvk := range kinds {
		list, err := newList(c.mgr, gvk)
		if err == nil {
			err = c.mgr.GetCache().List(ctx, list, client.InNamespace(namespace), client.MatchingFields{relationsIndex: key})
		}
		if err != nil {
			return nil, err
		}
		for _, item := range list.GetItems() {
			mg, _ := item.(common.Managed)
			mg.GetObjectKind().SetGroupVersionKind(gvk)
			if _, err := c.source(ctx, mg, client.ObjectKeyFromObject(mg)); err != nil {
				return nil, err
			}
			found = append(found, mg)
		}
	}
	return found, nil
}

func newList(mgr manager.Manager, gvk schema.GroupVersionKind) (resource.ManagedList, error) {
	obj, err := mgr.GetScheme().New(gvk.GroupVersion().WithKind(gvk.Kind + "List"))
	list, is := obj.(resource.ManagedList)
	if !is {
		return nil, fmt.Errorf("%s has no list type: %w", gvk.Kind, err)
	}
	return list, nil
}
