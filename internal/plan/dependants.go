package plan

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/engine"
	"github.com/trimtab-cloud/trimtab/internal/graph"
)

// resource identifies a cloud resource.
type resource struct {
	kind         schema.GroupKind
	location, id string
}

func resourceOf(k engine.Kind, location, id string) resource {
	return resource{k.Info().Resource, location, strings.ToLower(id)}
}

func (e *entry) resource() resource { return resourceOf(e.kind, e.step.Location, e.step.ExternalName) }

// needs returns the declared objects that e uses directly, with the choices that its selectors have made.
func (p *planner) needs(e *entry) (needs []*entry) {
	node := p.graph.Node(e.key)
	if e.managed != nil {
		node.Uses = slices.Clone(node.Uses)
		for _, ref := range e.managed.GetStatus().Trimtab.References {
			node.Uses = append(node.Uses, graph.Use{Via: graph.Recorded, Target: graph.Referred(e.key, ref)})
		}
	}
	for _, need := range p.graph.Needs(node) {
		needs = append(needs, p.entries[need.Key])
	}
	return needs
}

// blockDependants keeps anything that depends on a blocked object from being started.
func (p *planner) blockDependants() {
	if !slices.ContainsFunc(p.declared, func(e *entry) bool { return e.step.Action == Blocked }) {
		return
	}
	visited := map[*entry]bool{}
	var visit func(e *entry)
	visit = func(e *entry) {
		if visited[e] {
			return
		}
		visited[e] = true
		for _, need := range p.needs(e) {
			if visit(need); e.blockedBy == nil && need.blockedBy != nil {
				e.blockedBy = need.blockedBy
			} else if e.blockedBy == nil && need.step.Action == Blocked {
				e.blockedBy = need
			}
		}
		idle := e.step.Action == None || e.step.Action == Adopt
		ownCause := e.step.Action == Blocked && !e.lacksPublished()
		if e.blockedBy != nil && e.blockedBy != e && e.managed != nil && !idle && !ownCause {
			e.step.block(fmt.Sprintf("it needs %s, which is blocked", e.blockedBy.key))
			e.step.Writes = nil
		}
	}
	for _, e := range p.declared {
		visit(e)
	}
}

// listFollowers finds the objects that another step may affect: a member's
// connection details follow its cluster's port, and a cluster's status lists a new member or writer.
func (p *planner) listFollowers() {
	for _, e := range p.declared {
		if e.managed == nil || e.step.Action == Blocked {
			continue
		}
		for _, need := range p.needs(e) {
			if need.managed == nil || need.step.Action == Blocked {
				continue
			}
			if e.step.Action != Create && (need.step.Action == Wait || need.step.Action == Update && len(need.findings.Changes) > 0 || need.givesOtherIDs()) {
				e.step.Work.Recheck = true
				e.listPublishing(true)
			}
			if e.step.Action == Create || (e.step.Interrupts() && e.findings.MemberOf != "" && strings.EqualFold(e.findings.MemberOf, need.step.ExternalName)) {
				need.step.Work.Recheck = true
			}
		}
	}
}

// givesOtherIDs reports whether references to a stored object will lead to other resources than they have.
func (e *entry) givesOtherIDs() bool {
	stored, is := e.stored.(common.Managed)
	return is && (e.step.Action == Create && e.kind.Info().CloudNamed || !slices.Equal(stored.GetStatus().Trimtab.Matches, e.managed.GetStatus().Trimtab.Matches))
}
