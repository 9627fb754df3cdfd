package engine

import (
	"encoding/json"
	"slices"

	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/decide"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/schema"
)

// PermitOf returns the permit that a command last left on an object.
func PermitOf(o metav1.Object) (permit decide.Permit, has bool) {
	text := o.GetAnnotations()[common.AnnotationPermit]
	return permit, text != "" && json.Unmarshal([]byte(text), &permit) == nil
}

// SetPermit puts a permit on an object.
func SetPermit(o metav1.Object, permit decide.Permit) {
	meta.AddAnnotations(o, map[string]string{common.AnnotationPermit: toJSON(permit)})
}

// notePermit ties a new permit to the spec that it came with. It lapses once
// someone edits that spec by other means, or the object has settled. A deletion
// keeps its permit to the end: no edit is consent to more than its plan showed.
func (k *typed[P, O]) notePermit(mg common.Managed) {
	report := &mg.GetStatus().Trimtab
	permit, has := PermitOf(mg)
	if !has || (report.Permit.Plan == permit.Plan && report.Permit.Spec == "") {
		report.Permit = common.PermitStatus{Plan: permit.Plan}
		return
	}
	edited := k.schema.Only(*k.own(mg).GetForProvider(), func(f schema.Field) bool { return !f.LateInit && !f.Secret })
	switch spec := kind.Fingerprint(toJSON(edited)); {
	case report.Permit.Plan != permit.Plan:
		report.Permit = common.PermitStatus{Plan: permit.Plan, Spec: spec}
	case report.Permit.Spec != spec && (!permit.Deleting || !meta.WasDeleted(mg)):
		report.Permit = common.PermitStatus{Plan: permit.Plan}
	}
}

// permit returns the permit that binds this pass. A deletion that no command
// asked for is bound by none.
func (p *pass[P, O]) permit() (decide.Permit, bool) {
	permit, has := PermitOf(p.mg)
	inForce := p.report.Permit.Spec != "" || p.env.OnlyPlanned
	return permit, has && inForce && !p.env.Preview && (permit.Deleting || !p.deleting)
}

// checkPermit holds a write that the plan did not show.
func (p *pass[P, O]) checkPermit() error {
	p.report.Permit.HeldOutages = nil
	permit, bound := p.permit()
	if !bound || !p.decision.Action.Writes() {
		return nil
	}
	intent := decide.Intent{
		Action: p.decision.Action, Location: p.cloud.location.String(), Fields: ChangedFields(p.comparison.Changes), Outages: p.outages,
		Deleting: p.deleting, DestroysData: p.destroysData(), New: p.report.Permit.Created, LookedUp: p.lookedUp,
	}
	if p.work != nil {
		intent.Order, intent.Fields = p.work.Order, nil
	}
	err := permit.Check(intent, p.env.OnlyPlanned)
	if err != nil {
		for _, o := range permit.Unaccepted(p.outages) {
			p.report.Permit.HeldOutages = append(p.report.Permit.HeldOutages, common.Outage(o))
		}
	}
	return err
}

// spendPermit frees a settled object from its last command's plan.
func (p *pass[P, O]) spendPermit() {
	if permit, _ := PermitOf(p.mg); p.report.Outlook == common.OutlookSettled && !permit.Deleting && !p.env.Preview {
		p.report.Permit.Spec = ""
	}
}

// ChangedFields returns the top-level fields that changes are in.
func ChangedFields(changes []schema.Change) []string {
	fields := make([]string, len(changes))
	for i, c := range changes {
		fields[i] = c.Field.Path
	}
	slices.Sort(fields)
	return slices.Compact(fields)
}
