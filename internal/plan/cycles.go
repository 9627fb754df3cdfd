package plan

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// identifyLaterTargets finds out which resource each object stands for that may be in a cycle. One
// object of a cycle is examined before its target, whose id it would otherwise miss or have wrong.
func (p *planner) identifyLaterTargets(ctx context.Context, nodes []graph.Node) error {
	targets := map[graph.Key]bool{}
	for _, n := range nodes {
		for _, use := range n.Uses {
			targets[use.Target] = targets[use.Target] || use.Later
		}
	}
	candidates := slices.DeleteFunc(slices.Clone(p.declared), func(e *entry) bool {
		selected := targets[graph.Key{GroupKind: e.key.GroupKind, Namespace: e.key.Namespace}]
		return e.managed == nil || e.step.Action == Blocked || !p.graph.Node(e.key).MayBeInCycle() || !targets[e.key] && !selected
	})
	return each(ctx, candidates, func(ctx context.Context, e *entry) error {
		seen := engine.Copy(e.managed)
		switch _, f := p.look(ctx, e.kind, e.managed); {
		case f.Unread:
			return nil
		case f.Exists:
			meta.SetExternalName(seen, f.ID)
		case e.kind.Info().CloudNamed:
			p.neighbours.created.Store(e.key, true)
			meta.RemoveAnnotations(seen, meta.AnnotationKeyExternalName)
		}
		return p.state.Update(ctx, seen)
	})
}
