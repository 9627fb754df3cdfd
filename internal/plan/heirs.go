package plan

import (
	"context"
	"slices"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// listHeirs has each replica publish the password that its source is sent, whether or not the files hold it.
func (p *planner) listHeirs(ctx context.Context) error {
	for _, source := range slices.Clone(p.declared) {
		if source.step.Action == Blocked {
			continue
		}
		for _, follower := range source.findings.Followers {
			heirs, err := p.standingFor(ctx, follower)
			if err != nil {
				return err
			}
			for _, e := range heirs {
				p.passOn(source, e)
			}
		}
	}
	return nil
}

// standingFor returns the objects of a resource. It adds the stored ones to the plan.
func (p *planner) standingFor(ctx context.Context, r kind.Relative) (entries []*entry, _ error) {
	own, _ := catalog.For(r.Kind)
	for _, k := range catalog.Siblings(own.Info()) {
		for _, namespaced := range []bool{false, true} {
			objects, err := p.selectVisible(ctx, k.Info().GVK(namespaced))
			if err != nil {
				return nil, err
			}
			for _, o := range objects {
				if !engine.StandsFor(o.(common.Managed), r) {
					continue
				}
				e := p.entries[graph.KeyOf(o)]
				if e == nil {
					e = p.declare(o, k)
					e.incidental = true
					if err := p.examine(ctx, e); err != nil {
						return nil, err
					}
				}
				entries = append(entries, e)
			}
		}
	}
	return entries, nil
}

func (p *planner) passOn(source, e *entry) {
	s := &e.step
	switch {
	case e.incidental && (e.leaves || e.unread || (s.Action != None && (s.Action != Update || len(s.Changes) > 0 || len(e.findings.Orders) > 0))):
		if !p.Controlled {
			p.warn("%s gets the new password of %s, but has other work or trouble: it publishes the old one until it is applied", e.key, source.key)
		}
		delete(p.entries, e.key)
		p.declared = slices.DeleteFunc(p.declared, func(other *entry) bool { return other == e })
	case s.Action == Create:
		s.Work.Recheck = true
	case s.Action != Blocked:
		e.inherits, s.Work.Recheck, s.Work.Last = true, true, true
		s.Notes = append(s.Notes, "it gets the new password of "+source.key.String())
		s.touch()
		s.write(Write{Type: WriteMark})
		s.write(Write{Type: WriteRecord})
		e.listPublishing(false)
	}
}
