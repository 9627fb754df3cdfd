package plan

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// stageRotation asks for the new password in the object's permit, which no manifest holds and so none undoes.
func (p *planner) stageRotation(context.Context) error {
	for _, stored := range p.Named {
		k, _ := catalog.For(p.Target.GroupKind)
		p.declare(stored, k).step.Work.Recheck = true
	}
	e := p.entries[p.Target]
	if meta.WasDeleted(e.applied) {
		return fmt.Errorf("%s is being deleted", e.key)
	}
	if e.managed == nil || !e.kind.Traits(e.managed).SetsPassword {
		return fmt.Errorf("%s has no password that Trimtab sets: have its spec generate one, or name a Secret. One that the cloud manages is rotated in the cloud's secret store, and a key by adding a second one", e.key)
	}
	e.managed = engine.Copy(e.managed)
	engine.SetPermit(e.managed, decide.Permit{Rotate: decide.RotateHeld})
	return nil
}

// requireOnlyRotation keeps a rotation from carrying other changes along.
func (p *planner) requireOnlyRotation(context.Context) error {
	for _, e := range p.declared {
		s := e.step
		var others []string
		for _, c := range s.Changes {
			// An adopted resource is marked with its first change, which this may be.
			marks := e.findings.Mark.Owner == kind.Owner{} && strings.HasPrefix(c.Path, kind.MarkPrefix)
			if (!c.Sensitive && !marks) || e.key != p.Target {
				others = append(others, c.Path)
			}
		}
		for _, o := range e.findings.Orders {
			others = append(others, "the request "+o.String())
		}
		switch {
		case s.Action == Blocked:
			return fmt.Errorf("%s: %s", e.key, s.Reason)
		case s.Cloud && (s.Action == Create || s.Work.CallOff):
			return fmt.Errorf("%s has yet to be applied: do that first", e.key)
		case others != nil || (s.Work.Deferred && s.Work.Edits):
			return fmt.Errorf("%s has other changes to make, so apply those first: %s", e.key, cmp.Or(strings.Join(others, ", "), "its manifest was edited"))
		case e.key == p.Target && s.Work.Deferred:
			// Only the controller can read the mark, so the object's last look at it has to do.
			if e.findings.Rotates = e.managed.GetStatus().Trimtab.PasswordID; e.findings.Rotates == "" {
				return fmt.Errorf("%s: the controller has yet to see its resource", e.key)
			}
		case e.key == p.Target && e.findings.Rotates == "":
			return fmt.Errorf("%s: its password cannot be set now: `trimtab describe` says why", e.key)
		}
	}
	return nil
}
