package cli

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/apply"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// trees draws which of the stored objects use which.
type trees struct {
	*graph.Graph
	objects map[graph.Key]object
}

func (s *session) loadTrees(ctx context.Context) (trees, error) {
	resources, err := s.resourcesWhere(func(r resource) bool { return r.ours && r.Group != "" && r.Kind != binding.KindUsage })
	if err != nil {
		return trees{}, err
	}
	objects, err := s.list(ctx, resources)
	t, nodes := trees{objects: map[graph.Key]object{}}, make([]graph.Node, len(objects))
	for i, o := range objects {
		t.objects[graph.KeyOf(o)], nodes[i] = o, graph.Of(s.typed(o))
	}
	t.Graph = graph.New(nodes)
	return t, err
}

// typed returns an object in its own type, as far as it fits that.
func (s *session) typed(o object) client.Object {
	empty, _ := s.types.New(o.GroupVersionKind())
	typed, known := empty.(client.Object)
	if !known {
		return o.Unstructured
	}
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed)
	return typed
}

// uses leaves out a config that does not exist, which may stand for the ambient credentials.
func (t trees) uses(key graph.Key) (keys []graph.Key) {
	for _, u := range t.Node(key).Uses {
		_, exists := t.objects[u.Target]
		if u.Via != graph.Selector && (exists || u.Target.IsSecret() || !isConfig(u.Target)) {
			keys = append(keys, u.Target)
		}
	}
	return keys
}

func isConfig(key graph.Key) bool {
	return slices.Contains(binding.FamilyOf(key.Group).Kinds(), key.Kind)
}

func (t trees) usedBy(key graph.Key) (keys []graph.Key) {
	for _, user := range t.DirectUsers(key) {
		keys = append(keys, user.Key)
	}
	return keys
}

// draw draws what edges reach from root. An object's branches are drawn once,
// which also ends cycles.
func (t trees) draw(edges func(graph.Key) []graph.Key, root graph.Key) []string {
	var rows []string
	drawn := map[graph.Key]bool{}
	var draw func(from graph.Key, indent string)
	draw = func(from graph.Key, indent string) {
		if drawn[from] {
			return
		}
		drawn[from] = true
		next := slices.Compact(slices.SortedFunc(slices.Values(edges(from)), graph.Key.Compare))
		for i, key := range next {
			branch, below := "├─ ", "│  "
			if i == len(next)-1 {
				branch, below = "└─ ", "   "
			}
			state := ""
			if o := t.objects[key]; o.resource.managed() {
				state = apply.StandingOf(o.Unstructured).Text
			}
			rows = append(rows, indent+branch+row(key.String(), state))
			draw(key, indent+below)
		}
	}
	draw(root, "")
	return rows
}

// connectionSecret returns the Secret that an object writes.
func (s *session) connectionSecret(o object) (graph.Key, bool) {
	if mg, is := s.typed(o).(common.Managed); is {
		return graph.ConnectionSecret(mg)
	}
	return graph.Key{}, false
}
