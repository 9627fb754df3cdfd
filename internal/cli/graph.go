package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func secretKind() schema.GroupKind    { return schema.GroupKind{Kind: "Secret"} }
func namespaceKind() schema.GroupKind { return schema.GroupKind{Kind: "Namespace"} }

// graph records which objects use which.
type graph struct {
	objects      map[objectID]object
	uses, usedBy map[objectID][]objectID
}

func (s *session) loadGraph(ctx context.Context) (*graph, error) {
	resources, err := s.resourcesWhere(func(r resource) bool { return r.managed() || r.isConfig() })
	if err != nil {
		return nil, err
	}
	objects, err := s.list(ctx, resources)
	if err != nil {
		return nil, err
	}
	g := &graph{objects: map[objectID]object{}, uses: map[objectID][]objectID{}, usedBy: map[objectID][]objectID{}}
	for _, o := range objects {
		g.objects[idOf(o)] = o
	}
	for _, o := range objects {
		used := secretsIn(o.Object["spec"], o.GetNamespace())
		for _, ref := range o.status().Trimtab.References {
			kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).GroupKind()
			used = append(used, objectID{kind, client.ObjectKey{Namespace: o.GetNamespace(), Name: ref.Name}})
		}
		// A config that does not exist may stand for the ambient credentials.
		used = append(used, slices.DeleteFunc(o.configs(), func(id objectID) bool { return g.objects[id].Unstructured == nil })...)
		for _, id := range used {
			g.uses[idOf(o)] = append(g.uses[idOf(o)], id)
			g.usedBy[id] = append(g.usedBy[id], idOf(o))
		}
	}
	return g, nil
}

func (r resource) isConfig() bool { return r.ours && strings.HasSuffix(r.Kind, "Config") }

// configs returns the ProviderConfig and the StoreConfig that a managed object names.
func (o object) configs() []objectID {
	if !o.resource.managed() {
		return nil
	}
	_, group, _ := strings.Cut(o.resource.Group, ".")
	named := func(kind string, ref ...string) objectID {
		kind = cmp.Or(o.text(append(ref, "kind")...), kind)
		id := objectID{schema.GroupKind{Group: group, Kind: kind}, client.ObjectKey{Name: o.text(append(ref, "name")...)}}
		if !strings.HasPrefix(kind, "Cluster") {
			id.Namespace = o.GetNamespace()
		}
		return id
	}
	return []objectID{named("ProviderConfig", "spec", "providerConfigRef"), named("StoreConfig", "spec", "publishConnectionDetailsTo", "configRef")}
}

// connectionSecret returns the Secret that an object writes.
func (o object) connectionSecret() (objectID, bool) {
	key := client.ObjectKey{
		Namespace: cmp.Or(o.GetNamespace(), o.text("spec", "writeConnectionSecretToRef", "namespace")),
		Name:      o.text("spec", "writeConnectionSecretToRef", "name"),
	}
	return objectID{secretKind(), key}, key.Name != ""
}

// secretsIn finds the Secrets that a spec reads, in any field named like secretRef.
func secretsIn(spec any, namespace string) []objectID {
	fields, _ := spec.(map[string]any)
	var found []objectID
	for field, value := range fields {
		ref, _ := value.(map[string]any)
		if name, ok := ref["name"].(string); ok && strings.HasSuffix(strings.ToLower(field), "secretref") {
			in, _ := ref["namespace"].(string)
			found = append(found, objectID{secretKind(), client.ObjectKey{Namespace: cmp.Or(namespace, in), Name: name}})
		} else {
			found = append(found, secretsIn(value, namespace)...)
		}
	}
	return found
}

// tree draws what edges reach from root. An object's branches are drawn once,
// which also ends cycles.
func (g *graph) tree(edges map[objectID][]objectID, root objectID) []string {
	var rows []string
	drawn := map[objectID]bool{}
	var draw func(from objectID, indent string)
	draw = func(from objectID, indent string) {
		if drawn[from] {
			return
		}
		drawn[from] = true
		next := slices.Compact(slices.SortedFunc(slices.Values(edges[from]), func(a, b objectID) int { return cmp.Compare(a.String(), b.String()) }))
		for i, id := range next {
			branch, below := "├─ ", "│  "
			if i == len(next)-1 {
				branch, below = "└─ ", "   "
			}
			state := ""
			if o := g.objects[id]; o.resource.managed() {
				state = o.standing().text
			}
			rows = append(rows, indent+branch+row(id.String(), state))
			draw(id, indent+below)
		}
	}
	draw(root, "")
	return rows
}
