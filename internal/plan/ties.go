package plan

import (
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// blockTrespassers judges the ties to resources that this plan creates or
// adopts, and whose owners the cloud could therefore not name.
func (p *planner) blockTrespassers() {
	owners := map[resource]*entry{}
	for _, e := range p.declared {
		if e.managed != nil && !e.unread && e.step.ExternalName != "" && e.step.Action != Blocked && !engine.PolicyOf(e.managed).OnlyObserves() {
			owners[e.resource()] = e
		}
	}
	for _, e := range p.declared {
		for _, u := range e.findings.Unowned {
			k, _ := catalog.For(u.Tie.Kind)
			owner := owners[resourceOf(k, u.Location.String(), u.ID)]
			if owner == nil || e.step.Action == Blocked {
				continue
			}
			if err := decide.Reach(e.findings.Party, u.Tie, owner.findings.Party); err != nil {
				e.step.block(err.Error())
				e.step.Writes = nil
			}
		}
	}
}
