package plan

import (
	"errors"
	"fmt"

	"github.com/trimtab-cloud/trimtab/internal/decide"
)

// keepRenamable holds back every resource where --installation seems forgotten. Otherwise the run would make
// a second of each that the cloud names, and the state, owning those, would refuse the flag that it has suggested.
func (p *planner) keepRenamable() {
	first, namesake := p.firstNamesake()
	if first == nil || p.MayRename == nil || !p.MayRename() {
		return
	}
	for _, e := range p.declared {
		if e.managed != nil && e.step.Action != Blocked {
			e.step.Changes, e.step.Notes, e.step.Writes, e.step.Work.Store = nil, nil, nil, false
			e.step.block(fmt.Sprintf("it is held back, since %s is of installation %s: run with --installation %[2]s if that is yours, or else name a new installation with that flag", first.key, namesake.Mark.Installation))
		}
	}
}

func (p *planner) firstNamesake() (*entry, decide.Namesake) {
	for _, e := range p.declared {
		if namesake, is := errors.AsType[decide.Namesake](e.findings.NotOurs); is {
			return e, namesake
		}
	}
	return nil, decide.Namesake{}
}
