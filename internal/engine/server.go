package engine

import (
	"context"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
)

// goesWithServer reports whether the server that a deleted object lives in is being deleted too.
// Nothing is then dropped, so that the final snapshot is whole.
func (p *pass[P, O]) goesWithServer(ctx context.Context) bool {
	if !p.info.InServer || !p.deleting || !p.policy.Delete {
		return false
	}
	if permit, bound := p.permit(); bound && permit.Keeps {
		return true // The server's own deletion may not have been asked for yet.
	}
	server, published := p.env.Clouds.SourceOf(ctx, binding.ProviderConfigOf(string(p.info.Cloud), p.mg))
	if !published || !PolicyOf(server.Managed).Delete {
		return false
	}
	if meta.WasDeleted(server) || !p.env.Preview || p.env.Neighbours == nil {
		return meta.WasDeleted(server)
	}
	for _, k := range p.targets {
		if info := k.Info(); info.GVK(server.GetNamespace() != "").GroupKind() == server.GroupKind {
			leaving, _ := p.env.Neighbours.Leaving(ctx, info) // A plan has them in memory.
			return slices.ContainsFunc(leaving, func(mg common.Managed) bool {
				return mg.GetNamespace() == server.GetNamespace() && mg.GetName() == server.GetName()
			})
		}
	}
	return false
}
