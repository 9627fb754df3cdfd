package plan

import (
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/binding"
	"github.com/trimtab-cloud/trimtab/internal/engine"
)

// rival is an object of the files with one of its holdings.
type rival struct {
	*entry
	engine.Holding
}

// blockRivals finds objects of the files that have the same holding. If one of them has
// had it before, that one goes on. Otherwise none does, so that the order of the files never matters.
func (p *planner) blockRivals() {
	groups := map[resource][]rival{}
	var contested []resource
	for _, e := range p.declared {
		if e.managed == nil || e.leaves || e.step.Action == Blocked {
			continue
		}
		for _, h := range e.kind.Holdings(e.managed) {
			at := resource{id: h.Key}
			if h.Type != engine.HoldsTarget {
				at.kind, at.location = e.kind.Info().Resource, e.place()
			}
			if groups[at] = append(groups[at], rival{e, h}); len(groups[at]) == 2 {
				contested = append(contested, at)
			}
		}
	}
	for _, at := range contested {
		group := groups[at]
		slices.SortFunc(group, func(a, b rival) int { return a.key.Compare(b.key) })
		incumbents := slices.DeleteFunc(slices.Clone(group), func(r rival) bool { return !r.isIncumbent() })
		for i, r := range group {
			other := group[0]
			if len(incumbents) == 1 {
				other = incumbents[0]
			} else if i == 0 {
				other = group[1]
			}
			if r.entry != other.entry && r.step.Action != Blocked {
				r.step.block(r.Clash(other.key.String()).Error())
				r.step.Writes = nil
			}
		}
	}
}

// place is the entry's location or, where the cloud was not asked, what decides it.
func (e *entry) place() string {
	if !e.unread {
		return e.step.Location
	}
	return binding.ProviderConfigOf(string(e.kind.Info().Cloud), e.managed).String() + " " + e.kind.Traits(e.managed).Region
}

// isIncumbent reports whether the state or the mark shows that the object has its resource already.
func (e *entry) isIncumbent() bool {
	if stored, is := e.stored.(common.Managed); is && engine.Claim(stored) != "" {
		return true
	}
	return e.findings.Exists && e.kind.Info().Marked && !e.findings.Adopts
}
