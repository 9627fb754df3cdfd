package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// keepWhatIsNeeded settles each deletion of a resource that others need. One that runs and
// stays blocks it. A backup, also one that this plan leaves, turns it into a release.
func (p *planner) keepWhatIsNeeded() {
	going := map[resource]*entry{}
	for _, e := range p.leaving {
		if e.managed != nil && e.step.Action == Delete {
			going[e.resource()] = e
		}
	}
	for _, e := range p.leaving {
		s, needed := &e.step, e.findings.Needed
		if s.Action != Delete {
			continue
		}
		var staying []string
		backups := slices.Clone(needed.Backups)
		for _, d := range needed.Dependants {
			switch deleter := deleterOf(going, s.Location, d); {
			case deleter == nil && !d.Deleting:
				staying = append(staying, d.Name)
			case deleter == nil || !d.InBackups:
			case deleter.step.FinalSnapshot != "":
				backups = append(backups, fmt.Sprintf("the final snapshot %q", deleter.step.FinalSnapshot))
			case deleter.findings.RetainsBackups:
				backups = append(backups, "the automated backups of "+d.Name)
			}
		}
		switch {
		case len(staying) > 0:
			s.block(fmt.Sprintf("it is needed by %s, which this command does not delete: delete that first, or give this object a policy that orphans", engine.SomeOf(staying)))
		case len(backups) > 0:
			s.Action, s.Reason, e.keeps = Release, engine.StaysFor+engine.SomeOf(backups), true
			if mark := e.findings.Mark; mark.Marked() && !mark.Orphan {
				s.write(Write{Type: WriteMark})
			}
		case needed.Unchecked != nil:
			s.block(needed.Unchecked.Error())
		}
	}
}

func deleterOf(going map[resource]*entry, location string, d kind.Dependant) *entry {
	for _, k := range d.Kinds {
		if e := going[resource{k, location, strings.ToLower(d.ID)}]; e != nil {
			return e
		}
	}
	return nil
}
